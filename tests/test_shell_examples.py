"""Runs the commands of each page in order, as a user who has the predecessors' data and has talked once."""

import re
import shlex
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import pytest
from support.dsh import NEW_DSH, DshModel, Sandbox, SdkDsh
from support.served import Served

from agentlife import Agent
from agentlife.hosting import dsh_folder

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests/legacy"
FENCE = re.compile(r"^```(?:sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?((?:agentlife|git) .*)", re.MULTILINE)
PAGES = [
    page
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
    if COMMAND.search("".join(FENCE.findall(page.read_text("utf-8"))))
]
# They need the model hub or the system's service manager. Their own tests stand in for those.
NOT_RUN = re.compile(r"agentlife (model (\S+/\S+|FOLDER)|service (un)?install)")


@pytest.fixture
def placeholders(page, tmp_path, tmp_path_factory, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("DSH_HOME", str(tmp_path / ".dsh"))
    shutil.copytree(SAMPLES / "her-memory", dsh_folder() / "memory")
    if "agentlife import dsh" in page.read_text("utf-8"):
        with (
            DshModel() as model,
            SdkDsh(box := Sandbox(tmp_path_factory.mktemp("dsh"), model, NEW_DSH)) as dsh,
        ):
            dsh.say("I live in Leeds.", replies=["Noted."])
        shutil.copytree(box.dsh_home / "sessions", dsh_folder() / "sessions")
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "remote"], check=True)
    yesterday = datetime.now().astimezone() - timedelta(days=1)
    with Agent.open(now=lambda: yesterday) as agent:
        agent.observe("I took the ferry to Zhoushan with my sister today.", "How was the crossing?")
    return {
        "URL": tmp_path / "remote",
        "~/.dsh/agentlife": agent.home.root,
        "D:/life-innovation-home": shutil.copytree(SAMPLES / "life-innovation", tmp_path / "old"),
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_they_run(page, placeholders, command, tmp_path):
    for code in FENCE.findall(page.read_text("utf-8")):
        _, *steps = COMMAND.split(code)
        for line, below in zip(steps[::2], steps[1::2], strict=True):
            if NOT_RUN.match(line):
                continue
            program, *words = (placeholders.get(word, word) for word in shlex.split(line, comments=True))
            arguments = [*(command if program == "agentlife" else [program]), *words]
            if words[0] == "serve":
                with Served(None, *words[1:]) as served:  # On a free port, and without opening a browser.
                    assert httpx.get(served.link, trust_env=False, timeout=60).status_code == 303
                continue
            shown = subprocess.check_output(arguments, cwd=tmp_path, input="", encoding="utf-8")
            if page.parent == ROOT and code.startswith("$"):
                assert all(part.strip() in shown for row in below.splitlines() for part in row.split("…")), (
                    shown
                )
