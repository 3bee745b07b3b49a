"""`agentlife hook`, with the events that Claude Code, Codex and Gemini CLI send."""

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
            "agentlife.hosts.hook_install.entries.sys",
            SimpleNamespace(platform="win32", executable=sys.executable),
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


def bash(command, **more):
    return {"tool_name": "Bash", "tool_input": {"command": command}, **more}


def on_disk(*folders):
    return b"".join(path.read_bytes() for one in folders for path in one.rglob("*") if path.is_file())


def test_tool_calls_are_logged_with_their_turn_and_no_output_or_secret_waits(hook, home, own_machine):
    token = "ghp_" + "a1B2c3" * 6
    hook("UserPromptSubmit", prompt="mend the build")
    hook("PreToolUse", **bash("make unrun"))
    hook("PostToolUseFailure", **bash("make test", error="Exit code 2\nError: no rule for shop"))
    hook("PostToolUse", tool_name="Write", tool_input={"file_path": "Makefile", "content": "CONTENT"})
    hook("PostToolUse", **bash(f"deploy {token} \ud83d", tool_response={"stdout": "OUTPUT"}))
    hook("PostToolUse", **bash("make errand", agent_id="x1"))
    assert not re.search(f"CONTENT|OUTPUT|errand|unrun|{token}".encode(), on_disk(own_machine, home))
    hook("Stop", last_assistant_message="Mended.")
    hook("UserPromptSubmit", prompt="thanks")
    hook("Stop", last_assistant_message="Any time.")
    assert re.search("(?s)failed: make test.*no rule for shop.*ok: deploy.*changed: Makefile", log(home))
    assert log(home).count("make test") == 1 and not list(own_machine.rglob("*.step"))


def test_no_tool_call_is_kept_off_the_record_or_in_an_ignored_folder(
    hook, home, write, own_machine, tmp_path
):
    secret = tmp_path / "secret"
    secret.mkdir()
    write("config.yaml", json.dumps({"ignore": [str(secret)]}))
    for prompt, began, now in (
        ("/private", tmp_path, tmp_path),
        ("hi", secret, tmp_path),
        ("hi", tmp_path, secret),
    ):
        session = f"{prompt} {began}"
        hook("UserPromptSubmit", prompt=prompt, session_id=session, cwd=str(began))
        hook("PostToolUse", **bash("grep latex"), session_id=session, cwd=str(now))
        assert b"latex" not in on_disk(own_machine, home)


def test_hooks_of_parallel_tool_calls_lose_no_step(hook, home, command, tmp_path):
    hook("UserPromptSubmit", prompt="run them all")
    hooks = [subprocess.Popen([*command, "hook", "--home", home], stdin=subprocess.PIPE) for _ in range(6)]
    for at, process in enumerate(hooks):
        event = {"hook_event_name": "PostToolUse", "session_id": "a", **bash(f"make part{at}")}
        with process.stdin:
            process.stdin.write(json.dumps(event).encode())
    assert not any([process.wait() for process in hooks])  # noqa: C419
    hook("Stop", last_assistant_message="Done.")
    assert all(f"ok: make part{at}" in log(home) for at in range(6))


def test_codex_says_only_in_its_transcript_that_a_command_failed(hook, home, tmp_path):
    items = [{"type": "CommandExecution", "id": f"c{code}", "exit_code": code} for code in (0, 3)]
    lines = [
        json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": i}}) for i in items
    ]
    (tmp_path / "rollout.jsonl").write_text("\n".join([*lines, '{"payload": {"call_id": "c3"}}', '{"c3']))
    turn = {
        "turn_id": "t",
        "transcript_path": str(tmp_path / "rollout.jsonl"),
        "tool_response": "Error: broken\n",
    }
    hook("UserPromptSubmit", prompt="build it")
    for call in ("c3", "c0", "unknown"):
        hook("PostToolUse", **bash(f"make {call}", tool_use_id=call), **turn)
    hook("Stop", last_assistant_message="Built.")
    assert "failed: make c3 → Error: broken" in log(home) and "ok: make c0" in log(home)
    assert "unknown" not in log(home)


def test_a_turn_in_gemini(hook, home):
    def shell(command, output, status=""):
        content = (
            f"<untrusted_context>\nOutput: {output}\n{status}Process Group PGID: 7\n</untrusted_context>"
        )
        response = {"llmContent": content, "returnDisplay": output}
        hook(
            "AfterTool",
            tool_name="run_shell_command",
            tool_input={"command": command},
            tool_response=response,
        )

    files = "\n--- Content from referenced files ---\nContent from @a.txt:\nErrand\n\n--- End of content ---"
    prompt = f"<hook_context>Errand</hook_context>\n\nbuild @a.txt{files}"
    context = hook("BeforeAgent", prompt=prompt)
    assert "You are Mira." in context and "green kayak" in context
    shell("make one", "Error: broken", "Exit Code: 3\n")
    subagent = {"tool_name": "invoke_agent", "tool_input": {"agent_name": "generalist", "prompt": "Errand"}}
    hook("BeforeTool", **subagent)
    shell("make Errand", "fine")
    hook("AfterTool", **subagent, tool_response={"llmContent": [{"text": "Done"}], "returnDisplay": {}})
    hook(
        "AfterTool",
        tool_name="replace",
        tool_input={"file_path": "Errand"},
        tool_response={"error": {"a": 1}},
    )
    shell("make two", "fine")
    hook("AfterAgent", prompt=prompt, prompt_response="Built.", stop_hook_active=False)
    hook("BeforeAgent", prompt="Another hook wants an Errand.")
    hook("AfterAgent", prompt=prompt, prompt_response="Checked.", stop_hook_active=True)
    wanted = ("user: build @a.txt", "failed: make one → Error: broken", "ok: make two", "Built.", "Checked.")
    assert all(words in log(home) for words in wanted) and "Errand" not in log(home)
