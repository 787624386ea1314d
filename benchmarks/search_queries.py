"""Queries with their right pages, taken from the index that a manual's authors wrote."""

import json
import re
from html import unescape

from manuals import folder_of

Answers = dict[str, set[str]]

_DOCBOOK_TAG = re.compile(r"<(/?)dl>|<dt[ >].*?</dt>", re.S)
_SPHINX_TAG = re.compile(r"<(/?)ul>|<li>.*?(?=<ul>|</li>)", re.S)
_PAGE = re.compile(r'href="([^"#]+)')


def postgresql_terms() -> Answers:
    """The top-level terms that have links of their own."""
    answers: Answers = {}
    for entry in _top_level(_DOCBOOK_TAG, (folder_of("postgresql") / "bookindex.html").read_text(), depth=1):
        if 'class="indexterm"' in entry:
            answers.setdefault(_text(entry.partition(", <a ")[0]), set()).update(_PAGE.findall(entry))
    return answers


def python_terms() -> tuple[Answers, Answers]:
    """The top-level terms that have links of their own: the topics, and every 10th name of an object."""
    topics: Answers = {}
    names: Answers = {}
    html = (folder_of("python") / "genindex-all.html").read_text()
    for table in re.findall(r'genindextable">.*?</table>', html, re.S):
        for entry in _top_level(_SPHINX_TAG, table, depth=1):
            if link := re.search(r'<a href="([^"]*)">(.*?)</a>', entry, re.S):
                term = _text(link[2])
                answers = topics if re.search(r"#(index|term)-", link[1]) else names
                answers.setdefault(_as_typed(term), set()).update(_PAGE.findall(entry))
    return topics, dict(sorted(names.items())[::10])


def java_names() -> tuple[Answers, Answers]:
    """From the lists behind Javadoc's search box: every 10th type, and every 100th member as `Type.member`."""
    root = folder_of("java")
    pages = {
        path.as_posix().partition("/")[2]: path.as_posix()
        for path in (p.relative_to(root) for p in root.rglob("*.html"))
    }
    found: dict[str, Answers] = {"type": {}, "member": {}}
    for kind, answers in found.items():
        script = (root / f"{kind}-search-index.js").read_text()
        for entry in json.loads(script[script.index("[") : script.rindex("]") + 1]):
            owner = entry.get("c", entry["l"])
            if page := pages.get(f"{entry.get('p', '').replace('.', '/')}/{owner}.html"):
                name = owner if kind == "type" else f"{owner}.{entry['l'].partition('(')[0]}"
                answers.setdefault(name, set()).add(page)
    return dict(sorted(found["type"].items())[::10]), dict(sorted(found["member"].items())[::100])


def _as_typed(term: str) -> str:
    """`gather() (in module asyncio)` is asked as `asyncio.gather`, and `read() (io.RawIOBase method)` likewise."""
    name, _, note = term.partition(" (")
    owner = re.fullmatch(
        r"(?:class )?in (?:module )?([\w.]+)\)|([\w.]+) (?:\w+ )?(?:method|attribute|property)\)", note
    )
    name = name.removesuffix("()")
    return f"{(owner[1] or owner[2]).rpartition('.')[2]}.{name}" if owner else name


def _top_level(tags: re.Pattern[str], html: str, depth: int) -> list[str]:
    entries, level = [], 0
    for tag in tags.finditer(html):
        if tag[1] is not None:
            level += -1 if tag[1] else 1
        elif level == depth:
            entries.append(tag[0])
    return entries


def _text(html: str) -> str:
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())
