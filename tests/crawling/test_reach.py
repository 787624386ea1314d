"""Which pages a crawl asks for and keeps, and the reason for each that it does not."""

import gzip

import pytest
from websites import Answer, html, redirect, tree

from sitewell import urls
from sitewell.crawling.policy.scope import Patterns, Scope
from sitewell.options import RunOptions


def test_depth_counts_the_shortest_way_even_when_that_way_is_slow(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/slow", "/quick"),
            "/slow": Answer(html("Slow", "/target"), wait=0.3),
            "/quick": html("Quick", "/step"),
            "/step": html("Step", "/target", "/far"),
            "/target": html("Target"),
        }
    )
    ended = crawl(site, "--depth", "2")
    assert {path: page["depth"] for path, page in output.pages.items()} == {
        "/": 0, "/slow": 1, "/quick": 1, "/step": 2, "/target": 2,
    }  # fmt: skip
    assert output.skipped == {"/far": "depth_limit"}
    assert "--depth" in ended.err


@pytest.mark.parametrize("media_type", ["text/plain", "text/html", "text/x-python", "application/octet-stream"])
def test_linked_source_code_is_no_page_whatever_its_type(website, crawl, output, media_type):
    site = website(
        {
            "/": html("Home", "/a.py", "/node.js", "/notes.txt"),
            "/a.py": Answer("import os\n\nprint(1 < 2)", type=media_type),
            "/node.js": html("Node"),
            "/notes.txt": Answer("Notes", type="text/plain"),
        }
    )
    crawl(site)
    assert (set(output.pages), output.skipped) == ({"/", "/node.js", "/notes.txt"}, {"/a.py": "file_type"})


def test_source_code_is_read_as_a_start_url(website, crawl, output):
    crawl(website({"/a.py": Answer("import os", type="text/plain")}).url + "a.py")
    assert list(output.pages) == ["/a.py"]


def test_depth_zero_is_the_start_page_alone(website, crawl):
    site = website(tree(9))
    crawl(site, "--depth", "0")
    assert site.paths == ["/"]


def test_the_page_limit_is_exact_and_counts_neither_failures_nor_copies(website, crawl, output):
    routes = tree(40) | {"/p1": 500, "/p2": html("Page 3")}
    ended = crawl(website(routes), "--max-pages", "6")
    assert len(output.pages) == 6
    assert output.metadata["stopped_by"] == "page_limit"
    assert "--max-pages" in ended.err


def test_the_request_limit_bounds_a_crawl_that_keeps_little(website, crawl, output):
    site = website(tree(60))
    ended = crawl(site, "--filter", "/p2", "--max-requests", "7")
    assert len(site.paths) == 7
    assert list(output.pages) == ["/p2"]
    assert "--max-requests" in ended.err


def test_filtered_pages_are_walked_through_and_excluded_ones_never_asked_for(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/guide", "/api/old/a"),
            "/guide": html("Guide", "/API/new"),
            "/API/new": html("New"),
        }
    )
    crawl(site, "--filter", "/api/", "--exclude", "*/old/*")
    assert list(output.pages) == ["/API/new"]
    assert output.skipped == {"/": "filter", "/guide": "filter", "/api/old/a": "excluded"}
    assert "/api/old/a" not in site.paths


def test_another_site_is_left_alone_unless_asked_for(website, crawl, output):
    other = website({"/there": html("There")})
    site = website({"/": html("Home", f"{other.origin}/there", "/out"), "/out": redirect(f"{other.origin}/else")})
    crawl(site)
    assert other.seen == []
    assert output.skipped == {"/there": "other_site", "/out": "other_site"}
    crawl(site, "--no-same-domain")
    assert "/there" in output.pages


def test_a_start_redirect_moves_the_scope(website, crawl, output):
    new = website({"/": html("Home", "/a"), "/a": html("A")})
    crawl(website({"/": redirect(new.url)}))
    assert {page["url"] for page in output.pages.values()} == {new.url, f"{new.url}a"}


@pytest.mark.parametrize(
    ("options", "url", "reason"),
    [
        ({}, "https://www.example.test/blog", None),
        ({}, "http://api.example.test/", "other_site"),
        ({"allow_subdomains": True}, "http://api.example.test/", None),
        ({"allow_subdomains": True}, "http://notexample.test/", "other_site"),
        ({"same_path": True}, "http://example.test/docs/a/b", None),
        ({"same_path": True}, "http://example.test/docs-old/a", "outside_path"),
        ({}, "http://example.test/logo.PNG", "file_type"),
        ({}, "http://example.test/wiki/File:Map.png", None),
        ({}, "http://example.test/" + "a" * 3000, "url_too_long"),
    ],
)
def test_scope(options, url, reason):
    assert Scope(RunOptions(**options), ["http://example.test/docs"]).objection(url) == reason


@pytest.mark.parametrize(
    ("pattern", "path", "fits"),
    [("api", "/v1/API/x", True), ("*.pdf", "/a.pdf?x=1", True), ("/a/*", "/b/a/c", False), ("é", "/%C3%A9", True)],
)
def test_patterns(pattern, path, fits):
    assert Patterns([pattern]).match(f"http://example.test{path}") is fits


def test_spellings_of_one_address_are_asked_for_once_as_they_were_linked(website, crawl):
    links = ("/a?y=2&x=%7e", "/a?x=~&y=2#top", "/a?x=~&y=2&utm_source=mail", "/A?x=~&y=2")
    site = website({"/": html("Home", *links), "*": html("Any")})
    crawl(site)
    assert sorted(site.paths) == ["/", "/A?x=~&y=2", "/a?y=2&x=%7e"]


def test_among_copies_the_shallowest_and_then_the_lowest_address_wins(website, crawl, output):
    copy = html("Same")
    crawl(website({"/": html("Home", "/z", "/b", "/hub"), "/hub": html("Hub", "/a"), "/z": copy, "/a": copy,
                   "/b": Answer(copy, wait=0.2)}))  # fmt: skip
    assert set(output.pages) == {"/", "/b", "/hub"}
    assert output.skipped == {"/z": "duplicate", "/a": "duplicate"}


def test_redirects_refreshes_bases_and_frames_are_followed(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/old", "/refresh", "/based", "/frames", "/loop", "/scripted"),
            "/old": redirect("/new", 302),
            "/new": html("New"),
            "/refresh": '<meta http-equiv="Refresh" content="0; URL=/fresh">',
            "/fresh": html("Fresh"),
            "/based": html("Based", "leaf", head='<base href="/deep/">'),
            "/deep/leaf": html("Leaf"),
            "/frames": '<frameset><frame src="/framed"></frameset>',
            "/framed": html("Framed"),
            "/loop": redirect("/loop"),
            "/scripted": html("Whole", head='<noscript><meta http-equiv="refresh" content="0; url=/no-js"></noscript>'),
        }
    )
    crawl(site)
    assert set(output.pages) == {"/", "/new", "/fresh", "/based", "/deep/leaf", "/framed", "/scripted"}
    assert "too many redirects" in output.failed["/loop"]


def test_endless_paths_and_calendars_end(website, crawl, output):
    def endless(request):
        if request.path.startswith("/day"):
            return html("Calendar", f"/day?n={int(request.path.partition('=')[2]) + 1}")
        return html(request.path, "again/")

    site = website({"/": html("Home", "/again/", "/day?n=1"), "*": endless, "/robots.txt": 404})
    crawl(site)
    assert len(site.paths) < 15
    assert list(output.skipped.values()).count("endless") == 2


def test_a_soft_404_fails_but_a_page_about_404_is_kept(website, crawl, output):
    apology = html("Page not found", text="Sorry.")
    crawl(website({"/": html("Home", "/typo", "/errors/404"), "/typo": apology, "/errors/404": html("404 Not Found")}))
    assert "soft 404" in output.failed["/typo"]
    assert "/errors/404" in output.pages


def test_text_and_markdown_pages_are_read_and_other_files_named(website, crawl, output):
    site = website(
        {
            "/": html("Home", "/notes.txt", "/guide.md", "/data", "/paper"),
            "/notes.txt": Answer("plain words", type="text/plain"),
            "/guide.md": Answer("# Guide\n\nSee [more](more).", type="text/markdown"),
            "/more": html("More"),
            "/data": Answer(b"\0\1", type="application/octet-stream"),
            "/paper": Answer(b"%PDF-1.4", type="application/pdf"),
        }
    )
    assert "--documents" in crawl(site).err
    assert set(output.pages) == {"/", "/notes.txt", "/guide.md", "/more"}
    assert output.skipped == {"/data": "file_type", "/paper": "document"}


def test_sitemaps_come_from_robots_through_indexes_and_gzip(website, crawl, output):
    site = website({"/": html("Home"), "/hidden?a=1&b=2": html("Hidden")})
    listing = f"\n<?xml version='1.0'?><urlset><url><loc> {site.origin}/hidden?a=1&amp;b=2 </loc></url></urlset>"
    site.routes |= {
        "/robots.txt": Answer(f"Sitemap: {site.origin}/index.xml", type="text/plain"),
        "/index.xml": f"<sitemapindex><sitemap><loc>{site.origin}/a.xml.gz</loc></sitemap>"
        f"<sitemap><loc>{site.origin}/index.xml</loc></sitemap>"
        f"<sitemap><loc>{site.origin}/bomb.gz</loc></sitemap></sitemapindex>",
        "/a.xml.gz": Answer(gzip.compress(listing.encode()), type="application/gzip"),
        "/bomb.gz": Answer(gzip.compress(b" " * 60_000_000, 1), type="application/gzip"),
    }
    crawl(site, "--sitemap")
    assert output.pages["/hidden?a=1&b=2"]["depth"] == 1
    assert "larger than the limit" in output.failed["/bomb.gz"]


def test_a_broken_link_fails_the_run_only_when_asked_and_keeps_the_pages(website, crawl, output):
    site = website({"/": html("Home", "/missing")})
    crawl(site)
    assert "/missing" in crawl(site, "--no-skip-404", status=1).err.splitlines()[-1]
    assert list(output.pages) == ["/"]


def test_a_page_without_the_included_part_fails_but_its_links_are_followed(website, crawl, output):
    site = website({"/": html("Home", "/a"), "/a": html("A", main="<div id=x>Wanted</div><p>Not this</p>")})
    crawl(site, "--include-selector", "#x")
    assert output.pages["/a"]["markdown"] == "Wanted"
    assert "no include selector matches" in output.failed["/"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" Example.COM/Docs ", "https://example.com/Docs"),
        ("localhost:3000", "http://localhost:3000/"),
        ("HTTP://intranet/a b", "http://intranet/a%20b"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_start_urls_as_people_type_them(typed, url):
    assert urls.parse_start_url(typed) == url
