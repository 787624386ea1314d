"""The examples in the server's manual run, against a site on loopback, and its tables leave nothing out."""

import os
import re
import shlex
import subprocess
import sys

import psycopg
import pytest
from commands import ROOT, program, sitewell
from servers import KEY
from websites import html

from sitewell.api.spider.request import SpiderRequest
from sitewell.service.schedules.schedules import Config
from sitewell.service.settings import Settings
from sitewell.service.sources.imports import Payload
from sitewell.service.sources.settings import LinkDetection, settable


def manual(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def examples(language, *names):
    return [code for name in names for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```", manual(name))]


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_api_examples(api, website):
    program("curl")
    site = website({"/": html("Example", "/guide/install"), "/guide/install": html("Install")})

    def printed(command, language, *names):
        code = "\n".join(examples(language, *names)).replace("https://docs.example.com", site.origin)
        assert set(re.findall(r"https?://[\w.:-]+", code)) == {site.origin}
        environment = os.environ | {"SITEWELL_URL": api.url, "SITEWELL_API_KEY": api.key}
        return subprocess.run([*command, code], env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout

    assert '"title":"Install"' in printed(["bash", "-ec"], "sh", "api.md")
    assert printed([sys.executable, "-c"], "python", "api.md").split() == [site.url, f"{site.url}guide/install"]
    replies = printed(["bash", "-ec"], "sh", "knowledge-bases.md", "schedules.md")
    assert '"repeat":"daily"' in replies
    assert '"nextRunAt":"2099-01-31T09:00:00+01:00"' in replies


def test_server_and_operations_examples(own_server, tmp_path, website, command):
    site = website({"/": html("Example")})
    assert command("crawl", site.url, "--delay", "0", "--output", tmp_path / "manual").status == 0
    servers, printed = [], ""
    for _, *arguments in map(shlex.split, "".join(examples("sh", "server.md", "operations.md")).splitlines()):
        if arguments[0] == "serve":
            servers.append(own_server(flags=arguments[1:], cwd=tmp_path))
            servers[-1].api().send("POST", "/knowledge_base", {"slug": f"made-by-{len(servers)}"})
        else:
            printed += sitewell(*arguments, cwd=tmp_path, check=True).stdout

    def slugs(key):
        return sorted(each["slug"] for each in servers[-1].api(key).items("/knowledge_base"))

    assistant, acme = printed.split()[:2]
    assert (slugs(KEY), slugs(assistant), slugs(acme)) == (["docs", "made-by-1", "made-by-2"], ["docs"], [])


def test_the_anon_key_cannot_read_the_supabase_table(postgres):
    with psycopg.connect(postgres.new_database()) as database:
        database.execute("CREATE ROLE anon")
        database.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon")  # As in many Supabase projects.
        database.execute(examples("sql", "delivery.md")[0])
        database.execute("SET ROLE anon")
        database.execute("INSERT INTO crawled_pages VALUES ('1', 'c', 'u', 200, 'text') ON CONFLICT (id) DO NOTHING")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            database.execute("SELECT content FROM crawled_pages")
        database.rollback()


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api.md", SpiderRequest.model_fields),
        ("schedules.md", [field.alias for form in (Config, Payload) for field in form.model_fields.values()]),
        ("knowledge-bases.md", ["link_detection", *LinkDetection.model_fields]),
        ("library.md", settable("import")),
        ("operations.md", [f"SITEWELL_{name.upper()}" for name in Settings.model_fields]),
    ],
)
def test_every_field_is_described(page, names):
    assert [name for name in names if f"`{name}`" not in manual(page)] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
