import json
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec import Struct
from support.mock_model import MockModel, Raw, Stall, Status

from agentlife import Host
from agentlife.hosting import Answer
from agentlife.llm.answers import decode
from agentlife.llm.models import Models
from agentlife.store.home import Home


@pytest.fixture
def rig(tmp_path):
    with MockModel() as server:
        rig = SimpleNamespace(server=server, now=datetime(2026, 3, 1, 9, tzinfo=UTC))

        def models(complete=None, **chosen):
            settings = {"language": "en", "model": {"url": server.url, **chosen}}
            (tmp_path / "config.yaml").write_text(json.dumps(settings))
            home = Home(tmp_path, lambda: rig.now, Host(complete))
            rig.thread_lock = home.thread_lock
            return Models(home)

        rig.models = models
        yield rig


def ask(models, job="learn", text="hello"):
    return models.ask(job, "system", text, max_tokens=50)


def test_an_endpoint_gets_its_key_the_jobs_model_and_no_secret(rig, monkeypatch):
    monkeypatch.setenv("AGENTLIFE_API_KEY", "open-sesame")
    rig.server.script.append("<think>hmm</think> fine")
    models = rig.models(name="big", jobs={"mood": "small"})
    assert ask(models, "mood", "my password is hunter2") == "fine"
    ask(models)
    first, second = rig.server.requests
    assert (first.body["model"], second.body["model"]) == ("small", "big")
    assert first.headers["authorization"] == "Bearer open-sesame"
    assert "hunter2" not in first.text
    assert models.status().tokens_today == 30


def test_the_hosts_model_is_used_unless_switched_off(rig):
    assert ask(rig.models(lambda question: Answer(question.text.upper()), url="")) == "HELLO"
    assert ask(rig.models(lambda question: Answer("x"), url="", enabled=False)) is None
    assert not rig.models(url="").available("learn")


def test_the_cap_is_shared_and_lifts_the_next_day(rig):
    assert [ask(rig.models(calls_per_day=2)) for _ in range(3)] == ["ok", "ok", None]
    assert [problem.key for problem in rig.models(calls_per_day=2).problems()] == ["model.capped"]
    rig.now += timedelta(days=1)
    assert ask(rig.models(calls_per_day=2)) == "ok"


@pytest.mark.parametrize("reply", [Status(429), Status(401), Raw("<html>"), "", "<think>and on", Stall()])
def test_a_failure_is_shown_and_retried_later(rig, reply):
    rig.server.script.append(reply)
    models = rig.models(timeout=0.2 if isinstance(reply, Stall) else 30)
    assert ask(models) is None
    assert not models.available("learn")
    assert [problem.key for problem in models.problems()] == ["model.failed"]
    rig.now += timedelta(minutes=1)
    assert ask(rig.models()) == "ok"
    assert models.problems() == []


def test_garbage_again_and_again_lengthens_the_pause(rig):
    models = rig.models()
    for _ in range(60):
        assert models.ask_for("learn", "", "", list[str], max_tokens=9) is None
        rig.now += timedelta(minutes=1)
    assert len(rig.server.requests) == 6


def test_others_work_while_the_model_is_waited_for(rig):
    rig.server.script.append(stall := Stall("late"))
    models = rig.models(timeout=20)

    def other():
        stall.reached.wait()
        with rig.thread_lock:
            stall.release.set()

    threading.Thread(target=other, daemon=True).start()
    with rig.thread_lock:
        assert ask(models) == "late"


class Verdict(Struct):
    score: int
    notes: list[str] = []


@pytest.mark.parametrize(
    ("answer", "shape", "value"),
    [
        ('Sure [see below]:\n```json\n{"score": "3"}\n```', Verdict, Verdict(3)),
        ('[1] then {"score": 3, "extra": 1}', Verdict, Verdict(3)),
        ('[{"score": 1, "notes": []}, {"sco', list[Verdict], None),
        ("Quota used up, retry later", Verdict, None),
        ("[" * 100_000, list[str], None),
    ],
    ids=range(5),
)
def test_decode(answer, shape, value):
    assert decode(answer, shape) == value
