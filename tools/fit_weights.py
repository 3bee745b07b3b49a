"""Fits the weights of the ranking's signals, and says how well they do on conversations left out of the fit.

    python tools/fit_weights.py DATA [--model FOLDER] [--ablate]

It prints `WEIGHTS` for `agentlife/search/signals.py`. A signal that the model in use does not give keeps its weight.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from conversations import Conversation, read_conversations

from agentlife.engine.engine import Engine
from agentlife.search.query import Query
from agentlife.search.signals import WEIGHTS
from agentlife.store.home import Home

FOLDS = 4
DEPTH = 4
"""The loss is about being among the first so many."""
SHRINKAGE = 3e-4
# Freshness only breaks ties. Fitted, it would learn where the data sets keep their evidence.
SIGNALS = [name for name in WEIGHTS if name != "fresh"]


@dataclass
class Case:
    data_set: str
    fold: int
    signals: np.ndarray
    """A line for each candidate."""
    is_evidence: np.ndarray
    evidence: int


def cases(conversation: Conversation, fold: int, model: str) -> list[Case]:
    found = []
    with conversation.agent(model) as agent:
        # The raw signals are no part of the public API, so the home is opened once more beneath it.
        space = Engine(Home(agent.home.root, agent.home.now)).space()
        space.refresh()
        index = space.view.index
        index.warm()
        for question in conversation.questions:
            ranking = index.ranking(Query(question["question"], conversation.now, kinds=frozenset({"turn"})))
            batch = next(ranking.batches(), None)
            rows, signals = (batch.rows, batch.signals) if batch else ([], {})
            table = np.array([signals.get(name, np.zeros(len(rows))) for name in SIGNALS]).T
            is_evidence = [ranking.table.record(row).imported_id in question["evidence"] for row in rows]
            found.append(
                Case(
                    conversation.data_set, fold, table, np.array(is_evidence, bool), len(question["evidence"])
                )
            )
    return found


def fit(cases: list[Case], used: np.ndarray) -> np.ndarray:
    """Newton's method on a logistic loss: each piece of evidence against all that is not evidence."""
    cases = [case for case in cases if 0 < case.is_evidence.sum() < len(case.is_evidence)]
    wrong = np.concatenate([case.signals[~case.is_evidence] for case in cases]) * used
    right = np.concatenate([case.signals[case.is_evidence] for case in cases]) * used
    sizes = np.array([(~case.is_evidence).sum() for case in cases])
    owners = np.repeat(np.arange(len(cases)), [case.is_evidence.sum() for case in cases])
    shares = np.array([1 / case.evidence / len(cases) for case in cases])[owners]
    weights, starts = np.zeros(len(SIGNALS)), sizes.cumsum() - sizes
    for _ in range(30):
        odds = np.exp(wrong @ weights)
        totals = np.add.reduceat(odds, starts)
        chances = odds / totals.repeat(sizes)
        usual = np.add.reduceat(wrong * chances[:, None], starts)
        missed = 1 / (1 + DEPTH * np.exp(right @ weights) / totals[owners])
        gaps, pull = usual[owners] - right, np.bincount(owners, shares * missed)
        curvature = wrong.T * (chances * pull.repeat(sizes)) @ wrong - usual.T * pull @ usual
        curvature += gaps.T * (shares * missed * (1 - missed)) @ gaps + SHRINKAGE * np.eye(len(SIGNALS))
        step = np.linalg.solve(curvature, (shares * missed) @ gaps + SHRINKAGE * weights)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return weights


def held_out(cases: list[Case], used: np.ndarray) -> str:
    found = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([case for case in cases if case.fold != fold], used)
        for case in (case for case in cases if case.fold == fold):
            ranked = case.is_evidence[np.argsort(-case.signals @ weights, kind="stable")]
            found[case.data_set].append([100 * ranked[:depth].sum() / case.evidence for depth in (5, 10)])
    return " | ".join("{:.1f} / {:.1f}".format(*np.mean(found[name], axis=0)) for name in sorted(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="off")
    parser.add_argument("--ablate", action="store_true", help="also leave out each signal in turn")
    options = parser.parse_args()
    conversations = read_conversations(options.data)
    every = [case for at, each in enumerate(conversations) for case in cases(each, at % FOLDS, options.model)]
    used = np.concatenate([case.signals for case in every]).any(axis=0)
    data_sets = sorted({case.data_set for case in every})
    print("| held-out recall@5 / recall@10 |", " | ".join(data_sets), "|")
    print("|---" * (len(data_sets) + 1) + "|")
    print("| all signals |", held_out(every, used), "|")
    for at in used.nonzero()[0] if options.ablate else ():
        print(f"| without {SIGNALS[at]} |", held_out(every, used & (np.arange(len(used)) != at)), "|")
    fitted = zip(SIGNALS, fit(every, used).round(1).tolist(), used, strict=True)
    print("\nWEIGHTS =", WEIGHTS | {name: weight for name, weight, is_used in fitted if is_used})


if __name__ == "__main__":
    main()
