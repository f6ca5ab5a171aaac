"""A model for each fold, which knows nothing of that fold's rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.data.backends.memory import histograms_of
from bayesmagic.data.counting import add_tallies, count
from bayesmagic.data.encoded import EncodedData
from bayesmagic.learning.bins import learn_edges
from bayesmagic.learning.estimating import assemble, restated
from bayesmagic.learning.naming import respell
from bayesmagic.learning.settling import bins_to_learn, with_edges
from bayesmagic.learning.training import Counted, countable, families_of, graph_of, iterate
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import LearningSpec
from bayesmagic.model.variables import Variable


def models_without(
    spec: LearningSpec, table: EncodedData, folds: Ints
) -> Iterator[tuple[Ints, BayesianNetwork]]:
    assert table.report is not None
    names = [variable.name for variable in table.variables]
    spec = respell(spec, list(dict.fromkeys([*names, *table.report.names])))
    spec = replace(spec, target=None if table.target is None else names[table.target])
    whole = graph_of(spec, table.variables, table.target)
    discrete = [v for v, size in enumerate(whole.sizes) if size]
    has_missing = {v for v in discrete if table.codes[v].min() < 0}
    by_counting = countable(spec, whole, has_missing, {v for v in has_missing if table.codes[v].max() < 0})
    rules = {v: rule for v, rule in bins_to_learn(spec, table.variables).items() if v != table.target}
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]

    # Where counts add, each row is counted once: a fold's model is the folds before it plus those after.
    families = families_of(spec, whole) if by_counting else {}
    adding = {
        v: its for v, its in families.items() if v not in table.texts and rules.keys().isdisjoint((v, *its))
    }
    no_text = replace(table, texts={})
    parts = [count(no_text.take(rows), adding) for rows in held_out]
    nothing = count(no_text.take(held_out[0][:0]), adding)
    before = list(accumulate(parts, add_tallies, initial=nothing))
    after = list(accumulate(reversed(parts), add_tallies, initial=nothing))[::-1]
    free = [v for v in discrete if _states_are_learned(table, v)]
    seen = {v: np.bincount(table.codes[v] + 1, minlength=whole.sizes[v] + 1) for v in free}

    for i, rows in enumerate(held_out):
        variables = list(table.variables)
        for v in free:
            left = (seen[v] - np.bincount(table.codes[v, rows] + 1, minlength=len(seen[v])))[1:]
            if left.any() and not left.all():
                variables[v] = Variable(names[v], tuple(variables[v].states[s] for s in np.flatnonzero(left)))
        graph = replace(whole, variables=tuple(variables))
        found = Counted(graph, {})
        if not by_counting or len(adding) < len(families):
            train = table.take(np.flatnonzero(folds != folds[rows[0]]))
            edges = learn_edges(rules, dict.fromkeys(rules), partial(histograms_of, train))
            graph = replace(graph, variables=with_edges(graph.variables, edges))
            train = train.under(graph.variables)
            rest = {v: parents for v, parents in families.items() if v not in adding}
            found = Counted(graph, count(train, rest)) if by_counting else iterate(spec, graph, train, {})
        for v, tally in add_tallies(before[i], after[i + 1]).items():
            family = (*whole.parents[v], v)
            old, new = ([its.variables[member] for member in family] for its in (whole, graph))
            found.tallies[v] = restated(tally, old, new)
        yield (
            rows,
            assemble(spec, found.graph, found.tallies, table.report, None, found.history, found.fitted),
        )


def _states_are_learned(table: EncodedData, v: int) -> bool:
    variable = table.variables[v]
    fixed = v == table.target or variable.name in table.declared
    return not fixed and variable.edges is None and variable.yes is None
