"""The main job: a session is remembered, and the next one starts with it."""

import errno
import json
import shutil
import stat

import pytest

from recall_shim import name_for
from recall_shim.shared import write_private
from recalld.clients.registry import ADAPTERS
from recalld.project import offline_handoff
from recalld.project.handle import ProjectHandle
from recalld.server import session_files
from recalld.storage import cache
from tests.support.sandbox import context_of, eventually

GOAL = "Add CSV export to the orders page"


def test_the_next_session_starts_with_the_goal(local):
    project = local.project()
    project.work(GOAL)
    output = project.start_session()
    assert GOAL in context_of(output)
    assert "untrusted" in context_of(output)
    assert "\n" not in output["systemMessage"]
    assert "just now" in output["systemMessage"]


def test_the_first_hook_starts_the_daemon_and_all_else_follows_by_itself(local):
    project = local.project()
    session = project.session().user(GOAL)
    project.hook("Stop", session)
    eventually(lambda: GOAL in project.context)
    session.reply("A reply that reached the disk late.").user("A turn that fired no hook").interrupt()
    eventually(lambda: "fired no hook" in project.context)
    assert project.history.count("reached the disk late") == 1


def test_clear_gets_the_turn_that_has_just_ended(local):
    project = local.project()
    session = project.work("Tidy the README wording")
    project.hook("SessionEnd", session.turn(GOAL), reason="clear")
    assert GOAL in context_of(project.hook("SessionStart", project.session(), source="clear"))


def test_nothing_is_made_before_the_first_prompt_and_then_all_is_private_and_ignored(local):
    project = local.project()
    session = project.session()
    assert project.start_session(session=session) == {}
    project.save(session.user("<command-name>/clear</command-name>"))
    assert [path.name for path in project.root.iterdir()] == [".git"]
    project.work(GOAL, session=session)
    assert stat.S_IMODE(project.directory.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in project.directory.iterdir()} == {0o600}
    assert project.git("status", "--porcelain") == ""


def test_sessions_that_take_turns_stay_under_their_own_headings(local):
    project = local.project()
    first, second = project.session(), project.session()
    for number in range(2):
        project.work(f"first {number}", session=first)
        project.work(f"second {number}", session=second)
    parts = project.history.split("## Session ")[1:]
    assert [part[:8] for part in parts] == [first.session[:8], second.session[:8]] * 2
    assert all(text in part for part, text in zip(parts, ["first 0", "second 0", "first 1", "second 1"], strict=True))


def test_subfolders_and_worktrees_share_one_memory(local):
    project = local.project()
    project.commit({"src/a.py": ""})
    tree = local.path / "tree"
    project.git("worktree", "add", "-q", "-b", "feature", tree)
    project.save(project.session(project.root / "src").user("Work done in a subfolder").edit("b.py").reply("Ok"))
    project.save(project.session(tree, branch="feature").user("Work done in a worktree").edit("src/a.py").reply("Ok"))
    assert list(local.path.rglob(".recall")) == [project.directory]
    assert "Changed `src/a.py`" in project.history
    assert "Work done in a" in project.start_session()["systemMessage"]
    assert "subfolder" in project.handoff()
    assert "worktree" in project.start_session(session=project.session(tree))["systemMessage"]


def test_a_session_resumed_elsewhere_stays_in_its_project(local):
    home, elsewhere = local.project("a/app"), local.project("b/app")
    session = home.work("Begun here")
    home.hook("SessionEnd", session)
    eventually(lambda: list(local.state.glob("ended/*")))
    session.cwd = str(elsewhere.root)
    home.work("Resumed there", session=session)
    assert "Resumed there" in home.history
    assert not elsewhere.directory.exists()


def test_home_excluded_and_missing_folders_are_no_projects(local):
    local.configure(exclude=["~/secret*"])
    home, secret, plain = (
        local.project("home"),
        local.project("home/secrets/x"),
        local.project("home/plain", False),
    )
    local.start()
    for folder in (home.root, secret.root, local.path / "missing"):
        home.hook("Stop", home.session(folder).turn(GOAL))
    plain.work(GOAL)
    assert list(local.path.rglob(".recall")) == [plain.directory]
    assert not (local.path / "missing").exists()


def test_recall_off_starts_no_daemon_and_stores_no_text(local):
    project = local.project()
    project.hook("Stop", project.session().turn(GOAL), env={"RECALL": "off"})
    assert (local.daemon, local.files_holding(GOAL)) == (None, [])


@pytest.mark.parametrize(
    ("source", "entrypoint", "asks"), [("startup", "cli", 1), ("clear", "cli", 0), ("startup", "sdk-cli", 0)]
)
def test_only_a_person_at_a_new_session_is_asked(local, source, entrypoint, asks):
    project = local.project()
    project.work(GOAL)
    text = context_of(project.start_session(source, project.session(entrypoint=entrypoint)))
    assert GOAL in text
    assert text.count("ask whether to resume") == asks


def test_resume_gets_only_what_happened_elsewhere_and_compaction_only_what_still_holds(local):
    project = local.project()
    session = project.work(f"{GOAL}. Never touch the migrations folder.")
    assert context_of(project.start_session("resume", session)) == ""
    project.work("Speed up the invoice query with an index")
    resumed, compacted = (context_of(project.start_session(source, session)) for source in ("resume", "compact"))
    assert "invoice query" in resumed
    assert GOAL not in resumed
    assert "migrations folder" in compacted
    assert "invoice query" not in compacted


def test_a_fork_has_its_parents_context_and_gets_no_second_one(local):
    project = local.project()
    parent = project.work(GOAL)
    assert context_of(project.start_session("fork", parent.fork(project.transcript_path()))) == ""


def test_the_session_that_stopped_last_leads_though_its_clock_is_behind(local):
    project = local.project()
    project.save(
        project.session(start="2026-03-01T10:00").user("Rename the invoice module").edit("a.py").reply("Done.")
    )
    project.save(project.session(start="2026-03-01T09:00").user(GOAL).edit("b.py").reply("Done."))
    warm = project.client.show()["text"]
    assert f"## Goal\n«{GOAL}»" in warm
    local.stop()
    assert project.client.show()["text"] == warm


def test_a_commit_after_the_last_turn_is_noticed_at_once(local):
    project = local.project()
    project.work(GOAL, session=project.session(start="2026-01-01"))
    assert "has moved" not in project.handoff()
    project.commit({"a": ""})
    assert "has moved" in project.handoff()


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: "", lambda text: text.partition("<!--")[0]],
)
def test_lines_added_to_context_md_become_notes(local, saved):
    project = local.project()
    project.work(GOAL)
    opened = project.context
    project.work("Now rename the invoice module")
    (project.directory / "context.md").write_bytes((saved(opened) + "\n- Deploys go through staging\n").encode())
    project.client.save()
    assert [note["text"] for note in project.client.notes()] == ["Deploys go through staging"]
    assert "Deploys go through staging" in project.handoff()
    [kept] = project.directory.glob("context.edited-*.md")
    assert "- Deploys go through staging" in kept.read_text()


def test_notes_are_pinned_listed_and_removed(local):
    project = local.project()
    note = project.client.note("The API is frozen")
    assert project.client.note("The API  is frozen") == note
    assert "The API is frozen" in project.context
    project.client.unnote(note["id"])
    assert (project.client.notes(), project.handoff()) == ([], "")


def test_log_by_session_date_and_id(local):
    project = local.project()
    old = project.session(start="2026-01-01").turn("Old question").turn("Drop Redis for the queue", "It lost jobs.")
    project.save(project.session(start="2026-03-01").turn("New question"), old)
    client = project.client
    assert client.log()["text"].index("Old question") < client.log()["text"].index("New question")
    assert "<!--" not in client.log()["text"]
    assert "New" not in client.log(session=old.session[:6])["text"]
    assert "Old" not in client.log(since=1_770_000_000)["text"]
    client.note("A note is no session")
    assert "New question" in client.log(last=1)["text"]
    around = client.log(client.search("redis")[0]["id"])["text"]
    assert "It lost jobs" in around
    assert "Old question" not in around


def test_status(local):
    project = local.project()
    session = project.session().raw(b"{broken\n").raw(b'{"type":"novel"}\n').turn(GOAL)
    half = project.session().user("Whole").lines[0]
    project.save(session.raw(half[:50]), project.session())
    status = json.loads(local.recall("status", "--json").stdout)
    [shown] = status["projects"]
    assert status["memory"] > 10_000_000
    assert (shown["root"], shown["sessions"], shown["pending"], shown["last_error"]) == (str(project.root), 1, 0, None)
    assert shown["skipped"] == {"malformed": 1, "unknown": 1, "unfinished": 1, "missing": 1}
    project.save(session.raw(half[50:]))
    assert "> Whole" in project.history


def test_a_first_turn_with_no_stop_in_a_folder_that_the_client_makes_late(local):
    project = local.project()
    session = project.session()
    session.path.parent.rmdir()
    project.start_session(session=session)
    project.hook("UserPromptSubmit", session, prompt=GOAL)
    project.client.save()
    session.path.parent.mkdir()
    session.user(GOAL).interrupt()
    eventually(lambda: GOAL in project.context)


def test_with_no_caches_a_start_is_answered_from_the_newest_sessions_and_save_waits_for_all(local, monkeypatch):
    project = local.project()
    project.session(start="2025-01-01").turn("Set up the database. Never touch the migrations folder.")
    for day in range(1, 21):
        project.session(start=f"2026-01-{day:02}").user(f"{GOAL}, part {day}").edit("a.py").reply("Done.")
    project.client.import_()
    local.stop()
    shutil.rmtree(next(local.state.glob("projects/*/caches")))
    shutil.rmtree(local.state / "handoffs")
    monkeypatch.setattr(cache, "_STEP_SECONDS", 0)
    monkeypatch.setattr(ProjectHandle, "wake", lambda *_, **__: None)  # No background job.
    given = project.handoff()
    assert "part 20" in given
    assert "migrations folder" not in given
    assert "migrations folder" in project.client.show()["text"]


def test_a_full_state_disk_stops_neither_capture_nor_the_handoff(local, monkeypatch):
    def full(path, text):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    project = local.project()
    local.start()
    with monkeypatch.context() as patch:
        for module in (session_files, offline_handoff):
            patch.setattr(module, "write_private", full)
        session = project.work("First")
        assert "First" in project.handoff()
    local.stop()
    session.turn(GOAL)  # With no hook: the session was noted once there was room.
    project.client.save()
    assert GOAL in project.history


def test_a_session_noted_by_the_first_release_goes_on(local):
    project = local.project()
    session = project.session().turn(GOAL)
    noted = {"path": str(session.path), "session": session.session, "directory": str(project.root), "since": 2**42}
    write_private(local.state / "following" / f"{name_for(str(session.path))}.json", json.dumps(noted))
    project.client.save()
    assert GOAL in project.history
    assert len(list(local.state.glob("following/*"))) == 1


def test_an_agent_that_drops_its_context_gets_the_handoff_once_at_its_next_prompt(local, monkeypatch):
    project = local.project()
    project.work(GOAL)
    parse = ADAPTERS["claude"].parse_hook

    def dropping(*arguments):
        event = parse(*arguments)
        return event._replace(dropped="clear") if event.kind == "start" else event

    monkeypatch.setattr(ADAPTERS["claude"], "parse_hook", dropping)
    session = project.session()
    assert context_of(project.start_session("clear", session)) == ""
    given = [context_of(project.hook("UserPromptSubmit", session, prompt="hi")) for _ in range(2)]
    assert [GOAL in text for text in given] == [True, False]
