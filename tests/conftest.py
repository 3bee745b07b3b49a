"""Every test gets a home, a DSH folder, a cache and a state folder of its own."""

import json
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
from click.testing import CliRunner

from agentlife import Agent
from agentlife.hosts.cli import cli as commands


class Clock:
    """Stands still until it is told otherwise."""

    def __init__(self):
        self.now = datetime(2026, 11, 3, 14, 5, tzinfo=timezone(timedelta(hours=8)))

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", 0) == 1314:
            pytest.skip("Windows makes symbolic links only in developer mode")
        raise


@pytest.fixture(autouse=True)
def own_machine(tmp_path_factory, monkeypatch):
    machine = tmp_path_factory.mktemp("machine")
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "DSH_HOME"):
        monkeypatch.setenv(name, str(machine / name.lower()))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(machine / "appdata"))
    monkeypatch.setenv("AGENTLIFE_EMBEDDINGS", "off")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("AGENTLIFE_HOME", raising=False)
    yield machine
    # The engine survives a bug in a feature, but a test must not.
    for faults in machine.rglob("step-faults.json"):
        assert not [
            fault for fault in json.loads(faults.read_bytes()).values() if fault["key"] == "agent.fault"
        ]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "家 home"


@pytest.fixture
def agent(home, clock):
    with Agent.open(home, now=clock) as opened:
        yield opened


@pytest.fixture
def write(home):
    """Save a file of the home as a person's editor would."""

    def save(path, content):
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return home / path

    return save


@pytest.fixture
def repo(tmp_path):
    """Make a git repository, which is a project."""

    def make(name):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
        return tmp_path / name

    return make


@pytest.fixture
def cli(home, clock, tmp_path):
    """Run a command in this process. The result has `exit_code`, `stdout` and `stderr`."""

    def run(*arguments, input=None):
        words = [str(word) for word in arguments]
        for option, value in (("--home", home), ("--now", clock().isoformat()), ("--cwd", tmp_path)):
            words += [] if option in words else [option, str(value)]
        return CliRunner().invoke(commands, words, input=input, catch_exceptions=False)

    return run


@pytest.fixture
def command():
    """The start of a real process's command line."""
    return [sys.executable, "-m", "agentlife"]
