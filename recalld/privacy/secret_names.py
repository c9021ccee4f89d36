"""Finds the values of names that suggest a secret, in settings, source code, headers, flags and queries."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from recalld.privacy.secret_values import (
    JUDGED,
    SHORT_COMMIT,
    Cue,
    Mention,
    compiled,
    is_code,
    is_hex,
    is_mixed,
    is_random,
    is_secret,
    names_a_hash,
    roughness,
    wordset,
)
from recalld.privacy.spans import Span

# A name is looked at if it contains one of the words, or a stem that does not go on as in "passed" or "author".
_STEMS = {
    "pass": "pass(?!e[sd]\\b|ing|ive|through)",
    "pw": "pw",
    "secret": "secret",
    "token": "token(?!iz|usage|count)",
    "key": "key(?!bind|board|word|frame)",
    "auth": "auth(?!or(?!ization)|entic)",
    "cred": "cred(?!it)",
}
_TOKEN_WORDS = wordset("bearer jwt pat sig salt pepper sid sessionid phpsessid jsessionid hmac totp appid cookie")
_PASSWORD_WORDS = wordset("psk pin cvv cvc mnemonic")
WORDS = _TOKEN_WORDS | _PASSWORD_WORDS

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "passkey", "passwort", "pwd", "pw")
_PASS = wordset("pass passe dbpass sshpass storepass keypass requirepass masterauth smtppass passwords")
_TOKEN_ENDINGS = ("token", "secret", "apikey", "secretkey", "accesskey", "privatekey", "authkey", "authorization")
_TOKENS = _TOKEN_WORDS | wordset("auth credential credentials cred creds secrets")
# Words after the telling one that leave its meaning alone, and words that make the name one *about* a secret.
_SUFFIXES = wordset("""
    value val data base b hex str string raw plain text prod production dev staging stage test live local old new
    current next backup primary secondary confirm confirmation v material
""")
_ABOUT = wordset("""
    id ids name names file files path dir url uri endpoint host type kind hash sha digest checksum fingerprint
    thumbprint commit ref arn prefix count length len size limit ttl expiry expires at time timeout header field label
    regex pattern format version algorithm alg address contract mint etag uuid policy hint
""")
_NOT_NAMES = wordset("OLDPWD PASS NOPASSWD Cookie cookie Set-Cookie set-cookie --cookie")
_SECRET_KEYS = wordset("""
    api secret private priv access auth signing sign encryption encrypt crypto master license licence app application
    account shared preshared client service subscription admin deploy session jwt hmac aes webhook consumer unseal
    recovery functions role write developer activation product
""")
_PUBLIC_IN_PROSE = wordset("""
    public pub publishable cache idempotency partition sort row foreign object routing dedup dedupe lookup lock page
    pagination continuation cursor site host gpg pgp issue cancellation unique hash shard kms duplicate
    primary recv
""")
_PUBLIC = _PUBLIC_IN_PROSE | wordset("map next sync resume ssh storage s redis message translation project socket")

_NAME_CHARS = string.ascii_letters + string.digits + "_-."
_LONGEST_NAME = 80
_QUOTE = r"""(?:\\*["'`])"""
# What may stand between a name and its value. `_holds_secret` asks which of the named ways it was.
_LINK = rf"""(?x)
    (?P<close> (?:\]{_QUOTE}(?=\))|{_QUOTE}?\]?)\**`? )
    (?: (?P<pair> (?:,?\s{{1,40}}|,){_QUOTE}?(?:Parameter)?[vV]alue{_QUOTE}?\ ?[:=]\ ? | </key>\s{{0,40}}<string>
                | \ \{{[^{{}}]{{0,200}}?\bdefault\ +=\  )
      | (?P<default> \)?\ (?:\|\||\?\?|or|[=!]==?)\ (?={_QUOTE}) | ,\ ?(?:default=)?(?={_QUOTE}) | \((?={_QUOTE})
                   | \)\.(?:fill|type|send_?[kK]eys)\((?={_QUOTE}) )
      | (?P<typed> (?:\??:\ ?|\ )[&A-Za-z][\w.\[\]|'\ ]{{1,30}}?\ =\ ?(?=[bruf@]?{_QUOTE}) | \[\d*\]\ ?=\ ? )
      | (?P<block> :\ [|>][+-]?\r?\n[\ \t]+ | (?:\ =|:)\ ?\(?\r?\n[\ \t]+(?=\S+(?:\r?\n|$)) )
      | (?P<glued> =(?![=>~]) | %3[dD] | :-(?!\ ) )
      | (?P<spaced> [\ \t\xa0]{{0,40}} (?: :=|=>|\?=|<-|=(?![=>~])|:(?!:)|：|│|<<<) (?:\*\*)? [\ \t\xa0]{{0,40}} )
      | (?P<tag> (?:\ \w+="[^"<>]{{0,200}}"){{0,3}} > (?P<cdata> <!\[CDATA\[ )? )
      | (?P<space> \ \\\n\ * | [\ \t]{{1,40}} )
    )
    (?: (?:[\w.]{{0,10}}String(?:::from)?|SecretStr|Secret|\[\]byte|Some|Buffer\.from)\((?={_QUOTE}) | \[(?={_QUOTE}) )?
    (?: [bruf@N]?(?P<quote>\\*["'`](?:""|'')?|[“‘«]) )?
    (?P<scheme> (?i:bearer|basic|token|bot|apikey|api-key|key|oauth|ssws|negotiate|ntlm|[a-z-]{{1,20}}(?:key|token))[\ ]
              | (?<=uthorization:\ )[A-Za-z-]{{1,20}}\ (?=[\w+/=-]{{20}}) | base64: | pass: )?
"""
_BARE = r"""(?x)
    (?: [^\s"'`\\&;<,\u3000-\ud7ff\uff00-\uffef]++
      | [&;,](?![\w.-]{1,40}[=:]|[\s&"']|$)  # Not where it parts two settings.
      | <(?!/) | \\(?![nrt"'\s]) )++
"""
_PROSE = r" [a-z]{1,7} [a-z]{1,7}[ .,\n]"  # Two words too short to be a token: nothing is assigned here.
_CDATA = r"(?:(?!\]\]>).)++"
_CLOSERS = {"“": "”", "‘": "’", "«": "»"}
_SETTERS = wordset("ENV ARG #define set setx setenv SetEnv add put")
_DIRECTIVES = wordset("requirepass masterauth rootpw bindpw")
_SENTENCE = r"(?i)\b(?:pass\w*|secret|the|a|is|are|be|not|to|of|for|and|must|please|your?|invalid|required)\b|[^ -~]"


def find_names(text: str, letters: str, words: frozenset[str]) -> Iterator[Mention]:
    """Yield the names that suggest a secret, in order.

    `letters` is the text in lower case with all but a-z blanked; `words` are trigger words known to be in it.
    """
    hits: list[int] = []
    for stem in _STEMS:
        if stem in letters:
            hits += map(re.Match.start, compiled(_STEMS[stem]).finditer(letters))
    for word in words & WORDS:
        hits += map(re.Match.start, compiled(rf"{word}\b").finditer(letters))
    done = 0
    for at in sorted(hits):
        if at < done:
            continue
        head = text[max(done, at - _LONGEST_NAME) : at]
        start = at - len(head) + len(head.rstrip(_NAME_CHARS))
        tail = text[at : at + _LONGEST_NAME]
        name = text[start : at + len(tail) - len(tail.lstrip(_NAME_CHARS))].rstrip(".-")
        done = start + len(name)
        cue = cue_of(name)
        if name.lower() in ("key", "keys", "token") and text[start - 1 : start] == " ":
            cue = _cue_after(text[max(0, start - 16) : start - 1], cue)
        if cue:
            yield Mention(start, done, cue)


def find_values(text: str, names: list[Mention]) -> Iterator[Span]:
    """Yield the secrets that are assigned to the names."""
    done = 0
    for start, end, cue in names:
        name = text[start:end]
        in_prose = cue is not Cue.PASSWORD and name.islower() and compiled(_PROSE).match(text, end)
        if start >= done and not in_prose and (span := _assigned(text, start, name, cue)):
            yield span
            done = span[1]


def _cue_after(before: str, cue: Cue) -> Cue:
    """Adjust a cue by the word before the name: an "API key" is a secret, a "public key" is none."""
    word = "".join(before.split()[-1:]).lstrip("*`\"'(|").lower()
    if word in _PUBLIC_IN_PROSE:
        return Cue.NONE
    if word in ("wifi", "wi-fi", "wpa", "wlan"):
        return Cue.PASSWORD
    return Cue.TOKEN if word in _SECRET_KEYS or word in ("my", "our") else cue


@lru_cache(maxsize=4096)
def cue_of(name: str) -> Cue:
    """Say how strongly a name such as `dbPassword` or `X-Api-Key` claims that its value is a secret."""
    words = [word.lower() for word in compiled("[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name)]
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    if words[-2:] == ["secret", "id"]:  # The password of a Vault AppRole.
        return Cue.TOKEN
    if words == ["primary", "key"] or name == "appid":  # As Azure and OpenWeather call their keys.
        return Cue.HINT
    if not words or words[-1] in _ABOUT or name in _NOT_NAMES or is_random(name, 24):
        return Cue.NONE
    *before, last = words
    if last.endswith(_PASSWORD_ENDINGS) or last in _PASS or last in _PASSWORD_WORDS:
        return Cue.PASSWORD
    if before[-2:] == ["public", "key"]:  # As in .NET's `publicKeyToken`.
        return Cue.NONE
    if before and before[-1] in _PUBLIC and last in ("key", "keys", "token"):
        return Cue.TOKEN if before[-1] == "storage" and name.isupper() else Cue.NONE
    if last.endswith(_TOKEN_ENDINGS) or last in _TOKENS:
        return Cue.TOKEN
    if last in ("key", "keys"):
        return Cue.TOKEN if before and before[-1] in _SECRET_KEYS else Cue.HINT
    telling = (*_PASSWORD_ENDINGS, *_TOKEN_ENDINGS, "tokens", "apikeys")
    hinted = any(word.endswith(telling) for word in words) or ("key" in before and not _SECRET_KEYS.isdisjoint(before))
    return Cue.HINT if hinted or (last.endswith("key") and last[:-3] in _SECRET_KEYS) else Cue.NONE


def _assigned(text: str, start: int, name: str, cue: Cue) -> Span | None:
    link = compiled(_LINK).match(text, start + len(name))
    if not link:
        return None
    if link["space"] and not link["scheme"] and not _takes_argument(text, start, name, link):
        return None
    quote, at = link["quote"], link.end()
    pattern = _quoted(quote) if quote else _CDATA if link["cdata"] else _BARE
    match = compiled(pattern).match(text, at, at + JUDGED)
    if not match or match[0].endswith(("_...", "-...")):  # Only a token's prefix is shown.
        return None
    value = match[0] if quote else _trim(match[0])
    if not value or value[0].isspace() or not _holds_secret(text, start, name, cue, link, value):
        return None
    if match.end() >= at + JUDGED - 1 and (match := compiled(pattern).match(text, at)):
        value = match[0] if quote else _trim(match[0])
    return at, at + len(value)


@lru_cache(maxsize=64)
def _quoted(quote: str) -> str:
    """Return the pattern for what stands inside this opening quote."""
    plain = rf"[^\n\\{re.escape(_CLOSERS.get(quote, quote[-1]))}]++"
    return plain if quote[0] == "\\" else rf"(?:{plain}|\\.)++"


def _takes_argument(text: str, start: int, name: str, link: re.Match[str]) -> bool:
    """Whether a mere space links the name to a value: after a flag, in SQL, in `ENV NAME value` or a directive."""
    if link["close"]:
        return False
    if name[0] == "-" or (name, link["quote"]) in (("PASSWORD", "'"), ("PASSWORD", '"'), ("password", "'")):
        return True
    before = text[max(0, start - 60) : start]
    if (name in _DIRECTIVES or "_" in name) and before.rstrip(" \t")[-1:] in ("", "\n"):
        return bool(compiled(r"\S{1,200}+(?![^\r\n])").match(text, link.end()))
    words = [word for word in before.rsplit(None, 3)[-3:] if word[0] != "-"]
    return not _SETTERS.isdisjoint(words[-1:]) or words[-2:-1] == ["login"]


def _trim(value: str) -> str:
    """Drop the punctuation that closes the sentence or the expression around a bare value."""
    value = value.rstrip(".,;:")
    for opener, closer in ("()", "{}", "[]"):
        if opener not in value:
            value = value.rstrip(closer)
    return value


def _holds_secret(text: str, start: int, name: str, cue: Cue, link: re.Match[str], value: str) -> bool:
    before = text[max(0, start - 60) : start]
    lowered = name.lower()
    if link[0] == ":" and before.endswith((":", "$")):
        return False  # A field of an ARN, or `$PWD:/app`.
    if link["scheme"]:
        return is_secret(value, Cue.TOKEN) or (link["scheme"] == "pass:" and is_secret(value, Cue.PASSWORD))
    if link["default"] and link[0].lstrip("\\\"'`").startswith(","):
        if not (link["close"] and before.rstrip("\\\"'`").endswith("(")) and name[0] != "-":
            return False  # The next item of a list, and no call's second argument.
        cue = cue if is_mixed(value) else min(cue, Cue.HINT)
    if link["space"] and value[0] in "-|>":
        return False
    if link["tag"] and (value[0] in "@:/" or not (before.endswith(("<", ":")) or link["close"])):
        return False
    if cue is Cue.HINT and lowered in ("key", "keys") and is_hex(value) and not before.endswith(("?", "&")):
        return False  # The key of a cache, a map or a row.
    if name.isalpha() and before[-1:] == " " and is_hex(value) and names_a_hash(text, start):
        return False
    # People choose these too, but `secret: db-creds` is how Kubernetes and its like refer to one.
    is_chosen = name.isupper() or "client" in lowered or "jwt" in lowered or (value.isalpha() and len(value) >= 12)
    if is_chosen and lowered.endswith(("secret", "secret_key", "secretkey")):
        cue = Cue.PASSWORD
    if cue is not Cue.PASSWORD:
        return is_secret(value, cue) and bool(link["quote"] or not is_code(value))
    if lowered.endswith(("pin", "cvv", "cvc")):
        return value.isdigit() and (4 if lowered.endswith("pin") else 3) <= len(value) <= 8
    return is_secret(value, cue) and _is_literal(text, name, link, value)


def _is_literal(text: str, name: str, link: re.Match[str], value: str) -> bool:
    """Tell a password from the label, message or variable that can stand in the same place."""
    if name.lower()[-12:] in value.lower() and not any(map(str.isdigit, value)) and "_" in name:
        return False
    if value.lower() == name.lower() or compiled(r"[A-Z]+(?:_[A-Z]+)+$").match(value):
        return False
    if name.lower() in ("pass", "pw") and (link["quote"] not in ("'", '"') or link["typed"]):
        return is_mixed(value) and not compiled(SHORT_COMMIT).match(value)
    if link["quote"]:
        if " " in value:
            return name.lower().endswith(("phrase", "mnemonic")) or not compiled(_SENTENCE).search(value)
        return value.isascii() or name.isupper() or any(map(str.isdigit, value))
    if value.isdigit():
        return len(value) >= 4
    if link["glued"] and name.isupper():
        return not (is_code(value) and compiled(r"(?i)[(\[]|(?:env|config|settings|self)\.|\.\w*pass").search(value))
    if is_mixed(value) or is_random(value, 10):
        return not is_code(value)
    if is_code(value) or not value.isascii():
        return False
    end = link.end() + len(value)
    after = text[end : end + 1]
    if link["space"]:  # "Use --password instead" is prose.
        return roughness(value) >= 0.3 or bool(compiled(r"[;\r\n]|\Z| [-\\|&]").match(text, end))
    if link["glued"] or link["tag"]:
        return after not in (",", ")")
    return after in ("", "\n", "\r") and not (value.istitle() and value.isalpha()) and "=" not in link[0]
