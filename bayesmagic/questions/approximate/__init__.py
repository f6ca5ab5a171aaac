"""`approximate`: an answer by sampling, with its standard error."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.numbers import number
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import listing
from bayesmagic.errors import QuestionError, Unidentified
from bayesmagic.inference import refuse_tuned
from bayesmagic.language.syntax import Approximate, SamplerName
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.approximate.estimation import (
    FEWEST_EFFECTIVE,
    METHOD_NAMES,
    Estimate,
    automatically,
    estimate,
)
from bayesmagic.questions.approximate.samplers import by_gibbs, by_rejection, by_weighting
from bayesmagic.questions.approximate.worked import work_samples
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.query import Query, all_yes, resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import MOST_ROWS, Bar, Block, Cell, Grid, Line, Note, Row, Text, muted, strong
from bayesmagic.render.labels import names_of, state_names, states_text
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


DEFAULT_SAMPLES = 100_000
MAX_SAMPLES = 10**10
_METHODS = {None: automatically, "rejection": by_rejection, "weighting": by_weighting, "gibbs": by_gibbs}


@dataclass(frozen=True, eq=False)
class Approximation(Result):
    query: Query
    samples: int  # for each row
    seed: int
    rows: dict[tuple[int, ...], Estimate]  # by the states of `query.given.each`
    unsampled: tuple[tuple[int, ...], ...] = ()  # the rows in which too few samples carry weight
    method: SamplerName | None = None  # if the question names one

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
        return Page([estimates, *map(Note, self._notes())])

    def _row(self, case: tuple[int, ...], entry: tuple[int, ...]) -> Row:
        value, error = float(self.rows[case].values[entry]), self.rows[case].errors[entry]
        cells: list[Cell] = [number(value), muted(f"± {number(error, 2)}"), Bar(value)]
        marked = len(self.query.targets) > 1 and entry == self.marked
        return Row([*_states_of(self.query, case, entry), *cells], marked=marked)

    def _notes(self) -> Iterator[str]:
        model = self.query.model
        effective = min(estimate.effective for estimate in self.rows.values())
        method = METHOD_NAMES[self.method or "weighting"]
        if not isinstance(model, BayesianNetwork):
            method = "from the joint distribution"
        if any(estimate.used_importance for estimate in self.rows.values()):
            method = "by importance sampling, to reach the rare cases"
        samples, size = f"{self.samples:,} samples", f"{round(effective):,}"
        if len(self.rows) > 1:
            samples, size = f"{samples} a row", f"at least {size}"
        worth = (
            f"{size} kept"
            if self.method == "rejection" and not self.query.evidence.jeffrey
            else f"effective sample size {size}"
        )
        yield f"{samples} {method} · {worth} · seed {self.seed}"
        if tied := dict.fromkeys(block for estimate in self.rows.values() for block in estimate.tied):
            blocks = listing([f"({names_of(model, block)})" for block in tied], 4)
            yield f"Tied together by zeros in the tables, and so redrawn as one: {blocks}."
        if self.unsampled:
            cases = [f"({states_text(model, self.query.given.each, case)})" for case in self.unsampled]
            yield f"Left out, as impossible or too rare to sample: {listing(cases, 6)}."


def _states_of(query: Query, case: tuple[int, ...], entry: tuple[int, ...]) -> list[str]:
    """The labels of one estimate. An event's entry has none."""
    return state_names(
        query.model, (*query.given.each, *query.targets), case + entry if query.targets else case
    )


def answer(statement: Approximate, context: Context) -> Result:
    if statement.explained or statement.numbers:
        return work_samples(statement, context)
    if statement.method:
        context.network(f"approximate … by {statement.method}")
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
    for _, evidence in rows:
        refuse_tuned(model, query.variables, evidence, "`approximate`")
    estimates, failures = {}, {}
    with progress("sampling", samples * len(rows)) as advance:
        for states, evidence in rows:
            try:
                estimates[states] = estimate(
                    context.engine,
                    query.targets,
                    query.event,
                    evidence,
                    samples,
                    rng,
                    advance,
                    _METHODS[statement.method],
                )
            except Unidentified:
                raise
            except QuestionError as error:  # one impossible row should not cost the others
                failures[states] = error
    if not estimates:
        raise next(iter(failures.values()))
    return Approximation(query, samples, context.seed, estimates, tuple(failures), statement.method)
