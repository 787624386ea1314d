"""The tools of a server, where each request brings the knowledge bases that its key may see."""

from collections.abc import Iterable
from typing import Annotated, Any, Protocol

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.types import ASGIApp, Receive, Scope, Send

from sitewell import urls
from sitewell.assistant import replies, tools
from sitewell.errors import UsageError
from sitewell.search.citations import without_quotation
from sitewell.store.knowledge_base import KnowledgeBase

Slug = Annotated[str | None, Field(description="A slug that list_knowledge_bases gives. By default, all of them.")]
NewSlug = Annotated[str, Field(description="The slug of a knowledge base, which is made if there is none: my-docs.")]
StartUrl = Annotated[str, Field(description="Where to start. Links are followed within its site.")]
MaxPages = Annotated[int, Field(ge=1, le=1000, description="The most pages to keep.")]
MaxDepth = Annotated[int, Field(ge=0, le=10, description="Link hops from the start; 0 is that page alone.")]

_LIST = "List the knowledge bases, each with its slug, its sites, its number of pages and how its last import went."
_IMPORT = (
    "Start to crawl a website into a knowledge base, or to refresh one that is there. "
    "It returns at once, and pages can be searched as they arrive; list_knowledge_bases shows when it has ended."
)
_ADDS_FROM_THE_WEB = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
# That check guards servers that ask for no key, and would turn away every host name but localhost.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)
_SITES_NAMED = 5
_LONGEST_TOOL_NAME = 128


class VisibleBases(Protocol):
    """What a request must have as `state.visible_bases`."""

    def base(self, slug: str) -> KnowledgeBase: ...

    def bases(self) -> Iterable[tuple[str, str, KnowledgeBase, bool]]:
        """Each after its slug and name, and before whether a crawl is at work on it."""

    def catch_up_later(self, base: KnowledgeBase) -> None: ...

    def start_import(self, slug: str, url: str, max_pages: int, max_depth: int) -> str:
        """Gives the crawl's id."""


def http_app(*, may_write: bool) -> ASGIApp:
    server = tools.new_server()
    server.middleware.append(_note_tool)
    _add_reading_tools(server)
    if may_write:
        _add_writing_tools(server)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # This makes a new manager, which without sessions need live no longer than the request.
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=_ANY_HOST)
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return answer


async def _note_tool(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """For the request's line in the log, also when the call is refused."""
    if ctx.method == "tools/call" and ctx.request is not None:
        ctx.request.state.tool = str((ctx.params or {}).get("name"))[:_LONGEST_TOOL_NAME]
    return await call_next(ctx)


def _add_reading_tools(server: MCPServer[Any]) -> None:
    @tools.tool(server, _LIST)
    def list_knowledge_bases(context: Context) -> str:
        lines = (_described(*each) for each in _visible(context).bases())
        return replies.bounded(lines, "\n") or "There are none yet."

    @tools.tool(server, tools.SEARCH)
    def search(
        context: Context,
        query: tools.Query,
        knowledge_base: Slug = None,
        limit: tools.HitLimit = 8,
        url_prefix: tools.UrlPrefix = None,
        include_gone: tools.IncludeGone = False,
    ) -> str:
        return replies.found(
            _chosen(context, knowledge_base),
            query,
            limit,
            url_prefix=url_prefix,
            include_gone=include_gone,
            catch_up_later=_visible(context).catch_up_later,
        )

    @tools.tool(server, tools.READ)
    def read_document(
        context: Context,
        url: tools.Url,
        knowledge_base: Slug = None,
        section: tools.SectionName = None,
        offset: tools.Offset = 0,
        include_gone: tools.IncludeGone = False,
    ) -> str:
        base = _base_with_page(list(_chosen(context, knowledge_base).values()), url)
        return replies.read(base, url, section, offset, include_gone=include_gone)

    @tools.tool(server, tools.CHANGES)
    def list_changes(
        context: Context, knowledge_base: Slug = None, limit: tools.ChangeLimit = 20, before: tools.Before = None
    ) -> str:
        bases = _chosen(context, knowledge_base)
        if len(bases) == 1:
            return replies.changes(next(iter(bases.values())), limit, before)
        if before is not None:
            raise UsageError("each knowledge base numbers its own changes, so before needs knowledge_base")
        lists = (f"In {slug}:\n{replies.changes(base, limit, None)}" for slug, base in bases.items())
        return replies.bounded((line for each in lists for line in each.split("\n")), "\n")


def _add_writing_tools(server: MCPServer[Any]) -> None:
    @tools.tool(server, _IMPORT, _ADDS_FROM_THE_WEB)
    def import_site(
        context: Context, knowledge_base: NewSlug, url: StartUrl, max_pages: MaxPages = 100, max_depth: MaxDepth = 3
    ) -> str:
        crawl_id = _visible(context).start_import(knowledge_base, url, max_pages, max_depth)
        return f"The import has started, as crawl {crawl_id}. list_knowledge_bases shows when it has ended."


def _visible(context: Context) -> VisibleBases:
    request: Any = context.request_context.request
    bases: VisibleBases = request.state.visible_bases
    return bases


def _chosen(context: Context, slug: str | None) -> dict[str, KnowledgeBase]:
    if slug and slug.strip():
        return {slug: _visible(context).base(slug.strip())}
    if bases := {slug: base for slug, _, base, _ in _visible(context).bases()}:
        return bases
    raise UsageError("there are no knowledge bases yet")


def _base_with_page(bases: list[KnowledgeBase], url: str) -> KnowledgeBase:
    """The one with the freshest live copy of the page."""
    url, _ = without_quotation(urls.parse_start_url(url))

    def freshness(base: KnowledgeBase) -> tuple[bool, float]:
        document = replies.document_at(base, url)
        return (document.gone_at is None, document.checked_at or document.fetched_at) if document else (False, 0)

    return max(bases, key=freshness)


def _described(slug: str, name: str, base: KnowledgeBase, is_busy: bool) -> str:
    facts = [f"pages: {base.documents.count() - base.documents.count_with('gone')}"]
    if stale := base.documents.count_with("failed"):
        facts.append(f"stale: {stale}")
    if sites := base.sites():
        facts.append(f"sites: {', '.join(sites[:_SITES_NAMED])}")
    if is_busy:
        facts.append("an import is running")
    elif (crawl := base.last_crawl()) and (crawl.error or crawl.stopped_by):
        facts.append(f"the last import stopped: {crawl.error or crawl.stopped_by}")
    return f"- {slug} ({name}); {'; '.join(facts)}"
