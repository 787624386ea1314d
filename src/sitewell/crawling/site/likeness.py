"""How alike two pages are."""

import re
from urllib.parse import unquote

from sitewell import urls
from sitewell.page import Content, digest

SHORT = 1_500  # In characters. A page that stands in for another is seldom longer.

_WORD = re.compile(r"\w+")
# Request ids, addresses and times, which a stand-in page shows to help with complaints.
_PARTICULAR = re.compile(r"\b(?=[\w.:/-]*\d)[\w.:/-]{8,}|\b\d\d?:\d\d\b")
_RUN = 3
_LINE = 160


def body_of(content: Content) -> str:
    """Its text without the heading that it opens with."""
    text = content.text.strip()
    return text.removeprefix(content.outline[0].text).strip() if content.outline else text


def signature(content: Content, url: str, *, with_title: bool = True) -> str:
    """The same for each copy of a page that stands in for others, although it names the address or the request."""
    parts, body = urls.split(url), body_of(content)
    if with_title and body and content.outline and content.outline[0].text != content.title:
        body = content.text  # Where a site has one title for all, the heading tells whose notice it is.
    for echo in (url, unquote(parts.path)) if len(parts.path) > 1 else (url,):
        body = body.replace(echo, "/")
    title = content.title if with_title or not body else ""
    if not title and len(content.title) > 1:  # An error message may name the page that it spoils.
        body = body.replace(content.title, "")
    return digest(title, " ".join(_PARTICULAR.sub("", body).split()))[:16]


def share_of(part: str, whole: str) -> float:
    """How much of one text stands in another, by runs of three words."""
    runs = _runs(part)
    return len(runs & _runs(whole)) / len(runs) if runs else 0


def replaces(new: Content, old: Content) -> bool:
    """Whether most of the old text has gone, which an edit seldom does."""
    return share_of(body_of(old) or old.title, new.text) < 0.5


def has_collapsed(new: Content, old: Content) -> bool:
    """Whether a line stands where a whole text was."""
    return len(body_of(new)) <= _LINE and len(body_of(old)) >= 3 * _LINE


def without_own_name(content: Content, url: str) -> str:
    """Its words, but for those of its address."""
    parts = urls.split(url)
    own = set(re.findall(r"[^\W_]+", unquote(f"{parts.path} {parts.query}").casefold()))
    words = re.findall(r"[^\W_]+", _PARTICULAR.sub("", f"{content.title} {content.text}").casefold())
    return " ".join(word for word in words if word not in own)


def _runs(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    return {tuple(words[at : at + _RUN]) for at in range(max(len(words) - _RUN + 1, bool(words)))}
