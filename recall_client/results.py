"""What the daemon answers. Times are ISO 8601 strings in UTC, or None for never."""

from typing import NotRequired, TypedDict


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


class Item(TypedDict):
    id: str
    kind: str  # "step", "rule" or "note"; of a memo also "goal", "state" or "decision".
    text: str


class OpenItem(Item):
    status: str  # "todo", "next", "earlier" (later work may have settled it) or "unfinished" (a branch or worktree).
    project: str
    branch: str  # Empty for a to-do.
    date: str | None


class Shown(TypedDict):
    text: str  # Markdown; empty when nothing is remembered yet.
    path: str | None  # None for the hand-off of a chosen branch or session, which is not written.
    items: list[Item]  # Those that did not fit too.


class Log(TypedDict):
    text: str  # Markdown, oldest session first.
    sessions: int
    omitted: int  # Older matching sessions that did not fit.


class Exported(TypedDict):
    path: str
    sessions: int
    bytes: int
    unadopted: bool  # What came from elsewhere was left out.
    restorable: bool  # The history has lost turns. The export holds them too.


class ExportedAll(TypedDict):
    projects: dict[str, Exported]  # By root, as are the next two.
    skipped: dict[str, str]  # Why a project was left out: its folder is gone, or it has no memory.
    failed: dict[str, str]


class Merged(TypedDict):
    path: str
    sessions: int  # Those that gained something.
    events: int
    notes: int  # New notes and corrections.
    forgotten: int  # Texts and sessions that only the export knew to be forgotten.
    erased_events: dict[str, int]  # By session: the items that went with a forgotten session.
    erased_texts: dict[str, int]  # By session: the places from which a forgotten text was erased.
    unconfirmed: list[str]  # The sessions that the export's `forget --all` would erase. They are kept without `yes`.
    deleted: int  # Items that were left out because they had been deleted from history.md. See `undelete`.


class MergedAll(TypedDict):
    projects: dict[str, list[Merged]]  # By root.
    skipped: dict[str, str]  # By file, as is the next: the project that is not on this machine.
    failed: dict[str, str]


class Imported(TypedDict):
    transcripts: int
    sessions: int  # Those that had something new.
    events: int
    skipped: dict[str, int]
    errors: list[str]  # One for each transcript or store that could not be read.
    restorable: bool
    deleted: NotRequired[int]  # As in `Merged`.
    merged: NotRequired[list[Merged]]  # One per export. The other fields count only transcripts.


class ImportedAll(TypedDict):
    projects: dict[str, Imported]  # By root.
    refused: dict[str, str]  # Why a project was left out: it is paused or off.
    failed: dict[str, str]  # The error that ended a project's import.
    errors: list[str]  # One for each of the agents' stores that could not be read.
    unplaced: int  # Sessions whose folder is gone, excluded or no project.
    recent: NotRequired[list["Activity"]]  # Of the three projects that were worked on last: the last week of each.


class Hit(TypedDict):
    id: str
    project: str
    session: str
    agent: str  # Empty for a note.
    agent_session: str  # The id that the agent's own resume takes.
    date: str
    kind: str
    branch: str
    text: str
    score: float
    overruled_by: str  # The start of the user's next prompt, if that rejected what the result says. Otherwise empty.


class Note(TypedDict):
    """A pinned note, or a dismissed item. An item's `text` is empty once the hand-off would no longer list it."""

    id: str
    date: str
    text: str
    by_model: bool


class Correction(TypedDict):
    """The goal or fresh start that was just made, or undone."""

    date: str
    text: str


class Session(TypedDict):
    id: str
    project: str
    agent: str
    agent_session: str  # The id that the agent's own resume takes.
    start: str
    end: str
    branch: str
    request: str  # The first that says what it wants.
    outcome: str  # The start of the reply to it.
    commits: int
    files: int  # Edited in the project.


class Commit(TypedDict):
    sha: str  # Short; empty if the session did not show it.
    date: str
    subject: str


class Work(TypedDict):
    """A request, and all that was done until the next one that says what it wants."""

    id: str  # For `log`.
    session: str
    agent: str
    date: str
    branch: str
    request: str
    outcome: str
    files: list[str]
    commits: list[Commit]


class Activity(TypedDict):
    project: str
    sessions: int
    branches: list[str]  # The latest first.
    work: list[Work]
    commits: list[Commit]  # Those made in sessions.
    open: list[OpenItem]


class Why(TypedDict):
    path: str
    line: int  # 0 for the whole file.
    commit: Commit | None  # That last changed the line; None if it is not committed.
    work: list[Work]
    omitted: int  # Older requests beyond the limit.


class Resumable(TypedDict):
    session: Session
    directory: str
    command: list[str]


class Forgotten(TypedDict):
    done: bool  # False for a preview.
    matches: int  # Occurrences of the text, or entries of the sessions.
    sessions: list[str]
    preview: list[str]  # Some of the lines concerned.
    copies: list[str]  # Places out of Recall's reach that may hold it too, each with what it is.


class MemoSetting(TypedDict):
    on: bool
    chosen: bool  # The user's config has the key, so `recall install` does not ask.
    config: str  # The path of that file.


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
