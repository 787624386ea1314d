"""sitewell read"""

from argparse import Namespace

from sitewell.assistant import replies
from sitewell.cli.terminal import give, printable
from sitewell.folder.folder import knowledge_base_in


def run(arguments: Namespace) -> int:
    with knowledge_base_in(arguments.input) as base:
        text = replies.read(
            base, arguments.page, arguments.section, arguments.offset, include_gone=arguments.include_gone
        )
    give("\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n")))
    return 0
