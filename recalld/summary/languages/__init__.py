"""Cue words, as data: one module for each language, mapping a cue to its phrases.

Phrases are separated by `|` or a line break, and compared without case. `^` ties one to the start of a clause, `$` to
the end of the sentence, and a final `*` lets the word go on. The longest phrase wins, so `neutral` can hide a
look-alike: "never mind" is no rule. `recalld.summary.cues.Cue` says what each cue means.

All languages are looked for at once, so a phrase must not be an everyday word of another. `GRAMMAR` lists a language's
function words, where `recalld.text.words` does not.
"""

from recalld.summary.languages import (
    chinese,
    english,
    french,
    german,
    japanese,
    korean,
    persian,
    portuguese,
    russian,
    spanish,
)

_MODULES = (english, german, spanish, french, portuguese, russian, persian, chinese, japanese, korean)

LANGUAGES = [module.CUES for module in _MODULES]
GRAMMAR_WORDS = " ".join(getattr(module, "GRAMMAR", "") for module in _MODULES)
