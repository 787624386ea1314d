"""The folder never loses what Sitewell did not write, and remembers the files that it was asked for."""

import json
import shutil
from pathlib import Path

import pytest
from websites import Answer, html

from sitewell.folder.disk import Disk
from sitewell.folder.files import Action, action_for
from sitewell.store.records import File

EXTRAS = ("--chunks", "--llms-txt", "--include-images")
LISTINGS = ["chunks.jsonl", "content.json", "index.md", "llms-full.txt", "llms.txt", "metadata.json"]
NOTE = b"\nMy own note.\n"

# Written by the first release from `routes()`, with EXTRAS and --documents. It is reached through a proxy.
FORMAT_1, SITE = Path(__file__).parent / "format-1-with-extras.zip", "http://docs.example"


def routes(edition=""):
    apples = f'<h1>Apples{edition}</h1><p>Unlike <a href="/b">bananas</a>: <img src="/a.png" alt="An apple"></p>'
    pdf = b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 60>> stream
BT /F 12 Tf 20 100 Td (The price of apples%-12s) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
""" % edition.encode()  # fmt: skip
    return {
        "/": html("Home", "/a", "/b", "/prices.pdf"),
        "/a": html(f"Apples{edition}", main=apples),
        "/b": html("Bananas"),
        "/a.png": Answer(b"\x89PNG\r\n\x1a\n" + edition.encode(), type="image/png"),
        "/prices.pdf": Answer(pdf, type="application/pdf"),
    }


@pytest.fixture
def site(website):
    return website(routes())


@pytest.fixture
def refresh_format_1(website, crawl, output):
    shutil.unpack_archive(FORMAT_1, output.root)

    def refresh(*flags, edition=""):
        proxy = website({SITE + path: route for path, route in routes(edition).items()})
        return crawl(f"{SITE}/", "--proxy", proxy.url, "--documents", *flags).err

    return refresh


def edit(output, *paths):
    for path in paths:
        with (output.root / path).open("ab") as file:
            file.write(NOTE)


def edited(output):
    return [path for path in output.files() if (output.root / path).read_bytes().endswith(NOTE)]


def under(output, *folders):
    return [path for path in output.files() if path.partition("/")[0] in folders]


@pytest.mark.parametrize(
    ("digest", "found", "wanted", "version", "action"),
    [
        (None, None, "new", "1", Action.WRITE),
        (None, "theirs", "new", "1", Action.MOVE_EDIT_ASIDE),
        ("old", None, "old", "1", Action.WRITE),
        ("old", "old", "old", "1", Action.NOTHING),
        ("old", "old", "new", "2", Action.WRITE),
        ("old", "new", "new", "2", Action.NOTHING),
        ("old", "theirs", "old", None, Action.KEEP_EDIT),
        ("old", "theirs", "other-links", "1", Action.KEEP_EDIT),
        ("old", "theirs", "new", "2", Action.MOVE_EDIT_ASIDE),
        ("old new", "old", "newer", "2", Action.WRITE),
        ("old new", "new", "newer", "2", Action.WRITE),
    ],
)
def test_what_a_write_does(digest, found, wanted, version, action):
    assert action_for(File("owner", "path", digest, etag="1"), found, wanted, version) is action


def test_an_edit_stays_and_is_named_while_its_page_is_the_same(site, crawl, output):
    crawl(site, "--exclude", "/b")
    edit(output, "pages/a.md")
    for _ in range(2):  # The first gives its link a file to lead to, and the second changes nothing.
        assert "stay in place, as the site has not changed these:\n  pages/a.md\n" in crawl(site).err
        assert edited(output) == ["pages/a.md"]


def test_edits_to_every_kind_of_file_are_moved_aside_when_it_changes(site, crawl, output):
    crawl(site, *EXTRAS, "--documents")
    paths = sorted([*LISTINGS, "pages/a.md", *under(output, "images", "documents")])
    assert len(paths) == 9
    edit(output, *paths)
    site.routes = routes(" again")
    said = crawl(site, "--documents").err
    assert edited(output) == [f"edited/{path}" for path in paths]
    assert all(f"  {path} -> edited/{path}\n" in said for path in paths)
    assert "Apples again" in output.text("pages/a.md")

    edit(output, "pages/a.md")
    site.routes = routes(" once more")
    assert "pages/a.md -> edited/pages/a-2.md" in crawl(site).err
    assert "Apples again" in output.text("edited/pages/a-2.md")
    assert len(edited(output)) == len(paths) + 1


@pytest.mark.parametrize(
    ("flags", "path"),
    [
        (["--prune"], "pages/b.md"),
        (["--format", "json"], "pages/a.md"),
        (["--format", "md"], "content.json"),
        (["--no-chunks"], "chunks.jsonl"),
        (["--no-include-images"], "images"),
    ],
)
def test_an_edited_file_is_moved_aside_rather_than_removed(site, crawl, output, flags, path):
    crawl(site, *EXTRAS)
    path = next(each for each in output.files() if each.startswith(path))
    edit(output, path)
    del site.routes["/b"]
    assert f"{path} -> edited/{path}" in crawl(site, *flags).err
    assert path not in output.files()
    assert edited(output) == under(output, "edited") == [f"edited/{path}"]


@pytest.mark.parametrize("first", [["json"], ["both", "json"]])
def test_a_name_that_has_no_file_is_the_users_to_take(site, crawl, output, first):
    for formats in first:
        crawl(site, "--format", formats)
    (output.root / "pages").mkdir()
    (output.root / "pages/b.md").write_bytes(NOTE)
    site.routes = routes(" again")
    crawl(site, "--format", "json")
    crawl(site)
    assert edited(output) == ["pages/b.md"]
    path = output.pages["/b"]["path"]
    assert "Bananas" in output.text(path)
    assert f"[bananas]({path.removeprefix('pages/')})" in output.text("pages/a.md")


def test_other_line_ends_are_no_edit(site, crawl, output):
    crawl(site, "--chunks")
    for path in output.files():
        (output.root / path).write_bytes((output.root / path).read_bytes().replace(b"\n", b"\r\n"))
    before = output.stamps()
    site.routes = routes(" again")
    assert "edits" not in crawl(site).err
    assert "Apples again" in output.text("pages/a.md")
    assert output.stamps()["pages/b.md"] == before["pages/b.md"]


def test_a_symbolic_link_in_a_files_place_is_an_edit_and_is_never_written_through(site, crawl, output):
    crawl(site)
    notes, page = output.root.parent / "notes.md", output.root / "pages/a.md"
    notes.write_bytes(NOTE)
    page.unlink()
    page.symlink_to("../../notes.md")
    assert "pages/a.md" in crawl(site).err
    assert page.is_symlink()
    site.routes = routes(" again")
    crawl(site)
    assert not page.is_symlink()
    assert (output.root / "edited/pages/a.md").resolve() == notes
    assert notes.read_bytes() == NOTE


@pytest.mark.parametrize("method", ["write", "move"])
@pytest.mark.parametrize("is_written", [False, True])
def test_a_crash_beside_a_write_leaves_nothing_that_looks_edited(site, crawl, output, monkeypatch, method, is_written):
    crawl(site)
    real = getattr(Disk, method)

    def crash(*arguments):
        if is_written:
            real(*arguments)
        raise SystemExit

    site.routes = routes(" again")
    with monkeypatch.context() as patch:
        patch.setattr(Disk, method, crash)
        with pytest.raises(SystemExit):
            crawl(site)
    site.routes = routes(" once more")
    assert "edits" not in crawl(site, "--depth", "5").err
    assert "Apples once more" in output.text("pages/a.md")


def test_filter_keeps_edits_in_its_output(site, crawl, command, output, tmp_path):
    crawl(site)
    subset = type(output)(tmp_path / "subset")
    command("filter", "--input", output.root, "--output", subset.root, "--subject", "apples")
    edit(subset, "pages/a.md")
    site.routes["/a"] = html("Apricots")
    crawl(site)
    said = command("filter", "--input", output.root, "--output", subset.root, "--subject", "bananas").err
    assert "pages/a.md -> edited/pages/a.md" in said
    assert edited(subset) == ["edited/pages/a.md"]


def test_extra_files_stay_current_until_they_are_switched_off(site, crawl, output):
    crawl(site, *EXTRAS)
    before = output.files()
    site.routes = routes(" again")
    crawl(site)
    assert output.files() == before
    assert all("Apples again" in output.text(name) for name in ("chunks.jsonl", "llms.txt", "llms-full.txt"))
    assert (output.root / under(output, "images")[0]).read_bytes().endswith(b"again")
    assert "](../images/" in output.text("pages/a.md")
    crawl(site, "--no-chunks", "--no-llms-txt", "--no-include-images")
    crawl(site)
    assert sorted(set(output.readers_files()) - set(under(output, "pages"))) == [
        "content.json",
        "index.md",
        "metadata.json",
    ]


def test_an_image_that_no_page_shows_is_removed_and_one_that_fails_stays(site, crawl, output):
    crawl(site, "--include-images")
    site.routes["/a.png"] = 503
    crawl(site)
    assert len(under(output, "images")) == 1
    site.routes["/a"] = html("Apples")
    crawl(site)
    assert under(output, "images", "edited") == []


def test_an_untouched_folder_of_format_1_has_no_edits_and_keeps_its_extras(refresh_format_1, output):
    before = output.files()
    assert set(LISTINGS) < set(before)
    assert "edits" not in refresh_format_1()
    assert "edits" not in refresh_format_1(edition=" again")
    assert output.readers_files() == before
    assert "Apples again" in output.text("chunks.jsonl")


def test_edits_in_a_folder_of_format_1_are_found(refresh_format_1, output):
    moving = sorted(["index.md", "chunks.jsonl", "pages/a.md", *under(output, "images", "documents")])
    edit(output, "pages/b.md", *moving)
    (output.root / "metadata.json").write_text(json.dumps(output.metadata | {"mine": 1}))
    assert "  pages/b.md\n" in refresh_format_1(edition=" again")
    assert edited(output) == [*(f"edited/{path}" for path in moving), "pages/b.md"]
    assert under(output, "edited") == sorted(f"edited/{path}" for path in [*moving, "metadata.json"])


def test_a_page_that_format_1_wrote_before_its_links_had_files_is_no_edit(refresh_format_1, output):
    page = output.root / "pages/a.md"
    page.write_text(output.text("pages/a.md").replace("(b.md)", f"({SITE}/b)"))
    assert "edits" not in refresh_format_1()
    assert "(b.md)" in output.text("pages/a.md")
