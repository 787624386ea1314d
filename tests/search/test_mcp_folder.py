import re

import pytest
from assistants import connected
from commands import SITEWELL
from mcp import StdioServerParameters
from websites import html, redirect

from sitewell.assistant.folder_tools import folder_server
from sitewell.assistant.replies import MOST_CHARACTERS
from sitewell.folder.folder import knowledge_base_in

GUIDE = """<h1>Guide</h1><p>Opening.</p><h2 id="install">Install it</h2><p>Use the installer.</p>
    <h3 id="linux">Linux</h3><p>Use apt.</p><h2 id="run">Run</h2><p>Start it.</p>"""
LONG = "".join(f"<h2>Part {number}</h2><p>{f'Word{number} padding. ' * 100}</p>" for number in range(40))


@pytest.fixture
def site(website, crawl):
    site = website(
        {
            "/": html("Home", "/guide", "/long", "/old"),
            "/guide": html("Guide", main=GUIDE),
            "/long": html("Long", main=LONG),
            "/old": redirect("/guide"),
        }
    )
    crawl(site)
    return site


@pytest.fixture
def assistant(site, output):
    with knowledge_base_in(output.root) as base, connected(folder_server(base, lambda _: None)) as assistant:
        yield assistant


def test_over_stdio_while_the_folder_is_refreshed(site, output, crawl):
    arguments = [*SITEWELL[1:], "mcp", "--input", str(output.root)]
    command = StdioServerParameters(command=SITEWELL[0], args=arguments, env={"SITEWELL_EMBEDDING_MODEL": "none"})
    with connected(command) as assistant:
        tools = assistant.tools()
        assert set(tools) == {"search", "read_document", "list_changes"}
        assert all(tool.description and tool.annotations.read_only_hint for tool in tools.values())
        assert assistant.ask("search", query="apt") == (
            f"[1] Guide > Install it > Linux\nSource: {site.origin}/guide#linux\n\n### Linux\n\nUse apt."
        )
        site.routes["/guide"] = site.routes["/guide"].replace("apt", "dnf")
        crawl(site)
        assert "Use dnf." in assistant.ask("search", query="dnf")
        assert assistant.ask("list_changes", limit=1).endswith(f"changed: Guide, {site.origin}/guide (sections: Linux)")
        assert assistant.ask("list_changes", before=3).count("added") == 2


def test_reading_a_page_or_a_section(site, assistant):
    url = f"{site.origin}/guide"
    assert assistant.ask("read_document", url=f"{site.origin}/old").endswith("## Run\n\nStart it.")
    for arguments in ({"url": f"{url}#install"}, {"url": url, "section": "guide > install IT"}):
        text = assistant.ask("read_document", **arguments)
        assert text.startswith(f"Guide\nSource: {url}#install\n")
        assert text.endswith("\n\n## Install it\n\nUse the installer.\n\n### Linux\n\nUse apt.")
    assert "whole page" in assistant.ask("read_document", url=f"{url}#nowhere")


def test_mistakes_are_explained(site, assistant):
    url = f"{site.origin}/guide"
    assert "  - Install it" in assistant.ask("read_document", url=url, section="Nowhere", fails=True)
    assert "no page at" in assistant.ask("read_document", url=f"{url}s", fails=True)
    assert "not a valid" in assistant.ask("read_document", url="ftp://docs.test/", fails=True)
    assert "past the end" in assistant.ask("read_document", url=url, offset=9999, fails=True)
    assert "limit" in assistant.ask("search", query="apt", limit=0, fails=True)
    assert "Nothing was found" in assistant.ask("search", query='"zebra')


def test_replies_are_bounded_and_a_long_page_comes_in_parts(site, assistant):
    replies = [assistant.ask("read_document", url=f"{site.origin}/long")]
    while more := re.search(r"offset=(\d+)", replies[-1]):
        replies.append(assistant.ask("read_document", url=f"{site.origin}/long", offset=int(more[1])))
    assert "- Part 39" in replies[0]
    assert "".join(replies).count("padding") == 4000
    replies.append(assistant.ask("search", query="padding", limit=50))
    assert replies[-1].endswith("[More was left out.]")
    assert max(map(len, replies)) <= MOST_CHARACTERS
