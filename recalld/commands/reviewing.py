"""`recall sessions` and `recall standup`: what was done, from the projects' overviews."""

import heapq
from collections.abc import Mapping
from pathlib import Path

from recall_client import results
from recalld.commands.conversions import commit_result, item_result, session_result, work_result
from recalld.storage.overview_cache import Overview


def sessions(overviews: Mapping[Path, Overview], since: int, until: int, limit: int) -> list[results.Session]:
    """Return the latest `limit` sessions that were at work in the period, or with 0 all of them, oldest first."""
    found = [
        (root, each)
        for root, overview in overviews.items()
        for each in overview.sessions.values()
        if each.end >= max(since, 1) and (not until or each.start < until)
    ]
    latest = heapq.nlargest(limit or len(found), found, key=lambda pair: (pair[1].end, pair[1].session))
    return [session_result(root, each) for root, each in reversed(latest)]


def standup(overviews: Mapping[Path, Overview], since: int) -> list[results.Activity]:
    """Return the work of each project that has had any since then, the most recent first."""
    found = []
    for root, overview in overviews.items():
        active = sorted((each for each in overview.sessions.values() if each.end >= max(since, 1)), key=lambda s: s.end)
        if not active:
            continue
        work = [(each, episode) for each in active for episode in each.episodes() if episode.end >= since]
        work.sort(key=lambda pair: pair[1].start)
        commits = [commit for _, episode in work for commit in episode.commits if commit.at >= since]
        activity = results.Activity(
            project=str(root),
            sessions=len(active),
            branches=list(dict.fromkeys(each.branch for each in reversed(active) if each.branch)),
            work=[work_result(each, one) for each, one in work if one.is_clear or one.edits or one.commits],
            commits=[commit_result(commit) for commit in sorted(commits, key=lambda commit: commit.at)],
            open=[item_result(item) for item in overview.steps or ()],
        )
        found.append((active[-1].end, activity))
    return [activity for _, activity in sorted(found, key=lambda pair: -pair[0])]
