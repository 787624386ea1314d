"""Reads pages as they come, while the server also writes each to S3. If this client dies, the bucket still fills.

python stream_with_s3.py URL, with SITEWELL_URL, SITEWELL_API_KEY, S3_BUCKET, AWS_ACCESS_KEY_ID and
AWS_SECRET_ACCESS_KEY set, and S3_ENDPOINT for a store that is not Amazon's.
"""

import json
import sys
from os import environ

import requests

bucket = {
    "bucket": environ["S3_BUCKET"],
    "prefix": "crawls/",
    "region": environ.get("AWS_REGION"),
    "endpoint": environ.get("S3_ENDPOINT"),
    "access_key_id": environ["AWS_ACCESS_KEY_ID"],
    "secret_access_key": environ["AWS_SECRET_ACCESS_KEY"],
}
with requests.post(
    f"{environ['SITEWELL_URL']}/crawl",
    headers={"Authorization": f"Bearer {environ['SITEWELL_API_KEY']}", "Content-Type": "application/jsonl"},
    json={"url": sys.argv[1], "limit": 100, "data_connectors": {"s3": bucket, "on_find": True}},
    stream=True,
    timeout=60,
) as reply:
    if not reply.ok:
        sys.exit(reply.json()["error"])
    for page in map(json.loads, filter(None, reply.iter_lines())):  # Blank lines only keep the connection open.
        print(page["status"], page["url"])
