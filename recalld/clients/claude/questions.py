"""Reads the questions that the model asks with a tool, and the user's answers. The events have no time or session."""

import re

import msgspec

from recalld.clients.tools import Question, answer_events
from recalld.events import Event
from recalld.text.json import part

CLARIFY = "The user wants to clarify"  # Opens the client's own text when the user leaves a question dialog to chat.

_MCP_TOOL = re.compile(r"(?i)mcp__.*__(?:ask_?(?:the_?)?(?:user|human|followup)\w*|(?:request|get)_?user_?input)")
_NUMBERED = re.compile(r"(?m)^(\d{1,2})\. ")
_PARTIAL_ANSWER = re.compile(r'(?ms)^- "([^\n]*)"\n  Answer: (.*?)(?=^- "|\Z)')
_NO_ANSWER = ("", "[No preference]", "(notes only)")


class _Answers(msgspec.Struct):
    """The `toolUseResult` of the client's own question tool."""

    answers: dict[str, str | list[str]] = {}
    annotations: dict[str, msgspec.Raw] | None = None
    response: str | None = None


def is_question_tool(name: str) -> bool:
    """Whether a tool puts questions to the user: the client's own, or one that an app provides through MCP."""
    return name == "AskUserQuestion" or bool(_MCP_TOOL.fullmatch(name[:200]))


def answered(questions: list[Question], details: msgspec.Raw) -> list[Event]:
    """Return the choices, with their notes, and the free reply that the client's own tool recorded."""
    given = part(details, _Answers) or _Answers()
    answers = {question: text if isinstance(text, str) else ", ".join(text) for question, text in given.answers.items()}
    for question, annotation in (given.annotations or {}).items():
        choice, notes = answers.get(question, ""), (part(annotation, str, "notes") or "").strip()
        if notes not in choice:
            answers[question] = notes if choice in _NO_ANSWER else f"{choice}\n{notes}"
    return _answers([*answers.items(), (_all_of(questions), given.response or "")])


def answered_in_text(questions: list[Question], text: str) -> list[Event]:
    """Return the answers in an MCP tool's result: one for each question if they are numbered so, else one for all."""
    text = text.removeprefix("User responses:").strip()
    before, *pieces = _NUMBERED.split(text)
    if questions and not before and pieces[::2] == [str(number + 1) for number in range(len(questions))]:
        return _answers([(q.question, answer.strip()) for q, answer in zip(questions, pieces[1::2], strict=True)])
    return _answers([(_all_of(questions), text)])


def answered_before_leaving(text: str) -> list[Event]:
    """Return the answers that the user had given on leaving the dialog to chat."""
    return _answers([(question, answer.strip()) for question, answer in _PARTIAL_ANSWER.findall(text)])


def _all_of(questions: list[Question]) -> str:
    return "\n".join(question.question for question in questions)


def _answers(pairs: list[tuple[str, str]]) -> list[Event]:
    return answer_events((question, answer) for question, answer in pairs if answer not in _NO_ANSWER)
