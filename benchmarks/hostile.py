"""What each hostile reply costs a crawl, beside a plain page. The crawl must keep its home page and end by itself."""

import gzip
import json
import tempfile
import time
from pathlib import Path

import brotli
import serving  # noqa: F401 - it puts the tests' helpers on the path.
from measuring import SITEWELL, WHOLE, measured
from websites import Answer, Website, html

MOST_SECONDS, MOST_MEGABYTES = 35, 1_000
ZEROS = b" " * 1_000_000_000
LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(12))


def endless(chunk: bytes, pause: float):
    def answer(request) -> None:
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>")
        ends_at = time.monotonic() + 2 * MOST_SECONDS
        while time.monotonic() < ends_at:
            request.wfile.write(chunk)
            time.sleep(pause)

    return answer


def sitemap(entities: str, name: str) -> Answer:
    return Answer(f"<!DOCTYPE u [{entities}]><urlset><url><loc>/&{name};</loc></url></urlset>", type="text/xml")


CASES = {
    "a plain page": ("/bad", html("Plain")),
    "1 GB in gzip": ("/bad", Answer(gzip.compress(ZEROS, 1), headers={"Content-Encoding": "gzip"})),
    "1 GB in brotli": ("/bad", Answer(brotli.compress(ZEROS, quality=3), headers={"Content-Encoding": "br"})),
    "an endless body": ("/bad", endless(b"word " * 10_000, 0)),
    "a dripping body": ("/bad", endless(b"word ", 0.5)),
    "50,000-deep nesting": ("/bad", "<div><b><ul><li>" * 12_500 + "Deep"),
    "a million links": ("/bad", "".join(f"<a href=#{number:x}>x" for number in range(990_000))),
    "a million links to pages": ("/bad", "".join(f"<a href=/{number:x}.png>" for number in range(990_000))),
    "a sitemap of nested entities": ("/sitemap.xml", sitemap(LAUGHS, "e11")),
    "a sitemap with an outside entity": ("/sitemap.xml", sitemap('<!ENTITY x SYSTEM "outside.txt">', "x")),
    "a sitemap of 1 GB in gzip": ("/sitemap.xml", Answer(gzip.compress(ZEROS, 1), type="application/gzip")),
}

for name, (path, route) in CASES.items():
    site = Website(
        {"/": html("Home", "/bad"), "/bad": html("Plain"), "/sitemap.xml": "<urlset/>", path: route}, etags=False
    )
    with tempfile.TemporaryDirectory() as output:
        flags = ("--output", output, *WHOLE, "--sitemap", "--retries", "0", "--no-render-js")
        cost = measured([*SITEWELL, "crawl", site.url, *flags], watch_memory=True)
        metadata = json.loads(Path(output, "metadata.json").read_text())
    site.close()
    outcome = next((each["error"] for each in metadata["failed"]), f"{len(metadata['pages'])} pages kept")
    print(f"{name:34}{cost.seconds:5.1f} s{max(cost.megabytes):6.0f} MB  {outcome}", flush=True)
    assert cost.seconds < MOST_SECONDS
    assert max(cost.megabytes) < MOST_MEGABYTES
    assert "/outside.txt" not in site.paths
