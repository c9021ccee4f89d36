"""Asks git about a repository without running anything that the repository configures.

A repository's config can name programs for git to run, and each command here turns those off. Where that takes a
command-line option, a git that is too old to know it refuses to run. So an old git answers less, but is just as safe.
"""

import os
import re
import subprocess
import time
from collections.abc import Iterable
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
    """Reads one checkout's branch, commits and changes. The first two are cached until HEAD moves.

    Its answers have not passed the privacy filter: show them through `project.git_filter`.
    """

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._seen: list[Stamp] = []
        self._branch = self._log = ""
        self._named_at: dict[str, int] = {}
        self._config_files: dict[Path, Stamp] = {}  # Those from which `_filters` was read.
        self._filters: set[str] = set()

    def branch(self) -> str:
        """Return the branch that is checked out; empty if there is none."""
        if not self.checkout.git_dir:
            return ""
        seen = [stamp(path) for path in git_state_files(self.checkout)]
        if seen != self._seen:
            top = self.checkout.top
            self._branch = (run(top, "symbolic-ref", "-q", "--short", "HEAD") or "").strip()
            options = "--no-show-signature", "--no-notes", "--no-color", "-z", "-10", _LOG_FORMAT
            self._log = run(top, "log", *options) or ""
            self._seen, self._named_at = seen, {}
        return self._branch

    def commits(self) -> list[Logged]:
        """Return the latest commits, newest first."""
        self.branch()
        rows = (line.split(" ", 3) for line in self._log.split("\0") if line.count(" ") > 2)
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
        if not (branch and self.checkout.git_dir) or "\0" in branch:
            return 0
        self.branch()
        if branch not in self._named_at:
            options = "--walk-reflogs", "--no-show-signature", "--no-notes", "--date=unix", "--format=%gd %gs"
            named = _NAMED.search(run(self.checkout.top, "log", *options, f"refs/heads/{branch}", "--") or "")
            self._named_at[branch] = int(named[1]) * 1000 if named else 0
        return self._named_at[branch]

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

    def _run_unfiltered(self, *arguments: str) -> str | None:
        """Run a command that would pass files through the repository's filters, with all of those turned off."""
        filters = self._filter_sections()
        if filters is None:
            return None
        blank = {"clean": "", "smudge": "", "process": "", "required": "false"}
        config = {f"{name}.{key}": value for name in filters for key, value in blank.items()}
        return run(self.checkout.top, *arguments, config=config | {"core.quotePath": "false"})

    def _filter_sections(self) -> set[str] | None:
        """Return each configured "filter.NAME", or None if git cannot say. Cached until a config file changes."""
        if self._config_files and all(stamp(path) == seen for path, seen in self._config_files.items()):
            return self._filters
        top = self.checkout.top
        listed = run(top, "config", "-z", "--name-only", "--show-origin", "--list", errors="surrogateescape")
        if listed is None:
            return None
        origins, keys = listed.split("\0")[::2], listed.split("\0")[1::2]
        files = [top / origin.removeprefix("file:") for origin in origins if origin.startswith("file:")]
        files += [Path(f"{self.checkout.git_dir}/{name}") for name in ("config", "config.worktree")]
        includes = any(key.startswith("include") for key in keys)  # An included file may be empty or absent for now.
        self._config_files = {} if includes else {path: stamp(path) for path in files}
        self._filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        return self._filters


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
