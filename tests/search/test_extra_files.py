"""chunks.jsonl, llms.txt and llms-full.txt."""

import json
import subprocess
import sys

import pytest
from websites import html

FLAGS = ("--chunks", "--llms-txt")


@pytest.fixture
def site(website):
    guide = '<h1>Setup</h1><p>First.</p><h2 id="linux">Linux</h2><p>Use apt,&#x2028;or else.</p>'
    return website(
        {
            "/": html("Home", "/guide/setup", "/zoo", head='<meta name="description" content="All about [it].">'),
            "/guide/setup": html("Setup", main=guide),
            "/zoo": html("Zoo"),
        }
    )


def chunks(output):
    return [json.loads(line) for line in output.text("chunks.jsonl").splitlines()]


def test_the_files(site, crawl, output):
    crawl(site, *FLAGS)
    assert [(each["url"].removeprefix(site.origin), each["title"], each["headings"]) for each in chunks(output)] == [
        ("/", "Home", ["Home"]),
        ("/guide/setup", "Setup", ["Setup"]),
        ("/guide/setup#linux", "Setup", ["Setup", "Linux"]),
        ("/zoo", "Zoo", ["Zoo"]),
    ]
    assert output.text("llms.txt").replace(site.origin, "") == (
        "# Home\n\n> All about \\[it\\].\n\n## Pages\n\n- [Home](/): All about \\[it\\].\n- [Zoo](/zoo)\n\n"
        "## guide\n\n- [Setup](/guide/setup)\n"
    )
    assert f"\n---\n\n# Setup\n\nSource: <{site.origin}/guide/setup>\n\nFirst.\n\n## Linux\n" in output.text(
        "llms-full.txt"
    )


def test_a_refresh_rewrites_them_only_when_the_site_has_changed(site, crawl, output):
    crawl(site, *FLAGS)
    before, stamps = chunks(output), output.stamps()
    (output.root / "llms.txt").unlink()
    crawl(site, *FLAGS)
    assert output.stamps()["chunks.jsonl"] == stamps["chunks.jsonl"]
    assert "Zoo" in output.text("llms.txt")

    site.routes |= {"/guide/setup": site.routes["/guide/setup"].replace("First", "Second"), "/zoo": 404}
    crawl(site, *FLAGS)
    assert [old["id"] == new["id"] for old, new in zip(before[:-1], chunks(output), strict=True)] == [True, False, True]
    assert "Zoo" not in output.text("llms.txt") + output.text("llms-full.txt")


def test_a_file_of_the_users_is_neither_overwritten_nor_removed(site, crawl, output):
    output.root.mkdir()
    (output.root / "llms.txt").write_text("mine")
    assert "llms.txt that Sitewell has no record of" in crawl(site, *FLAGS, status=2).err
    assert not site.seen
    crawl(site, "--chunks")
    assert output.text("llms.txt") == "mine"


def test_a_crawl_does_not_import_search():
    code = "import sys, sitewell.cli.folder_crawl; print([name for name in sys.modules if '.search' in name])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
