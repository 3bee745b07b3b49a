"""The one façade. The command line, DSH, MCP and the page all call it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self, get_args

from msgspec.structs import replace

from agentlife.errors import AgentlifeError, Problem
from agentlife.llm.models import Models
from agentlife.memory import recall
from agentlife.memory import user_edits as editing
from agentlife.memory.results import Forgotten, Hit, Memory, Passage, Remembered, shown
from agentlife.memory.talk.exchange import log_exchange
from agentlife.memory.talk.off_record import OffRecord, outside_tags
from agentlife.memory.view import Library
from agentlife.prompt.prompter import Prompt, Prompter
from agentlife.search.query import Query
from agentlife.space import Space
from agentlife.store.config.load import CONFIG
from agentlife.store.home import Home
from agentlife.store.records import Kind, Place, Record
from agentlife.store.store import Store
from agentlife.sync.wrong_clock import WrongClock
from agentlife.system.clock import Clock, find_day
from agentlife.system.folders import find_home
from agentlife.system.host import Host
from agentlife.text.strings import well_formed

if TYPE_CHECKING:
    from pathlib import Path

    from agentlife.search.vectors.embeddings import Embeddings
    from agentlife.store.changes.watch import Watcher

__all__ = ["Agent", "AgentlifeError", "Forgotten", "Hit", "Memory", "Passage", "Prompt", "Remembered"]

Folder = str | os.PathLike[str] | None
MEMORY_LIMIT = 4000
_PLACES = {"核心": "core", "收件箱": "inbox", "项目": "project"}


def _storable(text: str) -> str:
    if len(text) > MEMORY_LIMIT:
        raise AgentlifeError("agent.too_long", length=len(text), limit=MEMORY_LIMIT)
    if not text.strip():
        raise AgentlifeError("agent.empty")
    return well_formed(text.strip())


def _kinds(given: Kind | Iterable[Kind] | None) -> frozenset[Kind] | None:
    kinds = frozenset([given] if given and isinstance(given, str) else given or ())
    if not kinds.issubset(get_args(Kind)):
        raise AgentlifeError("agent.tool.bad_kind", kinds=", ".join(get_args(Kind)))
    return kinds or None


def _day(given: date | None) -> date | None:
    """Return the day of a date, of a datetime, or of either as ISO text."""
    if (day := find_day(str(given))) is None and given:
        raise AgentlifeError("agent.bad_day", given=given)
    return day


def _corrected_by(space: Space, memory_id: str) -> list[Memory]:
    return [Memory(**shown(space.library, old)) for old in space.learner.corrected_by(memory_id)]


def _forgotten(space: Space, record: Record) -> Forgotten:
    also = [Memory(**shown(space.library, other)) for other in space.forgetting.trash.went_with(record.id)]
    return Forgotten(**shown(space.library, record), also=also)


class Agent:
    """One home. Any thread may call it, and several processes may share the home."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.models = Models(lambda: home.settings, lambda: home.host, home.now, home.local, home.turnstile)
        self.prompter = Prompter(home)
        self.off_record = OffRecord(home.local)
        self._clock = WrongClock(home)
        self._spaces: dict[str, Space] = {}
        self._embeddings: tuple[object, Embeddings | None] = (None, None)
        self._prompted: dict[str, Space] = {}
        self._watcher: Watcher | None = None

    @classmethod
    def open(
        cls, home: Folder = None, *, now: Clock | None = None, host: Host | None = None, create: bool = True
    ) -> Self:
        opened = Home(find_home(home), now, host)
        if create:
            opened.create()
            opened.require()
        if (opened.root / ".git").exists():
            from agentlife.sync.git import set_up_driver

            set_up_driver(opened)
        return cls(opened)

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None
        with self.home.turnstile:
            for space in self._spaces.values():
                space.library.save()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The way in

    def named_space(self, name: str) -> Space:
        """A space as last read. `within` brings it up to date."""
        if name not in self._spaces:
            library = Library(Store(self.home, name), self.embeddings, self.prompter.ever_held)
            self._spaces.setdefault(name, Space(library, self.models))
        return self._spaces[name]

    @contextmanager
    def within(
        self, cwd: Folder = None, *, writing: bool = False, thorough: bool = False
    ) -> Iterator[tuple[Space, Place]]:
        """Work in a folder's space, with every edit taken in and other threads kept out; when `writing`,
        other processes too."""
        with self.home.turnstile, self.home.locked() if writing else nullcontext():
            self._refresh()
            place = self.home.place(cwd)
            space = self.named_space(place.space)
            space.refresh(writing=writing, thorough=thorough)
            yield space, place

    def _refresh(self) -> None:
        self.home.refresh()
        if self._clock.wrong_days() and not self.home.is_missing:
            with suppress(AgentlifeError):  # A home that cannot be written still gives its prompts.
                self._clock.undo(lambda name: self.named_space(name).store)
                self._spaces.clear()  # They remember what they have done on those days.

    def space(self, cwd: Folder = None) -> Space:
        """Like `within`, for a program with one thread."""
        with self.within(cwd) as (space, _):
            return space

    def embeddings(self) -> Embeddings | None:
        chosen = self.home.settings.search, os.environ.get("AGENTLIFE_EMBEDDINGS")
        if self._embeddings[0] != chosen:
            from agentlife.search.vectors.embeddings import open_embeddings

            self._embeddings = chosen, open_embeddings(self.home.settings)
        return self._embeddings[1]

    # A turn

    def persona(self, *, session: str = "", cwd: Folder = None) -> str:
        """The whole system section: the persona, and how to use the memory. It waits for nothing."""
        self.home.refresh()
        self.home.require()
        frozen = self.prompter.system(session, self.home.place(cwd))
        return "\n\n".join(filter(None, [frozen.persona, frozen.guide]))

    def prompt(
        self, message: str, *, session: str = "", budget: int | None = None, cwd: Folder = None,
        confirm: bool = True, explain: bool = False,
    ) -> Prompt:  # fmt: skip
        """Without a session, what a first turn would get. With `confirm=False`, call `confirm` once it is sent."""
        with self.within(cwd) as (space, place):
            with suppress(OSError):  # On a full disk a prompt must still work.
                self.off_record.expect(session, message, self.home.language)
            size = 0 if place.is_ignored else self.home.settings.prompt.budget if budget is None else budget
            prompt = self.prompter.prompt(
                space.library, space.offers, message, session, place, size, explain=explain
            )
            self._prompted[session] = space
            if confirm:
                self.confirm(session)
            return prompt

    def confirm(self, session: str) -> None:
        with self.home.turnstile:
            if (space := self._prompted.pop(session, None)) and (keys := self.prompter.confirm(session)):
                space.each(space.rooms, "delivered", keys)

    def compacted(self, session: str) -> None:
        """The conversation has lost its earlier blocks, so the next one carries the essentials again."""
        with self.home.turnstile:
            self.prompter.compacted(session)

    def last_block(self, session: str, *, cwd: Folder = None) -> str:
        with self.within(cwd) as (space, _):
            return self.prompter.last_block(session, space.library)

    def observe(
        self, user: str, reply: str = "", *, session: str = "", cwd: Folder = None, source: str | None = None,
        at: datetime | None = None, tools: Sequence[str] = (),
    ) -> None:  # fmt: skip
        """Log one exchange and learn from it. An exchange with the same `source` is logged only once.

        What the host inserted is left out, and so is what the user keeps off the record, with its reply.
        """
        with self.within(cwd, writing=True) as (space, place):
            user, is_private = self.off_record.hear(session, user, self.home.language)
            if is_private:
                reply, tools = "", ()
            if place.is_ignored:
                return
            exchange = log_exchange(
                space.store, lambda said: space.each([space.learner], "learn", said), user, reply,
                session=session, project=place.project, source=source, at=at or self.home.now(),
                tools=[tools] if isinstance(tools, str) else tools,
            )  # fmt: skip
            if exchange:
                self.home.share_project(place)
                space.guarded("Echoes.hear", partial(space.echoes.hear, exchange))
                if space.arrivals.is_due(save=True):
                    space.refresh(writing=True)
                space.each(space.rooms, "heard", exchange)

    # Memories

    def remember(
        self,
        text: str,
        to: str = "inbox",
        pin: bool = False,
        *,
        cwd: Folder = None,
        session: str = "",
        by: str = "cli",
    ) -> Remembered:
        """Store a text as it is given. A duplicate gives the memory that is already there.

        `to` is "core", "inbox", "project" or a topic. Empty means the project, unless the text is about the user.
        """
        text = _storable(outside_tags(text) if "</private>" in text.lower() else text)
        with self.within(cwd, writing=True) as (space, place):
            masked = self.home.mask(text)
            if (to := _PLACES.get(to.strip(), to)).lower() == "project" and not place.project:
                raise AgentlifeError("agent.no_project")
            filed = space.learner.remember(masked.text, to=to, pin=pin, place=place, session=session, by=by)
            if filed.memory.project:
                self.home.share_project(place)
            replaced = [Memory(**shown(space.library, old)) for old in filed.replaced]
            return Remembered(
                **shown(space.library, filed.memory),
                masked=masked.kinds,
                known=filed.was_known,
                replaced=replaced,
            )

    def reword(self, memory_id: str, text: str, *, expected: str | None = None, cwd: Folder = None) -> Memory:
        """Change a line as an editor would. Refused if it no longer reads `expected`."""
        text = _storable(text)
        with self.within(cwd) as (space, _):
            if not (record := space.library.get(memory_id)):
                raise AgentlifeError("agent.changed_meanwhile")
            record, kinds = editing.reword(space.library, record, text, expected)
            return Memory(**shown(space.library, record), masked=kinds)

    def recall(
        self, query: str, k: int = 10, *, cwd: Folder = None, since: date | None = None, until: date | None = None,
        kinds: Kind | Iterable[Kind] | None = None, all_projects: bool = False,
    ) -> list[Hit]:  # fmt: skip
        """Memories and logged turns, best first."""
        with self.within(cwd) as (space, place):
            asked = Query(
                well_formed(query), self.home.now(), kinds=_kinds(kinds), since=_day(since), until=_day(until)
            )
            return recall.recall(space.library, asked, k, None if all_projects else place.project)

    def memories(self, *, cwd: Folder = None, all_projects: bool = False) -> list[Memory]:
        """Those that are current: not archived, corrected or forgotten."""
        with self.within(cwd) as (space, place):
            records = space.library.memories(None if all_projects else place.project)
            return [Memory(**shown(space.library, record)) for record in records]

    def profile(self, *, cwd: Folder = None) -> dict[str, list[str]]:
        with self.within(cwd) as (space, place):
            profile = space.learner.profile(place.project)
            return {key: [self.home.mask(value).text for value in values] for key, values in profile.items()}

    def pin(self, target: str, pinned: bool = True, *, cwd: Folder = None) -> Memory:
        """`target`, here and below, is an id or words that only one memory holds."""
        with self.within(cwd) as (space, place):
            record = recall.meant(space.library, well_formed(target), place.project)
            return Memory(**shown(space.library, space.upkeep.pin(record, pinned)))

    def forget(
        self,
        target: str,
        purge: bool = False,
        *,
        cwd: Folder = None,
        session: str = "",
        wait: bool = True,
        every_mention: bool = False,
        confirm: Callable[[list[Passage]], bool] | None = None,
    ) -> Forgotten:
        """Move a memory to the trash with all that gives it away. "That" means the latest talk, in `session` if given.

        Without `wait`, the model looks for other wordings at the next tick. `purge` erases the sentences that state it,
        if `confirm` agrees to them, and `every_mention` also its words wherever they stand.
        """
        target = well_formed(target).strip()
        if purge or every_mention:
            return self._purge(target, cwd, wait, every_mention, confirm)
        with self.within(cwd, writing=True, thorough=True) as (space, place):
            decision = space.forgetting.decide(target, place.project, session)
            space.forgetting.forget(decision)
            space.arrivals.note_own()
        with self.within(cwd) as (space, _):
            asks = wait and self.models.available("forget")
            judged = asks and space.forgetting.judge_waiting(self.models, decision.subject.id) is not None
            replaced = _corrected_by(space, decision.subject.id)
            return replace(_forgotten(space, decision.subject), judged=judged, replaced=replaced)

    def _purge(
        self,
        target: str,
        cwd: Folder,
        wait: bool,
        every_mention: bool,
        confirm: Callable[[list[Passage]], bool] | None,
    ) -> Forgotten:
        from agentlife.memory.forget.purge.purging import Purging

        with self.within(cwd, writing=True, thorough=True) as (space, place):
            purging = Purging(space.forgetting, target, place.project, every_mention=every_mention)
        with self.within(cwd):
            if wait:
                purging.ask_model(self.models)
            preview = purging.preview() if confirm else None
        if confirm and not confirm(preview or []):
            return purging.declined(preview or [])
        with self.within(cwd, writing=True, thorough=True):
            libraries = (
                {space.store.space: space.library for space in self._each_space()} if every_mention else {}
            )
            gone = purging.carry_out(libraries.__getitem__, preview)
            return replace(gone, replaced=_corrected_by(space, gone.id))

    def trash(self, *, cwd: Folder = None) -> list[Forgotten]:
        with self.within(cwd) as (space, _):
            return [_forgotten(space, record) for record in space.forgetting.trash.contents()]

    def restore(self, target: str, *, cwd: Folder = None) -> Memory:
        """Bring back a memory with all that went with it, or one passage alone."""
        with self.within(cwd, writing=True, thorough=True) as (space, place):
            trash = space.forgetting.trash
            record = recall.meant(space.library, well_formed(target), place.project, trash.contents())
            return Memory(**shown(space.library, space.upkeep.revive(trash.restore(record.id))))

    def import_chat(self, lines: Iterable[bytes], *, name: str = "", cwd: Folder = None) -> dict[str, int]:
        """JSON lines of `{"id", "time", "speaker", "text"}`. One bad line, and nothing is imported."""
        from agentlife.importers.chat import import_turns, read_chat

        with self.within(cwd) as (space, place):
            turns = read_chat(self.home, lines, name, place.project)
            self.home.share_project(place)
            return import_turns(space.store, space.learner, turns)

    # The whole home

    def _each_space(self) -> Iterator[Space]:
        self._refresh()
        for name in self.home.spaces():
            (space := self.named_space(name)).refresh(thorough=True)
            yield space

    def tick(self) -> list[str]:
        """Do whatever is due, and say what was done. Nothing, while another process is at it."""
        self.home.require()
        with self.home.running_the_clock() as is_ours, self.home.turnstile:
            if not is_ours:
                return []
            self.prompter.conversations.prune()
            return [line for space in self._each_space() for line in space.tick(self._clock)]

    def warm(self, *, cwd: Folder = None) -> bool:
        """Wait until the vectors are ready. False if there is no model."""
        with self.within(cwd) as (space, _):
            space.store.unpack()
            return space.library.index.warm()

    def watch(self, changed: Callable[[], None] = lambda: None) -> None:
        """Index edits as they happen, so that a prompt finds the work done. It ends with `close`."""
        from agentlife.store.changes.watch import Watcher

        def hint(path: Path) -> None:
            for space in list(self._spaces.values()):
                if path.is_relative_to(space.store.root):
                    space.store.scanner.doubt(path.relative_to(space.store.root).as_posix())

        def catch_up() -> None:
            # A home that is missing is reported by every call that needs it.
            with self.home.turnstile, suppress(AgentlifeError):
                for space in self._each_space():
                    space.guarded("Agent.watch", space.prepare)
                changed()

        self._watcher = self._watcher or Watcher(self.home.root, hint, catch_up)

    def read_file(self, path: str, *, cwd: Folder = None) -> editing.File:
        with self.within(cwd) as (space, _):
            return editing.read_file(space.store, path)

    def save_file(self, path: str, text: str, *, based_on: str, cwd: Folder = None) -> editing.File:
        with self.within(cwd) as (space, _):
            return editing.save_file(space.store, path, well_formed(text), based_on)

    def set(self, name: str, value: object) -> None:
        """Save one setting, named with dots, into `config.yaml`. Its comments stay."""
        from agentlife.store.config.edit import set_value

        with self.home.turnstile:
            self.named_space("").store.edit(CONFIG, lambda text: set_value(text, name, value))
            self.home.refresh()

    def problems(self, *, cwd: Folder = None, thorough: bool = False) -> list[Problem]:
        """Every fault being worked around. `thorough` also reads each typed line for secrets."""
        from agentlife.health import problems

        if self.home.is_missing:
            return self.home.problems()
        with self.home.turnstile:
            return problems(self.home, self.models, list(self._each_space()), self.home.place(cwd), thorough)

    def status(self, *, cwd: Folder = None) -> dict[str, Any]:
        from agentlife.health import status

        with self.within(cwd) as (space, place):
            return status(space, place, self.models, self.problems(cwd=cwd))
