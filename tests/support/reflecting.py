"""Conversations that a stand-in for the model then reflects on, with answers that a test gives."""

import json
import re

SUMMARY = {"op": "summary", "text": "Small talk."}


def is_reflection(request):
    return '"op": "add"' in request.system


def usual_answer(request):
    """Find nothing in a conversation, and give each line one cue."""
    if is_reflection(request):
        return json.dumps([SUMMARY])
    return json.dumps({line.split()[0]: ["zzz"] for line in request.text.splitlines()})


def op(name, quote, text="", *, of=(), **fields):
    """Make an operation. `of` has some words of each memory or follow-up that it is to name."""
    return {"op": name, "quote": quote, "text": text, "of": [of] if isinstance(of, str) else of, **fields}


def answering(*operations):
    def answer(request):
        def id_of(words):
            return re.search(rf"(?m)^([0-9a-f]{{6}}) .*{re.escape(words)}", request.text)[1]

        named = [{"ids": list(map(id_of, one.get("of", ()))), **one} for one in operations]
        return json.dumps([*named, SUMMARY], ensure_ascii=False)

    return answer


class Talk:
    def __init__(self, agent, model, clock):
        self.agent, self.model, self.clock, self.count = agent, model, clock, 0

    def __call__(self, messages, *operations, reply="I see.", cwd=None, steps=(), answer=None):
        """Hold a conversation, let it go quiet, and return the request in which the model read it."""
        self.count += 1
        for message in [messages] if isinstance(messages, str) else messages:
            self.clock.advance(minutes=1)
            self.agent.observe(message, reply, session=f"talk {self.count}", cwd=cwd, steps=steps)
        self.model.script.append(answer or answering(*operations))
        self.clock.advance(minutes=11)
        self.agent.tick()
        return self.requests[-1]

    @property
    def requests(self):
        return list(filter(is_reflection, self.model.requests))

    @property
    def texts(self):
        return sorted(memory.text for memory in self.agent.memories(all_projects=True))

    def later(self, message, **options):
        """Return the block for a message that follows a greeting in a new conversation, with the greeting's."""
        self.count += 1
        prompts = (
            self.agent.prompt(said, session=f"later {self.count}", **options) for said in ("hi", message)
        )
        return "\n".join(prompt.block for prompt in prompts)
