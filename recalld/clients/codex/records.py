"""The parts of Codex's records that Recall reads. msgspec skips the rest without building it."""

import re
from typing import Any

import msgspec

from recalld.text.json import NULL, part
from recalld.text.lines import Line

_PAYLOAD_TYPE = re.compile(rb'"payload": ?\{"type": ?"(\w+)"')

# Types of records, events and items that hold nothing to remember, or repeat another. Any other is counted as unknown.
IGNORED = frozenset(
    """
    dynamic_tools_updated id_allocation inter_agent_communication inter_agent_communication_metadata realtime_item
    security_risk_score token_usage_record turn_context world_state
    agent_reasoning agent_reasoning_raw_content collab_agent_interaction_end collab_agent_spawn_end collab_close_end
    collab_resume_end collab_waiting_end context_compacted dynamic_tool_call_request dynamic_tool_call_response
    guardian_assessment image_generation_end mcp_tool_call_end thread_name_updated thread_settings_applied token_count
    undo_completed view_image_tool_call web_search_end
    additional_tools compaction context_compaction ghost_snapshot image_generation_call message reasoning
    tool_search_call tool_search_output web_search_call
    CollabAgentToolCall ContextCompaction DynamicToolCall Extension FunctionCallOutput ImageGeneration ImageView
    McpToolCall Reasoning WebSearch
    """.split()  # noqa: SIM905
)


class Git(msgspec.Struct):
    branch: str | None = None
    repository_url: str | None = None
    commit_hash: str | None = None


class _Base(msgspec.Struct):
    """The file whose first records a session continues."""

    thread_id: str
    end_ordinal_exclusive: int
    end_byte_offset: int


class Payload(msgspec.Struct, gc=False):
    """A record's payload, or its `item`. An item has the same fields as the older event that it replaces."""

    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    item: "Payload | None" = None
    # Of a session.
    cwd: str | None = None
    source: Any = None
    originator: str | None = None
    thread_source: Any = None
    git: Git | None = None
    forked_from_id: str | None = None
    history_mode: str | None = None
    history_base: _Base | None = None
    # Of a turn.
    turn_attribution: msgspec.Raw = NULL
    error: Any = None
    num_turns: int = 0
    goal: msgspec.Raw = NULL
    user_facing_hint: str | None = None
    # Of a message.
    role: str | None = None
    message: msgspec.Raw = NULL
    content: msgspec.Raw = NULL
    text: msgspec.Raw = NULL
    kind: str | None = None
    agent_thread_id: str | None = None
    # Of a tool call.
    call_id: str | None = None
    name: str | None = None
    arguments: msgspec.Raw = NULL
    input: msgspec.Raw = NULL
    action: msgspec.Raw = NULL
    output: msgspec.Raw = NULL
    command: list[str] | None = None
    aggregated_output: msgspec.Raw = NULL
    exit_code: int | None = None
    process_id: str | int | None = None
    changes: dict[str, msgspec.Raw] | None = None
    status: Any = None
    success: bool | None = None

    @property
    def is_subagent(self) -> bool:
        """Whether Codex started this session for its own purposes."""
        return isinstance(self.source, dict) and not self.source.keys().isdisjoint(("subagent", "internal"))

    @property
    def program(self) -> str:
        """The sender of all this session's prompts, if a program gives them."""
        originator = (self.originator or "").lower()
        if originator == "claude code":  # It hands tasks to Codex through a plugin.
            return "agent"
        return "sdk" if self.source in ("exec", "mcp") or "sdk" in originator else ""

    @property
    def opened_by(self) -> str:
        """The sender of this session's first prompt, if that is no person. A person may type the later ones."""
        source = str(self.thread_source)
        return "scheduled" if "automation" in source else "agent" if "agent" in source else ""


class Record(msgspec.Struct, gc=False):
    type: str
    payload: Payload
    timestamp: str = ""
    ordinal: int | None = None


def payload_type(line: Line) -> str:
    """Return the type of a line's payload if it stands where Codex writes it, which is quicker than decoding."""
    return found[1].decode() if (found := _PAYLOAD_TYPE.search(line, 0, 160)) else ""


def from_bare(line: Line) -> Record | None:
    """Return a line of Codex's earliest files as the record that later versions write; None if it is no such line.

    Those files have a bare header, and then bare items without times.
    """
    item = part(line, Payload)
    if not item:
        return None
    if not item.type:
        began = part(line, str, "timestamp")
        return Record("session_meta", item, began) if began and item.id else None
    if item.type == "message":
        item.type = {"user": "user_message", "assistant": "agent_message"}.get(item.role or "", item.type)
    return Record("event_msg", item)
