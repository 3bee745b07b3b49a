"""The worker's protocol, spoken without DSH."""

import json
import random
import subprocess
import sys

from support.dsh import local_file

from agentlife.hosting import find_home

METHODS = ["begin", "prompt", "confirm", "drain", "tool", "command", "http", "ping", "__init__", "", None, 7]
FIELDS = ["session", "cwd", "text", "name", "arguments", "method", "query", "body", "other"]
VALUES = [
    None,
    1,
    -1e308,
    True,
    [],
    {},
    {"route": "x"},
    "",
    "recall",
    "given",
    "\0",
    "../..",
    "你" * 5000,
    "\ud83d",
]


def converse(lines):
    done = subprocess.run(
        [sys.executable, "-m", "agentlife.hosts.dsh.worker"], input=b"\n".join(lines), capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def prompt(text):
    return json.dumps({"id": -1, "method": "prompt", "params": {"session": "last", "text": text}}).encode()


def test_nothing_that_is_sent_ends_or_confuses_it():
    chance, lines = random.Random(7), [b"", b"null", b"[" * 100_000, b"\xff"]
    for number in range(300):
        params = {name: chance.choice(VALUES) for name in chance.sample(FIELDS, chance.randint(0, 3))}
        line = json.dumps({"id": number, "method": chance.choice(METHODS), "params": params}).encode()
        cut = chance.randrange(len(line))
        lines.append(
            chance.choice([line, line, line, line[:cut], line[:cut] + chance.randbytes(2) + line[cut:]])
        )
    answers = [message for message in converse([*lines, prompt("hello")]) if "id" in message]
    assert len({answer["id"] for answer in answers}) == len(answers) > 50
    assert "<memory" in next(answer["result"] for answer in answers if answer["id"] == -1)


def test_a_damaged_repeated_or_foreign_event_does_not_hold_up_the_queue():
    exchange = {"type": "exchange", "session": "s", "message": "m", "time": "2026-11-03T12:00:00Z"}
    exchange |= {"user": "I moved to Suzhou.", "reply": "Noted!", "tools": []}
    foreign = exchange | {"message": "n", "user": "For another home.", "home": "elsewhere"}
    local_file("queue").mkdir(parents=True)
    for number, text in enumerate(["", *map(json.dumps, (foreign, exchange, exchange))]):
        (local_file("queue") / f"{number}.json").write_text(text)
    messages = converse([prompt("hello")])
    assert "Suzhou" in next(message["result"] for message in messages if "id" in message)
    assert "0.json" in str([message for message in messages if message.get("method") == "fault"])
    [log] = find_home().glob("log/2026-11-0*")
    assert log.read_text("utf-8").count("user:") == 1
    assert sorted(path.name for path in local_file("queue").iterdir()) == ["0.unreadable", "1.json"]
