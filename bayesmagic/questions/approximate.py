"""`approximate`: an answer by likelihood weighting, with its standard error."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.progress import Advance, progress
from bayesmagic.common.wording import counted
from bayesmagic.errors import QuestionError
from bayesmagic.inference.query import engine_of
from bayesmagic.language.syntax import Approximate
from bayesmagic.model.evidence import Event, Evidence, holds, variables_in
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.questions.asking import Context
from bayesmagic.questions.query import Query, all_yes, resolve

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SAMPLES = 100_000
MAX_SAMPLES = 10**10
FEWEST_EFFECTIVE = 30  # below this, the standard error is itself a guess
_BATCH = 1 << 23  # states drawn at once, over all variables


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arrays have an axis for each target; for an event, one axis of false and true."""

    values: Floats
    errors: Floats
    effective: float  # Kish's effective sample size


@dataclass(frozen=True, eq=False)
class Approximation:
    query: Query
    samples: int  # for each row
    seed: int
    rows: dict[tuple[int, ...], Estimate]  # by the states of `query.given.each`
    unsampled: tuple[tuple[int, ...], ...] = ()  # the rows in which too few samples carry weight

    @property
    def marked(self) -> tuple[int, ...] | None:
        """Which entry of an estimate is the question's number."""
        return all_yes(self.query.model, self.query.targets) if self.query.targets else (1,)

    @property
    def number(self) -> float | None:
        if self.marked is None or self.query.given.each:
            return None
        return float(self.rows[()].values[self.marked])

    def entries(self) -> list[tuple[int, ...]]:
        sizes = [self.query.model.sizes[v] for v in self.query.targets]
        return list(np.ndindex(*sizes)) if sizes else [(1,)]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        model, axes = self.query.model, (*self.query.given.each, *self.query.targets)
        keys = [(case, entry) for case in self.rows for entry in self.entries()]
        labels = [
            [model.variables[v].states[(*case, *entry)[i]] for case, entry in keys]
            for i, v in enumerate(axes)
        ] or [[self.query.text]]
        index = pd.MultiIndex.from_arrays(labels, names=[model.names[v] for v in axes] or ["question"])
        return pd.DataFrame(
            [(e.values[i], e.errors[i], e.effective) for case, i in keys for e in [self.rows[case]]],
            index if len(axes) > 1 else index.get_level_values(0),
            ["probability", "standard error", "effective samples"],
        )


def answer(statement: Approximate, context: Context) -> Approximation:
    asked, model = resolve(statement.question, context), context.model
    samples = DEFAULT_SAMPLES if statement.count is None else statement.count
    if samples < FEWEST_EFFECTIVE:
        raise QuestionError(
            f"an estimate and its standard error need at least {FEWEST_EFFECTIVE} samples, not {samples}",
            hint="ask for more, as in `approximate 1000 P(…)`",
        )
    entries = math.prod(model.sizes[v] for v in (*asked.targets, *asked.given.each))
    check_memory(8 * entries, f"the table {asked.text}", "ask about fewer variables")
    rng = np.random.default_rng(context.seed)
    rows = list(asked.given.cases(model))
    check_count(samples * len(rows), MAX_SAMPLES, "samples", "ask for fewer")
    estimates, failures = {}, {}
    with progress("sampling", samples * len(rows)) as advance:
        for states, evidence in rows:
            try:
                estimates[states] = estimate(
                    model, asked.targets, asked.event, evidence, samples, rng, advance
                )
            except QuestionError as error:  # one impossible row should not cost the others
                failures[states] = error
    if not estimates:
        raise next(iter(failures.values()))
    return Approximation(asked, samples, context.seed, estimates, tuple(failures))


def estimate(
    model: CoreModel,
    targets: tuple[int, ...],
    event: Event | None,
    evidence: Evidence,
    samples: int,
    rng: np.random.Generator,
    advance: Advance = lambda amount: None,
) -> Estimate:
    """The table over `targets` or, with none, of `event`. A belief's states share the samples evenly."""
    shape = [model.sizes[v] for v in targets] or [2]
    wanted = set(variables_in(event)) if event and not targets else set(targets)
    values, variances, spread = np.zeros(math.prod(shape)), np.zeros(math.prod(shape)), 0.0
    parts = evidence.cases()
    for place, (share, given) in enumerate(parts):
        count = (samples + place) // len(parts)
        sums = _Sums(len(values))
        batch = min(max(_BATCH // len(model.variables), 1), 1 << 16)
        for start in range(0, count, batch):
            size = min(batch, count - start)
            if isinstance(model, BayesianNetwork):
                codes, logs = engine_of(model).weighted_sample(size, given, rng, wanted)
            else:
                codes, logs = engine_of(model).sample(size, given, rng, leaves=False).codes, np.zeros(size)
            if event and not targets:
                sums.add(holds(event, codes.__getitem__).astype(np.intp), logs)
            else:
                sums.add(np.ravel_multi_index(tuple(codes[v] for v in targets), shape), logs)
            advance(size)
        sums.require_weight(count)
        total, squares = sums.weights.sum(), sums.squares.sum()
        shares = sums.weights / total
        # The delta method's variance for a ratio of weighted sums.
        variance = (sums.squares * (1 - shares) ** 2 + (squares - sums.squares) * shares**2) / total**2
        values += float(share) * shares
        variances += float(share) ** 2 * variance
        spread += float(share) ** 2 / sums.effective
    return Estimate(values.reshape(shape), np.sqrt(variances).reshape(shape), 1 / spread)


class _Sums:
    """Each entry's sum of weights and of their squares, in units of the largest weight so far."""

    def __init__(self, size: int) -> None:
        self.weights, self.squares, self.top = np.zeros(size), np.zeros(size), -math.inf

    def add(self, entries: Ints, logs: Floats) -> None:
        top = max(self.top, float(logs.max()))
        if top == -math.inf:
            return
        shrink, weights, size = math.exp(self.top - top), np.exp(logs - top), len(self.weights)
        self.weights = self.weights * shrink + np.bincount(entries, weights, size)
        self.squares = self.squares * shrink**2 + np.bincount(entries, weights**2, size)
        self.top = top

    @property
    def effective(self) -> float:
        return float(self.weights.sum() ** 2 / self.squares.sum())

    def require_weight(self, samples: int) -> None:
        drawn = counted(samples, "sample")
        if self.top == -math.inf:
            raise QuestionError(
                f"none of the {drawn} carries any weight: the evidence is impossible, or too rare to sample",
                hint=f"drop `approximate` to find out which, or try `approximate {samples * 100} P(…)`",
            )
        if self.effective < FEWEST_EFFECTIVE - 1e-9:
            enough = 10 ** math.ceil(math.log10(samples * 3 * FEWEST_EFFECTIVE / self.effective))
            raise QuestionError(
                f"too few samples carry weight: the effective sample size of the {drawn} is "
                f"{self.effective:.1f}, and an estimate needs {FEWEST_EFFECTIVE}",
                hint=f"the evidence is rare: try `approximate {enough} P(…)`, give less evidence, "
                "or drop `approximate` for the exact answer",
            )
