"""Strips endings so that "dropped" finds "drop". A stem need not be a word: it only has to be shared."""

import re

_FORMS = """
begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught child/children
choose/chose/chosen come/came draw/drew/drawn fall/fell/fallen feel/felt find/found forget/forgot/forgotten
freeze/froze/frozen get/got/gotten give/gave/given go/goes/going/went/gone grow/grew/grown hang/hung hide/hid/hidden
hold/held index/indices keep/kept know/knew/known lose/lost make/made mean/meant meet/met override/overrode/overridden
pay/paid rebuild/rebuilt rewrite/rewrote/rewritten run/ran say/said see/saw/seen send/sent show/shown spend/spent
take/took/taken tell/told think/thought throw/threw/thrown use/used/using write/wrote/written
"""
IRREGULAR = {form: forms.partition("/")[0] for forms in _FORMS.split() for form in forms.split("/")}

# Each step removes one ending at most. The look-behinds keep enough of the word for it to stay distinct.
# A step's pattern is tried only on words that end in one of the plain endings before it, which is much quicker.
_STEPS = [
    (tuple(endings.split()), re.compile(pattern), replacement)
    for endings, pattern, replacement in [
        ("ies ied", r"(?<=..)ie[sd]$", "y"),
        ("s", r"(?<=..[^sui])s$", ""),
        ("ed ing", r"^(.*[aeiouy].*)(?<=...)(?:(?<!e)ed|ing)$", r"\1"),
        ("ly", r"(?<=....)(?<!p)ly$", ""),
        ("s z ation er se ze", r"(?<=...)i[sz](?:ation|er|e)?$", "iz"),
        ("ification", r"(?<=...)ification$", "ify"),
        ("ation ator ate at ment ness ity ful", r"(?<=....)(?<!form)(?:ation|ator|ate|at|ment|ness|ity|ful)$", ""),
        ("ion", r"(?<=...[st])ion$", ""),
        ("e", r"(?<=...)e$", ""),
        ("bb dd gg ll mm nn pp rr tt", r"(?<=..)([bdglmnprt])\1$", r"\1"),
    ]
]
ENGLISH = [(pattern, replacement) for _, pattern, replacement in _STEPS]  # The report runs these in JavaScript.
RUSSIAN = re.compile(
    r"(?<=...)(?:[иаяе](?:ть|л[аои]?|м|т)|[ая]ми|[ое](?:го|му)|[иы](?:ми?|х|е|й)|[ая][хя]|[ое][вемйю]|[ую][ют]"
    r"|и[ияю]|[аеиоуыьюяй])(?:ся|сь)?$"
)


def stem(word: str) -> str:
    """The stem of a folded English or Russian word. Other words, and those with digits, stay as they are."""
    if len(word) > 30 or not word.isalpha():
        return word
    if not word.isascii():
        return RUSSIAN.sub("", word)
    word = IRREGULAR.get(word, word)
    for endings, pattern, replacement in _STEPS:
        if word.endswith(endings) and (found := pattern.search(word)):
            word = word[: found.start()] + (found[1] if replacement == r"\1" else replacement)
    return word
