"""What is in an output folder, and what Sitewell leaves alone there."""

import re
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from websites import Answer, html

from sitewell import extract, urls
from sitewell.folder.names import page_path
from sitewell.markdown_links import rewrite_targets

PNG = Answer(b"\x89PNG\r\n\x1a\n....", type="image/png")


@pytest.fixture
def site(website):
    linking = '<h1>Setup</h1><p><a href="../#top">Home</a>, <a href="/old">gone</a></p><pre>[x](/)</pre>'
    return website(
        {
            "/": html("Home", "/guide/", "/guide/setup.html", "/odd"),
            "/guide/": html("Guide"),
            "/guide/setup.html": html("Setup", main=linking),
            "/odd": html('a: "b" [c] #d'),
        }
    )


def test_the_folder_is_laid_out_like_the_site_and_reads_offline(site, crawl, output):
    crawl(site)
    assert output.readers_files() == [
        "content.json", "index.md", "metadata.json",
        "pages/guide/index.md", "pages/guide/setup.md", "pages/index.md", "pages/odd.md",
    ]  # fmt: skip
    assert "- [Guide](pages/guide/index.md)\n  - [Setup](pages/guide/setup.md)\n" in output.text("index.md")
    assert "> Pages: 4" in output.text("index.md")
    assert f"[Home](../index.md#top), [gone]({site.url}old)" in output.text("pages/guide/setup.md")
    assert f"[Home]({site.url}#top)" in output.pages["/guide/setup.html"]["markdown"]
    front = yaml.safe_load(output.text("pages/odd.md").split("---\n")[1])
    assert (front["title"], front["url"]) == ('a: "b" [c] #d', f"{site.url}odd")
    assert output.metadata["failed"] == [
        {
            "url": f"{site.url}old",
            "status": 404,
            "error": "HTTP 404 Not Found",
            "code": "http",
            "found_on": f"{site.url}guide/setup.html",
        }
    ]


def test_formats_choose_the_files(site, crawl, output):
    crawl(site, "--format", "md")
    assert "content.json" not in output.files()
    crawl(site, "--format", "JSON")
    assert output.readers_files() == ["content.json", "index.md", "metadata.json"]


def test_names_that_a_disk_would_confuse_are_told_apart(website, crawl, output):
    paths = ["/API", "/api", "/api.html", "/api?v=2", "/con", "/..%2F..%2Fup", "/a.md/b", "/a", f"/{'x' * 400}"]
    crawl(website({"/": html("Home", *paths), "*": lambda request: html(request.path), "/robots.txt": 404}))
    files = [page["path"] for page in output.pages.values()]
    assert len({file.lower() for file in files}) == len(paths) + 1
    assert set(files) < set(output.files())


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.one_of(st.text(), st.sampled_from(["/", "..", "%2e", "%5c", "%00", "?", "#/", "NUL", ". "]))))
def test_every_address_gets_a_safe_name(pieces):
    path = page_path(urls.resolve("http://example.test/", "/x/" + "".join(pieces)), "example.test") + ".md"
    assert len(path.encode()) < 200
    assert PurePosixPath(path).parts[0] == "pages"
    for name in path.split("/"):
        assert not re.search(r'[<>:"\\|?*\x00-\x1f]|[. ]$|^$|^(?i:con|nul|prn|aux|com\d|lpt\d)(\.|$)', name)


def test_files_of_the_user_are_never_overwritten_or_removed(site, crawl, output):
    (output.root / "pages/guide").mkdir(parents=True)
    for path in ("pages/odd.md", "pages/guide/notes.md"):
        (output.root / path).write_text("mine")
    crawl(site)
    site.routes = {"/": site.routes["/"]}
    crawl(site, "--prune")
    assert output.text("pages/odd.md") == output.text("pages/guide/notes.md") == "mine"
    assert list(output.pages) == ["/"]


def test_a_folder_with_someone_elses_index_is_refused(site, crawl, output):
    output.root.mkdir()
    (output.root / "index.md").write_text("mine")
    assert "--output" in crawl(site, status=2).err
    assert output.text("index.md") == "mine"


def test_a_content_file_of_the_user_outlives_a_crawl_that_writes_none(site, crawl, output):
    crawl(site, "--format", "md")
    (output.root / "content.json").write_text("mine")
    site.routes["/odd"] = html("Changed")
    crawl(site, "--format", "md")
    assert "content.json" in crawl(site, status=2).err
    assert output.text("content.json") == "mine"


def test_a_folder_holds_one_site(site, website, crawl, output):
    crawl(site)
    before = output.stamps()
    assert "--output" in crawl(website({"/": html("Other")}), status=2).err
    assert output.stamps() == before


def test_a_store_from_a_newer_release_is_refused_untouched(site, crawl, output):
    crawl(site)
    store = output.root / ".sitewell/sitewell.db"
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE store_format SET version = 999")
    before = store.read_bytes()
    assert "newer Sitewell" in crawl(site, status=1).err
    assert store.read_bytes() == before


def test_images_are_dropped_linked_or_downloaded(website, crawl, output):
    main = '<h1>Home</h1><p>Look: <img src="a.png" alt="A chart"> <img src="lost.png" alt="Lost"></p>'
    site = website({"/": html("Home", main=main), "/a.png": PNG})
    crawl(site)
    assert "a.png" not in output.text("pages/index.md")
    crawl(site, "--image-links")
    assert f"![A chart]({site.url}a.png)" in output.text("pages/index.md")
    crawl(site, "--include-images")
    local = re.search(r"!\[A chart\]\(\.\./(.+?)\)", output.text("pages/index.md"))[1]
    assert (output.root / local).read_bytes() == PNG.body
    assert "404" in output.failed["/lost.png"]


@pytest.mark.parametrize(
    ("markdown", "rewritten"),
    [
        ("[a](x) `[b](x)` [c](x(1))", "[a](X) `[b](x)` [c](X(1))"),
        ("``a ` [b](x)`` \\`[c](x) \\[d\\](x)", "``a ` [b](x)`` \\`[c](X) \\[d\\](x)"),
        ("````\n```\n[a](x)\n````\n[b](x)", "````\n```\n[a](x)\n````\n[b](X)"),
        ("~~~\n[a](x)\n~~~\n[`b`](x)", "~~~\n[a](x)\n~~~\n[`b`](X)"),
    ],
)
def test_links_are_rewritten_everywhere_but_in_code(markdown, rewritten):
    assert rewrite_targets(markdown, str.upper) == rewritten


@pytest.mark.parametrize(
    "body", ["<code>[b](x)</code>", "<pre>[b](x)</pre>", "[b](x)", "[b]<b></b>(x)", "<pre>a]<i>(x)</i></pre>", "b"]
)
def test_the_plain_text_only_saves_time(body):
    content = extract(f'<a href="y">a</a> {body} <img src="z" alt="c](x)">')
    assert rewrite_targets(content.markdown, str.upper, content.text) == rewrite_targets(content.markdown, str.upper)
