"""Our own copies of OpenCode 1 and 2, in a sandbox and against a scripted Chat Completions API."""

import json
import platform
import socket
import sys
from contextlib import contextmanager

from tests.support.installations import stand_in, succeeded
from tests.support.real_agents import ScriptedApi, in_terminal, npm_package, text_of
from tests.support.sandbox import eventually

PACKAGES = {1: ("opencode-ai@1.19.5", "opencode"), 2: ("@opencode/cli@2.2.5", "@opencode/cli")}

_OFFLINE = {
    **{f"OPENCODE_DISABLE_{part}": "1" for part in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")},
    "npm_config_offline": "true",
}


class ChatApi(ScriptedApi):
    """A request for a title or a summary takes no step of the script."""

    def answer(self, path, body):
        is_turn = body.get("tools") and "<template>" not in text_of(body["messages"][-1])
        step = self.next_step() if is_turn else "## Objective\nA title or summary."
        delta, finish = {"content": step}, "stop"
        if not isinstance(step, str):
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": function}
            delta, finish = {"tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        if isinstance(step, Long):
            usage |= {"prompt_tokens": 199_000, "total_tokens": 199_005}
        return [
            {"id": "chat", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"id": "chat", "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        ]


class Long(tuple):
    """A tool call after which the context is full, so that OpenCode compacts it."""


class OpenCode:
    def __init__(self, project, api, version):
        self.project, self.api, self.version = project, api, version
        self.config = project.sandbox.home / ".config/opencode/opencode.json"
        self.printed = ""
        self._own_server = ["--standalone"] if version == 2 else []  # Its background service would outlive the test.

    def run(self, *arguments, input="", env=None):
        command = "timeout", "120", "opencode", *arguments
        env = _OFFLINE | {"PWD": str(self.project.root)} | (env or {})
        done = self.project.sandbox.run(*command, cwd=self.project.root, input=input, env=env)
        self.printed = done.stdout + done.stderr
        return succeeded(done)

    def session(self, prompt, *script, options=(), env=None):
        """Run one headless session, and return all the text that the model last saw."""
        self.api.script = list(script)
        self.run("run", *self._own_server, *options, input=prompt, env=env)
        return self.seen()

    @contextmanager
    def service(self, env):
        """Within the block, use version 2's background service, on a free port and started with these variables."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.run("service", "set", "port", str(port))
        self._own_server = []
        try:
            self.run("service", "start", env=env)
            yield
        finally:
            self.run("service", "stop")

    @contextmanager
    def terminal(self):
        """Yield the terminal interface at its prompt."""
        env = _OFFLINE | {"PWD": str(self.project.root), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        with in_terminal(self.project, ["opencode", *self._own_server], env) as terminal:
            terminal.wait_for("Ask anything")
            yield terminal

    def typed_session(self, *turns):
        """Type each prompt into the terminal interface. A turn is a prompt, then the model's script."""
        with self.terminal() as terminal:
            for prompt, *script in turns:
                self.api.script = list(script)
                terminal.enter(prompt)
                terminal.wait_for(script[-1])
                eventually(lambda reply=script[-1]: self.project.client.save() and reply in self.project.history, 60)
        return self.seen()

    def seen(self):
        return text_of([request for request in self.api.requests if request.get("tools")][-1]["messages"])


@contextmanager
def opencode_in(project, version=1):
    """Put `opencode` on the sandbox's PATH, with settings that name the mock as its only model."""
    package, prefix = PACKAGES[version]
    machine = "x64" if platform.machine() == "x86_64" else "arm64"
    program = npm_package(package) / f"{prefix}-{sys.platform}-{machine}/bin/opencode"
    stand_in(project.sandbox, "opencode", f'exec {program} "$@"')
    with ChatApi() as api:
        client = OpenCode(project, api, version)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{api.url}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"autoupdate": False, "share": "disabled", "model": "mock/m", "small_model": "mock/m"}
        client.config.parent.mkdir(parents=True, exist_ok=True)
        client.config.write_text(json.dumps(settings | {"enabled_providers": ["mock"], "provider": {"mock": provider}}))
        yield client
