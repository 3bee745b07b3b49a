"""A purge from start to end: what it would erase, erasing it, and the search for what is left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import asdict, replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.display import as_memory, path_from_home
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import TALK
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.memory.forget.proposals import facts_of
from agentlife.memory.forget.purge.erase import Purge, carry_out_purge, plan_purge
from agentlife.memory.forget.purge.leftovers import (
    erase_mentions,
    find_mentions,
    quoted,
    still_standing,
    telling_words,
)
from agentlife.memory.recall import NoMatch, has_phrase
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Forgotten, Passage
from agentlife.store import tree
from agentlife.store.records import Record
from agentlife.store.state import STATE


class Purging:
    """One purge: it is planned, shown, and only then carried out."""

    def __init__(self, forgetting: Forgetting, target: str, project: str, *, every_mention: bool) -> None:
        self._forgetting, self._view, self._home = forgetting, forgetting.view, forgetting.home
        self._decision = self._decide(target, project, every_mention)
        self._is_judged = False
        if not self._decision:
            self._words = self._searched = [target]
        else:
            facts = facts_of(self._view, self._decision)
            given = (target if has_phrase(fact.memory.text, target) else "" for fact in facts)
            self._words = [
                word for fact, words in zip(facts, given, strict=True) for word in telling_words(fact, words)
            ]
            guessed = [word for fact in facts for word in telling_words(fact, "")]
            self._searched = list(dict.fromkeys(self._words + guessed))
        self._to_erase = self._words if every_mention else []

    def _decide(self, target: str, project: str, every_mention: bool) -> Decision | None:
        """With `every_mention`, words that name no one memory are only erased as words."""
        try:
            return self._forgetting.decide(target, project, also_trash=True, also_talk=not every_mention)
        except AgentlifeError as error:
            names_none = isinstance(error, NoMatch) or error.key == "agent.several_match"
            if every_mention and names_none and find_mentions(self._home, [target]):
                return None
            raise

    def ask_model(self, models: Models) -> None:
        if self._decision:
            plan = self._plan()
            kept = [*plan.spared, *(erasure.record for erasure in plan.erasures.values() if erasure.rest)]
            # What cannot be looked up by its id, such as the private diary, is not for a model.
            again = [record for record in kept if self._view.get(record.id)]
            self._is_judged = self._forgetting.ask_model(models, self._decision, again=again)

    def _plan(self) -> Purge:
        if not (decision := self._decision):
            return Purge([], {}, [])
        return plan_purge(self._view, decision, self._forgetting.entries(decision))

    def preview(self) -> list[Passage]:
        """All that would be erased."""
        erased = self._erased(self._plan())
        whole = {(passage.path, passage.line) for passage in erased}
        return erased + [
            m for m in find_mentions(self._home, self._to_erase) if (m.path, m.line) not in whole
        ]

    def _erased(self, plan: Purge) -> list[Passage]:
        view = self._view
        erasures = sorted(
            plan.erasures.values(), key=lambda e: (not e.record.is_memory, e.record.path, e.record.line)
        )
        places = (
            (path_from_home(view, e.record.path or STATE), e.record.line, e.erased)
            for e in erasures
            if e.record.author != TALK
        )
        return [quoted(self._home, *place) for place in places]

    def declined(self, erased: list[Passage]) -> Forgotten:
        return Forgotten(**asdict(as_memory(self._view, self._subject)), erased=erased, words=self._searched)

    @property
    def _subject(self) -> Record:
        return self._decision.subject if self._decision else Record("", "note", self._words[0])

    def carry_out(self, library_of: Callable[[str], MemoryView], agreed: list[Passage] | None) -> Forgotten:
        """`agreed` is the preview that a person said yes to."""
        if agreed is not None and {p.text for p in self.preview()} - {p.text for p in agreed}:
            raise AgentlifeError("forgetting.changed_meanwhile")
        described, erased, spared = (
            asdict(as_memory(self._view, self._subject)),
            self._erased(self._plan()),
            [],
        )
        if self._decision:
            self._forgetting.carry_out(self._decision)
            spared = carry_out_purge(self._view, self._plan())
        mentions, by_space = find_mentions(self._home, self._to_erase), defaultdict[str, list[str]](list)
        for path in dict.fromkeys(mention.path for mention in mentions):
            folder, inner = tree.in_space(path)
            by_space[folder.removeprefix("spaces/").rstrip("/")].append(inner)
        for space, paths in by_space.items():
            erase_mentions(library_of(space), self._to_erase, paths)
        left = find_mentions(self._home, self._searched)
        words = still_standing(self._searched, left) or self._searched
        report = Forgotten(
            **described, judged=self._is_judged, purged=True, spared=spared, words=words, left=left
        )
        return replace(report, erased=erased + [mention for mention in mentions if mention not in left])
