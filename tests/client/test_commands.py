import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from recall_shim import VERSION
from recall_shim.shared import printable
from tests.support.installations import is_running, stand_in, succeeded

RECALL = sys.executable, "-m", "recall_client"
GOAL = "Move the invoices to the archive table"


def with_one_session(sandbox):
    sandbox.env["TZ"] = "UTC"
    project = sandbox.project()
    project.work(GOAL, "They are archived.", project.session(start="2026-03-01T23:30"))
    return project


def recall(project, *arguments):
    return succeeded(project.sandbox.recall(*arguments, "--project", project.root))


def on_terminal(project, *arguments, typed="", **variables):
    ours, theirs = pty.openpty()
    env = project.sandbox.env | {"TERM": "xterm", "PAGER": "cat"} | variables
    output = b""
    with subprocess.Popen([*RECALL, *arguments], cwd=project.root, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode())
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


def test_status_start_and_stop(local):
    assert succeeded(local.recall("--version")) == f"recall {VERSION}\n"
    text, machine = local.recall("status"), local.recall("status", "--json")
    assert (text.returncode, machine.returncode) == (1, 1)
    assert "not running" in text.stdout and json.loads(machine.stdout)["running"] is False
    assert "was not running" in succeeded(local.recall("stop"))
    assert not local.state.exists()

    pid = local.start()
    assert f"pid {pid}" in succeeded(local.recall("status"))
    assert json.loads(succeeded(local.recall("status", "--json")))["pid"] == pid
    assert "Stopped" in succeeded(local.recall("stop"))
    assert not is_running(local)


def test_reading_the_memory(local):
    project = with_one_session(local)
    project.work("Index the archive by customer", session=project.session(start="2026-03-02T00:30"))
    assert "2 sessions" in recall(project, "save") and "2 sessions" in recall(project, "status")
    assert "by customer" in recall(project, "show")
    first, second = recall(project, "log", "--until", "2026-03-01"), recall(project, "log", "--since", "2026-03-02")
    assert (GOAL in first, "customer" in first, GOAL in second, "customer" in second) == (True, False, False, True)
    assert recall(project, "log", "--last", "1") == second

    [hit] = json.loads(recall(project, "search", "-invoices", "--kind", "prompt", "--json"))
    assert hit["text"] == GOAL
    assert f"{hit['id']}  2026-03-01 23:30  prompt" in recall(project, "search", "invoices")
    assert "They are archived." in recall(project, "log", hit["id"])
    assert recall(project, "log", "--session", hit["session"][:8]) == first
    assert "Nothing matches" in recall(project, "search", "zeppelin")
    assert str(project.root) in succeeded(project.sandbox.recall("search", "--all", "invoices", cwd="/"))


def test_changing_the_memory(local):
    project = with_one_session(local)
    note = recall(project, "note", "Deploy", "without", "--force").split()[2].rstrip(":")
    assert "Deploy without --force" in recall(project, "note", "--list")
    recall(project, "note", "--remove", note)
    assert project.client.notes() == []

    assert "Paused" in recall(project, "pause") and "paused" in recall(project, "status")
    recall(project, "unpause")
    project.session().turn("Index the archive by customer")
    assert "Imported 1 session from 2 transcripts" in recall(project, "import")
    assert "Nothing new" in recall(project, "import")
    assert str(project.directory / "team") in recall(project, "share", "--author", "Ada")

    shutil.rmtree(project.directory)
    assert "Restored 2 sessions" in recall(project, "restore")


def test_forget_previews_asks_and_names_the_copies(sandbox):
    project = with_one_session(sandbox)
    done = project.sandbox.recall("forget", "invoices", cwd=project.root, input="y\n")
    assert done.returncode == 1 and GOAL in done.stdout and "--yes" in done.stderr
    assert "Nothing was erased" in on_terminal(project, "forget", "invoices", typed="\n")
    assert "invoices" in project.history

    output = on_terminal(project, "forget", "invoices", typed="y\n")
    assert "Erased 1 occurrence in 1 session" in output and ".jsonl" in output
    assert "invoices" not in project.history
    recall(project, "forget", "--all", "--yes")
    assert "archive" not in project.history


def test_a_browser_opens_only_from_a_terminal(sandbox):
    project = with_one_session(sandbox)
    opened = project.sandbox.path / "opened"
    project.sandbox.env["BROWSER"] = str(stand_in(project.sandbox, "browser", f'echo "$1" > {opened}'))
    recall(project, "report")
    on_terminal(project, "report", "--no-open")
    assert not opened.exists()
    on_terminal(project, "report", "--output", "my page.html")
    assert opened.read_text().strip() == (project.root / "my page.html").as_uri()


def test_installing_offers_to_import_on_a_terminal_only(sandbox):
    project = sandbox.project()
    project.session(start="2026-03-02T09:00").turn(GOAL)
    assert "past sessions, in all" not in sandbox.recall("install", "--no-service", input="y\n").stderr
    assert "past sessions, in all" in on_terminal(project, "install", "--no-service", typed="\n\n")
    assert not project.history
    shown = on_terminal(project, "install", "--no-service", typed="y\n")
    assert "Importing" in shown and GOAL in project.history
    assert shown.index("Imported 1 session") < shown.index("Asked") < shown.index("Try next")


@pytest.mark.parametrize(("answer", "is_on"), [("", False), ("y", True)])
def test_installing_asks_about_memos_once(sandbox, answer, is_on):
    project = sandbox.project()
    assert "150 tokens" not in succeeded(sandbox.recall("install", "--no-service", input="y\ny\n"))
    shown = on_terminal(project, "install", "--no-service", typed=f"\n{answer}\n")
    assert "150 tokens" in " ".join(shown.split()) and "Turn memos on? [y/N]" in shown
    assert "memos" not in on_terminal(project, "install", "--no-service", typed="\n").partition("past sessions, in")[2]
    assert project.client.memos()["on"] is is_on


def test_a_terminal_gets_rendered_text_with_nothing_swallowed(sandbox):
    project = with_one_session(sandbox)
    project.work("Wrap <details> around &amp; in __init__.py as **bold** text\nsecond line")
    plain, rendered = recall(project, "log"), on_terminal(project, "log")
    assert "\x1b" not in plain and "**bold**" in plain
    assert (
        "\x1b[1mbold" in rendered
        and "<details> around &amp; in __init__.py" in rendered
        and "text second" not in rendered
    )
    assert "\x1b" not in on_terminal(project, "status", NO_COLOR="1")
    assert GOAL in on_terminal(project, "log", PAGER="no-such-pager")
    assert "Importing" in on_terminal(project, "import")


def test_stored_text_and_paths_cannot_drive_the_terminal(sandbox):
    project = sandbox.project("shop\x1b]0;title\x07")
    project.work("Colour the banner \x1b]52;c;x\x07 \x9b2J \u202e and &#27;[2J\rover")
    for arguments in (["status"], ["status", "--json"], ["save"], ["show"], ["log"], ["search", "banner", "--all"]):
        for output in (recall(project, *arguments), on_terminal(project, *arguments)):
            assert not any(code in output for code in ("\x1b]", "\x07", "\x9b", "\u202e", "\x1b[2J", "\rover"))
    assert json.loads(recall(project, "status", "--json"))["projects"][0]["root"] == str(project.root)


def test_every_script_stays_readable():
    assert printable("نیم\u200cفاصله\tи 日本語 👩\u200d💻\r\n") == "نیم\u200cفاصله\tи 日本語 👩\u200d💻\n"
    assert printable("\x1b\x7f\udcff") == "\\u001b\\u007f\\udcff"


def test_failures_are_one_line(sandbox):
    project = with_one_session(sandbox)
    (sandbox.path / "file").touch()
    for done, status in [
        (sandbox.recall("show", "--project", "nowhere"), 2),
        (sandbox.recall("show", cwd=sandbox.home), 1),
        (sandbox.recall("log", "no-such-id", cwd=project.root), 1),
        (sandbox.recall("import", "missing.jsonl", cwd=project.root), 1),
        (sandbox.recall("start", env={"RECALL_HOME": f"{sandbox.path}/file/state"}), 1),
    ]:
        assert done.returncode == status
        assert done.stderr.startswith("recall: ") and done.stderr.count("\n") == 1 and "unexpected" not in done.stderr


def test_a_closed_pipe_is_no_error(sandbox):
    project = with_one_session(sandbox)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*RECALL, "log"], cwd=project.root, env=project.sandbox.env, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_demo_shows_a_hand_off_and_leaves_nothing(sandbox):
    output = succeeded(sandbox.recall("demo", env={"TMPDIR": str(sandbox.home)}))
    handoff, _, with_memos = output.partition("Claude gets this page")[2].partition("recall memos on")
    assert "memo" not in handoff.lower() and "invented" in with_memos
    assert "## Decisions\n  - Counters live in Postgres" in with_memos
    assert all(fact in handoff for fact in ("rate limiting", "Postgres", "Retry-After", "test_window_resets"))
    assert list(sandbox.path.rglob("*")) == [sandbox.home]


def test_search_takes_a_file_or_branch_as_the_user_sees_it(local):
    shop = local.project()
    shop.commit({"src/auth.py": "", "docs/index.md": ""})
    shop.save(shop.session(branch="ada/refunds").user("Add refunds").edit("src/auth.py").reply("Done."))
    worktree, link = shop.root / ".claude/worktrees/side", shop.root.with_name("link")
    shop.git("worktree", "add", str(worktree))
    link.symlink_to(shop.root)

    def finds(*options, cwd="."):
        return "Add refunds" in local.recall("search", "refunds", *options, cwd=shop.root / cwd).stdout

    assert finds("--file", f"{worktree}/src/auth.py") and finds("--file", f"{link}/src")
    assert finds("--file", "../src/auth.py", cwd="docs") and finds("--file", ".", cwd="src") and finds("--file", ".")
    assert not finds("--file", ".", cwd="docs")
    assert finds("--branch", "refunds") and not finds("--branch", "funds")


def test_an_export_cannot_take_the_place_of_recalls_own_file(local):
    shop = local.project()
    shop.save(shop.session().turn("Add refunds"))
    done = local.recall("export", ".recall/.capture-paused", cwd=shop.root)
    assert done.returncode == 1 and "Recall's own files" in done.stderr and not shop.client.check()["paused"]


def test_forgetting_previews_a_correction_that_has_no_text(local):
    shop = local.project()
    shop.save(shop.session().turn("Add refunds"))
    shop.client.fresh()
    assert shop.client.forget(session="notes")["preview"] == ["(fresh)"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("status >&-", 0, ""),
        ("status <&- >&- 2>&-", 0, ""),
        ("serach 2>&-", 2, ""),
        ("forget --all <&- >&-", 1, "add --yes"),
        ("mcp <&-", 0, ""),
        ("hook <&- >&- 2>&-", 0, ""),
    ],
)
def test_a_closed_stream_is_no_failure(sandbox, line, status, message):
    sandbox.start()
    done = sandbox.run("sh", "-c", f'"$0" -m recall_client {line}', sys.executable, cwd=sandbox.project().root)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr if message else not done.stderr
