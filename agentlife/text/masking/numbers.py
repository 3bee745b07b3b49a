"""Card, ID and phone numbers."""

from __future__ import annotations

from collections.abc import Iterator

from agentlife.text.masking.patterns import Secret, pattern

_ID = (
    r"[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx]"  # China: region, date of birth, serial number
    r"|\d{3}-\d\d-\d{4}"  # United States: 123-45-6789
)
_CARD = (
    r"(?:[3-6]\d|2[2-7])\d\d"  # The issuer's four digits
    r"(?:\d{11,15}"  # 4111111111111111
    r"|(?:[ -]\d{4}){3}(?:[ -]\d{3}(?![\d/]))?"  # 4111 1111 1111 1111, and perhaps three more
    r"|[ -]\d{6}[ -]\d{5})"  # 3782 822463 10005
)
_PHONE = (
    r"(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"  # +86 138 0013 8000
    r"|0[1-9]\d{1,2}-[2-9]\d{6,7}"  # 010-65551234
    r"|09\d\d-\d{3}-\d{3}"  # 0912-345-678
    r"|\+(?!\d{4}-\d\d-)[1-9](?:[ ()-]{0,2}\d){9,13}"  # +44 20 7946 0958, but not an added date in a diff
    r"|(?:1[ -])?(?:\([2-9]\d\d\) ?\d{3}[ -]|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.))\d{4}"  # (415) 555-0132, 415.555.0132
)
# A number whose form is enough. The name of its group is its kind.
_NUMBER = (
    r"(?:(?<![\w.+/=#-])|(?<=\d{11}/))"  # It starts a word, or is the second of two phone numbers.
    rf"(?:(?P<id>{_ID})|(?P<card>{_CARD})|(?P<phone>{_PHONE}))"
    r"(?![\w]|[.-]\d)"
)
# What stands between a label and its number: " number is ", "号码："
_GAP = (
    r"(?:[ _]?(?:number|no\.?|#|[号號][码碼]?))?"
    r"""(?:'s| is| was|是|[为為]|[改换換][成为為]了?)?[ :：="']{0,4}"""
)
# A number of a looser form, after a label that says what it is.
_LABELLED = (
    # "IBAN: GB29 NWBK 6016 1331 9268 19"
    rf"(?i)(?:(?:\bcard|\bvisa|\biban|bank account|卡|[银銀]行[账帳][户戶]?){_GAP}"
    r"(?P<card>(?:[a-z]{2}\d\d ?[a-z]{0,4} ?)?\d(?:[ -]?\d){11,25})"
    # "passport no. E12345678"
    r"|(?:passport|\bssn|social security|national id|id card|\bid(?= number)|driver'?s licen[cs]e"
    rf"|身份[证證]|身分證|[护護]照|[驾駕]照){_GAP}"
    r"(?P<id>[a-z]{0,2}\d(?:[ -]?\d){5,17}x?)"
    # "call me on 7946 0958", but not "call 2026-11-03"
    r"|(?:phone|mobile|\bcell|\btel|whatsapp|\bcall|(?:call|text|reach) (?:me|him|her|us) (?:at|on)"
    rf"|my(?= number)|[电電][话話]|手[机機]|座[机機]){_GAP}"
    r"(?!\d{4}-\d\d-\d\d\b)(?P<phone>[+(]?\d(?:[ ()-]{0,2}\d){6,14}))"
    r"(?!\w|\.\d)"
)
# A number of a phone's or a card's form is something else after a word that says so: "order #", `userId=`, 单号.
_OTHER_NUMBER = (
    r"(?i)(?:(?:\b|_)(?:order|invoice|tracking|ticket|serial|isbn|imei|ref|reference|transaction|timestamp|sku"
    r"|build|run|job|pipeline|deployment|issue|comment|version|rev|revision|seed|size|offset|count|total|[pu]?id)"
    r"(?:[ _]?id)?"
    r"|(?-i:[a-z]Id)"
    r"|[单單]|[编編]|流水|序列|[时時][间間]戳|[构構]建|版本|任[务務]|qq ?群|群(?=[号號]))"
    rf"{_GAP}#?$"
)
# So it is before a unit.
_UNIT = (
    r" ?(?:(?:bytes|[mnu]s|rows|records|tokens|lines|items|dollars|euros|yuan|USD|EUR|CNY|RMB)\b"
    r"|字[节節]|毫秒|[美欧歐日港]元|元?人民[币幣]|元(?![一-鿿]))"
)
# Whole millions in a formula, or after a currency's sign.
_ROUND = r"(?:[=<>*] |[$€£¥￥])\d{5}0{6}$"
# "workflow 13900000000 timed out": the number only says which one the sentence is about.
_SUBJECT = r"[a-z]{3} \d{11} (?!called|texted|phoned)[a-z]{3,12}ed\b"


def numbers(text: str) -> Iterator[Secret]:
    """Yield the card, ID and phone numbers of a text."""
    for found in pattern(_LABELLED).finditer(text):
        yield *found.span(found.lastindex or 0), found.lastgroup or ""
    for found in pattern(_NUMBER).finditer(text):
        if found.lastgroup != "id" and _is_other_number(text, *found.span()):
            continue
        if not found["card"] or _passes_luhn(found[0]):
            yield *found.span(), found.lastgroup or ""


def _is_other_number(text: str, start: int, end: int) -> bool:
    """Return whether the words around a number show that it is no card or phone."""
    return bool(
        pattern(_OTHER_NUMBER).search(text[max(0, start - 30) : start])
        or pattern(_UNIT).match(text, end)
        or pattern(_ROUND).search(text, max(0, start - 2), end)
        or pattern(_SUBJECT).match(text, max(0, start - 4))
    )


def _passes_luhn(number: str) -> bool:
    """Return whether the check digit of a card number is right."""
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
