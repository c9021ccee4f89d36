"""Gemini CLI's adapter under the contract that every adapter must pass, in both of the client's formats."""

import pytest

from tests.clients.contract import AdapterContract
from tests.support.gemini_sessions import GeminiDocument, GeminiLog


class TestGeminiCli(AdapterContract):
    @pytest.fixture(params=[GeminiLog, GeminiDocument])
    def new_session(self, project, request):
        return lambda id: request.param(project.root, id)
