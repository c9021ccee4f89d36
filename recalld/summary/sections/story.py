"""Spends the room that is left on the passages that tell most: where we left off, the summary, earlier sessions."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from recalld.summary.excerpts import Excerpt, excerpts
from recalld.summary.page import Page, Section
from recalld.summary.passages import Passage
from recalld.summary.sections.goal import current_goal, described, on_branch
from recalld.summary.terms import heft, share, terms
from recalld.summary.text import clip, day, quote, size
from recalld.summary.textrank import textrank
from recalld.summary.turn import Turn
from recalld.summary.work import Work

W = dict(
    age=0.5,
    chore=0.3,
    session=1.0,
    cost=0.5,
    novelty=1.0,
    recent=6,
    earlier=5,
    last=1.5,
    ask=140,
    goal=110,
    floor=0.0,
    opendecay=0.0,
    lead=1.0,
    dec=4,
)


class Candidate(NamedTuple):
    excerpt: Excerpt
    step: int  # Index in the trail.


def write(work: Work, page: Page) -> None:
    if not work.lead or not work.turns:
        return
    recent = min(W["recent"], (len(work.turns) + 1) // 2)
    heads = {0: _last_request(work.turns[0])}
    first = work.lead.first_goal
    began = f"The session began with: {described(first, 240)}" if first and first.at != work.lead.goal.at else ""
    earlier = {
        back: f"- {day(session.end)}{on_branch(session, work)}: {described(session.goal, W['goal'])}"
        for back, session in enumerate(work.older, 1)
        if session.goal and not session.trivial and session not in work.parallel
    }
    earlier = dict(list(earlier.items())[: W["earlier"]])
    newer = [
        f"- Since then, {day(s.end)}{on_branch(s, work)}: {described(s.goal, W['goal'])}"
        for s in work.newer
        if s.goal and s not in work.parallel
    ][:3]
    room = page.room - sum(size(line) + 1 for line in [heads[0], began, *earlier.values(), *newer]) - 60

    candidates, priors = _candidates(work)
    chosen: list[int] = []
    places: dict[int, Section] = {}
    if candidates:
        ranks = textrank([c.excerpt.passage.vector for c in candidates], np.array(priors)).round(12).tolist()
        heap = [
            (-rank / (c.excerpt.passage.size + 20) ** W["cost"], n, 1.0)
            for n, (c, rank) in enumerate(zip(candidates, ranks))
        ]
        heapq.heapify(heap)
        paid = set()
        counts: Counter[object] = Counter()
        while heap and room > 40:
            value, n, was = heapq.heappop(heap)
            excerpt, step = candidates[n]
            passage = excerpt.passage
            turn, back = work.trail[step]
            if step < recent:
                place = Section.LEFT_OFF
            elif "decision" in passage.cues | passage.under and counts[Section.RULES] < W["dec"]:
                place = Section.RULES
            elif back in earlier and counts[back] < 2 and excerpt.source in ("closing", "plan"):
                place = Section.EARLIER
            elif counts[Section.SUMMARY] < work.situation.sentences:
                place = Section.SUMMARY
            else:
                continue
            novelty = (1.15 - share(passage.terms, page.said)) ** W["novelty"] / 1.15 ** W["novelty"]
            if novelty < was - 1e-9:
                heapq.heappush(heap, (value / was * novelty, n, novelty))
                continue
            if page.repeats(passage.terms) or work.is_reversed(passage.terms, turn.start):
                continue
            cost = passage.size + 3 + (22 if place is Section.RULES else 0)
            key = (step, passage.lead) if place is Section.LEFT_OFF else n
            if key not in paid:
                cost += size(passage.lead) + 4
            head = heads.get(step) or _request(turn, work) if place is Section.LEFT_OFF else ""
            if head and step not in heads:
                cost += size(head) + 24
            if cost > room:
                continue
            room -= cost
            paid.add(key)
            if head:
                heads[step] = head
            counts[place if place is not Section.EARLIER else back] += 1
            places[n] = place
            page.claim(passage.terms)

    def picked(place: Section) -> list[Candidate]:
        return [candidates[n] for n in sorted(places) if places[n] is place]

    page.add(Section.LEFT_OFF, heads[0])
    for step in sorted(heads):
        told = _told([c.excerpt.passage for c in picked(Section.LEFT_OFF) if c.step == step])
        if step == 0:
            for line in told:
                page.add(Section.LEFT_OFF, f"- {line}")
        else:
            if step == sorted(heads)[1]:
                page.add(Section.LEFT_OFF, "Before that, newest first:")
            page.add(Section.LEFT_OFF, f"- {heads[step]} → {' '.join(map(_closed, told))}")
    if began:
        page.add(Section.LEFT_OFF, began)
    for c in picked(Section.RULES):
        page.add(Section.RULES, f"- Claude ({day(work.trail[c.step].turn.end)}): {_told([c.excerpt.passage])[0]}")
    for c in sorted(picked(Section.SUMMARY), key=lambda c: -c.step):
        page.add(Section.SUMMARY, f"- {_told([c.excerpt.passage])[0]}")
    for line in newer:
        page.add(Section.EARLIER, line)
    for back, line in earlier.items():
        told = _told([c.excerpt.passage for c in picked(Section.EARLIER) if work.trail[c.step].sessions_back == back])
        page.add(Section.EARLIER, f"{line} → {' '.join(map(_closed, told))}" if told else line)


def _candidates(work: Work) -> tuple[list[Candidate], list[float]]:
    candidates, priors = [], []
    age, chars, last_back = 0.0, 0, 0
    for step, (turn, back) in enumerate(work.trail):
        age += (back - last_back) * W["session"]
        last_back = back
        weight = 1 / (1 + W["age"] * age) * (W["last"] if age < 0.9 else 1)
        for excerpt in excerpts(turn):
            chars += len(excerpt.passage.text)
            if chars > work.situation.max_input_chars:
                return candidates, priors
            if excerpt.open and step and not W["opendecay"]:
                continue
            candidates.append(Candidate(excerpt, step))
            priors.append(weight * excerpt.weight * (W["opendecay"] if excerpt.open and step else 1))
        age += 1 if turn.request.gist or turn.edits or turn.plan else W["chore"]
    return candidates, priors


def _last_request(turn: Turn) -> str:
    return f"Last request ({turn.ending}): {_words(turn, 400)}"


def _request(turn: Turn, work: Work) -> str:
    return _words(turn, W["ask"])


def _words(turn: Turn, limit: int) -> str:
    if turn.opening and turn.opening.kind == "plan":
        return "carry out the plan"
    asides = "".join(f", then {quote(a.text, limit)}" for a in list(turn.asides)[-2:] if a.kind == "aside")
    return (quote(turn.request.text, limit) if turn.request.text else "a paste") + asides


def _told(found: Sequence[Passage]) -> list[str]:
    """One line for each run of passages under the same lead."""
    lines: list[str] = []
    previous = None
    for passage in found:
        text = passage.text.rstrip(":：")
        if (
            previous
            and passage.lead
            and passage.lead != previous.lead
            and passage.lead[:12] in previous.text
            and previous.text.endswith((":", "："))
        ):
            lines[-1] += f": {text}"
        elif previous and passage.lead == previous.lead and (passage.lead or passage.block == previous.block):
            lines[-1] += f" {text}" if lines[-1].endswith((".", "!", "?", "。")) else f"; {text}"
        else:
            lines.append(f"{passage.lead}: {text}" if passage.lead else text)
        previous = passage
    return lines


def _closed(line: str) -> str:
    return line if line.endswith((".", "!", "?", "。", "…", "？")) else f"{line}."
