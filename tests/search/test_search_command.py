import json

import pytest
from websites import html

from sitewell.folder.folder import opened
from sitewell.search.excerpts import excerpt


@pytest.fixture
def site(website, crawl):
    main = '<h1>Flags</h1><p>Opening.</p><h2 id="limits">Limits</h2><p>Give <code>--max-pages</code> &#27;[2J.</p>'
    site = website({"/": html("Home", "/flags"), "/flags": html("Flags", main=main)})
    crawl(site)
    return site


@pytest.fixture
def search(command, output):
    return lambda *arguments: command("search", "--input", output.root, *arguments)


def test_hits_as_json_and_for_people(site, search):
    (hit,) = json.loads(search("--json", "--", "--max-pages").out)
    assert (hit["url"], hit["title"], hit["heading"]) == (f"{site.origin}/flags#limits", "Flags", "Flags > Limits")
    assert hit["text"].startswith("## Limits\n\nGive `--max-pages`")
    assert hit["score"] > 0
    shown = search("what", "are", "the", "limits?", "--limit", "1").out
    assert shown.startswith(f"1. Flags > Limits\n   {site.origin}/flags#limits\n   Give --max-pages")
    assert "\x1b" not in shown


def test_finding_nothing_is_no_failure(site, search):
    assert search("zebra", "--json") == (0, "[]\n", "")
    assert search("zebra") == (0, "", "Nothing was found.\n")


def test_it_follows_refreshes_and_works_while_the_folder_is_locked(site, search, crawl, output):
    assert "Flags" in search("opening").out
    site.routes |= {"/": html("Home", "/flags", text="A zebra."), "/flags": 404}
    crawl(site)
    with opened(output.root):
        assert "Home" in search("zebra").out
        assert search("opening").out == ""
    assert "Flags (gone from the site)" in search("opening", "--include-gone").out
    crawl(site, "--prune")
    assert not search("opening").out


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [((), "a query is needed"), (("a", "--limit", "0"), "--limit"), (("a",), "not a folder that sitewell crawl wrote")],
)
def test_wrong_usage(search, output, arguments, problem):
    ended = search(*arguments)
    assert ended.status == 2
    assert problem in ended.err
    assert not output.root.exists()


def test_an_excerpt_shows_code_as_it_is_without_its_fences():
    spans = excerpt("Run **this**:\n\n```sql\nSELECT * FROM a;\n```\n\nThen `stop`.", "select")
    assert "".join(span.text for span in spans) == "Run this: SELECT * FROM a; Then stop."


def test_an_excerpt_shows_where_the_words_meet():
    text = f"## Title\n\nA backup. {'Filler words. ' * 40}Restoring [Backups](https://a.test) is easy. {'End. ' * 80}"
    spans = excerpt(text, "how do I restore a backup")
    assert [span.text for span in spans if span.is_match] == ["Restoring", "Backups"]
    assert (spans[0].text, spans[-1].text[-6:]) == ("… ", "End. …")
    assert [span.text for span in excerpt("東京の天気", "天気") if span.is_match] == ["天", "気"]


def test_an_excerpt_has_no_markdown():
    text = "> [!NOTE]\n> ~~Old~~ news\n\n- [x] ![A cat](cat.png)\n\n| a | b |\n|---|--:|\n| `x\\|y` | 2 |\n\n#### End"
    assert "".join(span.text for span in excerpt(text, "news")) == "Old news A cat a b x|y 2 End"
