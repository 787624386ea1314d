"""Secrets from variables and files, where the list of processes does not show them."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from sitewell.errors import UsageError
from sitewell.text_files import read_text

CREDENTIALS = ("cookies", "headers", "tokens", "basic_auth")  # As the arguments name them.
_LISTS = ("cookies", "headers", "tokens")


def variable_for(name: str) -> str:
    return f"SITEWELL_{name.upper()}"


def secret(name: str) -> str | None:
    """From its variable, or from the file that the same variable with `_FILE` names."""
    variable = variable_for(name)
    value, path = os.environ.get(variable, "").strip("\r\n"), os.environ.get(f"{variable}_FILE", "").strip()
    if value and path:
        raise UsageError(f"{variable} and {variable}_FILE are both set; keep one")
    if path and not (value := read_text(Path(path)).strip("\n")):
        raise UsageError(f"{path}, which {variable}_FILE names, is empty")
    return value or None


def add_secrets(arguments: Namespace, names: Iterable[str] = (*CREDENTIALS, "proxy")) -> None:
    """Those that neither a flag nor the config gave."""
    for name in names:
        if name not in arguments and (value := secret(name)):
            setattr(arguments, name, [line for line in value.splitlines() if line.strip()] if name in _LISTS else value)
