"""`classify`: the best class, and the prior and likelihoods whose product makes it so."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text, quoted, spell, state_text
from bayesmagic.common.numbers import exact
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine, query
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD, tokens
from bayesmagic.model.evidence import Evidence, Is, evidence_text
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel

if TYPE_CHECKING:
    import pandas as pd

    from bayesmagic.language.syntax import Classify
    from bayesmagic.questions.asking import Context

Ratio: TypeAlias = tuple[Fraction, Fraction]
Kind: TypeAlias = Literal["prior", "table", "density", "word", "absent", "summed"]

_TIE = 1e-11  # in logs; products that are equal on paper differ by rounding


@dataclass(frozen=True, eq=False)
class Factor:
    """One line of the board: a number for each class."""

    kind: Kind
    variable: int
    label: str
    logs: Floats  # (classes,), for all `times` together
    counts: tuple[Floats, Floats] | None = None  # numerators and denominators, as counted
    written: tuple[Fraction, ...] | None = None
    normals: tuple[Floats, Floats] | None = None  # a density's means and standard deviations
    times: int = 1  # how often a word occurs
    summed: tuple[int, ...] = ()  # unknown features that this line sums over

    def ratio(self, c: int) -> Ratio | None:
        """One class's numerator and denominator, as counted: 6/9, not 2/3."""
        if self.counts is None or not self.counts[1][c]:
            return None
        return exact(round(self.counts[0][c], 9)), exact(round(self.counts[1][c], 9))

    def push(self, best: int, rival: int) -> float:
        """The log of how many times more this line favours `best` than `rival`. May be infinite."""
        ours, theirs = float(self.logs[best]), float(self.logs[rival])
        return 0.0 if ours == theirs else ours - theirs


@dataclass(frozen=True, eq=False)
class Classification:
    """Products are kept as logarithms, so that thousands of features cannot underflow."""

    network: BayesianNetwork
    target: int
    evidence: Evidence
    prior: Factor
    factors: tuple[Factor, ...]
    log_likelihoods: Floats  # P(X | class)
    log_products: Floats  # P(X | class) P(class)
    log_evidence: float  # P(X)
    log_posterior: Floats
    unknown: tuple[str, ...]  # words that training never saw
    left_out: tuple[int, ...]  # features that the question says nothing about

    @property
    def classes(self) -> tuple[str, ...]:
        return self.network.variables[self.target].states

    @property
    def posterior(self) -> Floats:
        return np.exp(self.log_posterior)

    @property
    def tied(self) -> list[int]:
        """The classes that share the highest posterior."""
        return [int(c) for c in np.flatnonzero(self.log_posterior >= self.log_posterior.max() - _TIE)]

    @property
    def ranking(self) -> list[int]:
        best = self.best
        return [best, *(int(c) for c in np.argsort(-self.log_posterior, kind="stable") if c != best)]

    @property
    def best(self) -> int:
        return self.tied[0]

    @property
    def rival(self) -> int:
        """The runner-up, against which each line's push is measured."""
        return self.ranking[:2][-1]

    @property
    def states(self) -> dict[str, str]:
        return {self.network.names[self.target]: self.classes[self.best]}

    def ties_with(self, changes: Mapping[int, int]) -> bool:
        """Whether this class, in place of the best one, is just as probable."""
        return changes.get(self.target) in self.tied

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [(factor.label, factor.logs) for factor in (self.prior, *self.factors)]
        rows += [("P(X | class)", self.log_likelihoods), ("P(X | class) P(class)", self.log_products)]
        return pd.DataFrame(
            [*(np.exp(logs) for _, logs in rows), self.posterior],
            index=[*(label for label, _ in rows), "P(class | X)"],
            columns=pd.Index(self.classes, name=self.network.names[self.target]),
        )


def answer(statement: Classify, context: Context) -> Classification:
    class_of(context.model)
    return classify(context.engine, context.evidence(statement.given))


def class_of(model: CoreModel) -> int:
    """The model's class, which must have no parents for its prior to be one line of the working."""
    target = model.class_variable
    if isinstance(model, BayesianNetwork) and target is not None and not model.parents[target]:
        return target
    raise QuestionError(
        "this model has no class to predict",
        hint="define it with %%naivebayes, or ask for the most probable state with `map NAME | evidence`",
    )


def classify(engine: Engine, evidence: Evidence) -> Classification:
    """Multiply the prior by each feature's likelihood, and normalise."""
    network = engine.model
    target = class_of(network)
    assert isinstance(network, BayesianNetwork)
    network.require_tables()
    if target in evidence.observed or target in evidence.do:
        raise QuestionError(
            f"{name_text(network.names[target])} is the class, so it cannot also be given",
            hint="give only features, and `classify` finds the class",
        )
    if any(evidence.observed.get(v, state) != state for v, state in evidence.do.items()):
        raise query.impossible(network, evidence)
    with np.errstate(divide="ignore", over="ignore"):
        board = _Board(network, target, evidence)
        prior = board.entries("prior", target, "P(class)", [slice(None)])
        factors = tuple(sorted(board.factors(), key=lambda factor: factor.variable))
    logs = np.array([factor.logs for factor in (prior, *factors)])
    log_likelihoods, log_products = logs[1:].sum(axis=0), logs.sum(axis=0)
    if log_products.max() == -math.inf:
        raise _all_zero(network, target, (prior, *factors))
    # Each line is centred first, or one vanishingly small density would swallow the digits of the rest.
    scores = (logs - logs.max(axis=1, keepdims=True)).sum(axis=0)
    scores -= scores.max()
    return Classification(
        network,
        target,
        evidence,
        prior,
        factors,
        log_likelihoods,
        log_products,
        float(np.logaddexp.reduce(log_products)),
        scores - np.logaddexp.reduce(scores),
        tuple(board.unknown),
        tuple(sorted(set(range(len(network.variables))) - evidence.mentioned - {target})),
    )


class _Board:
    """Splits P(evidence | class) into lines: one for each feature, or for features tied by unknowns."""

    def __init__(self, network: BayesianNetwork, target: int, evidence: Evidence) -> None:
        self.network, self.target, self.evidence = network, target, evidence
        self.known: Mapping[int, int] = {**evidence.observed, **evidence.do}
        self.unknown: dict[str, None] = {}

    def factors(self) -> Iterator[Factor]:
        for terms, hidden in self._groups():
            evidence = Evidence.of(terms)
            if len(terms) == 1 and not hidden and (evidence.observed or evidence.leaf_values):
                yield from self._read(evidence)
            else:
                yield self._one_of(evidence, hidden) or self._summed(evidence, hidden)

    def _groups(self) -> list[tuple[list[Evidence], set[int]]]:
        """The terms, gathered where they depend on the same unknown features."""
        fixed = {*self.known, self.target}
        links = [() if v in fixed else parents for v, parents in enumerate(self.network.parents)]
        groups: dict[int, tuple[list[Evidence], set[int]]] = {}
        owner: dict[int, int] = {}
        for place, term in enumerate(self.evidence.terms()):
            if term.do or term.observed.keys() & self.evidence.do.keys():
                continue
            own = [*term.observed, *term.leaf_values]
            start = self.network.parents[own[0]] if own else term.mentioned
            terms, hidden = [term], reachable(links, start) - fixed
            for other in sorted({owner[v] for v in hidden if v in owner}, reverse=True):
                its_terms, its_hidden = groups.pop(other)
                terms, hidden = its_terms + terms, its_hidden | hidden
            groups[place] = terms, hidden
            owner.update(dict.fromkeys(hidden, place))
        return list(groups.values())

    def _row(self, v: int) -> list[int | slice]:
        """Indexes a table down to its class axis."""
        return [slice(None) if p == self.target else self.known[p] for p in self.network.parents[v]]

    def _each(self, values: Floats | float) -> Floats:
        """One number for each class, even for a feature that does not depend on the class."""
        classes = self.network.sizes[self.target]
        return np.asarray(values) if np.shape(values) == (classes,) else np.broadcast_to(values, classes)

    def _pair(self, v: int, state: int) -> str:
        variable = self.network.variables[v]
        return f"{name_text(variable.name)} = {state_text(variable.states[state])}"

    def _given(self, v: int) -> str:
        """A tree-augmented feature's other parent."""
        others = [self._pair(p, self.known[p]) for p in self.network.parents[v] if p != self.target]
        return f" | {', '.join(others)}" if others else ""

    def entries(self, kind: Kind, v: int, label: str, states: list[int] | list[slice]) -> Factor:
        """The total of some entries of one row of a table, for each class."""
        table, row = TabularCPD.of(self.network.table(v)), tuple(self._row(v))

        def total(values: Floats) -> Floats:
            return self._each(sum(values[(*row, state)] for state in states))

        fractions, written = None, None
        if table.written is not None:
            written = tuple(map(Fraction, total(table.written)))  # type: ignore[arg-type]
        elif table.counts is not None and table.origin == "counted":
            filled = table.counts[row] + np.array(table.pseudocounts or 0, dtype=float)
            fractions = self._each(sum(filled[..., s] for s in states)), self._each(filled.sum(axis=-1))
        return Factor(kind, v, label, np.log(total(table.values)), fractions, written)

    def _read(self, term: Evidence) -> Iterator[Factor]:
        """The lines of one feature whose parents are all known."""
        (v,) = (*term.observed, *term.leaf_values)
        table, row = self.network.cpds[v], tuple(self._row(v))
        if isinstance(table, DiscreteCPD):
            state = term.observed[v]
            yield self.entries("table", v, self._pair(v, state) + self._given(v), [state])
        elif isinstance(table, GaussianCPD):
            reading = float(term.leaf_values[v])
            yield Factor(
                "density",
                v,
                f"{name_text(self.network.names[v])} = {spell(reading)}{self._given(v)}",
                self._each(table.log_likelihood(reading)[row]),
                normals=(self._each(table.mean[row]), self._each(np.sqrt(table.variance[row]))),
            )
        elif isinstance(table, BagOfWordsCPD):
            yield from self._words(v, table, str(term.leaf_values[v]))

    def _words(self, v: int, table: BagOfWordsCPD, text: str) -> Iterator[Factor]:
        row, name = tuple(self._row(v)), name_text(self.network.names[v])
        presence = table.documents is not None
        values, counts, totals = table.values[row], table.counts[row], self._each(table.totals[row])
        found = []
        for word, occurrences in Counter(tokens(text)).items():
            i = table.position.get(word)
            if i is None:
                self.unknown[word] = None
                continue
            found.append(i)
            times = 1 if presence else occurrences
            logs = self._each(times * np.log(values[..., i]))
            fractions = self._each(counts[..., i] + float(table.pseudocounts)), totals
            yield Factor("word", v, f"{name}: {quoted(word)}", logs, fractions, times=times)
        if presence and (absent := len(table.vocabulary) - len(found)):
            logs = self._each(np.log1p(-np.delete(values, found, axis=-1)).sum(axis=-1))
            yield Factor("absent", v, f"{name}: {counted(absent, 'word')} absent", logs)

    def _one_of(self, group: Evidence, hidden: set[int]) -> Factor | None:
        """`income in (low, medium)` is still one fraction."""
        (first, *others) = group.terms()
        event = first.events[0] if first.events else None
        if others or not isinstance(event, Is) or hidden != {event.variable} or not event.states:
            return None
        label = evidence_text(group, self.network.variables) + self._given(event.variable)
        return self.entries("table", event.variable, label, sorted(event.states))

    def _summed(self, group: Evidence, hidden: set[int]) -> Factor:
        """The group's likelihood from the inference core, with all that it depends on held fixed."""
        network = self.network
        label = evidence_text(group, network.variables)
        inside = {*hidden, *group.observed, *group.leaf_values}
        if group.jeffrey:
            weights = query.without_belief(network, self.evidence).likelihoods[-1]
            group = replace(group, jeffrey=None, likelihoods=(*group.likelihoods, weights))
        around = group.mentioned.union(*(network.parents[v] for v in inside))
        held = {v: self.known[v] for v in around - inside if v in self.known}
        logs = [
            query.log_probability(network, replace(group, do={**held, self.target: c}))
            for c in range(network.sizes[self.target])
        ]
        summed = tuple(sorted(hidden - group.mentioned))
        return Factor("summed", min(group.mentioned), label, np.array(logs), summed=summed)


def _all_zero(network: BayesianNetwork, target: int, lines: tuple[Factor, ...]) -> ImpossibleEvidence:
    classes = network.variables[target].states
    culprits = [next((f for f in lines if f.logs[c] == -math.inf), lines[-1]) for c in range(len(classes))]
    reasons = [f"{f.label} rules out {state_text(c)}" for f, c in zip(culprits, classes, strict=True)]
    if any(f.kind == "density" for f in culprits):
        hint = "that number is too far from every class's mean: check its units"
    elif any(network.cpds[f.variable].origin in ("counted", "fitted") for f in culprits):
        hint = "one count of 0 wipes out a whole product: write `smooth laplace` to add 1 to every count"
    else:
        hint = "check the zeros in those tables, or leave one of these features out"
    return ImpossibleEvidence(
        f"this evidence is impossible in every class: {listing(reasons, 6, ', and ')}", hint=hint
    )
