"""Talk that the user keeps off the record. Neither it nor the reply to it is written anywhere."""

from __future__ import annotations

import re
from pathlib import Path

from msgspec.structs import replace

from agentlife.memory.forget.requests import is_bare_request
from agentlife.memory.off_record.host_text import without_host_text
from agentlife.memory.off_record.opt_out import reach_of_request
from agentlife.results.home import Privacy
from agentlife.store.local_files import JsonFile
from agentlife.text.ids import derived_id
from agentlife.text.language import Language

COMMAND = "/private"
_TAG = re.compile(r"(?<!`)[<＜]\s*(/?)\s*private\s*[>＞]|[<＜](/?)private[>＞](?!`)", re.IGNORECASE)


def _kept_part(message: str, before: Privacy, language: Language) -> tuple[str, Privacy]:
    """Return what may be kept of a message as the user's words, and the conversation's privacy after it."""
    if not (message := without_host_text(message)):
        return "", before
    if before.rest or message.split(maxsplit=1)[0] == COMMAND:
        return "", Privacy(latest=True, rest=True)
    reach = reach_of_request(message, language)
    if reach in ("", "message") and (reach or before.latest) and is_bare_request(message, language):
        # "Forget that" makes the agent forget the talk before it, unless that was never kept.
        return ("", Privacy(latest=True)) if before.latest else (message, Privacy())
    if reach:
        return "", Privacy(latest=True, next=reach == "next", rest=reach == "rest")
    if before.next:
        return "", Privacy(latest=True)
    public = outside_tags(message)
    return public.strip(), Privacy(latest=public != message)


def outside_tags(message: str) -> str:
    """Return the text without its private parts.

    Tags may be nested. One that is never closed holds to the end, and one never opened from the start.
    """
    public = ""
    start = depth = 0
    for tag in _TAG.finditer(message):
        closes = bool(tag[1] or tag[2])
        if not depth:
            public = "" if closes else public + message[start : tag.start()]
        start = tag.end()
        depth = max(0, depth - 1) if closes else depth + 1
    return public if depth else public + message[start:]


class OffRecord:
    """The `Privacy` of each live conversation. It is kept on this machine, without any of the words."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "off-record"

    def read(self, session: str) -> Privacy:
        return self._file(session).read() if session else Privacy()

    def after_reply(self, session: str, message: str, language: Language) -> tuple[str, bool]:
        """Take in a message that has had its reply. Return what may be kept of it, and whether the reply is private."""
        before = self.read(session)
        kept, after = _kept_part(message, before, language)
        self._change(session, before, after)
        return kept, after.latest

    def before_reply(self, session: str, message: str, language: Language) -> bool:
        """Note and return whether the reply that is about to be made is private."""
        before = self.read(session)
        _, after = _kept_part(message, before, language)
        self._change(session, before, replace(before, latest=after.latest))
        return after.latest

    def set_latest(self, session: str, is_private: bool) -> None:
        """Note whether the reply that is being made is private."""
        before = self.read(session)
        self._change(session, before, replace(before, latest=is_private))

    def _change(self, session: str, before: Privacy, after: Privacy) -> None:
        """Save a conversation's new privacy. One with nothing private has no file."""
        if not session or after == before:
            return
        if after == Privacy():
            self._file(session).path.unlink(missing_ok=True)
        else:
            self._file(session).write(after, durable=True)

    def _file(self, session: str) -> JsonFile[Privacy]:
        return JsonFile(self._folder / f"{derived_id(ascii(session))}.json", Privacy)


class ImportPrivacy:
    """The `Privacy` of each conversation that is being imported, followed turn by turn."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._sessions: dict[str, Privacy] = {}

    def kept(self, session: str, speaker: str, text: str) -> str:
        """Return what may be kept of a turn. For a source that names no sessions, give the day as `session`."""
        privacy = self._sessions.get(session, Privacy())
        if speaker != "user":
            return "" if privacy.latest else text
        text, self._sessions[session] = _kept_part(text, privacy, self._language)
        return text
