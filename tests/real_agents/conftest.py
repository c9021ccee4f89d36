"""The real clients of other agents, from npm, in a scratch home and against loopback mocks. They need no account."""

import os
import shutil

import pytest

from tests.support.installations import stand_in


@pytest.fixture
def project(sandbox):
    """A repository, with the default state folder, no service manager and no agent's program on the PATH."""
    sandbox.env |= {"PATH": "/usr/bin:/bin", "SHELL": "/bin/bash", "TMPDIR": str(sandbox.path)}
    for program in ("git", "node", "tmux"):
        if path := shutil.which(program):
            stand_in(sandbox, program, f'exec {os.path.realpath(path)} "$@"')
    for manager in ("systemctl", "launchctl"):
        stand_in(sandbox, manager, "exit 1")
    del sandbox.env["RECALL_HOME"]
    sandbox.state = sandbox.home / ".local/state/recall"
    return sandbox.project()
