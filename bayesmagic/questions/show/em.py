"""The steps of EM: what each E-step expects, and the tables that each M-step makes of that."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.encoded import EncodedData
from bayesmagic.inference import Engine
from bayesmagic.learning.fit import training_rows
from bayesmagic.learning.likelihood import leaf_log_likelihoods
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import EMStep, FitTrace
from bayesmagic.questions.shared.steps import MOST_STEPS, Step, Walkthrough
from bayesmagic.render.cpds import view_of
from bayesmagic.render.document import Beside, Block, Cell, Grid, Line, Note, Text, muted, strong
from bayesmagic.render.labels import condition_text, pair_text, state_headers, state_names
from bayesmagic.render.learning import METHOD_NAMES, score_text
from bayesmagic.render.math import Prob

_MOST_TABLES = 8
_MOST_ROWS = 16  # of one table, or of the data
_MOST_COLUMNS = 8
_MOST_READ = 100_000  # rows that are read again, to list the first few


def fit_walkthrough(network: BayesianNetwork, fit: FitTrace) -> Walkthrough:
    learned, logs = network.learned, fit.log_likelihoods
    assert learned
    if not fit.steps or learned.rewritten or len(learned.report.sources) > 1:
        return _by_log_likelihood(network, fit)
    rows, steps = _listed_rows(network), []
    for place, step in enumerate(fit.steps):
        before, after = network.with_cpds(step.before), network.with_cpds(step.after)
        unknown = rows.unknown if rows else sorted(network.hidden)
        expecting = [
            _log_likelihood(logs[place]),
            *(rows.blocks(before) if rows else ()),
            *_counts(before, step),
        ]
        steps.append(Step(f"E-step {place + 1}", expecting, unknown))
        maximising = [*_tables(after, step), _log_likelihood(logs[place + 1], logs[place])]
        steps.append(Step(f"M-step {place + 1}", maximising, sorted(step.after)))
    notes = ["An M-step divides each row of expected counts by its total, after adding any smoothing."]
    if learned.spec.variance == "sample" and any(
        not network.variables[v].discrete for v in fit.steps[0].after
    ):
        notes.append("Its variances divide by n, as the model's do too with `variance population`.")
    return Walkthrough(
        network, steps, after=[Note(" ".join(notes))], left_out=2 * (len(logs) - 1) - len(steps)
    )


def _by_log_likelihood(network: BayesianNetwork, fit: FitTrace) -> Walkthrough:
    """For a run that has kept nothing else of its steps."""
    logs, fitted = fit.log_likelihoods, [v for v, cpd in enumerate(network.cpds) if cpd.origin == "fitted"]
    steps = [Step("Start", [_log_likelihood(logs[0])])]
    for place, (before, after) in enumerate(islice(pairwise(logs), MOST_STEPS), 1):
        steps.append(
            Step(f"{METHOD_NAMES[fit.method]}, step {place}", [_log_likelihood(after, before)], fitted)
        )
    if network.search and network.search.rounds:
        rounds = counted(network.search.rounds, "round")
        note = f"These fit the tables, after {rounds} of structural EM chose the arcs."
    elif network.learned and network.learned.spec.steps:
        note = "The E and M steps are not kept once a model is saved or changed. Learn it again to see them."
    else:
        note = "For plain EM, with each E and M step written out, add `steps 5`."
        note = f"These steps are accelerated. {note}" if fit.method == "em" else note
    return Walkthrough(network, steps, after=[Note(note)], left_out=len(logs) - len(steps))


def _log_likelihood(value: float, before: float | None = None) -> Line:
    change = "" if before is None else f" · was {score_text(before)}"
    return Line(["log-likelihood = ", strong(score_text(value)), muted(change)], 1)


def _counts(network: BayesianNetwork, step: EMStep) -> Iterator[Block]:
    grids = []
    for v in sorted(step.counts)[:_MOST_TABLES]:
        counts, parents, states = (
            step.counts[v],
            network.parents[v],
            network.variables[v].states[:_MOST_COLUMNS],
        )
        rows = [
            [*state_names(network, parents, row), *(_count(count) for count in counts[row][: len(states)])]
            for row in islice(np.ndindex(counts.shape[:-1]), _MOST_ROWS)
        ]
        header: list[Text] = [
            *(network.names[u] for u in parents),
            *state_headers([network.names[v]], states),
        ]
        grids.append(Grid(header, rows, title="expected counts", total=math.prod(counts.shape[:-1])))
    yield Beside(grids)
    yield from _more(len(step.counts))


def _count(count: float) -> str:
    """With enough digits to give the M-step's by hand."""
    return f"{count:,.2f}" if count >= 100 else number(count)


def _tables(network: BayesianNetwork, step: EMStep) -> Iterator[Block]:
    yield Beside([view_of(network, v).grid(_MOST_ROWS) for v in sorted(step.after)[:_MOST_TABLES]])
    yield from _more(len(step.after))


def _more(tables: int) -> Iterator[Block]:
    if tables > _MOST_TABLES:
        yield Note(f"… and {counted(tables - _MOST_TABLES, 'more table')}.")


class _Rows:
    """The first distinct rows that leave a state unknown."""

    def __init__(self, data: EncodedData) -> None:
        discrete = [v for v, variable in enumerate(data.variables) if variable.discrete]
        self._numbers = {v: column for v, column in data.numbers.items() if v not in discrete}
        keys = [*data.codes, *(np.unique(its, return_inverse=True)[1] for its in self._numbers.values())]
        _, group = unique_rows(np.array(keys))
        firsts = np.sort(np.unique(group, return_index=True)[1])
        gapped = firsts[(data.codes[discrete][:, firsts] == MISSING).any(axis=0)]
        listed, self._total = gapped[:_MOST_ROWS], len(gapped)
        self._weights: Floats = np.bincount(group, data.weights).astype(float)[group[listed]]
        self._codes: Ints = data.codes[:, listed]
        self._numbers = {v: column[listed] for v, column in self._numbers.items()}
        self.unknown = [v for v in discrete if (self._codes[v] == MISSING).any()]

    def blocks(self, network: BayesianNetwork) -> Iterator[Block]:
        """Each row, with the posterior of each state that it leaves unknown."""
        engine, codes = Engine(network), self._codes
        factors = list(leaf_log_likelihoods(network, self._numbers).items())
        columns: list[tuple[Text, list[Cell]]] = []
        for v in self.unknown[:_MOST_COLUMNS]:
            variable, posteriors = network.variables[v], engine.row_posteriors(v, codes, factors)
            for state in range(len(variable.states)) if variable.yes is None else [variable.yes]:
                cells = [
                    number(p) if code == MISSING else ""
                    for p, code in zip(posteriors[state], codes[v], strict=True)
                ]
                columns.append((Prob(pair_text(variable, state), "row"), list(cells)))
        columns = columns[:_MOST_COLUMNS]
        rows = [
            [self._row_text(network, row), short(weight), *(cells[row] for _, cells in columns)]
            for row, weight in enumerate(self._weights)
        ]
        if rows:
            yield Grid(["row", "weight", *(header for header, _ in columns)], rows, total=self._total)

    def _row_text(self, network: BayesianNetwork, row: int) -> str:
        seen = np.flatnonzero(self._codes[:, row] != MISSING).tolist()
        parts = [condition_text(network, [v], [self._codes[v, row]]) for v in seen]
        parts += [
            f"{network.names[v]} = {short(its[row])}"
            for v, its in self._numbers.items()
            if np.isfinite(its[row])
        ]
        return listing(parts, _MOST_COLUMNS) or "nothing is known"


def _listed_rows(network: BayesianNetwork) -> _Rows | None:
    """A model keeps no rows in its history, so they are read again from its table, if that is at hand."""
    learned = network.learned
    assert learned
    if learned.source is None or learned.report.rows > _MOST_READ or isinstance(network, DynamicNetwork):
        return None
    data = training_rows(learned.spec, learned.source)
    return _Rows(data) if data.variables == network.variables and not data.texts else None
