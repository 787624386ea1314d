"""Old against new: what an outcome does to a document. No I/O."""

from uuid import uuid4

from sitewell import urls
from sitewell.crawling.outcomes import Failed, Fetched
from sitewell.store.records import Change, Document


def after_fetch(
    known: Document | None, page: Fetched, depth: int, source_id: str | None = None
) -> tuple[Document, Change | None]:
    key = urls.page_key(page.url)
    if known is None or known.gone_at is not None:
        change = Change.ADDED
    elif (known.content_hash, known.key) != (page.content.content_hash, key):
        change = Change.CHANGED
    else:
        # Spellings of one address come and go with the links to it; only a redirect says which is right.
        url = page.url if page.is_moved else known.url
        return known._replace(depth=depth, url=url, error=None, source_id=source_id or known.source_id), None
    document = Document(
        id=known.id if known else uuid4().hex,
        key=key,
        url=page.url,
        title=page.content.title,
        depth=depth,
        content_id=page.content.id,
        content_hash=page.content.content_hash,
        version=known.version + 1 if known else 1,
        fetched_at=page.fetched_at,
        name=known.name if known else None,
        source_id=source_id or (known.source_id if known else None),
    )
    return document, change


def after_failure(known: Document | None, failure: Failed) -> Change | None:
    """Only the site's own word removes a page; an outage leaves it as it was."""
    return Change.GONE if failure.is_gone and known and known.gone_at is None else None
