"""Secrets known by their place in a URL, a command, a header or a file's format."""

from __future__ import annotations

from collections.abc import Iterator

from agentlife.text.masking.patterns import Secret, line_before, pattern
from agentlife.text.masking.values import Need, is_placeholder, secret_at

# https://user:PASSWORD@host
_IN_URL = (
    # What follows a host's colon is a port, although a path with an @ may come after it.
    r"://(?!(?:[\w-]+\.[\w.-]+|localhost):\d+[/?,]|[\w-]+:\d{2,5}/[\w/.-]*[/?=])"
    r"""[^\s/:\["]{0,100}:"""  # The user
    r"""((?:(?!://)[^\s"]){1,200})@(?=[\w\[$/{])"""
)
_IN_DSN = (
    # user:PASSWORD@tcp(host)/db
    r"""(?<![^\s"'`=(])\w{1,40}:(?!//)([^\s"]{1,200})@(?:tcp\(|unix\(|\(?[\w.-]{1,80}:\d{2,5}\)?/)"""
    # sqlplus user/PASSWORD@db
    r"|(?:sqlplus|expdp|impdp|jdbc:oracle:\w+)[ :]\w{1,40}/(\S{1,200})@"
)
# host:5432:db:user:PASSWORD
_PGPASS = r"(?<![^\s`])[\w.*-]{1,100}:(?:\d{4,5}|\*)(?::[a-z_*][\w.@-]{0,64}){2}:([^\s`]+)"
# The arguments between a command's name and one of its options, perhaps over several lines
_ARGUMENTS = r"\b(?:\\\r?\n|[^\n|;&]){0,300}?\s"

# An entry of the next four tables is a substring that must be there, and a pattern that ends where the password starts.
_OPTIONS = (
    ("-p", rf"(?:mysql\w*|mariadb[\w-]*|7za?|unrar){_ARGUMENTS}-p(?=\S)"),
    # A short number after -p is a port.
    ("-p", rf"(?:sshpass|login|mongo\w*){_ARGUMENTS}-p(?![ \d]{{2,6}}\b)[ =]?"),
    # Any command's `-u kim -p …`, unless a port or a plain word follows
    ("-p", r" -(?:u ?|-user(?:name)?[ =])[a-z][\w.@-]{0,60} -p (?![\d:.]+(?:/tcp)?\s|[a-z_]+\b)"),
    ("-p", rf"(?:sqlcmd|bcp|zip|mosquitto_\w+|ipmitool){_ARGUMENTS}-P ?"),
    ("-cli", rf"(?:redis|valkey)-cli{_ARGUMENTS}-a "),
    ("ldap", rf"ldap[a-z]+{_ARGUMENTS}-w ?"),
    # curl -u kim:…
    (
        "curl",
        rf"""curl{_ARGUMENTS}(?:-[a-zA-Z]{{0,3}}[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']{{0,80}}:(?!//)""",
    ),
    ("smb", rf"""smbclient{_ARGUMENTS}-U ?["']?[^\s%]{{1,80}}%"""),  # smbclient -U kim%…
    ("lftp", rf"lftp{_ARGUMENTS}-u [^\s,]{{1,80}},"),  # lftp -u kim,…
    ("htpasswd", r"htpasswd -[a-zA-Z]*b[a-zA-Z]* (?:\S*[./]\S* )?\S+ "),  # htpasswd -b .htpasswd kim …
    ("ssh-keygen", rf"ssh-keygen{_ARGUMENTS}-[NP] "),
    ("-securestring", r"ConvertTo-SecureString (?:-String )?"),
)
_STATEMENTS = (
    # A line of .netrc, or `nmcli device wifi connect`
    ("password ", r"(?:machine \S{1,200}\s{1,20}login|default login|wifi connect) \S{1,80}\s{1,20}password "),
    ("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password) \S{1,80} "),
    ("net user ", r"net user \w{1,40} (?![/*])(?=\S{1,200}(?: /|\r?\n|$))"),  # net user kim … /add
    # CREATE USER kim IDENTIFIED BY '…'
    (
        "identified ",
        r"""(?i)(?:user|grant) [^;]{1,200}?identified (?:with \w{1,40} )?by (?=["']|\S{1,200};)""",
    ),
)
# These also need a colon or a pipe.
_PUNCTUATED = (
    # `echo … | sudo -S`, `echo kim:… | chpasswd`
    ("echo ", r"echo(?: -n)? (?=.{1,200}\| ?(?:sudo -S|.{0,100}-stdin))|echo .?\w+:(?=.{1,200}chpasswd)"),
    ("login:", r"[Ll]ogin: [\w.@-]{1,60} ?/ ?(?=\S{0,40}\d)"),  # Login: kim / …
    ("> auth ", r"\d> (?:AUTH|auth) (?:\w+ (?=\S))?"),  # At the prompt of Redis
    ("ssid", r"(?i)ssid[^\n]{1,60}\n *key: "),  # The key under a network's name
    # An entry of YAML whose value stands before its name
    ("- value: ", r"- value: (?=.{1,500}\n +name: \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)\b)"),
)
# "user / password", where the words before or after say that it is a login.
_PAIR = (
    r"(?:[A-Za-z][\w.@-]{1,60}|1\d{10}) ?/ ?"  # A name or a mobile number, and a slash
    r"(?![\w.-]{0,99}/|[\w-]{1,99}\.[a-z]{1,4}\b)"  # What follows is no path or file,
    r"(?=[!-~]{6})(?=[!-~]{0,40}[\d!#$%^&*])"  # and has six characters, with a digit or a symbol.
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
    # The last argument, if it is a string and the second or third: HTTPBasicAuth("kim", "…")
    r"(?:Auth|(?:auth|AUTH) ?= ?|Credentials?|login|WiFi\.begin|etConnection)"
    r"""\((?:[^\n(),]{1,200}, ?){1,2}(?=["'][^\n]{1,200}?["']\))"""
    # The third, in PHP: new PDO($dsn, "kim", "…")
    r"""|(?:mysqli?_connect|new mysqli|new PDO)\((?:[^\n(),]{1,200}, ?){2}(?=["'])"""
)
# In lower-case text: `authorization: basic …`, `["authorization"] = "…"`, `bearer …`
_HEADER = (
    r"""authorization\\?["']?]?(?: ?[:=,]>? ?| )\\?["'`]?"""
    r"(?:(?P<scheme>basic|bearer|token|bot|api-?key) )?"
    r"|bearer "
)
_COOKIES = (
    # Group 1 is the list in `Cookie: a=1; b=2` or `curl -b 'a=1; b=2'`.
    r"""(?:ookie["']?]? ?[:=] ?|ookie |-b )\$?["']?"""
    r"""((?:[\w.$-]{1,80}=(?:"[\w%+/=:.|-]+"|[^\s;"'\x80-\U0010ffff]*)(?:; ?(?=[\w.$-]{1,80}=))?)++)"""
    # Group 2 is the value of a session's cookie, wherever it stands: JSESSIONID=…
    r"|(?:sessionid|SESS(?:ION)?ID|SESSDATA|_session|\.sid)"
    r"""(?:=(?=\S{0,40}\d)|["']: ?["'])([\w%.+/=:-]{12,})"""
)
# A cookie that could be a session's, by its name or by the length of its value
_SESSION = r"(?i)(?:sess|sid|auth|token)\w{0,40}=[^\s;$<{.]|=[^\s;$<{]{12}"


def secrets_by_place(text: str, lower: str) -> Iterator[Secret]:
    """Yield the secrets in all such places. Substring tests spare most texts the patterns."""
    if "@" in text:
        yield from _passwords_in(_IN_URL, text)
        if pattern(r"@(?:tcp|unix|[(/]|[\w.-]{1,80}:\d)").search(text) or "sqlplus" in text:
            yield from _passwords_in(_IN_DSN, text)
    is_punctuated = ":" in text or "=" in text or "|" in text
    for hint, source in (
        *_STATEMENTS,
        *(_OPTIONS if " -" in text else ()),
        *(_PUNCTUATED if is_punctuated else ()),
        *(_LOGINS if "/" in text else ()),
    ):
        if hint in lower:
            yield from _passwords_after(source, text)
    if "(" in text and ('")' in text or "')" in text):
        yield from _passwords_after(_CALLS, text)
    if "bearer " in lower or "authorization" in lower:
        yield from _in_headers(text, lower)
    if is_punctuated:
        if "sess" in lower or "ookie" in text or "-b " in text or ".sid" in text:
            yield from _in_cookies(text)
        if pattern(r":(?:\d{4,5}|\*):").search(text):
            yield from _passwords_in(_PGPASS, text)
        if "Secret" in text:
            yield from _in_manifests(text)


def _in_headers(text: str, lower: str) -> Iterator[Secret]:
    """Yield the credentials in `Authorization` headers."""
    for found in pattern(_HEADER).finditer(lower):
        need = Need.NOT_PROSE if found["scheme"] else Need.KEYLIKE
        yield from secret_at(text, found.end(), line_before(text, found.end()), "token", need)


def _in_cookies(text: str) -> Iterator[Secret]:
    """Yield each list of cookies, whole, in which one could be a session's."""
    for found in pattern(_COOKIES).finditer(text):
        if found[2] or pattern(_SESSION).search(found[1]):
            yield *found.span(found.lastindex or 0), "token"


def _in_manifests(text: str) -> Iterator[Secret]:
    """Yield every value of a Kubernetes Secret, whatever its name."""
    for document in pattern(r"(?:(?!---)[^\n]*\n?)+").finditer(text):
        if not pattern(r'kind"?: ?"?Secret\b').search(document[0]):
            continue
        # In JSON: "data": {"name": "…"}
        for data in pattern(r'"(?:stringData|data)": ?\{([^{}]*)').finditer(text, *document.span()):
            for found in pattern(r'": ?"((?:\\.|[^"\\])+)').finditer(text, *data.span(1)):
                yield *found.span(1), "token"
        # In YAML. Group 1 is the indent of the entries, and a value may go on in lines that are indented further.
        for data in pattern(r"(?:stringData|\bdata):\r?\n(?=( {1,40}))((?:\1.*\n?)+)").finditer(
            text, *document.span()
        ):
            entry = rf"(?m)^{data[1]}\S+: (?:[|>]-?\s+)?([^\r\n]*(?:\r?\n{data[1]} [^\r\n]*)*)"
            for found in pattern(entry).finditer(text, *data.span(2)):
                if not is_placeholder(found[1].strip("\"'")):
                    yield *found.span(1), "token"


def _passwords_in(source: str, text: str) -> Iterator[Secret]:
    """Yield the last group of each match as a password, unless it is a placeholder."""
    for found in pattern(source).finditer(text):
        if not is_placeholder(found[found.lastindex or 0]):
            yield *found.span(found.lastindex or 0), "password"


def _passwords_after(source: str, text: str) -> Iterator[Secret]:
    """Yield the value after each match as a password."""
    position = 0
    while found := pattern(source).search(text, position):
        position = found.end()
        for span in secret_at(text, position, line_before(text, position), "password", Need.ANY):
            position = span[1]
            yield span
