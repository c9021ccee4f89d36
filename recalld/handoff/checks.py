"""Finds the tests, linters and builds whose last run failed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from recalld.events import Event
from recalld.text.display import one_line
from recalld.text.shell import TEST_NAME, check_kind, steps

_COMMIT = ("git commit",)
_KEPT = 8  # Failures, and passes, of one session.
_NEVER_RAN = re.compile(
    r"(?i)command (?:\S+ )?not found|missing script|unrecognized|unknown (?:command|option|flag)|timed out"
)
_NAMES_A_FAULT = re.compile(r"FAIL|\(fail\)|\d fail|(?i:assert)|[✗✕●×]|not ok|panic|\w[:(]\d+[:,]|error\[|^E {3}")
_TOTALS = re.compile(r"(?i)\b\d+ (?:fail|pass|error)|\bfail\w*[=:] ?\d")  # Says less than a test's name.
_RUNS_NOTHING = re.compile(r" --?(?:collect-only|co|no-run|list\w*|dry-run|version|help)\b")
_FOLDER = re.compile(r"""^\(?cd ["']?([^\s"'&;]*[^\s"'&;/])""")
_LAUNCHERS = frozenset({"python", "python3", "uv", "poetry", "run", "exec", "-m"})
_TASK_RUNNERS = frozenset({"make", "mise", "just", "task"})
_JAVASCRIPT = frozenset({"npm", "pnpm", "yarn", "bun", "npx", "bunx", "turbo", "jest", "vitest", "tsc", "eslint"})
_NARROWING_OPTION = re.compile(
    r"--?(?:run|skip|short|lf|last-failed|lib|doc|D\w*test|test\w*|only\w*|changed|ignore|deselect|exclude|grep|filter"
    r"|workspace(?==)|project|package|spec|[kmt](?==))(?:[=-]|$)"
)


class Check(msgspec.Struct, frozen=True, array_like=True):
    """One run of a test, linter or build.

    `commands` has several only for a failed chain. `error` is the line that says why it failed.
    """

    at: int
    commands: tuple[str, ...]
    failed: bool = False
    error: str = ""
    since: str = ""  # What has happened since it failed, short of settling it.
    folder: str = ""  # Where the command line changed to first.
    first_failed_at: int = 0  # If earlier runs failed in the same way: the time of the first.


class _Scope(NamedTuple):
    """What a command checks. `targets` narrow it to some files or tests."""

    kind: str
    program: str
    targets: tuple[str, ...]

    def is_like(self, other: "_Scope") -> bool:
        return self.kind == other.kind and (self.program == other.program or self.program in _TASK_RUNNERS)

    def covers(self, other: "_Scope") -> bool:
        return self.is_like(other) and all(any(own in theirs for theirs in other.targets) for own in self.targets)


def checks_of(events: Iterable[Event]) -> list[Check]:
    """The checks of one turn that ran to their end.

    A failure that names no test or line, and after which the model found a command that works, was only an attempt.
    """
    found: list[Check] = []
    attempt = None
    for run in events:
        if run.kind == "commit":
            found.append(Check(run.at, _COMMIT))
        if run.kind != "run" or run.status not in ("ok", "failed"):
            continue
        commands = [step for step in steps(run.text)[:12] if check_kind(step) and not _RUNS_NOTHING.search(step)]
        folder = "".join(_FOLDER.findall(run.text))
        if run.status == "ok":
            found += [Check(run.at, (command,), folder=folder) for command in commands]
            attempt = None
        elif commands and not _NEVER_RAN.search(run.detail):
            lines = run.detail.split("\n")
            faults = [*filter(TEST_NAME.search, lines), *filter(_NAMES_A_FAULT.search, lines)]
            fault = min(faults, key=lambda line: bool(_TOTALS.search(line)), default="")
            attempt = Check(run.at, tuple(commands), True, one_line(fault or lines[0], 160), folder=folder)
            if fault:
                found, attempt = [*found, attempt], None
    return [*found, attempt] if attempt else found


def latest(checks: Iterable[Check], known: Sequence[Check] = ()) -> list[Check]:
    """The last passes, then the failures that neither the same nor a wider check has run again since.

    `known` is what this function returned for the runs before these.
    """
    failures = [check for check in known if check.failed]
    passes = {(check.commands, check.folder): check for check in known if not check.failed}
    for check in checks:
        check = _continuing(check, failures)
        failures = [left for old in failures if (left := _after(old, check))]
        passes.pop((check.commands, check.folder), None)
        if check.failed:
            failures = [*failures, check][-_KEPT:]
        else:
            passes[check.commands, check.folder] = check
    return [*list(passes.values())[-_KEPT:], *failures]


def still_failing(runs: Sequence[Check]) -> Iterator[Check]:
    """The latest failures that no later run has settled. The runs are oldest first."""
    places = [place for place, run in enumerate(runs) if run.failed][-_KEPT:]
    failing = {runs[place].commands for place in places}
    of_those_commands = [place for place, run in enumerate(runs) if run.commands in failing]
    for place in places:
        left: Check | None = runs[place]
        for later in runs[place + 1 :]:
            left = left and _after(left, later)
        if left:
            yield _continuing(left, [runs[earlier] for earlier in of_those_commands if earlier < place])


def command_line(check: Check) -> str:
    is_subfolder = check.folder and not check.folder.startswith("/")
    return " && ".join([f"cd {check.folder}", *check.commands] if is_subfolder else check.commands)


def _continuing(check: Check, earlier: Sequence[Check]) -> Check:
    """Date a failure back to the first of the runs just before it that failed in the same way."""
    for run in reversed(earlier):
        if check.failed and run.commands == check.commands:
            if not run.failed or run.error != check.error:
                break
            check = msgspec.structs.replace(check, first_failed_at=run.first_failed_at or run.at)
    return check


def _after(failure: Check, later: Check) -> Check | None:
    """Return the failure as it stands after a later check or commit, or None if that settles it.

    Of a chain, any command may be the one that failed.

    After a commit, a complaint of a linter or compiler has nearly always been seen to, so only a test stays.
    """
    if later.commands == _COMMIT:
        is_test = any(_scope(command).kind == "test" for command in failure.commands)
        return msgspec.structs.replace(failure, since="a commit was made") if is_test else None
    if _is_elsewhere(later.folder, failure.folder):
        return failure
    covers, is_like = _compare(later.commands, failure.commands)
    if covers:
        return None
    if is_like and not later.failed:
        return msgspec.structs.replace(failure, since="a narrower run has passed")
    return failure


@lru_cache(maxsize=1024)
def _compare(later: tuple[str, ...], failed: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether one of the later commands covers one that failed, and whether one is of its kind."""
    pairs = [(_scope(new), _scope(old)) for new in later for old in failed]
    return any(new.covers(old) for new, old in pairs), any(new.is_like(old) for new, old in pairs)


def _is_elsewhere(later: str, failed: str) -> bool:
    """Whether a run was plainly in another folder. One with no `cd` may be anywhere."""
    if later and failed:
        one, other = (f"/{folder.lstrip('./')}/" for folder in (later, failed))
        return not (one.endswith(other) or other.endswith(one) or other.startswith(one))
    return bool(later) and later[0] not in "/~$."


@lru_cache(maxsize=1024)
def _scope(command: str) -> _Scope:
    words = [word.strip("'\"") for word in command.split() if word not in _LAUNCHERS] or [command]
    program = words[0].rpartition("/")[2]
    kind = check_kind(command)
    named = next((n for n in range(1, len(words)) if check_kind(" ".join(words[:n])) == kind), len(words))
    variant = words[named - 1].partition(":")[2] if program in _JAVASCRIPT else ""  # As in `npm run test:unit`.
    arguments = [*(word for word in words[1 : named - 1] if word not in _JAVASCRIPT), variant, *words[named:]]
    narrowing = (word for word in arguments if word[:1] != "-" or _NARROWING_OPTION.match(word))
    if program == "go" and not any("/" in word for word in arguments):
        return _Scope(kind, program, ("this package", *narrowing))
    targets = (word.rstrip("./").removeprefix("./") for word in narrowing if not word[:1].isdigit())
    return _Scope(kind, "npm" if program in _JAVASCRIPT else program, tuple(filter(None, targets)))
