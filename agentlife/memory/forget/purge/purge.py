"""A purge from start to end: what it would erase, erasing it, and the search for what is left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import asdict

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.display import as_memory, path_from_home
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import TALK
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.memory.forget.proposals import facts_of
from agentlife.memory.forget.purge.erase import carry_out_purge
from agentlife.memory.forget.purge.mentions import (
    as_passage,
    erase_mentions,
    find_mentions,
    revealing_words,
    words_in,
)
from agentlife.memory.forget.purge.plan import PurgePlan, plan_purge
from agentlife.memory.recall import NoMatch, has_phrase
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Forgotten, Passage
from agentlife.store import tree
from agentlife.store.records import Record
from agentlife.store.state import STATE


class Purge:
    """One purge: it is planned, shown, and only then carried out."""

    def __init__(self, forgetting: Forgetting, target: str, project: str, *, every_mention: bool) -> None:
        self._forgetting, self._view, self._home = forgetting, forgetting.view, forgetting.home
        self._decision = self._decide(target, project, every_mention)
        self._subject = self._decision.subject if self._decision else Record("", "note", target)
        self._is_judged = False
        words, guessed = [target], []
        if self._decision:
            facts = facts_of(self._view, self._decision)
            words = [
                word
                for fact in facts
                for word in revealing_words(fact, target if has_phrase(fact.memory.text, target) else "")
            ]
            guessed = [word for fact in facts for word in revealing_words(fact, "")]
        self._to_erase = words if every_mention else []
        """The words that are blanked wherever they stand."""
        self._searched = list(dict.fromkeys(words + guessed))
        """The words that are searched for afterwards, to report where they are left."""

    def _decide(self, target: str, project: str, every_mention: bool) -> Decision | None:
        """Decide what is forgotten. Return None if the target is only erased as words.

        That happens with `every_mention`, when the words stand somewhere but name no one memory.
        """
        try:
            return self._forgetting.decide(target, project, also_trash=True, also_talk=not every_mention)
        except AgentlifeError as error:
            names_none = isinstance(error, NoMatch) or error.key == "agent.several_match"
            if every_mention and names_none and find_mentions(self._home, [target]):
                return None
            raise

    def ask_model(self, models: Models) -> None:
        """Have the model look for other wordings, also in the passages that the rules would keep."""
        if self._decision:
            plan = self._plan()
            kept = [*plan.spared, *(erasure.record for erasure in plan.erasures.values() if erasure.rest)]
            # What cannot be looked up by its id, such as the private diary, is not for a model.
            again = [record for record in kept if self._view.get(record.id)]
            self._is_judged = self._forgetting.ask_model(models, self._decision, again=again)

    def _plan(self) -> PurgePlan:
        if not (decision := self._decision):
            return PurgePlan([], {}, [])
        return plan_purge(self._view, decision, self._forgetting.entries(decision))

    def preview(self) -> list[Passage]:
        """Return all that would be erased."""
        erased = self._erased(self._plan())
        whole = {(passage.path, passage.line) for passage in erased}
        return erased + [
            m for m in find_mentions(self._home, self._to_erase) if (m.path, m.line) not in whole
        ]

    def _erased(self, plan: PurgePlan) -> list[Passage]:
        """Return the words that a plan erases with their places, memories first."""
        erasures = sorted(
            plan.erasures.values(), key=lambda e: (not e.record.is_memory, e.record.path, e.record.line)
        )
        return [
            as_passage(
                self._home, path_from_home(self._view, e.record.path or STATE), e.record.line, e.erased
            )
            for e in erasures
            if e.record.author != TALK and e.record.kind != "cues"
        ]

    def declined(self, erased: list[Passage]) -> Forgotten:
        """Return the report of a purge whose preview the user said no to."""
        return Forgotten(**asdict(as_memory(self._view, self._subject)), erased=erased, words=self._searched)

    def carry_out(self, view_of: Callable[[str], MemoryView], agreed: list[Passage] | None) -> Forgotten:
        """Forget and erase, and report what is left. `view_of` gives the view of a space by its name.

        `agreed` is the preview that a person said yes to. If more would be erased by now, nothing is.
        """
        if agreed is not None and {p.text for p in self.preview()} - {p.text for p in agreed}:
            raise AgentlifeError("forgetting.changed_meanwhile")
        subject = as_memory(self._view, self._subject)
        erased = self._erased(self._plan())
        spared = []
        if self._decision:
            self._forgetting.carry_out(self._decision)
            spared = carry_out_purge(self._view, self._plan())
        mentions = find_mentions(self._home, self._to_erase)
        by_space: dict[str, list[str]] = defaultdict(list)
        for path in dict.fromkeys(mention.path for mention in mentions):
            folder, inner = tree.in_space(path)
            by_space[folder.removeprefix("spaces/").rstrip("/")].append(inner)
        for space, paths in by_space.items():
            erase_mentions(view_of(space), self._to_erase, paths)
        left = find_mentions(self._home, self._searched)
        return Forgotten(
            **asdict(subject),
            judged=self._is_judged,
            purged=True,
            erased=erased + [mention for mention in mentions if mention not in left],
            spared=spared,
            words=words_in(self._searched, left) or self._searched,
            left=left,
        )
