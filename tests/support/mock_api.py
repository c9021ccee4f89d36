"""A stand-in for the Messages API on a loopback port, for driving the real Claude Code client."""

import json

from tests.support.real_agents import ScriptedApi, text_of


class MockApi(ScriptedApi):
    """A call in the script may give only the end of an offered tool's name. A request without tools takes no step."""

    def last_text(self):
        """Every string in the conversation of the latest turn's request."""
        return text_of(self._last_request()["messages"])

    def last_tools(self, ending=""):
        return [tool["name"] for tool in self._last_request()["tools"] if tool["name"].endswith(ending)]

    def _last_request(self):
        return [request for request in self.requests if request.get("tools")][-1]

    def answer(self, path, body):
        if not body.get("stream"):
            return None
        step, number = self.next_step() if body.get("tools") else "Done.", len(self.requests)
        if isinstance(step, tuple):
            name = (self.last_tools(step[0]) or [step[0]])[0]
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use"
        else:
            block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]
