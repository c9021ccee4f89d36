"""Lays out the views for a terminal of a given width: sessions, the stand-up, open work, a file's reasons."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby

from recall_client import dates
from recall_client.formats import count, escape_newlines
from recall_shim.shared import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

_UNTYPED = "(no typed request)"
_SCREEN = 40  # Lines that a stand-up aims at.
STANDUP_SESSIONS = _SCREEN // 3  # The most sessions that a stand-up has room for.
_MOST_ROWS = 6  # Of each kind, for one project of a stand-up.
_AGENT, _BRANCH, _OUTCOME = 8, 12, 11  # The most columns that each takes in a list of sessions.
_STATUS_LABELS = {"todo": "", "next": "Next: ", "earlier": "Left open ", "unfinished": "Unfinished: "}


def sessions(found: Sequence[results.Session], width: int, *, projects: bool) -> str:
    """List sessions, a line each, under the day on which each ended and, with `projects`, its project."""
    agents = min(max(len(each["agent"]) for each in found), _AGENT)
    branches = min(max(_columns(_last_part(each["branch"])) for each in found), _BRANCH + (width - 80) // 4)
    names, blocks = _names([each["project"] for each in found]), []
    for day, that_day in groupby(found, lambda each: dates.day(each["end"])):
        by_project: dict[str, list[str]] = {}
        for each in that_day:
            branch = _padded(_last_part(each["branch"]), branches)
            lead = f"{dates.local(each['end'])[-5:]} {each['id'][:8]:<8} {_padded(each['agent'], agents)} {branch} "
            done = _changes(each["commits"], each["files"]) or each["outcome"] or "no reply"
            line = _asked_and_done(lead, each["request"], done, width)
            by_project.setdefault(each["project"], []).append(line)
        for project, lines in by_project.items():
            blocks.append("\n".join([fitted(f"{day}  {names[project]}" if projects else day, width), *lines]))
    return "\n\n".join(blocks)


def standup(found: Sequence[results.Activity], width: int) -> str:
    """Lay out the stand-up. The more projects there are, the fewer lines each gets, down to its heading alone."""
    most = max(min((_SCREEN // len(found) - 2) // 3, _MOST_ROWS), 1)
    names, blocks = _names([each["project"] for each in found]), []
    for each in found:
        numbers = {"session": each["sessions"], "commit": len(each["commits"]), "open step": len(each["open"])}
        heading = _heading(names[each["project"]], numbers, each["branches"])
        subjects = list(dict.fromkeys(commit["subject"] for commit in each["commits"]))
        commits = [fitted(f"  Commit  {subject}", width) for subject in subjects[-most:]]
        block = [fitted(heading, width), *_asked(each["work"], most, width), *commits]
        block += _open_steps(each["open"][:most], width)
        if len(each["open"]) > most > 1:
            block.append(f"  Open    and {len(each['open']) - most} more, which `recall todo --all` lists")
        blocks.append(block)
    if sum(len(block) + 1 for block in blocks) > _SCREEN * 1.5:
        return "\n".join(block[0] for block in blocks)
    return "\n\n".join("\n".join(block) for block in blocks)


def recent_work(found: Sequence[results.Activity], width: int) -> str:
    """Lay out where the work stands in a few projects, with at most five lines for each."""
    names, blocks = _names([each["project"] for each in found]), []
    for each in found:
        name = names[each["project"]]
        if each["work"]:
            name = f"{dates.day(each['work'][-1]['date'])}  {name}"
        heading = fitted(_heading(name, {"open step": len(each["open"])}, each["branches"]), width)
        blocks.append("\n".join([heading, *_asked(each["work"], 2, width), *_open_steps(each["open"][:2], width)]))
    return "\n\n".join(blocks)


def _heading(name: str, numbers: Mapping[str, int], branches: Sequence[str]) -> str:
    facts = [count(number, noun) for noun, number in numbers.items() if number]
    if branches:
        facts.append(f"on {branches[0]}")
    return f"{name}: {', '.join(facts)}" if facts else name


def _asked(all_work: Sequence[results.Work], most: int, width: int) -> list[str]:
    """Return a line for each of `most` requests, with what was done for it.

    Each session gets one line before any gets a second. Requests that changed a file are preferred, then later ones.
    """
    ranked = sorted(all_work, key=lambda work: (bool(work["files"] or work["commits"]), work["date"]))
    best_of_session = {work["session"]: work for work in ranked}
    ranked.sort(key=lambda work: work is best_of_session[work["session"]])
    lines = []
    for work in sorted(ranked[-most:], key=lambda work: work["date"]):
        done = _changes(len(work["commits"]), len(work["files"])) or work["outcome"]
        lines.append(_asked_and_done("  Asked   ", work["request"], done, width))
    return lines


def _open_steps(items: Sequence[results.OpenItem], width: int) -> list[str]:
    """Return a line for each item. The day and branch that begin an earlier one would leave no room for the step."""
    lines = []
    for item in items:
        text = item["text"].split(": ", 1)[-1] if item["status"] == "earlier" else item["text"]
        lines.append(f"{fitted('  Open    ' + text.removeprefix('Open task: '), width - 9)} [{item['id']}]")
    return lines


def open_work(items: Sequence[results.OpenItem], *, projects: bool) -> str:
    """List open items in full, under their branch and, with `projects`, their project."""
    names = _names([each["project"] for each in items])
    groups: dict[str, list[str]] = {}
    for each in items:
        place = "To-dos" if each["status"] == "todo" else f"On {each['branch']}" if each["branch"] else "On no branch"
        heading = f"{names[each['project']]}: {place}" if projects else place
        text = " ".join(each["text"].removeprefix("To do: ").split())
        groups.setdefault(escape_newlines(heading), []).append(
            f"  - {_STATUS_LABELS[each['status']]}{text} [{each['id']}]"
        )
    return "\n\n".join("\n".join([heading, *lines]) for heading, lines in groups.items())


def why(result: results.Why, width: int, *, more: str = "--limit N shows more", log: str = "`recall log ID`") -> str:
    """Lay out a file's reasons. `more` and `log` tell the reader how to see older requests, and a whole turn."""
    path, commit = escape_newlines(result["path"]), result["commit"]
    if not result["line"]:
        blocks = [f"{path}: {count(len(result['work']) + result['omitted'], 'request')}"] if result["work"] else []
    elif commit:
        made = f"  last changed on {dates.local(commit['date'])} by commit {commit['sha']}"
        blocks = [f"{path}:{result['line']}\n{made}\n{fitted('  ' + commit['subject'], width)}"]
    else:
        blocks = [f"{path}:{result['line']}\n  not committed yet"]
    if not result["work"]:
        return "\n\n".join([*blocks, f"No recorded session edited {'it then' if result['line'] else path}."])
    if result["omitted"]:
        blocks[0] += f"\n({count(result['omitted'], 'older request')} left out; {more}.)"
    for each in result["work"]:
        lines = [fitted("  ".join([each["id"], dates.local(each["date"]), each["agent"], each["branch"]]), width)]
        lines += _paragraph("  Asked:   ", each["request"] or _UNTYPED, width)
        lines += _paragraph("  Outcome: ", each["outcome"], width)
        lines += [fitted(f"  Commit:  {one['subject']}", width) for one in each["commits"][:2]]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, f"{log} opens a request's turn."])


def fitted(text: str, width: int) -> str:
    """Return the text on one line of at most `width` columns, with an ellipsis if it was cut."""
    text = printable(text.replace("\n", " ").replace("\t", " ")).rstrip()
    return text if _columns(text) <= width else _start(text, width - 1).rstrip() + "…"


def _asked_and_done(lead: str, request: str, done: str, width: int) -> str:
    """Fit a request and its outcome into one line. The outcome gets the rest, and at least enough for a count."""
    room = width - _columns(lead) - len(" → ")
    request = fitted(request or _UNTYPED, room - min(_columns(done), max(_OUTCOME, room // 4)))
    return f"{lead}{request} → {fitted(done, room - _columns(request))}" if done else lead + request


def _changes(commits: int, files: int) -> str:
    return count(commits, "commit") if commits else count(files, "file") if files else ""


def _paragraph(label: str, text: str, width: int) -> list[str]:
    """Wrap the text into at most three lines."""
    text, room, lines = printable(text), max(width - len(label), 10), list[str]()
    while text and len(lines) < 2:
        line = _start(text, room)
        if line != text and " " in line[len(line) // 2 :] and text[len(line)] != " ":
            line = line.rpartition(" ")[0]
        lines.append(line)
        text = text[len(line) :].lstrip()
    lines += [fitted(text, room)] if text else []
    return [(" " * len(label) if number else label) + line for number, line in enumerate(lines)]


def _names(roots: Sequence[str]) -> dict[str, str]:
    """Name each project by its folder, or by its path if another has the same folder name."""
    names = {root: os.path.basename(root) for root in roots}
    taken = list(names.values())
    return {root: name if taken.count(name) == 1 else root for root, name in names.items()}


def _last_part(branch: str) -> str:
    return branch.rpartition("/")[2]


def _padded(text: str, width: int) -> str:
    text = fitted(text, width)
    return text + " " * (width - _columns(text))


def _columns(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns_of, text))


def _columns_of(character: str) -> int:
    return 0 if unicodedata.combining(character) else 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _start(text: str, width: int) -> str:
    """Return as much of the text as fits."""
    if text.isascii():
        return text[: max(width, 0)]
    for end, character in enumerate(text):
        if (width := width - _columns_of(character)) < 0:
            return text[:end]
    return text
