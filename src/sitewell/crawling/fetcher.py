"""Requests with manners: in turn, not too many at once, and again after a transient failure."""

import asyncio
import random
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sitewell import limits, urls
from sitewell.crawling.policy.pacing import Pacer
from sitewell.crawling.resources import Resources
from sitewell.errors import ErrorCode, PageError
from sitewell.fetch.http import HttpClient
from sitewell.fetch.reply import Permission, Rendering, Reply, TransientError, Validators
from sitewell.media import Kind
from sitewell.options import Login, RunOptions
from sitewell.page import timestamp

if TYPE_CHECKING:
    from sitewell.crawling.sign_in.account import Account
    from sitewell.fetch.browser.renderer import Renderer

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30
_REFUSALS_OF_A_VALIDATOR = (400, 412)


class RedirectError(PageError):
    def __init__(self) -> None:
        super().__init__(f"too many redirects: a loop, or more than {limits.REDIRECTS}")


class ActionError(PageError):
    def __init__(self) -> None:
        super().__init__("it was not requested, as its address would act on the signed-in account")


class Fetcher:
    def __init__(self, options: RunOptions, resources: Resources) -> None:
        self.options, self.resources = options, resources
        self._renderer: Renderer | None = None
        self._client = HttpClient(options, resources.guard)
        self.access = self._client.access
        self._room = asyncio.Semaphore(options.concurrency)
        self._pacers: dict[str, Pacer] = {}
        self._account = self._account_for(options.login) if options.login else None

    async def close(self) -> None:
        await self._client.close()
        if self._renderer:
            await self._renderer.close()

    async def render(self, reply: Reply, may_frame: Permission) -> Rendering:
        return await self._browser().render(reply, may_frame)

    async def sign_in_again(self, since: float) -> bool:
        """For a request that was turned away, with `time.monotonic()` from before it. Whether to ask once more."""
        return self._account is not None and await self._account.sign_in_again(since)

    def session_cookies(self) -> list[list[Any]]:
        """For `resume_session` in another process. Empty if the session is more than cookies, so it signs in."""
        return self._client.jar.dump() if self._account is None or self._account.is_portable else []

    def resume_session(self, cookies: list[list[Any]]) -> None:
        if cookies:
            self._client.jar.load(cookies)
            if self._account:
                self._account.resume()

    @property
    def longest_wait(self) -> float:
        """How long a request is still held back by its host's pace."""
        return max((pacer.wait_left for pacer in self._pacers.values()), default=0)

    def pacer(self, url: str) -> Pacer:
        site = urls.split(url).site
        if site not in self._pacers:
            self._pacers[site] = Pacer(
                site, self.options.delay, self.resources.shared_turns, is_signed_in=self.access.is_signed_in
            )
        return self._pacers[site]

    async def get(
        self, url: str, sizes: Mapping[Kind, int], validators: Validators | None = None, *, truncate: bool = False
    ) -> Reply:
        """The last try's reply, whatever its status."""
        reply = await self._get(url, sizes, validators, truncate=truncate)
        if self._account:
            self._account.note(reply)
        return reply

    async def get_file(
        self, url: str, most_bytes: int, validators: Validators | None = None, *, truncate: bool = False
    ) -> Reply:
        """Anything that is not a page: of any kind, and wherever it redirects to."""
        for _ in range(limits.REDIRECTS + 1):
            if self.access.is_signed_in and self._client.has_credentials_for(url) and _file_acts(url):
                raise ActionError
            reply = await self._get(url, dict.fromkeys(Kind, most_bytes), validators, truncate=truncate)
            if reply.location is None:
                return reply
            url = reply.location
        raise RedirectError

    async def _get(
        self, url: str, sizes: Mapping[Kind, int], validators: Validators | None, *, truncate: bool
    ) -> Reply:
        pacer, tries, past_caches = self.pacer(url), 0, False
        while True:
            is_last = tries == self.options.retries
            backoff = min(_FIRST_BACKOFF * 2**tries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            try:
                async with self._room:
                    await pacer.wait_for_turn()
                    if self._account:
                        await self._account.signed_in()
                    reply = await self._client.get(url, sizes, validators, truncate=truncate, past_caches=past_caches)
            except TransientError:
                pacer.note_trouble()
                if is_last:
                    raise
            else:
                if not past_caches and _is_fault_of_caching(reply, validators):
                    validators, past_caches = None, True
                    continue
                if not reply.is_transient_failure:
                    pacer.note_answer(reply.seconds)
                    return reply
                _back_off(pacer, reply, backoff)
                if is_last:
                    return reply
            tries += 1
            await asyncio.sleep(backoff)

    def _account_for(self, login: Login) -> "Account":
        from sitewell.crawling.sign_in.account import Account  # It takes the HTML parser.

        return Account(login, self._client, self.pacer, self._browser)

    def _browser(self) -> "Renderer":
        if self._renderer is None:
            from sitewell.fetch.browser.renderer import Renderer  # Most crawls never pay for importing Playwright.

            self._renderer = Renderer(self.resources.chromium, self._client, self.resources.guard_proxy)
        return self._renderer


def _is_fault_of_caching(reply: Reply, validators: Validators | None) -> bool:
    """Whether a plain request might get the page. A server that names a time to come back means it."""
    if not (validators and any(validators)):
        return reply.status == 304
    return reply.status in _REFUSALS_OF_A_VALIDATOR or (reply.status >= 500 and reply.retry_after is None)


def _file_acts(url: str) -> bool:
    from sitewell.actions import file_acts  # Its patterns take time to compile, which most crawls can save.

    return file_acts(url)


def _back_off(pacer: Pacer, reply: Reply, backoff: float) -> None:
    pacer.note_trouble()
    if reply.retry_after is None:
        if reply.status == 429:
            pacer.pause(backoff)
    elif reply.retry_after <= limits.RETRY_AFTER_SECONDS:
        pacer.pause(reply.retry_after)
    else:
        back_at = timestamp(time.time() + reply.retry_after + 1)
        why = f"{urls.split(reply.url).host} asks for a wait of {reply.retry_after:.0f} s; come back after {back_at}"
        pacer.close(why)
        raise PageError(f"{reply.error()}: {why}", reply.status, ErrorCode.RETRY_LATER)
