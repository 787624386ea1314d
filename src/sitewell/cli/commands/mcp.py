"""sitewell mcp"""

from argparse import Namespace

from sitewell.assistant.folder_tools import folder_server
from sitewell.folder.folder import knowledge_base_in


def run(arguments: Namespace) -> int:
    with knowledge_base_in(arguments.input) as base:
        folder_server(base).run("stdio")
    return 0
