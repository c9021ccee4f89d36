"""An agent is defined in its own two folders, and in one list on each side."""

import ast
import re
from pathlib import Path

from recall_client.install.agents import INSTALLERS
from recall_shim.agents import AGENTS
from recalld.clients.registry import ADAPTERS
from recalld.events import DEFAULT_CLIENT

ROOT = Path(__file__).parents[1]
LISTS = {"hooks/recall_shim/agents.py", "recalld/clients/registry.py"}
NOT_A_DEFINITION = re.compile(r"--agent \w+.*|codex_delegation")  # An example in the help; the name of an envelope.


def words_in_code(path):
    """Yield a file's strings, names and imports, but not its docstrings or comments."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if id(node) not in docstrings:
            values = (getattr(node, field, None) for field in ("value", "id", "attr", "name", "module"))
            yield from (value for value in values if isinstance(value, str))


def test_no_other_code_names_an_agent():
    others = [name for name in AGENTS if name != DEFAULT_CLIENT]  # `docs/clients.md` says what knows the default one.
    paths = [path for top in ("hooks", "recall_client", "recalld") for path in (ROOT / top).rglob("*.py")]
    naming = {
        str(path.relative_to(ROOT))
        for path in paths
        for word in words_in_code(path)
        for name in others
        if name in word.lower() and path.parent.name != name and not NOT_A_DEFINITION.fullmatch(word)
    }
    assert naming == LISTS


def test_both_sides_list_the_same_agents():
    assert list(AGENTS) == list(ADAPTERS) == [installer.name for installer in INSTALLERS.values()]
    assert [adapter.title for adapter in ADAPTERS.values()] == [installer.title for installer in INSTALLERS.values()]
