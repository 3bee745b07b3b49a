"""Secrets known by a label, such as `DB_PASSWORD`, `apiKey` or 密码.

The label and the syntax that joins it to a value each say how explicit they are. The value must meet the higher `Need`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_letters, digits

from agentlife.text.masking.joins import join_at, join_need, value_start
from agentlife.text.masking.patterns import Secret, line_before, name_parts, pattern, words
from agentlife.text.masking.tables import column
from agentlife.text.masking.values import Need, secret_at

# Every branch starts with a plain letter, which lets the search skip ahead.
_PASSWORD = (
    r"pass(?:word|wd|phrase|code)?|ps?wd?|psk|mnemonic|seed phrase|recovery phrase"
    r"|密[码碼]|口令|助[记記][词詞]|授[权權][码碼]|提取[码碼]|账密"
)
_DIGITS = r"pin(?!脚)(?:[ _]?(?:code|number|[码碼]))?|cv[vc]2?|code|otp|验证码|驗證碼|安全[码碼]"
_TOKEN = (
    r"secret|token|key|credentials?|creds|auth|salt|sig(?:nature)?|pat(?==)|sk(?==)"
    r"|密[钥鑰匙]|秘[钥鑰]|私[钥鑰]|令牌"
)
_LABEL = f"{_PASSWORD}|{_DIGITS}|{_TOKEN}"
# The rest of a name after its label: `_PROD` in `PASSWORD_PROD`, `Hash` in `passwordHash`, a number or a plural
_SUFFIX = r"(?:[_-][A-Za-z0-9]{1,20}|(?<=[a-z])[A-Z][A-Za-z]{0,20}|\d\d?|[sS]){0,4}+(?![A-Za-z])"
# What stands before the label in "username/password" and 账号密码
_WITH_USER = (
    r"(?i)(?:[账帐賬帳][号號户戶]|用[户戶]名?|user(?:name)?|login|e-?mail)"
    r"(?: ?[/和与及、&+] ?| and |(?<![ -~]))$"
)
# The first half of such a pair: "admin / "
_USER = r"[\w.@+-]{1,60}(?: ?[/:，、,|] ?| and |[ \t\u3000和]{1,4})(?=[!-~]{3})"
# What leads from one value to the next: " to ", " or ", 改成, or the comma between two strings
_ANOTHER_VALUE = r"""["'`”]?(?: ?[改换換][成为為]了? ?| (?:to|or) |,? (?:and )?the new one is |或者?)"""
_ANOTHER_ITEM = r"""["'],\s*(?=["'])"""
# What stands between a value and a label that follows it
_LABEL_AFTER = (
    r"(?i)(?: (?:is|as) (?:my|the|our) (?:[\w-]{1,20} ){0,2}"  # … is my wifi password
    r"| ?就?是我?[^\s，。]{0,6}?"  # …是我的密码
    r"| ?(?:[这這那][个個]|作[为為]|[当當]作?))"  # 用…这个密码
    r"(?:api )?$"
)
# A PIN or a door's code: 4821, #123 456#
_CODE = r"""["']?(#?\d{3}(?:[ -]?\d){0,9}#?)(?!\w|[.-]\d| to )"""
# What follows "token" may only count them: 12,000 or 128k
_COUNT = r"[\d,.]{1,7}[kKM]?|.{1,5}"


def secrets_by_label(text: str, lower: str) -> Iterator[Secret]:
    """Yield the values of each label. `lower` is the text in lower case."""
    position = 0
    while label := pattern(_LABEL).search(lower, position):
        position = label.start() + 1  # Labels overlap: "otp" is in `rootPassword`.
        for span in _values_of_label(text, label):
            yield span
            # Labels inside a value are passed over, but not those between a heading and its cells.
            if span[0] < position + 60 and "\n" not in text[position : span[0]]:
                position = max(position, span[1])


def _values_of_label(text: str, label: re.Match[str]) -> Iterator[Secret]:
    """Yield the secrets that one label points at: before it, in the column under it, and after it."""
    word, (start, end) = label[0], label.span()
    suffix = pattern(_SUFFIX if word.isascii() else "").match(text, end)
    if not suffix or text.endswith("[masked ", 0, start):
        return
    line = line_before(text, start)
    before = line.rstrip(ascii_letters + digits + "_.-")
    name = line[len(before) :] + text[start : suffix.end()]
    owner = _owner(line[-20:])
    if pattern(_DIGITS).fullmatch(word):
        if not suffix[0] and _is_digit_label(text[start:end], owner, line):
            yield from _digit_code(text, label)
    elif (need := _label_need(word, owner, name, suffix[0], before[-1:])) is not None:
        kind = "password" if pattern(_PASSWORD).fullmatch(word) else "token"
        yield from _value_before(text, start, line, kind)
        for cell_start, cell_end in column(text, len(line), start, suffix.end()):
            if any(secret_at(text[cell_start:cell_end], 0, "", kind, max(need, Need.NOT_PROSE))):
                yield cell_start, cell_end, kind
        if (join := join_at(text, suffix.end())) and not _is_other_sense(join, name, owner, line):
            yield from _values_after_join(
                text, join, before, kind, max(need, join_need(join, name, before, kind))
            )
            is_pair = word in ("账密", "creds", "credentials") or pattern(_WITH_USER).search(line[-16:])
            if is_pair and pattern(r"[:：=]|\b(?:is|are) $").search(join[0] if word.isascii() else ":"):
                yield from _user_and_password(text, join.end(), before)


def _values_after_join(
    text: str, join: re.Match[str], before: str, kind: str, need: Need
) -> Iterator[Secret]:
    """Yield the value after a join, and those that go with it: the rest of a list, or "from this to that"."""
    if join.lastgroup == "block":
        yield from _block_value(text, join.end(), before, kind, need)
        return
    # The quotation mark round a name is closed again before its value.
    before += join[0].lstrip("\\")[:1] if join[0].startswith(tuple("\\'\"`")) else ""
    start = value_start(text, join)
    is_list = "[" in text[join.end() : start] or (join[0] == " = " and before.endswith(", "))
    may_count = text[max(0, join.start() - 5) : join.start()].lower() == "token"
    while span := next(secret_at(text, start, before, kind, need), None):
        if not (may_count and pattern(_COUNT).fullmatch(text, span[0], span[1])):
            yield span
        if not (more := pattern(_ANOTHER_ITEM if is_list else _ANOTHER_VALUE).match(text, span[1])):
            return
        start = more.end()
        need = max(need, Need.MIXED) if more[0].endswith(("to ", "or ", "is ")) else need


@lru_cache(1024)
def _owner(before: str) -> str:
    """Return the word just before a label, as "api" in `apiKey`, `API_KEY` and "API key"."""
    return name_parts(before)[-1] if pattern(r"[A-Za-z][ _.-]?$").search(before[-2:]) else ""


@lru_cache(1024)
def _label_need(word: str, owner: str, name: str, suffix: str, sign: str) -> Need | None:
    """Return how explicit a label is, or None if it labels no secret. `sign` is the character before its name."""
    is_secret_owner = owner in words("secret_owners")
    is_inside_word = len(word) < 5 and word.isascii() and word not in name_parts(name)
    if owner in words("open_owners") and not word.startswith("passw"):
        return None
    if is_inside_word and not (is_secret_owner or word == "pwd"):
        return None
    if word.startswith("sig"):
        return Need.KEYLIKE if sign in ("?", "&") else None
    if word == "key" and suffix.lower() == "s":
        return Need.GENERATED
    if not words("same_value").issuperset(parts := name_parts(suffix)):
        is_about = word == "key" or not words("about_value").isdisjoint(parts)
        return None if is_about else Need.KEYLIKE
    if word in ("key", "salt", "pat", "sk"):
        return Need.ANY if is_secret_owner else Need.GENERATED
    if word == "token":
        return Need.ANY if is_secret_owner or name.isupper() else Need.KEYLIKE
    if word.startswith(("auth", "cred")):
        return Need.ANY if is_secret_owner and word == "auth" else Need.KEYLIKE
    return Need.ANY


def _is_other_sense(join: re.Match[str], name: str, owner: str, line: str) -> bool:
    """Return whether the label only speaks of a secret (a form's field, "key name is"), or is the everyday "pass"."""
    if join.lastgroup == "element":
        return join[0][0] in "\"'" and not pattern(r"""(?:name|key)=["'][\w.-]*$""").search(line)
    if join.lastgroup == "near" and not words("about_value").isdisjoint(join[0].split()[:1]):
        return True
    if name.lower() != "pass":
        return join.lastgroup == "beside" and line.endswith(("忘记", "重置", "找回"))
    is_owned = owner in words("secret_owners") or owner in ("", "my", "the", "and")
    is_stated = join.lastgroup == "said" and is_owned and not join[0].startswith((" to", " for", " as"))
    follows_user = pattern(r"(?i)\buser(?:name)?[: =]+\S+ $").search(line)
    return join.lastgroup in ("said", "near", "beside") and not (is_stated or follows_user)


def _is_digit_label(label: str, owner: str, line: str) -> bool:
    """Tell a card's PIN from a chip's, and a door's code from an error's."""
    if label.lower() == "code":
        return owner in words("code_owners")
    if label.lower().startswith("pin") and pattern(r"(?i)gpio|引脚|\b(?:led|chip|header)\b").search(line):
        return False
    is_plain = owner in words("code_owners") or owner in ("", "my", "your", "his", "her", "the", "new", "and")
    return label.lower() != "pin" or is_plain or (label == "PIN" and line.endswith(" "))


def _digit_code(text: str, label: re.Match[str]) -> Iterator[Secret]:
    """Yield the digits after a label such as PIN. Only a card's security code may be as short as three."""
    join = join_at(text, label.end())
    found = join and pattern(_CODE).match(text, join.end())
    if found and (len(found[1]) > 3 or label[0].startswith(("cv", "安全"))):
        yield *found.span(1), "password"


def _block_value(text: str, start: int, before: str, kind: str, need: Need) -> Iterator[Secret]:
    """Yield the lines of a YAML block scalar: those indented further than its key."""
    indent = " " * (min(len(before), 40) + 1)
    found = pattern(rf"{indent} *+(\S[^\r\n]*(?:\r?\n{indent}[^\r\n]*)*)").match(text, start)
    if found and (need == Need.ANY or any(secret_at(text, found.start(1), "", kind, need))):
        yield *found.span(1), kind


def _user_and_password(text: str, start: int, before: str) -> Iterator[Secret]:
    """Yield both words of "账号密码：admin …", since the first may be the password too."""
    if user := pattern(_USER).match(text, start):
        for _, end, kind in secret_at(text, user.end(), before, "password", Need.NOT_PROSE):
            yield start, end, kind


def _value_before(text: str, start: int, line: str, kind: str) -> Iterator[Secret]:
    """Yield the value in "… is my password" and "用 … 这个密码"."""
    has_link = (
        "s my " in line or "s the " in line or "s our " in line or pattern("[是个個为為当當]").search(line)
    )
    link = has_link and pattern(_LABEL_AFTER).search(line, max(0, len(line) - 60))
    # The line is reversed, to match the value from its end.
    if link and (run := pattern(r"[!-~]{6,}").match(line[: link.start()][::-1])):
        need = Need.MIXED if kind == "password" else Need.GENERATED
        yield from secret_at(text, start - len(link[0]) - len(run[0]), "…", kind, need)
