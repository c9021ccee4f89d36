"""What `recall status` says about a project's files."""

from recall_client.results import ProjectStatus
from recalld.history.render import iso
from recalld.project.project import Project
from recalld.storage.journal import HISTORY
from recalld.storage.state_dir import ProjectRecord


def status_of(project: Project | None, facts: ProjectRecord) -> ProjectStatus:
    """Without a `project`, it is what the daemon last knew. The worker adds what only it knows."""
    if project:
        store = project.store
        history = store.place.own.stamp(HISTORY)
        facts.sessions, facts.paused = store.catalog.sessions, bool(store.ledger.open_pause)
        facts.written = history[2] // 1_000_000 if history else 0
    return ProjectStatus(
        root=facts.root,
        directory=facts.directory if facts.project else None,
        sessions=facts.sessions,
        pending=0,
        last_write=iso(facts.written) if facts.written else None,
        last_error=None,
        config_errors=[],
        paused=facts.paused,
        restorable=project.state.restorable if project else bool(facts.lost_at),
        skipped={},
    )
