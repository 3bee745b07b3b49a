"""Running a step so that its failure stops nothing else, and is still reported."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from agentlife.errors import AgentlifeError, Problem, where_raised
from agentlife.store.local_files import JsonFile

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class FaultLog:
    """The latest failure of each step in one space. It is kept for `status` and `doctor` until the step succeeds."""

    def __init__(self, folder: Path) -> None:
        self._file = JsonFile(folder / "step-faults.json", dict[str, Problem])

    def run(
        self, step: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result | None:
        """Return what the step returns, or None if it fails."""
        result, fault, name = None, None, step.__qualname__
        try:
            result = step(*args, **kwargs)
        except AgentlifeError as error:
            fault = Problem.from_error(error)
        except Exception as error:
            fault = Problem.of("agent.fault", step=name, cause=where_raised(error))
        faults = self._file.read()
        if faults.get(name) != fault:
            faults.pop(name, None)
            with suppress(OSError):
                self._file.write(faults | {name: fault} if fault else faults)
        return result

    def problems(self) -> list[Problem]:
        return list(self._file.read().values())
