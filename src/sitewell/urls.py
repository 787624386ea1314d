"""URLs: the address to request, and the key that says whether two addresses are one page."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

import ada_url

from sitewell import limits
from sitewell.errors import UsageError

_LONGEST_KEY = 2_200
_PLAIN = re.compile(r"https?://(?:www\.)?+([\w.:-]+/[\w.~/-]{0,1500})", re.A)  # Its key needs no work.
_PARTS = re.compile(r"(https?)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.S)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\]|[^.]+)(:\d+)?|.+:(?!443$|8443$)\d+", re.I)
_TYPED_HOST = re.compile(r"https?:[/\\]*(?:[^/?#]*@)?([^/\\?#]*)", re.I)
_HOST_MARKS = "-_.:[]%*。．・·"  # Spider clients send `*.example.com`.
_NOISE_PARAMETER = re.compile(
    r"(utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi"
    r"|mkt_tok)(=|$)",
    re.I,
)
_SESSION_PARAMETER = re.compile(
    r"(phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid)(=|$)|(sid|sess(ion)?_?(id)?)=[a-z\d]{24,}$", re.I
)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.I)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# Where the web's name of an encoding means something else to Python, or nothing.
_CODECS = {
    **dict.fromkeys(("utf-16le", "utf-16be", "replacement", "x-user-defined"), "utf-8"),
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "big5": "cp950",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
}
_INVISIBLE = "\ufeff\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060"  # Editors and copying leave them around a URL.
_SECOND_URL = re.compile(r"\shttps?://|\A[^?#]*[,;|]https?://", re.I)
_NO_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+|\d+(\.\d+){0,2}")  # An e-mail address, or a number.


class Parts(NamedTuple):
    scheme: str
    userinfo: str
    host: str  # With the port, unless it is the scheme's default.
    path: str
    query: str
    fragment: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def site(self) -> str:
        """The same for `www.` and the bare name, over http and https."""
        return self.host.removeprefix("www.")

    @property
    def folder(self) -> str:
        """The path with a closing slash; a file stands for the folder that holds it."""
        parent, _, name = self.path.rpartition("/")
        return f"{parent}/" if not name or re.search(r"\.[a-zA-Z]\w+$", name) else f"{self.path}/"


@lru_cache(maxsize=4096)
def split(url: str) -> Parts:
    """The parts of a URL that `resolve` or `parse_start_url` gave."""
    match = _PARTS.fullmatch(url)
    if match is None:
        raise ValueError(f"not an http or https URL: {url!r}")
    return Parts(*match.groups(""))


def resolve(base: str, href: str) -> str | None:
    """`href` as a browser on `base` would read it, or None if it is no URL."""
    try:
        return str(ada_url.join_url(base, href))
    except ValueError:
        return None


def query_codec(encoding: str) -> str:
    """Python's codec for the queries and forms of a page in this encoding."""
    return _CODECS.get(encoding.lower(), encoding.lower())


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_route(fragment: str) -> bool:
    """Whether a fragment names a page of a single-page app rather than a place in a page."""
    return fragment.startswith(("/", "!/"))


def page_address(url: str) -> str:
    """The URL without credentials, and without a fragment that only names a place in the page."""
    if "#" not in url and "@" not in url:
        return url
    parts = split(url)
    address = parts.origin + parts.path + (f"?{parts.query}" if parts.query else "")
    return f"{address}#{parts.fragment}" if is_route(parts.fragment) else address


def parameters(url: str) -> dict[str, str]:
    query = split(url).query
    return dict(parse_qsl(query.replace(";", "&"), keep_blank_values=True)) if query else {}


def without_parameters(url: str, is_unwanted: Callable[[str], object]) -> str:
    """`is_unwanted` is given each `name=value`. The others keep their spelling."""
    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not is_unwanted(pair))
    return url if kept == query else path + (f"?{kept}" if kept else "") + mark + fragment


def without_session(url: str) -> str:
    """A session's id is different for each visitor, and may be a credential."""
    if "=" not in url:
        return url
    path, mark, rest = url.partition("?")
    return without_parameters(_PATH_SESSION.sub("", path) + mark + rest, _SESSION_PARAMETER.match)


def parse_start_url(typed: str) -> str:
    """A URL as a person types it. A bare name means https, or http for a local host or an odd port."""
    if not isinstance(typed, str):
        raise UsageError(f"a URL must be a str, not {type(typed).__name__}")
    text = typed.strip().strip(_INVISIBLE).strip().removeprefix("//")
    if len(text) > limits.URL_LENGTH:
        raise UsageError(f"the URL {text[:40]!r}... is longer than {limits.URL_LENGTH} characters")
    if not (_SCHEME.match(text) or text.startswith(("/", ".")) or _NO_ADDRESS.fullmatch(text)):
        host = re.split(r"[/?#]", text)[0]
        text = f"{'http' if _LOCAL_HOST.fullmatch(host) else 'https'}://{text}"
    url = resolve("about:blank", text)
    slip = _slip_in_text(text) or _slip_in_host(text)
    if url is None or not is_web(url) or slip:
        shown = re.sub(r"(//|^[^/@]*:)[^/]*@", r"\1", typed)
        raise UsageError(f"{shown!r} is not a valid http or https URL{f': {slip}' if slip else ''}")
    return url


def _slip_in_text(text: str) -> str | None:
    """The URL standard drops line breaks and tabs, which would join two addresses into one."""
    if _SECOND_URL.search(text):
        return "it holds more than one; give each by itself"
    return (
        "it holds a line break, a tab or a control character" if re.search(r"[\0-\x1f\x7f\x85\u2028]", text) else None
    )


def _slip_in_host(text: str) -> str | None:
    """The URL standard makes a host of nearly anything, and the credentials would go to it."""
    host = match[1] if (match := _TYPED_HOST.match(text)) else ""
    plain = "".join(each for each in unicodedata.normalize("NFKC", host) if each not in _INVISIBLE).lower()
    if plain.rstrip(":;") in ("http", "https") or re.search(r"\whttps?:$", plain):
        return "it must begin with http:// or https://, once"
    if (
        match
        and (plain.startswith(("-", ".")) or ".." in plain or not any(map(str.isalnum, plain)))
        and "[" not in plain
    ):
        return "that is no host's name"
    marks = (each for each in host if unicodedata.category(each)[0] == "P" or each in "=+$`~")
    return next((f"a host name cannot hold {mark}" for mark in marks if mark not in _HOST_MARKS), None)


@lru_cache(maxsize=4096)
def page_key(url: str) -> str:
    """The identity of a page. Letter case and closing slashes count; spelling and tracking do not."""
    if plain := _PLAIN.fullmatch(url):
        return plain[1]
    parts = split(url)
    key = parts.site + _normal_escapes(_PATH_SESSION.sub("", parts.path))
    if parts.query:
        pairs = _normal_escapes(parts.query).split("&")
        pairs = [p for p in pairs if p and not _NOISE_PARAMETER.match(p) and not _SESSION_PARAMETER.match(p)]
        if pairs:
            key += "?" + "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    if is_route(parts.fragment) and (route := _route(parts.fragment)) != "/":
        key += f"#{route}"
    # Escaping can treble a URL's length, and a database index takes only so much.
    return key if len(key) <= _LONGEST_KEY else key[: _LONGEST_KEY - 64] + sha256(key.encode()).hexdigest()


def _route(fragment: str) -> str:
    # `?id=` is how hash routers name a heading within a route.
    return re.sub(r"\?id=[^&]*$", "", fragment.removeprefix("!"))


def _normal_escapes(text: str) -> str:
    def normal(escape: re.Match[str]) -> str:
        character = unquote(escape[0])
        return character if _UNRESERVED.fullmatch(character) else escape[0].upper()

    return _ESCAPE.sub(normal, quote(text, safe="%/:@!$&'()*+,;=?"))
