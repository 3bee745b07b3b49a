"""Posting a message to a webhook, in the form that the service behind it wants."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Callable
from typing import NamedTuple

import httpx
import msgspec

from agentlife.errors import AgentlifeError
from agentlife.features.delivery.channels import TIMEOUT, UncertainDelivery
from agentlife.system.http import OWN_HOSTS
from agentlife.text.strings import clip

_ANSWER_BYTES = 4096
_SHORTEST_TOKEN = 8
_NEVER_SENT = (
    ValueError,
    httpx.InvalidURL,
    httpx.UnsupportedProtocol,
    httpx.ProxyError,
    httpx.ConnectError,
    httpx.ConnectTimeout,
    OSError,
)


class _ChatService(NamedTuple):
    """A chat service that takes messages by webhook."""

    name: str
    path: str
    """A pattern. The path tells the service, also behind a relay or at another country's host."""
    text_bytes: int
    body: Callable[[str], dict[str, object]]
    outcome: tuple[str, str] | None = None
    """The answer's fields for a code and its wording, if the service sends errors with status 200."""


def _feishu(text: str) -> dict[str, object]:
    return {"msg_type": "text", "content": {"text": text}}


def _dingtalk_or_wecom(text: str) -> dict[str, object]:
    return {"msgtype": "text", "text": {"content": text}}


def _slack(text: str) -> dict[str, object]:
    return {"text": html.escape(text, quote=False), "mrkdwn": False}


def _discord(text: str) -> dict[str, object]:
    return {"content": text, "allowed_mentions": {"parse": []}}


# Feishu and DingTalk take a body of 20 KB, and a byte of text can take six in JSON.
_CHATS = [
    _ChatService("Feishu", r"/open-apis/bot/v2/hook/", 3300, _feishu, ("code", "msg")),
    _ChatService("DingTalk", r"/robot/send/?$", 3300, _dingtalk_or_wecom, ("errcode", "errmsg")),
    _ChatService("WeCom", r"/cgi-bin/webhook/send/?$", 2048, _dingtalk_or_wecom, ("errcode", "errmsg")),
    _ChatService("Slack", r"/services/T\w+/B\w+/\w+/?$", 4000, _slack),
    _ChatService("Discord", r"/api(/v\d+)?/webhooks/\d+/[\w-]+/?$", 2000, _discord),
]


def to_webhook(setting: str, message: dict[str, str], timeout: float = TIMEOUT) -> None:
    """Post the message as it is, or its title and text to a chat service. No error quotes the address."""
    address = os.environ.get(setting[1:], "").strip() if setting.startswith("$") else setting
    if not address:
        raise AgentlifeError("reminders.webhook_unset", variable=setting[1:])
    try:
        url = httpx.URL(address)
        chat = next((chat for chat in _CHATS if re.search(chat.path, url.path)), None)
        body = _body(chat, message) if chat else message
        is_remote = url.host not in OWN_HOSTS
        with httpx.stream("POST", url, json=body, timeout=timeout, trust_env=is_remote) as response:
            answer = next(response.iter_bytes(_ANSWER_BYTES), b"") if chat and chat.outcome else b""
    except _NEVER_SENT as error:
        raise AgentlifeError("reminders.webhook_failed", cause=type(error).__name__) from error
    except httpx.HTTPError as error:
        raise UncertainDelivery("reminders.no_answer", channel="webhook") from error
    code, wording = _outcome(answer, *chat.outcome) if chat and chat.outcome else (0, "")
    failure = UncertainDelivery if response.is_server_error else AgentlifeError
    if chat and code:
        cause = clip(_without_address(f"{chat.name} {code}: {wording}", url), 160)
        raise failure("reminders.webhook_failed", cause=cause)
    if not response.is_success:
        raise failure("reminders.webhook_failed", cause=f"HTTP {response.status_code}")
    if code is None:  # Something else answered, such as a hotel's login page.
        raise UncertainDelivery("reminders.no_answer", channel="webhook")


def _body(chat: _ChatService, message: dict[str, str]) -> dict[str, object]:
    """Return the request for a chat service, with the text cut to its limit."""
    # A tag such as <at user_id="all"> or <@all> would call the whole group.
    text = re.sub(r"<(?=\s*[/@a-zA-Z])", "＜", f"{message['title']}: {message['text']}")
    kept = text.encode()[: chat.text_bytes - len("…".encode())].decode(errors="ignore")
    return chat.body(text if kept == text else f"{kept}…")


def _outcome(answer: bytes, code: str, wording: str) -> tuple[int | None, str]:
    """Return the service's code, which is 0 for success and None if the answer holds none, and its wording."""
    try:
        fields = msgspec.json.decode(answer, type=dict)
        return int(fields[code]), str(fields.get(wording, ""))
    except (ValueError, KeyError, TypeError):
        return None, ""


def _without_address(text: str, url: httpx.URL) -> str:
    """Return the text without the address's long parts, since a service may quote the token that it refuses."""
    parts = [*url.path.split("/"), *url.params.values()]
    for part in (part for part in parts if len(part) >= _SHORTEST_TOKEN):
        text = text.replace(part, "…")
    return text
