"""What servers and networks really do, within the standards and beside them."""

import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from commands import program, wait_until
from servers import free_port
from websites import Answer, html, redirect, tree

import sitewell
from sitewell import CrawlOptions, SitewellError
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.fetch.proxies import Proxies
from sitewell.fetch.reply import Reply
from sitewell.media import Kind

ONCE = CrawlOptions(delay=0, retries=0, ignore_robots=True, render_js=False)
MODULES = ("mpm_event", "authz_core", "filter", "deflate")
APACHE = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {root}/pid
ErrorLog {root}/errors
CustomLog {root}/requests "%>s %U %{{Content-Encoding}}o"
DocumentRoot {root}/site
ForceType text/html
SetOutputFilter DEFLATE
"""


def test_a_refresh_downloads_nothing_from_apache_with_mod_deflate(crawl):
    apache, port = program("apache2"), free_port()
    with tempfile.TemporaryDirectory() as name:  # Apache's workers are not root, and cannot enter tmp_path.
        root = Path(name)
        root.chmod(0o755)
        (root / "site").mkdir()
        for page in "abc":
            (root / "site" / page).write_text(
                html(f"Page {page}", "/b", "/c", text="Long enough to pack. " * 30 + page)
            )
        modules = [f"LoadModule {each}_module /usr/lib/apache2/modules/mod_{each}.so" for each in MODULES]
        (root / "conf").write_text("\n".join(modules) + APACHE.format(root=root, port=port))

        def answers(count):
            def logged():
                lines = [line for line in (root / "requests").read_text().splitlines() if "robots" not in line]
                return len(lines) >= count and lines

            return sorted(wait_until(logged)[count - 3 :])

        with subprocess.Popen([apache, "-f", root / "conf", "-DFOREGROUND"], start_new_session=True) as server:
            try:
                wait_until((root / "pid").exists)
                time.sleep(1)  # The tag of a file that is younger than a second is a weak one.
                crawl(f"http://127.0.0.1:{port}/a")
                assert answers(3) == ["200 /a gzip", "200 /b gzip", "200 /c gzip"]
                crawl(f"http://127.0.0.1:{port}/a")
                assert [line[:3] for line in answers(6)] == ["304"] * 3
            finally:
                server.terminate()


def waiting(value, status=429):
    return Answer(status=status, headers={"Retry-After": value})


def test_a_long_wait_ends_the_run_and_the_next_one_goes_on_from_there(website, crawl, output):
    site = website(tree(8))
    crawl(site)
    pages = dict(site.routes)
    site.routes |= {"/p1": html("Page 1", "/p5", text="New."), "/p2": waiting("3600")}
    site.forget()
    ended = crawl(site, "--concurrency", "1", "--retries", "3", "--prune", status=1)
    assert site.paths == ["/", "/p1", "/p2"]
    assert "come back after 20" in ended.err
    assert (output.metadata["error_code"], output.changes) == ("retry_later", {"changed": ["/p1"]})
    assert [path for path, page in output.pages.items() if page["stale"] or page["gone"]] == ["/p2"]
    site.routes["/p2"] = pages["/p2"]
    site.forget()
    crawl(site)
    assert sorted(site.paths) == [f"/p{number}" for number in range(2, 8)]
    crawl(site)
    assert "/" in site.paths


def test_an_absurd_wait_counts_as_none(website, crawl, output):
    values = ["9" * 400, "Mon, 01 Jan 99999999999 00:00:00 GMT", "1900000000", "-5", "nan"]
    busy = {f"/p{number}": waiting(value, 503) for number, value in enumerate(values, 1)}
    crawl(website(tree(7, branching=6) | busy), "--concurrency", "1")
    assert (set(output.pages), set(output.failed)) == ({"/", "/p6"}, set(busy))


def test_a_refresh_header_is_followed_as_a_browser_would(website):
    def target(value):
        return Reply("http://docs.example/", 200, headers=((b"refresh", value),)).refresh

    assert target(b"1,URL = '/new'") == "http://docs.example/new"
    assert list(map(target, [b"300; url=/new", b"5", b"0; url=/", b"0;url=data:,"])) == [None] * 4
    site = website({"/": Answer(html("Old"), headers={"Refresh": "0; url=/new"}), "/new": html("New")})
    assert sitewell.scrape(site.url, ONCE).title == "New"


def test_a_redirect_keeps_the_route_unless_it_names_its_own(website):
    site = website({"/app": redirect("/app/"), "/old": redirect("/app/#/home"), "/app/": html("App")})
    assert sitewell.scrape(f"{site.url}app#/keys", ONCE).url == f"{site.url}app/#/keys"
    assert sitewell.scrape(f"{site.url}old#/keys", ONCE).url == f"{site.url}app/#/home"


def test_many_headers_and_a_repeated_length_are_accepted_but_not_two_lengths(website):
    body = html("Fine")

    def answer(*lengths):
        def write(request):
            request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n" + b"X-Debug: 1\r\n" * 300)
            for length in lengths:
                time.sleep(0.01)
                request.wfile.write(f"Content-Length: {length}\r\n".encode())
            request.wfile.write(f"\r\n{body}".encode())

        return write

    size = len(body)
    site = website({"/twice": answer(size, size), "/list": answer(f"{size}, {size}"), "/two": answer(size, 5)})
    assert [sitewell.scrape(site.url + path, ONCE).title for path in ("twice", "list")] == ["Fine", "Fine"]
    with pytest.raises(SitewellError, match="not valid HTTP"):
        sitewell.scrape(f"{site.url}two", ONCE)


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("10.0.0.0/8, fd00::/8", ["10.1.2.3:8080", "[fd00::1]"], ["11.0.0.1", "ten.example"]),
        (".Corp.example", ["corp.example", "wiki.corp.example:81"], ["notcorp.example"]),
        ("wiki:8080 127.0.0.1", ["wiki:8080", "127.0.0.1:9"], ["wiki", "127.0.0.10"]),
        ("*", ["any.example"], []),
    ],
)
def test_no_proxy_is_read_for_each_host(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("ALL_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    chosen = [Proxies(None).for_url(f"https://{host}/") for host in direct + proxied]
    assert chosen == [None] * len(direct) + ["http://127.0.0.1:3128"] * len(proxied)


def test_a_socks_proxy_is_not_silently_bypassed(website, monkeypatch):
    site = website({"/": html("Direct")})
    monkeypatch.setenv("ALL_PROXY", f"socks5://{site.host}")
    with pytest.raises(SitewellError, match="socks5 proxy"):
        sitewell.scrape(site.url, ONCE)
    assert site.seen == []


@pytest.mark.usefixtures("chromium")
def test_the_browser_chooses_a_proxy_for_each_host_and_submits_no_post_form(website, monkeypatch):
    proxy = website({"http://cdn.example/a.js": Answer("p.append('From afar.')", type="text/javascript")})
    form = "<form method=POST onsubmit=\"fetch('/order', {method: 'POST'}); return false\"><button><b>More</b></form>"
    site = website({"/": f"<h1>Home</h1><p id=p></p>{form}<script src=http://cdn.example/a.js></script>"})
    monkeypatch.setenv("ALL_PROXY", proxy.origin)
    monkeypatch.setenv("no_proxy", "127.0.0.0/8")
    assert "From afar." in sitewell.scrape(site.url, CrawlOptions(delay=0, click="button, b")).markdown
    assert proxy.paths == ["http://cdn.example/a.js"]
    assert "/order" not in site.paths


@pytest.mark.parametrize(
    ("charset", "word", "query"),
    [
        ("shift_jis", "日本", "%93%FA%96{"),
        ("windows-1252", "é&#26085;", "%E9%26%2326085%3B"),
        ("utf-16", "é", "%C3%A9"),
    ],
)
def test_a_links_query_is_in_the_pages_encoding_and_its_path_in_utf_8(charset, word, query):
    page = html("Page", main=f'<p>See <a href="/&eacute;?q={word}">this</a>.</p>').encode(charset)
    content = read(RawPage(page, url="http://docs.example/", charset=charset), Settings()).content
    assert content.links == (f"http://docs.example/%C3%A9?q={query}",)
    assert content.links[0] in content.markdown


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Kind.MARKDOWN, 'Привет\n\n```\n<meta charset="shift_jis">\n```'.encode()),
        (Kind.TEXT, '<?xml version="1.0" encoding="koi8-r"?> Привет'.encode()),
        (Kind.HTML, '<?xml version="1.0" encoding="iso-8859-5"?><p>Привет</p>'.encode("iso-8859-5")),
        (Kind.XHTML, '<?xml version="1.0" encoding="iso-8859-5"?><p>Привет</p>'.encode("iso-8859-5")),
    ],
)
def test_a_declared_encoding_counts_only_where_the_format_says_so(kind, body):
    assert "Привет" in read(RawPage(body, kind), Settings()).content.markdown
