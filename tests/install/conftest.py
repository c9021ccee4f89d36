import os

import pytest

from tests.support.installations import without_outside_programs


@pytest.fixture
def sandbox(sandbox):
    return without_outside_programs(sandbox)


@pytest.fixture
def local(local):
    os.environ["PATH"] = without_outside_programs(local).env["PATH"]  # The fixture restores the environment.
    return local
