"""A source's options as the API takes and shows them, and as they are stored. All follows from their tags."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from sitewell import urls
from sitewell.crawling import runs
from sitewell.errors import OptionError, SitewellError
from sitewell.options import Group, Login, RunOptions, Selectors, Tag, Texts, credentials, described, tagged
from sitewell.service.crawls.requests import checked_urls
from sitewell.service.errors import ConflictError, ForbiddenError
from sitewell.service.forms import Form, read
from sitewell.service.service import Service
from sitewell.service.tenants.keys import Caller
from sitewell.store.records import Source, SourceKind

PRESET_SELECTORS = ("main", "[role=main]", "#main-content")
_EXCLUDED = ("nav", "footer", "script", "style", "[role=navigation]", ".cookie-banner")
_LONGEST_TIMEOUT, _MOST_RETRIES = 600, 10  # A page holds one of the server's slots meanwhile.

Settings = Annotated[dict[str, Any], Field(description="Any of the fields that `GET .../sources/defaults` shows.")]
Patterns = Annotated[Texts, Field(max_length=200)]
Sites = Annotated[list[str] | None, Field(max_length=100, description="The sites that the secrets may be sent to.")]


class LinkDetection(Form):
    depth: Annotated[int, Field(ge=1, le=3)] = 2
    timeout: Annotated[float, Field(gt=0, le=300)] = 20
    click: Selectors = ()
    respect_robots: bool = True
    filter: Patterns = ()
    exclude: Patterns = ()


def website_defaults() -> RunOptions:
    return RunOptions(
        delay="auto", include_selectors=PRESET_SELECTORS, exclude_selectors=_EXCLUDED, includes_may_miss=True
    )


def settable(kind: str) -> list[str]:
    barred = Tag.LOCAL | Tag.SCOPE if kind == SourceKind.WEBSITE else Tag.LOCAL
    return [
        name
        for name, option in described().items()
        if option.group and not option.tags & barred and (kind == SourceKind.IMPORT or option.group is not Group.SYNC)
    ]


def options_of(service: Service, source: Source) -> RunOptions:
    try:
        return RunOptions.load(source.options | service.vault.open(source.sealed))
    except SitewellError as error:
        raise ConflictError(f"source {source.id}: {error}") from None


def with_options(service: Service, source: Source, options: RunOptions) -> Source:
    return source._replace(options=options.dump(with_secrets=False), sealed=service.vault.seal(options.secrets()))


def changed(options: RunOptions, settings: Mapping[str, Any], kind: str, field: str = "settings") -> RunOptions:
    """What `settings` leaves out stays as it is."""
    given = {name: value for name, value in settings.items() if name not in ("secrets", "link_detection")}
    try:
        for name in given.keys() - settable(kind):
            raise OptionError(name[:60], "there is no such field")
        if options.login and _lacks_password(given):
            given["login"] = _with_saved_password(options.login, given["login"])
        result = runs.checked(RunOptions(**options.dump() | given))
        for name, most in (("timeout", _LONGEST_TIMEOUT), ("retries", _MOST_RETRIES)):
            if getattr(result, name) > most:
                raise OptionError(name, f"must be less than or equal to {most}")
        runs.checked(RunOptions(click=link_detection(None, settings, field)["click"]))
    except OptionError as error:
        raise OptionError(f"{field}.{error.field}", error.problem) from None
    # The presets give way to automatic extraction; the user's own selectors do not.
    has_presets = bool(result.include_selectors) and set(result.include_selectors) <= set(PRESET_SELECTORS)
    return result.model_copy(update={"includes_may_miss": kind == SourceKind.WEBSITE and has_presets})


def link_detection(source: Source | None, settings: Mapping[str, Any], field: str = "settings") -> dict[str, Any]:
    given = settings.get("link_detection", source and source.link_detection)
    return read(LinkDetection, f"{field}.link_detection", given or {}).model_dump(mode="json")


def shown(options: RunOptions, kind: str, source: Source | None = None) -> dict[str, Any]:
    """Of the secrets, only the names."""
    names, values = settable(kind), options.model_dump(mode="json")
    values["login"] = options.login and {"password": ...}
    secrets = [name for name in names if name in tagged(Tag.SECRET)]
    return {name: values[name] for name in names if name not in secrets} | {
        "login": options.login and {"url": options.login.url, "username": options.login.username},
        "link_detection": link_detection(source, {}),
        "secrets": {
            name: list(values[name]) if isinstance(values[name], dict) else [name] * bool(values[name])
            for name in secrets
        },
    }


def sites_shown(options: RunOptions) -> list[str]:
    return [f"{origin}/" for origin in options.sites]


def with_sites(options: RunOptions, sites: Iterable[str]) -> RunOptions:
    """A password goes with its site."""
    origins = tuple(dict.fromkeys(urls.split(url).origin for url in sites))
    kept = {urls.split(origin).site for origin in origins}
    passwords = {origin: each for origin, each in options.passwords.items() if urls.split(origin).site in kept}
    return options.model_copy(update={"sites": origins, "passwords": passwords})


def with_chosen_sites(
    service: Service, options: RunOptions, sites: Sequence[str] | None, field: str = "sites"
) -> RunOptions:
    return options if sites is None else with_sites(options, checked_urls(sites, field, service.guard))


def check_sites(caller: Caller, old: RunOptions, new: RunOptions, settings: Mapping[str, Any]) -> None:
    """To name a site of one's own for a saved secret is to read it, which a limited key may not."""
    if caller.is_limited and keeps_a_secret(old, settings) and not set(new.sites) <= set(old.sites):
        raise ForbiddenError("this key cannot send saved secrets to a further site; give the secrets again")


def keeps_a_secret(old: RunOptions, settings: Mapping[str, Any]) -> bool:
    """Whether one that was given earlier, for the sites of that time, outlasts these settings."""
    if old.login and _lacks_password(settings):
        return True
    return any(getattr(old, name) and name not in settings for name in credentials() if name != "passwords")


def _lacks_password(settings: Mapping[str, Any]) -> bool:
    return isinstance(settings.get("login"), dict) and "password" not in settings["login"]


def _with_saved_password(saved: Login, given: dict[str, Any]) -> dict[str, Any]:
    """Or whoever may change settings could read the password, by naming a site of their own."""
    fields = saved.model_dump() | given
    checked = RunOptions(**dict[str, Any](login=fields)).login
    old, new = urls.split(saved.url), urls.split(checked.url if checked else saved.url)
    if new.site != old.site or new.scheme not in (old.scheme, "https"):
        raise OptionError("login.password", "is required when the log-in URL moves to another site, or to http")
    return fields
