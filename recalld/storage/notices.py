"""What the next session start tells the user about the stored files."""

from recalld.storage.state_dir import ProjectRecord, StateDir

_LOSS = "turns have vanished from this project's history; `recall restore` brings them back within 30 days."
_FOREIGN = (
    "this machine has not seen this project's memory before, so its notes, standing instructions, pauses and"
    " forgotten texts are not used."
    " If it is yours, run `recall adopt`."
)


def pending_notices(record: ProjectRecord) -> list[str]:
    """Return the notices that are due. Touches no file."""
    notices = []
    if record.lost_at and not record.loss_told:
        notices.append(_LOSS)
    if record.unadopted:
        notices.append(_FOREIGN)
    return notices + record.notices


def take_notices(state: StateDir) -> list[str]:
    """Return the notices that are due, and record that they were said. The one about `adopt` is due every time."""
    notices = pending_notices(state.record)
    state.record.loss_told, state.record.notices = bool(state.record.lost_at), []
    state.save()
    return notices
