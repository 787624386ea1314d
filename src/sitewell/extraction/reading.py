"""The one way in: any source to its content."""

from dataclasses import replace
from urllib.parse import unquote

from sitewell import urls
from sitewell.extraction.html.shells import is_shell
from sitewell.extraction.settings import RawPage, Reading, Settings
from sitewell.extraction.webpages import read_webpage
from sitewell.media import DOCUMENT_KINDS, Kind

_LONGEST_TITLE = 1_000  # Every chunk, hit and list repeats it.


def read(source: RawPage, settings: Settings) -> Reading:
    reading = _read(source, settings)
    if len(title := reading.content.title) > _LONGEST_TITLE:
        return reading._replace(content=replace(reading.content, title=title[:_LONGEST_TITLE]))
    if title or not source.url:
        return reading
    parts = urls.split(source.url)
    name = " ".join(unquote(parts.path.rstrip("/").rpartition("/")[2]).split()) or parts.host
    return reading._replace(content=replace(reading.content, title=name))


def read_fetched(source: RawPage, settings: Settings) -> Reading:
    """Also says whether a browser would show more."""
    reading = read(source, settings)
    return reading._replace(is_shell=source.kind in (Kind.HTML, Kind.XHTML) and is_shell(reading.content, source))


def _read(source: RawPage, settings: Settings) -> Reading:
    if source.kind in (Kind.HTML, Kind.XHTML):
        return read_webpage(source, settings)
    # Imported here because most crawls never need them, and every worker would pay for them at its start.
    if source.kind in DOCUMENT_KINDS:
        from sitewell.extraction.documents import read_document

        return Reading(read_document(source, settings))
    if source.kind is Kind.OPENAPI:
        from sitewell.extraction.openapi.reference import read_description

        return Reading(read_description(source, settings))
    from sitewell.extraction.textpages import read_markdown, read_text

    return Reading((read_markdown if source.kind is Kind.MARKDOWN else read_text)(source, settings))
