"""Finds secrets by their position: an argument of a command, a part of a URL, a field of a well-known file."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from recalld.privacy.secret_values import Cue, compiled, is_secret
from recalld.privacy.spans import Span


class Rule(NamedTuple):
    """A pattern for one position in which a secret stands.

    `pattern` is tried only on text that has one of the `triggers`: whole words in lower case, or one of `@$:`.

    The last group that took part in a match is the value. If `each` is given, that group holds many values, and
    `each` finds them. `cue` says how much a value must look like a secret.
    """

    name: str
    triggers: str
    pattern: str
    cue: Cue = Cue.PASSWORD
    each: str = ""


# One argument of a shell command.
_ARG = r"""(?:'([^'\n]{1,300})'|"([^"\n]{1,300})"|([^\s'"`;|&<>-][^\s'"`;|]{0,300}))"""
_QUOTED = r"""\\?(?:'([^'\n\\]{1,300})\\?'|"([^"\n\\]{1,300})\\?")"""
_LOGIN = r"""(?:['"][^\s:'"]{0,100}:([^'"\n]{1,300})|[^\s:'"]{0,100}:['"]?([^\s'"`]{1,300}))"""
_WORD = r"""(?:'[^'\n]{0,100}'|"[^"\n]{0,100}"|[^\s'"-]\S{0,100})"""

_VERBS = "login authenticate unseal unlock activate"
_GRANTS = "hook hooks webhook webhooks ping trigger heartbeat private reset invite magic verify rtmp rtmps"
_URL_USER = r"""://(?!\[[\da-f]*:)([^\s/:@"'`]{0,200}+)"""
_URL_PASSWORD = r"""[^\s/"'`]{1,300}|(?!\d+/)[^\s@"'`]{1,100}"""
_URL_HOST = r"@[\w\[$<{-]"


def _in(command: str) -> str:
    """Match a command and as little of its arguments as will do. It stops at the next one, so no text is read twice."""
    return rf"(?:{command})\b(?:(?!(?:{command})\b)[^\n|;&]|(?<=\\)\n){{0,1000}}?"


def _option(commands: str, option: str, subcommand: str = "") -> Rule:
    """Return the rule for a password passed to one of the commands through an option that does not name it."""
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
    _option("useradd usermod", "-p "),
    _option("lftp", r"-u [\w.@-]{1,60},"),
    _option("poetry", r"http-basic\.\S{1,60} \S{1,60} "),
    _option("doctl", "-t "),
    _option("signtool", "/p "),
    _option("nuget", "-k "),
    _option("xfreerdp", "/p:"),
    _option("nmcli", "password "),
    _option("unrar rar", "-h?p"),
    _option("ssh-keygen", "-[NP] "),
    _option("security", "-[wpP] ", " (?:add-[a-z]+-password|[a-z]+-keychain|import)"),
    _option("openssl", "-k |-pass(?:in|out|word)? pass:"),
    Rule("bundler", "bundle", r"bundle config (?:set )?(?:--\w+ )?\S{1,100} \w{1,60}:([^\s/]\S{0,100})"),
    Rule("7z", "z za", _in("7za? [aextl]") + rf" -p{_ARG}"),
    Rule("sshpass", "sshpass", rf"sshpass -p ?{_ARG}"),
    Rule(
        "htpasswd",
        "htpasswd",
        r"htpasswd(?: -[^\Wb]+){0,4} -\w{0,4}b\w{0,4}(?: -\w+| \d+){0,4}" + rf"(?: {_WORD}){{1,2}} {_ARG}",
    ),
    Rule("rabbitmqctl", "rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S+ {_ARG}"),
    Rule("net user", "net", r"net user \S+ ([^\s/*]\S{0,100}) /"),
    Rule("MinIO", "mc", rf"mc alias set \S+ http\S+ \S+ {_ARG}"),
    Rule("network device", "enable username server chap", r" (?:secret|password|key) [05789] (\S{6,100})(?![^\r\n])"),
    Rule("token after a verb", _VERBS, rf"(?:{_VERBS.replace(' ', '|')})[ =]([\w.+/=-]{{20,300}})(?!\S)", Cue.HINT),
    Rule("smbclient", "smbclient", _in("smbclient") + rf"-U ?[\w\\/.-]{{1,60}}%{_ARG}"),
    Rule("sqlplus", "sqlplus", r"sqlplus(?: -\w+)* \w+/([^\s@]{1,100})"),
    Rule("curl", "curl", _in("curl") + rf"\s(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_LOGIN}"),
    Rule("HTTPie", "http https", _in("https?(?= )") + rf" (?:-a |--auth[ =]){_LOGIN}"),
    Rule("key as user", "curl", r""" (?:-u|--user) ['"]?([\w-]{20,300}):""", Cue.HINT),
    Rule(
        "standard input",
        "stdin sudo login",
        rf"(?:echo|printf)(?: -n| ['\"]%s(?:\\n)?['\"])? {_ARG} ?\|[^\n|]{{0,200}}?"
        "(?:password-stdin|sudo -S|passwd --stdin|with-token)",
    ),
    Rule("here-string", "sudo stdin", _in("sudo -S|password-stdin") + rf"<<< ?{_ARG}"),
    Rule("encoded for a header", "btoa", r"""btoa\(['"][\w.@-]{1,60}:([^\s'"]{1,100})['"]\)"""),
    Rule("encoded for a manifest", "base", rf"echo -n {_ARG} ?\| ?base64(?! -+[dD])", Cue.RANDOM),
    Rule("chpasswd", "chpasswd", r"""echo ['"]?[\w.-]+:([^\s'"]{1,100})['"]? ?\| ?(?:sudo )?chpasswd"""),
    Rule("secret store", "secret", _in("gh secret set") + rf" (?:-b|--body)[ =]{_ARG}"),
    Rule("SQL", "identified", rf"(?i)identified (?:with \w+ )?by (?:{_QUOTED}|(?=\w{{0,30}}\d)(\w{{6,30}}))"),
    Rule("PowerShell", "securestring", rf"ConvertTo-SecureString (?:-String )?{_QUOTED}"),
    Rule(
        "login call",
        "login auth httpbasicauth basicauth networkcredential setbasicauth usernamepasswordcredentials",
        r"\((?:(?<=login\()|(?<=[aA]uth\()|(?<=auth=\()|(?<=auth = \()|(?<=Credential\()|(?<=Credentials\())"
        rf"""['"][^'"\n]{{1,80}}['"], ?{_QUOTED}\)""",
    ),
    Rule("login without a scheme", "@", r":(?<=\w:)([^\s:/@]{10,60}+)@[\w.-]{1,100}+[:/]", Cue.RANDOM),
    Rule(
        "app password",
        "password",
        r"(?:assword(?: is:?|:) |ASSWORD=)[`\"']?((?:[a-z]{4} ){3}[a-z]{4})\b(?! [a-z]{4}\b)",
    ),
    Rule(
        "recovery code",
        "recovery backup",
        r" (?i:(?<=recovery )|(?<=backup ))[Cc]odes?(?: is| are)?:?\s{1,4}`?"
        r"((?=\S{0,12}\d)(?:\w{4,8}(?:-\w{4,8})+|\w{8,12}))",
    ),
    # These are too short for the long run that `secret_tokens` looks for, or have slashes that break it.
    Rule("prefixed base64", "whsec sntrys glc fm", r"((?:whsec|sntrys|glc|fm[12][ar]?)_[\w+/=]{24,})", Cue.HINT),
    Rule("Neon password", "npg", r"(npg_[A-Za-z0-9]{12})\b"),
    Rule("OpenVPN", "pass", r"<auth-user-pass>\s{1,9}\S{1,100}\s{1,9}([^\s<]\S{0,100})"),
    Rule("JSON Web Key", "kty", r"""\b(?:d|p|q|dp|dq|qi|k)\\?["']?: ?\\?["']([\w-]+)""", Cue.HINT),
    Rule("Slack webhook", "slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}(\w+)", Cue.TOKEN),
    Rule("Discord webhook", "webhooks", r"/api/(?:v\d+/)?webhooks/\d+/([\w-]+)", Cue.TOKEN),
    Rule("Teams webhook", "incomingwebhook", r"/IncomingWebhook/([\w/-]+)", Cue.TOKEN),
    Rule("Zapier webhook", "zapier", r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)"),
    Rule(
        "key in a path",
        "infura alchemy feishu quiknode",
        r"(?:infura\.io/v3|alchemy\.com/v2|bot/v2/hook|quiknode\.pro)/([\w-]+)",
        Cue.HINT,
    ),
    Rule(
        "link that grants access",
        _GRANTS,
        rf"://(?:(?<=rtmp://)|(?<=rtmps://)|(?=[\w./-]{{0,100}}?\b(?:{_GRANTS.replace(' ', '|')})\b))"
        r"(?![\w./-]{0,200}/(?:commits?|blob|tree)/)[\w.:-]{1,100}+(?:/[\w.-]{1,60}(?=/[\w-])){0,8}+/([\w-]{20,}+)(?!\.\w)",
        Cue.HINT,
    ),
    Rule(
        "secret path",
        "hook hooks webhook webhooks reset invite",
        r"/(?:(?<=hook/)|(?<=hooks/)|(?<=reset/)|(?<=reset-password/)|(?<=invite/))([\w-]{24,}+)(?!\.\w)",
        Cue.HINT,
    ),
    Rule("one-time password seed", "fa mfa otp totp authenticator", r"\b([A-Z2-7]{16,64}+)\b", Cue.RANDOM),
    Rule("signed URL", "signature", r"Signature(?<=[?&, -]Signature)=([\w%+/=~-]+)", Cue.HINT),
    Rule("OAuth or function code", "callback azurewebsites", r"code=(?<=[?&]code=)([\w%/.=-]+)", Cue.HINT),
    Rule("token as a URL's user", "@", rf"{_URL_USER}(?::(?:{_URL_PASSWORD}))?{_URL_HOST}", Cue.HINT),
    Rule("password in a URL", "@", rf"{_URL_USER}:(?!x-oauth-basic@)({_URL_PASSWORD}){_URL_HOST}"),
    Rule("Go driver", "tcp unix", r""":(?<=\w:)([^\s:"'`]{1,100})@(?:tcp|unix)\("""),
    Rule("Oracle driver", "thin", r":thin:\w{1,60}/([^\s@]{1,100})@"),
    Rule(
        ".pgpass",
        ":",
        r":(?<=[a-z\d*]:)(?:[56]\d{3}|\*):[A-Za-z_*][\w-]{0,60}:[A-Za-z_][\w.-]{0,60}:"
        r"""(?![$<\[])([^\s:"'`]{4,}+)(?!:)""",
    ),
    # A weak password can be guessed from its hash.
    Rule("password hash", "$", r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$(?=\S{0,60}[A-Z])([\w./$=,+]{24,})"),
    Rule("salted hash", "$", r"\$(?<=\w\$)(?<!\$\$)([\w./+=:]{16,100}+\$[\w./+=:]{27,200}+)", Cue.HINT),
    Rule("LDAP hash", "sha ssha", r"\{S?SHA\d{0,3}\}([\w+/=]{27,})"),
    Rule("wallet's key", "wallet account", r"""(?:Wallet|ToAccount|from_key)\(["']((?:0x)?[0-9a-f]{64})"""),
    Rule(
        "cookies",
        "cookie curl",
        r"""(?:cookie["']?[:= ] ?|Cookie["']?[:= ] ?|COOKIE=| -b )["']?((?:[\w.-]{1,60}=[^\s;"']*+(?:; ?)?)++)""",
        Cue.TOKEN,
        each=r"(?:_g(?:a|id|at|cl)(?![a-z])|_fb|_hj|utm|Domain|Path|Expires)[^;]*|[\w.-]+=([^\s;]*)",
    ),
    Rule(
        "Kubernetes Secret",
        "kind",
        r"kind: Secret\r?\n(?:(?!---| {0,20}kind:)[^\n]{0,300}+\n){0,30}?"
        r"( {0,20})(?:data|stringData):\r?\n((?:\1 [^\n]*\n?)++)",
        each=r""": ["']?([^\s"']{8,})""",
    ),
)

_BY_TRIGGER: dict[str, list[Rule]] = {}
for _rule in RULES:
    for _trigger in _rule.triggers.split():
        _BY_TRIGGER.setdefault(_trigger, []).append(_rule)
WORDS = frozenset(filter(str.isalpha, _BY_TRIGGER))
_SIGNS = (("@", 1), ("$", 2), (":", 4))  # With how many of each its rules need.


def find(text: str, words: frozenset[str]) -> list[Span]:
    """Apply the rules that the text calls for; `words` are trigger words known to be in it."""
    triggers = [*words]
    for sign, least in _SIGNS:
        if sign in text and text.count(sign) >= least:
            triggers.append(sign)
    spans: list[Span] = []
    tried = set()
    for trigger in triggers:
        for rule in _BY_TRIGGER.get(trigger, ()):
            if rule.pattern not in tried:
                tried.add(rule.pattern)
                if first := _ascii(rule.pattern).search(text):  # Cheaper than an iterator that finds nothing.
                    spans += _values(rule, first.re.finditer(text, first.start()))
    return spans


@cache
def _ascii(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _values(rule: Rule, matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    for match in matches:
        inner = compiled(rule.each).finditer(match.string, *match.span(match.lastindex or 0)) if rule.each else [match]
        for value in inner:
            if value.lastindex and is_secret(value[value.lastindex], rule.cue):
                yield value.span(value.lastindex)
