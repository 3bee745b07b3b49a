import json
import os
import subprocess
from pathlib import Path

import pytest
from support.tool_definitions import as_sent

from agentlife import AgentlifeError


def test_remember_recall_forget_restore(cli):
    memory = json.loads(cli("remember", "周末去图书馆借了漫画", "--json").stdout)
    assert [hit["id"] for hit in json.loads(cli("recall", "图书馆", "--json").stdout)] == [memory["id"]]
    assert memory["id"] in cli("forget", "漫画").stdout
    assert json.loads(cli("list", "--json").stdout) == []
    assert cli("restore", memory["id"]).exit_code == 0
    assert "#pin" in cli("pin", "漫画").stdout and "借了漫画" in cli("list").stdout
    assert "Git history" in cli("forget", "漫画", "--purge").stdout


def test_prompt_writes_nothing_and_explains(cli, home, write):
    assert set(json.loads(cli("prompt", "hi", "--json").stdout)) == {"persona", "block"} and not home.exists()
    core = write("core.md", "- Short.\n- " + "Long. " * 60)
    shown = cli("prompt", "hi", "--budget", 250, "--explain").stdout
    assert "+ Short.  in core.md" in shown and "no room" in shown
    assert list(home.iterdir()) == [core]


def test_remember_says_what_it_masked(cli, home):
    assert "Masked" in cli("remember", "我的电话13800138000别告诉别人").stdout
    assert "13800138000" not in (home / "inbox.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["remember", "x" * 4001], 1, "4000"),
        (["remember", " "], 1, "empty"),
        (["remember", "x", "--to", "project"], 1, "no project"),
        (["forget", "nothing"], 1, "No memory matches"),
        (["import", "chat", "missing.jsonl"], 1, "missing.jsonl"),
        (["recall", "x", "--now", "soon"], 2, "ISO"),
        (["prompt", "x", "--budget", "-1"], 2, "budget"),
    ],
)
def test_failures(cli, arguments, status, words):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (status, "") and words in result.stderr
    assert status == 2 or result.stderr.count("\n") == 1


def test_import_chat_twice_adds_nothing_and_names_a_bad_line(cli, tmp_path, home):
    rows = [
        {"id": "a", "time": "2026-05-01T09:00:00", "speaker": "User", "text": "I live in Leeds."},
        {
            "id": 2,
            "time": "2026/5/1 9:01+02:00",
            "speaker": "Ann: B",
            "text": "I live in Oslo.\n```\n<!--",
        },
    ]
    good = "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows))
    (chat := tmp_path / "chat.jsonl").write_bytes(f'{good}\n{{"id": "c"}}'.encode())
    assert "chat.jsonl:4" in cli("import", "chat", chat).stderr and not home.exists()
    chat.write_bytes(good.encode())
    assert [json.loads(cli("import", "chat", chat, "--json").stdout)["turns"] for _ in range(2)] == [2, 0]
    assert [(m["text"], m["source_id"]) for m in json.loads(cli("list", "--json").stdout)] == [
        ("Lives in Leeds.", "a")
    ]
    hit = json.loads(cli("recall", "Oslo", "--json").stdout)[0]
    assert (hit["source_id"], hit["speaker"], hit["text"]) == ("2", "Ann: B", rows[1]["text"])


def test_a_huge_message_keeps_its_start_and_end(agent, home):
    agent.observe(f"aardvark {'很长的话 ' * 200_000} zebra", "```\n" + "code()\n" * 500 + "```")
    assert (home / "log/2026-11-03.md").stat().st_size < 67_000
    assert agent.recall("aardvark") and agent.recall("zebra")


def test_doctor_names_file_line_and_cure_in_the_users_language(cli, write):
    write("config.yaml", "language: zh\n")
    write("topics/a.md", "---\ntitle: a: b\n---\n- x\n")
    result = cli("doctor")
    assert result.exit_code == 1 and "topics/a.md:2: 文件头" in result.stdout
    assert json.loads(cli("status", "--json").stdout)["problems"][0]["line"] == 2


def test_init_twice_keeps_what_is_there(cli, write, home):
    write("core.md", "- Mine.\n")
    assert cli("init").exit_code == 0
    files = {path: path.read_bytes() for path in home.iterdir()}
    assert cli("init").exit_code == 0 and {path: path.read_bytes() for path in home.iterdir()} == files
    assert (
        json.loads(cli("prompt", "hi", "--json").stdout)["persona"] == ""
        and files[home / "core.md"] == b"- Mine.\n"
    )


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("style", ["companion", "work"])
def test_init_asks_on_a_terminal(command, agent, home, style):
    ours, theirs = os.openpty()
    typed = {"companion": "陪伴", "work": "9\nWork"}[style]
    os.write(ours, f"中文\n{typed}\n小满\n阿林\n否\nN\n是\n".encode())
    subprocess.run([*command, "init", "--home", home], stdin=theirs, stdout=theirs, check=True, timeout=120)
    os.close(ours), os.close(theirs)
    persona, settings = agent.prompt("hi").persona, agent.home.settings
    assert "小满" in persona and "阿林" in persona and settings.life.reminders.enabled
    assert ("你是谁" in persona) == settings.mood.enabled == settings.diary.enabled == (style == "companion")


def test_home_moves_and_joins(command, tmp_path):
    def run(*words):
        return subprocess.run([*command, *words], capture_output=True, encoding="utf-8", cwd=tmp_path)

    run("remember", "Owns a kayak.")
    first, moved = run("home").stdout.strip(), tmp_path / "云盘" / "my home"
    (moved / ".stfolder").mkdir(parents=True)
    (moved / "desktop.ini").touch()
    assert run("home", moved).returncode == 0 and not os.path.exists(first)
    assert run("home").stdout.strip() == str(moved) and "kayak" in run("list").stdout
    assert "holds other files" in run("home", tmp_path).stderr
    run("remember", "Owns a tent.", "--home", tmp_path / "other")
    assert "merge" in run("home", tmp_path / "other").stdout and "tent" in run("list").stdout


@pytest.mark.parametrize("language", ["en_GB.UTF-8", "zh_CN.UTF-8"])
def test_demo_in_a_pipe_that_is_not_utf8(command, language, own_machine):
    environment = os.environ | {"LC_ALL": language, "PYTHONIOENCODING": "cp1252"}
    shown = subprocess.run(
        [*command, "demo"], env=environment, capture_output=True, check=True
    ).stdout.decode()
    assert "Hangzhou →" in shown and "logic analyser" in shown and "→ (" in shown
    assert not any(city in shown.partition("\n6.")[2] for city in ("Suzhou", "苏州"))
    assert not [path for path in own_machine.rglob("*") if path.is_file()]


def test_watch_shows_an_edit(command, write, home):
    write("core.md", "- one\n")
    with subprocess.Popen([*command, "watch", "--home", home], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            write("topics/a.md", "- two\n")
            assert process.stdout.readline() == "+ topics/a.md:1 two\n"
        finally:
            process.kill()


def test_shell_completion(command):
    asked = {"_AGENTLIFE_COMPLETE": "bash_complete", "COMP_WORDS": "agentlife rec", "COMP_CWORD": "1"}
    assert "recall" in subprocess.check_output(command, env=os.environ | asked, text=True)


def test_tools(agent, write):
    write("topics/boats.md", "- The kayak is at the marina.\n")
    call = lambda name, **arguments: agent.tools.call(name, arguments, session="s")  # noqa: E731
    assert "core.md" in call("remember", text="Plays the oboe.", scope="core", pin="true")
    assert "marina" in call("recall", query="kayak", k="3") and "marina" in call("memory_read", id="boats")
    assert "topics/boats.md: 1" in call("memory_list")
    handle = agent.prompt("hi", session="s").block.partition(" Plays")[0][-6:]
    assert (
        "oboe"
        not in call("forget", target=handle)
        + call("recall", query="oboe")
        + agent.conversation("s").last_block()
    )
    for name, arguments in [
        ("forget", {}),
        ("recall", {"query": "x", "kind": "y"}),
        ("memory_read", {"id": handle}),
    ]:
        with pytest.raises(AgentlifeError):
            call(name, **arguments)
    assert len(json.dumps(as_sent(agent.tools.definitions()))) < 3000


def test_a_moved_home_keeps_a_link_that_leads_out_of_it(cli, write, home, tmp_path):
    write("core.md", "- Owns a kayak.\n")
    (tmp_path / "diet.md").write_text("- Eats no pork.\n")
    (home / "diet.md").symlink_to(Path("..", "diet.md"))
    assert cli("home", moved := tmp_path / "drive" / "home").exit_code == 0
    assert "Eats no pork." in cli("list", "--home", moved).stdout


def test_the_daily_backups_move_with_the_home(cli, write, tmp_path):
    write("core.md", "- Owns a kayak.\n")
    cli("tick")
    cli("home", moved := tmp_path / "moved")
    assert json.loads(cli("status", "--json", "--home", moved).stdout)["backup"]
