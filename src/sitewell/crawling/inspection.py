"""A closer look at a page that has just been read: is it the page, a wall, or the old text with new noise?"""

import asyncio
import secrets
import time
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import urlencode

from sitewell import urls
from sitewell.crawling.reader import Reader
from sitewell.crawling.session import Session
from sitewell.crawling.site import likeness, noise, walls
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode, PageError
from sitewell.extraction.settings import Reading
from sitewell.fetch.reply import Reply, Validators
from sitewell.media import Kind
from sitewell.page import Content

_TICK_SECONDS = 1.05
_SAME_APOLOGY = 0.8


class Inspector:
    def __init__(self, session: Session, reader: Reader, profile: SiteProfile, sizes: Mapping[Kind, int]) -> None:
        self._session, self._reader, self._profile, self._sizes = session, reader, profile, sizes
        self._apologies: dict[str, str | None] = {}  # By the address of a missing page, less its name.

    async def wall(
        self, reading: Reading, url: str, asked: str, old: Content | None, *, is_diverted: bool
    ) -> ErrorCode | None:
        """`old` is what the address gave before, if that was something else."""
        content = reading.content
        replaces = old is not None and likeness.replaces(content, old)
        if code := walls.wall_in(
            content, reading.signals, asked, diverted_to=url if is_diverted else None, replaces=replaces
        ):
            return code
        is_short = len(content.text) <= likeness.SHORT
        if not (is_short or reading.signals.asks_password):
            return None
        if (
            self._profile.walls
            and not self._session.options.accept_removals
            and likeness.signature(content, url) in self._profile.walls
        ):
            return ErrorCode.SAME_ANSWER
        if replaces and is_short and await self._is_said_of_missing_pages(content, url):
            return ErrorCode.SOFT_404
        return None

    async def is_noise(self, old: Content, old_at: float, new: Content, reply: Reply) -> bool:
        """Asks for the page again where that can tell."""
        before, after = noise.Sample.of(old, old_at), noise.Sample.of(new, time.time())
        lines = noise.unexplained(before, after)
        if not lines:
            return lines is not None
        # A timing may show the same twice, and a clock in an unknown format only moves after a second.
        is_number = noise.has_new_number(before, after, lines)
        validators = None if new.rendered else Validators(reply.validators.etag)  # A static page then answers 304.
        again: list[noise.Sample] = []
        for pause in (0, _TICK_SECONDS) if is_number else (0,):
            await asyncio.sleep(pause)
            content = await self._content_at(reply.url, validators)
            if content is None:
                return False
            again.append(noise.Sample.of(content, time.time()))
            if noise.is_noise(before, after, again):
                return True
        return False

    async def _is_said_of_missing_pages(self, content: Content, url: str) -> bool:
        """In any language: the site gives the same for an address that cannot exist."""
        shape = _renamed(url, "")
        if shape not in self._apologies:
            missing = _renamed(url, f"missing{secrets.token_hex(3)}")
            apology = await self._content_at(missing)
            self._apologies[shape] = likeness.without_own_name(apology, missing) if apology else None
        said, words = self._apologies[shape], likeness.without_own_name(content, url)
        return said is not None and min(likeness.share_of(said, words), likeness.share_of(words, said)) >= _SAME_APOLOGY

    async def _content_at(self, url: str, validators: Validators | None = None) -> Content | None:
        try:
            if not self._session.options.is_by_hand and not await self._session.robots.allow(url):
                return None
            reply = await self._session.fetcher.get(url, self._sizes, validators)
            return (await self._reader.read(reply))[0].content if reply.status == 200 and reply.body else None
        except PageError:
            return None


def _renamed(url: str, name: str) -> str:
    """With another name where the page's own stands: in the longest parameter, or else at the end of the path."""
    parts, parameters = urls.split(url), urls.parameters(url)
    if urls.is_route(parts.fragment):
        return f"{url.rstrip('/').rpartition('/')[0]}/{name}"
    if parameters:
        longest = max(parameters, key=lambda each: len(parameters[each]))
        return f"{parts.origin}{parts.path}?{urlencode(parameters | {longest: name})}"
    folder, _, last = parts.path.rstrip("/").rpartition("/")
    return f"{parts.origin}{folder}/{name}{PurePosixPath(last).suffix}{'/' * parts.path.endswith('/')}"
