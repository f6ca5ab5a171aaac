"""Naive Bayes, as it is worked on a blackboard:

    P(c | x₁ … xₙ) = P(c) ∏ᵢ P(xᵢ | c) / Σₖ P(k) ∏ᵢ P(xᵢ | k)

The prior and each factor P(xᵢ | c) are one line, with a number for each class. In a tree-augmented classifier
a factor is also given the feature's other parent. Features that are tied by an unknown one share a line.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats, log_sum
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.evidence import And, Evidence, Is
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.render.cpds import discrete_view_of, view_of
from bayesmagic.render.cpds.base import ClassRows, LikelihoodLine
from bayesmagic.render.labels import pair_text

_NEARLY_CERTAIN = -1e-9  # in logs


def log_posterior(logs: Floats) -> Floats:
    """(classes,), from the (lines, classes) logs of the prior and likelihoods. A class must be possible."""
    # Scaling a line changes no posterior. Unscaled, one tiny density would swallow the digits of the rest.
    scaled = logs - logs.max(axis=1, keepdims=True)
    products = scaled.sum(axis=0)
    products -= products.max()
    return np.asarray(products - log_sum(products))


@dataclass(frozen=True, eq=False)
class SummedLine(LikelihoodLine):
    """P(some evidence | class), from the engine."""

    summed_over: tuple[int, ...]  # the features that it depends on, of which nothing is said


class _Group(NamedTuple):
    terms: list[Evidence]
    unknown: set[int]  # the features without a state that these terms depend on


class LineSplitter:
    """Splits P(class) P(evidence | class) into lines. The class must be a root, and not be given."""

    def __init__(self, engine: Engine, network: BayesianNetwork, target: int, evidence: Evidence) -> None:
        self._engine, self._network, self._target, self._evidence = engine, network, target, evidence
        self._classes = np.arange(network.sizes[target])
        self._known: Mapping[int, int] = {**evidence.observed, **evidence.do}

    def prior(self) -> LikelihoodLine:
        view = discrete_view_of(self._network, self._target)
        return view.line("P(class)", [self._classes], self._rows(self._target))

    def likelihoods(self) -> Iterator[LikelihoodLine]:
        for terms, unknown in self._groups():
            evidence = Evidence.of(terms)
            values: dict[int, Value] = {**evidence.observed, **evidence.leaf_values}
            event = evidence.events[0] if evidence.events else None
            if len(terms) == 1 and values and not unknown:
                ((v, value),) = values.items()
                yield from view_of(self._network, v).likelihood_lines(value, self._rows(v))
            elif len(terms) == 1 and isinstance(event, Is) and event.states and unknown == {event.variable}:
                yield self._one_of(event, evidence)
            else:
                yield self._summed(evidence, unknown)

    def _groups(self) -> list[_Group]:
        """The evidence's terms, gathered where they depend on the same unknown features."""
        network, evidence = self._network, self._evidence
        fixed = {*self._known, self._target}
        links = [() if v in fixed else parents for v, parents in enumerate(network.parents)]
        groups: dict[int, _Group] = {}
        group_of: dict[int, int] = {}  # for each unknown feature
        for place, term in enumerate(evidence.terms()):
            if term.do or term.observed.keys() & evidence.do.keys():
                continue
            own = [*term.observed, *term.leaf_values]
            depends_on = network.parents[own[0]] if own else term.mentioned
            terms, unknown = [term], reachable(links, depends_on) - fixed
            for other in sorted({group_of[v] for v in unknown if v in group_of}, reverse=True):
                earlier = groups.pop(other)
                terms, unknown = earlier.terms + terms, earlier.unknown | unknown
            groups[place] = _Group(terms, unknown)
            group_of.update(dict.fromkeys(unknown, place))
        return list(groups.values())

    def _rows(self, v: int) -> ClassRows:
        parents, variables, known = self._network.parents[v], self._network.variables, self._known
        states = tuple(self._classes if p == self._target else np.array(known[p]) for p in parents)
        others = [pair_text(variables[p], known[p]) for p in parents if p != self._target]
        return ClassRows(len(self._classes), states, f" | {', '.join(others)}" if others else "")

    def _one_of(self, event: Is, evidence: Evidence) -> LikelihoodLine:
        """`income in (low, medium)` is still one fraction."""
        rows, states = self._rows(event.variable), [np.array(state) for state in sorted(event.states)]
        label = evidence_text(evidence, self._network.variables) + rows.given
        return discrete_view_of(self._network, event.variable).line(label, states, rows)

    def _summed(self, group: Evidence, unknown: set[int]) -> SummedLine:
        """The group's likelihood, with the class and all else that it depends on held fixed."""
        engine, network = self._engine, self._network
        label = evidence_text(group, network.variables)
        inside = {*unknown, *group.observed, *group.leaf_values}
        if group.jeffrey:
            as_likelihood = engine.without_jeffrey(self._evidence).likelihoods[-1]
            group = replace(group, jeffrey=None, likelihoods=(*group.likelihoods, as_likelihood))
        around = group.mentioned.union(*(network.parents[v] for v in inside)) - inside
        held = {v: self._known[v] for v in around if v in self._known}
        each_class = (replace(group, do={**held, self._target: c}) for c in self._classes.tolist())
        logs = [_log_probability(engine, evidence) for evidence in each_class]
        return SummedLine(
            min([*(trials.event.variable for trials in group.trials)] or group.mentioned),
            label,
            np.array(logs),
            tuple(sorted(unknown - group.mentioned)),
        )


def _log_probability(engine: Engine, evidence: Evidence) -> float:
    """A long product can round what is certain to just under 1, which an event's probability never does."""
    log = engine.log_probability(evidence)
    if log < _NEARLY_CERTAIN or evidence.leaf_values or evidence.likelihoods or evidence.trials:
        return log
    event = And(evidence.conditions)
    return math.log(engine.probability(event, Evidence(do=evidence.do)))
