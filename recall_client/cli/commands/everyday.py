"""The commands for looking back: show, search, sessions, standup, todo, resume and why."""

from __future__ import annotations

import os

from recall_client import formats
from recall_client.api import Client, path_and_line
from recall_client.cli import terminal
from recall_client.cli.declaration import (
    JSON,
    SINCE,
    UNTIL,
    Command,
    Option,
    Options,
    examples,
    free_text,
    number,
    start_of,
    switch,
    value,
)
from recall_client.cli.terminal import say
from recall_client.connection import RecallError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

HEADING = "every day"

_MAX_RESULTS = 1000
_SESSIONS = 20  # Listed unless more are asked for.


@Command(HEADING, "show the hand-off that the next session gets")
@examples("", "--branch fix-login", "--session 3f2a")
@value("--branch", "NAME", "lead with this branch's latest work")
@value("--session", "ID", "lead with this session; the start of its id is enough")
@JSON
def show(client: Client, options: Options) -> None:
    options.require(options.given("branch", "session") <= 1, "give --branch or --session, not both")
    shown = client.show(branch=options.branch, session=options.session)
    if options.json:
        terminal.say_json(shown)
    else:
        terminal.document(shown["text"], formats.NOTHING_YET)


@Command(HEADING, "find passages of earlier sessions")
@examples(
    "why did we drop Redis",
    "'connection refused' --kind error --since 30d",
    "token --file auth.py --all --json",
    "-- --json    (after --, the name of an option is text too)",
)
@free_text("QUERY", "words or a whole question; it needs no quoting or escaping")
@switch("--all", "search every project")
@value("--file", "PATH", "only turns that touched this file")
@value("--branch", "NAME", "only turns on this branch")
@SINCE
@UNTIL
@Option("--kind", choices=("prompt", "reply", "command", "error"), default="", help="only such passages")
@number("--limit", "at most N results (default: 10)", 10)
@JSON
def search(client: Client, options: Options) -> None:
    criteria = options.given("text", "file", "branch", "kind", "since", "until")
    options.require(criteria > 0, "give some words to search for")
    options.require(options.limit <= _MAX_RESULTS, f"--limit can be {_MAX_RESULTS} at most")
    filters = {"file": options.file, "branch": options.branch, "kind": options.kind, **options.period()}
    hits = client.search(options.text, all=options.all, limit=options.limit, **filters)
    terminal.answer(options, hits, _hits(hits, projects=options.all))


@Command(HEADING, "list sessions, a line each")
@examples("", "--all --since 7d")
@switch("--all", "list those of every project")
@SINCE
@UNTIL
@number("--limit", "the latest N (default: 20, or all with --since)")
@JSON
def sessions(client: Client, options: Options) -> None:
    from recall_client import views

    limit = options.limit or (0 if options.since else _SESSIONS)
    found = client.sessions(all=options.all, limit=limit, **options.period())
    text = views.sessions(found, terminal.width(), projects=options.all) if found else formats.NO_SESSION
    if len(found) == limit > 0 and not options.limit:
        text += f"\n\nThese are the latest {limit}; --since DATE or --limit N shows more."
    terminal.answer(options, found, text)


@Command(HEADING, "show what was done and what is open, in every project", for_project=False)
@examples("", "--since 1w")
@Option("--since", metavar="DATE", type=start_of, help="such as today or 7d (default: the last working day)")
@JSON
def standup(client: Client, options: Options) -> None:
    from recall_client import dates, views

    since = dates.last_working_day() if options.since is None else options.since
    limit, heading = 0 if options.json else views.STANDUP_SESSIONS, f"Since {dates.day_and_time(since)}"
    found = client.standup(since, limit=limit)
    if not found and options.since is None and (latest := client.sessions(all=True, limit=1)):
        end = latest[0]["end"]
        heading = f"Nothing since {dates.day_and_time(since)}. The latest day with work is {dates.day(end)}."
        found = client.standup(dates.span(dates.local(end).partition(" ")[0])[0], limit=limit)
    text = views.standup(found, terminal.width()) if found else "No session in any project; --since DATE looks further."
    terminal.answer(options, found, f"{heading}\n\n{text}")


@Command(HEADING, "list the open work, or add a to-do")
@examples("", "--all", "Tell support about the new error")
@free_text("TEXT", "a to-do to add")
@switch("--all", "list that of every project")
@JSON
def todo(client: Client, options: Options) -> None:
    from recall_client import views

    options.require(options.given("text", "all") <= 1, "give a to-do's text or --all, not both")
    if options.given("text"):
        added = client.todo(options.text)
        text = f"Added to the next steps, until you dismiss {added['id']}:\n{formats.indented(added['text'])}"
        terminal.answer(options, added, text)
    else:
        items = client.todos(all=options.all)
        terminal.answer(options, items, views.open_work(items, projects=options.all) or "Nothing is open.")


@Command(HEADING, "continue a session in the agent that ran it")
@examples("   (the latest)", "3f2a", "login redirect --print")
@free_text("ID|WORDS", "the start of a session's id, a search result's id, or words to search for")
@switch("--print", "print the command instead of running it")
@JSON
def resume(client: Client, options: Options) -> None:
    import shlex
    import signal

    from recall_client import views

    found = client.resume(options.text)
    directory, command = found["directory"], found["command"]
    if options.json or options.print:
        return terminal.answer(options, found, f"cd {shlex.quote(directory)} && {shlex.join(command)}", wrap=False)
    say(views.sessions([found["session"]], terminal.width(), projects=False))
    os.chdir(directory)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the agent would inherit that.
    try:
        os.execvpe(command[0], command, {**os.environ, "PWD": directory})
    except FileNotFoundError:
        raise RecallError("missing", f"`{command[0]}` is not on the PATH; --print shows the command.") from None


@Command(HEADING, "show the requests behind a file or a line")
@examples("src/auth.py", "src/auth.py:42")
@Option("path", metavar="PATH[:LINE]", help="a file or folder; the end of a file's path is enough")
@number("--limit", "the latest N requests (default: 10)", 10)
@JSON
def why(client: Client, options: Options) -> None:
    from recall_client import views

    options.require(options.given("path"), "give a path")
    result = client.why(*path_and_line(options.path), limit=options.limit)
    terminal.answer(options, result, views.why(result, terminal.width()), wrap=False)


def _hits(found: list[results.Hit], *, projects: bool) -> str:
    if not found:
        return "Nothing matches." if projects else "Nothing matches in this project; --all searches every project."
    hint = formats.log_hint("recall log ID --project DIR" if projects else "recall log ID")
    return f"{formats.hit_list(found, projects=projects, sessions=True)}\n\n{hint}"
