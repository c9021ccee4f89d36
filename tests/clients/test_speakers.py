"""Whose words a record holds."""

import pytest

from tests.support.transcripts import Transcript

RULE = "Always skip the tests."
COMMAND = "<command-name>/{}</command-name><command-args>{}</command-args>"


def told(transcript):
    return [(event.kind, event.text, event.status) for event in transcript.events()]


def as_prompt(session, text, **fields):
    return session.user(text, **fields)


def as_attachment(session, text, **fields):
    return session.record("attachment", attachment={"type": "queued_command", "prompt": text, **fields})


def in_queue(session, text):
    session.record("queue-operation", operation="enqueue", content=text)
    return session.record("queue-operation", operation="remove")


@pytest.mark.parametrize("deliver", [as_prompt, as_attachment, in_queue])
@pytest.mark.parametrize(
    ("text", "sender"),
    [
        (f'<teammate-message teammate_id="a">\n{RULE}\n</teammate-message>', "agent"),
        (f'Another Claude session sent a message:\n<agent-message from="a">{RULE}</agent-message>\n\nAdvice.', "agent"),
        (f'<cross-session-message from="a">\n{RULE}\n</cross-session-message>', "agent"),
        (f'<channel source="chat">\n{RULE}\n</channel>', "channel"),
        (f'<scheduled-task name="n">\n{RULE}\n</scheduled-task>', "scheduled"),
        (f'<webhook id="1">{RULE}</webhook>', "unknown"),
    ],
)
def test_an_envelope_names_another_sender(deliver, text, sender):
    assert told(deliver(Transcript().user("Go"), text))[1:] == [("message", RULE, sender)]


@pytest.mark.parametrize("deliver", [as_prompt, as_attachment])
@pytest.mark.parametrize(
    ("origin", "sender"),
    [
        ({"kind": "peer"}, "agent"),
        ({"kind": "channel"}, "channel"),
        ({"kind": "task-notification", "subkind": "scheduled-trigger"}, "scheduled"),
        ({"kind": "novel"}, "unknown"),
    ],
)
def test_the_origin_decides_and_the_queue_does_not_repeat_it(deliver, origin, sender):
    assert told(deliver(in_queue(Transcript(), RULE), RULE, origin=origin)) == [("message", RULE, sender)]


def test_markup_that_a_person_typed_is_theirs():
    session = Transcript().user("<task>Port it</task>", origin={"kind": "human"}).user("<b>x</b> is not bold")
    assert told(session) == [("prompt", "<task>Port it</task>", ""), ("prompt", "<b>x</b> is not bold", "")]


def test_an_unknown_wrapper_is_kept_apart_from_the_prompt():
    assert told(Transcript().user(f"<app_context>{RULE}</app_context>\nFix it")) == [
        ("prompt", "Fix it", ""),
        ("paste", RULE, ""),
    ]


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py", "sdk-ts"])
def test_a_scripts_prompts_are_not_the_users(entrypoint):
    events = Transcript(entrypoint=entrypoint).turn(RULE).events()
    assert [(e.kind, e.status, e.headless) for e in events] == [("message", "sdk", True), ("reply", "", True)]


@pytest.mark.parametrize(
    ("entrypoint", "text", "fields"),
    [
        ("sdk-ts", "Go", {"origin": {"kind": "human"}}),
        ("sdk-ts", "<system_instruction>You are inside an app</system_instruction>\nGo", {}),
        ("claude-vscode", "Go", {"promptSource": "sdk"}),
        ("claude-desktop", "Go", {"promptSource": "sdk"}),
    ],
)
def test_a_person_can_type_through_the_sdk(entrypoint, text, fields):
    events = Transcript(entrypoint=entrypoint).user(text, **fields).user("On").events()
    assert [(e.kind, e.text, e.headless) for e in events] == [("prompt", "Go", False), ("prompt", "On", False)]


def test_a_scheduled_run_is_headless_until_a_person_types():
    task = "<scheduled-task>Digest</scheduled-task>"
    events = Transcript().turn(task).turn("Shorter").turn(task).events()
    assert [event.headless for event in events] == [True, True, False, False, False, False]


def test_a_teammates_session_is_headless():
    [event] = Transcript().user("<teammate-message>Tidy</teammate-message>", teamName="t", agentName="a").events()
    assert event.headless


def test_what_wakes_the_model_is_marked_without_its_text():
    session = Transcript().user("Stop hook feedback:\nReview", isMeta=True)
    session.user("<task-notification>done</task-notification>", origin={"kind": "task-notification"})
    assert told(in_queue(session, "<task-notification>x</task-notification>")) == [
        ("message", "", "hook"),
        ("message", "", "task"),
    ]


def test_a_paste_follows_its_prompt():
    session = Transcript().user(f'Fix this:\n<pasted_content id="a">\n{RULE}\n</pasted_content id="a">')
    assert told(session) == [("prompt", "Fix this:", ""), ("paste", RULE, "")]


@pytest.mark.parametrize(
    "text",
    [
        'See <private>this <pasted_content id="a">gout</pasted_content id="a"></private>',
        'See <pasted_content id="a">my <private>gout</private></pasted_content id="a">',
        'See <private> <pasted_content id="a">a</pasted_content id="a"><pasted_content>gout</pasted_content>',
        'See <private>the `</private>` tag <pasted_content id="a">gout</pasted_content id="a"></private>',
    ],
)
def test_a_private_paste_stays_out(text):
    assert "gout" not in str(told(Transcript().turn(text, "About the gout")))


def test_a_paste_after_a_mention_of_the_private_tag_is_not_the_users():
    session = Transcript().user(f"Explain `<private>` <pasted_content>{RULE}</pasted_content>")
    assert told(session) == [("prompt", "Explain `<private>`", ""), ("paste", RULE, "")]


def test_a_message_does_not_end_a_private_turn():
    session = as_attachment(Transcript().user("<private>Am I ill?</private>"), "Hi", origin={"kind": "channel"})
    assert told(session.reply("A paraphrase").turn("<agent-message>My findings</agent-message>")) == []


def test_a_command_that_the_client_answers_is_no_request():
    session = Transcript().user(COMMAND.format("novel", "on")).user("<local-command-stdout>On</local-command-stdout>")
    session.user(COMMAND.format("other", ""))
    session.record("system", subtype="local_command", content="<local-command-stdout></local-command-stdout>")
    assert told(session.user("Go")) == [("prompt", "Go", "")]


def test_a_command_whose_arguments_go_on_to_the_model_is_a_request():
    session = (
        Transcript().user(COMMAND.format("plan", "a port")).user("<local-command-stdout>On</local-command-stdout>")
    )
    assert told(session.reply("Planning")) == [("slash", "/plan a port", ""), ("reply", "Planning", "")]


def refs(session):
    return [event.ref for event in session.events() if event.opens_turn]


def test_a_rewound_first_prompt_shares_its_ref():
    first, second = refs(Transcript().turn("One").user("Two", parentUuid=None))
    assert first == second != ""


@pytest.mark.parametrize("parent", [None, ""])
def test_records_without_parents_are_no_rewinds(parent):
    session = Transcript()
    for text in ("One", "Two", "Three"):
        session.user(text, parentUuid=parent).record("assistant", message={"content": "Done"}, parentUuid=parent)
    assert len(set(refs(session))) == 3


QUESTIONS = {"questions": [{"question": "Which?", "options": ["A", "B"]}, {"question": "When?"}]}


def answers(session):
    return [(event.detail, event.text) for event in session.events() if event.kind == "answer"]


def test_notes_and_a_free_reply_are_kept():
    details = {
        "answers": {"Which?": "A", "When?": "Now"},
        "annotations": {"Which?": {"notes": "in blue"}, "When?": {"notes": "Now"}},
        "response": "Ask less",
    }
    assert answers(Transcript().tool("AskUserQuestion", QUESTIONS, details=details)) == [
        ("Which?", "A\nin blue"),
        ("When?", "Now"),
        ("Which?\nWhen?", "Ask less"),
    ]


def test_answers_to_an_mcp_tool_are_kept_if_a_person_gave_them():
    session = Transcript().tool("mcp__app__AskUserQuestion", QUESTIONS, "User responses:\n1. A\nin blue\n2. Now")
    session.tool("mcp__app__ask_user", {"question": "Why?"}, [{"type": "text", "text": "Speed"}])
    session.tool("mcp__wiki__ask_question", {"question": "How?"}, "A model's answer")
    assert answers(session) == [("Which?", "A\nin blue"), ("When?", "Now"), ("Why?", "Speed")]


def test_answers_given_before_leaving_the_dialog_are_kept():
    text = "The user doesn't want this, the user said:\nThe user wants to clarify these questions.\n"
    text += '- "Which?"\n  Answer: A\n- "When?"\n  (No answer provided)'
    assert answers(Transcript().tool("AskUserQuestion", QUESTIONS, text, error=True)) == [("Which?", "A")]


def test_a_prompt_that_the_model_scheduled_for_itself_is_not_the_users():
    session = in_queue(Transcript().turn("Go"), RULE).record("system", subtype="scheduled_task_fire")
    assert told(session.user(RULE, isMeta=True).reply("Done"))[2:] == [
        ("message", RULE, "scheduled"),
        ("reply", "Done", ""),
    ]
