"""Turns a Codex session into events, line by line.

Current versions record each finished item. Older ones record events for the messages, and the model's raw tool calls.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from recalld.clients.adapter import MAX_ID, hash_of, session_name
from recalld.clients.codex import prompts, tools
from recalld.clients.codex.records import IGNORED, Payload, Record, from_bare, payload_type
from recalld.clients.codex.store import Relatives
from recalld.clients.parser import LineParser
from recalld.clients.shell_events import output_edges
from recalld.clients.tools import question_events
from recalld.events import Event, milliseconds
from recalld.text.json import part, text_of
from recalld.text.lines import Line

_PREFIX = "codex."  # Of every key.
_COPIED_TURN = "external-import-turn-"  # How the id begins of a turn that Codex has copied from another agent.
_SUMMARY_PREFACE = "Another language model started to solve this problem"


class _Call(NamedTuple):
    key: str
    name: str
    item: Payload  # Its arguments are decoded only when needed, which most never are.
    printed: str = ""  # By a command that is still running.

    @property
    def source(self) -> str:
        """Its arguments, or its JavaScript."""
        return text_of(self.item.arguments, self.item.input)

    @property
    def given(self) -> tools.Arguments:
        return part(self.source or self.item.action, tools.Arguments) or tools.Arguments()


class Parser(LineParser):
    """Parses one session. Its positions are times, since a session can span files.

    Keys are made of turn ids, call ids and text, which an old fork's copies keep; their times are new.
    """

    client, record = "codex", Record
    _UNFINISHED = "open.0"

    def __init__(self, session: str, root: str, relatives: Relatives | None) -> None:
        super().__init__(session, root)
        self._relatives = relatives
        self._header = Payload()  # Of the file being read.
        self._lines = self._ordinal = 0  # How many lines have been read; the number that Codex gave the last.
        self._turn, self._has_turn_ids, self._said = session, False, 0  # `_said` counts the turn's messages.
        self._working = self._reviewing = self._model_sets_goal = self._muted = False
        self._next_sender = ""  # Of the next prompt, if the records have named one.
        self._goal = ""
        self._is_bare = False  # It is one of the earliest files; see `from_bare`.
        self._prompts: list[tuple[int, str]] = []  # The ordinal and key of each that has not been undone.
        self._calls: dict[str, _Call] = {}  # Without a result, by id.
        self._processes: dict[str, _Call] = {}  # Commands that outlived their call, by process id.
        handlers: dict[Callable[[Payload], None], str] = {
            self._begin: "session_meta",
            self._turn_started: "task_started turn_started",
            self._turn_ended: "task_complete turn_complete turn_aborted error",
            self._rolled_back: "thread_rolled_back",
            self._prompt: "UserMessage user_message",
            self._reply: "AgentMessage agent_message Plan",
            self._hook_feedback: "HookPrompt",
            self._review: "EnteredReviewMode entered_review_mode ExitedReviewMode exited_review_mode",
            self._goal_updated: "thread_goal_updated",
            self._compacted: "compacted",
            self._outcome: "CommandExecution exec_command_end FileChange patch_apply_end",
            self._call: "function_call custom_tool_call local_shell_call",
            self._result: "function_call_output custom_tool_call_output",
            self._subagent: "SubAgentActivity sub_agent_activity",
        }
        self._handlers = {name: handler for handler, names in handlers.items() for name in names.split()}

    def _parse(self, line: Line) -> None:
        if (name := payload_type(line)) in IGNORED or (name.endswith("call_output") and not self._calls):
            return  # Most of a session's bytes.
        if not (record := self._record(line)):
            return
        payload, name = record.payload, record.type
        self._lines += 1
        if self._lines == 1 and name == "session_meta" and self._relatives:
            for earlier in self._relatives.earlier(payload):
                self._parse(earlier)
        if name == "response_item" and payload.type == "agent_message":  # Between agents, unlike the event.
            return
        if name in ("event_msg", "response_item"):
            if payload.item:
                payload.item.turn_id, payload = payload.turn_id, payload.item
            name = payload.type
        if handler := self._handlers.get(name):
            self.at, self._ordinal = milliseconds(record.timestamp) or self.at, record.ordinal or 0
            handler(payload)
        elif name not in IGNORED:
            self.skipped["unknown"] += 1

    def _record(self, line: Line) -> Record | None:
        """Decode a line. In the earliest files it is a bare item, which is dated a millisecond after the one before."""
        if not self._lines and (header := from_bare(line)):
            self._is_bare = self._speakers.maybe_piped = header.type == "session_meta"
        if not self._is_bare:
            return self._decode(line, Record)
        self.at += 1
        return from_bare(line)

    def _begin(self, header: Payload) -> None:
        if not (self._has_turn_ids or self._said):
            self._turn = header.id or self._turn  # An old fork copies its ancestors' headers, the eldest's last.
        if self._header.id and header.history_mode != "paginated":
            return
        if header.id == self._header.id or header.history_base:
            kept = header.history_base.end_ordinal_exclusive if header.history_base else 0
            self._prompts = [prompt for prompt in self._prompts if prompt[0] < kept]
        if 0 < len(header.id or "") <= MAX_ID:
            self._session = session_name("codex", header.id or "")
        self._header, self._speakers.program, self._directory = header, header.program, header.cwd or self._root
        self._next_sender = "" if self._prompts else header.opened_by
        self._muted = header.is_subagent and bool(self._relatives)  # Its parent's reader takes what counts.
        self._branch = ((header.git and header.git.branch) or "")[:1000]

    def _turn_started(self, event: Payload) -> None:
        self._end_commands()
        self._working = False
        if event.turn_id:
            self._turn, self._has_turn_ids, self._said = event.turn_id, True, 0
        self._copying = self._turn.startswith(_COPIED_TURN)
        trigger = part(event.turn_attribution, str, "turn_trigger") or ""
        if trigger == "exec":
            self._speakers.program = "sdk"
        elif trigger == "user" and self._header.source != "mcp":  # A person has resumed a program's session.
            self._speakers.program = ""
        elif "automation" in trigger:
            self._next_sender = "scheduled"

    def _turn_ended(self, event: Payload) -> None:
        self._end_commands()
        self._working = self._reviewing = False
        reason = event.error.get("message") if isinstance(event.error, dict) else text_of(event.message)
        if reason or event.type == "turn_aborted":
            self._emit_each(f"{self._turn}.end", [Event("interrupt", 0, str(reason or ""), "error" if reason else "")])
        self._copying = False

    def _rolled_back(self, event: Payload) -> None:
        del self._prompts[max(len(self._prompts) - event.num_turns, 0) :]

    def _prompt(self, message: Payload) -> None:
        """Emit what the user or a program asked for. Prompts that follow the same prompt replace each other."""
        if self._reviewing:
            return
        text = text_of(message.message, message.content)
        answers, said = prompts.answers(text), prompts.attribute(text, self._next_sender)
        if not (said or prompts.key_text(text)):
            return
        key = self._prompt_key(text)
        ref = "" if self._working else _short_hash(self._prompts[-1][1] if self._prompts else "")[:8]
        for number, event in enumerate(answers or self._speakers.events(said, ref)):
            self._emit(f"{key}.{number}", event, same_as=f"{key}.0" if number else "")
        self._prompts.append((self._ordinal, key))
        self._working, self._next_sender = self._has_turn_ids, ""

    def _prompt_key(self, text: str) -> str:
        """Count a prompt among its turn's messages, and return its key."""
        if not (key_text := prompts.key_text(text)):
            return f"{self._turn}.{self._said}.context.{_short_hash(text)}"
        if not self._has_turn_ids:
            self._end_commands()
            self._turn, self._said = _short_hash(self._turn + key_text), 0
        return self._message_key(key_text)

    def _reply(self, message: Payload) -> None:
        if (text := text_of(message.message, message.content, message.text)).strip():
            self._say(Event("plan", 0, text, "proposed") if message.type == "Plan" else Event("reply", 0, text))

    def _hook_feedback(self, item: Payload) -> None:
        self._say(Event("message", 0, status="hook"))

    def _review(self, event: Payload) -> None:
        """Emit the request that starts a review, whose prompt Codex writes itself."""
        self._reviewing = event.type.lower().startswith("entered")
        if self._reviewing:
            self._command(f"/review {event.user_facing_hint or ''}".strip())

    def _goal_updated(self, event: Payload) -> None:
        earlier, self._goal = self._goal, part(event.goal, str, "objective") or ""
        if self._goal not in ("", earlier) and not self._model_sets_goal:
            self._command(f"/goal {self._goal}")

    def _command(self, text: str) -> None:
        """Emit a command of the user's. Codex does not count it among the prompts that an undo takes back."""
        self._say(Event("slash", 0, text, ref=_short_hash(f"{self._turn}{self._said}")[:8]))

    def _compacted(self, record: Payload) -> None:
        text = text_of(record.message)
        if summary := text.partition("\n")[2] if text.startswith(_SUMMARY_PREFACE) else text:
            self._say(Event("summary", 0, summary, "compact"))

    def _outcome(self, item: Payload) -> None:
        """Emit a command or patch that Codex has recorded with its outcome. The call's own result then adds nothing."""
        name = item.call_id or item.id or ""
        call = self._calls.pop(name, None) or self._processes.pop(str(item.process_id), None)
        key, command = call.key if call else f"{item.turn_id or self._turn}.{name}", tools.script(item.command or "")
        if item.source == "user_shell":
            self._command(f"!{command}")
        elif item.changes is not None:
            self._emit_each(key, tools.changed(item))
        elif item.exit_code is not None and item.status != "declined" and item.source != "unified_exec_interaction":
            self._emit_each(key, tools.ran(command, text_of(item.aggregated_output), item.exit_code))

    def _call(self, item: Payload) -> None:
        name, code = item.name or item.type, bytes(item.input) if item.name == "exec" else b""
        self._model_sets_goal = name == "create_goal" or b"tools.create_goal(" in code
        if b"tools.update_plan(" in code:
            name = "update_plan"
        if self._header.history_mode != "paginated" or name in ("update_plan", "request_user_input"):
            call = self._calls[item.call_id or ""] = _Call(f"{self._turn}.{item.call_id}", name, item)
            if name == "request_user_input":
                self._emit_each(f"{call.key}.asked", question_events(call.given.questions))

    def _result(self, item: Payload) -> None:
        if not (call := self._calls.pop(item.call_id or "", None)):
            return
        if call.name == "write_stdin":
            call = self._processes.pop(str(call.given.session_id), call)
        text, given = text_of(item.output), call.given
        if call.name == "update_plan":
            if (steps := tools.plan_steps(call.source)) and (text == "Plan updated" or _script_ran(text)):
                self._emit_each(call.key, self._tasks.replace(steps))
        elif call.name == "request_user_input":
            self._emit_each(call.key, tools.answered(given.questions, text))
        elif call.name == "apply_patch" or given.script.startswith("apply_patch"):
            self._emit_each(call.key, tools.patched(tools.parse_output(text).text, given.workdir or ""))
        elif call.name in tools.SHELLS:
            output = tools.parse_output(text)
            if output.process:
                self._processes[output.process] = call._replace(printed=output_edges(call.printed + output.text))
            elif output.exit_code is not None:
                self._emit_each(call.key, tools.ran(given.script, call.printed + output.text, output.exit_code))
            elif "aborted" in text[:100]:
                self._emit_each(call.key, [Event("run", 0, given.script, "unfinished")])

    def _take_running(self) -> dict[str, Event]:
        running = {}
        for calls, status in ((self._calls, "unfinished"), (self._processes, "background")):
            for call in calls.values():
                if call.name in tools.SHELLS:
                    running[call.key] = Event("run", 0, call.given.script, status)
        self._calls, self._processes = {}, {}
        return running

    def _subagent(self, activity: Payload) -> None:
        """Take over what a subagent has changed, from its own file."""
        if activity.kind == "completed" and activity.agent_thread_id and self._relatives:
            child = Parser(self._session, self._root, None)
            for line in self._relatives.subagent(activity.agent_thread_id):
                for entry in child.feed(line):
                    kind, text = entry.event.kind, entry.event.text
                    if kind in ("edit", "commit", "pr"):
                        text = os.path.join(self._root, text) if kind == "edit" else text
                        self._emit(entry.key.removeprefix(_PREFIX), Event(kind, 0, text, ref=entry.event.ref))

    def _say(self, event: Event) -> None:
        self._emit_each(self._message_key(event.text), [event])

    def _message_key(self, text: str) -> str:
        self._said += 1
        return f"{self._turn}.{self._said}.{_short_hash(text)}"

    def _emit(self, key: str, draft: Event, position: int | None = None, same_as: str = "") -> None:
        if not self._muted:
            super()._emit(_PREFIX + key, draft, self.at, same_as and _PREFIX + same_as)


def _script_ran(output: str) -> bool:
    return output.startswith("Script ") and "update_plan is not a function" not in output


def _short_hash(text: str) -> str:
    return hash_of(text, 12)
