"""Reminders that go to a chat group's bot."""

import json

import pytest
from support.site import chat_bot, reply

TOKEN = "5d1e0c7a-77aa-4b0e"
PATHS = {
    "feishu": f"/open-apis/bot/v2/hook/{TOKEN}",
    "dingtalk": f"/robot/send?access_token={TOKEN}",
    "wecom": f"/cgi-bin/webhook/send?key={TOKEN}",
    "slack": "/services/T012AB/B034CD/5d1e0c7a77aa",
    "discord": f"/api/webhooks/1234567890/{TOKEN}",
    "own": "/hook",
}
BOTS = ["feishu", "dingtalk", "wecom"]
MENTIONS = 'Tea <at user_id="all">all</at> <@all> <!channel> @everyone, if 1 < 2'


@pytest.fixture
def remind(start, call, clock, site, monkeypatch):
    """Let a reminder fall due, with this service's webhook answering so. Give its line in the outbox."""

    def send(service, answer, text="Tea", name=""):
        site.routes[PATHS[service].partition("?")[0]] = answer
        monkeypatch.setenv("MY_HOOK", site.url + PATHS[service])
        agent = start({"reminders": {"enabled": True}, "notify": {"desktop": False, "webhook": "$MY_HOOK"}})
        if name:
            agent.set("persona.agent_name", name)
        call(agent, "schedule", action="create", when="in 5 minutes", text=text)
        clock.advance(minutes=5)
        agent.tick()
        return agent.reminders.deliveries()[0]

    return send


@pytest.mark.parametrize("service", BOTS)
def test_a_bot_shows_the_text_and_mentions_nobody(remind, service):
    assert remind(service, chat_bot(service, shown := []), MENTIONS).state == "sent"
    assert shown[0].startswith("agentlife: Reminder for") and "Tea" in shown[0] and "1 < 2" in shown[0]
    assert "<at" not in shown[0] and "<@" not in shown[0]


@pytest.mark.parametrize("service", BOTS)
def test_a_long_message_is_cut_to_fit(remind, service):
    assert remind(service, chat_bot(service, shown := []), name="茶<a" * 4000).state == "sent"
    assert shown[0].endswith("…")


@pytest.mark.parametrize(
    ("service", "code"), [("feishu", "19024"), ("dingtalk", "310000"), ("wecom", "93000")]
)
def test_an_error_sent_with_status_200_is_a_failure(remind, service, code):
    delivery = remind(service, chat_bot(service, [], keyword="alarm"))
    assert delivery.state == "failed" and code in delivery.cause


@pytest.mark.parametrize("service", BOTS)
def test_a_token_that_the_service_quotes_is_not_kept(remind, service, home, own_machine):
    answer = reply({"code": 1, "errcode": 1, "msg": f"bad {TOKEN}", "errmsg": f"bad {TOKEN}"})
    assert "bad …" in remind(service, answer).cause
    files = [file for folder in (home, own_machine) for file in folder.rglob("*") if file.is_file()]
    assert not any(TOKEN.encode() in file.read_bytes() for file in files)


def test_an_answer_that_is_not_the_bots_is_uncertain(remind):
    assert remind("wecom", reply("<html>Sign in to the network</html>")).state == "uncertain"


def test_slack_and_discord_mention_nobody(remind, site):
    assert remind("slack", reply("ok"), MENTIONS).state == "sent"
    assert remind("discord", reply("", 204), MENTIONS).state == "sent"
    slack, discord = (json.loads(request.body) for request in site.requests)
    assert "&lt;!channel&gt;" in slack["text"] and "<" not in slack["text"]
    assert "Tea" in discord["content"] and discord["allowed_mentions"] == {"parse": []}


def test_any_other_address_gets_the_documented_body_and_may_answer_as_it_likes(remind, site):
    assert remind("own", reply({"code": 200}), MENTIONS).state == "sent"
    body = json.loads(site.requests[0].body)
    assert set(body) == {"id", "kind", "time", "title", "text"} and body["text"].endswith(MENTIONS)
