"""sitewell load"""

from argparse import Namespace
from contextlib import closing

from sitewell.cli.remembering import add_remembered, lacking_credentials
from sitewell.cli.terminal import say
from sitewell.cli.translation import options_of
from sitewell.errors import UsageError
from sitewell.fetch.guard.addresses import Guard
from sitewell.folder.folder import check_crawled, opened
from sitewell.folder.remembered import remembered
from sitewell.options import RunOptions
from sitewell.service.knowledge_bases.loading import checked_names, load
from sitewell.service.service import Service
from sitewell.service.settings import Settings
from sitewell.store.records import Change


def run(arguments: Namespace) -> int:
    root, settings = arguments.folder, Settings.from_environment(arguments.data)
    caller, form = checked_names(arguments.tenant, arguments.into, arguments.name)
    check_crawled(root)
    with opened(root) as folder:
        job, last = remembered(folder), folder.base.last_crawl()
        if last is None or not folder.base.documents.count():
            raise UsageError(f"{root} holds no pages")
        start_urls, options, lacking = last.start_urls, RunOptions().given_for(last.start_urls), None
        if job:
            start_urls, _, given = add_remembered(arguments, folder, with_own_secrets=False)
            options, lacking = options_of(arguments, start_urls), lacking_credentials(job, given)
        if not settings.database_url:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(Service(settings, Guard(()))) as service:
            tally = load(service, caller, form, folder, start_urls, options)
    changes = ", ".join(f"{tally[change]:,} {change}" for change in (Change.ADDED, Change.CHANGED, Change.GONE))
    say(f"Loaded {root} into the knowledge base {form.slug}: {changes}.")
    if lacking:
        say(f"It was crawled with secrets. Before the server refreshes it, load it again with {lacking}.")
    return 0
