"""Lists that come a part at a time."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Query
from pydantic import BaseModel, Field

from sitewell.errors import OptionError
from sitewell.store.records import Document, Entry

Item = TypeVar("Item")
Json = dict[str, Any]

Limit = Annotated[int, Query(ge=1, le=1000)]
After = Annotated[str | None, Query(max_length=5000, description="The `next` of the part before.")]
AfterNumber = Annotated[int, Query(ge=0, lt=2**31, description="The number of the last item that you have.")]


class Listing(BaseModel):
    items: list[Json]
    next: str | None = Field(description="Give it as `after` for the next part. Null after the last.")


def listing(
    found: Sequence[Item], limit: int, cursor: Callable[[Item], object], show: Callable[[Item], Json]
) -> Listing:
    """`found` was asked for with one more than the limit, which tells whether the list goes on."""
    return Listing(items=list(map(show, found[:limit])), next=next_cursor(found, limit, cursor))


def next_cursor(found: Sequence[Item], limit: int, cursor: Callable[[Item], object]) -> str | None:
    return str(cursor(found[limit - 1])) if len(found) > limit else None


def key_cursor(item: Entry | Document) -> str:
    """A page's key, in a form that needs no escaping in a query."""
    return item.key.encode().hex()


def key_of(cursor: str | None) -> str:
    try:
        return bytes.fromhex(cursor or "").decode()
    except ValueError:
        raise OptionError("after", "is not a cursor that this list gave") from None
