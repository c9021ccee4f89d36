import pytest

from recalld.text.stems import stem


def forms(base, endings):
    """A "-" among the endings stands for none."""
    return " ".join(base + ending.strip("-") for ending in endings.split())


HARD_MASCULINE = "- а у ом е ы ов ам ами ах"
SOFT_MASCULINE = "ь я ю ем е и ей ям ями ях"
FEMININE = "а ы е у ой - ам ами ах"


@pytest.mark.parametrize(
    "words",
    [
        "drop drops dropped dropping",
        "cache caches cached caching",
        "migrate migrated migration migrations",
        "proxy proxies",
        "format formats formatted",
        "add added adding",
        "use used using",
        "write wrote written",
        forms("миграци", "я и ю ей й ям ями ях"),
        forms("решени", "е я ю ем и й ям ями ях"),
        forms("запис", "ь и ью ей ям ями ях"),
        forms("нов", "ый ая ое ые ого ой ому ым ом ую ых ыми"),
        # Each of these ends in what looks like an ending itself.
        *(forms(base, HARD_MASCULINE) for base in ("коммит", "токен", "канал", "архив", "пакет", "раздел")),
        *(forms(base, SOFT_MASCULINE) for base in ("модул", "профил", "показател")),
        *(forms(base, FEMININE) for base in ("систем", "реклам", "баз")),
        "ошибка ошибки ошибку ошибками ошибок",
        "настройка настройкой настроек",
        "столбец столбца столбцы",
        forms("удал", "ить ил ила или ю ишь ит им ите ят и"),
        forms("смотр", "еть ел ела ели ю ишь ит им ите ят"),
        forms("верн", "уть ул ула у ешь ет ем ете ут уться ется"),
        forms("кэшир", "овать овал ую уешь ует уем уете уют уй"),
    ],
)
def test_forms_share_a_stem(words):
    assert len(set(map(stem, words.split()))) == 1


def test_unlike_words_keep_apart():
    english = "form format string str need ne status class utf8 utf"
    russian = "модуль модель форма формат строка срок база бак café cafés"
    unlike = f"{english} {russian}".split()
    assert len(set(map(stem, unlike))) == len(unlike)
