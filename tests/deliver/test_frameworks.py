import asyncio
import runpy
import sys
from contextlib import closing

import pytest
from commands import ROOT, path_of
from servers import KEY, SECRET, free_port
from stepping import Stepped
from websites import html, tree

from sitewell.errors import SitewellError
from sitewell.integrations.knowledge import Knowledge

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Stepped(data=tmp_path_factory.mktemp("server"), secret_key=SECRET)) as stepped:
        stepped.api.knowledge_base()
        yield stepped


def example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    return runpy.run_path(str(ROOT / "examples" / name))


@pytest.mark.parametrize("kind", ["folder", "knowledge_base"])
def test_the_examples_answer_and_keep_their_stores_in_step(kind, server, website, crawl, output, monkeypatch, capfd):
    for name, value in {
        "SITEWELL_URL": f"{server.api.url}/ ",
        "SITEWELL_API_KEY": KEY,
        "LANGSMITH_TRACING": "false",
    }.items():
        monkeypatch.setenv(name, value)
    site = website(tree(4) | {"/p1": html("Backups", text="Restore a backup with one command.")})
    place = str(output.root) if kind == "folder" else "docs"

    def refresh():
        if kind == "folder":
            return crawl(site)
        server.api.post("/knowledge_base/docs/imports", {"urls": [site.url], "delay": 0})
        return server.work()

    refresh()
    chain, llama = (
        example(f"with_{each}.py", monkeypatch, kind, place, "restore") for each in ("langchain", "llamaindex")
    )
    assert [path_of(line).partition("#")[0] for line in capfd.readouterr().out.splitlines()] == ["/p1", "4 chunks"] * 2

    site.routes |= {"/p2": html("Edited"), "/p3": 404}
    refresh()
    counts = chain["index"](
        chain["SitewellLoader"](**{kind: place}), chain["records"], chain["store"], cleanup="full", key_encoder="sha256"
    )
    assert (counts["num_added"], counts["num_skipped"], counts["num_deleted"]) == (1, 2, 2)
    pipeline = llama["pipeline"]
    (added,) = pipeline.run(documents=llama["SitewellReader"](**{kind: place}).load_data())
    assert added.metadata["title"] == "Edited"
    assert {each["title"] for each in pipeline.vector_store.data.metadata_dict.values()} == {
        "Page 0",
        "Backups",
        "Edited",
    }

    pages = chain["SitewellLoader"](**{kind: place}, whole_pages=True).load()
    assert {path_of(each.metadata["source"]): each.page_content.split("\n")[0] for each in pages} == {
        "/": "# Page 0",
        "/p1": "# Backups",
        "/p2": "# Edited",
    }
    assert len(asyncio.run(chain["SitewellRetriever"](**{kind: place}).ainvoke("know about", k=1))) == 1
    narrowed = llama["SitewellRetriever"](**{kind: place}, url_prefix=f"{site.url}p2", mode=" Words")
    (hit,) = asyncio.run(narrowed.aretrieve("know about"))
    assert (hit.metadata["title"], hit.score > 0) == ("Edited", True)


def test_a_mistake_is_named(server, website, tmp_path):
    url = server.api.url
    mistakes = {
        "give either folder": (None, None, url, KEY),
        "that sitewell crawl wrote": (tmp_path, None, None, None),
        "set SITEWELL_API_KEY": (None, "docs", url, None),
        "HTTP 401: this API key is not known": (None, "docs", url, "wrong"),
        "HTTP 404: there is no such knowledge base": (None, "other", url, KEY),
        "cannot be reached": (None, "docs", f"http://127.0.0.1:{free_port()}", KEY),
        "does not answer as a Sitewell": (None, "docs", website({"*": html("Home")}).url, KEY),
    }
    for words, place in mistakes.items():
        with pytest.raises(SitewellError, match=words):
            list(Knowledge(*place).load(whole_pages=False))
