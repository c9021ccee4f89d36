import json
import random

import pytest

from recalld.clients.adapter import SessionRef, session_name
from recalld.clients.claude.transcript import Parser
from recalld.clients.registry import copies_of
from recalld.history.parse import parse
from recalld.history.render import render
from recalld.privacy.session_filter import MAX_COMMAND
from recalld.text.lines import Lines
from tests.support.intake import BareProject
from tests.support.scramble import scrambled
from tests.support.transcripts import Transcript


def told(transcript):
    return [(event.kind, event.text, event.status) for event in transcript.events()]


def test_a_turn():
    session = Transcript().user("Fix it").read("a.py").edit("a.py").bash("make", "make: *** Error 2", 2).reply("Done")
    assert told(session) == [
        ("prompt", "Fix it", ""),
        ("read", "a.py", ""),
        ("edit", "a.py", ""),
        ("run", "make", "failed"),
        ("reply", "Done", ""),
    ]
    assert "Error 2" in session.events()[3].detail


@pytest.mark.parametrize(
    "text",
    [
        "<local-command-stdout>ok</local-command-stdout>",
        '<teammate-message teammate_id="a">{"type":"idle_notification"}</teammate-message>',
        "<command-name>/clear</command-name><command-args></command-args>",
        "<command-name>/recall:note</command-name><command-args>x</command-args>",
        "<system-reminder>Be brief</system-reminder>",
        "Operation stopped by hook: no",
    ],
)
def test_harness_text_is_not_the_users(text):
    assert told(Transcript().user(text)) == []


def test_meta_sidechain_and_injected_records_are_left_out():
    session = Transcript().user("Skill body", isMeta=True).user("Subagent's brief", isSidechain=True)
    session.record("attachment", attachment={"type": "hook_additional_context", "content": ["<recall-notes>"]})
    assert told(session) == []


def test_wrappers_go_and_the_prompt_stays():
    session = Transcript().user("<ide_selection>lines 1-2</ide_selection>\nRename this")
    session.user(
        "<command-message>review</command-message>"
        "<command-name>/review</command-name><command-args>the API</command-args>"
    )
    assert told(session) == [("prompt", "Rename this", ""), ("slash", "/review the API", "")]


def test_words_typed_outside_a_prompt():
    session = Transcript().user("Go").record("queue-operation", operation="enqueue", content="Use tabs")
    session.record("queue-operation", operation="remove").call("Edit", {"file_path": "/project/a"})
    session.result("The user doesn't want to proceed. To tell you how, the user said:\nNot that file", error=True)
    session.call("AskUserQuestion", {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]})
    session.result(details={"answers": {"Which?": "A"}})
    assert told(session)[1:] == [
        ("aside", "Use tabs", ""),
        ("aside", "Not that file", "rejected"),
        ("question", "Which?", ""),
        ("answer", "A", ""),
    ]


def test_a_queued_prompt_with_its_own_record_is_told_once():
    session = Transcript().record("queue-operation", operation="enqueue", content="Next thing")
    session.record("queue-operation", operation="dequeue").turn("Next thing", "Done")
    session.record("queue-operation", operation="enqueue", content="Never mind")
    session.record("queue-operation", operation="popAll")
    assert [text for _, text, _ in told(session)] == ["Next thing", "Done"]


def test_words_still_in_the_queue_at_the_end_are_kept_under_one_key():
    session = Transcript().user("Go").record("queue-operation", operation="enqueue", content="Use tabs")
    assert told(session) == [("prompt", "Go", ""), ("aside", "Use tabs", "")]
    reader = Parser("s", "/project")
    at_the_end = [entry for line in session.lines for entry in reader.feed(line)] + reader.finish()
    reader.feed(session.record("queue-operation", operation="remove").lines[-1])
    assert [entry.key for entry in reader.finish()] == [at_the_end[-1].key]


def test_tasks_are_followed_by_id_and_by_list():
    session = Transcript().tool("TaskCreate", {"subject": "Port"}, details={"task": {"id": "7"}})
    session.tool("TaskUpdate", {"taskId": "7", "status": "completed"})
    session.todos(pending=["A", "B"]).todos(completed=["A"])
    assert [(text, status) for _, text, status in told(session)] == [
        ("Port", "pending"),
        ("Port", "completed"),
        ("A", "pending"),
        ("B", "pending"),
        ("A", "completed"),
        ("B", "deleted"),
    ]


def test_a_teammate_closes_a_task_that_the_lead_made():
    lead, mate = Transcript(), Transcript()
    lead.tool("TaskCreate", {"subject": "Port"}, details={"task": {"id": "7"}})
    mate.tool("TaskUpdate", {"taskId": "7", "owner": "porter"}).tool("TaskUpdate", {"taskId": 7, "status": "completed"})
    assert mate.events() == []  # Outside a team, the id means nothing to another session.
    for session in (lead, mate):
        session.lines = [b'{"teamName": "ports", ' + line[1:] for line in session.lines]
    assert [(event.text, event.status, event.ref) for event in lead.events() + mate.events()] == [
        ("Port", "pending", "ports/7"),
        ("", "completed", "ports/7"),
    ]


def test_another_agents_session_has_no_copy_among_claude_codes_files():
    assert not [line for line in copies_of([session_name("codex", "019d")]) if "Claude Code" in line]


def test_a_result_before_its_call_and_a_call_without_result():
    session = Transcript().bash("ls")
    session.lines.reverse()
    assert told(session.call("Bash", {"command": "sleep 9"})) == [("run", "ls", "ok"), ("run", "sleep 9", "unfinished")]


def test_commits_and_failed_edits():
    session = Transcript().bash("git commit -m x", "[main 1a2b3c4] Round half up\n 1 file changed")
    session.tool("Edit", {"file_path": "/project/a"}, "<tool_use_error>not found</tool_use_error>", error=True)
    assert told(session)[1:] == [("commit", "Round half up", "")]


def test_a_rewound_prompt_shares_its_ref():
    session = Transcript().turn("One")
    before = session.parent
    session.turn("Two").parent = before
    one, two, three = (event.ref for event in session.turn("Three").events() if event.opens_turn)
    assert one != two == three


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("a\u2028b", "a\u2028b"), ("half \ud83d emoji 😀", "half \ufffd emoji 😀"), ("\\ud83d", "\\ud83d")],
)
def test_odd_characters_cost_no_turn(typed, kept):
    assert told(Transcript().user(typed).user(typed + "\udc00"))[0] == ("prompt", kept, "")


def test_a_secret_across_the_cut_is_redacted_first():
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkLMNOP0123456789", k=36))
    [event] = Transcript().bash("x " * (MAX_COMMAND // 2 - 10) + token + " y" * 9000).events()
    assert token[4:12] not in event.text
    assert len(event.text) <= MAX_COMMAND + 1


@pytest.mark.parametrize("filler", ["ok\n", "C:\\new ü😀\n", "x"])
def test_a_huge_output_is_judged_by_its_ends(filler):
    [event] = Transcript().bash("pytest | cat", filler * 1_100_000 + "\nFAILED test_a.py::test_b\n1 failed").events()
    assert (event.status, event.detail.split("\n")[0]) == ("failed", "FAILED test_a.py::test_b")


def test_bad_lines_are_counted_and_the_record_after_a_stump_is_kept():
    good = Transcript().user("Kept").lines[0]
    reader = Parser("s", "/project")
    lines = [b"{oops", b"[1]", b'{"type":"novel"}', b'{"a":' + b"[" * 100_000, b"\xff\xfe", b"", good[:60] + good]
    assert [entry.event.text for line in lines for entry in reader.feed(line)] == ["Kept"]
    assert reader.skipped == {"malformed": 5, "unknown": 1}


SAMPLE = Transcript().user("Go").bash("ls", "x", 1).todos(pending=["A"]).edit("a").compact("Sum").interrupt()
SAMPLE.record("queue-operation", operation="enqueue", content="x").record("system", subtype="away_summary", content="y")


def test_no_line_stops_the_parser():
    for chance in map(random.Random, range(200)):
        parser, noise = Parser("s", "/project"), chance.randbytes(chance.randrange(40))
        for line in SAMPLE.lines:
            parser.feed(scrambled(line, chance))
            parser.feed(line[: len(noise) * 9] + noise)
        assert parser.feed(Transcript().user("Still here").lines[0])[-1].event.text == "Still here"


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_lines_in_any_chunks(size):
    data, lines = b"one\n\n" + b"x" * 11 + b"\ntwo\r\nrest", Lines(limit=10)
    found = [line for start in range(0, len(data), size) for line in lines.feed(data[start : start + size])]
    assert (found, lines.rest) == ([b"one", b"", None, b"two\r"], b"rest")


@pytest.mark.parametrize("ids", [{}, {"uuid": "u1"}])
def test_short_or_missing_ids_hide_no_turn(ids):
    def keys(session, *texts):
        reader = Parser(session, "/project")
        lines = [json.dumps({"type": "user", "message": {"content": text}, **ids}).encode() for text in texts]
        return {entry.key for line in lines for entry in reader.feed(line)}

    assert keys("a", "Fix the parser").isdisjoint(keys("b", "Add an exporter"))
    assert len(keys("a", "continue", "continue")) == (1 if ids else 2)


@pytest.mark.parametrize("folder", [".claude/worktrees/wt", ".worktrees/team/topic"])
def test_paths_in_a_nested_worktree(folder):
    assert told(Transcript(branch="team/topic").edit(f"{folder}/src/a.py")) == [("edit", "src/a.py", "")]


def test_an_open_call_is_reported_once_however_many_interrupts_follow():
    session, reader = Transcript(), Parser("s", "/project")
    for _ in range(20):
        session.call("Bash", {"command": "sleep 9"}).interrupt()
    assert [entry.event.kind for line in session.lines for entry in reader.feed(line)] == ["run", "interrupt"] * 20


def test_an_absurd_id_or_branch_does_not_move_a_turn_to_another_session():
    session = Transcript().user("Go", sessionId=" " * 5000, gitBranch="a" + " " * 998 + "b")
    session.tool("TaskCreate", {"subject": "Port"}, details={"task": {"id": " " * 5000}})
    assert [(e.session, e.text) for e in parse(render(session.events()))] == [
        (session.session, "Go"),
        (session.session, "Port"),
    ]


def test_a_command_that_outlasts_an_import_is_logged_once(tmp_path):
    project = BareProject(tmp_path / "shop", tmp_path / "state")
    session = Transcript(tmp_path / "s.jsonl", start="2026-01-01T09:00").user("Go").call("Bash", {"command": "make"})
    ref = SessionRef(str(session.path), session.session, session.cwd)
    project.take(ref, past=True)
    assert project.texts() == ["Go", "make"]
    session.result("ok").turn("On")
    project.take(ref, restart=True)
    assert project.texts() == ["Go", "make", "On", "Done."]
