"""What a query finds, on both databases."""

import pytest
from stocking import Stock

from sitewell.search import hits
from sitewell.search.words import retrieval

PAGES = {
    "/tasks": "<p><code>asyncio.gather</code> runs awaitables at once.</p>",
    "/harvest": "<p>Gather what you gather. Nothing to do with asyncio. Max has pages.</p>",
    "/flags": "<p>Give <code>--max-pages</code> a number.</p>",
    "/cpp": "<p>Bindings for C++ exist.</p>",
    "/c": "<p>Bindings for C exist.</p>",
    "/csharp": "<p>Bindings for C# exist.</p>",
    "/dump": "<p>Call pg_dump or readAllBytes.</p>",
    "/json": "<p>The operator <code>-&gt;&gt;</code> gives text.</p>",
    "/cafe": "<p>Le Café de la Straße à Łódź.</p>",
    "/zh": "<p>如何安装数据库服务器，使用Docker部署。</p>",
    "/ja": "<p>東京でデータベースを設定します。猫もいます。</p>",
    "/ko": "<p>데이터베이스를 설치합니다.</p>",
    "/ru": "<p>Установка сервера.</p>",
    "/hi": "<p>हिन्दी में खोज</p>",
    "/backups": "<p>Restoring backups needs the stored copies.</p>",
    "/chatter": "<p>How do I do what I do? How do you? To be or not to be.</p>",
}
FIRST = {
    "asyncio.gather": "/tasks",
    "asyncio.gather()": "/tasks",
    "--max-pages": "/flags",
    "C++": "/cpp",
    "c#": "/csharp",
    "C": "/c",
    "PG_DUMP": "/dump",
    "readallbytes": "/dump",
    "read bytes": "/dump",
    "->>": "/json",
    "cafe": "/cafe",
    "CAFE\u0301": "/cafe",
    "strasse lodz": "/cafe",
    "数据库": "/zh",
    "怎么安装服务器？": "/zh",
    "docker": "/zh",
    "データベース": "/ja",
    "ﾃﾞｰﾀﾍﾞｰｽ": "/ja",
    "猫": "/ja",
    "데이터베이스": "/ko",
    "УСТАНОВКА": "/ru",
    "हिन्दी": "/hi",
    "How do I restore a backup?": "/backups",
    "copy": "/backups",
    "to be or not to be": "/chatter",
    "backups xyzzy": "/backups",
}
ODD = ['"', "'", "a AND", "NEAR(a b", "body:x", "*", "^", "a & !b | (", "x:*", "\\", "%s :id $1 ?", "\0", "\ud800", "_"]


@pytest.fixture
def stock(database):
    return Stock(database)


def test_each_kind_of_query_finds_its_page_and_none_is_an_error(stock):
    for number, (path, html) in enumerate(PAGES.items()):
        stock.put(path, f"Page {number}", html)
    assert {query: stock.found(query)[:1] for query in FIRST} == {query: [path] for query, path in FIRST.items()}
    for query in (*ODD, "", "x" * 5000, "数" * 5000, " ".join(f"w{number}" for number in range(900))):
        stock.found(query)
        assert "/tasks" in stock.found(f"awaitables {query}")


def test_titles_and_headings_weigh_more_and_lists_of_links_less(stock):
    links = "".join(f'<li><a href="/{number}">Replication {number}</a></li>' for number in range(6))
    stock.put("/links", "Contents", f"<ul>{links}</ul>")
    stock.put("/body", "Notes", "<p>Some words on replication and other things.</p>")
    stock.put("/heading", "Servers", '<h2 id="r">Replication</h2><p>Some words on other things.</p>')
    stock.put("/title", "Replication", "<p>Some words on other things.</p>")
    assert stock.found("replication") == ["/title", "/heading#r", "/body", "/links"]
    scores = [hit.score for hit in stock.hits("replication")]
    assert scores == sorted(scores, reverse=True)


def test_a_definition_comes_before_its_mentions(stock):
    added = '<h2 id="added">added</h2><p>What List.add has appended.</p>'
    stock.put("/news", "News", "<p><code>List.add</code> is faster. Use <code>List.add</code>.</p>")
    stock.put("/list", "Interface List", '<p>Ordered.</p><h2 id="add">add</h2><p>Appends an element.</p>' + added)
    stock.put("/set", "Interface Set", '<p>Unordered.</p><h2 id="add">add</h2><p>Includes an element.</p>')
    assert stock.found("List.add")[0] == "/list#add"


def test_one_page_does_not_crowd_out_the_others(stock):
    stock.put("/long", "Long", "".join(f"<h2>Part {number}</h2><p>Vacuum, vacuum.</p>" for number in range(30)))
    stock.put("/short", "Short", "<p>It mentions vacuum among other words.</p>")
    assert "/short" in stock.found("vacuum")
    assert len(stock.found("vacuum", limit=50)) == 31


def test_words_that_are_everywhere_still_find_the_best_page(stock, monkeypatch):
    monkeypatch.setattr(retrieval, "_RANKED_ROWS", 4)
    stock.put("/many", "Many", "".join(f"<h2>Part {number}</h2><p>A string, a list.</p>" for number in range(30)))
    stock.put("/string", "String", "<p>Characters.</p>")
    stock.put("/both", "String list", "<p>Rare.</p>")
    assert stock.found("string")[0] == "/string"
    assert stock.found("string list")[0] == "/both"
    assert len(stock.found("string", limit=20)) == 20


def test_a_page_is_stemmed_in_its_own_language(stock):
    stock.put("/de", "Eins", "<p>Die Häuser und ihre Einstellungen.</p>", "de-AT")
    stock.put("/fr", "Deux", "<p>Les bibliothèques installées.</p>", "FR")
    stock.put("/ru", "Три", "<p>Установка новых серверов.</p>", "ru")
    stock.put("/en", "Four", "<p>Restoring copies.</p>")
    stock.put("/guessed", "Fünf", "<p>Das ist nicht für die Kinder, und es wird auch mit dem Wetter gehen.</p>", "en")
    first = {"Haus": "/de", "einstellung": "/de", "installer": "/fr", "новый": "/ru", "copy": "/en", "Kind": "/guessed"}
    assert {query: stock.found(query) for query in first} == {query: [path] for query, path in first.items()}


def test_typos_are_forgiven_but_names_are_not_altered(stock):
    stock.put("/restore", "Notes", "<p>Restoring a database needs pg_dump. Pick one. Установка.</p>")
    for typo in ("restorign", "databse", "dattabase", "Databaze", "утсановка"):
        assert stock.found(f"how is the {typo}?") == ["/restore"], typo
    assert stock.found("sick") == stock.found("--databse") == stock.found("databse()") == []


def test_a_name_that_the_user_gave_is_searched(stock):
    stock.put("/scan", "Scan 17", "<p>Twenty days.</p>")
    stock.base.documents.put([stock.document("/scan")._replace(name="Holiday rules")])
    assert stock.found("holidays") == stock.found("scan") == ["/scan"]


def test_the_order_does_not_depend_on_how_many_are_asked_for(stock, monkeypatch):
    monkeypatch.setattr(hits, "_ROUNDS", ((6, 6), (100, 100)))
    for page in range(5):
        parts = (f"<h2>Part {number}</h2><p>{'Vacuum. ' * (1 + number * page % 5)}</p>" for number in range(4))
        stock.put(f"/{page}", f"Page {page}", "".join(parts))
    whole = stock.hits("vacuum", 30)
    assert len(set(whole)) == 20
    assert all(stock.hits("vacuum", limit) == whole[:limit] for limit in (1, 6, 7, 12))


def test_a_hit_cites_its_entry_or_else_its_first_words(stock):
    entry = '<dl><dt id="zip">zip(*iterables)</dt><dd><p>Pairs items.</p></dd></dl>'
    plain = "<h3>Odd</h3><ol><li>Re-run <b>make</b>, then rest &amp; wait for the whole night.</li></ol>"
    stock.put("/f", "Functions", f'<p>Opening.</p><h2>Bare</h2><p>Unlinked.</p><h2 id="all">All</h2>{entry}{plain}')
    cited = [stock.hits(query)[0].url.partition("/f")[2] for query in ("opening", "zip", "unlinked", "night")]
    words = "Re%2Drun%20make%2C%20then%20rest%20%26%20wait%20for%20the"
    assert cited == ["", "#zip", "#:~:text=Unlinked.", f"#all:~:text={words}"]
