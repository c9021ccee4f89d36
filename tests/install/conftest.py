import pytest

from tests.support.installations import without_outside_programs


@pytest.fixture
def sandbox(sandbox):
    return without_outside_programs(sandbox)
