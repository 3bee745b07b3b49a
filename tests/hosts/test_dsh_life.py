"""What the worker asks of real DSH: its model, its search, and turns that nobody typed."""

import json
import re
from datetime import UTC, datetime, timedelta, timezone

import msgspec
import pytest
from support.dsh import DshModel, Sandbox, SdkDsh, WebDsh
from support.mock_model import SEARCH_HIT, Status, Stopped, ToolCall

from agentlife.hosting import Answer, WebResult

CONFIG = "language: en\nlife: {reminders: {enabled: true}, notify: {desktop: false}}\n"
# A zone in which it is about noon, so that no test meets midnight or the night hours.
HOURS_EAST = 12 - datetime.now(UTC).hour
FAILURES = {
    "over quota": Status(402, "Quota used up"),
    "too often": Status(429, "Slow down", {"retry-after": "900"}),
    **{end: Stopped("Half a", end) for end in ("length", "insufficient_system_resource", "content_filter")},
}


def now():
    return datetime.now(timezone(timedelta(hours=HOURS_EAST)))


def cite(request):
    if request.text in FAILURES:
        return FAILURES[request.text]
    found = re.search(r"\[(\w{12})\]", request.text)
    return f"We talked about the kiln, and it was a good day. [{found[1]}]" if found else "ok"


def prepared(root, model, **options):
    box = Sandbox(root, model, **options)
    box.env["TZ"] = f"LOCAL{-HOURS_EAST:+}"
    box.agentlife("install")
    box.write("config.yaml", CONFIG)
    box.write("AGENT.md", "You are Mira.\n")
    return box


@pytest.fixture(scope="module")
def dsh(release, tmp_path_factory):
    with DshModel() as model:
        model.background = cite
        box = prepared(tmp_path_factory.mktemp("user"), model, dsh=release)
        said = {"id": "1", "time": str(now() - timedelta(1)), "speaker": "user", "text": "I fired the kiln."}
        (box.root / "chat.jsonl").write_text(json.dumps(said))
        box.agentlife("import", "chat", box.root / "chat.jsonl")
        with SdkDsh(box) as running:
            yield running
        assert box.faults() == []


def answer(dsh, tool, session="tools", **arguments):
    text = dsh.say("go on", session, [ToolCall(tool, arguments)]).texts[-1]
    assert not text.startswith("Error"), text
    return text


def make_due(box):
    """Bring the reminders forward to now, as their user could in an editor."""
    box.write("reminders.md", box.read("reminders.md").replace("2099-01-01 09:00", f"{now():%Y-%m-%d %H:%M}"))


def test_yesterdays_diary_is_written_by_the_model_of_dsh_after_a_start(dsh):
    diary = f"diary/{(now() - timedelta(1)).date()}.md"
    assert "We talked about the kiln" in dsh.wait_for(lambda: dsh.box.read(diary), "the diary")
    call = next(r for r in dsh.box.model.requests if "You are Mira." in r.system and not r.tools)
    assert "I fired the kiln." in call.text
    assert call.body["thinking"] == {"type": "disabled"}
    assert call.body["max_tokens"] < 10_000


def service(dsh, name, **params):
    module = json.dumps((dsh.box.plugin / "services.mjs").as_uri())
    return dsh.js(f"return (await import({module})).services(ctx, 0).{name}({json.dumps(params)})")


def test_search_answers(dsh):
    found = service(dsh, "search", query="oolong")
    assert msgspec.convert(found, list[WebResult]) == [WebResult(**SEARCH_HIT)]
    assert "oolong" in dsh.box.model.searches[0].text


def test_a_failed_model_call_says_why_what_it_cost_and_how_long_to_wait(dsh):
    def ask(text, **more):
        return msgspec.convert(service(dsh, "complete", system="s", text=text, max_tokens=9, **more), Answer)

    assert "Quota used up" in ask("over quota").failure
    assert ask("too often").retry_after == 900
    assert ask("length") == Answer("Half a", 15, "length")
    for end in ("insufficient_system_resource", "content_filter"):
        assert end in ask(end).failure and ask(end).tokens > 0
    assert ask("hello", model="a-newer-one") == Answer("ok", 15)
    assert dsh.box.model.requests[-1].body["thinking"] == {"type": "disabled"}


def test_the_tools_of_the_inner_life_and_the_days(dsh):
    answer(dsh, "feel", note="glad about the glaze")
    assert "glad about the glaze" in answer(dsh, "how_i_feel")
    answer(dsh, "goal", action="add", text="Ask how the glaze turned out")
    assert "Ask how the glaze turned out" in answer(dsh, "goal", action="list")
    assert "awake" in answer(dsh, "life_status", tick=True)
    assert str(now().date()) in answer(dsh, "life_days")
    answer(dsh, "note_write", title="Glazes", text="Celadon needs a reducing fire.")
    assert "Celadon" in dsh.box.read("notes/*")


def test_an_event_opens_a_conversation_of_its_own(dsh):
    dsh.say("The celadon bowl cracked.", "event")
    event = dsh.wait_for(lambda: re.search(r"bowl cracked\. <!-- t:(\w+)", dsh.box.read("log/*")), "the log")[
        1
    ]
    opened = re.search(r"[\w-]{36}", answer(dsh, "life_open_detail", id=event))[0]
    [request] = dsh.wait_for(lambda: dsh.box.model.steps(opened), "its first turn")
    assert "The celadon bowl cracked." in request.text
    assert "You are Mira." in request.system


def test_a_reminder_wakes_its_conversation_and_is_not_logged_as_the_user(dsh):
    answer(dsh, "schedule", "woken", action="create", when="2099-01-01 09:00", text="Unload the kiln")
    make_due(dsh.box)
    dsh.say("meanwhile, elsewhere", "other")
    dsh.wait_for(lambda: dsh.events("turn/end", "woken")[1:], "the reminder's turn")
    assert "Unload the kiln" in dsh.box.model.steps("woken")[-1].texts[-1]
    answer(dsh, "life_status", "woken", tick=True)
    assert len(dsh.events("turn/end", "woken")) == 3
    assert not re.search("user: .*Unload", dsh.box.read("log/*"))


def test_mood_and_goals_cost_under_forty_characters_a_turn(dsh):
    talk = [
        "I have an exam next Friday.",
        "I'm so happy today!",
        "I feel awful and sad.",
        "thanks",
        "and then?",
    ]
    for turn in range(50):
        request = dsh.say(talk[turn // 10], "fifty")
    blocks = "\n".join(text for text in request.texts if text.startswith("<memory"))
    inner = re.findall(
        r"^(?:You and the user|For now|On your mind.*(?:\n(?!<|.*:$).*)*).*", blocks, re.MULTILINE
    )
    assert 0 < len("\n".join(inner)) < 40 * 50


def test_a_reminder_for_a_closed_conversation_is_not_left_in_doubt_when_dsh_closes(tmp_path):
    with DshModel() as model:
        box = prepared(tmp_path, model)
        stamp = f"<!-- m:0123456789ab {now():%Y-%m-%d} s:closed -->"
        box.write("reminders.md", f"- [ ] {now():%Y-%m-%d %H:%M} — Water the ferns {stamp}\n")
        with SdkDsh(box) as dsh:
            dsh.wait_for(
                lambda: any("uncertain" in path.read_text() for path in tmp_path.rglob("outbox.json")), "it"
            )
            dsh.js("")  # By now the plugin has the request.
        [delivery] = json.loads(box.agentlife("days", "--outbox", "--json").stdout)
        assert delivery["state"] == "failed"  # There is no other channel, so the next block will mention it.


def test_a_reminder_wakes_a_stored_conversation_once_across_restarts(tmp_path):
    def woken():
        history = model.steps(session)[-1].texts
        return [
            text
            for text in history
            if re.search("Reminder for .*Water the ferns", text) and "<memory" not in text
        ]

    def say(dsh, text):
        message = {
            "id": text,
            "role": "user",
            "content": [{"type": "text", "text": text}],
            "source": {"kind": "user"},
        }
        dsh.js(f"""const {{ agent: resumed }} = await ctx.get('sessionController').resolveAgent('{session}')
            resumed.followup({json.dumps(message)}); await resumed.whenIdle()""")

    with DshModel() as model:
        box = prepared(tmp_path, model)
        with WebDsh(box) as dsh:
            create = f"ctx.get('sessionController').create({{ cwd: {json.dumps(str(box.workspace))} }})"
            session = dsh.js(f"return (await {create}).sessionId")
            reminder = {"action": "create", "when": "2099-01-01 09:00", "text": "Water the ferns"}
            model.replies[session].append(ToolCall("schedule", reminder))
            say(dsh, "remind me")
        make_due(box)
        box.write("AGENT.md", "You are Nova.\n")
        with WebDsh(box) as dsh:
            dsh.wait_for(woken, "the reminder")
        with WebDsh(box) as dsh:
            model.replies[session].append(ToolCall("life_status", {"tick": True}))
            say(dsh, "anything due?")
        assert len(woken()) == 1
        # The system prompt has stayed as it was through both restarts, and the edit came once, in a block.
        last = model.steps(session)[-1]
        assert last.system == model.steps(session)[0].system
        assert [text.startswith("<memory") for text in last.texts if "You are Nova." in text] == [True]
        assert box.faults() == []
