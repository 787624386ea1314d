"""The cookies that sites have set, in a form that can be stored."""

from http.cookies import Morsel
from typing import Any

from aiohttp import CookieJar
from yarl import URL


def dump(jar: CookieJar) -> list[list[Any]]:
    host_only = {(each[0], each[-1]) for each in jar.host_only_cookies}
    return [
        [each.key, each.value, each["domain"], each["path"], each["secure"], (each["domain"], each.key) in host_only]
        for each in jar
    ]


def load(jar: CookieJar, cookies: list[list[Any]]) -> None:
    for name, value, domain, path, secure, is_host_only in cookies:
        morsel: Any = Morsel[str]()
        morsel.__setstate__({"key": name, "value": value, "coded_value": value})  # `set` refuses names that sites use.
        morsel.update({"path": path, "secure": secure, "domain": "" if is_host_only else domain})
        jar.update_cookies({name: morsel}, URL.build(scheme="https", host=domain))
