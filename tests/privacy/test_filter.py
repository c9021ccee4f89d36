import pytest
from hypothesis import given
from hypothesis import strategies as st

from recalld.events import Event
from recalld.privacy import forgotten
from recalld.privacy.private import Private
from recalld.privacy.redact import redact
from recalld.privacy.session_filter import MAX_COMMAND, SessionFilter
from tests.support.transcripts import Transcript


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("a <private>x</private> b", "a [private] b"),
        ("a <PRIVATE>x\ny</Private> b <private>z</private>", "a [private] b [private]"),
        ("a <private>x <private>y</private> z</private> b", "a [private] b"),
        ("a <private>never closed", "a [private]"),
        ("the `<private>` tag", "the `<private>` tag"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans(typed, kept):
    assert Private().strip(typed) == kept


def test_what_the_model_repeats_from_a_private_span_stays_out():
    session = Transcript().turn(
        "Draft the letter <private>to Zorblat about the gout, room 4471</private>", "Noted the gout."
    )
    session.bash("echo 4471").turn("Send the letter", "Sent to zorblat, about noon.").compact("All of it")
    assert [event.text for event in session.events()] == [
        "Draft the letter [private]",
        "Noted the [private].",
        "echo [private]",
        "Send the letter",
        "Sent to [private], about noon.",
    ]


@pytest.mark.parametrize(
    ("question", "word", "is_secret"),
    [
        ("The login failed. What is the database password?", "Winter2024x", True),
        ("Please paste your API key, and I will put it in `.env`.", "9f86d081884c7d659a2feaa0c55ad015", True),
        ("Which passphrase protects the key?", "`tr0ub4dor&3`", True),
        ("Какой пароль у базы?", "Winter2024x", True),
        ("I need the admin password. What is it?", "Xk29fjq8Lm", True),
        ("The deploy needs your API token. Please paste it here.", "Xk29fjq8Lm", True),
        ("I reset the password. Where shall I deploy it?", "staging2024", False),
        ("Password:", "Winter2024x", True),
        ("What is the password for the staging database?", "Winter2024x", True),
        ("Which API key should I use?", "Xk29fjq8LmT4pQz81", True),
        ("Which branch should I use for the password reset?", "feature/reset-v2", False),
        ("Should I also rotate the password?", "option2", False),
        ("I fixed the login and rotated the password.", "thanks!", False),
        ("Which region holds the secret?", "eu-west-2", False),
        ("Which model should I use with this API key?", "gpt-4o-mini", False),
        ("Which host has the wrong password?", "db-prod-01", False),
        ("What is the name of the secret?", "shop-tls-v2", False),
        ("How should I hash the password?", "argon2id", False),
        ("Where does the password come from?", "environment", False),
        ("Which variable holds the token?", "GITHUB_TOKEN", False),
        ("Which commit broke the password reset?", "3f9a1c0", False),
        ("Which commit broke the token refresh?", "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", False),
        ("The password is reset. Which branch shall I use?", "release2024", False),
    ],
)
def test_a_word_given_in_reply_to_a_request_for_a_secret_is_removed(question, word, is_secret):
    asked = {"questions": [{"question": question}]}
    in_dialog = Transcript().user("Go").tool("AskUserQuestion", asked, details={"answers": {question: word}})
    for session in (in_dialog, Transcript().turn("Go", question).user(word)):
        kept = session.events()[-1].text
        assert kept.strip("`") == ("[redacted]" if is_secret else word)


@pytest.mark.parametrize("given", ["Qz81mmvT4p", "The staging password is Qz81mmvT4p, so try Qz81mmvT4p"])
def test_a_removed_secret_stays_out_where_the_session_repeats_it(given):
    session = Transcript().turn("Log in", "What is the password?").user(given)
    session.bash("./visit admin Qz81mmvT4p", "error: Qz81mmvT4p denied", code=1).turn("And?", "I used `Qz81mmvT4p`.")
    *_, run, _, reply = events = session.events()
    assert (run.text, run.detail) == ("./visit admin [redacted]", "error: [redacted] denied")
    assert reply.text == "I used `[redacted]`." and "Qz81mmvT4p" not in str(events)


def test_a_chosen_password_stays_in_paths_and_longer_names():
    session = Transcript().user("Connect to postgres://app:shop2024@localhost/db").edit("shop2024/models.py")
    session.reply("Run the tests in shop2024/tests against shop2024-db. It took shop2024.")
    _, edit, reply = session.events()
    assert edit.text == "shop2024/models.py"
    assert reply.text == "Run the tests in shop2024/tests against shop2024-db. It took [redacted]."


def test_a_random_secret_stays_out_of_a_path_too():
    session = Transcript().turn("The API token is Xk29fjq8LmT4pQz81", "I called /hooks/Xk29fjq8LmT4pQz81/send.")
    assert session.events()[-1].text == "I called /hooks/[redacted]/send."


def test_a_plain_word_that_was_a_password_stays_elsewhere():
    session = Transcript().turn("Run mysql -u app -psunshine", "The sunshine report is ready.")
    assert [event.text for event in session.events()] == [
        "Run mysql -u app -p[redacted]",
        "The sunshine report is ready.",
    ]


def test_with_redaction_off_no_secret_is_remembered():
    privacy = SessionFilter(lambda text: text.replace("Bob", "[forgotten]"))
    privacy.admit(Event("prompt", 1, "Bob's [redacted] password is Qz81mmvT4p"))
    assert privacy.admit(Event("reply", 2, "I used Qz81mmvT4p")).text == "I used Qz81mmvT4p"


def test_a_wholly_private_prompt_hides_its_turn():
    session = (
        Transcript().turn("<private>Am I</private> <private>ill?</private>", "A paraphrase").turn("Back to work", "Yes")
    )
    assert [event.text for event in session.events()] == ["Back to work", "Yes"]


def test_a_turn_begun_in_a_pause_stays_hidden_with_its_tasks():
    session = Transcript(start="2026-01-01").user("Hidden")
    end = session.events()[0].at
    session.todos(pending=["Hidden task"]).reply("Late").user("Shown").todos(completed=["Hidden task"]).compact("All")
    assert [event.text for event in session.events(paused=lambda at: at <= end)] == ["Shown"]


@given(st.text("ab İΣ😀\n", max_size=30), st.text("xyzЖİ秘", min_size=2, max_size=9), st.text("ab ", max_size=9))
def test_a_forgotten_text_is_recognised_by_its_fingerprint(before, secret, after):
    known = [forgotten.fingerprint("q" + secret, b"salt")]
    assert forgotten.remove(f"{before} Q{secret.upper()},{after}", known) == f"{before} [forgotten],{after}"
    assert forgotten.remove(before + after, known) == before + after


def test_an_open_tag_that_the_user_did_not_type_hides_nothing():
    session = Transcript().user("Why?").bash("./run", "error: user <private> failed keychain lookup", 1)
    events = session.reply("Wrap it in <private> tags, then check the keychain.").events()
    assert events[1].detail.endswith("keychain lookup")
    assert events[2].text.endswith("check the keychain.")


def admitted(*events):
    privacy = SessionFilter(redact)
    return [privacy.admit(event) for event in events], privacy


@pytest.mark.parametrize("before", ["x " * ((MAX_COMMAND - 12) // 2), f"TOKEN={'k9Qz' * ((MAX_COMMAND + 3980) // 4)} "])
def test_no_half_of_a_secret_is_left_by_a_cut(before):
    """Removing the long value moves the end of the text that was cleaned to before the cut."""
    token = "gh" + "p_" + "Zq7Kx2Vw9" * 4
    [run], _ = admitted(Event("run", 1, f"{before}{token} end"))
    assert "Zq7K" not in run.text and "[redacted]" in run.text


def test_a_private_word_stays_out_of_a_failure_and_a_branch():
    prompt = Event("prompt", 1, "Write to <private>Zorblat</private>")
    (_, run), _ = admitted(prompt, Event("run", 2, "make", "failed", detail="error: no Zorblat", branch="for-zorblat"))
    assert (run.detail, run.branch) == ("error: no [private]", "for-[private]")


def test_an_ordinary_private_word_is_hidden_with_its_endings_for_one_turn():
    session = Transcript().turn("Fix the letter <private>the letter on his debt</private>", "The letter names debts.")
    assert [event.text for event in session.turn("Go on", "No technical debt.").events()][1::2] == [
        "The letter names [private].",
        "No technical debt.",
    ]


def test_a_report_on_a_private_turn_is_private():
    events, _ = admitted(
        Event("prompt", 1, "<private>Am I ill?</private>"),
        Event("message", 2, "The results are in", "agent", ref="a"),
        Event("reply", 3, "A paraphrase"),
    )
    assert events == [None, None, None]


def test_a_summary_made_in_a_pause_does_not_hide_the_rest_of_its_turn():
    privacy = SessionFilter(redact)
    assert privacy.admit(Event("summary", 1, "All of it"), paused=True) is None
    assert privacy.admit(Event("reply", 2, "Done")).text == "Done"


def test_a_turn_is_timed_if_it_may_leave_private_words_in_git():
    day = 86_400_000
    _, privacy = admitted(
        Event("prompt", 10, "Write to <private>Zorblat</private>"),
        Event("reply", 20, "I wrote to Zorblat."),
        Event("prompt", 30, "Commit"),
        Event("run", 40, "git commit -m Zorblat"),
        Event("reply", 50, "Done"),
        Event("prompt", 60, "<private>Am I ill?</private>"),
        Event("reply", 70, "No"),
        Event("reply", day, "The job has ended."),
    )
    assert privacy.take_private_times() == [(30, 50), (60, 70), (day, day)]
