"""The tools for one knowledge base, such as a crawled folder."""

from typing import Any

from mcp.server.mcpserver import MCPServer

from sitewell.assistant import replies, tools
from sitewell.store.knowledge_base import KnowledgeBase


def folder_server(base: KnowledgeBase) -> MCPServer[Any]:
    server = tools.new_server()
    # With several folders configured, this is how a model tells which to ask.
    subject = f" The pages are those of {', '.join(sites[:3])}." if (sites := base.sites()) else ""

    @tools.tool(server, tools.SEARCH + subject)
    def search(query: tools.Query, limit: tools.HitLimit = 8) -> str:
        return replies.found(base, query, limit)

    @tools.tool(server, tools.READ)
    def read_document(url: tools.Url, section: tools.SectionName = None, offset: tools.Offset = 0) -> str:
        return replies.read(base, url, section, offset)

    @tools.tool(server, tools.CHANGES)
    def list_changes(limit: tools.ChangeLimit = 20, before: tools.Before = None) -> str:
        return replies.changes(base, limit, before)

    return server
