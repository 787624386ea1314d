"""The examples in the server's manual run, against a site on loopback, and its tables leave nothing out."""

import os
import re
import shlex
import subprocess
import sys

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


def test_operations_examples(own_server, tmp_path):
    servers, printed = [], ""
    for _, *arguments in map(shlex.split, "".join(examples("sh", "operations.md")).splitlines()):
        if arguments[0] == "serve":
            servers.append(own_server(flags=arguments[1:], cwd=tmp_path))
            servers[-1].api().send("POST", "/knowledge_base", {"slug": f"made-by-{len(servers)}"})
        else:
            printed += sitewell(*arguments, cwd=tmp_path, check=True).stdout
    assert [each["slug"] for each in servers[-1].api(KEY).items("/knowledge_base")] == ["made-by-1", "made-by-2"]
    assert servers[-1].api(printed.split()[0]).items("/knowledge_base") == []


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


def test_every_link_between_files_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
