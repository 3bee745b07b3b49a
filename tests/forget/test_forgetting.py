import shutil

import pytest
from support.forgetting import everything_shown, is_found, on_disk, remember_by_tool, say

from agentlife import Agent, AgentlifeError
from agentlife.store import files

STORIES = {
    "peanut": [
        "I'm allergic to peanuts.",
        "No peanuts, then.",
        "My peanut allergy flared up.",
        "Mind the peanuts!",
    ],
    "芒果": ["我对芒果过敏", "好，以后不提芒果。", "说过了，我对芒果过敏", "小心芒果蛋糕。"],
}


@pytest.fixture(params=STORIES)
def told(request, agent, clock):
    """A fact, its source, a later repeat and an echo, with a day's summary and diary made from them."""
    said, reply, repeat, echo = STORIES[request.param]
    agent.observe(said, reply, session="a")
    agent.observe("The ferry to Skye was rough.", "Poor you.", session="a")
    clock.advance(days=1)
    agent.tick()
    agent.observe(repeat, "Oh no.", session="b")
    agent.prompt("What should I bring?", session="e")
    agent.observe("What should I bring?", echo, session="e")
    clock.advance(days=1)
    agent.tick()
    [memory] = agent.memories()
    return request.param, memory


def test_forgetting_hides_all_that_states_it_and_restore_undoes_it(agent, told, home):
    word, memory = told
    before, inbox = agent.recall(word, 50), (home / memory.path).read_bytes()
    agent.forget(memory.id)
    assert word not in everything_shown(agent, word) and agent.recall("ferry")
    assert word not in (home / "archive/tombstones.md").read_text()
    assert [found.id for found in agent.trash()] == [memory.id]
    agent.restore(memory.id)
    assert (home / memory.path).read_bytes() == inbox
    assert {hit.id for hit in agent.recall(word, 50)} == {hit.id for hit in before} and agent.trash() == []


def test_purge_removes_the_bytes(agent, told, home, own_machine):
    word, memory = told
    agent.prompt(word, session="c")
    gone = agent.forget(memory.id, purge=True)
    assert [passage.path for passage in gone.left] == ["log/2026-11-04.md"] and len(gone.spared) == 1
    assert word not in everything_shown(agent, word)
    agent.forget(gone.spared[0], purge=True)  # The echo does not state the fact.
    agent.close()
    assert on_disk(word, home, agent.home.state_folder, agent.home.cache_folder) == []
    assert agent.recall("ferry")
    with pytest.raises(AgentlifeError):
        agent.restore(memory.id)


def test_said_anew_it_is_learned_anew(agent, told):
    word, memory = told
    agent.forget(memory.id)
    agent.observe(STORIES[word][0], "Noted.")
    assert word in agent.profile()["allergy"][0] and word in agent.prompt("hi").block


def test_a_typed_line_comes_back_as_typed_under_its_heading(agent, write):
    core = write(
        "core.md",
        text := "## Music\n- Sings.\n*   Plays the\n    oboe <!-- badly -->\n\n## Food\n- Likes figs.\n",
    )
    agent.observe("Any tips?", "You play the oboe, so practise daily.")
    agent.forget("oboe")
    assert "oboe" not in core.read_text() + everything_shown(agent, "oboe")
    agent.restore("oboe")
    assert core.read_text() == text


def test_a_common_subject_is_hidden_only_where_the_fact_is_stated(agent):
    for number in range(30):
        agent.observe(f"Why does my Python script {number} hang?", "Look at the loop.")
    agent.observe("I like Python.", "Good.")
    agent.forget(agent.memories()[0].id)
    texts = [hit.text for hit in agent.recall("Python", 50) if hit.kind == "turn" and "ython" in hit.text]
    assert len(texts) == 30 and "I like Python." not in texts


def test_forgetting_one_fact_of_a_turn_keeps_the_other(agent):
    agent.observe("I live in Leeds and I have a dog called Biscuit.", "Lovely.")
    agent.forget("Leeds")
    assert list(agent.profile()) == ["pet"]
    assert "Leeds" not in agent.tools.call("memory_read", {"id": agent.memories()[0].id})


def test_words_that_match_several_remove_none(agent):
    first, second = agent.remember("Owns a red kayak."), agent.remember("Wants a kayak rack.")
    with pytest.raises(AgentlifeError, match=f"(?=.*{first.id})(?=.*{second.id})"):
        agent.forget("kayak")
    assert len(agent.memories()) == 2


def test_the_same_line_in_another_project_stays(agent, write, repo):
    one, two = repo("one"), repo("two")
    for name in ("one", "two"):
        write(f"projects/{name}.md", "- Deploys need a ticket.\n")
    agent.forget("ticket", cwd=one)
    assert (len(agent.memories(cwd=one)), len(agent.memories(cwd=two))) == (0, 1)


def test_a_word_is_never_taken_for_the_start_of_an_id(agent):
    memory = agent.remember("Owns a kayak.")
    with pytest.raises(AgentlifeError):
        agent.forget(memory.id[:4])
    assert agent.forget(f"[{memory.id[:4]}]").id == memory.id


def test_a_pasted_secret_reaches_no_file(agent, home, own_machine, clock):
    secret = "9f8e7d6c" * 4
    agent.prompt(f"export SHOP_TOKEN={secret}", session="s")
    agent.observe(f"remember that export SHOP_TOKEN={secret}", f"I ran SHOP_TOKEN={secret}", session="s")
    clock.advance(days=1)
    agent.tick()
    agent.close()
    assert on_disk(secret, home, own_machine) == [] and agent.recall("SHOP_TOKEN")


def test_talk_that_taught_nothing_is_forgotten_by_its_words(agent, clock):
    agent.observe("周凯又发消息了", "他说什么？")
    agent.observe("周凯说想复合", "你怎么想？")
    agent.observe("The ferry to Skye was rough.", "Poor you.")
    talk = agent.forget("周凯")
    agent.observe("把周凯的事忘了吧", "好。")
    clock.advance(days=1)
    agent.tick()
    assert "周凯" not in everything_shown(agent, "周凯") and agent.recall("ferry")
    agent.restore(talk.id)
    assert "复合" in everything_shown(agent, "周凯") and agent.memories() == agent.trash() == []


def test_a_word_that_another_memory_holds_gives_nothing_away(agent):
    agent.remember("Collects a teapot from each trip.")
    memory = agent.remember("Broke the teapot that was a gift from grandmother.")
    agent.observe("Any idea for a souvenir?", "Another teapot, of course.")
    agent.forget(memory.id)
    assert "another teapot" in everything_shown(agent, "teapot")


def test_a_line_typed_again_in_a_new_file_is_back(agent, write):
    agent.forget(agent.remember("Plays the oboe.").id)
    write("topics/music.md", "- Plays the oboe.\n")
    assert [memory.path for memory in agent.memories()] == ["topics/music.md"]


@pytest.mark.parametrize("purge", [False, True])
def test_a_file_held_open_loses_its_line_at_the_next_tick(agent, home, monkeypatch, purge):
    agent.observe("I'm allergic to peanuts.", "Noted.")
    swap = files.swap

    def refusing(path, *versions):
        if path.name == "inbox.md":
            raise PermissionError(13, "in use")
        return swap(path, *versions)

    with monkeypatch.context() as held_open:
        held_open.setattr(files, "swap", refusing)
        if purge:
            with pytest.raises(AgentlifeError, match=r"not yet erased from inbox\.md"):
                agent.forget("peanuts", purge=True)
        else:
            agent.forget("peanuts")
    assert "peanut" not in everything_shown(agent, "peanut")
    agent.tick()
    assert not on_disk("peanut", home) if purge else agent.trash()
    assert b"peanut" not in (home / "inbox.md").read_bytes()


# Forgetting hides the messages marked - and leaves those marked +. The talk is invented and model-labelled.
TALK = {
    "Lives in Leeds.": [
        "-I live in Leeds, where should I eat?",
        "Where should I eat?|-Since you live in Leeds, try the market.",
        "+Is Leeds bigger than York?|+Yes, Leeds is four times the size.",
        "+My sister lives in Leeds.",
        "+Tom lives in Leeds now.",
        "+I want to live in Leeds one day.",
        "+Living in Leeds is cheap for students.",
        "+I have to parse the Leeds rows of this file.",
        "+If I lived in Leeds I would cycle.",
    ],
    "Is allergic to shellfish.": [
        "-My shellfish allergy is back.",
        "+How long does shellfish keep?",
        "+My boss is allergic to shellfish.",
        "+Am I allergic to shellfish?",
    ],
    "Has a sister called May.": [
        "-My sister is called May.",
        "+The lease ends on 31 May.",
        "+My sister visits in May.",
        "+You may go.",
    ],
    "Has a dog called Ruby.": [
        "-I have a dog called Ruby.",
        "+Upgrade to Ruby 3.3 first.|+Ruby 3.3 is faster.",
    ],
    "Is 34 years old.": ["-I'm 34 years old.", "+I have 34 failing tests.", "Where?|+On line 34."],
    "Takes sertraline every morning.": ["-I take sertraline every morning.", "+I run every morning."],
    "住在杭州。": ["-我现在住杭州", "+我姐住在杭州", "+帮我把杭州的订单导出来", "+杭州有地铁吗？|+杭州有。"],
    "养了一只猫叫小米。": ["-我家有只猫叫小米", "+小米手机的电池不耐用", "+我早上喝了小米粥"],
    "周三晚上要陪外婆视频，别安排别的事": [
        "-我周三晚上要陪外婆视频，别安排别的事",
        "+找点别的玩具",
        "+周三晚上有空吗？",
    ],
}


@pytest.mark.parametrize("purge", [False, True])
@pytest.mark.parametrize("fact", TALK, ids=range(len(TALK)))
def test_without_a_model_only_plain_statements_go(agent, home, clock, fact, purge):
    memory = agent.remember(fact)
    agent.set("learning.rules", False)
    marked = [part for exchange in TALK[fact] for part in exchange.split("|") if part[0] in "-+"]
    for number, exchange in enumerate(TALK[fact]):
        agent.observe(*(part.lstrip("-+") for part in exchange.split("|")), session=f"s{number}")
    clock.advance(days=1)
    agent.forget(memory.id, purge=purge)
    innocent = {said for said in marked if said[0] == "+"}
    assert {said for said in marked if is_found(agent, said[1:])} == innocent
    log = (home / "log/2026-11-03.md").read_text("utf-8")
    assert {said for said in marked if said[1:] in log} == (innocent if purge else set(marked))


def test_the_tombstone_alone_keeps_it_forgotten(agent, told, home, clock, tmp_path):
    word, memory = told
    agent.forget(memory.id)
    shutil.rmtree(home / "archive/trash")
    with Agent.open(shutil.copytree(home, tmp_path / "elsewhere"), now=clock) as elsewhere:
        assert word not in everything_shown(agent, word) + everything_shown(elsewhere, word)


def test_it_says_what_went_and_each_passage_comes_back_alone(agent, told, cli):
    word, memory = told
    said, reply, repeat, echo = STORIES[word]
    printed = cli("forget", memory.id).stdout
    [gone] = agent.trash()
    turns = {other.text: other.id for other in gone.also if other.kind == "turn"}
    assert set(turns) == {said, reply, repeat, "Oh no.", echo}
    assert all(name in printed and name in cli("list", "--trash").stdout for name in turns.values())
    agent.restore(turns[said])
    assert [is_found(agent, text) for text in (said, reply, repeat, echo)] == [True, True, False, False]
    assert agent.memories() == [] and [found.id for found in agent.trash()] == [memory.id]


def test_a_message_stays_hidden_while_any_of_its_facts_is_forgotten(agent):
    agent.observe(said := "I live in Leeds and I have a dog called Biscuit.", "Lovely.")
    city, dog = agent.forget("Leeds"), agent.forget("Biscuit")
    agent.restore(dog.id)
    assert not is_found(agent, said)
    agent.restore(city.id)
    assert is_found(agent, said)


@pytest.mark.parametrize("session", ["", "s"])
def test_later_talk_is_never_hidden(agent, clock, session):
    agent.observe("My sister is called May.", "A nice name.", session=session)
    agent.forget("May")
    for days in (0, 200):
        clock.advance(days=days, minutes=1)
        say(agent, clock, f"The lease ends on 31 May, day {days}.|Noted: 31 May, {days}.", session=session)
        assert is_found(agent, f"The lease ends on 31 May, day {days}.") and is_found(
            agent, f"Noted: 31 May, {days}."
        )


def test_the_request_and_its_echoes_go_only_where_the_fact_was_known(agent, clock):
    agent.observe("I'm allergic to peanuts.", "Noted.", session="first")
    clock.advance(days=1)
    agent.prompt("hello", session="had it")
    answer = agent.tools.call("forget", {"target": "peanuts"}, session="asked")
    assert "2 message(s)" in answer and "peanut" not in answer
    say(agent, clock, "Drop that thing about my diet.|It is gone.", "Is rain due?|Yes.", session="asked")
    assert not is_found(agent, "Drop that thing about my diet.") and is_found(agent, "Is rain due?")
    agent.prompt("hello again", session="had it")
    agent.conversation("had it").compacted()
    clock.advance(days=30)
    for session in ("first", "had it", "asked", "new"):
        say(
            agent,
            clock,
            f"A snack?|Skip peanuts, {session}.",
            f"Are peanuts nuts?|Peanuts are legumes, {session}.",
            session=session,
        )
        assert is_found(agent, f"Skip peanuts, {session}.") == (session == "new")
        assert is_found(agent, f"Peanuts are legumes, {session}.")


EPISODES = [
    [
        "我信用卡欠了八万多|压力一定很大。",
        "每个月最低还款都快还不上了|要不要一起算算？",
        "算了 忘掉这件事吧|好的。",
    ],
    [
        "I owe eighty grand on my cards.|That is a lot.",
        "I can barely make the minimum.|Shall we plan?",
        "Actually, forget that.|Done.",
    ],
]


@pytest.mark.parametrize("tool", [None, "that", "memory"])
@pytest.mark.parametrize("episode", EPISODES, ids=["zh", "en"])
def test_forget_that_takes_the_episode(agent, clock, cli, episode, tool):
    say(agent, clock, "The ferry to Skye was rough.|Poor you.", session="s")
    memory = tool == "memory" and remember_by_tool(agent, episode[0].partition("|")[0])
    say(agent, clock, *episode[:2], session="s")
    if tool:
        agent.tools.call("forget", {"target": memory.id if memory else "that"}, session="s")
    say(agent, clock, episode[2], "What is the capital of Peru?|Lima.", session="s")
    clock.advance(days=1)
    agent.tick()
    texts = [text for exchange in episode for text in exchange.split("|")]
    shown = agent.prompt("hi").block + cli("diary", "2026-11-03").stdout + str(agent.diary.dreams())
    assert not [text for text in texts if is_found(agent, text) or text[:6] in shown]
    assert is_found(agent, "The ferry to Skye was rough.") and is_found(agent, "What is the capital of Peru?")
    [gone] = agent.trash()
    agent.restore(gone.id)
    assert is_found(agent, texts[0]) and is_found(agent, texts[2])


@pytest.mark.parametrize(
    "said",
    [
        "Forget it.",
        "Forget that, use Postgres instead.",
        "Don't forget that.",
        "I always forget that",
        "别忘了这件事",
        "我忘了这件事",
        "算了",
    ],
)
def test_a_manner_of_speaking_forgets_nothing(agent, clock, said):
    say(agent, clock, "I live in Leeds.|Noted.", said)
    assert agent.trash() == [] and agent.profile() == {"city": ["Leeds"]}


def test_that_means_the_latest_fact_and_not_the_one_before(agent, clock, cli):
    assert cli("forget", "that").exit_code == 1
    say(agent, clock, "I have a dog called Biscuit.|Sweet.", "I live in Leeds.|Noted.", session="s")
    assert "Leeds" in cli("forget", "忘掉这件事").stdout
    assert list(agent.profile()) == ["pet"]


@pytest.mark.parametrize("others", [10, 2500])
def test_words_mean_the_same_in_a_home_of_any_size(agent, write, others):
    write("topics/other.md", "".join(f"- Note {n} on who paid 第{n}笔款\n" for n in range(others)))
    band, debt = agent.remember("Loves The Who."), agent.remember("信用卡欠了八万多")
    assert agent.pin("The Who").id == band.id
    with pytest.raises(AgentlifeError, match=f"nearest is meant, give its id: {debt.id}"):
        agent.forget("用户信用卡欠款八万多")
    assert agent.trash() == []


@pytest.mark.parametrize("target", ["", "  ", "[]"])
def test_an_empty_target_is_wrong_usage(agent, cli, target):
    agent.remember("Owns a kayak.")
    for call in (agent.pin, agent.restore, agent.forget, lambda words: agent.forget(words, purge=True)):
        with pytest.raises(AgentlifeError, match="Give the id"):
            call(target)
    assert cli("forget", "--purge", target).exit_code == (1 if target.strip() else 2)
    assert len(agent.memories()) == 1


@pytest.mark.parametrize(
    ("fact", "said", "stays"),
    [
        ("Never ships the Quay app on Mondays.", "btw we never ship the Quay app on Mondays", []),
        ("Is flying to Oslo in May.", "I'm flying to Oslo in May! I love sushi.", ["Likes sushi."]),
        ("Lives in New York.", "I live in New York. I love New York.", ["Likes New York."]),
    ],
)
def test_what_was_learned_from_a_statement_goes_if_it_is_the_same_fact(agent, clock, fact, said, stays):
    name = agent.remember(fact).id
    say(agent, clock, said)
    agent.forget(name)
    assert [memory.text for memory in agent.memories()] == stays


@pytest.mark.parametrize(
    ("fact", "exchange", "goes"),
    [
        ("去年退休了。", "我去年退休了，医保要改吗", True),
        ("We never ship the Quay app on Mondays.", "Well, we never ship our Quay app on Mondays", True),
        ("Has a parrot called Kiwi.", "Any holiday tips?|Find a sitter for your parrot Kiwi.", True),
        ("Has a parrot called Kiwi.", "Is a kiwi a parrot?|No, you would not call a kiwi a parrot.", False),
        ("Teaches spring classes.", "I teach spring class sizes to the planners", False),
        ("Works at Shell.", "I work on shell, mostly", False),
        ("常去南京。", "我常去南京路买书", False),
        ("Has a parrot called Kiwi.", "Name some birds.|The parrot and the kiwi.", False),
    ],
)
def test_plain_statements_go_without_a_model(agent, clock, fact, exchange, goes):
    name = agent.remember(fact).id
    say(agent, clock, exchange)
    agent.forget(name)
    assert is_found(agent, exchange.split("|")[-1]) != goes
