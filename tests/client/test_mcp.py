import json
import re
import sys

import pytest

from recall_client import Client, mcp

READERS = {"search", "log", "why", "sessions", "show"}


def ask(method, params=None):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return mcp.server(Client("/")).reply(json.dumps(message).encode())


def test_only_tools_that_write_nothing_are_allowed_and_all_definitions_are_short():
    tools = ask("tools/list")["result"]["tools"]
    assert {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]} == READERS
    assert all(set(tool["annotations"]) == {"readOnlyHint", "openWorldHint"} for tool in tools)
    assert not any(tool["annotations"]["openWorldHint"] for tool in tools)
    sent = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    instructions = ask("initialize")["result"]["instructions"]
    assert len(json.dumps(sent, separators=",:") + instructions) < 500 * 3.3  # Characters in a token of JSON.


def test_the_protocols_revision_is_echoed_if_known():
    assert ask("initialize", {"protocolVersion": "2025-06-18"})["result"]["protocolVersion"] == "2025-06-18"
    assert ask("initialize", {"protocolVersion": ["1"]})["result"]["protocolVersion"] == "2025-11-25"
    assert ask("server/discover")["error"] == {"code": -32601, "message": "no such method"}


def test_a_batch_gets_a_reply_to_each_request():
    ping, notification = {"id": 1, "method": "ping"}, {"method": "notifications/initialized"}
    server = mcp.server(Client("/"))
    first, second = server.reply(json.dumps([ping, notification, [ping]]).encode())
    assert first == {"jsonrpc": "2.0", "id": 1, "result": {}} and second["error"]["code"] == -32600
    assert server.reply(json.dumps([notification]).encode()) is None


def use(project, name, **arguments):
    [tool] = [tool for tool in mcp.tools(project.client) if tool.name == name]
    text = tool.call(arguments | {"wait_for_previous": True})  # As Gemini CLI calls every tool.
    assert len(text.encode()) <= 4000
    return text


def test_log_gives_the_session_before_the_one_that_asks(local):
    project = local.project()
    project.work("Move the invoices to the archive table")
    assert "no earlier session" in use(project, "log")
    asking = project.session()
    project.hook("SessionStart", asking, source="startup")
    assert "archive table" in use(project, "log")
    project.save(asking.turn("What did we do last time?"))
    assert "archive table" in use(project, "log") and "last time" not in use(project, "log")
    project.hook("SessionEnd", asking, reason="other")
    assert "last time" in use(project, "log")


def test_long_answers_are_short_and_the_pages_of_a_log_hold_all_of_it(local):
    project = local.project()
    for _ in range(2):
        session = project.session()
        for number in range(30):
            session.user(f"Rename step{number}x in the ledger " + "счёт 請求書 " * 60).edit("ledger.py")
            session.reply("Renamed. " + "Готово 🙂 " * 60)
        project.save(session)
    assert "Pinned" in use(project, "note", text="🙂" * 1000)
    assert "ledger" in use(project, "search", query="ledger")
    assert "older requests left out" in use(project, "why", path="ledger.py")
    assert "ledger" in use(project, "show")
    first = use(project, "log")
    count = int(re.search(r"Page 1 of (\d+)", first)[1])
    pages = [use(project, "log", page=page) for page in range(count, 0, -1)]
    assert "step29x" in first and "step0x" not in first
    assert re.findall(r"step(\d+)x", "".join(pages)) == [str(number) for number in range(30)]
    with pytest.raises(mcp.ToolError, match=f"from 1 to {count}"):
        use(project, "log", page=count + 1)


def test_sessions_and_why_give_ids_that_log_opens_and_search_takes_a_kind(local):
    project = local.project()
    project.save(project.session().user("Round the totals once").edit("cart.py").reply("The totals use Decimal now."))
    assert "Decimal" in use(project, "log", id=re.search(r"\d:\d\d (\w{8})", use(project, "sessions"))[1])
    assert "Decimal" in use(project, "log", id=re.search(r"\w{8}\.\w+", use(project, "why", path="cart.py"))[0])
    assert "Decimal" in use(project, "search", query="totals", kind="reply")
    assert "Decimal" not in use(project, "search", query="totals", kind="prompt")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", -32700),
        (b"\xff", -32700),
        pytest.param(b"[" * 100_000, -32700, id="deep"),
        (b"[]", -32600),
        (b'{"id": 1, "method": "ping", "params": [1]}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "forget"}}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "show", "arguments": "x"}}', -32602),
        (b'{"method": "notifications/initialized"}', None),
    ],
)
def test_a_bad_message_gets_an_error_and_a_notification_nothing(line, code):
    reply = mcp.server(Client("/")).reply(line)
    assert (reply and reply["error"]["code"]) == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs 'query'"),
        ({"query": 3}, "JSON string"),
        ({"query": "x", "all": True}, "takes no 'all'"),
        ({"query": "x", "project": "/other"}, "takes no 'project'"),
        ({"query": "x", "since": "soon"}, "write a date"),
    ],
)
def test_wrong_arguments_are_explained_to_the_model(arguments, message):
    result = ask("tools/call", {"name": "search", "arguments": arguments})["result"]
    assert result["isError"] and message in result["content"][0]["text"]


def test_there_are_no_tools_when_recall_is_off(monkeypatch):
    monkeypatch.setenv("RECALL", "off")
    assert ask("tools/list")["result"] == {"tools": []} and "instructions" not in ask("initialize")["result"]


@pytest.mark.asyncio
async def test_the_official_client_reads_and_writes_this_project_only(sandbox):
    from mcp import Client, StdioServerParameters, stdio_client

    project, other = sandbox.project(), sandbox.project("other")
    project.work("Move the invoices to the archive table", "They moved in batches of 640.")
    other.work("Shred the invoices of Quillfeather")
    [foreign] = other.client.search("Quillfeather", kind="prompt")
    sandbox.stop()
    arguments = ["-m", "recall_client", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=sandbox.env, cwd=project.root)
    async with Client(stdio_client(server)) as client:

        async def call(name, fails=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == fails
            return result.content[0].text

        assert {tool.name for tool in (await client.list_tools()).tools} >= {"search", "log", "show", "note"}
        found = await call("search", query="invoices", since="2001-01-01")
        assert "archive table" in found and "Quillfeather" not in found
        assert "640" in await call("log", id=found.split("\n\n")[1].split()[0])
        assert "Quillfeather" not in await call("log", fails=True, id=foreign["id"])
        assert "Pinned" in await call("note", text="Deploy only from main")
        assert "Deploy only from main" in await call("show")
