"""The model client on an endpoint, against stand-ins that answer as the real servers are said to."""

import json
import time
from email.utils import formatdate

import pytest
from support.mock_model import (
    MockModel,
    Raw,
    Stall,
    Status,
    Stopped,
    as_dashscope,
    as_deepseek,
    as_ollama,
    as_openai,
    as_strict_server,
    as_vllm,
)

from agentlife.llm.models import Models
from agentlife.store.home import Home


@pytest.fixture
def server(write):
    with MockModel() as running:
        running.choose = lambda **model: write(
            "config.yaml", json.dumps({"language": "en", "model": {"url": running.url, "name": "m"} | model})
        )
        running.choose()
        yield running


@pytest.fixture
def ask(home, clock):
    """Each call opens the home anew, as another process would."""

    def call(job="summary"):
        return Models(Home(home, clock)).ask(job, "system", "hello", max_tokens=100)

    return call


@pytest.fixture
def status(cli):
    return lambda: json.loads(cli("status", "--json").stdout)["model"]


@pytest.mark.parametrize(
    ("name", "answers", "refusals"),
    [
        ("deepseek-flash", as_deepseek("fine"), 1),
        ("deepseek-r1:8b", as_ollama("fine"), 0),
        ("gpt-5.2", as_openai("fine"), 0),
        ("o4-mini", as_openai("fine", efforts=("low", "medium", "high")), 1),
        ("my-deployment", as_openai("fine"), 4),
        ("qwen3-32b", as_dashscope("fine"), 0),
        ("Qwen/Qwen3-8B", as_vllm("fine"), 1),
        ("plain", as_strict_server("fine"), 5),
    ],
)
def test_each_server_answers_without_thinking_and_is_not_tried_out_twice(
    server, ask, status, name, answers, refusals
):
    server.choose(name=name)
    server.default = answers
    assert [ask(), ask()] == ["fine", "fine"]
    assert len(server.requests) == refusals + 2 and status()["calls_today"] == 2


def test_a_model_that_thinks_anyway_gets_more_tokens_and_all_of_them_count(server, ask, status):
    server.default = as_vllm("fine", always_thinks=True)
    assert [ask(), ask()] == ["fine", "fine"]
    assert [request.body["max_tokens"] for request in server.requests] == [100, 100, 4100, 4100]
    assert status()["tokens_today"] == 45


@pytest.mark.parametrize("said", ["", "<think>Is"])
def test_a_model_that_never_stops_thinking_is_asked_only_once_more(server, ask, said):
    server.default = Stopped(said, "length")
    assert ask() is None and len(server.requests) == 2


def test_a_request_that_is_refused_in_every_form_fails_with_the_servers_words(server, ask, status):
    server.default = Status(400, "Model Not Exist")
    assert ask() is None
    assert "Model Not Exist" in status()["failures"]["summary"]["cause"]


@pytest.mark.parametrize(
    "said", ["<think>Is vegan?</think>fine", "Is vegan?</think>\nfine", "<THOUGHT>Is vegan?</THOUGHT>fine"]
)
def test_thinking_inside_the_text_is_dropped(server, ask, said):
    server.default = said
    assert ask() == "fine"


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (Stopped("Half a", "length"), "cut off"),
        *(
            (Stopped("Half a", end), end)
            for end in ("insufficient_system_resource", "content_filter", "aborted")
        ),
        (Raw('{"error": {"message": "Upstream fell over"}, "usage": {"total_tokens": 15}}'), "fell over"),
    ],
)
def test_an_unfinished_reply_is_a_failure_whose_tokens_count(server, ask, status, reply, named):
    server.default = reply
    assert ask() is None
    assert named in status()["failures"]["summary"]["cause"] and status()["tokens_today"] == 15


def test_the_tokens_of_a_late_reply_count(server, ask, status):
    server.choose(timeout=0.5)
    server.default = stall = Stall()
    assert ask() is None
    stall.release.set()
    deadline = time.monotonic() + 20
    while not status()["tokens_today"] and time.monotonic() < deadline:
        time.sleep(0.02)
    assert status()["tokens_today"] == 15


@pytest.mark.parametrize("written", [str, lambda seconds: formatdate(time.time() + seconds, usegmt=True)])
def test_retry_after_pauses_every_job_even_past_midnight(server, ask, clock, written):
    server.script.append(Status(429, headers={"Retry-After": written(12 * 3600)}))
    assert ask() is None
    clock.advance(hours=11, minutes=55)
    assert [ask(), ask("diary")] == [None, None] and len(server.requests) == 1
    clock.advance(minutes=6)
    assert [ask(), ask("diary")] == ["ok", "ok"]


def test_another_endpoint_need_not_wait(server, ask):
    server.script.append(Status(503, headers={"Retry-After": "3600"}))
    assert ask() is None
    server.choose(url=f"{server.url}/other")
    assert ask() == "ok"


@pytest.mark.parametrize("header", ["soon", "-5", "nan", "1e999", "Fri, 31 Dec 99999999999 23:59:59 GMT"])
def test_no_retry_after_pauses_for_longer_than_a_day(server, ask, clock, header):
    server.script.append(Status(429, headers={"Retry-After": header}))
    assert ask() is None
    clock.advance(days=1)
    assert ask() == "ok"
