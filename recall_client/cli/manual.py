"""The text of `recall --help`: for each command, what it does and some examples."""

GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "every day": {
        "show": ("show the hand-off that the next session gets", "show", "show --project ~/src/shop"),
        "search": (
            "find passages of earlier sessions",
            "search why did we drop Redis",
            "search 'connection refused' --kind error --since 30d",
            "search token --file auth.py --all --json",
            "search -- --json    (after --, the name of an option is text too)",
        ),
        "log": (
            "read the history",
            "log --last 2",
            "log --since 2026-03-01 --until 2026-03-07",
            "log --session 3f2a",
            "log ID    (the turn around a search result)",
        ),
        "note": ("pin a note to every hand-off", "note 'Deploy only from main'", "note --list", "note --remove ID"),
        "report": ("write the history as one HTML page and open it", "report", "report --output out.html --no-open"),
    },
    "privacy": {
        "pause": ("stop recording; what is said meanwhile is never kept", "pause"),
        "unpause": ("record again", "unpause"),
        "forget": (
            "erase a text, a session or everything, for good",
            "forget 'the leaked password'",
            "forget --session 3f2a",
            "forget --all --yes",
        ),
    },
    "history": {
        "import": ("bring in past Claude Code sessions", "import", "import ~/backup/*.jsonl"),
        "save": ("write every known turn and refresh the hand-off now", "save"),
        "restore": ("bring back a deleted or shortened history", "restore"),
        "adopt": ("make a copied .recall/ your own, so that its notes count", "adopt"),
        "share": ("write your hand-off to a file that git can carry to your team", "share", "share --author Ada"),
    },
    "set-up": {
        "install": ("set up hooks, slash commands, tools and the user service", "install", "install --no-service"),
        "uninstall": ("undo that, and remove Recall's state", "uninstall", "uninstall --purge"),
        "doctor": ("check the installation, and name the remedy for each fault", "doctor"),
        "demo": ("play an invented session and show what the next one would get", "demo"),
        "status": ("show the daemon and its projects", "status", "status --json"),
        "start": ("start the daemon", "start"),
        "stop": ("stop the daemon; the next hook starts it again", "stop"),
    },
    "run by agents": {
        "hook": ("pass a hook's JSON from standard input to the daemon", "hook < event.json"),
        "mcp": ("serve the project's memory as MCP tools on standard input", "mcp"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
FOR_A_PROJECT = (*GROUPS["every day"], *GROUPS["privacy"], *GROUPS["history"], "doctor", "mcp")


def overview() -> str:
    parts = ["usage: recall COMMAND [options]", "Project memory for Claude Code, kept on this machine."]
    for title, group in GROUPS.items():
        parts.append("\n".join([f"{title}:", *(f"  {name:<11}{entry[0]}" for name, entry in group.items())]))
    parts.append("To begin: `recall install`, then `recall import` in a project.")
    return "\n\n".join(parts) + "\n`recall COMMAND --help` gives options and examples; `recall -V`, the version."


def examples(name: str) -> str:
    return "examples:\n" + "\n".join(f"  recall {example}" for example in COMMANDS[name][1:])
