"""What the command line says about writing and merging exports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from recall_client import formats
from recall_client.formats import count, escape_newlines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_client import results

_KEEP_PRIVATE = "It holds your conversations, unencrypted: keep it out of git."
_SESSIONS_NAMED = 5


def exported(result: results.Exported) -> str:
    path, size = escape_newlines(result["path"]), formats.size(result["bytes"])
    lines = [
        f"Wrote {path}: {count(result['sessions'], 'session')}, {size}.",
        "On the other machine, run `recall import FILE` in the project's folder.",
        _KEEP_PRIVATE,
    ]
    return "\n".join(lines + [f"note: {remark}" for remark in _remarks(result)])


def exported_all(result: results.ExportedAll, folder: str) -> str:
    projects = result["projects"]
    lines = [f"{count(each['sessions'], 'session'):>14}  {root}" for root, each in projects.items()]
    if projects:
        size = formats.size(sum(each["bytes"] for each in projects.values()))
        lines.append(f"Wrote {count(len(projects), 'project')} to {folder}: {size}.")
        lines += ["On the other machine, run `recall import FOLDER`.", _KEEP_PRIVATE]
    elif not result["failed"]:
        lines.append("There is nothing to export: no project has a memory yet.")
    lines += [f"note: in {root}, {remark}" for root, each in projects.items() for remark in _remarks(each)]
    lines += [f"note: skipped {root}: {why}" for root, why in result["skipped"].items()]
    return "\n".join(map(escape_newlines, lines))


def merged(result: results.Merged, project: str = "") -> str:
    changes = []
    if result["events"]:
        changes.append(f"added {count(result['events'], 'item')} to {count(result['sessions'], 'session')}")
    if notes := result["notes"]:
        changes.append("added 1 note or correction" if notes == 1 else f"added {notes} notes or corrections")
    if result["forgotten"]:
        changes.append(f"forgot {count(result['forgotten'], 'thing')} that you had forgotten there")
    if erased := result["erased_events"]:
        changes.append(f"erased {count(sum(erased.values()), 'item')} of {_sessions(list(erased))}")
    if erased := result["erased_texts"]:
        changes.append(
            f"erased a forgotten text from {count(sum(erased.values()), 'place')} in {_sessions(list(erased))}"
        )
    path = result["path"]
    if changes:
        lines = [f"Merged {path} into {project}:" if project else f"Merged {path}:", *(f"  {text}" for text in changes)]
    else:
        lines = [] if result["unconfirmed"] else [f"Nothing new in {path}."]
    if result["deleted"]:
        lines.append(deleted(result["deleted"]))
    return "\n".join(map(escape_newlines, lines))


def merged_all(result: results.MergedAll) -> str:
    lines = [merged(each, root) for root, merges in result["projects"].items() for each in merges]
    return "\n".join(
        lines + [escape_newlines(f"note: skipped {path}: {why}") for path, why in result["skipped"].items()]
    )


def deleted(number: int) -> str:
    return f"note: left out {count(number, 'item')} that you had deleted from history.md; --undelete brings them back"


def forget_all_warning(waiting: Sequence[results.Merged]) -> str:
    lines = [f"{each['path']} would erase {_sessions(each['unconfirmed'])} here." for each in waiting]
    lines.append("The other machine ran `recall forget --all`, or forgot sessions with Recall 0.3.0 or older.")
    return "\n".join(map(escape_newlines, lines))


def failures(failed: Mapping[str, str]) -> list[str]:
    return [error if name in error else f"{name}: {error}" for name, error in failed.items()]


def _remarks(result: results.Exported) -> list[str]:
    remarks = []
    if result["unadopted"]:
        remarks.append("left out what came from elsewhere; if it is yours, `recall adopt` first")
    if result["restorable"]:
        remarks.append("the export includes turns that the history has lost; `recall restore` brings them back here")
    return remarks


def _sessions(names: Sequence[str]) -> str:
    return formats.sessions_and_notes(names, _SESSIONS_NAMED)
