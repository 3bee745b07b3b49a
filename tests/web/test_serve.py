"""`agentlife serve` as a real process."""

import json
import os
import socket
import subprocess
from contextlib import suppress

import httpx
import psutil
import pytest
from support.dsh import NEW_DSH, wait_for
from support.served import Served

from agentlife.hosting import find_home


@pytest.fixture
def served(home, write):
    write("core.md", "- Is allergic to peanuts.\n")
    with Served(home) as running:
        yield running


def test_only_the_holder_of_the_token_gets_in(served, home):
    with httpx.Client(base_url=served.origin, trust_env=False, timeout=60) as browser:
        for query in ("", "?route=memory", "?token=", "?token=wrong", "?token=%E9%94%99", "dsh"):
            refused = browser.get(query)
            assert refused.status_code == 401
            assert "peanuts" not in refused.text and "agentlife serve" in refused.text

        welcomed = browser.get(served.link)
        assert (welcomed.status_code, welcomed.headers["location"]) == (303, f"{served.origin}/")
        assert "httponly" in welcomed.headers["set-cookie"].lower()
        assert "samesite=strict" in welcomed.headers["set-cookie"].lower()
        assert "peanuts" in browser.get("?route=memory").text

        port = served.origin.rpartition(":")[2]
        cookie = {"cookie": welcomed.headers["set-cookie"].partition(";")[0]}
        foreign = [
            {"host": f"elsewhere.example:{port}"},
            {"host": "127.0.0.1:1"},
            {"origin": "https://elsewhere.example"},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
        ]
        for headers in foreign:
            assert browser.get("?route=memory", headers=cookie | headers).status_code == 403
            planted = browser.post("?route=remember", json={"text": "Planted."}, headers=cookie | headers)
            assert planted.status_code == 403
        assert browser.get("?route=memory", headers=cookie | {"host": f"localhost:{port}"}).status_code == 200
        assert browser.get("?route=remember&text=Planted.").status_code == 404
        assert browser.post("?route=remember", content=b" " * (3 << 20)).status_code == 413
        assert not (home / "inbox.md").exists()

    listening = [c.laddr.ip for c in served.server.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    token = served.link.partition("token=")[2].encode()
    assert not [path for path in home.rglob("*") if path.is_file() and token in path.read_bytes()]


def test_a_home_is_served_once_and_a_bookmark_outlives_a_restart(served, home, cli):
    port = served.origin.rpartition(":")[2]
    second = cli("serve", "--no-open", "--port", 0)
    assert second.exit_code == 1 and served.origin in second.stderr
    assert json.loads(cli("service", "status", "--json").stdout)["address"] == f"{served.origin}/"

    with httpx.Client(base_url=served.origin, trust_env=False, timeout=60) as browser:
        browser.get(served.link)
        assert served.stop()
        assert not json.loads(cli("service", "status", "--json").stdout)["running"]
        with Served(home, "--port", port):
            assert browser.get("").status_code == 200


def test_the_browser_is_started_with_a_link_that_works_once(served, cli, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert served.link in cli("serve").stdout
    [link] = wait_for(lambda: opened, "the browser")
    assert link != served.link
    assert [httpx.get(link, trust_env=False, timeout=60).status_code for _ in range(2)] == [303, 401]


def test_it_follows_a_home_that_moves(home, tmp_path, command):
    subprocess.run([*command, "remember", "Keeps bees."], check=True, cwd=tmp_path)
    old = find_home()
    with Served(None) as served, httpx.Client(base_url=served.origin, trust_env=False, timeout=60) as browser:
        browser.get(served.link)
        subprocess.run([*command, "home", home], check=True)
        browser.post("?route=remember", json={"text": "Rides a red bicycle."}).raise_for_status()
        assert "Keeps bees." in browser.get("?route=memory").text
    assert "bicycle" in (home / "inbox.md").read_text() and not (old / "inbox.md").exists()


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = cli("serve", "--no-open", "--port", other.getsockname()[1])
    assert result.exit_code == 1 and "--port" in result.stderr


def test_it_runs_the_clock(agent, home, clock):
    agent.remember("Bought 3 kettles for 89 yuan.")
    clock.advance(days=120)  # A reader on the old date would undo the fading, as the work of a wrong clock.
    with Served(home, "--now", clock().isoformat()):
        assert wait_for(lambda: agent.memories()[0].stage != "vivid", "the memory to fade")


@pytest.mark.skipif(not NEW_DSH, reason="DSH is not installed")
def test_dsh_web_is_kept_running_behind_one_address(home, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(NEW_DSH), prepend=os.pathsep)
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")
    with Served(home, "--with-dsh") as served, httpx.Client(trust_env=False, timeout=60) as browser:
        browser.get(served.link)

        def login_link():
            return browser.get(f"{served.origin}/dsh").headers.get("location")

        first = wait_for(login_link, "DSH")
        assert "set-cookie" in browser.get(first).headers
        for child in served.server.children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # A launcher takes its child along.
                child.kill()
        wait_for(lambda: login_link() not in (None, first), "DSH to be started again")
        children = served.server.children(recursive=True)
        assert served.stop()
        assert children and not psutil.wait_procs(children, 30)[1]
