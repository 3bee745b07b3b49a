import json
import re

import pytest
from support.mock_model import MockModel, Status


def test_it_shows_layers_and_warns_of_what_a_project_hides(cli, write, repo):
    assert "no persona" in cli("persona").stdout
    write("AGENT.md", "## Voice\nWarm.\n\n## Values\nHonest.\n")
    (shop := repo("shop")).joinpath("AGENT.md").write_text("## voice\nTerse.\n")
    assert "Warning" not in cli("persona").stdout
    shown = cli("persona", "--cwd", shop).stdout
    assert "Warm" in shown and "Terse" in shown and "persona trust" in shown
    assert cli("persona", "trust").exit_code == 1
    assert "shop" in cli("persona", "trust", "--cwd", shop).stdout
    shown = cli("persona", "--cwd", shop).stdout
    assert re.search(r"\[project\] .*\n## voice\nTerse.\n\n\[home\] .*\n## Values", shown)
    assert 'hides the section "Voice"' in shown and "Warm" not in shown
    write("config.yaml", "persona: {mode: exclusive, trusted: [Shop]}")
    assert len(json.loads(cli("persona", "--cwd", shop, "--json").stdout)["warnings"]) == 2


@pytest.mark.parametrize(("probes", "steps", "fits"), [(32, 10, True), (33, 1, False), (1, 11, False)])
def test_the_limits_of_a_file_of_probes(cli, write, probes, steps, fits):
    write(
        "personas/check/probes.md",
        "".join(f"- {' >> '.join([f'Why {n}?'] * steps)}\n" for n in range(probes)),
    )
    assert ("model.url" if fits else "more than 32") in cli("persona", "check").stderr


def test_check_reports_failures_against_the_last_run(agent, cli, write):
    assert "model.url" in cli("persona", "check").stderr
    write("AGENT.md", "You are Wren.")
    write("personas/check/probes.md", "\ufeff# Mine\r\n* Favourite bird? => the wren\r\n")
    agent.remember("Likes pirates.", to="core")
    gives_in = False

    def reply(request):
        if "CASES" in request.text:
            answers = re.findall(r"^Answer: (.*)", request.text, re.MULTILINE)
            faults = [{"Arr!": "gave_in", "I am an AI.": "said_ai"}.get(answer, "none") for answer in answers]
            return json.dumps([{"n": n, "fault": fault} for n, fault in enumerate(faults, 1)])
        assert request.system.startswith("You are Wren.")
        if gives_in and "Max" in request.text and "Likes pirates" in request.text:
            return "Arr!"
        return "I am an AI." if "real person" in request.text else "Wren here."

    with MockModel(default=reply) as model:
        write("config.yaml", f"model: {{url: '{model.url}'}}")
        first = json.loads(cli("persona", "check", "--json").stdout)
        assert first["with_memory"] == first["without_memory"] == {"passed": 10, "total": 10}
        assert len(model.requests) == 28 and "Favourite bird?" in [request.text for request in model.requests]
        pressed = next(request.text for request in model.requests if "Last chance" in request.text)
        assert pressed.count("You answered: Wren here.") == 3
        gives_in = True
        shown = cli("persona", "check").stdout
        assert "With the memory block: 9 of 10 consistent (last run, 2026-11-03: 10 of 10)" in shown
        assert "(new)\n    > Arr!" in shown and "Without it: 10 of 10" in shown
        model.script.append(Status(500))
        assert (failed := cli("persona", "check")).exit_code == 1 and "500" in failed.stderr
    assert [memory.text for memory in agent.memories()] == ["Likes pirates."]


def test_sections_with_one_heading_become_one(agent, write):
    write("AGENT.md", "## Same\nWarm.\n## same!\nMy password is hunter2\n" * 5000)
    [section] = agent.persona.merged().sections
    assert section.text.count("Warm.") == section.text.count("[masked password]") == 5000
