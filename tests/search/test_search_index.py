"""How the index keeps up, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from stocking import Stock, search

from sitewell.search.words import index
from sitewell.search.words.index import catch_up, forget
from sitewell.store.search.index import SearchIndex


@pytest.fixture
def stock(database, monkeypatch):
    monkeypatch.setattr(index, "_STEP_DOCUMENTS", 2)
    stock = Stock(database)
    for name in ("ant", "bee", "cat", "dog", "eel"):
        stock.put(f"/{name}", name, f"<p>An animal, the {name}.</p>")
    return stock


def chunks_in(stock):
    return SearchIndex(stock.base).progress().chunks


@pytest.mark.parametrize("is_log_dropped", [False, True])
def test_it_follows_changes_even_those_that_the_log_has_dropped(stock, is_log_dropped):
    assert len(stock.found("animal")) == 5
    stock.put("/ant", "ant", "<p>An insect.</p>")
    stock.delete("/bee")
    stock.lose("/cat")
    if is_log_dropped:
        stock.drop_the_log()
    stock.put("/fox", "fox", "<p>An animal, the fox.</p>")
    assert stock.found("animal") == ["/dog", "/eel", "/fox"]
    assert [hit.gone for hit in search(stock.base, "animal", include_gone=True)] == [False, False, False, True]
    assert stock.found("insect") == ["/ant"]
    assert chunks_in(stock) == 5


def test_a_log_that_is_empty_by_now(stock):
    catch_up(stock.base)
    stock.delete("/ant")
    stock.drop_the_log()
    assert catch_up(stock.base)
    assert chunks_in(stock) == 4


def test_names_and_deletions_show_before_it_has_caught_up(stock):
    catch_up(stock.base)
    stock.base.documents.put([stock.document("/ant")._replace(name="My ant")])
    stock.delete("/bee")
    assert [hit.title for hit in search(stock.base, "ant bee")] == ["My ant"]


def test_it_stops_when_its_time_is_up_and_goes_on_later(stock):
    assert search(stock.base, "animal") == []
    assert not catch_up(stock.base, 0)
    assert len(search(stock.base, "animal")) == 2
    stock.put("/ant", "ant", "<p>An insect.</p>")
    assert any(catch_up(stock.base, 0) for _ in range(10))
    assert len(search(stock.base, "animal")) == 4


def test_several_may_build_it_at_once(stock):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(catch_up, [stock.base] * 4))
    assert len(stock.found("animal")) == chunks_in(stock) == 5


def test_an_index_of_another_format_is_built_again(stock, monkeypatch):
    catch_up(stock.base)
    monkeypatch.setattr(index, "FORMAT", index.FORMAT + 1)
    assert catch_up(stock.base)
    assert SearchIndex(stock.base).progress().format == index.FORMAT
    assert chunks_in(stock) == 5


def test_knowledge_bases_neither_see_nor_sway_each_other(stock, database):
    before = stock.hits("the animal ant")
    other = Stock(database)
    other.put("/ant", "ant", "<p>A secret animal, ant ant.</p>")
    assert before
    assert other.found("secret") == ["/ant"]
    assert (stock.hits("the animal ant"), stock.found("secret")) == (before, [])

    with other.base.transaction():
        forget(other.base)
        other.base.erase()
    assert catch_up(other.base)
    assert SearchIndex(other.base).progress() is None
    assert stock.hits("the animal ant") == before


def test_a_long_document_comes_and_goes_a_step_at_a_time(database, monkeypatch):
    def steps():
        counts = []
        while not catch_up(stock.base, 0):
            counts.append(chunks_in(stock))
            index._paused.clear()  # As if another process went on.
        return list(dict.fromkeys([*counts, chunks_in(stock)]))

    def sections(word, count):
        return "".join(f"<h2>Part {number}</h2><p>The {word}{number}.</p>" for number in range(count))

    monkeypatch.setattr(index, "_STEP_CHUNKS", 3)
    stock = Stock(database)
    stock.put("/long", "Long", sections("ant", 8))
    assert steps() == [3, 6, 8]
    stock.put("/long", "Long", sections("bee", 4))
    assert steps() == [5, 2, 3, 4]
    assert [len(stock.found(word)) for word in ("ant0", "ant7", "bee0", "bee3")] == [0, 0, 1, 1]

    stock.put("/long", "Long", "<p>Short.</p>")
    assert not catch_up(stock.base, 0)
    stock.put("/long", "Long", sections("bee", 4))
    assert (len(stock.found("bee3")), chunks_in(stock)) == (1, 4)
