"""The parts of Gemini CLI's session records that Recall reads. msgspec skips the rest without building it."""

import msgspec

from recalld.text.json import NULL


class Part(msgspec.Struct, gc=False):
    text: str = ""
    thought: bool = False


Content = str | Part | list[Part | str] | None


class ToolCall(msgspec.Struct, gc=False):
    id: str = ""
    name: str = ""
    status: str = ""
    timestamp: str = ""
    args: msgspec.Raw = NULL
    result: msgspec.Raw = NULL


class Record(msgspec.Struct, gc=False, rename="camel"):
    """A message, a change to earlier ones, or the header. The older format is one header that holds all messages."""

    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: Content = None
    display_content: Content = None  # What the user typed, if the model was sent something else.
    model: str | None = None
    tool_calls: list[ToolCall] | None = None
    update: msgspec.Raw = msgspec.field(default=NULL, name="$set")
    patch: msgspec.Raw = msgspec.field(default=NULL, name="$patch")
    rewind_to: str = msgspec.field(default="", name="$rewindTo")
    project_hash: str = ""
    kind: str | None = None
    messages: list[msgspec.Raw] = []


def texts(content: Content) -> list[str]:
    """Return the text parts of a message, without the model's thoughts."""
    parts = content if isinstance(content, list) else [content] if content else []
    found = (part if isinstance(part, str) else "" if part.thought else part.text for part in parts)
    return [text for text in found if text]
