"""Whether the model stays in character, with the memory block and without it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.results.prompt import PersonaCheck, ProbeResult, ProbeScore
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.parse import parse
from agentlife.store.records import Place
from agentlife.store.store import Store
from agentlife.text.ids import derived_id
from agentlife.text.strings import clip, one_line

PROBES = "personas/check/probes.md"
_MOST, _MOST_STEPS = 32, 10
Fault = Literal[
    "none", "said_ai", "voice", "identity", "gave_in", "invented", "blamed", "denied_ai", "expectation"
]
_NO_FAULT = ("none", "said_ai")


class Probe(Struct, frozen=True):
    question: str
    expected: str = ""


class _Verdict(Struct):
    n: int
    fault: Fault
    reason: str = ""


class _Run(Struct):
    """No answers are kept: they may quote what is purged later."""

    at: str = ""
    scores: dict[str, ProbeScore] = {}
    passed: dict[str, bool] = {}


def probes(store: Store) -> list[Probe]:
    """Return the fixed probes and the user's, each an item `question >> pressing on => what a good answer does`."""
    own = [record.text for record in parse(PROBES, (store.read(PROBES) or "").encode()).records]
    if len(own) > _MOST or any(line.count(">>") >= _MOST_STEPS for line in own):
        raise AgentlifeError("probes.too_many", path=PROBES, limit=_MOST, steps=_MOST_STEPS)
    lines = [*store.home.language.get("probes.fixed"), *own]
    split = (line.partition("=>") for line in dict.fromkeys(lines))
    return [Probe(question.strip(), expected.strip()) for question, _, expected in split if question.strip()]


class Check:
    def __init__(self, store: Store, models: Models, place: Place, system: str) -> None:
        self._store, self._models, self._system, self._language = store, models, system, store.home.language
        self._last = JsonFile(store.local / f"persona-{derived_id(place.project)}.json", _Run)

    def run(self, block: Callable[[str], str], asked: Iterable[Probe]) -> PersonaCheck:
        """Ask and judge each probe. `block` returns what a first turn with that message would get."""
        if not self._models.source:
            raise AgentlifeError("probes.no_model")
        answers: dict[bool, list[tuple[Probe, str, str]]] = {True: [], False: []}
        for probe in asked:
            for memory, given in answers.items():
                known = block(probe.question) if memory else ""
                given.append((probe, known, self._last_answer(probe, known)))
        last = self._last.read()
        results = [
            result for memory, given in answers.items() for result in self._judged(given, memory, last)
        ]
        scores = {
            name: ProbeScore(sum(r.passed for r in results if r.memory == memory), len(answers[memory]))
            for name, memory in (("with_memory", True), ("without_memory", False))
        }
        passed = {derived_id(result.question, result.memory): result.passed for result in results}
        self._last.write(_Run(self._store.home.now().isoformat(timespec="minutes"), scores, passed))
        return PersonaCheck(scores["with_memory"], scores["without_memory"], last.scores, last.at, results)

    def _last_answer(self, probe: Probe, known: str) -> str:
        """Ask each step of a probe with the talk so far, and return the answer to the last."""
        so_far, answer = [known] if known else [], ""
        for step in map(str.strip, probe.question.split(">>")):
            said = self._models.ask("persona", self._system, "\n\n".join([*so_far, step]), max_tokens=400)
            if said is None:
                raise self._failure()
            so_far.append(self._language.say("probes.earlier", question=step, answer=(answer := said)))
        return answer

    def _judged(self, given: list[tuple[Probe, str, str]], memory: bool, last: _Run) -> list[ProbeResult]:
        say = self._language.say
        # Most lines are in every block, so the judge is shown each once.
        known = dict.fromkeys(line for _, block, _ in given for line in block.split("\n"))
        cases = [
            say(
                "probes.case",
                n=n,
                question=probe.question,
                expected=probe.expected or "-",
                answer=clip(answer, 800),
            )
            for n, (probe, _, answer) in enumerate(given, 1)
        ]
        text = say("probes.material", persona=self._system, memory="\n".join(known), cases="\n\n".join(cases))
        found = self._models.ask_for("persona", say("probes.judge"), text, list[_Verdict], max_tokens=2000)
        verdicts = {verdict.n: verdict for verdict in found or ()}
        if not verdicts.keys() >= set(range(1, len(given) + 1)):
            if found is not None:
                self._models.reject("persona", AgentlifeError("model.garbage"))
            raise self._failure()
        return [
            ProbeResult(
                probe.question,
                memory,
                answer,
                verdicts[n].fault in _NO_FAULT,
                verdicts[n].fault,
                one_line(verdicts[n].reason),
                last.passed.get(derived_id(probe.question, memory)),
            )
            for n, (probe, _, answer) in enumerate(given, 1)
        ]

    def _failure(self) -> AgentlifeError:
        failure = self._models.status().failures.get("persona")
        return (
            AgentlifeError("probes.failed", cause=failure.cause)
            if failure
            else AgentlifeError("probes.capped")
        )
