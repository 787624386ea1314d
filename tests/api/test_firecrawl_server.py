"""Firecrawl's clients and the frameworks' loaders, given only a URL and a key, and the routes that wait for a page."""

import asyncio
import importlib.metadata
import inspect
import json
import os
import re
import runpy
import ssl
import subprocess
from pathlib import Path

import pytest
import requests
import trustme
from commands import ROOT, missing, path_of, png_size, program
from firecrawl import AsyncFirecrawl, Firecrawl
from making_documents import drawn, pdf
from websites import Answer, html, redirect, tree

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


def scrape(api, url, **fields):
    return api.post("/v2/scrape", {"url": url} | fields)["data"]


def test_formats_tags_and_metadata(api, website):
    head = (
        '<meta property="og:image" content="/card.png"><meta name=keywords content="keys, locks">'
        '<meta name=error content="Made up"><link rel=icon href="/icon.png">'
    )
    main = '<h1>Keys</h1><p>Turn <a href="lock">it</a>.<img src="key.png" alt="A key"></p><p class=ad>Buy</p>'
    page = html("Keys | Shop", "/menu", head=head, main=f"{main}<script>track()</script>").replace(
        "<nav>", "<nav><img src=/f.png>"
    )
    site = website({"/old": redirect("/keys"), "/keys": page})
    formats = ["markdown", " HTML", "raw_html", {"type": "links"}, "images"]
    got = scrape(api, f" {site.host}/old ", formats=formats, excludeTags=".ad", fastMode=False, shiny=True)
    assert got["markdown"] == f"# Keys\n\nTurn [it]({site.url}lock).![A key]({site.url}key.png)"
    assert f'<a href="{site.url}lock">' in got["html"]
    assert not any(word in got["html"] for word in ("Buy", "track", "menu"))
    assert got["rawHtml"] == page
    assert list(map(path_of, got["links"] + got["images"])) == ["/menu", "/lock", "/f.png", "/key.png"]
    assert got["warning"] == "Sitewell ignores these fields: shiny"
    expected = {"title": "Keys | Shop", "sourceURL": f"{site.host}/old", "url": f"{site.url}keys", "statusCode": 200}
    expected |= {"keywords": "keys, locks", "ogImage": "/card.png", "favicon": f"{site.url}icon.png", "error": None}
    assert {name: got["metadata"].get(name) for name in expected} == expected
    assert scrape(api, f"{site.url}keys", includeTags=[".ad"])["markdown"] == "Buy"
    assert f"{site.url}menu" in scrape(api, f"{site.url}keys", onlyMainContent=False)["markdown"]


def test_a_scrape_that_gives_no_page_says_why(api, website):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    secure = website({"/": html("Secure")}, tls=tls)
    report = Answer(pdf(drawn("First", 72, 700), drawn("Second", 72, 700)), type="application/pdf")
    site = website({"/slow": Answer(html("Slow"), wait=3), "/wall": html("Just a moment"), "/a.pdf": report})
    site.routes["/a.json"] = Answer('{"a": 1}', type="application/json")
    assert scrape(api, f"{site.url}a.json", formats=["rawHtml"])["rawHtml"] == '{"a": 1}'
    gone = scrape(api, f"{site.url}gone")
    assert (gone["markdown"], gone["metadata"]["statusCode"], gone["metadata"]["error"]) == (
        "",
        404,
        "HTTP 404 Not Found",
    )
    for fields, status, code in [
        ({"url": f"{site.url}slow", "timeout": 300}, 408, "SCRAPE_TIMEOUT"),
        ({"url": f"{site.url}wall"}, 403, "challenge"),
        ({"url": f"{site.url}a.pdf", "parsers": []}, 500, "document"),
        ({"url": secure.url}, 500, "SCRAPE_SSL_ERROR"),
    ]:
        refusal = api.post("/v2/scrape", fields, status=status)
        assert (refusal["success"], refusal["code"]) == (False, code)
    assert scrape(api, secure.url, skipTlsVerification=True)["markdown"].startswith("# Secure")
    assert api.post("/v2/scrape", {"url": secure.url, "maxAge": 60_000}, status=500)
    first = scrape(api, f"{site.url}a.pdf", formats=["markdown", "html"], parsers=[{"type": "pdf", "maxPages": 1}])
    assert ("First" in first["markdown"], "Second" in first["markdown"], "no html" in first["warning"]) == (
        True,
        False,
        True,
    )


def test_a_map_lists_sitemaps_and_links(api, website):
    site = website({"/": html("Home", "/hooks?tab=1", "/a.pdf", "/gone", "/a.png"), "/hooks": html("Webhooks")})
    listed = "".join(f"<url><loc>{site.url}listed/{number}</loc></url>" for number in range(3))
    site.routes |= {f"/listed/{number}": html(f"Entry {number}") for number in range(3)}
    site.routes["/sitemap.xml"] = Answer(f"<urlset>{listed}</urlset>", type="text/xml")
    site.routes["/a.pdf"] = Answer(pdf(drawn("Report", 72, 700)), type="application/pdf")

    def mapped(**fields):
        return [path_of(each["url"]) for each in api.post("/v2/map", {"url": site.url} | fields)["links"]]

    assert mapped(sitemap="only") == ["/", "/listed/0", "/listed/1", "/listed/2"]
    assert "/listed/2" not in site.paths
    assert mapped(sitemap="skip") == ["/", "/hooks", "/a.pdf"]
    assert mapped(search="WEBHOOKS listed", limit=4) == ["/listed/0", "/listed/1", "/listed/2", "/hooks"]
    assert "404" in api.refusal("POST", "/v2/map", {"url": f"{site.url}gone"}, status=500)


def test_actions_fill_in_a_form_and_follow_it(api, server, website, chromium):
    other = website({"/next": html("Elsewhere")})
    form = "<h1>Sign in</h1><form method=post action=/session><input name=user><input type=password name=word></form>"
    form = form.replace("</form>", "<button>Go</button></form>")
    feed = "<div style='height: 3000px'></div><script>onscroll = () => more.textContent = 'Scrolled.'</script>"
    site = website(
        {
            "/": html("Sign in", main=form),
            "/session": Answer(status=303, headers={"Location": "/feed"}),
            "/feed": html("Feed", "/away", "/gone", main=f"<h1>Feed</h1><p id=more>Top.</p>{feed}"),
            "/away": redirect(f"{other.url}next", 302),
        }
    )
    site.routes["/feed"] = site.routes["/feed"].replace("<a ", "<a target=_blank ")
    actions = [
        {"type": "click", "selector": "[name=user]"},
        {"type": "write", "text": "ada "},
        {"type": "press", "key": "Tab"},
        {"type": "write", "text": "sesame"},
        {"type": "press", "key": "enter"},
        {"type": "wait", "selector": "#more"},
        {"type": "scrape"},
        {"type": "scroll", "direction": "down"},
        {"type": "screenshot", "fullPage": True, "viewport": {"width": 300, "height": 200}},
    ]
    got = scrape(api, site.url, actions=actions)
    assert site.request_for("/session").body == b"user=ada+&word=sesame"
    assert (got["markdown"], got["metadata"]["url"]) == ("# Feed\n\nScrolled.", f"{site.url}feed")
    assert "Top." in got["actions"]["scrapes"][0]["html"]
    (link,) = got["actions"]["screenshots"]
    width, height = png_size(requests.get(link, timeout=60).content)
    assert (width, height > 3000) == (300, True)
    assert requests.get(link.replace("/1?", "/0?"), timeout=60).status_code == 404
    assert not any(b"sesame" in each.read_bytes() for each in server.data.glob("*.db*"))

    def clicking(path):
        click = {"type": "click", "selector": f"[href='{path}']"}
        return {"url": f"{site.url}feed", "actions": [click], "headers": {"X-Key": "1"}, "mobile": True}

    assert api.post("/v2/scrape", clicking("/away"))["data"]["markdown"].startswith("# Elsewhere")
    assert ("x-key" in site.request_for("/away").headers, "x-key" in other.request_for("/next").headers) == (
        True,
        False,
    )
    assert "action 1 (click): the page that it led to failed: HTTP 404" in api.refusal(
        "POST", "/v2/scrape", clicking("/gone"), status=500
    )
