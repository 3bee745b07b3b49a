"""`install`, `uninstall`, and what `doctor` says about them."""

import json
import sys
from datetime import UTC, timedelta

import pytest
from support.dsh import local_file, plugin_folder

from agentlife.hosting import dsh_folder, find_home

THEIRS = "\ufeff# 我的设置\r\n- id: spill\r\n  config: { dir: !!js dshHomePath('x') }  # keep".encode()


@pytest.fixture
def patch_file():
    dsh_folder().mkdir()
    return dsh_folder() / "cordis.patch.yml"


def problems(cli):
    return " ".join(problem["message"] for problem in json.loads(cli("doctor", "--json").stdout)["problems"])


def test_install_twice_then_uninstall_restores_the_settings_and_keeps_the_home(cli, home, patch_file):
    patch_file.write_bytes(THEIRS)
    assert cli("install").exit_code == 0
    once = patch_file.read_bytes()
    assert once.startswith(THEIRS)
    assert once.count(b"\n") == THEIRS.count(b"\n") + 1
    assert find_home() == home
    assert problems(cli) == ""
    cli("install")
    assert patch_file.read_bytes() == once

    assert "untouched" in cli("uninstall").stdout
    assert patch_file.read_bytes() == THEIRS
    assert not plugin_folder().exists()
    assert (home / "format.json").exists()
    assert "not installed" in cli("uninstall").stdout


def test_uninstall_leaves_a_list_that_dsh_can_start_on_and_keeps_queued_exchanges(cli, patch_file):
    cli("install")
    local_file("queue").mkdir(parents=True)
    (local_file("queue") / "1.json").write_text("{}")
    cli("uninstall")
    assert patch_file.read_text() == "[]\n"
    assert [path.name for path in plugin_folder().rglob("*.*")] == ["1.json"]


def test_install_mends_a_moved_python_and_keeps_the_rest_of_the_row(cli, patch_file, tmp_path):
    row = "- insert:\n  - id: agentlife\n    name: ./plugins/agentlife/plugin.mjs\n    config:\n"
    row += "      waitMs: 3000  # slow laptop\n      python: {}\n"
    patch_file.write_text(row.format(tmp_path / "gone"))
    assert "no longer exists" in problems(cli)
    assert "files are missing" in problems(cli)
    cli("install")
    assert patch_file.read_text() == row.format(json.dumps(sys.executable, ensure_ascii=False))
    patch_file.write_text("[]")
    assert "row is gone" in problems(cli)


def test_broken_settings_are_named_and_left_alone(cli, patch_file):
    patch_file.write_text("- id: a\n- id: [\n")
    result = cli("install")
    assert result.exit_code == 1
    assert "cordis.patch.yml:3" in result.stderr
    assert patch_file.read_text() == "- id: a\n- id: [\n"


def test_predecessors_are_noticed_and_switched_off_only_on_request(cli, patch_file):
    profile = dsh_folder() / "profiles" / "web"
    profile.mkdir(parents=True)
    bundles = ["@deepseek-ai/dsh-base", "dsh-agent-soul", "life-innovation", "dsh-plugin-life"]
    (profile / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": bundles}}}))
    (profile / "cordis.patch.yml").write_text("- id: dsh-plugin-life\n  disabled: true\n")
    patch_file.write_text("- insert:\n  - id: her\n    name: D:\\plugins\\dsh-her-memory\\index.js\n")

    for said in (cli("install").stdout, problems(cli)):
        assert all(name in said for name in ("dsh-her-memory", "dsh-agent-soul", "life-innovation"))
        assert "dsh-plugin-life" not in said
    cli("install", "--switch-off-old")
    assert problems(cli) == ""
    assert '{"id": "her", "disabled": true}' in patch_file.read_text()
    assert '{"id": "agent-soul", "disabled": true}' in (profile / "cordis.patch.yml").read_text()


def test_a_failure_stops_being_a_problem_once_it_is_long_mended(cli, clock):
    cli("install")
    local_file("failures.json").parent.mkdir()
    failed = clock().astimezone(UTC)
    local_file("failures.json").write_text(json.dumps([{"time": failed.isoformat(), "kind": "hung"}]))
    clock.advance(hours=1)
    assert "2026-11-03T14:05:00+08:00" in problems(cli)
    local_file("turn.json").write_text(json.dumps((failed + timedelta(minutes=1)).isoformat()))
    assert problems(cli) == ""
