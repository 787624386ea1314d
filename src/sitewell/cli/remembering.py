"""A folder's remembered options as arguments, and the rule on where a folder may send the user's secrets."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from sitewell import urls
from sitewell.cli import variables
from sitewell.cli.flags import flag_for
from sitewell.cli.translation import start_urls_of
from sitewell.errors import UsageError
from sitewell.folder.folder import Folder
from sitewell.folder.remembered import Remembered, own_options, picks_a_variant, remembered
from sitewell.options import CrawlOptions

_FILES = ("cookie_file", "ca_file", "client_cert")
_SESSIONS = {"cookies": "cookies", "cookie_file": "cookie_file", "login": "login_user"}  # Each does for the others.
_ARGUMENT_FOR = _SESSIONS | {"passwords": "basic_auth"}
_STEERING = ("keep", "click")  # They can make a signed-in crawl act on the site.
_WAYS_TO_GIVE = {
    "cookies": "--cookie or SITEWELL_COOKIES",
    "headers": "--header or SITEWELL_HEADERS",
    "tokens": "--token or SITEWELL_TOKENS",
    "passwords": "SITEWELL_BASIC_AUTH",
    "login": "--login-url and --login-user",
}


class Repeat(NamedTuple):
    start_urls: list[str]
    own: dict[str, Any]  # The folder's own options from now on.
    credentials: set[str]  # The kinds that the run has.


def own_part(arguments: Namespace, typed_urls: list[str]) -> dict[str, Any]:
    """What the user has just given, of what counts only in this copy of the folder. No secret is among it."""
    own = {name: getattr(arguments, name) for name in (*_STEERING, "login_user") if name in arguments}
    own |= {name: str(getattr(arguments, name).expanduser().absolute()) for name in _FILES if name in arguments}
    if typed_urls:
        own["start_urls"] = list(dict.fromkeys(map(urls.page_address, typed_urls)))
    if "login_url" in arguments:
        own["login_url"] = urls.page_address(urls.parse_start_url(arguments.login_url))
    if "proxy" in arguments:
        own["proxy"] = None if "@" in arguments.proxy else arguments.proxy
    return own


def job_of(folder: Folder) -> Remembered:
    job, last, root = remembered(folder), folder.base.last_crawl(), folder.disk.root
    if job is None or last is None:
        start = f" {last.start_urls[0]}" if last else " URL"
        raise UsageError(f"{root} does not record its options; run once: sitewell crawl{start} --output {root} ...")
    return job


def add_remembered(arguments: Namespace, folder: Folder, *, with_own_secrets: bool = True) -> Repeat:
    """Fills in what the arguments leave out."""
    job, earlier = job_of(folder), own_options(folder)
    is_typed = arguments.sources or arguments.url or "url_file" in arguments
    typed_urls = start_urls_of(arguments) if is_typed else []
    variables.add_proxy(arguments)
    _add_own(arguments, earlier if with_own_secrets else {name: earlier[name] for name in earlier.keys() & {"ca_file"}})
    _add_variables(arguments, job, typed_urls or job.start_urls)
    own = {name: earlier[name] for name in ("start_urls", *_STEERING) if name in earlier}
    own |= own_part(arguments, typed_urls)
    given = _given_credentials(arguments, typed_urls)
    if given:
        _check_trust(folder, job, own, is_typed=bool(typed_urls), arguments=arguments)
    for name, value in job.options.items():
        if name == "headers":
            arguments.headers = _with_headers(getattr(arguments, "headers", []), value)
        elif name not in arguments:
            setattr(arguments, name, value)
    return Repeat(typed_urls or job.start_urls, own, given)


def _add_variables(arguments: Namespace, job: Remembered, start_urls: list[str]) -> None:
    """Unless their site is named, they may be another's, so only the kinds that the folder was crawled with count."""
    kinds = {_ARGUMENT_FOR.get(kind, kind) for kind in job.credentials}
    names = [name for name in variables.CREDENTIALS if name in kinds or variables.named_sites()]
    before, now = ({urls.split(url).site for url in each} for each in (job.start_urls, start_urls))
    variables.add_credentials(arguments, start_urls, names, are_expected=now <= before)


def _given_credentials(arguments: Namespace, typed_urls: list[str]) -> set[str]:
    names = ("cookies", "cookie_file", "login", "headers", "tokens", "client_cert", "passwords")
    given = {name for name in names if getattr(arguments, _ARGUMENT_FOR.get(name, name), None)}
    if all(map(picks_a_variant, (line.partition(":")[0].strip() for line in getattr(arguments, "headers", ())))):
        given.discard("headers")
    return given | {"passwords" for url in typed_urls if urls.split(url).userinfo}


def lacking_credentials(job: Remembered, given: set[str]) -> str | None:
    """How to give those that the folder was crawled with, and that are missing now."""
    has_session = not given.isdisjoint(_SESSIONS)
    lacking = [name for name in job.credentials if name not in given and not (name in _SESSIONS and has_session)]
    return "; and ".join(_WAYS_TO_GIVE.get(name) or flag_for(name) for name in lacking) or None


def _add_own(arguments: Namespace, earlier: dict[str, Any]) -> None:
    names = ["ca_file", "client_cert", "proxy"]
    if not any(name in arguments for name in ("cookies", "cookie_file")):
        names += ["login_url", "login_user"] + ["cookie_file"] * ("login_user" not in arguments)
    for name in names:
        if name in earlier and name not in arguments:
            if earlier[name] is None:
                raise UsageError(
                    "the folder was crawled through a proxy with a password; give --proxy or SITEWELL_PROXY"
                )
            setattr(arguments, name, Path(earlier[name]) if name in _FILES else earlier[name])


def _check_trust(folder: Folder, job: Remembered, own: dict[str, Any], *, is_typed: bool, arguments: Namespace) -> None:
    problem = f"the options of {folder.disk.root} were not given in this copy of it, so they get no secrets"
    if not is_typed and own.get("start_urls") != job.start_urls:
        shown = " ".join(f"--url {url}" for url in job.start_urls[:3]) + " ..." * (len(job.start_urls) > 3)
        raise UsageError(f"{problem}; if this is the site that they are for, add {shown}")
    for name in _STEERING:
        if name not in arguments and job.options.get(name) and job.options[name] != _tidy(name, own.get(name, [])):
            raise UsageError(f"{problem}; give its {flag_for(name)} again, which was: {', '.join(job.options[name])}")


def _tidy(name: str, given: list[str]) -> list[str]:
    return list(getattr(CrawlOptions(**{name: given}), name))


def _with_headers(given: list[str], remembered_headers: dict[str, str]) -> list[str]:
    names = {line.partition(":")[0].strip().lower() for line in given}
    return [f"{name}: {value}" for name, value in remembered_headers.items() if name.lower() not in names] + given
