"""`recall sessions` and `recall standup`: what was done, from the projects' overviews."""

import heapq
from collections.abc import Mapping
from pathlib import Path

from recall_client import results
from recalld.commands import overviews
from recalld.commands.conversions import commit_result, session_result, work_result
from recalld.commands.request import Caller, Count, Seconds, milliseconds, operation
from recalld.commands.todo import open_work_of
from recalld.events import in_project
from recalld.handoff.episodes import Episode
from recalld.project.registry import ProjectRegistry
from recalld.storage.overview_cache import Overview, Summary
from recalld.tasks import in_thread
from recalld.text.json import FilePath


@operation
async def sessions(
    caller: Caller, project: FilePath, all: bool = False, since: Seconds = 0, until: Seconds = 0, limit: Count = 0
) -> list[results.Session]:
    start, end = milliseconds(since), milliseconds(until)
    if all:
        by_root = await overviews.of_all(caller.projects, start)
    else:
        async with caller.open(project) as call:
            by_root = {call.project.root: await overviews.of_one(call.project)}
    return await in_thread(_latest, by_root, start, end, limit)


def _latest(by_root: Mapping[Path, Overview], since: int, until: int, limit: int) -> list[results.Session]:
    """Return the latest `limit` sessions that were at work in the period, or with 0 all of them, oldest first."""
    found = [
        (root, each)
        for root, overview in by_root.items()
        for each in overview.values()
        if each.end >= max(since, 1) and (not until or each.start < until)
    ]
    latest = heapq.nlargest(limit or len(found), found, key=lambda pair: (pair[1].end, pair[1].session))
    return [session_result(root, each) for root, each in reversed(latest)]


@operation
async def standup(caller: Caller, since: Seconds, limit: Count = 0) -> list[results.Activity]:
    by_root = await overviews.of_all(caller.projects, milliseconds(since), with_episodes=True)
    return await activities_of(caller.projects, by_root, milliseconds(since), limit)


async def activities_of(
    projects: ProjectRegistry, by_root: Mapping[Path, Overview], since: int, limit: int = 0
) -> list[results.Activity]:
    """Return the work and the open items of each project that has had work since then, the most recent first.

    With a `limit`, the projects share that many sessions whose work is listed, and each has at least one.
    """
    activities = await in_thread(_activities, by_root, since, limit)
    open_work = await open_work_of(projects, [Path(activity["project"]) for activity in activities])
    for activity in activities:
        activity["open"] = open_work.get(Path(activity["project"]), [])
    return activities


def _activities(by_root: Mapping[Path, Overview], since: int, limit: int) -> list[results.Activity]:
    since, found = max(since, 1), []
    busy = {root: view for root, view in by_root.items() if any(s.end >= since for s in view.values())}
    for root, overview in busy.items():
        active = sorted((each for each in overview.values() if each.end >= since), key=lambda s: s.end)
        work = [(each, _work_since(each, since)) for each in active]
        commits = [commit for _, its in work for one in its for commit in one.commits if commit.at >= since]
        if limit:
            work = heapq.nlargest(max(limit // len(busy), 1), work, key=lambda pair: _prominence(pair[1]))
        listed = sorted(((each, one) for each, its in work for one in its), key=lambda pair: pair[1].start)
        activity = results.Activity(
            project=str(root),
            sessions=len(active),
            branches=list(dict.fromkeys(each.branch for each in reversed(active) if each.branch)),
            work=[work_result(each, one) for each, one in listed],
            commits=[commit_result(commit) for commit in sorted(commits, key=lambda commit: commit.at)],
            open=[],
        )
        found.append((active[-1].end, activity))
    return [activity for _, activity in sorted(found, key=lambda pair: -pair[0])]


def _work_since(summary: Summary, since: int) -> list[Episode]:
    return [one for one in summary.episodes() if one.end >= since and (one.is_clear or one.edits or one.commits)]


def _prominence(work: list[Episode]) -> tuple[bool, int]:
    """Rank a session's work: first whether it changed a file, then when its last request came."""
    return any(in_project(path) for one in work for path in one.edits), work[-1].start if work else 0
