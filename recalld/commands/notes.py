"""`recall note`, `dismiss`, `goal` and `fresh`: corrections of the hand-off. Each can be undone."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from recall_client import results
from recall_shim.checkouts import Checkout
from recalld.commands.call import Call
from recalld.commands.conversions import item_result
from recalld.commands.request import Name, operation
from recalld.errors import DaemonError
from recalld.events import Event
from recalld.handoff.corrections import BY_MODEL, DISMISSED, FRESH, GOAL, PINNED, REMOVED, TODO
from recalld.handoff.layout import NEXT_STEPS, Item, short_id
from recalld.history.render import iso
from recalld.project.project import Project
from recalld.storage.corrections import MAX_TEXT, Corrector, checked
from recalld.text.display import one_line

T = TypeVar("T")
Agents = tuple[Name, ...]  # Those in whose shell the command runs.

_SHORTEST_ID = 4
_CANDIDATES = 10


@operation
async def notes(call: Call) -> list[results.Note]:
    await call.digest_all()
    return [_note(note) for note in await call.run(lambda project: project.memory().notes())]


@operation
async def note(call: Call, text: str, by_model: bool = False, inside: Agents = ()) -> results.Note:
    is_models = by_model or await _may_be_run_by_model(call, inside)

    def pin(project: Project, corrector: Corrector) -> Event:
        if not is_models:
            return corrector.pin(_clean(project, text), PINNED)
        project.refuse_if_not_recording()
        return corrector.pin(_clean(project, text, typed=False), BY_MODEL)

    return _note(await _correct(call, pin))


@operation
async def todo(call: Call, text: str, inside: Agents = ()) -> results.Note:
    """Add a to-do. The op `todos` lists the open work."""
    await _refuse_model(call, inside)
    return _note(await _correct(call, lambda project, corrector: corrector.pin(_clean(project, text), TODO)))


@operation
async def reword(call: Call, id: Name, text: str, inside: Agents = ()) -> results.Note:
    """Give a note new words, which are the user's whoever pinned it."""
    await _refuse_model(call, inside)

    def change(project: Project, corrector: Corrector) -> Event:
        pinned, words = _pinned(project, id), _clean(project, text)
        is_unchanged = (pinned.status, pinned.text) == (PINNED, words)
        return pinned if is_unchanged else corrector.record(PINNED, id, words)

    return _note(await _correct(call, change))


@operation
async def unnote(call: Call, id: Name) -> results.Note:
    def remove(project: Project, corrector: Corrector) -> Event:
        pinned = _pinned(project, id)
        corrector.record(REMOVED, id)
        return pinned

    return _note(await _correct(call, remove))


@operation
async def renote(call: Call, id: Name) -> results.Note:
    """Undo the latest rewording or removal of a note."""

    def undo(_: Project, corrector: Corrector) -> Event:
        before = corrector.replaced(id)
        if not before or before.status not in (PINNED, BY_MODEL):
            raise DaemonError(f"no note with the id {id!r} was reworded or removed", "not_found")
        return corrector.record(before.status, id, before.text)

    return _note(await _correct(call, undo))


@operation
async def dismiss(call: Call, text: str) -> results.Item:
    """Take off the hand-off the one item that has this id, or these words."""
    handoff = await call.handoff()
    open_work = await call.run(lambda project: project.open_work(call.checkout))
    items = list({item.key: item for item in (*(handoff.items if handoff else ()), *open_work)}.values())
    item = _only(items, text, "on the hand-off or open; `recall show` and `recall todo` have the ids")
    await _correct(call, lambda _, corrector: corrector.dismiss(item.key))
    return item_result(item)


@operation
async def dismissed(call: Call) -> list[results.Note]:
    await call.handoff()
    found = await call.run(lambda project: _dismissed(project, call.checkout))
    return [_note(event, item.id) for item, event in found.items()]


@operation
async def undismiss(call: Call, text: str) -> results.Note:
    def undo(project: Project, corrector: Corrector) -> Event:
        dismissed = _dismissed(project, call.checkout)
        item = _only(list(dismissed), text, "that was dismissed; `recall dismiss --list` has the ids")
        event = dismissed[item]
        if event.status == DISMISSED:
            corrector.record(REMOVED, event.ref)
        else:
            corrector.record(event.status, event.ref, event.text)
        return event

    return _note(await _correct(call, undo))


@operation
async def goal(call: Call, text: str = "", undo: bool = False, inside: Agents = ()) -> results.Correction:
    """Set the goal, or with `undo` let the sessions decide it again."""
    if undo:
        return await _withdraw(call, GOAL, "you have set no goal")
    await _refuse_model(call, inside)
    event = await _correct(call, lambda project, corrector: corrector.record(GOAL, GOAL, _clean(project, text)))
    return results.Correction(date=iso(event.at), text=event.text)


@operation
async def fresh(call: Call, undo: bool = False) -> results.Correction:
    """Start the hand-off over from now, or with `undo` let it draw on all work again."""
    if undo:
        return await _withdraw(call, FRESH, "the hand-off has not been started over")
    event = await _correct(call, lambda _, corrector: corrector.record(FRESH, FRESH))
    return results.Correction(date=iso(event.at), text="")


def _dismissed(project: Project, checkout: Checkout) -> dict[Item, Event]:
    """Return each dismissed item and its dismissal. An item that the hand-off would no longer show has no text."""
    memory, surroundings = project.memory(), project.surroundings(checkout)
    items = {item.key: item for item in memory.dismissed(surroundings)}
    dismissed = {}
    for event in _corrector(project).dismissed():
        bygone = Item(NEXT_STEPS, "step", event.ref, event.text, event.at, id=short_id(event.ref))
        item = items.get(event.ref, bygone)
        dismissed[item] = replace(event, text=item.text)
    return dismissed


async def _withdraw(call: Call, status: str, otherwise: str) -> results.Correction:
    def remove(project: Project, corrector: Corrector) -> Event:
        if not (event := project.memory().corrections().get(status)):
            raise DaemonError(f"there is nothing to undo: {otherwise}", "not_found")
        corrector.record(REMOVED, status)
        return event

    event = await _correct(call, remove)
    return results.Correction(date=iso(event.at), text=event.text)


async def _may_be_run_by_model(call: Call, inside: Agents) -> bool:
    """Whether one of these agents is in the middle of a turn. Between turns, only the user runs commands in it."""

    def goes_on(project: Project) -> bool:  # No hook tells that a turn was interrupted.
        last_events = (project.store.events(ref.session)[-1:] for ref in project.in_mid_turn() if ref.client in inside)
        return any(not last or last[0].kind != "interrupt" for last in last_events)

    return bool(inside) and await call.run(goes_on)


async def _refuse_model(call: Call, inside: Agents) -> None:
    if await _may_be_run_by_model(call, inside):
        remedy = "An agent can pin a note of its own with `recall note`, or ask the user to run this in a terminal"
        raise DaemonError(f"nothing was stored: this would count as the user's own words. {remedy}", "bad_request")


async def _correct(call: Call, job: Callable[[Project, Corrector], T]) -> T:
    await call.digest_all()
    return await call.change(lambda project: job(project, _corrector(project)))


def _corrector(project: Project) -> Corrector:
    return Corrector(project.store, project.memory().corrections())


def _clean(project: Project, text: str, *, typed: bool = True) -> str:
    text = text[: 100 * MAX_TEXT]  # More is too long either way, and not worth cleaning.
    return checked(project.privacy.clean(text, typed=typed))


def _pinned(project: Project, id: str) -> Event:
    if not (pinned := next((note for note in project.memory().notes() if note.ref == id), None)):
        raise DaemonError(f"no note has the id {id!r}; `recall note --list` shows them", "not_found")
    return pinned


def _only(items: Sequence[Item], text: str, where: str) -> Item:
    """Find an item by its id, by a phrase in it, or by its words. Raises DaemonError unless exactly one matches."""
    words = text[: 10 * MAX_TEXT].casefold().split()
    phrase, folded = " ".join(words), {item: " ".join(item.text.casefold().split()) for item in items}
    id = phrase.strip("[]")
    found = (
        [item for item in items if len(id) >= _SHORTEST_ID and id in (item.id, item.key)]
        or [item for item in items if phrase in folded[item]]
        or [item for item in items if all(word in folded[item] for word in words)]
    )
    if not (words and found):
        raise DaemonError(f"{text[:60]!r} matches nothing {where}", "not_found")
    if len(found) > 1:
        distinct = len({item.id for item in found}) == len(found)
        lines = [f"\n  {item.id if distinct else item.key}  {one_line(item.text, 66)}" for item in found[:_CANDIDATES]]
        raise DaemonError(f"{len(found)} items match; give the id of one:{''.join(lines)}", "bad_request")
    return found[0]


def _note(event: Event, id: str = "") -> results.Note:
    return results.Note(
        id=id or short_id(event.ref), date=iso(event.at), text=event.text, by_model=event.status == BY_MODEL
    )
