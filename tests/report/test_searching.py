"""The page's search, against that of `recall search`."""

import pytest

from benchmarks.invented import Inventor
from recalld.events import NOTES
from recalld.report import search_data
from recalld.search import Index, Query
from tests.support.report_page import DAY, DESKTOP, NOON, PHONE, session

pytestmark = pytest.mark.process

TEXTS = [
    "Dropped the retries; she was running, wrote and rebuilt optimizations, classification, happily, stopped",
    "parseURL parse_url HTTPServer __init__ a1b2c3d4e5f6 v2.0 x86_64 constructor __proto__ don't it’s — “quoted”",
    "Straße ΟΔΟΣ İstanbul café cafe\u0301 ﬁle ＸＹＺ naïve 😀emoji",
    "Мы удалили старые настройки, ёлка и кэширование",
    "缓存失效了 キャッシュを削除しました 데이터베이스를 삭제 ลบแคช 𠀀𠀁𠀂 abc漢def",
    "می\u200cخواهم كتاب ۱۲۳ कैश हटाया",
]


def test_every_word_of_the_history_is_found_and_marked(page):
    page.open([session(f"s{n}", NOON, ("prompt", text)) for n, text in enumerate(TEXTS)])
    typed = [
        "dropped retries wrote optimizations",
        "parseURL parse_url parseurl url server init a1b2c3d a1b2c3d4e x86_64 constructor __proto__ quoted",
        "STRASSE οδος İstanbul café file xyz naïve emoji",
        "настройки елка",
        "缓存 失 キャッシュ 데이터베이스 แคช 𠀁𠀂 漢 def",
        "می\u200cخواهم میخواهم کتاب 123 कैश",
    ]
    for number, words in enumerate(typed):
        for word in words.split():
            page.run("window.go({ q: arguments[0] })", word)
            page.settle()
            assert page.attributes(".hit:has(mark)", "data-session") == [f"s{number}"], word


def test_a_word_is_found_by_forms_that_the_history_lacks(page):
    forms = {
        "миграция": "миграцией миграций миграциями",
        "ошибка": "ошибок ошибками",
        "настроек": "настройка настройкой",
        "коммита": "коммит коммитом",
        "записи": "запись записью",
        "удалил": "удалить удалите удалят",
        "кэшировать": "кэшируешь",
        "proxies": "proxy proxied",
        "dropped": "drop drops dropping",
        "migration": "migrate migrating migrated",
        "write": "writing wrote",
        "Mar": "",
    }
    page.open([session("s", NOON, ("prompt", " ".join(forms)))])
    for said, typed in forms.items():
        for word in typed.split():
            page.run("window.go({ q: arguments[0] })", word)
            page.settle()
            assert page.texts("mark") == [said], word
    page.search("marzipan")
    assert page.texts("#status") == ["Nothing found."]


def test_a_partly_typed_word_offers_its_completions(page):
    said = ["Миграция и мигалка", "после миграции", "the migration"]
    page.open([session(f"s{n}", NOON, ("prompt", text)) for n, text in enumerate(said)])
    page.search("после Миг")
    assert page.texts(".word") == ["миграция", "мигалка"]
    page.click(".word")
    assert page.find("#search").get_attribute("value") == "после миграция"
    assert page.attributes(".hit", "data-session") == ["s1", "s0"] and page.texts(".word") == []


def test_the_page_finds_what_the_command_finds(page, monkeypatch):
    monkeypatch.setattr(search_data, "_TERMS", 3000)  # Several segments.
    inventor = Inventor(2)
    sessions = [[event for _ in range(6) for event in inventor.turn(name)] for name in map(str, range(12))]
    page.open(sessions)
    index = Index.in_memory()
    for events in sessions:
        index.add(events[0].session, events)
    for events in sessions:
        query = " ".join(events[-1].text.split()[2:7])
        page.search(query)
        (best,) = index.search(Query(query, limit=1))
        first = page.find(".hit")
        assert f"{first.get_attribute('data-session')}.{first.get_attribute('data-at')}" == best.id


def test_words_endings_phrases_and_punctuation(page):
    said = ["The limit of the rate is the limit", "We should keep rate limits low for every public caller", "a => b"]
    sessions = [session(f"s{n}", NOON + n * DAY, ("prompt", text)) for n, text in enumerate(said)]
    page.open([*sessions, session(NOTES, NOON, ("note", "キャッシュは使わない"))])
    page.search("limiting callers")
    assert page.texts(".hit:first-of-type mark") == ["limits", "caller"]
    assert page.attributes(".hit", "data-session") == ["s1", "s0"]
    for phrase, order in {'"keep rate" limit': ["s1", "s0"], '"limit rate" public callers': ["s0", "s1"]}.items():
        page.search(phrase)
        assert page.attributes(".hit", "data-session") == order
        assert page.texts("#status") == ["2 results · best first · 1 with the exact phrase"]
    page.search("=>")
    assert page.texts(".snippet, mark") == ["You: a => b", "=>"]
    page.visit("#q=キャッシュ")
    assert (page.texts(".title"), "".join(page.texts("mark"))) == (["Pinned notes"], "キャッシュ")


def test_edits_are_found_by_their_path_only(page):
    page.open([session("s", NOON, ("prompt", "tidy"), ("edit", "shop/auth.py"))])
    page.search("auth")
    assert page.texts(".snippet") == []
    page.search("auth.py")
    assert page.texts(".snippet") == ["Edited: shop/auth.py"]


FILLER = [("prompt", "go on"), ("reply", "Some words about the work.")] * 200
LONG = "The format is plain.\n\n" + "More words.\n\n" * 300 + "Use the wrangler.jsonc format."


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
@pytest.mark.parametrize("event", [("run", "check wrangler.jsonc format"), ("reply", LONG), ("prompt", LONG)])
def test_a_result_opens_at_its_words(page, size, event):
    page.open([session("s", NOON, *FILLER, ("read", "a"), event, *FILLER)], size=size)
    page.search("wrangler.jsonc formats")
    assert "wrangler.jsonc format" in page.texts(".snippet")[0]
    page.click(".hit")
    assert page.texts(".target mark")[-3:] == ["wrangler", "jsonc", "format"]
    assert page.sees(".target mark", -3)


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_results_are_in_view_after_scrolling(page, size):
    page.open((session(f"s{n}", NOON - n * DAY, ("prompt", f"task {n}")) for n in range(50)), size=size)
    page.run("scrollTo(0, 3000)")
    page.search("task")
    assert page.sees(".hit")
