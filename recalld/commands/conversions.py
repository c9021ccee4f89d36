"""Converts the daemon's values to the result types that several commands answer with."""

from pathlib import Path

from recall_client import results
from recalld.clients.adapter import native_id
from recalld.events import in_project
from recalld.handoff import episodes
from recalld.handoff.layout import LEFT_OPEN, NEXT_STEPS, UNFINISHED, Item
from recalld.handoff.surroundings import Commit
from recalld.history.render import iso
from recalld.storage.overview_cache import Summary

_OPEN_STATUSES = {NEXT_STEPS: "next", LEFT_OPEN: "earlier", UNFINISHED: "unfinished"}


def item_result(item: Item) -> results.Item:
    return results.Item(id=item.id, kind="step" if item.section.holds_open_work else item.kind, text=item.text)


def open_item_result(root: Path, item: Item) -> results.OpenItem:
    return results.OpenItem(
        **item_result(item),
        status="todo" if item.kind == "todo" else _OPEN_STATUSES[item.section],
        project=str(root),
        branch=item.branch,
        date=iso(item.at) if item.at else None,
    )


def session_result(root: Path, summary: Summary) -> results.Session:
    return results.Session(
        id=summary.session,
        project=str(root),
        agent=summary.client,
        agent_session=native_id(summary.client, summary.session),
        start=iso(summary.start),
        end=iso(summary.end),
        branch=summary.branch,
        request=summary.request,
        outcome=summary.outcome,
        commits=summary.commits,
        files=summary.files,
    )


def work_result(summary: Summary, episode: episodes.Episode) -> results.Work:
    return results.Work(
        id=episode.id,
        session=summary.session,
        agent=summary.client,
        date=iso(episode.start),
        branch=episode.branch,
        request=episode.request,
        outcome=episode.outcome,
        files=list(filter(in_project, episode.edits)),
        commits=[commit_result(commit) for commit in episode.commits],
    )


def commit_result(commit: Commit) -> results.Commit:
    return results.Commit(sha=commit.sha, date=iso(commit.at), subject=commit.subject)
