"""Secrets known by their shape."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from agentlife.text.masking.patterns import Secret, line_before, pattern
from agentlife.text.masking.values import is_placeholder

_PRIVATE_KEY = (
    r"----[ -]BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----?"  # A PEM header,
    r"(?:(?:(?!----)[\s\S])*+----[ -]END [A-Z0-9 ]{0,40}-----?"  # and all up to its footer,
    r"|(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))+)"  # or its lines if it is cut short.
    r"|Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]{16,}\s*)+)"  # PuTTY
)
# An issuer's prefix counts when something generated follows it: `sk-learn-compatible` is no key.
_PREFIXED = r"""(?x)(?<![\w-])(?:
    # With a hyphen: sk-…
    (?:sk|ak|xai|pplx|tvly|nvapi|pypi|gl(?:pat|dt|ft|ffct|rt|ptt|cbt|imt|oas|soat|agent)|xox[a-z]|xoxe\.xox[bp]
      |xapp|GOCSPX|AGE-SECRET-KEY|p8e|pul|PMAK|NR(?:AK|II)|HRKU|sq0(?:atp|csp)|xkeysib|FLWSECK(?:_TEST)?|dnkey
      |fio-u|tk-us|ico|s-s4t2(?:ud|af)|bedrock-api-key)-
    # With an underscore: ghp_…
  | (?:gh[pousr]|github_pat|[sr]k_(?:live|test|prod)|whsec|hf|api_org|npm|gsk|r8|do[por]_v1|shp(?:at|ss|ca|pa)
      |sbp|ntn|lin_api|dckr_pat|lsv2_(?:pt|sk)|glc|glsa|sntry[su]|pscale_[a-z]+|rubygems|rdme|CLOJARS|sgp
      |sq[upa]|tfp|pnu|(?:shippo|duffel)_(?:live|test)|fo1|fm[12][ar]?|sm_[aps]at)_
    # With a dot, or with nothing: ya29.…, AIza…
  | (?:ya29|hv[sb]|SG|dp\.[ps]t|dt0c01|[ps]at|sl)\. | sha256~ | ops_eyJ | eyJrIjoi | cmVmd | ZXlKaGJHY2
  | LTAI | AKID | AIza | AKCp | ABSK | ATATT3 | GR1348941 | EAA[AMC] | EZ[AT]K | AQVN | 4b1d(?=\w{0,20}[A-Z])
)(?=[\w+/=.-]{12})([\w+/=-]+(?:\.[\w+/=-]{6,})*)"""
_GENERATED = (
    r"[A-Za-z0-9]{16}"  # A long run
    r"|[a-z][A-Z]\w?[A-Z\d]|[A-Z]{2}[a-z]"  # Capitals where no word has them: aBcD, ABc
    r"|\d[a-zA-Z]{1,3}\d"  # 4xk7
    r"|^\d{12}"
)
# Forms that are proof by themselves. Where there is a group, only that is masked.
_EXACT = r"""(?x)(?<![\w-])(?:
    (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b       # AWS
  | (?:dapi|SK|key-)[0-9a-f]{32}\b              # Databricks, Twilio, Mailgun
  | [0-9a-f]{32}-us\d\d?\b                      # Mailchimp
  | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*             # A JSON Web Token
  | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}     # Discord
  | \w{14}\.atlasv1\.[\w=-]{60,}                # Terraform
  | (?:bot)?\d{8,10}:AA[\w-]{30,}               # Telegram
  | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b             # Zhipu
  | pat\w{14}\.[0-9a-f]{64}                     # Airtable
  | [\w~.]{3}\dQ~[\w~.-]{31,34}                 # Azure
  | A3(?:-[A-Z0-9]{5,11}){5,6}\b                # 1Password
  | \d{15,16}\|[\w-]{27,}                       # Facebook
  | API-[A-Z0-9]{26}\b                          # Octopus Deploy
  | s\.(?=[A-Za-z]*\d)[A-Za-z0-9]{24}\b         # Vault
  | v1\.0-[0-9a-f]{24}-[0-9a-f]{146}            # Cloudflare
  | \w{36}_mmk                                  # MaxMind
  | xox[a-z]-\d{6}[\w-]+                        # Slack
  | (?<=://)([\w-]{20,})@                       # https://TOKEN@host
    # The path of a webhook
  | (?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|bot/v2/hook|office\.com/webhookb2)/([\w/@-]{20,})
)"""
# A long string with no prefix, which is a secret if it looks random.
_BARE = (
    r"(?<![\w+/.,=#?&%\\-])"  # It is no part of an address or a path,
    r"(?!sha\d|Qm|0x|[13]\w{33}\b|/)"  # and no content hash or wallet's address.
    r"[\w+/-]{32,200}+={0,2}"
    r"(?![\w+/-]|\.\w)"
)
# What says that a random string is public: a link, or a word such as "id" just before it.
_PUBLIC = (
    r"(?:://[^\s\"'，。]*"  # https://…
    r"|[a-z]Id\W{1,4}"  # fileId: …
    r"|(?i:(?:\b|_)(?:id|hash|sha\d*|h1|etag|nonce|cursor|checksum|integrity|fingerprint|rsa|ed25519"
    r"|(?:spread)?sheet|doc(?:ument)?|folder|pub(?:lic)?[ _]?key)|公钥)(?: is|是)?\W{0,4})$"  # the hash is …
)
# The ids that model and payment APIs give their answers.
_OBJECT_ID = r"(?:chatcmpl|cmpl|msg|req|resp|call|toolu|run|thread|asst|file|evt|pk|cs|pi|price)[-_]"


def private_keys(text: str) -> Iterator[Secret]:
    """Yield the private keys in PEM or PuTTY form."""
    return ((*found.span(found.lastindex or 0), "key") for found in pattern(_PRIVATE_KEY).finditer(text))


def tokens(text: str) -> Iterator[Secret]:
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
    """Return whether a string looks generated. Names and paths keep to one class of character for a while."""
    # Each character as the first of its class, or "-" for a sign.
    classes = ["a" if c.islower() else "A" if c.isupper() else "0" if c.isdigit() else "-" for c in run]
    changes = sum(a != b and "-" not in (a, b) and a + b != "Aa" for a, b in pairwise(classes))
    is_like_aws_key = len(run) == 40 and min(classes.count("a"), classes.count("A")) >= 10
    is_mixed = changes >= 0.3 * len(run) or is_like_aws_key
    return set("aA0") <= set(classes) and is_mixed and classes.count("-") <= len(run) / 8
