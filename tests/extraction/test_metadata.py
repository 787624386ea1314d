import json

import pytest
from converting import SITE, content_of, page
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewell import urls
from sitewell.extraction.html.links import Resolver


def test_what_the_head_declares():
    content = page(
        '<html lang="de-AT"><title> Preise\n</title><meta name="description" content="Was es kostet">'
        '<link rel="canonical" href="/preise"><meta name="author" content="Ada">'
        '<meta property="article:published_time" content="2024-03-01T09:30:00+01:00">'
        '<meta property="article:modified_time" content="5 March 2024"><meta property="og:site_name" content="Acme">'
        '<nav aria-label="Breadcrumb"><a href="/">Start</a><a href="/hilfe">Hilfe</a></nav><p>Text'
    )
    assert (content.title, content.description, content.language) == ("Preise", "Was es kostet", "de-AT")
    assert (content.canonical, content.author, content.site_name) == (f"{SITE}/preise", "Ada", "Acme")
    assert (content.published, content.modified) == ("2024-03-01T09:30:00+01:00", "2024-03-05")
    assert content.breadcrumbs == ("Start", "Hilfe")


def test_json_ld_about_the_page_and_not_its_publisher():
    things = [
        {"@type": "Organization", "description": "A firm"},
        {"@type": "Article", "headline": "News", "author": [{"name": "A"}, "B"], "datePublished": "2020-01-02"},
    ]
    scripts = "".join(
        f'<script type="application/ld+json">{d}</script>' for d in ("{oops", json.dumps({"@graph": things}))
    )
    content = content_of("Text", scripts)
    assert (content.title, content.author, content.published, content.description) == (
        "News",
        "A, B",
        "2020-01-02",
        None,
    )


@pytest.mark.parametrize(
    ("title", "heading", "expected"),
    [
        ("Install | Acme Docs", "Install", ("Install", "Acme Docs")),
        ("Acme: Install", "Install", ("Install", "Acme")),
        ("os — Interfaces — Python 3", "os — Interfaces", ("os — Interfaces", "Python 3")),
        ("Install: the short way", "Install", ("Install: the short way", None)),
        ("Pros - and cons", "Other", ("Pros - and cons", None)),
        ("", "Install", ("Install", None)),
        ("", "", ("page.html", None)),
    ],
)
def test_the_title_is_parted_from_the_name_of_the_site(title, heading, expected):
    content = content_of(f"<h1>{heading}</h1><svg><title>Icon</title></svg>", f"<title>{title}</title>")
    assert (content.title, content.site_name) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [("2024/2/1", "2024-02-01"), ("Feb. 1st, 2024", "2024-02-01"), ("01/02/2024", None), ("2024-02-31", None)],
)
def test_a_date_is_never_guessed(written, expected):
    assert content_of("Text", f'<meta name="date" content="{written}">').published == expected


def test_links_are_those_of_the_whole_page_each_once():
    content = page(
        '<nav><a href="a#one">1</a><a href="a#two">2</a><a href="#top">3</a><a href="mailto:a@b.test">4</a></nav>'
        '<iframe src="/frame"></iframe><a href="//user:secret@other.test/">5</a><a href="/app#/route">6</a>'
    )
    assert content.links == (f"{SITE}/docs/a", "https://other.test/", f"{SITE}/app#/route", f"{SITE}/frame")


def test_the_hash_ignores_all_but_the_title_and_the_markdown():
    hashes = [
        content_of(html, head).content_hash for html, head in (("a", ""), ("<p>a", "<meta name=date>"), ("b", ""))
    ]
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize("url", ["https://a.test/b/c/d.html?e", "https://a.test/b//c/", "https://a.test"])
def test_links_resolve_as_in_a_browser_whatever_is_cached(url):
    hrefs = ["x", "./x", "../x", "../../../../x", "..", "../", "../?q", "..//x", "../a:b", "../x/../../y", "/x", "?q"]
    for href in [*hrefs, "//b.test/x", "https:x", "http://b.test/../x", ".x", ""]:
        assert Resolver(url).absolute(href) == urls.resolve(url, href)


@settings(max_examples=500, derandomize=True)
@given(
    st.sampled_from(["https://a.test/b/c/d.html?e", "https://a.test/b//c/", "https://me:key@a.test/b/"]),
    st.lists(st.sampled_from(["https://a.test/", "/", ".", "..", "x", "-", "%2e", "é", ":", "?q"]), max_size=6),
)
def test_no_shortcut_resolves_a_link_otherwise_than_the_parser(url, pieces):
    href = "".join(pieces)
    parsed = urls.resolve(url, href)
    assert Resolver(url).absolute(href) == (urls.page_address(parsed) if parsed and urls.is_web(parsed) else parsed)
