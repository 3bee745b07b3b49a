import random

import pytest

KEY = "The spare key is under the zinc bucket."


def filler(sentences, seed=1):
    choose = random.Random(seed).choice
    words = [
        "budget",
        "meeting",
        "garden",
        "window",
        "report",
        "ticket",
        "market",
        "letter",
        "station",
        "evening",
    ]
    return " ".join(f"{choose(words).title()} {choose(words)} {choose(words)}." for _ in range(sentences))


@pytest.mark.parametrize("seed", range(12))
def test_the_passage_of_a_hit_has_the_match_wherever_it_stands(agent, write, seed):
    size = random.Random(seed).choice([40, 370, 380, 800, 3000])
    before = random.Random(seed).choice([0, size, *range(0, size, 7)])
    text = f"{filler(before, seed)} {KEY} {filler(size - before, -seed)}".strip()
    write("topics/long.md", f"- {text}\n")
    (hit,) = agent.recall("zinc bucket")
    assert hit.text == text
    assert KEY in hit.passage and len(hit.passage) < 420
    assert hit.passage.strip("… ") in text


def test_a_word_is_found_where_a_long_text_is_cut_into_rows(agent, write):
    for start in range(7985, 8005, 3):
        write("topics/long.md", f"- {filler(600)[:start]} xylophone {filler(600)}\n")
        assert len(agent.recall("xylophone")) == 1, start


def test_an_edit_to_a_long_text_leaves_nothing_of_the_old_one(agent, write):
    write("topics/long.md", f"- {filler(1000)} {KEY}\n")
    assert agent.recall("zinc")
    write("topics/long.md", f"- {filler(1000)} The spare key is in the copper kettle.\n")
    assert not agent.recall("zinc") and agent.recall("kettle")


def test_the_command_and_the_tool_show_the_passage(agent, write, cli):
    write("topics/long.md", f"- {filler(300)} {KEY} {filler(300)}\n")
    for answer in (cli("recall", "zinc").stdout, agent.tools.call("recall", {"query": "zinc"})):
        assert KEY in answer and len(answer) < 800


def test_prose_is_quoted_rather_than_code_with_the_same_words(agent):
    code = "```\n" + "retry_limit = 0  # retry limit\n" + "pass\n" * 150 + "```\n"
    agent.observe(
        "Show the client.", f"{code}{filler(30)} The retry limit is seven. {filler(30)}", session="s"
    )
    assert "is seven" in agent.recall("retry limit")[0].passage


@pytest.mark.parametrize("length", range(0, 60, 12))
def test_a_passage_does_not_part_a_secret_from_its_label(agent, write, length):
    run_on = "and so on " * 70
    write(
        "topics/long.md", f"- {run_on[: 540 + length]} password: Tr0ub4dor-x91 opens the zinc safe {run_on}\n"
    )
    agent.prompt("Hello", session="s")
    block = agent.prompt("What opens my zinc safe?", session="s").block
    assert "zinc safe" in block and "Tr0ub4dor" not in block
