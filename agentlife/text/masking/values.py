"""Reading the value that a label points at: where it ends, and whether it is a secret."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from agentlife.text.masking.patterns import Secret, name_parts, pattern, words


class Need(IntEnum):
    """What a value must be to count as a secret. The less explicit its label, the more is asked of it."""

    ANY = 0
    """Anything but a placeholder or a call: in `DB_PASSWORD=…` even a plain name is the password."""
    NOT_A_NAME = 1
    """Nor the name of a variable or a type: `password = …` may be code."""
    NOT_PROSE = 2
    """Nor the rest of a sentence: "the password is …"."""
    MIXED = 3
    """Six characters or more, with a digit or a symbol; in quotes, anything but one plain word."""
    KEYLIKE = 4
    """Eight or more, and not made of words."""
    GENERATED = 5
    """Sixteen or more, with a long run of letters and digits."""


# So much of an unquoted value is judged. If that is a secret, the rest goes with it.
_LONGEST = 200
# Any character but a space, Chinese, an emoji or a typographic sign.
_LETTER = r"[^\s\xa0\u2010-\u206f\u2190-\U0010ffff]"
# The last group that matches is the text between the marks.
_QUOTED = (
    r"[bfruLN@]?(?:"  # A string's prefix: b"…", @"…"
    r'"""\s*((?s:.){1,500}?)\s*"""'
    r"|\'\'\'\s*((?s:.){1,500}?)\s*\'\'\'"
    r'|\\"(.{0,500}?)\\"'  # \"…\", inside another string
    r"""|(["'`])((?:\\.|\4\4|(?!\4).){0,500}+|.{1,500}?)\4(?!\w)"""  # "…", perhaps with marks escaped or doubled
    r"|[“‘「『【]([^\n“‘「『【”’」』】]{1,200})[”’」』】]"
    r"|<!\[CDATA\[(.{1,500}?)]]>"
    r"|\*\*([^\s*]{1,200})\*\*(?!\w))"  # **…**
)
# An unquoted value. It may start with a few Chinese characters, as 小猫abc123 does.
_BARE = rf"{_LETTER}{{1,{_LONGEST}}}|(?<=[:：= ])[一-鿿]{{2,8}}[!-~]{{3,40}}+(?![一-鿿])"
_STRING_END = r"""["'`](?:[),;+.\]}\s]|$)"""
# What is left of a secret that is longer than `_LONGEST`
_REST = r"""[^\s"'`<&,;\x80-\U0010ffff]+"""
# The default in `${DB_PASSWORD:-…}`
_DEFAULT = r"""["']?\$\{[\w.]{1,80}:[-=]?(?!\?)([^\s{}]{1,200})}"""
_END_TAG = r"</[\w:.-]{1,40}>|<br/?>"
# `;Database=`, `&user=`, `,host:`
_NEXT_FIELD = r"[;&][A-Za-z][a-z_]{2}\w{0,30}=|,[a-z_]{3}[\w.]{0,30}[=:]"
# "correct horse battery staple": up to 24 words, and perhaps a number
_PHRASE = r"[A-Za-z]{2,12}(?: (?!(?:and|but|so|if|now|please) )[a-z]{2,12}){1,23}(?: ?\d{1,4})?(?![\w'-])"
_LINE_END = r"[ \t]*(?:$|[\r\n])| +#"
# "expired", "case-sensitive", "isn't"
_ADJECTIVE = r"(?:[a-z]{2,5}-)?[a-z]{2,10}(?:ed|less|[ai]ble|[st]ive|n't)"
_CLAUSE_END = (
    r"""[.,;!?)"'`]*(?:[ \t]*(?:$|[\r\n#|(，。；！、<&])| ?[^ -~])"""  # The line ends, or goes on in Chinese.
    r"|[.,;`]"
    r"|\s+\w+[:=]"  # Another field
    r"| (?:and|but|so|if|by|btw|for|now|please|on|in case|too|lol|today|earlier|yesterday|again|because)\b"
    r"| [-–—]"
)
_PLACEHOLDER = (
    r"\S*\[masked.*|\W{1,3}|[你您]的.*|PASSWORD|SECRET|TOKEN"
    r"|!(?:Ref|Sub|vault|secret)"  # A tag of YAML
    r"|(?:required|nullable|sometimes)\|[a-z].*"  # A validator's rules
    r"|\$?\{\{(?:.*}}.*|[\w.-]*)"  # ${{ secrets.KEY }}
    r"|[$#%]?\{(?:[\w.:!\[\]'\"() -]*}|[a-z_.]*|[A-Z_]*)"  # ${KEY}, {key}
    r"|\$\{\w+:?[?-].*"  # ${KEY:?is missing}
    r"|\$\([a-z][a-z\d_-]*(?: .*|\)?)"  # $(cat file)
    r"|<%(?:=|.*%>)"  # <%= key %>
    r"|\$(?:[A-Z_][A-Z_\d]*|\d|[a-z_]+|env:\w+)"  # $KEY, $1, $env:KEY
    r"|%[A-Za-z_]+%|%(?:\(\w+\))?s"  # %KEY%, %(key)s
    r"|<(?:[\w /|一-鿿-]+(?:>:<\w+)?>|[a-z]+|[A-Z][a-z]+)"  # <your key>
    r"|(?i:(?:\w{2,8}[-_]){0,2}(?:x{3,}|\.\.\.|…|[*•]{3,})"  # sk-xxxx, ****
    r"|[a-z_ -]+[_ -]here"  # key_goes_here
    r"|(?:\w{2,4}[-_])?(?:your|insert|replace)[_ -].*"  # sk-your-key
    r"|\[?(?:redacted|filtered|hidden)]?)"
)
# Where a secret is kept, rather than the secret
_LOCATION = (
    r"(?:~|\.{1,2})?(?:/[a-z_.][\w.-]*){2,}/?"  # /run/secrets/db
    r"|\.{1,2}/[\w.-]+"  # ./secret
    r"|[A-Z]:\\[\w\\. -]+"  # C:\keys\db
    r"|[a-z]{2,12}://.*|arn:aws.*"
    r"|[\w/.-]+\.(?:pem|key|p12|json|txt)"
)
# A variable: `password`, `$this->key`, `config?.token`
_NAME = r"[$@:&*]{0,2}[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)*"
# A call or a subscript
_CALL = (
    rf"(?:\(\w+\))?(?P<name>{_NAME})!?[(\[<]"  # Perhaps a cast, then a name and a bracket
    r"""(?:(?P<plain>(?:\w+=|\w)?["']|(?<=\()\)(?!\w))"""  # Plainly code: get("key"), read()
    r"|[\w$.:*-]*[)\]>](?![^\s,;.:!?)\]}|])"  # One short argument: keys[0]
    r"|[\[{\r\n]|[A-Za-z_$][\w.]*[,(\[= ])"  # The start of longer ones: hash(text, …
)
# `Summer(2024)` and `Blue[sky]` have a call's form, but are how people make passwords.
_WORD_AND_BRACKET = r"(?:[A-Z][a-z]+[(\[][a-z\d]+|[A-Za-z]+[(\[<]\d{3,})[)\]>]\W?"
# The numbers that are part of a word: base64, sha256
_BITS = r"(?<=[a-z])(?:64|32|256|25519)"
# The start of an expression: `(await`, `["`, `=>`
_EXPRESSION = r"""[(\[{!]+(?:[a-z_.]+\b[(\[.,)\]]?$|["'])|[-=>]+$"""
# What shows that a line is code, before its label and after its value
_CODE_BEFORE = r"^\s*(?:const|let|var|def|fn|func|return|if)\b|\b[a-z_]\w*\(|\$$|^\s*\w+, $"
_CODE_AFTER = r"[,;]\r?(?:\n|$)|;| (?:=|\||or|if|\?|\+|as)"
_MEASURE = (
    r"(?i)\d{1,3}(?:-\d\d)?(?:[+%]|-[a-z]{2,10}|chars?|bits?)?"  # 8-16, 12+, 6-digit
    r"|v?\d{1,2}(?:\.\d{1,2}){1,2}"  # v1.2.3
    r"|\d{4}-\d\d-\d\d.*"  # 2026-11-03
    r"|[$€£¥]\d{1,3}(?:,\d{3})?(?:\.\d\d)?(?:/[a-z]{2,6})?"  # $9.99/month
)
# A form's caption or a message about a password, rather than one
_CAPTION = (
    r"(?![!-~]+$|.*\d{3})"  # It has a space or Chinese, and no long number.
    r".*(?:(?i:\b(?:password|token|key|must|required)\b)|密[码碼钥鑰]|请)"
    r"|Password:?$"
)
# It has a digit, a symbol, an inner capital or stop, or two hyphens, and is not just a short number.
_NOT_A_WORD = r"(?!\d{1,5}$).*(?:\d|[a-z][A-Z]|[@#$%^&*+=~_]|[!.?(\[<].|-.*-)"


def secret_at(text: str, start: int, before: str, kind: str, need: Need) -> Iterator[Secret]:
    """Yield the value that starts here, if it is a secret. `before` is its line, up to its label."""
    if pattern(_STRING_END).match(text, start) and text[start] == _open_quote(before):
        return  # The label ends a string, as in `input("Password: ")`.
    if default := pattern(_DEFAULT).match(text, start):
        if not is_placeholder(default[1]):
            yield *default.span(1), kind
    elif quoted := pattern(_QUOTED).match(text, start):
        group = quoted.lastindex or 0
        if _is_quoted_secret(quoted[group], need):
            yield *quoted.span(group), kind
    elif end := _phrase_end(text, start, before, need) or _bare_end(text, start, before, need):
        yield start, end, kind


def is_placeholder(value: str) -> bool:
    """Return whether a value only stands for a secret, as `${TOKEN}`, `<password>` and `****` do."""
    return not value or bool(pattern(_PLACEHOLDER).fullmatch(value)) or value.lower() in words("technical")


def _is_ordinary(word: str) -> bool:
    """Return whether a word goes on with a sentence, as in "the password is expired"."""
    word = word.lower().strip("!*")
    return word in words("ordinary") or bool(pattern(_ADJECTIVE).fullmatch(word))


def _open_quote(before: str) -> str:
    """Return the quotation mark that is still open at the end of this text, if any."""
    rest = pattern(r"""(?<=\w)'(?=\w)|"[^"]*"|'[^']*'|`[^`]*`""").sub("", before)
    return "".join(pattern("[\"'`]").findall(rest)[-1:])


def _starts_line(before: str) -> bool:
    """Return whether nothing but a bullet or a word such as `export` stands before the label."""
    return before.strip(" \t-*+#>") in ("", "export", "set", "ENV")


def _is_quoted_secret(value: str, need: Need) -> bool:
    """Return whether a value in quotation marks is a secret."""
    if is_placeholder(value) or pattern(_CAPTION).match(value) or value in words("ordinary"):
        return False
    if pattern(rf"{_LOCATION}|[A-Z]+(?:_[A-Z]+)+").fullmatch(value):
        return False
    if need == Need.MIXED:
        return not pattern(r"[A-Za-z][a-z_]*|.{1,5}").fullmatch(value)
    return need < Need.MIXED or (" " not in value and _has_shape(value, need))


def _phrase_end(text: str, start: int, before: str, need: Need) -> int:
    """Return where a password of several unquoted words ends, or 0."""
    found = pattern(_PHRASE).match(text, start) if need <= Need.NOT_PROSE else None
    if not found:
        return 0
    parts = found[0].lower().split()
    common = [part for part in parts if _is_ordinary(part) or part in words("technical") | words("variables")]
    # Short common words make a sentence, though a wallet's twelve words may hold a few.
    is_sentence = len(common) > len(parts) // 3 or (len(parts) < 12 and any(len(part) < 4 for part in common))
    is_field = need > Need.ANY and _starts_line(before) and pattern(_LINE_END).match(text, found.end())
    is_phrase = is_field or (len(parts) >= 4 and pattern(_CLAUSE_END).match(text, found.end()))
    return found.end() if is_phrase and not is_sentence else 0


def _bare_end(text: str, start: int, before: str, need: Need) -> int:
    """Return where an unquoted secret ends, or 0 if the value is none."""
    if not (found := pattern(_BARE).match(text, start)):
        return 0
    is_whole_line = _starts_line(before) and pattern(_LINE_END).match(text, found.end())
    field = (
        found[0]
        if is_whole_line and need == Need.ANY
        else _own_field(found[0], before, text[start - 1 : start])
    )
    value = _without_punctuation(field, before)
    after = text[start + len(value) : start + len(value) + 20]
    if not _is_bare_secret(value, before, after, need):
        return 0
    if len(field) == _LONGEST and (rest := pattern(_REST).match(text, found.end())):
        return rest.end()
    return start + len(field if is_whole_line else value)


def _own_field(run: str, before: str, sign: str) -> str:
    """Cut a run of characters where the string, query or list that holds the label goes on."""
    stops = [_END_TAG, _NEXT_FIELD] if sign in ("=", ":") else [_END_TAG]
    if quote := _open_quote(before):
        stops.append(rf"\\?{quote}|\\[rn]")
    if before.endswith(("?", "&")):
        stops.append("&")
    return pattern("|".join(stops)).split(run, 1)[0]


def _without_punctuation(value: str, before: str) -> str:
    """Drop a final stop or comma, and the brackets that were opened before the label."""
    value = value[:-1] if value.endswith(tuple(".,;?")) and not value.endswith("...") else value
    closers = "".join(pair[1] for pair in ("()", "[]", "{}") if before.count(pair[0]) > before.count(pair[1]))
    return value[:-1].rstrip(closers) if closers and value.endswith(tuple(closers)) else value


def _is_bare_secret(value: str, before: str, after: str, need: Need) -> bool:
    """Return whether an unquoted value is a secret. `after` is the text that follows it."""
    if len(value) < 3 or is_placeholder(value) or pattern(_LOCATION).fullmatch(value):
        return False
    method, _, participle = value.lower().rpartition("-")  # As in "base64-encoded"
    is_described = method in words("technical") and _is_ordinary(participle)
    if need > Need.ANY and (is_described or pattern(_MEASURE).fullmatch(value)):
        return False
    if _is_code(value, before, after, need):
        return False
    starts_sentence = need == Need.NOT_A_NAME and value.isalpha() and value.istitle() and after[1:2].isalpha()
    if need != Need.NOT_PROSE and not (starts_sentence and after[0] == " "):
        return _has_shape(value, need) and (need == Need.ANY or value.lower() not in words("ordinary"))
    ends_clause = pattern(_CLAUSE_END).match(after)
    return bool(pattern(_NOT_A_WORD).match(value) or (ends_clause and not _is_ordinary(value)))


def _is_code(value: str, before: str, after: str, need: Need) -> bool:
    """Return whether an unquoted value fetches a secret, rather than being one."""
    if call := pattern(_CALL).match(value + after):
        # One short word and a bracket may as well start a generated password.
        reads_as_code = pattern(r"\w+[._:]\w|[\w.,=*:|()\[\]<>]+$").match(value) and len(call["name"]) > 1
        if pattern(_WORD_AND_BRACKET).fullmatch(value) and words("technical").isdisjoint(name_parts(value)):
            return _names_a_secret(value) or (need == Need.NOT_A_NAME and _is_in_code(before, after))
        is_likely = _names_a_secret(call["name"]) or (need > Need.ANY and reads_as_code)
        return _is_made_of_words(call["name"]) and bool(call["plain"] or is_likely)
    name = pattern(r"[)\]}]+[.,;:(]|[)\]}!?:,;]+$").split(value, 1)[0]
    if not (pattern(_NAME).fullmatch(name) and _is_made_of_words(name)):
        return need > Need.ANY and bool(pattern(_EXPRESSION).match(value))
    if need == Need.ANY or (need == Need.NOT_PROSE and "." in name):
        # The label wins, unless this is an argument on a line of its own, a constant or a field of the settings.
        is_argument = pattern(r",[ \r]*(?:\n|$)").match(value[len(name) :] + after)
        is_field = _names_a_secret(name.rpartition(".")[0]) or pattern(r"\..*[._A-Z]").search(name)
        return _names_a_secret(name) and bool(
            is_argument or is_field or pattern(r"[A-Z]+_[A-Z_]+$").search(name)
        )
    # `MyPassword` is more likely a password than a variable.
    if _names_a_secret(name) and not pattern(r"[A-Z][a-z]\w*!?$").match(value):
        return True
    return need == Need.NOT_A_NAME and _is_in_code(before, value[len(name) :] + after)


def _is_in_code(before: str, after: str) -> bool:
    """Return whether the text around a label and its value looks like source code."""
    return bool(pattern(_CODE_BEFORE).search(before) or pattern(_CODE_AFTER).match(after))


def _names_a_secret(name: str) -> bool:
    """Return whether a name is one that a variable with a secret would have, such as `db_password`."""
    has_digit = pattern(r"\d").search(pattern(_BITS).sub("", name))
    return not has_digit and not words("variables").isdisjoint(name_parts(name))


def _is_made_of_words(name: str) -> bool:
    """Return whether a name is made of words: `b64decode` and `getPassword`, not `x7Kq2` or `Garden2024`."""
    name = pattern(_BITS).sub("", name)
    pieces = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[\d+=]").findall(name)
    inner_breaks = len(pieces) - len(pattern(r"[A-Za-z\d+=]+").findall(name))
    return inner_breaks <= len(name) / 5 and not pattern(r"\d\d|\d\w{1,4}\d").search(name)


def _has_shape(value: str, need: Need) -> bool:
    """Return whether a value is as long and as mixed as `need` asks."""
    if need < Need.MIXED:
        return True
    if need == Need.MIXED:
        has_sign = pattern(r"\d|\w[@#$%^&*!]\w|[A-Z].*!$").search(value)
        return len(value) >= 6 and bool(has_sign or (len(value) > 9 and not _is_made_of_words(value)))
    longest = max(map(len, pattern(r"[A-Za-z0-9]*").findall(value)))
    if _is_made_of_words(value) and not pattern(r"[a-z\d]{16,}$").match(value):
        return False
    if need == Need.KEYLIKE:
        return len(value) >= 8 and longest >= 5
    return len(value) >= 16 and longest >= 12 and not value.isdigit()
