"""A crawl into a folder, as the terminal sees it."""

import asyncio
import sys
from argparse import Namespace
from typing import Any

from sitewell import urls
from sitewell.cli import progress, variables
from sitewell.cli.edits import edits_reported
from sitewell.cli.remembering import add_remembered, job_of, lacking_credentials, own_part
from sitewell.cli.summary import changes_in_full, summary, with_advice
from sitewell.cli.terminal import ReportedError, say
from sitewell.cli.translation import options_of, start_urls_of
from sitewell.errors import UsageError
from sitewell.extraction.pool import Pool
from sitewell.folder import listings
from sitewell.folder.crawl import FolderCrawl
from sitewell.folder.folder import Folder, FolderOptions, check_crawled, opened
from sitewell.folder.remembered import remember_own
from sitewell.options import RunOptions
from sitewell.store.records import Crawl, State, Status


def crawl_into_folder(arguments: Namespace, runner: asyncio.Runner, pool: Pool) -> None:
    start_urls = start_urls_of(arguments)
    variables.add_secrets(arguments, start_urls)
    options = options_of(arguments, start_urls)
    arguments.format = getattr(arguments, "format", "both")
    with opened(arguments.output, is_dry="dry_run" in arguments) as folder:
        _run(arguments, folder, start_urls, options, own_part(arguments, start_urls), runner=runner, pool=pool)


def refresh_folder(arguments: Namespace, runner: asyncio.Runner, pool: Pool) -> None:
    root = arguments.output
    check_crawled(root)
    with opened(root, is_dry="dry_run" in arguments) as folder:
        job, last = job_of(folder), folder.base.last_crawl()
        if last and "threshold" in last.options:
            raise UsageError(f"{root} is a selection; refresh the folder that it came from, and run filter again")
        start_urls, own, given = add_remembered(arguments, folder)
        if ways := lacking_credentials(job, given):  # What a stranger is shown would replace the pages.
            raise UsageError(f"{root} was crawled with secrets, which it does not keep; give {ways}")
        options = options_of(arguments, start_urls)
        more = f" and {len(start_urls) - 1:,} more" if len(start_urls) > 1 else ""
        say(f"Refreshing {urls.page_address(start_urls[0])}{more}.")
        _run(arguments, folder, start_urls, options, own, runner=runner, pool=pool)


def _run(
    arguments: Namespace,
    folder: Folder,
    start_urls: list[str],
    options: RunOptions,
    own: dict[str, Any],
    *,
    runner: asyncio.Runner,
    pool: Pool,
) -> None:
    is_dry, root = "dry_run" in arguments, arguments.output
    given = {name: getattr(arguments, name) for name in FolderOptions._fields if name in arguments}
    with edits_reported(folder):
        job = FolderCrawl(folder, start_urls, options, folder.options()._replace(**given), is_dry=is_dry)
        remember_own(folder, own)
        crawl, frontier = job.crawl, folder.base.frontier(job.crawl)
        if job.is_resumed:
            say(f"Resuming, with {crawl.kept:,} kept so far.")
        try:
            with progress.shown(crawl, frontier) as on_progress:
                runner.run(job.run(pool, on_progress))
        except KeyboardInterrupt:
            say(f"Interrupted, with {crawl.kept:,} kept so far.{' Run the same command to go on.' * (not is_dry)}")
            _report(arguments, folder, crawl)
            raise
        if crawl.roots or crawl.kept or folder.base.documents.count():
            for line in summary(crawl, folder.base, root, is_dry=is_dry):
                say(line)
        for line in changes_in_full(frontier) if is_dry else ():
            say(line)
    if not (crawl.error or crawl.kept):
        crawl.status = Status.FAILED
        crawl.error = f"no page was kept; {'--json' if is_dry else root / 'metadata.json'} says why"
    _report(arguments, folder, crawl)
    if crawl.error:
        raise ReportedError(with_advice(crawl.error, crawl.error_code))


def _report(arguments: Namespace, folder: Folder, crawl: Crawl) -> None:
    if "json" not in arguments:
        return
    documents, frontier = folder.base.documents, folder.base.frontier(crawl)
    tally = frontier.tally()
    counts = {
        "pages": documents.count(),
        "kept": crawl.kept,
        "failed": tally[State.FAILED],
        "skipped": tally[State.SKIPPED],
        "stale": documents.count_with("failed"),
    }
    edits = {"kept": sorted(folder.files.kept_edits), "moved": dict(folder.files.moved_edits)}
    more = {"dry_run": "dry_run" in arguments, "counts": counts, "edits": edits}
    sys.stdout.buffer.writelines(listings.json_file(listings.report(crawl, frontier) | more))
    sys.stdout.buffer.flush()
