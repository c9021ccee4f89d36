"""Reads `recall.config.json`: the user's, then the project's on top.

If a mistake in a file leaves it unclear what may be recorded, capture waits until the mistake is mended.
"""

import json
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import fields, replace

from recall_shim.checkouts import CONFIG, DEFAULT_OUTPUT_DIR, folded, local_configs, user_config
from recall_shim.shared import stamp
from recalld.errors import DaemonError, explain
from recalld.storage.folder import Folder

MAX_BYTES = 64 * 1024

_Positive = Annotated[int, msgspec.Meta(gt=0)]
_Absolute = Annotated[str, msgspec.Meta(pattern=r"^(?:/|~/|~$|\*)[^\x00]*$")]
_UNSUPPORTED = re.compile(r"[{},;|$\\]|[\s:]~?/|[?*+@!]\(")  # Braces, lists, variables, escapes, extended globs.


class Config(msgspec.Struct, frozen=True):
    """The keys of `recall.config.json`, with their defaults."""

    output_dir: str = DEFAULT_OUTPUT_DIR
    capture_history: bool = True
    auto_save_context: Literal["on_change", "on_end", "off"] = "on_change"
    summary_sentences: _Positive | None = None
    redact: bool = True
    include_git: bool = True
    max_input_chars: _Positive = 200_000
    on_start: Literal["ask", "resume", "off", None] = None  # Not chosen, which works as "ask".
    recall_on_prompt: bool = True
    memos: bool = False
    exclude: list[_Absolute] = []

    def excludes(self, directory: Path) -> bool:
        """Whether `exclude` covers the directory. Case, Unicode form and trailing spaces make no difference.

        `folder/*` covers the folder itself, since a session there works on what is in it.
        """
        if not self.exclude:
            return False
        expanded = {os.path.expanduser(form) for pattern in self.exclude for form in (pattern, pattern.strip())}
        patterns = {folded(form(pattern)) for pattern in expanded for form in (os.path.normpath, os.path.realpath)}
        patterns |= {pattern.replace("/**/", "/") for pattern in patterns}
        starts = directory, Path(os.path.realpath(directory))
        paths = {folded(f"{path}{end}") for start in starts for path in (start, *start.parents) for end in ("", "/")}
        return any(path == pattern or fnmatchcase(path, pattern) for path in paths for pattern in patterns)


class Loaded(NamedTuple):
    """The outcome of reading the config files."""

    config: Config = Config()
    errors: tuple[str, ...] = ()
    hold: str = ""  # If capture must wait, the error that is the reason.


_TYPES = {field.name: field.type for field in fields(Config)}
_ALLOWED = {
    "output_dir": "a folder inside the project, and outside .git and .claude",
    "auto_save_context": '"on_change", "on_end" or "off"',
    "summary_sentences": "a whole number above 0",
    "max_input_chars": "a whole number above 0",
    "on_start": '"ask", "resume" or "off"',
    "exclude": 'a list of paths or globs that begin with "/", "~/" or "*", one to a string, with only *, ? and []',
}
# A project may come from a stranger. So its config can set a key to the value given here, but if the user's own config
# has that value, the project's cannot change it.
_SAFE = {
    "redact": True,
    "capture_history": False,
    "include_git": False,
    "recall_on_prompt": False,
    "on_start": "off",
    "memos": False,
}
_DECIDE_CAPTURE = ("capture_history", "exclude")


class Settings:
    """Loads and caches the config of the user alone, or of the project at `root`. Threads may share it."""

    def __init__(self, home: Path, root: Path | None = None) -> None:
        self._home, self._root = home, root
        self.paths = [user_config(home), root / CONFIG] if root else [user_config(home)]
        self._cached: tuple[object, Loaded] = None, Loaded()

    @property
    def last_loaded(self) -> Config:
        """The config as `load` last found it. It touches no file."""
        return self._cached[1].config

    def load(self) -> Loaded:
        """Return the config, reading the files again if they have changed or were at fault."""
        stamps = [os.path.lexists(path) and stamp(path) for path in self.paths]
        seen, loaded = self._cached
        if stamps != seen or loaded.hold:
            loaded = _overlay(Loaded(), self.paths[0], user=None)
            for path in self.paths[1:]:
                loaded = _overlay(loaded, path, user=self.paths[0])
            self._cached = stamps, loaded
        return loaded

    def load_for(self, top: Path, directory: str = "") -> Loaded:
        """Return the config for a session that began in `directory`, in the checkout at `top`.

        A config file in `directory`, in `top` or in a folder between them can also stop capture. Its other keys are
        not used.
        """
        config, errors, hold = self.load()
        for own in _local_configs(directory or str(top), top, self._root):
            config = replace(config, capture_history=config.capture_history and own.config.capture_history)
            hold = hold or own.hold
        return Loaded(config, errors, hold)


def subfolder_is_off(directory: str | Path, root: Path) -> bool:
    """Whether a config below the project's root stops or holds the capture of sessions that began in `directory`."""
    start = Path(os.path.realpath(directory))
    # A worktree's config still counts after git has pruned the worktree, so any `.git` file marks its top.
    worktrees = (folder for folder in (start, *start.parents) if os.path.isfile(folder / ".git"))
    top = root if start.is_relative_to(root) else next(worktrees, root)
    return any(own.hold or not own.config.capture_history for own in _local_configs(str(start), top, root))


def _local_configs(directory: str, top: Path, root: Path | None) -> list[Loaded]:
    """Load each config file from `directory` up to `top`, except the one at the project's `root`."""
    return [_overlay(Loaded(), path, user=Path("your own config")) for path in local_configs(directory, top, root)]


def _overlay(below: Loaded, path: Path, user: Path | None) -> Loaded:
    """Return the config `below` with one file's keys on top.

    `user` is None for the user's own file. For a project's file it is the user's, which error messages point to.
    """
    config = below.config
    ignored: list[str] = []
    held: list[str] = []
    try:
        given = read_keys(path, confined=bool(user))
    except (OSError, DaemonError) as error:
        given, held = {}, [str(explain(error))]
    for key, value in given.items():
        if key not in _TYPES:
            held.append(f"{path}: {_shown(key)} is not a key; the keys are {', '.join(_TYPES)}")
        elif not _valid(key, value):
            problem = f'{path}: "{key}" must be {_ALLOWED.get(key, "true or false")}, not {_shown(value)}'
            (held if key in _DECIDE_CAPTURE else ignored).append(problem)
        elif user and key == "exclude" and value:
            held.append(f'{path}: only {user} can set "exclude"')
        elif user and (key == "exclude" or _loosens(key, value, config)):
            ignored.append(f'{path}: "{key}": {_shown(value)} is ignored in a project; only {user} can set that')
        else:
            config = replace(config, **{key: value})
    held = [f"{problem}; capture waits until this is mended, and no turn is lost" for problem in held]
    errors = (*below.errors, *[*held, *ignored][: len(_TYPES)])
    return Loaded(config, errors, below.hold or next(iter(held), ""))


def _loosens(key: str, value: Any, config: Config) -> bool:
    """Whether a project's value would be less careful than the one that the user has chosen."""
    if key == "on_start" and value == "resume" and config.on_start == "ask":
        return True
    return key in _SAFE and getattr(config, key) == _SAFE[key] and value != _SAFE[key]


def read_keys(path: Path, *, confined: bool) -> dict[str, Any]:
    """Return a file's keys, without those that are comments; none if there is no file.

    With `confined`, the file may be a symlink only to a place inside its own folder.
    """
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    path.stat()  # Raises for a link that leads nowhere.
    target = Path(os.path.realpath(path))
    if confined and not target.is_relative_to(os.path.realpath(path.parent)):
        raise DaemonError(f"{path} is a link that leads out of the project; replace it with a copy")
    data = Folder(target.parent).read(target.name, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise DaemonError(f"{path} is larger than {MAX_BYTES // 1024} KB")
    try:
        given = json.loads(data, object_pairs_hook=_without_comments)
    except (ValueError, RecursionError) as error:
        raise DaemonError(f"{path} is not valid JSON ({error})") from None
    if not isinstance(given, dict):
        raise DaemonError(f"{path} must hold one JSON object")
    return given


def _without_comments(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    given = {}
    for key, value in pairs:
        if key in given:
            raise ValueError(f"{_shown(key)} is given twice")
        if not key.startswith(("_", "$", "//")):
            given[key] = value
    return given


def _valid(key: str, value: Any) -> bool:
    try:
        msgspec.convert(value, _TYPES[key])
        json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair names no path.
    except ValueError:
        return False
    if key == "exclude":
        return all(map(_is_supported, value))
    if key != "output_dir":
        return value is not None
    parts = {part.casefold() for part in PurePosixPath(value).parts}
    return value.isprintable() and value[:1] not in "/~" and bool(parts) and not parts & {"..", ".git", ".claude"}


def _is_supported(pattern: str) -> bool:
    """Whether a pattern is free of syntax that would match nothing, or names a folder that really has such a name."""
    literal = os.path.expanduser(pattern.strip().rstrip("/*"))
    return not _UNSUPPORTED.search(pattern) or os.path.lexists(literal)


def _shown(value: Any) -> str:
    return json.dumps(value)[:60]
