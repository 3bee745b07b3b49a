"""What a user can still get out of an agent, and what its files hold."""


def everything_shown(agent, word):
    return str([agent.prompt(word).block, agent.recall(word, 50), agent.memories(), agent.profile()]).lower()


def is_found(agent, text, **where):
    return text in [hit.text for hit in agent.recall(text, 50, **where)]


def on_disk(word, *folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in found if word.lower().encode() in path.read_bytes().lower()]


def say(agent, clock, *exchanges, **where):
    """A minute apart. After a | comes the reply."""
    for exchange in exchanges:
        agent.observe(*exchange.split("|"), **where)
        clock.advance(minutes=1)


def remember_by_tool(agent, text, scope="inbox"):
    """Have the model remember a text in the conversation "s", and return the memory."""
    agent.tools.call("remember", {"text": text, "scope": scope}, session="s")
    (memory,) = (memory for memory in agent.memories() if memory.text == text)
    return memory
