import json
import os
import shutil
import subprocess
import sys
from subprocess import PIPE

import pytest
from support.site import reply

from agentlife import AgentlifeError

ON = {"reminders": {"enabled": True}, "notify": {"desktop": False}}


class Conversations(list):
    """A host's `wake`, which remembers what it woke."""

    def __init__(self, *open_ones):
        self.open = open_ones

    def __bool__(self):
        return True

    def __call__(self, session, text):
        if session in self.open:
            self.append(text)
        return session in self.open


def states(agent):
    return [delivery.state for delivery in agent.reminders.deliveries()]


def problems(agent):
    return [(problem.key, problem.line) for problem in agent.problems()]


def test_it_wakes_its_conversation_once_also_across_a_restart(start, call, clock, home):
    woken = Conversations("chat")
    answer = call(start(ON, wake=woken), "schedule", action="create", when="in 20 minutes", text="Tea")
    assert "2026-11-03 14:25: Tea" in answer
    assert "- [ ] 2026-11-03 14:25 — Tea <!--" in (home / "reminders.md").read_text()
    for minutes, expected in ((19, 0), (1, 1), (1, 1), (2000, 1)):
        clock.advance(minutes=minutes)
        (agent := start(wake=woken)).tick()
        assert len(woken) == expected
    assert "Tea" in woken[0] and states(agent) == ["sent"]
    assert "- [x] 2026-11-03 14:25 — Tea" in (home / "reminders.md").read_text()


def test_of_several_missed_only_the_latest_fires(start, call, clock):
    agent = start(ON, wake=(woken := Conversations("chat")))
    call(agent, "schedule", action="create", when="every day 08:00", text="Pills")
    agent.tick()
    clock.advance(days=5)
    agent.tick(), agent.tick()
    assert len(woken) == 1 and "2026-11-08 08:00" in woken[0]


def test_create_list_update_delete(start, call, home):
    agent = start(ON)
    name = call(agent, "schedule", action="create", when="tomorrow 9am", text="Dentist")[1:13]
    assert name in call(agent, "schedule", action="create", when="2026-11-04 09:00", text="Dentist")
    assert "2026-11-04 09:00: Doctor" in call(agent, "schedule", action="update", id=name, text="Doctor")
    call(agent, "schedule", action="update", id=name, when="every Friday 10:00")
    assert (
        call(agent, "schedule", action="list")
        == f"[{name}] every Friday 10:00, next 2026-11-06 10:00: Doctor"
    )
    call(agent, "schedule", action="delete", id=name)
    assert call(agent, "schedule", action="list") == "No reminders."
    assert "Deleted a reminder: every Friday 10:00 — Doctor" in (home / "log/2026-11-03.md").read_text()
    for bad in (
        {"when": "2026-11-03 09:00", "text": "x"},
        {"when": "soon", "text": "x"},
        {"when": "tomorrow"},
    ):
        with pytest.raises(AgentlifeError):
            call(agent, "schedule", action="create", **bad)


def test_a_typed_line_counts_from_when_it_was_typed_and_is_never_rewritten(start, write, clock):
    agent = start(ON, wake=(woken := Conversations("chat")))
    agent.observe("Hello", "Hi", session="chat")
    typed = "\ufeff# Mine\r\nProse.\r\n\r\n\r\n* Tomorrow 9am call mum\r\n  * about the keys\r\n* buy milk".encode()
    path = write("reminders.md", typed)
    agent.tick()
    assert problems(agent) == [("reminders.no_time", 7)]
    for _ in range(3):
        clock.advance(days=1)
        start(wake=woken).tick()
    assert len(woken) == 1 and "2026-11-04 09:00: call mum" in woken[0]
    assert path.read_bytes() == typed

    write("reminders.md", "")
    agent.tick()
    write("reminders.md", typed)
    agent.tick()
    assert agent.reminders.list()[0].next == "2026-11-07T09:00:00"


def test_a_line_typed_while_nothing_ran_counts_from_when_it_was_saved(start, write, clock):
    agent = start(ON, wake=(woken := Conversations("chat")))
    agent.observe("Hello", "Hi", session="chat")
    os.utime(write("reminders.md", "- tomorrow 9am call mum\n"), (clock().timestamp(),) * 2)
    clock.advance(days=1)
    agent.tick()
    assert len(woken) == 1


def test_prose_and_details_are_no_reminders_but_lines_without_bullets_are(start, write):
    text = """These are my reminders for today.

- Friday 18:00 call mum
  - she is back on Monday
- Work
  - send the report tomorrow

2026-11-20 09:00 dentist
2026-11-21 10:00 barber

- ~~2026-11-22 10:00 called off~~
"""
    agent = start(ON)
    write("reminders.md", text)
    shown = [(r.line, r.next) for r in agent.reminders.list() if r.next]
    assert shown == [
        (3, "2026-11-06T18:00:00"),
        (6, "2026-11-04T09:00:00"),
        (8, "2026-11-20T09:00:00"),
        (9, "2026-11-21T10:00:00"),
    ]


def test_moving_a_stamped_reminder_by_hand(start, call, clock, home):
    agent = start(ON, wake=(woken := Conversations("chat")))
    call(agent, "schedule", action="create", when="15:00", text="Tea")
    (home / "reminders.md").write_text((home / "reminders.md").read_text().replace("03 15:00", "03 18:00"))
    for hours, expected in ((2, 0), (2, 1), (2, 1)):
        clock.advance(hours=hours)
        agent.tick()
        assert len(woken) == expected


def test_off_means_no_tool_and_a_word_about_the_file(start, call, write):
    agent = start(wake=(woken := Conversations("")))
    write("reminders.md", "- 2026-11-03 14:00 Tea\n")
    agent.tick()
    assert woken == [] and problems(agent) == [("reminders.off", 0)]
    with pytest.raises(AgentlifeError):
        call(agent, "schedule", action="list")


def test_a_process_without_conversations_leaves_it_to_the_one_that_has_it_open(start, call, clock, desktop):
    serve = start({"reminders": {"enabled": True}})
    other, dsh = start(wake=Conversations("another")), start(wake=(woken := Conversations("chat")))
    other.tick()
    call(dsh, "schedule", action="create", when="in 5 minutes", text="Tea")
    clock.advance(minutes=5)
    serve.tick(), other.tick(), serve.tick()
    assert states(serve) == ["pending"]
    dsh.tick(), serve.tick(), dsh.tick()
    assert len(woken) == 1 and desktop() == [] and states(serve) == ["sent"]


def test_it_does_not_wait_for_a_process_that_died_or_hangs(start, call, clock, desktop, home):
    serve = start({"reminders": {"enabled": True}})
    program = """import sys; from agentlife import Agent, Host
(agent := Agent.open(sys.argv[1], host=Host(wake=print))).tools.definitions(); print(flush=True); input()"""
    with subprocess.Popen([sys.executable, "-c", program, home], stdin=PIPE, stdout=PIPE) as dsh:
        dsh.stdout.readline()
        for when in ("14:10", "14:15"):
            call(serve, "schedule", action="create", when=when, text="Tea")
        for minutes, shown in ((5, 0), (5, 0), (5, 1)):
            clock.advance(minutes=minutes)
            serve.tick()
            assert len(desktop()) == shown
        dsh.kill()
    serve.tick()
    assert len(desktop()) == 2


def test_with_no_conversation_open_it_notifies(start, call, clock, desktop):
    agent = start({"reminders": {"enabled": True}}, wake=Conversations())
    call(agent, "schedule", action="create", when="in 5 minutes", text='--help $(date) "; 喝茶')
    clock.advance(minutes=5)
    assert agent.tick() == ["Sent (desktop)."]
    assert desktop() == ['Reminder for 2026-11-03 14:10: --help $(date) "; 喝茶']


def test_two_synced_machines_fire_it_once(start, call, clock, home, tmp_path):
    here = start(ON, wake=(woken := Conversations("chat")))
    here.observe("Hello", "Hi", session="chat")
    call(here, "schedule", action="create", when="every day 15:00", text="Tea")
    there = start(at=shutil.copytree(home, tmp_path / "there"), wake=woken)
    clock.advance(hours=1)
    there.tick(), here.tick()
    shutil.copytree(home, tmp_path / "there", dirs_exist_ok=True)
    clock.advance(minutes=1)
    there.observe("Now over here", "Hi", session="chat")
    there.tick()
    assert len(woken) == 1
    clock.advance(days=1)
    there.tick()
    assert len(woken) == 2


def test_before_any_talk_the_machine_that_set_it_goes_first(start, call, clock, home, tmp_path):
    call(here := start(ON), "schedule", action="create", when="every day 15:00", text="Tea")
    there = start(at=shutil.copytree(home, tmp_path / "there"))
    clock.advance(hours=1)
    there.tick(), here.tick()
    assert (len(states(here)), len(states(there))) == (1, 0)
    clock.advance(minutes=10)
    there.tick()  # No word of the other's firing has come.
    assert len(states(there)) == 1


def test_the_list_starts_with_the_next_and_says_what_it_leaves_out(start, call, write):
    agent = start(ON)
    write("reminders.md", "".join(f"- 2026-12-01 10:{59 - n} task {n}\n" for n in range(45)))
    first, *_, last = call(agent, "schedule", action="list").split("\n")
    assert first.endswith("10:15: task 44") and last.startswith("(5 later ones")


def test_a_crash_while_sending_is_uncertain_and_goes_again_only_when_asked(start, call, clock):
    def crash(*_):
        raise KeyboardInterrupt

    call(agent := start(ON, wake=crash), "schedule", action="create", when="in 5 minutes", text="Tea")
    clock.advance(minutes=5)
    with pytest.raises(KeyboardInterrupt):
        agent.tick()
    clock.advance(minutes=5)
    (agent := start(wake=(woken := Conversations("chat")))).tick()
    assert woken == [] and states(agent) == ["uncertain"]
    assert problems(agent) == [("reminders.trouble.uncertain", 0)]
    assert "Tea" not in agent.prompt("hello", session="chat").block
    agent.reminders.resend(agent.reminders.deliveries()[0].id)
    assert len(woken) == 1 and states(agent) == ["sent"] and not problems(agent)


@pytest.mark.parametrize(
    ("status", "state"), [(204, "sent"), (404, "failed"), (302, "failed"), (504, "uncertain")]
)
def test_a_webhook(start, call, clock, site, monkeypatch, home, status, state):
    site.routes["/hook/s3cr3t"] = reply("", status, Location="/elsewhere")
    monkeypatch.setenv("MY_HOOK", f"{site.url}/hook/s3cr3t")
    agent = start(ON | {"notify": {"desktop": False, "webhook": "$MY_HOOK"}})
    call(agent, "schedule", action="create", when="in 5 minutes", text="Tea")
    for _ in range(3):
        clock.advance(minutes=5)
        agent.tick()
    assert [json.loads(r.body)["text"] for r in site.requests] == ["Reminder for 2026-11-03 14:10: Tea"]
    assert states(agent) == [state]
    assert not any("s3cr3t" in path.read_text() for path in home.rglob("*.md"))


def test_one_that_failed_is_made_up_for_in_one_block(start, call, clock):
    call(agent := start(ON), "schedule", action="create", when="in 5 minutes", text="Water the ferns")
    clock.advance(minutes=5)
    agent.tick()
    assert problems(agent) == [("reminders.trouble.failed", 0)]
    assert ["ferns" in agent.prompt("hello", session=name).block for name in "ab"] == [True, False]


def test_a_frequent_one_cannot_use_up_the_quota(start, call, clock):
    agent = start(ON | {"reminders": {"enabled": True, "per_day": 4}}, wake=(woken := Conversations("chat")))
    call(agent, "schedule", action="create", when="every 5 minutes", text="Blink")
    call(agent, "schedule", action="create", when="15:00", text="Pills")
    for _ in range(12):
        clock.advance(minutes=5)
        agent.tick()
    assert [text.split()[-1] for text in woken] == ["Blink", "Blink", "Pills"]
    assert problems(agent) == [("reminders.capped", 0)]


def test_notify_keeps_to_its_quota_and_to_the_day(start, call, clock, desktop):
    agent = start({"notify": {"enabled": True}})
    assert call(agent, "notify", text="Look at the moon") == "Sent (desktop)."
    for hours, cause in ((1, "life.quota"), (12, "life.is_night")):
        clock.advance(hours=hours)
        with pytest.raises(AgentlifeError) as raised:
            call(start(), "notify", text="Again")
        assert raised.value.key == cause
    assert desktop() == ["Look at the moon"]


def test_the_command_line_shows_reminders_and_deliveries(start, write, cli):
    start(ON)
    write("reminders.md", "- 2026-11-03 14:00 Tea\n- every Friday 10:00 bins\n- 01/02/2027 tax\n")
    cli("tick")
    listed = cli("days", "--reminders").stdout
    assert "(done) Tea" in listed and "next 2026-11-06 10:00: bins" in listed and "day-first" in listed
    [delivery] = json.loads(cli("days", "--outbox", "--json").stdout)
    assert "no channel" in cli("days", "--resend", delivery["id"]).stdout
    assert cli("days", "--resend", "nothing").exit_code == 1


def test_the_handle_adds_one_that_wakes_its_conversation(start, clock, home):
    agent = start(ON, wake=(woken := Conversations("chat")))
    added = agent.reminders.add("in 20 minutes", "Tea", session="chat")
    assert (added.text, added.next, added.recurring, added.done) == (
        "Tea",
        "2026-11-03T14:25:00",
        False,
        False,
    )
    assert [reminder.id for reminder in agent.reminders.list()] == [added.id]
    assert "- [ ] 2026-11-03 14:25 — Tea <!--" in (home / "reminders.md").read_text()
    clock.advance(minutes=20)
    agent.tick()
    assert len(woken) == 1 and "Tea" in woken[0] and agent.reminders.list()[0].done


def test_the_handle_deletes_one_and_the_log_keeps_its_words(start, clock, home):
    agent = start(ON, wake=(woken := Conversations("chat")))
    tea, pills = (agent.reminders.add("every day 15:00", text, session="chat") for text in ("Tea", "Pills"))
    agent.reminders.delete(tea.id)
    assert [reminder.id for reminder in agent.reminders.list()] == [pills.id]
    assert "Deleted a reminder: every day 15:00 — Tea" in (home / "log/2026-11-03.md").read_text()
    clock.advance(hours=1)
    agent.tick()
    assert [text.split()[-1] for text in woken] == ["Pills"]
    with pytest.raises(AgentlifeError):
        agent.reminders.delete(tea.id)


def test_the_handle_adds_none_while_they_are_off_or_without_a_time(start, home):
    with pytest.raises(AgentlifeError, match=r"life\.reminders\.enabled"):
        start().reminders.add("in 20 minutes", "Tea")
    with pytest.raises(AgentlifeError):
        start(ON).reminders.add("soon", "Tea")
    assert not (home / "reminders.md").exists()
