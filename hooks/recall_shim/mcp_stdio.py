"""The Model Context Protocol over standard input and output, for a server that offers tools only.

It is part of the shim so that the plugin can answer, with no tools, before an installation exists.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from recall_shim import VERSION

_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_TYPES = {"string": str, "integer": int}
_SCHEDULING = "wait_for_previous"  # Gemini CLI adds this argument to every tool for its own use, and passes it on.
_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602


class ToolError(Exception):
    """A tool's failure. The model reads the message."""


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, dict[str, Any]]  # The JSON Schema of each, with a string or integer type.
    run: Callable[..., str]
    read_only: bool = False
    required: tuple[str, ...] = ()
    always_loaded: bool = False  # Claude Code otherwise hides a tool until the model looks for it.

    def definition(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "object", "properties": self.parameters}
        if self.required:
            schema["required"] = self.required
        # `destructiveHint` is left out: if it were false too, Codex would no longer ask before a write.
        hints = {"readOnlyHint": self.read_only, "openWorldHint": False}
        definition = {"name": self.name, "description": self.description, "inputSchema": schema, "annotations": hints}
        if self.always_loaded:
            definition["_meta"] = {"anthropic/alwaysLoad": True}
        return definition

    def call(self, arguments: dict[str, Any]) -> str:
        """Check the arguments against the schema, then run. Raises ToolError."""
        given = {name: value for name, value in arguments.items() if value is not None and name != _SCHEDULING}
        for name in (*self.required, *given):
            if name not in self.parameters:
                raise ToolError(f"{self.name} takes no {name[:80]!r}, only: {', '.join(self.parameters) or 'nothing'}")
            kind = self.parameters[name]["type"]
            if type(given.get(name)) is not _TYPES[kind]:
                raise ToolError(f"{self.name} needs {name!r} as a JSON {kind}")
        return self.run(**given)


class Server(NamedTuple):
    tools: Sequence[Tool] = ()
    instructions: str = ""

    def serve(self) -> None:
        """Answer one message a line, until the input ends."""
        for line in sys.stdin.buffer:
            if line.strip() and (reply := self.reply(line)):
                print(json.dumps(reply), flush=True)

    def reply(self, line: bytes) -> dict[str, Any] | list[dict[str, Any]] | None:
        """Return the reply to a request or to a batch of them, or None if nothing in the line asks for one."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return _response(None, _error(_PARSE_ERROR, "not JSON"))
        if isinstance(message, list) and message:  # Revision 2025-03-26 requires batches.
            return [reply for reply in map(self._reply_to, message) if reply] or None
        return self._reply_to(message)

    def _reply_to(self, message: object) -> dict[str, Any] | None:
        if not isinstance(message, dict):
            return _response(None, _error(_INVALID_REQUEST, "a request is a JSON object"))
        if "id" not in message or "method" not in message:
            return None
        return _response(message["id"], self._outcome(message["method"], message.get("params") or {}))

    def _outcome(self, method: object, params: object) -> dict[str, Any]:
        if not isinstance(params, dict):
            return _error(_INVALID_PARAMS, "params must be an object")
        if method == "initialize":
            asked = params.get("protocolVersion")
            result: dict[str, Any] = {
                "protocolVersion": asked if asked in _REVISIONS else _REVISIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "recall", "version": VERSION},
            }
            return {"result": {**result, "instructions": self.instructions} if self.tools else result}
        if method == "ping":
            return {"result": {}}
        if method == "tools/list":
            return {"result": {"tools": [tool.definition() for tool in self.tools]}}
        if method == "tools/call":
            return self._call(params.get("name"), params.get("arguments") or {})
        return _error(_NO_SUCH_METHOD, "no such method")  # Newer clients then fall back to `initialize`.

    def _call(self, name: object, arguments: object) -> dict[str, Any]:
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if not tool or not isinstance(arguments, dict):
            return _error(_INVALID_PARAMS, "a call needs a listed tool's name, and an object of arguments")
        try:
            text, failed = tool.call(arguments), False
        except ToolError as error:
            text, failed = str(error), True
        return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}


def _response(id: object, outcome: dict[str, Any]) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, **outcome}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}
