"""Fits the weights of the decision to send a line, on all sets together.

    python tools/fit_sending.py DATA HOMES ... [--model FOLDER] [--ablate] [--held-out FILE]

It prints `WEIGHTS` for `agentlife/prompt/relevant.py`, and the log loss with each set left out of the fit in turn.
Each home is also asked the unrelated messages, for which no line is right. Fit the ranking first.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import held_out
import numpy as np
from labelled import LabelledHome, Probe, add_arguments, labelled_homes

from agentlife.prompt.candidates import candidates
from agentlife.prompt.relevant import WEIGHTS
from agentlife.search.query import Query

UNRELATED = Path(__file__).with_name("unrelated.txt").read_text("utf-8").splitlines()
UNRELATED_FOR_EACH_PROBE = 4
SHRINKAGE = 2e-5
SIZE_COUNTS = 0.3
"""A set weighs as its number of probes to this power."""


class Case(NamedTuple):
    data_set: str
    column: str
    is_unrelated: bool
    signs: np.ndarray
    """A line for each candidate."""
    is_right: np.ndarray


def cases_of(home: LabelledHome) -> Iterator[Case]:
    unrelated = [Probe(message, [], "(?!)", project=home.probes[0].project) for message in UNRELATED]
    for probe in home.probes + unrelated:
        earlier = tuple(user for user, _ in reversed(probe.before[-2:]))
        found = candidates(
            home.view, Query(probe.message, home.view.home.now(), earlier, project=probe.project)
        )
        signs = np.array([[each.signs[name] for name in WEIGHTS] for each in found]).reshape(-1, len(WEIGHTS))
        is_right = np.array([probe.need_met_by(each.record) >= 0 for each in found], bool)
        yield Case(home.data_set, home.column, probe.wanted == "(?!)", signs, is_right)


def shares(cases: list[Case]) -> np.ndarray:
    """Return how much each candidate counts."""
    sizes = Counter((case.column, case.is_unrelated) for case in cases)
    each = [
        sizes[case.column, False] ** SIZE_COUNTS
        / sizes[case.column, case.is_unrelated]
        * (UNRELATED_FOR_EACH_PROBE if case.is_unrelated else 1)
        / np.where(case.is_right, max(1, case.is_right.sum()) ** 0.5, 1)
        for case in cases
    ]
    return np.concatenate(each) / sum(map(np.sum, each))


def fit(signs: np.ndarray, is_right: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Logistic regression, by Newton's method."""
    weights = np.zeros(signs.shape[1])
    for _ in range(12):
        chances = 1 / (1 + np.exp(-signs @ weights))
        curvature = signs.T * (share * chances * (1 - chances)) @ signs + SHRINKAGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signs.T @ (share * (chances - is_right)) + SHRINKAGE * weights)
    return weights


def named(weights: np.ndarray) -> dict[str, float]:
    return dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_arguments(parser)
    options = parser.parse_args()
    cases = [case for home in labelled_homes(options) for case in cases_of(home)]
    signs, is_right = np.concatenate([c.signs for c in cases]), np.concatenate([c.is_right for c in cases])
    sets, share = np.array([case.data_set for case in cases for _ in case.signs]), shares(cases)

    def fit_without_each(signs: np.ndarray) -> dict[str, np.ndarray]:
        return {name: fit(signs, is_right, share * (sets != name)) for name in np.unique(sets).tolist()}

    def loss(signs: np.ndarray) -> float:
        odds = sum((sets == name) * (signs @ weights) for name, weights in fit_without_each(signs).items())
        return 100 * share @ np.logaddexp(0, np.where(is_right, -odds, odds))

    print(f"| | log loss on the sets left out |\n|---|---|\n| all signs | {loss(signs):.2f} |")
    for at, name in enumerate(WEIGHTS) if options.ablate else ():
        print(f"| without {name} | {loss(np.delete(signs, at, axis=1)):.2f} |")
    print("\nWEIGHTS =", named(fit(signs, is_right, share)))
    if options.held_out:
        by_set = {name: named(weights) for name, weights in fit_without_each(signs).items()}
        held_out.save(options.held_out, "sending", by_set)


if __name__ == "__main__":
    main()
