import random

import pytest

from recalld.search import Hit, recalled
from recalld.search.excerpts import BUDGET

RETURNING = "Remind me what we decided about the Redis session cache"


def brought(index, prompt, known="", session="new"):
    return recalled(index.related(prompt, known, session), BUDGET)


def test_an_old_subject_brings_back_its_outcome_without_narration_or_echo(shop):
    heading, *lines = brought(shop, RETURNING).splitlines()
    assert heading.startswith("2026-01-01 (cache.")
    assert lines == [
        "- Claude: We dropped Redis because its eviction policy lost carts. Sessions now live in Postgres.",
        "- Committed a1b2c3d: Store carts in a partitioned table",
    ]


@pytest.mark.parametrize(
    "prompt",
    ["", "hello", "continue", "commit and push", "run the tests", "Add a dark theme to the footer", "Fix the cache"],
)
def test_chores_and_new_subjects_bring_nothing(shop, prompt):
    assert shop.related(prompt, "", "new") == []


def test_what_the_handoff_says_is_not_repeated(shop):
    known = "- We dropped **Redis** because its eviction policy lost carts."
    assert "eviction" not in brought(shop, RETURNING, known)
    assert "Postgres" in brought(shop, RETURNING, known)
    assert brought(shop, RETURNING, brought(shop, RETURNING)) == ""


def test_the_asking_session_is_not_its_own_memory(shop):
    assert brought(shop, RETURNING, session="cache") == ""


def test_an_empty_index_brings_nothing(index):
    assert brought(index, RETURNING) == ""


def test_a_huge_prompt_counts_by_its_start(shop):
    assert "eviction" in brought(shop, RETURNING + " please" * 200_000)


@pytest.mark.parametrize(
    ("asked", "told", "returning"),
    [
        ("Перенеси очередь писем на RabbitMQ", "Повторная доставка теперь ждёт минуту.", "Вернёмся к очереди писем"),
        ("請求書の消費税の丸めがずれる", "端数は明細ごとに切り捨てます。", "前回の請求書の消費税の続き"),
        ("صف ایمیل کند شده", "تلاش مجدد یک دقیقه صبر دارد.", "برگردیم به صف ایمیل"),
    ],
)
def test_other_languages(shop, session, asked, told, returning):
    shop.add("other", session("other", ("prompt", asked), ("reply", told)), "")
    assert told in brought(shop, returning)


def test_much_to_tell_fills_the_budget_and_no_more(shop, session):
    rng = random.Random(2)
    steps = [("prompt", "Rework the invoice rounding engine")]
    for _ in range(20):
        told = ("- " + " ".join(f"слово{rng.randrange(9999)}" for _ in range(6)) for _ in range(12))
        steps += [("reply", "\n".join(told)), ("prompt", "go on")]
    shop.add("long", session("long", *steps), "")
    hits = shop.related("Back to the invoice rounding engine", "", "new")
    assert recalled(hits, BUDGET) == recalled(hits, 10**6)
    assert BUDGET - 200 < len(recalled(hits, BUDGET).encode()) <= BUDGET


def test_recalled_gives_room_to_the_best_and_reads_oldest_first():
    best = Hit("b.1", "b", 86_400_000, "reply", "", "kept\nwhole", 3)
    long = Hit("c.1", "c", 0, "reply", "", "x" * 100, 2)
    older = Hit("a.1", "a", 0, "prompt", "", "fits", 1)
    assert (
        recalled([best, long, older], 80) == "1970-01-01 (a.1)\n- Asked: fits\n1970-01-02 (b.1)\n- Claude: kept whole"
    )
    assert recalled([best], 10) == ""
