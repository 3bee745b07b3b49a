"""Card, ID and phone numbers."""

from __future__ import annotations

from collections.abc import Iterator

from agentlife.text.masking.patterns import Span, pattern

_NUMBER = (
    r"(?:(?<![\w.+/=#-])|(?<=\d{11}/))(?:"
    r"(?P<id>[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx]|\d{3}-\d\d-\d{4})"
    r"|(?P<card>(?:[3-6]\d|2[2-7])\d\d(?:\d{11,15}"
    r"|(?:[ -]\d{4}){3}(?:[ -]\d{3}(?![\d/]))?|[ -]\d{6}[ -]\d{5}))"
    r"|(?P<phone>(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0[1-9]\d{1,2}-[2-9]\d{6,7}|09\d\d-\d{3}-\d{3}"
    r"|\+(?!\d{4}-\d\d-)[1-9](?:[ ()-]{0,2}\d){9,13}"
    r"|(?:1[ -])?(?:\([2-9]\d\d\) ?\d{3}[ -]|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.))\d{4}))"
    r"(?![\w]|[.-]\d)"
)
_GAP = (
    r"(?:[ _]?(?:number|no\.?|#|[号號][码碼]?))?"
    r"""(?:'s| is| was|是|[为為]|[改换換][成为為]了?)?[ :：="']{0,4}"""
)
_LABELLED = (
    rf"(?i)(?:(?:\bcard|\bvisa|\biban|bank account|卡|[银銀]行[账帳][户戶]?){_GAP}"
    r"(?P<card>(?:[a-z]{2}\d\d ?[a-z]{0,4} ?)?\d(?:[ -]?\d){11,25})"
    rf"|(?:passport|\bssn|social security|national id|id card|\bid(?= number)|driver'?s licen[cs]e"
    rf"|身份[证證]|身分證|[护護]照|[驾駕]照){_GAP}(?P<id>[a-z]{{0,2}}\d(?:[ -]?\d){{5,17}}x?)"
    rf"|(?:phone|mobile|\bcell|\btel|whatsapp|\bcall|(?:call|text|reach) (?:me|him|her|us) (?:at|on)"
    rf"|my(?= number)"
    rf"|[电電][话話]|手[机機]|座[机機]){_GAP}(?!\d{{4}}-\d\d-\d\d\b)"
    r"(?P<phone>[+(]?\d(?:[ ()-]{0,2}\d){6,14}))(?!\w|\.\d)"
)
# A number of a phone's or a card's form is something else after a word that says so, or before a unit.
_OTHER_NUMBER = (
    r"(?i)(?:(?:\b|_)(?:order|invoice|tracking|ticket|serial|isbn|imei|ref|reference|transaction|timestamp|sku"
    r"|build|run|job|pipeline|deployment|issue|comment|version|rev|revision|seed|size|offset|count|total|[pu]?id)"
    rf"(?:[ _]?id)?|(?-i:[a-z]Id)|[单單]|[编編]|流水|序列|[时時][间間]戳|[构構]建|版本|任[务務]"
    rf"|qq ?群|群(?=[号號])){_GAP}#?$"
)
_UNIT = (
    r" ?(?:(?:bytes|[mnu]s|rows|records|tokens|lines|items|dollars|euros|yuan|USD|EUR|CNY|RMB)\b"
    r"|字[节節]|毫秒|[美欧歐日港]元|元?人民[币幣]|元(?![一-鿿]))"
)
# Whole millions in a formula, or after a currency's sign.
_ROUND = r"(?:[=<>*] |[$€£¥￥])\d{5}0{6}$"
# "workflow 13900000000 timed out": the number only says which one the sentence is about.
_SUBJECT = r"[a-z]{3} \d{11} (?!called|texted|phoned)[a-z]{3,12}ed\b"


def numbers(text: str) -> Iterator[Span]:
    for found in pattern(_LABELLED).finditer(text):
        yield *found.span(found.lastindex or 0), found.lastgroup or ""
    for found in pattern(_NUMBER).finditer(text):
        if found.lastgroup != "id" and _is_other_number(text, *found.span()):
            continue
        if not found["card"] or _passes_luhn(found[0]):
            yield *found.span(), found.lastgroup or ""


def _is_other_number(text: str, start: int, end: int) -> bool:
    return bool(
        pattern(_OTHER_NUMBER).search(text[max(0, start - 30) : start])
        or pattern(_UNIT).match(text, end)
        or pattern(_ROUND).search(text, max(0, start - 2), end)
        or pattern(_SUBJECT).match(text, max(0, start - 4))
    )


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
