"""Secrets known by their place: an argument of a command, a part of a URL, a field of a well-known file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recalld.capture.secret_values import Cue, Span, compiled, is_hex, is_mixed, is_random, is_secret


class Rule(NamedTuple):
    """`pattern` is tried only on text that has one of the words in `triggers` (lower case, letters only).

    The last group that took part in a match is the value.
    """

    name: str
    triggers: str
    pattern: str
    cue: Cue = Cue.PASSWORD


# One argument of a shell command.
_ARG = r"""(?:'([^'\n]{1,300})'|"([^"\n]{1,300})"|([^\s'"`;|&<>-][^\s'"`;|]{0,300}))"""
_QUOTED = r"""\\?(?:'([^'\n\\]{1,300})\\?'|"([^"\n\\]{1,300})\\?")"""
_LOGIN = r"""(?:['"][^\s:'"]{0,100}:([^'"\n]{1,300})|[^\s:'"]{0,100}:['"]?([^\s'"`]{1,300}))"""
_WORD = r"""(?:'[^'\n]{0,100}'|"[^"\n]{0,100}"|[^\s'"-]\S{0,100})"""


def _in(command: str) -> str:
    """Match a command and as little of its arguments as will do. It stops at the next one, so no text is read twice."""
    return rf"(?:{command})\b(?:(?!(?:{command})\b)[^\n|;&]|(?<=\\)\n){{0,1000}}?"


def _option(commands: str, option: str, subcommand: str = "") -> Rule:
    """A password passed to one of the commands through an option that does not name it."""
    names = commands.split()
    triggers = " ".join(re.split("[^a-z]", name)[0] for name in names)
    return Rule(names[0], triggers, _in(f"(?:{'|'.join(names)}){subcommand}") + rf"\s(?:{option}){_ARG}")


RULES = (
    _option("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb", "-p"),
    _option("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", "-p "),
    _option("docker podman nerdctl buildah skopeo helm oras oc az cf", "-p ", " (?:registry |acr )?login"),
    _option("twine", "-p ", " upload"),
    _option("redis-cli valkey-cli", "-a "),
    _option("sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool zip unzip", "-P ?"),
    _option("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", "-w ?"),
    _option("snmpwalk snmpget snmpset", "-[cAX] "),
    _option("doctl", "-t "),
    _option("nuget", "-k "),
    _option("xfreerdp", "/p:"),
    _option("nmcli", "password "),
    _option("unrar rar", "-h?p"),
    _option("ssh-keygen", "-[NP] "),
    _option("security", "-[wpP] ", " (?:add-[a-z]+-password|[a-z]+-keychain|import)"),
    _option("openssl", "-k |-pass(?:in|out|word)? pass:"),
    Rule("user, then password", "u", rf" -[uU] \S{{1,100}} -[pP] (?![\d.]+:){_ARG}", Cue.MIXED),
    Rule("7z", "z za", _in("7za? [aextl]") + rf" -p{_ARG}"),
    Rule("sshpass", "sshpass", rf"sshpass -p ?{_ARG}"),
    Rule(
        "htpasswd", "htpasswd", rf"htpasswd(?: -\w+){0, 4} -\w{0, 4}b\w{0, 4}(?: -\w+){0, 4}(?: {_WORD}){{1,2}} {_ARG}"
    ),
    Rule("rabbitmqctl", "rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S+ {_ARG}"),
    Rule("net user", "net", r"net user \S+ ([^\s/*]\S{0,100}) /"),
    Rule("MinIO", "mc", rf"mc alias set \S+ http\S+ \S+ {_ARG}"),
    Rule("network device", "enable username", r"(?:secret|password) [05789] (\S{6,100})(?![^\r\n])"),
    Rule("token to log in", "login", r"login[ =]([\w.-]{20,300})(?!\S)", Cue.HINT),
    Rule("smbclient", "smbclient", _in("smbclient") + rf"-U ?[\w\\/.-]{{1,60}}%{_ARG}"),
    Rule("sqlplus", "sqlplus", r"sqlplus(?: -\w+)* \w+/([^\s@]{1,100})"),
    Rule("curl", "curl", _in("curl") + rf"\s(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_LOGIN}"),
    Rule("HTTPie", "http https", _in("https?(?= )") + rf" (?:-a |--auth[ =]){_LOGIN}"),
    Rule("key as user", "curl", r""" (?:-u|--user) ['"]?([\w-]{20,300}):""", Cue.HINT),
    Rule(
        "standard input",
        "stdin sudo chpasswd login",
        rf"(?:echo|printf)(?: -n| '%s')? {_ARG} ?\|[^\n|]{{0,200}}?"
        "(?:password-stdin|sudo -S|passwd --stdin|with-token)",
    ),
    Rule("chpasswd", "chpasswd", r"""echo ['"]?[\w.-]+:([^\s'"]{1,100})['"]? ?\| ?(?:sudo )?chpasswd"""),
    Rule("secret store", "secret", _in("gh secret set") + rf" (?:-b|--body)[ =]{_ARG}"),
    Rule("SQL", "identified", rf"(?i)identified (?:with \w+ )?by (?:{_QUOTED}|(?=\w{{0,30}}\d)(\w{{6,30}}))"),
    Rule("bcrypt", "bcrypt", rf"bcrypt\.(?:hash|compare)(?:Sync)?\({_QUOTED}", Cue.MIXED),
    Rule("PowerShell", "securestring", rf"ConvertTo-SecureString (?:-String )?{_QUOTED}"),
    Rule(
        "login call",
        "login auth httpbasicauth basicauth networkcredential setbasicauth",
        r"\((?:(?<=login\()|(?<=[aA]uth\()|(?<=auth=\()|(?<=auth = \()|(?<=Credential\())"
        rf"""['"][^'"\n]{{1,80}}['"], ?{_QUOTED}\)""",
    ),
    Rule(
        "login and password",
        "login creds credentials logging",
        r"(?:log(?:ging)? ?in|Log ?in|cred(?:ential)?s|Cred(?:ential)?s)(?: with| as| are| is|:) `?[\w.@+-]{2,60}`?"
        r"(?: / | and |[/:])`?([^\s`/,]{5,60}[^\s`/,.])(?![^\s`,.])",
        Cue.MIXED,
    ),
    Rule(
        "seed phrase",
        "mnemonic phrase",
        r"""(?i:mnemonic|(?:seed|recovery)[ _]phrase)(?: is)?["':= \n]{1,5}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b""",
    ),
    Rule("app password", "app", r"pp [Pp]assword(?: is:?|:) [`\"']?((?:[a-z]{4} ){3}[a-z]{4})\b(?! [a-z]{4}\b)"),
    Rule(
        "recovery code",
        "recovery backup",
        r" [Cc]odes?(?: is)?:? `?([A-Za-z0-9]{4,8}(?:-[A-Za-z0-9]{4,8})+)",
        Cue.TOKEN,
    ),
    # A slash early in these breaks the long run that `secret_tokens` looks for.
    Rule("prefixed base64", "whsec sntrys glc fm", r"((?:whsec|sntrys|glc|fm[12][ar]?)_[\w+/=]{24,})", Cue.HINT),
    Rule("JSON Web Key", "kty", r"""\b(?:d|p|q|dp|dq|qi|k)\\?["']?: ?\\?["']([\w-]+)""", Cue.HINT),
    Rule("Slack webhook", "slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}(\w+)", Cue.TOKEN),
    Rule("Discord webhook", "webhooks", r"/api/(?:v\d+/)?webhooks/\d+/([\w-]+)", Cue.TOKEN),
    Rule("Teams webhook", "incomingwebhook", r"/IncomingWebhook/([\w/-]+)", Cue.TOKEN),
    Rule("Zapier webhook", "zapier", r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)"),
    Rule("key in a path", "infura alchemy feishu", r"(?:infura\.io/v3|alchemy\.com/v2|bot/v2/hook)/([\w-]+)", Cue.HINT),
    Rule("signed URL", "signature", r"Signature(?<=[?&, -]Signature)=([\w%+/=~-]+)", Cue.HINT),
    Rule("OAuth or function code", "callback azurewebsites", r"code=(?<=[?&]code=)([\w%/.=-]+)", Cue.HINT),
)

_BY_TRIGGER: dict[str, list[Rule]] = {}
for _rule in RULES:
    for _trigger in _rule.triggers.split():
        _BY_TRIGGER.setdefault(_trigger, []).append(_rule)
_CALLS = "connect getconnection sign verify hmac createhmac encrypt decrypt fernet authenticate secretkeyspec hashpw"
_CALL_WORDS = frozenset(_CALLS.split())
WORDS = frozenset({*_BY_TRIGGER, *_CALL_WORDS, "cookie"})

_CALL = r"\((?i:" + "|".join(rf"(?<={name}\()" for name in _CALLS.split()) + r")[^\n;]{0,300}"
_COOKIES = r"""(?:[cC]ookie["']?[:= ] ?|COOKIE=| -b )["']?((?:[\w.-]{1,60}=[^\s;"']*+(?:; ?)?)++)"""
_PUBLIC_COOKIE = ("_g", "_fb", "_hj", "utm", "Domain", "Path", "Expires")
_URL_LOGIN = r"""://(?!\[[\da-f]*:)([^\s/:@"'`]{0,200}+)(?::([^\s/"'`]{1,300}|(?!\d+/)[^\s@"'`]{1,100}))?@[\w\[$<{-]"""
_DRIVER_LOGIN = r"""(?:\w:([^\s:"'`]{1,100})@(?:tcp|unix)\(|:thin:\w{1,60}/([^\s@]{1,100})@)"""

_PGPASS = (
    r""":(?<=[a-z\d*]:)(?:[56]\d{3}|\*):[A-Za-z_*][\w-]{0,60}:[A-Za-z_][\w.-]{0,60}:(?![$<\[])([^\s:"'`]{4,}+)(?!:)"""
)
_PASSWORD_HASH = r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$(?=[^\s]{0,60}[A-Z])([\w./$=,+]{24,})"


def find(text: str, words: frozenset[str]) -> Iterator[Span]:
    """Apply the rules that the words call for."""
    for rule in {rule for word in words for rule in _BY_TRIGGER.get(word, ())}:
        for match in compiled(rule.pattern, re.ASCII).finditer(text):
            yield from _value(match, rule.cue)
    if "(" in text and any(f"{word}(" in text.lower() for word in words & _CALL_WORDS):
        yield from _in_calls(text)
    if "cookie" in words or "curl" in words:
        for header in compiled(_COOKIES).finditer(text):
            for cookie in compiled(r"([\w.-]+)=([^\s;]*)").finditer(text, *header.span(1)):
                if not cookie[1].startswith(_PUBLIC_COOKIE):
                    yield from _value(cookie, Cue.TOKEN)


def _in_calls(text: str) -> Iterator[Span]:
    """Find a random string among the arguments of a call that connects, signs or encrypts."""
    for call in compiled(_CALL).finditer(text):
        for argument in compiled(r"""(["'])([^\s"']*)\1""").finditer(text, *call.span()):
            if is_random(argument[2], 10) and is_mixed(argument[2]) and not is_hex(argument[2]):
                yield argument.span(2)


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


def find_in_pgpass(text: str) -> list[Span]:
    """Find the last field of `host:port:database:user:password`."""
    return [match.span(1) for match in compiled(_PGPASS).finditer(text)] if text.count(":") >= 4 else []


def find_password_hashes(text: str) -> list[Span]:
    """Find hashes as in `shadow` or `.htpasswd`, from which a weak password can be guessed."""
    return [match.span(1) for match in compiled(_PASSWORD_HASH).finditer(text)]


def _value(match: re.Match[str], cue: Cue) -> Iterator[Span]:
    group = match.lastindex or 0
    if is_secret(match[group], cue):
        yield match.span(group)
