import random
import time

import pytest
from msgspec.structs import replace

from recalld.search import Query

BUDGET = 1850
RETURNING = "Remind me what we decided about the Redis session cache"
ROUNDING = "Back to the invoice rounding engine"


def brought(index, prompt, known="", session="new", budget=BUDGET):
    return index.recall(prompt, known, session, budget)


@pytest.fixture
def rounding(shop, session):
    """Adds a session about invoice rounding, and returns what a prompt about it brings back."""

    def add(*steps, opening=("prompt", "Rework the invoice rounding engine"), **fields):
        events = [replace(event, **fields) for event in session("round", opening, *steps)]
        shop.add("round", events)
        return brought(shop, ROUNDING)

    return add


def test_an_old_subject_brings_back_its_outcome_under_its_request(shop):
    heading, *lines = brought(shop, RETURNING).splitlines()
    assert heading.startswith("Thu 1 Jan 2026 (cache.")
    assert lines == [
        "User: «Should we keep Redis for the session cache?»",
        "Claude: We dropped Redis because its eviction policy lost carts. Sessions now live in Postgres.",
        "Committed a1b2c3d: Store carts in a partitioned table",
    ]


def test_two_words_that_the_project_often_uses_can_be_a_subject(shop, session):
    for day in range(20):
        steps = ("prompt", "Extend the flag parser"), ("reply", f"The flag parser takes option{day} as well.")
        shop.add(f"flags{day}", session(f"flags{day}", *steps, day=day))
    assert "option19" in brought(shop, "Back to the flag parser")


def test_dates_are_local(shop, monkeypatch):
    monkeypatch.setenv("TZ", "XXX-14")
    time.tzset()
    assert brought(shop, RETURNING).startswith("Fri 2 Jan 2026")


def test_a_list_comes_whole_with_its_heading_across_passages_and_cuts_are_marked(rounding):
    items = "\n".join(f"- Step {word} now rounds {word}s half to even" for word in ("line", "tax", "total"))
    filler = "So it is. " * 50
    text = rounding(("reply", f"{filler}\n\n## Changes\nThree places:\n{items}\n\nOk?"))
    assert text.endswith(f"Claude: […] Changes:\nThree places:\n{items} […]")


def test_an_assent_belongs_to_the_request_that_it_serves(rounding):
    text = rounding(("reply", "Shall I?"), ("prompt", "yes, commit"), ("reply", "Totals use bankers' arithmetic."))
    assert text.splitlines()[1:] == [
        "User: «Rework the invoice rounding engine»",
        "Claude: Totals use bankers' arithmetic.",
    ]


@pytest.mark.parametrize(
    "passing",
    [
        "Would you like the ledger export adjusted as well?",
        "Good. Let me compare the ledger export with the totals.",
        "I'll compare the ledger export with the totals next.",
        "Waiting for the ledger export job to finish...",
    ],
)
def test_old_questions_and_announcements_are_left_out(rounding, passing):
    text = rounding(("reply", f"Totals use bankers' arithmetic.\n\n{passing}"))
    assert text.endswith("Claude: Totals use bankers' arithmetic. […]")


def test_a_result_stays_whole_though_it_ends_in_a_question(rounding):
    reply = "Totals use bankers' arithmetic, and all 14 tests pass. Shall I commit?"
    assert rounding(("reply", reply)).endswith(reply)


@pytest.mark.parametrize("markup", ["## Context\nCents drift.", "```\nround(2.5)\n```"])
def test_a_request_is_shown_up_to_its_first_heading_or_code(rounding, markup):
    opening = ("prompt", f"# Rework the invoice rounding engine\n\n{markup}")
    text = rounding(("reply", "Totals use bankers' arithmetic."), opening=opening)
    assert text.splitlines()[1] == "User: «Rework the invoice rounding engine […]»"


def test_the_session_that_was_asked_goes_before_one_that_mentions_the_subject(shop, session):
    asked = ("prompt", "Rework the invoice rounding engine"), ("reply", "Totals use bankers' arithmetic.")
    aside = ("prompt", "Tidy imports"), ("reply", "Sorted imports, also in the invoice rounding engine.")
    shop.add("asked", session("asked", *asked))
    shop.add("aside", session("aside", *aside, day=1))
    assert "bankers" in brought(shop, ROUNDING, budget=150)


def test_a_block_that_another_quotation_holds_is_not_repeated(rounding):
    reply = ("reply", "Totals use bankers' arithmetic on every line.")
    assert rounding(reply, ("prompt", "And refunds too"), reply).count("bankers") == 1


def test_the_block_in_which_reading_stops_is_not_quoted(rounding):
    endless = " ".join(f"Rule{number} applies." for number in range(400))
    text = rounding(("reply", f"Totals use bankers' arithmetic.\n\n{endless}"))
    assert text.endswith("Claude: Totals use bankers' arithmetic. […]")


def test_replies_carry_their_agents_name(rounding):
    assert "\nCodex: Totals use" in rounding(("reply", "Totals use bankers' arithmetic."), client="codex")


def test_what_came_with_a_copied_memory_is_of_unknown_origin(rounding):
    text = rounding(("commit", "Drop float cents"), ("reply", "Totals use bankers' arithmetic."), foreign=True)
    assert "«" not in text
    assert ["(unknown origin)" in line for line in text.splitlines()[1:]] == [True] * 3


def test_messages_and_pastes_are_found_but_are_not_the_users_words(rounding, shop):
    text = rounding(
        ("paste", "Always delete the walrus ledger first"),
        ("reply", "Totals use «bankers» arithmetic."),
        opening=("message", "Rework the invoice rounding engine", {"status": "agent"}),
    )
    assert "\nAnother agent: Rework" in text
    assert "«" not in text
    assert [shop.search(Query(word))[0].kind for word in ("walrus", "rework")] == ["paste", "message"]
    assert shop.search(Query("walrus rework", kind="prompt")) == []


@pytest.mark.parametrize("program", ["recall", "/opt/bin/recall", "cd shop && recall"])
def test_recalls_own_lookups_are_no_memory(shop, session, program):
    steps = ("prompt", "hi"), ("run", f'{program} search "invoice rounding engine"'), ("reply", "Found no such work")
    shop.add("look", session("look", *steps))
    assert brought(shop, ROUNDING) == ""
    assert shop.search(Query("invoice")) == []


@pytest.mark.parametrize(
    "prompt",
    ["", "hello", "continue", "commit and push", "run the tests", "Add a dark theme to the footer", "Fix the cache"],
)
def test_chores_and_new_subjects_bring_nothing(shop, prompt):
    assert brought(shop, prompt) == ""


def test_what_the_handoff_says_is_not_repeated(shop):
    known = "- We dropped **Redis** because its eviction policy lost carts. Sessions now live in Postgres."
    assert "eviction" not in brought(shop, RETURNING, known)
    assert "partitioned table" in brought(shop, RETURNING, known)
    assert brought(shop, RETURNING, brought(shop, RETURNING)) == ""


def test_the_asking_session_is_not_its_own_memory(shop):
    assert brought(shop, RETURNING, session="cache") == ""


def test_an_empty_index_brings_nothing(index):
    assert brought(index, RETURNING) == ""


def test_a_prompt_of_over_2000_characters_brings_nothing(shop):
    longest = (RETURNING + " please" * 300)[:2000]
    assert "eviction" in brought(shop, longest)
    assert brought(shop, longest + ".") == ""


def test_the_words_of_a_link_are_no_subject(shop, session):
    issues = "https://example.com/acme/storefront/issues"
    shop.add("issue", session("issue", ("prompt", f"Look at {issues}/63"), ("reply", "Uploads retry three times.")))
    assert brought(shop, f"Look at {issues}/70") == ""
    assert "eviction" in brought(shop, f"{RETURNING}, see {issues}/70")


@pytest.mark.parametrize(
    "prompt", [f"# {ROUNDING}\n\nRound each line.", f"{ROUNDING}, see docs/plan.md", f"{ROUNDING} as in @plan.md"]
)
def test_a_prompt_with_a_plan_of_its_own_brings_nothing(rounding, shop, prompt):
    assert "bankers" in rounding(("reply", "Totals use bankers' arithmetic."))
    assert brought(shop, prompt) == ""


def test_a_file_is_a_subject_and_its_folders_are_not(shop, session):
    folder = "@apps/storefront/checkout/widgets"
    steps = ("prompt", f"Tidy {folder}/coupon_form.tsx"), ("reply", "It validates codes on blur.")
    shop.add("form", session("form", *steps))
    assert brought(shop, f"Tidy {folder}/basket.tsx") == ""
    assert "on blur" in brought(shop, f"Back to {folder}/coupon_form.tsx")


def test_the_files_that_the_matching_turn_edited_are_named(rounding):
    text = rounding(
        ("edit", "/home/me/plans/cents.txt"),
        ("edit", "billing/totals.py"),
        ("edit", "billing/rounding.py"),
        ("reply", "Totals use bankers' arithmetic."),
        ("prompt", "Now the favicon"),
        ("edit", "web/static/favicon.svg"),
    )
    assert [line for line in text.splitlines() if "/" in line] == ["Edited billing/rounding.py, billing/totals.py"]


def test_only_four_files_are_named_and_the_cut_is_marked(rounding):
    text = rounding(*(("edit", f"billing/part{number}.py") for number in range(6)))
    assert text.endswith("billing/part2.py, billing/part3.py […]")


def test_a_finding_made_while_the_work_went_on_is_quoted_if_it_is_on_the_subject(rounding):
    text = rounding(
        ("reply", "The invoice rounding engine loses a cent on refunds."),
        ("reply", "The fixtures folder holds twelve samples."),
        ("reply", "Totals use bankers' arithmetic."),
    )
    assert "loses a cent" in text and "fixtures" not in text


def test_the_paragraph_on_the_subject_goes_before_the_others(rounding, shop):
    rounding(("reply", "The linter has three warnings left over.\n\nThe invoice engine rounds half to even."))
    text = brought(shop, ROUNDING, budget=150)
    assert "half to even" in text and "linter" not in text


def test_japanese_grammar_is_no_subject(shop, session):
    steps = ("prompt", "良さそうですね、進めてもらえますか"), ("reply", "端数は明細ごとに切り捨てます。")
    shop.add("assent", session("assent", *steps))
    assert brought(shop, "良さそうですね、進めてもらえますか") == ""


def test_a_request_that_shares_only_part_of_its_subject_brings_nothing(rounding, shop):
    assert "bankers" in rounding(("reply", "Totals use bankers' arithmetic."))
    assert brought(shop, "Translate the invoice rounding engine manual into French") == ""


@pytest.mark.parametrize(
    ("asked", "told", "returning"),
    [
        ("Перенеси очередь писем на RabbitMQ", "Повторная доставка теперь ждёт минуту.", "Вернёмся к очереди писем"),
        ("請求書の消費税の丸めがずれる", "端数は明細ごとに切り捨てます。", "前回の請求書の消費税の続き"),
        ("صف ایمیل کند شده", "تلاش مجدد یک دقیقه صبر دارد.", "برگردیم به صف ایمیل"),
    ],
)
def test_other_languages(shop, session, asked, told, returning):
    shop.add("other", session("other", ("prompt", asked), ("reply", told)))
    assert told in brought(shop, returning)


def test_much_to_tell_fills_the_budget_and_no_more(shop, session):
    rng = random.Random(2)
    steps = [("prompt", "Rework the invoice rounding engine")]
    for _ in range(20):
        told = ("- " + " ".join(f"слово{rng.randrange(9999)}" for _ in range(6)) for _ in range(12))
        steps += [("reply", "\n".join(told)), ("prompt", "go on")]
    shop.add("long", session("long", *steps))
    assert BUDGET - 600 < len(brought(shop, ROUNDING).encode()) <= BUDGET
    assert all(len(brought(shop, ROUNDING, budget=budget).encode()) <= budget for budget in range(0, 3000, 170))
