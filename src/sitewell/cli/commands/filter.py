"""sitewell filter"""

from argparse import Namespace

from sitewell.cli.edits import edits_reported
from sitewell.cli.terminal import say
from sitewell.cli.translation import options_of
from sitewell.crawling.relevance import THRESHOLD
from sitewell.errors import SitewellError, UsageError
from sitewell.folder.folder import check_crawled, opened
from sitewell.folder.subset import best_relevance, write_subset


def run(arguments: Namespace) -> int:
    subject, threshold = options_of(arguments).subject or "", getattr(arguments, "threshold", THRESHOLD)
    check_crawled(arguments.input)
    if arguments.input.resolve() == arguments.output.resolve():
        raise UsageError("--output must differ from --input")
    with opened(arguments.input) as source:
        total = source.base.documents.count()
        if (best := best_relevance(source, subject, threshold)) < threshold:
            advice = f"the best scores {best:g}, under the --threshold of {threshold:g}" if best else "try other words"
            raise SitewellError(f"none of {total:,} pages is about {subject!r}, so nothing was written; {advice}")
        with opened(arguments.output) as target, edits_reported(target):
            kept = write_subset(source, target, subject, threshold).kept
    say(f"Kept {kept:,} of {total:,} pages in {arguments.output}.")
    return 0
