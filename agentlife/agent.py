"""`Agent`, the one façade. The command line, DSH, MCP and the page all call it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from agentlife.engine import forgetting, health, memories
from agentlife.engine.engine import Engine, Folder
from agentlife.engine.watching import LineFollower, start_watcher
from agentlife.errors import AgentlifeError, Problem
from agentlife.handles.browse import BrowseHandle
from agentlife.handles.conversation import ConversationHandle
from agentlife.handles.days import DaysHandle
from agentlife.handles.diary import DiaryHandle
from agentlife.handles.goals import GoalsHandle
from agentlife.handles.home import HomeHandle
from agentlife.handles.imports import ImportsHandle
from agentlife.handles.models import ModelsHandle
from agentlife.handles.mood import MoodHandle
from agentlife.handles.past_talk import PastTalkHandle
from agentlife.handles.persona import PersonaHandle
from agentlife.handles.reminders import RemindersHandle
from agentlife.handles.sync import SyncHandle
from agentlife.handles.tools import ToolsHandle
from agentlife.importers.chat import import_turns, read_chat
from agentlife.memory import user_edits
from agentlife.memory.display import as_memory
from agentlife.memory.history import History
from agentlife.memory.recall import resolve
from agentlife.memory.talk.exchange import new_exchange
from agentlife.memory.talk.steps import Step
from agentlife.results.memory import (
    Change,
    Forgotten,
    Hit,
    LineChange,
    Memory,
    Moved,
    Passage,
    Remembered,
    Why,
)
from agentlife.results.prompt import Prompt
from agentlife.store.home import Home
from agentlife.store.records import Kind
from agentlife.sync.git import set_up_merge_driver
from agentlife.system.clock import Clock
from agentlife.system.folders import find_home
from agentlife.system.host import Host
from agentlife.text.strings import well_formed

if TYPE_CHECKING:
    from agentlife.store.changes.watch import Watcher


class Agent:
    """One home. Any thread may call it, and several processes may share the home.

    A method that takes `cwd` works in the project and space of that folder. A `target` is an id, or words that only
    one memory holds.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watcher: Watcher | None = None
        self.home = HomeHandle(engine)
        self.persona = PersonaHandle(engine)
        self.mood = MoodHandle(engine)
        self.goals = GoalsHandle(engine)
        self.diary = DiaryHandle(engine)
        self.reminders = RemindersHandle(engine)
        self.days = DaysHandle(engine)
        self.sync = SyncHandle(engine)
        self.past_talk = PastTalkHandle(engine)
        self.imports = ImportsHandle(engine)
        self.models = ModelsHandle(engine)
        self.tools = ToolsHandle(engine)
        self.browse = BrowseHandle(engine)

    @classmethod
    def open(
        cls, home: Folder = None, *, now: Clock | None = None, host: Host | None = None, create: bool = True
    ) -> Self:
        """Open a home, by default this machine's. Without `create`, a new one appears only with the first write."""
        opened = Home(find_home(home), now, host)
        if create:
            opened.create()
            opened.require()
        set_up_merge_driver(opened)
        return cls(Engine(opened))

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None
        self._engine.save_caches()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # A turn

    def conversation(self, session: str) -> ConversationHandle:
        return ConversationHandle(self._engine, session)

    def prompt(
        self,
        message: str,
        *,
        session: str = "",
        budget: int | None = None,
        cwd: Folder = None,
        confirm: bool = True,
        explain: bool = False,
    ) -> Prompt:
        """Return the persona and the block for a message. Without a session, it is a first turn that leaves no trace.

        With `confirm=False`, call `conversation(session).confirm()` once the block has reached the model.
        """
        with self.home.exclusive():
            prompt = self._engine.prompt(message, session=session, budget=budget, cwd=cwd, explain=explain)
            if confirm:
                self.conversation(session).confirm()
            return prompt

    def observe(
        self,
        user: str,
        reply: str = "",
        *,
        session: str = "",
        cwd: Folder = None,
        source: str | None = None,
        at: datetime | None = None,
        tools: Sequence[str] = (),
        steps: Sequence[Step] = (),
    ) -> None:
        """Log one exchange and learn from it. An exchange with the same `source` is logged only once.

        `steps` are the turn's tool calls, of which a short trace is kept. `tools` gives only their names.
        What the host inserted is left out, and so is what the user keeps off the record, with its reply.
        """
        home, tools = self._engine.home, [tools] if isinstance(tools, str) else tools
        steps = [*(Step(tool=name) for name in tools), *steps]
        with self._engine.within(cwd, writing=True) as (space, place):
            user, is_private = self._engine.off_record.after_reply(session, user, home.language)
            if place.is_ignored:
                return
            if is_private:
                reply, steps = "", []
            if new := new_exchange(
                space.store,
                user,
                reply,
                steps,
                session=session,
                project=place.project,
                source=source,
                at=at or home.now(),
            ):
                space.observe(new)
                space.faults.run(space.reflector.note_folder, place)
                home.share_project(place)

    # Memories

    def remember(
        self, text: str, to: str = "inbox", pin: bool = False, *, cwd: Folder = None, session: str = ""
    ) -> Remembered:
        """Store a text as it is given. A duplicate gives the memory that is already there.

        `to` is "core", "inbox", "project" or a topic. Empty means the project, unless the text is about the user.
        """
        return memories.remember(self._engine, text, to, pin, cwd=cwd, session=session, author="cli")

    def reword(self, memory_id: str, text: str, *, expected: str | None = None, cwd: Folder = None) -> Memory:
        """Change a line as an editor would. It is refused if the line no longer reads `expected`."""
        text = memories.storable(text)
        with self._engine.within(cwd) as (space, _):
            if not (record := space.view.get(memory_id)):
                raise AgentlifeError("agent.changed_meanwhile")
            record, kinds = user_edits.reword(space.view, record, text, expected)
            return replace(as_memory(space.view, record), masked=kinds)

    def recall(
        self,
        query: str,
        k: int = 10,
        *,
        cwd: Folder = None,
        since: date | None = None,
        until: date | None = None,
        kinds: Kind | Iterable[Kind] | None = None,
        all_projects: bool = False,
        project: str = "",
    ) -> list[Hit]:
        """Search memories and logged turns, and return the best first. `project` names one to search in alone."""
        return memories.recall(
            self._engine,
            query,
            k,
            cwd=cwd,
            since=since,
            until=until,
            kinds=kinds,
            all_projects=all_projects,
            project=project,
        )

    def memories(self, *, cwd: Folder = None, all_projects: bool = False) -> list[Memory]:
        """Return the memories that are current: not archived, corrected or forgotten."""
        with self._engine.within(cwd) as (space, place):
            records = space.view.memories(None if all_projects else place.project)
            return [as_memory(space.view, record) for record in records]

    def profile(self, *, cwd: Folder = None) -> dict[str, list[str]]:
        """Return what is known of the user, by keys such as `name` and `city`."""
        with self._engine.within(cwd) as (space, place):
            return {
                key: list(map(self.home.mask, values))
                for key, values in space.learner.profile(place.project).items()
            }

    def pin(self, target: str, pinned: bool = True, *, cwd: Folder = None) -> Memory:
        """Keep a memory in every conversation and never let it fade, or no longer."""
        return memories.pin(self._engine, target, pinned, cwd=cwd)

    def tidy(self, *, dry_run: bool = False, cwd: Folder = None) -> list[Moved]:
        """Sort the inbox into `core.md` and topics. Lines that a person wrote stay."""
        with self._engine.within(cwd) as (space, _):
            return space.tidying.tidy(dry_run=dry_run)

    def import_chat(self, lines: Iterable[bytes], *, name: str = "", cwd: Folder = None) -> dict[str, int]:
        """Log JSON lines of `{"id", "time", "speaker", "text"}`. With one bad line, nothing is imported."""
        with self._engine.within(cwd) as (space, place):
            turns = read_chat(self._engine.home, lines, name, place.project)
            self._engine.home.share_project(place)
            return import_turns(space.learner, turns)

    # Forgetting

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
        if purge or every_mention:
            return forgetting.purge(
                self._engine, target, cwd=cwd, wait=wait, every_mention=every_mention, confirm=confirm
            )
        return forgetting.forget(self._engine, target, cwd=cwd, session=session, wait=wait)

    def trash(self, *, cwd: Folder = None) -> list[Forgotten]:
        with self._engine.within(cwd) as (space, _):
            return [forgetting.as_forgotten(space, record) for record in space.forgetting.trash.contents()]

    def restore(self, target: str, *, cwd: Folder = None) -> Memory:
        """Bring back a memory with all that went with it, or one passage alone."""
        with self._engine.within(cwd, writing=True, thorough=True) as (space, place):
            trash = space.forgetting.trash
            record = resolve(space.view, well_formed(target), place.project, trash.contents())
            return as_memory(space.view, space.reviving.revive(trash.restore(record.id)))

    # Auditing. `reveal` shows the wording of what is in the trash, which is for the user's eyes only.

    def why(self, target: str, *, reveal: bool = False, cwd: Folder = None) -> Why:
        """Return where a memory, turn, summary or diary paragraph came from, and its history."""
        with self._engine.within(cwd) as (space, place):
            deleted = space.store.edits.pending.left.get(target)
            if deleted and not space.view.get(target):
                record = deleted.record
            else:
                record = resolve(space.view, well_formed(target), place.project, to_read=True)
            return History(space.view, space.fading, reveal=reveal).why(record)

    def changes(self, since: date, *, reveal: bool = False, cwd: Folder = None) -> list[Change]:
        """Return what was learned, corrected, faded, revived, forgotten and restored since a day or time, in order."""
        with self._engine.within(cwd) as (space, place):
            history = History(space.view, space.fading, reveal=reveal)
            return list(map(history.change, history.events(since, place.project or None)))

    # The whole home

    def tick(self) -> list[str]:
        """Do whatever is due, and say what was done. It does nothing while another process is at it."""
        return self._engine.tick()

    def reflect(
        self, since: date | None = None, *, progress: Callable[[int], object] | None = None
    ) -> list[Change]:
        """Have the model read all the talk that it has not read yet, oldest first, and return what changed.

        `progress` is given the number of turns in each stretch that is done. If the model fails, what it has read
        stays read, and an error says so.
        """
        changes: list[Change] = []
        with self._engine.home.thread_lock:
            for space in self._engine.each_space():
                changed: list[str] = []
                for reflection in space.reflect(str(memories.day_of(since) or "")):
                    changed += reflection.changed
                    if progress:
                        progress(reflection.turns_read)
                changes += History(space.view, space.fading).changes_to(changed)
        return changes

    def preview_tick(self, *, cwd: Folder = None) -> list[str]:
        """Return what `tick` would do to this space's memory without a model, as the lines of a diff."""
        with self._engine.within(cwd) as (space, _):
            return space.upkeep.preview() if space.leads() else []

    def warm(self, *, cwd: Folder = None, unpack: bool = True) -> bool:
        """Wait until the vectors are ready, and return False if there is no model.

        `unpack` also loads every cached page now, which only a process that stays gains from.
        """
        with self._engine.within(cwd) as (space, _):
            if unpack:
                space.store.unpack()
            return space.view.index.warm()

    def watch(self, changed: Callable[[], None] = lambda: None) -> None:
        """Index edits as they happen, until `close`, so that a prompt finds the work done."""
        self._watcher = self._watcher or start_watcher(self._engine, changed)

    def follow(self, show: Callable[[list[LineChange], list[str]], None], *, cwd: Folder = None) -> None:
        """Like `watch`, and give `show` the lines that came and went and the messages of new problems."""
        with self._engine.within(cwd) as (space, _):
            follower = LineFollower(space.store)
        self.watch(lambda: show(follower.changes(), follower.new_problems()))

    def set(self, name: str, value: object) -> None:
        """Save one setting, named with dots, into `config.yaml`. Its comments stay."""
        self._engine.set(name, value)

    def problems(self, *, cwd: Folder = None, thorough: bool = False) -> list[Problem]:
        """Return every fault that is being worked around. `thorough` also reads each typed line for secrets."""
        engine = self._engine
        if engine.home.is_missing:
            return engine.home.problems()
        with self.home.exclusive():
            return health.problems(
                engine, list(engine.each_space()), engine.home.place(cwd), thorough=thorough
            )

    def status(self, *, cwd: Folder = None) -> dict[str, Any]:
        """Return the state of the home as a JSON-ready dict."""
        with self._engine.within(cwd) as (space, place):
            return health.status(self._engine, space, place, self.problems(cwd=cwd))
