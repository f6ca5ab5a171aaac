"""Rows of `beta(…)` to an unknown rate, and the one line of each of its children."""

from __future__ import annotations

from collections.abc import Sequence

from bayesmagic.common.names import name_text
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.grid import RowGrid
from bayesmagic.compiler.cpds.parameters import number_in
from bayesmagic.compiler.events import resolve_in_table
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import whole_number
from bayesmagic.model.beta import MAX_BETA
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.quantities import numbers_of

_LEAST = 1e-6


class _BetaGrid(RowGrid[tuple[float, float]]):
    def read(self, target: s.Condition, row: s.RowValue) -> tuple[float, float]:
        if not isinstance(row, s.Beta) or self.variable.domain != "rate":
            raise self.wrong_kind(row)
        self.check_whole_row(target, row)
        a, b = number_in(row.a), number_in(row.b)
        for count in (a, b):
            if not _LEAST <= float(count.value) <= MAX_BETA:
                hint = "it takes imagined successes and failures, from 1e-6 to 1e10; beta(1, 1) is flat"
                raise ModelError(f"a Beta cannot have a count of {count.text}", count.span, hint)
        return float(a.value), float(b.value)


def beta_cpd(context: CPDContext) -> BetaCPD:
    grid = _BetaGrid(context, row_length=2)
    old = context.inherited if isinstance(context.inherited, BetaCPD) else None
    return BetaCPD(
        grid.parameter([a for a, _ in grid.rows], old.a if old else None),
        grid.parameter([b for _, b in grid.rows], old.b if old else None),
    )


def at_rate_cpd(context: CPDContext, rate: int) -> AtRateCPD:
    graph, variable, heads = context.graph, context.variable, context.family.heads
    name, rate_name = name_text(variable.name), name_text(graph.names[rate])
    usage = (
        f"a rate's child has one line, `P({name} | {rate_name}) = {rate_name}` or `binomial(10, {rate_name})`"
    )
    if len(context.parents) > 1:
        hint = f"let the rate depend on the others, with a beta(…) for each of their states; {usage}"
        raise ModelError(
            f"{name} is drawn at the unknown rate {rate_name}, so it can have no other parent", hint=hint
        )
    line = heads[-1].statement
    row, target, given = line.values[0], heads[-1].targets[0][1], heads[-1].given[0][1]
    named = [graph.spellings.get(word.text) for word in s.parents_in(row)]
    is_at_rate = len(heads) == 1 and isinstance(line, s.Entry) and s.is_open(given) and named == [rate]
    if is_at_rate and isinstance(row, s.ParentRow):
        if len(variable.states) == 2 and len(states := resolve_in_table(graph, target).states) == 1:
            return AtRateCPD(tuple(int(state in states) for state in range(2)))
        raise ModelError(
            f"a rate is the chance of one state of two, and {name} has {len(variable.states)}",
            row.span,
            f"give it just two, as `{name}: heads, tails` does",
        )
    if is_at_rate and isinstance(row, s.Binomial) and isinstance(row.trials, s.Number) and s.is_open(target):
        draws, numbers = whole_number(row.trials, "the number of trials", 1), numbers_of(variable) or ()
        if len(numbers) == draws + 1 and sorted(numbers) == list(range(draws + 1)):
            return AtRateCPD(tuple(map(int, numbers)))
        raise ModelError(
            f"the states of {name} must be 0 to {draws}", row.span, "leave its states to the binomial"
        )
    raise ModelError(
        f"{rate_name} is an unknown rate, so {name} cannot depend on it in this way", line.span, usage
    )


def check_beside_rates(definitions: Sequence[s.Definition], base: CoreModel | None, is_learned: bool) -> None:
    """Learning and deciding both work on tables, which a rate's children lack."""
    tables = (one for one in definitions if isinstance(one, s.TableStatement))
    span = next((row.span for table in tables for row in table.values if isinstance(row, s.Beta)), None)
    if span is None and not (base and base.rates):
        return
    if is_learned:
        hint = "give the counts as `7 times Heads`; or learn the table, and ask `interval P(…)`"
        raise ModelError("an unknown rate learns from trials, and cannot stand beside data", span, hint)
    deciding = [one.span for one in definitions if isinstance(one, s.Decision | s.UtilityTable)]
    if deciding or (isinstance(base, BayesianNetwork) and base.is_diagram):
        hint = "give the rate a few states, as in `Bias: 0.25, 0.5, 0.75`"
        raise ModelError(
            "an unknown rate cannot stand beside decisions or utilities", span or deciding[0], hint
        )
