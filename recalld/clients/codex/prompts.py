"""Decodes what Codex and its apps send in the user's name: commands, context, comments on a diff, and answers."""

import re
from collections.abc import Iterator

import msgspec

from recalld.clients import envelopes, speakers
from recalld.clients.speakers import Words
from recalld.clients.tools import answer_events
from recalld.events import Event
from recalld.text.json import part

_INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"
_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")  # After the open files, attachments and the like.
_SECTION_TITLE = re.compile(r"#[^\n]{1,80}:\n")  # As the apps write them.
_APPROVED = re.compile(r"PLEASE IMPLEMENT THIS PLAN:\n|A previous agent produced the plan below[^\n]*\n")
_AUTOMATION = re.compile(r"Automation: [^\n]*+\nAutomation ID: ")
_ANSWERS = re.compile(r"(?s)\s*+<send_user_message_question_reply>(.*)</send_user_message_question_reply>\s*")
_IMAGE_CAPTION = re.compile(r"(?m)^The next image (?:is|shows) [^\n]{0,200}? Comment \d+[^\n]*")
_ANNOTATIONS = re.compile(r"(?m)^<response-annotations>\n([^\n]*)")
_COMMENT_HEADING = re.compile(r"(?m)^## (?:User Comment|Comment|Requested annotation) \d+$")
_NEXT_SECTION = re.compile(r"\n\n(?:# [A-Z][^\n]{0,60}:\n|<in-app-browser-context)|\n</page-comment-context>")
_PLACE = re.compile(r"(?m)^(?:File|Lines|Page URL): (.+)")
_GUIDANCE = "\nAdditional user guidance:\n"  # What the user adds to a reviewer's comment on a pull request.


class _Answer(msgspec.Struct):
    answer: str
    question: str = ""


def attribute(text: str, sender: str = "") -> list[Words]:
    """Split a prompt by speaker. `sender` is the one that the session's records name, if they name any."""
    context, request = _split_context(text.strip())
    if request.startswith(_INIT):
        return [Words("slash", "/init")]
    if approved := _APPROVED.match(request):
        return [Words("plan", request[approved.end() :].strip(), "approved")]
    if _AUTOMATION.match(request):
        sender = "scheduled"
    if context.startswith("#") and not _SECTION_TITLE.match(context):
        # A person may have written these headings, so nothing is dropped.
        return speakers.attribute(f"<preface>\n{context}\n</preface>\n{request}", sender)
    comments = list(_comments(context))
    own = [words.text for words in comments if words.kind == "prompt"]
    said = speakers.attribute("\n\n".join([request, *own]), sender)
    quoted = [words for words in comments if words.kind == "paste"]
    return said + quoted if said else [Words("message", words.text, "unknown") for words in quoted]


def answers(text: str) -> list[Event]:
    """Return the answers in a prompt that replies to questions which the model asked while it went on working."""
    envelope = _ANSWERS.fullmatch(text)
    given = (envelope and part(envelope[1], list[_Answer])) or []
    return answer_events((each.question, each.answer) for each in given)


def key_text(text: str) -> str:
    """Return the text that a prompt's key is made of; "" if the prompt has no number among its turn's messages.

    Stored keys depend on this, so it must stay as it is when `attribute` learns something new.
    """
    text = text.strip()
    if text.startswith("# ") and (request := _REQUEST.search(text)):
        text = text[request.end() :].strip()
    if text.startswith(_INIT):
        return "/init"
    if approved := _APPROVED.match(text):
        return text[approved.end() :].strip()
    return "" if text.startswith(("<environment_context>", "<user_instructions>")) else text


def _split_context(text: str) -> tuple[str, str]:
    """Return the sections that an app has put before the request, and the request."""
    heading = _REQUEST.search(text)
    if not heading or not (text.startswith("#") or envelopes.split(text)[0].name):
        return "", text
    return text[: heading.start()], _IMAGE_CAPTION.sub("", text[heading.end() :]).strip()


def _comments(context: str) -> Iterator[Words]:
    """Yield the comments on a reply, a diff or a page. The user's own are prompts, and a reviewer's are pastes."""
    if annotations := _ANNOTATIONS.search(context):
        texts = (part(each, str, "annotation") for each in part(annotations[1], list[msgspec.Raw]) or ())
        yield from (Words("prompt", text) for text in texts if text)
    for block in _COMMENT_HEADING.split(context)[1:]:
        fields, _, rest = block.partition("\nComment:\n")
        comment, _, guidance = _NEXT_SECTION.split(rest, maxsplit=1)[0].partition(_GUIDANCE)
        if guidance or "\nPull request discussion: " in fields:
            yield Words("paste", comment.strip())
            comment = guidance
        if comment.strip():
            place = ":".join(_PLACE.findall(fields))
            yield Words("prompt", f"{comment.strip()}\n({place})" if place else comment.strip())
