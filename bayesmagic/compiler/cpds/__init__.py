"""What a cell writes of one variable, to its CPD. The way that it is written picks the kind."""

from __future__ import annotations

from collections.abc import Callable

from bayesmagic.common.names import name_text
from bayesmagic.compiler.cpds.canonical import logical_cpd, noisy_or_cpd
from bayesmagic.compiler.cpds.context import CPDContext
from bayesmagic.compiler.cpds.gaussian import gaussian_cpd
from bayesmagic.compiler.cpds.poisson import poisson_cpd
from bayesmagic.compiler.cpds.rates import at_rate_cpd, beta_cpd
from bayesmagic.compiler.cpds.tabular import tabular_cpd
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.model.cpd.base import CPD

# A CPD that is written row by row, in any number of statements. Its first row picks the builder.
_BY_ROWS: dict[type, Callable[[CPDContext], CPD]] = {
    s.Numbers: tabular_cpd,
    s.Pairs: tabular_cpd,
    s.Uniform: tabular_cpd,
    s.ParentRow: tabular_cpd,
    s.Binomial: tabular_cpd,
    s.Poisson: poisson_cpd,
    s.Beta: beta_cpd,
    s.Normal: gaussian_cpd,
}


def build_cpd(context: CPDContext) -> CPD:
    family = context.family
    if family.logical:
        return logical_cpd(context, family.logical)
    if rates := [parent for parent in context.parents if parent in context.graph.rates]:
        return at_rate_cpd(context, rates[0])
    rows = [row for head in family.heads for row in head.statement.values]
    noisy_or = next((row for row in rows if isinstance(row, s.NoisyOr)), None)
    if noisy_or is None:
        return _BY_ROWS[type(rows[0])](context)
    if len(rows) > 1 or isinstance(family.heads[0].statement, s.TableBlock):
        hint = f"write it on one line: P({name_text(context.variable.name)} | A, B) = noisyor A 0.4, B 0.8"
        raise ModelError("noisyor gives a whole table, not a row", noisy_or.span, hint)
    return noisy_or_cpd(context, noisy_or)
