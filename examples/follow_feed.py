"""Keeps a store of your own equal to a knowledge base's chunks. Here it is an SQLite file; run it as often as you like.

python follow_feed.py SLUG FILE, with SITEWELL_URL and SITEWELL_API_KEY set.
"""

import sqlite3
import sys
from collections.abc import Iterator
from os import environ
from typing import Any

import requests

store = sqlite3.connect(sys.argv[2])
store.execute("CREATE TABLE IF NOT EXISTS chunks (id PRIMARY KEY, document_id, url, text)")
store.execute("CREATE TABLE IF NOT EXISTS feed AS SELECT 0 AS seq")


def get(path: str, **query: Any) -> Any:
    reply = requests.get(
        f"{environ['SITEWELL_URL']}/knowledge_base/{sys.argv[1]}/{path}",
        headers={"Authorization": f"Bearer {environ['SITEWELL_API_KEY']}"},
        params=query,
        timeout=60,
    )
    if reply.status_code == 410:  # The feed cannot say what has happened since that number.
        return None
    reply.raise_for_status()
    return reply.json()


def chunks(document_id: str | None) -> Iterator[dict[str, Any]]:
    part = {"next": ""}
    while part["next"] is not None:
        part = get("chunks", document_id=document_id, after=part["next"])
        yield from part["items"]


def replace(document_id: str | None) -> None:
    """One document's chunks, or all. A gone or deleted document has none, so this also removes it."""
    store.execute("DELETE FROM chunks WHERE document_id = coalesce(?, document_id)", [document_id])
    # A vector store would embed here, and only the chunks whose id it has not seen.
    store.executemany("REPLACE INTO chunks VALUES (:id, :document_id, :url, :text)", chunks(document_id))


while True:
    (seq,) = store.execute("SELECT seq FROM feed").fetchone()
    feed = get("changes", after=seq) if seq else None
    if feed is None:
        seq = get("changes", limit=1)["last_seq"]  # Taken first, so that nothing is missed while the chunks are read.
        replace(None)
    else:
        for document_id in dict.fromkeys(entry["document_id"] for entry in feed["items"]):
            replace(document_id)
        seq = feed["items"][-1]["seq"] if feed["items"] else seq
    store.execute("UPDATE feed SET seq = ?", [seq])  # Only after the chunks, so a kill loses nothing.
    store.commit()
    if feed is None or feed["next"] is None:
        break
