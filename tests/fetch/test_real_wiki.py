"""A real application that only members may read."""

import pytest
from wikis import PASSWORD, USER, DokuWiki

ARTICLES = {
    "apples": "Apples are picked in September, and keep until spring in a cool cellar.",
    "pears": "Pears are picked while hard, and ripen indoors within two weeks.",
    "plums": "Plums do not keep, so most of the crop becomes jam.",
}


@pytest.fixture
def wiki(tmp_path):
    wiki = DokuWiki(tmp_path / "wiki")
    wiki.write("start", "====== Start ======\nWhat we grow:\n" + "".join(f"  * [[{name}]]\n" for name in ARTICLES))
    for name, text in ARTICLES.items():
        wiki.write(name, f"====== {name.title()} ======\n{text}\n")
    yield wiki.start()
    wiki.stop()


def test_a_private_dokuwiki_is_crawled_through_its_form(wiki, crawl, output, monkeypatch):
    flags = ("--login-url", wiki.login_url, "--login-user", USER)
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", PASSWORD)
    crawl(wiki, *flags)
    texts = output.texts
    assert all(text in texts[f"/doku.php?id={name}"] for name, text in ARTICLES.items())
    assert (wiki.posts, len(texts)) == (1, 4)

    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", "not the password")
    assert "Sorry, username or password was wrong" in crawl(wiki, *flags, "--prune", status=1).err
    assert (output.texts, wiki.posts) == (texts, 2)


def test_a_refresh_finds_exactly_what_changed_and_an_expired_cookie_costs_nothing(wiki, crawl, output, monkeypatch):
    flags = ("--login-url", wiki.login_url, "--login-user", USER)
    monkeypatch.setenv("SITEWELL_LOGIN_PASSWORD", PASSWORD)
    crawl(wiki, *flags)
    wiki.write("quinces", "====== Quinces ======\nQuinces are never eaten raw.\n")
    wiki.write("pears", "====== Pears ======\nPears ripen indoors. See also [[quinces]].\n")
    wiki.delete("plums")
    crawl(wiki, *flags)
    changes = {"added": "quinces", "changed": "pears", "gone": "plums"}
    assert output.changes == {kind: [f"/doku.php?id={name}"] for kind, name in changes.items()}

    texts = output.texts
    crawl(wiki, "--cookie", "DokuWiki=expired", "--prune", status=1)
    assert (output.texts, output.metadata["error_code"]) == (texts, "signed_out")
