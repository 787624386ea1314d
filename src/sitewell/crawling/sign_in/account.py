"""Keeps one crawl signed in, with as few sign-ins as that takes."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sitewell import limits
from sitewell.crawling.policy.pacing import Pacer
from sitewell.crawling.sign_in.form import SignIn
from sitewell.errors import PageError, SignInError
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Reply
from sitewell.options import Login

if TYPE_CHECKING:
    from sitewell.fetch.browser.renderer import Renderer

# A page that is forbidden to this user looks just like a lapsed session, and must not cost a sign-in each time.
_SIGN_INS_ON_SUSPICION = 2
_SHORTEST_SESSION_SECONDS = 300

_PASSWORD_FIELD = re.compile(rb"""<input[^>]{0,500}type=["']?password""", re.I)
_SIGN_OUT = re.compile(rb"(log|sign)[ _-]?(out|off)", re.I)
_TITLE = re.compile(rb"<title[^>]{0,200}>([^<]{0,300})", re.I)


class _Looks(NamedTuple):
    """What changes on a page once its reader is signed out."""

    asks_for_password: bool
    offers_sign_out: bool
    title: bytes

    @classmethod
    def of(cls, reply: Reply) -> "_Looks":
        body = reply.body or b""
        title = _TITLE.search(body)
        return cls(bool(_PASSWORD_FIELD.search(body)), bool(_SIGN_OUT.search(body)), title[1] if title else b"")


class Account:
    def __init__(
        self, login: Login, client: HttpClient, pacer: Callable[[str], Pacer], browser: Callable[[], "Renderer"]
    ) -> None:
        self._login, self._client, self._pacer, self._browser = login, client, pacer, browser
        self._lock = asyncio.Lock()
        self._failure: SignInError | None = None  # Final, as a second try could lock the account.
        self._signed_in_at: float | None = None
        self._sign_ins = self._suspicions = 0
        self._has_worked = False
        self._witness: tuple[str, _Looks] | None = None  # A page that this session could read.
        self._witness_read_at = float("-inf")
        self.is_portable = False

    async def signed_in(self) -> None:
        """Before each request. It signs in the first time, and waits for a sign-in that is under way."""
        async with self._lock:
            if self._failure or self._signed_in_at is None:
                await self._sign_in()

    def resume(self) -> None:
        """The jar holds the session of an earlier slice of the crawl."""
        self._has_worked = self.is_portable = True
        self._signed_in_at = self._signed_in_at or time.monotonic()

    def note(self, reply: Reply) -> None:
        if self._witness or self._lock.locked() or not self._client.access.covers(reply.url):
            return
        looks = _Looks.of(reply)
        if reply.status == 304:
            self._has_worked = True
        elif reply.status == 200 and reply.body and not looks.asks_for_password:
            self._has_worked, self._witness = True, (reply.url, looks)

    async def sign_in_again(self, since: float) -> bool:
        async with self._lock:
            if self._failure or self._signed_in_at is None:
                await self._sign_in()
            elif self._signed_in_at <= since:
                if not (await self._has_lapsed(since) or self._is_worth_a_try(self._signed_in_at)):
                    return False
                await self._sign_in()
            return True

    async def _has_lapsed(self, since: float) -> bool:
        if self._witness is None or self._witness_read_at > since:
            return False
        url, looks = self._witness
        try:
            await self._pacer(url).wait_for_turn()
            self._witness_read_at = time.monotonic()
            reply = await self._client.send("GET", url, {})
        except PageError:
            return False
        return not reply.is_transient_failure and (reply.status != 200 or _Looks.of(reply) != looks)

    def _is_worth_a_try(self, signed_in_at: float) -> bool:
        """The witness may be a public page, which shows no lapse."""
        if time.monotonic() - signed_in_at > _SHORTEST_SESSION_SECONDS:
            return self._has_worked
        self._suspicions += 1
        return self._has_worked and self._suspicions <= _SIGN_INS_ON_SUSPICION

    async def _sign_in(self) -> None:
        self._sign_ins += 1
        if self._failure is None and self._sign_ins > limits.SIGN_INS:
            self._failure = SignInError(f"the log-in at {self._login.url} has lapsed {limits.SIGN_INS} times")
        if self._failure:
            raise self._failure
        self._client.jar.reset()
        self._witness, self._signed_in_at, self.is_portable = None, None, False
        attempt = SignIn(self._login, self._client, self._pacer, self._browser)
        try:
            await attempt.run()
        except SignInError as error:
            self._failure = error
            raise
        self._signed_in_at, self.is_portable = time.monotonic(), attempt.is_portable
