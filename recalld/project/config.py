"""`recall.config.json`: the user's, then the project's on top. A wrong value is reported and left at what it was."""

import json
import os
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import fields, replace

from recall_shim.offline import stamp
from recalld.errors import DaemonError, explain
from recalld.storage.folder import Folder

NAME = "recall.config.json"
MAX_BYTES = 64 * 1024

_Positive = Annotated[int, msgspec.Meta(gt=0)]
_Absolute = Annotated[str, msgspec.Meta(pattern=r"^(?:/|~/|~$|\*)[^\x00]*$")]


class Config(msgspec.Struct, frozen=True):
    output_dir: str = ".recall"
    capture_history: bool = True
    auto_save_context: Literal["on_change", "on_end", "off"] = "on_change"
    summary_sentences: _Positive = 8
    redact: bool = True
    include_git: bool = True
    max_input_chars: _Positive = 200_000
    on_start: Literal["ask", "resume", "off", None] = None  # Not chosen, which works as "ask".
    recall_on_prompt: bool = True
    exclude: list[_Absolute] = []


_TYPES = {field.name: field.type for field in fields(Config)}
_ALLOWED = {
    "output_dir": "a folder inside the project, and outside .git and .claude",
    "auto_save_context": '"on_change", "on_end" or "off"',
    "summary_sentences": "a whole number above 0",
    "max_input_chars": "a whole number above 0",
    "on_start": '"ask", "resume" or "off"',
    "exclude": 'a list of paths or globs that begin with "/", "~/" or "*"',
}
# A project may come from a stranger. Its config can choose these values, but cannot leave them.
_SAFE = {"redact": True, "capture_history": False, "include_git": False, "recall_on_prompt": False, "on_start": "off"}


_KEEPS_OUT = re.compile(rb'"exclude"|"capture_history"\s*:\s*false')
_WAITS = "what it keeps out is unknown; capture goes on when it is mended"


def user_path(home: Path) -> Path:
    return (home if os.environ.get("RECALL_HOME") else Path.home() / ".config" / "recall") / NAME


class Settings:
    """The config of the user alone, or of the project at `root`. Threads may share it."""

    def __init__(self, home: Path, root: Path | None = None) -> None:
        self.paths = [user_path(home), *([root / NAME] if root else [])]
        self._loaded: tuple[list[list[int]], Config, list[str]] = ([], Config(), [])

    def current(self) -> Config:
        """Read again if a file has changed."""
        stamps = [stamp(str(path)) for path in self.paths]
        if stamps != self._loaded[0]:
            errors: list[str] = []
            config = _overlay(Config(), self.paths[0].resolve(), errors, user=None)  # Dotfiles are often links.
            for path in self.paths[1:]:
                config = _overlay(config, path, errors, user=self.paths[0])
            self._loaded = stamps, config, errors
        return self._loaded[1]

    def check_usable(self) -> None:
        """Raises DaemonError while a file that keeps sessions out cannot be read."""
        for error in self.errors:
            if error.endswith(_WAITS):
                raise DaemonError(error)

    @property
    def last(self) -> Config:
        """As it was last read, with no look at the files."""
        return self._loaded[1]

    @property
    def errors(self) -> list[str]:
        return self._loaded[2]


def _overlay(config: Config, path: Path, errors: list[str], user: Path | None) -> Config:
    """`user` is given for a project's file, as the place where a refused value belongs."""
    problems = []
    try:
        given = _read(path)
    except (OSError, DaemonError) as error:
        errors.append(str(explain(error)))
        return config
    for key, value in given.items():
        if key.startswith(("_", "$", "//")):  # Comments, and "$schema".
            continue
        if key not in _TYPES:
            problems.append(f"{_shown(key)} is not a key; the keys are {', '.join(_TYPES)}")
        elif not _valid(key, value):
            problems.append(f'"{key}" must be {_ALLOWED.get(key, "true or false")}, not {_shown(value)}')
            if key == "exclude" and not user:  # One slip must not let the other folders in.
                entries = value if isinstance(value, list) else [value]
                config = replace(config, exclude=[entry for entry in entries if _valid(key, [entry])])
        elif user and (key == "exclude" or _loosens(key, value, config)):
            problems.append(f'"{key}": {_shown(value)} is ignored in a project; only {user} can set that')
        else:
            config = replace(config, **{key: value})
    errors += [f"{path}: {problem}" for problem in problems[: len(_TYPES)]]
    return config


def _loosens(key: str, value: Any, config: Config) -> bool:
    insisted = key == "on_start" and value == "resume" and config.on_start == "ask"
    return insisted or getattr(config, key) == _SAFE.get(key) != value


def _read(path: Path) -> dict[str, Any]:
    data = Folder(path.parent).read(path.name, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise DaemonError(f"{path} is ignored: it is larger than {MAX_BYTES // 1024} KB")
    try:
        given = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        if _KEEPS_OUT.search(data):
            raise DaemonError(f"{path} is not valid JSON ({error}), so {_WAITS}") from None
        raise DaemonError(f"{path} is ignored: it is not valid JSON ({error})") from None
    if not isinstance(given, dict):
        raise DaemonError(f"{path} is ignored: it must hold one JSON object")
    return given


def _valid(key: str, value: Any) -> bool:
    try:
        msgspec.convert(value, _TYPES[key])
    except ValueError:
        return False
    if key != "output_dir":
        return value is not None
    parts = {part.casefold() for part in PurePosixPath(value).parts}
    return value.isprintable() and value[:1] not in "/~" and bool(parts) and not parts & {"..", ".git", ".claude"}


def _shown(value: Any) -> str:
    return json.dumps(value)[:60]
