"""What a page tells a crawler, apart from its text."""

from collections import Counter

from turbohtml import Document, Element

from sitewell import urls
from sitewell.extraction.html.links import Resolver, addresses_of, web_links
from sitewell.page import Signals, robots_directives

# It marks every page that was edited in the last days, to discourage spam.
_DIRECTIVES_MEAN_NOTHING = "meta[name=generator i][content^=DokuWiki i]"
_ASIDE = (
    "nav, header, footer, aside, dialog, template, pre, [hidden], [role=dialog], [role=navigation], [role=banner],"
    " [class*=modal i], [class*=dropdown i], [class~=sidebar], [class~=widget], #sidebar"
)
_ACTING_ATTRIBUTES = (
    "a[data-method]:not([data-method=get i]), a[data-turbo-method]:not([data-turbo-method=get i]), a[data-confirm],"
    " a[data-turbo-confirm], a[hx-post], a[hx-delete], a[hx-put], a[onclick*='confirm(']"
)
_BESIDE_THE_TEXT = "aside, nav, footer, #comments, [class~=comment], [class~=comments], [class*=related i]"
_ARCHIVE_CLASSES = frozenset({"archive", "paged", "search-results"})
_LONGEST_LABEL = 40
_LEAST_IN_AN_EDITOR = 20


def read_signals(
    document: Document,
    addresses: Counter[str],
    resolver: Resolver,
    url: str | None,
    canonical: str | None,
    *,
    is_signed_in: bool,
) -> Signals:
    own_key = url and urls.page_key(url)
    is_elsewhere = canonical and url and urls.is_web(canonical) and urls.page_key(canonical) != own_key
    body = document.select_one("body")
    return Signals(
        robots=_robots(document),
        original=canonical if is_elsewhere else None,
        nofollow=_nofollow(document, addresses, resolver),
        acting=_acting(document, resolver) if is_signed_in else (),
        asks_password=any(each.closest(_ASIDE) is None for each in document.select("input[type=password i]")),
        has_editor=any(len(each.text.strip()) >= _LEAST_IN_AN_EDITOR for each in document.select("textarea")),
        teasers=_teasers(document, resolver, own_key),
        is_archive=body is not None and not _ARCHIVE_CLASSES.isdisjoint((body.attr("class") or "").split()),
    )


def _robots(document: Document) -> list[str]:
    tags = document.select("meta[name=robots i]")
    if not tags or document.select_one(_DIRECTIVES_MEAN_NOTHING) is not None:
        return []
    return robots_directives(" ".join(tag.attr("content") or "" for tag in tags))


def _nofollow(document: Document, addresses: Counter[str], resolver: Resolver) -> list[str]:
    anchors = document.select("a[rel~=nofollow i]")
    if not (marked := _targets(anchors, resolver)):
        return []
    times_marked = addresses_of(anchors)
    unmarked = [address for address, count in addresses.items() if count > times_marked.get(address, 0)]
    plain = set(map(urls.page_address, web_links(unmarked, resolver)))
    return [url for url in marked if url not in plain]


def _acting(document: Document, resolver: Resolver) -> tuple[str, ...]:
    from sitewell.actions import label_acts  # Its patterns take time to compile, which most crawls can save.

    anchors = list(document.select(_ACTING_ATTRIBUTES))
    for anchor in document.select("a[href]"):
        label = " ".join((anchor.text.strip() or anchor.attr("aria-label") or anchor.attr("title") or "").split())
        if len(label) <= _LONGEST_LABEL and any(label_acts(label, url) for url in _targets([anchor], resolver)):
            anchors.append(anchor)
    return _targets(anchors, resolver)


def _teasers(document: Document, resolver: Resolver, own_key: str | None) -> list[int]:
    lengths = []
    for article in document.select("article"):
        heading = article.select_one("h1, h2, h3")
        if heading is None or article.closest(_BESIDE_THE_TEXT) is not None:
            continue
        targets = _targets(heading.select("a[href]"), resolver)
        if not targets or urls.page_key(targets[0]) == own_key:
            return []
        if article.select_one("time") is not None:
            lengths.append(len(" ".join(article.text.split())))
    return lengths


def _targets(anchors: list[Element], resolver: Resolver) -> tuple[str, ...]:
    hrefs = (anchor.attr("href") or "" for anchor in anchors)
    return tuple(map(urls.page_address, web_links((href for href in hrefs if href and not _is_place(href)), resolver)))


def _is_place(href: str) -> bool:
    return href.startswith("#") and not urls.is_route(href[1:])
