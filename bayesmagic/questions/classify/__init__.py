"""`classify`: the best class, with a column for each class and each line's weight of evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text, quoted, state_text
from bayesmagic.common.numbers import from_log, number, short
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Classify
from bayesmagic.model.diagram import costs_for
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.questions.classify.naive_bayes import LineSplitter, SummedLine, log_posterior
from bayesmagic.questions.classify.tuned import WeightedLine, unused_notes, weighted_lines
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import StatesKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.cpds import view_of
from bayesmagic.render.cpds.base import CountedLine, LikelihoodLine
from bayesmagic.render.document import (
    Cell,
    CentredBar,
    Grid,
    Inline,
    Line,
    Note,
    Row,
    Text,
    abridged,
    muted,
    strong,
    typed,
)
from bayesmagic.render.labels import names_of
from bayesmagic.render.math import Equals, Math, Numeral, Phrase, Prob, Product, Sum
from bayesmagic.render.model import summary
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_TIE = 1e-11  # in logs; products that are equal on paper differ by rounding
_MOST_CLASSES = 6
_MOST_WIDE_CLASSES = 4  # more columns leave no room for the grey part of an entry
_MOST_LINES = 24
_STRONGEST_LINES = 20  # shown, when there are too many
_FULL_BAR = math.log(5)  # the shortest scale of the bars: weak evidence should not fill the width
_NEARLY_SURE = math.log(1e-7)
_ALL_LINES = Phrase("all the lines")  # a tuned model's stand in for the likelihood
_LOSS = "expected loss of this guess"
_LIKELIHOOD, _PRIOR, _POSTERIOR = Prob("X", "class"), Prob("class"), Prob("class", "X")


@dataclass(frozen=True, eq=False)
class Classification(Result):
    """Arrays are (classes,). Products are logarithms, so that thousands of features cannot underflow."""

    network: BayesianNetwork
    target: int
    evidence: Evidence
    prior: LikelihoodLine
    lines: tuple[LikelihoodLine, ...]
    log_likelihoods: Floats  # P(X | class)
    log_posterior: Floats

    @property
    def classes(self) -> tuple[str, ...]:
        return self.network.variables[self.target].states

    @property
    def log_products(self) -> Floats:
        """P(X | class) P(class)."""
        return self.log_likelihoods + self.prior.logs

    @property
    def log_evidence(self) -> float:
        """P(X)."""
        return float(np.logaddexp.reduce(self.log_products))

    @property
    def posterior(self) -> Floats:
        return np.exp(self.log_posterior)

    @property
    def figures(self) -> list[float]:
        return list(self.posterior)

    @cached_property
    def losses(self) -> Floats | None:
        """Each guess's expected loss, Σ loss(guess, class) P(class | X), if guesses have prices."""
        costs = costs_for(self.network, self.target)
        return None if costs is None else costs @ self.posterior

    @cached_property
    def tied(self) -> list[int]:
        """The classes that share the least expected loss or, with no costs, the highest posterior."""
        if self.losses is not None:
            least = self.losses.min()
            return [int(c) for c in np.flatnonzero(self.losses <= least + _TIE * abs(least))]
        return [int(c) for c in np.flatnonzero(self.log_posterior >= self.log_posterior.max() - _TIE)]

    @property
    def best(self) -> int:
        return self.tied[0]

    @cached_property
    def ranking(self) -> list[int]:
        return [
            self.best,
            *(int(c) for c in np.argsort(-self.log_posterior, kind="stable") if c != self.best),
        ]

    @property
    def runner_up(self) -> int:
        """The class against which each line's weight of evidence is measured. A lone class is its own."""
        return self.ranking[1] if len(self.ranking) > 1 else self.best

    @property
    def states(self) -> dict[str, str]:
        return {self.network.names[self.target]: self.classes[self.best]}

    @property
    def _likelihood(self) -> Prob | Phrase:
        return _ALL_LINES if isinstance(self.network, TunedClassifier) else _LIKELIHOOD

    @property
    def _product(self) -> Math:
        if isinstance(self.network, TunedClassifier):
            return Product([_ALL_LINES, _PRIOR], ["×"])
        return Product([_LIKELIHOOD, _PRIOR])

    def key(self) -> StatesKey:
        return StatesKey(self.network, {self.target: self.best}, self._ties_with)

    def _ties_with(self, changes: Mapping[int, int]) -> bool:
        return changes.get(self.target) in self.tied

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [(line.label, line.logs) for line in (self.prior, *self.lines)]
        rows += [
            (self._likelihood.text, self.log_likelihoods),
            (f"{self._likelihood.text} {_PRIOR.text}", self.log_products),
            (_POSTERIOR.text, self.log_posterior),
        ]
        figures = [(label, np.exp(logs)) for label, logs in rows]
        if self.losses is not None:
            figures.append((_LOSS, self.losses))
        return pd.DataFrame(
            [values for _, values in figures],
            index=[label for label, _ in figures],
            columns=pd.Index(self.classes, name=self.network.names[self.target]),
        )

    def page(self) -> Page:
        shown = sorted(self.ranking[:_MOST_CLASSES])
        return Page([self._headline(), self._grid(shown), *map(Note, self._notes(shown))])

    def _headline(self) -> Line:
        others = [self.classes[c] for c in self.tied[1:]]
        tie = f", tied with {listing(others, 5, ' and ')}" if others else ""
        why = "" if self.losses is None else f" and the least expected loss, {short(self.losses[self.best])}"
        chance = muted([" with probability ", self.posterior_figure(self.best), why, tie])
        return Line(
            [f"{name_text(self.network.names[self.target])} = ", strong(self.classes[self.best]), chance]
        )

    def posterior_figure(self, c: int) -> Math:
        """Naive Bayes is often surer than a float can say, and that is still not certainty."""
        rest = float(np.logaddexp.reduce(np.delete(self.log_posterior, c), initial=-math.inf))
        if -math.inf < rest < _NEARLY_SURE:
            return Sum([Numeral("1"), Numeral(from_log(rest))], ["−"])
        return Numeral(from_log(self.log_posterior[c]))

    def _grid(self, shown: list[int]) -> Grid:
        classes, lines = self.classes, [self.prior, *self._strongest_lines()]
        # Each bar points towards its class's column.
        left, right = sorted((self.best, self.runner_up))
        weights = [line.weight_of_evidence(right, left) for line in lines]
        # A line that pools many findings may go off the scale, so that it does not flatten the others.
        single = (weight for line, weight in zip(lines, weights, strict=True) if not line.pooled)
        scale = max([_FULL_BAR, *(abs(weight) for weight in single if math.isfinite(weight))])
        if any(map(math.isinf, weights)):
            scale *= 1.25

        rows: list[list[Cell]] = []
        for line, weight in zip(lines, weights, strict=True):
            label: list[Inline] = [abridged(line.label, 80) + (f" ×{line.times}" if line.times > 1 else "")]
            if isinstance(line, WeightedLine):
                label.append(muted(f"  weight {short(line.weight, 2)}"))
            entries = [line.entry(c) if len(shown) <= _MOST_WIDE_CLASSES else line.entry(c)[0] for c in shown]
            length = math.copysign(1, weight) if math.isinf(weight) else weight / scale
            rows.append([label, *entries, CentredBar(length)])

        total = Phrase("their sum") if isinstance(self.network, TunedClassifier) else Prob("X")
        divisor = muted(["÷ ", Equals([total, Numeral(from_log(self.log_evidence))])])
        foot: list[Row | list[Cell]] = [
            [self._likelihood, *(from_log(log) for log in self.log_likelihoods[shown])],
            [self._product, *(from_log(log) for log in self.log_products[shown])],
            Row([strong(_POSTERIOR), *(strong(self.posterior_figure(c)) for c in shown), divisor], rule=True),
        ]
        if (losses := self.losses) is not None:
            foot.append(
                [_LOSS, *(strong(short(losses[c])) if c in self.tied else short(losses[c]) for c in shown)]
            )
        arrows = "" if left == right else f"← {classes[left]} ".rjust(10) + f"| {classes[right]} →"
        return Grid(["", *(classes[c] for c in shown), arrows], rows, foot)

    def _strongest_lines(self) -> Sequence[LikelihoodLine]:
        """In the model's order. If there are too many, the weaker ones follow as one product."""
        if len(self.lines) <= _MOST_LINES:
            return self.lines
        ranked = sorted(
            self.lines, key=lambda line: -round(abs(line.weight_of_evidence(self.best, self.runner_up)), 9)
        )
        strongest, weaker = set(ranked[:_STRONGEST_LINES]), ranked[_STRONGEST_LINES:]
        logs = np.sum([line.logs for line in weaker], axis=0)
        rest = LikelihoodLine(self.target, f"{len(weaker):,} weaker lines", logs, pooled=True)
        return [*(line for line in self.lines if line in strongest), rest]

    def _notes(self, shown: list[int]) -> Iterator[Text]:
        network, classes, evidence, lines = self.network, self.classes, self.evidence, self.lines
        if len(shown) < len(classes):
            share = number(np.delete(self.posterior, shown).sum())
            others = counted(len(classes) - len(shown), "less probable class", "less probable classes")
            yield f"Not shown: {others}, with probability {share} in all."
        if len(lines) > _MOST_LINES:
            yield "The lines that push hardest are shown; .to_pandas() on the answer has them all."
        counts = (
            one for one in lines if isinstance(one, CountedLine) and network.has_zero_counts([one.variable])
        )
        if zeros := [(line.label, c) for line in counts for c in shown if line.logs[c] == -math.inf]:
            label, c = zeros[0]
            ruled_out = f"{name_text(network.names[self.target])} = {classes[c]}"
            yield [
                f"One count of 0 ({label}) rules out {ruled_out}; ",
                typed("smooth laplace"),
                " would prevent that.",
            ]
        yield from dict.fromkeys(line.note for line in lines if line.note)
        skipped = (
            part for v, value in evidence.leaf_values.items() for part in view_of(network, v).skipped(value)
        )
        if words := [quoted(word) for word in dict.fromkeys(skipped)]:
            yield f"Skipped, as training never saw them: {listing(words, 20)}."
        if any(isinstance(line, SummedLine) and line.summed_over for line in lines):
            yield "Features that depend on one that is not given share a line, summed over its states."
        if isinstance(network, TunedClassifier):
            yield from unused_notes(network, evidence)
        elif left_out := sorted(set(range(len(network.variables))) - evidence.mentioned - {self.target}):
            yield f"Not given, so summed out: {names_of(network, left_out)}."
        if evidence.do:
            yield f"Set by do(…), so no evidence about the class: {names_of(network, list(evidence.do))}."
        if network.learned is not None:
            yield summary(network)


def answer(statement: Classify, context: Context) -> Classification:
    _classifier(context.model)  # this mistake comes before any in the evidence
    return classify(context.engine, context.evidence(statement.given))


def classify(engine: Engine, evidence: Evidence) -> Classification:
    network, target = _classifier(engine.model)
    network.require_tables()
    if target in evidence.observed or target in evidence.do:
        raise QuestionError(
            f"{name_text(network.names[target])} is the class, so it cannot also be given",
            hint="give only features, and `classify` finds the class",
        )
    if any(evidence.observed.get(v, state) != state for v, state in evidence.do.items()):
        raise engine.impossible(evidence)
    if isinstance(network, TunedClassifier):
        prior = LineSplitter(engine, network, target, evidence).prior()
        return _classification(network, target, evidence, prior, tuple(weighted_lines(network, evidence)))
    # The lines set the class only to hold it still, which is no question about its effects.
    tables = engine.from_tables([target], replace(evidence, trials=()), "classify")
    splitter = LineSplitter(tables.unguarded, network, target, evidence)
    with np.errstate(over="ignore"):  # a number can be so far from a mean that its square overflows
        prior, lines = splitter.prior(), tuple(sorted(splitter.likelihoods(), key=lambda line: line.variable))
    return _classification(network, target, evidence, prior, lines)


def _classification(
    network: BayesianNetwork,
    target: int,
    evidence: Evidence,
    prior: LikelihoodLine,
    lines: tuple[LikelihoodLine, ...],
) -> Classification:
    logs = np.array([line.logs for line in (prior, *lines)])
    if logs.sum(axis=0).max() == -math.inf:
        raise _impossible_in_every_class(network, target, (prior, *lines))
    return Classification(network, target, evidence, prior, lines, logs[1:].sum(axis=0), log_posterior(logs))


def _classifier(model: CoreModel) -> tuple[BayesianNetwork, int]:
    """The network and its class, which must have no parents for its prior to be one line of the working."""
    target = model.class_variable
    if isinstance(model, BayesianNetwork) and target is not None and not model.parents[target]:
        return model, target
    raise QuestionError(
        "this model has no class to predict",
        hint="define it with %%naivebayes, or ask for the most probable state with `map NAME | evidence`",
    )


def _impossible_in_every_class(
    network: BayesianNetwork, target: int, lines: Sequence[LikelihoodLine]
) -> ImpossibleEvidence:
    classes = network.variables[target].states
    zero_lines = [
        next((line for line in lines if line.logs[c] == -math.inf), lines[-1]) for c in range(len(classes))
    ]
    reasons = [
        f"{abridged(line.label, 80)} rules out {state_text(c)}"
        for line, c in zip(zero_lines, classes, strict=True)
    ]
    if hints := [line.zero_hint for line in zero_lines if line.zero_hint]:
        hint = hints[0]
    elif network.has_zero_counts(line.variable for line in zero_lines):
        hint = "one count of 0 wipes out a whole product: write `smooth laplace` to add 1 to every count"
    else:
        hint = "check the zeros in those tables, or leave one of these features out"
    return ImpossibleEvidence(
        f"this evidence is impossible in every class: {listing(reasons, 6, ', and ')}", hint=hint
    )
