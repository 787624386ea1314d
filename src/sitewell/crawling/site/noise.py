"""Tells text that differs on every request, such as a clock, a token or a counter, from an edit. No I/O.

Nothing is remembered from run to run, so a real edit that was once taken for noise is found the next time.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple

from sitewell.page import Content

_MOST_LINES = 200
_MOST_TOKENS = 300  # Of a line. Comparing takes time that grows with their square.
_STEADY_TOKENS = 3
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)+|[\w%+=-]+|\S")
_DIGIT = re.compile(r"\d")
_CLOCK = re.compile(r"(?<![\d:])([012]?\d):([0-5]\d)(?::[0-5]\d(?:[.,]\d+)?)?(?: ?([ap])\.?m\b\.?)?", re.I)
_AGE = re.compile(r"\b(\d+|an?|one) (second|minute|hour|day|week|month|year)s? ago\b|\bjust now\b", re.I)
_UNITS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_629_800,
    "year": 31_557_600,
}
_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
)
_CLOCK_SLACK = 2  # Minutes.


class Sample(NamedTuple):
    lines: list[str]
    at: float

    @classmethod
    def of(cls, content: Content, at: float) -> "Sample":
        anchors = (f"#{heading.anchor}" for heading in content.outline)
        return cls([content.title, *content.markdown.split("\n"), *anchors], at)


def unexplained(old: Sample, new: Sample) -> list[int] | None:
    """The lines that differ by more than the passing of time. None if it can only be an edit."""
    if len(old.lines) != len(new.lines):
        return None
    differing = [at for at, (before, after) in enumerate(zip(old.lines, new.lines, strict=True)) if before != after]
    if len(differing) > _MOST_LINES:
        return None
    return [at for at in differing if len(set(_timeless(old.lines[at], old.at, new.lines[at], new.at))) > 1]


def has_new_number(old: Sample, new: Sample, lines: Sequence[int]) -> bool:
    return any(
        _DIGIT.search(token)
        for at in lines
        for token in set(_TOKEN.findall(new.lines[at])) - set(_TOKEN.findall(old.lines[at]))
    )


def is_noise(old: Sample, new: Sample, again: Sequence[Sample]) -> bool:
    """Whether all that changed since `old` also changed between requests that were made just now."""
    again = [each for each in again if len(each.lines) == len(new.lines)]
    lines = unexplained(old, new)
    return lines is not None and all(
        _varies_there(
            *_timeless(old.lines[at], old.at, new.lines[at], new.at), new.lines[at], [each.lines[at] for each in again]
        )
        for at in lines
    )


def _varies_there(old: str, new: str, as_read: str, again: list[str]) -> bool:
    """`old` and `new` are without their times; `as_read` is the new line with them."""
    before, after, shown, *others = (_TOKEN.findall(line) for line in (old, new, as_read, *again))
    others = [each for each in others if each != shown]
    if not others:
        return False
    if len(before) == len(after) and all(len(each) == len(shown) for each in others):
        varying = {token for each in others for token, other in zip(shown, each, strict=True) if token != other}
        return all(now in varying for then, now in zip(before, after, strict=True) if then != now)
    # Such as a tip of the day: whatever stands around it must be as it was.
    start = min(_shared_start(shown, each) for each in others)
    end = min(_shared_start(shown[::-1], each[::-1]) for each in others)
    blocks = SequenceMatcher(None, shown[:_MOST_TOKENS], others[0][:_MOST_TOKENS], autojunk=False).get_matching_blocks()
    steady = [" ".join(shown[at : at + size]) for at, _, size in blocks if size >= _STEADY_TOKENS]
    is_edited = any(run in " ".join(after) and run not in " ".join(before) for run in steady)
    return not is_edited and before[:start] == after[:start] and before[::-1][:end] == after[::-1][:end]


def _shared_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _timeless(old: str, old_at: float, new: str, new_at: float) -> tuple[str, str]:
    """Without the times that moved just as the clock did. Opening hours that were edited do not."""
    elapsed = new_at - old_at
    clocks = list(_CLOCK.finditer(old)), list(_CLOCK.finditer(new))
    if len(clocks[0]) == len(clocks[1]) and all(
        _is_clock(*pair, elapsed, new_at) for pair in zip(*clocks, strict=True)
    ):
        old, new = _CLOCK.sub("TIME", old), _CLOCK.sub("TIME", new)
    ages = list(_AGE.finditer(old)), list(_AGE.finditer(new))
    if len(ages[0]) == len(ages[1]) and all(_has_aged(*pair, elapsed) for pair in zip(*ages, strict=True)):
        old, new = _AGE.sub("AGE", old), _AGE.sub("AGE", new)
    if old != new and str(datetime.fromtimestamp(new_at, UTC).year) in new:
        for hours in (0, -12, 12):  # The site's zone is unknown.
            days = [datetime.fromtimestamp(at, UTC) + timedelta(hours=hours) for at in (old_at, new_at)]
            for form in _DATE_FORMATS:
                then, now = (_date_pattern(day, form) for day in days)
                if then.search(old) and now.search(new):
                    return then.sub("DATE", old), now.sub("DATE", new)
    return old, new


def _is_clock(old: re.Match[str], new: re.Match[str], elapsed: float, now: float) -> bool:
    def minutes(time: re.Match[str]) -> int:
        hour = int(time[1]) % 12 + 12 * (time[3].lower() == "p") if time[3] else int(time[1])
        return hour * 60 + int(time[2])

    def is_near(difference: float, period: int) -> bool:
        return min(difference % period, -difference % period) <= _CLOCK_SLACK

    # Zones are whole quarters of an hour apart.
    shows_now = is_near(minutes(new) - now / 60, 15)
    return old[0] == new[0] or (shows_now and is_near(minutes(new) - minutes(old) - elapsed / 60, 24 * 60))


def _has_aged(old: re.Match[str], new: re.Match[str], elapsed: float) -> bool:
    def span(age: re.Match[str]) -> tuple[float, float]:
        if not age[2]:
            return 0, 60
        count, unit = int(age[1][:9]) if age[1].isdecimal() else 1, _UNITS[age[2].lower()]
        return (count - 0.5) * unit, (count + 1) * unit + 5

    (old_least, old_most), (new_least, new_most) = span(old), span(new)
    return old[0] == new[0] or (old_least + elapsed <= new_most and new_least <= old_most + elapsed)


def _date_pattern(day: datetime, form: str) -> re.Pattern[str]:
    date = re.sub(r"\b0(?=\d)", "0?", re.escape(day.strftime(form)))
    return re.compile(rf"(?:(?:{day:%A}|{day:%a}),? )?(?<!\d){date}(?!\d)")
