"""Opening a new conversation about one event of the agent's day."""

from __future__ import annotations

from agentlife.errors import AgentlifeError
from agentlife.features.days.life_line import evidence
from agentlife.features.shared.actions import Actions
from agentlife.text.strings import clip, one_line

_RECORD_LENGTH = 600


def open_detail(actions: Actions, event_id: str, project: str) -> str:
    """Have the host open a conversation that starts with the event and what it rests on, and say which."""
    view, home = actions.view, actions.home
    say = home.language.say
    event = view.get(event_id.strip("[] "))
    is_real = event and event.time and event.kind != "dream" and view.status(event) == "current"
    open_conversation = home.host.open_conversation
    if not (open_conversation and event and is_real):
        raise AgentlifeError("life.no_event", id=event_id[:40])
    lines = (
        say("reading.from_web", text=one_line(r.text))
        if r.kind == "reading"
        else clip(r.text, _RECORD_LENGTH)
        for r in [event, *view.current(evidence(view, event))]
    )
    text = say("life.detail", time=event.time[:16].replace("T", " "), text=home.mask("\n".join(lines)).text)
    quota = home.settings.life.hands.conversations_per_day
    attempt = actions.log_within_quota(
        "open", quota, say("life.did.open"), sources=[event.id], project=project
    )
    with actions.waiting_for(attempt):
        return say("life.opened", id=open_conversation(text))
