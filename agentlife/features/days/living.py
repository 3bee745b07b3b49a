"""One step of the agent's own day."""

from __future__ import annotations

from agentlife.features.days.body import body_of
from agentlife.features.days.initiative import Initiative
from agentlife.features.days.pastimes import pass_time
from agentlife.features.feature import FeatureContext
from agentlife.features.shared.holidays import Holidays


def live(context: FeatureContext, *, forced: bool = False) -> list[str]:
    """Speak first and take up a pastime if it is time to, and say what was done.

    `forced` is for the agent's own request in a conversation. It waives the quiet, and nothing is announced.
    """
    context.rhythm.beat()
    settings, initiative, done = context.home.settings.life, Initiative(context), []
    if initiative.is_enabled:
        if not forced:
            initiative.tick()
        done += context.outbox.send_pending()
    if settings.holidays:
        Holidays(context.home).tick()
    if body := body_of(context.store):
        body.save()
    actions = pass_time(context, forced=forced)
    done += [action.text for action in actions]
    if actions and settings.notify.enabled and not forced:
        done += initiative.announce(actions)
    return done
