"""The manual's examples run, against a site on loopback, and its tables leave nothing out."""

import dataclasses
import os
import re
import shlex
from pathlib import Path

import pytest
from commands import ROOT
from websites import Answer, html

import sitewell
from sitewell.cli import main
from sitewell.crawling.policy.pacing import Pacer
from sitewell.folder.names import page_path
from sitewell.store.records import Reason

EXAMPLE = "https://docs.example.com"
SERVER_REASONS = {"timeout", "budget", "blacklisted", "deleted"}

PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R"
    b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 44>>stream\nBT /F 12 Tf 20 100 Td (Yearly report) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\n%%EOF"
)
SITE = {
    "/": html("Example", "/guide/install", "/api/webhooks", "/api/v1/old", "/blog/news", "/logout"),
    "/guide/install": html("Install"),
    "/api/webhooks": html("Webhooks"),
    "/api/v1/old": html("Old API"),
    "/blog/news": html("News"),
    "/logout": html("Signed out"),
    "/report.pdf": Answer(PDF, type="application/pdf"),
    "/app": "<div id=root></div><script>root.innerHTML = '<h1>App</h1><p>Filled in by a script.</p>'</script>",
    "/changelog": html(
        "Changelog",
        main="<h1>Changelog</h1><p>The newest release.</p>"
        '<button class=more onclick="this.outerHTML = `<p>Older, for ${localStorage.auth}.</p>`">More</button>',
    ),
}


def manual(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def unmentioned(names, text):
    return {name for name in names if not re.search(rf"`{name}[` (]", text)}


@pytest.fixture
def follow(website, capfd, monkeypatch, tmp_path):
    """Runs a page's examples in order, in a new folder, and gives what they printed."""
    site = website(SITE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SESSION", "reader")
    monkeypatch.setenv("TOKEN", "reader")
    monkeypatch.setattr(Pacer, "gap", 0)  # The default delay would be most of the running time.
    Path("saved.html").write_text(html("Saved", text='Go <a href="next">on</a>.'))

    def run(name, more_routes=()):
        site.routes.update(more_routes)
        for language, written in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", manual(name)):
            code = written.replace(EXAMPLE, site.origin)
            assert set(re.findall(r"https?://[\w.:-]+", code)) <= {site.origin}, written
            if language == "python":
                exec(code, {"__name__": "__main__"})
                continue
            for program, *arguments in map(shlex.split, os.path.expandvars(code).splitlines()):
                if program == "sitewell":
                    assert main(arguments) == 0, (arguments, capfd.readouterr().err)
                else:
                    assert "install" in arguments, written
        return capfd.readouterr().out.replace(site.origin, "")

    run.origin = site.origin
    return run


def pages_in(folder):
    return sorted(path.relative_to(Path(folder, "pages")).as_posix() for path in Path(folder, "pages").rglob("*.md"))


@pytest.mark.usefixtures("chromium")  # For `doctor`.
def test_command_line_examples(follow):
    printed = follow("cli.md")
    assert len(pages_in("manual")) == 5
    assert pages_in("api") == pages_in("manual-webhooks") == ["api/webhooks.md"]
    assert "Yearly report" in Path("report.json").read_text("utf-8")
    assert "[on](/guide/next)" in printed
    assert "/blog/news" in printed.splitlines()


def test_public_manual_examples(follow):
    follow("public-manual.md")
    assert "guide/install.md" in pages_in("manual")
    assert "gone: true" in Path("manual/pages/blog/news.md").read_text("utf-8")


def test_assistant_examples(follow):
    assert "/guide/install" in follow("assistant.md")


def test_signing_in_examples(follow, monkeypatch):
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", "open sesame")
    form = "<form method=post action=/session><input name=user><input type=password name=password></form>"
    session = Answer(status=303, headers={"Location": "/", "Set-Cookie": "session=reader"})
    follow("signing-in.md", {"/login": form, "/session": session})
    assert "api/webhooks.md" in pages_in("members")
    assert pages_in("members") == pages_in("intranet")


def test_folder_examples(follow):
    assert len(follow("folder.md").splitlines()) == len(pages_in("manual")) == 5


def test_live_sites_examples(follow):
    follow("live-sites.md")
    assert "blog/news.md" in pages_in("manual")


def test_nightly_examples(follow):
    Path("manual.toml").write_text(
        re.search(r"(?s)```toml\n(.*?)```", manual("nightly.md"))[1].replace(EXAMPLE, follow.origin)
    )
    assert '"dry_run": true' in follow("nightly.md")
    assert "gone: true" in Path("manual/pages/blog/news.md").read_text("utf-8")


def test_the_skill_works_from_any_folder(follow):
    signing = html("Webhooks", main="<h1>Webhooks</h1><p>Events.</p><h2 id=signing>Signing</h2><p>They are signed.</p>")
    printed = follow("../skills/webcrawler/SKILL.md", {"/api/webhooks": signing})
    assert "Source: /api/webhooks#signing" in printed
    assert '"status": "completed"' in printed


def test_library_examples(follow):
    printed = follow("library.md")
    assert "/guide/install Install" in printed
    assert "/blog/" not in printed
    assert printed.splitlines()[-3:] == ["Webhooks", "Install", "/no-such-page: HTTP 404 Not Found"]


@pytest.mark.usefixtures("chromium")
def test_browser_examples(follow):
    assert "Older, for reader." in follow("browser.md")
    assert "rendered: true" in Path("app/pages/app.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["crawl", "refresh", "extract", "filter", "map", "read", "load"])
def test_every_flag_is_described(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    flags = re.findall(r"--\w[\w-]+", capsys.readouterr().out.partition("\n\n")[0])
    flags = [flag.replace("--no-", "--") for flag in flags]
    assert not unmentioned(flags, manual("cli.md") + manual("browser.md") + manual("signing-in.md"))


def test_every_public_name_and_field_is_described():
    fields = [field.name for field in dataclasses.fields(sitewell.Page)]
    assert not unmentioned([*sitewell.__all__, *sitewell.CrawlOptions.model_fields, *fields], manual("library.md"))


def test_every_skip_reason_and_json_field_is_described(website, crawl, output):
    crawl(website({"/": html("Home", "/missing", "/logo.png")}))
    metadata = output.metadata
    fields = [*metadata, *metadata["skipped"][0], *metadata["failed"][0], *output.pages["/"]]
    assert not unmentioned([*fields, *set(Reason) - SERVER_REASONS], manual("folder.md"))


def test_the_table_of_file_names_is_true():
    rows = re.findall(r"(?m)^\| `((?:/|https:).*?)`.*\| `(pages/.*)` \|$", manual("folder.md"))
    assert rows
    for url, path in rows:
        assert page_path(EXAMPLE + url if url.startswith("/") else url, "docs.example.com") + ".md" == path
