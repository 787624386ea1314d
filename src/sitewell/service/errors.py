"""Requests that are well formed but cannot be granted."""

from typing import ClassVar

from sitewell.errors import SitewellError


class RefusalError(SitewellError):
    status: ClassVar[int]


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404

    def __init__(self, thing: str, field: str | None = None) -> None:
        super().__init__(f"{f'{field}: ' if field else ''}there is no such {thing}")


class ConflictError(RefusalError):
    status = 409


class ExpiredError(RefusalError):
    status = 410


class BusyError(RefusalError):
    status = 429
