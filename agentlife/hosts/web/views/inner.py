"""What is on the agent's mind, and its diary."""

from __future__ import annotations

from agentlife.hosts.web.render import link
from agentlife.hosts.web.visit import Context, Done, Visit


def goals(visit: Visit) -> Context:
    agent, cwd, closed = visit.agent, visit.cwd, bool(visit["closed"])
    listed = agent.goals.list(closed=closed, all_projects=True, cwd=cwd)
    return {
        "paged": visit.paged([goal for goal in reversed(listed) if goal.done] if closed else listed),
        "drives": agent.mood.drives(cwd=cwd),
        "reminders": [reminder for reminder in agent.reminders.list(cwd=cwd) if not reminder.done][:20],
        "undelivered": [
            sent for sent in agent.reminders.deliveries(cwd=cwd) if sent.state in ("uncertain", "failed")
        ][:20],
    }


def diary(visit: Visit) -> Context:
    book, cwd, is_private = visit.agent.diary, visit.cwd, bool(visit["private"])
    paged = visit.paged(book.days(private=is_private, cwd=cwd), 7)
    return {
        "paged": paged,
        "entries": [(day, book.entry(day, private=is_private, cwd=cwd)) for day in paged.items],
        "dreams": book.dreams(cwd=cwd),
    }


def add_goal(visit: Visit) -> Done:
    visit.agent.goals.add(visit["text"], everywhere=True, cwd=visit.cwd)
    return Done(visit.say("saved"))


def close_goal(visit: Visit) -> Done:
    visit.agent.goals.close(visit["id"], cwd=visit.cwd)
    return Done(visit.say("goals.closed"))


def let_go(visit: Visit) -> Done:
    visit.agent.goals.let_go(visit["id"], cwd=visit.cwd)
    return Done(visit.say("goals.gone"))


def reset_mood(visit: Visit) -> Done:
    visit.agent.mood.reset(cwd=visit.cwd)
    return Done(visit.say("home.was_reset"))


def write_diary(visit: Visit) -> Done:
    wrote = visit.agent.diary.write(visit.agent.diary.unwritten_day(cwd=visit.cwd), cwd=visit.cwd)
    return Done(visit.say("diary.written" if wrote else "diary.nothing"), go=link("diary"))
