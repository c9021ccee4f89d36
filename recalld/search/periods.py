"""Finds the dates in a query, so that "the outage in March" prefers what was written then."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

Period = tuple[int, int]  # Milliseconds since the epoch; the end is exclusive.

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])}
_ISO = re.compile(r"\b(?P<year>20\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?\b", re.ASCII)
_SPOKEN = re.compile(
    rf"\b(?:(?P<cue>in|of|last|during|early|late) |(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?"
    rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>20\d\d)\b)?",
    re.ASCII,
)
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "this week": (6, 0), "last week": (13, 1), "last month": (61, 1)}
_RELATIVE = re.compile(rf"\b(?:{'|'.join(_DAYS_BACK)})\b")
_TOLD_WITHIN = timedelta(days=7)  # What happened on a day is often talked about in the days after it.


def periods(text: str, today: date, years: range) -> list[list[Period]]:
    """Return the spans of time that each date may mean. A date with no year has one span in each of `years`."""
    text = " ".join(text.lower().split())
    found = [
        [_period(today - timedelta(first), today - timedelta(last - 1))]
        for first, last in (_DAYS_BACK[name] for name in _RELATIVE.findall(text))
    ]
    for year, month, day in _dates(text):
        try:
            starts = [date(each, month, day or 1) for each in ([year] if year else years)]
        except ValueError:
            continue
        if day:
            found.append([_period(start, start + timedelta(1)) for start in starts])
            found.append([_period(start - timedelta(1), start + _TOLD_WITHIN) for start in starts])
        else:
            found.append([_period(start, (start + timedelta(31)).replace(day=1)) for start in starts])
    return found[:4]


def _dates(text: str) -> Iterator[tuple[int, int, int]]:
    for found in _ISO.finditer(text):
        yield int(found["year"]), int(found["month"]), int(found["day"] or 0)
    for found in _SPOKEN.finditer(text):
        if found[0] != found["month"]:  # Alone, "may" and "march" are more often verbs.
            yield int(found["year"] or 0), _MONTH_NUMBERS[found["month"]], int(found["before"] or found["day"] or 0)


def _period(first: date, after: date) -> Period:
    start, end = (int(datetime(day.year, day.month, day.day).timestamp()) * 1000 for day in (first, after))
    return start, end
