"""sitewell doctor"""

import asyncio
import platform
import sqlite3
import ssl
import tempfile
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing
from pathlib import Path

from sitewell import urls
from sitewell.cli.terminal import give
from sitewell.crawling.resources import Resources
from sitewell.crawling.session import Session
from sitewell.errors import SitewellError
from sitewell.extraction.settings import RawPage, Settings, has_ocr
from sitewell.fetch.proxies import Proxies
from sitewell.fetch.reply import Reply
from sitewell.media import Kind
from sitewell.options import RunOptions
from sitewell.store.database import Database
from sitewell.version import VERSION


def run(_: Namespace) -> int:
    return asyncio.run(_examine())


async def _examine() -> int:
    """Every check does the real thing, and none uses the network."""
    give(f"Sitewell {VERSION} on Python {platform.python_version()}, {platform.system()}")
    checks: dict[str, Callable[[Resources], Awaitable[str]]] = {
        "store": _store,
        "extraction": _extraction,
        "ocr": _ocr,
        "certificates": _certificates,
        "proxy": _proxy,
        "browser": _browser,
    }
    status = 0
    async with Resources() as resources:
        for name, check in checks.items():
            try:
                give(f"ok      {name}: {await check(resources)}")
            except SitewellError as error:
                give(f"FAILED  {name}: {error}")
                status = 1
    return status


async def _store(_: Resources) -> str:
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "probe.db"))):
        return f"SQLite {sqlite3.sqlite_version}"


async def _extraction(resources: Resources) -> str:
    reading = await resources.pool.read(RawPage("<h1>Probe</h1>"), Settings())
    if reading.content.markdown != "# Probe":
        raise SitewellError(f"a worker gave {reading.content.markdown!r} for a heading")
    return "worker processes start and read pages"


async def _ocr(resources: Resources) -> str:
    if not has_ocr():
        return "not installed, so scanned pages are named as unread; the ocr extra reads them"
    from sitewell.extraction.documents.pdf import ocr

    reading = await resources.pool.read(RawPage(ocr.scan_of("Probe"), Kind.DOCUMENT), Settings())
    if not reading.content.text.startswith("Probe"):
        raise SitewellError(f"it read {reading.content.text!r} in a picture of the word 'Probe'")
    return "RapidOCR reads scanned pages"


async def _certificates(_: Resources) -> str:
    count, paths = ssl.create_default_context().cert_store_stats()["x509_ca"], ssl.get_default_verify_paths()
    if not count and not paths.capath:
        raise SitewellError("no authority is trusted, so https fails; point SSL_CERT_FILE at a bundle")
    return paths.cafile or paths.capath or f"{count} authorities"


async def _proxy(_: Resources) -> str:
    named = map(urls.parse_start_url, filter(None, map(Proxies(None).for_scheme, ("https", "http"))))
    return ", ".join(dict.fromkeys(urls.split(url).host for url in named)) or "none"


async def _browser(resources: Resources) -> str:
    async def no_frames(_: str) -> bool:
        return False

    body = b"<link rel=icon href=data:,><p id=p></p><script>p.append(6 * 7)</script>"
    page = Reply("http://probe.invalid/", 200, kind=Kind.HTML, body=body)
    async with aclosing(Session(RunOptions(), resources)) as session:
        if ">42<" not in (await session.fetcher.render(page, no_frames)).html:
            raise SitewellError("it starts, but runs no scripts")
    return f"Chromium {(await resources.chromium.running()).version} renders pages"
