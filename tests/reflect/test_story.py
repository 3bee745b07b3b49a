"""Three weeks of invented talk. The answers are recorded from a large language model, through a relay."""

import json
import re
from datetime import date, datetime
from itertools import groupby
from pathlib import Path

from support.reflecting import is_reflection

STORY = json.loads(Path(__file__).with_name("story.json").read_bytes())


def test_the_right_lines_reach_the_model(talk, agent, model, clock):
    answers = map(json.dumps, STORY["answers"])
    model.default = lambda request: next(answers) if is_reflection(request) else "{}"
    for session, exchanges in groupby(STORY["exchanges"], key=lambda exchange: exchange["session"]):
        for exchange in exchanges:
            clock.now = datetime.fromisoformat(exchange["time"] + "Z")
            agent.observe(exchange["user"], exchange["reply"], session=session, source=exchange["id"])
        clock.advance(minutes=45)
        agent.tick()
    assert agent.status()["reflection"]["operations_refused"] == 0
    assert agent.profile()["allergy"] == ["sesame"] and all(goal.done for goal in agent.goals.list())
    for probe in STORY["probes"]:
        whole, small = talk.later(probe["message"]), agent.prompt(probe["message"], budget=500).block
        assert re.search(probe.get("wanted", ""), small)
        assert not any(re.search(gone, whole) for gone in probe.get("outdated", []) + probe.get("banned", []))

    # A diary that is written late still tells of the scare, which was true on its day.
    agent.set("diary.enabled", True)
    agent.diary.write(date(2026, 2, 9))
    assert "collapsed at football" in model.requests[-1].text and "a hard talk" in model.requests[-1].text
