import runpy
from pathlib import Path

import pytest

cases = runpy.run_path(str(Path(__file__).parents[2] / "tools/masking_corpus.py"))["cases"]
MIXED = "".join(f"{chr(97 + at)}{at % 10}{chr(90 - at)}" for at in range(12))


def test_no_pasted_secret_reaches_a_file(agent, home, own_machine):
    pastes = [case for case in cases("secrets", 1) if min(map(len, case.values)) > 7]
    for case in pastes:
        agent.observe(case.text, f"You sent:\n{case.text}", session="s")
        agent.remember(case.text)
    agent.tick()
    agent.close()
    files = b"".join(
        path.read_bytes() for top in (home, own_machine) for path in top.rglob("*") if path.is_file()
    )
    assert files.count(b"[masked ") >= 2 * len(pastes)
    assert [case.text for case in pastes if any(value.encode() in files for value in case.values)] == []


@pytest.mark.parametrize(
    "text",
    ["build 13920004411 failed", f"See https://example.com/:w:/g/{MIXED}?e=1", "GPIO pin is 2024"],
)
def test_harmless_text_reaches_the_home_as_it_is(agent, text):
    memory = agent.remember(text)
    assert (memory.text, memory.masked) == (text, [])
