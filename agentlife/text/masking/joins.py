"""The ways in which a label is joined to its value, in settings, markup, code, commands and prose."""

from __future__ import annotations

import re

from agentlife.text.masking.patterns import pattern
from agentlife.text.masking.values import Need

# "password (staging)", 密码（测试）
_REMARK = r"(?: \([^\n(),]{1,30}\)| ?（[^\n（）]{1,30}）|\([一-鿿]{1,30}\))"
# What may close a label: `"]`, `**`, a remark, or git's "for 'https://host'"
_CLOSER = rf"""(?:\\?["'`]]?\)?|\*\*|]|{_REMARK}| for '\S{{1,80}})?"""
# A declared type: `: str `, ` as String`, `[32]`
_TYPE = r"(?:: ?[&\w\[\]|.? ]{1,30}? | (?:as )?(?:string|text)|\[\d*])??"
_SPACE = r"[ \t\xa0\u3000]{0,40}"
# " for the guest wifi"
_OF = r" (?:for|to|of|on|at|in) (?:(?! is )[^\n,;:=]){1,40}?"
_IS = r"(?:is|was|are|will be|should be|(?:has been |is |was )?(?:changed|set|reset) to|to|as)"
_ADVERBS = "[我也就还還都已经經现現在应應该該默认認分别別修重统一]{0,4}"
_IS_IN_CHINESE = r"(?:[是为為係]|[改换換设設置][置定]?[成为為]|[用设設]的?是?|如下|[从從])了?"
# The first that fits is taken. Each ends where the value starts.
_JOINS = {
    # `name: DB_PASSWORD` and then `value: …`, in YAML, JSON, XML or Terraform
    "entry": (
        r"""\\?["']?(?:</\w+>|[\s,{]){1,60}?"""  # The end of the name
        r"""(?:type ?= ?"?\w+"?\s+)?"""  # type = string
        r"""(?:\\?["']?(?:\w{0,9}value|default)\\?["']? *[:=] *|<(?:value|string)>)"""  # "value": or <value>
    ),
    # <password>…</password>
    "element": (
        r"""(?:["']?| [\w:]+="[^"\n]{0,200}")>"""  # The end of the tag, perhaps after an attribute
        r"(?=[^\n]{1,500}?</|\s{1,40}\S{1,500}\s{1,40}</)\s*"  # An end tag follows.
    ),
    # password: |
    "block": r": [|>][+-]?\r?\n",
    # password = …
    "equals": (
        rf"{_CLOSER}{_TYPE}{_SPACE}"
        r"(?:(?:[:?]|!(?==+ ?['\"])|\|\||\?\?)?="  # =, :=, ?=, ||=, ??=, or != before a string
        r"(?:(?:==?|>)(?=[ '\"]))?"  # ==, ===, =>
        rf"|＝|<- ){_SPACE}"
    ),
    # "password:", and the value alone on the next line
    "below": r"""["']?[:：]\r?\n[ \t]*(?=(?:\S*[^\s:]|".*",?)[ \r]*(?:\n|$))(?!```)""",
    # password: …
    "colon": (
        rf"{_CLOSER}{_SPACE}"
        r"(?:(?::(?!:\w)(?!(?<=\" :)\w+=)|：)"  # But neither `a::b` nor Vue's `"password" :rules=`
        r"(?:\*\*(?=\s))?"  # **Password:** …
        rf"|】[:：]?){_SPACE}"  # 【密码】…
    ),
    # A router's `secret 0 …`, where the digit says how it is encoded
    "encoded": r" [057] (?=\S{4,200}[ \r]*(?:\n|$))",
    "argument": (
        r"""["'], ?(?=["'][^\n]{1,200}?["'] ?[)\]])"""  # set("password", "…")
        r"""|\( ?(?=["'])"""  # setPassword("…")
    ),
    # "the password for the wifi: …", "the password you asked for: …"
    "introduced": (
        rf"(?:(?: is [a-z]+ed)?{_OF}| you(?: [a-z]+){{1,3}}):"
        r"(?: ?\r?\n[ \t]*(?=\S+[ \r]*(?:\n|$))| ?)"  # The value may be alone on the next line.
    ),
    "said": (
        rf"(?:{_OF})?(?:['’]s| {_IS})(?: (?:now|still|just|actually))?(?: ?[:：]\s{{0,3}}| )"  # password is now …
        rf"| ?{_ADVERBS}{_IS_IN_CHINESE}(?:[:：]\s{{0,12}}| ?)(?![一-鿿])"  # 密码已经改成了…
        # "password -> …", or `password | …` unless that is the heading of a table
        r"|\*{0,2} {1,20}(?:[-–—→]|\|(?!.{0,200}\n[ |:]*--)|->|\.{3,40}) {1,20}"
    ),
    "near": (
        r"(?: [\w'@.-]{1,30}){1,7}?(?: (?:is|was|be|as|to|from)|:) "  # The password that I chose is …
        r"|[一-鿿，]{0,12}?[是为為成:：]\s?(?![一-鿿])"  # 密码我记得是…
        r"| --(?:body|value)[ =]"  # gh secret set TOKEN --body …
        r"|(?:，|(?<![ -~]),) ?(?=[!-~]{6,200}(?:[\r\n，。]|$))"  # 密码，…, if the value is all of its clause
    ),
    # Only a space, or nothing at all after a Chinese label
    "beside": r"[ \t]{1,40}|(?<![ -~])",
}
_CHANGE = r"(?i)chang|set|updat|switch"
_JOIN = "(?i)" + "|".join(f"(?P<{name}>{source})" for name, source in _JOINS.items())
# What code and YAML put before a literal.
_WRAPPER = (
    r"(?:!!\w+|&\w+) (?=\S)"  # A tag or an anchor: !!str
    r"|(?:[(\[]\s*"  # A bracket
    r"|[\w.\[\]'\"()]{1,80} (?:\|\||\?\?|\?:|or) "  # A lookup that it stands in for: env.PASSWORD || "…"
    r"|(?:new )?(?:\[]byte|[sS]tr(?:ing)?(?:::from)?|Secret\w*|Some|bytes)\()"  # A conversion: SecretStr("…")
    r"(?=[bu]?[\"'])"
)


def join_at(text: str, position: int) -> re.Match[str] | None:
    """Return the syntax that follows a label. Its `lastgroup` names it."""
    return pattern(_JOIN).match(text, position)


def value_start(text: str, join: re.Match[str]) -> int:
    """Return where the value after a join starts, past any bracket or conversion around it."""
    wrapper = pattern(_WRAPPER).match(text, join.end()) if join.lastgroup in ("equals", "colon") else None
    return (wrapper or join).end()


def join_need(join: re.Match[str], name: str, before: str, kind: str) -> Need:
    """Return how explicit a join is. `name` is the whole name that holds the label, and `before` its line so far."""
    is_variable = name.isupper() and len(name) > 4
    in_prose = Need.NOT_PROSE if kind == "password" else Need.KEYLIKE
    match join.lastgroup:
        case "entry" | "element" | "block" | "encoded":
            return Need.ANY
        case "equals":
            is_text = is_variable or name.startswith("-") or not before or before.endswith(tuple(";?&"))
            return Need.ANY if is_text and join[0] == "=" else Need.NOT_A_NAME
        case "argument":
            is_call = join[0][0] == "(" or pattern(r"\w\(\W*$").search(before)
            is_explicit = is_variable or name.startswith("-") or (is_call and kind == "password")
            return Need.ANY if is_explicit else Need.MIXED
        case "colon" if name == "PASS" and "user" not in before.lower():
            return Need.KEYLIKE  # A test's result
        case "colon" if is_variable and "_" in name:
            return Need.ANY
        case "colon" | "below" if before.strip(" \t-#+")[-1:] in "{,(\"'":
            is_caption = name.istitle() or not name.isascii()
            return Need.NOT_PROSE if is_caption else Need.NOT_A_NAME
        case "colon" if name.lower() != "secret":
            return Need.NOT_PROSE
        case "said" if join[0].endswith((" to ", " as ")) and not pattern(_CHANGE).search(before + join[0]):
            return max(in_prose, Need.MIXED)
        case "near":
            return max(in_prose, Need.MIXED)
        case "beside":
            return _beside_need(join.string[join.end() : join.end() + 20], name, before, in_prose)
    return in_prose


def _beside_need(value: str, name: str, before: str, in_prose: Need) -> Need:
    """Return how explicit a mere space is: in an option, `redis.conf`, a Dockerfile, SQL or a sentence."""
    starts_directive = not before.strip() or before.isupper() or "set" in before
    is_directive = starts_directive and pattern(r"\w[_.-]\w|require|master|\wpw$").search(name)
    if name.startswith("-"):
        return Need.GENERATED if pattern(r"--\w|-[a-z]{1,9}(?!\S)").match(value) else Need.NOT_A_NAME
    if is_directive and not name.istitle():
        return Need.NOT_PROSE
    if name.isascii() and value[:1] not in "'\"":
        return Need.MIXED if in_prose == Need.NOT_PROSE else Need.GENERATED
    return in_prose
