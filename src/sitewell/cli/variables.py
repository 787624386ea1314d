"""Secrets from variables and files, where the list of processes does not show them."""

import os
from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path

from sitewell import urls
from sitewell.cli.terminal import say
from sitewell.errors import UsageError
from sitewell.text_files import read_text

CREDENTIALS = ("cookies", "headers", "tokens", "basic_auth")  # As the arguments name them.
_LISTS = ("cookies", "headers", "tokens")
_SITE = "SITEWELL_SITE"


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


def secret_for(name: str, start_urls: Sequence[str]) -> str | None:
    """None too if the user has said that the variables are for other sites."""
    value, sites = secret(name), named_sites()
    if value is None or not sites:
        return value
    asked = {urls.split(url).site for url in start_urls}
    if asked <= sites:
        return value
    if asked & sites:  # A run gives its secrets to all of its start URLs.
        other = min(asked - sites)
        raise UsageError(f"{variable_for(name)} would go to {other} too; add that to {_SITE}, or crawl it apart")
    say(f"{variable_for(name)} is not used, as it is for {', '.join(sorted(sites))}.")
    return None


def add_proxy(arguments: Namespace) -> None:
    if "proxy" not in arguments and (value := secret("proxy")):
        arguments.proxy = value


def add_secrets(arguments: Namespace, start_urls: Sequence[str]) -> None:
    add_proxy(arguments)
    add_credentials(arguments, start_urls, CREDENTIALS)


def add_credentials(
    arguments: Namespace, start_urls: Sequence[str], names: Collection[str], *, are_expected: bool = False
) -> None:
    """Those that neither a flag nor the config gave.

    A variable outlives the command that it was set for, so it needs its site named, unless these sites are known to
    take such a secret.
    """
    for name in names:
        if name in arguments or not (value := secret_for(name, start_urls)):
            continue
        if not (are_expected or named_sites()):
            raise UsageError(f"{variable_for(name)} is set; set {_SITE} to the site that it is for, or unset it")
        setattr(arguments, name, [line for line in value.splitlines() if line.strip()] if name in _LISTS else value)


def named_sites() -> set[str]:
    try:
        typed = os.environ.get(_SITE, "").replace(",", " ").split()
        return {urls.split(urls.parse_start_url(each)).site for each in typed}
    except UsageError as error:
        raise UsageError(f"{_SITE}: {error}") from None
