"""Inference in a joint distribution, where an event is a mask over the rows.

Smoothing adds the same pseudocount to every combination. That part is a network of independent, uniform
variables, so variable elimination answers for it without listing the combinations:

    P(x) = (count(x) + pseudocount) / total = count(x) / total + share · Uniform(x)
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, first_best, log, shift_of
from bayesmagic.common.config import check_memory
from bayesmagic.common.indexing import equal_rows, flat_index, unique_rows
from bayesmagic.errors import QuestionError
from bayesmagic.inference.evidence import LogFactor, log_weights
from bayesmagic.inference.methods import Method, NetworkInference
from bayesmagic.inference.sampling import blank_sample
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Event, Evidence, Not, state_is
from bayesmagic.model.network import BayesianNetwork, JointDistribution

_LEAST_LOG = -1e300  # safe to subtract from −∞


class JointInference:
    last_method: Method = "elimination"

    def __init__(self, joint: JointDistribution) -> None:
        self.joint = joint
        self.batch = JointBatchQueries(joint)
        self._log_unit, self._log_uniform_share = _log_shares(joint)

    @cached_property
    def _uniform(self) -> NetworkInference:
        cpds = tuple(TabularCPD(np.full(size, 1 / size)) for size in self.joint.sizes)
        network = BayesianNetwork(variables=self.joint.variables, parents=((),) * len(cpds), cpds=cpds)
        return NetworkInference(network, "elimination")

    def marginals(self, evidence: Evidence) -> tuple[Floats, float]:
        log_evidence = self.log_evidence(evidence)
        if log_evidence == -math.inf:
            return np.zeros(self.joint.starts[-1]), log_evidence
        weights = [self.unnormalized_posterior([v], evidence) for v in self.joint.discrete]
        return np.concatenate([its / its.sum() for its in weights]), log_evidence

    def unnormalized_posterior(self, targets: Sequence[int], evidence: Evidence) -> Floats:
        return self._scaled_posterior(targets, evidence)[0]

    def event_weights(self, event: Event, evidence: Evidence) -> Floats:
        logs = np.array([self.log_evidence(evidence.also(side)) for side in (Not(event), event)])
        return np.asarray(np.exp(logs - shift_of(logs, 0)))

    def log_evidence(self, evidence: Evidence) -> float:
        total, log_scale = self._scaled_posterior((), evidence)
        return float(log(total)) + log_scale

    def best_states(self, targets: Sequence[int], evidence: Evidence) -> tuple[dict[int, int], float]:
        """Tries the combinations that have rows, heaviest first, until smoothing could not lift the next."""
        weights, log_scale = self._row_weights(evidence)
        examples, group = unique_rows(self.joint.codes[list(targets)])
        logs = log(np.bincount(group, weights, len(examples)).astype(float)) + log_scale

        best: dict[int, int] = {}
        most_uniform = -math.inf
        if self.joint.pseudocounts:
            best, most_uniform = self._uniform.best_states(targets, evidence)
            most_uniform += self._log_uniform_share
        most = most_uniform
        for k in np.argsort(-logs.round(11), kind="stable"):
            if np.logaddexp(logs[k], most_uniform) <= most + 1e-11 and (best or logs[k] == -math.inf):
                break
            states = {v: int(self.joint.codes[v, examples[k]]) for v in targets}
            these = And(tuple(state_is(v, state) for v, state in states.items()))
            total = float(np.logaddexp(logs[k], self._log_uniform_part(evidence.also(these))))
            if total > most:
                best, most = states, total
        return best, most

    def sample(self, codes: Ints, evidence: Evidence, rng: np.random.Generator) -> bool:
        weights, log_scale = self._row_weights(evidence)
        log_rows = float(log(weights.sum())) + log_scale
        log_total = np.logaddexp(log_rows, self._log_uniform_part(evidence))
        if log_total == -math.inf:
            return False
        counted = np.less(rng.random(codes.shape[1]), math.exp(log_rows - log_total))
        if counted.any():
            picked = rng.choice(len(weights), counted.sum(), p=weights / weights.sum())
            codes[:, counted] = self.joint.codes[:, picked]
        if not counted.all():
            uniform = blank_sample(self.joint, int((~counted).sum()))
            self._uniform.sample(uniform, evidence, rng)
            codes[:, ~counted] = uniform
        return True

    def cost(self, evidence: Evidence, targets: Sequence[int] | None) -> float:
        return float(self.joint.codes.size)

    def _row_weights(self, evidence: Evidence) -> tuple[Floats, float]:
        """Each row's weight under the evidence, and the log of the scale that makes it a probability."""
        if evidence.do:
            raise QuestionError(
                "do(…) needs arcs, and this model is a joint distribution",
                hint="write arcs such as `A -> B`, which say what causes what",
            )
        logs = log_weights(self.joint, evidence, self.joint.codes)
        if not evidence.likelihoods:  # counts stay whole numbers
            return np.where(logs == 0, self.joint.weights, 0), self._log_unit
        logs += log(self.joint.weights)
        top = float(logs.max(initial=_LEAST_LOG))
        return np.exp(logs - top), self._log_unit + top

    def _log_uniform_part(self, evidence: Evidence) -> float:
        """What smoothing adds to P(evidence)."""
        if not self.joint.pseudocounts:
            return -math.inf
        return self._uniform.log_evidence(evidence) + self._log_uniform_share

    def _scaled_posterior(self, targets: Sequence[int], evidence: Evidence) -> tuple[Floats, float]:
        """Weights with an axis for each target, and the log of the scale that makes them P(targets, e)."""
        shape = [self.joint.sizes[v] for v in targets]
        check_memory(math.prod(shape), "the joint table of these variables", "ask about fewer variables")
        weights, log_scale = self._row_weights(evidence)
        cells = flat_index((self.joint.codes[v] for v in targets), shape, len(weights))
        counted = np.bincount(cells, weights, math.prod(shape)).astype(float).reshape(shape)
        if not self.joint.pseudocounts:
            return counted, log_scale

        elimination = self._uniform.elimination
        graph = elimination.ancestral_graph(evidence, targets)
        uniform, uniform_scale = elimination.unnormalized_posterior(graph, targets)
        logs = np.logaddexp(log(counted) + log_scale, log(uniform) + uniform_scale + self._log_uniform_share)
        top = float(logs.max(initial=_LEAST_LOG))
        return np.asarray(np.exp(logs - top)), top


class JointBatchQueries:
    """As `BatchQueries`. A joint distribution has no leaves, and so no `factors`."""

    def __init__(self, joint: JointDistribution) -> None:
        self._joint = joint

    def posteriors(self, target: int, codes: Ints, factors: Sequence[LogFactor]) -> Floats:
        logs = self._log_matches(codes, target)
        weights = np.exp(logs - shift_of(logs, 0))
        return np.asarray(weights / np.maximum(weights.sum(axis=0), 1))

    def best_states(self, target: int, codes: Ints, factors: Sequence[LogFactor]) -> Ints:
        return first_best(self._log_matches(codes, target), never=-math.inf)

    def log_probabilities(self, codes: Ints, factors: Sequence[LogFactor]) -> Floats:
        return np.asarray(self._log_matches(codes, None)[0])

    def _log_matches(self, codes: Ints, target: int | None) -> Floats:
        """(states of the target, or 1; rows): log P(state, the row's known cells)."""
        joint, known = self._joint, codes >= 0
        size, states = 1, np.zeros(len(joint.weights), dtype=np.intp)
        if target is not None:
            size, states = joint.sizes[target], joint.codes[target]
            known[target] = False
        log_unit, log_uniform_share = _log_shares(joint)
        result = np.empty((size, codes.shape[1]))
        for rows in equal_rows(known.astype(np.int8)):
            columns = np.flatnonzero(known[:, rows[0]])
            examples, group = unique_rows(np.hstack([codes[np.ix_(columns, rows)], joint.codes[columns]]))
            asked, own = group[: len(rows)], group[len(rows) :]
            counts = np.bincount(own * size + states, joint.weights, len(examples) * size).reshape(-1, size)
            uniform = log_uniform_share - math.log(size) - sum(math.log(joint.sizes[v]) for v in columns)
            result[:, rows] = np.logaddexp(log(counts[asked].T.astype(float)) + log_unit, uniform)
        return result


def _log_shares(joint: JointDistribution) -> tuple[float, float]:
    """The log probability of one unit of a row's weight, and of all the pseudocounts together."""
    pseudocounts = float(log(np.asarray(float(joint.pseudocounts)))) + sum(map(math.log, joint.sizes))
    total = float(np.logaddexp(log(joint.weights.sum()), pseudocounts))
    return -total, pseudocounts - total
