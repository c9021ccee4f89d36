"""The commands that read, move and mend the history."""

from __future__ import annotations

import os
from collections.abc import Sequence

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import exports, terminal
from recall_client.cli.declaration import JSON, SINCE, UNTIL, Command, Option, Options, examples, number, switch, value
from recall_client.cli.terminal import say
from recall_client.connection import RecallError
from recall_client.formats import count, escape_newlines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

HEADING = "history"

_TRY_NEXT = """\
Try next:
  `recall todo --all` lists all that is open, in every project.
  `recall search --all WORDS` finds what was said or done in any session."""


@Command(HEADING, "read the history")
@examples(
    "--last 2", "--since 2026-03-01 --until 2026-03-07", "--session 3f2a", "ID    (the turn around a search result)"
)
@Option("id", metavar="ID", nargs="?", default="", help="a search result's id")
@value("--session", "ID", "one session; the start of its id is enough")
@SINCE
@UNTIL
@number("--last", "only the latest N sessions")
def log(client: Client, options: Options) -> None:
    found = client.log(options.id, session=options.session, last=options.last, **options.period())
    terminal.document(formats.log(found), formats.NO_SESSION)


@Command(HEADING, "write the history as one HTML page and open it")
@examples("", "--output out.html --no-open")
@value("--output", "FILE", "where to write the page")
@switch("--no-open", "do not open a browser")
def report(client: Client, options: Options) -> None:
    path = client.report(os.path.expanduser(options.output))["path"]
    say(f"Wrote {escape_newlines(path)}")
    if terminal.interactive() and not options.no_open:
        import webbrowser
        from pathlib import Path

        webbrowser.open(Path(path).as_uri())


@Command(HEADING, "bring in past sessions, or merge an export")
@examples("", "--all", "~/backup/*.jsonl", "~/shop.recall", "~/exports    (a folder from `recall export --all`)")
@Option("transcripts", metavar="FILE", nargs="*", help="exports or transcripts (default: this project's)")
@switch("--all", "import every project that an agent has sessions for")
@switch("--force", "merge an export that seems to be another project's")
@switch("--undelete", "also bring back what you deleted from history.md")
@switch("--yes", "do not ask before applying an export's `forget --all`")
@JSON
def import_(client: Client, options: Options) -> int:
    options.require(options.given("transcripts", "all") <= 1, "give transcripts or --all, not both")
    options.require(options.given("undelete", "all") <= 1, "give --undelete or --all, not both")
    if options.all:
        return import_all(client, options)
    status, merges = _import(client, options, confirmed=options.yes)
    if waiting := [merge for merge in merges if merge["unconfirmed"]]:
        if options.json:
            raise RecallError("unconfirmed", f"{exports.forget_all_warning(waiting)} To apply it, add --yes.")
        say(exports.forget_all_warning(waiting))
        if not terminal.confirm_erasure("Erase them for good?"):
            return 1
        status, _ = _import(client, options, confirmed=True)
    return status


def _import(client: Client, options: Options, *, confirmed: bool) -> tuple[int, list[results.Merged]]:
    """Import the files or the folder, and print the result. Returns the exit status and the merges."""
    client.on_progress = terminal.progress_bar("Importing", at_once=True)
    paths = [os.path.expanduser(path) for path in options.transcripts]
    choices = {"force": options.force, "undelete": options.undelete, "yes": confirmed}
    if len(paths) == 1 and os.path.isdir(paths[0]):
        folder = client.import_folder(paths[0], **choices)
        terminal.answer(options, folder, exports.merged_all(folder), wrap=False)
        merges = [merge for each in folder["projects"].values() for merge in each]
        return _report_errors(exports.failures(folder["failed"])), merges
    result = client.import_(paths, **choices)
    terminal.answer(options, result, _imported(result), wrap=False)
    return _report_errors(result["errors"]), result.get("merged", [])


@Command(HEADING, "write the memory to a file, for another machine or as a backup")
@examples("~/shop.recall", "--all ~/exports")
@Option("file", metavar="FILE", help="where to write it; only an earlier export is replaced")
@switch("--all", "export every project; FILE is then a folder")
@JSON
def export(client: Client, options: Options) -> int:
    path = os.path.expanduser(options.file)
    if not options.all:
        result = client.export(path)
        terminal.answer(options, result, exports.exported(result), wrap=False)
        return 0
    client.on_progress = terminal.progress_bar("Exporting", at_once=True)
    everything = client.export_all(path)
    terminal.answer(options, everything, exports.exported_all(everything, os.path.abspath(path)), wrap=False)
    return _report_errors(exports.failures(everything["failed"]))


@Command(HEADING, "write every known turn and refresh the hand-off now")
def save(client: Client, options: Options) -> None:
    say(_saved(client.save()))


@Command(HEADING, "bring back a deleted or shortened history")
def restore(client: Client, options: Options) -> None:
    result = client.restore()
    say(f"Restored {count(result['sessions'], 'session')} to {escape_newlines(result['path'])}")


@Command(HEADING, "make a copied .recall/ your own, so that its notes count")
def adopt(client: Client, options: Options) -> None:
    sessions = client.adopt()["sessions"]
    adopted = f"Adopted {count(sessions, 'session')}. " if sessions else ""
    say(f"{adopted}This memory's notes and standing instructions now count as yours.")


@Command(HEADING, "write your hand-off to a file that git can carry to your team")
@examples("", "--author Ada")
@value("--author", "NAME", "default: git's user.name")
def share(client: Client, options: Options) -> None:
    shared = client.share(options.author)
    say(f"Wrote {escape_newlines(shared['path'])}")
    say("Read it, then commit it: your teammates' sessions will start with it.")
    if shared["ignored"]:
        say("One of your ignore rules hides it from git, so add it with `git add -f`.")


def import_all(client: Client, options: Options) -> int:
    from recall_client import views

    client.on_progress = terminal.progress_bar("Importing", at_once=True)
    result = client.import_all()
    text = _imported_all(result)
    if result["recent"]:
        text += f"\n\n{views.recent_work(result['recent'], terminal.width())}\n\n{_TRY_NEXT}"
    terminal.answer(options, result, text, wrap=False)
    errors = result["errors"] + [error for each in result["projects"].values() for error in each["errors"]]
    return _report_errors([*errors, *exports.failures(result["failed"])])


def _report_errors(errors: Sequence[str]) -> int:
    """Print the errors, and return the exit status."""
    for error in errors:
        terminal.error(escape_newlines(error))
    return 1 if errors else 0


def _saved(state: results.ProjectStatus) -> str:
    if state["directory"] and state["sessions"]:
        lines = [f"Saved: {count(state['sessions'], 'session')} in {state['directory']}"]
    else:
        lines = ["Nothing to save yet."]
    lines += [formats.PAUSED] if state["paused"] else []
    return "\n".join(map(escape_newlines, lines + [f"note: {problem}" for problem in formats.problems(state)]))


def _imported(result: results.Imported) -> str:
    lines = [exports.merged(each) for each in result.get("merged", ())]
    sessions, transcripts = count(result["sessions"], "session"), count(result["transcripts"], "transcript")
    if result["events"]:
        lines.append(f"Imported {sessions} from {transcripts}. `recall show` has the hand-off.")
    elif result["transcripts"]:
        lines.append(f"Nothing new in {transcripts}.")
    elif not (result["errors"] or "merged" in result):
        lines.append("No agent has a session of this project.")
    if any(result["skipped"].values()):
        lines.append(f"  {formats.skipped(result['skipped'])}")
    if result.get("deleted"):
        lines.append(exports.deleted(result["deleted"]))
    if result["restorable"]:
        lines.append(f"note: {formats.RESTORABLE}")
    return "\n".join(lines)


def _imported_all(result: results.ImportedAll) -> str:
    """List the projects and the notes, and end with the total, which thus stays on the screen."""
    news = {root: each["sessions"] for root, each in result["projects"].items() if each["sessions"]}
    lines = [f"{count(sessions, 'session'):>14}  {root}" for root, sessions in news.items()]
    lines += [f"note: left out {root}: {why}" for root, why in result["refused"].items()]
    for root, each in result["projects"].items():
        if any(each["skipped"].values()):
            lines.append(f"note: in {root}, {formats.skipped(each['skipped'])}")
        if each["restorable"]:
            lines.append(f"note: in {root}, {formats.RESTORABLE}")
    if unplaced := result["unplaced"]:
        lines.append(f"note: left out {count(unplaced, 'session')} whose folder is gone, excluded or no project")
    if news:
        lines.append(f"Imported {count(sum(news.values()), 'session')} into {count(len(news), 'project')}.")
    elif result["projects"]:
        lines.append(f"Nothing new in {count(len(result['projects']), 'project')}.")
    elif not (lines or result["failed"] or result["errors"]):
        lines.append("No agent has a session of any project.")
    return "\n".join(map(escape_newlines, lines))
