"""`show graph`, `show tables`, `show joint`, `show data`, and `show` one variable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.wording import nearest
from bayesmagic.errors import ModelError, QuestionError
from bayesmagic.language.syntax import Show
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import DataReport
from bayesmagic.questions.asking import Context
from bayesmagic.questions.beliefs import Graph, graph_under
from bayesmagic.questions.continuous import Mixture, parent_weights
from bayesmagic.questions.probability import Probabilities, probabilities
from bayesmagic.questions.query import Given, Query
from bayesmagic.questions.rows import JointRows, rows_under

if TYPE_CHECKING:
    import pandas as pd

_VIEWS = {"graph": "graph", "network": "graph", "tables": "tables", "joint": "joint", "data": "data"}
_ALWAYS = ("graph", "tables", "joint", "data")  # the others yield to a variable of that name


@dataclass(frozen=True, eq=False)
class Tables:
    network: BayesianNetwork

    def frame(self) -> pd.DataFrame:
        """One row for each entry of each table."""
        import pandas as pd

        from bayesmagic.questions.frames import table_frame

        parts = []
        for v, name in enumerate(self.network.names):
            table = table_frame(self.network, v)
            parents = [self.network.names[p] for p in self.network.parents[v]]
            given = [
                ", ".join(f"{parent} = {state}" for parent, state in zip(parents, row, strict=False))
                for row in table.index.to_frame().itertuples(index=False)
            ]
            entries = {"given": np.repeat(given, table.shape[1]), "entry": np.tile(table.columns, len(table))}
            parts.append(pd.DataFrame({"variable": name, **entries, "value": table.to_numpy().ravel()}))
        return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True, eq=False)
class Reading:
    """How a learned model read its data."""

    model: CoreModel
    report: DataReport

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [(c.name, c.kind, c.missing, c.reason) for c in self.report.columns]
        return pd.DataFrame(rows, columns=["column", "kind", "missing", "reason"]).set_index("column")


@dataclass(frozen=True, eq=False)
class One:
    network: BayesianNetwork
    variable: int
    posterior: Probabilities | Mixture | None = None  # if there is evidence

    @property
    def spouses(self) -> tuple[int, ...]:
        """Its children's other parents, which complete its Markov blanket."""
        network, v = self.network, self.variable
        others = {p for child in network.children[v] for p in network.parents[child]}
        return tuple(sorted(others - {v, *network.parents[v], *network.children[v]}))

    def frame(self) -> pd.DataFrame:
        from bayesmagic.questions.frames import table_frame

        return self.posterior.frame() if self.posterior else table_frame(self.network, self.variable)


Shown: TypeAlias = Graph | Tables | JointRows | Probabilities | Reading | One


def answer(statement: Show, context: Context) -> Shown:
    model, word = context.model, statement.what
    evidence = context.evidence(statement.given)
    view = None if word.quoted else _VIEWS.get(word.text.lower())
    if word.text not in _ALWAYS and model.spellings.get(word.text) is not None:
        view = None
    if evidence and view in ("tables", "data"):
        raise QuestionError(
            f"`show {view}` takes no evidence", hint="`show graph | …` draws the posteriors under evidence"
        )
    if view == "graph":
        return graph_under(context.network("show graph"), evidence, insist=bool(evidence))
    if view == "data":
        if model.learned is None:
            raise QuestionError(
                "this model was not learned from data", hint="`show tables` shows what it holds"
            )
        return Reading(model, model.learned.report)
    if view is None:
        return _one(model, _variable(statement, context), evidence)
    if isinstance(model, JointDistribution):
        return rows_under(context.engine, evidence)
    model.require_tables()
    if view == "tables":
        return Tables(model)
    discrete = tuple(v for v, size in enumerate(model.sizes) if size)
    if not discrete:
        raise QuestionError("no variable of this model has states, so it has no joint table")
    return probabilities(Query(model, discrete, None, Given(evidence)))


def _variable(statement: Show, context: Context) -> int:
    try:
        return context.variable(statement.what)
    except ModelError as error:
        if close := nearest(statement.what.text, _ALWAYS):
            error.hint = f"did you mean `show {close}`? If not, {error.hint}"
        raise


def _one(model: CoreModel, v: int, evidence: Evidence) -> One | Probabilities:
    given = Given(evidence)
    if isinstance(model, JointDistribution):
        return probabilities(Query(model, (v,), None, given))
    if not evidence:
        return One(model, v)
    if model.variables[v].discrete:
        return One(model, v, probabilities(Query(model, (v,), None, given)))
    table = model.cpds[v]
    if not isinstance(table, GaussianCPD) or v in evidence.leaf_values:
        raise QuestionError(f"{model.names[v]} has no posterior to show here", hint="leave out the evidence")
    weights: Floats = parent_weights(model, v, evidence)
    return One(model, v, Mixture(model, v, table, given, {(): weights}))
