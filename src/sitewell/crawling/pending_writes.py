"""The rows that one batch reads and writes, so that the store is asked once a batch and not once a page."""

from collections.abc import Sequence

from sitewell import urls
from sitewell.crawling.outcomes import Fetched, Outcome
from sitewell.store.documents import Alias
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Crawl, Document, Entry, Event, Reason, State


def stands_for_its_text(entry: Entry) -> bool:
    """Whether a copy of it is a duplicate: it was kept, or the user has it already or wants it gone."""
    return entry.state == State.KEPT or entry.reason in (Reason.BLACKLISTED, Reason.DELETED)


class PendingWrites:
    def __init__(self, base: KnowledgeBase, crawl: Crawl, batch: Sequence[tuple[Entry, Outcome]]) -> None:
        self._base, self._crawl, self._frontier = base, crawl, base.frontier(crawl)
        pages = [(urls.page_key(page.url), page.content) for _, page in batch if isinstance(page, Fetched)]
        keys = {entry.key for entry, _ in batch} | {key for key, _ in pages}
        self.entries = {entry.key: entry for entry in self._frontier.by("key", keys)}
        self.documents = {document.key: document for document in base.documents.by("key", keys)}
        self.exclusions = dict(base.exclusions.by("key", keys))
        self.events: list[Event] = []
        self.twins: dict[str, Entry] = {}  # By fingerprint: the kept page with that text, or else the first.
        for entry in self._frontier.by("fingerprint", {content.fingerprint for _, content in pages}):
            self._note_twin(entry)
        new_titles = {content.title for key, content in pages if key not in self.documents}
        self._unchecked = base.documents.unchecked_by_title(crawl.id, new_titles)
        self._changed_entries: dict[str, Entry] = {}
        self._changed_documents: dict[str, Document] = {}
        self._deleted: list[str] = []
        self._aliases: dict[str, str] = {}

    def is_title_unchecked(self, title: str) -> bool:
        """Whether a live document with this title has yet to be settled by the crawl."""
        return any(key not in self._changed_entries for key in self._unchecked.get(title, ()))

    def put(self, entry: Entry) -> None:
        self.entries[entry.key] = self._changed_entries[entry.key] = entry
        self._note_twin(entry)

    def save(self, document: Document, old: Document | None) -> None:
        if old:
            del self.documents[old.key]
        self.documents[document.key] = self._changed_documents[document.id] = document

    def delete(self, document: Document) -> None:
        del self.documents[document.key]
        self._changed_documents.pop(document.id, None)
        self._deleted.append(document.id)
        self.events.append(Event.of_removal(document, Change.DELETED))

    def alias(self, key: str, target_key: str) -> None:
        self._aliases[key] = target_key

    def write(self) -> None:
        self._frontier.put(self._changed_entries.values())
        self._base.documents.remove_by("id", self._deleted)
        self._base.documents.put(self._changed_documents.values())
        self._base.aliases.put(map(Alias._make, self._aliases.items()))
        self._base.events.append(self._crawl.id, self.events)

    def _note_twin(self, entry: Entry) -> None:
        if entry.fingerprint and (stands_for_its_text(entry) or entry.fingerprint not in self.twins):
            self.twins[entry.fingerprint] = entry
