"""Add a table's rows to the counts that a model has kept."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.names import Lookup, casefold, state_text
from bayesmagic.common.wording import listing
from bayesmagic.data.backends import Backend, backend_for
from bayesmagic.data.kinds import not_numbers
from bayesmagic.data.profile import Depth, Profile
from bayesmagic.data.schema import DataSchema
from bayesmagic.data.source import Source
from bayesmagic.data.states import learned_states, lookalikes
from bayesmagic.learning.choosing import rules_for, take_survey
from bayesmagic.learning.estimating import assemble, check_sizes, restated
from bayesmagic.learning.joints import joint_from
from bayesmagic.learning.naming import no_column, place, written_variables
from bayesmagic.learning.revising import kept_rows, learned_of, revised
from bayesmagic.learning.settling import Settled, check_bins, spellings_in, undeclared, with_profile
from bayesmagic.learning.training import tally_up
from bayesmagic.model.cpd.statistics import RowCounts
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.model.provenance import ColumnReport, DataReport, FitHistory, LearningSpec
from bayesmagic.model.variables import Variable

_DEPTHS: dict[str, Depth] = {"categorical": "values", "text": "gaps", "presence": "gaps"}


def updated(model: CoreModel, source: Source, spec: LearningSpec | None) -> CoreModel:
    learned = learned_of(model)
    asked = spec or learned.spec
    # These speak of the new table's columns, which the old one need not have had.
    spec = replace(asked, weight=None, keep=learned.spec.keep, ignore=learned.spec.ignore)
    backend = backend_for(source)
    if isinstance(model, JointDistribution):
        spec, _, rows = kept_rows(model, spec)
        settled = _settle(spec, asked, model.variables, learned.report, source, backend)
        variables = settled.layout.variables
        moves = [
            np.array([*(MISSING if (s := new.lookup(state)) is None else s for state in old.states), MISSING])
            for old, new in zip(model.variables, variables, strict=True)
        ]
        codes = np.array([move[states] for move, states in zip(moves, rows.codes, strict=True)], np.int32)
        rows = RowCounts(codes, rows.weights) + backend.distinct_rows(settled.layout)
        return joint_from(settled.spec, variables, rows, settled.report)

    kept = revised(model, spec)
    settled = _settle(kept.spec, asked, kept.graph.variables, learned.report, source, backend)
    graph = replace(kept.graph, variables=settled.layout.variables)
    check_sizes(graph)
    earlier = {}
    for v, tally in kept.tallies.items():
        old, new = ([its.variables[u] for u in (*graph.parents[v], v)] for its in (kept.graph, graph))
        earlier[v] = restated(tally, old, new)
    same_arcs = replace(settled, spec=replace(settled.spec, search=None))
    found = tally_up(same_arcs, graph, source, backend, earlier)
    history = learned.history
    if found.history and found.history.climb:
        history = FitHistory(found.history.climb, history.search if history else None)
    fitted = [*kept.fitted, *found.fitted]
    return assemble(settled.spec, graph, found.tallies, settled.report, None, history, fitted)


def _settle(
    spec: LearningSpec,
    asked: LearningSpec,
    variables: tuple[Variable, ...],
    report: DataReport,
    source: Source,
    backend: Backend,
) -> Settled:
    read = {column.name: column for column in report.columns if column.kind not in ("ignored", "weight")}
    lookup = Lookup(source.names)
    weight = asked.weight
    if weight is not None and asked.weight_optional and not place(asked, "weight", weight):
        weight = None if lookup.get(weight) is None else weight
    columns = {}
    for name in [*read, *filter(None, [weight])]:
        found = lookup.get(name)
        if found is None:
            raise no_column(name, source.names, place(asked, "weight", name) if name == weight else None)
        columns[name] = source.names[found]
    rules = rules_for(replace(spec, weight=weight), columns, spec.target)
    depths = {columns[name]: _DEPTHS.get(column.kind, "kind") for name, column in read.items()}
    survey = take_survey(backend, rules, depths, source, asked)
    source.check_numbers(column for column, depth in depths.items() if depth == "kind")
    profiles = {name: survey.columns[columns[name]] for name in read}

    written, notes = written_variables(spec), list(source.notes)
    after, states = {}, dict(spec.states)
    for variable in variables:
        name = variable.name
        after[name] = variable
        if name not in read:
            continue
        if variable.domain == "continuous" and profiles[name].non_numeric:
            raise not_numbers(name, profiles[name])
        if variable.edges is not None:
            check_bins(variable, profiles[name])
        elif variable.discrete:
            after[name] = _grown(variable, read[name], profiles[name], name in states, name in written)
            if joined := [
                state_text(state) for state in after[name].states if variable.lookup(state) is None
            ]:
                notes.append(f"New states of {name}: {listing(joined)}.")
            notes += lookalikes(after[name])
            if name in states:
                states[name] = after[name].states
    known = {*columns.values(), *(source.names[i] for n in report.names if (i := lookup.get(n)) is not None)}
    if extra := [name for name in source.names if name not in known]:
        notes.append(f"Not in the model, and so not read from {source.description}: {listing(extra)}.")

    names = list(after)
    layout = DataSchema(
        tuple(after.values()),
        tuple(columns[name] if name in read else None for name in names),
        rules,
        None if spec.target is None else names.index(spec.target),
        frozenset(v for v, name in enumerate(names) if name in read and read[name].kind == "presence"),
    )
    report = DataReport(
        (*report.sources, source.description),
        report.rows + survey.rows,
        report.weight + survey.weight,
        report.unlabelled + survey.unlabelled,
        tuple(
            with_profile(c, after[c.name], profiles[c.name]) if c.name in read else c for c in report.columns
        ),
        tuple(dict.fromkeys([*report.notes, *notes])),
    )
    has_missing = frozenset(v for v, name in enumerate(names) if name not in read or profiles[name].missing)
    return Settled(replace(spec, weight=weight or spec.weight, states=states), layout, report, has_missing)


def _grown(
    variable: Variable, report: ColumnReport, profile: Profile, declared: bool, written: bool
) -> Variable:
    """The variable with any new states: where they would have sorted, or after the declared ones."""
    name, rows = variable.name, spellings_in(variable.name, profile)
    new = {value: count for value, count in sorted(rows.items()) if variable.lookup(value) is None}
    if written and new:
        raise undeclared(variable, *next(iter(new.items())), None)
    if written or declared:
        pair = len(new) == 1  # a lone yes/no word is one more state here, and brings no partner
        joined = () if not new else tuple(new) if pair else learned_states(name, new)
        return Variable(name, (*variable.states, *joined))
    every: dict[str, int] = {}
    for value, count in (*report.spellings, *rows.items()):
        spelling = _as_known(variable, value)
        every[spelling] = every.get(spelling, 0) + count
    return Variable(name, learned_states(name, every))


def _as_known(variable: Variable, value: str) -> str:
    """`True` or `1.0` is no new state beside `yes` or `1`. Letter case is left to the rule for spellings."""
    state = variable.lookup(value)
    if state is None or casefold(value) == casefold(variable.states[state]):
        return value
    return variable.states[state]
