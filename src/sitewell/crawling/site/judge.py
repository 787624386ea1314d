"""Old against new: what an outcome does to a document. No I/O."""

from enum import Enum, auto
from typing import NamedTuple
from uuid import uuid4

from sitewell import limits, urls
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, why_no_page
from sitewell.errors import ErrorCode
from sitewell.store.records import Change, Document, Holding

_OUTDATED = "the page has changed, but its text comes from another source, which has not been updated since"


class Right(Enum):
    """How far a source's word counts for a document."""

    OWN = auto()  # The document shows its text.
    SHARE = auto()  # It reads the page as the owner does, so it may keep the text current.
    WITNESS = auto()  # It sees the same site with other settings: it can tell that a page is gone or has changed.
    NONE = auto()


class Circumstances(NamedTuple):
    source_id: str
    depth: int
    now: float
    right: Right = Right.OWN
    site_answers: bool = False  # Other pages of the site came through in this run.
    is_outage: bool = False
    has_new_anchors: bool = False
    is_news: bool = False  # The page is not as this source last read it, and the document has not changed since.


class Verdict(NamedTuple):
    document: Document | None  # As it is to be.
    change: Change | None = None


def right_of(reading: Holding | None, owner: Holding | None) -> Right:
    """`reading` is how a source reads the page, or None if it does not hold it."""
    if reading is None:
        return Right.NONE
    if owner is None or owner.source_id == reading.source_id or rank(reading) > rank(owner):
        return Right.OWN
    if reading.recipe == owner.recipe:
        return Right.SHARE
    return Right.NONE if reading.is_signed_in or owner.is_signed_in else Right.WITNESS


def rank(holding: Holding) -> tuple[bool, bool, int]:
    """Signed in comes first, then a page that the user chose, then the nearest start URL."""
    return holding.is_signed_in, holding.is_chosen, -holding.depth


def judge(known: Document | None, outcome: Outcome, given: Circumstances) -> Verdict:
    if known is None:
        return _new_version(None, outcome, given) if isinstance(outcome, Fetched) else Verdict(None)
    if given.right is Right.NONE or _is_overtaken(known, outcome, given.now):
        return Verdict(known)
    match outcome:
        case Fetched() if known.gone_at is not None:
            return _new_version(known, outcome, given._replace(right=Right.OWN))
        case Fetched() if given.right is Right.WITNESS:
            return Verdict(known._replace(error=_OUTDATED, reason=ErrorCode.OUTDATED) if given.is_news else known)
        case Fetched():
            return _after_fetch(known, outcome, given)
        case _ if known.gone_at is not None:
            return Verdict(known)
        case Skipped():
            return _gone(known, outcome.reason, why_no_page(outcome.reason, outcome.detail), given)
    return _after_failure(known, outcome, given)


def _is_overtaken(known: Document, outcome: Outcome, now: float) -> bool:
    """A quicker run has asked since. A time in the future is only a clock that was wrong."""
    return 0 < outcome.checked_at < max(known.checked_at, known.gone_at or 0) <= now


def _after_fetch(known: Document, page: Fetched, given: Circumstances) -> Verdict:
    is_same = (known.content_hash, known.key) == (page.content.content_hash, urls.page_key(page.url))
    if given.has_new_anchors or not is_same:
        return _new_version(known, page, given)
    is_owner = given.right is Right.OWN
    confirmed = known._replace(
        # Spellings of one address come and go with the links to it; only a redirect says which is right.
        url=page.url if page.is_moved else known.url,
        depth=given.depth if is_owner else known.depth,
        source_id=given.source_id if is_owner else known.source_id,
        checked_at=page.checked_at or page.fetched_at,
        error=None,
        reason=None,
        failing_since=None,
    )
    return Verdict(confirmed)


def _new_version(known: Document | None, page: Fetched, given: Circumstances) -> Verdict:
    is_borrowed = known is not None and given.right is not Right.OWN
    document = Document(
        id=known.id if known else uuid4().hex,
        key=urls.page_key(page.url),
        url=page.url,
        title=page.content.title,
        depth=known.depth if known and is_borrowed else given.depth,
        content_id=page.content.id,
        content_hash=page.content.content_hash,
        version=known.version + 1 if known else 1,
        fetched_at=page.fetched_at,
        checked_at=page.checked_at or page.fetched_at,
        name=known.name if known else None,
        source_id=known.source_id if known and is_borrowed else given.source_id,
    )
    return Verdict(document, Change.CHANGED if known and known.gone_at is None else Change.ADDED)


def _after_failure(known: Document, failure: Failed, given: Circumstances) -> Verdict:
    """Only the site's own word removes a page at once."""
    if failure.is_gone and not given.is_outage:
        return _gone(known, failure.code, failure.error, given)
    if given.right is Right.WITNESS:
        return Verdict(known)
    stale = known._replace(error=failure.error, reason=failure.code)
    if given.is_outage or not given.site_answers:
        return Verdict(stale)
    if failure.code == ErrorCode.SOFT_404:
        return _gone(known, failure.code, failure.error, given)
    since = known.failing_since or given.now
    if given.now - since >= limits.FAILING_SECONDS:
        return _gone(known, failure.code, f"it has failed for a week: {failure.error}", given)
    return Verdict(stale._replace(failing_since=since))


def _gone(known: Document, reason: str, error: str, given: Circumstances) -> Verdict:
    return Verdict(known._replace(gone_at=given.now, reason=reason, error=error, failing_since=None), Change.GONE)
