"""OpenCode's adapter under the contract that every adapter must pass, for both versions."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.clients.contract import AdapterContract
from tests.support.opencode_sessions import Database


class TestOpenCode(AdapterContract):
    @pytest.fixture(params=[1, 2])
    def new_session(self, project, request, monkeypatch):
        monkeypatch.delenv("XDG_DATA_HOME", raising=False)
        with closing(Database(Path.home() / ".local/share/opencode/opencode.db", request.param)) as database:
            yield lambda id: database.session(project.root, id)
