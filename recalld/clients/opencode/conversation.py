"""Turns the messages of an OpenCode session into events."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from zlib import crc32

import msgspec
from msgspec.structs import replace

from recalld.clients import speakers
from recalld.clients.adapter import Entry
from recalld.clients.opencode import tools
from recalld.clients.opencode.records import PART_TYPES, Message, Part, SessionInfo, Stored, error_of
from recalld.clients.parser import SessionParser
from recalld.clients.speakers import Words
from recalld.events import Event, EventKind
from recalld.text import json

_IGNORED = frozenset({"agent-switched", "model-switched", "location-switched", "skill", "synthetic", "system"})
_USERS_SHELL = "The following tool was executed by the user"
_TEMPLATES = {  # How the built-in commands begin, which OpenCode stores as if their whole text had been typed.
    "Create or update `AGENTS.md` for this repository.\n": "/init",
    "Please analyze this codebase and create an AGENTS.md file containing:\n": "/init",
    "You are a code reviewer. Your job is to review code changes and provide actionable feedback.\n": "/review",
}
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')  # How `opencode run` stores an argument that has a space.
_TRUE = msgspec.Raw(b"true")


class Conversation(SessionParser):
    """Parses one session from its first message, without I/O.

    A fork copies messages under new ids, so keys are made of times. Each begins with the time of the turn's prompt and
    16 bits of its checksum, which tell apart sessions that write in the same millisecond.
    """

    client = "opencode"

    def __init__(self, session: str, info: SessionInfo, root: str) -> None:
        super().__init__(session, root, info.folder)
        self._speakers.program = "agent" if info.parent else "sdk" if info.is_scripted else ""
        self._turn = self._key = ""  # The keys of the latest prompt and message.
        self._created = self._repeats = 0  # The latest message's time, and how many before it had the same.
        self._prompt = ""
        self._resends = False  # A compaction will repeat the prompt.
        self._shell_ref = ""  # Set while the user's own shell command is awaited.

    def feed(self, stored: Sequence[Stored], limit: int, *, finished: bool) -> tuple[list[Entry], int]:
        """Return the entries of up to `limit` messages, as far as they are finished, and how many that was."""
        messages = [_decoded(each) for each in stored]
        count = limit if finished else min(limit, _finished(messages))
        for each, message in zip(stored[:count], messages, strict=False):
            self._parse(each, message)
        return self._take_entries(), count

    def finish(self, stored: Sequence[Stored], before: int) -> list[Entry]:
        """Return what can be told of unfinished messages if all are older than `before`. They may be fed again."""
        messages = [_decoded(each) for each in stored]
        if not stored or any(message and message.time.created >= before for message in messages):
            return []
        return deepcopy(self).feed(stored, len(stored), finished=True)[0]

    def _parse(self, stored: Stored, message: Message | None) -> None:
        if not message:
            self.skipped["malformed"] += 1
            return
        if message.role in _IGNORED:
            return
        decoded = [part for each in stored.parts or message.content if (part := self._decode(each, Part))]
        parts, created = [part for part in decoded if part.type in PART_TYPES], message.time.created
        self.skipped.update("unknown" for part in decoded if part.type not in PART_TYPES)
        ref = f"{crc32(self._key.encode()):08x}"  # Prompts that follow the same message replace each other.
        self._repeats = self._repeats + 1 if created == self._created else 0
        self.at = self._created = created
        drafts = [(slot, replace(event, at=self.at)) for slot, event in self._events(message, parts, ref)]
        if message.role in ("user", "shell"):
            self._turn = f"opencode.{created}.{crc32(self._prompt.encode()) & 0xFFFF}"
        self._key = f"{self._turn}.{created}.{self._repeats}"
        # Version 1 dates a prompt before the hook that tells whether capture is on, and writes its parts after it.
        written = stored.written if message.role == "user" else 0
        for slot, event in drafts:
            same_as = ""
            if event.kind == "paste":
                same_as = f"{self._key}.said"
            elif event.kind == "run":  # An import may have logged the command while it was still running.
                same_as = f"{self._key}.{slot.removesuffix(event.status)}unfinished"
            self._emit(f"{self._key}.{slot}", event, max(event.at, written), same_as)

    def _events(self, message: Message, parts: list[Part], ref: str) -> Iterator[tuple[str, Event]]:
        """Yield a message's events, each with a name that is unique within it. `at` is the time of the latest."""
        match message.role:
            case "user":
                for number, event in enumerate(self._said(message, parts, ref)):
                    yield f"said{number}" if number else "said", event
            case "assistant":
                yield from self._answered(message, parts)
            case "shell":
                self._prompt = message.command
                yield "said", Event("slash", 0, f"!{message.command}", ref=ref)
            case "compaction":
                if message.status == "completed":
                    yield "summary", Event("summary", 0, json.text_of(message.summary), "compact")
            case "idle":
                if message.outcome != "succeeded":
                    yield "interrupt", _interrupt(message)
            case _:
                self.skipped["unknown"] += 1

    def _said(self, message: Message, parts: list[Part], ref: str) -> Iterator[Event]:
        texts = [part for part in parts if part.type == "text"]
        self._shell_ref = ref if any(part.synthetic and part.text == _USERS_SHELL for part in texts) else ""
        text = message.text or "\n\n".join(part.text for part in texts if not (part.synthetic or part.ignored))
        if command := next(_commands(text, parts), ""):
            text = command
        # Version 1's `opencode run` quotes its arguments, and puts what was piped in on a new line after them.
        self._speakers.maybe_piped = (
            message.agents == json.NULL if message.type else bool(_QUOTED.match(text)) or text.startswith("\n")
        )
        if " " in text and (quoted := _QUOTED.fullmatch(text)):
            text = quoted[1].replace('\\"', '"')
        resent = self._resends and text.startswith(self._prompt)  # A note on each attachment may follow it.
        self._resends = any(part.overflow for part in parts)
        if text.strip() and not resent:
            self._prompt = text
            said = [Words("slash", text)] if command else speakers.attribute(text, self._speakers.program)
            yield from self._speakers.events(said, ref)

    def _answered(self, message: Message, parts: list[Part]) -> Iterator[tuple[str, Event]]:
        is_summary, texts, calls, delegated = message.summary == _TRUE, 0, 0, False
        for part in parts:
            if part.type == "text" and part.text.strip() and not (part.synthetic or part.ignored):
                texts, self.at = texts + 1, max(self.at, part.time.end)
                if message.time.completed or part.time.end:
                    kind: EventKind = "summary" if is_summary else "reply"
                    yield f"text{texts}", Event(kind, 0, part.text, "compact" if is_summary else "")
            elif part.type == "tool" and part.state:
                calls, self.at = calls + 1, max(self.at, part.time.completed, part.state.time.end)
                delegated = delegated or (part.tool or part.name) in tools.SUBAGENTS
                if self._shell_ref:
                    yield "said", Event("slash", 0, f"!{tools.command_of(part.state)}", ref=self._shell_ref)
                    continue
                try:
                    events = tools.events(part.tool or part.name, part.state, self._tasks)
                except ValueError:
                    self.skipped["malformed"] += 1
                    continue
                yield from ((f"call{calls}.{number}{event.status}", event) for number, event in enumerate(events))
        if delegated:  # A subagent's own session is not read.
            changed = json.part(message.snapshot, list[str], "files") or [name for part in parts for name in part.files]
            yield from ((f"file{number}", Event("edit", 0, path)) for number, path in enumerate(changed))
        if not message.type and message.error != json.NULL:  # Version 2 reports it in an "idle" message.
            yield "interrupt", _interrupt(message)


def _commands(text: str, parts: list[Part]) -> Iterator[str]:
    """Yield the slash command that a prompt was made from, in its most complete form first."""
    for part in parts:
        if part.type == "text" and (typed := json.part(part.metadata, str, "recall_typed")):
            yield typed  # Recall's plugin notes it on the text that the command expands to.
        elif part.type == "subtask" and part.command:
            yield f"/{part.command}"
    yield from (command for start, command in _TEMPLATES.items() if text.startswith(start))


def _decoded(stored: Stored) -> Message | None:
    try:
        message = json.decode(stored.info, Message)
    except ValueError:
        return None
    message.type = message.type or stored.type
    message.role = message.role or message.type
    return message


def _finished(messages: list[Message | None]) -> int:
    """Return how many of the first messages will not change any more.

    An answer is finished once it is marked so or another has begun, since the client may have died during it. Version 1
    writes a prompt part by part, so that is finished once anything follows it.
    """
    answers = [number for number, message in enumerate(messages) if message and message.role in ("assistant", "idle")]
    for number in range(answers[-1] if answers else 0, len(messages)):
        if message := messages[number]:
            is_last = number == len(messages) - 1
            if message.role == "assistant" and not message.time.completed:
                return number
            if (message.role == "user" and not message.type and is_last) or (
                message.role == "compaction" and message.status == "running"
            ):
                return number
    return len(messages)


def _interrupt(message: Message) -> Event:
    kind, reason = error_of(message.error)
    if kind == "MessageAbortedError" or message.outcome == "interrupted":
        return Event("interrupt", 0)
    return Event("interrupt", 0, reason or kind, "error")
