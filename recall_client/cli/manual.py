"""The text of `recall --help`: for each command, what it does and some examples."""

GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "every day": {
        "show": (
            "show the hand-off that the next session gets",
            "show",
            "show --branch fix-login",
            "show --session 3f2a",
        ),
        "search": (
            "find passages of earlier sessions",
            "search why did we drop Redis",
            "search 'connection refused' --kind error --since 30d",
            "search token --file auth.py --all --json",
            "search -- --json    (after --, the name of an option is text too)",
        ),
        "sessions": ("list sessions, a line each", "sessions", "sessions --all --since 7d"),
        "standup": ("show what was done and what is open, in every project", "standup", "standup --since 1w"),
        "resume": (
            "continue a session in the agent that ran it",
            "resume    (the latest)",
            "resume 3f2a",
            "resume login redirect --print",
        ),
        "why": ("show the requests behind a file or a line", "why src/auth.py", "why src/auth.py:42"),
    },
    "corrections": {
        "note": (
            "pin a note to every hand-off",
            "note 'Deploy only from main'",
            "note --list",
            "note --edit ID 'Deploy only from release'",
            "note --remove ID",
        ),
        "dismiss": (
            "take a next step or standing instruction off the hand-off",
            "dismiss f3a1",
            "dismiss migration test",
            "dismiss --undo f3a1",
        ),
        "goal": ("set the goal, until new work replaces it", "goal Ship the CSV export", "goal --undo"),
        "fresh": ("start the hand-off over with only the standing instructions", "fresh", "fresh --undo"),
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
        "log": (
            "read the history",
            "log --last 2",
            "log --since 2026-03-01 --until 2026-03-07",
            "log --session 3f2a",
            "log ID    (the turn around a search result)",
        ),
        "report": ("write the history as one HTML page and open it", "report", "report --output out.html --no-open"),
        "import": (
            "bring in past sessions, or merge an export",
            "import",
            "import --all",
            "import ~/backup/*.jsonl",
            "import ~/shop.recall",
        ),
        "export": ("write the memory to one file, for another machine", "export ~/shop.recall"),
        "save": ("write every known turn and refresh the hand-off now", "save"),
        "restore": ("bring back a deleted or shortened history", "restore"),
        "adopt": ("make a copied .recall/ your own, so that its notes count", "adopt"),
        "share": ("write your hand-off to a file that git can carry to your team", "share", "share --author Ada"),
    },
    "set-up": {
        "install": (
            "set up hooks, slash commands, tools and the user service",
            "install",
            "install --agent codex",
            "install --no-service",
        ),
        "uninstall": ("undo that, and remove Recall's state", "uninstall", "uninstall --purge"),
        "doctor": ("check the installation, and name the remedy for each fault", "doctor"),
        "demo": ("play an invented session and show what the next one would get", "demo"),
        "status": ("show the daemon and its projects", "status", "status --json"),
        "start": ("start the daemon", "start"),
        "stop": ("stop the daemon; the next hook starts it again", "stop"),
    },
    "run by agents": {
        "hook": ("pass a hook's JSON from standard input to the daemon", "hook --agent codex < event.json"),
        "mcp": ("serve the project's memory as MCP tools on standard input", "mcp"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
FOR_A_PROJECT = COMMANDS.keys() - {*GROUPS["set-up"], "standup", "hook"} | {"doctor"}


def overview() -> str:
    parts = ["usage: recall COMMAND [options]", "Project memory for coding agents, kept on this machine."]
    for title, group in GROUPS.items():
        parts.append("\n".join([f"{title}:", *(f"  {name:<11}{entry[0]}" for name, entry in group.items())]))
    parts.append("To begin: `recall install`, then `recall import --all`.")
    return "\n\n".join(parts) + "\n`recall COMMAND --help` gives options and examples; `recall -V`, the version."


def examples(name: str) -> str:
    return "examples:\n" + "\n".join(f"  recall {example}" for example in COMMANDS[name][1:])
