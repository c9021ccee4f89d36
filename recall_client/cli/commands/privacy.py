"""The commands that keep things out of the memory: pause, unpause and forget."""

from __future__ import annotations

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.declaration import Command, Options, examples, free_text, switch, value
from recall_client.cli.terminal import say
from recall_client.formats import count, escape_newlines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

HEADING = "privacy"

_UNPAUSED = "Recording again. What was said during the pause stays out."


@Command(HEADING, "stop recording; what is said meanwhile is never kept")
def pause(client: Client, options: Options) -> None:
    client.pause()
    say(formats.PAUSED)


@Command(HEADING, "record again")
def unpause(client: Client, options: Options) -> None:
    client.unpause()
    say(_UNPAUSED)


@Command(HEADING, "erase a text, a session or everything, for good")
@examples("'the leaked password'", "--session 3f2a", "--all --yes")
@free_text("TEXT", "erase this text wherever it stands")
@value("--session", "ID", "erase one session")
@switch("--all", "erase all that is remembered of this project")
@switch("--yes", "do not ask first")
def forget(client: Client, options: Options) -> int:
    options.require(options.given("text", "session", "all") == 1, "give one of a text, --session ID and --all")
    target = {"text": options.text, "session": options.session, "all": options.all}
    if not options.yes:
        preview = client.forget(**target)
        if preview["matches"]:
            say(_preview(preview, text=bool(options.text)))
        elif options.all:
            say("The history is empty. This would erase its mirror and caches.")
        else:
            say(_forgotten(preview, text=bool(options.text)))
            return 0
        if not terminal.confirm_erasure("Erase it for good?"):
            return 1
    say(_forgotten(client.forget(**target, yes=True), text=bool(options.text)))
    return 0


def _preview(result: results.Forgotten, *, text: bool) -> str:
    lines = [f"This would erase {_extent(result, text)}{':' if result['preview'] else '.'}"]
    return "\n".join(lines + [f"  {escape_newlines(line)}" for line in result["preview"]])


def _forgotten(result: results.Forgotten, *, text: bool) -> str:
    lines = [f"Erased {_extent(result, text)}." if result["matches"] else "Nothing in the history matches."]
    if result["copies"]:
        lines += [
            "Recall cannot erase these, which may hold it:",
            *(f"  {escape_newlines(c)}" for c in result["copies"]),
        ]
    return "\n".join(lines)


def _extent(result: results.Forgotten, text: bool) -> str:
    matches = count(result["matches"], "occurrence" if text else "item")
    return f"{matches} in {formats.sessions_and_notes(result['sessions'])}" if result["sessions"] else matches
