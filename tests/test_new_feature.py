"""A feature is one new file and one line in the registry. `docs/architecture.md` points here."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import agentlife

PLANT = '''
"""A pot plant that the agent waters each day."""

from typing import Any

from msgspec import Struct

from agentlife.features.feature import Caller, Feature, Tool
from agentlife.prompt.line import PromptLine, TurnContext


class CheckPlant(Struct):
    """See when the plant was watered."""


class PlantFeature(Feature):
    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        return [PromptLine("plant", "now", "You have a fern.", "prompt.why.date")] if turn.opening else []

    def tools(self) -> list[Tool[Any]]:
        return [Tool("check_plant", CheckPlant, self._check, "reads")]

    def tick(self) -> list[str]:
        today = str(self.home.now().date())
        return ["Watered the fern."] if self.view.store.edit("plant.txt", lambda _: today) else []

    def _check(self, asked: CheckPlant, caller: Caller) -> str:
        return self.view.store.read("plant.txt") or "never"
'''

USE = """
import json, sys
from datetime import datetime
from agentlife import Agent

with Agent.open(sys.argv[1], now=lambda: datetime.fromisoformat("2026-11-03T14:05+08:00")) as agent:
    seen = {"blocks": [agent.prompt(text, session="s").block for text in ("Hello", "Again")]}
    seen["tools"] = [tool.name for tool in agent.tools.definitions()]
    seen["before"] = agent.tools.call("check_plant", {})
    seen["ticks"] = [agent.tick(), agent.tick()]
    seen["after"] = agent.tools.call("check_plant", {})
    print(json.dumps(seen))
"""


def test_one_file_and_one_line_add_a_prompt_line_a_tool_and_a_tick(tmp_path, home, command):
    package = shutil.copytree(Path(agentlife.__file__).parent, tmp_path / "copy" / "agentlife")
    (package / "features" / "plant.py").write_text(PLANT)
    registry = package / "features" / "registry.py"
    line = '    "agentlife.features.plant:PlantFeature",\n'
    registry.write_text(registry.read_text().replace("FEATURES = [\n", f"FEATURES = [\n{line}"))

    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    output = subprocess.check_output([command[0], "-P", "-c", USE, home], env=environment)

    seen = json.loads(output)
    assert ["You have a fern." in block for block in seen["blocks"]] == [True, False]
    assert "check_plant" in seen["tools"]
    assert seen["ticks"] == [["Watered the fern."], []]
    assert (seen["before"], seen["after"]) == ("never", "2026-11-03")
