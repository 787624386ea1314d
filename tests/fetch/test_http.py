"""Replies that are compressed, slow, broken or too large, over real sockets."""

import gzip
import socket
import ssl
import sys
import time

import brotli
import pytest
import trustme
from commands import sitewell as run_sitewell
from websites import Answer, html

import sitewell
from sitewell import CrawlOptions, SitewellError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ONCE = CrawlOptions(delay=0, retries=0, timeout=1, ignore_robots=True)
PATIENT = CrawlOptions(delay=0, retries=0, ignore_robots=True)
COMPRESSORS = {"gzip": gzip.compress, "br": lambda data: brotli.compress(data, quality=1), "zstd": zstd.compress}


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
