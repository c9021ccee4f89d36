"""Our own copy of Gemini CLI, set up in a project's scratch home against a scripted model."""

import json
from contextlib import contextmanager

from tests.support.installations import succeeded
from tests.support.real_agents import ScriptedApi, in_terminal, npm_package, text_of

PACKAGE = "@google/gemini-cli@0.72.0"
SUMMARY = "<state_snapshot>The summary of it all.</state_snapshot>"

_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "tools": {"useRipgrep": False, "allowed": ["write_file", "replace", "run_shell_command", "write_todos"]},
}


class GeminiApi(ScriptedApi):
    """Streamed requests are the conversation, and follow the script. The others ask for a summary."""

    def __init__(self):
        super().__init__()
        self.turns = []

    def answer(self, path, body):
        if "countTokens" in path:
            return {"totalTokens": 10}
        if streamed := "stream" in path:
            self.turns.append(body)
        step = self.next_step() if streamed else SUMMARY
        part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 50_000, "candidatesTokenCount": 5, "totalTokenCount": 50_005},
        }
        return [reply] if streamed else reply


class Gemini:
    def __init__(self, project, api):
        self.project, self.api = project, api
        self.command = "node", str(npm_package(PACKAGE) / "@google/gemini-cli/bundle/gemini.js")
        self.env = {
            "GEMINI_API_KEY": "unused",
            "GOOGLE_GEMINI_BASE_URL": api.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",  # Saves starting node twice.
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        self.folder = project.sandbox.home / ".gemini"
        self.folder.mkdir(exist_ok=True)
        (self.folder / "settings.json").write_text("// The user's own.\n" + json.dumps(_SETTINGS, indent=2))
        (self.folder / "trustedFolders.json").write_text(json.dumps({str(project.root): "TRUST_FOLDER"}))

    def session(self, prompt, *script, options=()):
        """Run one headless session, and return all the text of the conversation that the model last saw."""
        self.api.script = list(script)
        command = *self.command, *options, "-p", prompt
        succeeded(self.project.sandbox.run(*command, cwd=self.project.root, env=self.env))
        return self.seen()

    def seen(self):
        return text_of(self.api.turns[-1]["contents"])

    def terminal(self):
        return in_terminal(self.project, self.command, self.env)


@contextmanager
def gemini_in(project):
    """Configure the client as a user who trusts the project would have. Call it before `recall install`."""
    with GeminiApi() as api:
        yield Gemini(project, api)
