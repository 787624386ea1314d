"""The same command on a finished folder."""

import pytest
from websites import Answer, html, redirect, tree


@pytest.fixture
def site(website, crawl):
    site = website(
        {
            "/": html("Home", "/hub", "/a"),
            "/hub": html("Hub", "/child"),
            "/child": html("Child"),
            "/a": html("A", main='<h1>A</h1><p>See <a href="/child">the child</a> and <a href="/new">more</a>.</p>'),
        }
    )
    crawl(site)
    site.forget()
    return site


def test_an_unchanged_site_costs_no_download_and_touches_no_page(site, crawl, output):
    before = output.stamps()
    assert "0 added, 0 changed, 0 gone" in crawl(site).err
    assert site.downloads == []
    assert [path for path, stamp in output.stamps().items() if stamp != before[path]] == ["metadata.json"]


def test_a_change_behind_an_unchanged_hub_is_found(site, crawl, output):
    before = output.stamps()
    site.routes["/child"] = html("Child", text="Rewritten.")
    crawl(site)
    assert site.downloads == ["/child"]
    assert output.changes == {"changed": ["/child"]}
    assert output.pages["/child"]["version"] == 2
    assert "Rewritten." in output.text("pages/child.md")
    assert output.stamps()["pages/hub.md"] == before["pages/hub.md"]


def test_only_the_content_decides_what_changed(site, crawl, output):
    site.routes["/child"] = html("Child", "/", head="<meta name=built content=today>")
    crawl(site)
    assert (site.downloads, output.changes) == (["/child"], {})


def test_a_new_page_is_added_and_links_to_it_become_local(site, crawl, output):
    site.routes["/new"] = html("New")
    crawl(site)
    assert output.changes == {"added": ["/new"]}
    assert "[more](new.md)" in output.text("pages/a.md")


def test_a_gone_page_is_marked_then_pruned_and_can_come_back(site, crawl, output):
    child = site.routes.pop("/child")
    crawl(site)
    assert output.changes == {"gone": ["/child"]}
    assert "gone: true" in output.text("pages/child.md")
    crawl(site, "--prune")
    assert "pages/child.md" not in output.files()
    assert f"({site.origin}/child)" in output.text("pages/a.md")
    site.routes["/child"] = child
    crawl(site)
    assert output.changes == {"added": ["/child"]}


def test_a_page_that_is_no_longer_linked_is_asked_for_and_stays(site, crawl, output):
    site.routes |= {"/hub": html("Hub"), "/a": html("A")}
    crawl(site, "--prune")
    assert "/child" in site.paths
    assert not output.pages["/child"]["gone"]


def test_a_failing_hub_keeps_its_text_and_hides_nothing(site, crawl, output):
    site.routes |= {"/hub": 503, "/child": html("Child", text="Rewritten.")}
    crawl(site, "--prune")
    assert output.changes == {"changed": ["/child"]}
    assert "about Hub" in output.pages["/hub"]["markdown"]


@pytest.mark.parametrize("outage", [503, 404, lambda _: None, html("Page not found")])
def test_an_outage_fails_the_run_and_deletes_nothing(site, crawl, output, outage):
    before = {path: page["markdown"] for path, page in output.pages.items()}
    site.routes = {"*": outage, "/robots.txt": 404}
    crawl(site, "--prune", status=1)
    assert {path: page["markdown"] for path, page in output.pages.items()} == before


def test_a_permanent_redirect_moves_a_page_and_keeps_its_file(site, crawl, output):
    site.routes |= {"/moved": site.routes["/child"], "/child": redirect("/moved"), "/": html("Home", "/moved", "/hub")}
    crawl(site)
    assert output.pages["/moved"]["path"] == "pages/child.md"
    assert "/child" not in output.pages
    assert output.changes == {"changed": ["/moved"]}


def test_other_extraction_settings_void_the_validators(site, crawl, output):
    crawl(site, "--no-include-links")
    assert len(site.downloads) == 4
    assert output.changes == {"changed": ["/a"]}


def test_last_modified_is_used_where_there_is_no_etag(website, crawl):
    date = "Wed, 21 Oct 2015 07:28:00 GMT"
    site = website({"/": Answer(html("Home"), headers={"Last-Modified": date})}, etags=False)
    crawl(site)
    crawl(site)
    assert site.request_for("/").headers["if-modified-since"] == date


@pytest.mark.parametrize("etags", [True, False])
def test_a_higher_limit_goes_on_without_downloading_again(website, crawl, output, etags):
    site = website(tree(30), etags=etags)
    crawl(site, "--max-pages", "10")
    crawl(site, "--max-pages", "25")
    assert len(output.pages) == len(site.downloads) == 25


def test_files_that_the_user_deleted_come_back(site, crawl, output):
    before = output.without_times()
    for path in ("pages/hub.md", "content.json", "index.md"):
        (output.root / path).unlink()
    crawl(site)
    assert output.without_times() | {"metadata.json": ""} == before | {"metadata.json": ""}
