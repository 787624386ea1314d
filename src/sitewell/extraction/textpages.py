"""Reads pages that are already Markdown, or plain text."""

import re
from dataclasses import replace
from html import escape
from typing import Any

from markdown_it import MarkdownIt

from sitewell.errors import PageError
from sitewell.extraction.html.links import MOST_LINKS, Resolver
from sitewell.extraction.html.metadata import as_date, tidy
from sitewell.extraction.html.parsing import decode
from sitewell.extraction.settings import RawPage, Settings
from sitewell.extraction.webpages import read_fragment
from sitewell.markdown_links import rewrite_targets
from sitewell.page import Content

_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"""^(\w+):[ \t]*["']?([^\s"'|>\[{].*?)["']?[ \t]*$""", re.M)  # One-line values only.
_REFERENCE = re.compile(r"(\]:\s*)(\S+)")
_ALIGNED = re.compile(r"^[ \t]|\S(?: {3,}|\t)\S", re.M)
_LONGEST_TITLE = 120
_MOST_LINES = 400_000


def read_markdown(source: RawPage, settings: Settings) -> Content:
    """The author's Markdown stays as written, with its links made absolute."""
    markdown, fields = _text_of(source), {}
    if markdown.count("[") > MOST_LINKS:
        raise PageError(f"it is too intricate: more than {MOST_LINKS:,} links or brackets")
    if front_matter := _FRONT_MATTER.match(markdown):
        markdown, fields = markdown[front_matter.end() :], dict(_FIELD.findall(front_matter[1]))
    found: dict[str, Any] = {}
    content = read_fragment(_RENDERER.render(markdown, found), source.url, settings)
    content = replace(
        content,
        title=tidy(fields.get("title")) or content.title,
        description=tidy(fields.get("description")),
        language=tidy(fields.get("lang")),
        author=tidy(fields.get("author")),
        published=as_date(fields.get("date")),
    )
    if not (settings.include_code and settings.include_links):
        return content

    resolver = Resolver(source.url)

    def absolute(target: str) -> str:
        return resolver.target(target.removeprefix("<").removesuffix(">")) or ""

    lines = markdown.split("\n")
    for reference in found.get("references", {}).values():
        at = reference["map"][0]
        lines[at] = _REFERENCE.sub(lambda match: match[1] + absolute(match[2]), lines[at], count=1)
    return replace(content, markdown=rewrite_targets("\n".join(lines), absolute).strip("\n"))


def read_text(source: RawPage, settings: Settings) -> Content:
    text = "\n".join([line.rstrip() for line in _text_of(source).split("\n")]).strip("\n")
    html = "".join(
        f"<pre>{escape(block)}</pre>" if _ALIGNED.search(block) else "<p>" + escape(block).replace("\n", "<br>")
        for block in re.split(r"\n\n+", text)
    )
    html = html.replace("</pre><pre>", "\n\n")
    content = read_fragment(html, source.url, replace(settings, include_code=True))
    first_line = " ".join(text.lstrip().partition("\n")[0].split())
    return replace(content, title=first_line if len(first_line) <= _LONGEST_TITLE else "")


def _text_of(source: RawPage) -> str:
    text = decode(source).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if text.count("\n") > _MOST_LINES:
        raise PageError(f"it is too intricate: more than {_MOST_LINES:,} lines")
    return text
