"""Which URLs a crawl may request, and which pages it keeps, judged by the address alone."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from sitewell import limits, urls
from sitewell.errors import UsageError
from sitewell.options import RunOptions
from sitewell.store.records import Reason

# A colon marks a wiki's page about a file, such as /wiki/File:Map.png.
_NEVER_A_PAGE = re.compile(
    r"/[^/:]*\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|mov|avi|mkv|webm|ogg|wav|flac"
    r"|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|iso|dmg|msi|exe|deb|rpm|apk|whl|jar|woff2?|ttf|otf|eot)$",
    re.I,
)


class Scope:
    def __init__(self, options: RunOptions, roots: Iterable[str], *, is_signed_in: bool = False) -> None:
        self._acts = _action_test(options.keep) if is_signed_in else None
        self._kept = Patterns(options.keep)
        self.drops_queries = options.drops_queries
        self._options, self._other_hosts = options, options.other_hosts
        search = _path_searcher if options.patterns_see_paths else searcher
        self._is_blocked = search(options.blocked) if options.blocked else None
        self._is_allowed = search(options.allowed) if options.allowed else None
        self._excluded = Patterns(options.exclude)
        self._filter = Patterns(options.filter)
        self._folders: dict[str, set[str]] = {}
        for root in roots:
            self.add_root(root)

    def add_root(self, url: str) -> None:
        parts = urls.split(url)
        self._folders.setdefault(parts.site, set()).add(parts.folder)

    def objection(self, url: str, *, is_start: bool = False) -> Reason | None:
        """Why the URL may not be requested, if it may not."""
        if len(url) > limits.URL_LENGTH:
            return Reason.URL_TOO_LONG
        parts = urls.split(url)
        if not is_start and (reason := self._outside(parts)) and not self.is_linked_site(url):
            return reason
        if self._excluded.match(url) or (self._is_blocked and self._is_blocked(url)):
            return Reason.EXCLUDED
        if self._is_allowed and not is_start and not self._is_allowed(url):
            return Reason.EXCLUDED
        if self._acts and not is_start and self._acts(url):
            return Reason.ACTION
        return Reason.FILE_TYPE if not is_start and _NEVER_A_PAGE.search(parts.path) else None

    def is_wanted(self, url: str) -> bool:
        """Whether the user has overruled the rules that tell articles from other pages."""
        return self._kept.match(url) or (self._is_allowed is not None and self._is_allowed(url))

    def covers(self, url: str) -> bool:
        return self._outside(urls.split(url)) is None

    def is_linked_site(self, url: str) -> bool:
        """Whether it is read only because the crawl's own sites link to it."""
        return self._options.reads_linked_sites and self._outside(urls.split(url)) is Reason.OTHER_SITE

    def passes_filter(self, url: str) -> bool:
        if self._is_allowed and not self._is_allowed(url):  # A start URL is walked through all the same.
            return False
        return not self._options.filter or self._filter.match(url)

    def _outside(self, parts: urls.Parts) -> Reason | None:
        folders = self._folders.get(parts.site)
        if folders is None and self._options.allow_subdomains:
            folders = next((each for site, each in self._folders.items() if parts.site.endswith(f".{site}")), None)
        if folders is None and parts.site in self._other_hosts:
            return None
        if folders is None:
            return Reason.OTHER_SITE if self._options.same_domain or self._options.same_path else None
        if self._options.same_path and not f"{parts.path}/".startswith(tuple(folders)):
            return Reason.OUTSIDE_PATH
        return None


class Patterns:
    """Text that an address holds, or a glob that it fits. Letter case and percent escapes do not count."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [(urls.is_web(text), _compiled(text)) for text in map(_plain, patterns)]

    def match(self, url: str) -> bool:
        if not self._patterns:
            return False
        origin = urls.split(url).origin
        rest = _plain(url.removeprefix(origin))
        return any(
            pattern.match(origin + path if is_whole else path)
            for is_whole, pattern in self._patterns
            for path in (rest, rest.partition("?")[0])
        )


def _action_test(kept: Iterable[str]) -> Callable[[str], bool]:
    """Only a pattern that itself names the action overrules it: to keep /wiki/ is not to want its delete links."""
    from sitewell.actions import acts  # Its patterns take time to compile, which most crawls can save.

    named = Patterns(each for each in kept if acts(each if urls.is_web(each) else f"http://site/{each.strip('*')}"))
    return lambda url: acts(url) and not named.match(url)


def _plain(text: str) -> str:
    return unquote(text).casefold()


def _compiled(pattern: str) -> re.Pattern[str]:
    if "*" not in pattern:
        pattern = f"*{pattern}*"
    elif not pattern.startswith("/"):
        pattern = f"*{pattern}"
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))


def _path_searcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    is_found = searcher(patterns)
    return lambda url: is_found(path := urls.split(url).path) or ("%" in path and is_found(unquote(path)))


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
