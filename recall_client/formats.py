"""Formats the daemon's answers as plain text, for the command line and the MCP tools."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

NOTHING_YET = "Nothing is remembered of this project yet. `recall import` brings in its past sessions."
NO_SESSION = "No session matches. `recall import` brings in past sessions."
PAUSED = "Paused: nothing said in this project is kept until you unpause."
UNPAUSED = "Recording again. What was said during the pause stays out."
FRESH = (
    "The hand-off starts over with only the standing instructions.\n"
    "Recording and search go on; `recall fresh --undo` brings the rest back."
)
UNFRESH = "The hand-off draws on all earlier work again."
RESTORABLE = "turns are missing from history.md: `recall restore` brings them back"


def one_line(text: str) -> str:
    """Escape the line breaks in a name or path, so that it cannot imitate a line of output."""
    return text.replace("\n", "\\n")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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


def duration(seconds: float) -> str:
    for length, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= length:
            return count(int(seconds // length), unit)
    return count(int(seconds), "second")


def status(daemon: results.Status) -> str:
    facts = f"pid {daemon['pid']}, up {duration(daemon['uptime'])}, {size(daemon['memory'])}"
    lines = [f"Recall {daemon['version']} is running: {facts}"]
    if daemon["spooled"]:
        lines.append(f"  {count(daemon['spooled'], 'event')} waiting in the spool")
    lines += [f"  error: {one_line(error)}" for error in daemon["config_errors"]]
    projects = [project(each) for each in daemon["projects"]]
    return "\n\n".join(["\n".join(lines), *(projects or ["No project yet: the first prompt in one adds it."])])


def project(state: results.ProjectStatus) -> str:
    facts = [
        count(state["sessions"], "session"),
        f"last write {moment(state['last_write'])}" if state["last_write"] else "nothing written yet",
        f"{size(state['pending'])} pending" if state["pending"] else "nothing pending",
    ]
    lines = [state["root"], f"  {', '.join(facts)}"]
    if state["paused"]:
        lines.append("  note: paused until `recall unpause`")
    if any(state["skipped"].values()):
        lines.append(f"  {_skipped(state['skipped'])}")
    lines += [f"  error: {error}" for error in problems(state)]
    return "\n".join(map(one_line, lines))


def problems(state: results.ProjectStatus) -> list[str]:
    found = [state["last_error"], *state["config_errors"], RESTORABLE if state["restorable"] else None]
    return [problem for problem in found if problem]


def saved(state: results.ProjectStatus) -> str:
    if state["directory"] and state["sessions"]:
        lines = [f"Saved: {count(state['sessions'], 'session')} in {state['directory']}"]
    else:
        lines = ["Nothing to save yet."]
    lines += [PAUSED] if state["paused"] else []
    return "\n".join(map(one_line, lines + [f"note: {problem}" for problem in problems(state)]))


def log(result: results.Log) -> str:
    from recall_client import dates

    text = dates.localized_log(result["text"])
    if not result["omitted"]:
        return text
    left_out = count(result["omitted"], "older session")
    return f"Left out for size: {left_out}. Reach them with --until DATE or --session ID.\n\n{text}"


def hits(found: list[results.Hit], *, projects: bool) -> str:
    if not found:
        return "Nothing matches." if projects else "Nothing matches in this project; --all searches every project."
    hint = log_hint("recall log ID --project DIR" if projects else "recall log ID")
    return f"{hit_list(found, projects=projects, sessions=True)}\n\n{hint}"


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
        blocks.append("\n".join([*map(one_line, lines), indented(hit["text"])]))
    return "\n\n".join(blocks)


def log_hint(command: str) -> str:
    return f"`{command}` opens the turn around a result."


def notes(listed: list[results.Note]) -> str:
    by_model = "  pinned by the model"
    return "\n".join(
        f"{note['id']}  {moment(note['date'])}{by_model * note['by_model']}\n{indented(note['text'])}"
        for note in listed
    )


def dismissals(listed: list[results.Note]) -> str:
    lines = [notes([each for each in listed if each["text"]])]
    if past := sum(not each["text"] for each in listed):
        lines.append(f"{count(past, 'dismissed item')} would not be on this hand-off in any case.")
    return "\n".join(filter(None, lines)) or "Nothing was dismissed."


def pinned(note: results.Note) -> str:
    return f"Pinned as {note['id']}:\n{indented(note['text'])}"


def unpinned(note: results.Note) -> str:
    return f"Unpinned:\n{indented(note['text'])}\n`recall note --undo {note['id']}` brings it back."


def dismissed(item: results.Item) -> str:
    return f"Dismissed:\n{indented(item['text'])}\n`recall dismiss --undo {item['id']}` brings it back."


def imported(result: results.Imported) -> str:
    transcripts = count(result["transcripts"], "transcript")
    if result["events"]:
        lines = [f"Imported {count(result['sessions'], 'session')} from {transcripts}. `recall show` has the hand-off."]
    elif result["transcripts"]:
        lines = [f"Nothing new in {transcripts}."]
    else:
        lines = [] if result["errors"] or "merged" in result else ["No agent has a session of this project."]
    lines[:0] = map(_merged, result.get("merged", ()))
    lines += [f"  {_skipped(result['skipped'])}"] if any(result["skipped"].values()) else []
    lines += [f"note: {RESTORABLE}"] if result["restorable"] else []
    return "\n".join(lines)


def _merged(result: results.Merged) -> str:
    news = [
        (result["events"], f"added {count(result['events'], 'item')} to {count(result['sessions'], 'session')}"),
        (result["notes"], f"added {count(result['notes'], 'note')} or correction{'s' * (result['notes'] > 1)}"),
        (result["forgotten"], f"forgot {count(result['forgotten'], 'thing')} that you had forgotten there"),
    ]
    lines, path = [f"  {text}" for number, text in news if number], one_line(result["path"])
    return "\n".join([f"Merged {path}:", *lines]) if lines else f"Nothing new in {path}."


def exported(result: results.Exported) -> str:
    lines = [
        f"Wrote {one_line(result['path'])}: {count(result['sessions'], 'session')}, {size(result['bytes'])}.",
        "On the other machine, run `recall import FILE` in the project's folder.",
        "It holds your conversations, unencrypted: keep it out of git.",
    ]
    left_out = "note: left out what came from elsewhere; if it is yours, `recall adopt` first"
    return "\n".join(lines + [left_out] * result["unadopted"])


def imported_all(result: results.ImportedAll) -> str:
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
        lines += [f"note: in {root}, {_skipped(each['skipped'])}"] if any(each["skipped"].values()) else []
        lines += [f"note: in {root}, {RESTORABLE}"] if each["restorable"] else []
    if result["unplaced"]:
        lines.append(
            f"note: left out {count(result['unplaced'], 'session')} whose folder is gone, excluded or no project"
        )
    return "\n".join(map(one_line, lines))


def forget_preview(result: results.Forgotten, *, text: bool) -> str:
    lines = [f"This would erase {_extent(result, text)}{':' if result['preview'] else '.'}"]
    return "\n".join(lines + [f"  {one_line(line)}" for line in result["preview"]])


def forgotten(result: results.Forgotten, *, text: bool) -> str:
    lines = [f"Erased {_extent(result, text)}." if result["matches"] else "Nothing in the history matches."]
    if result["copies"]:
        lines += ["Recall cannot erase these, which may hold it:", *(f"  {one_line(c)}" for c in result["copies"])]
    return "\n".join(lines)


def _extent(result: results.Forgotten, text: bool) -> str:
    return (
        f"{count(result['matches'], 'occurrence' if text else 'item')} in {count(len(result['sessions']), 'session')}"
    )


def _skipped(skipped: dict[str, int]) -> str:
    return "transcript lines skipped: " + ", ".join(f"{number:,} {why}" for why, number in skipped.items() if number)


def indented(text: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in text.strip().split("\n"))
