import json
import re
import shutil
import threading
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.action_log import log_action
from support.mock_model import MockModel, Stall, Status

from agentlife import Agent

DAY = "2026-11-03"


def ids(request):
    return re.findall(r"^\[(\w{12})\]", request.text, re.MULTILINE)


def entry(agent, day=DAY, private=False):
    return " ".join(paragraph.text for paragraph in agent.diary.entry(day, private=private))


def files(home):
    return {str(path.relative_to(home)): path.read_bytes() for path in home.glob("diary/**/*.md")}


def use(write, model):
    write("config.yaml", f"model: {{url: '{model.url}'}}\nlearning: {{refine: false}}")


def test_without_a_model_it_reads_like_a_diary(agent, clock):
    for message in (
        "How do I keep basil alive?",
        "I moved to Suzhou",
        "I'm nervous. I have an exam on Friday.",
    ):
        agent.observe(message, "I see.")
    agent.tick()
    assert agent.diary.days() == []
    clock.advance(days=1)
    agent.observe("Good morning")
    clock.advance(days=2)
    agent.observe("Good morning")
    clock.advance(days=1)
    agent.tick()
    public = entry(agent)
    assert "in the afternoon" in public and "“How do I keep basil alive?”" in public
    assert "“I moved to Suzhou.”" in public and "I see" not in public
    assert "nervous" in entry(agent, private=True)
    assert "Exam" not in entry(agent, "2026-11-04") and "Exam (November 6)" in entry(agent, "2026-11-06")
    assert "Good morning" not in entry(agent, "2026-11-04")


def test_in_chinese(agent, write, clock):
    write("config.yaml", "language: zh")
    agent.observe("我养了一只猫叫团子")
    clock.advance(days=1)
    agent.tick()
    [dream] = agent.diary.dreams()
    assert dream.text.startswith("（这是梦，不是真事。）")
    assert "下午" in entry(agent) and not re.search("[A-Za-z{]", entry(agent) + entry(agent, private=True))


def test_up_to_seven_missed_days_each_once(agent, home, clock):
    for day in range(9):
        agent.observe(f"Let us look at chapter {day}.")
        clock.advance(days=2)
    agent.tick()
    assert agent.diary.days() == [f"2026-11-{day:02}" for day in range(19, 5, -2)]
    before = files(home)
    clock.advance(days=1)
    assert agent.tick() == [] and files(home) == before


def test_an_existing_edited_or_deleted_entry_stays_so(agent, home, write, clock):
    agent.observe("I moved to Suzhou.")
    own = write("diary/2026-11-3.MD", "My own words.\n")
    clock.advance(days=1)
    agent.tick()
    assert entry(agent) == "My own words." and not (home / f"diary/{DAY}.md").exists()
    assert not agent.diary.write(date(2026, 11, 3))
    own.unlink()
    (home / f"diary/dreams/{DAY}.md").unlink()
    agent.tick()
    assert entry(agent) == "" and agent.diary.dreams() == []


@pytest.mark.parametrize("edited", [False, True])
def test_an_entry_written_early_gets_the_rest_of_its_day(agent, home, write, clock, cli, edited):
    agent.observe("I moved to Suzhou.")
    assert "Suzhou" in cli("diary", "--write").stdout
    early = (home / f"diary/{DAY}.md").read_text()
    write(f"diary/{DAY}.md", early := early.replace("Suzhou", "Wuxi") if edited else early)
    clock.advance(hours=5)
    agent.observe("I adopted a cat called Mochi.")
    clock.advance(days=1)
    agent.tick()
    assert not agent.diary.write(date(2026, 11, 3))
    assert (home / f"diary/{DAY}.md").read_text().startswith(early)
    assert entry(agent).count("Mochi") == (not edited)


def test_files_that_cannot_be_read_stop_nothing_else(agent, home, write, clock):
    unreadable = [write(path, "- 我的".encode("gbk")) for path in ("goals.md", f"diary/{DAY}.md")]
    for message in ("I have an exam on Friday.", "I moved to Suzhou."):
        agent.observe(message)
        clock.advance(days=1)
    agent.tick()
    assert entry(agent) == ""
    assert "Suzhou" in entry(agent, "2026-11-04") and agent.mood.now().history
    assert {path.read_bytes() for path in unreadable} == {"- 我的".encode("gbk")} and agent.problems()


def test_two_machines_write_the_same_bytes(agent, home, clock, tmp_path):
    agent.observe("I have an exam on Friday, and I love jazz.")
    laptop = shutil.copytree(home, tmp_path / "laptop")
    clock.advance(days=1)
    agent.tick()
    clock.advance(hours=7)
    with Agent.open(laptop, now=clock) as other:
        other.observe("Good morning")  # Only the machine that was last talked to writes.
        other.tick()
    assert len(files(home)) == 3 and files(laptop) == files(home)


def test_a_model_writes_in_the_personas_voice_and_only_from_evidence(agent, write, clock, repo):
    def public(request):
        first, _, second, _ = ids(request)
        return (
            f"# Diary\n\n- A move to Suzhou! [{first}]\n\nWe flew to the moon. [0123456789ab]\n\nNo source.\n"
            f"Basil, and Suzhou again.\n[{second}]"
        )

    agent.observe("I moved to Suzhou.", "Lovely.")
    agent.observe("How do I keep basil alive?", "Sun.")
    agent.observe("The walrus ledger needs a new column.", cwd=repo("shop"))
    write("AGENT.md", "You are Wren, and fond of puns.")
    write("personas/shop.md", "You are terse in this project.")
    clock.advance(days=1)
    with MockModel(public, default=lambda request: f"Something else. [{ids(request)[0]}]") as model:
        use(write, model)
        agent.tick()
    *paragraphs, _ = agent.diary.entry(DAY)
    assert [(p.text, len(p.sources), p.project) for p in paragraphs] == [
        ("A move to Suzhou!", 1, ""),
        ("Basil, and Suzhou again.", 2, ""),
        ("Something else.", 1, "shop"),
    ]
    assert len(model.requests) == 5
    for request in model.requests:
        in_shop = "walrus" in request.text
        assert request.system.startswith(agent.prompt("", cwd=repo("shop") if in_shop else None).persona)
        assert ("terse" in request.system) == in_shop != ("Suzhou" in request.text)
    assert agent.diary.dreams()[0].text == "(A dream; it did not happen.) Something else."


@pytest.mark.parametrize("failure", [Status(429), "Quota used up, retry later"])
def test_a_failing_model_is_waited_for_and_then_done_without(agent, home, write, clock, failure):
    agent.observe("I moved to Suzhou.")
    clock.advance(days=1)
    with MockModel(default=failure) as model:
        use(write, model)
        agent.tick()
        assert files(home) == {} and "diary" in agent.models.status().failures
        clock.advance(minutes=30)
        agent.tick()
    assert "Suzhou" in entry(agent) and b"Quota" not in b"".join(files(home).values())


def test_what_is_purged_while_the_model_writes_is_not_written(agent, home, write, clock):
    agent.observe("I play the oboe.")
    memory = agent.remember("Plays the oboe.")
    clock.advance(days=1)
    stall = Stall(lambda request: f"They play the oboe. [{ids(request)[0]}]")

    with MockModel(stall, default=stall.reply) as model:
        use(write, model)
        (thread := threading.Thread(target=agent.tick)).start()
        assert stall.reached.wait(20)
        agent.forget(memory.id, purge=True)
        stall.release.set()
        thread.join()
    assert b"oboe" not in b"".join(files(home).values())
    assert len(model.requests) == 1


def test_purge_reaches_every_derived_file(agent, home, clock):
    agent.observe("I'm excited, I have a bassoon audition on Friday.")
    agent.tools.call("feel", {"note": "Hoping the bassoon audition goes well."})
    clock.advance(days=1)
    agent.tick()
    assert sum(b"assoon" in text for text in files(home).values()) == 2
    agent.forget("bassoon", purge=True)
    assert not [path.name for path in home.rglob("*.*") if b"assoon" in path.read_bytes()]


def test_the_command(agent, cli, clock):
    assert "no diary yet" in cli("diary").stdout
    assert "Nothing was written" in cli("diary", "--write").stdout
    agent.observe("I'm so happy, I moved to Suzhou.")
    clock.advance(days=1)
    assert json.loads(cli("diary", "--write", "--json").stdout)["day"] == DAY
    secret = agent.diary.entry(DAY, private=True)[0].text
    for spelling in ([], [DAY], ["2026/11/3"], ["yesterday"], ["昨天"]):
        assert "Suzhou" in (shown := cli("diary", *spelling).stdout) and secret not in shown
    assert secret in cli("diary", "--private").stdout
    assert cli("diary", "soon").exit_code == 2


class Traveller:
    """In New York, where the clocks go back on 1 November, and from 10 November in Shanghai."""

    moment = datetime(2026, 10, 20, 16, tzinfo=UTC)

    def __call__(self):
        zone = "America/New_York" if self.moment < datetime(2026, 11, 10, 14, tzinfo=UTC) else "Asia/Shanghai"
        return self.moment.astimezone(ZoneInfo(zone))


def retelling(request):
    """A model that repeats all it is given, and marks what it was asked for."""
    mark = (
        "SECRETLY"
        if "private diary" in request.system
        else "UNREAL"
        if "short dream" in request.system
        else ""
    )
    return "\n".join(f"{mark} {line[15:]} {line[:14]}" for line in request.text.splitlines())


@pytest.mark.parametrize("with_model", [False, True])
def test_thirty_days(home, write, cli, with_model):
    clock, active, shown = Traveller(), set(), []
    talk = [
        "How do I keep basil alive?",
        "I feel lonely tonight.",
        "我喜欢喝乌龙茶",
        "What a lovely day by the lake!",
    ]
    special = {
        4: "I'm nervous, I have a bassoon audition on Saturday.",
        30: "I have a ferret called Quibble.",
    }
    forgotten_at, gone = {12: "bassoon", 40: "Quibble"}, []
    with MockModel(default=retelling) as model, Agent.open(home, now=clock) as agent:
        if with_model:
            use(write, model)
            agent.set("model.jobs", {"forget": "judge"})
        for step in range(120):
            if step in forgotten_at:
                assert forgotten_at[step][1:].encode() in b"".join(files(home).values())
                agent.forget(forgotten_at[step])
                gone.append((forgotten_at[step], len(model.requests)))
            if step in special or (step // 8 % 4 != 2 and step % 3 != 2):
                message = special.get(step, talk[step % 4])
                shown.append(agent.prompt(message, session="month").block)
                agent.observe(message, "I hear you.", session="month")
                active.add(str(clock().date()))
            agent.tick()
            for word, _ in gone if step % 4 == 0 else ():
                seen = [
                    agent.prompt(f"Tell me about {word}").block,
                    agent.tools.call("goal", {"action": "list"}),
                ]
                seen += [hit.text for hit in agent.recall(word, 50)]
                assert word.lower() not in " ".join(seen).lower()
            clock.moment += timedelta(hours=6, minutes=1)
        clock.moment += timedelta(days=1)
        agent.tick()
        for folder in ("diary", "diary/private"):
            assert {path.stem for path in (home / folder).glob("*.md")} == active
        assert 20 < len(active) < 30 and "2026-11-01" in active
        hidden = [p for day in active for p in agent.diary.entry(day, private=True)] + agent.diary.dreams(99)
        paragraphs = hidden + [p for day in active for p in agent.diary.entry(day)]
        assert len(agent.diary.dreams(99)) > 15 and all(paragraph.sources for paragraph in paragraphs)
        for source in {name for paragraph in paragraphs for name in paragraph.sources}:
            assert source in agent.tools.call("memory_read", {"id": source})
            assert agent.why(source).text
        for text in {paragraph.text for paragraph in hidden}:
            seen = [*shown, agent.prompt(text).block, *(hit.text for hit in agent.recall(text, 30))]
            seen += [request.text for request in model.requests]
            assert not [found for found in seen if text in found or "SECRETLY" in found or "UNREAL" in found]
        for word, since in gone:
            # The job that looks for other wordings has to be told the fact, and this model makes it try again.
            later = [
                request.text for request in model.requests[since:] if request.body.get("model") != "judge"
            ]
            later += [paragraph.text for paragraph in paragraphs]
            assert word.lower() not in " ".join(later).lower()
        assert not [memory for memory in agent.memories() if memory.path.startswith("diary")]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_quotation_ends_in_one_stop_of_its_own_script(agent, clock, write, language):
    write("config.yaml", f"language: {language}")
    for _ in range(2):
        for message in ("逻辑分析仪下单了", "The greenhouse pump is loud", "谢谢你陪我聊天"):
            agent.observe(message)
        clock.advance(days=1)
    agent.tick()
    text = " ".join(entry(agent, day, private) for day in (DAY, "2026-11-04") for private in (False, True))
    assert "下单了。”" in text and "loud.”" in text and "。”。" not in text


def test_a_plan_far_ahead_does_not_fill_every_entry(agent, clock):
    agent.observe("I have an exam on 20 November.")
    for days in (1, 15):
        clock.advance(days=days)
        agent.observe("The basil has new leaves.")
    clock.advance(days=1)
    agent.tick()
    assert "Exam" not in entry(agent, "2026-11-04") and "Exam" in entry(agent, "2026-11-19")


def test_projects_come_in_the_order_of_the_day(agent, clock, repo):
    for name in ("shop", "blog"):
        agent.observe("Rename the order service", cwd=repo(name))
    clock.advance(days=1)
    agent.tick()
    assert re.findall("shop|blog", entry(agent)) == ["shop", "blog"]


def test_a_day_of_reading_is_told_once(agent, home, clock):
    log_action(home, clock(), "search", "Set out to read about tides.", about="tides")
    log_action(home, clock(), "read", "Read a page about tides.", about="tides")
    clock.advance(days=1)
    agent.tick()
    assert entry(agent).count("tides") == 1


@pytest.mark.parametrize("question", ["那支数位板的笔多少钱来着", "how do I keep basil alive"])
def test_a_question_without_its_mark_is_still_a_question(agent, clock, question):
    agent.observe(question)
    clock.advance(days=1)
    agent.tick()
    assert re.search(f"(asked me,|wanted to know,|question for me:) “{question}[?？]”", entry(agent))


def test_the_snapshot_ends_an_entry_once_and_holds_no_words_of_the_user(agent, clock, cli):
    agent.observe("I'm nervous, I have a chemistry exam on Friday.")
    cli("diary", "--write")
    assert "day's end" not in entry(agent)
    clock.advance(days=1)
    for _ in range(2):
        agent.diary.write(date(2026, 11, 3))
    [snapshot] = [paragraph for paragraph in agent.diary.entry(DAY) if paragraph.snapshot]
    assert snapshot.text == (
        "At the day's end: (·_·) mood steady (57) · newly met (10) · rested (99)"
        " · messages 1 · learned 1 · on my mind 1"
    )
    assert entry(agent).endswith(snapshot.text) and not agent.recall("mood steady rested")


@pytest.mark.parametrize(
    ("then", "now", "is_recalled"),
    [
        ("The tomatoes have flowers at last", "Picked my first tomato", True),
        ("阳台上的番茄开花了", "番茄结了小青果", True),
        ("I cried over the tomatoes", "Picked my first tomato", False),
        ("今晚家里只有菠菜", "今晚想听灯塔的故事", False),
    ],
)
def test_it_looks_back_to_a_remark_on_the_same_subject(agent, clock, then, now, is_recalled):
    for message in (then, now):
        agent.observe(message)
        clock.advance(days=5)
    agent.tick()
    assert (then in entry(agent, "2026-11-08")) == is_recalled
    agent.forget(agent.recall(then, kinds=["turn"])[0].id)
    assert then not in entry(agent, "2026-11-08")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_dreams_by_rule_differ_each_night_and_are_the_same_whatever_was_said(tmp_path, clock, language):
    def dreams(name, messages):
        clock.now = start
        with Agent.open(tmp_path / name, now=clock) as agent:
            agent.set("language", language)
            for message in messages:
                agent.observe(message, "I see.")
                log_action(agent.home.root, clock(), "read", "Read a page.", about=message)
                clock.advance(days=1)
                agent.tick()
            return [dream.text for dream in agent.diary.dreams(99)]

    start = clock.now
    painful = ["我信用卡欠了八万多", "My father has a tumour.", "I live in Leeds.", "我下周五要去医院复查"]
    told = dreams("one", painful)
    assert len(set(told)) == len(painful) and told == dreams("other", ["Nice weather."] * len(painful))
