"""A TOML file with the flags' names. Each entry is read as its flag would be."""

import os
import re
import tomllib
from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from sitewell.errors import UsageError
from sitewell.text_files import read_text

# Those that have no flag, as it would show in the list of processes.
_ONLY_HERE = ("login_password", "basic_auth")
_PAIRS = {"cookies": "=", "headers": ": ", "tokens": "="}
_MAY_NAME_A_VARIABLE = (*_ONLY_HERE, *_PAIRS, "proxy", "login_user", "url")
_PATHS = ("output", "url_file", "cookie_file", "ca_file", "client_cert")
_OTHER_NAMES = {"urls": "url", "start-urls": "url"}
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_config(path: Path, parser: ArgumentParser) -> Namespace:
    """`parser` is that of `crawl`. Paths count from the file's own folder, as a job may run in any."""
    text, arguments = read_text(path), Namespace()
    try:
        if "\ufffd" in text:
            raise UsageError("it is in an unknown encoding; save it as UTF-8")
        for key, value in tomllib.loads(text).items():
            try:
                _read_entry(
                    "-".join(re.split(r"[\s_-]+", key.lower())).strip("-"), value, path.parent, parser, arguments
                )
            except UsageError as error:
                raise UsageError(f"{key}: {error}") from None
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    except RecursionError:
        raise UsageError(f"{path}: it is nested too deeply") from None
    return arguments


def _read_entry(name: str, value: Any, folder: Path, parser: ArgumentParser, arguments: Namespace) -> None:
    action, flag = _action_for(_OTHER_NAMES.get(name, name), parser)
    dest = action.dest if action else name.replace("-", "_")
    if dest in arguments:
        raise UsageError("it is given twice")
    if action is None:
        if dest not in _ONLY_HERE:
            raise UsageError("there is no such option; the names are those of sitewell crawl --help")
        setattr(arguments, dest, _text(dest, value, folder))
    elif action.nargs == 0:
        is_on = _SWITCHES.get(str(value).strip().lower())
        if is_on is None:
            raise UsageError("must be true or false")
        if is_on or isinstance(action, BooleanOptionalAction):
            setattr(arguments, dest, is_on != flag.startswith("--no-"))
    else:
        setattr(arguments, dest, _parsed(flag, dest, _texts(dest, value, folder), parser))


def _action_for(name: str, parser: ArgumentParser) -> tuple[Action | None, str]:
    """The library's name for an option does as well."""
    for action in parser._actions:
        flags = action.option_strings
        if flags and action.dest not in ("help", "config"):
            if f"--{name}" in flags:
                return action, f"--{name}"
            if name == action.dest.replace("_", "-"):
                return action, flags[0]
    return None, ""


def _parsed(flag: str, dest: str, texts: list[str], parser: ArgumentParser) -> Any:
    try:
        value = getattr(parser.parse_args([f"{flag}={text}" for text in texts]), dest, [])
    except UsageError as error:
        raise UsageError(str(error).removeprefix(f"{flag}: ").partition(" (see ")[0]) from None
    if not isinstance(value, list) and len(texts) != 1:
        raise UsageError("takes one value, not a list")
    return value


def _texts(dest: str, value: Any, folder: Path) -> list[str]:
    if isinstance(value, list):
        texts = [_text(dest, each, folder) for each in value]
    elif isinstance(value, dict) and dest in _PAIRS and list(value) not in (["file"], ["env"]):
        return [f"{name}{_PAIRS[dest]}{_text(dest, each, folder)}" for name, each in value.items()]
    else:
        texts = [_text(dest, value, folder)]
    return [line for text in texts for line in text.split("\n") if line.strip()] if dest in _PAIRS else texts


def _text(dest: str, value: Any, folder: Path) -> str:
    match value:
        case {"file": str(name)} if dest in _MAY_NAME_A_VARIABLE and len(value) == 1:
            return read_text(folder / Path(name).expanduser()).strip("\n")
        case {"env": str(name)} if dest in _MAY_NAME_A_VARIABLE and len(value) == 1:
            return _variable(name)
        case str() if dest in _MAY_NAME_A_VARIABLE:
            return _VARIABLE.sub(lambda named: _variable(named[1]), value)
        case str() if dest in _PATHS and value.strip() not in ("", "-"):
            return str(folder / Path(value.strip()).expanduser())
        case str() | int() | float() if not isinstance(value, bool):
            return str(value)
    raise UsageError("must be text or a number")


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip("\r\n")):
        raise UsageError(f"the variable {name} is not set")
    return value
