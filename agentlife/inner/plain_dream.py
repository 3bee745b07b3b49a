"""A dream made by rule: two things from the last days, in a scene that is plainly unreal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from agentlife.base.ids import derived_id
from agentlife.base.language import CODES
from agentlife.base.text import clip
from agentlife.inner.cues import cues_in
from agentlife.inner.evidence import LOOKED_AT, PAINFUL, Passage
from agentlife.inner.voice import Voice, is_question
from agentlife.memory.claims import claims_of
from agentlife.memory.library import Library
from agentlife.store.records import Record

_DREAMT_OF = ("city", "pet", "likes", "plan", "person", "job")


def dream(library: Library, voice: Voice, evidence: Sequence[Record]) -> list[Passage]:
    """Nothing is dreamt of twice, so a night with nothing new has no dream."""
    sources = [record for record in evidence if record.kind == "action" or record.speaker == "user"]
    images = [
        (rank, derived_id(voice.day, source.id), text, source)
        for source in sources[-LOOKED_AT:]
        if not any(r.kind == "dream" for r in library.store.citing(source.id))
        for rank, text in _images(library, voice, source)
    ]
    chosen = list({text: source for *_, text, source in sorted(images, key=lambda i: i[:3])}.items())[:2]
    if not chosen:
        return []
    middle = voice.say("dream.two" if chosen[1:] else "dream.one", one=chosen[0][0], other=chosen[-1][0])
    text = voice.join([voice.say("dream.scenes"), middle, voice.say("dream.endings")])
    return [Passage(text, [source for _, source in chosen])]


def _images(library: Library, voice: Voice, source: Record) -> Iterator[tuple[int, str]]:
    """At most one, with its rank: things before sentences, and nothing that hurt."""
    language = voice.language
    if source.kind == "action":
        if subject := source.get("about"):
            yield 0, clip(subject, 60)
        return
    if cues_in(source.text, language) & PAINFUL:
        return
    if memories := library.learned_from(source):
        claims = [claim for memory in memories for claim in claims_of(memory, language)]
        things = [c.value.partition(" (")[0] for c in claims if c.holds and c.family in _DREAMT_OF]
        yield from ((0, re.sub(language.get("goals.lead"), "", thing)) for thing in things[:1])
        return
    words = voice.quote(source, length=80)
    named = [thing for code in CODES for thing in re.findall(language.get("diary.thing", code), words)]
    if named := [thing for thing in named if voice.substance(thing)]:
        yield 1, max(named, key=len)
    elif len(voice.substance(words)) >= 2 and not is_question(words):
        yield 2 + (len(words) > 60), words.rstrip(".。!！")
