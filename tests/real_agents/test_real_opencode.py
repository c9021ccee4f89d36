"""The real OpenCode 1 and 2 with Recall installed."""

import json

import pytest

from recall_shim import settings
from recalld.history.parse import parse
from tests.support.installations import succeeded
from tests.support.real_agents import text_of
from tests.support.real_opencode import Long, opencode_in

pytestmark = pytest.mark.process


@pytest.fixture(params=[1, 2])
def opencode(project, request):
    with opencode_in(project, request.param) as client:
        succeeded(project.sandbox.recall("install"))
        yield client


def history(project):
    project.client.save()
    return [(event.kind, event.text, event.status) for event in parse(project.history) if event.client == "opencode"]


def piped(opencode, text):
    """Return the event for a prompt given to `opencode run`. Only version 1 records that it came that way."""
    return ("message", text, "sdk") if opencode.version == 1 else ("prompt", text, "")


def shell(opencode, command):
    return (
        ("bash", {"command": command, "description": "Run"})
        if opencode.version == 1
        else ("shell", {"command": command})
    )


def mcp(opencode, tool, **input):
    if opencode.version == 1:
        return f"recall_{tool}", input
    return "execute", {"code": f"return await tools.recall.{tool}({json.dumps(input)})"}


def test_a_session_gets_the_memory_and_adds_to_it(project, opencode):
    project.work("Why does the tariff rounding drift?", "The tariff rounding drifts because cents are floats.")
    for topic in ("login form", "dark theme", "export button", "search box"):
        project.work(f"Add the {topic} to the shop", f"The {topic} is added.")
    write = "write", {"filePath" if opencode.version == 1 else "path": "tax.py", "content": "RATE = 19\n"}
    opencode.config.write_text(
        json.dumps(json.loads(opencode.config.read_text()) | {"agent": {"own": {"prompt": "Hi"}}})
    )
    steps = write, shell(opencode, "echo 'Error: no rate'; exit 3"), mcp(opencode, "search", query="dark theme")

    opencode.session(
        "Fix the tariff rounding drift",
        *steps,
        mcp(opencode, "note", text="Unasked"),
        "Fixed.",
        options=["--agent", "own"],
    )

    first, *_, last = [request["messages"] for request in opencode.api.requests if request.get("tools")]
    system = text_of([message for message in first if message["role"] == "system"])
    assert "search box" in system
    assert "cents are floats" in system.partition("Recall found earlier work")[2]
    assert "The dark theme is added." in text_of([message for message in last if message["role"] == "tool"])
    assert "permission requested: recall_note" in opencode.printed
    assert history(project)[:3] == [
        piped(opencode, "Fix the tariff rounding drift"),
        ("edit", "tax.py", ""),
        ("run", "echo 'Error: no rate'; exit 3", "failed"),
    ]
    assert "Unasked" not in project.history
    assert "Fix the tariff rounding drift" in project.handoff()
    data = project.sandbox.home / ".local/share/opencode"
    assert not [path for path in data.glob("opencode.db*") if b"cents are floats" in path.read_bytes()]


def test_a_compacted_session_gets_its_state_again_and_a_fork_repeats_nothing(project, opencode):
    first = "Add invoices. Never touch the ledger.", "Which kind?"  # One turn alone gives no standing instruction.
    second = "Monthly ones", Long(shell(opencode, "true")), "Added."
    if opencode.version == 1:
        opencode.typed_session(first, second)
    else:
        opencode.session(*first)
        opencode.session(*second, options=["--continue"])
    last = [request["messages"] for request in opencode.api.requests if request.get("tools")][-1]
    assert "Never touch the ledger" in text_of([message for message in last if message["role"] == "system"])
    opencode.session("Now add receipts", "Added too.", options=["--continue", "--fork"])
    assert [(kind, text) for kind, text, _ in history(project)] == [
        ("prompt", "Add invoices. Never touch the ledger."),
        ("reply", "Which kind?"),
        ("prompt", "Monthly ones"),
        ("run", "true"),
        ("summary", "## Objective\nA title or summary."),
        ("reply", "Added."),
        ("prompt", "Now add receipts"),
        ("reply", "Added too."),
    ]


def test_a_turn_with_recall_off_stays_out(project, opencode):
    opencode.session("Plan the surprise party", "Planned.", env={"RECALL": "off"})
    opencode.session("Add invoices", "Added.", options=["--continue"])
    succeeded(project.sandbox.recall("import", cwd=project.root))
    assert history(project) == [piped(opencode, "Add invoices"), ("reply", "Added.", "")]


def test_a_prompt_turns_capture_off_where_the_variable_cannot(project, opencode):
    opencode.session("RECALL=off Plan the surprise party", "Planned.")
    opencode.session("Invite the guests", "Invited.", options=["--continue"])
    assert history(project) == []


@pytest.mark.parametrize("opencode", [2], indirect=True)
def test_a_service_that_was_started_under_recall_off_says_so_until_it_is_restarted(project, opencode):
    project.client.check()
    with opencode.service({"RECALL": "off"}):
        with opencode.terminal() as terminal:
            terminal.enter("Plan the surprise party")
            terminal.wait_for("this session is not recorded")
        opencode.run("service", "restart")
        with opencode.terminal() as terminal:
            terminal.enter("RECALL=off Invite the guests")
            terminal.wait_for("this session is recorded until")
            terminal.wait_for("not recorded from here on")
    assert history(project) == []


def test_dismissing_asks_first(project, opencode):
    note = project.client.note("The rate is 19")
    opencode.session("Drop the rate", shell(opencode, "sleep 1"), mcp(opencode, "dismiss", id=note["id"]))
    assert "permission requested: recall_dismiss" in opencode.printed
    assert project.client.notes() == [note]


def test_the_users_own_rule_lets_a_note_be_pinned_unasked(project, opencode):
    given = json.loads(opencode.config.read_text())
    opencode.config.write_text(json.dumps(given | {"permission": {"recall_note": "allow"}}))
    opencode.session("Remember the rate", shell(opencode, "sleep 1"), mcp(opencode, "note", text="The rate is 19"))
    assert "The rate is 19" in project.history


def test_a_hook_that_hangs_does_not_stop_the_turn(opencode):
    (opencode.config.parent / settings.SCRIPT).write_text("echo '{broken'; exec sleep 600")
    opencode.session("Add invoices", "Added.")
    assert "Added." in opencode.printed
