"""Splits text in any script into words that compare equal however they were typed."""

import re
import unicodedata
from itertools import pairwise

# Ranges of code points that word splitting treats specially, for use inside a regular expression's `[...]`.
HIRAGANA = "ぁ-ゖ"
HAN = "\u3400-\u9fff\U00020000-\U0003134f"
# Scripts written without spaces, and Korean, whose particles stick to the noun.
# In order: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
UNSPACED = f"\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3々{HIRAGANA}ァ-ヺー{HAN}가-힣"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Devanagari to Sinhala. Their vowel signs are not letters to `re`.

_RUN = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{INDIC}])++)")
_BEYOND_ENGLISH = re.compile("[^\0-\x7f«»\u2010-\u2027\u2190-\u21ff\u2500-\u2775]")  # Dashes, quotes, arrows, ticks.
_ASCII = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}

SPELLINGS = {
    **dict(zip("يىكةۀأإё", "ییکههااе", strict=True)),  # Arabic keyboards' forms of Persian letters; Russian ё.
    **dict(zip("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "0123456789" * 2, strict=True)),
    **dict.fromkeys(map(chr, range(0x064B, 0x0653)), ""),  # Optional vowel marks.
    **dict.fromkeys("\u0640\u0301\u0307\u00ad\u200d", ""),  # Tatweel, stress, the dot of İ, soft hyphen, joiner.
    "\u200c": " ",  # The Persian half-space is typed as a space just as often.
    "’": "'",
}
_SPELLING = re.compile(f"[{''.join(SPELLINGS)}]")


def fold(text: str) -> str:
    """The text in lower case, with one spelling for each letter and digit."""
    if text.isascii():
        return text.lower()
    return _SPELLING.sub(lambda found: SPELLINGS[found[0]], unicodedata.normalize("NFKC", text).casefold())


def words(text: str) -> list[str]:
    """Folded runs of letters and digits, in order. A run of an unspaced script gives its overlapping pairs."""
    if text.isascii() or not _BEYOND_ENGLISH.search(text):
        return text.encode("ascii", "replace").decode().translate(_ASCII).split()
    found: list[str] = []
    for run, word in _RUN.findall(fold(text)):
        if len(run) > 2:
            found += [first + second for first, second in pairwise(run)]
        else:
            found.append(run or word)
    return found


_ENGLISH = """
a about after again all also am an and any are as at be because been before being both but by can could d did didn do
does doesn doing don each for from had has have having he her here him his how i if in into is isn it its just let lets
ll m may me might more most much must my no nor not now of off ok okay on once only or other our out over own please re
s same shall she should so some still such t than that the their them then there these they this those through to too
under until up us ve very was we were what when where which while who why will with would yes you your
"""
_RUSSIAN = """
а без бы был была были было быть в вам вас вот все всех вы где да давай для до его ее если есть еще же за здесь и из
или им их к как когда кто ли меня мне можно мы на надо нам нас не нет ни но ну нужно о об он она они оно от по под
пожалуйста при с так также там теперь то тоже только тут ты у уже чем что чтобы эта эти это этого этом этот я
"""
_PERSIAN = """
آن آنها از است اگر اما او ای این با باید برای به بود تا تو چه حالا خود در را رو شد شده شما شود که کرد کردم کن کند کنم
کنید کنیم لطفا ما من می نمی نه نیز هر هست هم ها های و ولی یا یک
"""
_CHINESE = """
的 了 是 在 和 我 你 请 把 我们 你们 这个 那个 一个 一下 可以 已经 现在 没有 什么 这样
如果 因为 所以 但是 然后 需要
"""
_JAPANESE = """
の を に は が と で も へ や から まで です ます まし した しま して てい いま いる ある あり りま
する され れて この その これ それ こと ため ない ませ せん てく くだ ださ さい って った ので には では とし をし
"""
_KOREAN = """
이 그 저 을 를 은 는 가 의 에 와 과 로 수 및 으로 에서
니다 습니 합니 입니 됩니 했습 있습 겠습 하겠 었습 하고 하는 해줘 해주 주세 세요
"""

STOP_WORDS = frozenset(fold(" ".join([_ENGLISH, _RUSSIAN, _PERSIAN, _CHINESE, _JAPANESE, _KOREAN])).split())
