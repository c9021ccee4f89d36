from datetime import date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recalld.search import Query
from recalld.search.passages import pieces
from recalld.search.periods import periods
from recalld.search.query import PASSAGE


def texts(index, text="", **filters):
    return [hit.text for hit in index.search(Query(text, **filters))]


def test_a_question_finds_its_reason(shop):
    hit = shop.search(Query("why did we drop Redis"))[0]
    assert "eviction policy" in hit.text
    assert (hit.session, hit.kind, hit.branch, hit.id) == ("cache", "reply", "main", f"cache.{hit.at:x}")


def test_an_error_is_followed_by_what_fixed_it(shop):
    error, cause, fix = shop.search(Query("what fixed ModuleNotFoundError: No module named 'psycopg'"))[:3]
    assert error.kind == "error"
    assert "pytest -q" in error.text
    assert cause.text == "The driver is not installed."
    assert "missing from the lock file" in fix.text


def test_an_edit_comes_once_with_its_reason(shop, session):
    shop.add("talk", session("talk", ("prompt", "show auth.py"), ("reply", "auth.py is short")))
    hits = shop.search(Query("who touched auth.py and why?"))
    assert [hit.text for hit in hits if hit.kind == "edit"] == [hits[0].text]
    assert hits[0].text.splitlines() == [
        "Edited shop/auth.py",
        "Asked: People are signed out at midnight",
        "Outcome: Token expiry compared local time with UTC. It now uses UTC on both sides.",
    ]


@pytest.mark.parametrize("file", ["auth.py", "shop/auth.py", "./shop/auth.py"])
def test_a_file_keeps_the_turns_that_touched_it(shop, file):
    assert [text[:12] for text in texts(shop, file=file)] == ["Token expiry", "People are s"]


def test_a_file_is_matched_by_whole_components(shop):
    assert texts(shop, file="th.py") == texts(shop, file="op/auth.py") == texts(shop, file="%") == []
    assert texts(shop, file="web/") == ["I touched only the footer links.", "Now tidy the footer"]
    assert texts(shop, "redis", file="cache.py")


def test_filters(shop):
    assert {hit.session for hit in shop.search(Query("", branch="fix-login"))} == {"login"}
    assert texts(shop, "redis", branch="fix-login") == []
    assert texts(shop, "redis", kind="prompt") == ["Should we keep Redis for the session cache?"]
    assert [hit.kind for hit in shop.search(Query("pytest", kind="error"))] == ["error"]
    assert len(texts(shop, kind="command")) == 3
    at = shop.search(Query("midnight"))[0].at
    assert texts(shop, since=at, until=at + 1) == ["People are signed out at midnight"]
    assert texts(shop, "midnight", until=at) == []


def test_no_text_lists_the_newest(shop):
    assert texts(shop, limit=2) == ["Committed everything and pushed the branch upstream.", "commit and push"]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("renamed parse_http_header today", "parseHTTPHeader"),
        ("renamed parseHTTPHeader today", "parse_http_header"),
        ("renamed parseHttpHeader today", "header"),
        ("moved to PostgreSQL", "postgresql"),
        ("see src/net/retry-policy.ts", "retry-policy.ts"),
        ("reverted 9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"),
        ("the NEAR operator", 'NEAR("x" *'),
        ("pass --no-verify", "--no-verify"),
        ("an arrow => here", "=>"),
        ("do it once more", "Once More"),
        ("我们放弃了缓存服务器", "缓存"),
        ("死锁发生在启动时", "锁"),
        ("キャッシュを削除しました", "キャッシュ"),
        ("캐시를 삭제했습니다", "캐시"),
        ("پایگاه داده کند است", "پايگاه"),
        ("мы удалили миграции", "миграция"),
        ("CAFÉ ouvert", "cafe\u0301"),
    ],
)
def test_any_spelling_or_script_is_found(shop, session, written, asked):
    shop.add("new", session("new", ("reply", written)))
    assert texts(shop, asked)[0] == written


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(*[st.text(st.characters() | st.sampled_from("\"'*-\0\ud800%/.")) for _ in range(3)])
def test_any_text_is_a_query(shop, text, file, branch):
    assert texts(shop, f"redis {text}")
    assert set(texts(shop, text, file=file, branch=branch, limit=99)) <= set(texts(shop, text, limit=99))


def test_context_decides_between_equal_passages(index, session):
    index.add("a", session("a", ("prompt", "uploads stall"), ("reply", "Raised the timeout to 90")))
    index.add("b", session("b", ("prompt", "exports stall"), ("reply", "Raised the timeout to 45"), day=1))
    assert texts(index, "upload timeout", kind="reply")[0] == "Raised the timeout to 90"
    assert texts(index, "export timeout", kind="reply")[0] == "Raised the timeout to 45"


def test_word_order_decides_between_equal_passages(index, session):
    index.add("a", session("a", ("reply", "rate limit, page size")))
    index.add("b", session("b", ("reply", "rate page, size limit"), day=1))
    assert texts(index, "rate limit")[0] == "rate limit, page size"


@pytest.mark.parametrize("when", ["in February", "on 10 Feb", "on February 10th, 2026", "2026-02"])
def test_a_date_in_the_query_prefers_that_time(index, session, when):
    for day in (5, 40, 100):
        index.add(f"s{day}", session(f"s{day}", ("reply", f"outage number {day + 500}"), day=day))
    assert texts(index, f"the outage {when}")[0] == "outage number 540"


def test_periods():
    def found(text):
        spans = periods(text, date(2026, 3, 1), range(2026, 2027))
        return [[f"{datetime.fromtimestamp(at / 1000):%m-%d}" for at in each[0]] for each in spans]

    assert found("yesterday") == [["02-28", "03-01"]]
    assert found("in December") == [["12-01", "01-01"]]
    assert found("it may fail") == found("2026-13-45") == found("31 February") == []


def test_a_repeated_command_is_shown_once_and_crowds_nothing_out(index, session):
    steps = [("run", "make deploy", {"status": "ok"})] * 500
    index.add("a", session("a", *steps, ("run", "make deploy TARGET=staging REGION=west DRY=1")))
    assert texts(index, "make deploy") == ["make deploy", "make deploy TARGET=staging REGION=west DRY=1"]


def test_a_long_text_is_found_by_its_middle(index, session):
    filler = "The quick survey found nothing of note. " * 100
    index.add("a", session("a", ("reply", f"{filler}The walrus broke the parser. {filler}")))
    (text,) = texts(index, "walrus")
    assert "The walrus broke the parser." in text
    assert len(text) <= PASSAGE


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n# ", "語。", "x" * 250, " " * 400]), max_size=300))
def test_pieces_are_short_and_lose_nothing(parts):
    cut = list(pieces("".join(parts)))
    assert all(0 < len(piece) <= PASSAGE for piece in cut)
    assert "".join("".join(cut).split()) == "".join("".join(parts).split())


def test_a_russian_word_is_found_by_any_ending(index, session):
    index.add("s", session("s", ("prompt", "Миграция упала после коммита")))
    assert texts(index, "миграцией") == texts(index, "коммит") == ["Миграция упала после коммита"]
