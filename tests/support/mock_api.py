"""A stand-in for the Messages API on a loopback port, for driving the real Claude Code client."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockApi(ThreadingHTTPServer):
    """Answers each turn's requests from `script`, in order, and with "Done." once that is empty.

    A string in the script is a reply. A pair is a call: the end of an offered tool's name, and its input.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def last_text(self):
        """Every string in the conversation of the latest turn's request."""
        return "\n".join(_strings(self._last_request()["messages"]))

    def last_tools(self, ending=""):
        return [tool["name"] for tool in self._last_request()["tools"] if tool["name"].endswith(ending)]

    def _last_request(self):
        return [request for request in self.requests if request.get("tools")][-1]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        api, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api.requests.append(request)
        if not request.get("stream"):
            self.send_error(404)
            return
        step = api.script.pop(0) if api.script and request.get("tools") else "Done."
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        number, usage = len(api.requests), {"input_tokens": 1, "output_tokens": 1}
        envelope = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
        self._event("message_start", message={**envelope, "content": [], "usage": usage})
        calls = isinstance(step, tuple)
        if calls:
            name = (api.last_tools(step[0]) or [step[0]])[0]
            call = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            self._block(call, type="input_json_delta", partial_json=json.dumps(step[1]))
        else:
            self._block({"type": "text", "text": ""}, type="text_delta", text=step)
        self._event("message_delta", delta={"stop_reason": "tool_use" if calls else "end_turn"}, usage=usage)
        self._event("message_stop")

    def _block(self, empty, **delta):
        self._event("content_block_start", index=0, content_block=empty)
        self._event("content_block_delta", index=0, delta=delta)
        self._event("content_block_stop", index=0)

    def _event(self, name, **fields):
        self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n".encode())
