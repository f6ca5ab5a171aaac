"""`approximate`: an answer by likelihood weighting, with its standard error."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.numbers import number, short
from bayesmagic.common.progress import Advance, progress
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Approximate
from bayesmagic.model.evidence import Event, Evidence, holds, variables_in
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import Query, all_yes, resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import MOST_ROWS, Bar, Block, Cell, Grid, Line, Note, Row, Text, muted, strong
from bayesmagic.render.labels import state_names, states_text
from bayesmagic.render.page import Page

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
class Approximation(Result):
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
        labels = [_states_of(self.query, case, entry) or [self.query.text] for case, entry in keys]
        index = pd.MultiIndex.from_tuples(
            map(tuple, labels), names=[model.names[v] for v in axes] or ["question"]
        )
        rows = [
            (self.rows[case].values[i], self.rows[case].errors[i], self.rows[case].effective)
            for case, i in keys
        ]
        columns = ["probability", "standard error", "effective samples"]
        return pd.DataFrame(rows, index if len(axes) > 1 else index.get_level_values(0), columns)

    def page(self) -> Page:
        query, entries = self.query, self.entries()
        keys = list(islice(product(self.rows, entries), MOST_ROWS))
        estimates: Block
        if axes := (*query.given.each, *query.targets):
            header = [*(query.model.names[v] for v in axes), "estimate", "standard error", ""]
            title: Text = [strong(query.question), ", estimated"]
            estimates = Grid(
                header, [self._row(*key) for key in keys], title=title, total=len(self.rows) * len(entries)
            )
        else:
            value, error = self.rows[()].values[1], self.rows[()].errors[1]
            spread = muted(f" ± {number(error, 2)} (standard error)")
            estimates = Line([query.question, " ≈ ", strong(number(value)), spread])
        unanimous = any(self.rows[case].values[entry] in (0, 1) for case, entry in keys)
        return Page([estimates, *map(Note, self._notes(unanimous))])

    def _row(self, case: tuple[int, ...], entry: tuple[int, ...]) -> Row:
        value, error = float(self.rows[case].values[entry]), self.rows[case].errors[entry]
        cells: list[Cell] = [number(value), muted(f"± {number(error, 2)}"), Bar(value)]
        marked = len(self.query.targets) > 1 and entry == self.marked
        return Row([*_states_of(self.query, case, entry), *cells], marked=marked)

    def _notes(self, unanimous: bool) -> Iterator[str]:
        model = self.query.model
        effective = min(estimate.effective for estimate in self.rows.values())
        method = (
            "by likelihood weighting" if isinstance(model, BayesianNetwork) else "from the joint distribution"
        )
        samples, size = f"{self.samples:,} samples", f"{round(effective):,}"
        if len(self.rows) > 1:
            samples, size = f"{samples} a row", f"at least {size}"
        yield f"{samples} {method} · effective sample size {size} · seed {self.seed}"
        if self.unsampled:
            cases = [f"({states_text(model, self.query.given.each, case)})" for case in self.unsampled]
            yield f"Left out, as impossible or too rare to sample: {listing(cases, 6)}."
        if unanimous:
            # The rule of three: what is never seen in n trials has a chance below 3/n, at 95% confidence.
            yield f"A 0 or a 1 means that all samples agreed: it may be off by {short(3 / effective, 1)}."


def _states_of(query: Query, case: tuple[int, ...], entry: tuple[int, ...]) -> list[str]:
    """The labels of one estimate. An event's entry has none."""
    return state_names(
        query.model, (*query.given.each, *query.targets), case + entry if query.targets else case
    )


def answer(statement: Approximate, context: Context) -> Approximation:
    query, model = resolve(statement.question, context), context.model
    samples = DEFAULT_SAMPLES if statement.samples is None else statement.samples
    if samples < FEWEST_EFFECTIVE:
        raise QuestionError(
            f"an estimate and its standard error need at least {FEWEST_EFFECTIVE} samples, not {samples}",
            hint="ask for more, as in `approximate 1000 P(…)`",
        )
    entries = math.prod(model.sizes[v] for v in (*query.targets, *query.given.each))
    check_memory(8 * entries, f"the table {query.text}", "ask about fewer variables")
    rng = np.random.default_rng(context.seed)
    rows = list(query.given.cases(model))
    check_count(samples * len(rows), MAX_SAMPLES, "samples", "ask for fewer")
    estimates, failures = {}, {}
    with progress("sampling", samples * len(rows)) as advance:
        for states, evidence in rows:
            try:
                estimates[states] = estimate(
                    context.engine, query.targets, query.event, evidence, samples, rng, advance
                )
            except QuestionError as error:  # one impossible row should not cost the others
                failures[states] = error
    if not estimates:
        raise next(iter(failures.values()))
    return Approximation(query, samples, context.seed, estimates, tuple(failures))


def estimate(
    engine: Engine,
    targets: tuple[int, ...],
    event: Event | None,
    evidence: Evidence,
    samples: int,
    rng: np.random.Generator,
    advance: Advance = lambda amount: None,
) -> Estimate:
    """The table over `targets` or, with none, of `event`. A belief's states share the samples evenly.

    With weights wₛ, an entry's estimate is p = Σ wₛ [s is in it] / Σ wₛ. Its variance, by the delta method,
    is Σ wₛ² ([s is in it] − p)² / (Σ wₛ)², and the effective sample size is (Σ wₛ)² / Σ wₛ².
    """
    model = engine.model
    shape = [model.sizes[v] for v in targets] or [2]
    wanted = set(variables_in(event)) if event and not targets else set(targets)
    values, variances, spread = np.zeros(math.prod(shape)), np.zeros(math.prod(shape)), 0.0
    parts = evidence.cases()
    for place, (share, given) in enumerate(parts):
        count = (samples + place) // len(parts)
        sums = _WeightSums(len(values))
        batch = min(max(_BATCH // len(model.variables), 1), 1 << 16)
        for start in range(0, count, batch):
            size = min(batch, count - start)
            if isinstance(model, BayesianNetwork):
                codes, logs = engine.weighted_sample(size, given, rng, wanted)
            else:
                codes, logs = engine.sample(size, given, rng, leaves=False).codes, np.zeros(size)
            if event and not targets:
                sums.add(holds(event, codes.__getitem__).astype(np.intp), logs)
            else:
                sums.add(np.ravel_multi_index(tuple(codes[v] for v in targets), shape), logs)
            advance(size)
        sums.require_weight(count)
        total, squares = sums.weights.sum(), sums.squares.sum()
        shares = sums.weights / total
        variance = (sums.squares * (1 - shares) ** 2 + (squares - sums.squares) * shares**2) / total**2
        values += float(share) * shares
        variances += float(share) ** 2 * variance
        spread += float(share) ** 2 / sums.effective
    return Estimate(values.reshape(shape), np.sqrt(variances).reshape(shape), 1 / spread)


class _WeightSums:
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
