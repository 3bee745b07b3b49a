"""Reflection through real DSH, with DSH's own model."""

import json
from datetime import UTC, datetime, timedelta

from support.dsh import SdkDsh
from support.reflecting import answering, is_reflection, op, usual_answer

LINES = {
    "boats": op("add", "boats turn me green", "Gets seasick.", topic="health", importance=2, cues=["ferry"]),
    "loom": op("add", "the loom", "Weaves on a loom.", topic="hobbies"),
}


def reading(request):
    found = [
        line
        for word, line in LINES.items()
        if is_reflection(request) and word in request.text.split("talk:")[-1]
    ]
    return answering(*found)(request) if found else usual_answer(request)


def test_what_was_said_in_passing_comes_back_when_it_matters(box):
    box.agentlife("install")
    box.model.background = reading
    with SdkDsh(box) as dsh:
        dsh.say("ugh, boats turn me green", "first")
        dsh.say("hello", "second")
        dsh.wait_for(lambda: box.read("archive/reflected/*"), "reflection")
        assert "Gets seasick." in dsh.say("Which ferry should I book?", "second").text
    assert "1500 tokens for 100" in box.agentlife("status").stdout
    assert box.faults() == []


def test_the_command_leaves_past_talk_to_the_model_of_dsh(box):
    box.agentlife("install")
    box.model.background = reading
    said = {
        "id": 1,
        "time": str(datetime.now(UTC) - timedelta(99)),
        "speaker": "user",
        "text": "back at the loom",
    }
    box.agentlife("import", "chat", "-", stdin=json.dumps(said))
    assert "in the background" in box.agentlife("reflect").stdout
    with SdkDsh(box) as dsh:
        dsh.say("hello")
        dsh.wait_for(lambda: "Weaves on a loom." in box.read("topics/*"), "the past talk")
