"""Judges a value by its look alone: a secret, or a word, a reference, a path or a placeholder."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

MARK = "[redacted]"

# A value is judged by its start, so that the cost of a judgement is bounded.
JUDGED = 120
_SAMPLED = 64

# Patterns are compiled on first use: most are never needed, and compiling them all would slow every start.
compiled = cache(re.compile)


class Cue(IntEnum):
    """What the surroundings of a value claim it to be. The stronger the cue, the less it must look like a secret."""

    NONE = 0
    LOGIN = 1  # Talk of accounts or of logging in, which names no value.
    HINT = 2  # `STORE_KEY`, `token_for_ci`: only a long random value counts.
    TOKEN = 3  # `api_key`: made by a machine, so not words.
    RANDOM = 4  # An argument that may be a key or a password: only a random one counts, and no hash.
    PASSWORD = 5  # Chosen by a person, so almost anything.


class Mention(NamedTuple):
    """A name or a word that suggests a secret, and how strongly it does."""

    start: int
    end: int
    cue: Cue


def wordset(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Each letter, then the letters that commonly follow it in the words of source code.
_FOLLOWERS = """
    abcdfgiklmnprstuvwxy baceijlorsuy cacehiklorstuy dabdegilorsuy eabcdefgilmnopqrstvwxy faefilortuy gaeghilnorsu
    haeiortu iabcdefglmnoprstvxz jeosu kaeis ladefilopstuvy mabeilmopsu nacdefgiknopstuvy oabcdefgiklmnoprstuvwx
    paehiloprstuy qlu racdefgiklmnoprstuvy sacehiklopqstuy tacehiloprstuwy uabcdefgilmnprst vaeio waehinors xceipt
    yimnpst zaei
"""
_PAIRS = [row[0] + follower for row in _FOLLOWERS.split() for follower in row[1:]]
_PAIRS += map("".join, pairwise(ascii_lowercase))  # An alphabet is no noise either.
_COMMON_PAIRS = frozenset(case(pair) for pair in _PAIRS for case in (str.lower, str.title, str.upper))

_NOT_VALUES = wordset("""
    none null nil undefined true false yes no on off empty unset missing required optional string str text bytes
    int integer number bool boolean any unknown object varchar secretstr securestring char option await new not
    default auto prompt ask hidden masked omitted redacted scrubbed removed placeholder changeme todo tbd fixme
    example dummy value invalid incorrect wrong expired enabled disabled read write include omit inherit bearer basic
    password passwd pass pwd pw passphrase secret token key user username hashed encrypted plain plaintext bcrypt ok
    failed passed error correct valid changed updated reset same see the use from self this var env input function
    options flag flags argument passwort kennwort contraseña senha wachtwoord hasło пароль
""")
_PLACEHOLDER = r"""(?x)
    \$ (?: [{(] | \d{1,2}$ | (?:env:)? (?: [A-Z_][A-Z0-9_]* | [a-z_]+\d? | [A-Za-z][a-z]+(?:[A-Z][a-z]+)* )
                           (?: $ | [-/:.\[\\\s] | \$[A-Z{] ) )
  | \\\$ | [#%@]?\{[\w.\[\]'"()\ :,-]*\}$ | required\|
  | \.[*+] | \^?\(? (?: \?: | \[\^ | \\{1,2}[wdS][+*{] ) | .{0,12} \[[aA0]-[zZfF9]  # A regular expression.
  | \{\{ | <.*>$ | <[a-z_-]+$ | <[%<] | \[[A-Za-z _-]+\]?$ | %[a-z]$ | %\(?\w+[%)]s?$ | \+[\w.\ ]{1,30}\+$
  | pk_(?:live|test)_ | .*EXAMPLE(?:KEY)?$
  | \W+$ | (?i: (?:your|insert|replace|enter|paste|change)[-_\ ] | [a-z_-]+[-_\ ]here$ | <?your[a-z]+$ )
  | .*? (?: \[redacted | REDACTED | SCRUBBED | \$\{ | \$\( | \*{3} | [xX]{5} | \.\.\.$ | …$ ) | [xX]+$
"""
_LOCATION = r"""(?x)
    [a-z][a-z0-9+]+:// | arn:aws | projects/[\w-]+/ | (?:~|\.\.?)/ | [A-Za-z]:\\ | /(?:Users|[a-z_.-]+)(?:/[\w.-]+)+/?$
  | 0x[0-9a-fA-F]{40}$ | /[a-z_-]+/?$ | [\w.-]+(?:/[\w.-]+)+\.[a-z]{2,4}$
  | [\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|md|txt|json|ya?ml|toml|env|pem|key|p12|pub|crt|sh|conf|ini|com|org|net|io)
    (?::\d+)*$
"""
_TERM = r"""(?ix)
    (?: sha|md|aes|rsa|utf|base|pbkdf|argon|blake|hmac|[hrep]s|ed|x|ipv|oauth|http|tls|ssl|pkcs|rfc|iso|cve|u?int
      | float|win|windows|macos|ubuntu|python|node|ec|fido|bip|chacha|secp|v|scram-sha|hmac-sha )
    -?\d+ (?:id|array|[a-z])? (?:[-_./][a-z]{0,10}\d*){0,4}\+?$
  | (?-i: \d{1,4}(?:[a-z]{1,5}|[KMGT]i?B)$ | \d[\d.,:TZ+-]*$ ) | [\^~]?\d+\.\d+[.-][\w.+-]*$ | \d+-[a-z]+$
  | 1password$ | utf8mb\d\w*$ | (?-i:[A-Z]{2,8}-\d+$) | [\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+$
"""
SHORT_COMMIT = r"(?=.*[a-f])[0-9a-f]{7,8}$"
_HASH = r"(?i)\b(?:commit|revision|sha\d*|md5|hash|digest|checksum|fingerprint|коммит\w*) [\w :]*\Z"
_HEX = r"(?:0x)?(?:[0-9a-f-]{16,}|[0-9A-F-]{16,})$"


def is_placeholder(value: str) -> bool:
    """Whether the value stands for a secret that is kept elsewhere: `$TOKEN`, `<key>`, `****`, `null`."""
    return not value or value.lower() in _NOT_VALUES or bool(compiled(_PLACEHOLDER).match(value[:JUDGED]))


def is_location(value: str) -> bool:
    return bool(compiled(_LOCATION).match(value[:JUDGED]))


def names_a_hash(text: str, at: int) -> bool:
    """Whether the words before `at` say that a number is a hash, as in "the commit that broke auth: ..."."""
    return bool(compiled(_HASH).search(text, max(0, at - 50), at))


def is_hex(value: str) -> bool:
    """Whether the value is a long hexadecimal number or a UUID."""
    return bool(compiled(_HEX).match(value[:JUDGED])) and len(set(value[:JUDGED])) > 4


@lru_cache(maxsize=4)  # Several judgements in a row ask about the same value.
def roughness(value: str) -> float:
    """Return the share of character pairs that are rare in words: under 0.25 for names, 0.7 for random text."""
    pairs = compiled(r"(?=([A-Za-z][A-Za-z0-9]|[0-9][A-Za-z]))").findall(value, 0, _SAMPLED)
    return 1 - sum(map(_COMMON_PAIRS.__contains__, pairs)) / len(pairs) if pairs else 0.0


def is_random(value: str, least: int = 16) -> bool:
    """Whether the value has at least so many characters, and looks drawn by a machine."""
    if len(value) < least or not value.isascii():
        return False
    if is_hex(value):
        return True
    if " " in value or compiled(_TERM).match(value[:JUDGED]) or roughness(value) < 0.36:
        return False
    # `deps-3f9a1c0b`, `linux-build-<hash>`: words joined to a hexadecimal number are a name.
    pieces = compiled(r"[-_./:]").split(value[:JUDGED])
    return not any(map(_is_word, pieces)) or any(len(piece) >= 12 and not is_hex(piece) for piece in pieces)


def is_noise(word: str) -> bool:
    """Whether the word is random, with a fair share of both cases."""
    sample = word[:JUDGED]
    rarer_case = min(sum(map(str.isupper, sample)), sum(map(str.islower, sample)))
    return rarer_case * 8 > len(sample) and roughness(word) >= 0.5


def is_uncommon(word: str) -> bool:
    """Whether programmers seldom use a word of six or more letters. `common_words.txt` has those that they do."""
    return len(word) >= 6 and _common_words().isdisjoint((word, word.removesuffix("s")))


@cache
def _common_words() -> frozenset[str]:
    return wordset(files("recalld.privacy").joinpath("common_words.txt").read_text())


def _is_word(piece: str) -> bool:
    return len(piece) > 3 and piece.isalpha() and piece.islower() and roughness(piece) == 0


@lru_cache(maxsize=4)
def is_mixed(value: str) -> bool:
    """Whether a word looks like a password: letters with digits or symbols, and no technical term such as `sha256`."""
    if len(value) < 6 or is_placeholder(value) or is_location(value) or compiled(_TERM).match(value[:JUDGED]):
        return False
    if is_code(value) or not compiled("[A-Za-z]").search(value):
        return False
    return bool(compiled(r"\d|\w[!@#$%^&*]").search(value)) or is_random(value, 10)


def is_code(value: str) -> bool:
    """Whether an unquoted value is an expression: a call, an index, an attribute or a variable's name."""
    match = compiled(r"[&*@!:]?([A-Za-z_]\w*)(?:([(\[<})]|[?!]?\.[A-Za-z_]|::|->)|$)").match(value[:JUDGED])
    if not match:
        return value[0] in "([{" and roughness(value) < 0.36
    name, operator = match.groups()
    if operator:
        if operator == "::" or compiled(r"[a-z_]+\.[a-z_]+[(\[.]|[a-z_]+\d{0,2}[a-z_]*\(.*\)$").match(value):
            return True
        return roughness(name) < 0.3 if len(name) > 3 and name.islower() else roughness(value) < 0.36
    return roughness(name) < 0.36 and bool(compiled(r"[A-Za-z]_[A-Za-z]|^_|^\D*[a-z][A-Z]\D*$").search(name))


def is_secret(value: str, cue: Cue) -> bool:
    """Whether a literal value is a secret, given what its surroundings say."""
    if cue is Cue.PASSWORD:
        fits = len(value) >= 3
    elif cue is Cue.RANDOM:
        fits = is_random(value, 10) and is_mixed(value) and not is_hex(value)
    elif cue is Cue.TOKEN:
        fits = (len(value) >= 8 and " " not in value and _is_made_up(value)) or is_random(value, 12)
    else:
        fits = is_random(value, 20)
    return fits and not is_placeholder(value) and not is_location(value)


def _is_made_up(value: str) -> bool:
    if value.isdigit():
        return len(value) >= 12
    digits = len(compiled("[0-9]").findall(value, 0, JUDGED))
    return (digits >= 3 or (digits > 0 and roughness(value) >= 0.25)) and is_mixed(value)
