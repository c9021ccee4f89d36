"""Secrets told in a sentence: "the password for staging is ...", in many languages."""

from collections.abc import Iterator

from recalld.capture.secret_values import JUDGED, Cue, Span, compiled, is_code, is_hex, is_mixed, is_secret, roughness

# English words, and all that contain "pass", "secret" or "token", are found as names and passed to `find_near`.
_LATIN_PASSWORD = "kennwort wachtwoord senha contrasena parola haslo heslo salasana adgangskode losenord sifre mdp"
_LATIN_KEY = "clave chave chiave sleutel klucz jeton geheimnis segredo segreto"
WORDS = frozenset(f"{_LATIN_PASSWORD} {_LATIN_KEY}".split())

# Each alternative starts with a character outside ASCII, so that a search skips English quickly.
_PASSWORD = (
    "парол|Парол|ПАРОЛ|رمز|پسورد|گذرواژه|كلمة المرور|كلمة السر|کلمه عبور|סיסמ|κωδικ|पासवर्ड|密码|密碼|口令|"
    "パスワード|パスフレーズ|暗証番号|비밀번호|패스워드|비번|암호|"
    "ña(?<=ontraseña)|ło(?<=asło)|ösenord|şifre|Şifre|ật khẩu"
)
_KEY = (
    "токен|Токен|ТОКЕН|ключ|Ключ|КЛЮЧ|секрет|Секрет|توکن|کلید|مفتاح|密钥|秘钥|密鑰|金鑰|令牌|"
    "トークン|キー|鍵|シークレット|토큰|키|시크릿|é(?<=[cC]lé)|üssel"
)

_REACH = 120
_WORDS_BETWEEN = 7
_LONGEST = 8192
_WORD = r"[!#-&(-_a-~]+"  # Visible ASCII without quotes.
_CANDIDATE = r"[!#-&(-_a-~]{6,}"
_LONG_CANDIDATE = r"[!#-&(-_a-~]{16,}"
_LINKED = (
    r"(?i)(?:[:=|：—–→是为為はが은는]|->|\s-|\b(?:is|was|to|be|now|ist|lautet|est|es|é|è|är|er|je|это|на|будет))"
    r"""[\s*`"'“«「]*\Z"""
)
_ABOUT = (
    r"(?i)\b(?:commit|sha\d*|hash|digest|checksum|fingerprint|\w*_id|id|uuid|request|trace|session|branch|file|version|rev|"
    r"pr|issue|ticket|address|public|see|policy|format|pattern|regex|algorithm|type|field|column|"
    r"коммит\w*|хеш\w*)\b"
)
_HASH = r"(?i)\b(?:commit|revision|sha\d*|hash|digest|checksum|fingerprint|коммит\w*) [\w ]*\Z"
_PUBLIC = r"(?i)(?:публичн|открыт|公|공개|ffentlich|\bpubli)\w{0,5} ?\Z"
_SENTENCE_END = r"""[.!?;]\s|[。！？]|["'][,}]|\n(?<![:：\s`]\n)|\r(?<![:：\s`]\r)"""
_AS = r" (?:as|is) (?:the |my |your |our |)(?:[\w-]+ ){0,2}\Z"


def find_translated(text: str, words: frozenset[str]) -> Iterator[Span]:
    """Find secrets told in a language other than English; `words` are trigger words known to be in the text."""
    patterns = [] if text.isascii() else [f"{_PASSWORD}|{_KEY}"]
    if not words.isdisjoint(WORDS):
        patterns.append(rf"(?i)\b(?:{_LATIN_PASSWORD} {_LATIN_KEY})\b".replace(" ", "|"))
    for pattern in patterns:
        for word in compiled(pattern).finditer(text):
            start, end = word.span()
            if word[0].lower() in _LATIN_PASSWORD or compiled(_PASSWORD).match(text, start):
                yield from find_near(text, start, end, Cue.PASSWORD)
            elif not compiled(_PUBLIC).search(text[max(0, start - 20) : start]):
                yield from find_near(text, start, end, Cue.TOKEN)


def find_near(text: str, start: int, end: int, cue: Cue) -> Iterator[Span]:
    """Find the secret that the word at `start:end` announces, later in its sentence or just before it."""
    word = text[start:end].lower()
    terse = cue is Cue.HINT or word in ("pass", "pin")  # Too common a word to reach far.
    before = text[max(0, start - 40) : start]
    if (" as " in before or " is " in before) and (link := compiled(_AS).search(text, start - len(before), start)):
        subject = compiled(r"[^!-~]").split(text[max(0, start - _REACH) : link.start()])[-1]
        at, value = _unwrapped(link.start() - len(subject), subject)
        if _is_told(value, cue, linked=not terse and " as " in link[0]):
            yield at, at + len(value)
    candidates = _CANDIDATE if cue is Cue.PASSWORD else _LONG_CANDIDATE
    for match in compiled(candidates).finditer(text, end, end + (_REACH // 2 if terse else _REACH)):
        between = text[end : match.start()]
        if len(between.split()) > _WORDS_BETWEEN or compiled(_SENTENCE_END).search(text, end, match.start()):
            return
        at, value = _unwrapped(match.start(), _rest_of_word(text, match.start(), JUDGED))
        if word == "pin" and not value.isdigit():
            return
        if value.isalpha() and value[1:].islower() and len(value) < 20:
            if cue is Cue.PASSWORD and not terse and _is_plain_password(between, value):
                yield at, at + len(value)
            continue
        if match.start() == end and text[end - 1].isascii() and text[end] not in ":=":
            continue
        linked = bool(compiled(_LINKED).search(text[end:at])) or not between.strip()
        if terse and not (linked and len(between.split()) <= (1 if cue is Cue.PASSWORD else 4)):
            continue
        if _is_told(value, cue, linked=linked) and not compiled(_ABOUT).search(between):
            if is_hex(value) and names_a_hash(text, start):
                return
            yield (
                at,
                at + len(value if len(value) < JUDGED // 2 else _unwrapped(at, _rest_of_word(text, at, _LONGEST))[1]),
            )
            return


def _is_plain_password(between: str, word: str) -> bool:
    """Whether a word of letters alone, right after "is", is quoted or is no word of any language."""
    link = compiled(r"""(?: is|\w{0,2}:) (["'`]?)""").fullmatch(between)
    return bool(link and is_secret(word, Cue.PASSWORD) and (link[1] or roughness(word) >= 0.3))


def names_a_hash(text: str, at: int) -> bool:
    """Whether the words before `at` say that a number is a hash, as in "the commit that broke auth: ..."."""
    return bool(compiled(_HASH).search(text, max(0, at - 50), at))


def _unwrapped(at: int, word: str) -> tuple[int, str]:
    bare = word.lstrip("(*:=`\"'")
    return at + len(word) - len(bare), bare.rstrip(".,;:?)*`\"'")


def _rest_of_word(text: str, at: int, limit: int) -> str:
    match = compiled(_WORD).match(text, at, at + limit)
    return match[0] if match else ""


def _is_told(value: str, cue: Cue, *, linked: bool) -> bool:
    """`linked` says that the value follows the word directly, or through "is", a colon or the like."""
    if len(value) < 4 or not value.isascii() or "=" in value.rstrip("=") or value.startswith("--"):
        return False
    if cue is Cue.PASSWORD:
        if value.isdigit():
            return linked and len(value) >= 6
        if is_hex(value) or not is_mixed(value):
            return linked and is_hex(value)
        return linked or (roughness(value) >= 0.33 and not value.islower() and not value.isupper())
    if not is_secret(value, Cue.HINT if cue is Cue.HINT else Cue.TOKEN) or len(value) < 16 or is_code(value):
        return False
    if is_hex(value):
        return linked and len(value) >= 32 and (cue is Cue.TOKEN or "-" not in value)
    return roughness(value) >= 0.4 and bool(compiled(r"[\w+/=.~:-]+$").match(value))
