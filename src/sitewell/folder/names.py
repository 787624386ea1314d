"""File names for URLs: laid out like the site, and safe on every common disk."""

import re
import unicodedata
from urllib.parse import unquote

from sitewell import urls
from sitewell.page import digest

_LONGEST_NAME = 80  # In bytes, as is the next. Windows allows 260 characters for the whole path.
_LONGEST_PATH = 150
_UNSAFE = re.compile(r"[^\w.@+=,~-]+")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)", re.I)
_PAGE_SUFFIX = re.compile(r"(?<=.)\.(x?html?|shtml|php|aspx?|jsp|md|markdown)$", re.I)


def page_path(url: str, main_site: str) -> str:
    """Without `.md`. Two URLs can get one path, which `told_apart` then mends."""
    parts = urls.split(url)
    segments = parts.path.split("/")[1:]
    route, _, route_query = parts.fragment.partition("?")
    if route.strip("!/"):
        segments = [*segments[:-1], *route.removeprefix("!").split("/")]
    *folders, last = map(unquote, segments)
    name = _PAGE_SUFFIX.sub("", last) or "index"
    if query := "&".join(filter(None, (urls.page_key(url).partition("#")[0].partition("?")[2], route_query))):
        name += f"-{unquote(query)}"
    if parts.site != main_site:
        folders.insert(0, parts.site)
    # A folder never ends in .md, so no file can stand in a folder's way.
    names = [re.sub(r"(?i)\.md$", "_md", _safe(folder)) for folder in folders if folder]
    name = _safe(name)
    while len("/".join([*names, name]).encode()) > _LONGEST_PATH:
        names.pop()
    return "/".join(["pages", *names, name])


def asset_path(folder: str, url: str) -> str:
    """Without a suffix."""
    name = unquote(urls.split(url).path.rpartition("/")[2])
    return told_apart(f"{folder}/{_safe(name.rpartition('.')[0] or name)}", url)


def told_apart(path: str, identity: str) -> str:
    return f"{path}-{digest(identity)[:8]}"


def _safe(text: str) -> str:
    name = _UNSAFE.sub(_replacement, unicodedata.normalize("NFC", text))
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(".-") or "_"
    return _DEVICE.sub(r"\1_", name) if _DEVICE.match(name) else name


def _replacement(unsafe: re.Match[str]) -> str:
    # Vowel signs and other marks are part of a word in many scripts, though `\w` leaves them out.
    return re.sub("-+", "-", "".join(c if unicodedata.category(c)[0] == "M" else "-" for c in unsafe[0]))
