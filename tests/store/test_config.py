import re
import subprocess
from operator import attrgetter

import pytest

from agentlife import Agent


def messages(agent):
    return "\n".join(problem["message"] for problem in agent.status()["problems"])


def test_settings_as_people_type_them(agent, write):
    write(
        "config.yaml",
        "\ufeffLanguage: zh-CN\r\nprivacy:\r\n  keep-phone-numbers: Yes\r\npersona:\r\n  agent_name: 007\r\n",
    )
    assert messages(agent) == ""
    settings = agent.home.settings
    assert (settings.language, settings.privacy.keep_phone_numbers, settings.persona.agent_name) == (
        "zh",
        True,
        "007",
    )


def test_faults_are_named_and_cost_only_themselves(agent, write):
    write("config.yaml", "persona:\n  agent_nme: Mo\n  user_title: Ann\n  mode: pile\nembedings: x\n")
    assert "config.yaml:2: there is no setting persona.agent_nme. Did you mean agent_name?" in messages(agent)
    assert "config.yaml:4: persona.mode" in messages(agent)
    assert "Did you mean search.embeddings?" in messages(agent)
    assert agent.home.settings.persona.user_title == "Ann"


@pytest.mark.parametrize("seen_before", [True, False])
@pytest.mark.parametrize(
    "broken",
    [
        b"spaces:\n  work: [client]\nprompt: [\n",
        b"spaces:\n  work: [client\n",
        b"space:\n  work: [client]\n",
        b"spaces: [client]\n",
        b"spaces:\n  work client\n",
        b"spaces\n  work: [client]\n",
        b"spaces:\n  work: other, client\n",
        b"spaces:\nwork: [client]\n",
    ],
)
def test_a_broken_config_keeps_a_space_apart(home, write, repo, broken, seen_before):
    client = repo("client")
    if seen_before:
        write("config.yaml", "spaces:\n  work: [client]\n")
        Agent.open(home).close()
    config = write("config.yaml", broken)
    write("core.md", "- Has a private kayak.\n")
    with Agent.open(home) as agent:
        agent.remember("The merger closes soon.", cwd=client)
        assert "kayak" not in agent.prompt("kayak?", cwd=client).block
        assert not agent.recall("merger")
        assert "config.yaml:" in messages(agent)
    assert config.read_bytes() == broken


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("language：zh\n", "language", "zh"),
        ("persona：\n\u3000agent_name：“小满”  # 名字: 可改\n", "persona.agent_name", "小满"),
        ("prompt:\n  budget:900\n", "prompt.budget", 900),
        ("prompt: {budget:９００}\n", "prompt.budget", 900),
        ("prompt.budget: 700\n", "prompt.budget", 700),
        ("life:\n\treading.enabled: ON\n", "life.reading.enabled", True),
        ("persona:\n  mode: stack\n     agent_name: Mo\n user_title: Ann\n", "persona.user_title", "Ann"),
        ("model: off\nmodel:\n  calls_per_day: 5\n", "model.enabled", False),
        ("model:\n  url:http://localhost:1/v1\n", "model.url", "http://localhost:1/v1"),
        ("model.key_env: $MY_KEY\n", "model.key_env", "MY_KEY"),
        ('ignored: ["C:\\new\\temp\\", "D:\\\\a"]\n', "ignored", ["C:\\new\\temp\\", "D:\\a"]),
        ('projects:\n  app: "C:\\Users\\me"\n', "projects", {"app": "C:\\Users\\me"}),
        ("ignored:\n  -a\n  C:\\b c\n  • 群\n", "ignored", ["a", "C:\\b c", "群"]),
        ("```yaml\nlanguage: zh\n```\n", "language", "zh"),
        ("persona:\n  agent_name:\n    Mo\n    Li\n", "persona.agent_name", "Mo Li"),
        ("ignored: [甲，乙]\n", "ignored", ["甲", "乙"]),
        ("ignored: |\n  a\n  b\n", "ignored", ["a", "b"]),
        ("life.reading.subjects: tea\n", "life.reading.subjects", ["tea"]),
        ("spaces:\n  a: &same [x]\n  b: *same\n", "spaces", {"a": ["x"], "b": ["x"]}),
        ("mood: &o {enabled: false}\ngoals:\n  <<: *o\n", "goals.enabled", False),
        ("mood: &o {enabled: false}\ngoals:\n  enabled: true\n  <<: [*o]\n", "goals.enabled", True),
        ('---\n{\n  "prompt": {"budget": 5}\n}\n', "prompt.budget", 5),
    ],
)
def test_what_is_beyond_doubt_is_read_as_meant(agent, write, text, name, value):
    write("config.yaml", text)
    assert (messages(agent), attrgetter(name)(agent.home.settings)) == ("", value)


@pytest.mark.parametrize(
    ("wrong", "line", "cure"),
    [
        ("persona:\n  agent_name Mira\n  mode: stack", 2, "agent_name: Mira"),
        ("persona\n  agent_name: Mira", 1, "“persona:”"),
        ("life:\n  reading\n    enabled: true", 2, "“reading:”"),
        ("# model:\n  enabled: false", 2, "under the section"),
        ("mood:\n  floor = 3", 2, "floor: 50"),
        ('persona:\n  agent_name: "Mira\n  mode: "stack"', 2, "quote"),
        ("ignored: [a, b", 1, "bracket"),
        ('ignored: [\n  a,\n  "b,\n  c\n]', 3, "quote"),
        ("ignored: a, b", 1, "one entry a line"),
        ('ignored: "~/a ~/b"', 1, "one entry a line"),
        ("ignored:\n  - *.tmp", 2, "single quotes"),
        ('projects:\n  a: "code\\app"', 2, "single ones"),
        ("mood:\n  floor: 3\n  floor: 4", 3, "already set on line 3"),
        ("model: off\nmodel.enabled: true", 2, "already set on line 2"),
        ("life:\n  reading:\n  enabled: true", 3, "life.reading.enabled"),
        ("spaces:\nclients: [a]", 2, "two spaces"),
        ("life.night: 11pm-8am", 1, "23:00-08:00"),
        ("language: fr", 1, "en, zh"),
        ("mood:\n  floor: 99", 2, "from 0 to 60"),
        ("spaces: work", 1, "work: [~/work, shop]"),
        ("model:\n  jobs:\n    dairy: x", 3, "diary"),
    ],
)
def test_the_wrong_line_is_named_with_a_cure_and_costs_no_other(agent, write, wrong, line, cure):
    write("config.yaml", f"persona.user_title: Ann\n{wrong}\nprompt:\n  budget: 900\n")
    [message] = [said for said in messages(agent).splitlines() if re.match(r"config.yaml:\d", said)]
    assert message.startswith(f"config.yaml:{line + 1}: ") and cure in message
    assert (agent.home.settings.persona.user_title, agent.home.settings.prompt.budget) == ("Ann", 900)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_setting_has_a_plain_message_whose_example_is_right(agent, write, language):
    for name in agent.home.language.data("web_settings").keys() - {"language"}:
        write("config.yaml", f"language: {language}\n{name}: [[x]]\n")
        message = messages(agent).splitlines()[0]
        assert message.startswith(f"config.yaml:2: {name} ") and not re.search(r"[{^`]|: ”", message)
        assert bool(re.search("[一-鿿]", message)) == (language == "zh")
        if example := re.search("“(.*)”", message):
            gap = "\n  " if ": " in example[1] else " "
            write("config.yaml", f"{name}:{gap}{example[1]}")
            assert "config.yaml:" not in messages(agent)


BAD_SWITCHES = [
    "model:\n  enabled: flase\n",
    "model:\n  enabled:\n",
    "model:\n  enabled false\n",
    "model:\n  enabeld: false\n",
    "model:\nenabled: false\n",
    "model:\n  enabled: 'false\n",
    "model: {enabled: false\n",
    "model: of\n",
    "modle: off\n",
    "mode: off\n",
    "model off\n",
    "<<<<<<< ours\nmodel: off\n=======\nmodel: on\n>>>>>>> theirs\n",
    "%%% ???\n",
    "# 关\nmodel: off\n".encode("gbk"),
    "model: off\n".encode("utf-16"),
]


@pytest.mark.parametrize("before", [None, "model: off\n", "model: on\n"])
@pytest.mark.parametrize("bad", BAD_SWITCHES)
def test_a_bad_switch_keeps_its_last_value_or_else_is_off(home, write, before, bad):
    if before:
        write("config.yaml", before)
        Agent.open(home).close()
    write("config.yaml", bad)
    for _ in range(2):
        with Agent.open(home) as agent:
            assert agent.home.settings.model.enabled == (before == "model: on\n")
            assert ("these are off" in messages(agent)) == (not before)


@pytest.mark.parametrize(
    ("bad", "name", "value"),
    [
        ("model: {url: localhost:11434}", "model.enabled", False),
        ("model: {calls_per_day: none}", "model.calls_per_day", 0),
        ("learning: off", "learning.rules", False),
        ("backup: {keep: all}", "backup.enabled", False),
        ("embedings: off", "search.embeddings", "off"),
        ("model: {timeout: long}", "model.enabled", True),
    ],
)
def test_without_a_last_value_nothing_is_done_on_a_guess(agent, write, bad, name, value):
    write("config.yaml", bad)
    assert "config.yaml:1" in messages(agent) and attrgetter(name)(agent.home.settings) == value


def test_the_last_good_value_outlives_the_process(home, write, command):
    for budget in ("777", "lots"):
        write("config.yaml", f"prompt:\n  budget: {budget}\n")
        run = subprocess.run(
            [*command, "prompt", "hi", "--explain", "--home", home], capture_output=True, check=True
        )
        assert b"777" in run.stdout + run.stderr


def test_a_title_or_an_unknown_name_switches_nothing_off_or_on(agent, write):
    write("config.yaml", "My home settings\nlanguage: en\ntelemetry: false\n")
    assert "config.yaml:3" in messages(agent) and agent.home.settings.model.enabled
    for text in ("model: off", "llm: off"):
        write("config.yaml", text)
        agent.status()
    assert not agent.home.settings.model.enabled


@pytest.mark.parametrize(
    "bad",
    [
        "# model:\n  enabled: false\n",
        "language: en\n  enabled: false\n",
        "model:\n  disabled: true\n",
        "mood:\n  floor: 3\n#ignored:\n  - group\n",
    ],
)
def test_what_was_off_stays_off_beside_a_wrong_line_until_the_file_says_otherwise(home, write, bad):
    def read(text):
        write("config.yaml", text)
        with Agent.open(home) as agent:
            names = ("model.enabled", "diary.enabled", "search.embeddings", "ignored", "fading.enabled")
            return attrgetter(*names)(agent.home.settings)

    off = read("model: off\ndiary: off\nsearch.embeddings: off\nignored: [group]\n")
    assert read(bad) == read(bad) == off == (False, False, "off", ["group"], True)
    assert read(f"{bad}diary: on\n")[:2] == (False, True)
    assert read("language: en\n")[:2] == (True, True)


def test_a_value_typed_beside_a_fault_is_kept_too(home, write):
    for text in ("mood: ?\nprompt: {budget: 7}", "mood: ?\nprompt: {budget: x}"):
        write("config.yaml", text)
        with Agent.open(home) as agent:
            assert agent.home.settings.prompt.budget == 7


def test_a_bad_value_does_not_bring_back_a_switch_of_a_deleted_file(agent, write):
    for text in ("life.reading: on", "", "life.reading: of"):
        write("config.yaml", text)
        agent.status()
    assert not agent.home.settings.life.reading.enabled


@pytest.mark.parametrize(
    "bad",
    [
        "ignored: [other, group\n",
        "ignored: other, group\n",
        "ignored group\n",
        "ignore:\n  - group\n",
        "忽略: [group]\n",
        'ignored:\n  - other\n  - "group\n',
        "ignored: [group]\nignored: [other]\n",
        "ignored: [group]\n".encode("utf-16"),
    ],
)
def test_a_folder_in_a_broken_ignored_list_is_not_logged(home, write, repo, bad):
    write("config.yaml", bad)
    with Agent.open(home) as agent:
        agent.observe("The party is a surprise.", "Understood.", session="s", cwd=repo("group"))
        assert "config.yaml:" in messages(agent)
    assert not [file for file in home.rglob("*.md") if "surprise" in file.read_text("utf-8")]


@pytest.mark.parametrize(
    "line", ["model.key_env: {}", "model.key_env {}", "model.api_key: {}", "model.url: {}", "{}", "{}: x"]
)
def test_a_key_in_the_file_is_neither_echoed_nor_copied(agent, write, own_machine, line):
    key = "sk-" + "4f9Ab2Cd7e" * 4
    write("config.yaml", line.format(key))
    assert "config.yaml:1" in messages(agent) and key[:9] not in str(agent.status())
    assert not [f for f in own_machine.rglob("*") if f.is_file() and key.encode() in f.read_bytes()]


def test_wording_can_be_overridden_and_a_broken_override_is_named(agent, write):
    write("lang/en/prompt.toml", '\ufefftoday = "It is {date}."')
    assert "It is 2026-11-03." in agent.prompt("hi").block
    write("lang/en/prompt.toml", "today = [1]")
    assert "Today is" in agent.prompt("hi").block
    assert "lang/en/prompt.toml" in messages(agent)


@pytest.mark.parametrize("path", ["lang/EN/Prompt.TOML", "Lang/en-US/prompt.toml"])
def test_an_override_is_found_as_people_name_it(agent, write, path):
    write(path, '\r\n# mine\r\nToday = "It is {date}."\r\nweekdays = [1]\r\n')
    assert "It is 2026-11-03." in agent.prompt("hi").block
    assert f"{path}: weekdays is ignored" in messages(agent)


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("lang/rules.toml", "", "because of its name"),
        ("lang/en/rules.toml.txt", "", "because of its name"),
        ("lang/en/rule.toml", "", "because of its name"),
        ("lang/en/rules.toml", 'pets = "axolotl"', "pets is ignored"),
        ("lang/zh/rules.toml", '[words]\npets = "蝾螈"'.encode("gbk"), "not UTF-8"),
        ("lang/zh/diary.toml", "\n\nopen = “quote”", "line 3"),
    ],
)
def test_an_override_without_effect_is_named_before_anything_needs_it(agent, write, path, content, cause):
    write(path, content)
    assert path in messages(agent) and cause in messages(agent)


def test_lists_cut_short_or_with_odd_words_cost_no_prompt(agent, write):
    write("lang/en/prompt.toml", 'weekdays = ["Mo"]')
    write("lang/en/dates.toml", 'at = [""]\ncompounds = ["", "(a"]')
    assert "Tuesday" in agent.prompt("What did I do last Friday?").block
