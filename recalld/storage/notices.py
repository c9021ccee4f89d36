"""What the next session start tells the user about the stored files."""

from recalld.storage.state_dir import ProjectRecord, StateDir


def pending_notices(record: ProjectRecord) -> list[str]:
    """The notices that are due. Touches no file."""
    return ["this project's history has vanished; `recall restore` brings it back."] * (
        bool(record.lost_at) and not record.loss_told
    )


def take_notices(state: StateDir) -> list[str]:
    """Return the notices that are due, and record that those which are said once have been."""
    notices = pending_notices(state.record)
    state.record.loss_told = True
    state.save()
    return notices
