"""The text of the service's file on each system."""

import plistlib
import sys
from xml.etree import ElementTree

import pytest
from support.service_variables import AWKWARD, KEPT, WITH_PASSWORD

from agentlife.hosts.service import service_for


def test_a_unit_keeps_an_awkward_path_as_text():
    unit = service_for("agentlife", ["--home", AWKWARD], "linux").content.decode()
    assert '"--home" "/tmp/我的 \\"home\\" 100%% $$HOME & <more>"\n' in unit


@pytest.mark.skipif(sys.platform == "win32", reason="needs a user id")
def test_launchd_gets_each_word_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    service = service_for("agentlife", ["--home", AWKWARD], "darwin")
    job = plistlib.loads(service.content)
    assert service.file == tmp_path / "Library/LaunchAgents/agentlife.plist"
    assert job["ProgramArguments"][-2:] == ["--home", AWKWARD] and job["RunAtLoad"]


def test_a_windows_task_is_the_users_own(monkeypatch):
    monkeypatch.setenv("USERDOMAIN", "DESK")
    monkeypatch.setenv("LOGNAME", "林悦")
    task = ElementTree.fromstring(service_for("agentlife", ["--home", r"C:\我的 & home"], "win32").content)
    assert task.findtext(".//{*}LogonTrigger/{*}UserId") == "DESK\\林悦"
    assert task.findtext(".//{*}RunLevel") == "LeastPrivilege"
    assert task.findtext(".//{*}Arguments").endswith(r'--home "C:\我的 & home"')


@pytest.mark.skipif(sys.platform == "win32", reason="needs a user id")
def test_launchd_and_windows_keep_them_too(variables):
    mac, windows = (service_for("agentlife", [], platform) for platform in ("darwin", "win32"))
    assert KEPT.items() <= plistlib.loads(mac.content)["EnvironmentVariables"].items()
    assert mac.private_environment["ALL_PROXY"] == WITH_PASSWORD and b"lin:pa" not in mac.content
    assert (KEPT | {"ALL_PROXY": WITH_PASSWORD}).items() <= windows.private_environment.items()
    assert "HF_TOKEN" not in windows.private_environment and "--environment" in windows.content.decode(
        "utf-16"
    )
