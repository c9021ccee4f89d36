import json
import sys

import pytest

from recall_client import Client, mcp
from recall_client.install.mcp_entry import READ_ONLY_TOOLS


def ask(method, params=None):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return mcp.server(Client("/")).reply(json.dumps(message).encode())


def test_only_tools_that_write_nothing_are_allowed_and_all_definitions_are_short():
    tools = ask("tools/list")["result"]["tools"]
    assert {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]} == set(READ_ONLY_TOOLS)
    sent = [{key: value for key, value in tool.items() if key != "annotations"} for tool in tools]
    instructions = ask("initialize")["result"]["instructions"]
    assert len(json.dumps(sent, separators=",:") + instructions) < 400 * 3.3  # Characters in a token of JSON.


def test_the_protocols_revision_is_echoed_if_known():
    assert ask("initialize", {"protocolVersion": "2025-06-18"})["result"]["protocolVersion"] == "2025-06-18"
    assert ask("initialize", {"protocolVersion": ["1"]})["result"]["protocolVersion"] == "2025-11-25"
    assert ask("server/discover") == {"id": 7, "error": {"code": -32601, "message": "no such method"}}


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
        assert "640" in await call("log", id=found.split("\n\n")[1].split()[0]) and "640" in await call("log")
        assert "Quillfeather" not in await call("log", fails=True, id=foreign["id"])
        assert "Pinned" in await call("note", text="Deploy only from main")
        assert "Deploy only from main" in await call("show")
