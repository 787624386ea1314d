"""Cookie files, and where a cookie may go."""

import json
import re

import pytest
from websites import Answer, html, redirect

import sitewell
from sitewell import CrawlOptions
from sitewell.cookies import Cookie, read_cookie_file
from sitewell.fetch.access.access import Access
from sitewell.fetch.access.jar import Jar
from sitewell.options import RunOptions

LINES = (
    "# Netscape HTTP Cookie File\n\n"
    "#HttpOnly_wiki.example\tFALSE\t/\tTRUE\t0\tns:sid\ta b\n"
    ".wiki.example\tTRUE\t/docs\tFALSE\t4102444800\tcart[id]\t\n"
)
SESSION = {"name": "ns:sid", "value": "a b", "domain": "wiki.example", "path": "/", "secure": True, "httpOnly": True}
CART = {"name": "cart[id]", "value": "", "domain": ".wiki.example", "path": "/docs"}


def jar_for(*sites, **fields):
    return Jar(Access(RunOptions(**fields).given_for(sites)))


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.replace("\n", "\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\t", "    ").replace("FALSE", "false").replace("_wiki", "_WIKI").encode(),
        json.dumps([SESSION | {"hostOnly": True, "session": True}, CART | {"expirationDate": 4102444800.0}]).encode(),
        json.dumps({"cookies": [SESSION | {"expires": -1}, CART | {"expires": "2100-01-01T00:00:00Z"}]}).encode(),
    ],
)
def test_a_cookie_file_is_read_however_it_was_saved(tmp_path, data):
    (tmp_path / "cookies").write_bytes(data)
    assert read_cookie_file(CrawlOptions(cookie_file=tmp_path / "cookies").cookie_file) == [
        Cookie("ns:sid", "a b", "wiki.example", "/", secure=True, is_host_only=True, http_only=True),
        Cookie("cart[id]", "", "wiki.example", "/docs", secure=False, is_host_only=False, expires=4102444800),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read .*: no such file"),
        ("# Nothing\n", "holds no cookies"),
        ("\nsid=hush", "line 2 is not a line of cookies.txt"),
        ('[{"name": "sid", "value": "hush"}]', "cookie 1 needs a name, a value and a domain"),
        ('[{"value": "hush', "is not valid JSON"),
        ("other.example\tFALSE\t/\tFALSE\t0\tsid\thush", "holds no cookie for 127.0.0.1"),
        ("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\thush\0", "the cookie 'sid' holds a semicolon or a control character"),
        ("127.0.0.1\tFALSE\t/\tFALSE\tNaN\tsid\thush", "line 1 is not"),
        ("#" * 2_000_001, ".* is larger than the limit of 2 MB"),
    ],
    ids=range(9),
)
def test_a_bad_cookie_file_is_refused_without_showing_a_value(website, crawl, tmp_path, text, cause):
    if text:
        (tmp_path / "cookies").write_text(text)
    said = crawl(website({}), "--cookie-file", tmp_path / "cookies", status=2).err
    assert re.search(f"--cookie-file: {cause}", said)
    assert "hush" not in said


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://wiki.example/", "ns:sid=a b"),
        ("https://wiki.example/docs/a", "cart[id]=; ns:sid=a b"),
        ("https://wiki.example/docs-old", "ns:sid=a b"),
        ("https://api.wiki.example/docs", "cart[id]="),
        ("https://wiki.example:8443/docs", ""),
        ("http://wiki.example/docs", ""),
        ("https://notwiki.example/docs", ""),
        ("https://bank.example/", ""),
    ],
)
def test_a_cookie_of_a_file_goes_only_to_its_own_place(url, sent):
    others = "bank.example\tFALSE\t/\tFALSE\t0\tb\t1\nwiki.example\tFALSE\t/\tFALSE\t1000\texpired\t1"
    assert jar_for("https://wiki.example/", cookie_file=LINES + others).header_for(url) == sent


@pytest.mark.parametrize(
    ("headers", "url", "sent"),
    [
        (["a=1"], "https://a.wiki.example/docs/b", "a=1"),
        (["a=1"], "https://a.wiki.example/", ""),
        (["a=1; Path=/"], "http://a.wiki.example/", ""),
        (["a=1; Path=/"], "https://a.wiki.example:8443/", ""),
        (["a=1; Path=/"], "https://b.a.wiki.example/", ""),
        (["a=1; path=/; DOMAIN=.Wiki.example"], "https://b.wiki.example/", "a=1"),
        (["a=1; Path=/; Domain=wiki.example"], "https://b.wiki.example:8443/", ""),
        (["a=1; Path=/; Domain=example"], "https://bank.example/", ""),
        (["a=1; Path=/; Domain=bank.example"], "https://bank.example/", ""),
        (['a[b]="x, y"; SameSite=Lax', 'j={"k":1}'], "https://a.wiki.example/docs/", 'a[b]="x, y"; j={"k":1}'),
        (["a=1", "a=2; Expires=Thu, 01-Jan-1970 00:00:01 GMT"], "https://a.wiki.example/docs/", ""),
        (["a=1", "a=2; Max-Age=0; Expires=Fri, 01 Jan 2100 00:00:00 GMT"], "https://a.wiki.example/docs/", ""),
        (["a=1; Expires=never"], "https://a.wiki.example/docs/", "a=1"),
    ],
)
def test_a_cookie_that_a_site_sets_goes_only_to_its_own_place(headers, url, sent):
    jar, copy = jar_for("https://a.wiki.example/"), jar_for("https://a.wiki.example/")
    jar.take("https://a.wiki.example/docs/a", headers)
    copy.load(json.loads(json.dumps(jar.dump())))
    assert jar.header_for(url) == copy.header_for(url) == sent


def test_cookies_reach_their_site_as_written_and_no_other_port(website):
    other = website({"/": html("Other")})
    site = website({"/": Answer(html("Home", "/away"), headers={"Set-Cookie": "set=3"}), "/away": redirect(other.url)})
    file = "127.0.0.1\tFALSE\t/\tFALSE\t0\tfile\t2"
    list(sitewell.crawl(site.url, CrawlOptions(delay=0, same_domain=False, cookies="cart[id]=a b", cookie_file=file)))
    assert site.request_for("/away").headers["cookie"] == "cart[id]=a b; file=2; set=3"
    assert "cookie" not in other.request_for("/").headers
