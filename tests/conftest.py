import gc
import time

import pytest
from hypothesis import settings

from recall_shim import agents
from tests.support.local import LocalSandbox
from tests.support.sandbox import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "sandbox" in item.fixturenames:
            item.add_marker(pytest.mark.process)


def pytest_collection_finish():
    gc.freeze()  # Else every full collection walks all modules and tests again.


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test can reach the real home directory by accident."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp() / "no-home"))
    for name in ("RECALL", "RECALL_HOME", "CLAUDE_PROJECT_DIR", "OPENCODE_CONFIG_DIR", *agents.VARIABLES):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def sandbox():
    with Sandbox() as made:
        yield made


@pytest.fixture
def local():
    with LocalSandbox() as made:
        yield made
