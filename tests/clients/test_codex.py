"""Codex's adapter: the contract in each format, then what is particular to Codex."""

import json
import random

import pytest
from msgspec.structs import replace

from recalld.clients import jsonl
from recalld.clients.codex import store
from recalld.clients.codex.store import Relatives
from recalld.clients.codex.transcript import Parser
from recalld.clients.registry import adapter_for, copies_of
from recalld.history.parse import parse
from recalld.history.turns import turns_of
from recalld.intake.discovery import sessions_in, stored_sessions
from tests.clients.contract import AdapterContract, discovered
from tests.support.codex_sessions import Rollout
from tests.support.intake import BareProject
from tests.support.scramble import scrambled

CODEX = adapter_for("codex")
PLAN = [{"step": 'Add the "tax" column', "status": "completed"}, {"step": "Fix the test", "status": "in_progress"}]


class TestCodex(AdapterContract):
    @pytest.fixture(params=[{}, {"old": True}, {"old": True, "turn_ids": False}], ids=["items", "events", "no-turns"])
    def new_session(self, project, request):
        return lambda id: Rollout(project.root, id, **request.param)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return BareProject(tmp_path / "shop", tmp_path / "state")


@pytest.fixture(params=[False, True], ids=["items", "events"])
def session(project, request):
    return Rollout(project.root, old=request.param)


def taken(project, session):
    project.take(session.ref)
    assert not project.intake.skipped
    return [(event.kind, event.text, event.status) for event in project.events()]


def live_prompts(project):
    return [turn.events[0].text for turn in turns_of(project.events())]


def test_commands_have_their_outcomes_and_commits(project, session):
    session.begin().prompt("Ship it").run("pytest", 1, "FAILED test_tax.py::test_rounding").run("rg nothing", 1)
    session.run("sleep 999", 124).run("rm -r build", -1, status="declined")
    session.run("git commit -m Round", output="[main 1a2b3c4] Round the tax\n")
    assert taken(project, session)[1:] == [
        ("run", "pytest", "failed"),
        ("run", "rg nothing", "ok"),
        ("run", "sleep 999", "unfinished"),
        ("run", "git commit -m Round", "ok"),
        ("commit", "Round the tax", ""),
    ]
    assert "test_rounding" in project.events()[1].detail


def test_older_shell_tools(project):
    session = Rollout(project.root, old=True).begin().prompt("Check")
    session.call(
        "shell", {"command": ["bash", "-lc", "make"]}, json.dumps({"output": "", "metadata": {"exit_code": 2}})
    )
    session.call("exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\nE   KeyError: 1\n")
    session.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n")
    session.call("exec_command", {"cmd": "ls"}, "Process exited with code 0\nOutput:\nProcess exited with code 9\n")
    session.call("exec_command", {"cmd": "rm x"}, "exec command rejected by user")
    session.call("exec_command", {"cmd": "serve"}, "Process running with session ID 8\nOutput:\n")
    session.call("exec_command", {"cmd": "sleep 9"}).event("turn_aborted", reason="interrupted")
    assert [(text, status) for _, text, status in taken(project, session)[1:]] == [
        ("make", "failed"),
        ("pytest", "failed"),
        ("ls", "ok"),
        ("sleep 9", "unfinished"),
        ("serve", "background"),
        ("", ""),
    ]
    assert "KeyError" in project.events()[2].detail


def test_only_applied_patches_are_edits_and_each_once(project):
    root, new = project.root, Rollout(project.root).begin().prompt("Edit")
    new.item("FileChange", changes={f"{root}/a.py": {"move_path": f"{root}/b.py"}, "/etc/c": {}}, status="completed")
    new.item("FileChange", changes={f"{root}/refused.py": {}}, status="declined")
    old, told = Rollout(root, old=True).begin().prompt("Edit"), "Success. Updated the following files:\nM d.py\n"
    old.call(
        "apply_patch", "…", told, lambda id: old.event("patch_apply_end", call_id=id, changes={f"{root}/d.py": {}})
    )
    old.call("apply_patch", "…", json.dumps({"output": told.replace("d.py", "e.py"), "metadata": {"exit_code": 0}}))
    old.call("shell", {"command": ["apply_patch", "…"], "workdir": f"{root}/src"}, f"Exit code: 0\nOutput:\n{told}")
    old.call("apply_patch", "…", "apply_patch verification failed")
    project.take(new.ref)
    edits = [text for kind, text, _ in taken(project, old) if kind != "prompt"]
    assert edits == ["/etc/c", "b.py", "d.py", "e.py", "src/d.py"]


@pytest.mark.parametrize(
    ("name", "source", "output"),
    [
        ("update_plan", {"plan": PLAN}, "Plan updated"),
        ("exec", f"await tools.update_plan({json.dumps({'plan': PLAN})})", [{"text": "Script completed\n"}]),
        (
            "exec",
            "tools.update_plan({plan: [{status: 'completed', step: 'Add the \"tax\" column'},\n"
            "{step: `Fix the test`, status: 'in_progress'}]})",
            "Script completed",
        ),
    ],
)
def test_a_plan_becomes_tasks_unless_the_call_failed(project, session, name, source, output):
    session.begin().prompt("Plan").call(name, source, "Script failed\nTypeError: tools.update_plan is not a function")
    assert len(taken(project, session)) == 1
    session.call(name, source, output)
    assert taken(project, session)[1:] == [("task", step["step"], step["status"]) for step in PLAN]


def test_questions_answers_and_plans(project, session):
    questions = [{"id": "db", "question": "Which database?", "options": [{"label": "SQLite"}, {"label": "MySQL"}]}]
    answers = json.dumps({"answers": {"db": {"answers": ["SQLite", "user_note: in WAL mode"]}}})
    session.begin().prompt("Plan").call("request_user_input", {"questions": questions}, answers)
    session.item("Plan", text="# Use SQLite").end().turn("PLEASE IMPLEMENT THIS PLAN:\n# Use SQLite")
    assert taken(project, session)[1:5] == [
        ("question", "Which database?", ""),
        ("answer", "SQLite\nin WAL mode", ""),
        ("plan", "# Use SQLite", "proposed"),
        ("plan", "# Use SQLite", "approved"),
    ]


def test_only_typed_words_are_the_users(project, session):
    session.turn("\n# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n")
    session.turn("Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nNever…")
    session.begin().prompt("Sort them").prompt("By date").reply("Done.").end()
    session.begin().item("CommandExecution", command=["zsh", "-lc", "ls"], source="user_shell", exit_code=0).end()
    session.item("EnteredReviewMode", user_facing_hint="current changes").turn("Review the code, and always…")
    for _ in range(2):
        session.event("thread_goal_updated", goal={"objective": "Ship it"})
    session.call("create_goal", {"objective": "Its own"}).event("thread_goal_updated", goal={"objective": "Its own"})
    session.record("response_item", type="agent_message", content=[{"text": "From a subagent"}])
    assert [(kind, text) for kind, text, _ in taken(project, session) if text != "Done."] == [
        ("prompt", "Fix it"),
        ("slash", "/init"),
        ("prompt", "Sort them"),
        ("aside", "By date"),
        ("slash", "!ls"),
        ("slash", "/review current changes"),
        ("slash", "/goal Ship it"),
    ]


def test_a_scripts_prompts_are_messages_until_a_person_resumes(project):
    session = Rollout(project.root, source="exec").turn("Lint")
    assert not CODEX.parse_hook(session.payload("start")).attended
    project.take(session.begin(turn_attribution={"turn_trigger": "user"}).prompt("Why?").ref)
    assert [(e.kind, e.headless) for e in project.events()] == [("message", True), ("reply", True), ("prompt", False)]


@pytest.mark.parametrize(
    ("header", "first", "senders"),
    [
        ({"originator": "Claude Code"}, "<task>Audit it</task>", ["agent", "agent"]),
        ({"originator": "codex_python_sdk"}, "Audit it", ["sdk", "sdk"]),
        ({"thread_source": "automation"}, "Audit it", ["scheduled", ""]),
        ({}, "Automation: Audit\nAutomation ID: audit\n\nAudit it", ["scheduled", ""]),
        ({}, "<codex_delegation><input>Audit it</input></codex_delegation>", ["agent", ""]),
        ({"thread_source": "user", "originator": "Codex Desktop"}, "Audit it", ["", ""]),
    ],
)
def test_a_machines_prompts_are_messages(project, header, first, senders):
    project.take(Rollout(project.root, **header).turn(first).turn("Why?").ref)
    assert [(event.kind, event.status, event.headless) for event in project.events() if event.is_input] == [
        ("message", sender, True) if sender else ("prompt", "", False) for sender in senders
    ]


def test_comments_in_the_app_are_kept_as_typed(project, session):
    diff = "# Diff comments:\n\n## User Comment 1\nFile: a.py\nLines: 7\nDiff hunk:\n```diff\n+x\n```\n"
    diff += "Comment:\nUse .[test]\n\nhere\n\n## User Comment 2\nPull request discussion: url\n"
    diff += "Comment:\nNever log\nAdditional user guidance:\nShe is right\n\n# Selected text:\nA selection\n"
    session.turn(f"\n{diff}\n## My request:\n\nThe next image shows page 1 at the time of Comment 1.")
    notes = json.dumps([{"text": "Its words", "annotation": "Too slow"}, {"text": "More"}])
    session.turn(
        f"# Response annotations:\n<response-annotations>\n{notes}\n</response-annotations>\n## My request:\nFix"
    )
    session.turn("<novel-state>\nA page is open\n</novel-state>\n\n## My request:\nGo on")
    assert [(kind, text) for kind, text, _ in taken(project, session) if kind != "reply"] == [
        ("prompt", "Use .[test]\n\nhere\n(a.py:7)\n\nShe is right"),
        ("paste", "Never log"),
        ("prompt", "Fix\n\nToo slow"),
        ("prompt", "Go on"),
    ]


def test_what_a_person_wrote_above_the_heading_of_a_request_is_not_lost(project, session):
    html = "<p>Total</p>\n## My request:\nCentre it"
    session.turn("# Background\nWe sell <private>tea</private>\n## My request:\nGo").turn(html)
    session.turn("# Background\nWe sell pots\n## My request:\nGo")
    assert [(kind, text) for kind, text, _ in taken(project, session) if kind != "reply"] == [
        ("prompt", "# Background\nWe sell [private]\nGo"),
        ("prompt", html),
        ("prompt", "Go"),
        ("paste", "# Background\nWe sell pots"),
    ]


def test_answers_given_while_the_model_works_are_words(project, session):
    given = json.dumps([{"questionItemId": "1", "question": "Which?", "answer": "SQLite"}, {"answer": "Now"}])
    session.begin().prompt("Go").prompt(f"<send_user_message_question_reply>{given}</send_user_message_question_reply>")
    assert taken(project, session)[1:] == [("answer", "SQLite", ""), ("answer", "Now", "")]
    assert project.events()[1].detail == "Which?"


def test_the_keys_of_prompts_are_those_that_release_0_3_stored():
    parser, keys = Parser("s", "/shop", None), []
    for text in ("<a_b>x</a_b>\nGo", "# Diff comments:\n## Comment 1\nComment:\nNo\n## My request:", "On"):
        record = {"type": "event_msg", "payload": {"type": "user_message", "message": text}}
        keys.append(parser.feed(json.dumps(record).encode())[0].key)
    assert [keys[0], keys[2]] == [
        "codex.fa411067e37f36ec812e4f16.1.60b7ceca7346e3204c97b89f.0",
        "codex.d6ba27034ebc233af200691f.1.e86f6da6494c61afd1a8f950.0",
    ]


def test_a_command_that_outlasts_an_import_is_logged_once(project):
    session = Rollout(project.root, old=True).begin().prompt("Go").call("exec_command", {"cmd": "make"})
    project.take(replace(session.ref, ended=1))
    session.record("response_item", type="function_call_output", call_id="call_0", output="Exit code: 0\nOutput:\n")
    project.take(session.end().turn("On").ref, restart=True)
    assert project.texts() == ["Go", "make", "On", "Done."]


def test_a_usage_limit_ends_the_turn(project, session):
    session.begin().prompt("Go on")
    if session.old:
        session.event("error", message="Out of quota").end()
    else:
        session.end(error={"message": "Out of quota"})
    assert taken(project, session)[1:] == [("interrupt", "Out of quota", "error")]


def test_compaction_adds_only_its_summary(project, session):
    preface = "Another language model started to solve this problem and produced a summary. Here it is:\n"
    earlier = [{"type": "message", "role": "user", "content": [{"text": "One"}]}]
    for message in (f"{preface}So far so good", ""):
        session.record("compacted", message=message, replacement_history=earlier)
    assert taken(project, session) == [("summary", "So far so good", "compact")]


@pytest.mark.parametrize("followed", [False, True])
def test_an_undo_goes_on_in_a_new_file_of_the_same_session(project, followed):
    first = Rollout(project.root).turn("Write to <private>Zorblat</private>")
    mark = first.mark()
    second = first.turn("Wrong").undo(mark).turn("Wrong again")
    third = second.undo(mark).turn("Right", "Zorblat agrees")
    [past] = discovered(CODEX)
    for each in (first.ref, second.ref, third.ref) if followed else (past.ref,):
        project.take(each)
    assert project.texts()[2:] == ["Wrong", "Done.", "Wrong again", "Done.", "Right", "[private] agrees"]
    assert live_prompts(project) == ["Write to [private]", "Right"]
    project.take(third.undo(None).turn("From the start").ref)
    assert live_prompts(project) == ["From the start"]


def test_summaries_are_still_taken_after_an_undo(project):
    first = Rollout(project.root).turn("One")
    project.take(first.ref)
    project.take(first.undo(first.mark()).record("compacted", message="All of it").ref)
    assert project.texts() == ["One", "Done.", "All of it"]


def test_an_older_undo_takes_back_turns(project):
    session = Rollout(project.root, old=True).turn("One").turn("Two").turn("Three")
    project.take(session.event("thread_rolled_back", num_turns=2).turn("Four").ref)
    assert live_prompts(project) == ["One", "Four"]


def test_a_fork_knows_its_parents_private_words_but_not_its_later_turns(project, session):
    fork = session.turn("Write to <private>Zorblat</private>").fork()
    session.turn("Later")
    archive = session.path.parents[4] / "archived_sessions"
    archive.mkdir()
    session.path.rename(archive / session.path.name)
    project.take(fork.turn("And?", "Zorblat agrees").record("compacted", message="All of it").ref)
    assert project.texts() == ["Write to [private]", "Done.", "And?", "[private] agrees"]


def test_a_subagent_gives_its_edits_to_its_parent_and_is_no_session(project):
    parent = Rollout(project.root).begin().prompt("Delegate")
    child = Rollout(project.root, source={"subagent": {"thread_spawn": {}}}).turn("The parent's orders").run("ls")
    child.item("FileChange", changes={f"{project.root}/a.py": {}})
    for kind in ("started", "completed", "completed"):
        parent.item("SubAgentActivity", kind=kind, agent_thread_id=child.id)
    project.take(child.ref)
    assert taken(project, parent) == [("prompt", "Delegate", ""), ("edit", "a.py", "")]
    assert {event.session for event in project.events()} == {parent.ref.session}
    assert [past.session for past in discovered(CODEX)] == [parent.ref.session]
    hook = CODEX.parse_hook(child.payload("prompt", session_id=parent.id))
    assert (hook.kind, hook.path) == ("other", "")


def test_a_copy_of_another_agents_session_is_never_logged_or_summed_up(project, session):
    for number, prompt in enumerate(["Write to <private>Zorblat</private>", "Said in a pause"], 1):
        session.turn_id = f"external-import-turn-{number}"
        session.event("task_started").prompt(prompt).reply("A copied reply").end()
    assert taken(project, session) == []
    fork = session.turn("Go on", "Zorblat agrees").record("compacted", message="Said in a pause").fork()
    project.take(session.ref)
    project.take(fork.record("compacted", message="Said in a pause, again").ref, restart=True)
    assert project.texts() == ["Go on", "[private] agrees"]


def compress(session):
    packed = session.path.with_name(f"{session.path.name}.zst")
    packed.write_bytes(store.zstd.compress(session.path.read_bytes()))
    session.path.unlink()
    return packed


def test_a_compressed_session_is_taken_once_in_either_form(project, session, monkeypatch):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 300)
    project.take(session.turn("One", "1").ref)
    plain = session.turn("Two", "2").path.read_bytes()
    packed = compress(session)
    for _ in range(2):
        [past] = discovered(CODEX)
        project.take(past.ref, restart=True, past=True)
    assert project.texts() == ["One", "1", "Two", "2"]
    assert copies_of([past.session])[0].startswith(str(packed))
    session.path.write_bytes(plain)
    [past] = discovered(CODEX)
    project.take(session.turn("Three", "3").ref, restart=True)
    assert (past.path, project.texts()[4:]) == (str(session.path), ["Three", "3"])


def test_a_fork_learns_private_words_from_a_compressed_parent(project):
    parent = Rollout(project.root).turn("Write to <private>Zorblat</private>")
    fork = parent.fork().turn("And?", "Zorblat agrees")
    compress(parent.turn("Later"))
    project.take(fork.ref)
    assert project.texts() == ["Write to [private]", "Done.", "And?", "[private] agrees"]


def test_a_damaged_compressed_session_is_named(project):
    packed = compress(Rollout(project.root).turn("One"))
    packed.write_bytes(packed.read_bytes()[:-20])
    other, errors = Rollout(project.root), []
    assert [past.session for past in stored_sessions(errors=errors)] == [other.ref.session]
    assert len(errors) == 1 and f"{packed} is a damaged" in errors[0]


def test_a_copied_file_is_imported_into_a_moved_project(project, tmp_path):
    session = Rollout("/elsewhere/shop").begin().prompt("Edit").item("FileChange", changes={"/elsewhere/shop/a.py": {}})
    (tmp_path / "copy.jsonl").write_bytes(b"\xef\xbb\xbf" + session.path.read_bytes().replace(b"\n", b"\r\n"))
    [past], errors = sessions_in([tmp_path / "copy.jsonl"])
    project.take(past.ref)
    assert (errors, past.session, project.texts()) == ([], session.ref.session, ["Edit", "a.py"])


def test_records_of_other_shapes_are_counted(project, session):
    session.record("novel").event("novel").item("UserMessage", command=7).raw(b'[]\n{"type": "event_msg"}\n\xff\n')
    project.take(session.turn("One").ref)
    assert (project.texts(), project.intake.skipped) == (["One", "Done."], {"unknown": 2, "malformed": 4})


@pytest.fixture(scope="module", params=[False, True], ids=["items", "events"])
def sample(tmp_path_factory, request):
    session = Rollout("/shop", old=request.param, home=tmp_path_factory.mktemp("home"))
    session.begin().prompt("Go").run("git commit", 1, "x").call("update_plan", {"plan": PLAN}, "Plan updated")
    session.item("FileChange", changes={"a": {}}).item("SubAgentActivity", kind="completed", agent_thread_id="a")
    return session.event("thread_rolled_back", num_turns=1).end(error={"message": "x"}).fork().turn("On")


def test_no_record_makes_the_parser_raise(sample):
    for chance in map(random.Random, range(100)):
        parser = Parser("s", "/shop", Relatives(str(sample.path)))
        records = [scrambled(line, chance) for line in sample.path.read_bytes().splitlines()]
        entries = [entry for record in records for entry in parser.feed(record)] + parser.finish()
        assert all(isinstance(entry.event.text, str) for entry in entries)


def test_forget_names_codexs_files_and_resume_its_command(project, session):
    Rollout(project.root)
    assert [line.partition(":")[0] for line in copies_of([session.ref.session])[:-1]] == [str(session.path)]
    assert not [line for line in copies_of([session.id]) if "Codex" in line]
    assert CODEX.resume_command(session.id) == ["codex", "resume", session.id]


def test_instructions_come_from_the_repository_and_an_override_wins(project):
    (project.root / ".git").mkdir()
    (folder := project.root / "src").mkdir()
    for path in (project.root.parent, project.root, folder):
        (path / "AGENTS.md").write_text(f"In {path.name}")
    (folder / "AGENTS.override.md").write_text("Instead")
    assert set(CODEX.instructions(folder, project.root).values()) == {"", "In shop", "Instead"}


def test_a_forgotten_session_comes_back_by_no_undo_fork_or_import(local):
    shop = local.project()
    session = Rollout(shop.root).turn("Write to Zorblat")
    shop.client.import_()
    assert "Zorblat" in shop.history
    told = local.recall("forget", "--session", session.ref.session[:8], "--yes", cwd=shop.root).stdout
    assert str(session.path) in told
    for later in (session.fork(), session.undo(session.mark())):
        later.turn("Go on").record("compacted", message="We wrote to Zorblat")
    shop.client.import_()
    assert "Go on" in shop.history and "Zorblat" not in shop.history


def bare_file(project, folder, *opening):
    """Write a session as Codex's earliest versions did: no `session_meta`, and no time but the first."""

    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    id = "5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f"
    failure = json.dumps({"output": "error: no rule", "metadata": {"exit_code": 2}})
    records = [
        {"id": id, "timestamp": "2025-08-20T09:00:00.000Z", "instructions": None, "git": {"branch": "tax"}},
        {"record_type": "state"},
        *(message("user", text) for text in (*opening, "Add the tax column")),
        {"type": "reasoning", "id": "r1", "summary": []},
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["make"]}', "call_id": "c1"},
        {"type": "function_call_output", "call_id": "c1", "output": failure},
        message("assistant", "The build fails."),
        message("user", "Add the tax column"),
    ]
    path = project.sandbox.home / ".codex" / folder / f"rollout-2025-08-20T09-00-00-{id}.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


@pytest.mark.parametrize("naming", ["\n  <cwd>{}</cwd>\n", "\nCurrent working directory: {}\nApproval policy: never\n"])
def test_a_file_of_the_earliest_versions_is_imported_once(local, naming):
    project = local.project()
    bare_file(
        project, "sessions/2025/08/20", f"<environment_context>{naming.format(project.root)}</environment_context>"
    )
    first, again = project.client.import_(), project.client.import_()
    assert (first["events"], first["skipped"], again["events"]) == (4, {}, 0)
    events = parse(project.history)
    assert [(event.kind, event.text, event.status, event.branch) for event in events] == [
        ("prompt", "Add the tax column", "", "tax"),
        ("run", "make", "failed", "tax"),
        ("reply", "The build fails.", "", "tax"),
        ("prompt", "Add the tax column", "", "tax"),
    ]
    assert len({event.id for event in events}) == 4 and "2025-08-20 09:00" in project.history


def test_an_early_file_that_names_no_folder_is_counted_and_can_be_named(local):
    project = local.project()
    path = bare_file(project, "sessions")
    assert "1 session" in local.recall("import", "--all").stdout and not project.history
    assert project.client.import_([path])["events"] == 4
