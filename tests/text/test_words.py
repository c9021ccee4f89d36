import pytest

from recalld.text.sentences import sentences
from recalld.text.words import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Load_rooms() in HTTP/2", ["load", "rooms", "in", "http", "2"]),
        ("Ёлка, ЕЛКА", ["елка", "елка"]),
        ("كتاب‌ها ۱۲", ["کتاب", "ها", "12"]),
        ("数据库db", ["数据", "据库", "db"]),
        ("ｶｰﾄ", ["カー", "ート"]),
        ("캐시를", ["캐시", "시를"]),
        ("हिन्दी cafe\u0301", ["हिन्दी", "café"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        ["Use v1.2, e.g. in `a. b`.", "Why?", "1 is odd..."],
        ["Готово, т.е. почти.", "Дальше!"],
        ["چرا؟", "چون کند بود."],
        ["完成了。", "要继续吗？"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected
