"""EPUB books: their chapters are web pages already."""

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.archives import Archive, part_at
from sitewell.extraction.documents.converted import Converted, refuse_if_too_long
from sitewell.extraction.html.parsing import parse
from sitewell.extraction.settings import RawPage
from sitewell.media import Kind


def convert_epub(body: bytes) -> Converted:
    archive = Archive(body, "epub")
    root = archive.tree("META-INF/container.xml").find(".//{*}rootfile")
    if root is None:
        raise PageError("the EPUB file is broken: it does not list its chapters")
    package_name = root.get("full-path", "")
    package = archive.tree(package_name)
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    references = archive.tree("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    locked = {part_at("", reference.get("URI", "")) for reference in references}

    chapters, size = [], 0
    for entry in package.iterfind("{*}spine/{*}itemref"):
        item = items.get(entry.get("idref"))
        if item is None or "html" not in item.get("media-type", "") or "nav" in item.get("properties", "").split():
            continue
        name = part_at(package_name, item.get("href", ""))
        if name in locked:
            raise PageError("the EPUB file is encrypted: its chapters are locked by DRM")
        chapters.append(_chapter(archive.read(name)))
        size += len(chapters[-1])
        refuse_if_too_long(size)
        report_progress()
    return Converted("".join(chapters), archive.properties(package_name))


def _chapter(xhtml: bytes) -> str:
    page = parse(RawPage(xhtml, Kind.XHTML, charset="utf-8"))
    # What leads to another part of the book has no address on the web.
    for link in page.select('a[href]:not([href*="://"], [href^="mailto:"])'):
        link.unwrap()
    page.remove('img:not([src*="://"])')
    return "".join([f"<div>{body.inner_html}</div>" for body in page.select("body")])
