"""The real Codex CLI, with Recall installed."""

import time

import pytest

from recalld.history.parse import parse
from tests.support.installations import succeeded
from tests.support.real_codex import code, codex_in
from tests.support.sandbox import eventually

EARLIER = "Move the invoices to the archive table"
PATCH = "*** Begin Patch\n*** Add File: tax.py\n+RATE = 0.2\n*** End Patch"
PLAN = {"plan": [{"step": "Round the tax per line", "status": "in_progress"}]}


@pytest.fixture
def codex(project):
    with codex_in(project) as client:
        project.work(EARLIER, "The invoices are in the archive table.")
        client.untouched = (client.folder / "config.toml").read_text()
        assert "trust Recall's hooks" in succeeded(project.sandbox.recall("install", "--agent", "codex"))
        yield client


def said(project):
    project.client.save()
    return [(e.kind, e.text, e.status) for e in parse(project.history) if e.client == "codex"]


def test_a_person_trusts_the_hooks_then_works_undoes_compacts_and_clears(project, codex):
    with codex.terminal(trusting=True) as terminal:
        calls = code("apply_patch", PATCH), code("exec_command", {"cmd": "exit 3"}), code("update_plan", PLAN)
        assert EARLIER in codex.turn(terminal, "Add the tax rate", *calls, "The rate is in.")
        codex.turn(terminal, "Paint it green", "Painted.")
        for key in ("Escape", "Escape", "Enter"):
            time.sleep(1)  # Nothing on the screen tells when the client takes the next key.
            terminal.press(key)
        terminal.wait_for("reverted")
        codex.turn(terminal, " or rather blue", "Blue now.")
        codex.turn(terminal, "/compact", "All is well.")
        assert "<recall-notes>" in codex.turn(terminal, "Go on", "Going.")
        terminal.enter("/clear")
        eventually(lambda: "Going." not in terminal.screen())
        seen = codex.turn(terminal, "Where were we?", RuntimeError("insufficient_quota"))
        assert "Round the tax per line" in seen
    *events, limit = said(project)
    assert events == [
        ("prompt", "Add the tax rate", ""),
        ("edit", "tax.py", ""),
        ("run", "exit 3", "failed"),
        ("task", "Round the tax per line", "in_progress"),
        ("reply", "The rate is in.", ""),
        ("prompt", "Paint it green", ""),
        ("reply", "Painted.", ""),
        ("prompt", "Paint it green or rather blue", ""),
        ("reply", "Blue now.", ""),
        ("summary", "All is well.", "compact"),
        ("prompt", "Go on", ""),
        ("reply", "Going.", ""),
        ("prompt", "Where were we?", ""),
    ]
    assert limit[::2] == ("interrupt", "error") and not project.client.check()["skipped"]


def test_from_before_trust_to_after_uninstall(project, codex):
    recall = project.sandbox.recall
    assert EARLIER not in codex.session("Before trust")
    assert "FAIL  trust" in recall("doctor", cwd=project.root).stdout
    with codex.terminal(trusting=True):
        pass
    succeeded(recall("doctor", cwd=project.root))
    assert "one more step" not in succeeded(recall("install", "--agent", "codex"))

    project.sandbox.stop()
    seen = codex.session("Look it up", code("mcp__recall__search", {"query": "archive"}), "Found.")
    assert seen.count("The invoices are in the archive table") >= 2 and "ask whether to resume" not in seen
    assert EARLIER not in codex.session("Keep Zorblat out", env={"RECALL": "off"})
    codex.session("Forked", options=("fork", max(codex.folder.glob("sessions/**/*.jsonl")).stem[-36:]))
    succeeded(recall("import", cwd=project.root))
    assert sorted(text for kind, text, _ in said(project) if kind == "message") == [
        "Before trust",
        "Forked",
        "Look it up",
    ]

    succeeded(recall("uninstall"))
    left = (codex.folder / "config.toml").read_text()
    assert left.startswith(codex.untouched) and "recall_client" not in left and "trusted_hash" not in left
    assert not list(codex.folder.glob("hooks*"))


def test_a_first_prompt_recalls_what_the_hand_off_lacks(project, codex):
    project.work("Why does the zebra importer drop unicode invoices", "It drops them since it decodes them as latin1.")
    for number in range(12):
        project.work(f"Change the layout and colours of widget{number}. " * 9, f"Widget{number} is changed. " * 30)
    with codex.terminal(trusting=True) as terminal:
        seen = codex.turn(terminal, "The zebra importer drops unicode invoices again")
    _, handoff, passages = seen.split("<recall-notes>")
    assert "latin1" in passages and "latin1" not in handoff


def test_the_terminal_says_that_it_records_and_a_prompt_turns_that_off(project, codex):
    project.client.check()
    with codex.terminal(trusting=True) as terminal:
        codex.turn(terminal, "Add the tax rate")
        terminal.wait_for("this session is recorded")
        codex.turn(terminal, "RECALL=off Plan the party for Zorblat")
        terminal.wait_for("not recorded from here on")
        codex.turn(terminal, "Invite Zorblat")
    assert [text for kind, text, _ in said(project) if kind == "prompt"] == ["Add the tax rate"]


def test_a_server_that_was_started_under_recall_off_says_so_until_it_is_restarted(project, codex):
    server = "codex", "app-server", "daemon"
    with codex.terminal(trusting=True):
        project.client.check()
    try:
        succeeded(project.sandbox.run(*server, "start", env={"RECALL": "off"}))
        with codex.terminal(options=()) as terminal:
            codex.turn(terminal, "Plan the party for Zorblat")
            terminal.wait_for("this session is not recorded")
            assert "`codexapp-serverdaemonrestart`" in "".join(terminal.screen().split())  # However it is wrapped.
        succeeded(project.sandbox.run(*server, "restart"))
        with codex.terminal(options=()) as terminal:
            codex.turn(terminal, "Add the tax rate")
            terminal.wait_for("this session is recorded")
    finally:
        project.sandbox.run(*server, "stop")
    assert [text for kind, text, _ in said(project) if kind == "prompt"] == ["Add the tax rate"]


def test_beside_the_users_inline_hooks_codex_runs_ours_without_a_warning(project, codex):
    sandbox = project.sandbox
    with (codex.folder / "config.toml").open("a") as file:
        file.write('\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n')
    assert "hooks from both" in sandbox.run("codex", "exec", "Hello", cwd=project.root).stderr
    with codex.terminal(trusting=True):
        pass
    assert "one more step" not in succeeded(sandbox.recall("install", "--agent", "codex"))
    assert "hooks from both" not in sandbox.run("codex", "exec", "Hello", cwd=project.root).stderr
    assert EARLIER in codex.session("Where were we?")
