import json
import os
import subprocess

import pytest
from support.forgetting import everything_shown, is_found, on_disk, say
from support.machines import Clones, Drive, contents

from agentlife import AgentlifeError


@pytest.mark.parametrize(
    ("said", "reply", "word", "rest", "rest_of_reply"),
    [
        (
            "I like jazz. The part number is QX-7.",
            "Jazz is fine. I will order QX-7.",
            "jazz",
            "The part number is QX-7.",
            "I will order QX-7.",
        ),
        ("零件号是QX-7。我喜欢爵士乐。", "记下了QX-7。", "爵士乐", "零件号是QX-7。", "记下了QX-7。"),
        ("我喜欢爵士乐，零件号是QX-7", "爵士乐很好。QX-7有货。", "爵士乐", "零件号是QX-7", "QX-7有货。"),
        (
            "My sister is called May. Our lease ends on 31 May.",
            "So you move on 31 May.",
            "sister",
            "Our lease ends on 31 May.",
            "So you move on 31 May.",
        ),
    ],
)
def test_the_rest_of_a_message_stays(agent, home, clock, said, reply, word, rest, rest_of_reply):
    agent.observe(said, reply, source="once")
    clock.advance(days=1)
    agent.tick()
    gone = agent.forget(word, purge=True)
    assert not on_disk(word, home) and gone.spared == agent.trash() == []
    assert is_found(agent, rest) and is_found(agent, rest_of_reply)
    agent.observe(said, reply, source="once")
    assert not on_disk(word, home)


def test_another_memory_of_the_same_message_keeps_its_source(agent, cli):
    agent.observe("I like jazz. I live in Leeds.", "Noted.")
    agent.forget("jazz", purge=True)
    assert "I live in Leeds." in cli("why", "Leeds").stdout
    agent.forget("Leeds")
    assert "leeds" not in everything_shown(agent, "Leeds")


def test_a_rest_that_is_hidden_for_another_reason_stays_hidden(agent):
    agent.remember("Lives in Leeds.")
    agent.observe("Any tips?", "You like jazz, so go out. You live in Leeds, so take a coat.")
    agent.remember("Likes jazz.")
    city = agent.forget("Leeds")
    agent.forget("jazz", purge=True)
    assert "leeds" not in everything_shown(agent, "Leeds")
    agent.restore(city.id)
    assert is_found(agent, "You live in Leeds, so take a coat.")


def test_a_long_reply_is_kept_in_the_trash(agent, home):
    advice = "Carry an EpiPen. " + "Read every label twice. " * 20
    agent.observe("I'm allergic to peanuts.", f"Peanuts are serious. {advice}")
    [spared] = agent.forget("peanuts", purge=True).spared
    assert not on_disk("peanut", home) and "epipen" not in everything_shown(agent, "EpiPen")
    assert agent.restore(spared).text == advice.strip() and agent.recall("EpiPen")


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("login", ["zebra-4471", "bluebadger"])
def test_what_is_left_is_named_and_can_be_erased(
    agent, home, clock, cli, write, own_machine, login, at_once, by_id
):
    memory = agent.remember(f"The staging login is {login}.")
    say(
        agent,
        clock,
        f"Why does {login} not work on Mondays?|Is {login.upper()} locked?",
        "The login page is slow.",
    )
    write(f"topics/{login}.md", "- Rotates each spring.\n")
    write("spaces/work/notes/keys.md", f"# {login}\n\nAsk about {login} <!-- {login} -->\n")
    clock.advance(days=1)
    agent.tick()
    target = memory.id if by_id else login
    if not at_once:
        printed = cli("forget", target, "--purge").stdout
        assert "for good" not in printed and f"agentlife forget {login} --purge --every-mention" in printed
        assert all(
            path in printed
            for path in ("log/2026-11-03.md", f"topics/{login}.md", "spaces/work/notes/keys.md")
        )
        assert agent.recall(login)
    assert "for good" in cli("forget", target if at_once else login, "--purge", "--every-mention").stdout
    agent.tick()
    backups = own_machine / "xdg_data_home"
    assert [path for path in on_disk(login, home, own_machine) if not path.is_relative_to(backups)] == []
    assert not [path for path in contents(home) if login in path]
    assert is_found(agent, "Why does [erased] not work on Mondays?") and is_found(
        agent, "Is [erased] locked?"
    )
    assert is_found(agent, "The login page is slow.") and agent.trash() == []
    assert [found.text for found in agent.memories()] == ["Rotates each spring."]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("typed", "options", "is_erased"),
    [("n", [], False), ("", [], False), ("y", [], True), ("n", ["--yes"], True)],
)
def test_on_a_terminal_it_shows_the_sentences_and_asks(agent, home, command, typed, options, is_erased):
    agent.observe("I like jazz. The part number is QX-7.", "Noted.")
    before, (keyboard, terminal) = contents(home), os.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    arguments = [*command, "forget", "jazz", "--purge", "--home", home, *options]
    done = subprocess.run(arguments, stdin=terminal, capture_output=True, text=True, check=True)
    os.close(keyboard), os.close(terminal)
    assert "I like jazz." in done.stdout + done.stderr and "QX-7" not in done.stdout + done.stderr
    assert not on_disk("jazz", home) if is_erased else contents(home) == before


def test_only_what_was_agreed_to_is_erased(agent, home):
    memory = agent.remember("Likes jazz.")

    def meanwhile(_):
        agent.observe("I really like jazz.")
        return True

    with pytest.raises(AgentlifeError, match="changed since you were asked"):
        agent.forget(memory.id, purge=True, confirm=meanwhile)
    assert is_found(agent, "I really like jazz.")


def test_the_private_diary_is_not_quoted(agent, write, cli, home):
    agent.remember("Plays the oboe.")
    write("diary/private/2026-11-01.md", "I play the oboe, hush. The oboe is loud, hush.\n")
    report = json.loads(cli("forget", "oboe", "--purge", "--json").stdout)
    assert "hush" not in str(report) and report["left"][0]["path"] == "diary/private/2026-11-01.md"
    assert (home / "diary/private/2026-11-01.md").read_text() == "The oboe is loud, hush.\n"


def test_a_purge_in_one_project_leaves_another_projects_talk(agent, repo):
    one, two = repo("one"), repo("two")
    for project in (one, two):
        agent.observe("We use pnpm.", "Noted.", cwd=project)
    agent.forget("pnpm", purge=True, cwd=one)
    assert not agent.recall("pnpm", cwd=one) and agent.recall("pnpm", cwd=two, kinds=["turn"])


@pytest.mark.parametrize("carrier", [Clones, Drive])
def test_the_other_machine_erases_the_same_and_keeps_the_rest(tmp_path, clock, carrier):
    pair = carrier(tmp_path, clock)
    say(pair.a, clock, "I like jazz. The part number is QX-7.|Noted.")
    pair.sync()
    say(pair.b, clock, "I like jazz.|Jazz again!", "The ferry was rough.")
    pair.a.forget("jazz", purge=True)
    for _ in range(2):
        pair.sync()
        pair.a.tick(), pair.b.tick()
    for agent in (pair.a, pair.b):
        assert not [path for path, data in contents(agent.home.root).items() if b"jazz" in data.lower()]
        assert is_found(agent, "The part number is QX-7.") and is_found(agent, "The ferry was rough.")


def test_like_words_are_enough_to_hide_a_sentence_but_not_to_erase_it(agent, clock, home):
    name, unsure = agent.remember("Runs marathons.").id, "I run marathons of old sitcoms at night."
    say(agent, clock, "Well, I run marathons.", unsure)
    gone = agent.forget(name, purge=True)
    assert [passage.text for passage in gone.erased] == ["Runs marathons.", "Well, I run marathons."]
    assert gone.left and agent.restore(*gone.spared).text == unsure and is_found(agent, unsure)
