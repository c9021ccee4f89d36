import time

import pytest


@pytest.fixture
def zone():
    """A function that sets this process's time zone for the test."""
    with pytest.MonkeyPatch.context() as patch:

        def change(name):
            patch.setenv("TZ", name)
            time.tzset()

        yield change
    time.tzset()
