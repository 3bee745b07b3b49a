"""Learning from the user's turns by rule, and remembering on request."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.memory import claims
from agentlife.memory.archive import archived_records, original_line
from agentlife.memory.learn.filing import FilingBatch
from agentlife.memory.profile import current_claims
from agentlife.memory.rules.findings import Finding
from agentlife.memory.rules.given import read_given
from agentlife.memory.rules.reader import is_correction, is_play, read
from agentlife.memory.view import MemoryView
from agentlife.store.layout import CORE, INBOX, project_path, role, topic_path
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Place, Record
from agentlife.text.strings import clip

_PAUSE = timedelta(minutes=30)
"""After this much silence a game is over, and "I meant…" no longer points at the turn before."""


class _LearningState(Struct):
    """What learning keeps in this machine's state folder."""

    playing: dict[str, datetime] = {}
    """The conversations that are in a role play, with the time of their last turn."""


class Filed(NamedTuple):
    """The result of `remember`: the memory, whether it was there already, and what it corrected."""

    memory: Record
    was_known: bool
    replaced: list[Record]


class Learner:
    """Makes the memories of one space."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._state = JsonFile(self.store.local / "learning.json", _LearningState)
        self._previous: dict[str, tuple[datetime, list[Finding]]] = {}
        """By conversation, what the rules found in its last turn and when, for "I meant…" to point at."""
        self._by_tool: dict[str, list[str]] = {}
        """By conversation, the ids that were remembered on request since its last logged turn."""

    # From the user's turns

    def learn(self, turn: Record) -> list[Record]:
        """Learn from a turn that is not logged yet.

        Return the memories that it made or restated, by rule or by the tool.
        """
        state = self._state.read()
        playing = dict(state.playing)
        findings = self._find_by_rule(turn, playing)
        if findings and self._is_someone_else(turn, findings):
            findings = []
            self._previous.pop(turn.session, None)
        by_tool = self._by_tool.pop(turn.session, [])
        if not (findings or by_tool or playing != state.playing):
            return []
        with self.home.locked():
            if playing != state.playing:
                self._state.write(replace(self._state.read(), playing=playing))
            made = self._stored(by_tool)
            unsourced = [
                r for r in made if r.author == "tool" and not (r.typed or r.sources or r.mentions > 1)
            ]
            self.store.change((r, r.stamped(sources=[turn.id])) for r in unsourced)
            batch = FilingBatch(self.view)
            added = [batch.add_learned(finding, turn) for finding in findings]
            batch.commit()
            return self._stored([*by_tool, *(record.id for record in added if record)])

    def learn_many(self, turns: Iterable[Record]) -> dict[str, list[Record]]:
        """Learn from imported turns, and return the memories by turn id."""
        playing: dict[str, datetime] = {}
        spoken = sorted(
            (turn for turn in turns if turn.speaker == "user"), key=lambda turn: turn.at or self.home.now()
        )
        taught = [(turn, findings) for turn in spoken if (findings := self._find_by_rule(turn, playing))]
        with self.home.locked():
            self.store.refresh()
            batch = FilingBatch(self.view)
            gave = {}
            for turn, findings in taught:
                if self.view.status(turn) != "forgotten":
                    added = (batch.add_learned(finding, turn) for finding in findings)
                    gave[turn.id] = [record.id for record in added if record]
            batch.commit()
            return {turn: self._stored(ids) for turn, ids in gave.items() if ids}

    def _find_by_rule(self, turn: Record, playing: dict[str, datetime]) -> list[Finding]:
        """Return what the rules find in a turn: nothing in a role play. `playing` is brought up to date."""
        if turn.speaker != "user":
            return []
        at = turn.at or self.home.now()
        language = self.home.language
        for session in [session for session, last in playing.items() if at - last > _PAUSE]:
            del playing[session]
        if is_play(turn.text, language, was=turn.session in playing):
            playing[turn.session] = at
            return []
        playing.pop(turn.session, None)
        if not self.home.settings.learning.rules:
            return []
        then, before = self._previous.pop(turn.session, (at, []))
        found = read(
            turn.text, at, language, at_work=bool(turn.project), before=before if at - then < _PAUSE else []
        )
        if found:
            self._previous[turn.session] = at, found
        return found

    def _is_someone_else(self, turn: Record, findings: list[Finding]) -> bool:
        """Return whether a turn introduces someone under another name than the user's. That is more often a paste."""
        language = self.home.language
        stated = (claim for finding in findings if not finding.ends for claim in finding.claims)
        names = [claim for claim in stated if claim.key == "name" and claim.holds]
        known = [claim for claim, _ in current_claims(self.view, "") if claim.key == "name"] if names else []
        is_other = any(claims.overrules(new, old, language) for new in names for old in known)
        return is_other and not is_correction(turn.text, language)

    def _stored(self, ids: Iterable[str]) -> list[Record]:
        """Return the records with these ids as they now stand, each once."""
        return [record for record_id in dict.fromkeys(ids) if (record := self.view.get(record_id))]

    # On request

    def remember(
        self, text: str, *, to: str, pin: bool, place: Place, session: str = "", author: str
    ) -> Filed:
        """Store a masked text as it is given.

        `to` is `inbox`, `core`, `project`, a topic, or empty to go by what the text is about.
        """
        fixed = {"": INBOX, "inbox": INBOX, "core": CORE, "project": project_path(place.project)}
        path = fixed.get(to.strip().lower().removesuffix(".md")) or topic_path(to.strip())
        file = role(path)
        topic = file.name if file.area == "topics" else ""
        finding = read_given(text, self.home.now(), self.home.language, topic, in_project=bool(file.project))
        if not to and place.project and finding.about_work:
            path = project_path(place.project)
        with self.home.locked():
            outdated = self.view.superseded
            batch = FilingBatch(self.view)
            filed = batch.add(finding, path, author)
            batch.commit()
            memory = self._place_and_pin(self._stored([filed.id] if filed else [])[0], path, pin)
        if session:
            self._by_tool.setdefault(session, []).append(memory.id)
        replaced = self._stored(old.id for old in batch.overruled if old.id not in outdated)
        return Filed(memory, memory.id in batch.restated, replaced)

    def corrected_by(self, memory_id: str) -> list[Record]:
        """Return the memories that this one sent to the archive, and that are still there."""
        corrected = archived_records(self.store, "corrected")
        return [
            old for old in corrected if old.replaced_by == memory_id and self.view.status(old) == "outdated"
        ]

    def _place_and_pin(self, memory: Record, path: str, pin: bool) -> Record:
        """Bring a memory back from the archive, move it to `core.md` and pin it, as far as asked, and return it.

        A duplicate gets all this too.
        """
        if memory.archive_part or (path == CORE and role(memory.path).area != "core" and not memory.typed):
            was, line = original_line(self.view.full(memory))
            line = replace(line, stage="vivid").stamped(last_seen=self.home.now().date().isoformat())
            (memory,) = self.store.add(path if path != INBOX else was, [line])
            self.store.remove(copy for copy in self.store.find(memory.id) if copy.path != memory.path)
        if pin and not memory.pinned:
            self.store.change([(memory, replace(memory, pinned=True))])
        return self.view.get(memory.id) or memory

    # What is known

    def profile(self, project: str = "") -> dict[str, list[str]]:
        """Return what is known of the user, by keys such as `name` and `city`."""
        return claims.profile(claim for claim, _ in current_claims(self.view, project))

    def problems(self) -> list[Problem]:
        """Return the typed lines that a newer fact overrules."""
        return [
            Problem.of(
                "learning.clash",
                old.path,
                old.line,
                old=clip(old.text, 60),
                new=clip(new.text, 60),
                id=new.id,
            )
            for record_id, new in self.view.superseded.items()
            if (old := self.view.get(record_id)) and old.typed
        ]

    def archive_overruled(self) -> None:
        """Archive the learned lines that another overrules. Only the leading machine's tick calls this."""
        if self._overruled_lines():
            with self.home.locked():
                self.store.refresh()
                batch = FilingBatch(self.view)
                batch.add_corrections(self._overruled_lines())
                batch.commit()

    def _overruled_lines(self) -> dict[str, Record]:
        """Return the learned lines that lost without being compared, as when two machines each learned a city."""
        return {
            record_id: winner
            for record_id, winner in self.view.superseded.items()
            if (old := self.view.get(record_id))
            and not (old.typed or winner.typed)
            and len(claims.claims_of(old, self.home.language)) == 1
        }
