import itertools
import json
import random
import re

import msgspec
import pytest
from ruamel.yaml import YAML

from agentlife import AgentlifeError


@pytest.mark.parametrize(
    ("before", "name", "value", "after"),
    [
        ("", "prompt.budget", 900, "prompt:\n  budget: 900\n"),
        (
            "# a\r\nprompt:\r\n    budget:   12  # b\r\n",
            "prompt.budget",
            "9",
            "# a\r\nprompt:\r\n    budget:   9  # b\r\n",
        ),
        ("prompt:  # a\nlanguage: en", "prompt.budget", 9, "prompt:  # a\n  budget: 9\nlanguage: en"),
        ("\ufefflanguage: en # x", "prompt.budget", 9, "\ufefflanguage: en # x\nprompt:\n  budget: 9"),
        ("prompt: {budget: 1}\n", "prompt.budget", 9, "prompt: {budget: 9}\n"),
        ("prompt.budget: 700 # a\n", "prompt.budget", 9, "prompt.budget: 9 # a\n"),
        ("language：zh\n", "language", "en", "language：en\n"),
        ("mood:\n  enabled: flase # a\n", "mood.enabled", "no", "mood:\n  enabled: false # a\n"),
        ("model: off # a\n", "model.calls_per_day", 5, "model: {enabled: off, calls_per_day: 5} # a\n"),
        ("model: off\n", "model.enabled", True, "model: true\n"),
        ("model:\n  name: m # a\n", "model", False, "model:\n  name: m # a\n  enabled: false\n"),
        (
            "projects:\n  # a\n  x: ~/x # b\n",
            "projects",
            {"x": "~/x", "y": "C:\\y"},
            "projects:\n  # a\n  x: ~/x # b\n  y: 'C:\\y'\n",
        ),
        (
            "projects:\n  x: ~/x # a\n  y: ~/y\n  z: ~/z\n",
            "projects",
            {"z": "~/z"},
            "projects:\n  # a\n  z: ~/z\n",
        ),
        ("projects.x: a\nprojects.y: b\n", "projects", {"y": "c"}, "projects.y: c\n"),
        ("ignored:\n- a # x\n- b\n", "ignored", "c\r\na", "ignored:\n- c\n- a # x\n"),
        ("ignored: [a, b, c] # x\n", "ignored", ["b"], "ignored: [b] # x\n"),
        ("ignored: a\n", "ignored", ["a", "b"], "ignored: [a, b]\n"),
        ("ignored: &x [a]\n", "language", "en", "ignored: &x [a]\nlanguage: en\n"),
    ],
)
def test_saving_a_setting_keeps_the_rest(agent, write, before, name, value, after):
    config = write("config.yaml", before)
    agent.set(name, value)
    assert config.read_bytes().decode() == after


def test_a_saved_name_stays_text(agent, write):
    write("config.yaml", "persona:\n  mode: stack\n\n# next\nlanguage: en\n")
    for name in ("a: b\nspaces: x", "#1", "no", "小满", "", "[x", "null", "“x”", "a\u2028b", "\\(^o^)/'"):
        agent.set("persona.agent_name", name)
        assert (agent.home.settings.persona.agent_name, agent.status()["problems"]) == (name, [])


@pytest.mark.parametrize(
    ("text", "name", "value", "cause"),
    [
        ("\nlanguage: [", "prompt.budget", 5, "config.yaml:2"),
        ("", "prompt.budget", -1, "0 or more"),
        ("", "prompt.budget", True, "whole number"),
        ("", "prompt.budgt", 5, "Did you mean budget"),
        ("", "mood.enabled", "maybe", "true or false"),
        ("", "ignored", "a, b", "one entry a line"),
        ("", "ignored", {"a": "b"}, "one entry a line"),
        ("", "projects", "~/a", "garden: ~/notes/garden"),
        ("", "model", 7, "true or false"),
        ("learning: off\n", "learning.threshold", 5, "editor"),
        ("ignored: &x [a] # mine\n", "ignored", ["b"], "editor"),
    ],
)
def test_a_bad_file_or_value_is_not_saved(agent, write, text, name, value, cause):
    config = write("config.yaml", text)
    with pytest.raises(AgentlifeError, match=cause):
        agent.set(name, value)
    assert config.read_text() == text


KEY = "4f9Ab2Cd7e" * 4


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("model.key_env", key) for key in (f"sk-{KEY}", f"gsk_{KEY}", "a0b1" * 8, "sk_4f9Ab2Cd7e")),
        ("model", {"key_env": f"sk-{KEY}"}),
        ("model.name", f"sk-{KEY}"),
        ("model.api_key", f"sk-{KEY}"),
        ("model.url", f"https://example.org/v1?key={KEY}"),
        ("life.notify.webhook", f"$sk-{KEY}"),
        ("life.notify.webhook", f"https://example.org/send?access_token={KEY}"),
    ],
)
def test_a_key_is_refused_and_not_echoed(agent, home, name, value):
    with pytest.raises(AgentlifeError) as refusal:
        agent.set(name, value)
    assert not re.search("4f9A|a0b1", str(refusal.value)) and not (home / "config.yaml").exists()


WORDS = [
    "a",
    "b",
    "no",
    "12",
    "my garden",
    "群聊",
    "~/x",
    "C:\\new\\t",
    "x #1",
    "a: b",
    "[x",
    "it's",
    'q"',
    "x,y",
    "-",
]


def some(dice):
    return dice.sample(WORDS, dice.randrange(4))


VALUES = {
    "ignored": some,
    "spaces": lambda dice: {word: some(dice) for word in some(dice)},
    "projects": lambda dice: {word: dice.choice(WORDS) for word in some(dice)},
    "persona.agent_name": lambda dice: dice.choice(WORDS),
    "persona.budget": lambda dice: dice.randrange(999),
    "life.reading.enabled": lambda dice: dice.random() < 0.5,
    "life.reading.subjects": some,
    "life.reading.weights": lambda dice: {word: dice.random() for word in some(dice)},
    "life.notify.per_day": lambda dice: dice.randrange(9),
}


def put(tree, name, value):
    *sections, last = name.split(".")
    for section in sections:
        tree = tree.setdefault(section, {})
    tree[last] = value


def typed_by_hand(dice, tree):
    """Write the values as valid YAML, in mixed styles and full of numbered comments."""
    numbers = itertools.count()

    def end():
        return dice.choice(["\n", f"  # c{next(numbers)}, [x]\n", f"\n\n# c{next(numbers)}: 'x\n"])

    def flow(value, indent):
        if not isinstance(value, dict | list):
            return value if value in ("a", "b", "群聊", "~/x") else json.dumps(value, ensure_ascii=False)
        gap = (lambda: end() + indent + " ") if dice.random() < 0.5 else (lambda: "")
        is_list = isinstance(value, list)
        parts = [flow(v, indent) if is_list else f"{flow(v, '')}: {flow(value[v], indent)}" for v in value]
        inner = ", ".join(gap() + part for part in parts) + dice.choice(["", ","] if parts else [""]) + gap()
        return f"[{inner}]" if is_list else f"{{{inner}}}"

    def block(value, indent):
        if isinstance(value, list):
            return "".join(f"{indent}- {flow(item, '')}{end()}" for item in value)
        text = ""
        for key, item in value.items():
            text += f"{indent}{flow(key, '')}:"
            if item and isinstance(item, dict | list) and dice.random() < 0.6:
                text += end() + block(item, indent + " " * dice.randint(isinstance(item, dict), 4))
            else:
                text += f" {flow(item, indent)}{end()}"
        return text

    text = dice.choice(["", "\ufeff"]) + (block(tree, "") if dice.random() < 0.9 else flow(tree, ""))
    return (text if dice.random() < 0.7 else text.rstrip("\n")).replace("\n", dice.choice(["\n", "\r\n"]))


@pytest.mark.parametrize("seed", range(30))
def test_any_change_keeps_the_comments_and_gives_yaml_with_that_value(agent, write, seed):
    dice, tree = random.Random(seed), {}
    for name in dice.sample(list(VALUES), 6):
        put(tree, name, VALUES[name](dice))
    config = write("config.yaml", first := typed_by_hand(dice, tree))
    for name in dice.choices(list(VALUES), k=8):
        before = config.read_bytes().decode()
        put(tree, name, value := VALUES[name](dice))
        agent.set(name, value)
        after, kind = config.read_bytes().decode(), type(agent.home.settings)
        assert agent.home.settings == msgspec.convert(tree, kind)
        assert agent.home.settings == msgspec.convert(
            without_empty(YAML(typ="safe", pure=True).load(after)), kind
        )
        assert re.findall(r"# c\d[^\r\n]*", after) == re.findall(r"# c\d[^\r\n]*", first)
        assert after.startswith("\ufeff") == first.startswith("\ufeff")
        assert not re.search(r"(?<!\r)\n" if "\r" in before else "\r", after)
        if not isinstance(value, dict | list):
            assert len([line for line in before.splitlines() if line not in after.splitlines()]) <= 1
        agent.set(name, value)
        assert config.read_bytes().decode() == after


def without_empty(tree, above=""):
    """A block whose last entry has gone reads as nothing."""
    if not isinstance(tree, dict):
        return tree
    kept = {key: item for key, item in tree.items() if item is not None or above == "spaces"}
    return {key: [] if item is None else without_empty(item, key) for key, item in kept.items()}
