"""What `service` writes and runs. The system's own service manager is never called."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.service_variables import WITH_PASSWORD


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """Notes its arguments, and is the only program on the PATH."""
    if sys.platform != "linux":
        pytest.skip("stands in for systemctl")
    program = tmp_path / "bin" / "systemctl"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$@" >> "$0.calls"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    return program


def test_install_status_and_uninstall(cli, home, systemctl, own_machine, monkeypatch):
    monkeypatch.setenv("AGENTLIFE_API_KEY", "not-for-the-unit")
    unit = Path(json.loads(cli("service", "install", "--port", 9001, "--json").stdout)["file"])
    assert unit.parent == own_machine / "xdg_config_home" / "systemd" / "user"
    assert f'"serve" "--no-open" "--quiet" "--home" "{home}" "--port" "9001"' in unit.read_text()
    assert f"DSH_HOME={own_machine}" in unit.read_text() and "not-for-the-unit" not in unit.read_text()
    status = json.loads(cli("service", "status", "--json").stdout)
    assert (status["installed"], status["running"]) == (True, False)

    assert json.loads(cli("service", "uninstall", "--json").stdout) == {"removed": True}
    assert json.loads(cli("service", "uninstall", "--json").stdout) == {"removed": False}
    assert not unit.exists() and home.exists()
    assert systemctl.with_suffix(".calls").read_text().splitlines() == [
        "--user daemon-reload",
        f"--user enable --now {unit.name}",
        f"--user disable --now {unit.name}",
    ]


def test_a_refused_service_leaves_nothing(cli, systemctl, own_machine):
    systemctl.write_text("#!/bin/sh\necho 'Failed to connect to bus' >&2\nexit 1\n")
    result = cli("service", "install")
    assert result.exit_code == 1 and "Failed to connect to bus" in result.stderr
    assert not list(own_machine.rglob("*.service"))


def test_a_unit_keeps_folders_and_proxies_but_no_password(cli, systemctl, variables, own_machine):
    unit = Path(json.loads(cli("service", "install", "--json").stdout)["file"]).read_text()
    assert '"HF_HUB_CACHE=/tmp/我的 \\"home\\" 100%% $HOME & <more>"' in unit
    assert f'"XDG_DATA_HOME={own_machine}' in unit and '"https_proxy=http://proxy.example:7890"' in unit
    assert "lin:pa" not in unit and "not-for-the-unit" not in unit
    (private,) = own_machine.rglob("*-environment.json")
    assert f'"--environment" "{private}"' in unit and private.stat().st_mode & 0o077 == 0
    assert json.loads(private.read_text())["ALL_PROXY"] == WITH_PASSWORD
    cli("service", "uninstall")
    assert not private.exists()


def test_serve_takes_its_variables_from_the_private_file(command, tmp_path):
    file = tmp_path / "environment.json"
    file.write_text(json.dumps({"AGENTLIFE_HOME": str(tmp_path / "named there")}))
    serve = [*command, "serve", "--environment", file, "--no-open", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert "named there" in server.stdout.readline()
        finally:
            server.kill()
