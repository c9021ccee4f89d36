"""Asks git about a repository without running anything that the repository configures."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from recall_shim.offline import stamp
from recalld.project.locate import Checkout
from recalld.summary.situation import Commit, Git

_SECONDS = 5
_MAX_CHANGED = 500
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_TERMINAL_PROMPT": "0",
}
_DISARMED = {"core.fsmonitor": "", "core.hooksPath": os.devnull}


def witnesses(checkout: Checkout) -> list[str]:
    """Files of which one changes with every commit, checkout, reset and `git add`."""
    names = ("HEAD", "logs/HEAD", "index", "reftable/tables.list")
    return [f"{checkout.git_dir}/{name}" for name in names] if checkout.git_dir else []


class Repository:
    """One checkout. What depends on HEAD alone is asked again only when HEAD has moved."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._seen: list[list[int]] = []
        self._branch = self._log = ""
        self._config_files: dict[str, list[int]] = {}
        self._filters: set[str] | None = None

    def branch(self) -> str:
        seen = [stamp(path) for path in witnesses(self._checkout)]
        if seen != self._seen:
            top = self._checkout.top
            self._branch = (_run(top, "symbolic-ref", "-q", "--short", "HEAD") or "").strip()
            options = "--no-show-signature", "--no-notes", "--no-color", "-z", "-10", "--format=%h %ct %<(300,trunc)%s"
            self._log = _run(top, "log", *options) or ""
            self._seen, self._filters = seen, None
        return self._branch

    def state(self, clean: Callable[[str], str]) -> Git | None:
        if not self._checkout.git_dir:
            return None
        branch = self.branch()
        lines = (line.split(" ", 2) for line in self._log.split("\0") if line.count(" ") > 1)
        commits = tuple(Commit(sha, int(at) * 1000, clean(text.strip())) for sha, at, text in lines if at.isdecimal())
        changed = tuple((line[:2], clean(line[3:])) for line in self._status()[:_MAX_CHANGED] if line)
        reflog = stamp(f"{self._checkout.git_dir}/logs/HEAD")
        return Git(clean(branch), commits, changed, reflog[2] // 1_000_000 if reflog else 0)

    def _status(self) -> list[str]:
        """`status` passes files through their filters, so each one that any config file defines is blanked."""
        top = self._checkout.top
        if self._filters is None or any(stamp(path) != seen for path, seen in self._config_files.items()):
            listed = _run(top, "config", "-z", "--name-only", "--show-origin", "--list", errors="surrogateescape")
            if listed is None:
                return []
            origins, keys = listed.split("\0")[::2], listed.split("\0")[1::2]
            files = {str(top / origin[5:]) for origin in origins if origin.startswith("file:")}
            self._config_files = {path: stamp(path) for path in (*files, f"{self._checkout.git_dir}/config.worktree")}
            self._filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        blank = {"clean": "", "smudge": "", "process": "", "required": "false"}
        config = {f"{name}.{key}": value for name in self._filters for key, value in blank.items()}
        options = "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=dirty"
        return (_run(top, "status", *options, config=config) or "").split("\0", _MAX_CHANGED)


def tracked(root: Path, folder: str) -> set[str] | None:
    """What git tracks at or under `folder`, relative to it and in lower case. None if git cannot say."""
    top = folder.partition("/")[0]  # From the top, because a submodule on the way hides all that is under it.
    listed = _run(root, "ls-files", "-z", "--", f":(icase,literal){top}")
    if listed is None:
        return None
    prefix = folder.lower() + "/"
    paths = [path for path in listed.lower().split("\0") if path]
    inside = {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}
    return inside | {"." for path in paths if prefix.startswith(path + "/")}


def ignores(root: Path, path: Path) -> bool:
    return _run(root, "check-ignore", "-q", "--", str(path)) is not None


def user_name(top: Path) -> str:
    return (_run(top, "config", "user.name") or "").strip()


def _run(top: Path, *arguments: str, config: dict[str, str] | None = None, errors: str = "replace") -> str | None:
    settings = _DISARMED | (config or {})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_WORK_TREE": str(top)}
    for number, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    command = ["git", "--no-pager", *arguments]
    try:
        done = subprocess.run(
            command, cwd=top, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors=errors)
