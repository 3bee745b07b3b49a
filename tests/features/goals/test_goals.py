import shutil

import pytest

from agentlife import Agent, AgentlifeError


def mind(agent, session="", cwd=None):
    return [
        c.text
        for c in agent.prompt("Hello", session=session, cwd=cwd).choices
        if c.part == "mind" and c.included
    ]


def goals(agent):
    return [goal.text for goal in agent.goals.list()]


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("I have a chemistry exam on Thursday.", "Chemistry exam (2026-11-05)"),
        ("Nervous about my driving test tomorrow", "Driving test (2026-11-04)"),
        ("I'm going to Hangzhou tomorrow.", "Going to Hangzhou (2026-11-04)"),
        ("我下周三有个面试", "面试 (2026-11-11)"),
        ("后天的答辩还没准备好", "答辩 (2026-11-05)"),
        ("My sister has an exam on Friday.", None),
        ("If my exam is on Friday I will cry.", None),
        ("My exam on Monday went badly.", None),
        ("Is my exam on Friday?", None),
        ("她明天考试", None),
        ("I plan to learn the piano.", None),
        ("I'm going to order sushi tonight.", None),
        ("Write a story: my exam is tomorrow.", None),
    ],
)
def test_what_grows(agent, message, found):
    agent.observe(message)
    agent.tick()
    assert goals(agent) == ([found] if found else [])


@pytest.mark.parametrize("ticks", [True, False])
def test_in_one_conversation_of_seven_days_an_exam_is_asked_about_once(home, clock, ticks):
    asked = []
    for day in range(1, 8):
        with Agent.open(home, now=clock) as agent:
            for message in (
                "Good morning",
                "I have an exam on Thursday." if day == 1 else "Nice weather",
                "Bye",
            ):
                if ticks:
                    agent.tick()
                asked += [day] * agent.prompt(message, session="week").block.count("how it went: Exam")
                agent.observe(message, "Yes.", session="week")
                clock.advance(minutes=5)
            if day == 4:
                agent.conversation("week").compacted()
                assert mind(agent, "week") == mind(agent, "another") == []
        clock.advance(days=1)
    assert asked == [4]


def test_a_question_that_did_not_reach_the_model_is_not_used_up(agent, clock):
    agent.observe("I have an exam tomorrow.")
    clock.advance(days=2)
    assert mind(agent) and "Exam" in agent.prompt("Hello", session="s", confirm=False).block
    assert mind(agent, "s") and not mind(agent, "t")


def test_another_machine_does_not_ask_again(agent, home, clock, tmp_path):
    agent.observe("I have an exam tomorrow.")
    clock.advance(days=2)
    assert mind(agent, "s")
    agent.observe("Hello", session="s")
    with Agent.open(shutil.copytree(home, tmp_path / "laptop"), now=clock) as laptop:
        assert goals(laptop) and not mind(laptop, "t")


def test_what_is_coming_up_rests_between_mentions(agent, clock):
    agent.observe("I have an exam on 13 November.")
    days = []
    for _ in range(10):
        clock.advance(days=1)
        days += [clock.now.day] * len(mind(agent, str(clock.now)))
    assert days == [6, 9, 12]


@pytest.mark.parametrize(
    ("first", "asked", "answer", "closes"),
    [
        ("I have an exam tomorrow.", "", "The exam went really well!", True),
        ("I have an exam tomorrow.", "How was the exam?", "I failed.", True),
        ("I have an exam tomorrow.", "How was lunch?", "It was great.", False),
        ("I have an exam tomorrow.", "", "I hope I passed the exam.", False),
        ("I have an exam tomorrow.", "", "The build failed.", False),
        ("I have an exam next Friday.", "", "I finished revising for the exam.", False),
        ("I have an exam next Friday.", "", "The exam was postponed.", True),
        ("我明天有考试", "", "考完了，还不错", True),
        ("我明天有考试", "", "考试还没结束", False),
        ("I still can't get the printer to work.", "", "I fixed the printer.", True),
        ("I still can't get the printer to work.", "", "The printer is not fixed.", False),
        ("打印机还是连不上", "", "打印机修好了", True),
    ],
)
def test_it_closes_when_the_user_says_how_it_went(agent, clock, first, asked, answer, closes):
    agent.observe(first, session="s")
    clock.advance(days=2)
    agent.tick()
    assert len(goals(agent)) == 1
    agent.observe("Hello", asked, session="s")
    agent.observe(answer, session="s")
    assert len(goals(agent)) == (not closes)


def test_only_a_problem_that_a_conversation_ended_on_stays(agent, clock):
    agent.observe("The scanner still doesn't work.", session="solved")
    agent.observe("That worked, thanks.", session="solved")
    agent.observe("It still doesn't work.", session="vague")
    agent.observe("I still can't get the printer to work.", session="left")
    agent.tick()
    assert goals(agent) == []
    clock.advance(hours=1)
    agent.tick()
    assert mind(agent, "s") == [
        "You have not heard whether this got solved: “I still can't get the printer to work.”"
    ]
    assert mind(agent, "t") == []


def test_the_engines_goals_lapse_and_a_persons_stay(agent, home, clock, write):
    write("goals.md", "- [ ] Ask about the garden\n")
    agent.observe("I have an exam tomorrow.")
    agent.goals.add("Find a good soup recipe")
    for days, left in ((8, 3), (1, 2), (5, 2), (1, 1)):
        clock.advance(days=days)
        assert len(goals(agent)) == left
    agent.tick()
    text = (home / "goals.md").read_text()
    assert text.startswith("- [ ] Ask about the garden\n") and text.count("[x]") == text.count("lapsed:") == 2
    write("goals.md", text.replace("[x] Find", "[ ] Find"))
    agent.tick()
    assert len(goals(agent)) == 2


@pytest.mark.parametrize("edit", [lambda text: "", lambda text: text.replace("[ ]", "[X]")])
def test_a_goal_deleted_or_ticked_does_not_grow_back(agent, home, clock, write, edit):
    agent.observe("I have an exam on Friday.")
    write("goals.md", edited := edit((home / "goals.md").read_text()))
    for _ in range(3):
        agent.observe("My exam is on Friday.")
        agent.tick()
        clock.advance(days=1)
    assert mind(agent) == [] and (home / "goals.md").read_text() == edited


def test_typed_goals_in_any_form_three_at_most_within_320_characters(agent, write):
    path = write(
        "goals.md",
        "\ufeff# Mine\r\n\r\n* [x] Done\r\n- ~~Dropped~~\r\n* Ask about tea\r\n+ [ ]  Learn  go\r\n",
    )
    assert mind(agent) == ["Ask about tea", "Learn go"]
    before = path.read_bytes()
    agent.goals.let_go("learn")
    assert path.read_bytes() == before.replace(b"+ [ ]  ", b"+ [x] ")
    for length, count in ((5, 3), (90, 2), (900, 1)):
        write("goals.md", "".join(f"- [ ] {n} {'w' * length}\n" for n in range(6)))
        block = agent.prompt("Hello").block
        assert (
            len(mind(agent)) == count and len(block[block.index("On your mind") : -len("</memory>")]) <= 320
        )


def test_a_projects_goal_stays_in_it(agent, repo, clock):
    shop = repo("shop")
    agent.observe("The checkout tests are still failing.", session="s", cwd=shop)
    agent.tools.call("goal", {"action": "add", "text": "Tidy the cart"}, cwd=shop)
    clock.advance(days=1)
    agent.tick()
    assert len(mind(agent, cwd=shop)) == 2 and mind(agent) == mind(agent, cwd=repo("blog")) == []
    assert "cart" not in agent.tools.call("goal", {"action": "list"})


def test_a_goal_goes_with_its_memory(agent):
    agent.observe("I have a chemistry exam on Friday.")
    memory = agent.forget("chemistry")
    assert goals(agent) == mind(agent) == []
    with pytest.raises(AgentlifeError, match="forget"):
        agent.tools.call("goal", {"action": "add", "text": memory.text})
    agent.restore(memory.id)
    assert len(mind(agent)) == 1


def test_the_tool(agent, clock):
    def goal(action, text=""):
        return agent.tools.call("goal", {"action": action, "text": text})

    assert goal("add", "Ask about the concert on Friday") == goal("add", "Ask about the concert on Friday")
    goal("add", "Ask about --> the <!-- garden")
    assert len(goal("list").splitlines()) == 2
    for action, text, message in (
        ("done", "ask", "Several"),
        ("done", "", "No open"),
        ("add", " ", "1 to 200"),
    ):
        with pytest.raises(AgentlifeError, match=message):
            goal(action, text)
    assert goal("done", "garden") == "Closed: Ask about --> the <!-- garden"
    clock.advance(days=4)
    assert "how it went: Ask about the concert" in mind(agent)[0]


def test_a_plan_for_a_month_gets_no_day_of_its_own_and_may_end_early(agent, clock):
    agent.observe("I'm going to Lisbon next month.")
    assert goals(agent) == ["Going to Lisbon (by 2026-12-31)"]
    agent.observe("The hotel for Lisbon was great value.")
    assert goals(agent)
    clock.advance(days=40)
    agent.observe("I just got back from Lisbon.")
    assert goals(agent) == []


def test_a_personal_plan_told_at_work_is_asked_about_anywhere(agent, clock, repo):
    agent.observe("I have a dentist appointment on Friday.", cwd=repo("shop"))
    clock.advance(days=4)
    assert "Dentist" in mind(agent, cwd=repo("blog"))[0]


@pytest.mark.parametrize(
    ("reply", "count"), [("Fixed: the index was missing.", 0), ("It is not fixed yet.", 1)]
)
def test_a_problem_that_the_reply_fixed_is_not_left_open(agent, clock, reply, count):
    agent.observe("The migration keeps failing on the orders table", reply)
    clock.advance(hours=2)
    agent.tick()
    assert len(goals(agent)) == count


def test_a_day_named_in_words_is_that_day(agent):
    agent.remember("Daughter Ellie turns 6 on 20 November.")
    agent.tick()
    assert goals(agent) == ["Daughter Ellie turns 6 on 20 November (2026-11-20)"]


@pytest.mark.parametrize(
    ("plan", "said", "closes"),
    [
        ("I have a driving test next Friday.", "I passed the driving test!", True),
        ("I have a driving test next Friday.", "I passed the mock driving test.", False),
        ("I have a driving test next Friday.", "I failed my driving test last year.", False),
        ("I have a driving test next Friday.", "My sister passed her driving test.", False),
        ("I have a chemistry exam on Friday.", "I passed the physics exam.", False),
        ("我下周五有驾照考试。", "驾照考试考过了！", True),
        ("我下周五有驾照考试。", "等驾照考试考过了就买车", False),
    ],
)
def test_a_result_told_before_the_day(agent, clock, plan, said, closes):
    agent.observe(plan)
    clock.advance(days=1)
    agent.observe(said)
    assert len(goals(agent)) == (not closes)


def test_the_handle_adds_to_the_project_of_its_folder_or_to_none(agent, repo):
    shop, blog = repo("shop"), repo("blog")
    cart = agent.goals.add("Tidy the cart", cwd=shop)
    garden = agent.goals.add("Ask about the garden", everywhere=True, cwd=shop)
    assert (cart.project, garden.project) == ("shop", "")
    assert agent.goals.add("Tidy the cart", cwd=shop).id == cart.id

    def listed(**where):
        return {goal.id for goal in agent.goals.list(**where)}

    assert listed(cwd=shop) == listed(all_projects=True) == {cart.id, garden.id}
    assert listed() == listed(cwd=blog) == {garden.id}
    assert agent.goals.close("cart", cwd=shop).done
    assert listed(cwd=shop) == {garden.id} and cart.id in listed(closed=True, cwd=shop)


def test_the_handle_adds_none_while_goals_are_off(agent, home):
    agent.set("goals.enabled", False)
    with pytest.raises(AgentlifeError, match=r"goals\.enabled"):
        agent.goals.add("Tidy the cart")
    assert not (home / "goals.md").exists()
