"""The one document that the browser loads. It holds nothing from the home, and may load nothing from outside."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from agentlife.hosting import Language
from agentlife.hosts.web.render import TEMPLATES

_ASSETS = Path(__file__).parent / "assets"


def _joined(pattern: str) -> Markup:
    return Markup("\n".join(path.read_text("utf-8") for path in sorted(_ASSETS.glob(pattern))))


def _allowed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def shell(language: Language, theme: str = "", notice: str = "") -> str:
    """Return the document. With a notice, the page says only that."""
    style, script = _joined("*.css"), _joined("*.js")
    # In the document, since DSH relays no headers.
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return TEMPLATES.get_template("shell.html").render(
        language=language, theme=theme, notice=notice, policy=policy, style=style, script=script
    )
