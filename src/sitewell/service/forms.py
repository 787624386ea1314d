"""What the forms that users send have in common."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from sitewell.deliver.connectors.providers import still_valid
from sitewell.deliver.destinations import snake_keys
from sitewell.errors import UsageError
from sitewell.validation import problems_of

Value = TypeVar("Value")
Model = TypeVar("Model", bound=BaseModel)

LONGEST_SLUG = 63

_PROBLEMS_NAMED = 20


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = Annotated[Value, BeforeValidator(_lowered)]
Slug = AnyCase[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=LONGEST_SLUG)]]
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
    problems = list(problems_of(errors, *within).items())[:_PROBLEMS_NAMED]
    return "; ".join(f"{field or 'the body'}: {problem}" for field, problem in problems)


def merged(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Destinations are merged too, so one sent back as it was shown keeps its secrets."""
    result = dict(stored)
    for name, value in given.items():
        if isinstance(value, dict) and isinstance(stored.get(name), dict):
            fields = snake_keys(value)
            result[name] = merged(still_valid(name, stored[name], fields), fields)
        else:
            result[name] = value
    return result
