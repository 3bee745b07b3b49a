"""Slash commands. DSH may send what they print to its provider, so none shows more than the model may see."""

from __future__ import annotations

from agentlife import tools
from agentlife.agent import Agent
from agentlife.errors import AgentlifeError
from agentlife.memory.talk.off_record import COMMAND


def run_command(agent: Agent, name: str, text: str, session: str, cwd: str | None) -> str:
    language = agent.home.language
    if name not in language.get("dsh.plugin.commands"):
        raise AgentlifeError("dsh.unknown_request", name=name)
    if name == "given":
        between_tags = agent.last_block(session, cwd=cwd).split("\n")[1:-1]
        return "\n".join(between_tags) or language.say("dsh.commands.nothing_given")
    if name == "private":
        agent.off_record.hear(session, COMMAND, language)
        return language.say("dsh.commands.private")
    if not (text := text.strip()):
        hint = language.get(f"dsh.plugin.commands.{name}.hint")
        raise AgentlifeError("dsh.commands.needs_text", name=name, hint=hint)
    if name == "remember":
        return tools.remembered(agent, agent.remember(text, "", cwd=cwd, session=session))
    if name == "recall":
        return tools.call(agent, "recall", {"query": text}, session=session, cwd=cwd)
    target = agent.prompter.held(session, text.strip("[]")) or text
    gone = agent.forget(target, cwd=cwd, session=session, wait=False)
    answer = language.say("dsh.commands.forgot", id=gone.id, also=tools.also_gone(agent, gone))
    return "\n".join([answer, *tools.offered_back(agent, gone)])
