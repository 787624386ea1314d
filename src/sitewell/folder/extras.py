"""The files that a crawl writes only when asked: chunks.jsonl, llms.txt and llms-full.txt."""

from collections.abc import Iterator
from hashlib import sha256

from sitewell.folder.folder import Folder, refuse_if_taken
from sitewell.folder.index import index_lines
from sitewell.store.records import Crawl, File
from sitewell.version import VERSION

CHUNKS, LLMS, LLMS_FULL = "chunks.jsonl", "llms.txt", "llms-full.txt"


class Extras:
    """Made before the crawl, so that a file of the user's that is in the way is reported at once."""

    def __init__(self, folder: Folder, *, chunks: bool, llms_txt: bool) -> None:
        self._folder = folder
        self._wanted = [CHUNKS] * chunks + [LLMS, LLMS_FULL] * llms_txt
        self._own_files()

    def write(self, crawl: Crawl) -> None:
        """Those of earlier runs that are not asked for now are removed, as they would go stale."""
        folder, own = self._folder, self._own_files()
        folder.release([file for name, file in own.items() if name not in self._wanted])
        if not self._wanted:
            return
        heading = next(index_lines(folder, crawl, has_files=False))
        signature = self._signature(heading, crawl)
        for name in self._wanted:
            if name not in own or own[name].digest != signature or not folder.disk.holds(name):
                folder.base.files.put([File(name, name)])
                with folder.disk.writing(name) as file:
                    file.writelines(text.encode() for text in self._texts(name, heading, crawl))
                folder.base.files.put([File(name, name, signature)])

    def _own_files(self) -> dict[str, File]:
        own = self._folder.files_of([CHUNKS, LLMS, LLMS_FULL])
        refuse_if_taken(self._folder.disk, *(name for name in self._wanted if name not in own))
        return own

    def _signature(self, heading: str, crawl: Crawl) -> str:
        """Of all that the files are made from."""
        signature = sha256(repr((VERSION, heading, crawl.start_urls)).encode())
        for document in self._folder.base.documents.all():
            signature.update(repr(document).encode())
        return signature.hexdigest()

    def _texts(self, name: str, heading: str, crawl: Crawl) -> Iterator[str]:
        from sitewell.folder import extra_texts  # Most crawls have no use for the chunker.

        if name == CHUNKS:
            return extra_texts.chunk_lines(self._folder.base)
        write = extra_texts.llms_links if name == LLMS else extra_texts.llms_pages
        return write(self._folder.base, heading, crawl.start_urls[0])
