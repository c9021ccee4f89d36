"""Turns a Claude Code transcript into events, line by line."""

import re
import sys
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from recalld.clients.adapter import MAX_ID, hash_of
from recalld.clients.claude import tools
from recalld.clients.claude.queued import Queue, Queued
from recalld.clients.claude.records import IGNORED_TYPES, Attachment, Block, Message, Record, as_blocks
from recalld.clients.claude.speakers import attribute, from_an_editor, sender_of
from recalld.clients.parser import LineParser
from recalld.clients.speakers import HUMAN, Words
from recalld.events import Event, milliseconds
from recalld.text.json import part, text_of
from recalld.text.lines import Line

_WORKTREE = re.compile(r"\.(?:claude/)?worktrees/")
_SUBAGENT_EDIT = re.compile(rb'"name": ?"(?:Edit|Write)"')
_SCRIPTED = ("sdk", "claude-code-github-action")  # How the entrypoints begin at which a program gives the prompts.
_LOCAL_ANSWER = ("<local-command-stdout>", "<local-command-stderr>")


class _Call(NamedTuple):
    key: str
    name: str
    given: tools.Input
    team: str


class _Command(NamedTuple):
    """A slash command. Only the records after it show whether it went to the model or was answered by the client."""

    key: str
    event: Event
    position: int
    local: bool


class Parser(LineParser):
    """Parses one transcript. `entrypoint` is the hook's, for transcripts whose records name none."""

    client, record = "claude", Record

    def __init__(self, session: str, root: str, entrypoint: str = "") -> None:
        super().__init__(session, root)
        self._repeats: Counter[str] = Counter()
        self._roots = [root.rstrip("/") + "/"]
        self._entrypoint = ""
        self._enter_by(entrypoint)
        self._woken = False  # A schedule has fired, and the next prompt is its own.
        self._linked = True  # Records name their parents, so a prompt without one starts the conversation over.
        self._originals: dict[str, str] = {}  # For records that a fork copied under a new uuid, the old one.
        self._command: _Command | None = None
        self._queue = Queue()
        self._calls: dict[str, deque[_Call]] = {}
        self._early: deque[tools.Result] = deque(maxlen=32)  # A result can be written before its call.
        self._task_calls: set[str] = set()
        self._handlers: dict[str, Callable[[Record, str], None]] = {
            "assistant": self._assistant,
            "attachment": self._attachment,
            "pr-link": self._pull_request,
            "progress": self._progress,
            "queue-operation": self._queue_operation,
            "system": self._system,
            "user": self._user,
        }

    def _parse(self, line: Line) -> None:
        if not (record := self._decode(line, Record)):
            # A client that died in mid-line writes its next record straight after the unfinished one.
            if (start := line.rfind(b'{"parentUuid"')) > 0:
                self._parse(line[start:])
        elif not (handler := self._handlers.get(record.type)):
            if record.type not in IGNORED_TYPES:
                self.skipped["unknown"] += 1
        elif not record.is_sidechain and (record.type != "progress" or _SUBAGENT_EDIT.search(record.data)):
            self._follow(record)
            handler(record, self._key(record, line))

    def _emit_waiting(self) -> None:
        self._settle_command()
        self._emit_queued(self._queue.unrecorded(sys.maxsize) + self._queue.waiting())

    def _enter_by(self, entrypoint: str) -> None:
        self._entrypoint = entrypoint
        self._speakers.program = "sdk" if entrypoint.startswith(_SCRIPTED) else ""

    def _key(self, record: Record, line: Line) -> str:
        """Return a record's key. Only a whole UUID is taken to be unique by itself."""
        if record.uuid and len(record.uuid) >= 32:
            if record.forked_from and record.forked_from.message_uuid not in ("", record.uuid):
                self._originals[record.uuid] = record.forked_from.message_uuid
            return record.uuid
        if record.uuid:
            return f"{record.uuid}.{record.timestamp}.{hash_of(msgspec.json.encode(record.message), 16)}"
        key = f"{self._session}.{hash_of(line.strip(), 16)}"
        if not record.timestamp:
            self._repeats[key] += 1
        return f"{key}.{self._repeats[key]}"

    def _follow(self, record: Record) -> None:
        """Take over the time, session, branch and other circumstances that a record states."""
        self.at = milliseconds(record.timestamp or "") or self.at
        session = (record.forked_from and record.forked_from.session_id) or record.session_id
        if session and len(session) <= MAX_ID:
            self._session = session
        if record.git_branch is not None:
            self._branch = "" if record.git_branch == "HEAD" else record.git_branch[:1000]
        if record.entrypoint and record.entrypoint != self._entrypoint:
            self._enter_by(record.entrypoint)
        if record.entrypoint or record.agent_name:
            self._speakers.is_teammate = record.agent_name not in (None, "", "team-lead")
        if record.cwd and len(self._roots) == 1:
            self._roots.append(record.cwd.rstrip("/") + "/")  # The root when it was written, if the project has moved.

    def _user(self, record: Record, key: str) -> None:
        blocks = record.blocks
        results = [block for block in blocks if block.type == "tool_result"]
        for number, block in enumerate(results):
            self._result(tools.Result(block, record.tool_use_result))
            for position, event in enumerate(tools.feedback(block)):
                suffix = f".{position}" if event.kind == "answer" else ""
                self._emit(f"{key}.said{number}{suffix}", event)
        if not (texts := [block.text for block in blocks if block.type == "text"]):
            return
        if record.is_compact_summary:
            text = "\n".join(texts)
            self._emit(key, Event("summary", 0, text.partition("\nSummary:\n")[2] or text, "compact"))
        elif texts[0].startswith(_LOCAL_ANSWER):
            self._answered_locally()
        else:
            sender, self._woken = _sender(record) or ("scheduled" if self._woken and record.is_meta else ""), False
            said = self._attribute(texts, sender, bool(record.is_meta), record.cwd or "")
            self._say(said, key, "" if results else self._ref(record, key))

    def _ref(self, record: Record, key: str) -> str:
        """Name the place in the conversation that a prompt continues from. Prompts that share it replace each other."""
        place = "start" if record.parent_uuid is None and self._linked else record.parent_uuid or f"before {key}"
        return hash_of(place, 4)

    def _attribute(self, texts: list[str], sender: str, is_meta: bool, cwd: str = "") -> list[Words]:
        """Split a record's texts by speaker. Of a record that the client marks as its own, only messages are kept."""
        self._queue.recorded("\n".join(texts))
        said = [words for text in texts for words in attribute(text, sender)]
        if is_meta:
            return [words for words in said if words.kind == "message" and words.status != "unknown"]
        if sender == HUMAN or "/conductor/workspaces/" in cwd or any(map(from_an_editor, texts)):
            self._speakers.program = ""  # A person types, perhaps into an app that runs the client through the SDK.
        return said

    def _say(self, said: list[Words], key: str, ref: str, queued: Queued | None = None) -> None:
        """Emit one record's words. Without a `ref` they came in the middle of a turn."""
        at, position = (queued.at, queued.position) if queued else (self.at, self._position)
        if any(words.kind == "interrupt" for words in said):
            self._end_commands()
            self._emit(f"{key}.interrupt", Event("interrupt", at))
        if not (events := self._speakers.events(said, ref, at)):
            return
        if ref:
            self._end_commands()
            self._calls.clear()
        if events[0].kind == "slash" and events[0].text.startswith("/"):
            self._settle_command()
            self._command = _Command(key, events[0], position, local=False)
        else:
            self._emit_words(key, events, position)

    def _answered_locally(self) -> None:
        self._command = self._command and self._command._replace(local=True)

    def _settle_command(self, *, model_answers: bool = False) -> None:
        """Emit the waiting slash command, unless the client answered it and passed no arguments on to the model."""
        command, self._command = self._command, None
        if command and (not command.local or (model_answers and " " in command.event.text)):
            self._emit(command.key, command.event, command.position)

    def _assistant(self, record: Record, key: str) -> None:
        self._linked = self._linked and record.parent_uuid is not None
        self._woken = False
        synthetic = isinstance(record.message, Message) and record.message.model == "<synthetic>"
        self._settle_command(model_answers=not synthetic)
        self._emit_queued(self._queue.unrecorded(self.at))
        for number, block in enumerate(record.blocks):
            if block.type == "tool_use":
                self._call(block, f"{key}.{number}", (record.team_name or "")[:MAX_ID])
            elif block.type == "text" and record.is_api_error_message:
                self._emit(key, Event("interrupt", 0, block.text, "error"))
            elif block.type == "text" and not synthetic and block.text.strip() not in ("", "(no content)"):
                self._emit(f"{key}.{number}", Event("reply", 0, block.text))

    def _call(self, block: Block, key: str, team: str) -> None:
        if not tools.is_known(block.name) or key in self._task_calls or not (given := part(block.input, tools.Input)):
            return
        if block.name.startswith(("Task", "Todo")):
            self._task_calls.add(key)  # A repeated record must not wind the task list back.
        for number, event in enumerate(tools.announced(block.name, given)):
            self._emit(f"{key}.asked{number}", event)
        self._calls.setdefault(block.id, deque()).append(_Call(key, block.name, given, team))
        if block.name == "Bash":
            self._running[key] = Event("run", 0, given.command, "unfinished")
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
        self._running.pop(call.key, None)
        if not calls:
            del self._calls[result.block.tool_use_id]
        self._emit_each(call.key, tools.finished(call.name, call.given, result, self._tasks, call.team))

    def _system(self, record: Record, key: str) -> None:
        if record.subtype == "away_summary":
            text = text_of(record.content).removesuffix("(disable recaps in /config)")
            self._emit(key, Event("summary", 0, text, "away"))
        elif record.subtype == "scheduled_task_fire":
            self._woken = True
        elif record.subtype == "local_command" and text_of(record.content).startswith(_LOCAL_ANSWER):
            self._answered_locally()

    def _attachment(self, record: Record, key: str) -> None:
        attachment = part(record.attachment, Attachment)
        if attachment and attachment.type == "queued_command" and attachment.command_mode in ("", "prompt"):
            texts = [block.text for block in as_blocks(attachment.prompt) if block.type == "text"]
            self._say(self._attribute(texts, sender_of(attachment.origin), bool(attachment.is_meta)), key, "")

    def _queue_operation(self, record: Record, key: str) -> None:
        self._queue.apply(record.operation, Queued(key, self.at, text_of(record.content).strip(), self._position))

    def _pull_request(self, record: Record, key: str) -> None:
        if record.pr_url:
            self._emit(key, Event("pr", 0, record.pr_url))

    def _progress(self, record: Record, key: str) -> None:
        """Emit a subagent's edits. Its progress wraps one of its own records."""
        wrapped = part(record.data, Record, "message")
        for number, block in enumerate(wrapped.blocks if wrapped else ()):
            if block.name in tools.EDITORS and (given := part(block.input, tools.Input)) and given.file_path:
                self._emit(f"{key}.{number}", Event("edit", 0, given.file_path))

    def _emit_queued(self, items: list[Queued]) -> None:
        for item in items:
            said = attribute(item.text)
            text = said[0].text if said and said[0].kind in ("prompt", "message") else ""
            if text and not text.startswith(("/", '{"')):
                self._say(said, item.key, "", item)

    def _emit(self, key: str, draft: Event, position: int | None = None, same_as: str = "") -> None:
        self._settle_command()
        if draft.kind == "pr":  # Both a command's output and a record of its own may name it.
            key = f"{self._session}.{draft.text}"
        if (uuid := key.partition(".")[0]) in self._originals:
            same_as = (same_as or key).replace(uuid, self._originals[uuid], 1)
        super()._emit(key, draft, position, same_as)

    def _relative(self, path: str) -> str:
        for root in self._roots:
            if path.startswith(root):
                if not (worktree := _WORKTREE.match(path, len(root))):
                    return path[len(root) :]
                inside, named = path[worktree.end() :], f"{self._branch}/"
                return inside.removeprefix(named) if inside.startswith(named) else inside.partition("/")[2] or inside
        return path


def _sender(record: Record) -> str:
    """Return who a `user` record says that it is from, or "" if it does not say."""
    if record.scheduled_task_id:
        return "scheduled"
    return sender_of(record.origin) or (HUMAN if record.prompt_source == "typed" else "")
