"""Forgetting, restoring and rewording keep a file's structure and bytes."""

import random

import pytest
from support.forgetting import everything_shown, is_found, say
from support.machines import Clones, Drive, read, save

from agentlife import Agent, AgentlifeError

CHILDREN = "- Ben\n- Mara\n  - allergic to eggs\n\n    - since 2020\n- Tom\n"
PARENTS = "## Mum\n- Likes tulips.\n\n## Dad\n- Likes tulips.\n"


def outline(agent):
    return [(memory.context, memory.text) for memory in agent.memories()]


def test_an_item_goes_with_its_sub_items(agent, write, clock):
    core = write("core.md", CHILDREN)
    say(agent, clock, "Are eggs safe?|Not if you are allergic to eggs.")
    gone = agent.forget("Mara")
    assert core.read_text() == "- Ben\n- Tom\n" and [m.text for m in gone.also] == [
        "allergic to eggs",
        "since 2020",
    ]
    agent.restore(gone.id)
    assert core.read_text() == CHILDREN and agent.trash() == []


def test_a_sub_item_comes_back_under_its_parent(agent, write):
    write("core.md", CHILDREN)
    eggs = agent.forget("eggs")
    agent.forget("Mara")
    agent.restore(eggs.id)
    assert ("Mara", "allergic to eggs") in outline(agent)


def test_after_other_edits_it_comes_back_beside_its_neighbour(agent, write):
    write("core.md", "## Trip\n1. Pack\n   - socks\n   - hat\n2. Leave\n3. Arrive\n")
    gone = [agent.forget("socks"), agent.forget("Leave")]
    core = write("core.md", "- New on top\n\n" + read(agent, "core.md") + "\n## Other\n- More\n")
    for memory in gone:
        agent.restore(memory.id)
    assert "## Trip\n1. Pack\n   - socks\n   - hat\n2. Leave\n3. Arrive\n\n## Other" in core.read_text()


def test_a_corrected_line_keeps_its_sub_items(agent, write):
    agent.observe("I live in Leeds.")
    write("inbox.md", "- Ben\n" + read(agent, "inbox.md") + "  - near the canal\n")
    agent.observe("I moved to York.")
    assert ("Lives in Leeds.", "near the canal") in outline(agent) and agent.profile() == {"city": ["York"]}


@pytest.mark.parametrize(
    "files",
    [
        {"core.md": PARENTS},
        {"core.md": "- Sam\n  - Likes tulips.\n- Likes tulips.\n"},
        {"topics/mum.md": "- Likes tulips.\n", "topics/dad.md": "- Likes tulips.\n"},
    ],
)
@pytest.mark.parametrize("first", [0, 1])
def test_equal_words_under_two_headings_are_two_memories(agent, home, clock, write, files, first):
    for path, text in files.items():
        write(path, text)
    both = [memory for memory in agent.memories() if "tulips" in memory.text]
    one, other = both[first], both[1 - first]
    assert len(agent.recall("tulips")) == agent.prompt("Who likes tulips?").block.count("tulips") == 2
    with pytest.raises(AgentlifeError, match="2 memories match"):
        agent.forget("Likes tulips.")
    agent.forget(one.id)
    with Agent.open(home, now=clock) as reopened:
        assert [(hit.id, hit.context) for hit in reopened.recall("tulips")] == [(other.id, other.context)]
    agent.forget(other.id)
    assert agent.restore(one.id).context == one.context and len(agent.recall("tulips")) == 1
    agent.restore(other.id)
    assert {path: read(agent, path) for path in files} == files and agent.trash() == []
    agent.reword(one.id, "Likes roses.")
    assert [hit.context for hit in agent.recall("tulips")] == [other.context]


def test_one_topic_does_not_stand_for_another(agent, clock):
    say(agent, clock, "Flowers?|You like tulips.")
    mum, dad = (agent.remember("Likes tulips.", to=topic) for topic in ("mum", "dad"))
    agent.forget(mum.id)
    assert [memory.id for memory in agent.memories()] == [dad.id] and is_found(agent, "You like tulips.")


@pytest.mark.parametrize("carrier", [Clones, Drive])
@pytest.mark.parametrize("who", ["Mum", "Dad"])
def test_a_merge_drops_only_the_forgotten_one_of_two_equal_lines(tmp_path, clock, carrier, who):
    pair = carrier(tmp_path, clock)
    save(pair.a, "core.md", PARENTS)
    pair.sync()
    pair.a.forget(next(memory.id for memory in pair.a.memories() if memory.context == who))
    save(pair.b, "core.md", PARENTS + "- Grows leeks.\n")
    pair.sync(), pair.sync()
    expected = [("Dad" if who == "Mum" else "Mum", "Likes tulips."), ("Dad", "Grows leeks.")]
    assert outline(pair.a) == outline(pair.b) == expected


TABLE = "| Name | Likes |\n|---|---|\n|  Tom  | tea <!-- strong --> |\n| Ann | figs |\n"


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        (TABLE, "Name: Tom; Likes: a|b", TABLE.replace("| tea <", "| a\\|b <")),
        (TABLE, "Tom has left", TABLE.replace("  Tom  | tea <", " Tom has left |  <")),
        ("```sh\nmake tea\n```\n- Next\n", "```sh\r\nmake test\r\n```", "```sh\nmake test\n```\n- Next\n"),
        ("```sh\nmake tea\n```\n- Next\n", "make all", "```sh\nmake all\n```\n- Next\n"),
        (
            "-  Run:\n   ```\n   make tea\n   ```\n",
            "Run:\n```\n   make\n   ```",
            "-  Run:\n   ```\n   make\n   ```\n",
        ),
        ("Intro.\n\n> Drinks tea\n> daily.\n", "Drinks coffee.", "Intro.\n\n> Drinks coffee.\n"),
        ("1. One\n   2) Drinks tea\n", "Drinks coffee", "1. One\n   2) Drinks coffee\n"),
    ],
)
def test_rewording_keeps_the_shape(agent, write, before, new, after):
    core = write("core.md", before)
    agent.reword(agent.recall("tea")[0].id, new)
    assert core.read_text() == after


def test_words_that_would_break_the_file_are_refused(agent, write):
    core = write("core.md", before := "```sh\nmake tea\n```\n- Next\n")
    with pytest.raises(AgentlifeError, match="would not stay one memory"):
        agent.reword(agent.recall("tea")[0].id, "```sh\nmake")
    assert core.read_text() == before


@pytest.mark.parametrize("as_shown", [False, True])
def test_rewording_leaves_untouched_secrets_as_typed(agent, write, as_shown):
    typed = "Router password: Tr0ub4dor&3x and phone 13800138000, in the hall."
    core = write("core.md", f"- {typed}\n")
    [memory] = agent.memories()
    assert "Tr0ub" not in memory.text
    reworded = agent.reword(memory.id, (memory.text if as_shown else typed).replace("hall", "attic"))
    assert core.read_text() == f"- {typed.replace('hall', 'attic')}\n" and reworded.masked == []
    assert "tr0ub" not in everything_shown(agent, "router")
    assert agent.reword(reworded.id, reworded.text.replace("[masked password]", "N3w-secret!99")).masked == [
        "password"
    ]
    assert "N3w" not in core.read_text() and "13800138000" in core.read_text()


def test_saving_the_persona_masks_only_what_is_new(agent, write):
    persona = write("AGENT.md", "Call 13800138000 in an emergency.\r\n")
    file = agent.home.read_file("AGENT.md")
    agent.home.save_file("AGENT.md", file.text + "Or 13900139000.\n", based_on=file.digest)
    assert persona.read_bytes() == b"Call 13800138000 in an emergency.\r\nOr [masked phone].\r\n"


def untidy(chance):
    """Nested and numbered lists, tables, code and prose, with few enough words that lines repeat."""

    def words():
        return " ".join(chance.sample(["tea", "kayak", "图书馆", "100%"], 2)) + chance.choice(
            ["", "", f" {chance.randrange(99)}"]
        )

    def items():
        bullets = ["- ", "* ", "1. ", "12) ", "- [x] ", "• "]
        return [
            line
            for _ in range(chance.randint(1, 5))
            for line in [
                chance.choice(["", "", "  ", "    ", "\t"])
                + chance.choice(bullets)
                + words()
                + chance.choice(["", "", "  ", " <!-- hm -->"]),
                *chance.choice([[], [], [], [""], [f"  {words()}"]]),
            ]
        ]

    pieces = [
        items,
        items,
        items,
        lambda: [
            "",
            "| a | b |",
            "|---|---|",
            *(f"| {words()} | x |" for _ in range(chance.randint(1, 3))),
            "",
        ],
        lambda: ["```", words(), "```"],
        lambda: [*chance.choice([[], [""]]), words(), *chance.choice([[], [""]])],
        lambda: chance.choice([[""], ["## Mum"], ["", "## Dad", ""], ["---"], ["<!-- a", "b -->"]]),
    ]
    lines = chance.choice([[], [], ["---", "title: T", "---"], ["# Title", ""]])
    lines += [line for _ in range(chance.randint(1, 7)) for line in chance.choice(pieces)()]
    ending = chance.choice(["\n", "\n", "\r\n"])
    text = chance.choice(["", "\ufeff"]) + "".join(line + ending for line in lines)
    return text.removesuffix(ending) if chance.random() < 0.3 else text


@pytest.mark.parametrize("seed", range(6))
def test_forgetting_moves_no_other_line_and_restoring_in_any_order_gives_the_bytes_back(
    tmp_path, clock, seed
):
    chance = random.Random(seed)
    for number in range(12):
        with Agent.open(tmp_path / str(number), now=clock) as agent:
            save(agent, path := chance.choice(["core.md", "topics/things.md"]), text := untidy(chance))
            gone = []
            while len(gone) < 3 and (before := agent.memories()):
                gone.append(agent.forget(chance.choice(before).id))
                went = {gone[-1].id, *(other.id for other in gone[-1].also)}
                assert outline(agent) == [(m.context, m.text) for m in before if m.id not in went], text
            for memory in chance.sample(gone, len(gone)):
                agent.restore(memory.id)
            assert read(agent, path) == text and agent.trash() == []


def test_mixed_line_endings_come_back_as_they_were(agent, write):
    core = write("core.md", data := b"- one\r\n- two\n- three\r\n- four")
    for word in ("one", "two", "three", "four"):
        agent.restore(agent.forget(word).id)
        assert core.read_bytes() == data
