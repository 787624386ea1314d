"""Has each page of a crawl posted to receiver.py, which puts it in a queue.

python webhook_queue.py URL, with SITEWELL_URL, SITEWELL_API_KEY and WEBHOOK_URL set.
"""

import sys
from os import environ

import requests

reply = requests.post(
    f"{environ['SITEWELL_URL']}/crawl",
    headers={"Authorization": f"Bearer {environ['SITEWELL_API_KEY']}"},
    json={
        "url": sys.argv[1],
        "run_in_background": True,
        "webhook": {"url": environ["WEBHOOK_URL"], "on_find": True, "on_website_status": True},
    },
    timeout=60,
)
if not reply.ok:
    sys.exit(reply.json()["error"])
print(reply.json()["crawl_id"])
