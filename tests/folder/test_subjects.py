"""--subject and the filter command."""

import pytest
from commands import Output
from websites import html

import sitewell
from sitewell.crawling.relevance import THRESHOLD, Subject

FILLER = "Nothing of note happens in this sentence. " * 40


@pytest.fixture
def site(website):
    return website(
        {
            "/": html("Widgetry 4.2 Documentation", "/tour", "/queues/"),
            "/tour": html("A tour", "/limits", text=f"{FILLER} There is also a queue."),
            "/queues/": html(
                "Overview", main='<h1>Overview</h1><p>See <a href="/limits">a</a>, <a href="/tour">b</a>.'
            ),
            "/limits": html("Queue limits"),
        }
    )


def test_a_narrow_subject_keeps_its_pages_and_walks_through_the_rest(site, crawl, output):
    crawl(site, "--subject", "Widgetry queues")
    assert set(output.pages) == {"/queues/", "/limits"}
    assert output.skipped == {"/": "subject", "/tour": "subject"}
    assert output.text("index.md").startswith("# Widgetry queues Documentation")


def test_a_subject_that_names_the_site_keeps_all_of_it(site, crawl, output):
    crawl(site, "--subject", " WIDGETRY ")
    assert len(output.pages) == 4


def test_filter_writes_a_complete_folder_and_can_be_run_again(site, crawl, command, output, tmp_path):
    crawl(site)
    part = Output(tmp_path / "part")
    assert command("filter", "--input", output.root, "--subject", "queue", "--output", part.root).status == 0
    assert part.readers_files() == [
        "content.json",
        "index.md",
        "metadata.json",
        "pages/limits.md",
        "pages/queues/index.md",
    ]
    assert f"[a](../limits.md), [b]({site.url}tour)" in part.text("pages/queues/index.md")
    command("filter", "--input", output.root, "--subject", "tour", "--output", part.root)
    assert list(part.pages) == ["/tour"]
    command("filter", "--input", output.root, "--subject", "tour", "--output", part.root, "--threshold", "0")
    assert len(part.pages) == 4


def test_filter_never_overwrites_a_crawl(site, crawl, command, output, tmp_path):
    crawl(site)
    command("filter", "--input", output.root, "--subject", "queue", "--output", tmp_path / "part")
    assert command("filter", "--input", tmp_path / "part", "--subject", "queue", "--output", output.root).status == 2
    assert len(output.pages) == 4


def test_a_filter_that_keeps_nothing_changes_nothing(site, crawl, command, output, tmp_path):
    crawl(site)
    part, arguments = Output(tmp_path / "part"), ("filter", "--input", output.root, "--output", tmp_path / "part")
    assert command(*arguments, "--subject", "zzzz").status == 1
    assert not part.root.exists()
    command(*arguments, "--subject", "queue")
    before = part.stamps()
    assert "pages/limits.md" in before
    assert "the best scores 0." in command(*arguments, "--subject", "sentence", "--threshold", "0.9").err
    assert part.stamps() == before


@pytest.mark.parametrize(("title", "is_about"), [("Index of Q", False), ("Queues", True)])
def test_a_list_of_links_is_about_what_its_title_says(title, is_about):
    links = "".join(f'<li><a href="/{number}">wait{number}() (in module queues)</a>' for number in range(40))
    content = sitewell.extract(html(title, main=f"<h1>{title}</h1><ul>{links}</ul>"), url="http://example.test/")
    assert "queues" in content.text
    assert (Subject("queues").relevance(content, "http://example.test/page") >= THRESHOLD) is is_about


@pytest.mark.parametrize(
    ("subject", "title", "is_about"),
    [
        ("C++", "Using C++", True),
        ("C++", "Using C", False),
        ("cafe", "Le Café", True),
        ("設定", "初期設定の方法", True),
        ("log", "The catalog", False),
        ("AWS Provider", "Azure Provider", False),
    ],
)
def test_relevance(subject, title, is_about):
    relevance = Subject(subject).relevance(sitewell.extract(html(title)), "http://example.test/page")
    assert 0 <= relevance <= 1
    assert (relevance >= THRESHOLD) is is_about


@pytest.mark.parametrize(
    ("subject", "title", "is_kept"),
    [
        ("policy", "Policies", True),
        ("logging", "Logs", True),
        ("configure", "Configuration", True),
        ("python", "Python3", True),
        ("数据库", "安装数据库服务器", True),
        ("general", "Generators", False),
        ("log", "Logic", False),
        ("c", "C++", False),
    ],
)
def test_a_subject_is_found_in_its_other_forms_and_not_in_other_words(subject, title, is_kept):
    relevance = Subject(subject).relevance(sitewell.extract(html(title)), "https://example.test/a")
    assert (relevance >= THRESHOLD) == is_kept
