"""`P(…)` about a Gaussian or text leaf: `P(Temp | Play)`, `P(Temp < 70 | Play)`, `P(Temp = 66 | Play)`."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import as_number, name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference import query as inference
from bayesmagic.language.syntax import Bare, Comparison, Condition, Junction, Negation, Probability
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.evidence import Evidence, evidence_text, state_is
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import (
    Cases,
    Given,
    each_case,
    log_of_possible,
    question_text,
    resolve_given,
    unlogged,
    whole_variable,
)

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian leaf's distribution: each case weighs the normals of its table, in the table's order."""

    model: BayesianNetwork
    variable: int
    table: GaussianCPD
    given: Given
    cases: Cases

    @property
    def text(self) -> str:
        return question_text(name_text(self.model.names[self.variable]), self.given.text(self.model))

    def moments(self, weights: Floats) -> tuple[float, float]:
        """The mean and the standard deviation."""
        mean = float((weights * self.table.mean).sum())
        return mean, math.sqrt((weights * (self.table.variance + (self.table.mean - mean) ** 2)).sum())

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        from bayesmagic.questions.frames import combinations

        possible = np.array([weights is not None for weights in self.cases.values()])
        rows = [self.moments(weights) for weights in self.cases.values() if weights is not None]
        return pd.DataFrame(rows, combinations(self.model, self.given.each)[possible], ["mean", "sd"])


@dataclass(frozen=True, eq=False)
class Values:
    """One number for each case."""

    subject: str
    given: Given
    cases: Cases
    density: bool = False
    log: float | None = None  # of the number, where there is one case


def is_asked(statement: Probability, model: CoreModel) -> bool:
    return bool(leaves_in(statement, model))


def leaves_in(statement: Probability, model: CoreModel) -> tuple[int, ...]:
    """The Gaussian and text variables that stand before the bar."""
    return tuple(dict.fromkeys(v for part in _parts(statement) if (v := _leaf(part, model)) is not None))


def answer(statement: Probability, context: Context) -> Mixture | Values:
    network = context.network("P(…)")
    given, parts = resolve_given(statement.given, context), _parts(statement)
    leaves = [v for part in parts if (v := _leaf(part, network)) is not None]
    for v in leaves:
        if v in given.evidence.leaf_values:
            raise QuestionError(f"{name_text(network.names[v])} is given, so it cannot also be asked for")
    v, table = leaves[0], network.cpds[leaves[0]]
    if len(parts) == 1 and whole_variable(parts[0], network):
        if not isinstance(table, GaussianCPD):
            name = name_text(network.names[v])
            raise QuestionError(
                f"{name} is a text variable, and has no distribution over states",
                hint=f'`show {name}` lists its most telling words; P({name} = "a text") weighs one text',
            )
        cases = each_case(network, given, lambda evidence: parent_weights(network, v, evidence))
        return Mixture(network, v, table, given, cases)
    bounds = [part for part in parts if isinstance(part, Comparison) and part.sign[0] in "<>"]
    if isinstance(table, GaussianCPD) and len(bounds) == len(parts) == leaves.count(v):
        return _interval(network, v, table, bounds, given)
    return _likelihood(network, context.evidence(parts), given)


def number_of(statement: Probability, context: Context) -> float:
    found = answer(statement, context)
    value = found.cases.get(())
    if isinstance(found, Mixture) or value is None:
        raise QuestionError(
            "this is a whole distribution or table, and one number is needed here",
            hint="give each variable a value or a bound, as in `P(Temp < 70 | Play = yes)`",
        )
    return float(value)


def parent_weights(network: BayesianNetwork, v: int, evidence: Evidence) -> Floats:
    """The posterior over the rows of a leaf's table."""
    if network.parents[v]:
        return inference.joint(network, network.parents[v], evidence)
    log_of_possible(network, evidence)
    return np.ones(())


def _parts(statement: Probability) -> list[Condition]:
    """What stands before the bar, split at commas and at `and`."""
    return [
        part
        for target in statement.targets
        for part in (target.parts if isinstance(target, Junction) and target.sign == "and" else [target])
    ]


def _leaf(part: Condition, model: CoreModel) -> int | None:
    if isinstance(part, Junction | Negation):
        return None
    v = model.spellings.get(part.word.text if isinstance(part, Bare) else part.name.text)
    return None if v is None or model.variables[v].discrete else v


def _interval(
    network: BayesianNetwork, v: int, table: GaussianCPD, bounds: list[Comparison], given: Given
) -> Values:
    name, low, high = name_text(network.names[v]), -math.inf, math.inf
    for bound in bounds:
        word = bound.values[0]
        edge = as_number(word.text)
        if edge is None:
            raise QuestionError(f"{name} is a number, and {word.text} is not one", word.span)
        low, high = (low, min(high, edge)) if bound.sign[0] == "<" else (max(low, edge), high)

    def area(mean: float, variance: float) -> float:
        a, b = ((edge - mean) / math.sqrt(2 * variance) for edge in (low, high))
        # Subtract the two smaller tails, so that a far one keeps its digits.
        return max(math.erfc(a) - math.erfc(b) if a > 0 else math.erfc(-b) - math.erfc(-a), 0) / 2

    areas = np.vectorize(area, otypes=[float])(table.mean, table.variance)
    cases = each_case(network, given, lambda e: np.array((parent_weights(network, v, e) * areas).sum()))
    return Values(" and ".join(f"{name} {b.sign} {b.values[0].text}" for b in bounds), given, cases)


def _likelihood(network: BayesianNetwork, asked: Evidence, given: Given) -> Values:
    """P(asked, given) / P(given), which is a density if a Gaussian reading is asked."""

    def log_plain(evidence: Evidence) -> float:
        before = log_of_possible(network, evidence)
        both = replace(evidence, leaf_values={**evidence.leaf_values, **asked.leaf_values})
        for event in (*(state_is(v, state) for v, state in asked.observed.items()), *asked.events):
            both = both.also(event)
        return inference.log_probability(network, both) - before

    def log_under(evidence: Evidence) -> Floats:
        logs = [math.log(share) + log_plain(case) for share, case in evidence.cases()]
        return np.asarray(np.logaddexp.reduce(logs))

    logs = each_case(network, given, log_under)
    cases: Cases = {
        case: log if log is None else np.array(unlogged(float(log))) for case, log in logs.items()
    }
    density = any(network.variables[v].domain == "continuous" for v in asked.leaf_values)
    log = logs.get(())
    text = evidence_text(asked, network.variables)
    return Values(text, given, cases, density, log if log is None else float(log))
