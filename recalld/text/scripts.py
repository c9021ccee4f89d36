"""The ranges of code points that word splitting treats specially, for use inside a regular expression's `[...]`."""

HIRAGANA = "ぁ-ゖ"
HAN = "\u3400-\u9fff\U00020000-\U0003134f"
# Scripts written without spaces, and Korean, whose particles stick to the noun.
# In order: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
UNSPACED = f"\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3々{HIRAGANA}ァ-ヺー{HAN}가-힣"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Devanagari to Sinhala. Their vowel signs are not letters to `re`.
