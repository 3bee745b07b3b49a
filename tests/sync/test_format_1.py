"""A home that the first release wrote. `answers.json` is what that release answered. Never write either again."""

import json
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from support.machines import contents

from agentlife import Agent

RELEASED = Path(__file__).parent.parent / "legacy/format-1"


@pytest.fixture
def clock(clock):
    clock.now = datetime.fromisoformat("2026-11-02T10:02+08:00")
    return clock


@pytest.fixture
def answers(cli, home, clock, repo):
    def shown(*command):
        return json.loads(cli(*command, "--json").stdout)

    def listed(memories):
        return sorted([m.id, m.text, m.stage, m.path] for m in memories)

    def ask():
        with Agent.open(home, now=clock) as agent:
            found = {
                name: {
                    "memories": listed(agent.memories(cwd=folder)),
                    "profile": agent.profile(cwd=folder),
                    "trash": listed(agent.trash(cwd=folder)),
                }
                for name, folder in {"main": None, "project": repo("tides"), "space": repo("club")}.items()
            }
            found["problems"] = [problem.key for problem in agent.problems(thorough=True)]
            for words in ("noodles at the station", "taxi in the rain"):
                found[words] = agent.recall(words)[0].text
        for day in ("2023-10-06", "2026-11-01"):
            for options in ([], ["--private"]):
                entry = shown("diary", day, *options)["entry"]
                found[" ".join(["diary", day, *options])] = [paragraph["text"] for paragraph in entry]
        mood = shown("mood")
        return found | {
            "state": [mood["mood"], mood["closeness"], mood["energy"], len(mood["history"])],
            "goals": [goal["text"] for goal in mood["goals"]],
            "reminders": [[reminder["text"], reminder["next"]] for reminder in shown("days", "--reminders")],
        }

    return ask


@pytest.fixture
def released():
    return json.loads((RELEASED / "answers.json").read_bytes())


def test_it_opens_whole_and_unchanged(home, answers, released):
    shutil.copytree(RELEASED / "home", home)
    assert answers() == released
    assert contents(home) == contents(RELEASED / "home")


def test_it_lives_on(home, clock, answers, released):
    shutil.copytree(RELEASED / "home", home)
    with Agent.open(home, now=clock) as agent:
        agent.tick()
        assert answers() == released
        assert not agent.recall("kayak") and not agent.recall("zebra")
        assert agent.restore("kayak").text == "Owns a red kayak."
        assert "Mia" in agent.prompt("hello").persona


def test_its_backup_is_restored(cli, home, tmp_path):
    files = contents(RELEASED / "home")
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.write(RELEASED / "agentlife-backup.json", "agentlife-backup.json")
        for path, data in files.items():
            archive.writestr(path, data)
    assert cli("import", "backup", tmp_path / "backup.zip").exit_code == 0
    assert contents(home) == files
