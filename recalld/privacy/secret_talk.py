"""Finds where a text speaks of passwords, tokens or logging in, in many languages."""

from collections.abc import Iterable, Iterator

from recalld.privacy.secret_values import Cue, Mention, compiled, wordset
from recalld.privacy.spans import Span

# English words for a password or a token are not listed here, since `secret_names` has already found them.
_WORDS = {
    Cue.PASSWORD: wordset("""
        kennwort wachtwoord senha contrasena parola haslo heslo salasana adgangskode losenord sifre mdp
        sudo wpa protected creds credentials
    """),
    Cue.TOKEN: wordset("""
        clave chave chiave sleutel klucz jeton geheimnis segredo segreto
        authenticate jwt encrypt decrypt createhmac fernet secretkeyspec
    """),
    Cue.LOGIN: wordset("""
        login logins logon signin authenticates authentication unlock unlocks encrypted bcrypt hashpw console wifi ssid
        connect connects connection getconnection account accounts keystore keychain keyring u user users username
        superuser root admin administrator bind community vault ssh ftp sftp smtp imap vpn rdp vnc anmelden anmeldung
        einloggen
    """),
}
_CUE_OF = {word: cue for cue, words in _WORDS.items() for word in words}
# These words count only within a phrase.
_PHRASES = dict.fromkeys(wordset("log logs logged logging sign signed signing"), r"(?:log|sign)[a-z]* [io]n") | {
    "fi": "wi fi",
    "answer": "security answer",
    "sudo": "sudo +(?:as|pr|wi|wa|ne|is|it)|(?:for|to) sudo",
}
WORDS = frozenset(_CUE_OF | _PHRASES)

# Parts of words. Each starts with a character outside ASCII, so that a search skips English quickly.
_FOREIGN = {
    Cue.PASSWORD: "парол|Парол|ПАРОЛ|رمز|پسورد|گذرواژه|كلمة المرور|كلمة السر|"
    "کلمه عبور|סיסמ|κωδικ|पासवर्ड|密码|密碼|口令|パスワード|パスフレーズ|暗証番号|"
    "비밀번호|패스워드|비번|암호|ña(?<=ontraseña)|ło(?<=asło)|ösenord|şifre|Şifre|ật khẩu",
    Cue.TOKEN: "токен|Токен|ТОКЕН|ключ|Ключ|КЛЮЧ|секрет|Секрет|توکن|کلید|مفتاح|密钥|秘钥|密鑰|金鑰|令牌|"
    "トークン|キー|鍵|シークレット|토큰|키|시크릿|é(?<=[cC]lé)|üssel",
    Cue.LOGIN: "ón(?<=sesión)|логин|Логин|войти|зайди|登录|账号|ログイン|로그인",
}
_ANY_FOREIGN = "|".join(_FOREIGN.values())
_PUBLIC = r"(?i)(?:публичн|открыт|公|공개|ffentlich|\bpubli)\w{0,5} ?\Z"
_ADDRESS = r"@(?<=\w@)[\w-]+\.[a-z]"  # An email address names an account.


def find(text: str, letters: str, words: frozenset[str], names: list[Mention]) -> list[Mention]:
    """Return the mentions in order. `names` are those in the text that suggest a secret."""
    mentions = [
        Mention(start, end, _cue_as_talk(text[start:end].lower(), cue))
        for start, end, cue in names
        if not text.startswith(("+", "/"), end)
    ]
    for start, end in places_of(words & WORDS, letters):
        word = letters[start:end]
        if word not in _PHRASES or compiled(_PHRASES[word]).search(letters, max(0, start - 9), end + 4):
            mentions.append(Mention(start, end, _CUE_OF.get(word, Cue.LOGIN)))
    if "@" in text:
        mentions += [Mention(*address.span(), Cue.LOGIN) for address in compiled(_ADDRESS).finditer(text)]
    if not text.isascii() and _has_foreign_letter(text):
        for foreign in compiled(_ANY_FOREIGN).finditer(text):
            start, end = foreign.span()
            if not compiled(_PUBLIC).search(text, max(0, start - 20), start):
                cue = next(cue for cue in _FOREIGN if compiled(_FOREIGN[cue]).match(text, start))
                mentions.append(Mention(start, end, cue))
    return sorted(mentions)


def places_of(words: Iterable[str], letters: str) -> Iterator[Span]:
    """Yield each place where one of the words stands whole in `letters`, which has only a-z and spaces."""
    for word in words:
        for match in compiled(rf"{word}(?<![a-z]{word})(?![a-z])").finditer(letters):
            yield match.span()


def stretches_around(text: str, places: Iterable[tuple[int, ...]], reach: int) -> Iterator[Span]:
    """Yield the stretches within reach of the places, which are in order. They neither overlap nor split a word."""
    start = end = 0
    for place in places:
        if place[0] - reach > end:
            if end:
                yield start, end
            start = max(end, text.rfind(" ", end, place[0] - reach))
        if place[1] + reach > end:
            space = text.find(" ", place[1] + reach)
            end = space if space >= 0 else len(text)
    yield start, end


def _cue_as_talk(name: str, cue: Cue) -> Cue:
    if name in ("pass", "pin", "auth"):  # These are more often about something else.
        return Cue.LOGIN
    return Cue.PASSWORD if cue is Cue.PASSWORD or name == "secret" else Cue.TOKEN


def _has_foreign_letter(text: str) -> bool:
    """Whether the text has more outside ASCII than dashes, arrows and the like (E2 and two more bytes in UTF-8)."""
    encoded = text.encode("utf-8", "replace")
    return len(encoded) - len(text) > 2 * encoded.count(0xE2)
