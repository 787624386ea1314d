import pytest
from converting import SITE, URL

from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import OLE_START, Kind, kind_of

OFFICE = b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml"


def content_of(body, kind, charset=None, **settings):
    return read(RawPage(body, kind, URL, charset), Settings(**settings)).content


@pytest.mark.parametrize(
    ("media_type", "path", "head", "kind"),
    [
        ("text/html", "/report.pdf", b"<p>Sign in", Kind.HTML),
        ("text/html", "/report", b"%PDF-1.7", Kind.DOCUMENT),
        ("application/pdf", "/report", b"", Kind.DOCUMENT),
        ("application/octet-stream", "/get", OFFICE, Kind.DOCUMENT),
        ("application/msword", "/get", OLE_START, Kind.DOCUMENT),
        ("application/zip", "/a.docx", b"PK\x03\x04" + bytes(26) + b"setup.exe", Kind.OTHER),
        ("", "/", b"\xef\xbb\xbf<!DOCTYPE html>", Kind.HTML),
        ("text/plain", "/llms.txt", b"# Acme", Kind.MARKDOWN),
        ("text/plain", "/notes", b"<p>", Kind.TEXT),
        ("image/png", "/a.md", b"\x89PNG", Kind.OTHER),
    ],
)
def test_the_kind_follows_the_bytes_and_the_type(media_type, path, head, kind):
    assert kind_of(media_type, path, head) is kind


def test_markdown_stays_as_written_but_for_its_links():
    body = "# Guide\n\n* [One](one.md), [two][2], `[x](y)`\n\n```\n[x](y)\n```\n\n[2]: /two"
    content = content_of(
        f"---\ntitle: 'The guide'\ndate: 2024-05-06\n---\n{body}\n".replace("\n", "\r\n"), Kind.MARKDOWN
    )
    assert content.markdown == body.replace("one.md", f"{SITE}/docs/one.md").replace("/two", f"{SITE}/two")
    assert (content.title, content.published) == ("The guide", "2024-05-06")
    assert content.links == (f"{SITE}/docs/one.md", f"{SITE}/two")
    assert [heading.text for heading in content.outline] == ["Guide"]


def test_markdown_obeys_the_settings():
    content = content_of("[One](one)\n\n```\nls\n```", Kind.MARKDOWN, include_code=False, include_links=False)
    assert content.markdown == "One"


def test_spaces_at_the_ends_of_lines_do_not_make_prose_a_listing():
    assert content_of("One   \ntwo\n   \n", Kind.TEXT).markdown == "One  \ntwo"


def test_plain_text_keeps_its_lines_and_its_columns():
    content = content_of(b"Notes\n\n# one\n<b>two</b>\n\nname    size\na       1\n", Kind.TEXT)
    assert content.title == "Notes"
    assert content.markdown == "Notes\n\n\\# one  \n\\<b>two\\</b>\n\n```\nname    size\na       1\n```"


@pytest.mark.parametrize(
    ("body", "kind", "charset"),
    [
        ("<p>café €".encode("cp1252"), Kind.HTML, "iso-8859-1"),
        ("<p>café €".encode(), Kind.HTML, "utf8mb4"),
        ("<p>café €".encode("utf-16"), Kind.HTML, "utf-8"),
        ("café €".encode("utf-8-sig"), Kind.TEXT, None),
        ('<?xml version="1.0" encoding="ISO-8859-15"?><script src="a"/><p>café €</p>'.encode("l9"), Kind.XHTML, None),
    ],
)
def test_encodings(body, kind, charset):
    assert content_of(body, kind, charset, include_selectors=("p",)).markdown == "café €"
