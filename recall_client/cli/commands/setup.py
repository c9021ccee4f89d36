"""The commands that install Recall, check it, and start and stop its daemon, and the two that agents run."""

from __future__ import annotations

import sys

from recall_client import formats
from recall_client.api import Client
from recall_client.cli import terminal
from recall_client.cli.commands.history import import_all
from recall_client.cli.declaration import JSON, PROJECT, Command, Option, Options, examples, free_text, switch, value
from recall_client.cli.terminal import say
from recall_client.connection import RecallError
from recall_client.formats import count, escape_newlines
from recall_shim.agents import AGENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

HEADING = "set-up"
FOR_AGENTS = "run by agents"

_AGENT_NAMES = ", ".join(AGENTS)
_NOT_RUNNING = "Recall's daemon is not running. The next hook starts it, and so does `recall start`."
_MEMOS_DO = (
    "With memos, the agent ends a reply with a line such as `Memo decided: …`, for a better hand-off. "
    "They cost about 150 tokens a session in replies, plus an instruction of about 115 tokens at its start."
)


@Command(HEADING, "set up hooks, slash commands, tools and the user service", for_project=False)
@examples("", "--agent codex", "--no-service")
@Option("--agent", metavar="NAME", action="append", default=[], help=f"one of {_AGENT_NAMES} (default: those found)")
@switch("--no-service", "use no systemd or launchd: the first hook starts the daemon")
def install(client: Client, options: Options) -> None:
    from recall_client.install import steps

    for line in steps.install(client, with_service=not options.no_service, names=options.agent):
        say(line)
    wants_import = False
    if terminal.interactive() and sys.stdin.isatty():
        wants_import = terminal.confirm("Bring in your past sessions, in all projects?")
        _ask_about_memos(client)
    if wants_import:  # This comes after both questions, so that its summary is what stays on the screen.
        import_all(client, Options(json=False))
    else:
        say("`recall import --all` brings in past sessions.")


def _ask_about_memos(client: Client) -> None:
    try:
        if not client.memos()["chosen"]:
            say(f"\n{_MEMOS_DO} `recall memos on|off` changes your answer later.", wrap=True)
            client.memos(terminal.confirm("Turn memos on?"))
    except RecallError as error:  # Recall is installed all the same.
        say(f"note: {error}")


@Command(HEADING, "have the agent write memos for the next session, or stop that", for_project=False)
@examples("", "on", "off")
@free_text("on|off", "the setting for all projects (default: show it)")
@JSON
def memos(client: Client, options: Options) -> None:
    choices = {"": None, "on": True, "off": False}
    options.require(options.text.lower() in choices, "give on, off or nothing")
    setting = client.memos(choices[options.text.lower()])
    if setting["on"]:
        state = "Memos are on: each new session is asked for them. `recall memos off` stops that."
    else:
        state = "Memos are off, so remembering costs no tokens. `recall memos on` asks new sessions for them."
    terminal.answer(options, setting, f"{state}\n{_MEMOS_DO}")


@Command(HEADING, "undo that, and remove Recall's state", for_project=False)
@examples("", "--purge")
@switch("--purge", "also erase each project's history and hand-off")
@switch("--yes", "do not ask before erasing a history")
def uninstall(client: Client, options: Options) -> int:
    from recall_client.install import steps

    if not options.yes and (warning := steps.uninstall_warning(client.home, purge=options.purge)):
        say(warning)
        if not terminal.confirm_erasure("Uninstall all the same?"):
            return 1
    for line in steps.uninstall(client, purge=options.purge):
        say(line)
    return 0


@Command(HEADING, "check the installation, and name the remedy for each fault")
def doctor(client: Client, options: Options) -> int:
    from recall_client.install import doctor as checks

    failures = 0
    for finding in checks.examine(client):
        say(f"{finding.verdict:<6}{finding.subject:<9}{escape_newlines(finding.text)}")
        if finding.remedy:
            say(f"{'':<15}→ {escape_newlines(finding.remedy)}")
        if finding.verdict == "FAIL":
            failures += 1
    say(f"\n{count(failures, 'check')} failed." if failures else "\nRecall is working.")
    return 1 if failures else 0


@Command(HEADING, "play an invented session and show what the next one would get", for_project=False)
def demo(client: Client, options: Options) -> None:
    from contextlib import closing

    from recall_client import demo as demonstration

    with closing(demonstration.play()) as narration:
        for text in narration:
            say(text, wrap=True)


@Command(HEADING, "show the daemon and its projects", for_project=False)
@examples("", "--json")
@JSON
@PROJECT
def status(client: Client, options: Options) -> int:
    try:
        daemon = client.status()
    except RecallError as error:
        if options.json:
            terminal.say_json({"running": False, "error": {"code": error.code, "message": str(error)}})
        elif error.code == "not_running":
            say(_NOT_RUNNING)
        else:
            raise
        return 1
    if options.project:
        daemon["projects"] = [client.check()]
    if options.json:
        terminal.say_json({"running": True, **daemon})
    else:
        say(_daemon_status(daemon))
    return 0


@Command(HEADING, "start the daemon", for_project=False)
def start(client: Client, options: Options) -> None:
    daemon = client.start()
    say(f"Recall {daemon['version']} is running: pid {daemon['pid']}")


@Command(HEADING, "stop the daemon; the next hook starts it again", for_project=False)
def stop(client: Client, options: Options) -> None:
    say("Stopped. The next hook starts the daemon again." if client.stop() else "Recall's daemon was not running.")


@Command(FOR_AGENTS, "pass a hook's JSON from standard input to the daemon", for_project=False)
@examples("--agent codex < event.json")
@value("--agent", "NAME", f"whose hook it is: {_AGENT_NAMES} (default: claude)")
def hook(client: Client, options: Options) -> None:
    """Only its help is used: `cli.main` runs a hook before any parsing, so that nothing can make it fail."""


@Command(FOR_AGENTS, "serve the project's memory as MCP tools on standard input")
def mcp(client: Client, options: Options) -> None:
    from recall_client.mcp import server

    server(client).serve()


def _daemon_status(daemon: results.Status) -> str:
    facts = f"pid {daemon['pid']}, up {_duration(daemon['uptime'])}, {formats.size(daemon['memory'])}"
    lines = [f"Recall {daemon['version']} is running: {facts}"]
    if daemon["spooled"]:
        lines.append(f"  {count(daemon['spooled'], 'event')} waiting in the spool")
    lines += [f"  error: {escape_newlines(error)}" for error in daemon["config_errors"]]
    projects = [_project_status(each) for each in daemon["projects"]]
    return "\n\n".join(["\n".join(lines), *(projects or ["No project yet: the first prompt in one adds it."])])


def _project_status(state: results.ProjectStatus) -> str:
    facts = [
        count(state["sessions"], "session"),
        f"last write {formats.moment(state['last_write'])}" if state["last_write"] else "nothing written yet",
        f"{formats.size(state['pending'])} pending" if state["pending"] else "nothing pending",
    ]
    lines = [state["root"], f"  {', '.join(facts)}"]
    if state["paused"]:
        lines.append("  note: paused until `recall unpause`")
    if any(state["skipped"].values()):
        lines.append(f"  {formats.skipped(state['skipped'])}")
    lines += [f"  error: {error}" for error in formats.problems(state)]
    return "\n".join(map(escape_newlines, lines))


def _duration(seconds: float) -> str:
    for length, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return count(int(seconds // length), unit)
    return count(int(seconds), "second")
