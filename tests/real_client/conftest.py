"""The real Claude Code client, from npm, in a scratch home and against a loopback mock. It needs no account."""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from tests.support.installations import ROOT, download_settings, stand_in, succeeded
from tests.support.mock_api import MockApi
from tests.support.real_agents import Terminal, in_terminal, npm_package
from tests.support.sandbox import eventually

CLIENT = "@anthropic-ai/claude-code@2.1.358"


@pytest.fixture(scope="session")
def claude_binary():
    """Downloaded once into `.cache/`. A `claude` on the PATH is never used."""
    return min(npm_package(CLIENT).glob("@anthropic-ai/claude-code-*/claude"), key=lambda path: len(str(path)))


class Claude:
    def __init__(self, binary, project, api):
        self.binary, self.project, self.api = binary, project, api
        self.env = {
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(project.sandbox.path),
            "PIP_CACHE_DIR": str(ROOT / ".cache/pip"),
            "SHELL": "/bin/bash",
            **download_settings(),
        }

    def run(self, *arguments):
        return succeeded(self.project.sandbox.run(self.binary, *arguments, cwd=self.project.root, env=self.env))

    def session(self, prompt, *script):
        """Returns the text of the conversation as the model last saw it."""
        self.api.script[:] = script
        self.run("--print", prompt, "--allowedTools", "Bash", "--permission-mode", "default")
        return self.api.last_text()

    def command(self, text):
        """Returns what the user is shown, having checked that the model was not asked."""
        before = len(self.api.requests)
        output = self.run("--print", text)
        assert len(self.api.requests) == before
        return output

    @contextmanager
    def interactive(self):
        """Yields the client at its prompt, in a terminal of a private tmux server."""
        path = self.project.sandbox.home / ".claude.json"
        seen_before = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["not-a-key"], "rejected": []},
            "projects": {str(self.project.root): {"hasTrustDialogAccepted": True}},
        }
        path.write_text(json.dumps(json.loads(path.read_text()) | seen_before))
        command = self.binary, "--permission-mode", "default"
        with in_terminal(self.project, command, self.env, partial(ClaudeTerminal, self.api)) as terminal:
            terminal.wait_for("? for shortcuts")
            yield terminal

    def add_plugin(self, folder, source):
        """From a marketplace in `folder` that lists the plugin as ours does, but at `source`."""
        listing = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
        listing["plugins"][0]["source"] = source
        (folder / ".claude-plugin").mkdir(parents=True, exist_ok=True)
        (folder / ".claude-plugin/marketplace.json").write_text(json.dumps(listing))
        self.run("plugin", "marketplace", "add", folder)
        self.run("plugin", "install", "recall@recalld")


class ClaudeTerminal(Terminal):
    def __init__(self, api, project, env):
        super().__init__(project, env)
        self.api = api

    def answer(self, question):
        """Takes the default. The client ignores keys for a moment after it has asked."""
        eventually(lambda: self.tmux("send-keys", "Enter") or question not in self.screen())

    def enter(self, text, *script):
        self.api.script[:] = script
        eventually(lambda: self._type_afresh(text), 60)
        self.press("Enter")
        eventually(lambda: text not in self._input_line(), 60)

    def _type_afresh(self, text):
        """Returns whether the input line now begins with the text. Now and then the client puts the last one back."""
        self.press("C-u")
        self.press("-l", text)
        eventually(lambda: text in self._input_line(), 60)
        return self._input_line().startswith(text)

    def _input_line(self):
        return self.screen().partition("❯\N{NO-BREAK SPACE}")[2].partition("\n")[0]


@pytest.fixture
def claude(claude_binary, sandbox):
    """With no `recall` on the PATH, and the default home."""
    sandbox.env["PATH"] = f"{os.path.dirname(shutil.which('git'))}:/usr/bin:/bin"
    stand_in(sandbox, "python3", f'exec {sys._base_executable} "$@"')
    del sandbox.env["RECALL_HOME"]
    sandbox.state = sandbox.home / ".local/state/recall"
    with MockApi() as api:
        yield Claude(claude_binary, sandbox.project(), api)
