"""`agentlife install --host` and `uninstall --host`, on settings as users have them."""

import json
import random
import shlex
import subprocess
import sys
import tomllib
from codecs import BOM_UTF8
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from agentlife.hosts.cli import cli as commands
from agentlife.hosts.hook_install import json_text

FILES = {
    "claude-code": (".claude/settings.json", ".claude.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "gemini": (".gemini/settings.json",),
}
JSON = """{
\t"note": "中文 // no comment", "cost": 1.50,
\t"hooks": {
\t\t"SessionEnd": [{"hooks": [{"type": "command", "command": "say bye"}]}]
\t},
\t"mcpServers": {"other": {"command": "other"}}
}
"""
COMMENTED = """// Mine.
{
  "hooks": { /* none yet */
    "enabled": true,
    "SessionEnd": [
      {"hooks": [{"type": "command", "command": "say bye"}]} // polite, "really"
    ]
  }
  // "mcpServers": {},
}"""
TOML = """# Mine.
model = 'm'  # 中文

[mcp_servers.other]
command = "other"

# Trusted.
[projects.'C:\\work']
trust_level = "trusted"
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    folder = tmp_path / "用户 x"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else json_text.parse)(path.read_text("utf-8-sig"))


def servers(path):
    return read(path).get("mcp_servers" if path.suffix == ".toml" else "mcpServers", {})


def handlers(path, event="SessionEnd"):
    return [handler for group in read(path)["hooks"][event] for handler in group["hooks"]]


def on_windows(monkeypatch, python):
    system = SimpleNamespace(platform="win32", executable=python)
    monkeypatch.setattr("agentlife.hosts.hook_install.entries.sys", system)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("host", "text"), [*((host, JSON) for host in FILES), ("gemini", COMMENTED)])
def test_installing_twice_adds_once_and_uninstall_gives_back_every_byte(
    cli, user, home, host, text, line_end
):
    texts = {name: (TOML if name.endswith("toml") else text).replace("\n", line_end) for name in FILES[host]}
    paths = [save(user / name, text) for name, text in texts.items()]
    before = [path.read_bytes() for path in paths]
    assert str(paths[-1]) in cli("install", "--host", host).stdout
    installed = [path.read_bytes() for path in paths]
    assert all(data.count(b"\n") == data.count(line_end.encode()) for data in installed)
    theirs, ours = handlers(paths[0])
    assert theirs["command"] == "say bye" and "agentlife" in str(ours)
    assert servers(paths[-1])["agentlife"]["args"][-3:] == ["mcp", "--home", str(home)]
    cli("install", "--host", host)
    assert [path.read_bytes() for path in paths] == installed
    assert "no longer" in cli("uninstall", "--host", host).stdout
    assert [path.read_bytes() for path in paths] == before
    assert "not installed" in cli("uninstall", "--host", host).stdout


@pytest.mark.parametrize(
    ("host", "variable", "names"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ["settings.json", ".claude.json"]),
        ("codex", "CODEX_HOME", ["hooks.json", "config.toml"]),
        ("gemini", "GEMINI_CLI_HOME", [".gemini/settings.json"]),
    ],
)
def test_the_hosts_variable_names_its_folder(cli, user, tmp_path, monkeypatch, host, variable, names):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    paths = [tmp_path / "moved" / name for name in names]
    cli("uninstall", "--host", host)
    assert not (tmp_path / "moved").exists()
    cli("install", "--host", host)
    assert handlers(paths[0]) and servers(paths[-1]) and not user.exists()
    cli("uninstall", "--host", host)
    assert not any(map(read, paths))


@pytest.mark.parametrize("host", FILES)
def test_a_link_stays_and_a_bom_too_where_the_host_reads_it(cli, user, tmp_path, host):
    for name in FILES[host]:
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).symlink_to(save(tmp_path / "dotfiles" / name, BOM_UTF8))
    assert cli("install", "--host", host).exit_code == 0
    for name in FILES[host]:
        data = (tmp_path / "dotfiles" / name).read_bytes()
        assert (user / name).is_symlink() and b"agentlife" in data
        assert data.startswith(BOM_UTF8) == (host == "claude-code" or name.endswith("toml"))


@pytest.mark.parametrize("verb", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", ".claude/settings.json", COMMENTED),
        ("claude-code", ".claude.json", '{"mcpServers": []}'),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "mcp_servers = 1"),
        ("codex", ".codex/hooks.json", '{"hooks": {"Stop": {}}}'),
        ("gemini", ".gemini/settings.json", '{"a": 1,}'),
        ("gemini", ".gemini/settings.json", '{"hooks": null}'),
        ("gemini", ".gemini/settings.json", "[]"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16")),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(cli, user, home, verb, host, name, text):
    before = save(user / name, text).read_bytes()
    result = cli(verb, "--host", host)
    assert result.exit_code == 1 and str(user / name) in result.stderr
    assert [path.read_bytes() for path in user.rglob("*") if path.is_file()] == [before]
    assert not home.exists()


def test_an_earlier_entry_is_renewed_in_place_and_the_users_own_line_is_left(cli, user):
    old = {"type": "command", "command": "'/old env/python' -P -m agentlife hook", "timeout": 9}
    other = {"type": "command", "command": "say bye"}
    own = {"type": "command", "command": "backup && agentlife hook"}
    hooks = {"SessionEnd": [{"hooks": [old, other]}], "Stop": [{"hooks": [own]}]}
    path = save(user / ".claude/settings.json", json.dumps({"hooks": hooks}))
    server = {"command": "agentlife", "args": ["mcp"], "env": {"A": "1"}}
    state = save(user / ".claude.json", json.dumps({"mcpServers": {"agentlife": server}}))
    cli("install", "--host", "claude-code")
    renewed, second = handlers(path)
    assert sys.executable in renewed["command"] and renewed["timeout"] == 9 and second == other
    assert handlers(path, "Stop") == [own]
    assert servers(state)["agentlife"]["command"] == sys.executable and servers(state)["agentlife"]["env"]
    cli("uninstall", "--host", "claude-code")
    assert read(path) == {"hooks": hooks | {"SessionEnd": [{"hooks": [other]}]}}


@pytest.mark.parametrize(
    "text",
    [
        "model = 'm'",
        "mcp_servers.agentlife.command = 'old'\nmcp_servers.agentlife.args = []\nmodel = 'm'\n",
        "[mcp_servers]\nagentlife.command = 'old'\nother.command = 'x'\n",
        "[mcp_servers.agentlife]\ncommand = 'old'\n[mcp_servers.agentlife.env]\nA = '1'\n# Keep.\n[tui]\n",
        "mcp_servers = {other = {command = 'x'}}\n",
        "mcp_servers.other.command = 'x'\nmodel = 'm'\n",
        "[mcp_servers]\nother = {command = 'x'}\nagentlife = {command = 'old'}\n",
        "[mcp_servers.a]\ncommand = 'x'\n[tui]\nb = 1\n[mcp_servers.c]\ncommand = 'x'\n",
        "[mcp_servers.agentlife]\ncommand = 'old'\n\n# Keep.\n[tui]\nb = 1\n"
        "[mcp_servers.agentlife.tools.recall]\napproval_mode = 'approve'\n# Keep.\n[mcp_servers.c]\nurl = 'x'\n",
        "[mcp_servers.\"agentlife\"] # old\ncommand = 'old'\n\n# Keep.\n[tui]\nb = 1\n",
    ],
)
def test_codex_servers_in_each_form_of_toml(cli, user, text):
    def rest():
        settings = read(path)
        others = {name: one for name, one in settings.pop("mcp_servers", {}).items() if name != "agentlife"}
        return settings, others, path.read_text("utf-8").count("# Keep.")

    path = save(user / ".codex/config.toml", text)
    before = rest()
    cli("install", "--host", "codex")
    assert servers(path)["agentlife"]["command"] == sys.executable and rest() == before
    cli("uninstall", "--host", "codex")
    assert "agentlife" not in servers(path) and rest() == before


def test_toml_that_only_looks_like_the_entry_is_not_touched(cli, user):
    text = 'notes = """\n[mcp_servers.agentlife]\n"""\n[mcp_servers.agentlife]\ncommand = "old"\n'
    path = save(user / ".codex/config.toml", text)
    assert "by hand" in cli("uninstall", "--host", "codex").stderr
    assert path.read_text() == text


def test_the_installed_command_answers_and_follows_a_home_that_was_not_named(user, tmp_path):
    CliRunner().invoke(commands, ["install", "--host", "claude-code"], catch_exceptions=False)
    CliRunner().invoke(commands, ["home", str(tmp_path / "moved")], catch_exceptions=False)
    save(tmp_path / "moved/core.md", "- Owns a green kayak.\n")
    (entry,) = handlers(user / ".claude/settings.json", "UserPromptSubmit")
    command = [entry["command"], *entry["args"]] if "args" in entry else shlex.split(entry["command"])
    event = b'{"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "hi"}'
    assert b"green kayak" in subprocess.run(command, input=event, capture_output=True, check=True).stdout


@pytest.mark.parametrize("host", FILES)
def test_on_windows_paths_stay_text(cli, user, home, monkeypatch, host):
    python = "C:\\Users\\张 O'Neil’s $x\\python.exe"
    on_windows(monkeypatch, python)
    cli("install", "--host", host)
    cli("install", "--host", host)
    (entry,) = handlers(user / FILES[host][0])
    quoted = f"& 'C:\\Users\\张 O''Neil’’s $x\\python.exe' -P -m agentlife hook --home '{home}'"
    assert entry["command"] == (python if host == "claude-code" else quoted)
    assert servers(user / FILES[host][-1])["agentlife"]["command"] == python
    cli("uninstall", "--host", host)
    assert read(user / FILES[host][0]) == {}


def test_a_splice_changes_one_value_and_keeps_every_comment():
    chance = random.Random(1)

    def gap():
        return chance.choice(["", " ", "\n", "\r\n\t", ' // keep, "}\n', "/* keep ] */"])

    for _ in range(1000):
        values = chance.choices([1, "a//b", '\\"/*', [], {"x": [None]}], k=chance.randrange(4))
        items = ",".join(gap() + json.dumps(value) + gap() for value in values) or gap()
        text = f'{gap()}{{{gap()}"list"{gap()}:{gap()}[{items}]{gap()}}}{gap()}'
        at = chance.randrange(len(values) + 1)
        put = json_text.put(text, ("list", at), {"new": "值"})
        assert json_text.parse(put) == {"list": [*values[:at], {"new": "值"}, *values[at + 1 :]]}
        removed = json_text.remove(put, ("list", at))
        assert json_text.parse(removed) == {"list": values[:at] + values[at + 1 :]}
        assert text.count("keep") == put.count("keep") == removed.count("keep")
