"""Real models from the hub. No other test of search loads one."""

import json
from pathlib import Path

import pytest
from commands import missing
from stocking import Stock
from websites import html

from sitewell.errors import EmbeddingError
from sitewell.search.vectors import models
from sitewell.store.database import Database

PAGES = {
    "/leave": html("Annual leave", text="Every employee gets 27 days of paid leave. Ask your manager first."),
    "/lost": html("Stolen equipment", text="Report a missing notebook or phone to the security desk within an hour."),
    "/costs": html("Reimbursement", text="Business costs are paid back with the next payroll. Upload the receipts."),
    "/wifi": html("Guest network", text="Reception prints a voucher for visitors, which is valid for one day."),
}


@pytest.fixture
def model(monkeypatch):
    monkeypatch.delenv("SITEWELL_EMBEDDING_MODEL")
    try:
        return models.load_embedder()
    except EmbeddingError as error:
        missing(str(error))


@pytest.fixture
def search(website, crawl, command, output):
    crawl(website({"/": html("Handbook", *PAGES), **PAGES}))
    return lambda *arguments: command("search", "--input", output.root, *arguments)


def test_a_paraphrase_with_a_typo_is_answered(model, search, command, output):
    for question, title in {
        "how much vacaton do I get": "Annual leave",
        "somebody took my latpop": "Stolen equipment",
        "where do I send my reciepts to get my money": "Reimbursement",
    }.items():
        assert search(question).out.startswith(f"1. {title}\n")
    assert all(hit["weak"] for hit in json.loads(search("who won the world cup in one day", "--json").out))
    assert command("embed", "--input", output.root).err == "Every chunk is embedded already.\n"


def test_a_folder_and_safetensors_give_the_same_model(model, monkeypatch):
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", str(models._from_hub(model.name)))
    assert models.load_embedder().identity == model.identity
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
    monkeypatch.setattr("sitewell.search.vectors.local.WEIGHTS", ("model.safetensors",))
    text = "Restore the backup before you upgrade."
    assert models.load_embedder().embed_passages([text])[0] @ model.embed_query(text) > 0.97


@pytest.mark.parametrize(("name", "cause"), [("./nowhere", "is not a folder"), (Path(__file__).parent, "tokenizer")])
def test_without_a_model_it_searches_by_words_and_says_why(search, command, output, monkeypatch, name, cause):
    monkeypatch.setenv("SITEWELL_EMBEDDING_MODEL", str(name))
    ended = search("voucher")
    assert (ended.status, ended.out[:16]) == (0, "1. Guest network")
    assert ended.err.startswith("Searched by words only")
    assert cause in ended.err
    assert command("embed", "--input", output.root).status == 1


def test_the_default_follows_the_language_of_the_pages(tmp_path, monkeypatch):
    monkeypatch.delenv("SITEWELL_EMBEDDING_MODEL")
    monkeypatch.setattr(models, "_loaded", lambda name, seconds: name)
    with Database(tmp_path / "sitewell.db") as database:
        stock = Stock(database)
        for language, expected in (("en-GB", models.ENGLISH_MODEL), ("de", models.MULTILINGUAL_MODEL)):
            stock.put("/", "Home", f"<p>In {language}.</p>", language)
            stock.hits("home")
            assert models.embedder_for(stock.base) == expected
