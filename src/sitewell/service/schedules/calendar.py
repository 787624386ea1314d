"""When a schedule fires. No I/O."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

Repeat = Literal["hour", "day", "weekday", "week", "month"]

_OFFSET = re.compile(r"(?:UTC|GMT)? ?(?:([+−-])(\d\d?)(?::?([0-5]\d))?|Z)?|00:?00", re.I)
_DAY = timedelta(days=1)
_HOUR_SECONDS = 3_600
_FRIDAY = 4


class Calendar(NamedTuple):
    start_date: date
    time: time
    repeat: Repeat
    zone: tzinfo

    def moment_on(self, day: date) -> float:
        """In a repeated hour, its first coming; in a missing one, as if the clocks had not yet moved."""
        return datetime.combine(day, self.time, self.zone).timestamp()

    def fires_on(self, day: date) -> bool:
        match self.repeat:
            case "weekday":
                return day.weekday() <= _FRIDAY
            case "week":
                return day.weekday() == self.start_date.weekday()
            case "month":
                return day.day == self.start_date.day
        return True

    def next_after(self, moment: float) -> float:
        if self.repeat == "hour":
            start = self.moment_on(self.start_date)
            return start + max((moment - start) // _HOUR_SECONDS + 1, 0) * _HOUR_SECONDS
        # From the day before, as a missing hour can push a firing past midnight.
        day = max(self.start_date, datetime.fromtimestamp(moment, self.zone).date() - _DAY)
        while not (self.fires_on(day) and self.moment_on(day) > moment):
            day += _DAY
        return self.moment_on(day)


def fixed_zone(text: str) -> timezone:
    if not text or (match := _OFFSET.fullmatch(text)) is None or int(match[2] or 0) > 14:
        raise ValueError("must be an offset from -14:00 to +14:00, such as +02:00")
    offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
    return timezone(offset if match[1] == "+" else -offset)


def named_zone(text: str) -> ZoneInfo:
    if (name := _zone_names().get(text.lower().replace(" ", "_"))) is None:
        raise ValueError("must be an IANA time zone, such as Europe/Paris")
    return ZoneInfo(name)


@cache
def places() -> list[str]:
    """The zones to choose from, by today's names. Browsers list the old ones, such as Asia/Calcutta."""
    rows = (files("tzdata.zoneinfo") / "zone.tab").read_text("utf-8").splitlines()
    return sorted(row.split("\t")[2] for row in rows if row and not row.startswith("#"))


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
