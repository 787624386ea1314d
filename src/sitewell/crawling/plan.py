"""What the server asks of a crawl beyond `CrawlOptions`. It is not public, and empty everywhere else."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sitewell import urls
from sitewell.errors import UsageError


@dataclass(frozen=True)
class Plan:
    blocked: Sequence[str] = ()  # Regular expressions for URLs that are never requested.
    allowed: Sequence[str] = ()  # If there are any, a link must match one.
    other_hosts: Sequence[str] = ()  # In scope as well.
    budget: Mapping[str, int] = field(default_factory=dict)  # The most pages under a `/path` or a `site/`.
    sitemap_path: str | None = None
    time_limit: float | None = None
    has_own_concurrency: bool = False  # The user set it, so it holds for all workers together.
    follows_links: bool = True
    is_by_hand: bool = False  # The user chose each start URL, so robots.txt only sets the pace.
    source_id: str | None = None
    shares_base: bool = False  # Other sites live in the knowledge base too, and are none of this crawl's business.
    includes_may_miss: bool = False  # Where no include selector matches, automatic extraction takes over.
    answers_every_start: bool = False  # Each start URL gives a page or a failure, never just a skip.
    keeps_html: bool = False
    keeps_headers: bool = False

    def budgets_of(self, url: str) -> list[str]:
        if not self.budget:
            return []
        parts = urls.split(url)
        return [prefix for prefix in self.budget if parts.path.startswith(prefix) or prefix == f"{parts.site}/"]

    def is_over_budget(self, url: str, spent: Mapping[str, int]) -> bool:
        return any(spent.get(prefix, 0) >= self.budget[prefix] for prefix in self.budgets_of(url))


NO_PLAN = Plan()


def searcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Whether any pattern is found in a text, in time that grows only with its length."""
    import re2

    quiet, searches = re2.Options(), []
    quiet.log_errors = False
    for pattern in patterns:
        try:
            searches.append(re2.compile(pattern, quiet).search)
        except re2.error:
            raise UsageError(f"{pattern[:80]!r} is not a regular expression in RE2's syntax") from None
    return lambda text: any(search(text) for search in searches)
