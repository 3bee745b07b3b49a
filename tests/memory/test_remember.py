"""`remember` stores what it is given, where it belongs, and says what that changed."""

import json
import re
import threading
from datetime import datetime

import pytest

from agentlife import AgentlifeError


def texts(agent):
    return sorted(memory.text for memory in agent.memories())


@pytest.mark.parametrize(
    "text",
    [
        "My favourite song is Yesterday.",
        "my favourite song is yesterday",
        "Watched The Day After Tomorrow twice.",
        "Tomorrow Never Dies is on the shelf.",
        "Reads 'next week' as a threat.",
        "Subscribes to USA Today.",
        "我最喜欢的歌是《明天会更好》",
        "我最喜欢的歌是明天会更好",
        "孩子在读《昨天的中国》",
    ],
)
def test_a_title_stays_as_it_is_and_does_not_lapse(agent, clock, text):
    assert agent.remember(text).text == text
    clock.advance(days=5)
    agent.tick()
    assert texts(agent) == [text]


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Dentist tomorrow.", "Dentist tomorrow (2026-11-04)."),
        ("Tomorrow's talk is in room 4.", "Tomorrow's (2026-11-04) talk is in room 4."),
        (
            "Sings Yesterday at a wedding next Friday.",
            "Sings Yesterday at a wedding next Friday (2026-11-13).",
        ),
        ("Dentist tomorrow (2026-11-04).", "Dentist tomorrow (2026-11-04)."),
        ("明天去看牙医", "明天（2026-11-04）去看牙医"),
    ],
)
def test_a_date_is_added_beside_a_clear_date_word(agent, text, stored):
    assert agent.remember(text).text == stored


def test_the_same_words_on_another_day_are_another_plan(agent, clock):
    agent.remember("Dentist tomorrow.")
    clock.advance(days=30)
    assert agent.remember("Dentist tomorrow.").text == "Dentist tomorrow (2026-12-04)."


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("The freezer is at {} degrees.", "18", "-18"),
        ("The budget is {}.", "$500", "€500"),
        ("Node must be {} 20.", ">=", "<="),
        ("Always keep the count {} 20.", "==", "!="),
        ("The timeout is {}.", "1:30", "130"),
        ("The timeout is {}.", "5s", "5"),
        ("Uses a rate of {}.", "5%", "5"),
        ("Likes {}.", "C", "C++"),
        ("Use {} for strings.", "'", '"'),
        ("冰箱温度是{}度", "18", "－18"),
    ],
)
def test_a_sign_makes_another_memory(agent, template, one, other):
    given = [template.format(one), template.format(other)]
    assert [agent.remember(text).known for text in given] == [False, False]
    assert texts(agent) == sorted(given)


def test_it_says_what_it_found_already_there(cli):
    first = json.loads(cli("remember", "Lives in Leeds.", "--json").stdout)
    assert cli("remember", "The user lives in Leeds").stdout.startswith(f"Already there as [{first['id']}]")


@pytest.mark.parametrize(
    "second",
    [
        "I work as a volunteer on weekends",
        "Also works as a tutor.",
        "I live in Nice in the summer",
        "我周末做导游",
    ],
)
@pytest.mark.parametrize("way", ["remember", "observe"])
def test_a_second_job_or_home_replaces_nothing(agent, second, way):
    known = [agent.remember(text).text for text in ("Works as a firmware engineer", "Lives in Leeds")]
    getattr(agent, way)(second)
    assert set(texts(agent)) >= {*known, *[second] * (way == "remember")}


@pytest.mark.parametrize("typed", [False, True])
def test_a_replacement_is_reported_with_an_undo_that_works(agent, cli, write, typed):
    write("core.md", "- Lives in Hangzhou.\n") if typed else agent.remember("Lives in Hangzhou.")
    answer = cli("remember", "Lives in Suzhou.").stdout
    assert "Lives in Hangzhou." in answer and agent.profile() == {"city": ["Suzhou"]}
    assert cli(*re.search(r"`agentlife (.+)`", answer)[1].split()).exit_code == 0
    assert agent.profile() == {"city": ["Hangzhou"]}


@pytest.mark.parametrize("by_tool", [False, True])
def test_forgetting_a_correction_offers_the_old_fact_back(agent, cli, by_tool):
    agent.observe("I live in Hangzhou.", "OK", session="a")
    agent.observe("I moved to Suzhou.", "OK", session="b")
    answer = agent.tools.call("forget", {"target": "Suzhou"}) if by_tool else cli("forget", "Suzhou").stdout
    assert agent.profile() == {}
    cli("restore", re.search(r"Hangzhou.*restore (\w+)", answer)[1])
    assert agent.profile() == {"city": ["Hangzhou"]}


def test_purging_a_correction_offers_it_too(agent):
    for name in ("Ann", "Dana"):
        agent.remember(f"Is called {name}.")
    assert [old.text for old in agent.forget("Dana", purge=True).replaced] == ["Is called Ann."]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("Tests need Postgres", "projects/shop.md"),
        ("Invoices carry a 4% rebate.", "projects/shop.md"),
        ("The user wants migrations reviewed by the client.", "projects/shop.md"),
        ("User sessions are stored in Redis", "projects/shop.md"),
        ("User prefers pnpm in this repo", "projects/shop.md"),
        ("Child processes must be reaped", "projects/shop.md"),
        ("用户表的主键是uuid", "projects/shop.md"),
        ("灰度环境在每周三重置", "projects/shop.md"),
        ("Is allergic to sesame.", "inbox.md"),
        ("Works as a backend engineer.", "inbox.md"),
        ("The user's daughter starts school in autumn.", "inbox.md"),
        ("用户喜欢爬山", "inbox.md"),
    ],
)
def test_without_a_scope_the_tool_keeps_to_the_project_all_that_is_not_about_the_user(
    agent, repo, text, path
):
    assert path in agent.tools.call("remember", {"text": text}, cwd=repo("shop"))
    assert (text in agent.prompt(text, cwd=repo("other")).block) == (path == "inbox.md")


def test_the_tool_obeys_a_scope(agent, repo):
    assert "inbox.md" in agent.tools.call(
        "remember", {"text": "Use pnpm.", "scope": "global"}, cwd=repo("shop")
    )


@pytest.mark.parametrize("edited", ["2026-11-20", "2026/11/20", "20 November", "Nov 20", "11/20", "11月20日"])
@pytest.mark.parametrize("ticks", [False, True])
def test_a_plan_and_its_follow_up_take_the_date_that_a_person_writes(agent, home, clock, edited, ticks):
    agent.observe("I'm flying to Lisbon on Friday.", "OK", session="s")
    inbox = home / "inbox.md"
    inbox.write_text(inbox.read_text().replace("Plan for 2026-11-06", f"Plan for {edited}"))

    def block_on(day):
        clock.now = clock.now.replace(day=day)
        ticks and agent.tick()
        return agent.prompt("hi").block

    assert "2026-11-06" not in block_on(8) and "Lisbon" in block_on(8)
    assert agent.profile() == {"plan": ["flying to Lisbon"]}
    assert "Lisbon (2026-11-20)" in block_on(21) and agent.profile() == {}
    assert (home / "goals.md").read_text().count("Lisbon") == 1


def test_a_plan_that_a_person_moves_forward_ends_sooner(agent, home, clock):
    agent.remember("Dentist next Friday.")
    inbox = home / "inbox.md"
    inbox.write_text(inbox.read_text().replace("(2026-11-13)", "(2026-11-05)"))
    clock.advance(days=3)
    assert "plan" not in agent.profile()


def test_a_note_on_its_feelings_stays_in_its_project(agent, repo):
    one, two = repo("one"), repo("two")
    agent.tools.call("feel", {"note": "uneasy about the merger"}, cwd=one)
    seen = ["merger" in agent.tools.call("how_i_feel", {}, cwd=cwd) for cwd in (one, two, None)]
    assert seen == [True, False, False]


def test_slips_in_a_call_work_or_are_refused(agent, home):
    agent.remember("Plays the oboe.")
    agent.observe("the oboe again", "OK", tools="bash")
    assert [hit.kind for hit in agent.recall("oboe", kinds="memory")] == ["memory"]
    assert agent.recall("oboe", since=datetime(2026, 11, 3, 9), until="2026-11-03")
    assert "tools: bash" in (home / "log/2026-11-03.md").read_text()
    for slip in ({"kinds": ["memories"]}, {"since": "lately"}):
        with pytest.raises(AgentlifeError):
            agent.recall("oboe", **slip)


def test_watching_can_start_again_after_closing(agent):
    agent.watch()
    agent.close()
    agent.watch((seen := threading.Event()).set)
    assert seen.wait(30)
