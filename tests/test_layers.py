"""Imports point one way, and the pure packages touch nothing."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A package imports only from earlier layers, and from what BESIDE gives it.
LAYERS = [
    {"clock", "errors", "events", "stamps"},
    {"child", "tasks", "text"},
    {"clients", "history", "privacy"},
    {"handoff", "report", "search"},
    {"storage"},
    {"intake"},
    {"project"},
    {"commands"},
    {"server"},
]
BESIDE = {"history": {"clients", "privacy"}, "report": {"handoff", "search"}}
# All that the daemon shares with the client and the shim.
OUTSIDE = (
    "recall_client.results",
    *(f"recall_shim.{name}" for name in ("PATIENCE", "VERSION", "name_for", "parse_version", "socket_path")),
    "recall_shim.agents.",
    "recall_shim.checkouts.",
    "recall_shim.off.",
    "recall_shim.places.",
    "recall_shim.shared.",
)
PACKAGES = sorted({path.relative_to(ROOT).parts[1].removesuffix(".py") for path in ROOT.glob("recalld/[a-z]*/*.py")})
PACKAGES += sorted(path.stem for path in ROOT.glob("recalld/[a-z]*.py"))
CLIENT_LAYERS = [
    {"bundled", "connection", "dates", "results"},
    {"formats"},
    {"api", "views"},
    {"mcp"},
    {"install"},
    {"demo"},
    {"cli"},
]
CLIENT_PARTS = sorted(path.stem for path in ROOT.glob("recall_client/[a-z]*") if path.name != "py.typed")
IMPURE = {"anyio", "asyncio", "os", "pathlib", "shutil", "socket", "sqlite3", "subprocess", "time"}


@cache
def imports(package):
    """Return the dotted name of everything that a package or module imports."""
    paths = [*(ROOT / package).rglob("*.py"), *ROOT.glob(f"{package}.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return names | {f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names}


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_point_one_way(package):
    [layer] = [number for number, packages in enumerate(LAYERS) if package in packages]
    allowed = {package}.union(*LAYERS[:layer], BESIDE.get(package, ()))
    names = imports(f"recalld/{package}")
    assert names
    assert {name.split(".")[1] for name in names if name.startswith("recalld.")} <= allowed
    assert [name for name in names if name.startswith("recall_") and not name.startswith(OUTSIDE)] == []


@pytest.mark.parametrize("package", ["recall_client", "hooks"])
def test_the_client_and_the_shim_never_import_the_daemon(package):
    assert "recalld" not in {name.split(".")[0] for name in imports(package)}


@pytest.mark.parametrize("package", ["events", "text", "privacy", "history", "handoff"])
def test_pure_packages_have_no_way_out(package):
    assert {name.split(".")[0] for name in imports(f"recalld/{package}")} & IMPURE == set()


@pytest.mark.parametrize("part", CLIENT_PARTS)
def test_the_clients_imports_point_one_way(part):
    [layer] = [number for number, parts in enumerate(CLIENT_LAYERS) if part in parts]
    names = imports(f"recall_client/{part}")
    used = {name.split(".")[1] for name in names if name.startswith("recall_client.")}
    assert used <= {part}.union(*CLIENT_LAYERS[:layer])


def test_no_module_of_the_client_imports_itself_through_others():
    paths = [path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("recall_client/**/*.py")]
    modules = {".".join(path.parts).removesuffix(".__init__"): imports(str(path)) for path in paths}
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in names} & modules.keys()
        for module, names in modules.items()
    }
    assert "recall_client.connection" in graph["recall_client.api"]
    TopologicalSorter(graph).prepare()  # Raises CycleError, which names the modules.
