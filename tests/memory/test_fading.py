import json
import shutil
import threading

import pytest
from support.mock_model import MockModel, Stall

from agentlife import Agent

ANALYSER = "Ordered a logic analyser on 3 November for 89 yuan."


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*.md")}


def after(agent, clock, days):
    clock.advance(days=days)
    return agent.tick()


def test_a_memory_goes_through_the_stages_and_its_wording_is_kept(agent, clock):
    memory, seen = agent.remember(ANALYSER), []
    for _ in range(80):
        after(agent, clock, 10)
        now = [(m.id, m.stage, m.text) for m in agent.memories()]
        seen += [state for state in now if state not in seen]
        assert [hit.text for hit in agent.recall("logic analyser")] == [ANALYSER]
    assert [(name, stage) for name, stage, _ in seen] == [
        (memory.id, stage) for stage in ("vivid", "clear", "hazy", "impression")
    ]
    assert seen[2][2] == "Ordered a logic analyser sometime in November for about 90 yuan."
    assert agent.memories() == []
    assert agent.restore(memory.id).text == ANALYSER


def test_only_the_fading_line_changes_in_an_untidy_file(agent, clock, home, write):
    agent.remember(ANALYSER)
    line = next(line for line in (home / "inbox.md").read_text("utf-8").split("\n") if "analyser" in line)
    above, below = "\ufeff---\r\n# keep short\r\n---\r\n* 喜欢李子\r\n", "\r\n+  Paid 89 yuan on 3 May"
    path = write("inbox.md", above + line + below)
    after(agent, clock, 100)
    text = path.read_bytes().decode()
    assert text.startswith(above + "- (hazy) Ordered") and text.endswith("-->" + below)
    assert len(agent.memories()) == 3


def test_what_never_fades_and_quiet_days_change_no_byte(agent, clock, home, write):
    write("topics/a.md", "- Paid 89 yuan for a kettle.\n")
    agent.remember("Paid 47 yuan for a mug.", pin=True)
    agent.remember("Paid 48 yuan for a jug.", to="core")
    agent.remember("Takes 25 mg of sertraline.")
    agent.remember("Always run the linter.")
    before = files(home)
    after(agent, clock, 3000)
    assert {path: data for path, data in files(home).items() if path in before} == before


def test_a_file_can_ask_for_its_typed_lines_to_fade(agent, clock, write):
    write("topics/a.md", "---\nfade: true\n---\n- Paid 89 yuan for a kettle.\n")
    agent.tick()
    after(agent, clock, 70)
    assert [(m.stage, m.text) for m in agent.memories()] == [("hazy", "Paid about 90 yuan for a kettle.")]


@pytest.mark.parametrize("days", [100, 2000])
@pytest.mark.parametrize(
    ("text", "mention"),
    [
        (ANALYSER, "Which probes fit the logic analyser?"),
        ("Bought a red kayak from a neighbour for 870 yuan.", "How do I patch my kayak?"),
        ("11月3日花了89元买了逻辑分析仪", "逻辑分析仪是不是要接地？"),
    ],
)
def test_a_mention_brings_it_back_word_for_word(agent, clock, home, days, text, mention):
    memory = agent.remember(text, to="things")
    after(agent, clock, days)
    agent.prompt(mention, session="s")
    agent.observe("What a red sunset!", text, session="s")
    assert "vivid" not in [m.stage for m in agent.memories()]
    agent.observe(mention, "Like so.", session="s")
    after(agent, clock, 5)
    assert [(m.id, m.text, m.stage, m.path) for m in agent.memories()] == [
        (memory.id, text, "vivid", "topics/things.md")
    ]
    assert not any(text in path.read_text("utf-8") for path in home.glob("archive/faded/*"))


@pytest.mark.parametrize("days", [100, 2000])
def test_saying_it_again_revives_and_a_correction_does_not(agent, clock, days):
    agent.observe("I love hiking.", "")
    agent.observe("I love jazz.", "")
    after(agent, clock, days)
    agent.observe("I love hiking.", "")
    agent.observe("I don't like jazz anymore.", "")
    assert agent.profile()["likes"] == ["hiking"]
    assert {m.stage for m in agent.memories()} == {"vivid"}


def test_a_jumping_clock_destroys_nothing(agent, clock):
    memory = agent.remember(ANALYSER)
    agent.observe("The bridge over the canal was closed.", "Oh.")
    after(agent, clock, 100)
    after(agent, clock, -5000)
    assert agent.memories()[0].stage == "hazy"
    after(agent, clock, 30000)
    assert agent.recall("canal bridge", kinds=["turn"])[0].path == "archive/log/2026-11-03.md"
    after(agent, clock, -25100)
    assert agent.recall("canal bridge", kinds=["turn"])
    agent.observe("Where is my logic analyser?", "")
    agent.tick()
    assert [(m.id, m.text) for m in agent.memories()] == [(memory.id, ANALYSER)]


def test_two_memories_never_blur_into_one(agent, clock):
    for day in (1, 2):
        agent.remember(f"Saw a heron on {day} November.")
    after(agent, clock, 100)
    assert len(agent.memories()) == 2


def test_a_plan_lapses_and_an_appointment_keeps_its_date(agent, clock):
    agent.observe("I'm flying to Oslo next Friday.", "")
    note = agent.remember("The lease on the flat ends on 2027-06-30.")
    assert agent.profile()["plan"]
    after(agent, clock, 100)
    assert [(m.id, m.stage) for m in agent.memories()] == [(note.id, "vivid")]
    assert agent.recall("Oslo", kinds=["memory"])[0].standing == "archived"


def test_a_line_with_a_persons_items_under_it_is_not_archived(agent, clock, home, write):
    agent.remember(ANALYSER)
    write("inbox.md", (home / "inbox.md").read_text("utf-8") + "  - it lives in the blue drawer\n")
    after(agent, clock, 3000)
    assert [m.stage for m in agent.memories()] == ["impression", "vivid"]
    before = files(home)
    after(agent, clock, 0)
    assert files(home) == before


def test_a_faded_line_deleted_by_hand_takes_its_full_wording_along(agent, clock, write):
    agent.remember(ANALYSER)
    after(agent, clock, 100)
    write("inbox.md", "# Inbox\n")
    assert agent.recall("logic analyser") == []
    after(agent, clock, 1)
    agent.observe("Which logic analyser is best?", "")
    assert agent.memories() == []


def test_pinning_brings_back_and_holds(agent, clock):
    memory = agent.remember(ANALYSER)
    after(agent, clock, 100)
    agent.tools.call("pin", {"target": f"[{memory.id[:4]}]"})
    after(agent, clock, 3000)
    assert [(m.text, m.pinned) for m in agent.memories()] == [(ANALYSER, True)]
    agent.pin(memory.id, False)
    after(agent, clock, 1)
    assert [(m.stage, m.pinned) for m in agent.memories()] == [("vivid", False)]


def test_a_models_rewrite_is_used_only_if_faithful(agent, clock):
    agent.remember("Ordered a logic analyser from a small shop in Shenzhen.")
    agent.remember("Borrowed a soldering iron from the club on 3 November.")
    with MockModel(json.dumps({"0": "Ordered a logic analyser.", "1": "Stole an iron."})) as model:
        agent.set("model.url", model.url)
        after(agent, clock, 100)
    assert [m.text for m in agent.memories()] == [
        "Ordered a logic analyser.",
        "Borrowed a soldering iron from the club sometime in November.",
    ]


@pytest.mark.parametrize("job", ["fade", "tidy"])
def test_a_stalled_model_loses_no_edit(agent, clock, home, write, job):
    agent.remember("Ordered a logic analyser from a small shop in Shenzhen.")
    agent.remember("Borrowed a soldering iron from the club on 3 November.")
    clock.advance(days=100)
    with MockModel(stall := Stall('{"1": "tools", "2": "tools"}')) as model:
        agent.set("model.url", model.url)
        work = threading.Thread(target=agent.tick if job == "fade" else lambda: agent.tools.call("tidy", {}))
        work.start()
        assert stall.reached.wait(30)
        edited = (home / "inbox.md").read_text("utf-8").replace("Shenzhen", "Suzhou")
        write("inbox.md", edited + "- owns a kayak\n")
        assert "kayak" in agent.prompt("my kayak").block
        stall.release.set()
        work.join()
    found = {m.text.split()[0]: m for m in agent.memories()}
    assert (found["Ordered"].path, found["Ordered"].stage, found["owns"].path) == (
        "inbox.md",
        "vivid",
        "inbox.md",
    )
    assert "Suzhou" in found["Ordered"].text and len(agent.memories()) == 3
    borrowed = found["Borrowed"]
    assert (borrowed.path, borrowed.stage) == (
        ("inbox.md", "hazy") if job == "fade" else ("topics/tools.md", "vivid")
    )


def test_a_dry_run_shows_what_the_tick_then_does(agent, clock, home, cli):
    agent.remember(ANALYSER)
    agent.observe("The bridge over the canal was closed.", "Oh.")
    clock.advance(days=100)
    before = files(home)
    diff = cli("tick", "--dry-run").stdout.split("\n")
    assert files(home) == before
    assert "rename log/2026-11-03.md => archive/log/2026-11-03.md" in diff
    cli("tick")
    now = b"".join(files(home).values()).decode()
    added = [line[1:] for line in diff if line.startswith("+- ")]
    assert len(added) == 2 and all(line in now for line in added)


def test_two_machines_would_write_the_same_bytes(agent, clock, home, tmp_path):
    agent.remember(ANALYSER)
    shutil.copytree(home, tmp_path / "copy")
    after(agent, clock, 100)
    with Agent.open(tmp_path / "copy", now=clock) as other:
        other.tick()
    assert sorted(files(home).values()) == sorted(files(tmp_path / "copy").values())


def test_a_file_that_cannot_be_written_is_reported_and_holds_up_no_other(agent, clock, write):
    agent.remember(ANALYSER, to="tools")
    clock.advance(days=40)
    agent.remember("Paid 47 yuan for a mug.")
    broken = write("archive/faded/2026-11.md", "旧的".encode("gbk"))
    for days in (100, 0):
        after(agent, clock, days)
        assert [(p.key, p.path) for p in agent.problems()] == [("store.not_utf8", "archive/faded/2026-11.md")]
        # The tick's own failure reads the same, so `problems` gives the two as one.
        (faults,) = agent.home.state_folder.rglob("step-faults.json")
        assert "store.not_utf8_at" in [fault["key"] for fault in json.loads(faults.read_bytes()).values()]
    assert {m.path: m.stage for m in agent.memories()} == {"inbox.md": "hazy", "topics/tools.md": "vivid"}
    broken.unlink()
    agent.tick()
    assert {m.stage for m in agent.memories()} == {"hazy"} and not agent.problems()


@pytest.mark.parametrize(("old", "new"), [("(hazy) ", ""), (" <!--", " #pin <!--")])
def test_a_person_can_ask_for_the_full_wording_in_an_editor(agent, clock, home, write, old, new):
    agent.remember(ANALYSER)
    after(agent, clock, 100)
    write("inbox.md", (home / "inbox.md").read_text("utf-8").replace(old, new))
    for _ in range(2):
        after(agent, clock, 1)
    assert [(m.text, m.stage) for m in agent.memories()] == [(ANALYSER, "vivid")]


def test_in_a_large_home_the_next_tick_revives(agent, clock, home, write):
    agent.remember(ANALYSER)
    after(agent, clock, 100)
    write("notes/long.md", f"<!-- {'x' * 2_000_000} -->\n")
    agent.observe("Which probes fit the logic analyser?", "These.")
    with Agent.open(home, now=clock) as later:
        later.tick()
    assert [m.text for m in agent.memories()] == [ANALYSER]
