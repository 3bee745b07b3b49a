"""What the commands print, read as a user reads it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from agentlife import AgentlifeError
from agentlife.results.home import SetupAnswers


def test_status_doctor_and_list_are_all_chinese(agent, cli, clock, write):
    write("config.yaml", "language: zh\n")
    agent.observe("我喜欢吃香菜。", "好的。")
    clock.advance(days=120)
    agent.tick()
    shown = "".join(cli(*words).stdout for words in (["status"], ["doctor"], ["list"], ["why", "香菜"]))
    assert "记忆：1 条" in shown and "(模糊)" in shown
    words = set(re.findall(r"\b[a-z]{3,}\b", re.sub(r"(?m)[/\\].*|\S+\.md|[0-9a-f]{12}", "", shown)))
    assert words <= {"agentlife", "install", "log", "archive"}


def test_init_offers_to_import_what_it_finds(cli):
    (sign := Path(os.environ["DSH_HOME"], "memory", "_shared")).parent.mkdir(parents=True)
    sign.touch()
    assert "agentlife import her-memory" in cli("init").stdout
    assert "agentlife import" not in cli("init").stdout


def test_help_is_whole_and_in_the_language_of_the_system(command):
    def shown(language, *words):
        environment = os.environ | {"LC_ALL": language}
        return subprocess.run(
            [*command, *words], env=environment, capture_output=True, encoding="utf-8"
        ).stdout

    assert "..." not in shown("en_GB.UTF-8", "--help").partition("Commands:")[2]
    assert "搜索记忆" in shown("zh_CN.UTF-8", "--help")
    assert "时区" in shown("zh_CN.UTF-8", "import", "dsh", "-h")


def test_a_mistyped_command_gets_a_suggestion(cli):
    result = cli("stauts")
    assert result.exit_code == 2 and "Did you mean status?" in result.stderr


@pytest.mark.parametrize("since", ["yesterday", "昨天", "1d", "2026/11/5", "2026-11-05 09:00"])
def test_a_day_is_typed_alike_in_every_command(agent, cli, clock, since):
    agent.remember("Owns a red kayak.")
    clock.advance(days=2)
    agent.remember("Owns a blue kayak.")
    clock.advance(days=1)
    for words in (["diff"], ["recall", "kayak"]):
        found = json.loads(cli(*words, "--since", since, "--json").stdout)
        assert [one["text"] for one in found] == ["Owns a blue kayak."]
    assert "2026-11-05" in cli("diary", since).stdout


def test_no_starter_persona_is_stacked_on_one_in_dshs_folder(agent):
    (folder := Path(os.environ["DSH_HOME"])).mkdir(exist_ok=True)
    (folder / "AGENT.md").write_text("You are a gruff librarian.")
    agent.home.set_up(SetupAnswers(language="en", style="companion"))
    assert agent.prompt("hi").persona == "You are a gruff librarian."


def test_forget_takes_whole_words_only(agent):
    agent.remember("The staging server listens on port 8443.")
    agent.remember("Wears size 44 shoes.")
    agent.remember("车停在B2层。")
    assert "shoes" in agent.forget("44").text and "B2" in agent.forget("层").text


def test_the_recall_tool_names_the_kinds_that_it_knows(agent):
    with pytest.raises(AgentlifeError) as refusal:
        agent.tools.call("recall", {"query": "run", "kind": "memories"})
    assert "memory, instruction, turn" in agent.home.language.explain(refusal.value)
