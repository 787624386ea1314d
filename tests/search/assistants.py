"""The MCP SDK's own client, for tests that are not asynchronous."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def ask(self, tool, *, fails=False, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        text = "".join(part.text for part in result.content)
        assert result.is_error == fails, text
        return text


@contextmanager
def connected(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Assistant(portal, client)
