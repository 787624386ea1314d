"""The exceptions. Each message is one line that names the cause."""

from enum import StrEnum


class ErrorCode(StrEnum):
    """Why a page or a run failed, for programs. docs/live-sites.md explains each."""

    HTTP = "http"
    NETWORK = "network"
    ROBOTS_UNREADABLE = "robots_unreadable"
    UNREADABLE = "unreadable"
    NEEDS_BROWSER = "needs_browser"
    NOT_READY = "not_ready"
    CUT_SHORT = "cut_short"
    SCRIPT_ERROR = "script_error"
    SIGN_IN = "sign_in"
    CHALLENGE = "challenge"
    MAINTENANCE = "maintenance"
    SAME_ANSWER = "same_answer"
    SOFT_404 = "soft_404"
    OUTDATED = "outdated"
    RETRY_LATER = "retry_later"
    # Of a whole run.
    BROKEN_LINK = "broken_link"
    OUTAGE = "outage"
    SIGNED_OUT = "signed_out"


class SitewellError(Exception):
    """The root of every error that Sitewell raises on purpose."""


class UsageError(SitewellError, ValueError):
    """An argument or option is wrong; nothing was done."""


class OptionError(UsageError):
    """One field of `CrawlOptions` is wrong; each front end names it in its own words."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}"


class StoreError(SitewellError):
    """The database cannot be used just now. Nothing of the transaction was stored."""


class DiskFullError(StoreError):
    """The database has no room to write."""


class EmbeddingError(SitewellError):
    """The embedding model cannot be had or used just now."""


class PageError(SitewellError):
    """One page could not be fetched or read; a crawl records this and goes on."""

    def __init__(self, message: str, status: int | None = None, code: str = ErrorCode.UNREADABLE) -> None:
        super().__init__(message)
        self.status = status
        self.code = code  # An `ErrorCode`, or the `Reason` for which a start URL was skipped.


class SignInError(SitewellError):
    """The site's log-in form did not let Sitewell in. The run cannot go on."""
