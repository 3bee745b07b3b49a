"""Learning from the user's turns by rule and by model, and remembering on request."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.memory import claims
from agentlife.memory.archive import unshelved
from agentlife.memory.profile import current_claims
from agentlife.memory.rules.findings import Finding
from agentlife.memory.view import MemoryView
from agentlife.store.layout import CORE, INBOX, project_path, role, topic_path
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Exchange, Place, Record
from agentlife.text.strings import clip

if TYPE_CHECKING:
    from agentlife.llm.models import Models
    from agentlife.memory.learn.filing import Gate

_PAUSE = timedelta(minutes=30)
"""After this much silence a game is over, and "I meant…" no longer points at the turn before."""
_BATCH = 8
_MOST_WAITING = 1000
"""Past this, the turn at the head of the queue is left to the log."""
_BETWEEN_CALLS = timedelta(minutes=5)


class _Desk(Struct):
    waiting: list[str] = []
    """The turns that the model has yet to read."""
    last_call: datetime | None = None
    playing: dict[str, datetime] = {}
    """The conversations that are in a role play, with the time of their last turn."""


class Filed(NamedTuple):
    memory: Record
    was_known: bool
    replaced: list[Record]


class Learner:
    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.models = view, models
        self.store, self.home = view.store, view.home
        self._desk = JsonFile(self.store.local / "learning.json", _Desk)
        self._previous: dict[str, tuple[datetime, list[Finding]]] = {}
        self._by_tool: dict[str, list[str]] = {}

    # From the user's turns

    def learn(self, turn: Record) -> list[Record]:
        """The memories that a turn made or restated, by rule or by the tool. It is not logged yet."""
        desk = self._desk.read()
        playing = dict(desk.playing)
        findings = self._read(turn, playing)
        if self._is_someone_else(turn, findings):
            findings = []
            self._previous.pop(turn.session, None)
        by_tool = self._by_tool.pop(turn.session, [])
        if not (findings or by_tool or playing != desk.playing):
            return []
        with self.home.locked():
            if playing != desk.playing:
                self._desk.write(replace(self._desk.read(), playing=playing))
            made = self._stored(by_tool)
            unsourced = [
                r for r in made if r.author == "tool" and not (r.typed or r.sources or r.mentions > 1)
            ]
            self.store.change((r, r.stamped(sources=[turn.id])) for r in unsourced)
            gate = self._gate()
            admitted = [gate.admit(finding, turn, "rule") for finding in findings]
            gate.commit()
            return self._stored([*by_tool, *(record.id for record in admitted if record)])

    def learn_many(self, turns: Iterable[Record]) -> dict[str, list[Record]]:
        """`learn` for an import, by turn id. No model reads these."""
        playing: dict[str, datetime] = {}
        spoken = sorted((turn for turn in turns if turn.speaker == "user"), key=self._time_of)
        taught = [(turn, findings) for turn in spoken if (findings := self._read(turn, playing))]
        with self.home.locked():
            self.store.refresh()
            gate, gave = self._gate(), {}
            for turn, findings in taught:
                if self.view.status(turn) != "forgotten":
                    admitted = (gate.admit(finding, turn, "rule") for finding in findings)
                    gave[turn.id] = [record.id for record in admitted if record]
            gate.commit()
            return {turn: self._stored(names) for turn, names in gave.items() if names}

    def _read(self, turn: Record, playing: dict[str, datetime]) -> list[Finding]:
        from agentlife.memory.rules.reader import is_play, read

        if turn.speaker != "user":
            return []
        at, language = self._time_of(turn), self.home.language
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
        """Whether it is an introduction under another name than the user's, which is more often a paste."""
        from agentlife.memory.rules.reader import is_correction

        language = self.home.language
        names = [
            c
            for finding in findings
            if not finding.ends
            for c in finding.claims
            if c.key == "name" and c.holds
        ]
        known = [claim for claim, _ in current_claims(self.view, "") if claim.key == "name"] if names else []
        is_other = any(claims.overrules(new, old, language) for new in names for old in known)
        return is_other and not is_correction(turn.text, language)

    def _gate(self) -> Gate:
        from agentlife.memory.learn.filing import Gate

        return Gate(self.view)

    def _time_of(self, turn: Record) -> datetime:
        return turn.at or self.home.now()

    def _stored(self, names: Iterable[str]) -> list[Record]:
        return [record for name in dict.fromkeys(names) if (record := self.view.get(name))]

    # On request

    def remember(self, text: str, *, to: str, pin: bool, place: Place, session: str = "", by: str) -> Filed:
        """`text` is masked. `to` is `inbox`, `core`, `project`, a topic, or empty to go by what the text is about."""
        from agentlife.memory.rules.given import read_given

        fixed = {"": INBOX, "inbox": INBOX, "core": CORE, "project": project_path(place.project)}
        path = fixed.get(to.strip().lower().removesuffix(".md")) or topic_path(to.strip())
        file = role(path)
        topic = file.name if file.area == "topics" else ""
        finding = read_given(text, self.home.now(), self.home.language, topic, in_project=bool(file.project))
        if not to and place.project and finding.about_work:
            path = project_path(place.project)
        with self.home.locked():
            gate, outdated = self._gate(), self.view.superseded
            filed = gate.file(finding, path, by)
            gate.commit()
            memory = self._placed(self._stored([filed.id] if filed else [])[0], path, pin)
        if session:
            self._by_tool.setdefault(session, []).append(memory.id)
        replaced = self._stored(old.id for old in gate.overruled if old.id not in outdated)
        return Filed(memory, memory.id in gate.restated, replaced)

    def corrected_by(self, memory_id: str) -> list[Record]:
        """Return the memories that this one sent to the archive, and that are still there."""
        pages = (page for page in self.store.area("archive") if role(page.path).shelf == "corrected")
        shelved = (record for page in pages for record in page.records if record.replaced_by == memory_id)
        return [record for record in shelved if self.view.status(record) == "outdated"]

    def _placed(self, memory: Record, path: str, pin: bool) -> Record:
        """A duplicate still gets its pin, its place in core.md, and its way back from the archive."""
        if memory.shelf or (path == CORE and role(memory.path).area != "core" and not memory.typed):
            was, line = unshelved(self.view.full(memory))
            line = replace(line, stage="vivid").stamped(last_seen=self.home.now().date().isoformat())
            (memory,) = self.store.add(path if path != INBOX else was, [line])
            self.store.remove(copy for copy in self.store.find(memory.id) if copy.path != memory.path)
        if pin and not memory.pinned:
            self.store.change([(memory, replace(memory, pinned=True))])
        return self.view.get(memory.id) or memory

    # What is known

    def profile(self, project: str = "") -> dict[str, list[str]]:
        return claims.profile(claim for claim, _ in current_claims(self.view, project))

    def problems(self) -> list[Problem]:
        clashes = [
            Problem.of(
                "learning.clash",
                old.path,
                old.line,
                old=clip(old.text, 60),
                new=clip(new.text, 60),
                id=new.id,
            )
            for name, new in self.view.superseded.items()
            if (old := self.view.get(name)) and old.typed
        ]
        is_full = self.home.settings.learning.refine and len(self._desk.read().waiting) >= _MOST_WAITING
        return [*clashes, Problem.of("learning.queue_full", count=_MOST_WAITING)] if is_full else clashes

    @property
    def turns_waiting(self) -> int:
        """How many turns the model has yet to read."""
        return len(self._desk.read().waiting)

    # After the reply

    def queue_for_model(self, exchange: Exchange) -> None:
        """Have the model read the user's turn at a later tick, if it may say more than the rules found."""
        turn = exchange.user
        if not (
            turn and turn.speaker == "user" and self.models.source and self.home.settings.learning.refine
        ):
            return
        from agentlife.memory.learn import refine

        shown = refine.excerpt(turn.text, self.home.language)
        if shown and refine.adds_to(Finding(shown), [r.text for r in exchange.learned], self.home.language):
            with self.home.locked():
                desk = self._desk.read()
                if turn.session not in desk.playing and turn.id not in desk.waiting:
                    self._desk.write(replace(desk, waiting=[*desk.waiting, turn.id][-_MOST_WAITING:]))

    def archive_overtaken(self) -> None:
        """For the leading machine's tick."""
        if self._overtaken():
            with self.home.locked():
                self.store.refresh()
                gate = self._gate()
                gate.retire(self._overtaken())
                gate.commit()

    def _overtaken(self) -> dict[str, Record]:
        """Learned lines that lost without passing the gate, as when two machines each learned a city."""
        return {
            name: winner
            for name, winner in self.view.superseded.items()
            if (old := self.view.get(name))
            and not (old.typed or winner.typed)
            and len(claims.claims_of(old, self.home.language)) == 1
        }

    def tick(self) -> list[str]:
        desk, now = self._desk.read(), self.home.now()
        if not (desk.waiting and self.home.settings.learning.refine and self.models.available("learn")):
            return []
        if (
            len(desk.waiting) < _BATCH
            and desk.last_call
            and desk.last_call <= now < desk.last_call + _BETWEEN_CALLS
        ):
            return []
        batch = desk.waiting[:_BATCH]
        learned = self._refine(batch)
        with self.home.locked():
            desk = self._desk.read()
            others = [name for name in desk.waiting if name not in batch]
            # A batch that failed goes to the back, so that one bad turn cannot hold up the rest.
            done = replace(desk, waiting=others, last_call=now)
            self._desk.write(replace(desk, waiting=others + batch) if learned is None else done)
        return [self.home.language.say("learning.refined", count=learned)] if learned else []

    def _refine(self, names: list[str]) -> int | None:
        """How many facts the model found in these turns. None if it gave no usable answer."""
        from agentlife.memory.learn import refine

        language = self.home.language
        if not (turns := self.view.current(self._stored(names))):
            return 0
        text = "\n".join(f"- {refine.excerpt(turn.text, language)}" for turn in turns)
        shape: Any = list[refine.Proposal] | refine.Proposals
        answer = self.models.ask_for("learn", language.say("learning.prompt"), text, shape, max_tokens=900)
        if answer is None:
            return None
        proposals = (answer if isinstance(answer, list) else answer.facts)[: 4 * _BATCH]
        with self.home.locked():
            self.store.refresh()
            gate, count = self._gate(), 0
            for turn in self.view.current(self._stored(names)):
                said = refine.statements(turn.text, language)
                known = [
                    r.text for r in self._stored(turn.taught) + self.store.citing(turn.id) if r.is_memory
                ]
                for proposal in proposals:
                    finding = refine.checked(proposal, said, self._time_of(turn), language)
                    if (
                        finding
                        and refine.adds_to(finding, known, language)
                        and gate.admit(finding, turn, "model")
                    ):
                        known.append(finding.text)
                        count += 1
            gate.commit()
        return count
