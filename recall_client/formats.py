"""Formats answers as plain text, where several commands or the MCP tools need the same."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from recall_client import results

NOTHING_YET = "Nothing is remembered of this project yet. `recall import` brings in its past sessions."
NO_SESSION = "No session matches. `recall import` brings in past sessions."
PAUSED = "Paused: nothing said in this project is kept until you unpause."
RESTORABLE = "turns are missing from history.md: `recall restore` brings them back"

_NOTES = "notes"  # In the history, the notes and corrections stand under this name as a session does under its id.


def escape_newlines(text: str) -> str:
    """Escape the line breaks in a name or path, so that it cannot imitate a line of output."""
    return text.replace("\n", "\\n")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sessions_and_notes(names: Sequence[str], shown: int = 0) -> str:
    """Return a phrase such as "2 sessions and your notes", with the ids of the first `shown` sessions."""
    ids = [name[:8] for name in names if name != _NOTES]
    phrase = count(len(ids), "session")
    if ids and shown:
        phrase += f" ({', '.join(ids[:shown])}{', …' if len(ids) > shown else ''})"
    if _NOTES not in names:
        return phrase
    return f"{phrase} and your notes" if ids else "your notes"


def size(number: int) -> str:
    return f"{number / 1e6:,.0f} MB" if number >= 1e7 else f"{number / 1e3:,.0f} kB" if number >= 1e4 else f"{number} B"


def moment(iso: str) -> str:
    from recall_client import dates  # Not needed, and so not loaded, until there is a time to show.

    return dates.local(iso)


def shortened(text: str, limit: int, notice: str, *, keep_end: bool) -> str:
    """Cut text that is longer than `limit` UTF-16 units, and put `notice` where the rest was."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return text
    if keep_end:
        return f"{notice}\n…{units[-2 * limit :].decode('utf-16-le', 'ignore')}"
    return f"{units[: 2 * limit].decode('utf-16-le', 'ignore')}…\n{notice}"


def problems(state: results.ProjectStatus) -> list[str]:
    found = [state["last_error"], *state["config_errors"], RESTORABLE if state["restorable"] else None]
    return [problem for problem in found if problem]


def log(result: results.Log) -> str:
    from recall_client import dates

    text = dates.localized_log(result["text"])
    if not result["omitted"]:
        return text
    left_out = count(result["omitted"], "older session")
    return f"Left out for size: {left_out}. Reach them with --until DATE or --session ID.\n\n{text}"


def hit_list(found: list[results.Hit], *, projects: bool, sessions: bool) -> str:
    """Format search results. With `sessions`, each has the id that its agent's own resume takes."""
    blocks = []
    for hit in found:
        lines = ["  ".join(filter(None, [hit["id"], moment(hit["date"]), hit["kind"], hit["branch"]]))]
        if hit["agent"] and sessions:
            lines.append(f"{hit['agent']} session {hit['agent_session']}")
        elif hit["agent"]:
            lines[0] += f"  {hit['agent']}"
        lines += [hit["project"]] if projects else []
        if hit["overruled_by"]:
            lines.append(f"Overruled by the user in the next turn: «{hit['overruled_by']}»")
        blocks.append("\n".join([*map(escape_newlines, lines), indented(hit["text"])]))
    return "\n\n".join(blocks)


def log_hint(command: str) -> str:
    return f"`{command}` opens the turn around a result."


def pinned(note: results.Note) -> str:
    return f"Pinned as {note['id']}:\n{indented(note['text'])}"


def dismissed(item: results.Item) -> str:
    return f"Dismissed:\n{indented(item['text'])}\n`recall dismiss --undo {item['id']}` brings it back."


def skipped(reasons: dict[str, int]) -> str:
    return "transcript lines skipped: " + ", ".join(f"{number:,} {why}" for why, number in reasons.items() if number)


def indented(text: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in text.strip().split("\n"))
