import json
import os
import signal
import subprocess
import sys

import pytest
from commands import ROOT, SITEWELL, Output, sitewell, wait_until
from websites import Answer, html, redirect, tree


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
        (["URL", "--depth", "x"], "sitewell: --depth: 'x'"),
        (["URL", "--subject", "Express", "API"], "'API' is not a URL; quote"),
        (["--url", "URL", "--subject", "Express", "API"], "'API' is not a URL"),
        (["URL", "--subject", "Learn", "Node.js"], "Node.js names a file"),
        (["URL", "--same-domain", "false"], "a switch takes no value"),
        (["URL", "—depth", "1"], "two hyphens"),
        (["URL", "0.5"], "'0.5' is not a URL"),
        (["URL", "--cookie", "a=1", "b=x.y"], "'b=...' is not a URL"),
        (["“URL”"], "cannot hold “"),
        (["http//127.0.0.1/"], "must begin with http://"),
        (["https://URL"], "must begin with http://"),
        (["-"], "no host's name"),
        (["URL\nURL"], "more than one"),
        (["URL,URL"], "more than one"),
        (["URLa\tb"], "a tab"),
        (["http://a.examplehttp://b.example"], "once"),
        (["ht\u200btp://127.0.0.1/"], "must begin with http://"),
        (["--url", "ann@mail.example"], "not a valid"),
        (["site/index.html"], "names a file"),
    ],
)
def test_wrong_usage_is_one_line_and_changes_nothing(website, command, output, monkeypatch, arguments, cause):
    site = website({})
    monkeypatch.setenv("http_proxy", site.url)  # So that it would see a request to any host.
    monkeypatch.setenv("https_proxy", site.url)
    monkeypatch.chdir(output.root.parent)
    (output.root.parent / "site").mkdir()
    (output.root.parent / "site/index.html").touch()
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


def test_a_bare_intranet_name_is_a_url_when_it_is_the_only_one(website, crawl, output):
    proxy = website({"http://wiki/": html("Wiki")})
    crawl("wiki", "--proxy", proxy.url, "--max-requests", "auto")
    assert list(output.pages) == ["/"]


def test_no_command_shows_the_help(command):
    ended = command()
    assert ended.status == 2
    assert "save a site as a folder" in ended.err


def test_the_summary_tells_of_earlier_and_pruned_pages(website, crawl):
    site = website(tree(5))
    assert "holds" not in crawl(site).err
    assert "The folder holds 5 pages, counting 3 from earlier runs." in crawl(site, "--max-pages", "2").err
    del site.routes["/p1"]
    crawl(site)
    assert "0 gone, 1 pruned.\nFailed" in crawl(site, "--prune").err


@pytest.mark.parametrize("flags", [(), ("--exclude", "/login")])
def test_the_summary_tells_of_an_expired_sign_in(website, crawl, flags):
    site = website(tree(4) | {"/login": html("Sign in"), "/p1": redirect("/p2", 302), "/p3": redirect("/p2", 302)})
    site.routes |= {"/": html("Home", "/p1", "/p2", "/p3", "/a", "/b"), "/a": html("A"), "/b": html("B")}
    crawl(site)
    assert "Not confirmed" not in crawl(site, "--max-pages", "2").err
    for path in ("/p2", "/a", "/b"):
        site.routes |= {path: redirect(f"/login?next={path}", 302), f"/login?next={path}": html("Sign in")}
    assert "Not confirmed: 3 pages saved earlier" in crawl(site, *flags).err


def test_an_empty_shell_names_the_browser(website, crawl, command, tmp_path):
    app = "<div id=root></div><script src=/app.js></script>"
    site = website({"/": html("Home", "/app"), "/app": app})
    (tmp_path / "app.html").write_text(app)
    assert "drop --no-render-js" in crawl(site, "--no-render-js").err
    assert "drop --no-render-js" in command("extract", f"{site.url}app", "--no-render-js").err
    assert "until its scripts run" in command("extract", tmp_path / "app.html").err


@pytest.mark.parametrize("flags", [["--render-js"], ["--click", ".more"], ["--token", "a=b"]])
def test_extract_refuses_browser_flags_for_a_file(command, tmp_path, flags):
    (tmp_path / "page.html").write_text(html("Page"))
    ended = command("extract", tmp_path / "page.html", *flags)
    assert (ended.status, ended.out) == (2, "")
    assert f"{flags[0]}: the browser reads only URLs" in ended.err


@pytest.mark.parametrize("name", ["notes.md", "my-docs/notes.md"])
def test_extract_takes_a_missing_file_for_no_host(website, command, monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    proxy = website({})
    assert "no such file" in command("extract", name, "--proxy", proxy.url).err
    assert proxy.seen == []


@pytest.mark.parametrize(
    ("text", "markdown"),
    [("# Notes\n\n- \x1b[32mone\x1b[0m\n- <b>two</b>", "# Notes\n\n- one\n- <b>two</b>"), ("A <b>b</b>", "A **b**")],
)
def test_extract_tells_markdown_from_html_where_the_name_does_not(command, tmp_path, text, markdown):
    (tmp_path / "NOTES").write_text(text)
    assert command("extract", tmp_path / "NOTES").out == f"{markdown}\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_sigterm_ends_a_crawl_as_ctrl_c_does(website, output):
    site = website({"/": html("Home", "/slow"), "/slow": Answer(wait=20)})
    with subprocess.Popen([*SITEWELL, "crawl", site.url, "--output", output.root], stderr=subprocess.PIPE) as process:
        wait_until(lambda: "/slow" in site.paths)
        process.send_signal(signal.SIGTERM)
        assert b"Interrupted, with 1 kept" in process.communicate()[1]
    assert (process.returncode, list(output.pages)) == (143, ["/"])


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
