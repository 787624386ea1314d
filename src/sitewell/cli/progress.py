"""How far long work is: a live bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sitewell.cli.terminal import is_quiet, say
from sitewell.store.frontier import Frontier
from sitewell.store.records import Crawl, State

_BAR_SECONDS = 0.25
_LINE_SECONDS = 5


@contextmanager
def shown(crawl: Crawl, frontier: Frontier) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each commit."""

    def words(waiting: int) -> str:
        return f"{crawl.kept:,} kept, {crawl.requested:,} visited, {waiting:,} waiting"

    if is_quiet.get() or not sys.stderr.isatty():
        yield _at_most_every(_LINE_SECONDS, lambda: say(words(frontier.count_in(State.OPEN))))
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("starting", total=None)

        def update() -> None:
            waiting = frontier.count_in(State.OPEN)
            total = min(crawl.kept + waiting, crawl.options["max_pages"] or sys.maxsize)
            bar.update(task, description=words(waiting), completed=crawl.kept, total=max(total, crawl.kept + 1))

        yield _at_most_every(_BAR_SECONDS, update)


def _at_most_every(seconds: float, action: Callable[[], None]) -> Callable[[], None]:
    last = time.monotonic()

    def maybe() -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            action()
            last = time.monotonic()

    return maybe


@contextmanager
def counted(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with the number of each further lot that is done."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), what, TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(what, total=total)
        say_line = _at_most_every(_LINE_SECONDS, lambda: say(f"{bar.tasks[0].completed:,.0f} of {total:,} {what}"))

        def advance(done: int) -> None:
            bar.advance(task, done)
            if bar.disable:
                say_line()

        yield advance
