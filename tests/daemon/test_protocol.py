import json
import os
import socket
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_shim import socket_path
from recalld.errors import DaemonError
from recalld.server import protocol


def replies(sandbox, *chunks):
    with sandbox.connect() as connection, connection.makefile("rb") as file:
        for chunk in chunks:
            connection.sendall(chunk)
        connection.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in file]


def test_each_bad_request_gets_its_error_and_the_connection_goes_on(local):
    pid = local.start()
    bad = {
        b"{nope": "bad_request",
        b"[]": "bad_request",
        b'{"op":"status","x":' + b"[" * 100_000: "bad_request",
        b'{"op":"dance"}': "unknown_op",
        b'{"op":"save"}': "bad_request",
        b'{"op":"status","protocol":2}': "bad_request",
        b'{"op":"save","project":"relative"}': "missing",
        b'{"op":"save","project":"/"}': "not_a_project",
        b'{"op":"hook","payload":{"hook_event_name":"Stop"}}': "bad_request",
        b'{"op":"hook","payload":[]}': "bad_request",
        b'{"op":"hook","agent":"nobody","payload":{}}': "bad_request",
        b"x" * (protocol.MAX_REQUEST + 1): "too_large",
    }
    *errors, status = replies(local, *(line + b"\n" for line in bad), b'{"op":"status"}')
    assert [reply["error"]["code"] for reply in errors] == list(bad.values())
    assert status["result"]["pid"] == pid


def test_a_request_may_come_a_byte_at_a_time(local):
    local.start()
    assert [reply["ok"] for reply in replies(local, *(bytes([byte]) for byte in b'{"op":"status"}\r\n' * 2))] == [
        True
    ] * 2


FIELDS = st.sampled_from(["project", "payload", "limit", "since", "text", "version", "transcripts", "other"])
VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)


@given(
    st.sampled_from(["hook", "search", "log", "import", "x"]), st.dictionaries(FIELDS, VALUES), st.binary(max_size=3)
)
def test_any_line_is_a_request_or_a_named_fault(op, fields, noise):
    try:
        request = protocol.request(json.dumps({"op": op, "project": "/p", **fields}).encode() + noise)
    except DaemonError as fault:
        assert json.loads(protocol.failure(fault))["error"]["code"] in ("bad_request", "unknown_op")
    else:
        assert type(request).__name__.lower() == op


ODD = ["", "\0", "\ud83d", "a" * 300, "a" * 5000, "é\u2028", "²", "[", "a.-1", "a." + "f" * 200]
ODD += [None, True, -1, 1e12, 2**63, 10**30, 1e308, [], {}, [2**70, -1], [""]]


def test_an_odd_value_in_any_field_is_answered_or_refused_by_name(local):
    project = local.project()
    session = project.work("Add CSV export to the orders page")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "transcript_path": str(session.path)}
    requests = [
        {"op": "log", "id": "", "session": "", "since": 0, "last": 1},
        {"op": "search", "query": "csv", "file": "", "branch": "", "until": 0, "limit": 1},
        {"op": "forget", "text": "csv", "session": ""},
        {"op": "import", "transcripts": []},
        {"op": "hook", "payload": payload, "agent": "claude", "entrypoint": "", "paused": None},
    ]
    odd = [request | {key: value} for request in requests for key in request for value in ODD]
    odd += [{"op": "hook", "payload": payload | {key: value}} for key in (*payload, "prompt") for value in ODD]
    lines = [json.dumps(request | {"project": str(project.root)}).encode() for request in odd]
    codes = {reply.get("error", {}).get("code") for line in lines for reply in replies(local, line)}
    assert codes == {None, "bad_request", "unknown_op", "not_found"}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as another user")
def test_another_user_is_refused_even_with_the_modes_loosened(sandbox):
    sandbox.start()
    path = socket_path(str(sandbox.state))
    ask = "import os,socket,sys; os.setuid(65534);"
    ask += "s=socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(999))"
    sandbox.path.chmod(0o755)
    assert "PermissionError" in sandbox.run(sys.executable, "-c", ask, path).stderr
    sandbox.state.chmod(0o755)
    os.chmod(path, 0o666)
    assert "forbidden" in sandbox.run(sys.executable, "-c", ask, path).stdout
