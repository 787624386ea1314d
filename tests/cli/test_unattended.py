"""What a nightly job needs: refresh, configs, secrets, lists of URLs and reports."""

import json

import pytest
from commands import Output
from websites import html, tree

from sitewell.cli.url_lists import read_url_list
from sitewell.errors import UsageError

A, B = "https://docs.example/a", "https://docs.example/b?x=1,2;3"


def test_refresh_repeats_the_options_and_remembers_new_ones_but_not_leave_to_lose_the_site(
    website, crawl, command, output
):
    site = website(tree(9))
    crawl(site, "--exclude", "/p2", "--format", "md", "--accept-removals")
    site.forget()
    assert command("refresh", output.root, "--chunks").status == 0
    assert (site.downloads, "/p2" in site.paths, "/p8" in site.paths) == ([], False, True)
    assert {"chunks.jsonl", "content.json"} & set(output.files()) == {"chunks.jsonl"}
    site.routes = {"/": site.routes["/"]}
    assert command("refresh", output.root).status == 1


def test_a_report_tells_of_every_end_and_quiet_only_of_errors(website, crawl, command, output):
    site = website(tree(3) | {"/p2": 500})
    ended = crawl(site, "--json", "--quiet")
    report = json.loads(ended.out)
    assert (ended.err, report["status"], report["changes"]) == ("", "completed", output.metadata["changes"])
    assert report["counts"] == {"pages": 2, "kept": 2, "failed": 1, "skipped": 0, "stale": 0}
    site.routes["/"] = 503
    for folder, status in ((output.root, 1), (output.root / "absent", 2)):
        ended = command("refresh", folder, "--json", "--quiet")
        assert (ended.status, json.loads(ended.out)["status"], ended.err.count("\n")) == (status, "failed", 1)


def test_a_dry_run_says_what_would_change_and_the_real_run_then_does_it(website, crawl, command, output):
    site = website(tree(3))
    assert f"added   {site.url}p2" in crawl(site, "--dry-run").err
    assert not output.root.exists()
    crawl(site)
    site.routes |= {"/p1": html("Page 1", text="New."), "/p2": 404}
    before = output.stamps()
    dry = json.loads(command("refresh", output.root, "--dry-run", "--json", "--exclude", "/unused").out)
    assert output.stamps() == before
    assert dry["changes"] == {"added": [], "changed": [f"{site.url}p1"], "gone": [f"{site.url}p2"]}
    assert json.loads(command("refresh", output.root, "--json").out)["changes"] == dry["changes"]
    assert "/unused" not in output.text("sitewell.json")


def test_a_failed_start_leaves_only_its_report(website, crawl, output):
    crawl(website({"/": 403}), "--llms-txt", status=1)
    assert (output.files(), output.metadata["status"]) == ([".gitignore", "metadata.json"], "failed")


def test_a_config_gives_flags_and_secrets_and_a_flag_wins(website, command, tmp_path, monkeypatch):
    site = website(tree(4, branching=1))
    (tmp_path / "key.txt").write_text("X-Key: from a file\r\n", "utf-16")
    (tmp_path / "job.toml").write_text(
        f"""URL = "{site.url}"\noutput = "out"\ndepth = 1\ndelay = 0\nmax_pages = "none"\nno-include-links = true
        cookie = "sid=${{SESSION}}"\nheader = {{ file = "key.txt" }}\nbasic-auth = {{ env = "PAIR" }}""",
        "utf-8-sig",
    )
    monkeypatch.setenv("SESSION", "abc")
    monkeypatch.setenv("PAIR", "ann:p@ss/%41")
    monkeypatch.setenv("SITEWELL_COOKIES", "sid=general")
    assert command("crawl", "--config", tmp_path / "job.toml").status == 0
    sent = site.request_for("/p1").headers
    assert (sent["cookie"], sent["x-key"], sent["authorization"]) == (
        "sid=abc",
        "from a file",
        "Basic YW5uOnBAc3MvJTQx",
    )
    assert len(Output(tmp_path / "out").pages) == 2
    assert command("refresh", "--config", tmp_path / "job.toml", "--all", "--delay", "0").status == 0
    assert len(Output(tmp_path / "out").pages) == 4
    assert len(command("map", "--config", tmp_path / "job.toml").out.split()) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dept = 1", "dept: there is no such option"),
        ("depth = 'deep'", "depth: 'deep' is not a whole number"),
        ("depth = [1, 2]", "takes one value"),
        ("prune = 'maybe'", "must be true or false"),
        ("max-pages = 1\nmax_pages = 2", "given twice"),
        ("cookie = 'a=${UNSET}'", "the variable UNSET is not set"),
        ("depth: 1", "line 1"),
    ],
)
def test_a_wrong_config_names_its_file_and_the_cause(command, tmp_path, text, cause):
    (tmp_path / "job.toml").write_text(text)
    ended = command("crawl", "--config", tmp_path / "job.toml")
    assert (ended.status, "job.toml: " in ended.err, cause in ended.err) == (2, True, True)


def test_a_variable_goes_only_to_the_site_that_it_is_for(website, command, crawl, output, monkeypatch):
    intranet, public = website(tree(1)), website(tree(1))
    monkeypatch.setenv("SITEWELL_COOKIES", "sid=private")
    for ended in (command("map", public.url), command("extract", public.url), crawl(public, status=2)):
        assert (ended.status, "set SITEWELL_SITE" in ended.err) == (2, True)
    monkeypatch.setenv("SITEWELL_SITE", f"wiki.example, {intranet.host}")
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", "private")
    assert f"would go to {public.host} too" in command("map", intranet.url, public.url).err
    assert "needs a password" in command("map", public.url, "--login-user", "ann").err
    assert public.seen == []
    assert "SITEWELL_COOKIES is not used" in command("extract", public.url).err
    crawl(intranet)
    assert intranet.request_for("/").headers["cookie"] == "sid=private"

    monkeypatch.delenv("SITEWELL_SITE")
    monkeypatch.setenv("SITEWELL_HEADERS", "X-Key: of another site")
    intranet.forget()
    assert command("refresh", output.root).status == 0
    assert intranet.request_for("/").headers.keys() & {"cookie", "x-key"} == {"cookie"}
    assert "set SITEWELL_SITE" in command("refresh", output.root, "--url", public.url).err
    assert not any("cookie" in seen.headers for seen in public.seen)


def test_a_secret_comes_from_the_file_that_a_variable_names(website, command, tmp_path, monkeypatch):
    site = website(tree(1))
    (tmp_path / "headers").write_text("X-One: 1\n\nX-Two: 2\n")
    monkeypatch.setenv("SITEWELL_HEADERS_FILE", str(tmp_path / "headers"))
    monkeypatch.setenv("SITEWELL_SITE", site.url)
    assert command("extract", site.url).status == 0
    assert site.request_for("/").headers.items() >= {"x-one": "1", "x-two": "2"}.items()


@pytest.mark.parametrize(
    "data",
    [
        f"{A}\r\n\r\n  {B} \r\n{A}".encode("utf-8-sig"),
        f"Pages to read\n# first\n{A}  # the guide\r{B}\n".encode("utf-16"),
        f'Export, March\n\nTitle,URL,Found on\n"A, b",{A},{B}\n,,\nB,"{B}",{A}\n'.encode(),
        f'sep=;\nurl;Größe\n{A};1\n"{B}";2\n'.encode("cp1252"),
        f"1\t{A}\n2\t{B}\n".encode("utf-16-le"),
        f'{A},The guide\n"{B}",More\n'.encode(),
        b"docs.example/a\n" + B.encode(),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, data):
    (tmp_path / "list").write_bytes(data)
    assert read_url_list(tmp_path / "list") == [A, B]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("URL\n\n", "holds no URL"),
        (f"{A}\nwiki\n", "line 2 is not a URL"),
        (f"{A} {B}\n", "line 1: .* more than one"),
        (f"{A}\t{B}\n", "several of its columns"),
        (f"{A},1\n{A},2\n", "names the columns"),
        (f"{A}/caf\xe9\n", "save the file as UTF-8"),
    ],
)
def test_a_doubtful_list_names_the_line_and_the_cause(tmp_path, text, cause):
    (tmp_path / "list").write_text(text, "cp1252")
    with pytest.raises(UsageError, match=cause):
        read_url_list(tmp_path / "list")


def test_a_list_comes_from_standard_input(website, command, output, monkeypatch, tmp_path):
    site = website(tree(3))
    (tmp_path / "list").write_text(f"{site.url}p1\r\n{site.url}p2\r\n", "utf-8-sig")
    with (tmp_path / "list").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert command("crawl", "--url-file", "-", "--output", output.root, "--delay", "0").status == 0
    assert set(output.pages) == {"/p1", "/p2"}
