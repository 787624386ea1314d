import sys

import pytest
from making_documents import drawn, pdf
from websites import Answer, html

from sitewell import limits
from sitewell.extraction import allowance
from sitewell.media import Kind

# The page tree promises a second page, and the file lacks it.
HALF_READABLE = pdf(drawn("The night shift starts at ten.", 72, 700)).replace(b"/Count 1", b"/Count 2")


def test_a_crawl_keeps_tables_and_embedded_files_and_names_unread_pages(website, crawl, output):
    site = website(
        {
            "/": html("Rota", main='<p>See <a href="/rates.csv">the rates</a>.</p><embed src="/rota.pdf">'),
            "/rates.csv": Answer(b"Zone;Price\nNorth;12\n", type="application/octet-stream"),
            "/rota.pdf": Answer(HALF_READABLE, type="application/pdf"),
        }
    )
    assert f"{site.url}rota.pdf: 1 page\n" in crawl(site.url, "--documents").err
    assert sorted(path.suffix for path in (output.root / "documents").rglob("*.*") if path.is_file()) == [
        ".csv",
        ".pdf",
    ]
    assert any("| North | 12 |" in path.read_text() for path in (output.root / "pages").rglob("*.md"))


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_document_has_less_memory_than_its_worker(monkeypatch):
    monkeypatch.setattr(allowance, "on_progress", lambda seconds: None)
    with pytest.raises(MemoryError), allowance.memory_for(Kind.DOCUMENT):
        bytes(limits.DOCUMENT_MEMORY_BYTES + 100 * limits.MB)
