"""An unknown rate θ with a Beta prior, and the variables that count successes at that rate.

A rate has no states, yet it has children. Inference integrates it out: see inference/rates.py.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, log_gamma
from bayesmagic.common.names import name_text, spell
from bayesmagic.errors import QuestionError
from bayesmagic.model.beta import log_beta, log_kernel, log_within
from bayesmagic.model.cpd.base import CPD, AddVariable, ConditionalFactor, Origin, ParentStates, Value
from bayesmagic.model.evidence import state_is
from bayesmagic.model.notation import event_text
from bayesmagic.model.regions import Region
from bayesmagic.model.variables import Variable


def needs_tables() -> QuestionError:
    return QuestionError(
        "this works on tables of numbers, and the model has an unknown rate in place of one",
        hint="ask `P(…)`, which is exact; or give the rate a few states, as in `Bias: 0.25, 0.5, 0.75`",
    )


@dataclass(frozen=True, eq=False)
class BetaCPD(CPD):
    a: Floats  # (*parents)
    b: Floats
    origin: Origin = "written"

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> list[ConditionalFactor]:
        return []

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> Floats:
        if isinstance(value, Region):
            return np.asarray(log_within(value, self.a, self.b)[parents])
        return np.asarray(
            (log_kernel(float(value), self.a - 1, self.b - 1) - log_beta(self.a, self.b))[parents]
        )

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> Floats:
        return rng.beta(self.a[tuple(parents)], self.b[tuple(parents)], count)

    def reordered(self, orders: Sequence[Ints]) -> Self:
        index = np.ix_(*orders)
        return replace(self, a=np.asarray(self.a[index]), b=np.asarray(self.b[index]))

    def row_text(self, parents: tuple[int, ...]) -> str:
        return f"beta({spell(float(self.a[parents]))}, {spell(float(self.b[parents]))})"

    def usual_range(self) -> tuple[float, float]:
        return 0.0, 1.0


@dataclass(frozen=True, eq=False)
class AtRateCPD(CPD):
    """P(k successes | θ) = C(n, k) θᵏ (1 − θ)ⁿ⁻ᵏ, where the rate θ is the only parent."""

    successes: tuple[int, ...]  # k for each state: 0 to n, in any order
    origin: Origin = "written"

    @property
    def draws(self) -> int:
        return len(self.successes) - 1

    @property
    def log_coefficients(self) -> Floats:
        """(states,): log C(n, k)."""
        k = np.array(self.successes, dtype=float)
        return np.asarray(log_gamma(self.draws + 1) - log_gamma(k + 1) - log_gamma(self.draws - k + 1))

    def factors(self, family: tuple[int, ...], add_variable: AddVariable) -> NoReturn:
        raise needs_tables()

    def log_likelihood(self, value: Value, parents: ParentStates = ...) -> NoReturn:
        raise needs_tables()

    def sample(self, parents: Sequence[Ints], count: int, rng: np.random.Generator) -> NoReturn:
        raise needs_tables()

    def reordered(self, orders: Sequence[Ints]) -> Self:
        return replace(self, successes=tuple(self.successes[old] for old in orders[-1].tolist()))

    def definition(self, variable: Variable, parents: Sequence[Variable]) -> str:
        rate = name_text(parents[0].name)
        if self.draws == 1:
            return f"P({event_text(state_is(0, self.successes.index(1)), [variable])} | {rate}) = {rate}"
        return f"P({name_text(variable.name)} | {rate}) = binomial({self.draws}, {rate})"
