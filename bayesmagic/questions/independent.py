"""`independent`: by d-separation in a network, and by the numbers in a joint distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Independent
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.graph import children_of, open_path, reachable
from bayesmagic.model.network import BayesianNetwork, JointDistribution
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.keys import TruthKey
from bayesmagic.questions.shared.query import Given, resolve_given, whole_variable
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import likeliest
from bayesmagic.render.document import (
    MOST_ROWS,
    Block,
    Grid,
    Line,
    Note,
    Picture,
    Row,
    abridged,
    muted,
    strong,
)
from bayesmagic.render.graph import MOST_WHOLE, graph_svg, opening
from bayesmagic.render.math import Prob, side_by_side
from bayesmagic.render.page import Page

_MOST_LISTED = 4096  # combinations; past this, those that never occur are left out
_MOST_STEPS = 12  # of a path


@dataclass(frozen=True, eq=False)
class Separation(Result):
    """Variables are d-separated if every path between them is blocked by what is known.

    The graph here has one more node, a known child, for each term such as `A or B` that fixes no state.
    """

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

    def key(self) -> TruthKey:
        return TruthKey(
            self.truth, "Not right. Follow each path between them, and ask whether it is blocked."
        )

    def page(self) -> Page:
        return _separation_page(self)

    def opener(self, collider: int) -> int:
        """The known variable that opens a collider: itself, or a descendant."""
        if collider in self.known:
            return collider
        return min(reachable(children_of(self.parents), [collider]) & self.known)


@dataclass(frozen=True, eq=False)
class Factorisation(Result):
    """Variables are independent given Z if P(X, Y | Z) = P(X | Z) P(Y | Z), in each combination of states."""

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

    def key(self) -> TruthKey:
        return TruthKey(
            self.truth, "Not right. Compare their joint probabilities with the products of their own."
        )

    def page(self) -> Page:
        return _factorisation_page(self)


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
    parents = [tuple(its_parents) for its_parents in network.parents_under(evidence)]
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
    codes, weights = _combinations(context.engine, joint, (*given.each, *asked), given.evidence)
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
    engine: Engine, joint: JointDistribution, scope: tuple[int, ...], evidence: Evidence
) -> tuple[Ints, Floats]:
    """Combinations of these variables' states, as columns, and their weights under the evidence."""
    sizes = [joint.sizes[v] for v in scope]
    if joint.pseudocounts or math.prod(sizes) <= _MOST_LISTED:
        way_out = "leave `smooth` out, group their states with `bins`"
        check_memory((2 * len(scope) + 8) * math.prod(sizes), "comparing these variables", way_out)
        return np.indices(sizes).reshape(len(scope), -1), engine.posterior(scope, evidence).ravel()
    engine.require_possible(evidence)
    logs = engine.log_weights(joint.codes, evidence)
    weights = joint.weights * np.exp(logs - logs.max())
    occurring = np.flatnonzero(weights)
    codes = joint.codes[list(scope)][:, occurring]
    examples, places = unique_rows(codes)
    return codes[:, examples], np.asarray(np.bincount(places, weights[occurring]))


def _verdict(truth: bool, names: Sequence[str], given: str) -> Line:
    claim = f"{listing(names, last=' and ')} are {'' if truth else 'not '}independent"
    if given:
        claim += f" given {abridged(given)}"
    return Line([strong("Yes" if truth else "No"), f": {claim}."])


def _separation_page(answer: Separation) -> Page:
    network, path = answer.network, answer.path
    verdict = _verdict(answer.truth, [answer.labels[v] for v in answer.asked], answer.given)
    if answer.truth:
        return Page([verdict, Note("No path between them is open: they are d-separated.")], framed=False)
    steps = [f" {'→' if a in answer.parents[b] else '←'} {answer.labels[b]}" for a, b in pairwise(path)]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS - 1 : -1] = [f" … {len(steps) - _MOST_STEPS:,} more …"]
    blocks: list[Block] = [
        verdict,
        Line(["This path is open: ", strong(answer.labels[path[0]] + "".join(steps))]),
    ]
    middles = range(1, min(len(path) - 1, _MOST_STEPS))
    blocks += [Line(muted(_reason(answer, *path[i - 1 : i + 2])), indent=1) for i in middles]
    real = [v for v in path if v < len(network.variables)]
    only = opening(network, real)
    evidence = replace(answer.evidence, events=(), likelihoods=())
    alt = "the graph, with the open path drawn"
    blocks.append(Picture(lambda: graph_svg(network, evidence=evidence, path=path, only=only), alt))
    if only:
        part = "the start of the path" if len(real) > MOST_WHOLE else "the path and its surroundings"
        blocks.append(Note(f"Only {part}, of {len(network.variables):,} variables."))
    blocks.append(Note("This goes by the arcs alone: special numbers in the tables could still cancel out."))
    return Page(blocks)


def _reason(answer: Separation, before: int, v: int, after: int) -> str:
    name = answer.labels[v]
    arriving = sum(other in answer.parents[v] for other in (before, after))
    if arriving < 2:
        return f"{name} is {'a link in a chain' if arriving else 'a common cause'}, and is not given"
    opener = answer.opener(v)
    how = "is given" if opener == v else f"its descendant {answer.labels[opener]} is given"
    return f"{name} is a common effect, and {how}"


def _factorisation_page(answer: Factorisation) -> Page:
    joint, given = answer.joint, answer.given.text(answer.joint, starred=False)
    names = [name_text(joint.names[v]) for v in answer.asked]
    scope = [joint.variables[v] for v in (*answer.given.each, *answer.asked)]
    gaps = np.abs(answer.together - answer.product)
    widest = None if answer.truth else int(np.argmax(gaps >= gaps.max() * (1 - 1e-9)))
    rows = []
    for i in likeliest(answer.together if answer.truth else gaps, MOST_ROWS):
        states = [variable.states[s] for variable, s in zip(scope, answer.codes[:, i], strict=True)]
        numbers = [number(answer.together[i]), number(answer.product[i])]
        rows.append(Row([*states, *numbers], marked=i == widest))
    together = Prob(", ".join(names), given)
    product = side_by_side(Prob(name, given) for name in names)
    blocks: list[Block] = [
        _verdict(answer.truth, names, given),
        Grid([*(variable.name for variable in scope), together, product], rows, total=gaps.size),
        Note(
            "The two columns agree in every row."
            if answer.truth
            else f"The two columns differ by up to {number(gaps.max())}, in the marked row."
        ),
    ]
    if gaps.size < math.prod(len(variable.states) for variable in scope):
        blocks.append(Note("Combinations that never occur are left out."))
    if joint.written is None and not answer.truth:
        counts = counted(joint.weights.sum(), "counted row")
        blocks.append(Note(f"This compares {counts} exactly; in a sample, a small gap may be chance."))
    return Page(blocks)
