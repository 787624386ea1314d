"""Search by meaning, and how the vectors keep up, on both databases."""

import numpy as np
import pytest
from endpoints import Endpoint, vector_of
from server_fixtures import DATABASES
from stocking import ORIGIN, Stock
from websites import Answer, html

from sitewell.errors import OptionError
from sitewell.search.chunking.chunks import chunks_of
from sitewell.search.fusion import Mode
from sitewell.search.results import Patience, answer
from sitewell.search.vectors import index as vectors
from sitewell.search.vectors.index import count_unembedded, embed, vectors_of
from sitewell.search.vectors.models import embedder_for
from sitewell.search.words import index as words
from sitewell.search.words.index import catch_up, forget
from sitewell.store.database import Database
from sitewell.store.search import postgres_nearest
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.tables import tables_of

PAGES = {"/a/cars": "Park the car.", "/a/dogs": "Walk the dog.", "/b/leave": "Annual leave.", "/b/vans": "A big car."}


@pytest.fixture(params=DATABASES)
def database_url(request):
    return request.getfixturevalue("pgvector").new_database() if request.param == "postgresql" else None


@pytest.fixture
def endpoint(website, monkeypatch):
    return Endpoint(website, monkeypatch)


@pytest.fixture
def stock(database, endpoint):
    stock = Stock(database)
    for path, text in PAGES.items():
        stock.put(path, "Page", f"<p>{text}</p>")
    return stock


def ask(stock, query, *, embedding=60, **options):
    return answer(stock.base, query, 10, Patience(None, None, embedding), **options)


def found(stock, query, **options):
    return sorted(hit.url.removeprefix(ORIGIN) for hit in ask(stock, query, **options).hits)


def stored_vectors(stock):
    return len(stock.base.database.run(tables_of(stock.base.id).vectors.select()))


def test_modes_prefixes_and_weak_matches(stock):
    assert found(stock, "automobile") == found(stock, "automobile", mode=Mode.MEANING) == ["/a/cars", "/b/vans"]
    assert found(stock, "automobile", mode=Mode.WORDS) == found(stock, "walk", mode=Mode.MEANING) == []
    assert found(stock, "walk") == ["/a/dogs"]
    for query in ("automobile", "car"):
        assert found(stock, query, url_prefix=" DOCS.test/b/") == ["/b/vans"]
        assert found(stock, query, url_prefix=f"{ORIGIN}/%") == []
    with pytest.raises(OptionError, match="start of a URL"):
        ask(stock, "car", url_prefix="/b/")
    assert [ask(stock, query).is_weak for query in ("hound", "park fees for zebras and lions")] == [False, True]
    stock.lose("/b/vans")
    assert found(stock, "automobile") == ["/a/cars"]
    assert found(stock, "automobile", include_gone=True) == ["/a/cars", "/b/vans"]


def test_an_exact_name_beats_a_closer_meaning(stock):
    stock.put("/tool", "Tools", "<p>Run car_wash for the dog, the egg, the bolt and the invoice.</p>")
    assert ask(stock, "car_wash").hits[0].url == f"{ORIGIN}/tool"


def test_only_new_text_is_embedded_and_old_vectors_are_erased(stock, endpoint, monkeypatch):
    monkeypatch.setattr(words, "_STEP_DOCUMENTS", 1)
    assert found(stock, "hound") == ["/a/dogs"]
    assert len(endpoint.passages()) == 4
    stock.delete("/a/dogs")
    stock.put("/moved", "Page", '<p>Walk the <a href="/dog">dog</a>.</p>')
    stock.put("/a/cars", "Page", "<p>Park the car.</p><h2>More</h2><p>Boil an egg.</p>")
    assert found(stock, "hound") == ["/moved"]
    assert endpoint.passages() == ["Page > More: Boil an egg."]
    stock.delete("/moved")
    stock.put("/b/leave", "Page", "<p>Nothing.</p>")
    catch_up(stock.base)
    assert stored_vectors(stock) == 3
    assert found(stock, "hound holiday") == []


def test_a_page_that_is_deleted_while_it_is_embedded_leaves_no_vector(stock, monkeypatch):
    catch_up(stock.base)
    embedder = embedder_for(stock.base)
    embed_passages = embedder.embed_passages

    def meanwhile(texts, **options):
        stock.delete("/a/dogs")
        catch_up(stock.base)
        return embed_passages(texts)

    monkeypatch.setattr(embedder, "embed_passages", meanwhile)
    assert embed(stock.base, embedder)
    assert stored_vectors(stock) == 3


def test_it_answers_before_all_is_embedded_and_goes_on_after_a_failure(stock, endpoint, monkeypatch):
    monkeypatch.setattr(vectors, "_STEP_CHUNKS", 1)
    first = ask(stock, "annual", embedding=1e-9)
    assert (len(first.hits), first.unembedded, first.is_complete) == (1, 3, False)
    assert endpoint.passages() == ["Page: Annual leave."]
    working = endpoint.site.routes["/v1/embeddings"]
    for broken, cause in ((503, "answered 503"), (Answer("<html>"), "did not answer with embeddings")):
        endpoint.site.routes["/v1/embeddings"] = broken
        results = ask(stock, "dog")
        assert (len(results.hits), results.mode, results.is_complete) == (1, Mode.WORDS, False)
        assert cause in results.notice
    endpoint.site.routes["/v1/embeddings"] = working
    assert ask(stock, "hound").is_complete
    assert len(endpoint.passages()) == 3
    assert found(stock, "hound holiday", embedded_to=first.embedded_to) == ["/b/leave"]


def test_vectors_are_kept_for_two_models(stock, endpoint):
    counts = []
    for model in ("one", "two", "one", "three", "two", "one"):
        endpoint.use(model)
        assert found(stock, "hound") == ["/a/dogs"]
        counts.append(len(endpoint.passages()))
    assert counts == [4, 4, 0, 4, 0, 4]
    forget(stock.base)
    assert SearchIndex(stock.base).progress() is None
    assert found(stock, "hound") == ["/a/dogs"]


def test_a_connector_shares_the_vectors_and_a_long_text_is_cut_to_fit(stock, endpoint):
    endpoint.longest = 600
    stock.put("/long", "Long", f"<p>An egg. {'And more. ' * 150}</p>")
    (content,) = stock.base.contents.load([stock.document("/long").content_id]).values()
    embedder = embedder_for(stock.base)
    for _ in range(2):
        rows = vectors_of(stock.base, embedder, content, chunks_of(content))
        assert np.allclose(rows, [vector_of("egg")], atol=0.001)
    assert (len(endpoint.passages()), count_unembedded(stock.base, embedder)) == (1, 4)


def test_a_server_embeds_in_the_background_and_again_after_a_restore(stepped, endpoint, website):
    server = stepped()
    pages = {f"/{number}": html(f"Car {number}") for number in range(5)}
    api, base, site = server.api, server.api.knowledge_base(), website({"/": html("Home", *pages), **pages})
    api.post(f"{base}/imports", {"urls": [site.url], "delay": 0})
    server.work()
    reply = api.get(f"{base}/search", q="automobile", mode=" Meaning")
    assert (len(reply["items"]), reply["complete"], reply["weak"], reply["mode"]) == (5, True, False, "meaning")

    store = server.service.store
    forget(store.base(store.catalogue.one().knowledge_base_id))  # A backup holds no index.
    first = api.get(f"{base}/search", q="car", limit=2)
    assert (first["complete"], first["unembedded"], first["next"]) == (False, 6, "2.0")
    server.work()
    rest = api.get(f"{base}/search", q="car", after=first["next"])
    assert (rest["complete"], len({hit["url"] for hit in first["items"] + rest["items"]})) == (True, 5)
    assert api.refusal("GET", f"{base}/search?q=a&after=x").startswith("after:")
    assert api.refusal("GET", f"{base}/search?q=a&mode=x").startswith("mode:")


def test_postgresql_without_pgvector_says_so_and_searches_by_words(postgres, endpoint):
    with Database(postgres.new_database()) as database:
        if not postgres_nearest.obstacle(database):
            pytest.skip("the system's PostgreSQL has pgvector")
        stock = Stock(database)
        stock.put("/dogs", "Dogs", "<p>Walk the dog.</p>")
        results = ask(stock, "dog")
    assert (len(results.hits), results.mode, results.is_complete) == (1, Mode.WORDS, True)
    assert "pgvector" in results.notice
