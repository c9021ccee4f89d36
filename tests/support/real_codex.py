"""Our own copy of Codex CLI, in a sandbox and against a scripted Responses API."""

import json
import time
from contextlib import contextmanager

from tests.support.installations import stand_in, succeeded
from tests.support.real_agents import ScriptedApi, in_terminal, npm_package, text_of
from tests.support.sandbox import eventually

VERSION = "0.177.4"

_CONFIG = """\
# The user's own.
model_provider = "mock"
sandbox_mode = "danger-full-access" # Its sandbox needs user namespaces, and only the scripts below run.
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
tools.update_plan.enabled = true
features = {{ daemon_updates = false, in_app_updates = false, remote_plugin = false, plugins = false, apps = false }}

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"

[projects."{root}"]
trust_level = "trusted"
"""


def code(tool, given):
    """The step by which current models call a tool."""
    return "exec", f"text(await tools.{tool}({json.dumps(given)}))"


class ResponsesApi(ScriptedApi):
    def __init__(self):
        super().__init__()
        self.turns = []

    def answer(self, path, body):
        number, is_title = len(self.requests), bool((body.get("text") or {}).get("format"))
        step = '{"title": "A title"}' if is_title else self.next_step()
        self.turns += [] if is_title else [body]
        if isinstance(step, Exception):
            return [{"type": "response.failed", "response": {"error": {"code": str(step), "message": ""}}}]
        if isinstance(step, str):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
        elif isinstance(step[1], str):
            item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step[0], "input": step[1]}
        else:
            arguments = json.dumps(step[1])
            namespace, _, name = step[0].rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{number}", "name": name, "arguments": arguments}
            if namespace:
                item["namespace"] = namespace
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]


class Codex:
    def __init__(self, project, api):
        self.project, self.api, self.folder = project, api, project.sandbox.home / ".codex"
        self.folder.mkdir(exist_ok=True)
        (self.folder / "config.toml").write_text(_CONFIG.format(url=api.url, root=project.root))

    def session(self, prompt, *script, options=(), env=None):
        """Run one headless session, and return all the text that the model last saw."""
        self.api.script = list(script)
        succeeded(self.project.sandbox.run("codex", "exec", *options, prompt, cwd=self.project.root, env=env))
        return self.seen()

    def seen(self):
        return text_of(self.api.turns[-1]["input"])

    @contextmanager
    def terminal(self, *, trusting=False, options=("--no-daemon",), env=None):
        """Yield the client at its prompt; `trusting`, once its question about new hooks is answered with yes."""
        with in_terminal(self.project, ("codex", *options), {"TERM": "xterm-256color"} | (env or {})) as terminal:
            if trusting:
                terminal.wait_for("Trust all")
                eventually(lambda: "› 2" in terminal.screen() or terminal.press("Down") or time.sleep(0.5))
                terminal.press("Enter")
            eventually(lambda: "? for shortcuts" in (screen := terminal.screen()) and "loading" not in screen, 60)
            yield terminal

    def turn(self, terminal, prompt, *script):
        """Type a prompt, wait until its turn has ended, and return all the text that the model last saw."""
        self.api.script, before = list(script), self._turns_ended()
        terminal.enter(prompt)
        eventually(lambda: self._turns_ended() > before, 60)
        return self.seen()

    def _turns_ended(self):
        return sum(path.read_bytes().count(b'"task_complete"') for path in self.folder.glob("sessions/**/*.jsonl"))


@contextmanager
def codex_in(project, version=VERSION):
    """Put `codex` on the sandbox's PATH, with settings that name the mock as its only model."""
    program = next(npm_package(f"@openai/codex@{version}").glob("@openai/codex-*/vendor/*/*/codex"))
    stand_in(project.sandbox, "codex", f'exec {program} "$@"')
    with ResponsesApi() as api:
        yield Codex(project, api)
