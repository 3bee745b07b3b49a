"""Slash commands. DSH may send what they print to its provider, so none shows more than the model may see."""

from __future__ import annotations

from agentlife import Agent, AgentlifeError
from agentlife.hosting import also_gone, remembered_note, restore_hints


def run_command(agent: Agent, name: str, text: str, session: str, cwd: str | None) -> str:
    """Run one of the commands that `lang/<code>/dsh.toml` lists, and return what it prints."""
    language, conversation, text = agent.home.language, agent.conversation(session), text.strip()
    match name:
        case "given":
            between_tags = conversation.last_block(cwd=cwd).split("\n")[1:-1]
            return "\n".join(between_tags) or language.say("dsh.commands.nothing_given")
        case "private":
            conversation.go_private()
            return language.say("dsh.commands.private")
        case "remember" | "recall" | "forget" if not text:
            hint = language.get(f"dsh.plugin.commands.{name}.hint")
            raise AgentlifeError("dsh.commands.needs_text", name=name, hint=hint)
        case "remember":
            return remembered_note(language, agent.remember(text, "", cwd=cwd, session=session))
        case "recall":
            return agent.tools.call("recall", {"query": text}, session=session, cwd=cwd)
        case "forget":
            target = conversation.id_behind(text.strip("[]")) or text
            gone = agent.forget(target, cwd=cwd, session=session, wait=False)
            answer = language.say("dsh.commands.forgot", id=gone.id, also=also_gone(language, gone))
            return "\n".join([answer, *restore_hints(language, gone)])
    raise AgentlifeError("dsh.unknown_request", name=name)
