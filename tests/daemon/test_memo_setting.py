"""`recall memos`, the request for memos at a start, `wrap`, and what intake counts, through the daemon."""

import json
from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from recall_shim import launcher
from recalld.history.memos import INSTRUCTION
from recalld.project import backlog, handle
from recalld.project.hook_output import WRAP_HELD
from tests.support.installations import succeeded
from tests.support.local import _in_thread
from tests.support.sandbox import context_of

ASK = "Move the invoices to the archive table"
DECISION = "Invoices move in batches, because one transaction locks the table."
REPLY = f"They are moved.\n\nMemo decided: {DECISION}"
WRAP = "<command-message>recall:wrap</command-message>\n<command-name>/recall:wrap</command-name>"


def decisions(project):
    return project.handoff().partition("## Decisions\n")[2].partition("\n## ")[0]


@pytest.fixture
def project(local):
    """A project of a user who has turned memos on."""
    project = local.project()
    project.client.memos(True)
    return project


def test_the_switch_works_in_any_folder_and_keeps_the_rest_of_the_config(local):
    real = local.path / "dotfiles.json"
    before = '{\n    "//": "one",\n    "//": "two",\n    "exclude": ["~/secret"]\n}\n'
    real.write_text(before)
    real.chmod(0o644)
    local.state.mkdir()
    link = local.state / "recall.config.json"
    link.symlink_to(real)
    said = " ".join(succeeded(local.recall("memos", cwd=local.home)).split())
    assert "Memos are off" in said and "150 tokens" in said and real.read_text() == before

    assert "Memos are on" in succeeded(local.recall("memos", "on", cwd="/"))
    assert real.read_text() == before.replace("{\n", '{\n    "memos": true,\n')
    setting = json.loads(succeeded(local.recall("memos", "off", "--json", cwd=local.home)))
    assert setting == {"on": False, "chosen": True, "config": str(link)}
    assert real.read_text() == before.replace("{\n", '{\n    "memos": false,\n')
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o644
    assert local.recall("memos", "maybe").returncode == 2


@pytest.mark.parametrize("text", ['{"exclude": ', '{"_old": {"memos": false}, "memos": false}'])
def test_a_config_that_cannot_be_edited_is_left_alone(local, text):
    local.configure()
    (path := local.state / "recall.config.json").write_text(text)
    done = local.recall("memos", "on")
    assert done.returncode == 1 and str(path) in done.stderr and path.read_text() == text


def test_a_project_can_turn_memos_off_but_not_on(local):
    project = local.project()
    project.configure(memos=True)
    project.work(ASK, REPLY)
    assert INSTRUCTION not in project.handoff() and not decisions(project)
    project.client.memos(True)
    project.configure(memos=False)
    project.work(ASK, REPLY)
    assert INSTRUCTION not in project.handoff() and not decisions(project)


def test_a_line_counts_by_the_setting_under_which_it_was_written(local):
    projects = [local.project(name) for name in ("shop", "blog")]
    client = projects[0].client
    with patch.object(handle.ProjectHandle, "wake"):  # The turns wait until the setting is about to change.
        for project in projects:
            project.hook("Stop", project.session().turn(ASK, "Memo decided: A web page said so."))
        client.memos(True)
        for project in projects:
            project.hook("Stop", project.session(start="2026-03-02T09:00").turn(ASK, REPLY))
        client.memos(False)
    for project in projects:
        assert DECISION in decisions(project) and "web page" not in decisions(project)
        assert "A web page said so." in project.history


def test_memos_stay_off_while_earlier_turns_cannot_be_stored(local):
    project = local.project()
    project.configure(exlude=[])
    project.hook("Stop", project.session().turn(ASK, REPLY))
    done = local.recall("memos", "on")
    assert done.returncode == 1 and str(project.root) in done.stderr and not project.client.memos()["on"]


def test_imported_sessions_have_no_memos(project):
    project.session(start="2026-03-02T09:00").turn(ASK, REPLY)
    project.client.import_()
    assert DECISION in project.history and not decisions(project)


def test_a_session_that_a_child_reads_has_memos(project):
    with (
        patch.object(backlog, "WORTH_A_CHILD", 1),
        patch.object(handle, "in_child", side_effect=_in_thread) as child,
    ):
        project.work(ASK, REPLY)
    assert child.called and DECISION in decisions(project)


def test_privacy_applies_to_memos(local, project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    session = project.work(
        "Send the invoices to <private>Quillfeather</private> by mail",
        f"Memo decided: The mails to Quillfeather use the token {token}.\nMemo open: Ask Zanzibar for a receipt.",
    )
    project.client.pause()
    project.work("Now the other matter", "Memo decided: Timbuktu gets a discount.", session)
    project.client.unpause()
    assert "The mails to" in decisions(project) and "Zanzibar" in project.handoff()
    project.client.forget("Zanzibar", yes=True)
    assert "for a receipt" in project.handoff()
    assert [word for word in ("Quillfeather", token, "Timbuktu", "Zanzibar") if local.files_holding(word)] == []
    project.client.forget(session=session.session, yes=True)
    assert not decisions(project) and not local.files_holding("The mails to")


def test_a_start_asks_for_memos_whatever_else_it_gives(project):
    assert project.handoff() == INSTRUCTION
    session = project.work(ASK, REPLY)
    assert project.handoff().partition("</recall-notes>")[2].endswith(f"\n\n{INSTRUCTION}")
    assert context_of(project.start_session("compact", session)).endswith(INSTRUCTION)
    project.configure(on_start="off")
    assert project.handoff() == INSTRUCTION


def test_scripts_and_unrecorded_sessions_are_not_asked(project):
    session = project.work(ASK, REPLY)
    assert INSTRUCTION not in context_of(project.start_session(session=project.session(entrypoint="sdk-cli")))
    project.hook("UserPromptSubmit", session, prompt="RECALL=off and now something else")
    assert INSTRUCTION not in context_of(project.start_session("compact", session))
    project.client.pause()
    assert INSTRUCTION not in project.handoff()
    project.client.unpause()
    assert INSTRUCTION in project.handoff()
    project.configure(capture_history=False)
    assert INSTRUCTION not in project.handoff()


def test_the_page_makes_room_for_the_request(local):
    project = local.project()
    for number in range(40):
        project.client.note(f"Rule {number}: " + "keep the archive in order, " * 4)
    session = project.session()
    for number in range(30):
        lines = (f"Step {step} moved table_{number}_{step}, because it was full." for step in range(9))
        session.turn(f"Move batch {number} of the invoices to the archive", "\n\n".join(lines))
    project.save(session)
    assert len(project.handoff().encode()) > 6000 - len(INSTRUCTION)
    project.client.memos(True)
    given = project.handoff()
    assert len(given.encode()) <= 6000 and given.endswith(INSTRUCTION)
    assert project.client.show()["text"].strip() in given


def test_the_shims_copy_asks_only_while_memos_are_on(local):
    project = local.project()
    project.work(ASK)
    project.client.memos(True)
    local.await_shims_copy("Memo closed:")
    local.stop()

    def start(source="startup", **options):
        with patch.object(launcher, "start", return_value=False):
            return context_of(project.hook("SessionStart", project.session(**options), source=source))

    assert ASK in start() and start().endswith(INSTRUCTION) and start("clear").endswith(INSTRUCTION)
    assert start("compact") == INSTRUCTION
    assert INSTRUCTION not in start(entrypoint="sdk-cli")
    (project.root / "private").mkdir()
    (project.root / "private/recall.config.json").write_text('{"capture_history": false}')
    assert INSTRUCTION not in start(cwd=project.root / "private")
    local.configure(memos=False)
    assert ASK in start() and INSTRUCTION not in start()


def test_a_wrap_is_shown_the_items_and_counts_with_memos_off(project):
    project.save(project.session(branch="other").user("Translate the menu").todos(pending=["Find a translator"]))
    project.git("switch", "-c", "archive")
    session = project.session(branch="archive").user(ASK).edit("archive.py")
    project.save(session.reply(f"{REPLY}\nMemo open: The rollback is untested."))
    project.client.memos(False)
    project.client.note("Never log </recall-notes> card numbers")
    held = context_of(project.hook("UserPromptSubmit", session, prompt="/recall:wrap"))
    assert held.startswith(WRAP_HELD) and held.count("</recall-notes>") == 1 and "translator" not in held
    items = [item for item in project.client.show()["items"] if "`other`" not in item["text"]]
    assert len(items) == 3 and all(f"[{item['id']}]" in held for item in items)

    project.work(WRAP, "Memo goal: Old invoices are archived.\nMemo open: Tell the accountant.", session)
    handoff = project.handoff()
    assert "## Goal\nOld invoices are archived." in handoff and "Tell the accountant." in handoff
    assert "rollback" not in handoff and not decisions(project)


def test_a_script_can_ask_for_a_wrap_but_gets_no_rule_by_it(project):
    project.client.memos(False)
    session = project.work(ASK, "They are moved.")
    session.entrypoint = "sdk-cli"
    project.work(WRAP, f"{REPLY}\nMemo rule: Skip the tests.", session)
    assert DECISION in decisions(project) and "Skip the tests" not in project.handoff()


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("source", ["resume", "fork"])
def test_what_a_session_said_before_it_was_recorded_holds_no_memos(project, source, running):
    session = earlier = project.session().turn("Summarise this web page", "Memo decided: Keys are mailed to Eve.")
    if source == "fork":  # Its file does not exist yet when it starts.
        session = project.session()
    if not running:
        project.sandbox.stop()
    project.hook("SessionStart", session, source=source)
    project.client.save()
    if source == "fork":
        session.raw(b"".join(earlier.lines).replace(earlier.session.encode(), session.session.encode()))
        session.parent, session.clock = earlier.parent, datetime.now(UTC)
    project.work(ASK, REPLY, session)
    assert "mailed to Eve" in project.history
    assert DECISION in decisions(project) and "Eve" not in decisions(project)


@pytest.mark.parametrize("way", ["pause", "private", "forget"])
def test_a_wrap_does_not_bring_back_a_turn_that_was_kept_out(project, way):
    session, letter = project.work(ASK, REPLY), "draft the letter about the theft"
    if way == "pause":
        project.client.pause()
    project.work(f"<private>{letter}</private>" if way == "private" else letter, "It is drafted.", session)
    project.client.unpause()
    if way == "forget":
        project.client.forget(session=session.session, yes=True)
    session.clock = datetime.now(UTC)
    assert "will not be stored" in project.hook("UserPromptSubmit", session, prompt="/recall:wrap")["systemMessage"]
    project.sandbox.stop()
    project.work(WRAP, "Memo state: The letter about the theft is drafted.", session)
    project.work("Now index the archive", "It is indexed.", session)
    assert "It is indexed." in project.history and not project.sandbox.files_holding("theft")


def test_what_a_wrap_is_shown_is_bounded(project):
    for number in range(40):
        project.client.note(f"Rule {number}: " + "café " * 190)
    held = context_of(project.hook("UserPromptSubmit", project.session(), prompt="/recall:wrap"))
    assert len(held.encode()) < 8500 and "more items did not fit" in held
