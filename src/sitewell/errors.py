"""The exceptions. Each message is one line that names the cause."""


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


class PageError(SitewellError):
    """One page could not be fetched or read; a crawl records this and goes on."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
