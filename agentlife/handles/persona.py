"""`agent.persona`: who the agent is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from agentlife.engine.engine import Folder
from agentlife.errors import AgentlifeError
from agentlife.handles.handle import Handle
from agentlife.prompt.persona import build_persona, layer_files, trust_name
from agentlife.prompt.persona_check import Check, Probe, probes
from agentlife.results.prompt import UNTRUSTED, Persona, PersonaCheck, Trusted


class PersonaHandle(Handle):
    def system_section(self, *, session: str = "", cwd: Folder = None) -> str:
        """Return the persona and the guide to the memory, the same all through a session. It waits for no lock."""
        self._home.refresh()
        self._home.require()
        system = self._engine.prompter.system_section(session, self._home.place(cwd))
        return "\n\n".join(filter(None, [system.persona, system.guide]))

    def merged(self, *, cwd: Folder = None) -> Persona:
        """Return the persona as it is now, with the layer that each section came from."""
        return build_persona(self._home, self._home.place(cwd))

    def files(self, *, cwd: Folder = None) -> dict[str, Path]:
        """Return the file of each layer that has one, the lowest first."""
        return dict(layer_files(self._home, self._home.place(cwd), []))

    def trust(self, *, cwd: Folder = None) -> Trusted:
        """Let this repository's AGENT.md replace sections of the user's."""
        if not (path := self.files(cwd=cwd).get(UNTRUSTED)):
            raise AgentlifeError("persona.nothing_to_trust")
        name = trust_name(self._home.place(cwd))
        self._engine.set("persona.trusted", [*self._home.settings.persona.trusted, name])
        return Trusted(name, path)

    def check(
        self, *, cwd: Folder = None, progress: Callable[[list[Probe]], Iterable[Probe]] = iter
    ) -> PersonaCheck:
        """Put questions to the model with and without the memory block, and report how well the answers fit."""
        engine = self._engine
        with engine.within(cwd) as (space, place):
            check = Check(space.store, engine.models, place, self.system_section(cwd=cwd))
            return check.run(lambda asked: engine.prompt(asked, cwd=cwd).block, progress(probes(space.store)))
