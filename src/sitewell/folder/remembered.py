"""The options that a folder remembers of its last crawl.

A folder may come from anyone, its database included. So what travels with it names no file, variable or proxy, and
whatever decides where secrets go counts only if the user gave it in this very copy.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from sitewell import urls
from sitewell.folder.disk import STATE_IGNORE
from sitewell.folder.folder import Folder
from sitewell.options import CrawlOptions, RunOptions, Tag, credentials, described

_SHARED, _OWN = "folder job", "folder own options"  # Cursors.
_FOR_ONE_RUN = ("accept_removals",)


class Remembered(NamedTuple):
    """What travels with the folder."""

    start_urls: list[str]
    options: dict[str, Any]  # Of `CrawlOptions`, where they differ from its defaults.
    credentials: list[str]  # Only the kinds that were given.

    @classmethod
    def of(cls, start_urls: Sequence[str], options: RunOptions) -> Self:
        shared = shareable(options.dump())
        given = [name for name in credentials() if getattr(options, name) and options.dump()[name] != shared.get(name)]
        return cls(list(dict.fromkeys(map(urls.page_address, start_urls))), shared, given)


def shareable(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that may travel with a folder, and so all that is believed of one."""
    kept = {
        name: options[name]
        for name, option in described().items()
        if name in options and option.group and not option.tags & (Tag.SECRET | Tag.FILE) and name not in _FOR_ONE_RUN
    }
    given = options.get("headers")
    pairs = given.items() if isinstance(given, dict) else ()
    headers = {name: value for name, value in pairs if picks_a_variant(name)}
    return kept | ({"headers": headers} if headers else {})


def picks_a_variant(header: str) -> bool:
    """Such a header is no secret, and the text depends on it."""
    return header.lower() in ("accept", "accept-language")


def remembered(folder: Folder) -> Remembered | None:
    """None if nothing has been crawled, or the folder did not record how."""
    stored, last = folder.base.events.cursor(_SHARED), folder.base.last_crawl()
    if stored is None and last is not None:  # Of the first release.
        stored = {"start_urls": last.start_urls, "options": _changed(last.options), "credentials": []}
        if folder.options().include_images:
            stored["options"].pop("image_links", None)
    if not stored:
        return None
    start_urls = [urls.page_address(urls.parse_start_url(url)) for url in stored["start_urls"]]
    return Remembered(start_urls, shareable(stored["options"]), stored["credentials"])


def remember(folder: Folder, job: Remembered | None) -> None:
    folder.base.events.move_cursor(_SHARED, job._asdict() if job else {})


def own_options(folder: Folder) -> dict[str, Any]:
    """Those that the user gave in this copy of the folder. They hold no secret, but may say where one is."""
    stored, mark = folder.base.events.cursor(_OWN), _mark_of_copy(folder)
    return dict(stored["options"]) if stored and mark and stored["mark"] == mark else {}


def remember_own(folder: Folder, options: Mapping[str, Any]) -> None:
    folder.base.events.move_cursor(_OWN, {"mark": _mark_of_copy(folder), "options": dict(options)})


def _mark_of_copy(folder: Folder) -> str | None:
    """No clone, archive or copy can set a file's inode and the time at which that changed."""
    try:
        status = (folder.disk.root / STATE_IGNORE).lstat()
    except OSError:
        return None
    return f"{status.st_ino} {status.st_ctime_ns}"


def _changed(options: Mapping[str, Any]) -> dict[str, Any]:
    defaults = CrawlOptions().model_dump(mode="json")
    if str(options.get("user_agent")).endswith("(documentation harvester)"):  # The default names its release.
        defaults["user_agent"] = options["user_agent"]
    return {name: value for name, value in options.items() if value != defaults.get(name, value)}
