from datetime import date

import pytest

LINES = [
    "Is allergic to peanuts.",
    "Bought a telescope in Lisbon.",
    "Studies photography at evening classes.",
    "周末去图书馆借了漫画",
    "養了一隻貓，叫團子",
    "用STM32做电机控制",
    "Drinks café au lait.",
    "Plays the cello.",
    "Needs a rest after lunch.",
]


def texts(agent, query, **options):
    return [hit.text for hit in agent.recall(query, **options)]


@pytest.fixture
def notes(write):
    write("core.md", "".join(f"- {line}\n" for line in LINES))


@pytest.mark.parametrize(
    ("query", "line", "why"),
    [
        ("PEANUT", 0, "words: PEANUT"),
        ("allergy", 0, "words: allergy"),
        ("buying", 1, "words: buying"),
        ("telescpoe", 1, "close spelling: telescpoe"),
        ("kisbon", 1, "close spelling: kisbon"),
        ("fotography", 2, "close spelling: fotography"),
        ("圖書館", 3, "words: 圖書館"),
        ("猫", 4, "words: 猫"),
        ("猫咪", 4, "close meaning: 猫咪"),
        ("团子", 4, "words: 团子"),
        ("ｓｔｍ３２", 5, "words: ｓｔｍ３２"),
        ("stm32电机", 5, "words: stm32电机"),
        ("cafe", 6, "words: cafe"),
        ("cafe\u0301", 6, "words: cafe"),
        ("instruments", 7, "close meaning: instruments"),
        ("Do I have a pet?", 4, "close meaning: pet"),
        ("乐器", 7, "close meaning: 乐器"),
    ],
)
def test_a_line_is_found_however_its_words_are_written(agent, notes, query, line, why):
    assert [(hit.text, hit.why) for hit in agent.recall(query)] == [(LINES[line], why)]


@pytest.mark.parametrize(
    "query",
    ["xylophone", "rust", "周凯", "地图", "", "   ", "the of", "?!", "\ud83d", "\0", "的", "x" * 50_000],
)
def test_nothing_is_made_up_to_fill_the_list(agent, notes, query):
    assert agent.recall(query) == []


def test_an_empty_home_answers_nothing(agent):
    assert agent.recall("What did Ann do yesterday?") == []


def test_headings_and_topic_names_are_searched_but_count_less(agent, write):
    write("topics/boats.md", "## Harbour\n- Berth 12 is ours.\n")
    write("core.md", "- The harbour freezes early.\n")
    assert texts(agent, "harbour") == ["The harbour freezes early.", "Berth 12 is ours."]
    assert texts(agent, "boat") == ["Berth 12 is ours."]


def test_a_fact_is_found_by_what_it_is_a_fact_about(agent):
    agent.observe("I love rhubarb.", "Lovely.")
    agent.observe("I work as a surveyor.", "Noted.")
    assert "surveyor" in texts(agent, "我的职业是什么？", kinds=["memory"])[0]


def test_the_answer_to_a_question_is_found_by_the_question(agent, chat):
    chat(
        ("2026-10-01T10:00", "assistant", "Which ferry did you take?"),
        ("2026-10-01T10:01", "user", "The Nordlys, out of Bergen."),
        ("2026-10-01T19:00", "assistant", "Evening! Soup again tonight."),
    )
    hits = agent.recall("Which ferry did I take?")
    assert [hit.source_id for hit in hits] == ["t1", "t0"]
    assert hits[0].why == "answers a question about ferry"


def test_keywords_put_the_line_that_has_them_first(agent, chat):
    chat(
        ("2026-10-01T10:00", "assistant", "So that was a nice long day on the ferry then, was it?"),
        ("2026-10-01T10:01", "user", "I saw porpoises off Bergen."),
    )
    assert agent.recall("ferry")[0].source_id == "t0"


@pytest.mark.parametrize(
    ("name", "turn"), [("Benjamin", "t0"), ("Ben", "t0"), ("Ingrid", "t1"), ("小林", "t2")]
)
def test_a_named_speaker_comes_first(agent, chat, name, turn):
    chat(
        ("2026-10-01T10:00", "Benjamin Holt", "I planted tulips."),
        ("2026-10-02T10:00", "Ingrid", "I planted leeks."),
        ("2026-10-03T10:00", "小林", "I planted beans."),
        ("2026-10-04T10:00", "Olu", "I planted maize."),
    )
    assert agent.recall(f"What did {name} plant?")[0].source_id == turn


@pytest.mark.parametrize(
    ("query", "turn"),
    [
        ("What did I cook last Tuesday?", "t2"),
        ("What did I cook on 9 September?", "t1"),
        ("What did I cook on 5 March?", "t0"),
        ("上个月聊了什么？", "t2"),
        ("yesterday", "t3"),
    ],
)
def test_a_date_in_the_query_picks_the_day(agent, chat, query, turn):
    chat(
        ("2024-03-05T18:00", "user", "Cooked laksa."),
        ("2026-09-09T18:00", "user", "Cooked risotto."),
        ("2026-10-27T18:00", "user", "Cooked goulash."),
        ("2026-11-02T18:00", "user", "Cooked paella."),
    )
    assert agent.recall(query)[0].source_id == turn


def test_a_word_for_what_the_agent_did_is_no_speaker(agent, write):
    agent.observe("Sure.", "Done.", tools=["bash"])
    write("core.md", "- Keeps the tools in the shed.\n")
    assert texts(agent, "tools") == ["Keeps the tools in the shed."]


def test_filters_by_day_and_kind(agent, chat, write):
    chat(("2026-09-09T18:00", "user", "Kayak hire."), ("2026-10-27T18:00", "user", "Kayak repair."))
    write("core.md", "- Kayak owner.\n")
    assert texts(agent, "kayak", since=date(2026, 10, 27)) == ["Kayak repair."]
    assert texts(agent, "kayak", until=date(2026, 9, 9)) == ["Kayak hire."]
    assert texts(agent, "kayak", kinds=["memory"]) == ["Kayak owner."]
    assert texts(agent, "kayak", kinds=["diary"]) == []


def test_freshness_and_feeling_break_ties_but_bury_no_better_match(agent, write):
    write(
        "inbox.md",
        "- Rowed a green kayak. <!-- m:aaaaaaaaaaaa 2026-10-01T10:00+08:00 feel:90 -->\n"
        "- Rowed a brown kayak. <!-- m:bbbbbbbbbbbb 2026-10-20T10:00+08:00 -->\n"
        "- Rowed a white kayak. <!-- m:cccccccccccc 2026-10-02T10:00+08:00 -->\n"
        "- Rowed a cedar kayak. <!-- m:dddddddddddd 2019-01-01T10:00+08:00 -->\n",
    )
    assert [hit.id[0] for hit in agent.recall("kayak")] == ["a", "b", "c", "d"]
    assert agent.recall("cedar kayak")[0].id[0] == "d"


def test_a_question_in_two_steps_follows_the_shared_name(agent, write):
    filler = "".join(f"- Shelf {n} holds box {n + 100}.\n" for n in range(30))
    write("topics/a.md", f"- My landlord is Wojciech.\n{filler}- Wojciech keeps bees.\n")
    hits = agent.recall("What does my landlord do?")
    assert [hit.text for hit in hits] == ["My landlord is Wojciech.", "Wojciech keeps bees."]
    assert hits[1].why == "shares Wojciech with a better match"
    agent.forget(hits[0].id)
    assert agent.recall("What does my landlord do?") == []


def test_the_question_counts_for_more_than_the_ramble_before_it(agent, write):
    write("core.md", "- The ducks on the lake nest under the willow.\n- The locker code is 4471.\n")
    query = "I saw ducks on the lake, near a willow, building a nest, lovely weather. Anyway, which locker?"
    assert "4471" in texts(agent, query)[0]


def test_every_match_is_reached_in_falling_order(agent, write):
    write("topics/a.md", "".join(f"- Lantern number {n}{' bright' * (n % 7)}.\n" for n in range(900)))
    hits = agent.recall("lantern", k=2000)
    assert len({hit.id for hit in hits}) == 900
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_broken_pattern_in_the_home_is_reported_and_passed_over(agent, write, notes):
    write("lang/en/search.toml", "[cues]\nquestion = '(oops'\n")
    assert texts(agent, "cello") == ["Plays the cello."]
    assert [problem.path for problem in agent.home.language.problems] == ["lang/en/search.toml"]


@pytest.mark.parametrize("members", ['"stm32 esp32"', '"STM32, ESP32"', '["stm32", "esp32"]'])
def test_a_home_can_add_its_own_kinds(agent, write, members):
    write("core.md", "- Soldered an STM32.\n")
    assert agent.recall("boards") == []
    write("lang/en/search.toml", f'[kinds]\n"board" = {members}\n')
    assert texts(agent, "boards") == ["Soldered an STM32."]


def test_a_shared_month_and_year_link_nothing(agent, write):
    write("topics/plans.md", "- Knee scan (2026-11-25).\n- Hand in the drawings (2026-11-18).\n")
    assert texts(agent, "What about my knee?") == ["Knee scan (2026-11-25)."]
