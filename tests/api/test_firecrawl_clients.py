"""Firecrawl's own clients and the frameworks' loaders, given only the server's URL and a key."""

import asyncio
import importlib.metadata
import inspect
import json
import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest
import requests
from commands import ROOT, missing, png_size, program
from firecrawl import AsyncFirecrawl, Firecrawl
from websites import html, tree

pytestmark = pytest.mark.parametrize("server", ["sqlite"], indirect=True)

PAGES = 105  # More than one reply holds.
TRACKED = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    for name, value in {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "DO_NOT_TRACK": "1"}.items():
        monkeypatch.setenv(name, value)


async def with_python(client, site, slow_site):
    async def call(name, *arguments, **options):
        result = getattr(client, name)(*arguments, **options)
        return await result if inspect.isawaitable(result) else result

    picture = {"type": "screenshot", "viewport": {"width": 400, "height": 300}}
    page = await call("scrape", site, formats=["markdown", picture])
    crawl = await call("crawl", url=site, delay=0, poll_interval=0.5)
    batch = await call("batch_scrape", [f"{site}p1", f"{site}p2"], poll_interval=0.2)
    first, second = [(await call("scrape", f"{site}news", formats=TRACKED)).change_tracking for _ in range(2)]
    job = await call("start_crawl", slow_site, delay=60)
    return {
        "markdown": page.markdown,
        "screenshot": page.screenshot,
        "crawled": [crawl.status, crawl.total, [each.metadata.source_url for each in crawl.data]],
        "batch": [each.metadata.title for each in batch.data],
        "map": [each.title for each in (await call("map", site, limit=3)).links],
        "changes": [first["changeStatus"], second["changeStatus"], second["diff"]["text"]],
        "active": [each.url for each in (await call("active_crawls")).crawls],
        "cancelled": [await call("cancel_crawl", job.id), (await call("get_crawl_status", job.id)).status],
    }


def with_javascript(*arguments):
    if not (ROOT / "node_modules/firecrawl").exists():
        missing("Firecrawl's JavaScript client is not installed; run npm ci")
    command = [program("node"), Path(__file__).with_name("firecrawl_client.mjs"), *arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=180).stdout)


@pytest.mark.parametrize("client", [Firecrawl, AsyncFirecrawl, "javascript"])
def test_an_official_client(api, website, chromium, client):
    news = [html("News", text="All is quiet."), html("News", text="Much has happened.")]
    site, slow_site = website(tree(PAGES, branching=20) | {"/news": news}), website(tree(3))
    if client == "javascript":
        got = with_javascript(api.url, api.key, site.url, slow_site.url)
    else:
        got = asyncio.run(with_python(client(api_url=api.url, api_key=api.key), site.url, slow_site.url))
    assert got["markdown"] == "# Page 0\n\nAll there is to know about Page 0."
    assert got["screenshot"].startswith(api.url)
    assert png_size(requests.get(got["screenshot"], timeout=60).content) == (400, 300)
    assert got["crawled"][:2] == ["completed", PAGES]
    assert sorted(got["crawled"][2]) == sorted(site.origin + path for path in tree(PAGES))
    assert got["batch"] == ["Page 1", "Page 2"]
    assert got["map"] == ["Page 0", "Page 1", "Page 10"]
    assert got["changes"][:2] == ["new", "changed"]
    assert "\n-All is quiet.\n+Much has happened.\n" in got["changes"][2]
    assert (got["active"], got["cancelled"]) == ([slow_site.url], [True, "cancelled"])


def langchain(api, mode, url):
    from langchain_firecrawl import FirecrawlLoader

    return [each.page_content for each in FirecrawlLoader(url, api_url=api.url, api_key=api.key, mode=mode).load()]


def llama_index(api, mode, url):
    """The reader's module is run by itself, as its package would import Scrapy and Selenium."""
    package = importlib.metadata.distribution("llama-index-readers-web")
    reader = runpy.run_path(package.locate_file("llama_index/readers/web/firecrawl_web/base.py"))["FireCrawlWebReader"]
    return [each.text for each in reader(api_url=api.url, api_key=api.key, mode=mode).load_data(url=url)]


@pytest.mark.parametrize("load", [langchain, llama_index])
def test_a_frameworks_loader(api, website, load):
    site = website(tree(2))
    texts = [f"# Page {number}\n\nAll there is to know about Page {number}." for number in range(2)]
    assert load(api, "scrape", site.url) == texts[:1]
    assert load(api, "crawl", site.url) == texts
    assert load(api, "map", site.url) == ([site.url, f"{site.url}p1"] if load is langchain else ["Page 0", "Page 1"])


def test_the_manuals_examples(api, website, chromium, monkeypatch, capsys):
    search = "<h1>Search</h1><form action=/found><input name=q id=search></form>"
    routes = {"/": html("Example", "/guide/install", main=search), "/guide/install": html("Install")}
    site = website(routes | {"/found?q=webhooks": html("Results for webhooks")})
    monkeypatch.setattr(os, "environ", os.environ | {"SITEWELL_URL": api.url, "SITEWELL_API_KEY": api.key})
    code = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/firecrawl.md").read_text("utf-8")))
    code = code.replace("https://docs.example.com", site.origin)
    assert set(re.findall(r"https?://[\w.:-]+", code)) == {site.origin}
    exec(code, {})
    printed = capsys.readouterr().out
    for words in (f"{site.url}guide/install Install\n", "# Results for webhooks", "\nnew\n"):
        assert words in printed
