"""`P(…)` about a variable without states: `P(Temp | Play)`, `P(Temp < 70 | Play)`, `P(Temp = 66 | Play)`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, checked_exp
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.compiler.regions import leaves_named
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine, refuse_tuned
from bayesmagic.language.syntax import Probability, conjuncts
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.regions import EVERYWHERE, Region
from bayesmagic.questions.probability.counts import count_mixture
from bayesmagic.questions.probability.discrete import Probabilities
from bayesmagic.questions.probability.rates import posterior_under
from bayesmagic.questions.probability.two_rates import one_above_other, rates_compared
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.moments import parents_posterior
from bayesmagic.questions.shared.query import Cases, Given, each_case, resolve_given, whole_variable
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.cpds import gaussian_view_of
from bayesmagic.render.cpds.gaussian import GaussianView
from bayesmagic.render.distributions import cases_grid, evidence_measure
from bayesmagic.render.document import Heading
from bayesmagic.render.labels import possible_index, states_text
from bayesmagic.render.math import Prob
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class GaussianMixture(Result):
    """p(x | e) = Σᵤ P(u | e) N(x; μᵤ, σᵤ²), over the parents' states u. Each case holds P(u | e)."""

    leaf: GaussianView
    given: Given
    cases: Cases

    def moments(self, weights: Floats) -> tuple[float, float]:
        """The mean, Σ wᵤ μᵤ, and the standard deviation, √Σ wᵤ (σᵤ² + (μᵤ − mean)²)."""
        cpd = self.leaf.cpd
        mean = float((weights * cpd.mean).sum())
        return mean, math.sqrt((weights * (cpd.variance + (cpd.mean - mean) ** 2)).sum())

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [self.moments(weights) for weights in self.cases.values() if weights is not None]
        index = possible_index(self.leaf.network, self.given.each, self.cases)
        return pd.DataFrame(rows, index, ["mean", "sd"])

    def page(self) -> Page:
        network, each = self.leaf.network, self.given.each
        question = Prob(name_text(self.leaf.variable.name), self.given.text(network))
        grid = cases_grid(network, each, self.cases, ["mean", "sd"], lambda w: map(number, self.moments(w)))
        curves = [(states_text(network, each, case), w) for case, w in self.cases.items() if w is not None]
        return Page([Heading(question), grid, *self.leaf.density_blocks(curves, len(curves), question.text)])


def leaves_in(statement: Probability, model: CoreModel) -> list[int]:
    """The variables without states that stand before the bar, once for each mention."""
    return list(rates_compared(model, statement.targets) or leaves_named(model, statement.targets))


def about_leaves(statement: Probability, context: Context) -> Result:
    engine, network = context.engine, context.network("P(…)")
    given, parts = resolve_given(statement.given, context), list(conjuncts(statement.targets))
    if rates := rates_compared(network, statement.targets):
        return one_above_other(engine, rates, given)
    leaves = leaves_in(statement, network)
    for v in leaves:
        if not isinstance(given.evidence.leaf_values.get(v, EVERYWHERE), Region):
            raise QuestionError(f"{name_text(network.names[v])} is given, so it cannot also be asked for")
    if len(parts) > 1 or not whole_variable(parts[0], network):
        return probability_of_findings(engine, context.evidence(parts), given)
    if posterior := leaf_posterior(engine, network, leaves[0], given):
        return posterior
    name = name_text(network.names[leaves[0]])
    if leaves[0] in given.evidence.leaf_values:
        hint = f"ask for a range of it, or for E[{name} | …] or SD({name} | …)"
        raise QuestionError(f"{name} is given a range, so it is no mixture of normals", hint=hint)
    raise QuestionError(
        f"{name} is a text variable, and has no distribution over states",
        hint=f'`show {name}` lists its most telling words; P({name} = "a text") weighs one text',
    )


def leaf_posterior(engine: Engine, network: BayesianNetwork, v: int, given: Given) -> Result | None:
    """The distribution of a rate, a count or a Gaussian. None for a text, or a Gaussian that is given."""
    if v in network.rates:
        return posterior_under(engine, v, given)
    if network.variables[v].whole:
        return count_mixture(engine, network, v, given)
    leaf = gaussian_view_of(network, v)
    if leaf is None or v in given.evidence.leaf_values:
        return None
    return GaussianMixture(
        leaf, given, each_case(engine, given, partial(parents_posterior, engine, network, v))
    )


def probability_of_findings(engine: Engine, asked: Evidence, given: Given) -> Probabilities:
    """P(asked, given) / P(given), which is a density if a Gaussian's value is asked."""
    model = engine.model

    def log_conditional(evidence: Evidence) -> float:
        if not asked.trials:
            refuse_tuned(model, asked.variables, evidence, "the probability of the class and a feature")
        identified = engine.identified(asked.variables, evidence)
        before = identified.require_possible(evidence)
        both = evidence.joined(asked)
        check_trials(model, both)
        return identified.log_probability(both) - before

    def log_under(evidence: Evidence) -> Floats:
        logs = [math.log(weight) + log_conditional(case) for weight, case in evidence.cases()]
        return np.asarray(np.logaddexp.reduce(logs))

    logs = each_case(engine, given, log_under)
    cases: Cases = {
        case: log if log is None else np.array(checked_exp(float(log))) for case, log in logs.items()
    }
    density = evidence_measure(model, asked) == "density"
    subject, log = evidence_text(asked, model.variables), logs.get(())
    return Probabilities(
        model, subject, (), given, cases, density=density, log=None if log is None else float(log)
    )
