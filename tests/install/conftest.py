import pytest

from tests.support.installations import stand_in


@pytest.fixture
def sandbox(sandbox):
    """The real service manager is out of reach."""
    for manager in ("systemctl", "launchctl"):
        stand_in(sandbox, manager, "exit 1")
    return sandbox
