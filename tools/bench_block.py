"""Measures what the model really gets: how much of the evidence, for how many characters.

    python tools/bench_block.py DATA [--model FOLDER] [--unrelated FILE]

Each question, and each unrelated message, follows a greeting in a conversation of its own. Evidence counts if
its whole text is in one of the two blocks. A long conversation has 50 turns, of which every third is a question.
"""

from __future__ import annotations

import argparse
import random
from collections import defaultdict
from itertools import count
from pathlib import Path
from statistics import mean

import held_out
from conversations import Conversation, read_conversations

from agentlife import Agent
from agentlife.hosting import one_line

LONG_CONVERSATIONS, TURNS = 3, 50
sessions = (f"s{number}" for number in count())


def blocks(agent: Agent, messages: list[str]) -> list[str]:
    session = next(sessions)
    return [agent.prompt(message, session=session).block for message in ["Hello!", *messages]]


def measure(
    agent: Agent, conversation: Conversation, unrelated: list[str], figures: dict[str, list[float]]
) -> None:
    texts = {turn["id"]: one_line(turn["text"]) for turn in conversation.turns}
    for question in conversation.questions:
        greeting, block = blocks(agent, [question["question"]])
        figures["evidence"].append(mean(texts[name] in greeting + block for name in question["evidence"]))
        figures["size"].append(len(block))
    figures["silent"] += [not blocks(agent, [message])[1] for message in unrelated]
    evidence = {question["question"]: question["evidence"] for question in conversation.questions}
    rng, questions = random.Random(0), list(evidence)
    for _ in range(LONG_CONVERSATIONS if len(questions) >= TURNS else 0):
        messages = [rng.choice(unrelated if turn % 3 else questions) for turn in range(TURNS)]
        sent = blocks(agent, messages)
        figures["long"].append(sum(map(len, sent)))
        figures["in long"] += [
            mean(texts[name] in "".join(sent[: turn + 2]) for name in evidence[messages[turn]])
            for turn in range(0, TURNS, 3)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="off")
    parser.add_argument("--unrelated", type=Path, default=Path(__file__).with_name("unrelated.txt"))
    parser.add_argument("--held-out", type=Path, help="use the weights in this file, from the fitting tools")
    options = parser.parse_args()
    unrelated = options.unrelated.read_text("utf-8").splitlines()
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for conversation in read_conversations(options.data):
        held_out.use(options.held_out, conversation.data_set)
        with conversation.agent(options.model) as agent:
            measure(agent, conversation, unrelated, results[conversation.data_set])
    print(
        "| | evidence sent | a question's block | unrelated messages that add nothing | 50 turns, mean / most |"
        " evidence in those |"
    )
    print("|---" * 6 + "|")
    for name, figures in results.items():
        long = "|"
        if sizes := figures["long"]:
            long = f"{mean(sizes):,.0f} / {max(sizes):,} | {mean(figures['in long']):.1%}"
        evidence, size, silent = (mean(figures[key]) for key in ("evidence", "size", "silent"))
        print(f"| {name} | {evidence:.1%} | {size:.0f} characters | {silent:.1%} | {long} |")


if __name__ == "__main__":
    main()
