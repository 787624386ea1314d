"""Replies that are compressed, slow, broken or too large, over real sockets."""

import asyncio
import gzip
import random
import socket
import ssl
import sys
import time
import zlib

import brotli
import pytest
import trustme
from commands import sitewell as run_sitewell
from websites import Answer, html, redirect

import sitewell
from sitewell import CrawlOptions, SitewellError
from sitewell.crawling import runs
from sitewell.crawling.session import lone_session
from sitewell.errors import PageError
from sitewell.fetch.reply import Validators

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ONCE = CrawlOptions(delay=0, retries=0, timeout=1, ignore_robots=True)
PATIENT = CrawlOptions(delay=0, retries=0, ignore_robots=True)
COMPRESSORS = {"gzip": gzip.compress, "br": lambda data: brotli.compress(data, quality=1), "zstd": zstd.compress}
LONG = html("Long", text=random.Random(1).randbytes(50_000).hex() + " and so on" * 100_000).encode()


def fetched(url, validators=None):
    async def fetch():
        async with lone_session(runs.checked(PATIENT, [url])) as session:
            return await session.fetcher.get_file(url, 2 * len(LONG), validators)

    reply = asyncio.run(fetch())
    if not reply.is_success:
        raise reply.error()
    return reply


def streaming(chunk, pause, headers=""):
    def stream(request):
        request.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{headers}\r\n".encode())
        for _ in range(500):
            request.wfile.write(chunk)
            time.sleep(pause)

    return stream


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_pages_are_read_and_bombs_refused(website, name):
    def packed(data):
        return Answer(COMPRESSORS[name](data), headers={"Content-Encoding": name})

    site = website({"/": packed(html("Packed").encode()), "/bomb": packed(b" " * 50_000_000)})
    assert sitewell.scrape(site.url, PATIENT).title == "Packed"
    assert name in site.request_for("/").headers["accept-encoding"]
    with pytest.raises(SitewellError, match="larger than the limit of 20 MB"):
        sitewell.scrape(f"{site.url}bomb", PATIENT)


@pytest.mark.parametrize(
    ("route", "options", "cause"),
    [
        (streaming(b"x", 0.02), ONCE, "timed out"),
        (streaming(b"x" * 1_000_000, 0), PATIENT, "larger than the limit"),
        (streaming(b"x", 0, "Content-Length: 9000\r\n"), PATIENT, "cut short"),
        (Answer(b"not gzip", headers={"Content-Encoding": "gzip"}), PATIENT, "damaged|not valid HTTP"),
        (lambda _: None, PATIENT, "closed the connection"),
        (lambda request: request.wfile.write(b"SSH-2.0\r\n\r\n") and None, PATIENT, "not valid HTTP"),
        (Answer(status=302, headers={"Location": "file:///etc/passwd"}), PATIENT, "not an http or https URL"),
    ],
)
def test_a_bad_reply_names_its_cause(website, route, options, cause):
    with pytest.raises(SitewellError, match=cause):
        sitewell.scrape(website({"/": route}).url, options)


def test_a_closed_port_names_its_cause():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SitewellError, match="connection refused"):
            sitewell.scrape(f"127.0.0.1:{unused.getsockname()[1]}", ONCE)


def test_an_unknown_host_names_its_cause(monkeypatch):
    def no_such_name(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    with pytest.raises(SitewellError, match=r"unknown host nowhere\.invalid"):
        sitewell.scrape("nowhere.invalid/docs", ONCE)


def test_certificates_are_checked_against_the_system_store(website, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = website({"/": html("Secure")}, tls=context)
    with pytest.raises(SitewellError, match=r"TLS certificate .* is not trusted"):
        sitewell.scrape(site.url, PATIENT)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert "# Secure" in run_sitewell("extract", site.url).stdout


def test_the_proxy_comes_from_the_option_or_the_environment(website, monkeypatch):
    site, proxy = website({"/": html("Direct")}), website({"*": html("Proxied")})
    assert sitewell.scrape(site.url, CrawlOptions(delay=0, proxy=proxy.host)).title == "Proxied"
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert sitewell.scrape(site.url, PATIENT).title == "Proxied"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert sitewell.scrape(site.url, PATIENT).title == "Direct"


def raw(head, body):
    return lambda request: request.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n".encode() + body) and None


def encoded(name, body):
    return Answer(body, headers={"Content-Encoding": name})


@pytest.mark.parametrize(
    ("route", "code"),
    [
        *((encoded(name, pack(LONG)[:-9]), "cut_short") for name, pack in COMPRESSORS.items()),
        (encoded("deflate", zlib.compress(LONG)[:-9]), "cut_short"),
        (encoded("gzip", gzip.compress(LONG) + gzip.compress(LONG)[:50]), "cut_short"),
        (raw(f"Content-Length: {len(LONG) + 1}", LONG), "cut_short"),
        (raw("Transfer-Encoding: chunked", b"%x\r\n%s\r\n" % (len(LONG), LONG)), "cut_short"),
        (Answer(LONG, status=206), "cut_short"),
        (Answer(LONG, status=202), "not_ready"),
    ],
)
def test_a_part_or_a_promise_of_a_page_fails_with_its_code(website, route, code):
    with pytest.raises(PageError) as raised:
        fetched(website({"/": route}).url)
    assert raised.value.code == code


@pytest.mark.parametrize(
    "route",
    [
        *(encoded(name, pack(LONG)) for name, pack in COMPRESSORS.items()),
        encoded("X-Gzip", gzip.compress(LONG) + b"\n"),
        encoded("gzip, gzip", gzip.compress(gzip.compress(LONG))),
        encoded("gzip", gzip.compress(LONG[:99]) + gzip.compress(LONG[99:])),
        encoded("zstd", zstd.compress(LONG[:99]) + zstd.compress(LONG[99:])),
        encoded("deflate", zlib.compress(LONG)),
        encoded("deflate", zlib.compress(LONG, wbits=-15)),
        encoded("utf-8", LONG),
    ],
)
def test_every_encoding_gives_the_whole_body(website, route):
    assert fetched(website({"/": route}).url).body == LONG


@pytest.mark.parametrize("status", [400, 412, 500])
def test_a_validator_that_the_server_refuses_is_dropped(website, status):
    site = website({"/": lambda request: status if request.headers["If-None-Match"] else html("Fine")})
    assert fetched(site.url, Validators('"old"')).status == 200


def test_a_304_to_a_request_without_a_validator_is_asked_past_caches_once(website):
    site = website({"/": lambda request: html("Fine") if request.headers["Cache-Control"] else 304, "/stuck": 304})
    assert fetched(site.url).status == 200
    with pytest.raises(PageError, match="HTTP 304"):
        fetched(f"{site.url}stuck")
    assert site.paths.count("/stuck") == 2


def test_a_signed_in_crawl_downloads_no_image_that_acts(website, crawl, output):
    paths = ["/logout", "/post?id=1&action=delete", "/hop.png", "/delete.png?token=1"]
    main = "<h1>Home</h1><p>Look: " + "".join(f'<img src="{path}" alt="A chart">' for path in paths)
    site = website({"/": html("Home", main=main), "/hop.png": redirect("/logout"), "*": Answer("x", type="image/png")})
    crawl(site, "--include-images", "--cookie", "sid=1")
    assert sorted(site.paths) == ["/", "/delete.png?token=1", "/hop.png"]
