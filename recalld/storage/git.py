"""Asks git about a repository without running anything that the repository configures.

A repository's config can name programs for git to run, and each command here turns those off. Where that takes a
command-line option, a git that is too old to know it refuses to run. So an old git answers less, but is just as safe.
"""

import os
import re
import subprocess
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from recall_shim.checkouts import Checkout
from recall_shim.shared import Stamp, stamp
from recalld.stamps import modified_at

_SECONDS = 5
_MAX_CHANGED = 500
_CHECKOUT_SECONDS = 5  # An index lock that is older than this was left by a git that has died.
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_TERMINAL_PROMPT": "0",
}
_LOG_FORMAT = "--format=%h %ct %at %<(4000,trunc)%s"  # Long enough for the privacy filter to see a secret whole.
_NAMED = re.compile(r"@\{(\d{1,12})\} (?:branch: Created from (?!refs/remotes/)|Branch: renamed )")
_NO_PROGRAMS = {"core.fsmonitor": "", "core.hooksPath": os.devnull}


def git_state_files(checkout: Checkout) -> list[str]:
    """Return files of which one changes with every commit, checkout, reset and `git add`."""
    names = ("HEAD", "logs/HEAD", "index", "reftable/tables.list")
    return [f"{checkout.git_dir}/{name}" for name in names] if checkout.git_dir else []


def is_writing(checkout: Checkout) -> bool:
    """Tell whether git may be changing the checkout's files at this moment."""
    locked_at = modified_at(stamp(f"{checkout.git_dir}/index.lock"))
    return time.time() - locked_at / 1000 < _CHECKOUT_SECONDS


class Blame(NamedTuple):
    """The commit that last changed a line. `sha` is "" if the line is not committed yet."""

    sha: str
    at: int
    subject: str
    path: str  # The file's name in that commit.
    before: int  # When the file had last been committed before; 0 if never.


class Logged(NamedTuple):
    """A commit in git's log. `at` is when it was committed, which a rebase changes."""

    sha: str
    at: int
    authored_at: int
    subject: str


class Repository:
    """Reads one checkout's branch, commits and changes.

    Its answers have not passed the privacy filter: show them through `project.git_filter`.
    """

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout

    def branch(self) -> str:
        """Return the branch that is checked out; empty if there is none."""
        return self._run_cached("symbolic-ref", "-q", "--short", "HEAD").strip()

    def commits(self) -> list[Logged]:
        """Return the latest commits, newest first."""
        log = self._run_cached("log", "--no-show-signature", "--no-notes", "--no-color", "-z", "-10", _LOG_FORMAT)
        rows = (line.split(" ", 3) for line in log.split("\0") if line.count(" ") > 2)
        return [
            Logged(sha, int(at) * 1000, int(authored) * 1000, subject.strip())
            for sha, at, authored, subject in rows
            if at.isdecimal() and authored.isdecimal()
        ]

    def changed(self) -> list[tuple[str, str]]:
        """Return the porcelain status and the path of each uncommitted file."""
        options = "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=dirty"
        lines = (self._run_unfiltered("status", *options) or "").split("\0", _MAX_CHANGED)
        return [(line[:2], line[3:]) for line in lines[:_MAX_CHANGED] if line]

    def moved_at(self) -> int:
        """Return when HEAD last moved; 0 without a reflog."""
        return modified_at(stamp(f"{self.checkout.git_dir}/logs/HEAD"))

    def named_at(self, branch: str) -> int:
        """Return when a branch was made or last renamed here; 0 if it came from a remote, or git no longer knows."""
        if not branch or "\0" in branch:
            return 0
        options = "--walk-reflogs", "--no-show-signature", "--no-notes", "--date=unix", "--format=%gd %gs"
        named = _NAMED.search(self._run_cached("log", *options, f"refs/heads/{branch}", "--"))
        return int(named[1]) * 1000 if named else 0

    def blame(self, path: str, line: int) -> Blame | None:
        """Return None if git does not know the line. `path` is relative to the checkout."""
        options = "--incremental", "--no-textconv", f"-L{line},{line}"
        if not (told := self._run_unfiltered("blame", *options, "--", path)):
            return None
        sha, fields = told.partition(" ")[0], dict(row.partition(" ")[::2] for row in told.split("\n"))
        name, committed = fields.get("filename", path), bool(sha.strip("0"))
        name = path if name.startswith('"') else name  # Git quotes a name with a control character or a quotation mark.
        start = f"{sha}^" if committed else "HEAD"
        log = "log", "--no-show-signature", "-1", "--format=%at", start, "--", f":(literal){name}"
        times = fields.get("author-time", ""), (run(self.checkout.top, *log) or "").strip()
        at, before = (int(time) * 1000 if time.isdecimal() and len(time) < 12 else 0 for time in times)
        return Blame(sha if committed else "", at, fields.get("summary", ""), name, before)

    def _run_cached(self, *arguments: str) -> str:
        """Run a command, unless it has been run since HEAD or the index last changed. Gives "" if it fails."""
        if not self.checkout.git_dir:
            return ""
        return _run_once(self.checkout.top, arguments, stamps(git_state_files(self.checkout)))

    def _run_unfiltered(self, *arguments: str) -> str | None:
        """Run a command that would pass files through the repository's filters, with all of those turned off."""
        keys = run(self.checkout.top, "config", "-z", "--name-only", "--list", errors="surrogateescape")
        if keys is None:
            return None
        filters = {key.rpartition(".")[0] for key in keys.split("\0") if key.startswith("filter.")}
        blank = {"clean": "", "smudge": "", "process": "", "required": "false"}
        config = {f"{name}.{key}": value for name in filters for key, value in blank.items()}
        return run(self.checkout.top, *arguments, config=config | {"core.quotePath": "false"})


def stamps(paths: Iterable[str]) -> tuple[Stamp, ...]:
    """Return the files' stamps. Given to a function with `lru_cache`, they make it ask git again after a change."""
    return tuple(map(stamp, paths))


@lru_cache(maxsize=128)
def _run_once(top: Path, arguments: tuple[str, ...], _stamps: tuple[Stamp, ...]) -> str:
    return run(top, *arguments) or ""


def tracked(root: Path, folder: str) -> set[str] | None:
    """Return what git tracks at or under `folder`, relative to it and in lower case. None if git cannot say."""
    top = folder.partition("/")[0]  # From the top, because a submodule on the way hides all that is under it.
    listed = run(root, "ls-files", "-z", "--", f":(icase,literal){top}")
    if listed is None:
        return None
    prefix = folder.lower() + "/"
    paths = [path for path in listed.lower().split("\0") if path]
    inside = {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}
    return inside | {"." for path in paths if prefix.startswith(path + "/")}


def files(root: Path, globs: Iterable[str]) -> list[str] | None:
    """Return the files, tracked or not but never ignored, that match a glob in any case. None if git cannot say."""
    options = "-z", "--cached", "--others", "--exclude-standard"
    listed = run(root, "ls-files", *options, "--", *(f":(icase){glob}" for glob in globs))
    return None if listed is None else listed.split("\0")[:-1]


def first_commits(checkout: Checkout) -> list[str]:
    """Return the commits without a parent from which the current one descends."""
    if not checkout.git_dir:
        return []
    return (run(checkout.top, "rev-list", "--max-parents=0", "--ignore-missing", "HEAD", "--") or "").split()


def remote_urls(checkout: Checkout) -> list[str]:
    """Return the address of each remote, beginning with that of `origin`."""
    if not checkout.git_dir:
        return []
    lines = (run(checkout.top, "config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin.url "))
    return [line.partition(" ")[2] for line in lines]


def ignores(root: Path, path: Path) -> bool:
    return run(root, "check-ignore", "-q", "--", str(path)) is not None


def user_name(top: Path) -> str:
    return (run(top, "config", "user.name") or "").strip()


def run(top: Path, *arguments: str, config: dict[str, str] | None = None, errors: str = "replace") -> str | None:
    """Return git's output, or None if it fails. `config` overrides the repository's."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= _ENVIRONMENT | {"GIT_WORK_TREE": str(top)}
    command = ["git", "--no-pager"]
    for number, (key, value) in enumerate((_NO_PROGRAMS | (config or {})).items()):
        if "=" in key:  # `-c` would split the key there. Git before 2.31 refuses this option.
            environment[f"RECALL_GIT_{number}"] = value
            command.append(f"--config-env={key}=RECALL_GIT_{number}")
        else:
            command += ["-c", f"{key}={value}"]
    command += arguments
    try:
        done = subprocess.run(command, cwd=top, env=environment, input=b"", capture_output=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors=errors)
