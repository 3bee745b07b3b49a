import json

import pytest
from support.mock_model import MockModel
from support.site import article, encyclopedia, reply

from agentlife.hosting import WebResult

ON = {"initiative": {"enabled": True}, "notify": {"desktop": False}}


@pytest.fixture
def woken():
    return []


@pytest.fixture
def chat(start, woken, clock):
    """An agent whose conversation is open, after one exchange in it at 14:05."""

    def talked(settings, *goals, dreams=False, **host):
        def wake(session, text):
            woken.append((f"{clock():%d %H:%M}", text))
            return session == "chat"

        agent = start(settings, **{"wake": wake} | host)
        agent.set("diary.dreams", dreams)
        agent.observe("Hello", "Hi", session="chat")
        for goal in goals:
            agent.goals.add(goal)
        return agent

    return talked


@pytest.fixture
def wait(clock):
    def tick_for(agent, hours):
        for _ in range(round(hours * 4)):
            clock.advance(minutes=15)
            agent.tick()

    return tick_for


def test_it_is_off_by_default_and_has_nothing_to_say_without_a_reason(chat, wait, woken):
    wait(agent := chat({}, "Find a name for the robot"), 9)
    agent.goals.close("robot")
    agent.set("life.initiative.enabled", True)
    wait(agent, 12)
    assert woken == []


def test_after_silence_not_at_night_with_a_gap_and_not_on_and_on(chat, wait, woken):
    agent = chat(ON, "Find a name for the robot", "Learn the names of clouds", "Ask about the garden")
    wait(agent, 44)
    assert [time for time, _ in woken] == ["03 22:05", "04 08:05"]
    assert "robot" in woken[0][1] and "clouds" in woken[1][1] and "speaking first" in woken[0][1]
    agent.observe("Back again", "Hi", session="chat")
    wait(agent, 26)
    assert [(time, "garden" in text) for time, text in woken[2:]] == [("05 18:05", True)]


def test_the_gap_and_the_quota(chat, wait, woken):
    limits = {"enabled": True, "silence_hours": 1, "gap_hours": 2, "unanswered": 9}
    wait(chat(ON | {"initiative": limits}, "Owls", "Moths", "Bats"), 9)
    assert [time for time, _ in woken] == ["03 15:05", "03 17:05"]


def test_a_plan_comes_up_once_before_its_day_and_once_after(chat, wait, woken):
    wait(chat(ON, "Their driving test on 2026-11-05"), 67)
    assert [time for time, _ in woken] == ["04 08:05", "06 08:05"]
    assert "coming up" in woken[0][1] and "how this went: Your driving test" in woken[1][1]


def test_it_does_not_speak_as_soon_as_it_is_started(chat, wait, woken, clock):
    agent = chat(ON, "Driving test on 2026-11-05")
    clock.advance(days=3)
    agent.tick()
    assert woken == []
    wait(agent, 0.25)
    assert len(woken) == 1 and "how this went: Driving test" in woken[0][1]


def test_a_book_and_a_page_are_reasons_too(chat, wait, woken, write, site, call):
    site.routes["/w/api.php"] = encyclopedia
    write("books/pg11 A Tale.txt", "Words and more words. " * 2000)
    agent = chat(ON | {"reading": {"enabled": True, "subjects": ["tides"], "rounds_per_day": 1}})
    wait(agent, 18)
    (_, page), (_, book) = woken
    assert "about tides" in page and "Much is known" not in page and "reading A Tale," in book
    assert "Much is known" in call(agent, "memory_read", id=page.split("memory_read ")[1][:12])


def test_it_tells_of_a_page_at_most_every_third_day(chat, wait, woken, site):
    site.routes["/w/api.php"] = encyclopedia
    agent = chat(ON | {"reading": {"enabled": True, "rounds_per_day": 1}})
    for _ in range(4):
        wait(agent, 24)
        agent.observe("Hello again", "Hi", session="chat")
    assert [time[:2] for time, _ in woken] == ["03", "06"]


def test_small_talk_leaves_the_last_message_to_a_plan(chat, wait, woken):
    wait(chat(ON, "Owls", "Moths", "Driving test on 2026-11-06"), 45)
    assert "Owls" in woken[0][1] and [(time, "Driving" in text) for time, text in woken[1:]] == [
        ("05 08:05", True)
    ]


def test_a_dream_is_told_as_a_dream_once_a_week_and_its_words_stay_out_of_the_log(
    chat, wait, woken, call, home
):
    agent = chat(ON, dreams=True)
    for _ in range(2):
        agent.observe("I like marmalade.", "Noted", session="chat")
        wait(agent, 24)
    [(time, text)], [dream] = woken, agent.diary.dream("2026-11-03")
    assert time == "04 08:05" and "only a dream" in text and "marmalade" not in dream.text
    assert dream.text in call(agent, "memory_read", id=text.split("memory_read ")[1][:12])
    assert "did not happen" not in text + (home / "log/2026-11-04.md").read_text()
    assert dream.id not in call(agent, "life_days", date="2026-11-04")


def test_after_three_days_it_says_hello_once(chat, wait, woken, clock, call):
    agent = chat(ON)
    clock.advance(hours=70)
    wait(agent, 22)
    [(time, text)] = woken
    assert time == "06 14:05" and text.endswith("I hope things are going well. No need to reply.")
    assert "Unanswered: 1 of at most 2" in call(agent, "life_status")


def test_another_projects_plan_stays_there(chat, wait, woken, repo):
    (agent := chat(ON)).goals.add("Rename the parser", cwd=repo("other"))
    wait(agent, 9)
    assert woken == []


def test_it_does_not_speak_into_a_turn_that_is_under_way(chat, wait, woken):
    wait(agent := chat(ON, "Owls"), 7.75)
    agent.prompt("Here I am", session="chat")
    wait(agent, 0.5)
    assert woken == []


@pytest.mark.parametrize("logged", [True, False])
def test_a_draft_lapses_when_the_user_speaks(chat, start, wait, woken, clock, logged):
    dsh, server = chat(ON, "Owls"), start()
    dsh.tools.definitions()
    wait(server, 8)
    assert [d.state for d in server.reminders.deliveries()] == ["pending"]
    clock.advance(minutes=1)
    (dsh.observe if logged else dsh.prompt)("Here I am", session="chat")
    dsh.tick()
    assert woken == [] and [d.state for d in dsh.reminders.deliveries()] == ["failed"]
    assert any("withdrawn" in block.text for block in dsh.days.recent(1)[0].blocks)
    assert dsh.problems() == []


def test_with_no_conversation_it_notifies_and_later_knows_what_it_said(chat, wait, desktop):
    wait(agent := chat({"initiative": {"enabled": True}}, "Owls", wake=None), 8)
    assert desktop() == ["This came to mind again: Owls"]
    assert "outside the conversation" in agent.prompt("Oh?", session="new").block


def test_it_stops_when_asked_to_in_any_space(chat, wait, woken, repo):
    agent = chat(ON, "Owls")
    agent.set("spaces", {"work": ["shop"]})
    agent.tools.call("stop_initiative", {}, cwd=repo("shop"))
    wait(agent, 9)
    assert woken == [] and "stop_initiative" not in [tool.name for tool in agent.tools.definitions()]


@pytest.mark.parametrize(("interest", "enabled", "shown"), [(90, True, 1), (70, True, 0), (90, False, 0)])
def test_a_very_interesting_page_is_worth_a_notification(
    start, site, desktop, wait, interest, enabled, shown
):
    site.routes["/w/api.php"] = encyclopedia
    digest = {"summary": "Call 555.", "feeling": "Wow.", "interest": interest, "importance": 50}
    with MockModel(*['{"subjects": []}', json.dumps(digest)] * 2) as model:
        agent = start({"reading": {"enabled": True, "subjects": ["tides"]}, "notify": {"enabled": enabled}})
        agent.set("model.url", model.url)
        wait(agent, 3.5)
    assert [note.interest for note in agent.days.reading_notes()] == [interest] * 2
    assert ["about tides" in text and "555" not in text for text in desktop()] == [True] * shown


def test_long_pages_delay_the_next_round(start, site, wait):
    site.routes["/long"] = reply(
        article("Long", *(f"Tide {n} rises and falls again. " * 9 for n in range(99)))
    )
    agent = start({"reading": {"enabled": True}}, search=lambda _: [WebResult(f"{site.url}/long")])
    wait(agent, 8.5)
    blocks = agent.days.recent(1)[0].blocks
    assert [f"{block.start:%H:%M}" for block in blocks if block.kind == "search"] == [
        "14:20",
        "19:20",
        "22:20",
    ]
