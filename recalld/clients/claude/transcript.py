"""A Claude Code transcript, line by line, to events."""

import re
import sys
from collections import Counter, deque
from collections.abc import Callable
from datetime import datetime
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from recalld.clients.claude import tools
from recalld.clients.claude.queued import Queue, Queued
from recalld.clients.claude.records import (
    IGNORED_TYPES,
    RECORD,
    Attachment,
    Block,
    Message,
    Progress,
    Record,
    as_blocks,
    decode,
    part,
    text_of,
)
from recalld.clients.claude.typed import typed
from recalld.events import Event
from recalld.privacy.filter import PrivacyFilter
from recalld.privacy.redact import redact
from recalld.text.lines import Line

Taken = tuple[str, Event | None]

_WORKTREE = re.compile(r"\.(?:claude/)?worktrees/")
_SUBAGENT_EDIT = re.compile(rb'"name": ?"(?:Edit|Write)"')
_LAST_MOMENT = 253_402_300_799_000  # The end of the year 9999.


class _Call(NamedTuple):
    key: str
    name: str
    given: tools.Input


class Reader:
    """Reads one transcript from its first line.

    Each event comes with a key that is the same wherever its record is copied (a fork, a resumed session), so the
    caller can take it once. A key with None is something that must never be stored.
    """

    def __init__(
        self,
        session: str,
        root: str,
        *,
        clean: Callable[[str], str] = redact,
        paused: Callable[[int], bool] = lambda at: False,
        entrypoint: str = "",
    ) -> None:
        self.skipped: Counter[str] = Counter()
        self.at = self._dated = 0  # Of the latest record; one without a time takes it from the one before.
        self.now = 0  # The caller may set this, for a transcript that has no times at all.
        self._repeats: Counter[str] = Counter()
        self.screen = PrivacyFilter(clean, paused)
        self._session = session
        self._roots = [root.rstrip("/") + "/"]
        self._headless = entrypoint == "sdk-cli"
        self._named_branch = self._branch = ""
        self._tools = tools.Tools(self.screen.clean)
        self._queue = Queue()
        self._calls: dict[str, deque[_Call]] = {}
        self._early: deque[tools.Result] = deque(maxlen=32)  # A result can be written before its call.
        self._task_calls: set[str] = set()
        self._taken: list[Taken] = []
        self._handlers: dict[str, Callable[[Record, str], None]] = {
            "assistant": self._assistant,
            "attachment": self._attachment,
            "pr-link": self._pull_request,
            "progress": self._progress,
            "queue-operation": self._queue_operation,
            "system": self._system,
            "user": self._user,
        }

    def feed(self, line: Line) -> list[Taken]:
        """Never raises: a line that cannot be read is counted in `skipped`."""
        try:
            record = decode(RECORD, line)
        except ValueError:
            if line.strip():
                self.skipped["malformed"] += 1
            # A client that died in mid-line writes its next record straight after the stump.
            start = line.rfind(b'{"parentUuid"')
            return self.feed(line[start:]) if start > 0 else []
        handler = self._handlers.get(record.type)
        if handler is None:
            if record.type not in IGNORED_TYPES:
                self.skipped["unknown"] += 1
        elif not record.is_sidechain and (record.type != "progress" or _SUBAGENT_EDIT.search(record.data)):
            self._follow(record)
            handler(record, self._key(record, line))
        return self._drain()

    def finish(self) -> list[Taken]:
        """The session has ended, so what waits for a later record is told as it is. Feeding may go on."""
        self._tell_queued(sys.maxsize)
        self._tell_unfinished()
        return self._drain()

    def _key(self, record: Record, line: Line) -> str:
        """Only a whole UUID is taken to be unique by itself."""
        if record.uuid and len(record.uuid) >= 32:
            return record.uuid
        if record.uuid:
            return f"{record.uuid}.{record.timestamp}.{_digest(msgspec.json.encode(record.message))}"
        key = f"{self._session}.{_digest(line.strip())}"
        if not record.timestamp:
            self._repeats[key] += 1
        return f"{key}.{self._repeats[key]}"

    def _follow(self, record: Record) -> None:
        self._dated = milliseconds(record.timestamp or "") or self._dated
        self.at = self._dated or self.now
        self._session = (record.forked_from and record.forked_from.session_id) or record.session_id or self._session
        if record.git_branch is not None and record.git_branch != self._named_branch:
            self._named_branch = record.git_branch
            self._branch = "" if record.git_branch == "HEAD" else self.screen.clean(record.git_branch[:1000])
        if record.entrypoint or record.agent_name:
            self._headless = record.entrypoint == "sdk-cli" or bool(record.agent_name)
        if record.cwd and len(self._roots) == 1:
            self._roots.append(record.cwd.rstrip("/") + "/")  # The root when it was written, if the project has moved.

    def _user(self, record: Record, key: str) -> None:
        blocks = record.blocks
        results = [block for block in blocks if block.type == "tool_result"]
        for number, block in enumerate(results):
            self._result(tools.Result(block, record.tool_use_result))
            if said := tools.feedback(block):
                self._emit(f"{key}.said{number}", Event("aside", 0, said, "rejected"))
        if record.is_compact_summary:
            text = "\n".join(block.text for block in blocks)
            self._emit(key, Event("summary", 0, text.partition("\nSummary:\n")[2] or text, "compact"))
        elif not record.is_meta and (not isinstance(record.origin, dict) or record.origin.get("kind") == "human"):
            self._words(blocks, key, parent=None if results else record.parent_uuid or "")

    def _words(self, blocks: list[Block], key: str, parent: str | None) -> None:
        """`parent` is None for words that open no turn."""
        texts = [block.text for block in blocks if block.type == "text"]
        if not texts:
            return
        self._queue.recorded("\n".join(texts))
        said = [event for text in texts if (event := typed(text))]
        if any(event.kind == "interrupt" for event in said):
            self._tell_unfinished()
            self._emit(f"{key}.interrupt", Event("interrupt", 0))
        if not (said := [event for event in said if event.kind != "interrupt"]):
            return
        text = "\n\n".join(event.text for event in said)
        if parent is None:
            self._emit(key, Event("aside", 0, text))
        else:
            self._tell_unfinished()
            self._calls.clear()
            ref = parent and blake2b(parent.encode(), digest_size=4).hexdigest()
            self._emit(key, Event(said[0].kind, 0, text, said[0].status, ref))

    def _assistant(self, record: Record, key: str) -> None:
        self._tell_queued(self.at)
        synthetic = isinstance(record.message, Message) and record.message.model == "<synthetic>"
        for number, block in enumerate(record.blocks):
            if block.type == "tool_use":
                self._call(block, f"{key}.{number}")
            elif block.type == "text" and record.is_api_error_message:
                self._emit(key, Event("interrupt", 0, block.text, "error"))
            elif block.type == "text" and not synthetic and block.text.strip() not in ("", "(no content)"):
                self._emit(f"{key}.{number}", Event("reply", 0, block.text))

    def _call(self, block: Block, key: str) -> None:
        if block.name not in tools.KNOWN or key in self._task_calls or not (given := part(block.input, tools.Input)):
            return
        if block.name.startswith(("Task", "Todo")):
            self._task_calls.add(key)  # A repeated record must not wind the task list back.
        for number, event in enumerate(tools.asked(block.name, given)):
            self._emit(f"{key}.asked{number}", event)
        self._calls.setdefault(block.id, deque()).append(_Call(key, block.name, given))
        for result in self._early:
            if result.block.tool_use_id == block.id:
                self._early.remove(result)
                self._result(result)
                break

    def _result(self, result: tools.Result) -> None:
        calls = self._calls.get(result.block.tool_use_id)
        if not calls:
            if len(result.block.content) + len(result.details) < 1 << 20:
                self._early.append(result)
            return
        call = calls.popleft()
        if not calls:
            del self._calls[result.block.tool_use_id]
        for number, event in enumerate(self._tools.finished(call.name, call.given, result)):
            self._emit(self._link_key(event.text) if event.kind == "pr" else f"{call.key}.{number}", event)

    def _system(self, record: Record, key: str) -> None:
        if record.subtype == "away_summary":
            text = text_of(record.content).removesuffix("(disable recaps in /config)")
            self._emit(key, Event("summary", 0, text, "away"))

    def _attachment(self, record: Record, key: str) -> None:
        attachment = part(record.attachment, Attachment)
        if attachment and attachment.type == "queued_command" and attachment.command_mode in ("", "prompt"):
            self._words(as_blocks(attachment.prompt), key, parent=None)

    def _queue_operation(self, record: Record, key: str) -> None:
        self._queue.apply(record.operation, Queued(key, self.at, text_of(record.content).strip()))

    def _pull_request(self, record: Record, key: str) -> None:
        if record.pr_url:
            self._emit(self._link_key(record.pr_url), Event("pr", 0, record.pr_url))

    def _progress(self, record: Record, key: str) -> None:
        progress = part(record.data, Progress)
        for number, block in enumerate(progress.message.blocks if progress else ()):
            if block.name in tools.EDITORS and (given := part(block.input, tools.Input)) and given.file_path:
                self._emit(f"{key}.{number}", Event("edit", 0, given.file_path))

    def _tell_queued(self, before: int) -> None:
        for item in self._queue.unrecorded(before):
            event = typed(item.text)
            if event and event.kind == "prompt" and not event.text.startswith(("/", '{"')):
                self._emit(item.stamp, Event("aside", item.at, event.text))

    def _tell_unfinished(self) -> None:
        for calls in self._calls.values():
            for call in calls:
                if call.name == "Bash":
                    self._emit(f"{call.key}.unfinished", Event("run", 0, call.given.command, "unfinished"))

    def _link_key(self, url: str) -> str:
        return f"{self._session}.{url}"

    def _emit(self, key: str, draft: Event) -> None:
        text = self._relative(draft.text) if draft.kind in ("read", "edit") else draft.text
        where = self._session, self._branch, self._headless
        event = Event(draft.kind, draft.at or self.at, text, draft.status, draft.ref, draft.detail, *where)
        self._taken.append((key, self.screen.admit(event)))

    def _relative(self, path: str) -> str:
        for root in self._roots:
            if path.startswith(root):
                if not (worktree := _WORKTREE.match(path, len(root))):
                    return path[len(root) :]
                inside, named = path[worktree.end() :], f"{self._named_branch}/"
                return inside.removeprefix(named) if inside.startswith(named) else inside.partition("/")[2] or inside
        return path

    def _drain(self) -> list[Taken]:
        taken, self._taken = self._taken, []
        return taken


def _digest(data: Line) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def milliseconds(timestamp: str) -> int:
    """An ISO 8601 time as milliseconds since the epoch; 0 when it is none."""
    try:
        at = round(datetime.fromisoformat(timestamp).timestamp() * 1000)
    except (ValueError, OverflowError):
        return 0
    return at if 0 < at < _LAST_MOMENT else 0
