"""Dates and times as people type and read them, which is in the local zone."""

import re
import time
from datetime import UTC, date, datetime, timedelta

FORMS = "2026-03-01, 2026-03-01T14:30, today, yesterday, 12h, 7d or 2w"

_DAYS_AGO = {"TODAY": 0, "YESTERDAY": 1}
_SECONDS = {"H": 3600, "D": 86_400, "W": 7 * 86_400}
# The time in a session's heading or after a speaker. What people said is quoted, so it never starts a line.
_LOG_TIME = re.compile(r"^((?:## |\*\*)[^·\n]* · )(\d{4}-\d\d-\d\d \d\d:\d\d)(?: UTC)?", re.MULTILINE)


def span(text: str) -> tuple[float, float]:
    """Return the start and end of a day, or one instant twice, in seconds since the epoch. Raises ValueError."""
    text, now = text.strip().upper(), time.time()
    if ago := re.fullmatch(r"(\d{1,5})([HDW])", text):
        start = now - int(ago[1]) * _SECONDS[ago[2]]
        return start, start
    try:
        if text in _DAYS_AGO:
            text = (date.fromtimestamp(now) - timedelta(days=_DAYS_AGO[text])).isoformat()
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
        is_whole_day = len(text) <= len("2026-03-01")
        end = moment + timedelta(days=1) if is_whole_day else moment  # A day may have 23 or 25 hours.
        return moment.timestamp(), end.timestamp()
    except (ValueError, OverflowError):
        raise ValueError(f"write a date like {FORMS}") from None


def local(iso: str) -> str:
    """Format an ISO 8601 time as the local minute. One that has no local form stays as it is."""
    try:
        return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError):
        return iso


def day(iso: str) -> str:
    """Format an ISO 8601 time as its local day, such as "Mon 9 Mar 2026"."""
    try:
        moment = datetime.fromisoformat(iso).astimezone()
    except (ValueError, OverflowError):
        return iso
    return f"{moment:%a} {moment.day} {moment:%b %Y}"


def day_and_time(seconds: float) -> str:
    """Format a time as its local day, with the minute unless it is midnight."""
    iso = datetime.fromtimestamp(max(seconds, 0), UTC).isoformat()
    return f"{day(iso)} {local(iso)[-5:]}".removesuffix(" 00:00")


def last_working_day() -> float:
    """Return the start of the latest day from Monday to Friday before today, in seconds since the epoch."""
    today = date.today()
    return span((today - timedelta(days={0: 3, 6: 2}.get(today.weekday(), 1))).isoformat())[0]


def localized_log(markdown: str) -> str:
    """Rewrite the UTC times in the headings of a history as local ones."""
    return _LOG_TIME.sub(lambda found: found[1] + local(f"{found[2]}Z"), markdown)
