"""Cue words, as data: one module for each language, mapping a cue to its phrases.

Phrases are separated by `|` or a line break, and compared without case. `^` ties one to the start of a clause, `$` to
the end of the sentence, and a final `*` lets the word go on. The longest phrase wins, so `neutral` can hide a
look-alike: "never mind" is no rule. `recalld.summary.cues.Cue` says what each cue means.
"""

from recalld.summary.languages import chinese, english, japanese, korean, persian, russian

LANGUAGES = [module.CUES for module in (english, russian, persian, chinese, japanese, korean)]
