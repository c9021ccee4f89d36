"""Decides whether a first prompt returns to earlier work, and finds the messages that tell how that work went.

The passage that matches a request best is usually the old request itself, which says nothing new. So the match mainly
picks sessions; within them, messages are chosen by their role.
"""

import math
import re

import numpy as np

from recalld.events import NOTES
from recalld.history.subjects import EVERYDAY
from recalld.search.index_file import IndexFile
from recalld.search.match import Match, best
from recalld.search.messages import Message, read_messages
from recalld.search.passages import REQUESTS, Kind, by_kind
from recalld.search.table import Floats, Ints
from recalld.text.terms import terms
from recalld.text.words import HAN, HIRAGANA

_LONGEST_PROMPT = 2000  # Characters.
_DOCUMENT = re.compile(r"\A# |[/@][\w.-]{1,200}\.md\b", re.ASCII)  # A title, or the path of a Markdown file.
_NO_SUBJECT = re.compile(
    r"https?://[!-~]+"  # A link's words would match the links to every other issue of the project.
    r"|(?<![!-~])(?:@|[!-.0-~]*/)[!-~]*/(?=[!-.0-~])"  # A path's folders would match every file near it.
    f"|[{HIRAGANA}]+"  # These letters mostly spell Japanese grammar.
)
_IDEOGRAPH = re.compile(f"[{HAN}]")
_TERMS = 24  # The most terms of a prompt that are looked up.
_LEAST_MATCH = 0.2  # A passage with a lower score does not count as matching.
_LEADERS = 400  # This many of the best-matching passages pick the sessions.
_PHRASED = 20  # This many of those are read, to see whether they have the prompt's word order.
_SPECIFIC = 3.5  # A prompt fully names a subject once its terms are together as rare as this many unique words.
_ENOUGH = 3.0  # The evidence needed to say anything.
_WHOLE_SUBJECT = 1.5  # The evidence given by one turn that has every word of the subject.
_SESSIONS, _MESSAGES, _FILES = 2, 20, 4  # The most that are quoted from, or named.
_LEAST_SHARE = 0.6  # A session is used if its score is at least this share of the best session's.
_NEARLY_BEST_TURN, _NEARLY_BEST_MESSAGE = 0.7, 0.8  # Shares of the best one's match.
_MATCHING = by_kind(1, dict.fromkeys((Kind.COMMAND, Kind.ERROR, Kind.EDIT, Kind.SUMMARY, Kind.PASTE), 0.5))
_ASKING = by_kind(0, dict.fromkeys(REQUESTS, 1))

# A message's worth is a sum of these weights, each times what it is named for. One more point makes a message e times
# as likely to hold a fact that the new session needs.
_SESSION_MATCH = 4.3  # How well its session matches the prompt.
_REQUEST_MATCH = 3.0  # How well one of the session's requests does.
_OWN_MATCH = 0.9  # How well the message itself does.
_LONG_SESSION = -0.65  # The logarithm of the session's length.
_LATER_TURNS = -0.3  # The logarithm of the number of turns from its own to the session's end.
_EDITS = 0.25  # The logarithm of the number of files that its turn edited.
_WHERE = 2.5  # For the list of edited files, on top of the best turn's worth.
_ROLES = by_kind(-np.inf, {Kind.PROMPT: 0, Kind.REPLY: 0, Kind.COMMIT: -0.4, Kind.PLAN: -2.5, Kind.SUMMARY: -2.5})


def subject_of(file: IndexFile, prompt: str) -> Match | None:
    """Match the history against the words that say what a prompt is about.

    Returns None if there are none, or if the prompt brings its own background: a log, a plan or a document.
    """
    if len(prompt) > _LONGEST_PROMPT or _DOCUMENT.search(prompt):
        return None
    asked = terms(_NO_SUBJECT.sub(" ", prompt))
    everyday = EVERYDAY.union(*map(terms, _IDEOGRAPH.findall(prompt)))  # Only in pairs do they name a subject.
    if not len(file.table) or everyday.issuperset(asked):
        return None
    return Match(file, asked, _TERMS, everyday=everyday)


def related_messages(file: IndexFile, match: Match, session: str) -> dict[Message, float]:
    """Return the messages of other sessions that may tell of the subject, each with its worth; often none."""
    table = file.table
    shown = [number for name in (session, NOTES) if (number := file.session_number(name)) is not None]
    numbers = np.flatnonzero((match.passages > _LEAST_MATCH) & (table.kind != Kind.HIDDEN))
    numbers = numbers[~np.isin(table.turn_session.take(table.turn.take(numbers)), shown)]
    leaders = numbers[best(table.at[numbers], match.passages[numbers] + match.turns[table.turn[numbers]], _LEADERS)]
    if not len(leaders) or not _returns_to_earlier_work(file, match, leaders):
        return {}
    turns, worth = _turn_worth(file, match, leaders)
    messages = _best_messages(file, match, turns, worth)
    if edited := _edited_files(file, match, turns):
        messages[edited] = worth.max() + _WHERE
    return messages


def _returns_to_earlier_work(file: IndexFile, match: Match, leaders: Ints) -> bool:
    """Whether the prompt names a subject, and most of it stands in one place or in the same word order.

    Words that the history lacks count as the rarest, so a new subject fails. So does a chore ("commit and push"),
    however often it was asked for.
    """
    turn = file.table.turn.item(leaders[0])
    together = match.passages.item(leaders[0]) + match.turns.item(turn)
    if match.holds_subject(turn):
        together += _WHOLE_SUBJECT
    missing = _ENOUGH / math.sqrt(min(match.specificity, _SPECIFIC)) - together
    if not 0 < missing <= 1:  # Word order adds a share from 0 to 1, so the passages need not be read.
        return missing <= 0
    passages = file.scan(leaders[file.table.distinct(leaders)[:_PHRASED]])
    return match.share({term for _, passage in passages for term in match.phrased(terms(passage.text))}) >= missing


def _turn_worth(file: IndexFile, match: Match, leaders: Ints) -> tuple[Ints, Floats]:
    """Return the turns of the best-matching sessions, and the worth of each."""
    table = file.table
    own_scores, kinds, turns = match.passages[leaders], table.kind[leaders], table.turn[leaders]
    sessions = table.turn_session[turns]
    scores = own_scores * _MATCHING[kinds] + match.turns[turns] + 0.5 * match.sessions()[sessions]
    scores /= scores.max()
    order = best(table.at[leaders], scores, len(scores))
    firsts = order[np.sort(np.unique(sessions[order], return_index=True)[1])[:_SESSIONS]]  # Each session's best.
    found, worth = [], []
    for first in firsts[scores[firsts] >= _LEAST_SHARE]:
        session = sessions[first]
        found.append(own := np.flatnonzero(table.turn_session == session))
        worth.append(
            _SESSION_MATCH * scores[first]
            + _REQUEST_MATCH * (own_scores * _ASKING[kinds])[sessions == session].max()
            + _LONG_SESSION * math.log(table.session_length[session])
            + _LATER_TURNS * np.log(np.arange(len(own), 0, -1))
        )
    return np.concatenate(found), np.concatenate(worth)


def _best_messages(file: IndexFile, match: Match, turns: Ints, turn_worth: Floats) -> dict[Message, float]:
    """Read the best messages of these turns. A reply counts if it closes its turn, or matches very well."""
    table = file.table
    numbers = table.in_turns(turns)
    at, kinds = table.at[numbers], table.kind[numbers]
    in_turn = np.cumsum(np.diff(table.turn[numbers], prepend=turns[0]) != 0)  # Each passage's position in `turns`.
    turn_worth = turn_worth + _EDITS * np.log1p(np.bincount(in_turn[kinds == Kind.EDIT], minlength=len(turns)))
    starts = np.flatnonzero(np.append(True, (at[1:] != at[:-1]) | (kinds[1:] != kinds[:-1])))  # Of messages.
    firsts, kinds, in_turn = numbers[starts], kinds[starts], in_turn[starts]
    own_match = np.maximum.reduceat(match.passages[numbers], starts)
    worth = turn_worth[in_turn] + _ROLES[kinds] + _OWN_MATCH * own_match
    is_request = (kinds != Kind.REPLY) & (firsts == table.turn_first[turns[in_turn]])
    is_remark = (kinds == Kind.REPLY) & ~table.closing(firsts)  # Made while the work went on.
    worth[is_request | (is_remark & (own_match < _NEARLY_BEST_MESSAGE * own_match.max()))] = -np.inf
    places = best(at[starts], worth, _MESSAGES)
    places, ends = places[np.isfinite(worth[places])], np.append(starts[1:], len(numbers))
    spans = [numbers[start:end] for start, end in zip(starts[places], ends[places], strict=True)]
    return dict(zip(read_messages(file, spans), worth[places].tolist(), strict=True))


def _edited_files(file: IndexFile, match: Match, turns: Ints) -> Message | None:
    """Return a message that tells where the work was done: the files edited by one of the best-matching turns."""
    table = file.table
    numbers = table.in_turns(turns[match.turns[turns] >= _NEARLY_BEST_TURN * match.turns[turns].max()])
    if not len(edits := numbers[table.kind[numbers] == Kind.EDIT]):
        return None
    editing = table.turn[edits]
    edits = edits[editing == editing[match.turns[editing].argmax()]]
    spans = edits[np.argsort(-match.passages[edits], kind="stable")[: 2 * _FILES], np.newaxis]
    in_project = [edit for edit in read_messages(file, list(spans)) if not edit.text.startswith(("/", "~"))]
    paths = ", ".join(edit.text for edit in in_project[:_FILES])
    return in_project[0]._replace(text=f"Edited {paths}", whole=len(edits) <= _FILES) if in_project else None
