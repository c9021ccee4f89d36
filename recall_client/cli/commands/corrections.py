"""The commands that correct the hand-off: note, dismiss, goal and fresh."""

from __future__ import annotations

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.declaration import JSON, Command, Options, examples, free_text, switch, value
from recall_client.formats import count, indented

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

HEADING = "corrections"

_FRESH = (
    "The hand-off starts over with only the standing instructions and to-dos.\n"
    "Recording and search go on; `recall fresh --undo` brings the rest back."
)
_UNFRESH = "The hand-off draws on all earlier work again."


@Command(HEADING, "pin a note to every hand-off")
@examples("'Deploy only from main'", "--list", "--edit ID 'Deploy only from release'", "--remove ID")
@free_text("TEXT", "the note")
@switch("--list", "list the pinned notes")
@value("--edit", "ID", "give a note this text")
@value("--remove", "ID", "unpin a note")
@value("--undo", "ID", "undo a note's latest edit or removal")
@JSON
def note(client: Client, options: Options) -> None:
    is_one = options.given("text", "list", "remove", "undo") == 1 and (options.given("text") or not options.edit)
    options.require(is_one, "give one of a note's text, --list, --edit ID TEXT, --remove ID and --undo ID")
    if options.list:
        notes = client.notes()
        terminal.answer(options, notes, _notes(notes) or "No note is pinned.")
    elif options.remove:
        changed = client.unnote(options.remove)
        terminal.answer(options, changed, _unpinned(changed))
    elif options.undo:
        changed = client.renote(options.undo)
        terminal.answer(options, changed, formats.pinned(changed))
    else:
        changed = client.reword(options.edit, options.text) if options.edit else client.note(options.text)
        terminal.answer(options, changed, formats.pinned(changed))


@Command(HEADING, "take a next step or standing instruction off the hand-off")
@examples("f3a1", "migration test", "--undo f3a1")
@free_text("ID|TEXT", "the id in brackets after the item, or words that only it has")
@switch("--list", "list what was dismissed")
@value("--undo", "ID", "bring an item back")
@JSON
def dismiss(client: Client, options: Options) -> None:
    options.require(
        options.given("text", "list", "undo") == 1, "give one of an item's id or words, --list and --undo ID"
    )
    if options.list:
        listed = client.dismissed()
        terminal.answer(options, listed, _dismissals(listed))
    elif options.undo:
        back = client.undismiss(options.undo)
        terminal.answer(options, back, f"No longer dismissed:\n{indented(back['text'] or back['id'])}")
    else:
        item = client.dismiss(options.text)
        terminal.answer(options, item, formats.dismissed(item))


@Command(HEADING, "set the goal, until new work replaces it")
@examples("Ship the CSV export", "--undo")
@free_text("TEXT", "the goal")
@switch("--undo", "drop the goal that you set")
@JSON
def goal(client: Client, options: Options) -> None:
    options.require(options.given("text", "undo") == 1, "give the goal's text, or --undo")
    changed = client.goal(options.text, undo=options.undo)
    heading = "Dropped the goal that you had set:" if options.undo else "The goal, until new work replaces it:"
    terminal.answer(options, changed, f"{heading}\n{indented(changed['text'])}")


@Command(HEADING, "start the hand-off over, keeping instructions and to-dos")
@examples("", "--undo")
@switch("--undo", "let the hand-off draw on all work again")
@JSON
def fresh(client: Client, options: Options) -> None:
    terminal.answer(options, client.fresh(undo=options.undo), _UNFRESH if options.undo else _FRESH)


def _notes(listed: list[results.Note]) -> str:
    lines = []
    for each in listed:
        author = "  pinned by the model" if each["by_model"] else ""
        lines += [f"{each['id']}  {formats.moment(each['date'])}{author}", indented(each["text"])]
    return "\n".join(lines)


def _dismissals(listed: list[results.Note]) -> str:
    lines = [_notes([each for each in listed if each["text"]])]
    if past := sum(not each["text"] for each in listed):
        lines.append(f"{count(past, 'dismissed item')} would not be on this hand-off in any case.")
    return "\n".join(filter(None, lines)) or "Nothing was dismissed."


def _unpinned(note: results.Note) -> str:
    return f"Unpinned:\n{indented(note['text'])}\n`recall note --undo {note['id']}` brings it back."
