import json
from pathlib import Path

import pytest
from support.forgetting import remember_by_tool

from agentlife import Agent, AgentlifeError


def say(agent, *messages, session="s", **options):
    for message in messages:
        agent.observe(message, "OK.", session=session, **options)


def texts(agent, **options):
    return sorted(memory.text for memory in agent.memories(**options))


def block(agent, message="你好", session="new", **options):
    return agent.prompt(message, session=session, **options).block


def chat(*turns):
    return [
        json.dumps(
            {"id": f"{day}-{text}", "time": f"{day}T09:00+08:00", "speaker": "user", "text": text}
        ).encode()
        for day, text in turns
    ]


def test_a_name_and_an_allergy_open_the_next_conversation(agent):
    say(agent, "我叫林晓", "I'm allergic to peanuts.")
    opening = block(agent)
    assert opening.count("林晓") == opening.count("peanuts") == 1
    assert block(agent) == ""


def test_only_the_user_teaches(agent):
    agent.observe("hi", "I live in Paris and my name is Ada.", session="s")
    assert agent.profile() == {}


def test_a_correction_archives_the_old_fact_and_outdates_its_turn(agent, home, clock):
    say(agent, "I live in Austin.")
    clock.advance(days=3)
    say(agent, "I just moved to Denver.")
    assert agent.profile() == {"city": ["Denver"]}
    assert "Austin" not in (home / "inbox.md").read_text("utf-8")
    archived = (home / "archive/corrected/2026-11.md").read_text("utf-8")
    assert "Lives in Austin." in archived
    assert f"until:2026-11-06 now:{agent.memories()[0].id}" in archived
    assert "Austin" not in block(agent, "Do I live in Austin?")
    say(agent, "I moved back to Austin.")
    assert texts(agent) == ["Lives in Austin."]


def test_a_crash_before_the_old_fact_is_archived_shows_the_new(agent, home, clock):
    say(agent, "I live in Austin.")
    (home / "archive").write_text("a file in the folder's way")
    clock.advance(minutes=1)
    with pytest.raises(AgentlifeError):
        agent.remember("Lives in Denver.")
    assert "Austin" in (home / "inbox.md").read_text("utf-8")
    assert texts(agent) == ["Lives in Denver."]


def test_a_correction_holds_when_the_clock_went_back(agent, clock):
    say(agent, "I live in Austin.")
    clock.advance(days=-3)
    say(agent, "I live in Denver.")
    assert agent.profile() == {"city": ["Denver"]}


def test_corrections_meet_the_target(tmp_path, clock):
    cases = map(json.loads, (Path(__file__).parent / "statements.jsonl").read_text("utf-8").splitlines())
    results = []
    for at, case in enumerate(case for case in cases if case["kind"] == "correction"):
        with Agent.open(tmp_path / str(at), now=clock) as agent:
            say(agent, *case["say"])
            profile = {key: "\n".join(values).lower() for key, values in agent.profile().items()}
        has, lacks = (
            [
                text.lower() in profile.get(key, "") and key in profile
                for key in case[side]
                for text in case[side][key]
            ]
            for side in ("has", "lacks")
        )
        results.append(all(has) and not any(lacks))
    assert sum(results) >= 0.9 * len(results) > 0


def test_saying_it_again_strengthens(agent, home, clock):
    say(agent, "I love coffee.")
    clock.advance(days=2)
    say(agent, "I really like drinking coffee")
    assert texts(agent) == ["Likes coffee."]
    assert "seen:2026-11-05 n:2" in (home / "inbox.md").read_text("utf-8")
    say(agent, "I don't like coffee anymore")
    assert texts(agent) == ["No longer likes coffee."]


def test_a_denial_of_something_unknown_writes_nothing(agent, home):
    say(agent, "I don't live in Paris.", "我对花生不过敏")
    assert not (home / "inbox.md").exists()


def test_a_nickname_stands_beside_the_name_unless_it_replaces_it(agent):
    say(agent, "My name is Robert.", "Call me Bob.")
    assert agent.profile() == {"name": ["Robert", "Bob"]}
    say(agent, "Actually, call me Rob.")
    assert agent.profile() == {"name": ["Rob"]}


def test_one_letter_makes_another_name(agent):
    say(agent, "My name is Ann.", "My name is Anne.")
    assert agent.profile() == {"name": ["Anne"]}


def test_a_slip_replaces_and_an_afterthought_adds(agent):
    say(
        agent,
        "I'm allergic to peanuts.",
        "I meant I'm allergic to walnuts.",
        "Correction: I'm also allergic to eggs.",
    )
    assert agent.profile() == {"allergy": ["walnuts", "eggs"]}


def test_a_place_of_work_stands_beside_the_home_until_a_move(agent):
    say(agent, "我住在燕郊", "我在北京上班")
    assert agent.profile() == {"city": ["燕郊", "北京"]}
    say(agent, "我搬到苏州了")
    assert agent.profile() == {"city": ["苏州"]}


def test_people_and_pets(agent):
    say(
        agent,
        "I have a dog.",
        "My dog is called Rex.",
        "My dog is sick.",
        "我女儿叫朵朵",
        "I have a dog named Bo.",
    )
    say(agent, "My dog died.")
    people = [(person.name, person.relation) for person in agent.browse.people()]
    assert people == [("Rex", "dog"), ("朵朵", "女儿"), ("Bo", "dog")]


def test_a_plan_can_move_and_leaves_after_its_day(agent, clock):
    say(agent, "I'm flying to Lisbon tomorrow.", "I'm flying to Lisbon on Friday.")
    assert texts(agent) == ["Plan for 2026-11-06: flying to Lisbon."]
    clock.advance(days=3)
    assert "Lisbon" in block(agent)
    clock.advance(days=1)
    assert agent.profile() == {}
    assert "flying to Lisbon" not in block(agent, "Lisbon", session="later")


@pytest.mark.parametrize(
    "said",
    [
        ("I'm moving to Denver next month", "I just moved to Denver"),
        ("我下个月要搬到上海", "我已经搬到上海了"),
    ],
)
def test_a_move_ends_the_plan_to_move(agent, said):
    say(agent, said[0])
    assert list(agent.profile()) == ["plan"]
    say(agent, said[1])
    assert list(agent.profile()) == ["city"]


def test_a_faded_liking_is_hedged_in_the_profile(agent, clock):
    say(agent, "I like jazz")
    for _ in range(60):
        if agent.memories()[0].stage not in ("hazy", "impression"):
            clock.advance(days=5)
            agent.tick()
    (memory,) = agent.memories()
    assert agent.home.language.say(f"prompt.hedges.{memory.stage}", text=memory.text) in block(agent)


def test_a_typed_line_stays_and_loses_until_it_is_edited(agent, write):
    core = write("core.md", "\ufeff# Me\r\n* Lives in Leeds\r\n")
    before = core.read_bytes()
    assert agent.profile() == {"city": ["Leeds"]}
    say(agent, "I moved to York.", "I moved to Bath.")
    assert core.read_bytes() == before
    assert agent.profile() == {"city": ["Bath"]}
    assert "Leeds" not in block(agent)
    (clash,) = agent.problems()
    assert (clash.key, clash.path, clash.line) == ("learning.clash", "core.md", 2)
    write("core.md", "# Me\n* Lives in Hull\n")
    assert agent.profile() == {"city": ["Hull"]}
    assert "Bath" not in block(agent, session="after")
    assert agent.problems() == []


def test_going_back_to_a_typed_line_ends_the_clash(agent, write):
    write("core.md", "- City: Leeds\n")
    say(agent, "I moved to York.", "I live in Leeds.")
    assert texts(agent) == ["City: Leeds"]


def test_rewording_an_engine_line_changes_its_claim(agent, home):
    say(agent, "I live in Leeds.")
    inbox = home / "inbox.md"
    inbox.write_bytes(inbox.read_bytes().replace(b"in Leeds.", b"in Hull."))
    assert agent.profile() == {"city": ["Hull"]}


@pytest.mark.parametrize("typed", [True, False])
def test_the_rest_of_a_line_survives_a_correction(agent, write, typed):
    line = "Lives in Leeds and is allergic to sesame."
    write("core.md", f"- {line}\n") if typed else agent.remember(line)
    say(agent, "I moved to York.")
    assert agent.profile() == {"city": ["York"], "allergy": ["sesame"]}
    opening = block(agent)
    assert "sesame" in opening
    assert "Leeds" not in opening


def test_lines_about_others_are_no_profile(agent, write):
    write("core.md", "## Anna\n- Lives in Oslo\n## Me\n- 对花生过敏\n")
    write("topics/novel.md", "- Works as a spy\n")
    write("topics/food.md", "- Likes plums\n")
    agent.remember("Lives in Rome.", to="Marco")
    assert agent.profile() == {"allergy": ["花生"], "likes": ["plums"]}


def test_a_changed_word_list_outdates_the_cached_claims(agent, write, home, clock):
    write("core.md", "- Is a wrangler\n")
    assert agent.profile() == {}
    write("lang/en/rules.toml", '[words]\njobs = "wrangler"\n')
    with Agent.open(home, now=clock) as restarted:
        assert restarted.profile() == {"job": ["wrangler"]}


def test_projects_keep_their_own_conventions(agent, repo, home):
    one, two = repo("one"), repo("two")
    say(agent, "We use pnpm.", "I live in Leeds.", "Never use emojis.", cwd=one)
    say(agent, "We use npm.", "Run the tests.", cwd=two)
    assert texts(agent) == ["Lives in Leeds.", "Never use emojis."]
    assert "We use pnpm." in block(agent, session="a", cwd=one)
    assert "pnpm" not in block(agent, session="b", cwd=two)
    say(agent, "We switched to yarn.", cwd=two)
    assert "We use npm" not in (home / "projects/two.md").read_text("utf-8")
    assert "We use pnpm." in texts(agent, cwd=one)


def test_an_instruction_replaces_its_opposite(agent):
    say(agent, "Always use emojis.", "Always answer in French.", "Never use emojis.", "以后都用中文回答")
    assert texts(agent) == ["Never use emojis.", "以后都用中文回答。"]


def test_remember_finds_duplicates_and_keeps_near_misses(agent):
    first = agent.remember("Takes the pills before dinner.")
    assert agent.remember("The user takes pills before dinner").id == first.id
    for other in (
        "Takes the pills after dinner.",
        "Never takes the pills before dinner.",
        "Takes 2 pills before dinner.",
    ):
        assert agent.remember(other).id != first.id
    again = agent.remember("takes the pills before dinner", to="core", pin=True)
    assert (again.id, again.path, again.pinned) == (first.id, "core.md", True)
    assert len(agent.memories()) == 4


def test_remember_keeps_what_goes_beyond_a_known_fact(agent):
    say(agent, "I'm allergic to peanuts.")
    assert agent.remember("User is allergic to peanuts").text == "Is allergic to peanuts."
    agent.remember("Is severely allergic to peanuts.")
    assert len(agent.memories()) == 2
    assert agent.profile() == {"allergy": ["peanuts"]}


def test_remember_corrects_and_stores_dates(agent):
    agent.remember("Lives in Leeds.")
    agent.remember("Lives in York.")
    agent.remember("Sees the dentist tomorrow.")
    agent.remember("Keeps the last 3 days of backups.")
    assert texts(agent) == [
        "Keeps the last 3 days of backups.",
        "Lives in York.",
        "Sees the dentist tomorrow (2026-11-04).",
    ]


def test_the_tool_keeps_a_convention_in_its_project(agent, repo):
    one = repo("one")
    stored = [agent.remember(text, "", cwd=one) for text in ("Use pnpm.", "Reply in Chinese.")]
    assert [(m.kind, m.path) for m in stored] == [
        ("instruction", "projects/one.md"),
        ("instruction", "inbox.md"),
    ]


def test_what_the_tool_stored_is_tied_to_its_turn(agent):
    memory = remember_by_tool(agent, "Plays the oboe.")
    say(agent, "Woodwind is my thing")
    agent.forget(memory.id)
    assert agent.recall("woodwind") == []


def test_forgotten_is_learned_anew_only_when_said_anew(agent, clock):
    turns = chat(("2026-01-05", "I love jazz."))
    agent.import_chat(turns)
    agent.forget(agent.memories()[0].id)
    agent.import_chat(turns + chat(("2026-02-05", "I like jazz")))
    say(agent, "Forget that I love jazz.", "忘掉我喜欢爵士")
    assert agent.profile() == {}
    clock.advance(days=1)
    say(agent, "I love jazz.")
    assert agent.profile() == {"likes": ["jazz"]}


def test_an_older_import_never_beats_a_newer_fact(agent, write):
    write("core.md", "- Works as a welder\n")
    say(agent, "I live in Denver.")
    agent.import_chat(
        chat(
            ("2024-03-01", "I'm 31."),
            ("2023-03-01", "I'm 30. I live in Austin."),
            ("2023-04-01", "I'm a nurse."),
        )
    )
    assert agent.profile() == {"city": ["Denver"], "job": ["welder"], "age": ["31"]}
    assert (
        next(hit for hit in agent.recall("31 years old") if hit.path == "inbox.md").source_id
        == "2024-03-01-I'm 31."
    )


def test_two_machines_agree_on_the_newer_fact(agent, home, tmp_path, clock):
    say(agent, "I live in Austin.")
    clock.advance(minutes=1)
    with Agent.open(tmp_path / "other", now=clock) as other:
        say(other, "I live in Denver.")
    inbox = home / "inbox.md"
    inbox.write_bytes((tmp_path / "other/inbox.md").read_bytes() + inbox.read_bytes())
    assert agent.profile() == {"city": ["Denver"]}


def test_a_role_play_lasts_until_it_is_ended(agent, home, clock):
    say(agent, "Let's roleplay.")
    with Agent.open(home, now=clock) as restarted:
        say(restarted, "I live in Camelot.")
        say(restarted, "I love jazz.", session="elsewhere")
        say(restarted, "Stop the roleplay.", "I'm 30.")
        assert restarted.profile() == {"age": ["30"], "likes": ["jazz"]}


def test_secrets_and_the_threshold(agent, write):
    say(agent, "Remember that my key is sk-" + "a1B2" * 10)
    write("config.yaml", "learning:\n  threshold: 70\n")
    say(agent, "I love jazz.", "I'm allergic to eggs.")
    agent.remember("Likes plums.")
    assert texts(agent) == ["Is allergic to eggs.", "Likes plums."]


def test_word_lists_can_be_overridden(agent, write):
    write("lang/en/rules.toml", '[words]\njobs = "wrangler"\n[patterns]\njoke = "("\n')
    say(agent, "I'm a wrangler")
    assert [memory.text for memory in agent.memories()] == ["Is a wrangler."]
    assert [problem.path for problem in agent.problems()] == ["lang/en/rules.toml"]
