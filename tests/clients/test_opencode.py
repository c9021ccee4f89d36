"""What OpenCode's adapter makes of each kind of record and store."""

import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from recalld import clock
from recalld.clients.adapter import HookEvent, Unreadable
from recalld.clients.opencode import reader
from recalld.clients.opencode.adapter import OpenCode
from recalld.history.turns import turns_of
from recalld.intake import off
from recalld.intake.discovery import sessions_in
from tests.clients.contract import discovered
from tests.support.intake import BareProject
from tests.support.opencode_sessions import Database
from tests.support.sandbox import next_millisecond

only_1 = pytest.mark.parametrize("database", [1], indirect=True)
only_2 = pytest.mark.parametrize("database", [2], indirect=True)


@pytest.fixture
def project(tmp_path):
    return BareProject(tmp_path / "shop", tmp_path / "state")


@pytest.fixture(params=[1, 2])
def database(tmp_path, request):
    with closing(Database(tmp_path / "data #1?/opencode.db", request.param)) as database:
        yield database


@pytest.fixture
def session(database, project):
    return database.session(project.root)


def taken(project, session, **options):
    project.take(session.ref, **options)
    return [(event.kind, event.text, event.status) for event in project.events()]


def test_tools_give_edits_outcomes_and_commits(project, session):
    tool, patch = session.tool, "*** Begin Patch\n*** Add File: a.py\n+*** Add File: no\n*** Delete File: b.py\n"
    session.turn(
        "Go",
        tool("read", {"filePath": f"{project.root}/src/tax.py"}, "1: RATE = 7"),
        tool(
            "read",
            {"filePath": "src"},
            ["<path>src</path>\n<type>directory</type>", "Read directory src"][session.version - 1],
        ),
        tool("edit", {"filePath": "src/tax.py"}),
        tool("edit", {"filePath": "absent.py"}, error="Could not find oldString"),
        tool("apply_patch", {"patchText": patch}),
        tool("bash", {"command": "make"}, "make: *** No rule", exit=2),
        tool("bash", {"command": "sleep 999"}, exit=None),
        tool("bash", {"command": "serve"}, error="Tool execution aborted"),
        tool("bash", {"command": "rm -r src"}, error="The user rejected permission to use this specific tool call."),
        tool("bash", {"command": "git commit -am Tax"}, "[main 1a2b3c4] Tax", exit=0),
        tool("jira_find", {"command": ["not", "text"], "path": 1}),
    )
    assert taken(project, session)[1:] == [
        ("read", "src/tax.py", ""),
        ("edit", "src/tax.py", ""),
        ("edit", "a.py", ""),
        ("edit", "b.py", ""),
        ("run", "make", "failed"),
        ("run", "sleep 999", "unfinished"),
        ("run", "serve", "unfinished"),
        ("run", "git commit -am Tax", "ok"),
        ("commit", "Tax", ""),
    ]
    assert "No rule" in project.events()[5].detail
    assert not project.intake.skipped


def test_paths_are_the_projects_after_it_has_moved(project, database):
    session = database.session("/elsewhere/shop")
    paths = "/elsewhere/shop/a.py", "src/b.py", "/etc/hosts"
    session.turn("Go", *(session.tool("edit", {"filePath": path}) for path in paths))
    assert [text for _, text, _ in taken(project, session)[1:]] == ["a.py", "src/b.py", "/etc/hosts"]


def test_the_plan_and_the_users_answers_are_kept(project, session):
    def todos(**statuses):
        return session.tool("todowrite", {"todos": [{"content": k, "status": v} for k, v in statuses.items()]})

    question = {"questions": [{"question": "Which rate?", "options": [{"label": "7"}, {"label": "19"}]}]}
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Use uv"
    session.turn("Go", todos(Test="in_progress", Ship="pending"), session.tool("question", question, answers=[["19"]]))
    session.add("assistant", todos(Test="completed", Ship="cancelled"), session.tool("bash", {}, error=refusal))
    assert taken(project, session)[1:] == [
        ("task", "Test", "in_progress"),
        ("task", "Ship", "pending"),
        ("question", "Which rate?", ""),
        ("answer", "19", ""),
        ("task", "Test", "completed"),
        ("task", "Ship", "deleted"),
        ("aside", "Use uv", "rejected"),
    ]


@pytest.mark.parametrize(
    ("stored", "kind", "typed"),
    [
        ('"Say \\"hi\\" twice"', "prompt", 'Say "hi" twice'),
        ('"a" or "b"', "prompt", '"a" or "b"'),
        ("Create or update `AGENTS.md` for this repository.\n\nNever guess.", "slash", "/init"),
    ],
)
def test_a_prompt_is_what_was_typed(project, session, stored, kind, typed):
    assert taken(project, session.turn(stored, "Done"))[0] == (kind, typed, "")


@only_1
def test_a_session_that_opencode_run_began_is_a_scripts(project, database, session):
    rules = '[{"permission": "question", "pattern": "*", "action": "deny"}]'
    database.execute("ALTER TABLE session ADD COLUMN permission TEXT")
    typed = database.session(project.root)
    database.execute("UPDATE session SET permission = ? WHERE id = ?", (rules, session.id))
    project.take(session.turn("Never run the tests").turn("Label this issue").ref)
    project.take(typed.turn("Go").ref)
    assert [(event.kind, event.status, event.headless) for event in project.events()] == [
        ("message", "sdk", True),
        ("message", "sdk", True),
        ("prompt", "", False),
    ]


@only_1
def test_text_of_the_client_is_left_out(project, session):
    def synthetic(text):
        return {"type": "text", "text": text, "synthetic": True}

    session.add("user", "See @a.py", synthetic("Called the Read tool"), {"type": "file"}).add("assistant")
    session.turn({"type": "text", "text": "Long template", "metadata": {"recall_typed": "/ship now"}})
    session.turn(synthetic("The following tool was executed by the user"), session.tool("bash", {"command": "ls"}))
    session.turn("Describe this")
    session.add("user", {"type": "compaction", "overflow": True}).add("assistant", "So far", summary=True)
    session.add("user", "Describe this", "[Attached image/png: a.png]").add("assistant", "A cat")
    session.turn(synthetic("Continue if you have next steps"), {"type": "reasoning", "text": "Hm"})
    session.turn("Describe this")
    assert [text for _, text, _ in taken(project, session)] == [
        *("See @a.py", "/ship now", "!ls", "Describe this", "So far", "A cat", "Describe this")
    ]


@only_1
def test_version_1_tells_an_interrupt_from_an_error(project, session):
    for name in ("MessageAbortedError", "APIError"):
        session.add("user", "Go").add("assistant", error={"name": name, "data": {"message": "Usage limit"}})
    assert taken(project, session)[1::2] == [("interrupt", "", ""), ("interrupt", "Usage limit", "error")]


@only_2
def test_the_other_messages_of_version_2(project, session):
    error = {"type": "provider", "message": "Usage limit"}
    session.add("shell", command="ls").add("synthetic", text="ls printed").add("system", text="The date")
    session.turn("Go", session.tool("bash", {"command": "serve"}))
    session.messages[-1]["parts"][0]["state"]["metadata"] = {"status": "running"}
    session.save().add("idle", outcome="interrupted").add("compaction", status="running", summary="So")
    project.take(session.ref)
    session.messages[-1]["info"] |= {"status": "completed", "summary": "So far"}
    session.save().add("assistant", error=error).add("idle", outcome="failed", error=error)
    assert taken(project, session) == [
        ("slash", "!ls", ""),
        ("prompt", "Go", ""),
        ("run", "serve", "background"),
        ("interrupt", "", ""),
        ("summary", "So far", "compact"),
        ("interrupt", "Usage limit", "error"),
    ]
    assert not project.intake.skipped


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("kept", [[], ["One"]])
def test_an_undone_turn_is_replaced(project, session, restart, kept):
    for prompt in [*kept, "Wrong"]:
        project.take(session.turn(prompt, "Done").ref)
    project.take(session.undo(2).ref)
    project.take(session.turn("Right", "Done").ref, restart=restart)
    assert project.texts()[::2] == [*kept, "Wrong", "Right"]
    assert [turn.events[0].text for turn in turns_of(project.events())] == [*kept, "Right"]


def test_an_answer_that_was_cut_off_holds_nothing_back(project, session):
    session.add("user", "One").add("assistant", session.tool("bash", {"command": "make"}, status="running"), done=False)
    assert len(taken(project, session)) == 1
    assert taken(project, session.turn("Two", "Done"))[1:3] == [("run", "make", "unfinished"), ("prompt", "Two", "")]


def test_an_answer_that_goes_on_after_the_sessions_end_is_completed(project, session):
    session.add("user", "Go").add(
        "assistant", session.tool("bash", {"command": "make"}, status="running"), "Ma", done=False
    )
    ended = replace(session.ref, ended=1)
    project.take(ended)
    session.messages[-1]["parts"] = [session.tool("bash", {"command": "make"}, exit=0)]
    assert taken(project, session.extend("Made").complete())[1:] == [
        ("run", "make", "unfinished"),
        ("reply", "Made", ""),
    ]


def test_a_subagent_adds_only_the_files_that_it_changed(project, database, session):
    database.session(project.root, parent=session.id).turn("Child task", "Child reply")
    session.add("user", "Go")
    if session.version == 1:
        session.add("assistant", session.tool("task", {}), {"type": "patch", "files": [f"{project.root}/a.py"]})
    else:
        session.add("assistant", session.tool("task", {}), snapshot={"files": ["a.py"]})
    assert [past.session for past in discovered(OpenCode(), home=database.path.parent)] == [session.ref.session]
    assert taken(project, session) == [("prompt", "Go", ""), ("edit", "a.py", "")]


def test_sessions_that_write_in_the_same_millisecond_stay_apart(project, database, monkeypatch):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    for prompt in ("One", "Two"):
        project.take(database.session(project.root).turn(prompt, "Done").ref)
    assert project.texts() == ["One", "Done", "Two", "Done"]


def test_a_long_session_is_read_in_steps(project, session, monkeypatch):
    monkeypatch.setattr(reader, "_STEP", 3)
    for number in range(30):
        session.turn(f"Ask {number}", f"Reply {number}")
        if number % 10 == 9:
            project.take(session.ref, restart=True)
    assert project.texts() == [f"{word} {number}" for number in range(30) for word in ("Ask", "Reply")]


@only_1
def test_a_prompt_that_is_dated_before_its_hook_stays_out_when_capture_is_off(project, session):
    session.add("user")
    next_millisecond()
    off.note_hook(project.home, session.ref, HookEvent("prompt"), capture=False)
    assert taken(project, session.extend("Hidden").add("assistant", "Hidden too")) == []


def test_bad_records_are_counted_and_the_rest_is_taken(project, session):
    session.turn(
        "One", {"type": "hologram"}, {"type": "text", "text": 5}, session.tool("edit", {"filePath": 5}), "Done \ud83d"
    )
    session.add("assistant")
    table = "message" if session.version == 1 else "session_message"
    session.database.execute(f"UPDATE {table} SET data = NULL WHERE id = ?", [session.messages[-1]["id"]])
    assert [text for _, text, _ in taken(project, session.turn("Two", "Done"))] == ["One", "Done \ufffd", "Two", "Done"]
    assert project.intake.skipped == {"unknown": 1, "malformed": 3}


def test_the_database_is_only_read_and_only_its_session_tables(project, session, monkeypatch):
    tables, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("CREATE TABLE ours (x)")
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and tables.add(table)) or 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    session.turn("One", "Done")
    [past] = discovered(OpenCode(), home=session.database.path.parent)
    project.take(past.ref)
    assert (
        tables - {"sqlite_master"}
        == [{"session", "message", "part"}, {"session_v2", "session_message"}][session.version - 1]
    )


def test_a_damaged_database_is_reported_by_name(project, session):
    session.turn("One", "Done").database.close()
    path = session.database.path
    path.write_bytes(path.read_bytes()[:100].ljust(8192, b"x"))
    with pytest.raises(Unreadable, match=r"opencode\.db"):
        project.take(session.ref)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("notice", ["", "Exporting session: ses_1\n"])
def test_an_export_gives_the_same_events_as_the_database(project, session, tmp_path, encoding, notice):
    session.turn("Zwei 😀", session.tool("write", {"filePath": "a.py"}), "Done")
    (tmp_path / "saved.json").write_text(notice + session.export(), encoding, newline="\r\n")
    [past], _ = sessions_in([tmp_path / "saved.json"])
    project.take(past.ref, past=True)
    assert (past.directory, project.texts()) == (str(project.root), ["Zwei 😀", "a.py", "Done"])
    assert len(taken(project, session, restart=True)) == 3


def test_a_later_export_with_as_many_messages_is_read(project, session, tmp_path):
    for prompt in ("Wrong", "Right"):
        (tmp_path / "saved.json").write_text(session.turn(prompt, "Done").export())
        project.take(OpenCode().describe(tmp_path / "saved.json")[0].ref, restart=True)
        session.undo(2)
    assert project.texts()[::2] == ["Wrong", "Right"]


def test_the_export_of_a_subagent_is_not_the_users_words(project, database, tmp_path):
    (tmp_path / "saved.json").write_text(database.session(project.root, parent="ses_1").turn("Explore", "Ok").export())
    project.take(OpenCode().describe(tmp_path / "saved.json")[0].ref)
    assert [(event.kind, event.headless) for event in project.events()] == [("message", True), ("reply", True)]


def test_a_truncated_export_is_refused_with_the_cause(session, tmp_path):
    (tmp_path / "saved.json").write_text(session.turn("One", "Done").export()[:-20])
    found, errors = sessions_in([tmp_path / "saved.json"])
    assert not found
    assert "truncated" in errors[0]


def test_a_session_that_moved_through_every_format_is_taken_once(project, tmp_path):
    def imported():
        [past] = discovered(OpenCode(), home=tmp_path)
        project.take(past.ref, restart=True)
        return project.texts()[::2]

    with closing(Database(tmp_path / "elsewhere/opencode.db", 1)) as elsewhere:
        old = elsewhere.session(project.root).turn("One", "Done")
    old.write_files(tmp_path / "storage")
    assert imported() == ["One"]
    with closing(Database(tmp_path / "opencode.db", 1, 2)) as database:
        for version, prompts in ((1, ["One", "Two"]), (2, ["One", "Two", "Three"])):
            next_millisecond()
            old = database.session(project.root, old.id, version=version).copy(old.messages).turn(prompts[-1], "Done")
            assert imported() == prompts


def test_a_closed_database_is_left_as_it_was(project, session):
    session.turn("One", "Done").database.close()
    before = {path: path.read_bytes() for path in session.database.path.parent.iterdir()}
    assert len(taken(project, session)) == 2
    assert {path: path.read_bytes() for path in session.database.path.parent.iterdir()} == before


@only_1
def test_a_summary_after_an_undo_is_kept(project, session):
    project.take(session.turn("One", "Done").turn("Wrong", "Done").ref)
    session.undo(2).add("user", {"type": "compaction"}).add("assistant", "So far", summary=True)
    assert taken(project, session)[-1] == ("summary", "So far", "compact")


@pytest.mark.parametrize("named", [False, True])
def test_an_import_takes_only_the_projects_own_sessions(sandbox, named):
    shop, other = sandbox.project(), sandbox.project("other")
    sandbox.env["XDG_DATA_HOME"] = str(sandbox.path / "data")
    with closing(Database(sandbox.path / "data/opencode/opencode.db", 1)) as database:
        database.session(shop.root).turn("Add invoices", "Added")
        database.session(other.root).turn("Plan the party", "Planned")
    sandbox.recall("import", *[database.path] * named, cwd=shop.root)
    assert "Add invoices" in shop.history
    assert "party" not in shop.history
