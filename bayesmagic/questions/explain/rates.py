"""The working with an unknown rate: what was seen is added to the Beta's counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import exact, from_log, number
from bayesmagic.common.wording import counted
from bayesmagic.inference import Engine
from bayesmagic.model.beta import BetaMixture
from bayesmagic.model.cpd.rates import BetaCPD
from bayesmagic.model.evidence import Evidence, Is
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.quantities import Quantity, ValueOf, variables_of
from bayesmagic.model.rates import Tally, draws_of, prior_of, tally
from bayesmagic.questions.explain.working import MOST_CASES, Working
from bayesmagic.questions.shared.query import Given
from bayesmagic.questions.shared.result import Explained
from bayesmagic.render.beta import beta_parameter_text, beta_text, mixture_text
from bayesmagic.render.document import MOST_ROWS, Block, Cell, Details, Equation, Grid, Heading, Line, Note
from bayesmagic.render.figures import figure, final_figure
from bayesmagic.render.labels import names_of, state_names
from bayesmagic.render.math import (
    Call,
    FinalFigure,
    Math,
    Numeral,
    Omitted,
    Phrase,
    Power,
    Quotient,
    Sum,
    Symbol,
    added,
    side_by_side,
    times,
)
from bayesmagic.render.page import Page

_THETA = Symbol("θ")
_MOST_TERMS = 4
_MOST_RATES = 4
_AREA = "The answer is the area under that density over the range or, for one value, its height."
_VOLUME = "The answer is the integral of the rates' joint density over the values that are asked about."


def rates_behind(network: BayesianNetwork, asked: Sequence[int], evidence: Evidence) -> list[int]:
    """The unknown rates that an answer passes through."""
    needed = network.ancestral_set(evidence, asked)
    return [rate for rate in network.rates if rate in needed]


def counting_blocks(
    engine: Engine, network: BayesianNetwork, rate: int, evidence: Evidence
) -> Iterator[Block]:
    """From the prior to the posterior."""
    counts, name = tally(network, rate, evidence), name_text(network.names[rate])
    seen = f"{counted(counts.successes, 'success', 'successes')} and {counted(counts.failures, 'failure')}"
    if isinstance(known := evidence.leaf_values.get(rate), float):
        yield Line(f"{name} is given, so each draw succeeds with probability {number(known)} on its own.")
        return
    if not evidence and not network.parents[rate]:
        yield Line(
            f"Nothing is seen, so {name} follows {mixture_text(engine.rate_posterior(rate, evidence))}."
        )
        return
    yield Heading(f"Add the counts to the Beta of {name}")
    yield Line(f"Write θ for {name}. Every trial has the same θ, and the evidence holds {seen}.", 1)
    if network.parents[rate]:
        yield from _by_parents(engine, network, rate, evidence, counts)
    else:
        yield from _one_beta(network, rate, counts)
    needed = network.ancestral_set(evidence).difference(evidence.observed, evidence.do)
    if uncertain := [child for child in network.children[rate] if child in needed]:
        yield Line(
            f"The evidence bears on {names_of(network, uncertain)} without settling it, "
            "so the posterior mixes a Beta for each further count.",
            1,
        )
    if known is not None:
        yield Line(f"Only the given range of {name} is kept, and is scaled to make 1.", 1)


def _beta_kernel(first: float, second: float) -> Math:
    """θ to the `first` power, times 1 − θ to the `second`, without a factor whose power is 0."""
    parts: list[Math] = []
    for base, power in ((_THETA, first), (Sum([Numeral("1"), _THETA], ["−"]), second)):
        if power == 1:
            parts.append(base)
        elif power > 0 and float(power).is_integer():
            parts.append(Power(base, int(power)))
        elif power:
            parts.append(Power(base, Numeral(beta_parameter_text(power))))
    return side_by_side(parts) if parts else Numeral("1")


def _updated_beta_text(a: float, b: float, counts: Tally) -> str:
    return (
        f"Beta({beta_parameter_text(a)} + {counts.successes}, {beta_parameter_text(b)} + {counts.failures})"
    )


def _one_beta(network: BayesianNetwork, rate: int, counts: Tally) -> Iterator[Block]:
    prior = prior_of(network, rate)
    a, b = float(prior.a), float(prior.b)
    after = a + counts.successes, b + counts.failures
    rows: list[list[Cell]] = [
        ["prior", _beta_kernel(a - 1, b - 1), beta_text(a, b)],
        ["likelihood", _beta_kernel(counts.successes, counts.failures), ""],
    ]
    foot: list[Cell] = [
        "product",
        _beta_kernel(after[0] - 1, after[1] - 1),
        f"{_updated_beta_text(a, b, counts)} = {beta_text(*after)}",
    ]
    yield Grid(["", "in proportion to", ""], rows, [foot])


def _by_parents(
    engine: Engine, network: BayesianNetwork, rate: int, evidence: Evidence, counts: Tally
) -> Iterator[Block]:
    prior, parents = prior_of(network, rate), network.parents[rate]
    before, after = (engine.posterior(parents, given) for given in (Evidence(do=evidence.do), evidence))
    logs = counts.log_likelihoods(prior)
    rows: list[list[Cell]] = []
    for row in islice(np.ndindex(prior.a.shape), MOST_ROWS):
        a, b = float(prior.a[row]), float(prior.b[row])
        posterior = (
            f"{_updated_beta_text(a, b, counts)} = {beta_text(a + counts.successes, b + counts.failures)}"
        )
        rows.append(
            [
                *state_names(network, parents, row),
                posterior,
                number(float(before[row])),
                from_log(float(logs[row])),
                number(float(after[row])),
            ]
        )
    header = [*(network.names[parent] for parent in parents), "θ follows", "prior", "likelihood", "posterior"]
    yield Grid(header, rows, total=prior.a.size)
    ways = "the number of orders, times " if counts.log_coefficients else ""
    yield Note(
        f"A row's likelihood is {ways}B(a + successes, b + failures) / B(a, b), for the Beta function B. "
        "Its posterior is in proportion to prior × likelihood, and to any other evidence."
    )


def mean_sides(posterior: BetaMixture, of_failure: bool = False) -> list[Math]:
    """The mean of Beta(a, b) is a / (a + b), and that of a mixture is the weighted mean of those."""
    a, b = (posterior.b, posterior.a) if of_failure else (posterior.a, posterior.b)
    pairs = [(exact(x), exact(y)) for x, y in zip(a[:_MOST_TERMS], b[:_MOST_TERMS], strict=True)]
    means: list[Math] = [Quotient(figure(x), Sum([figure(x), figure(y)])) for x, y in pairs]
    if len(pairs) == 1:
        return [means[0], final_figure(pairs[0][0] / sum(pairs[0]))]
    terms = [
        times([Numeral(number(weight)), mean]) for weight, mean in zip(posterior.weights, means, strict=False)
    ]
    return [
        added([*terms, Omitted()] if len(a) > len(terms) else terms),
        final_figure(float(posterior.weights @ (a / (a + b)))),
    ]


@dataclass(frozen=True, eq=False)
class AddedCounts(Working):
    """For a question about variables with states, or about trials."""

    network: BayesianNetwork
    rates: Sequence[int]
    findings: Evidence  # the trials that are asked about, if any

    def blocks(self) -> Iterator[Block]:
        for rate in self.rates[:_MOST_RATES]:
            yield from counting_blocks(self.query.engine, self.network, rate, self.query.evidence)
        if len(self.rates) > _MOST_RATES:
            yield Line(f"Likewise {names_of(self.network, self.rates[_MOST_RATES:])}.", 1)
        yield from self._last_step()

    def _last_step(self) -> Iterator[Block]:
        query, network, rate = self.query, self.network, self.rates[0]
        event, evidence = query.event, query.evidence
        if set(query.variables) <= set(network.parents[rate]) and not self.findings:
            return
        is_untouched = rate not in evidence.leaf_values and not network.ancestral_set(evidence).union(
            evidence.do
        ).intersection(query.variables)
        if isinstance(event, Is) and network.parents[event.variable] == (rate,) and is_untouched:
            cpd = draws_of(network, event.variable)
            if cpd.draws == len(event.states) == 1:
                is_failure = not cpd.successes[min(event.states)]
                yield Line(
                    f"One more such trial has the chance {'1 − θ' if is_failure else 'θ'}: take its mean.", 1
                )
                yield Equation(
                    query.question, mean_sides(query.engine.rate_posterior(rate, evidence), is_failure)
                )
                return
        yield Line(
            "Under Beta(a, b), s further successes and f failures in one order have the probability "
            "B(a + s, b + f) / B(a, b), for the Beta function B.",
            1,
        )
        yield from self._ratio_of_betas(rate)

    def _ratio_of_betas(self, rate: int) -> Iterator[Block]:
        """Worked out, if only trials at this rate are asked about, and its posterior is one whole Beta."""
        query, more = self.query, tally(self.network, rate, self.findings)
        only_trials = (
            self.findings.variables
            and set(self.findings.variables) == {rate}
            and not self.findings.leaf_values
        )
        if only_trials and not more.log_coefficients and rate not in query.evidence.leaf_values:
            posterior = query.engine.rate_posterior(rate, query.evidence)
            if len(posterior.weights) == 1:
                a, b = float(posterior.a[0]), float(posterior.b[0])
                top, bottom = (
                    Call(Phrase("B"), f"{beta_parameter_text(x)}, {beta_parameter_text(y)}")
                    for x, y in ((a + more.successes, b + more.failures), (a, b))
                )
                log = float(more.log_likelihoods(BetaCPD(np.array(a), np.array(b))))
                yield Equation(query.question, [Quotient(top, bottom), FinalFigure(Numeral(from_log(log)))])
                return
        yield Line("The answer adds up such terms, as in any network.", 1)


def moment_blocks(
    engine: Engine,
    network: BayesianNetwork,
    quantity: Quantity,
    evidence: Evidence,
    mean: Math,
    variance: Math | None,
) -> Iterator[Block]:
    """For a formula that holds a rate. `mean` and `variance` name what is to be worked out."""
    for rate in rates_behind(network, variables_of(quantity), evidence)[:_MOST_RATES]:
        yield from counting_blocks(engine, network, rate, evidence)
    if not isinstance(quantity, ValueOf) or quantity.variable in evidence.leaf_values:
        yield Line(
            "The formula is multiplied out, and each power of a rate has its mean under that posterior.", 1
        )
        return
    posterior = engine.rate_posterior(quantity.variable, evidence)
    yield Equation(mean, mean_sides(posterior))
    if variance is not None and len(posterior.weights) == 1:
        a, b = exact(posterior.a[0]), exact(posterior.b[0])
        formula = Quotient(times([figure(a), figure(b)]), times([Power(figure(a + b), 2), figure(a + b + 1)]))
        yield Equation(
            variance, [Phrase("ab / ((a + b)² (a + b + 1))"), formula, final_figure(posterior.variance)]
        )


@dataclass(frozen=True, eq=False)
class RateExplanation(Explained):
    """For a question about a rate itself."""

    engine: Engine
    network: BayesianNetwork
    rates: Sequence[int]
    given: Given

    def page(self) -> Page:
        blocks = list(self.result.page().blocks)
        possible = (case for _, case in self.given.cases(self.network) if self.engine.is_possible(case))
        for evidence in islice(possible, MOST_CASES):
            working = [
                block
                for rate in self.rates[:_MOST_RATES]
                for block in counting_blocks(self.engine, self.network, rate, evidence)
            ]
            blocks += (
                [Details(evidence_text(evidence, self.network.variables), working)]
                if self.given.each
                else working
            )
        if self.number is not None:
            blocks.append(Line(_AREA if len(self.rates) == 1 else _VOLUME, 1))
        return Page(blocks)
