"""Reads a page of Swagger UI, Redoc or the like from the OpenAPI file that it shows. A browser would show less."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sitewell import limits, urls
from sitewell.crawling.fetcher import Fetcher
from sitewell.errors import PageError
from sitewell.extraction.settings import RawPage, Reading
from sitewell.fetch.reply import Permission
from sitewell.media import Kind
from sitewell.page import Content

_MOST_REQUESTS = 20
_LONGEST_SETTINGS = 100_000


async def with_references(
    reading: Reading,
    url: str,
    fetcher: Fetcher,
    extracted: Callable[[RawPage], Awaitable[Reading]],
    may_fetch: Permission,
) -> Reading | None:
    """None if the page names no file that can be read."""
    if not reading.descriptions:
        return None
    from sitewell.extraction.openapi import viewers  # It imports the HTML parser, which only workers usually need.

    addresses, references = list(reading.descriptions[:_MOST_REQUESTS]), list[Content]()
    for address in addresses:  # It grows, as redirects and the viewer's settings name more.
        if not await may_fetch(address):
            continue
        reply = await fetcher.get(address, dict.fromkeys(Kind, limits.PAGE_BYTES))
        if reply.is_transient_failure:  # Or the page would be stored without its text.
            raise PageError(f"its text did not come: {address} gave {reply.error()}")
        named = [reply.location] if reply.location else []
        if reply.is_success and reply.body and reply.kind is not Kind.HTML:
            code = reply.body.decode(errors="replace")
            inline = None if reply.kind is Kind.OPENAPI else viewers.inline_description(code)
            try:
                references.append((await extracted(RawPage(inline or reply.body, Kind.OPENAPI, address))).content)
            except PageError:
                named = viewers.addresses_in(code[:_LONGEST_SETTINGS])
        found = filter(urls.is_web, filter(None, (urls.resolve(url, each) for each in named)))
        addresses += [each for each in dict.fromkeys(found) if each not in addresses][: _MOST_REQUESTS - len(addresses)]
    if not references:
        return None
    # What a browser drew of the same file is only a part of it.
    own = (
        replace(reading.content, markdown="", text="", outline=(), terms=())
        if reading.content.rendered
        else reading.content
    )
    return reading._replace(content=viewers.joined(own, references), is_shell=False, sample=())
