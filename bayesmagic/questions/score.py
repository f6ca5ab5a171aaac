"""`score`: how well the graph fits its data, family by family, by the criteria that the search uses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import short
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Score
from bayesmagic.learning.structure.scores import EQUIVALENT_SAMPLE_SIZE, Criterion
from bayesmagic.model.cpd.statistics import RowGroups
from bayesmagic.model.cpd.tabular.statistics import StateCounts
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.training import training_table
from bayesmagic.render.document import MOST_ROWS, Cell, Grid, Line, Note, Row, strong
from bayesmagic.render.math import Prob
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


class FamilyScore(NamedTuple):
    log_likelihood: float  # at its maximum
    parameters: int
    score: float


@dataclass(frozen=True, eq=False)
class GraphScore(Result):
    network: BayesianNetwork
    criterion: Criterion
    families: tuple[FamilyScore, ...]  # of each variable

    @property
    def number(self) -> float:
        return math.fsum(family.score for family in self.families)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        index = pd.Index(self.network.names, name="variable")
        return pd.DataFrame(self.families, index, ["log-likelihood", "parameters", "score"])

    def page(self) -> Page:
        network, criterion, names = self.network, self.criterion, self.network.names
        name = "BIC" if criterion.method == "bic" else "BDeu"

        def cells(family: FamilyScore) -> list[str]:
            return [f"{family.log_likelihood:z,.2f}", f"{family.parameters:,}", f"{family.score:z,.2f}"]

        rows: list[list[Cell]] = [
            [Prob(names[v], listing([names[p] for p in network.parents[v]], 5)), *cells(self.families[v])]
            for v in network.order[:MOST_ROWS]
        ]
        total = cells(FamilyScore(*map(sum, zip(*self.families, strict=True))))
        if criterion.method == "bic":
            how = (
                "BIC is the log-likelihood of the unsmoothed counts, less ½ ln(rows) = "
                f"{short(criterion.penalty)} for each parameter."
            )
        else:
            how = (
                "BDeu is the log of the data's probability, under a prior that spreads "
                f"{counted(EQUIVALENT_SAMPLE_SIZE, 'imagined row')} evenly over each table."
            )
        if isinstance(network, TunedClassifier):
            how += " This scores the plain tables: `evaluate` judges what `tune` adds."
        header = ["family", "log-likelihood", "parameters", name]
        return Page(
            [
                Line([f"{name} = ", strong(total[-1]), f" on {counted(criterion.rows, 'row')}"]),
                Grid(header, rows, [Row(["total", *total], strong=True)], total=len(names)),
                Note(f"{how} Logarithms are natural, and higher is better."),
            ]
        )


def answer(statement: Score, context: Context) -> GraphScore:
    method: Literal["bic", "bdeu"] = "bic"
    if statement.by is not None and statement.by.text.lower() != "bic":
        if statement.by.text.lower() != "bdeu":
            hint = "write `score by bic` or `score by bdeu`"
            raise QuestionError(f"there is no score called {statement.by.text}", statement.by.span, hint)
        method = "bdeu"
    network = context.network("score")
    if network.learned is None:
        raise QuestionError("`score` needs data, and this model has none", hint="add `data` beside the arcs")
    _require_complete(network, network.learned)
    rows = network.learned.report.weight
    criterion, likelihood = Criterion(method, rows), Criterion("tree", rows)
    families = (
        FamilyScore(likelihood.family(counts), counts.size - counts[..., 0].size, criterion.family(counts))
        for counts in _family_counts(network, network.learned)
    )
    return GraphScore(network, criterion, tuple(families))


def _require_complete(network: BayesianNetwork, learned: Provenance) -> None:
    """Otherwise the score is no sum over families of counts."""
    gaps = {column.name for column in learned.report.columns if column.missing}
    for variable in network.variables:
        name = name_text(variable.name)
        if not variable.discrete:
            hint = f"cut a number into states with `bins`, or leave it out with `ignore {name}`"
            raise QuestionError(
                f"`score` counts states, and {name} is a {variable.adjective} variable", hint=hint
            )
        if variable.name in learned.hidden or variable.name in gaps:
            lack = "is hidden" if variable.name in learned.hidden else "has missing cells"
            hint = (
                "leave out the variable or its incomplete rows; `show data` has the log-likelihood of the fit"
            )
            raise QuestionError(f"`score` needs complete rows, and {name} {lack}", hint=hint)


def _family_counts(network: BayesianNetwork, learned: Provenance) -> list[Floats]:
    """(*parents, states) for each variable. A written table kept no counts, so its rows are read again."""
    assert isinstance(learned.statistics, tuple)
    kept = {v: its.counts for v, its in enumerate(learned.statistics) if isinstance(its, StateCounts)}
    if len(kept) < len(network.variables):
        _, table = training_table(network, "the score of a written table needs", "give the cell its `data`")
        table = table.under(network.variables)
        for v in set(range(len(network.variables))).difference(kept):
            family = network.family(v)
            shape = [network.sizes[member] for member in family]
            check_memory(3 * math.prod(shape), f"scoring {network.names[v]}", "give it fewer parents")
            kept[v] = RowGroups.of(
                [table.codes[u] for u in family], shape, table.rows, table.weights
            ).totals()
    return [kept[v] for v in range(len(network.variables))]
