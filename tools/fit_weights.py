"""Fits the weights of the ranking's signals, and says how well they do on each set when it is left out of the fit.

    python tools/fit_weights.py DATA HOMES ... [--model FOLDER] [--ablate] [--held-out FILE]

It prints `WEIGHTS` for `agentlife/search/signals.py`. A signal that the model in use does not give keeps its weight.
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain

import held_out
import numpy as np
from labelled import LabelledHome, Probe, add_arguments, labelled_homes

from agentlife.search.query import Query
from agentlife.search.signals import WEIGHTS

DEPTH = 4
"""The loss is about being among the first so many."""
SHRINKAGE = 3e-4
SIZE_COUNTS = 0.6
"""A set weighs as its number of probes to this power."""
# Freshness only breaks ties. Fitted, it would learn where the data sets keep their evidence.
SIGNALS = [name for name in WEIGHTS if name != "fresh"]


@dataclass
class Case:
    data_set: str
    column: str
    signals: np.ndarray
    """A line for each candidate."""
    needs: np.ndarray
    """The need that each candidate meets, or -1."""
    count: int


def case(home: LabelledHome, probe: Probe) -> Case:
    text = "\n".join([*chain(*probe.before), probe.message])
    kinds = frozenset({"turn", "memory", "instruction"})
    ranking = home.view.index.ranking(Query(text, home.view.home.now(), kinds=kinds))
    batch = next(ranking.batches(), None)
    rows, signals = (batch.rows, batch.signals) if batch else ([], {})
    table = np.array([signals.get(name, np.zeros(len(rows))) for name in SIGNALS]).T
    needs = np.array([probe.need_met_by(ranking.table.record(row)) for row in rows], int)
    return Case(home.data_set, home.column, table, needs, len(probe.needs) or 1)


def fit(cases: list[Case], used: np.ndarray) -> np.ndarray:
    """Newton's method on a logistic loss: each right line against all that are not."""
    cases = [case for case in cases if 0 < (case.needs >= 0).sum() < len(case.needs)]
    wrong = np.concatenate([case.signals[case.needs < 0] for case in cases]) * used
    right = np.concatenate([case.signals[case.needs >= 0] for case in cases]) * used
    sizes = np.array([(case.needs < 0).sum() for case in cases])
    rights = np.array([(case.needs >= 0).sum() for case in cases])
    owners = np.repeat(np.arange(len(cases)), rights)
    set_sizes = Counter(case.data_set for case in cases)
    shares = np.array([set_sizes[case.data_set] ** (SIZE_COUNTS - 1) for case in cases])
    shares = (shares / shares.sum() / rights)[owners]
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


def fit_without_each(cases: list[Case], used: np.ndarray) -> dict[str, np.ndarray]:
    data_sets = dict.fromkeys(case.data_set for case in cases)
    return {name: fit([case for case in cases if case.data_set != name], used) for name in data_sets}


def recalls(cases: list[Case], by_set: dict[str, np.ndarray]) -> str:
    found = defaultdict(list)
    for case in cases:
        ranked = case.needs[np.argsort(-case.signals @ by_set[case.data_set], kind="stable")]
        found[case.column].append([100 * len(set(ranked[:depth]) - {-1}) / case.count for depth in (3, 10)])
    means = [np.mean(shares, axis=0) for shares in found.values()]
    return " | ".join("{:.1f} / {:.1f}".format(*pair) for pair in (*means, np.mean(means, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_arguments(parser)
    options = parser.parse_args()
    cases = [case(home, probe) for home in labelled_homes(options) for probe in home.probes]
    used = np.concatenate([case.signals for case in cases]).any(axis=0)

    def named(weights: np.ndarray) -> dict[str, float]:
        return WEIGHTS | {SIGNALS[at]: round(float(weights[at]), 1) for at in used.nonzero()[0]}

    weights, by_set = fit(cases, used), fit_without_each(cases, used)
    columns = dict.fromkeys(case.column for case in cases)
    print("| recall@3 / recall@10 |", " | ".join(columns), "| mean |")
    print("|---" * (len(columns) + 2) + "|")
    print("| fitted on all |", recalls(cases, dict.fromkeys(by_set, weights)), "|")
    print("| fitted on the others |", recalls(cases, by_set), "|")
    for at in used.nonzero()[0] if options.ablate else ():
        fewer = fit_without_each(cases, used & (np.arange(len(used)) != at))
        print(f"| and without {SIGNALS[at]} |", recalls(cases, fewer), "|")
    print("\nWEIGHTS =", named(weights))
    if options.held_out:
        held_out.save(options.held_out, "ranking", {name: named(each) for name, each in by_set.items()})


if __name__ == "__main__":
    main()
