"""A distribution, a joint table or one probability, once or for each state of something."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.common.numbers import exact, from_log, number
from bayesmagic.common.wording import counted
from bayesmagic.errors import LimitError
from bayesmagic.inference import Engine, is_tuned
from bayesmagic.model.evidence import Event, Evidence, Not, holds
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.questions.shared.moments import moments_from
from bayesmagic.questions.shared.query import Cases, Given, Query, all_yes, each_case
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import entries_grid
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Bar,
    Block,
    Cell,
    Grid,
    Heading,
    Inline,
    Line,
    Note,
    Text,
    muted,
)
from bayesmagic.render.figures import as_counted
from bayesmagic.render.joint import matching_rows
from bayesmagic.render.labels import combination_index, possible_index, state_headers, state_names
from bayesmagic.render.math import Equals, FinalFigure, Math, Numeral, Prob
from bayesmagic.render.numeric import is_numeric, mass_blocks, mean_line
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

DENSITY_NOTE = "This is a density, not a probability: it can be above 1."
_TRUSTED = 1e-200  # a smaller share of one joint table may have underflowed, so is asked on its own


@dataclass(frozen=True, eq=False)
class Probabilities(Result):
    """Each case holds an array with an axis for each target: no axis for one probability."""

    model: CoreModel
    subject: str
    targets: tuple[int, ...]
    given: Given
    cases: Cases
    prior: Floats | None = None  # with no evidence, if there is some
    counts: tuple[float, float] | None = None  # in a counted joint: the rows for the event, and those given
    density: bool = False
    log: float | None = None  # of a single number, which may be too small for a float

    @property
    def question(self) -> Prob:
        return Prob(self.subject, self.given.text(self.model))

    @property
    def number(self) -> float | None:
        values, entry = self.cases.get(()), all_yes(self.model, self.targets)
        return None if values is None or entry is None else float(values[entry])

    @property
    def figures(self) -> list[float]:
        return [float(one) for values in self.cases.values() if values is not None for one in values.flat]

    @property
    def _unit(self) -> str:
        return "density" if self.density else "probability"

    def frame(self) -> pd.DataFrame:
        """Rows whose condition is impossible are left out."""
        import pandas as pd

        entries = (
            combination_index(self.model, self.targets) if self.targets else pd.Index([self.question.text])
        )
        rows = [values.ravel() for values in self.cases.values() if values is not None]
        if not self.given.each:
            prior = {} if self.prior is None else {"prior": self.prior.ravel()}
            return pd.DataFrame({self._unit: rows[0], **prior}, entries)
        index = possible_index(self.model, self.given.each, self.cases)
        return pd.DataFrame(np.array(rows), index, entries if self.targets else [self._unit])

    def page(self) -> Page:
        notes = [Note(DENSITY_NOTE)] if self.density else []
        if self.given.each:
            return Page([Heading(self.question), *self._cases_blocks(), *notes])
        values = self.cases[()]
        assert values is not None
        if not self.targets:
            line: list[Inline] = [self._equation(float(values))]
            if self.prior is not None:
                line.append(muted(f"  (prior {number(float(self.prior))})"))
            return Page([Line(line), *notes], framed=False)
        marked = all_yes(self.model, self.targets) if len(self.targets) > 1 else None
        grid = entries_grid([self.model.variables[v] for v in self.targets], values, self.prior, marked)
        headline = Heading(self.question) if self.number is None else Line(self._equation(self.number))
        return Page([headline, grid, *self._as_numbers(values)])

    def _as_numbers(self, chances: Floats) -> list[Block]:
        """The mean and a picture, of one variable whose states are three or more numbers."""
        variable = self.model.variables[self.targets[0]]
        if len(self.targets) > 1 or not is_numeric(variable):
            return []
        values = np.array(variable.exact_numbers, dtype=float)
        picture = mass_blocks([("", values, chances)], self.question.text, variable.name)
        return [mean_line(*moments_from(values, chances)), *picture]

    def _equation(self, value: float) -> Equals:
        sides: list[Math] = [self.question]
        if self.counts:
            sides.append(as_counted(*map(exact, self.counts)))
        return Equals(
            [*sides, FinalFigure(Numeral(number(value) if self.log is None else from_log(self.log)))]
        )

    def _cases_blocks(self) -> list[Block]:
        """A row for each case, and a column for each entry."""
        model, given, targets = self.model, self.given, self.targets
        shape = tuple(model.sizes[v] for v in targets)
        entries = list(islice(np.ndindex(shape), MOST_COLUMNS))
        with_bar = None if self.density else all_yes(model, targets)

        header: list[Text] = [
            f"do({model.names[v]})" if v in given.forced else model.names[v] for v in given.each
        ]
        labels = [", ".join(state_names(model, targets, entry)) for entry in entries]
        headings = state_headers([model.names[v] for v in targets], labels) if targets else [self._unit]
        for entry, heading in zip(entries, headings, strict=True):
            header += [heading, ""] if entry == with_bar else [heading]

        rows = []
        for case, values in islice(self.cases.items(), MOST_ROWS):
            cells: list[Cell] = [*state_names(model, given.each, case)]
            rows.append(cells)
            if values is None:
                cells.append(muted("impossible"))
                continue
            for entry in entries:
                value = float(values[entry])
                cells += [number(value), Bar(value)] if entry == with_bar else [number(value)]
        blocks: list[Block] = [Grid(header, rows, total=len(self.cases))]
        if left_out := math.prod(shape) - len(entries):
            blocks.append(Note(f"… and {counted(left_out, 'more column')}"))
        return blocks


def probabilities(query: Query) -> Probabilities:
    engine, model, given = query.engine, query.model, query.given

    def under(evidence: Evidence) -> Floats:
        if query.targets:
            return engine.posterior(query.targets, evidence)
        assert query.event is not None
        return np.array(engine.probability(query.event, evidence))

    # The table, its prior, and a copy to sort.
    size = 3 * math.prod(model.sizes[v] for v in (*given.each, *query.targets))
    check_memory(size, "this joint table", "ask about fewer variables")
    cases = each_case(engine, given, under, _cases_from_one_table(query))
    prior = None
    if given.evidence and not given.each and model.has_priors:
        with suppress(LimitError):  # evidence can bring a question within the limit
            prior = under(Evidence())
    is_zero = not (query.targets or given.each or cases[()])
    log = (
        _log_probability(query) if is_zero and not is_tuned(model, query.variables, given.evidence) else None
    )
    return Probabilities(model, query.subject, query.targets, given, cases, prior, _counts(query), log=log)


def _log_probability(query: Query) -> float:
    """log P(event, e) − log P(e), which tells an impossible event from one that has underflowed."""
    assert query.event is not None
    engine = query.engine.identified(query.variables, query.evidence)
    plain = engine.without_jeffrey(query.evidence)
    return engine.log_probability(plain.also(query.event)) - engine.log_probability(plain)


def _cases_from_one_table(query: Query) -> Cases:
    """The cases that can be read out of P(each, targets | e): all of them, if they are plain conditions."""
    engine, model, given, evidence = query.engine, query.model, query.given, query.evidence
    if not given.each or given.forced or evidence.jeffrey or set(given.each) & set(query.targets):
        return {}
    if engine.guards(evidence):  # the data may settle each case, and not how likely the cases are
        return {}
    if is_tuned(model, [*given.each, *query.variables], evidence):  # it has no joint table
        return {}
    combinations = given.combinations(model)
    try:
        if query.targets:
            table = engine.posterior((*given.each, *query.targets), evidence)
            totals = table.sum(axis=tuple(range(len(given.each), table.ndim)))
        else:
            assert query.event is not None
            table = _joint_with(engine, given.each, query.event, evidence)
            totals = table + _joint_with(engine, given.each, Not(query.event), evidence)
    except LimitError:
        return {}
    # Sums of counts cannot underflow, so there a 0 is a true 0.
    counts = isinstance(model, JointDistribution) and not (model.pseudocounts or evidence.likelihoods)
    known: Cases = {}
    for states in combinations:
        if totals[states] > _TRUSTED:
            known[states] = np.asarray(table[states] / totals[states])
        elif counts and not totals[states]:
            known[states] = None
    return known


def _joint_with(engine: Engine, variables: tuple[int, ...], event: Event, evidence: Evidence) -> Floats:
    """P(variables, event | evidence)."""
    chance = engine.probability(event, evidence)
    if not chance:
        return np.zeros([engine.model.sizes[v] for v in variables])
    return chance * engine.posterior(variables, evidence.also(event))


def _counts(query: Query) -> tuple[float, float] | None:
    """The answer as one count of rows over another, where it is that."""
    model, evidence = query.model, query.evidence
    if not isinstance(model, JointDistribution) or model.written is not None or model.pseudocounts:
        return None
    if query.event is None or query.given.each or evidence.likelihoods or evidence.jeffrey:
        return None
    weights = model.weights * matching_rows(query.engine, model.codes, evidence)
    return float(weights[holds(query.event, model.codes.__getitem__)].sum()), float(weights.sum())
