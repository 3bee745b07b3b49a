import pytest
from support.home_lines import lines_in

TALK = [
    "hi",
    "The greenhouse pump keeps tripping the breaker.",
    "Could the pump cable be wet?\n```\nsecret_plan = 1\n```",
    "The breaker trips even with a dry cable.",
]


def talk(agent, session="a", cwd=None):
    for message in TALK:
        agent.observe(message, "Check the seal on the pump.", session=session, cwd=cwd)


def summaries(agent):
    return [line for line in lines_in(agent.home.root, "**/log/*.md") if line.stamp.get("kind") == "summary"]


def test_the_nightly_job_does_not_eat_its_own_output(agent, clock, home):
    talk(agent)
    agent.observe("周末想给阳台的番茄搭个架子", "好呀", session="b")
    agent.tick()
    assert summaries(agent) == []
    clock.advance(days=1)
    agent.tick()
    first = {path: path.read_bytes() for path in home.rglob("*.md")}
    for _ in range(2):
        assert agent.tick() == []
    assert {path: path.read_bytes() for path in home.rglob("*.md")} == first
    pump, tomatoes = summaries(agent)
    assert "greenhouse pump" in pump.text and "secret_plan" not in pump.text and "番茄" in tomatoes.text
    assert TALK[1] in [source.text for source in agent.why(pump.id).sources]


def test_a_summary_deleted_by_hand_is_not_written_again(agent, clock, home, write):
    talk(agent)
    clock.advance(days=1)
    agent.tick()
    lines = (home / "log/2026-11-03.md").read_text("utf-8").splitlines(keepends=True)
    write("log/2026-11-03.md", "".join(line for line in lines if "kind:summary" not in line))
    clock.advance(days=1)
    agent.tick()
    assert summaries(agent) == []


@pytest.mark.parametrize("days", [0, 1])
def test_a_first_block_tells_of_recent_talk_in_its_own_project_only(agent, clock, repo, days):
    garden, shop = repo("garden"), repo("shop")
    talk(agent, cwd=garden)
    clock.advance(days=days, hours=1)
    agent.tick()
    assert "breaker" in agent.prompt("hello", session="b", cwd=garden).block
    assert agent.prompt("ok", session="b", cwd=garden).block == ""
    assert "breaker" not in agent.prompt("hello", session="c", cwd=shop).block
    assert "breaker" not in agent.prompt("hello", session="d").block


def test_what_is_forgotten_leaves_the_summary(agent, clock):
    talk(agent)
    agent.observe("I play the oboe at the pump room concert.", "Oh no.", session="a")
    memory = agent.remember("Plays the oboe.")
    clock.advance(days=1)
    agent.tick()
    assert "oboe" in summaries(agent)[0].text
    agent.forget(memory.id)
    block = agent.prompt("hello").block
    assert "oboe" not in block and "breaker" in block


def test_old_logs_move_whole_and_their_ids_stay_valid(agent, clock, home, write):
    agent.observe("I love hiking.", "Nice.")
    clock.advance(days=1)
    agent.tick()
    data = b"\xef\xbb\xbf" + (home / "log/2026-11-03.md").read_bytes().replace(b"\n", b"\r\n") + b"my note"
    write("log/2026-11-03.md", data)
    clock.advance(days=90)
    agent.tick()
    assert (home / "archive/log/2026-11-03.md").read_bytes() == data and not list(home.glob("log/*"))
    assert agent.why(agent.memories()[0].id).sources[0].text == "I love hiking."
    write("log/2026-11-03.md", "- a late note\n")
    agent.tick()
    assert (home / "archive/log/2026-11-03.md").read_bytes() == data + b"\n- a late note\n"


def test_recall_gives_a_turn_and_not_the_passages_that_quote_it(agent, clock):
    talk(agent)
    clock.advance(days=1)
    agent.tick()
    assert {hit.kind for hit in agent.recall("greenhouse pump")} == {"turn"}
    assert agent.recall("greenhouse pump", kinds=["summary"]) and agent.recall("pump", kinds=["diary"])


def test_a_conversation_told_of_by_a_quotation_is_not_told_of_again_by_its_summary(agent, clock):
    talk(agent)
    assert "pump" in agent.prompt("hello", session="b").block
    clock.advance(days=1)
    agent.tick()
    assert "pump" not in agent.prompt("hello", session="b").block


def test_a_problem_on_its_mind_is_not_also_quoted_as_recent(agent, clock):
    agent.observe("The Stripe webhook still fails.", session="a")
    clock.advance(days=1)
    agent.tick()
    assert agent.prompt("hello", session="b").block.count("Stripe") == 1


def test_a_sentence_that_only_passed_a_secret_is_not_quoted(agent, clock):
    agent.observe("The greenhouse pump is loud. My password is hunter2hunter2 for the router.", session="a")
    clock.advance(days=1)
    agent.tick()
    assert [summary.text for summary in summaries(agent)] == ["Talked about: “The greenhouse pump is loud.”"]
