"""The commands: `recall NAME` and `/recall:NAME` both run `do_NAME`, which returns its exit status, or None for 0."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import arguments, manual, terminal
from recall_client.cli.arguments import Options
from recall_client.cli.terminal import say
from recall_client.connection import RecallError

_NOT_RUNNING = "Recall's daemon is not running. The next hook starts it, and so does `recall start`."
_SESSIONS = 20  # Listed unless more are asked for.


def run(argv: Sequence[str]) -> int:
    return execute(lambda: arguments.parse(argv))


def execute(parse: Callable[[], Options]) -> int:
    """Run the command that `parse` returns, print any failure as one line, and return the exit status."""
    try:
        return _dispatch(parse)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return 141
    except KeyboardInterrupt:
        return 130
    except arguments.UsageError as error:
        terminal.error(str(error))
        return 2
    except RecallError as error:
        terminal.error(str(error))
    except OSError as error:
        terminal.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        terminal.error(f"unexpected {error!r}. `recall doctor` checks the installation.")
    return 1


def _dispatch(parse: Callable[[], Options]) -> int:
    try:
        options = parse()
    except arguments.HelpRequested as text:
        say(str(text))
        return 0
    project = os.path.expanduser(getattr(options, "project", ""))
    if project and options.command != "forget" and not os.path.isdir(project):  # A deleted one can be forgotten.
        raise arguments.UsageError(f"--project takes a folder, and {project} is none.")
    try:
        client = Client(project or ("." if options.command in manual.FOR_A_PROJECT else "/"))
    except FileNotFoundError:
        raise arguments.UsageError("the working directory no longer exists: `cd` to another.") from None
    command: Callable[[Client, Options], int | None] = globals()[f"do_{options.command}"]
    return command(client, options) or 0


def do_status(client: Client, options: Options) -> int:
    try:
        status = client.status()
    except RecallError as error:
        if options.json:
            terminal.say_json({"running": False, "error": {"code": error.code, "message": str(error)}})
        elif error.code == "not_running":
            say(_NOT_RUNNING)
        else:
            raise
        return 1
    if options.project:
        status["projects"] = [client.check()]
    if options.json:
        terminal.say_json({"running": True, **status})
    else:
        say(formats.status(status))
    return 0


def do_start(client: Client, options: Options) -> None:
    status = client.start()
    say(f"Recall {status['version']} is running: pid {status['pid']}")


def do_stop(client: Client, options: Options) -> None:
    say("Stopped. The next hook starts the daemon again." if client.stop() else "Recall's daemon was not running.")


def do_save(client: Client, options: Options) -> None:
    say(formats.saved(client.save()))


def do_show(client: Client, options: Options) -> None:
    shown = client.show(branch=options.branch, session=options.session)
    if options.json:
        terminal.say_json(shown)
    else:
        _show(shown["text"], formats.NOTHING_YET)


def do_log(client: Client, options: Options) -> None:
    _show(formats.log(client.log(**arguments.selection(options))), formats.NO_SESSION)


def do_search(client: Client, options: Options) -> None:
    hits = client.search(options.text, **arguments.selection(options))
    _answer(options, hits, formats.hits(hits, projects=options.all))


def do_sessions(client: Client, options: Options) -> None:
    from recall_client import views

    limit = options.limit or (0 if options.since else _SESSIONS)
    found = client.sessions(all=options.all, since=options.since, until=options.until, limit=limit)
    text = views.sessions(found, terminal.width(), projects=options.all) if found else formats.NO_SESSION
    more = f"\n\nThese are the latest {limit}; --since DATE or --limit N shows more." if len(found) == limit > 0 else ""
    _answer(options, found, text + more * (not options.limit))


def do_standup(client: Client, options: Options) -> None:
    from recall_client import dates, views

    since = dates.last_working_day() if options.since is None else options.since
    found = client.standup(since, limit=0 if options.json else views.STANDUP_SESSIONS)
    text = views.standup(found, terminal.width()) if found else "No session in any project; --since DATE looks further."
    _answer(options, found, f"Since {dates.day_and_time(since)}\n\n{text}")


def do_why(client: Client, options: Options) -> None:
    from recall_client import views

    path, line = os.path.expanduser(options.path), 0
    if (place := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?:?", path)) and not os.path.lexists(path):
        path, line = place[1], int(place[2])
    result = client.why(path, line, limit=options.limit)
    _answer(options, result, views.why(result, terminal.width()), wrap=False)


def do_resume(client: Client, options: Options) -> None:
    import shlex
    import signal

    from recall_client import views

    found = client.resume(options.text)
    directory, command = found["directory"], found["command"]
    if options.json or options.print:
        return _answer(options, found, f"cd {shlex.quote(directory)} && {shlex.join(command)}", wrap=False)
    say(views.sessions([found["session"]], terminal.width(), projects=False))
    os.chdir(directory)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the agent would inherit that.
    try:
        os.execvpe(command[0], command, {**os.environ, "PWD": directory})
    except FileNotFoundError:
        raise RecallError("missing", f"`{command[0]}` is not on the PATH; --print shows the command.") from None


def do_note(client: Client, options: Options) -> None:
    if options.list:
        notes = client.notes()
        _answer(options, notes, formats.notes(notes) or "No note is pinned.")
    elif options.remove:
        note = client.unnote(options.remove)
        _answer(options, note, formats.unpinned(note))
    elif options.undo:
        note = client.renote(options.undo)
        _answer(options, note, formats.pinned(note))
    else:
        note = client.reword(options.edit, options.text) if options.edit else client.note(options.text)
        _answer(options, note, formats.pinned(note))


def do_dismiss(client: Client, options: Options) -> None:
    if options.list:
        listed = client.dismissed()
        _answer(options, listed, formats.dismissals(listed))
    elif options.undo:
        back = client.undismiss(options.undo)
        _answer(options, back, f"No longer dismissed:\n{formats.indented(back['text'] or back['id'])}")
    else:
        item = client.dismiss(options.text)
        _answer(options, item, formats.dismissed(item))


def do_goal(client: Client, options: Options) -> None:
    goal = client.goal(options.text, undo=options.undo)
    heading = "Dropped the goal that you had set:" if options.undo else "The goal, until new work replaces it:"
    _answer(options, goal, f"{heading}\n{formats.indented(goal['text'])}")


def do_fresh(client: Client, options: Options) -> None:
    _answer(options, client.fresh(undo=options.undo), formats.UNFRESH if options.undo else formats.FRESH)


def do_import(client: Client, options: Options) -> int:
    from recall_client.cli import progress

    if options.all:
        return _import_all(client, options)
    with progress.bar("Importing") as advance:
        result = client.import_(options.transcripts, advance, force=options.force)
    _answer(options, result, formats.imported(result), wrap=False)
    return _report_errors(result["errors"])


def _import_all(client: Client, options: Options) -> int:
    from recall_client.cli import progress

    with progress.bar("Importing") as advance:
        result = client.import_all(advance)
    _answer(options, result, formats.imported_all(result), wrap=False)
    errors = [error for each in result["projects"].values() for error in each["errors"]]
    return _report_errors([*errors, *(f"{root}: {error}" for root, error in result["failed"].items())])


def do_export(client: Client, options: Options) -> None:
    result = client.export(os.path.expanduser(options.file))
    _answer(options, result, formats.exported(result), wrap=False)


def do_pause(client: Client, options: Options) -> None:
    client.pause()
    say(formats.PAUSED)


def do_unpause(client: Client, options: Options) -> None:
    client.unpause()
    say(formats.UNPAUSED)


def do_forget(client: Client, options: Options) -> int:
    target = {"text": options.text, "session": options.session, "all": options.all}
    if not options.yes:
        preview = client.forget(**target)
        if preview["matches"]:
            say(formats.forget_preview(preview, text=bool(options.text)))
        elif options.all:
            say("The history is empty. This would erase its mirror and caches.")
        else:
            say(formats.forgotten(preview, text=bool(options.text)))
            return 0
        if not _confirmed("Erase it for good?"):
            return 1
    say(formats.forgotten(client.forget(**target, yes=True), text=bool(options.text)))
    return 0


def do_restore(client: Client, options: Options) -> None:
    result = client.restore()
    say(f"Restored {formats.count(result['sessions'], 'session')} to {formats.one_line(result['path'])}")


def do_adopt(client: Client, options: Options) -> None:
    sessions = client.adopt()["sessions"]
    adopted = f"Adopted {formats.count(sessions, 'session')}. " if sessions else ""
    say(f"{adopted}This memory's notes and standing instructions now count as yours.")


def do_share(client: Client, options: Options) -> None:
    shared = client.share(options.author)
    say(f"Wrote {formats.one_line(shared['path'])}")
    say("Read it, then commit it: your teammates' sessions will start with it.")
    if shared["ignored"]:
        say("One of your ignore rules hides it from git, so add it with `git add -f`.")


def do_report(client: Client, options: Options) -> None:
    path = client.report(os.path.expanduser(options.output))["path"]
    say(f"Wrote {formats.one_line(path)}")
    if terminal.interactive() and not options.no_open:
        import webbrowser
        from pathlib import Path

        webbrowser.open(Path(path).as_uri())


def do_mcp(client: Client, options: Options) -> None:
    from recall_client import mcp

    mcp.server(client).serve()


def do_install(client: Client, options: Options) -> None:
    from recall_client.install import steps

    for line in steps.install(client, with_service=not options.no_service, names=options.agent):
        say(line)
    can_ask = terminal.interactive() and sys.stdin.isatty()
    if can_ask and terminal.confirm("Bring in your past sessions, in all projects?"):
        _import_all(client, Options(json=False))


def do_uninstall(client: Client, options: Options) -> int:
    from recall_client.install import steps

    if not options.yes and (warning := steps.uninstall_warning(client.home, purge=options.purge)):
        say(warning)
        if not _confirmed("Uninstall all the same?"):
            return 1
    for line in steps.uninstall(client, purge=options.purge):
        say(line)
    return 0


def do_doctor(client: Client, options: Options) -> int:
    from recall_client.install import doctor

    failures = 0
    for finding in doctor.examine(client):
        say(f"{finding.verdict:<6}{finding.subject:<9}{formats.one_line(finding.text)}")
        if finding.remedy:
            say(f"{'':<15}→ {formats.one_line(finding.remedy)}")
        failures += finding.verdict == "FAIL"
    say(f"\n{formats.count(failures, 'check')} failed." if failures else "\nRecall is working.")
    return 1 if failures else 0


def do_demo(client: Client, options: Options) -> None:
    from contextlib import closing

    from recall_client import demo

    with closing(demo.play()) as narration:
        for text in narration:
            say(text, wrap=True)


def _show(markdown: str, otherwise: str) -> None:
    if markdown:
        terminal.document(markdown)
    else:
        say(otherwise)


def _answer(options: Options, data: object, text: str, *, wrap: bool = True) -> None:
    """Print `data` with --json, and else `text`."""
    if options.json:
        terminal.say_json(data)
    else:
        say(text, wrap=wrap)


def _report_errors(errors: Sequence[str]) -> int:
    """Print the errors, and return the exit status."""
    for error in errors:
        terminal.error(formats.one_line(error))
    return 1 if errors else 0


def _confirmed(question: str) -> bool:
    if not sys.stdin.isatty():
        raise RecallError("unconfirmed", "nothing was erased: there is no terminal to ask on, so add --yes.")
    if not (agreed := terminal.confirm(question)):
        say("Nothing was erased.")
    return agreed
