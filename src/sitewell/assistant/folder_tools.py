"""The tools for one knowledge base, such as a crawled folder."""

from collections.abc import Callable
from typing import Any

from mcp.server.mcpserver import MCPServer

from sitewell.assistant import replies, tools
from sitewell.store.knowledge_base import KnowledgeBase

_EMBEDDING_SECONDS = 2


def folder_server(base: KnowledgeBase, catch_up_later: Callable[[KnowledgeBase], None]) -> MCPServer[Any]:
    server = tools.new_server()
    # With several folders configured, this is how a model tells which to ask.
    subject = f" The pages are those of {', '.join(sites[:3])}." if (sites := base.sites()) else ""

    @tools.tool(server, tools.SEARCH + subject)
    def search(
        query: tools.Query,
        limit: tools.HitLimit = 8,
        url_prefix: tools.UrlPrefix = None,
        include_gone: tools.IncludeGone = False,
    ) -> str:
        return replies.found(
            {"": base},
            query,
            limit,
            url_prefix=url_prefix,
            include_gone=include_gone,
            catch_up_later=catch_up_later,
            embedding_seconds=_EMBEDDING_SECONDS,
        )

    @tools.tool(server, tools.READ)
    def read_document(
        url: tools.Url,
        section: tools.SectionName = None,
        offset: tools.Offset = 0,
        include_gone: tools.IncludeGone = False,
    ) -> str:
        return replies.read(base, url, section, offset, include_gone=include_gone)

    @tools.tool(server, tools.CHANGES)
    def list_changes(limit: tools.ChangeLimit = 20, before: tools.Before = None) -> str:
        return replies.changes(base, limit, before)

    return server
