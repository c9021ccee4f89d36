"""The text of `recall --help`: for each command, what it does and some examples."""

SET_UP = {
    "install": ("register the hooks and the user service", "install", "install --no-service"),
    "uninstall": ("remove hooks, service and state; keep the projects' files", "uninstall"),
    "doctor": ("check the installation, and name the remedy for each fault", "doctor"),
    "demo": ("play an invented session and show what the next one would get", "demo"),
    "status": ("show the daemon and its projects", "status", "status --json"),
    "start": ("start the daemon", "start"),
    "stop": ("stop the daemon; the next hook starts it again", "stop"),
    "hook": ("pass a hook's JSON from standard input to the daemon", "hook < event.json"),
}
MEMORY = {
    "show": ("show the hand-off that the next session gets", "show", "show --project ~/src/shop"),
    "log": (
        "read the history",
        "log --last 2",
        "log --since 2026-03-01 --until 2026-03-07",
        "log --session 3f2a",
        "log ID    (the turn around a search result)",
    ),
    "search": (
        "find passages of earlier sessions",
        "search why did we drop Redis",
        "search 'connection refused' --kind error --since 30d",
        "search token --file auth.py --all --json",
        "search -- --json    (after --, the name of an option is text too)",
    ),
    "note": ("pin a note to every hand-off", "note 'Deploy only from main'", "note --list", "note --remove ID"),
    "save": ("write every known turn and refresh the hand-off now", "save"),
    "import": ("bring in past Claude Code sessions", "import", "import ~/backup/*.jsonl"),
    "pause": ("stop recording; what is said meanwhile is never kept", "pause"),
    "unpause": ("record again", "unpause"),
    "forget": (
        "erase a text, a session or everything, for good",
        "forget 'the leaked password'",
        "forget --session 3f2a",
        "forget --all --yes",
    ),
    "restore": ("bring back a deleted .recall/ from the mirror", "restore"),
    "share": ("write your hand-off to a file that git can carry to your team", "share", "share --author Ada"),
    "report": ("write the history as one HTML page and open it", "report", "report --output out.html --no-open"),
}
COMMANDS = SET_UP | MEMORY


def overview() -> str:
    def listed(commands: dict[str, tuple[str, ...]]) -> str:
        return "\n".join(f"  {name:<11}{summary}" for name, (summary, *_) in commands.items())

    return f"""\
usage: recall COMMAND [options]

Project memory for Claude Code, kept on this machine.

memory:
{listed(MEMORY)}

set-up:
{listed(SET_UP)}

examples:
  recall install && recall import
  recall show
  recall search why did we drop Redis

`recall COMMAND --help` lists a command's options; `recall --version` prints the version."""


def examples(name: str) -> str:
    return "examples:\n" + "\n".join(f"  recall {example}" for example in COMMANDS[name][1:])
