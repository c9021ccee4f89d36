"""Recall's Python API and command line. Neither imports the daemon."""

import os

TYPE_CHECKING = False  # Importing typing for this name would double the cost of `recall hook`.
if TYPE_CHECKING:
    from recall_client.api import Client
    from recall_client.connection import RecallError

__all__ = ["Client", "RecallError"]


def bundled(path: str) -> str:
    """Return where one of the repository's templates is, or a folder of them. A wheel has them inside this package."""
    package = os.path.dirname(__file__)
    return f"{package}/{path}" if os.path.exists(f"{package}/{path}") else f"{os.path.dirname(package)}/{path}"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from recall_client import api, connection

    return api.Client if name == "Client" else connection.RecallError
