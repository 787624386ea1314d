"""The files that a folder holds only when asked: chunks.jsonl, llms.txt and llms-full.txt."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from urllib.parse import unquote

from sitewell import urls
from sitewell.folder.folder import CHUNKS, LLMS, Folder
from sitewell.folder.index import title_of
from sitewell.markdown_links import as_label, as_target
from sitewell.page import Content
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document

_BATCH = 50
_LONGEST_NOTE = 300
_ODD_LINE_END = re.compile("[\x85\u2028\u2029]")  # JSON allows them, but some readers split lines there.


def extra_file(name: str, folder: Folder, crawl: Crawl) -> Iterator[bytes]:
    if name == CHUNKS:
        return map(str.encode, _chunk_lines(folder.base))
    write = _llms_links if name == LLMS else _llms_pages
    return map(str.encode, write(folder.base, f"# {as_label(title_of(folder, crawl))}\n\n", crawl.start_urls[0]))


def _chunk_lines(base: KnowledgeBase) -> Iterator[str]:
    from sitewell.search.chunking.chunks import chunk_entries  # Most crawls have no use for the chunker.

    for document, content in _with_content(base, _live(base)):
        for entry in chunk_entries(document, content, is_for_a_file=True):
            line = json.dumps(entry, ensure_ascii=False)
            yield (line if line.isascii() else _ODD_LINE_END.sub(lambda odd: f"\\u{ord(odd[0]):04x}", line)) + "\n"


def _llms_links(base: KnowledgeBase, heading: str, start_url: str) -> Iterator[str]:
    """In the llms.txt format, with a section for each of the site's top folders."""
    yield _opening(base, heading, start_url)
    root = _shared_folder(base)

    def folder_of(document: Document) -> str:
        name, slash, _ = document.key.removeprefix(root).partition("?")[0].partition("/")
        return name if slash else ""

    in_order = chain((each for each in _live(base) if not folder_of(each)), filter(folder_of, _live(base)))
    for folder, pages in groupby(_with_content(base, in_order), lambda page: folder_of(page[0])):
        yield f"\n## {as_label(unquote(folder)) or 'Pages'}\n\n"
        for document, content in pages:
            note = f": {as_label(content.description[:_LONGEST_NOTE])}" if content.description else ""
            yield f"- [{as_label(document.citation)}]({as_target(document.url)}){note}\n"


def _llms_pages(base: KnowledgeBase, heading: str, start_url: str) -> Iterator[str]:
    yield _opening(base, heading, start_url)
    for document, content in _with_content(base, _live(base)):
        title = f"# {as_label(document.citation)}"
        yield f"\n---\n\n{title}\n\nSource: <{as_target(document.url)}>\n\n"
        yield content.markdown.removeprefix(f"{title}\n\n") + "\n"


def _opening(base: KnowledgeBase, heading: str, start_url: str) -> str:
    start_pages = _with_content(base, base.documents.by("key", [urls.page_key(start_url)]))
    summary = next((as_label(content.description) for _, content in start_pages if content.description), None)
    return f"{heading}> {summary or f'The pages of <{as_target(urls.page_address(start_url))}>.'}\n"


def _shared_folder(base: KnowledgeBase) -> str:
    documents = _live(base)
    shared = next((first.key.partition("?")[0].rpartition("/")[0] for first in documents), "")
    for document in documents:
        while shared and not document.key.startswith(f"{shared}/"):
            shared = shared.rpartition("/")[0]
    return f"{shared}/"


def _live(base: KnowledgeBase) -> Iterator[Document]:
    return (document for document in base.documents.all() if document.gone_at is None)


def _with_content(base: KnowledgeBase, documents: Iterable[Document]) -> Iterator[tuple[Document, Content]]:
    for batch in parts(documents, _BATCH):
        contents = base.contents.load(document.content_id for document in batch)
        yield from ((document, contents[document.content_id]) for document in batch)
