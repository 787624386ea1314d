"""sitewell crawl, and sitewell refresh"""

import asyncio
import os
from argparse import Namespace

from sitewell.extraction.pool import Pool
from sitewell.folder.disk import STATE


def run(arguments: Namespace) -> int:
    with asyncio.Runner() as runner:
        pool = Pool()
        try:
            # The workers start on the other cores while this one imports. A refresh may need none of them.
            if not os.path.lexists(arguments.output / STATE):
                runner.run(pool.warm_up())
            from sitewell.cli.folder_crawl import crawl_into_folder, refresh_folder

            (refresh_folder if arguments.command == "refresh" else crawl_into_folder)(arguments, runner, pool)
        finally:
            runner.run(pool.close())
    return 0
