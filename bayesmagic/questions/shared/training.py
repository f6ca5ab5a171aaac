"""A learned model's training rows, for the questions that its counts cannot answer."""

from __future__ import annotations

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import exact
from bayesmagic.data.encoded import EncodedData
from bayesmagic.errors import DataError, QuestionError
from bayesmagic.learning.evaluation.folds import in_rows
from bayesmagic.learning.fit import training_rows
from bayesmagic.learning.snapshot import was_learned_from
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.variables import Exact


def training_table(model: CoreModel, purpose: str, way_out: str) -> tuple[Provenance, EncodedData]:
    learned = model.learned
    if learned is None or learned.source is None:
        why = "keeps only its counts after `update` or `save`" if learned else "was written, not learned"
        raise QuestionError(f"{purpose} the training rows, and this model {why}", hint=way_out)
    table = training_rows(learned.spec, learned.source)
    if isinstance(model, BayesianNetwork) and not was_learned_from(model, table):
        changed = f"{learned.source.description} has changed since the model was learned"
        raise DataError(f"{purpose} the training rows, and {changed}", hint=way_out)
    return learned, in_rows(table)


def bin_means(model: CoreModel, v: int) -> tuple[Exact, ...]:
    """The mean of the training rows in each bin of a binned variable."""
    variable, name = model.variables[v], name_text(model.names[v])
    way_out = f"give the cell its `data`; or learn it as a number, with `gaussian {name}`"
    _, table = training_table(model, f"the means of the bins of {name} need", way_out)
    table = table.under(model.variables)
    if v not in table.numbers:
        raise QuestionError(f"the training rows hold no numbers for {name}", hint=way_out)
    seen = table.codes[v] != MISSING
    bins, weights = table.codes[v][seen], table.row_weights[seen]
    totals = np.bincount(bins, weights, len(variable.states))
    if not totals.all():
        empty = state_text(variable.states[int(totals.argmin())])
        message = f"no training row has {name} in the bin {empty}, so that bin has no mean"
        raise QuestionError(message, hint="move an edge, so that every bin holds a row")
    means = np.bincount(bins, weights * table.numbers[v][seen], len(totals)) / totals
    return tuple(map(exact, means.tolist()))
