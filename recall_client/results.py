"""What the daemon answers. Times are ISO 8601 strings in UTC, or None for never."""

from typing import TypedDict


class ProjectStatus(TypedDict):
    root: str
    directory: str | None  # Where history.md is; None until the first prompt.
    sessions: int
    pending: int  # Bytes of known transcripts that have not been read yet.
    last_write: str | None
    last_error: str | None  # With its remedy. Cleared by the next success.
    config_errors: list[str]
    paused: bool
    restorable: bool  # Turns are missing from history.md, and `restore` can bring them back.
    skipped: dict[str, int]  # Lines passed over: "malformed", "unknown", "oversized", "unfinished"; "missing" files.


class Status(TypedDict):
    pid: int
    version: str
    protocol: int
    python: str
    home: str
    uptime: float  # Seconds.
    memory: int  # Resident bytes.
    spooled: int
    config_errors: list[str]  # In the user's own config.
    projects: list[ProjectStatus]


class Shown(TypedDict):
    text: str  # Markdown; empty when nothing is remembered yet.
    path: str | None


class Log(TypedDict):
    text: str  # Markdown, oldest session first.
    sessions: int
    omitted: int  # Older matching sessions that did not fit.


class Imported(TypedDict):
    transcripts: int
    sessions: int  # Those that had something new.
    events: int
    skipped: dict[str, int]
    errors: list[str]  # One per transcript that could not be read.
    restorable: bool


class Hit(TypedDict):
    id: str
    project: str
    session: str
    date: str
    kind: str
    branch: str
    text: str
    score: float


class Note(TypedDict):
    id: str
    date: str
    text: str


class Forgotten(TypedDict):
    done: bool  # False for a preview.
    matches: int  # Occurrences of the text, or entries of the sessions.
    sessions: list[str]
    preview: list[str]  # Some of the lines concerned.
    copies: list[str]  # Places out of Recall's reach that may hold it too, each with what it is.


class Restored(TypedDict):
    sessions: int
    path: str


class Adopted(TypedDict):
    sessions: int  # 0 if there were only notes, or all was the user's own already.


class Shared(TypedDict):
    path: str
    ignored: bool  # One of the repository's own ignore rules hides it from git.


class Written(TypedDict):
    path: str
