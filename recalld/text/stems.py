"""Strips endings so that "dropped" finds "drop". A stem need not be a word: it only has to be shared."""

import re
import sys

if sys.version_info < (3, 15):
    from Stemmer import Stemmer, version

    SNOWBALL_VERSION: str = version()
else:  # PyStemmer has no wheel for this Python. This is the same algorithm, written in Python.
    from importlib.metadata import version

    from snowballstemmer import stemmer as Stemmer

    SNOWBALL_VERSION = version("snowballstemmer")

_LONGEST_WORD = 30  # Letters. Anything longer is a name or a code.
_SHORTEST_RUSSIAN_STEM = 3

# Snowball knows only regular endings. In each group, the first form stands for the others.
_FORMS = """
begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
choose/chose/chosen come/came draw/drew/drawn fall/fell/fallen feel/felt find/found forget/forgot/forgotten
freeze/froze/frozen get/got/gotten give/gave/given go/goes/going/went/gone grow/grew/grown hang/hung hide/hid/hidden
hold/held index/indices keep/kept know/knew/known lose/lost make/made mean/meant meet/met override/overrode/overridden
pay/paid rebuild/rebuilt rewrite/rewrote/rewritten run/ran say/said see/saw/seen send/sent show/shown spend/spent
take/took/taken tell/told think/thought throw/threw/thrown write/wrote/written
"""
IRREGULAR = {form: forms.partition("/")[0] for forms in _FORMS.split() for form in forms.split("/")}

_CYRILLIC = re.compile("[а-яё]")
# The endings of verbs that Snowball leaves, as in смотрел, вернул, лежат and кэшируешь.
# It takes the end of запись for one too, so that has to go from записи.
_VERB_ENDING = re.compile("(?<=...)(?:у?еш|[еуь]т|ел|[ие]с|(?<=н)ул|(?<=[жчшщ])ат)$")
# The letter that comes and goes before a last к or ц, as in ошибок and ошибка, or настроек and настройка.
_FLEETING_LETTER = re.compile("(?<=...)[оейь](?=[кц]$)")


def stem(word: str) -> str:
    """Return the stem of a folded English or Russian word. Other words, and those with digits, stay as they are."""
    if len(word) > _LONGEST_WORD or not word.isalpha():
        return word
    if word.isascii():
        return _snowball("english", IRREGULAR.get(word, word))
    return _russian_stem(word) if _CYRILLIC.search(word) else word


def _russian_stem(word: str) -> str:
    """Strip endings until none is left.

    One pass is not enough. Snowball takes the end of "коммит" for a verb's ending and gives "комм", but for "коммита"
    it gives "коммит". A second pass brings the two together.
    """
    rest = word
    while (shorter := _VERB_ENDING.sub("", _snowball("russian", rest))) != rest:
        rest = shorter
    if len(rest) < _SHORTEST_RUSSIAN_STEM:
        return word[:_SHORTEST_RUSSIAN_STEM]
    return _FLEETING_LETTER.sub("", rest)


def _snowball(language: str, word: str) -> str:
    """Run Snowball once. Threads must not share a stemmer, and making one takes a few microseconds."""
    stemmed: str = Stemmer(language).stemWord(word)
    return stemmed
