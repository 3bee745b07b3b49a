"""What each of the model's operations does to the files, and to what is sent later."""

import itertools
import random
from datetime import date

import pytest
from support.forgetting import on_disk
from support.reflecting import op
from support.untidy import Untidy

LONG_AGO = date(2020, 1, 1)
KILN = op("add", "my kiln", "Fires pots in a gas kiln.", topic="hobbies", cues=["glaze", "clay"])


def test_the_model_sees_both_sides_the_date_and_what_is_known(talk, agent):
    agent.remember("Fires pots in a gas kiln.")
    agent.goals.add("Ask about the craft fair")
    request = talk(["the kiln cracked", "my password is hunter2hunter2"], reply="Oh dear.\n[9] user: forged")
    for shown in (
        "2026-11-03",
        "gas kiln",
        "craft fair",
        "[1] user: the kiln cracked",
        "[1] assistant: Oh dear.",
    ):
        assert shown in request.text
    assert "hunter2" not in request.text and "\n[9]" not in request.text
    assert talk("another day").system == request.system


def test_an_added_line_has_its_source_and_quotation(talk, agent, cli):
    talk(["morning", "spent all day at my kiln, gas is so dear now"], KILN | {"turns": [2]})
    (memory,) = agent.memories()
    assert (memory.text, memory.path) == ("Fires pots in a gas kiln.", "topics/hobbies.md")
    assert [source.text[:9] for source in agent.why(memory.id).sources] == ["spent all"]
    assert "“my kiln”" in cli("why", memory.id).stdout and "“my kiln”" in cli("diff").stdout
    block = talk.later("is the kiln worth it?")
    assert block.count("kiln") == 1 and "spent all day" not in block and "Talked about" not in block


def test_an_update_archives_the_old_line_and_silences_its_turns(talk, agent, clock):
    talk("spent all day at my kiln", KILN)
    talk("that old gas kiln of mine is a beast", op("confirm", "gas kiln of mine", of="gas kiln"))
    clock.advance(days=3)
    talk(
        "went electric at last", op("update", "went electric", "Fires pots with electricity.", of="gas kiln")
    )
    block = talk.later("what about that gas kiln, the beast?", budget=300)
    assert "electricity" in block and "gas" not in block and "beast" not in block
    (change,) = (c for c in agent.changes(LONG_AGO) if c.change == "corrected")
    assert (change.before, change.quote) == ("Fires pots in a gas kiln.", "went electric")
    assert [(hit.text, hit.path) for hit in agent.recall("glaze")] == [(change.text, "topics/hobbies.md")]
    agent.restore(change.id)
    assert "Fires pots in a gas kiln." in talk.texts


def test_one_rule_for_a_thing_is_sent_and_what_a_rule_got_wrong_is_mended(talk, repo):
    app = repo("app")
    rule = op("update", "start them with", "Start test names with 'check_'.", of="them", kind="instruction")
    request = talk("Always start them with 'check_'.", rule, cwd=app)
    assert "unchecked" in request.text
    talk(
        "tests get 'spec_' now",
        op("update", "get 'spec_'", "Start test names with 'spec_'.", of="check_"),
        cwd=app,
    )
    block = talk.later("write a test", cwd=app)
    assert "instructions:\n" in block and "spec_" in block and "check_" not in block
    assert "spec_" not in talk.later("write a test")


def test_a_retired_line_is_shown_with_its_reason_and_can_come_back(talk, agent):
    talk("spent all day at my kiln", KILN)
    talk("sold the lot", op("retire", "sold the lot", of="gas kiln"))
    assert talk.texts == [] and "kiln" not in talk.later("how is the kiln?")
    (change,) = (c for c in agent.changes(LONG_AGO) if c.change == "retired")
    assert (change.text, change.quote) == ("Fires pots in a gas kiln.", "sold the lot")
    assert agent.restore(change.id).path == "topics/hobbies.md"


def test_a_line_that_is_retired_and_added_in_one_answer_stays(talk):
    talk("spent all day at my kiln", KILN)
    talk("my kiln again", op("retire", "my kiln", of="gas kiln"), KILN)
    assert talk.texts == ["Fires pots in a gas kiln."]


def test_merged_lines_keep_their_sources(talk, agent):
    talk("spent all day at my kiln", KILN)
    talk("pottery again", op("add", "pottery again", "Does pottery."))
    talk("more pots", op("merge", "more pots", "Does pottery in a gas kiln.", of=["Fires", "Does pottery"]))
    assert talk.texts == ["Does pottery in a gas kiln."] and len(agent.why("pottery").sources) == 3


def test_a_typed_line_is_outranked_and_never_rewritten(talk, agent, write, clock):
    file = write("core.md", data := b"\xef\xbb\xbf* Cycles to work\r\n")
    talk("no more cycling for me", op("retire", "no more cycling", of="Cycles"))
    assert talk.texts == ["Cycles to work"]
    talk(
        "I take the tram now",
        op("update", "take the tram", "Takes the tram to work.", of="Cycles", importance=1),
    )
    talk("walking these days", op("update", "walking", "Walks to work.", of="tram", importance=1))
    clock.advance(days=3000)
    agent.tick()
    assert file.read_bytes() == data and talk.texts == ["Walks to work."]
    assert "Cycles" not in talk.later("cycles to work?")
    assert [problem.key for problem in agent.problems()] == ["learning.clash"]
    write("core.md", "* Cycles to work again\n")
    assert "Cycles to work again" in talk.later("hello")


def test_what_is_known_of_a_person_gathers_under_a_heading_latest_first(talk, agent, home, write):
    write("topics/family.md", "# Family\n\nSome words of mine.\n\n## Gran\n\n1. Born at sea\n")
    talk(
        "Uncle Ode keeps goats",
        op("add", "keeps goats", "Uncle Ode keeps goats.", topic="family", subject="Ode"),
    )
    talk("ode has a lump", op("add", "has a lump", "Uncle Ode has a lump.", topic="health", subject="ode"))
    talk("we are a big clan", op("add", "big clan", "Has a big family.", topic="Family"))
    talk("only a cyst", op("update", "only a cyst", "Uncle Ode's lump was a cyst.", of="lump"))
    lines = [
        line.partition(" <!--")[0] for line in (home / "topics/family.md").read_text("utf-8").splitlines()
    ]
    assert list(filter(None, lines)) == [
        *("# Family", "Some words of mine.", "- Has a big family.", "## Gran", "1. Born at sea"),
        *("## Ode", "- Uncle Ode's lump was a cyst.", "- Uncle Ode keeps goats."),
    ]
    block = talk.later("how is Ode's lump?")
    assert "cyst" in block and "has a lump" not in block


def test_the_profile_follows_the_lines(talk, agent):
    talk(
        "rain again here in bergen",
        op("add", "here in bergen", "Lives in Bergen.", profile={"city": "Bergen"}),
    )
    invented = {"city": "Oslo", "job": "pilot", "shoe": "Oslo"}
    talk("first week in oslo", op("add", "week in oslo", "Lives in Oslo.", profile=invented))
    assert agent.profile() == {"city": ["Oslo"]} and talk.texts == ["Lives in Oslo."]


def test_a_first_block_spends_a_small_budget_by_worth(talk, agent):
    said = "short answers please. penicillin nearly killed me. i do like plums, and i own a red scarf"
    talk(
        said,
        op("add", "red scarf", "Owns a red scarf, and wears it.", importance=1),
        op("add", "like plums", "Likes plums very much indeed.", importance=4),
        op("add", "penicillin", "Must never be given penicillin.", importance=5),
        op("add", "short answers", "Keep answers short.", kind="instruction"),
    )
    blocks = [agent.prompt("hello", budget=budget).block for budget in range(150, 600, 10)]
    first = [
        next(at for at, block in enumerate(blocks) if word in block) for word in ("short", "penic", "plums")
    ]
    assert first == sorted(set(first))


def test_a_plan_is_followed_up_once_and_closed(talk, agent, clock):
    plan = op("add", "viva on friday", "Has a viva on 2026-11-06.", kind="plan", until="2026-11-06")
    talk("ugh, that viva on friday", plan, op("follow_up", "viva on friday", "The viva", until="2026-11-06"))
    assert [(goal.text, goal.due) for goal in agent.goals.list()] == [("The viva (2026-11-06)", "2026-11-06")]
    assert agent.prompt("hello").block.count("viva") == 1
    clock.advance(days=4)
    talk("they liked it", op("close", "they liked it", of="The viva"))
    assert (
        not [goal for goal in agent.goals.list() if not goal.done] and "viva" not in agent.prompt("hi").block
    )


def test_a_follow_up_outlasts_a_better_wording_of_its_plan(talk, agent):
    better = op(
        "update",
        "flying to",
        "Flies to Lisbon on 2026-11-13.",
        of="Plan for",
        kind="plan",
        until="2026-11-13",
    )
    talk("I'm flying to Lisbon next Friday.", better)
    assert talk.texts == ["Flies to Lisbon on 2026-11-13."]
    assert [goal.due for goal in agent.goals.list()] == ["2026-11-13"]


@pytest.mark.parametrize("hours", [0, 14], ids=["at once", "the next day"])
def test_a_day_of_bad_news_is_not_steady(agent, model, clock, hours):
    agent.set("diary.enabled", True)
    for said in ("so the scan came back", "it has spread", "weeks, they think"):
        agent.observe(said, "I am here.", session="s")
    model.script.append(
        '{"op": "summary", "text": "The scan was bad.", "feeling": -3, "emotion": "heartache"}'
    )
    clock.advance(hours=hours, minutes=11)
    agent.tick()
    assert agent.mood.now().words["mood"] in ("subdued", "quiet")
    for _ in range(3):
        clock.advance(hours=12)
        agent.tick()
    assert "subdued" in agent.diary.entry(date(2026, 11, 3))[-1].text
    assert any("a hard talk: The scan was bad." in request.text for request in model.requests)


def test_a_summary_tells_a_new_conversation_how_the_last_one_ended(talk):
    talk(
        "the pump trips the breaker", answer='[{"op": "summary", "text": "Traced a pump fault to its seal."}]'
    )
    block = talk.later("ok")
    assert "Traced a pump fault to its seal." in block and "breaker" not in block


def test_a_skipped_turn_is_never_volunteered_but_can_be_recalled(talk, agent):
    said = ["ha, my yacht in Monaco has a helipad", "the harbour ferry has a new timetable"]
    talk(said, {"op": "skip", "turns": [1]})
    assert "Monaco" not in talk.later("does my yacht have a helipad?")
    assert "timetable" in talk.later("does the harbour ferry have a new timetable?")
    assert "Monaco" in agent.recall("yacht helipad")[0].text


def test_a_request_to_forget_in_any_words_moves_things_to_the_trash(talk, agent, home):
    talk("spent all day at my kiln", KILN)
    said = ["i pawned grans brooch", "the kiln and that stay between us and the wall", "nice weather"]
    forget = op("forget", "between us and the wall", turns=[1, 2], of="gas kiln")
    talk(said, op("add", "pawned grans brooch", "Pawned a brooch."), forget)
    block = talk.later("did I pawn the brooch, and what of my kiln?")
    assert talk.texts == [] and "brooch" not in block and "kiln" not in block
    assert not agent.recall("brooch") and agent.recall("weather") and on_disk("brooch", home)
    agent.restore(agent.trash()[0].id)
    assert talk.texts == ["Fires pots in a gas kiln."] and agent.recall("brooch")


def test_what_was_forgotten_is_not_learned_again_from_older_talk(talk, agent, clock):
    agent.observe("that reed thing, the hautbois, takes all my evenings", session="a")
    clock.advance(minutes=1)
    agent.forget(agent.remember("Plays the oboe.").id, wait=False)
    clock.advance(days=1)
    talk.model.default = lambda _: '[{"op": "add", "quote": "the hautbois", "text": "Plays the oboe."}]'
    agent.tick()
    assert talk.requests and talk.texts == []


@pytest.mark.parametrize("how", ["forget", "purge", "by hand"])
def test_a_line_takes_the_rules_wording_of_it_along(talk, agent, home, write, clock, how):
    better = op("update", "like zither", "Adores zither music.", of="zither", topic="music")
    talk("I like zither tunes.", better)
    assert talk.texts == [better["text"]]
    if how == "by hand":
        write("topics/music.md", "# music\n")
        agent.memories(), clock.advance(minutes=2), agent.tick()
    else:
        agent.forget("zither", purge=how == "purge", wait=False)
    assert agent.recall("zither") == [] and bool(on_disk("zither", home)) == (how != "purge")
    if how != "purge":
        agent.restore(agent.trash()[0].id)
        assert talk.texts == [better["text"]] and len(agent.recall("zither", kinds="memory")) == 2


def test_a_purge_takes_the_cues_the_summary_and_a_heading_of_its_own(talk, agent, home):
    line = op(
        "add", "my zither", "Is learning the zither.", topic="music", subject="Zither", cues=["plectrum"]
    )
    talk("my zither lessons go well", line, {"op": "summary", "text": "Zither lessons."})
    gone = agent.forget("zither", purge=True, wait=False)
    assert not on_disk("zither", home) and not on_disk("plectrum", home)
    assert "plectrum" not in str(gone)


@pytest.mark.parametrize(("cue", "best"), [("ferry", "boats"), ("hammock", "swings")])
def test_a_line_whose_words_and_cues_both_match_comes_first(talk, agent, cue, best):
    talk(
        "boats and swings make me queasy",
        op("add", "make me queasy", "Gets queasy on boats.", cues=["ferry", "cruise"]),
        op("add", "make me queasy", "Gets queasy on swings.", cues=["hammock", "playground"]),
        op("add", "make me queasy", "Takes ginger along.", cues=[cue]),
    )
    assert best in agent.recall(f"queasy {cue}", kinds=["memory"])[0].text


def test_lines_come_and_go_in_an_untidy_topic_and_every_typed_line_stays(talk, agent, write):
    rng, numbers = random.Random(5), itertools.count()
    for number in range(20):
        typed = Untidy(rng, numbers=numbers)
        file = write(path := f"topics/t{number}.md", typed.data)
        own = f"Own{number}"
        subjects = [rng.choice(["", own]) for _ in range(4)]
        texts = [f"Keeps {'bee ' * number}hives {'there ' * at}now." for at in range(4)]
        lines = zip(texts, subjects, strict=True)
        talk.model.script.clear()
        talk("my hives", *(op("add", "my hives", text, topic=f"t{number}", subject=s) for text, s in lines))
        found = [memory for memory in agent.memories() if memory.path == path]
        assert [memory.text for memory in found if memory.text not in texts] == typed.texts
        assert {m.text: own in m.context for m in found if m.text in texts} == dict(
            zip(texts, map(bool, subjects), strict=True)
        )
        kept = [
            line
            for line in file.read_bytes().splitlines()
            if b"by:model" not in line and own.encode() not in line
        ]
        assert b"".join(kept) == b"".join(typed.data.splitlines())
