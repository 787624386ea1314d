"""The PDF and Office files that pages were read from."""

from collections.abc import Iterable

from sitewell.folder import names
from sitewell.folder.folder import Folder
from sitewell.store.records import Document

# Member names stand uncompressed in a zip archive.
_SUFFIXES = {b"word/document": ".docx", b"ppt/presentation": ".pptx", b"xl/workbook": ".xlsx"}


def original_owner(document_id: str) -> str:
    return f"original {document_id}"


def save_originals(folder: Folder, documents: Iterable[Document]) -> dict[str, str]:
    """The path of each, by document id."""
    by_content = {document.content_id: document for document in documents}
    paths = {}
    for content_id, data in folder.base.contents.originals(by_content):
        document = by_content[content_id]
        owner = original_owner(document.id)
        marks = _SUFFIXES.items() if data.startswith(b"PK") else ()
        suffix = next((suffix for mark, suffix in marks if mark in data), ".pdf")
        folder.claim({owner: (names.asset_path("documents", document.url), suffix, document.key)})
        paths[document.id] = folder.files_of([owner])[owner].path
        folder.disk.write(paths[document.id], data)
    return paths
