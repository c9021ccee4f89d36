"""Keeps what is known of a session up to date with its hooks."""

import os
from pathlib import Path

from msgspec.structs import replace

from recall_shim.shared import Stamp, stamp
from recalld import clock
from recalld.clients.adapter import HookEvent, SessionRef
from recalld.clients.registry import adapter_for
from recalld.intake import off
from recalld.stamps import modified_ns


def joined(ref: SessionRef, hook: HookEvent) -> SessionRef:
    """Return the ref of a session that Recall begins to follow at this hook, with a mark where its past ends."""
    has_a_past = hook.kind == "prompt" or (hook.kind == "start" and hook.source != "startup")
    if not has_a_past:
        return ref
    position = adapter_for(ref.client).position(replace(ref, path=hook.path))
    is_fork = not position and hook.source in ("fork", "resume")
    return replace(ref, joined_at=position, forked_at=clock.now() if is_fork else 0)


def after_hook(known: SessionRef, hook: HookEvent, pause: tuple[int, int] | None = None) -> SessionRef:
    """Return a session's ref after a hook. For a spooled hook that came during a pause, `pause` has its times."""
    if hook.path != known.path and (os.path.exists(hook.path) or not os.path.exists(known.path)):
        known = replace(known, path=hook.path)  # The transcript has moved. A resume can name one that is not there.
    if hook.directory != known.directory and not os.path.isdir(known.root or known.directory):
        known = replace(known, directory=hook.directory, root="", top="")  # The project has moved.
    if hook.kind == "end":
        known = replace(known, ended=clock.now())
    elif hook.kind != "stop" and not pause:
        # A Stop or a spooled hook can arrive after the end. Any other hook shows that the session was resumed.
        known = replace(known, ended=0)
    return replace(
        known,
        answered=known.answered or hook.kind == "stop",
        started=known.started or hook.kind == "start",
        working=hook.kind == "prompt" or (known.working and hook.kind not in ("stop", "end")),
        pauses=tuple(dict([*known.pauses, pause] if pause else known.pauses).items()),
    )


def with_capture_state(home: Path, ref: SessionRef, hook: HookEvent, *, capture: bool, marker: Stamp) -> SessionRef:
    """Note whether a live hook found capture off or paused, since that may be over when the session is read.

    `capture` is the project's setting, and `marker` the stamp of its pause marker. Raises OSError.
    """
    off.note_hook(home, ref, hook, capture=capture)
    adapter = adapter_for(ref.client)
    if hook.kind == "start":
        return ref if ref.hidden_to else replace(ref, shown_to=adapter.position(ref))
    if marker and any(modified_ns(stamp(path)) >= modified_ns(marker) for path in adapter.watch_paths(ref)):
        return replace(ref, hidden_to=adapter.position(ref))
    return ref
