"""Finds secrets stated in a sentence, such as "the password for staging is ...", in many languages."""

from collections.abc import Iterator

from recalld.privacy.secret_values import (
    JUDGED,
    SHORT_COMMIT,
    Cue,
    compiled,
    is_code,
    is_hex,
    is_mixed,
    is_secret,
    roughness,
)
from recalld.privacy.spans import Span

# English words, and all that contain "pass", "secret" or "token", are found as names and passed to `find_near`.
_LATIN_PASSWORD = "kennwort wachtwoord senha contrasena parola haslo heslo salasana adgangskode losenord sifre mdp"
_LATIN_KEY = "clave chave chiave sleutel klucz jeton geheimnis segredo segreto"
LATIN_PASSWORD_WORDS = _LATIN_PASSWORD.split()
WORDS = frozenset(f"{_LATIN_PASSWORD} {_LATIN_KEY}".split())

# Each alternative starts with a character outside ASCII, so that a search skips English quickly.
PASSWORD_WORDS = (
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
_VISIBLE = r"!#-&(-_a-~"  # ASCII without spaces and quotes.
_WORD = r"(?:[!#-&(-\[\]-_a-~]++|\\(?![nrt]))++"
# From a telling word, past short and plain words, to the next one that may be a password, or a token.
_TO_PASSWORD, _TO_TOKEN = (
    rf"(?:[^{_VISIBLE}]*+(?:{dull})(?![{_VISIBLE}])){{0,{_WORDS_BETWEEN}}}+[^{_VISIBLE}]*+([{_VISIBLE}]{{6,}})"
    for dull in (rf"[A-Za-z][a-z]{{0,18}}+[.,;:?)]*+|[{_VISIBLE}]{{1,5}}+", rf"[{_VISIBLE}]{{1,15}}+")
)
_PLAIN_PASSWORD = rf"""(?: is|[^\W\da-zA-Z]{{0,2}}:|s:) (["'`]?)([A-Za-z][a-z]{{5,18}})[.,;:?)]*+(?![{_VISIBLE}])"""
_PHRASE = r"""(?: is|:) (["'`])([\w -]{8,200})\1"""
_LINKED = (
    r"(?i)(?:[:=|：—–→是为為はが은는]|->|\s-|\b(?:is|it's|was|to|be|now|ist|lautet|est|es|é|è|là|är|er|je|это|на|будет))"
    r"""[\s*`"'“«「]*\Z"""
)
_ABOUT = (
    r"(?i)\b(?:commit|sha\d*|hash\w*|digest|checksum|fingerprint|\w*_id|id|uuid|request|trace|session|branch|file|"
    r"name(?==)|moved?|version|rev|pr|issue|ticket|address|public|see|policy|format|pattern|regex|algorithm|type|field|"
    r"column|коммит\w*|хеш\w*)\b"
)
_HASH = r"(?i)\b(?:commit|revision|sha\d*|hash|digest|checksum|fingerprint|коммит\w*) [\w ]*\Z"
_PUBLIC = r"(?i)(?:публичн|открыт|公|공개|ffentlich|\bpubli)\w{0,5} ?\Z"
_SENTENCE_END = r"""[.!?;]\s|[。！？]|["'][,}]|\n(?<![:：\s`]\n)|\r(?<![:：\s`]\r)"""
_CARRIES_ON = r"""(?i)\.\s{1,4}(?:(?:the )?new one|it|here it)?(?: is|'s)?:?\s{0,4}[`"']?"""
_AS = r" (?:as|is) (?:the |my |your |our |)(?:[\w-]+ ){0,2}\Z"


def find_translated(text: str, words: frozenset[str]) -> Iterator[Span]:
    """Find secrets told in a language other than English; `words` are trigger words known to be in the text."""
    patterns = [f"{PASSWORD_WORDS}|{_KEY}"] if _has_foreign_letter(text) else []
    if not words.isdisjoint(WORDS):
        patterns.append(rf"(?i)\b(?:{_LATIN_PASSWORD} {_LATIN_KEY})\b".replace(" ", "|"))
    for pattern in patterns:
        at = 0
        while word := compiled(pattern).search(text, at):
            start, at = word.span()
            if not (value := compiled(f"[{_VISIBLE}]{{6}}").search(text, at)):
                break
            if value.start() > at + _REACH:
                at = max(at, value.start() - _REACH - 20)  # No word before this has anything to tell.
            elif word[0].lower() in _LATIN_PASSWORD or compiled(PASSWORD_WORDS).match(text, start):
                yield from find_near(text, start, at, Cue.PASSWORD)
            elif not compiled(_PUBLIC).search(text[max(0, start - 20) : start]):
                yield from find_near(text, start, at, Cue.TOKEN)


def _has_foreign_letter(text: str) -> bool:
    """Whether the text has more outside ASCII than dashes, arrows and the like (E2 and two more bytes in UTF-8)."""
    encoded = text.encode("utf-8", "replace")
    return len(encoded) - len(text) > 2 * encoded.count(0xE2)


def find_near(text: str, start: int, end: int, cue: Cue) -> list[Span]:
    """Find the secret that the word at `start:end` announces, later in its sentence or just before it."""
    terse = cue is Cue.HINT or text[start:end].lower() in ("pass", "pin")  # Too common a word to reach far.
    spans = _secret_before(text, start, cue, terse=terse) + _secret_after(text, start, end, cue, terse=terse)
    return spans + _plain_password(text, end) if cue is Cue.PASSWORD and not terse else spans


def _secret_before(text: str, start: int, cue: Cue, *, terse: bool) -> list[Span]:
    """Find a secret before the trigger word, as in "use ... as the password"."""
    before = text[max(0, start - 40) : start]
    if (" as " in before or " is " in before) and (link := compiled(_AS).search(text, start - len(before), start)):
        subject = text[max(0, start - _REACH) : link.start()].rpartition(" ")[2]
        subject = compiled(r"[^!-~]").split(subject)[-1]
        at, value = _unwrapped(link.start() - len(subject), subject)
        if _looks_secret(value, cue, linked=not terse and " as " in link[0]):
            return [(at, at + len(value))]
    return []


def _plain_password(text: str, end: int) -> list[Span]:
    """Find a password of letters alone, right after "is" or a colon, that is quoted or is no ordinary word."""
    if text.endswith("phrase", 0, end) and (phrase := compiled(_PHRASE).match(text, end)):
        return [phrase.span(2)]
    match = compiled(_PLAIN_PASSWORD).match(text, end)
    if match and is_secret(match[2], Cue.PASSWORD) and (match[1] or roughness(match[2]) >= 0.3):
        return [match.span(2)]
    return []


def _secret_after(text: str, start: int, end: int, cue: Cue, *, terse: bool) -> list[Span]:
    """Find a secret after the trigger word, as in "the password for staging is ..."."""
    onward = compiled(_TO_PASSWORD if cue is Cue.PASSWORD else _TO_TOKEN)
    done, limit = end, end + (_REACH // 2 if terse else _REACH)
    if (again := text.find(text[max(0, start - 1) : end + 1], end, limit)) > 0:
        limit = again + 1  # The same word comes again, and will look for itself.
    while match := onward.match(text, done, limit):
        at, done = match.span(1)
        if at == end and text[end - 1].isascii() and text[end] not in ":=":
            continue
        between = text[end:at]
        distance = len(between.split())
        if distance > _WORDS_BETWEEN:
            break
        if compiled(_SENTENCE_END).search(text, end, at) and (terse or not compiled(_CARRIES_ON).fullmatch(between)):
            break
        at, value = _unwrapped(at, _rest_of_word(text, at, JUDGED))
        if text[start:end].lower().rpartition("_")[2] == "pin" and not value.isdigit():
            break
        if not _looks_secret(value, cue, linked=True) or (terse and compiled(SHORT_COMMIT).match(value)):
            continue
        linked = not distance or bool(compiled(_LINKED).search(text[end:at]))
        if terse and not (linked and distance <= (1 if cue is Cue.PASSWORD and not value.isdigit() else 4)):
            continue
        if (linked or _looks_secret(value, cue, linked=False)) and not compiled(_ABOUT).search(between):
            if is_hex(value) and names_a_hash(text, start):
                break
            if len(value) >= JUDGED // 2:
                value = _unwrapped(at, _rest_of_word(text, at, _LONGEST))[1]
            return [(at, at + len(value))]
    return []


def names_a_hash(text: str, at: int) -> bool:
    """Whether the words before `at` say that a number is a hash, as in "the commit that broke auth: ..."."""
    return bool(compiled(_HASH).search(text, max(0, at - 50), at))


def _unwrapped(at: int, word: str) -> tuple[int, str]:
    bare = word.lstrip("(*:=`\"'")
    return at + len(word) - len(bare), bare.rstrip(".,;:?)*`\"'")


def _rest_of_word(text: str, at: int, limit: int) -> str:
    match = compiled(_WORD).match(text, at, at + limit)
    return match[0] if match else ""


def _looks_secret(value: str, cue: Cue, *, linked: bool) -> bool:
    """Whether a word in such a sentence looks like the secret.

    `linked` says that it follows the trigger word directly, or through "is", a colon or the like.
    """
    if len(value) < 4 or not value.isascii() or "=" in value.rstrip("=") or value.startswith("--"):
        return False
    if cue is Cue.PASSWORD:
        if value.isdigit():
            return linked and len(value) >= 6
        if compiled(r"[a-z\d]+(?:/[a-z\d]+){2,}$").match(value):  # A list such as `ruff/mypy/flake8`.
            return False
        if is_hex(value) or not is_mixed(value):
            return linked and is_hex(value)
        return linked  # `secret_passwords` judges those that stand further off.
    if not is_secret(value, Cue.HINT if cue is Cue.HINT else Cue.TOKEN) or len(value) < 16 or is_code(value):
        return False
    if is_hex(value):
        if not linked:  # Commits and file hashes are longer.
            return cue is Cue.TOKEN and len(value) == 32
        return len(value) >= 32 and (cue is Cue.TOKEN or "-" not in value)
    return roughness(value) >= 0.4 and bool(compiled(r"[\w+/=.~:-]+$").match(value))
