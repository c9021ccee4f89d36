"""A question that the model asks with a tool, in the shape that all clients share."""

from collections.abc import Iterable

import msgspec

from recalld.events import Event


class _Option(msgspec.Struct):
    label: str = ""


class Question(msgspec.Struct):
    question: str = ""
    options: list[_Option | str] | None = None
    id: str | int = ""


def question_events(questions: list[Question]) -> list[Event]:
    """Return an event for each question, with no time or session yet."""
    return [Event("question", 0, each.question, detail="\n".join(_labels(each))) for each in questions]


def answer_events(pairs: Iterable[tuple[str, str]]) -> list[Event]:
    """Return an event for each pair of a question and its answer, unless that is empty."""
    return [Event("answer", 0, answer, detail=question) for question, answer in pairs if answer]


def _labels(question: Question) -> list[str]:
    return [option if isinstance(option, str) else option.label for option in question.options or ()]
