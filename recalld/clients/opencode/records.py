"""The fields that Recall reads of OpenCode's records. One set of types serves both versions."""

import msgspec
from msgspec import Raw

from recalld.text.json import NULL, part

PART_TYPES = frozenset(
    "agent compaction file patch reasoning retry snapshot step-finish step-start subtask text tool".split()  # noqa: SIM905
)


class Times(msgspec.Struct, frozen=True, gc=False):
    """A record's times in milliseconds. Version 1's parts have `end`; all else has the other two."""

    created: int = 0
    completed: int = 0
    end: int = 0


class State(msgspec.Struct, gc=False):
    """The state of a tool call. What depends on the tool is decoded only for the tools that Recall knows."""

    status: str = ""
    input: Raw = NULL
    metadata: Raw = NULL
    output: Raw = NULL  # Version 1.
    content: Raw = NULL  # Version 2.
    error: Raw = NULL
    time: Times = Times()


class Part(msgspec.Struct, gc=False):
    type: str
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    metadata: Raw = NULL
    tool: str = ""  # Version 1.
    name: str = ""  # Version 2.
    state: State | None = None
    time: Times = Times()
    overflow: bool = False  # Of a compaction, after which the last prompt is sent again.
    command: str = ""  # The slash command that started a subtask.
    files: tuple[str, ...] = ()  # Those that changed during the message.


class Message(msgspec.Struct, gc=False):
    time: Times
    role: str = ""  # Version 1.
    type: str = ""  # Version 2, like the fields below `error`.
    summary: Raw = NULL  # Version 1: `true` if the message is one. Version 2: its text.
    error: Raw = NULL
    text: str = ""
    agents: Raw = NULL  # Those that a prompt mentions. Only the interfaces that a person types in list them.
    content: list[Raw] = []
    snapshot: Raw = NULL  # Has the files that changed during the message.
    status: str = ""
    command: str = ""
    outcome: str = ""


class Stored(msgspec.Struct, gc=False):
    """A message as a store holds it."""

    info: Raw | bytes
    parts: list[Raw | bytes]  # Version 2 has them inside `info`.
    type: str = ""  # Version 2's database has it outside `info`.
    written: int = 0  # When its first part was, if that is known.


class SessionInfo(msgspec.Struct):
    id: str
    time: Times
    directory: str = ""  # Version 1.
    location: Raw = NULL  # Version 2.
    parent: str | None = msgspec.field(default=None, name="parentID")  # Set for a subagent.
    permission: Raw = NULL

    @property
    def is_scripted(self) -> bool:
        """Whether version 1's `opencode run` began it. That command forbids questions, since nobody could answer."""
        rules = part(self.permission, list[dict[str, object]]) or ()
        return any(rule.get("permission") == "question" and rule.get("action") == "deny" for rule in rules)

    @property
    def folder(self) -> str:
        return part(self.location, str, "directory") or self.directory


def error_of(record: Raw) -> tuple[str, str]:
    """Return an error's kind and message; two empty strings for none. Some are only a string."""
    kind = part(record, str, "name") or part(record, str, "type")
    message = part(record, str, "data", "message") or part(record, str, "message") or part(record, str)
    return kind or "", message or ""
