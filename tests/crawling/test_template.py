"""A crawl learns what a site's pages share, and the feed says when a change is not the site's."""

import pytest
from websites import Answer

import sitewell
from sitewell.crawling import session
from sitewell.crawling.sampling import SAMPLE_PAGES
from sitewell.deliver.changes import change_objects
from sitewell.folder.folder import knowledge_base_in
from sitewell.options import RunOptions

COUNT = SAMPLE_PAGES + 6
BLURB = "Acme has built dependable pumps in the valley since 1950, and serves farms in forty countries today."
WARNING = "Unplug the pump before you open its case."


def article(number, *, extra=""):
    menu = "".join(f'<a href="/p{each:02}">Pump {each}</a> ' for each in range(1, COUNT))
    return (
        f"<title>Pump {number}</title><nav>{menu}</nav>{extra}<main><h1>Pump {number}</h1>"
        f"<div><p>Model {number} lifts water from wells that are up to {number + 5} metres deep, and runs quietly.</p>"
        f"<p>{WARNING}</p><p>Its filter needs a rinse after {number + 20} days of use, or sooner in sandy ground.</p>"
        f"<div class='note'>Warning: keep it from frost.</div></div><div><p>{BLURB}</p></div></main>"
        f"<div class='sidebar related'><p>Spare seals for it have the number {number + 900}.</p></div>"
        f"<div>Last updated on day {number + 1}</div>"
    )


def pumps(**parts):
    return {f"/p{number:02}" if number else "/": article(number, **parts) for number in range(COUNT)}


def markdowns(output):
    return {path: page["markdown"] for path, page in output.pages.items()}


def reasons(output):
    with knowledge_base_in(output.root) as base:
        entries = change_objects(base, base.events.latest_changes(None, 1_000))
    return {entry["url"].rpartition("/")[2]: entry["reason"] for entry in entries if entry["kind"] == "changed"}


def test_every_page_keeps_its_own_text_and_loses_the_furniture(website, crawl, output):
    site = website(pumps())
    crawl(site)
    assert sorted(site.paths) == sorted(site.routes)
    for number, markdown in enumerate(map(markdowns(output).get, site.routes)):
        assert f"the number {number + 900}" in markdown
        assert WARNING in markdown
        assert "keep it from frost" in markdown
        assert "Acme has built" not in markdown
        assert "Last updated" not in markdown


@pytest.mark.parametrize("etags", [True, False])
def test_a_refresh_finds_no_change(website, crawl, output, etags):
    site = website(pumps(), etags=etags)
    crawl(site)
    site.forget()
    crawl(site)
    assert (output.changes, len(site.downloads)) == ({}, 0 if etags else COUNT)


def test_a_folder_has_furniture_of_its_own_and_keeps_it_through_a_refresh(website, crawl, output):
    def part(number):
        return article(number).replace(BLURB, "Every part on this list comes with a guarantee of two whole years.")

    parts = {f"/parts/{number}": part(number) for number in range(100, 110)}
    hub = article(15).replace("</nav>", "".join(f'<a href="{path}">Part</a>' for path in parts) + "</nav>")
    site = website(pumps() | parts | {"/p15": hub}, etags=False)
    crawl(site)
    assert sorted(site.paths) == sorted(site.routes)
    assert [path for path, markdown in markdowns(output).items() if "guarantee" in markdown] == []
    crawl(site)
    assert output.changes == {}


def test_a_new_banner_on_every_page_is_no_change(website, crawl, output):
    site = website(pumps())
    crawl(site)
    site.routes |= pumps(extra="<div><p>Our offices are closed for the whole of the last week of December.</p></div>")
    crawl(site)
    assert output.changes == {}


def test_nothing_is_requested_beyond_the_page_limit(website, crawl, output):
    site = website(pumps())
    crawl(site, "--max-pages", "6")
    assert (len(site.paths), len(output.pages)) == (6, 6)
    assert not any("Acme has built" in markdown for markdown in markdowns(output).values())


def test_a_time_limit_keeps_the_pages_that_were_waiting(website):
    site = website(pumps() | {"/p09": Answer(article(9), wait=8)})
    pages = sitewell.crawl(site.url, RunOptions(delay=0, time_limit=3))
    assert f"{site.url}p08" in [page.url for page in pages]


def test_a_run_that_breaks_while_learning_resumes_to_the_same_pages(website, crawl, command, output, monkeypatch):
    site = website(pumps())
    crawl(site)
    unbroken, output.root = markdowns(output), output.root.with_name("resumed")
    site.forget()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("sitewell.crawling.sampling.learn", lambda _: 1 / 0)
        crawl(site)
    crawl(site)
    assert markdowns(output) == unbroken
    assert sorted(site.paths) == sorted(site.routes)


@pytest.mark.parametrize("etags", [True, False])
def test_the_feed_tells_a_new_extractor_from_an_edit(website, crawl, output, monkeypatch, etags):
    site = website(pumps(), etags=etags)
    with monkeypatch.context() as patch:
        patch.setattr(session, "EXTRACTOR_VERSION", 0)
        patch.setattr("sitewell.crawling.sampling.can_learn", lambda *_: False)
        crawl(site)
    site.routes["/p03"] = article(3).replace("runs quietly", "is loud")
    crawl(site)
    assert reasons(output) == {path[1:]: None if path == "/p03" else "extractor" for path in site.routes}


def test_the_feed_names_new_settings(website, crawl, output):
    site = website({"/": "<h1>Pumps</h1><p>See <a href='mailto:a@b.test'>us</a> about any of our pumps.</p>"})
    crawl(site)
    crawl(site, "--no-include-links")
    assert reasons(output) == {"": "settings"}


def test_a_generators_pages_lose_the_line_that_closes_each(website, crawl, output):
    def manual(number):
        own = f"<h1>Pump {number}</h1><p>Model {number} is quiet. <a href='/p{number + 1}'>The next</a> is not.</p>"
        return f"<div class=theme-doc-markdown>{own}<div><h2>Acme</h2><p>Part of the Acme range</p></div></div>"

    crawl(website({f"/p{number}" if number else "/": manual(number) for number in range(5)}))
    assert [markdown.endswith("is not.") for markdown in markdowns(output).values()] == [True] * 5
