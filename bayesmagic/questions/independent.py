"""`independent`: by d-separation in a network, and by the numbers in a joint distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference import query
from bayesmagic.language.syntax import Independent
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.graph import children_of, open_path, reachable
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import Given, log_of_possible, resolve_given, whole_variable
from bayesmagic.questions.rows import merged

_MOST_LISTED = 4096  # combinations; past this, those that never occur are left out


@dataclass(frozen=True, eq=False)
class Separation:
    """The graph here has one more node, a known child, for each term such as `A or B` that fixes no state."""

    network: BayesianNetwork
    asked: tuple[int, ...]
    given: str
    evidence: Evidence
    labels: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]
    known: frozenset[int]
    path: tuple[int, ...]  # an open one; empty if there is none

    @property
    def truth(self) -> bool:
        return not self.path

    def opener(self, collider: int) -> int:
        """The known variable that opens a collider: itself, or a descendant."""
        if collider in self.known:
            return collider
        return min(reachable(children_of(self.parents), [collider]) & self.known)


@dataclass(frozen=True, eq=False)
class Factorisation:
    """Two numbers for each combination of states."""

    joint: JointDistribution
    asked: tuple[int, ...]
    given: Given
    codes: Ints  # (the variables of `given.each` and then `asked`, combinations)
    together: Floats  # P(asked | given); 0 where what is given is impossible
    product: Floats  # of each asked variable's own P(variable | given)

    @property
    def truth(self) -> bool:
        """Both columns sum to 1, so if they agree where the rows are, the product is 0 elsewhere too."""
        return bool(np.allclose(self.together, self.product, rtol=1e-9, atol=0))


def answer(statement: Independent, context: Context) -> Separation | Factorisation:
    asked: list[int] = []
    for word in statement.names:
        if (v := context.variable(word)) in asked:
            raise QuestionError(f"{word.text} is named twice", word.span, "name different variables")
        asked.append(v)
    if isinstance(context.model, JointDistribution):
        return _compare(statement, context, context.model, tuple(asked))
    return _separate(statement, context, context.model, tuple(asked))


def _refuse_given(statement: Independent, asked: tuple[int, ...], known: set[int]) -> None:
    for word, v in zip(statement.names, asked, strict=True):
        if v in known:
            raise QuestionError(
                f"{word.text} is both asked about and given", word.span, "keep it on one side of the bar"
            )


def _separate(
    statement: Independent, context: Context, network: BayesianNetwork, asked: tuple[int, ...]
) -> Separation:
    words = [whole_variable(term, network, states_first=False) for term in statement.given]
    whole = [context.variable(word) for word in words if word]
    rest = [term for term, word in zip(statement.given, words, strict=True) if not word]
    given = resolve_given(rest, context)
    evidence = replace(given.evidence, do={**given.evidence.do, **dict.fromkeys(given.forced, 0)})
    if evidence.jeffrey:
        raise QuestionError(
            "d-separation cannot take `belief(…)`, whose effect depends on the numbers",
            hint="give the variable by its name, or use `likelihood(…)`",
        )
    known = {*whole, *evidence.observed, *evidence.leaf_values, *evidence.do}
    _refuse_given(statement, asked, known)
    labels = [name_text(name) for name in network.names]
    text = ", ".join(filter(None, [*(labels[v] for v in whole), given.text(network)]))
    parents = [() if v in evidence.do else its_parents for v, its_parents in enumerate(network.parents)]
    for term in evidence.terms():
        if scope := term.soft_variables:
            known.add(len(parents))
            parents.append(tuple(sorted(set(scope))))
            labels.append(f"({evidence_text(term, network.variables)})")
    # Variables that are d-separated in pairs are also independent all together.
    paths = (open_path(parents, a, b, known) for a, b in combinations(asked, 2))
    path = tuple(next(filter(None, paths), ()))
    drawn = replace(evidence, observed={**dict.fromkeys(whole, 0), **evidence.observed})
    return Separation(network, asked, text, drawn, tuple(labels), tuple(parents), frozenset(known), path)


def _compare(
    statement: Independent, context: Context, joint: JointDistribution, asked: tuple[int, ...]
) -> Factorisation:
    given = resolve_given(statement.given, context, yes_no_too=True)
    if given.forced:
        context.network("do")
    _refuse_given(statement, asked, {*given.each, *given.evidence.observed})
    codes, weights = _combinations(joint, (*given.each, *asked), given.evidence)
    conditions = list(range(len(given.each)))

    def pooled(rows: list[int]) -> Floats:
        """For each combination, the weight of all that share its states of these variables."""
        _, key = unique_rows(codes[rows])
        return np.asarray(np.bincount(key, weights)[key])

    totals = pooled(conditions)
    totals[totals == 0] = 1
    product = np.ones(len(weights))
    for row in range(len(conditions), len(codes)):
        product *= pooled([*conditions, row]) / totals
    return Factorisation(joint, asked, given, codes, weights / totals, product)


def _combinations(
    joint: JointDistribution, scope: tuple[int, ...], evidence: Evidence
) -> tuple[Ints, Floats]:
    """Combinations of these variables' states, as columns, and their weights under the evidence."""
    sizes = [joint.sizes[v] for v in scope]
    if joint.pseudocounts or math.prod(sizes) <= _MOST_LISTED:
        way_out = "leave `smooth` out, group their states with `bins`"
        check_memory((2 * len(scope) + 8) * math.prod(sizes), "comparing these variables", way_out)
        return np.indices(sizes).reshape(len(scope), -1), query.joint(joint, scope, evidence).ravel()
    log_of_possible(joint, evidence)
    logs = query.engine_of(joint).log_weights(joint.codes, evidence)
    weights = joint.weights * np.exp(logs - logs.max())
    occurring = np.flatnonzero(weights)
    codes, places = merged(joint.codes[list(scope)][:, occurring])
    return codes, np.asarray(np.bincount(places, weights[occurring]))
