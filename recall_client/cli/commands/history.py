"""The commands that read, move and mend the history."""

from __future__ import annotations

import os
from collections.abc import Sequence

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.declaration import (
    JSON,
    PERIOD,
    Group,
    Option,
    Options,
    Slash,
    given,
    number,
    period,
    require,
    switch,
    value,
)
from recall_client.cli.terminal import say
from recall_client.formats import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

GROUP = Group("history")


@GROUP.command(
    "read the history",
    examples=[
        "--last 2",
        "--since 2026-03-01 --until 2026-03-07",
        "--session 3f2a",
        "ID    (the turn around a search result)",
    ],
    options=[
        Option("id", metavar="ID", nargs="?", default="", help="a search result's id"),
        value("--session", "ID", "one session; the start of its id is enough"),
        *PERIOD,
        number("--last", "only the latest N sessions"),
    ],
    slash=Slash(default="--last 1", quotes_sessions=True, keep_end=True),
)
def log(client: Client, options: Options) -> None:
    found = client.log(options.id, session=options.session, last=options.last, **period(options))
    terminal.document(formats.log(found), formats.NO_SESSION)


@GROUP.command(
    "write the history as one HTML page and open it",
    examples=["", "--output out.html --no-open"],
    options=[value("--output", "FILE", "where to write the page"), switch("--no-open", "do not open a browser")],
)
def report(client: Client, options: Options) -> None:
    path = client.report(os.path.expanduser(options.output))["path"]
    say(f"Wrote {one_line(path)}")
    if terminal.interactive() and not options.no_open:
        import webbrowser
        from pathlib import Path

        webbrowser.open(Path(path).as_uri())


@GROUP.command(
    "bring in past sessions, or merge an export",
    examples=["", "--all", "~/backup/*.jsonl", "~/shop.recall"],
    options=[
        Option("transcripts", metavar="FILE", nargs="*", help="exports or transcripts (default: this project's)"),
        switch("--all", "import every project that an agent has sessions for"),
        switch("--force", "merge an export that seems to be another project's"),
        JSON,
    ],
)
def import_(client: Client, options: Options) -> int:
    from recall_client.cli import progress

    require(options, given(options, "transcripts", "all") <= 1, "give transcripts or --all, not both")
    if options.all:
        return import_all(client, options)
    with progress.bar("Importing") as advance:
        result = client.import_(options.transcripts, advance, force=options.force)
    terminal.answer(options, result, _imported(result), wrap=False)
    return _report_errors(result["errors"])


@GROUP.command(
    "write the memory to one file, for another machine",
    examples=["~/shop.recall"],
    options=[Option("file", metavar="FILE", help="where to write it; only an earlier export is replaced"), JSON],
)
def export(client: Client, options: Options) -> None:
    result = client.export(os.path.expanduser(options.file))
    terminal.answer(options, result, _exported(result), wrap=False)


@GROUP.command("write every known turn and refresh the hand-off now", slash=Slash())
def save(client: Client, options: Options) -> None:
    say(_saved(client.save()))


@GROUP.command("bring back a deleted or shortened history", slash=Slash())
def restore(client: Client, options: Options) -> None:
    result = client.restore()
    say(f"Restored {count(result['sessions'], 'session')} to {one_line(result['path'])}")


@GROUP.command("make a copied .recall/ your own, so that its notes count", slash=Slash())
def adopt(client: Client, options: Options) -> None:
    sessions = client.adopt()["sessions"]
    adopted = f"Adopted {count(sessions, 'session')}. " if sessions else ""
    say(f"{adopted}This memory's notes and standing instructions now count as yours.")


@GROUP.command(
    "write your hand-off to a file that git can carry to your team",
    examples=["", "--author Ada"],
    options=[value("--author", "NAME", "default: git's user.name")],
)
def share(client: Client, options: Options) -> None:
    shared = client.share(options.author)
    say(f"Wrote {one_line(shared['path'])}")
    say("Read it, then commit it: your teammates' sessions will start with it.")
    if shared["ignored"]:
        say("One of your ignore rules hides it from git, so add it with `git add -f`.")


def import_all(client: Client, options: Options) -> int:
    from recall_client.cli import progress

    with progress.bar("Importing") as advance:
        result = client.import_all(advance)
    terminal.answer(options, result, _imported_all(result), wrap=False)
    errors = [error for each in result["projects"].values() for error in each["errors"]]
    return _report_errors([*errors, *(f"{root}: {error}" for root, error in result["failed"].items())])


def _report_errors(errors: Sequence[str]) -> int:
    """Print the errors, and return the exit status."""
    for error in errors:
        terminal.error(one_line(error))
    return 1 if errors else 0


def _saved(state: results.ProjectStatus) -> str:
    if state["directory"] and state["sessions"]:
        lines = [f"Saved: {count(state['sessions'], 'session')} in {state['directory']}"]
    else:
        lines = ["Nothing to save yet."]
    lines += [formats.PAUSED] if state["paused"] else []
    return "\n".join(map(one_line, lines + [f"note: {problem}" for problem in formats.problems(state)]))


def _imported(result: results.Imported) -> str:
    transcripts = count(result["transcripts"], "transcript")
    if result["events"]:
        lines = [f"Imported {count(result['sessions'], 'session')} from {transcripts}. `recall show` has the hand-off."]
    elif result["transcripts"]:
        lines = [f"Nothing new in {transcripts}."]
    else:
        lines = [] if result["errors"] or "merged" in result else ["No agent has a session of this project."]
    lines[:0] = map(_merged, result.get("merged", ()))
    lines += [f"  {formats.skipped(result['skipped'])}"] if any(result["skipped"].values()) else []
    lines += [f"note: {formats.RESTORABLE}"] if result["restorable"] else []
    return "\n".join(lines)


def _merged(result: results.Merged) -> str:
    news = [
        (result["events"], f"added {count(result['events'], 'item')} to {count(result['sessions'], 'session')}"),
        (result["notes"], f"added {count(result['notes'], 'note')} or correction{'s' if result['notes'] > 1 else ''}"),
        (result["forgotten"], f"forgot {count(result['forgotten'], 'thing')} that you had forgotten there"),
    ]
    lines, path = [f"  {text}" for number, text in news if number], one_line(result["path"])
    return "\n".join([f"Merged {path}:", *lines]) if lines else f"Nothing new in {path}."


def _imported_all(result: results.ImportedAll) -> str:
    news = {root: each["sessions"] for root, each in result["projects"].items() if each["sessions"]}
    lines = [f"{count(sessions, 'session'):>14}  {root}" for root, sessions in news.items()]
    if news:
        lines.append(f"Imported {count(sum(news.values()), 'session')} into {count(len(news), 'project')}.")
    elif result["projects"]:
        lines.append(f"Nothing new in {count(len(result['projects']), 'project')}.")
    elif not (result["refused"] or result["failed"]):
        lines.append("No agent has a session of any project.")
    lines += [f"note: left out {root}: {why}" for root, why in result["refused"].items()]
    for root, each in result["projects"].items():
        lines += [f"note: in {root}, {formats.skipped(each['skipped'])}"] if any(each["skipped"].values()) else []
        lines += [f"note: in {root}, {formats.RESTORABLE}"] if each["restorable"] else []
    if result["unplaced"]:
        lines.append(
            f"note: left out {count(result['unplaced'], 'session')} whose folder is gone, excluded or no project"
        )
    return "\n".join(map(one_line, lines))


def _exported(result: results.Exported) -> str:
    lines = [
        f"Wrote {one_line(result['path'])}: {count(result['sessions'], 'session')}, {formats.size(result['bytes'])}.",
        "On the other machine, run `recall import FILE` in the project's folder.",
        "It holds your conversations, unencrypted: keep it out of git.",
    ]
    if result["unadopted"]:
        lines.append("note: left out what came from elsewhere; if it is yours, `recall adopt` first")
    return "\n".join(lines)
