"""The flags of `CrawlOptions`, made from its fields."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from sitewell.options import CrawlOptions, Group, Tag, described, tagged

WHOLE_SITE: dict[str, Any] = {"depth": None, "max_pages": None, "delay": "auto"}
PASSWORD_VARIABLE = "SITEWELL_LOGIN_PASSWORD"

_LOGIN = {"login.url": "--login-url", "login.username": "--login-user", "login.password": PASSWORD_VARIABLE}
_FILE: dict[str, Any] = {"type": Path, "metavar": "FILE"}
_NUMBERS = {int: ("N", "a whole number"), float: ("SECONDS", "a number such as 0.5")}


def flag_for(field: str) -> str:
    option = described().get(field)
    return _LOGIN.get(field) or (option and option.flag) or f"--{field.replace('_', '-')}"


def add_flags(parser: ArgumentParser, groups: Iterable[Group], defaults: Mapping[str, Any]) -> None:
    """`defaults` are the command's own. A flag that is not given is left out of the arguments."""
    parser.set_defaults(option_defaults=defaults)
    for group in groups:
        rendering = (name for name in tagged(Tag.RENDERS) if described()[name].group)
        implied = f"These imply --render-js: {', '.join(map(flag_for, rendering))}."
        section = parser.add_argument_group(group, implied if group is Group.BROWSER else None)
        if group is Group.PAGES:
            section.add_argument(
                "--all", action="store_true", help="short for --depth none --max-pages none --delay auto"
            )
        for name, option in described().items():
            if option.group is group and name == "login":
                section.add_argument(_LOGIN["login.url"], metavar="URL", help="the page that has the log-in form")
                section.add_argument(
                    _LOGIN["login.username"], metavar="NAME", help=f"the password comes from {PASSWORD_VARIABLE}"
                )
            elif option.group is group:
                field = CrawlOptions.model_fields[name]
                details = _FILE if option.tags & Tag.FILE else _details(field.annotation, option.metavar)
                meaning = option.help + _default_shown(defaults.get(name, field.default), name in defaults)
                section.add_argument(flag_for(name), dest=name, help=meaning, **details)


def _details(annotation: Any, metavar: str | None) -> dict[str, Any]:
    kinds = list(_kinds(annotation))
    words = [kind for kind in kinds if isinstance(kind, str)]
    if bool in kinds:
        return {"action": BooleanOptionalAction}
    if tuple in kinds or dict in kinds:
        return {"action": "append", "metavar": metavar}
    number = next((kind for kind in kinds if kind in _NUMBERS), None)
    if number is None:
        return {"metavar": metavar or "|".join(words)}
    words += ["none"] * (NoneType in kinds)
    return {"type": partial(_number, number, words), "metavar": "|".join([metavar or _NUMBERS[number][0], *words])}


def _kinds(annotation: Any) -> Iterator[Any]:
    """The types and the literal words that a field takes."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from parts
    elif origin in (Annotated, Union, UnionType):
        for part in parts[:1] if origin is Annotated else parts:
            yield from _kinds(part)
    else:
        yield origin or annotation


def _number(kind: type, words: list[str], text: str) -> object:
    word = text.strip().lower()
    if word in words:
        return None if word == "none" else word
    try:
        return kind(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not {' or '.join([_NUMBERS[kind][1], *words])}") from None


def _default_shown(default: object, is_the_commands: bool) -> str:
    if default is True:
        return " (default)"
    return f" (default {'none' if default is None else default})" if default or is_the_commands else ""
