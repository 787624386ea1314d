"""Tells whether a site has changed a page too, when the way of reading it has changed."""

import re
from html import unescape

from sitewell.extraction.settings import RawPage
from sitewell.fetch.reply import Validators
from sitewell.media import Kind
from sitewell.page import Content
from sitewell.store.records import Snapshot

_TAG = re.compile(r"<[^<>]*+>")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_MOST_LINES = 200


def has_site_changed(before: Snapshot, now: Validators, old: Content, new: Content, raw: RawPage) -> bool:
    """By the server's word where it gives one. Otherwise, by whether a line of the old text has left the page."""
    stamps = [(before.etag, now.etag), (before.last_modified, now.last_modified)]
    if not new.rendered and (known := [pair for pair in stamps if all(pair)]):
        return known[0][0] != known[0][1]
    if raw.kind not in (Kind.HTML, Kind.XHTML, Kind.MARKDOWN, Kind.TEXT):
        return False
    from sitewell.extraction.html.parsing import decode  # Only an upgrade or new settings lead here.

    kept = set(map(_letters, new.text.splitlines()))
    dropped = [line for line in map(_letters, old.text.splitlines()) if line not in kept][:_MOST_LINES]
    shown = _letters(f"{new.text} {unescape(_TAG.sub('', decode(raw)))}") if dropped else ""
    return any(line not in shown for line in dropped)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)
