"""Results that one hand-off leaves for the next."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Memo:
    """Holds only what the latest round used, so it is as small as a hand-off and goes with its `Memory`."""

    def __init__(self) -> None:
        self._now: dict[Hashable, Any] = {}
        self._before: dict[Hashable, Any] = {}

    def __call__(self, function: Callable[..., Result], *arguments: Hashable, version: int = 0) -> Result:
        """`function(*arguments)`, worked out anew when `version` changes."""
        key = function, arguments, version
        if key not in self._now:
            self._now[key] = self._before[key] if key in self._before else function(*arguments)
        result: Result = self._now[key]
        return result

    def end_round(self) -> None:
        self._before, self._now = self._now, {}
