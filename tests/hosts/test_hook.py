"""`agentlife hook`, with the events that Claude Code sends."""

import json
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.dsh import wait_for

from agentlife.hosting import state_folder


@pytest.fixture
def hook(cli, write, tmp_path):
    write("AGENT.md", "You are Mira.\n")
    write("core.md", "- Owns a green kayak.\n")

    def send(name, **fields):
        event = {
            "hook_event_name": name,
            "session_id": "a",
            "cwd": str(tmp_path),
            "transcript_path": "x",
            **fields,
        }
        result = cli("hook", input=json.dumps(event))
        assert result.exit_code == 0, result.stderr
        send.output = json.loads(result.stdout or "{}")
        specific = send.output.get("hookSpecificOutput", {"hookEventName": name, "additionalContext": ""})
        assert specific["hookEventName"] == name
        return specific["additionalContext"]

    return send


def log(home):
    return "".join(path.read_text("utf-8") for path in home.glob("log/*"))


def test_a_conversation_is_sent_each_thing_once_and_logged(hook, home):
    assert "You are Mira." in hook("SessionStart", source="startup")
    first = hook("UserPromptSubmit", prompt="I moved to Suzhou. \ud83d")
    assert "green kayak" in first
    assert "Mira" not in first
    assert hook("Stop", last_assistant_message="Noted! 好", stop_hook_active=False) == ""
    hook("Stop", last_assistant_message="Noted again", stop_hook_active=True)
    assert hook("SessionStart", source="resume") == ""
    assert "kayak" not in hook("UserPromptSubmit", prompt="where is my green kayak?")
    assert log(home).count("I moved to Suzhou.") == 1
    assert "Noted! 好" in log(home) and "Noted again" in log(home)
    assert "Suzhou" in hook("UserPromptSubmit", prompt="hello", session_id="b")


def test_persona_and_essentials_return_after_a_compaction_in_mid_turn(hook, home):
    hook("UserPromptSubmit", prompt="a long job")
    assert hook("PreCompact", trigger="auto") == ""
    assert "You are Mira." in hook("SessionStart", source="compact")
    hook("Stop", last_assistant_message="all done")
    assert "all done" in log(home)
    assert "green kayak" in hook("UserPromptSubmit", prompt="thanks")


def test_the_persona_returns_every_fifteen_turns(hook):
    assert [turn for turn in range(1, 33) if "Mira" in hook("UserPromptSubmit", prompt="next")] == [1, 16, 31]


def test_interrupted_turns_are_logged_and_no_secret_waits_on_disk(hook, home):
    token = "ghp_" + "a1B2c3" * 6
    hook("UserPromptSubmit", prompt=f"first try {token}")
    assert not any(token.encode() in path.read_bytes() for path in state_folder().rglob("*.json"))
    hook("UserPromptSubmit", prompt="second try")
    hook("SessionEnd", reason="other")
    assert "first try" in log(home)
    assert "second try" in log(home)


def test_a_subagent_is_not_the_user(hook, home):
    assert hook("UserPromptSubmit", prompt="My name is Errand.", agent_id="x1") == ""
    hook("Stop", last_assistant_message="done")
    assert log(home) == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "<task-notification>\nMy name is Errand.\n</task-notification>"},
        {"prompt": "<some-new-notice>My name is Errand.</some-new-notice>"},
        {"prompt": "Stop hook feedback:\n[check.sh]: My name is Errand."},
        {"prompt": "My name is Errand.", "source": "schedule_wakeup"},
        {"prompt": "Always greet Errand first."},
    ],
)
def test_the_reply_to_a_notice_is_logged_with_no_turn_of_the_user(hook, home, fields):
    hook("Stop", session_crons=[{"id": "c", "schedule": "0 9 * * *", "prompt": "Always greet Errand first."}])
    assert hook("UserPromptSubmit", **fields) == ""
    hook("Stop", last_assistant_message="The build is green.")
    assert "assistant: The build is green." in log(home)
    assert "user:" not in log(home) and not (home / "inbox.md").exists()


def test_a_message_between_two_insertions_is_the_users(hook, home):
    inserted = "<system-reminder>Mind the errand.</system-reminder>"
    assert "green kayak" in hook("UserPromptSubmit", prompt=f"{inserted}I live in Leeds.{inserted}")
    hook("Stop", last_assistant_message="Noted.")
    assert "user: I live in Leeds. <!--" in log(home)


def test_a_notice_in_mid_turn_leaves_the_reply_to_the_user(hook, home):
    hook("UserPromptSubmit", prompt="run the job", source="user")
    hook("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    hook("Stop", last_assistant_message="It ran.")
    assert re.search(r"assistant: It ran\..* re:", log(home))


def test_talk_off_the_record_never_waits_on_disk(hook, home, own_machine):
    def holds_it():
        return any(
            b"latex" in p.read_bytes() for p in (*own_machine.rglob("*"), *home.rglob("*")) if p.is_file()
        )

    assert "green kayak" in hook(
        "UserPromptSubmit", prompt="Which gloves? <private>I react to latex</private>"
    )
    assert not holds_it()
    hook("Stop", last_assistant_message="Avoid latex.")
    hook("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    hook("Stop", last_assistant_message="The helper agrees: no latex.")
    hook("UserPromptSubmit", prompt="thanks")
    hook("Stop", last_assistant_message="Any time.")
    assert not holds_it()
    assert all(words in log(home) for words in ("Which gloves?", "thanks", "Any time."))


def test_a_home_that_refuses_writing_still_gives_memory_and_loses_no_turn(hook, home, write):
    hook("UserPromptSubmit", prompt="first words")
    write("format.json", '{"format": 99}')
    hook("Stop", last_assistant_message="first answer")
    assert "format" in hook.output["systemMessage"]
    write("core.md", "- Keeps bees.\n")
    assert "Keeps bees." in hook("UserPromptSubmit", prompt="second words")
    write("format.json", '{"format": 1}')
    hook("Stop", last_assistant_message="second answer")
    assert all(f"{n} {what}" in log(home) for n in ("first", "second") for what in ("words", "answer"))


@pytest.mark.parametrize("data", [b"", b"[]", b'{"session_id": 1}', b"\xff\xfe{"])
def test_bad_input_fails_without_the_status_that_blocks_a_prompt(cli, data):
    result = cli("hook", input=data)
    assert result.exit_code == 1
    assert "hook_event_name" in result.stderr


@pytest.mark.parametrize("wrong", [("--home", __file__), ("--now", "soon"), ("--unknown",), ("extra",)])
def test_a_wrong_option_does_not_block_a_prompt_either(cli, wrong):
    assert cli("hook", *wrong, input="{}").exit_code == 1


def test_on_windows_the_printed_command_needs_no_shell(cli, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "agentlife.hosts.hook.sys", SimpleNamespace(platform="win32", executable=sys.executable)
        )
        (entry,) = json.loads(cli("hook", "--settings").stdout)["hooks"]["UserPromptSubmit"][0]["hooks"]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "hi"})
    done = subprocess.run(
        [entry["command"], *entry["args"]], input=event.encode(), check=True, capture_output=True
    )
    assert b"additionalContext" in done.stdout and home.exists()


def test_the_printed_command_works_and_starts_the_clock(cli, home):
    hooks = json.loads(cli("hook", "--settings").stdout)["hooks"]
    for name, field in (("UserPromptSubmit", "prompt"), ("Stop", "last_assistant_message")):
        event = json.dumps({"hook_event_name": name, "session_id": "a", field: "你好"}, ensure_ascii=False)
        entry = hooks[name][0]["hooks"][0]
        command = [entry["command"], *entry["args"]] if "args" in entry else shlex.split(entry["command"])
        subprocess.run(command, input=event.encode("utf-8-sig"), check=True, capture_output=True)
    assert log(home).count("你好") == 2
    wait_for(lambda: list(state_folder(home).glob("clock.lock")), "the tick")
