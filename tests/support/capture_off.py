"""Sessions and hooks for a `BareProject`, in which all that must stay out says "Hidden"."""

from recall_shim import off
from recalld.clients.adapter import SessionRef
from tests.clients.contract import some_id
from tests.support.transcripts import Transcript


def new_session(project, **options):
    return Transcript(project.root.parent / f"{some_id()}.jsonl", cwd=project.root, **options)


def ref(session):
    return SessionRef(str(session.path), session.session, session.cwd)


def hook(project, session, event, *, on=False, **fields):
    payload = {"hook_event_name": event, "session_id": session.session, "transcript_path": str(session.path), **fields}
    if on:
        return off.note_unanswered(str(project.home), session.cwd, payload)
    return off.note_off(str(project.home), payload | {"prompt": "Hidden"})


def prompts(project):
    assert "Hidden" not in str(project.texts())
    return [event.text for event in project.events() if event.opens_turn]
