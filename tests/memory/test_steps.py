"""The trace that the log keeps of a turn's tool calls."""

import random

import pytest
from support.forgetting import on_disk
from support.home_lines import lines_in

from agentlife import AgentlifeError
from agentlife.hosting import short_step

TOKEN = "ghp_" + "a1B2c3D4e" * 4
STEPS = [
    {"tool": "read", "input": "notes.txt", "output": "CONTENT"},
    {
        "tool": "Bash",
        "input": {"command": "make it"},
        "ok": False,
        "output": f"NOISE\n\x1b[31merror: bad {TOKEN}\x1b[0m\n  at NOISE",
    },
    {"tool": "Write", "input": {"file_path": "src/a.py", "content": "CONTENT"}},
    {"tool": "Edit", "input": {"file_path": "src/no.py"}, "ok": False, "output": "error: no CONTENT"},
    {"tool": "apply_patch", "input": {"command": "*** Begin Patch\n*** Update File: b.py\n+CONTENT"}},
    {"tool": "shell", "input": {"command": ["sh", "-c", "cat > c <<'EOF'\nCONTENT\nEOF"]}},
    {"tool": "bash", "input": "make all", "ok": True, "output": "NOISE error"},
]


def trace(agent):
    (hit,) = agent.recall("make", kinds="action")
    return hit.text


def test_commands_errors_and_changed_files_are_kept_and_no_content(agent, home):
    agent.observe("build it", "Done.", steps=STEPS)
    assert trace(agent).splitlines()[1:] == [
        "failed: make it → error: bad [masked token]",
        "ok: sh -c cat > c <<'EOF' …",
        "ok: make all",
        "changed: src/a.py; b.py",
    ]
    assert not any(on_disk(word, home) for word in ("CONTENT", "NOISE", TOKEN))


def test_a_huge_turn_stays_small_and_keeps_what_failed(agent, home):
    steps = [{"tool": "bash", "input": f"echo {n} " + "x" * 9000} for n in range(500)]
    steps[7] = {
        "tool": "bash",
        "input": "make",
        "ok": False,
        "output": "line\n" * 2_000_000 + "Error: disk full",
    }
    agent.observe("go", "Done.", steps=steps)
    assert "disk full" in trace(agent) and "echo 8 " in trace(agent) and len(trace(agent)) < 4500


def test_the_trace_goes_with_its_message_and_is_never_kept_off_the_record(agent, home):
    agent.observe("<private>build it</private>", "Done.", steps=STEPS)
    assert lines_in(home, "log/*.md") == []
    agent.observe("build the zeppelin", "Done.", steps=STEPS)
    agent.forget("zeppelin", purge=True)
    assert not on_disk("make all", home)


def test_a_step_without_a_tool_is_refused(agent):
    with pytest.raises(AgentlifeError, match="`tool`"):
        agent.observe("go", "Done.", steps=["bash"])


def test_shortening_a_step_twice_changes_nothing_more(agent):
    rng = random.Random(3)
    pieces = [
        "error",
        "\n",
        " ",
        "at ",
        "<<EOF",
        "x" * 200,
        "é",
        "\ud83d",
        "失败",
        "\n*** Add File: f\n",
        "ok",
    ]
    for _ in range(300):
        text = ["".join(rng.choices(pieces, k=rng.randint(0, 12))) for _ in range(2)]
        step = {
            "tool": rng.choice(["bash", "edit", "read"]),
            "input": text[0],
            "ok": False,
            "output": text[1],
        }
        once = short_step(step, agent.home.mask)
        assert short_step(once, agent.home.mask) == once and len(str(once)) < 1000
