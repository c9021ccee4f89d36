"""`recall sessions` and `recall standup`: what was done, from the projects' overviews."""

import heapq
from collections.abc import Mapping
from pathlib import Path

from recall_client import results
from recalld.clients.adapter import native_id
from recalld.commands.correcting import item_result
from recalld.events import in_project
from recalld.handoff import episodes
from recalld.history.render import iso
from recalld.storage.overview_cache import Overview, Summary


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


def commit_result(commit: episodes.Commit) -> results.Commit:
    return results.Commit(sha=commit.sha, date=iso(commit.at), subject=commit.subject)
