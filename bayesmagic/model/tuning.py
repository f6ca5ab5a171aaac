"""What `tune` adds to a classifier: an additive model of the log posterior, in place of its likelihoods.

    log P(c | x) = log P(c) + Σ weight × line(x, c) − a constant

A line is one term of that sum, about one feature or one pair. A missing feature's lines add nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, bin_codes, log
from bayesmagic.common.frozen import PicklesFields
from bayesmagic.model.cpd.text.documents import Documents
from bayesmagic.model.network import BayesianNetwork


def or_zero(table: Floats) -> Floats:
    """With a last column of zeros, which is the one that MISSING picks."""
    return np.concatenate([table, np.zeros((len(table), 1), table.dtype)], axis=1)


def grouped(groups: Ints, steps: Ints) -> Ints:
    """The group of each step. MISSING stays."""
    return np.concatenate([groups, [MISSING]])[steps]


def pair_cells(first: Ints, second: Ints, width: int) -> Ints:
    """Each row's place in a flattened table with `width` columns. MISSING if it lacks either."""
    return np.where((first == MISSING) | (second == MISSING), MISSING, first * width + second)


@dataclass(frozen=True, eq=False)
class FeatureLine:
    """A feature's steps are its states or, for a number, the narrow bins between its edges."""

    variable: int
    weight: float
    logs: Floats  # (classes, steps)

    @property
    def variables(self) -> tuple[int, ...]:
        return (self.variable,)

    def scores(self, steps: Mapping[int, Ints]) -> Floats:
        """(classes, rows), with the weight applied."""
        return or_zero(self.weight * self.logs).take(steps[self.variable], axis=1)


@dataclass(frozen=True, eq=False)
class PairLine:
    """What two features say together, beyond what each says alone."""

    variables: tuple[int, int]
    weight: float
    groups: tuple[Ints, Ints]  # for each feature, (steps,): where each step stands on its axis
    logs: Floats  # (classes, groups of the first, groups of the second)

    def scores(self, steps: Mapping[int, Ints]) -> Floats:
        """(classes, rows), with the weight applied."""
        first, second = (grouped(its, steps[v]) for v, its in zip(self.variables, self.groups, strict=True))
        cells = pair_cells(first, second, self.logs.shape[2])
        return or_zero(self.weight * self.logs.reshape(len(self.logs), -1)).take(cells, axis=1)


@dataclass(frozen=True, eq=False)
class TextLine(PicklesFields):
    """Σ logs(word) / √n + offset, over a text's n different known words. √n allows for their dependence."""

    variable: int
    weight: float
    vocabulary: tuple[str, ...]
    logs: Floats  # (classes, words)
    offset: Floats  # (classes,)

    @property
    def variables(self) -> tuple[int, ...]:
        return (self.variable,)

    @cached_property
    def position(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.vocabulary)}

    def word_scores(self, words: list[str]) -> dict[str, Floats]:
        """(classes,) for each different known word of one text. They add up to its `scores`."""
        known = {word: self.logs[:, self.position[word]] for word in words if word in self.position}
        n = len(known)
        return {word: self.weight * (logs / n**0.5 + self.offset / n) for word, logs in known.items()}

    def scores(self, texts: Documents) -> Floats:
        """(classes, rows), with the weight applied."""
        places, holds = texts.places_in(self.position), texts.matrix.sign()
        n = holds @ (places != MISSING).astype(float)
        sums = (holds @ or_zero(self.logs).T[places]).T
        return np.asarray(self.weight * (sums / np.sqrt(np.maximum(n, 1)) + np.outer(self.offset, n > 0)))


@dataclass(frozen=True, eq=False)
class Tuning:
    lines: tuple[FeatureLine | PairLine | TextLine, ...]
    edges: Mapping[int, Floats]  # of each number that a line reads
    rows: int  # how many were counted

    @property
    def variables(self) -> set[int]:
        """The features that some line reads."""
        return {v for line in self.lines for v in line.variables}

    def scores(
        self, classes: int, codes: Ints, numbers: Mapping[int, Floats], texts: Mapping[int, Documents]
    ) -> Floats:
        """(classes, rows): the sum of the lines. `codes` is (variables, rows), and a column may be absent."""
        steps = dict(enumerate(codes))
        steps |= {v: bin_codes(numbers[v], edges) for v, edges in self.edges.items() if v in numbers}
        total = np.zeros((classes, codes.shape[1]))
        for line in self.lines:
            if not isinstance(line, TextLine):
                total += line.scores(steps)
            elif line.variable in texts:
                total += line.scores(texts[line.variable])
        return total


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TunedClassifier(BayesianNetwork):
    """Answers about the class come from its prior and `tuning`. The features' CPDs answer all the others."""

    target: int
    tuning: Tuning

    @staticmethod
    def of(network: BayesianNetwork, tuning: Tuning) -> TunedClassifier:
        return TunedClassifier(**{one.name: getattr(network, one.name) for one in _NETWORK}, tuning=tuning)

    def untuned(self) -> BayesianNetwork:
        return BayesianNetwork(**{one.name: getattr(self, one.name) for one in _NETWORK})

    @property
    def log_prior(self) -> Floats:
        """(classes,). It is the class's own table, so `prior` applies to a tuned model too."""
        return log(self.table(self.target).values)


_NETWORK = fields(BayesianNetwork)
