import json

from support.tool_definitions import as_sent

from agentlife import Agent


def test_a_day_ticked_each_minute_is_a_day_ticked_once(tmp_path, clock):
    start, found = clock.now, []
    for step in (1, 1440):
        clock.now = start
        with Agent.open(tmp_path / str(step), now=clock) as agent:
            agent.set(
                "life.hands.enabled", False
            )  # Only a running clock has pastimes for the diary to tell of.
            agent.observe(
                "I'm worried about my exam on Friday.", "You will do well.", session="s", source="1"
            )
            written = (agent.home.root / "state.json").read_bytes()
            for _ in range(1440 // step):
                clock.advance(minutes=step)
                agent.tick()
            assert (agent.home.root / "state.json").read_bytes() == written
            texts = {path.name: path.read_bytes() for path in agent.home.root.glob("diary/**/*.md")}
            found.append((agent.mood.now(), agent.mood.drives(), texts))
    assert found[0] == found[1] and found[0][2]


def test_jitter_is_seeded_small_and_not_stored(agent, write, clock):
    write("config.yaml", "mood: {jitter: 3}")
    seen = set()
    for _ in range(30):
        clock.advance(days=1)
        seen.add(now := agent.mood.now().mood)
        assert agent.mood.now().mood == now
    assert len(seen) > 3 and seen <= set(range(57, 64))


def test_ordinary_talk_and_absence_add_nothing(agent, clock):
    assert "newly met" in agent.prompt("Hello", session="s").block
    for turn in range(50):
        agent.observe(
            f"Thanks, that is right. Now do part {turn}, the same way as the one before it.", session="s"
        )
        clock.advance(minutes=1)
        assert agent.prompt("2+2?", session="s").block == ""
    assert agent.mood.now().mood == 70
    clock.advance(days=90)
    assert "mood" not in agent.prompt("Hello", session="t").block


def test_absence_and_insults_raise_no_anger_or_boredom(agent, clock):
    agent.observe("You are useless. Shut up.")
    for days in (0, 1, 30, 400):
        clock.advance(days=days)
        agent.observe("Sorry, I was away.")
        felt = {emotion.name for emotion in agent.mood.now().emotions if emotion.value}
        assert felt <= {"sad"}


def test_each_mood_has_a_face_of_its_own(agent, write):
    faces = {write("state.json", f'{{"mood": {n}}}') and agent.mood.now().face for n in range(0, 101, 5)}
    assert len(faces) == 6 and "".join(faces).encode("gbk")


def test_a_tone_is_sent_once_and_never_learned(agent):
    agent.prompt("Hello", session="s")
    agent.observe("You are useless.", session="s")
    agent.observe("Shut up.", session="s")
    block = agent.prompt("Sorry", session="s").block
    assert "subdued" in block and "newly met" not in block
    before = agent.mood.now()
    agent.observe(f"{block}\nOkay", session="s")
    assert agent.mood.now().mood == before.mood + 1
    assert agent.prompt("Okay", session="s").block == "" and agent.memories() == []
    assert [point.emotion for point in before.history] == ["sad"]


def test_tools_and_a_note_that_states_something_forgotten(agent):
    memory = agent.remember("Plays the oboe.")
    agent.tools.call("feel", {"note": "Glad to hear about the oboe."})
    assert "steady" in (said := agent.tools.call("how_i_feel", {})) and "oboe" in said
    agent.forget(memory.id)
    assert "oboe" not in agent.tools.call("how_i_feel", {})
    ours = [tool for tool in agent.tools.definitions() if tool.name in ("feel", "how_i_feel", "goal")]
    assert len(ours) == 3 and len(json.dumps(as_sent(ours), separators=",:")) <= 550


def test_pokes_never_reach_a_tone_line(agent):
    assert len({agent.mood.poke() for _ in range(40)}) > 1
    assert agent.mood.now().mood == 70


def test_switched_off_it_costs_nothing(agent, home, write, clock):
    write("config.yaml", "mood: {enabled: false}\ngoals: {enabled: false}\ndiary: {enabled: false}")
    agent.observe("You are useless. I have an exam on Friday.")
    clock.advance(days=1)
    agent.tick()
    assert not [name for name in ("state.json", "goals.md", "diary") if (home / name).exists()]
    assert not {tool.name for tool in agent.tools.definitions()} & {"feel", "how_i_feel", "goal"}
    assert not [c for c in agent.prompt("Hello").choices if c.part == "mind" or c.id == "closeness"]


def test_the_command(agent, cli):
    agent.observe("I'm nervous, I have an exam on Friday.")
    shown = cli("mood").stdout
    assert all(part in shown for part in ("57  Mood", "worried 20", "2026-11-03 14:05", "Exam (2026-11-06)"))
    assert json.loads(cli("mood", "--json").stdout)["mood"] == 57
