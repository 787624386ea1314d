"""What the forms that users send have in common."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from sitewell.deliver.destinations import snake_keys
from sitewell.errors import UsageError

Value = TypeVar("Value")
Model = TypeVar("Model", bound=BaseModel)

_PROBLEMS_NAMED = 20
_TYPE_NAME = re.compile(r"\[|^constrained-|^(body|query|path|str|int|float|bool|Duration)$")


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = Annotated[Value, BeforeValidator(_lowered)]
Name = Annotated[str, Field(min_length=1, max_length=300)]


class Form(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)


class CamelForm(Form):
    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True)


def read(form: type[Model], field: str, fields: object) -> Model:
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        raise UsageError(described(error.errors(), field)) from None


def described(errors: Iterable[Mapping[str, Any]], *within: str) -> str:
    """Names each field that is wrong, but never its value, which may be a credential."""
    problems: dict[str, str] = {}
    for error in errors:
        # A union adds the name of each type that it tried.
        path = (str(part)[:60] for part in (*within, *error["loc"]) if not _TYPE_NAME.search(str(part)))
        problem = "there is no such field" if error["type"] == "extra_forbidden" else error["msg"]
        problem = re.sub(r"^(Input|String|List|Tuple) should", "must", problem.removeprefix("Value error, "))
        problems.setdefault(
            ".".join(filter(None, path)) or "the body", problem.replace("Field required", "is required")
        )
    return "; ".join(f"{field}: {problem}" for field, problem in list(problems.items())[:_PROBLEMS_NAMED])


def merged(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Destinations are merged too, so one sent back as it was shown keeps its secrets."""
    result = dict(stored)
    for name, value in given.items():
        is_nested = isinstance(value, dict) and isinstance(stored.get(name), dict)
        result[name] = merged(stored[name], snake_keys(value)) if is_nested else value
    return result
