"""Tells articles from what an application shows around them: editors, histories, listings and calendars."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from sitewell import urls
from sitewell.crawling.site.likeness import share_of
from sitewell.page import Content, Signals

_NAMES_A_STEP = re.compile(r"(?:ve)?action|do|act|mode|op|view|cmd|task|format|output|export|type", re.I)
_STEPS = re.compile(
    r"edit(?:source|section)?|history|revisions?|diff|print(?:able|view)?|raw|export\w*|log_?(?:in|out)|register|reply"
    r"|quote|search|backlinks?|purge|rss2?|atom|feed|ical|markdown|md|lostpassword",
    re.I,
)
_WIKI_STEPS = re.compile(
    r"do=(?:index|recent|media|resendpwd|profile|admin|subscribe)|action=(?:info|credits|render)|redirect=no"
)
_VIEW_PARAMETER = re.compile(r"oldid|diff|rev|printable|print|replytocom|reply_?to|feed|search|ical|share", re.I)
_SEARCH_PARAMETER = re.compile(r"[qs]|query|keywords?|terms?", re.I)
_WAY_BACK = re.compile(r"next|return_?(?:to|url|uri|path)?|redirect(?:_?(?:to|url|uri))?|destination|continue", re.I)
_SIGN_IN_OR_UP = re.compile(r"(?:log|sign)[_-]?(?:in|on|up|out)|register", re.I)
_SORTING = re.compile(r"(?:sort(?:_?(?:by|order|dir|field))?|order(?:_?by)?)=[-+]?[a-z]|[CO]=[NMSAD](?:;|$)", re.I)
_SPECIAL_PAGE = re.compile(
    r"(?:/|\btitle=)(?:Special|Spezial|Spécial|Especial|Speciale|Speciaal|Specjalna|Служебная|特別|特殊):"
)

_LISTING = re.compile(
    r"/(?:categor(?:y|ies)|tags?|authors?|archives?|labels?)(?:/|$)|/page/\d+/?$|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$"
    r"|(?:/|\btitle=)(?:Category|Kategorie|Catégorie|Categoría):|[?&](?:cat|category|tag|author|paged|idx|m(?==\d{4}))=",
    re.I,
)
_LINK_LABEL = re.compile(r"(?<!\\)\[((?:[^\[\]\\]|\\.)*)\]\(")
_LINK_SHARE_OF_A_LISTING = 0.3
_DATED = re.compile(r"(?:19|20)\d\d[-/_]?[01]\d|[?&](?:year|month|date|day|week)=\d", re.I)
_CALENDAR = re.compile(r"calendar|kalender|calendrier|calendario|agenda|\bevents\b|\bcal\b", re.I)
_MONTH_GRID = re.compile(r"\b" + r"\b.{0,200}?\b".join(map(str, range(20, 29))) + r"\b", re.S)
_SUFFIX = re.compile(
    r"/(?:edit|_edit|history|_history|revisions|versions|diff|print|raw|source|export|amp|embed)/?$", re.I
)
_REVISIONS = re.compile(r"\b\d\d?:\d\d\b|\b(?:revision|diff)\b", re.I)
_SAME_TEXT = 0.8
_LONGEST_BANNER = 500  # What a Markdown twin may add, such as a pointer to llms.txt.


def view_at(url: str) -> str | None:
    """What kind of view it is, where the address alone tells."""
    if "?" not in url and url.count(":") <= 1 and "%" not in url:
        return None
    parts, parameters = urls.split(url), urls.parameters(url)
    if _SPECIAL_PAGE.search(unquote(f"{parts.path}?{parts.query}")):
        return "a wiki's special page"
    for name, value in parameters.items():
        pair = f"{name}={value}"
        is_step = (_NAMES_A_STEP.fullmatch(name) and _STEPS.fullmatch(value)) or _WIKI_STEPS.fullmatch(pair)
        is_search = _SEARCH_PARAMETER.fullmatch(name) and "search" in parts.path.lower()
        is_sign_in = _WAY_BACK.fullmatch(name) and _SIGN_IN_OR_UP.search(parts.path)
        if is_step or is_search or is_sign_in or _VIEW_PARAMETER.fullmatch(name) or _SORTING.match(pair):
            return pair[:40] if is_step else f"{name[:40]}="
    return None


def unsorted(url: str) -> str:
    """A list may be linked only in some order, and its entries must still be found."""
    return urls.without_parameters(url, _SORTING.match)


def may_be_listing(url: str, signals: Signals) -> bool:
    return len(signals.teasers) > 1 or signals.is_archive or _LISTING.search(unquote(url)) is not None


def is_listing(url: str, content: Content, signals: Signals) -> bool:
    """A manual's table of contents is neither dated nor filed under a tag, and stays a page."""
    has_the_address = _LISTING.search(unquote(url)) is not None
    is_mostly_teasers = signals.teasers and 2 * sum(signals.teasers) >= len(content.text)
    if is_mostly_teasers or signals.is_archive:
        labels = " ".join(_LINK_LABEL.findall(content.markdown))
        has_own_section = any(each.text not in labels for each in content.outline[1:])
        return has_the_address or not has_own_section
    linked = sum(map(len, _LINK_LABEL.findall(content.markdown)))
    return has_the_address and linked >= _LINK_SHARE_OF_A_LISTING * len(content.text)


def leads_to_other_dates(url: str, links: Iterable[str]) -> bool:
    if not _DATED.search(url):
        return False
    shape = _undated(url)
    return any(link != url and _undated(link) == shape for link in links)


def is_calendar(url: str, content: Content) -> bool:
    """Of a page that leads to other dates."""
    is_named_so = _CALENDAR.search(f"{urls.split(url).path} {content.title}") is not None
    return _MONTH_GRID.search(content.text[:5_000]) is not None or (is_named_so and len(content.text) < 300)


def originals_of(url: str, signals: Signals) -> list[str]:
    """The pages that this one may be a view of."""
    parts, found = urls.split(url), []
    canonical = urls.split(signals.original) if signals.original else None
    # A template that names the home page on every page is the usual mistake.
    if signals.original and canonical and canonical.site == parts.site and (canonical.path != "/" or parts.query):
        found.append(signals.original)
    if parts.path.endswith(".md"):
        stem = parts.origin + parts.path.removesuffix(".md")
        found += [stem, f"{stem}/", f"{stem}.html", re.sub(r"/index(\.html)?$", "/", stem)]
    elif _SUFFIX.search(parts.path) and (parent := _SUFFIX.sub("", parts.path)):
        found += [parts.origin + parent, f"{parts.origin}{parent}/"]
    return list(dict.fromkeys(found))


def is_view_of(url: str, content: Content, signals: Signals, original: Content) -> bool:
    """Sites name a wrong canonical address often enough that the text must agree."""
    path = urls.split(url).path
    if _SUFFIX.search(path):
        is_history = original.title.casefold() in content.title.casefold() and _REVISIONS.search(content.text)
        if signals.has_editor or is_history:
            return True
    elif original.title != content.title and not path.endswith(".md"):
        return False
    if share_of(content.text, original.text) >= _SAME_TEXT:
        return True
    # On a short page, a banner is a large share of the twin.
    adds_little = len(content.text) - len(original.text) <= _LONGEST_BANNER
    return path.endswith(".md") and adds_little and share_of(original.text, content.text) >= _SAME_TEXT


def _undated(url: str) -> str:
    return re.sub(r"\d+", "0", url)
