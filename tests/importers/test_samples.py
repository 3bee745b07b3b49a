"""Each plugin's sample arrives whole. Their local time is Asia/Shanghai."""

import json
from datetime import date

import pytest
from support.home_lines import lines_in

from agentlife.hosting import dsh_folder


def stamps(home):
    return {line.id: line.stamp for line in lines_in(home)}


def test_her_memory(move_in, agent, home, holding):
    counts = move_in("her-memory")["counts"]
    assert counts["memories"] == {"found": 17, "brought": 16, "duplicate": 1}
    assert [counts[what]["found"] for what in ("logs", "moods", "mood_notes", "personas")] == [1, 2, 2, 1]
    assert counts["files"] == {"found": 3, "left": 3}

    lines = {line.text: line for line in lines_in(home, "core.md", "inbox.md", "topics/*.md")}
    assert len(lines) == 14
    assert lines["他住在苏州平江路附近"].time == "2026-10-12T00:35+08:00"
    assert lines["他对花生过敏"].path == "core.md"
    assert not lines["手写补充：他妹妹叫顾小满"].stamp and agent.why("手写补充：他妹妹叫顾小满").typed
    assert agent.why(lines["Call him Wes when the conversation is in English"].id).context == "约定"
    assert "搬家要办的事：\n改快递地址\n给房东寄钥匙" in lines
    assert "2026-10-15 夜：每周日晚上一起复盘读书笔记" in lines
    profile = agent.profile()
    assert (profile["name"], profile["city"], profile["allergy"]) == (["顾望舒"], ["无锡"], ["花生"])
    assert "平江路" not in agent.prompt("我住在哪里？").block

    assert holding("星际邮差") == ["spaces/sandbox/inbox.md"]
    assert holding("园冶") == ["spaces/bookclub/topics/书单.md"]
    assert holding("十一箱") == ["log/2026-11-02.md"]
    persona = agent.prompt("你好").persona.splitlines()
    assert len(persona) == 3 and persona[0].startswith("你叫阿栗")
    state = json.loads((home / "state.json").read_bytes())
    assert (state["mood"], state["closeness"], state["energy"]) == (74, 47.65, 58)
    assert (state["talked"], state["note"]) == ("2026-11-03T23:58:00+08:00", "搬家顺利，替他松了口气")
    assert json.loads((home / "spaces/sandbox/state.json").read_bytes())["mood"] == 61


def test_agent_soul(move_in, agent, home, holding, repo):
    counts = move_in("agent-soul")["counts"]
    assert counts["memories"] == {"found": 14, "brought": 12, "duplicate": 1, "left": 1}
    assert counts["archived"] == {"found": 5, "brought": 2, "duplicate": 1, "forgotten": 1, "unreadable": 1}
    assert counts["turns"] == {"found": 7, "brought": 6, "unreadable": 1}
    assert counts["diaries"] == {"found": 6, "brought": 5, "left": 1}
    whole = {"personas": 2, "private_diaries": 1, "goals": 3, "threads": 2, "notes": 2, "trash": 1}
    assert {what: counts[what]["brought"] for what in whole} == whole

    memories = {memory.text: memory for memory in agent.memories(all_projects=True)}
    assert len(memories) == 11 and "唐雨桐习惯用 Vim 写代码" not in memories  # VS Code came later.
    assert sorted(memory.stage for memory in memories.values()) == (
        ["clear"] * 2 + ["hazy", "impression"] + ["vivid"] * 7
    )
    assert any(text.endswith("were not damaged") for text in memories)
    assert memories["第一次和唐雨桐聊天，她给我起名叫青禾"].path == "core.md"
    assert memories["釉料放在阳台的蓝色箱子里"].path == "projects/陶艺.md"
    assert memories["唐雨桐在海洋大学读物理海洋专业，今年研二"].day == "2026-10-02"
    allergy = memories["唐雨桐对青霉素过敏"]
    stamp = stamps(home)[allergy.id]
    assert (allergy.pinned, stamp["i"], stamp["seen"]) == (True, "90", "2026-11-10")
    assert agent.recall("灯塔 纪录片")[0].standing == "archived"
    assert not holding("水电费") and not holding("测试记")

    tide = repo("tide-table")
    assert "metres" in agent.prompt("hi", cwd=tide).persona
    assert "harmonics.py" in agent.prompt("hi", cwd=tide).block
    assert "harmonics.py" not in agent.prompt("the parser in harmonics.py", cwd=repo("other")).block
    assert [turn.time[11:16] for turn in lines_in(home, "log/2026-11-19.md")] == [
        "00:20",
        "19:05",
        "22:15",
        "22:16",
    ]
    assert len(agent.goals.list(all_projects=True)) == 2
    state = json.loads((home / "state.json").read_bytes())
    assert (state["mood"], state["drives"]["care"], len(state["history"])) == (73.38, 62, 3)
    assert agent.home.settings.persona.user_title == "唐雨桐"


def test_the_private_diary_and_its_threads_stay_private(move_in, agent, holding):
    report = move_in("agent-soul")
    assert holding("舍不得") == holding("数据备份") == ["diary/private/2026-11-18.md"]
    assert "数据备份" not in json.dumps(report, ensure_ascii=False)
    assert not [hit for hit in agent.recall("舍不得 旧配置 数据备份") if "旧配置" in hit.text]


def test_a_note_in_the_trash_can_be_restored(move_in, agent, holding):
    move_in("agent-soul")
    assert not [hit for hit in agent.recall("不要了的草稿") if "草稿" in hit.text]
    (note,) = agent.trash()
    agent.restore(note.id)
    assert holding("不要了的草稿") == ["notes/草稿.md"]


def test_life_innovation(move_in, agent, home, holding):
    report = move_in("life-innovation")
    counts = report["counts"]
    assert counts["turns"] == {"found": 22, "brought": 21, "forgotten": 1}
    assert counts["facts"] == {"found": 10, "brought": 8, "forgotten": 1, "untrusted": 1}
    assert counts["summaries"] == {"found": 2, "brought": 1, "forgotten": 1}
    assert counts["actions"] == {"found": 9, "brought": 4, "left": 5}
    assert counts["dreams"] == {"found": 3, "brought": 2, "forgotten": 1}
    assert [counts[what]["brought"] for what in ("diaries", "notes", "books")] == [3, 1, 1]
    assert [r["where"] for r in report["remarks"] if "了外卖" in r["why"]] == [["assertions 8"]]

    assert agent.profile() == {
        "name": ["沈知遥"],
        "city": ["成都"],
        "pet": ["猫"],
        "likes": ["爬山", "桂花乌龙"],
    }
    assert not holding("青石") and "青石" not in json.dumps(report, ensure_ascii=False)
    assert holding("住在长沙。") == ["archive/corrected/2026-08.md"]
    assert not holding("牙看得还顺利吗")
    assert holding("雪地") == ["diary/dreams/2026-11-13.md"]
    assert holding("没有人的电车") == ["diary/dreams/2026-11-12.md"]
    assert not [hit for hit in agent.recall("电车 雪地") if "电车" in hit.text or "雪地" in hit.text]
    assert agent.recall("cello teacher")[0].source_id == "raw:13"

    assert lines_in(home, "log/2026-11-12.md")[0].time == "2026-11-12T00:30:00+08:00"
    assert "今天有点累\n想早点休息 😴" in [turn.text for turn in lines_in(home, "log/2026-11-14.md")]
    assert agent.diary.entry("2026-11-13")[-1].text == "手写补记：第一节大提琴课，手指很疼。"
    evidence = [[agent.why(name).source_id for name in p.sources] for p in agent.diary.entry("2026-11-12")]
    assert list(filter(None, evidence)) == [["raw:5", "raw:6"], ["raw:7", "raw:8", "raw:10"], ["act:2"]]


def test_the_oldest_schema_of_life_innovation(move_in, sample, agent):
    (sample("life-innovation") / "state/life-innovation.sqlite").unlink()
    counts = move_in("life-innovation")["counts"]
    assert counts["turns"] == counts["facts"] == {"found": 2, "brought": 2}
    assert agent.profile() == {"name": ["沈知遥"], "city": ["长沙"]}


def test_an_empty_new_database_does_not_hide_the_old_one(move_in, sample):
    (sample("life-innovation") / "state/life-innovation.sqlite").write_bytes(b"")
    assert move_in("life-innovation")["counts"]["turns"]["brought"] == 2


def test_plugin_life(move_in, agent, home, holding):
    counts = move_in("plugin-life")["counts"]
    assert counts["memories"] == {"found": 9, "brought": 8, "untrusted": 1}
    assert counts["readings"] == {"found": 8, "brought": 7, "left": 1}

    memories = {memory.text: memory for memory in agent.memories()}
    assert len(memories) == 8 and not [text for text in memories if "小岚" in text or "Xiaolan" in text]
    assert {"用户的外婆住在泉州", "The user is learning Portuguese, ten minutes a day."} <= set(memories)
    assert agent.profile()["name"] == ["老陆"]
    assert holding("本来想早点睡") == ["log/2026-11-01.md"]
    assert not holding("候鸟") and not holding("购物清单")
    coffee = stamps(home)[memories["用户每天早上喝黑咖啡，不加糖也不加奶。"].id]
    assert (coffee["n"], coffee["seen"]) == ("3", "2026-11-14")
    notes = {note.title: note for note in agent.days.reading_notes()}
    assert notes["小岚读了一篇讲活字印刷的短文"].date == "2026-10-27"
    assert notes["小岚查了手碟的来历"].feeling == "声音像雨落在铁皮屋顶上。"
    assert notes["Paper folding"].url == "https://example.org/fold"
    assert sum(agent.why(line.id).pinned for line in lines_in(home, "reading/**/*.md")) == 2
    assert [block.kind for block in agent.days.recent(last=date(2026, 11, 14))[0].blocks] == ["read"]
    agent.set("life.body.enabled", True)
    body = agent.days.recent(last=date(2026, 11, 14))[0].body
    assert (body.wake, body.sleep, len(body.meals)) == ("07:48", "01:07", 4)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_all_four_in_one_home_live_on_without_a_problem(language, cli, sample, agent, clock, holding):
    agent.set("language", language)
    for name in ("her-memory", "agent-soul", "life-innovation", "plugin-life"):
        result = cli("import", name, sample(name), "--tz", "+08:00")
        assert result.exit_code == 0 and "{count}" not in result.stdout
    for _ in range(3):
        agent.tick()
        clock.advance(days=200)
    assert [p.key for p in agent.problems() if not p.key.startswith("learning.")] == []
    assert not holding("青石") and not holding("水电费")
    assert any(hit.text.endswith("were not damaged") for hit in agent.recall("ferry samples"))


def test_folders_that_her_memory_kept_apart_stay_apart(move_in, sample, agent, tmp_path):
    dsh, play, club, group = (
        sample("her-memory").parent,
        *(tmp_path / n for n in ("play", "club", "my-QQ-bridge")),
    )
    (dsh / "cordis.patch.yml").write_text(
        "- id: other\n  config: {dataDir: !!js dshHomePath('x'), userTitle: no}\n"
        f"- id: dsh-her-memory\n  config:\n    userTitle: Wes\n    sandboxCwd: '{play}'\n"
        f"    scopeMap: [{{cwd: '{club}', scope: _bookclub}}]\n"
    )
    (dsh / "sessions/x/s1").mkdir(parents=True)
    (dsh / "sessions/x/s1/session.v4.jsonl").write_text(json.dumps({"id": "s1", "cwd": str(group / "room")}))
    assert move_in("her-memory")["advice"] == []
    assert [memory.text for memory in agent.memories(cwd=play)] == ["试玩设定：他是一名星际邮差"]
    assert [memory.text for memory in agent.memories(cwd=club)] == ["读书会十一月读《园冶》"]
    assert agent.prompt("花生", cwd=group / "room").block == ""
    assert agent.home.settings.persona.user_title == "Wes"
    assert move_in("dsh", path=dsh)["counts"] == {"conversations": {"found": 1, "left": 1}}


def test_numbered_steps_stay_with_their_entry(move_in, sample, agent):
    steps = "泡茶的步骤：\n1. 温杯\n2. 投茶"
    (sample("her-memory") / "_shared/topics/茶.md").write_text(f"- 2026-10-10 12:15 {steps}\n", "utf-8")
    move_in("her-memory")
    assert steps in [memory.text for memory in agent.memories()]


def test_books_come_byte_for_byte_and_once(move_in, sample, home, contents):
    (shelf := sample("life-innovation") / "books/import").mkdir()
    books = {"Tides.epub": b"PK\x03\x04\x00\xff\r\n", "园冶.txt": "世之兴造\r\n".encode("gbk")}
    for name, data in (books | {"灯下小记.txt": b"what book_import was given"}).items():
        (shelf / name).write_bytes(data)
    assert move_in("life-innovation")["counts"]["books"] == {"found": 4, "brought": 3, "duplicate": 1}
    assert contents(home / "books").items() > books.items()
    (home / "books/Tides.epub").unlink()
    assert move_in("life-innovation")["counts"]["books"] == {"found": 4, "here": 3, "duplicate": 1}


def test_life_innovations_name_and_a_database_kept_elsewhere(move_in, sample, agent, tmp_path):
    state = sample("life-innovation") / "state"
    (state / "jingjing.sqlite").unlink()
    (state / "life-innovation.sqlite").rename(tmp_path / "mine.db")
    assert move_in("life-innovation", "--dry-run")["counts"]["turns"] == {"found": 1, "unreadable": 1}
    (state / "home-db.txt").write_text(str(tmp_path / "mine.db"), "utf-8")
    dsh_folder().mkdir()
    (dsh_folder() / "cordis.patch.yml").write_text("- {id: life-innovation, config: {agentName: Jing}}\n")
    move_in("life-innovation")
    assert agent.profile()["city"] == ["成都"] and agent.home.settings.persona.agent_name == "Jing"


@pytest.mark.parametrize(
    "persona", ["personaFile: 'mine [2].txt'", "personaFile: none.txt, persona: Be Lee."]
)
def test_her_memory_outside_dshs_folder_with_personas_elsewhere(move_in, sample, agent, tmp_path, persona):
    (play := tmp_path / "play").mkdir()
    (play / "人设.txt").write_text("Be a postman.")
    (sample("her-memory") / "mine [2].txt").write_text("Be Lee.")
    dsh_folder().mkdir()
    row = f"- {{id: dsh-her-memory, config: {{sandboxCwd: '{play}', {persona}}}}}\n"
    (dsh_folder() / "cordis.patch.yml").write_text(row, "utf-8")
    move_in("her-memory")
    assert "Be Lee." in agent.persona.system_section() and "Be a postman." in agent.persona.system_section(
        cwd=play
    )


def test_what_was_switched_off_stays_off(move_in, sample, agent):
    (sample("agent-soul") / "agents/persona.json").write_text('{"diaryEnabled": false, "moodEnabled": true}')
    move_in("agent-soul")
    assert agent.problems() == []
    settings = agent.home.settings
    assert (settings.diary.enabled, settings.mood.enabled) == (False, True)


def test_plugin_lifes_emotions_count_from_where_they_rested(move_in, sample, home):
    mood = {
        "updatedAt": 1795312000000,
        "dims": {"joy": 0.28, "boredom": 0.5, "anger": 0.01, "surprise": 0.25},
    }
    (sample("plugin-life") / "mood.json").write_text(json.dumps(mood))
    move_in("plugin-life")
    emotions = json.loads((home / "state.json").read_bytes())["emotions"]
    assert {name: value for name, value in emotions.items() if value} == {"bored": 32, "surprised": 20}
