"""Measures recall through `import chat` and the public Agent, beside its peers.

    python tools/bench_recall.py DATA [--model FOLDER] [--encoder NAME] [--plot docs/recall.png]

Recall@k is the share of a question's evidence turns among the first k results, averaged over a set's
questions. Peers search "speaker: text". `conversations.py` describes the data folder.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import held_out
from conversations import Conversation, read_conversations, share_found
from peers import peers

Results = dict[str, dict[str, dict[int, list[float]]]]
DEPTHS = (5, 10)


def answers(
    conversation: Conversation, model: Path | None, encoder: str | None
) -> Iterator[tuple[str, list[list[str | None]]]]:
    """Each method, with the turn ids that it returns for each question."""
    questions = [question["question"] for question in conversation.questions]
    lines = [f"{turn['speaker']}: {turn['text']}" for turn in conversation.turns]
    for name, build in peers(model).items():
        search = build(lines)
        yield name, [[conversation.turns[at]["id"] for at in search(q, max(DEPTHS))] for q in questions]
    for name, embeddings in (("embeddings off", "off"), ("model2vec", model), ("sentence encoder", encoder)):
        if embeddings:
            with conversation.agent(str(embeddings)) as agent:
                found = [[hit.source_id for hit in agent.recall(q, max(DEPTHS))] for q in questions]
            yield f"agentlife, {name}", found


def plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    data_sets = list(next(iter(results.values())))
    figure = Figure(figsize=(11, 0.34 * len(results) + 1.1), layout="constrained")
    panels = figure.subplots(1, len(data_sets), sharey=True, squeeze=False)[0]
    colours = ["#1f6feb" if name.startswith("agentlife") else "#b0b7c0" for name in results]
    for panel, data_set in zip(panels, data_sets, strict=True):
        values = [100 * mean(result[data_set][10]) for result in results.values()]
        panel.bar_label(panel.barh(list(results), values, color=colours), fmt="%.1f", padding=3)
        panel.set(title=data_set, xlim=(0, 115), xticks=(0, 50, 100), xlabel="recall@10, %")
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="the folder of a model2vec model")
    parser.add_argument("--encoder", help="a sentence encoder; needs the extra, and some minutes")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--held-out", type=Path, help="use the weights in this file, from the fitting tools")
    options = parser.parse_args()
    results: Results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for conversation in read_conversations(options.data):
        held_out.use(options.held_out, conversation.data_set)
        for name, found in answers(conversation, options.model, options.encoder):
            for question, ids in zip(conversation.questions, found, strict=True):
                for depth in DEPTHS:
                    results[name][conversation.data_set][depth].append(
                        share_found(question["evidence"], ids[:depth])
                    )
    data_sets = list(next(iter(results.values())))
    print("| recall@5 / recall@10 |", " | ".join(data_sets), "|")
    print("|---" * (len(data_sets) + 1) + "|")
    for name, result in results.items():
        cells = (" / ".join(f"{100 * mean(shares):.1f}" for shares in result[s].values()) for s in data_sets)
        print(f"| {name} |", " | ".join(cells), "|")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
