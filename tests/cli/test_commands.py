import json
import os
import subprocess
import sys

import pytest
from commands import ROOT, SITEWELL, Output, sitewell
from websites import html, tree


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a URL is needed"),
        (["ftp://127.0.0.1/"], "not a valid http or https URL"),
        (["http://"], "not a valid"),
        (["URL", "--depth", "-1"], "--depth"),
        (["URL", "--max-pages", "many"], "--max-pages"),
        (["URL", "--delay", "nan"], "--delay"),
        (["URL", "--include-selector", "a[["], "--include-selector"),
        (["URL", "--header", "no colon"], "Name: value"),
        (["URL", "--header", "A: b\r\nC: d"], "--header"),
        (["URL", "--cookie", "nothing"], "--cookie"),
        (["URL", "--subject", "  "], "--subject"),
        (["URL", "--fast"], "--fast"),
    ],
)
def test_wrong_usage_is_one_line_and_changes_nothing(website, command, output, arguments, cause):
    site = website({})
    ended = command("crawl", *(word.replace("URL", site.url) for word in arguments), "--output", output.root)
    assert (ended.status, len(ended.err.splitlines())) == (2, 1)
    assert cause in ended.err
    assert not output.root.exists()
    assert site.seen == []


def test_a_start_page_that_fails_is_one_line_and_the_folder_can_take_another_site(website, crawl):
    assert crawl(website({"/": 403}), status=1).err.count("\n") == 1
    crawl(website({"/": html("Home")}))


def test_the_summary_accounts_for_every_url(website, crawl):
    ended = crawl(website({"/": html("Home", "/a", "/b", "/c.zip"), "/a": html("A")}))
    assert ended.out == ""
    assert "Kept 2 pages" in ended.err
    assert "2 added, 0 changed, 0 gone" in ended.err
    assert "Failed 1. Skipped 1: 1 file_type." in ended.err


def test_the_defaults_are_depth_two_into_a_folder_nearby(website, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("crawl", website(tree(5, branching=1)).host).status == 0
    assert set(Output(tmp_path / ".tmp/crawled").pages) == {"/", "/p1", "/p2"}


def test_map_lists_a_site_and_saves_nothing(website, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = website(tree(6, branching=1))
    assert command("map", site.url).out.split() == [site.origin + path for path in site.routes]
    assert list(tmp_path.iterdir()) == []


def test_extract_takes_a_url_a_file_or_standard_input(website, command, tmp_path):
    page = html("Héllo", main='<h1>Héllo</h1><p>See <a href="/b">this</a>.</p>')
    site = website({"/": page})
    expected = f"# Héllo\n\nSee [this]({site.url}b).\n"
    (tmp_path / "page.html").write_text(page, "utf-8")
    assert command("extract", site.url).out == expected
    assert command("extract", tmp_path / "page.html", "--url", site.url).out == expected
    assert sitewell("extract", "-", "--no-include-links", input=page).stdout == "# Héllo\n\nSee this.\n"
    command("extract", "--url", site.url, "--format", "json", "--output", tmp_path / "page.json")
    assert json.loads((tmp_path / "page.json").read_bytes())["markdown"] == expected.strip()
    assert "no such file" in command("extract", tmp_path / "absent.html").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_live_bar_and_a_pipe_plain_lines(website, output):
    arguments = ["crawl", website(tree(5)).url, "--delay", "0.2", "--output", str(output.root)]
    screen, terminal = os.openpty()
    subprocess.run([*SITEWELL, *arguments], stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"})
    shown = os.read(screen, 100_000)
    assert b"\x1b[" in shown
    assert b"waiting" in shown
    assert "\x1b" not in sitewell(*arguments).stderr


def test_the_skill_scripts_run_as_its_page_shows(website, tmp_path):
    site = website({"/": html("Express", "/api/routing"), "/api/routing": html("Routing")})

    def script(name, *arguments):
        command = [sys.executable, ROOT / f"skills/webcrawler/scripts/{name}.py", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    flags = ["--depth", "2", "--delay", "0", "--same-domain", "--include-code", "--format", "both"]
    script("crawl_docs", "--url", site.url, "--subject", "Express", "--output", ".tmp/docs/all/", *flags)
    script("filter_docs", "--input", ".tmp/docs/all/", "--subject", "routing", "--output", ".tmp/docs/part/")
    assert list(Output(tmp_path / ".tmp/docs/part").pages) == ["/api/routing"]
    assert script("extract_page", "--url", site.url, "--include-links").startswith("# Express")
