"""The `recall` command."""

import sys


def main() -> int:
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["-h"], ["--help"]):
        _hook()  # Before any parsing: a usage error exits with 2, which blocks a session.
    from recall_client.cli import execution, terminal

    terminal.open_streams()
    status = execution.execute(sys.argv[1:])
    terminal.drop_unwritable_output()
    return status


def _hook() -> None:
    import recall_shim
    from recall_shim import settings

    recall_shim.adopt_home(settings.chosen_home())
    words = "=".join(sys.argv[2:]).split("=")
    recall_shim.main(sys.executable, words[1] if words[0] == "--agent" and words[1:] else "claude")
