"""Secrets known by their shape."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from agentlife.text.masking.patterns import Span, line_before, pattern
from agentlife.text.masking.values import is_placeholder

_PRIVATE_KEY = (
    r"----[ -]BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----?"
    r"(?:(?:(?!----)[\s\S])*+----[ -]END [A-Z0-9 ]{0,40}-----?"
    r"|(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))+)"
    r"|Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]{16,}\s*)+)"
)
# An issuer's prefix counts when something generated follows it: `sk-learn-compatible` is no key.
_PREFIXED = r"""(?x)(?<![\w-])(?:
    (?:sk|ak|xai|pplx|tvly|nvapi|pypi|gl(?:pat|dt|ft|ffct|rt|ptt|cbt|imt|oas|soat|agent)|xox[a-z]|xoxe\.xox[bp]
      |xapp|GOCSPX|AGE-SECRET-KEY|p8e|pul|PMAK|NR(?:AK|II)|HRKU|sq0(?:atp|csp)|xkeysib|FLWSECK(?:_TEST)?|dnkey
      |fio-u|tk-us|ico|s-s4t2(?:ud|af)|bedrock-api-key)-
  | (?:gh[pousr]|github_pat|[sr]k_(?:live|test|prod)|whsec|hf|api_org|npm|gsk|r8|do[por]_v1|shp(?:at|ss|ca|pa)
      |sbp|ntn|lin_api|dckr_pat|lsv2_(?:pt|sk)|glc|glsa|sntry[su]|pscale_[a-z]+|rubygems|rdme|CLOJARS|sgp
      |sq[upa]|tfp|pnu|(?:shippo|duffel)_(?:live|test)|fo1|fm[12][ar]?|sm_[aps]at)_
  | (?:ya29|hv[sb]|SG|dp\.[ps]t|dt0c01|[ps]at|sl)\. | sha256~ | ops_eyJ | eyJrIjoi | cmVmd | ZXlKaGJHY2
  | LTAI | AKID | AIza | AKCp | ABSK | ATATT3 | GR1348941 | EAA[AMC] | EZ[AT]K | AQVN | 4b1d(?=\w{0,20}[A-Z])
)(?=[\w+/=.-]{12})([\w+/=-]+(?:\.[\w+/=-]{6,})*)"""
_GENERATED = r"[A-Za-z0-9]{16}|[a-z][A-Z]\w?[A-Z\d]|[A-Z]{2}[a-z]|\d[a-zA-Z]{1,3}\d|^\d{12}"
_EXACT = r"""(?x)(?<![\w-])(?:
    (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b | (?:dapi|SK|key-)[0-9a-f]{32}\b | [0-9a-f]{32}-us\d\d?\b
  | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,} | \w{14}\.atlasv1\.[\w=-]{60,}
  | (?:bot)?\d{8,10}:AA[\w-]{30,} | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | pat\w{14}\.[0-9a-f]{64}
  | [\w~.]{3}\dQ~[\w~.-]{31,34} | A3(?:-[A-Z0-9]{5,11}){5,6}\b | \d{15,16}\|[\w-]{27,} | API-[A-Z0-9]{26}\b
  | s\.(?=[A-Za-z]*\d)[A-Za-z0-9]{24}\b | v1\.0-[0-9a-f]{24}-[0-9a-f]{146} | \w{36}_mmk | xox[a-z]-\d{6}[\w-]+
  | (?<=://)([\w-]{20,})@
  | (?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|bot/v2/hook|office\.com/webhookb2)/([\w/@-]{20,})
)"""
# Not a part of an address or a path, a content hash or a wallet's address.
_BARE = r"(?<![\w+/.,=#?&%\\-])(?!sha\d|Qm|0x|[13]\w{33}\b|/)[\w+/-]{32,200}+={0,2}(?![\w+/-]|\.\w)"
# What says that a random string is public: a link, or a word such as "id" just before it.
_PUBLIC = (
    r"(?:://[^\s\"'，。]*|[a-z]Id\W{1,4}|(?i:(?:\b|_)(?:id|hash|sha\d*|h1|etag|nonce|cursor|checksum|integrity"
    r"|fingerprint|rsa|ed25519|(?:spread)?sheet|doc(?:ument)?|folder|pub(?:lic)?[ _]?key)|公钥)(?: is|是)?\W{0,4})$"
)
# The ids that model and payment APIs give their answers.
_OBJECT_ID = r"(?:chatcmpl|cmpl|msg|req|resp|call|toolu|run|thread|asst|file|evt|pk|cs|pi|price)[-_]"


def private_keys(text: str) -> Iterator[Span]:
    return ((*found.span(found.lastindex or 0), "key") for found in pattern(_PRIVATE_KEY).finditer(text))


def tokens(text: str) -> Iterator[Span]:
    """Yield the keys and tokens that have an issuer's form, or look random."""
    for found in pattern(_PREFIXED).finditer(text):
        if pattern(_GENERATED).search(found[1]) and not is_placeholder(found[0]):
            yield *found.span(), "token"
    for found in pattern(_EXACT).finditer(text):
        yield *found.span(found.lastindex or 0), "token"
    for found in pattern(_BARE).finditer(text):
        is_secret = _is_random(found[0]) and not pattern(_OBJECT_ID).match(found[0])
        if is_secret and not pattern(_PUBLIC).search(line_before(text, found.start())):
            yield *found.span(), "token"


def _is_random(run: str) -> bool:
    """Names and paths keep to one class of character for a while; generated keys do not."""
    classes = [1 if char.islower() else 2 if char.isupper() else 3 if char.isdigit() else 0 for char in run]
    changes = sum(a != b and a * b > 0 and (a, b) != (2, 1) for a, b in pairwise(classes))
    is_mixed = changes >= 0.3 * len(run) or (len(run) == 40 and min(map(classes.count, (1, 2))) >= 10)
    return {1, 2, 3} <= set(classes) and is_mixed and classes.count(0) <= len(run) / 8
