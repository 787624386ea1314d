"""The PDF and Office files that pages were read from."""

from collections.abc import Iterable

from sitewell.folder import names
from sitewell.folder.folder import Folder
from sitewell.media import document_format
from sitewell.store.records import Document


def original_owner(document_id: str) -> str:
    return f"original {document_id}"


def save_originals(folder: Folder, documents: Iterable[Document]) -> dict[str, str]:
    """The path of each, by document id."""
    by_content = {document.content_id: document for document in documents}
    paths = {}
    for content_id, data in folder.base.contents.originals(by_content):
        document = by_content[content_id]
        owner = original_owner(document.id)
        suffix = f".{document_format(data)}"
        folder.claim({owner: (names.asset_path("documents", document.url), suffix, document.key)})
        paths[document.id] = folder.files_of([owner])[owner].path
        folder.disk.write(paths[document.id], data)
    return paths
