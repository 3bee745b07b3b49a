"""What the package exports. A change to these lists is a change for every program that uses it."""

import subprocess

import agentlife

EXPORTS = """
    Agent AgentlifeError Forgotten Hit Host Memory Passage Problem Prompt Remembered
    hosting merge_for_git results
"""
HANDLES = "browse days diary goals home imports models mood past_talk persona reminders sync tools"
METHODS = """
    changes close conversation follow forget import_chat memories observe open pin preview_tick problems profile prompt
    recall reflect remember restore reword set status tick tidy trash warm watch why
"""
HEAVY = "dateutil filelock httpx jinja2 numpy opencc ruamel.yaml sqlite3 watchdog zipfile zstandard"


def test_the_package_exports_these_names():
    assert sorted(agentlife.__all__) == EXPORTS.split()
    assert all(getattr(agentlife, name) for name in agentlife.__all__)


def test_an_agent_has_these_handles_and_methods(agent):
    assert [name for name in dir(agent) if not name.startswith("_")] == sorted(f"{HANDLES} {METHODS}".split())


def test_opening_a_home_loads_no_heavy_library(home, command):
    program = (
        "import sys, agentlife; agentlife.Agent.open(sys.argv[1]).tools.definitions(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([command[0], "-c", program, home], text=True).split()
    assert "agentlife.features.reminders.feature" in loaded
    assert [name for name in HEAVY.split() if name in loaded] == []
