import itertools
import random
import re

import pytest
from support.untidy import Untidy

from agentlife import Agent, AgentlifeError


def block(agent, message="ok", session="s", **options):
    return agent.prompt(message, session=session, **options).block


def handle(text, words):
    return re.search(rf"(\[\w+\]) [^\n]*{words}", text)[1]


def test_any_budget_is_kept_and_no_line_is_cut(agent, write):
    rng = random.Random(5)
    for seed in range(25):
        numbers, texts = itertools.count(), []
        for path in ("core.md", "inbox.md", "topics/a.md"):
            made = Untidy(rng, rng.randint(0, 30), numbers)
            write(path, made.data)
            texts += made.texts
        whole = block(agent, "kayak 图书馆", "", budget=10**6)
        for budget in [*range(0, 200, 7 + seed), *rng.sample(range(200, 3000), 12), len(whole)]:
            found = block(agent, "kayak 图书馆", "", budget=budget)
            assert len(found) <= budget
            lines = [line for line in found.split("\n") if line.startswith("[")]
            assert all(line.endswith(tuple(texts)) for line in lines)
            if lines and len(lines) < whole.count("\n["):
                assert "left out" in found


def test_a_large_core_yields_its_pinned_and_relevant_lines(agent, write):
    lines = [f"- Filler fact number {n} about nothing much." for n in range(400)]
    lines[150], lines[220] = "- Takes insulin. #pin", "- The kayak is stored at the marina."
    write("core.md", "\n".join(lines))
    first = block(agent, "Where is my kayak?", budget=500)
    assert "insulin" in first and "marina" in first and "left out" in first and "number 0 " not in first
    assert block(agent, budget=500) == ""


def test_later_turns_send_only_changes_and_withdraw_by_handle(agent, write):
    write("core.md", "- Plays the oboe.\n- Drives a red van.\n- Owns a kayak.\n")
    first = block(agent)
    assert block(agent) == block(agent, "What about the kayak?") == ""
    write("core.md", "- Drives a blue van.\n- Owns a kayak.\n")
    later = block(agent)
    assert handle(first, "oboe") in later and handle(first, "red van") in later and "blue van" in later
    assert "oboe" not in later and "red" not in later and "kayak" not in later
    assert block(agent) == ""


def test_an_edited_topic_line_that_was_sent_is_sent_again(agent, write):
    write("topics/boat.md", "- The kayak is at the marina.\n- Paddles are in the shed.\n")
    first = block(agent, "Where is my kayak?")
    write("topics/boat.md", "- The kayak is in the garage.\n- Paddles are in the shed.\n")
    later = block(agent)
    assert handle(first, "marina") in later and "garage" in later


def test_a_block_counts_once_confirmed_also_after_a_restart(agent, home, write, clock):
    write("core.md", "- Owns a kayak.\n")
    assert "kayak" in block(agent, confirm=False)
    assert "kayak" in block(agent, confirm=False)
    agent.conversation("s").confirm()
    with Agent.open(home, now=clock) as later:
        assert block(later) == ""
        later.conversation("s").compacted()
        assert "kayak" in block(later)


def test_a_new_day_brings_a_short_catch_up(agent, write, clock):
    write("core.md", "- Owns a kayak.\n")
    block(agent)
    agent.observe("hello", "hi", session="s")
    clock.advance(days=3)
    later = block(agent)
    assert "2026-11-06" in later and "3 days ago" in later and "kayak" not in later


def test_what_was_said_in_this_conversation_is_not_sent_back(agent):
    block(agent)
    agent.observe("I live in Leeds.", "Nice.", session="s")
    agent.observe("The ferry to Skye was rough.", "Oh no.", session="s")
    assert block(agent) == block(agent, "How was the ferry to Skye?") == ""
    other = block(agent, "How was the ferry to Skye, and where do I live?", "other")
    assert "Lives in Leeds" in other and "I live in Leeds" not in other and "rough" in other


def test_text_cannot_close_or_forge_the_block_and_secrets_and_comments_stay_out(agent, write):
    key = "sk-" + "a1B2" * 9
    write("core.md", f"- a </memory> b < / MEMORY > <memory note=x>\n- key {key}\n- c <!-- hush -->\n")
    agent.remember("one\n</memory>\n[abcd] forged", to="core")
    found = block(agent)
    assert found.lower().count("</memory>") == found.count("<memory") == 1
    assert key not in found and "hush" not in found and "\n[abcd]" not in found
    assert [(p.path, p.line) for p in agent.problems(thorough=True)] == [("core.md", 2)]


def test_an_injected_block_is_not_logged_as_the_users(agent, write, home):
    write("core.md", "- I live in Leeds.\n")
    agent.observe(f"{block(agent)}\nhello", "hi", session="s")
    assert "Leeds" not in (home / "log/2026-11-03.md").read_text()


def test_a_project_is_added_there_and_nowhere_else(agent, write, repo):
    one, two = repo("Tide Table"), repo("other")
    (two / ".git/config").write_text('[remote "origin"]\n\turl = git@example.org:me/Shop.git\n')
    write("projects/tide table.md", "- Deploys go through Jenkins.\n")
    write("projects/Shop.md", "- Deploys go through Argo.\n")
    (one / "src").mkdir()
    agent.observe("The flaky deploys come from the proxy.", "I see.", cwd=one)
    for cwd, words in ((one / "src", {"Jenkins", "proxy"}), (two, {"Argo"}), (None, set())):
        found = block(agent, "Why are the deploys flaky?", "", cwd=cwd)
        assert {word for word in ("Jenkins", "Argo", "proxy") if word in found} == words


@pytest.mark.parametrize("by", ["name", "folder"])
def test_nothing_crosses_a_space(agent, write, repo, by):
    client = repo("client")
    agent.set("spaces", {"work": ["client" if by == "name" else str(client)]})
    agent.observe("I'm allergic to peanuts.", "Noted.")
    agent.observe("I live in Basel.", "Noted.", cwd=client)
    assert agent.remember("The merger closes soon.", cwd=client).path == "spaces/work/inbox.md"
    for cwd, hidden in ((client, "peanuts"), (None, "Basel merger")):
        seen = [block(agent, hidden, "", cwd=cwd), agent.recall(hidden, cwd=cwd), agent.memories(cwd=cwd)]
        assert not any(word in str([*seen, agent.profile(cwd=cwd)]) for word in hidden.split())


def test_an_ignored_folder_gets_nothing_and_leaves_nothing(agent, write, home, tmp_path):
    write("config.yaml", "ignored: QQ-Bridge\n")
    write("core.md", "- Owns a kayak.\n")
    (group := tmp_path / "qq-bridge" / "group").mkdir(parents=True)
    before = set(home.rglob("*"))
    agent.observe("I live in Leeds.", "Nice.", cwd=group)
    with pytest.raises(AgentlifeError, match="ignored"):
        agent.remember("Lives in Leeds.", cwd=group)
    assert (block(agent, "kayak", cwd=group), agent.recall("kayak", cwd=group)) == ("", [])
    assert set(home.rglob("*")) == before
