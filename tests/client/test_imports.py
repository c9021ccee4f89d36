"""What is loaded decides how fast a hook or command starts."""

import ast
import json
import shutil
import subprocess
import sys

import pytest

from recall_client.install import shim
from recall_shim import BOOT
from tests.support.installations import ROOT, fire, is_running, succeeded
from tests.support.sandbox import context_of, eventually


def imported(done):
    return {line.split("|")[2].strip() for line in done.stderr.splitlines() if line.startswith("import time:")}


def beyond_a_bare_start(sandbox, python, flags, *arguments, **options):
    start = python, "-X", "importtime", flags
    return imported(sandbox.run(*start, *arguments, **options)) - imported(sandbox.run(*start, "-c", "pass"))


def test_a_hook_loads_only_itself_and_the_socket(sandbox):
    succeeded(sandbox.recall("install", "--no-service"))
    payload = json.dumps({"hook_event_name": "Stop", "cwd": str(sandbox.project().root)})
    folders = sandbox.state / "hooks", ROOT / "hooks", sys.executable
    loaded = beyond_a_bare_start(sandbox, shim.base_python(), "-IS", "-c", BOOT, *folders, input=payload)
    assert loaded - {"time"} == {"_socket", "recall_shim", "recall_shim.installed"}
    loaded = beyond_a_bare_start(
        sandbox, sys.executable, "-I", "-c", "from recall_client.cli import main; main()", "hook", input=payload
    )
    assert loaded == {"_socket", "recall_client", "recall_client.cli", "recall_shim", "recall_shim.settings"}


def test_status_loads_nothing_heavy(sandbox):
    sandbox.start()
    loaded = beyond_a_bare_start(sandbox, sys.executable, "-I", "-m", "recall_client", "status")
    assert "recall_client.api" in loaded
    assert not loaded & {"recalld", "rich", "typing", "socket", "subprocess", "pathlib", "datetime", "locale"}


def imports_of(package):
    nodes = [node for path in package.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def test_on_no_path_does_the_shim_leave_the_standard_library_or_the_client_load_the_daemon():
    assert imports_of(ROOT / "hooks") == {"recall_shim"}
    assert imports_of(ROOT / "recall_client") == {"recall_shim", "recall_client", "rich", "markdown_it", "tomlkit"}


@pytest.mark.parametrize(
    ("arguments", "payload"), [([], ""), ([], "[]"), (["--nonsense", "x"], "{"), (["--help", "x"], "\0")]
)
def test_the_hook_command_always_exits_with_zero(sandbox, arguments, payload):
    done = sandbox.recall("hook", *arguments, input=payload)
    assert (done.returncode, done.stdout) == (0, "") and "Traceback" not in done.stderr


def python_3_9():
    """On the PATH, as macOS ships it, or beside this interpreter, as version managers keep it."""
    beside = (ROOT / sys.base_prefix).parent.glob("*3.9*/bin/python3")
    for python in filter(None, [*beside, shutil.which("python3.9"), shutil.which("/usr/bin/python3")]):
        if subprocess.run([python, "-V"], capture_output=True).stdout.startswith(b"Python 3.9"):
            return python
    pytest.skip("there is no Python 3.9")


def test_the_shim_runs_on_python_3_9(sandbox):
    python, project = python_3_9(), sandbox.project()
    modules = ", ".join(f"recall_shim.{path.stem}" for path in (ROOT / "hooks/recall_shim").glob("[a-z]*.py"))
    succeeded(sandbox.run(python, "-BS", "-c", f"import {modules}", cwd=ROOT / "hooks"))
    shim.copy_shim(str(sandbox.state))
    project.work("Move the invoices to the archive table")
    hook = python, "-BIS", "-c", BOOT, sandbox.state / "hooks", ROOT / "hooks", sys.executable
    for _daemon in ("running", "stopped"):
        output = fire(project, "SessionStart", project.session(), hook, sandbox.env, source="startup")
        assert "archive table" in context_of(output)
        eventually(lambda: is_running(sandbox))  # The hook may have answered before the daemon that it started is up.
        sandbox.stop()
