"""The present, in the unit of events."""

import time

HOUR = 3_600_000
DAY = 24 * HOUR


def now() -> int:
    return time.time_ns() // 1_000_000
