"""Imports point one way, and the pure packages touch nothing."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"child", "clock", "errors", "events", "text"}
RECORDS = BASE | {"clients", "history", "privacy"}
MAY_IMPORT = {
    "recalld/text": BASE,
    "recalld/privacy": BASE,
    "recalld/history": RECORDS,
    "recalld/summary": RECORDS,
    "recalld/search": RECORDS,
    "recalld/report": RECORDS | {"search"},
    "recall_client": set(),
    "hooks": set(),
}
IMPURE = {"anyio", "asyncio", "os", "pathlib", "shutil", "socket", "sqlite3", "subprocess", "time"}


def imports(package):
    nodes = [node for path in (ROOT / package).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names = {
        f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
    }
    assert plain | names
    return [name.split(".") for name in plain | names]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    used = {"".join(name[1:2]) for name in imports(package) if name[0] == "recalld"}
    assert used - {package.removeprefix("recalld/")} <= MAY_IMPORT[package]


@pytest.mark.parametrize("package", ["recalld/text", "recalld/privacy", "recalld/history", "recalld/summary"])
def test_pure_packages_have_no_way_out(package):
    assert {name[0] for name in imports(package)} & IMPURE == set()
