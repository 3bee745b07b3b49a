"""Slash commands. DSH may send what they print to its provider, so none shows more than the model may see."""

from __future__ import annotations

from agentlife import Agent, AgentlifeError
from agentlife.hosting import also_gone, offered_back, remembered_note


def run_command(agent: Agent, name: str, text: str, session: str, cwd: str | None) -> str:
    language = agent.home.language
    if name not in language.get("dsh.plugin.commands"):
        raise AgentlifeError("dsh.unknown_request", name=name)
    if name == "given":
        between_tags = agent.conversation(session).last_block(cwd=cwd).split("\n")[1:-1]
        return "\n".join(between_tags) or language.say("dsh.commands.nothing_given")
    if name == "private":
        agent.conversation(session).go_private()
        return language.say("dsh.commands.private")
    if not (text := text.strip()):
        hint = language.get(f"dsh.plugin.commands.{name}.hint")
        raise AgentlifeError("dsh.commands.needs_text", name=name, hint=hint)
    if name == "remember":
        return remembered_note(language, agent.remember(text, "", cwd=cwd, session=session))
    if name == "recall":
        return agent.tools.call("recall", {"query": text}, session=session, cwd=cwd)
    target = agent.conversation(session).id_behind(text.strip("[]")) or text
    gone = agent.forget(target, cwd=cwd, session=session, wait=False)
    answer = language.say("dsh.commands.forgot", id=gone.id, also=also_gone(language, gone))
    return "\n".join([answer, *offered_back(language, gone)])
