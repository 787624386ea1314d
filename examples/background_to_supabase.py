"""Starts a crawl and leaves. Its pages go to a Supabase table, and a webhook says when they are all there.

python background_to_supabase.py URL, with SITEWELL_URL, SITEWELL_API_KEY, SUPABASE_URL, SUPABASE_KEY and
WEBHOOK_URL set. docs/delivery.md has the table's SQL.
"""

import sys
from os import environ

import requests

table = {"url": environ["SUPABASE_URL"], "anon_key": environ["SUPABASE_KEY"], "table": "crawled_pages"}
reply = requests.post(
    f"{environ['SITEWELL_URL']}/crawl",
    headers={"Authorization": f"Bearer {environ['SITEWELL_API_KEY']}"},
    json={
        "url": sys.argv[1],
        "run_in_background": True,
        "data_connectors": {"supabase": table, "on_find": True},
        "webhook": {"url": environ["WEBHOOK_URL"], "on_website_status": True},
    },
    timeout=60,
)
if not reply.ok:
    sys.exit(reply.json()["error"])
print(reply.json()["crawl_id"])
