import os
import sys

import pytest
import yaml
from support.site import Site

from agentlife import Agent, Host
from agentlife.features.feature import FeatureContext


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def start(home, clock, site, monkeypatch):
    """Open the home as one process would, with these settings under `life`, and the loopback site as its web."""
    opened = []

    def open_home(settings=None, *, at=home, web=None, **host):
        agent = Agent.open(at, now=clock, host=Host(**host))
        if settings is not None:
            (at / "config.yaml").write_text(yaml.safe_dump({"life": settings}))
        monkeypatch.setattr(FeatureContext, "web", web or site.web())
        opened.append(agent)
        return agent

    yield open_home
    for agent in opened:
        agent.close()


@pytest.fixture
def call():
    return lambda agent, name, session="chat", **arguments: agent.tools.call(name, arguments, session=session)


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """A program in place of the system's notifier. It gives the texts that were shown."""
    if sys.platform == "win32":
        pytest.skip("a script cannot stand in for PowerShell")
    folder, shown = tmp_path / "bin", tmp_path / "shown"
    folder.mkdir()
    shown.touch()
    for name in ("notify-send", "osascript"):
        (folder / name).write_text(
            f"#!/bin/sh\nfor last; do :; done\nprintf '%s\\n' \"$last\" >> '{shown}'\n"
        )
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: shown.read_text().splitlines()
