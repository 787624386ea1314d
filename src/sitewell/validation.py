"""pydantic's errors in plain words. They never hold a value, which may be a credential."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_TYPE_NAME = re.compile(r"\[|^constrained-|^(body|query|path|str|int|float|bool|Duration)$")
_WORDINGS = {"extra_forbidden": "there is no such field", "missing": "is required"}


def problems_of(errors: Iterable[Mapping[str, Any]], *within: str) -> dict[str, str]:
    """The first problem of each field, by its dotted path."""
    problems: dict[str, str] = {}
    for error in errors:
        # A union adds the name of each type that it tried.
        path = (str(part)[:60] for part in (*within, *error["loc"]) if not _TYPE_NAME.search(str(part)))
        field = ".".join(filter(None, path))
        if field not in problems:
            problems[field] = _worded(error)
        elif error["type"] == "literal_error":
            problems[field] += f", or {error['ctx']['expected']}"
    return problems


def _worded(error: Mapping[str, Any]) -> str:
    problem = _WORDINGS.get(error["type"], error["msg"]).removeprefix("Value error, ")
    return re.sub(r"^(Input|String|List|Tuple) should", "must", problem).partition(", unable to parse")[0]
