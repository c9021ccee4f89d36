"""Secrets known by their place: an argument of a command, a part of a URL, a field of a well-known file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recalld.capture.secret_values import Cue, Span, compiled, is_secret


class Rule(NamedTuple):
    """`pattern` is tried only on text that has one of the words in `triggers` (lower case, letters only).

    The last group that took part in a match is the value.
    """

    name: str
    triggers: str
    pattern: str
    cue: Cue = Cue.PASSWORD


# The rest of one shell command, and one argument of it.
_THEN = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_ARG = r"""(?:'([^'\n]{1,300})'|"([^"\n]{1,300})"|([^\s'"`;|&<>-][^\s'"`;|]{0,300}))"""
_QUOTED = r"""\\?(?:'([^'\n\\]{1,300})\\?'|"([^"\n\\]{1,300})\\?")"""
_LOGIN = r"""(?:['"][^\s:'"]{0,100}:([^'"\n]{1,300})|[^\s:'"]{0,100}:['"]?([^\s'"`]{1,300}))"""
_WORD = r"""(?:'[^'\n]{0,100}'|"[^"\n]{0,100}"|[^\s'"-]\S{0,100})"""


def _option(commands: str, option: str, subcommand: str = "") -> Rule:
    """A password passed to one of the commands through an option that does not name it."""
    names = commands.split()
    triggers = " ".join(re.split("[^a-z]", name)[0] for name in names)
    return Rule(names[0], triggers, rf"(?:{'|'.join(names)}){subcommand}{_THEN}\s(?:{option}){_ARG}")


RULES = (
    _option("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb", "-p"),
    _option("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", "-p "),
    _option("docker podman nerdctl buildah skopeo helm oras oc az cf", "-p ", " (?:registry |acr )?login"),
    _option("twine", "-p ", " upload"),
    _option("redis-cli valkey-cli", "-a "),
    _option("sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool zip unzip", "-P ?"),
    _option("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", "-w ?"),
    _option("unrar rar", "-h?p"),
    _option("ssh-keygen", "-[NP] "),
    _option("security", "-[wpP] ", " (?:add-[a-z]+-password|[a-z]+-keychain|import)"),
    _option("openssl", "-k |-pass(?:in|out|word)? pass:", " [a-z0-9-]+"),
    Rule("7z", "z za", rf"7za? [aextl]{_THEN} -p{_ARG}"),
    Rule("sshpass", "sshpass", rf"sshpass -p ?{_ARG}"),
    Rule("htpasswd", "htpasswd", rf"htpasswd(?: -\w+)* -\w*b\w*(?: -\w+)*(?: {_WORD}){{1,2}} {_ARG}"),
    Rule("rabbitmqctl", "rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S+ {_ARG}"),
    Rule("smbclient", "smbclient", rf"smbclient{_THEN}-U ?[\w\\/.-]{{1,60}}%{_ARG}"),
    Rule("sqlplus", "sqlplus", r"sqlplus(?: -\w+)* \w+/([^\s@]{1,100})"),
    Rule("curl", "curl", rf"curl{_THEN}\s(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_LOGIN}"),
    Rule("HTTPie", "http https", rf"https?(?= ){_THEN} (?:-a |--auth[ =]){_LOGIN}"),
    Rule("key as user", "curl", r""" (?:-u|--user) ['"]?([\w-]{20,300}):""", Cue.HINT),
    Rule(
        "standard input",
        "stdin sudo chpasswd login",
        rf"(?:echo|printf)(?: -n| '%s')? {_ARG} ?\|[^\n|]{{0,200}}?(?:password-stdin|sudo -S|passwd --stdin|with-token)",
    ),
    Rule("chpasswd", "chpasswd", r"""echo ['"]?[\w.-]+:([^\s'"]{1,100})['"]? ?\| ?(?:sudo )?chpasswd"""),
    Rule("secret store", "gh wrangler", rf"gh secret set{_THEN} (?:-b|--body)[ =]{_ARG}"),
    Rule("SQL", "identified", rf"(?i)identified (?:with \w+ )?by (?:{_QUOTED}|(?=\w{{0,30}}\d)(\w{{6,30}}))"),
    Rule("PowerShell", "securestring", rf"ConvertTo-SecureString (?:-String )?{_QUOTED}"),
    Rule(
        "login call",
        "login auth httpbasicauth basicauth networkcredential setbasicauth",
        rf"""\((?:(?<=login\()|(?<=[aA]uth\()|(?<=auth=\()|(?<=auth = \()|(?<=Credential\())['"][^'"\n]{{1,80}}['"], ?{_QUOTED}\)""",
    ),
    Rule(
        "login and password",
        "login creds credentials",
        r"(?i)(?:login|creds|credentials)(?: with| as| are| is|:) `?[\w.@+-]{2,60}`?(?: / |[/:])`?"
        r"(?=\S{0,40}[\d!@#$%])([^\s`/,]{5,60}[^\s`/,.])(?![^\s`,.])",
    ),
    Rule("AWS key pair", "akia asia", r"(?:AKIA|ASIA)\w{16}\W[\s\S]{0,40}?(?<![\w/+])([\w/+]{40})(?![\w/+])", Cue.HINT),
    Rule(
        "seed phrase",
        "mnemonic phrase",
        r"""(?i:mnemonic|(?:seed|recovery)[ _]phrase)(?: is)?["':= \n]{1,5}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b""",
    ),
    Rule("Slack webhook", "slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}(\w+)", Cue.TOKEN),
    Rule("Discord webhook", "webhooks", r"/api/(?:v\d+/)?webhooks/\d+/([\w-]+)", Cue.TOKEN),
    Rule("Teams webhook", "incomingwebhook", r"/IncomingWebhook/([\w/-]+)", Cue.TOKEN),
    Rule("Zapier webhook", "zapier", r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)"),
    Rule("key in a path", "infura alchemy feishu", r"(?:infura\.io/v3|alchemy\.com/v2|bot/v2/hook)/([\w-]+)", Cue.HINT),
    Rule("signed URL", "signature", r"Signature(?<=[?&, -]Signature)=([\w%+/=~-]+)", Cue.HINT),
    Rule("OAuth or function code", "callback azurewebsites", r"code=(?<=[?&]code=)([\w%/.=-]+)", Cue.HINT),
)

_BY_TRIGGER: dict[bytes, list[Rule]] = {}
for _rule in RULES:
    for _trigger in _rule.triggers.encode().split():
        _BY_TRIGGER.setdefault(_trigger, []).append(_rule)
WORDS = frozenset({*_BY_TRIGGER, b"cookie", b"curl"})

_COOKIES = r"""(?:[cC]ookie["']?[:= ] ?|COOKIE=| -b )["']?((?:[\w.-]{1,60}=[^\s;"']*+(?:; ?)?)++)"""
_PUBLIC_COOKIE = ("_g", "_fb", "_hj", "utm", "Domain", "Path", "Expires")
_URL_LOGIN = r"""://([^\s/:@"'`]{0,200}+)(?::([^\s/"'`]{1,300}|(?!\d+/)[^\s@"'`]{1,100}))?@[\w\[$<{-]"""
_DRIVER_LOGIN = r"""(?:\w:([^\s:"'`]{1,100})@(?:tcp|unix)\(|:thin:\w{1,60}/([^\s@]{1,100})@)"""

_PGPASS = (
    r""":(?<=[a-z\d*]:)(?:[56]\d{3}|\*):[A-Za-z_*][\w-]{0,60}:[A-Za-z_][\w.-]{0,60}:(?![$<\[])([^\s:"'`]{4,}+)(?!:)"""
)
_PASSWORD_HASH = r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$(?=[^\s]{0,60}[A-Z])([\w./$=,+]{24,})"


def find(text: str, words: frozenset[bytes]) -> Iterator[Span]:
    """Apply the rules that the words call for."""
    for rule in {rule for word in words for rule in _BY_TRIGGER.get(word, ())}:
        for match in compiled(rule.pattern).finditer(text):
            yield from _value(match, rule.cue)
    if b"cookie" in words or b"curl" in words:
        for header in compiled(_COOKIES).finditer(text):
            for cookie in compiled(r"([\w.-]+)=([^\s;]*)").finditer(text, *header.span(1)):
                if not cookie[1].startswith(_PUBLIC_COOKIE):
                    yield from _value(cookie, Cue.TOKEN)


def find_in_addresses(text: str) -> Iterator[Span]:
    """Find the password, or the token in place of a user, before the `@` of an address."""
    for match in compiled(_URL_LOGIN).finditer(text):
        if is_secret(match[1], Cue.HINT):
            yield match.span(1)
        elif match[2]:
            yield from _value(match, Cue.PASSWORD)
        if match[2] and is_secret(match[2], Cue.TOKEN):
            yield match.span(2)
    if "@tcp(" in text or "@unix(" in text or ":thin:" in text:
        for match in compiled(_DRIVER_LOGIN).finditer(text):
            yield from _value(match, Cue.PASSWORD)


def find_in_records(text: str) -> Iterator[Span]:
    """Find the password in a line of `.pgpass`, and the hash in one of `shadow` or `.htpasswd`."""
    if text.count(":") >= 4:
        yield from (match.span(1) for match in compiled(_PGPASS).finditer(text))
    if "$" in text:
        yield from (match.span(1) for match in compiled(_PASSWORD_HASH).finditer(text))


def _value(match: re.Match[str], cue: Cue) -> Iterator[Span]:
    group = match.lastindex or 0
    if is_secret(match[group], cue):
        yield match.span(group)
