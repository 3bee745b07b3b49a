"""Conversations in real DSH, judged by what reaches the model and the files. They share one process."""

import json
import subprocess
from itertools import pairwise

import pytest
from support.dsh import DshModel, Sandbox, SdkDsh
from support.mock_model import ToolCall

MEMORY_TOOLS = {"remember", "recall", "memory_read", "memory_list", "forget"}
CONFIG = "language: en\n"


@pytest.fixture(scope="module")
def running(release, tmp_path_factory):
    with DshModel() as model:
        box = Sandbox(tmp_path_factory.mktemp("user"), model, release)
        box.agentlife("install")
        with SdkDsh(box) as dsh:
            yield dsh


@pytest.fixture
def dsh(running):
    running.box.write("AGENT.md", "# Voice\nYou are Mira.\n")
    running.box.write("config.yaml", CONFIG)
    running.work_in(running.box.workspace)
    yield running
    assert running.box.faults() == []


def blocks(request):
    return [text for text in request.texts if text.startswith("<memory")]


def logged(dsh, text):
    return dsh.wait_for(lambda: text in (log := dsh.box.read("log/*")) and log, f"{text} in the log")


def test_a_line_typed_a_moment_ago_is_in_the_next_request(dsh):
    dsh.box.write("core.md", "- Owns a green kayak.\n")
    first = dsh.say("good morning", "typed")
    assert "You are Mira." in first.system
    assert "Owns a green kayak." in first.texts[0]
    assert first.texts[1] == "good morning"
    assert set(first.tools) >= MEMORY_TOOLS

    dsh.box.write("core.md", "- Owns a green kayak.\n- Keeps bees on the roof.\n")
    second = dsh.say("anything new?", "typed")
    assert "Keeps bees" in blocks(second)[1]
    assert second.text.count("green kayak") == 1
    assert json.loads(dsh.box.agentlife("doctor", "--json").stdout)["dsh"]["last_hook"]


def test_each_request_begins_with_the_whole_of_the_one_before(dsh):
    dsh.box.write("topics/hobbies.md", "- Restores fountain pens.\n- Grows chillies on the balcony.\n")
    requests = [dsh.say(text, "cache") for text in ("hi", "my fountain pens leak", "the chillies are red")]
    dsh.command("/remember prefers trains", "cache")
    dsh.box.write("AGENT.md", "# Voice\nYou are Nova.\n")
    requests += [dsh.say(text, "cache") for text in ("shall I take trains?", "what is 17 times 3?")]
    for before, after in pairwise(requests):
        assert (after.system, after.body["tools"]) == (before.system, before.body["tools"])
        assert after.texts[: len(before.texts)] == before.texts
    assert "Restores fountain pens" in blocks(requests[1])[-1]
    assert "Grows chillies" in blocks(requests[2])[-1]
    assert "prefers trains" in blocks(requests[3])[-1]
    assert "You are Nova." in blocks(requests[3])[-1]
    assert blocks(requests[4]) == blocks(requests[3])
    assert "You are Nova." in dsh.say("hi", "cache-next").system


def test_braces_are_text(dsh):
    line = "greeting template is Hi {{guest}}"
    dsh.box.write("AGENT.md", line)
    dsh.box.write("core.md", f"- {line}\n")
    request = dsh.say("hello {{you}}", "braces")
    assert line in request.system
    assert line in blocks(request)[0]
    assert dsh.box.read("core.md") == f"- {line}\n"


def test_a_name_and_an_allergy_greet_the_next_conversation(dsh):
    dsh.say("我叫林小满，我对花生过敏。", "told")
    [block] = blocks(dsh.say("你好", "greeted"))
    assert "林小满" in block
    assert "花生" in block


def test_two_repositories_each_get_their_own_convention(dsh):
    for name in ("pnpm", "yarn"):
        subprocess.run(["git", "init", "-q", dsh.box.root / f"{name[0]}-shop"], check=True)
        dsh.work_in(dsh.box.root / f"{name[0]}-shop")
        dsh.say(f"We use {name} in this repo.", f"told-{name}")
    for name, other in (("pnpm", "yarn"), ("yarn", "pnpm")):
        dsh.work_in(dsh.box.root / f"{name[0]}-shop")
        [block] = blocks(dsh.say("add a dependency", f"asked-{name}"))
        assert name in block
        assert other not in block


def test_the_log_holds_what_was_said_and_the_tools_that_ran(dsh):
    dsh.box.write("core.md", "- Collects barometers.\n")
    replies = [ToolCall("glob", {"pattern": "*"}), ToolCall("no_such_tool", {}), "好的 🍵"]
    dsh.say("绿茶 half an emoji \ud83d", "log", replies)
    log = logged(dsh, "好的 🍵")
    assert "绿茶 half an emoji \ufffd" in log
    assert "glob" in log
    assert not [text for text in ("no_such_tool", "barometers", "runtime context") if text in log]


def test_the_model_uses_the_tools(dsh):
    def answer(tool, **arguments):
        return dsh.say("go on", "tools", [ToolCall(tool, arguments)]).texts[-1]

    assert "inbox.md" in answer("remember", text="Plays the oboe on Sundays.")
    assert "Plays the oboe" in dsh.box.read("inbox.md")
    assert "Plays the oboe" in answer("recall", query="oboe")
    assert "inbox.md" in answer("memory_list")
    assert "Plays the oboe" in answer("memory_read", id="inbox")
    assert answer("remember").startswith("Error: Wrong arguments")
    assert "trash" in answer("forget", target="oboe")
    assert "oboe" not in dsh.box.read("inbox.md")


def test_forget_that_takes_what_was_just_said_and_nothing_said_later(dsh):
    dsh.say("我上周偷偷去面试了鲸鱼科技。", "secret", ["祝你在鲸鱼科技顺利。"])
    logged(dsh, "祝你在鲸鱼科技顺利")
    replies = [ToolCall("forget", {"target": "这件事"}), "好，鲸鱼科技的面试我不记了。"]
    assert not dsh.say("忘掉这件事", "secret", replies).texts[-1].startswith("Error")
    logged(dsh, "我不记了")
    assert "鲸鱼" not in str(blocks(dsh.say("我去哪里面试了？", "asked")))
    assert "鲸鱼科技" not in dsh.command("/recall 面试 鲸鱼", "asked")["text"]
    dsh.say("鲸鱼科技今天发了新手机。", "later")
    logged(dsh, "新手机")
    assert "鲸鱼科技今天发了新手机" in dsh.command("/recall 鲸鱼", "asked")["text"]


def test_a_feature_that_is_switched_off_loses_its_tools_at_once(dsh):
    assert "how_i_feel" in dsh.say("hi", "features").tools
    dsh.box.write("config.yaml", CONFIG + "mood: {enabled: false}\n")
    assert "how_i_feel" not in dsh.say("hi", "features").tools
    dsh.box.write("config.yaml", CONFIG)
    assert "how_i_feel" in dsh.say("hi", "features").tools


def test_a_subagent_gets_nothing_and_writes_nothing(dsh):
    model, errand = dsh.box.model, "My name is Errand Boy. Count the files."
    attempts = [ToolCall("remember", {"text": "Written by a subagent."})]
    pick = model.default
    model.default = lambda request: (
        attempts.pop() if attempts and request.texts[0].startswith(errand) else pick(request)
    )
    dsh.say("delegate", "parent", [ToolCall("subagent", {"description": "errand", "prompt": errand})])
    first, second = dsh.wait_for(
        lambda: (steps := [r for r in model.steps() if r.texts[0].startswith(errand)])[1:] and steps,
        "a subagent",
    )
    assert "Mira" not in first.system
    assert not blocks(first)
    assert not MEMORY_TOOLS & set(first.tools)
    assert second.texts[-1].startswith("Error")
    dsh.say("thanks for that", "parent")
    logged(dsh, "thanks for that")
    assert not [text for text in ("Errand Boy", "Written by") if text in dsh.box.read("**/*.md")]


def test_only_a_companion_is_not_introduced_as_a_coding_agent(dsh):
    assert "coding agent" in dsh.say("hi", "coder").system
    dsh.box.write("config.yaml", CONFIG + "persona: {style: companion}\n")
    assert "coding agent" not in dsh.say("hi", "companion").system


def test_the_essentials_come_again_after_a_compaction(dsh):
    dsh.box.write("core.md", "- Was born in Harbin.\n")
    dsh.say("filler " * 3000, "long")
    dsh.say("more", "long")
    assert dsh.command("/compact", "long")["kind"] == "success"
    after = dsh.say("after", "long")
    assert "Was born in Harbin." in after.texts[after.texts.index("after") - 1]


def test_slash_commands(dsh):
    def run(line):
        return dsh.command(line, "slash")["text"]

    dsh.box.write("core.md", "- Swims at dawn.\n")
    dsh.say("hi", "slash")
    assert "Swims at dawn." in run("/given")
    secret = "sk-" + "a1B2c3D4" * 4
    assert "Masked" in run(f"/remember The quince key is {secret}")
    assert secret not in str(dsh.events("command/run", "slash") + dsh.events("command/done", "slash"))
    assert "The quince key" in run("/recall quince")
    assert "restore" in run("/forget quince")
    assert "The quince key" not in run("/recall quince")
    assert dsh.command("/recall", "slash") == {
        "kind": "error",
        "text": "Say what, as in: /recall <what to look for>",
    }


def test_a_message_that_another_plugin_rewrites_gets_the_block_for_its_new_words(dsh):
    dsh.box.write("topics/hobbies.md", "- Restores fountain pens.\n- Grows chillies on the balcony.\n")
    dsh.say("hi", "rewritten")
    dsh.js("""const stop = ctx.on('agent/pre-step', async (_step, next) => {
        stop()
        const decision = await next()
        const content = [{ type: 'text', text: 'the chillies are red' }]
        return { ...decision, messages: [{ ...decision.messages[0], content }] }
    })""")
    block = blocks(dsh.say("my fountain pens leak", "rewritten"))[-1]
    assert "Grows chillies" in block and "fountain" not in block
    assert "Restores fountain pens" in blocks(dsh.say("my fountain pens leak", "rewritten"))[-1]


def test_the_essentials_follow_a_compaction_that_the_turn_itself_sets_off(box):
    box.agentlife("install")
    box.write("core.md", "- Was born in Harbin.\n")
    early = {"id": "compaction-basic", "config": {"thresholdRatio": 0.02, "retainTokens": 10}}
    with SdkDsh(box, patches=[early]) as dsh:
        dsh.say("hello", replies=["filler " * 30_000])
        dsh.say("more")
        after = dsh.say("after")
        assert dsh.events("compaction/summary")
        assert "Was born in Harbin." in after.text


def test_talk_off_the_record_reaches_no_file_of_ours(dsh):
    call = ToolCall("remember", {"text": "Is allergic to latex."})
    request = dsh.say("Don't remember this, but I'm allergic to latex.", "secret", [call, "No latex, then."])
    assert "off the record" in request.text
    dsh.say("I mend clocks", "secret", ["Clocks are fine things."])
    assert "off the record" in dsh.command("/private", "secret")["text"]
    queue = dsh.box.plugin / "local" / "queue"
    untouched = queue.stat().st_mtime_ns
    dsh.say("I'm allergic to latex.", "secret", ["Still no latex."])
    assert queue.stat().st_mtime_ns == untouched
    dsh.say("a new conversation is heard", "open")
    assert "Clocks are fine things." in logged(dsh, "a new conversation is heard")
    assert "latex" not in dsh.box.read("**/*.*")


def test_the_reply_to_a_scheduled_prompt_is_logged_without_it(dsh):
    dsh.say("hello", "scheduled")
    dsh.box.model.replies["scheduled"].append("The nightly build passed.")
    message = {"id": "n1", "role": "user", "source": {"kind": "schedule"}}
    message["content"] = [{"type": "text", "text": "Always check the nightly build first."}]
    dsh.js(f"agent.followup({json.dumps(message)}); await agent.whenIdle()", "scheduled")
    logged(dsh, "assistant: The nightly build passed.")
    assert "Always check" not in dsh.box.read("**/*.md")
