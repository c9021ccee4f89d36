"""The parts of Claude Code's transcript records that Recall reads. msgspec skips the rest without building it."""

from typing import Any

import msgspec

from recalld.text.json import NULL, decode, text_of

_END = 1 << 18

# Record types that hold nothing to remember. Any other type without a handler is counted as unknown.
IGNORED_TYPES = frozenset(
    {
        "agent-name",
        "ai-title",
        "api-request",
        "api-request-blob",
        "atis-latch",
        "bridge-session",
        "call-started",
        "custom-title",
        "file-history-delta",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "permission-mode",
        "summary",
        "tools-used",
        "worktree-state",
    }
)


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: msgspec.Raw = NULL
    tool_use_id: str = ""
    content: msgspec.Raw = NULL
    is_error: bool | None = None


class Message(msgspec.Struct, gc=False):
    content: str | list[Block] = ""
    model: str | None = None


class Fork(msgspec.Struct, gc=False, rename="camel"):
    session_id: str = ""
    message_uuid: str = ""


class Record(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = ""  # None if the record says that it has no parent.
    session_id: str | None = None
    forked_from: Fork | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    team_name: str | None = None
    agent_name: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    message: Message | str | None = None
    tool_use_result: msgspec.Raw = NULL
    origin: Any = None
    prompt_source: Any = None
    scheduled_task_id: Any = None
    content: msgspec.Raw = NULL
    operation: str | None = None
    attachment: msgspec.Raw = NULL
    data: msgspec.Raw = NULL
    pr_url: str | None = None

    @property
    def blocks(self) -> list[Block]:
        return as_blocks(self.message.content if isinstance(self.message, Message) else self.message or "")


class Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    prompt: str | list[Block] = ""
    command_mode: str = ""
    origin: Any = None
    is_meta: bool | None = None


def as_blocks(content: str | list[Block]) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content


def ends_of(content: msgspec.Raw) -> str:
    """Return the text of a `content` field. Of a huge string, decode only some whole lines at each end."""
    raw = memoryview(content)
    if len(raw) > 4 * _END and raw[0] == ord('"'):
        head = bytes(raw[1:_END]).rpartition(b"\\n")[0].rstrip(b"\\")
        return decode(b'"' + head + b"\\n" + (bytes(raw[-_END:]).partition(b"\\n")[2] or b'"'), str)
    return text_of(content)
