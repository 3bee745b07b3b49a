"""Secrets known by their place in a URL, a command, a header or a file's format."""

from __future__ import annotations

from collections.abc import Iterator

from agentlife.text.masking.patterns import Span, line_before, pattern
from agentlife.text.masking.values import Need, is_placeholder, secret_at

_IN_URL = (
    # What follows a host's colon is a port, although a path with an @ may come after it.
    r"""://(?!(?:[\w-]+\.[\w.-]+|localhost):\d+[/?,]|[\w-]+:\d{2,5}/[\w/.-]*[/?=])[^\s/:\["]{0,100}"""
    r""":((?:(?!://)[^\s"]){1,200})@(?=[\w\[$/{])"""
)
_IN_DSN = (
    r"""(?<![^\s"'`=(])\w{1,40}:(?!//)([^\s"]{1,200})@(?:tcp\(|unix\(|\(?[\w.-]{1,80}:\d{2,5}\)?/)"""
    r"|(?:sqlplus|expdp|impdp|jdbc:oracle:\w+)[ :]\w{1,40}/(\S{1,200})@"
)
_PGPASS = r"(?<![^\s`])[\w.*-]{1,100}:(?:\d{4,5}|\*)(?::[a-z_*][\w.@-]{0,64}){2}:([^\s`]+)"
_ARGUMENTS = r"\b(?:\\\r?\n|[^\n|;&]){0,300}?\s"
_LAST_STRING = r"""(?=["'][^\n]{1,200}?["']\))"""
# A substring that each needs, and a pattern that ends where the password starts.
_OPTIONS = (
    ("-p", rf"(?:mysql\w*|mariadb[\w-]*|7za?|unrar){_ARGUMENTS}-p(?=\S)"),
    ("-p", rf"(?:sshpass|login|mongo\w*){_ARGUMENTS}-p(?![ \d]{{2,6}}\b)[ =]?"),
    ("-p", r" -(?:u ?|-user(?:name)?[ =])[a-z][\w.@-]{0,60} -p (?![\d:.]+(?:/tcp)?\s|[a-z_]+\b)"),
    ("-p", rf"(?:sqlcmd|bcp|zip|mosquitto_\w+|ipmitool){_ARGUMENTS}-P ?"),
    ("-cli", rf"(?:redis|valkey)-cli{_ARGUMENTS}-a "),
    ("ldap", rf"ldap[a-z]+{_ARGUMENTS}-w ?"),
    (
        "curl",
        rf"""curl{_ARGUMENTS}(?:-[a-zA-Z]{{0,3}}[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']{{0,80}}:(?!//)""",
    ),
    ("smb", rf"""smbclient{_ARGUMENTS}-U ?["']?[^\s%]{{1,80}}%"""),
    ("lftp", rf"lftp{_ARGUMENTS}-u [^\s,]{{1,80}},"),
    ("htpasswd", r"htpasswd -[a-zA-Z]*b[a-zA-Z]* (?:\S*[./]\S* )?\S+ "),
    ("ssh-keygen", rf"ssh-keygen{_ARGUMENTS}-[NP] "),
    ("-securestring", r"ConvertTo-SecureString (?:-String )?"),
)
_STATEMENTS = (
    ("password ", r"(?:machine \S{1,200}\s{1,20}login|default login|wifi connect) \S{1,80}\s{1,20}password "),
    ("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password) \S{1,80} "),
    ("net user ", r"net user \w{1,40} (?![/*])(?=\S{1,200}(?: /|\r?\n|$))"),
    (
        "identified ",
        r"""(?i)(?:user|grant) [^;]{1,200}?identified (?:with \w{1,40} )?by (?=["']|\S{1,200};)""",
    ),
)
# These also need a colon or a pipe.
_PUNCTUATED = (
    ("echo ", r"echo(?: -n)? (?=.{1,200}\| ?(?:sudo -S|.{0,100}-stdin))|echo .?\w+:(?=.{1,200}chpasswd)"),
    ("login:", r"[Ll]ogin: [\w.@-]{1,60} ?/ ?(?=\S{0,40}\d)"),
    ("> auth ", r"\d> (?:AUTH|auth) (?:\w+ (?=\S))?"),
    ("ssid", r"(?i)ssid[^\n]{1,60}\n *key: "),
    ("- value: ", r"- value: (?=.{1,500}\n +name: \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)\b)"),
)
# "user / password", where the words before or after say that it is a login. The second half is no path or file.
_PAIR = (
    r"(?:[A-Za-z][\w.@-]{1,60}|1\d{10}) ?/ ?(?![\w.-]{0,99}/|[\w-]{1,99}\.[a-z]{1,4}\b)"
    r"(?=[!-~]{6})(?=[!-~]{0,40}[\d!#$%^&*])"
)
_LOGINS = (
    *((sign, rf"(?:[账帐賬帳]{sign}|用{sign}名)[是为為]?[:： ]{{0,3}}{_PAIR}") for sign in "号號户戶"),
    *(
        (word, rf"(?i:{word})(?:: | is:? | (?:with|as) (?![A-Z])){_PAIR}")
        for word in ("login", "log in", "sign in", "account", "username")
    ),
    ("登", rf"(?<![!-~]){_PAIR}(?=[!-~]{{6,60}} ?登[录錄陆入](?![页頁接功模]))"),
    (" to log", rf"(?<![!-~]){_PAIR}(?=[!-~]{{6,60}} to log ?in)"),
)
_CALLS = (
    rf"(?:Auth|(?:auth|AUTH) ?= ?|Credentials?|login|WiFi\.begin|etConnection)"
    rf"\((?:[^\n(),]{{1,200}}, ?){{1,2}}{_LAST_STRING}"
    r"""|(?:mysqli?_connect|new mysqli|new PDO)\((?:[^\n(),]{1,200}, ?){2}(?=["'])"""
)
_HEADER = (
    r"""authorization\\?["']?]?(?: ?[:=,]>? ?| )\\?["'`]?(?:(?P<scheme>basic|bearer|token|bot|api-?key) )?"""
    r"|bearer "
)
_COOKIES = (
    r"""(?:ookie["']?]? ?[:=] ?|ookie |-b )\$?["']?"""
    r"""((?:[\w.$-]{1,80}=(?:"[\w%+/=:.|-]+"|[^\s;"'\x80-\U0010ffff]*)(?:; ?(?=[\w.$-]{1,80}=))?)++)"""
    r"|(?:sessionid|SESS(?:ION)?ID|SESSDATA|_session|\.sid)"
    r"""(?:=(?=\S{0,40}\d)|["']: ?["'])([\w%.+/=:-]{12,})"""
)
_SESSION = r"(?i)(?:sess|sid|auth|token)\w{0,40}=[^\s;$<{.]|=[^\s;$<{]{12}"


def placed(text: str, lower: str) -> Iterator[Span]:
    """Yield the secrets in all such places. Substring tests spare most texts the patterns."""
    if "@" in text:
        yield from _groups(_IN_URL, text)
        if pattern(r"@(?:tcp|unix|[(/]|[\w.-]{1,80}:\d)").search(text) or "sqlplus" in text:
            yield from _groups(_IN_DSN, text)
    is_punctuated = ":" in text or "=" in text or "|" in text
    places = _STATEMENTS + _OPTIONS * (" -" in text) + _PUNCTUATED * is_punctuated + _LOGINS * ("/" in text)
    for hint, source in places:
        if hint in lower:
            yield from _after(source, text)
    if "(" in text and ('")' in text or "')" in text):
        yield from _after(_CALLS, text)
    if "bearer " in lower or "authorization" in lower:
        yield from _in_headers(text, lower)
    if is_punctuated:
        if "sess" in lower or "ookie" in text or "-b " in text or ".sid" in text:
            yield from _in_cookies(text)
        if pattern(r":(?:\d{4,5}|\*):").search(text):
            yield from _groups(_PGPASS, text)
        if "Secret" in text:
            yield from _in_manifests(text)


def _in_headers(text: str, lower: str) -> Iterator[Span]:
    for found in pattern(_HEADER).finditer(lower):
        need = Need.NOT_PROSE if found["scheme"] else Need.KEYLIKE
        yield from secret_at(text, found.end(), line_before(text, found.end()), "token", need)


def _in_cookies(text: str) -> Iterator[Span]:
    """Yield each list of cookies, whole, in which one could be a session's."""
    for found in pattern(_COOKIES).finditer(text):
        if found[2] or pattern(_SESSION).search(found[1]):
            yield *found.span(found.lastindex or 0), "token"


def _in_manifests(text: str) -> Iterator[Span]:
    """Yield every value of a Kubernetes Secret, whatever its name."""
    for document in pattern(r"(?:(?!---)[^\n]*\n?)+").finditer(text):
        if not pattern(r'kind"?: ?"?Secret\b').search(document[0]):
            continue
        for data in pattern(r'"(?:stringData|data)": ?\{([^{}]*)').finditer(text, *document.span()):
            for found in pattern(r'": ?"((?:\\.|[^"\\])+)').finditer(text, *data.span(1)):
                yield *found.span(1), "token"
        for data in pattern(r"(?:stringData|\bdata):\r?\n(?=( {1,40}))((?:\1.*\n?)+)").finditer(
            text, *document.span()
        ):
            entry = rf"(?m)^{data[1]}\S+: (?:[|>]-?\s+)?([^\r\n]*(?:\r?\n{data[1]} [^\r\n]*)*)"
            for found in pattern(entry).finditer(text, *data.span(2)):
                if not is_placeholder(found[1].strip("\"'")):
                    yield *found.span(1), "token"


def _groups(source: str, text: str) -> Iterator[Span]:
    for found in pattern(source).finditer(text):
        if not is_placeholder(found[found.lastindex or 0]):
            yield *found.span(found.lastindex or 0), "password"


def _after(source: str, text: str) -> Iterator[Span]:
    position = 0
    while found := pattern(source).search(text, position):
        position = found.end()
        for span in secret_at(text, position, line_before(text, position), "password", Need.ANY):
            position = span[1]
            yield span
