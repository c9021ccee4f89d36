"""Finds tokens by their shape alone, whatever stands around them."""

import re
import string
from collections.abc import Iterator
from functools import cache

from recalld.privacy.secret_values import JUDGED, compiled, is_hex, is_noise, is_random, roughness, wordset
from recalld.privacy.spans import Span

# In a shape, `@` is a letter or digit, `#` a hexadecimal digit and `~` a character of URL-safe base64. Vendors whose
# tokens are a short prefix and 28 or more mixed-case characters need no entry: `_unlisted` finds those.
VENDORS = {
    "1Password": r"ops_eyJ[\w+/=-]{40,}|A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",
    "Adobe": r"p8e-~{32,}",
    "age": r"AGE-SECRET-KEY-(?:PQ-)?1@{50,}",
    "Airtable": r"pat@{14}\.#{64}",
    "Aiven": r"AVNS_~{15,}",
    "Alibaba Cloud, Tencent Cloud": r"LTAI@{16,20}\b|AKID@{32}",
    "Anthropic, OpenAI, OpenRouter, DeepSeek": r"sk-~{20,}",
    "Artifactory": r"(?:AKCp|cmVmdGtu)@{50,}",
    "Atlassian": r"AT[AC]TT3[\w=-]{40,}|ATBB~{24,}|BBDC-[\w+/]{30,}",
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "AWS Bedrock, session": r"(?:ABSK|bedrock-api-key-|IQoJb3JpZ2lu|FwoGZXIvYXdz)[\w+/=]{60,}",
    "Axiom, WakaTime": r"(?:xa[ap]t-|waka_)#{8}-~{27}",
    "Azure client secret": r"[\w.\x7e-]{3}\dQ\x7e[\w.\x7e-]{31,}",
    "Azure services": r"@{52}JQQJ9@{18,}",
    "Brevo": r"x(?:key|smtp)sib-~{40,}",
    "Buildkite": r"bk(?:ua|aa|aj|ar|ct|pt|pat|ps)_~{8,}+(?:\.~+){0,3}",
    "Cloudflare": r"cf(?:k|ut|at)_@{40,}|v1\.0-#{24}-#{100,}|eyJhIjoi[\w+/=]{100,}",
    "crates.io": r"cio@{32}\b",
    "Databricks": r"(?:dapi|dose)#{32}(?:-\d)?",
    "DigitalOcean": r"do[opr]_v1_#{64}",
    "Discord": r"[MNO]~{22,27}\.~{6}\.~{27,}",
    "Docker Hub": r"dckr_[po]at_~{20,}",
    "Doppler": r"dp\.(?:ct|pt|st|sa|said|scim|audit)\.(?:~{2,35}\.)?@{40,}",
    "Dropbox": r"sl\.(?:u\.)?~{100,}",
    "Dynatrace": r"dt0[a-z]\d\d\.@{8,24}\.@{64}",
    "EasyPost": r"EZ[AT]K@{54}",
    "Facebook, Square": r"EAA@{60,}~*|EAAA~{60}|sq0(?:atp|csp)-~{22,}",
    "fal": r"#{8}-#{4}-#{4}-#{4}-#{12}:#{32}\b",
    "Firebase messaging": r"(?<=:)APA91~{100,}",
    "Firecrawl": r"fc-#{32}\b",
    "Fireworks": r"fw_@{22,}",
    "Flutterwave": r"FLWSECK(?:_TEST)?-~{12,}",
    "Fly.io": r"fo1_~{40,}",
    "GitHub": r"gh[su]_\d+_eyJ~+(?:\.~+){0,2}|gh[pousr]_@{20,}|github_pat_\w{30,}",
    "GitLab": r"gl(?:pat|dt|rtr?|cbt|ptt|ft|imt|agent|oas|soat|ffct|wt)-~{20,}(?:(?:\.@{2})?\.@{7,})?"
    r"|GR1348941~{20}",
    "Google": r"AIza~{30,}|GOCSPX-~{24,}|ya29\.(?:c\.)?~{20,}|AQ\.Ab~{40,}|(?<=1//)0~{40,}",
    "Grafana": r"glsa_\w{32,}|eyJrIjoi[\w+/=]{32,}",
    "HashiCorp Terraform": r"@{14}\.atlasv1\.~{60,}",
    "HashiCorp Vault": r"hv[sbr]\.~{24,}|b\.AAAA~{60,}"
    r"|[sr]\.(?=@{0,23}\d)(?!@{0,16}[a-z]{4}[A-Z][a-z]{3})@{24}\b(?!\()",
    "Heroku": r"HRKU-~{30,}",
    "HubSpot": r"pat-(?:na|eu)\d-~{36}",
    "Hugging Face": r"(?:hf|api_org)_@{30,}",
    "Infisical": r"st\.#{8}-~{27}\.#{32}(?:\.#{32})?",
    "JSON Web Token": r"eyJ~{8,600}+\.~*\.~*(?:\.~+){0,2}|eyJhbGci~{10,}(?:\.~+)?",
    "LangSmith": r"lsv2_(?:pt|sk)_\w{32,}",
    "Mailchimp": r"#{32}-us\d\d?\b",
    "Mailgun": r"key-[a-z0-9]{32}\b|#{32}-#{8}-#{8}\b",
    "Mapbox": r"sk\.eyJ[\w.-]{40,}",
    "New Relic": r"NR(?:AK|AA|II|IQ|RA)-~{25,}|@{36}NRAL\b",
    "Nostr, Bitcoin": r"nsec1[a-z0-9]{58}|[xyzt]prv@{100,}",
    "npm": r"npms?_@{36,}",
    "NuGet": r"oy2[a-z0-9]{43}\b",
    "Octopus Deploy": r"API-(?=[A-Z]{0,25}\d)[A-Z0-9]{26,}",
    "OpenShift": r"sha256\x7e~{43}",
    "PEM private key in base64": r"LS0tLS1CRUdJTi@{0,16}(?:UFJJVkFURS|BSSVZBVEU|QUklWQVRF)[\w+/=]{20,}",
    "Plaid": r"access-(?:sandbox|development|production)-#{8}-~{27}",
    "PlanetScale": r"pscale_(?:tkn|pw|oauth)_[\w.=-]{31,}\w",
    "Postman": r"PMAK-#{24}-#{34}",
    "Pulumi": r"pul-#{40}",
    "PyPI": r"pypi-(?:Ag~{50,}|~{85,})",
    "ReadMe, RubyGems, Clojars": r"(?:rdme|rubygems|CLOJARS)_@{48,}",
    "Replicate": r"r8_@{37}",
    "Resend": r"re_@{8}_@{24}\b",
    "Salesforce": r"5Aep861[\w.=]{60,}",
    "SendGrid": r"SG\.~{16,32}\.~{30,}",
    "Sentry": r"sntry[uaim]_#{64}",
    "Shopify": r"shp(?:at|ca|pa|ss)_#{32}",
    "Slack": r"(?:xoxe\.)?(?:xox[a-z]|xwfp)-[\w%-]{16,}|xapp-\d-~{30,}",
    "SonarQube": r"sq[uap]_#{40}",
    "Sourcegraph": r"sgp_\w{40,}",
    "Stripe": r"[sr]k_(?:live|test|prod)_@{16,}",
    "Supabase": r"sbp_(?:v0_|oauth_)?#{40}|sb_secret_~{20,}",
    "Tailscale": r"tskey-~{20,}",
    "Telegram": r"(?<=\d{6}:)AA~{32,}",
    "Twilio": r"SK#{32}\b",
    "Twitch": r"live_\d{6,12}_@{24,}",
    "Twitter": r"A{20,22}[B-Za-z0-9][\w%]{60,}",
    "Yandex": r"AQVN~{35,}|y[0-3]_~{50,}|[ct]1\.[\w=-]{60,600}+\.[\w=-]{86,}|YC[MNOP]~{37}\b",
    "Zhipu": r"#{32}\.@{16}\b",
    "Zuplo": r"zpka_#{32}_#{8}",
}

# Words in a prefix that mark a credential, and those that mark something public.
_SECRET_PREFIXES = wordset(
    "sk rk ak tk key apikey api secret token tok tkn pat auth oauth access live test prod dev priv"
)
_PUBLIC_PREFIXES = wordset("""
    pk pub public publishable id uid uuid user usr org acct cus customer order req request trace span msg
    message toolu srvtoolu call chatcmpl cmpl resp rs fc run step thread asst file batch msgbatch job task evt event
    session sess cs pi seti ch sub price plan inv txn doc dpl prj team build commit sha hash md checksum digest etag
    cache idempotency nonce cursor tmp temp index chunk main vendor img image asset obj node ws proj project phc
    ids peer page address wallet signature fingerprint folder document sheet integrity base encoded state
    challenge playlist mint site match
""")

_ACCOUNT = r"\d{6,12}:\Z"  # A number and a colon before a token are part of it, as in Telegram's.
_CALL = r"""\w(?<![iI][dD])\((?:["'][\w.-]{1,60}["'], ?)?["']\Z"""  # As a client is given its key.
_MORE = r"=|\r?\n[ \t]{0,20}[\w+/]{20}"
# The address of a wallet, a file in IPFS or a document in Google Drive.
_ADDRESS = r"(?=[^0OIl_-]*$)(?:.{33,35}|.{43,44})|Qm.{44}|1(?:.{32}|.{43})"
_NAME_PART = r"(?:^|[_-])(?:[A-Za-z][a-z]{3,}|[A-Z]{5,}|[0-9a-f]{7,})(?:[_-]|$)"
# 32, 40 or 64 bytes in base64, as `openssl rand` and Azure make keys, found by the closing `=`.
_PADDED = r"=(?<=[A-Za-z0-9+/]{43}=)=?(?![\w=])"
_PADDED_LENGTHS = (44, 56, 88)
_SETTING = r"""(?<![\w-])(?:[A-Z][A-Z0-9_]{3,}=|[xX]-[\w-]+: )["']?\Z"""
_BASE64 = string.ascii_letters + string.digits + "+/"

_SHORTEST = 20
_CLASSES = {string.ascii_lowercase: "a", string.ascii_uppercase: "A", string.digits: "0", "_-.~": "-"}
_CLASS = bytes(ord(next((v for k, v in _CLASSES.items() if chr(code) in k), " ")) for code in range(256))
_IN_RUN = bytes(ord(" " if kind == ord(" ") else "x") for kind in _CLASS)
_RUN = b"x" * _SHORTEST
# Most runs are long names. In the classes above, a token has digits among letters, or capitals where no name has them.
_MAY_BE_TOKEN = re.compile(rb"0[aA]|0(?<=[aA]0)|AaA|A(?<=aA)A|AAa.{0,20}aA|AA{15}")
# A token starts a word, or follows the rest of an escape such as `\n`, `%3D` or a colour code.
_WORD = r"(?<=\\)[nrt]|(?<=%)[23][0-9A-D]|(?<=\[)\d\d?m|[A-Za-z0-9]+"

# The secret half of an AWS key has no mark of its own, but is usually pasted right after the other half.
_AWS_SECRET = r"(?<![\w/+.-])(?=[a-z0-9/+]*[A-Z])(?![\w/+]*[a-z]{4}/[a-z]{4})[A-Za-z0-9/+]{40}(?![\w/+])"


@cache
def _vendor_pattern() -> re.Pattern[str]:
    shapes = "|".join(VENDORS.values()).replace("@", r"[^\W_]").replace("#", "[0-9a-f]").replace("~", r"[\w-]")
    return re.compile(shapes, re.ASCII)


def find(text: str, narrow: bytes) -> list[Span]:
    """Find vendors' tokens and random keys. `narrow` has a byte for each character."""
    spans = list(_padded(text)) if "=" in text and compiled(_PADDED).search(text) else []
    runs, end = narrow.translate(_IN_RUN), 0
    while (start := runs.find(_RUN, end)) >= 0:
        space = runs.find(b" ", start)
        end = space if space >= 0 else len(runs)
        if _MAY_BE_TOKEN.search(narrow[start:end].translate(_CLASS)):
            for span in (*_listed(text, start, end), *_unlisted(text, start, end)):
                spans.append(span)
                end = max(end, span[1])
    return spans


def _listed(text: str, start: int, end: int) -> Iterator[Span]:
    for word in compiled(_WORD).finditer(text, start, end - 15):
        if word.start() >= start and (match := _vendor_pattern().match(text, word.start())):
            start = match.end()
            if not _is_name(match[0][:JUDGED]):
                account = compiled(_ACCOUNT).search(text, max(0, match.start() - 13), match.start())
                yield (account or match).start(), match.end()
            if match[0].startswith(("AKIA", "ASIA")):
                yield from (key.span() for key in compiled(_AWS_SECRET).finditer(text, start, start + 200))


def _is_name(token: str) -> bool:
    """Tell `sk-learn-examples-2024` and `ghp_xxxxxxxx` from tokens."""
    pieces = compiled("[-_.]").split(token)
    return (
        "x" * 12 in token.lower() or token.endswith("EXAMPLE") or (len(pieces) > 2 and all(map(_is_short_word, pieces)))
    )


def _is_short_word(piece: str) -> bool:
    return len(piece) <= 4 or (len(piece) <= 14 and piece.isalpha() and (piece.isupper() or piece[1:].islower()))


def _unlisted(text: str, start: int, end: int) -> Iterator[Span]:
    """Find `prefix_` and a random body from a vendor that is not listed, or a random string on its own."""
    match = compiled(r"((?:[a-z][a-z0-9]{1,11}[_.-]|[A-Z][A-Z0-9]{1,9}[_-]){0,3})([\w-]{20,}+)(\.\w)?").match(
        text, start, end
    )
    if not match or match[3] or text[start - 1 : start] in ("/", "+") or text[end : end + 1] in ("/", "+", "="):
        return
    prefix, body = match[1], match[2]
    if len(body) == 32 and is_random(body) and not prefix and _is_last_argument(text, start, end):
        yield start, end
    if not prefix and body.islower():
        return
    words = compiled("[a-z]+").findall(prefix.lower())
    if not _PUBLIC_PREFIXES.isdisjoint(words):
        return
    mixed_case = not (body.islower() or body.isupper() or body.isdigit())
    if not _SECRET_PREFIXES.isdisjoint(words):
        found = is_random(body) and (mixed_case or body.isalnum()) and (len(body) >= 32 or not is_hex(body))
    elif "." in prefix:
        found = False
    elif prefix:
        found = _is_body(prefix, body, mixed_case=mixed_case) or (
            mixed_case and _is_lone_key(text, start, prefix + body)
        )
    else:
        found = _is_lone_key(text, start, body)
    if found:
        yield start, match.end(2)


def _is_last_argument(text: str, start: int, end: int) -> bool:
    return text[end + 1 : end + 2] == ")" and bool(compiled(_CALL).search(text, max(0, start - 80), start))


def _is_body(prefix: str, body: str, *, mixed_case: bool) -> bool:
    """Whether what follows an unknown prefix is longer and more random than ids are."""
    if is_hex(body):
        return len(body) >= 40 and prefix.endswith("_") and body.isalnum()
    return (len(body) >= 28 if mixed_case else len(body) >= 40 and body.isalnum()) and roughness(body) >= 0.45


def _padded(text: str) -> Iterator[Span]:
    for padding in compiled(_PADDED).finditer(text):
        before = text[max(0, padding.start() - 90) : padding.start()]
        start = padding.start() - len(before) + len(before.rstrip(_BASE64))
        key = text[start : padding.end()]
        if (
            len(key) in _PADDED_LENGTHS
            and is_noise(key)
            and (_is_setting(text, start) or _stands_alone(text, start, padding.end()))
        ):
            yield start, padding.end()


def _is_lone_key(text: str, start: int, word: str) -> bool:
    """Whether a random word is the whole text, or has a key's usual length and nothing calls it an id."""
    if len(word) >= len(text) - 2:
        fits = len(word) >= 24 and not word.startswith("_Z")  # A symbol of C++ or Rust.
    elif _is_setting(text, start):
        fits = True
    else:
        fits = (24 if word.isalnum() else 32) <= len(word) <= 64 and not compiled(_ADDRESS).fullmatch(word)
        fits = fits and _stands_alone(text, start, start + len(word))
    return fits and is_noise(word) and (word.isalnum() or not compiled(_NAME_PART).search(word))


def _is_setting(text: str, start: int) -> bool:
    """Whether this is the value of an environment variable or a custom header whose name does not call it public."""
    name = compiled(_SETTING).search(text, max(0, start - 60), start)
    return bool(name and _PUBLIC_PREFIXES.difference(["session"]).isdisjoint(re.split("[^a-z]", name[0].lower())))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether this is a word of its own, and the words before it do not say that it is public."""
    before = text[max(0, start - 40) : start].rpartition("\n")[2]
    if before[-1:] not in ("", " ", "`", '"', "'", "("):
        return False
    if compiled(r"[\w+/]{16}\s+\Z").search(text, max(0, start - 30), start) or compiled(_MORE).match(text, end):
        return False  # A line of base64.
    words = compiled("[A-Z]?[a-z]+|[A-Z]+").findall(before)
    return _PUBLIC_PREFIXES.isdisjoint(map(str.lower, words[-3:]))
