"""Writes a small folder and a small server's data in the current format. Run with tests/ on PYTHONPATH."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from commands import WHOLE, sitewell
from servers import SECRET
from stepping import Stepped
from test_released import HERE, PAGES, SITE
from websites import Website, html

from sitewell.store.schema import current_format


def write_folder(root):
    with closing(Website(PAGES)) as proxy:
        sitewell("crawl", f"{SITE}/", "--proxy", proxy.url, "--output", root, *WHOLE, check=True)


def write_server(root):
    routes = {url.removeprefix(SITE): page for url, page in PAGES.items()} | {"/hook": 500}
    with closing(Website(routes)) as site, closing(Stepped(data=root, secret_key=SECRET)) as server:
        api, webhook = server.api, {"url": f"{site.url}hook", "on_find": True}
        base = api.knowledge_base()
        new_source = {"name": "Fruit", "pages": [f"{site.url}a"], "repeat": "daily", "settings": {"cookies": "a=1"}}
        source = api.post(f"{base}/sources", new_source)["id"]
        api.post("/knowledge_base/crawl-schedules", {"knowledgeBase": "docs", "payload": {"urls": [site.url]}})
        server.work()
        site.routes["/a"] = html("Apples", text="Now in season.")
        server.go(10 * 3600)
        api.patch(f"{base}/documents/{api.documents(base)['/a']['id']}", {"title": "Renamed"})
        crawl_id = api.background(site.url, webhook=webhook)
        server.work()
        api.background(site.url)
        paths = ["/knowledge_base", "/knowledge_base/crawl-schedules", "/crawls", f"/crawls/{crawl_id}/deliveries"]
        paths += [f"{base}/{name}" for name in ("documents", "changes", "sources", f"sources/{source}/pages")]
        Path(root, "replies.json").write_text(json.dumps({path: api.items(path) for path in paths}, indent=1))


for name, write in (("folder", write_folder), ("server", write_server)):
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        shutil.make_archive(str(HERE / f"{name}-{current_format()}"), "zip", folder)
