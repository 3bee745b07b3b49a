import json
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import click
import jsonschema
import pytest
from ruamel.yaml import YAML

from agentlife import Agent
from agentlife.engine.schemas import schemas
from agentlife.hosts.cli import cli
from agentlife.store.config.check import check
from agentlife.store.markdown.parse import parse

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def examples(language, pages=PAGES):
    fence = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        pytest.param(code, id=page.name) for page in pages for code in fence.findall(page.read_text("utf-8"))
    ]


def test_generated_files_are_current():
    for path, text in runpy.run_path(str(ROOT / "tools/generate.py"))["generated"]().items():
        assert (ROOT / path).read_text("utf-8") == text, "run python tools/generate.py"


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("code", examples("(?:sh|console)"))
def test_shell_examples_name_real_commands_and_options(code):
    for line in re.findall(r"^(?:\$ )?agentlife (.*)", code, re.MULTILINE):
        command, words = cli, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        assert {w for w in words if w.startswith("--")} <= {o for p in command.params for o in p.opts}, line
    assert all((ROOT / path).exists() for path in re.findall(r"tools/\w+\.py", code))


@pytest.mark.parametrize("code", examples("yaml"))
def test_settings_examples_are_valid(code):
    assert code.startswith("- ") or check(code).problems == []


@pytest.mark.parametrize("code", examples("markdown"))
def test_file_examples_are_read(code):
    page = parse("topics/example.md", code.encode())
    assert page.records and not page.problems


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_architecture_page_names_every_package_and_only_real_paths():
    package = ROOT / "agentlife"
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([\w/]+(?:/|\.py|\.mjs|\.toml))`", text)) - {"agentlife/"}
    assert [path for path in named if not ((package / path).exists() or (ROOT / path).exists())] == []
    assert {f"{file.parent.name}/" for file in package.glob("*/__init__.py")} <= named


def test_the_sample_home_is_sound(tmp_path):
    sample = shutil.copytree(ROOT / "sample_home", tmp_path / "home")
    jsonschema.validate(YAML(typ="safe").load(sample / "config.yaml"), schemas()["config"])
    jsonschema.validate(json.loads((sample / "state.json").read_bytes()), schemas()["state"])
    with Agent.open(sample) as agent:
        assert agent.problems(thorough=True) == [] and agent.profile()["city"] == ["Hangzhou"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("agentlife/lang/en/*.toml")), ids=lambda path: path.stem)
def test_both_languages_have_every_message(path):
    def flat(table, above=""):
        for key, value in table.items():
            yield from flat(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]

    english, chinese = (
        dict(flat(tomllib.loads((path.parents[1] / c / path.name).read_text("utf-8")))) for c in ("en", "zh")
    )
    assert {
        key for key, value in english.items() if isinstance(value, str) and value.endswith(".")
    } <= chinese.keys()
