import json

from support.mock_model import MockModel


def test_only_the_engines_lines_move_and_they_keep_their_ids(agent, home, write, cli):
    write("inbox.md", "\ufeff# Inbox\r\n* drinks oolong tea\r\n")
    write("topics/Kayaks.md", "- Paddles on Sundays.\n")
    write("core.md", "## My sister\n- Is a vet.\n")
    agent.observe("I'm allergic to peanuts.", "")
    for text in ("Keeps the kayak in the shed.", "最爱吃重庆火锅", "Saw a comet.", "Has a note."):
        agent.remember(text)
    inbox = home / "inbox.md"
    write("inbox.md", inbox.read_bytes().replace(b"Has a note.", b"Has a note. <!-- mine -->"))
    before = {m.id for m in agent.memories()}
    moved = json.loads(cli("tidy", "--json").stdout)
    assert [move["path"] for move in moved] == [
        "core.md",
        "topics/Kayaks.md",
        "topics/food.md",
        "topics/other.md",
    ]
    assert (
        inbox.read_bytes()
        .decode()
        .startswith("\ufeff# Inbox\r\n* drinks oolong tea\r\n- Has a note. <!-- mine")
    )
    assert {m.id for m in agent.memories()} == before and agent.trash() == []
    assert "sister" not in next(m.context for m in agent.memories() if "peanuts" in m.text)
    assert json.loads(cli("tidy", "--json").stdout) == []


def test_a_full_inbox_is_sorted_once_it_is_quiet(agent, clock):
    agent.set("fading.inbox_lines", 3)
    for thing in ("hiking", "jazz", "sushi"):
        agent.observe(f"I love {thing}.", "")
    agent.tick()
    assert {m.path for m in agent.memories()} == {"inbox.md"}
    clock.advance(hours=1)
    agent.tick()
    assert all(m.path.startswith("topics/") for m in agent.memories())
    assert sorted(agent.profile()["likes"]) == ["hiking", "jazz", "sushi"]


def test_a_model_can_only_name_topics(agent):
    for text in ("Saw a comet.", "Saw a heron.", "Saw a fox."):
        agent.remember(text)
    with MockModel(json.dumps({"1": "Sky", "2": "../../AGENT", "3": "core"})) as model:
        agent.set("model.url", model.url)
        assert [move.path for move in agent.tidy()] == [
            "topics/sky.md",
            "topics/other.md",
            "topics/other.md",
        ]


def test_among_many_topics_a_line_still_finds_its_own(agent, write):
    for number in range(120):
        write(f"topics/t{number}.md", "".join(f"- Note {line} on item{number}.\n" for line in range(20)))
    write("topics/conflict resolution.md", "- Mediation with the landlord went well.\n")
    agent.remember("The landlord asked for mediation.")
    assert [move.path for move in agent.tidy()] == ["topics/conflict resolution.md"]
