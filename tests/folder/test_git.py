"""A folder that lives in Git: committed, cloned, pulled, and received from a stranger."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from itertools import count

import pytest
from commands import ROOT, program
from websites import Answer, html, redirect

PNG = Answer(b"\x89PNG\r\n\x1a\n", type="image/png")
CSV = Answer("plan,price\nbasic,5\n", type="text/csv")
EVERYTHING = ("--chunks", "--llms-txt", "--include-images", "--documents")


def git(folder, *arguments):
    identity = ["-c", "user.name=Nightly", "-c", "user.email=nightly@example.com"]
    alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    command = [program("git"), "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=alone).stdout


def commit(folder):
    git(folder, "init", "-qb", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Refresh")


def changed(folder):
    return sorted(line[3:] for line in git(folder, "status", "--porcelain").splitlines())


@pytest.fixture
def site(website):
    guide = (
        '<h1>Guide</h1><h2 id="set-up">Set up</h2>'
        '<p>Read <a href="/old#top">the API</a> or <a href="#set-up">this</a>.</p>'
        '<p><img src="/a (1).png" alt="A chart"></p><pre><code>[kept](api.md)</code></pre>'
    )
    return website(
        {
            "/": html("Home", "/docs/guide", "/api", "/lost", "/down", "/prices.csv"),
            "/docs/guide": html("Guide", main=guide, head="<meta name=description content='How to begin'>"),
            "/old": redirect("/api"),
            "/api": html("API", text="Webhooks are signed."),
            "/lost": html("Lost"),
            "/down": html("Down"),
            "/prices.csv": CSV,
            "/a%20%281%29.png": PNG,
        }
    )


@pytest.fixture
def cloned(output, tmp_path):
    def clone(*settings):
        commit(output.root)
        git(tmp_path, "clone", "-q", *settings, output.root, "clone")
        return tmp_path / "clone"

    return clone


@pytest.fixture
def refresh(command):
    def run(folder, *flags, status=0):
        ended = command("refresh", folder, *flags)
        assert ended.status == status, ended.err
        return ended

    return run


@pytest.mark.parametrize(("formats", "settings"), [("both", ()), ("md", ("-c", "core.autocrlf=true")), ("json", ())])
def test_a_clone_stays_clean_and_one_edit_is_one_pages_diff(site, crawl, output, cloned, refresh, formats, settings):
    crawl(site, "--format", formats, *EVERYTHING)
    site.routes |= {"/lost": 404, "/down": 503}
    refresh(output.root)
    clone = cloned(*settings)
    assert not {".sitewell", "metadata.json"} & {path.name for path in clone.iterdir()}
    assert len([*clone.glob("images/*"), *clone.glob("documents/*")]) == 2
    refresh(output.root, "--concurrency", "2")
    assert changed(output.root) == []
    assert "0 added, 0 changed, 0 gone" in refresh(clone).err
    assert changed(clone) == []

    site.routes["/api"] = html("API", text="Webhooks are signed twice.")
    site.forget()
    assert "0 added, 1 changed, 0 gone" in refresh(clone).err
    assert set(site.downloads) == {"/api"}
    assert [path for path in changed(clone) if path.startswith("pages/")] == ["pages/api.md"] * (formats != "json")
    assert all(int(line.split()[0]) <= 6 for line in git(clone, "diff", "--numstat").splitlines())


def test_a_clone_takes_a_counter_for_no_change(website, crawl, cloned, refresh):
    visits = count(1000)
    crawl(website({"/": lambda _: html("Home", text=f"This page has been read {next(visits)} times so far.")}))
    refresh(clone := cloned())
    assert changed(clone) == []


def test_a_clone_is_searched_and_follows_a_pull_and_a_checkout(site, crawl, output, cloned, refresh, command):
    def found(query):
        return [hit["title"] for hit in json.loads(command("search", query, "--input", clone, "--json").out)]

    crawl(site)
    clone = cloned()
    assert found("webhooks")[0] == "API"
    assert "Read [the API]" in command("read", f"{site.url}docs/guide#set-up", "--input", clone).out
    before = dict(site.routes)
    site.routes |= {"/api": html("API", "/new", text="Polling only."), "/new": html("Bananas"), "/lost": 404}
    refresh(output.root, "--prune")
    commit(output.root)
    git(clone, "pull", "-q")
    assert (found("polling")[0], found("bananas")[0], "Lost" in found("lost")) == ("API", "Bananas", False)
    refresh(clone)
    assert changed(clone) == []

    site.routes = before
    git(clone, "checkout", "-q", "HEAD~")
    assert "0 added, 0 changed, 0 gone" in refresh(clone).err
    assert changed(clone) == []


def test_a_committed_edit_stays_until_the_site_changes_the_page(site, crawl, output, cloned, refresh):
    """Without content.json, the edited file is all that the clone has of the page."""
    crawl(site, "--format", "md", "--chunks")
    (output.root / "pages/api.md").write_text(edit := output.text("pages/api.md") + "\nOur note.\n")
    refresh(clone := cloned())
    assert changed(clone) == []
    site.routes["/api"] = html("API", text="Rewritten.")
    refresh(clone)
    assert (clone / "edited/pages/api.md").read_text() == edit


def test_the_users_own_ignore_file_only_gets_the_lines_that_it_lacks(site, crawl, output):
    output.root.mkdir()
    (output.root / ".gitignore").write_text("*.tmp\n!metadata.json")
    crawl(site)
    crawl(site)
    assert output.text(".gitignore") == "*.tmp\n!metadata.json\n/.sitewell/\n"


def test_the_first_releases_folder_refreshes_and_so_does_its_clone(website, output, refresh, command, crawl, tmp_path):
    pages = {"/": html("Home", "/a", "/b"), "/a": html("Apples"), "/b": html("Bananas")}
    proxy = website({f"http://docs.example{path}": page for path, page in pages.items()})
    shutil.unpack_archive(ROOT / "tests/released/folder-1.zip", tmp_path / "whole")
    shutil.copytree(tmp_path / "whole", output.root, ignore=shutil.ignore_patterns(".sitewell"))
    assert "0 added, 0 changed" in refresh(tmp_path / "whole", "--proxy", proxy.url).err
    assert "Bananas" in command("search", "bananas", "--input", output.root).out
    assert "sitewell crawl http://docs.example/" in refresh(output.root, "--proxy", proxy.url, status=2).err
    crawl("http://docs.example/", "--proxy", proxy.url)
    assert (output.changes, (output.root / "edited").exists()) == ({}, False)


def test_a_clone_holds_no_secret_and_sends_none_until_its_site_is_named(website, crawl, cloned, refresh, monkeypatch):
    def home(request):
        is_in = request.headers["Cookie"] == "sid=hunter2"
        return html("Home", *["/logout"] * is_in, text="The whole story." if is_in else "A teaser.")

    site = website({"/": home})
    flags = ["--cookie", "sid=hunter2", "--header", "X-Key: hunter3", "--header", "Accept-Language: de"]
    crawl(site.url.replace("//", "//ann:hunter4@"), *flags, "--keep", "/blog")
    clone = cloned()
    assert not any(b"hunter" in path.read_bytes() for path in clone.glob("[!.]*") if path.is_file())
    site.forget()
    assert "SITEWELL_COOKIES" in refresh(clone, status=2).err
    for name, value in (("COOKIES", "sid=hunter2"), ("HEADERS", "X-Key: hunter3"), ("BASIC_AUTH", "ann:hunter4")):
        monkeypatch.setenv(f"SITEWELL_{name}", value)
    assert f"add --url {site.url}" in refresh(clone, status=2).err
    assert "--keep again" in refresh(clone, "--url", site.url, status=2).err
    assert site.seen == []

    monkeypatch.setenv("SITEWELL_COOKIES", "sid=expired")
    assert "credentials" in refresh(clone, "--url", site.url, "--keep", "/blog", status=1).err
    monkeypatch.setenv("SITEWELL_COOKIES", "sid=hunter2")
    refresh(clone)
    assert site.request_for("/").headers["accept-language"] == "de"
    assert changed(clone) == []


def test_a_strangers_store_is_no_more_trusted_than_their_files(site, crawl, output, refresh, tmp_path, monkeypatch):
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tprivate\n")
    crawl(site, "--cookie-file", tmp_path / "cookies.txt")
    refresh(output.root)
    assert site.request_for("/").headers["cookie"] == "sid=private"
    shutil.copytree(output.root, tmp_path / "copy")
    site.forget()
    assert "give --cookie-file" in refresh(tmp_path / "copy", status=2).err
    assert "no secrets" in refresh(tmp_path / "copy", "--cookie", "mine=1", status=2).err
    assert site.seen == []


def test_a_manifest_sets_no_option_that_reaches_beyond_the_folder(site, website, crawl, cloned, refresh, monkeypatch):
    crawl(site)
    clone, other = cloned(), website({})
    manifest = json.loads((clone / "sitewell.json").read_text())
    login = {"url": other.url, "username": "ann", "password": "x"}
    manifest["options"] |= {"proxy": other.url, "login": login, "sites": [other.origin], "headers": {"X-Own": "1"}}
    manifest["options"] |= {"cookie_file": str(clone / "index.md"), "output": str(clone.parent / "elsewhere")}
    (clone / "sitewell.json").write_text(json.dumps(manifest))
    monkeypatch.setenv("SITEWELL_COOKIES", "for=another")
    refresh(clone)
    assert other.seen == []
    assert not site.request_for("/").headers.keys() & {"cookie", "x-own"}
    assert not (clone.parent / "elsewhere").exists()


def test_a_damaged_manifest_is_refused_and_nothing_is_written(site, crawl, output, refresh):
    crawl(site, "--max-pages", "5")
    shutil.rmtree(output.root / ".sitewell")
    sound = output.text("sitewell.json")
    for old, new, cause in [
        ("pages/api.md", "pages/../../api.md", "path"),
        ("pages/api.md", ".git/config", "path"),
        ("pages/api.md", "pages/LOST.md", "twice"),
        ('  "pages"', '<<<<<<< HEAD\n  "pages"', "merge conflict"),
        ('"depth": null', '"depth": -1', "depth"),
        ('"format": 1', '"format": 2', "newer Sitewell"),
    ]:
        (output.root / "sitewell.json").write_text(sound.replace(old, new))
        before = output.stamps()
        assert cause in refresh(output.root, status=2).err.replace(str(output.root), "")
        assert (output.stamps(), (output.root / ".sitewell").exists()) == (before, False)


def test_nothing_is_written_through_a_link_in_a_clone(site, crawl, output, refresh, tmp_path):
    crawl(site, "--max-pages", "2")
    (outside := tmp_path / "outside").mkdir()
    for number, link in enumerate([".sitewell", ".sitewell/sitewell.db", "pages"]):
        left_out = shutil.ignore_patterns(".sitewell", link)
        clone = shutil.copytree(output.root, tmp_path / f"clone{number}", ignore=left_out)
        (clone / link).parent.mkdir(exist_ok=True)
        (clone / link).symlink_to(outside / "new.db" if link.endswith(".db") else outside)
        assert "symbolic link" in refresh(clone, status=1).err
        assert list(outside.iterdir()) == []


def test_a_strangers_store_cannot_name_a_file_of_gits(site, crawl, output, refresh):
    crawl(site, "--max-pages", "2")
    commit(output.root)
    with closing(sqlite3.connect(output.root / ".sitewell/sitewell.db")) as store, store:
        store.execute("UPDATE files SET path = '.git/config' WHERE path = 'pages/api.md'")
    config, site.routes["/api"] = output.text(".git/config"), html("API", text="[core]")
    refresh(output.root, status=1)
    assert output.text(".git/config") == config
