"""Sitemaps, feeds and llms.txt, as start URLs and within each other."""

import gzip

import pytest
from websites import Answer, html

from sitewell.crawling.sitemaps import parse_sitemap
from sitewell.media import Kind, kind_of

SITE = "http://docs.example"
RSS = """<?xml version="1.0" encoding="ISO-8859-1"?><?xml-stylesheet href="a.xsl"?><!-- made > today -->
<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><link>/</link><atom:link rel="self" href="/feed"/>
<item><description><![CDATA[<link href="/style.css"><!-- <item>]]></description><link> /a?x=1&amp;y=2 </link></item>
<item><guid isPermaLink="false">http://docs.example/?p=2</guid><link><![CDATA[/café]]></link></item>
<item><guid>http://docs.example/c</guid></item><item><guid>17</guid></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><link href="/"/>
<entry><link rel="replies" href="/comments"/><link href='/a?x=1&amp;y=2'/></entry>
<entry><link type="text/html" href="/café" rel="alternate"/></entry><entry><link href="c"></link></entry></feed>"""
RDF = """<rdf:RDF xmlns="http://purl.org/rss/1.0/"><channel><link>/</link><items/></channel>
<item><link>/a?x=1&amp;y=2</link></item><item><link>/café</link></item><item><link>/c</link></item></rdf:RDF>"""


def urlset(*paths):
    return f"<urlset>{''.join(f'<url><loc>{path}</loc></url>' for path in paths)}</urlset>"


def xml(text):
    return Answer(text, type="application/xml")


@pytest.mark.parametrize(
    "body",
    [
        RSS.encode("latin-1"),
        ATOM.encode("utf-8-sig"),
        RDF.encode(),
        urlset("/a?x=1&amp;y=2", "/café", "/c").encode("utf-16"),
    ],
)
def test_a_feed_is_known_by_its_bytes_and_gives_the_page_of_each_entry(body):
    assert kind_of("text/html", "/feed", body[:1024]) is Kind.SITEMAP
    assert list(parse_sitemap(body, f"{SITE}/feed")[1]) == [f"{SITE}/a?x=1&y=2", f"{SITE}/caf%C3%A9", f"{SITE}/c"]


@pytest.mark.parametrize("page", [b"<feed-list>", b"<!doctype html><title>rss</title><feed>", b"# <rss> explained"])
def test_a_page_about_feeds_is_no_feed(page):
    assert kind_of("text/html", "/feed", page) is Kind.HTML


@pytest.mark.parametrize("start", ["/index.xml", "/map.xml.gz", "/feed/", "/sitemap.txt", "/llms.txt"])
def test_a_list_of_pages_can_be_the_start_url(website, crawl, output, start):
    site = website({"/a": html("A"), "/b": html("B", "/deeper")})
    site.routes |= {
        "/index.xml": xml("<sitemapindex><sitemap><loc>/map.xml.gz</loc></sitemap></sitemapindex>"),
        "/map.xml.gz": Answer(gzip.compress(urlset("/a", "/b").encode()), type="application/gzip"),
        "/feed/": Answer("<rss><item><link>/a</link></item><item><link>/b</link></item></rss>", type="text/html"),
        "/sitemap.txt": Answer(f"{site.url}a\r\n{site.url}b\r\n", type="text/plain"),
        "/llms.txt": Answer("# Docs\n\n- [A](/a): first\n- [B](/b)\n", type="text/plain"),
    }
    crawl(site.origin + start, "--depth", "1")
    assert set(output.pages) - {"/llms.txt"} == {"/a", "/b"}
    assert output.failed == {}


def test_a_sitemap_that_is_listed_as_a_page_is_read_and_a_page_named_like_one_is_kept(website, crawl, output):
    site = website(
        {
            "/": html("Home"),
            "/robots.txt": Answer("User-agent: *\nDisallow: /closed", type="text/plain"),
            "/sitemap.xml": xml(urlset("/sitemap.php?part=2", "/about-sitemaps", "/closed.xml", "/sitemap.xml")),
            "/sitemap.php?part=2": xml(urlset("/a")),
            "/about-sitemaps": html("About sitemaps"),
            "/a": html("A"),
        }
    )
    crawl(site, "--sitemap")
    assert set(output.pages) == {"/", "/a", "/about-sitemaps"}
    assert "/closed.xml" not in site.paths
