"""One cookie, and the files that browsers and curl keep them in."""

import json
import math
import re
from datetime import datetime
from typing import Any, NamedTuple

from sitewell import urls

USUAL_PORTS, ANY_PORT = 0, -1  # The first stands for 80 and 443, which one site has both of.

_HTTP_ONLY = "#httponly_"
_FLAGS = {"true": True, "false": False}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f;]")
_LINE = re.compile(r"(\S+)\s+(\w+)\s+(/.*?)\s+(\w+)\s+(-?[\d.]+\s+|(?<=\t)\t)(\S+)\s?(.*)")
_LATEST_SECOND = 1e11  # A later time is in milliseconds.


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str
    secure: bool
    is_host_only: bool
    port: int = ANY_PORT
    expires: float | None = None
    http_only: bool = False

    @property
    def identity(self) -> tuple[str, bool, str, str, int]:
        """A cookie with the same replaces it."""
        return self.domain, self.is_host_only, self.path, self.name, self.port if self.is_host_only else ANY_PORT

    @property
    def fits_a_header(self) -> bool:
        return not _CONTROL.search(self.name + self.value)

    def fits_host(self, host: str) -> bool:
        return host == self.domain or (not self.is_host_only and host.endswith(f".{self.domain}"))

    def goes_to(self, url: str, *, is_named: bool) -> bool:
        """One for a whole domain also goes to the usual ports, and to those of the sites that the user named."""
        parts, (host, port) = urls.split(url), host_and_port(url)
        fits_port = self.port in (port, ANY_PORT) or (not self.is_host_only and (is_named or port == USUAL_PORTS))
        fits_path = parts.path == self.path or parts.path.startswith(self.path.rstrip("/") + "/")
        is_private = parts.scheme == "https" or (is_named and _is_loopback(host))  # Browsers trust loopback too.
        return self.fits_host(host) and fits_port and fits_path and (is_private or not self.secure)


def host_and_port(url: str) -> tuple[str, int]:
    host = urls.split(url).host
    name, colon, port = host.rpartition(":")
    return (name, int(port)) if colon and port.isdecimal() else (host, USUAL_PORTS)


def read_cookie_file(text: str) -> list[Cookie]:
    """cookies.txt, or JSON as extensions, Playwright and Puppeteer export it. An error never shows a value."""
    text = text.removeprefix("\ufeff")
    cookies = _from_json(text) if text.lstrip().startswith(("[", "{")) else _from_lines(text)
    if not cookies:
        raise ValueError("holds no cookies")
    return cookies


def _from_lines(text: str) -> list[Cookie]:
    cookies = []
    for number, whole_line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = whole_line.strip()
        http_only = line.lower().startswith(_HTTP_ONLY)
        if not line or (line.startswith("#") and not http_only):
            continue
        line = line[len(_HTTP_ONLY) :] if http_only else line
        fields = [field.strip() for field in line.split("\t", 6)]
        if len(fields) < 6 and (spaced := _LINE.fullmatch(line)):  # Copying from a terminal turns tabs into spaces.
            fields = [field.strip() for field in spaced.groups()]
        try:
            domain, is_shared, path, secure, expires, name, value = [*fields, ""][:7]
            is_host_only = not _FLAGS[is_shared.lower()] and not domain.startswith(".")
            cookie = Cookie(name, value, _domain(domain), path or "/", _FLAGS[secure.lower()], is_host_only)
            cookies.append(cookie._replace(expires=_time(expires), http_only=http_only))
        except (ValueError, KeyError):
            raise ValueError(
                f"line {number} is not a line of cookies.txt, which has seven fields between tabs:"
                " domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name, value"
            ) from None
    return cookies


def _from_json(text: str) -> list[Cookie]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not valid JSON, at line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if isinstance(entries, dict):
        entries = {key.lower(): value for key, value in entries.items()}.get("cookies", [entries])
    cookies = []
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        try:
            cookies.append(_from_entry({re.sub(r"[\W_]|raw$", "", key.lower()): each for key, each in entry.items()}))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ValueError(f"cookie {number} needs a name, a value and a domain, and a valid expiry if any") from None
    return cookies


def _from_entry(entry: dict[str, Any]) -> Cookie:
    def first(*keys: str) -> Any:
        return next((entry[key] for key in keys if entry.get(key) is not None), None)

    def flag(*keys: str) -> bool | None:
        return _FLAGS.get(str(first(*keys)).strip().lower())

    domain = re.sub(r"^https?://|/$", "", first("domain", "host").strip())
    is_host_only = flag("hostonly", "thisdomainonly")
    value = first("value", "content")
    if not isinstance(value, str | int):
        raise TypeError
    return Cookie(
        name=entry["name"].strip(),
        value=str(value).strip(),
        domain=_domain(domain),
        path=(first("path") or "/").strip(),
        secure=bool(flag("secure", "sendfor")),
        is_host_only=not domain.startswith(".") if is_host_only is None else is_host_only,
        expires=_time(first("expirationdate", "expires", "expiry")),
        http_only=bool(flag("httponly")),
    )


def _domain(text: str) -> str:
    url = urls.resolve("about:blank", f"http://{'[::1]' if text == '::1' else text.lstrip('.')}/")
    return host_and_port(url)[0] if url else text  # What is no host's name fits no host.


def _time(value: object) -> float | None:
    """None for a cookie that lasts for the session."""
    text = str(value or "").strip()
    if not text or "session" in text.lower():
        return None
    seconds = datetime.fromisoformat(text).timestamp() if re.match(r"\d{4}-", text) else float(text)
    if not math.isfinite(seconds):
        raise ValueError
    return None if seconds <= 0 else seconds / 1000 if seconds > _LATEST_SECOND else seconds


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "[::1]") or re.fullmatch(r"127(\.\d+){3}", host) is not None
