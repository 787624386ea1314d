from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitewell.service.schedules.calendar import Calendar, fixed_zone, named_zone

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
offsets = st.sampled_from(["+00:00", "+05:45", "-09:30", "+14:00", "-12:00"]).map(fixed_zone)
names = st.sampled_from(
    ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "America/Nuuk"]
).map(ZoneInfo)
dates = st.dates(date(2027, 1, 1), date(2033, 12, 31))
times = st.builds(time, st.sampled_from([0, 1, 2, 3, 9, 23]), st.sampled_from([0, 15, 30, 59]))


def firings(calendar, count, after=0):
    moments = [after]
    for _ in range(count):
        moments.append(calendar.next_after(moments[-1]))
    return [datetime.fromtimestamp(moment, calendar.zone) for moment in moments[1:]]


@seeded
@given(dates, times, offsets)
def test_a_fixed_offset_never_shifts(start, at, zone):
    fired = firings(Calendar(start, at, "day", zone), 400)
    assert fired == [datetime.combine(start + timedelta(days), at, zone) for days in range(400)]


@seeded
@given(dates, times, names)
def test_a_named_zone_fires_once_a_day_through_both_clock_changes(start, at, zone):
    fired = firings(Calendar(start, at, "day", zone), 370)
    lateness = [
        each.replace(tzinfo=None) - datetime.combine(start + timedelta(days), at) for days, each in enumerate(fired)
    ]
    assert all(timedelta(0) <= late <= timedelta(hours=1) for late in lateness)
    assert sum(map(bool, lateness)) <= 2  # Only a missing hour moves it.
    assert not any(each.fold for each in fired)


@seeded
@given(dates, times, offsets)
def test_weekdays_weeks_and_months(start, at, zone):
    days = [start + timedelta(count) for count in range(800)]
    for repeat, is_due in [
        ("weekday", lambda day: f"{day:%a}" not in ("Sat", "Sun")),
        ("week", lambda day: (day - start).days % 7 == 0),
        ("month", lambda day: day.day == start.day),
    ]:
        assert [each.date() for each in firings(Calendar(start, at, repeat, zone), 14)] == list(filter(is_due, days))[
            :14
        ]


@seeded
@given(
    dates,
    times,
    offsets | names,
    st.sampled_from(["day", "weekday", "week", "month"]),
    st.floats(0, 1, exclude_max=True),
)
def test_the_next_firing_is_the_same_from_any_moment_before_it(start, at, zone, repeat, share):
    calendar = Calendar(start, at, repeat, zone)
    for one, other in pairwise(each.timestamp() for each in firings(calendar, 12)):
        assert calendar.next_after(int(one + (other - one - 1) * share)) == other


def test_short_months_are_skipped_and_a_leap_day_is_not():
    assert [each.month for each in firings(Calendar(date(2031, 1, 31), time(9), "month", UTC), 4)] == [1, 3, 5, 7]
    assert [each.month for each in firings(Calendar(date(2032, 1, 29), time(9), "month", UTC), 2)] == [1, 2]
    assert [each.month for each in firings(Calendar(date(2031, 1, 29), time(9), "month", UTC), 2)] == [1, 3]


def test_zones_as_people_type_them():
    assert {fixed_zone(text) for text in ("+02:00", "+0200", "+2", "utc+2", "GMT +02:00")} == {fixed_zone("+02")}
    assert named_zone("america/new york").key == "America/New_York"
    for read, text in [
        (fixed_zone, "+15:00"),
        (fixed_zone, "02:00"),
        (named_zone, "../etc/passwd"),
        (named_zone, "Europe"),
    ]:
        with pytest.raises(ValueError, match="must be"):
            read(text)
