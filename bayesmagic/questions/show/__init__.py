"""`show` one of the subjects in `SUBJECTS`, or one variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from bayesmagic.common.names import casefold
from bayesmagic.common.wording import did_you_mean
from bayesmagic.errors import ModelError, QuestionError
from bayesmagic.language.syntax import DerivedGraph, Show, Word
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.utilities import Utility
from bayesmagic.questions.blanket import MarkovBlanket
from bayesmagic.questions.probability.discrete import probabilities
from bayesmagic.questions.probability.leaves import leaf_posterior
from bayesmagic.questions.shared.box_contents import box_contents
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import with_no_forgetting_arcs
from bayesmagic.questions.shared.query import Given, Query
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.views import ShownGraph, ShownRows
from bayesmagic.questions.show.arcs import ShownArcs
from bayesmagic.render.cpds import tables_blocks, view_of
from bayesmagic.render.document import Block
from bayesmagic.render.joint import rows_under
from bayesmagic.render.learning import learning_blocks
from bayesmagic.render.marginals import MarginalsOnGraph, graph_under
from bayesmagic.render.page import Page
from bayesmagic.render.report import full_report_blocks
from bayesmagic.render.utilities import utility_grid

if TYPE_CHECKING:
    import pandas as pd

_MOST_TABLES = 60
_MOST_ROWS = 200  # of a table that was asked for by name


@dataclass(frozen=True, eq=False)
class ShownTables(Result):
    network: BayesianNetwork

    def page(self) -> Page:
        return Page(tables_blocks(self.network, _MOST_TABLES))

    def frame(self) -> pd.DataFrame:
        """One row for each entry of each table."""
        import pandas as pd

        parts = []
        for v, name in enumerate(self.network.names):
            view = view_of(self.network, v)
            table = view.frame()
            given, entries = (
                np.repeat(view.frame_labels(), table.shape[1]),
                np.tile(table.columns, len(table)),
            )
            values = table.to_numpy().ravel()
            parts.append(pd.DataFrame({"variable": name, "given": given, "entry": entries, "value": values}))
        return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True, eq=False)
class ShownData(Result):
    """How a learned model read its data."""

    model: CoreModel
    learned: Provenance

    def page(self) -> Page:
        return Page([*full_report_blocks(self.learned), *learning_blocks(self.model)])

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        rows = [(c.name, c.kind, c.missing, str(c.reason or "")) for c in self.learned.report.columns]
        return pd.DataFrame(rows, columns=["column", "kind", "missing", "reason"]).set_index("column")


@dataclass(frozen=True, eq=False)
class ShownVariable(Result):
    network: BayesianNetwork
    variable: int
    posterior: Result | None = None  # if there is evidence

    def page(self) -> Page:
        network, v = self.network, self.variable
        blocks: list[Block] = []
        if self.posterior is not None:
            blocks += [*self.posterior.page().blocks, view_of(network, v).grid(_MOST_ROWS)]
        elif not network.bare:
            blocks += view_of(network, v).details(_MOST_ROWS)
        if network.bare or network.variables[v].discrete:
            blocks += MarkovBlanket(with_no_forgetting_arcs(network), v).summary()
        return Page(blocks)

    def frame(self) -> pd.DataFrame:
        return self.posterior.frame() if self.posterior else view_of(self.network, self.variable).frame()


@dataclass(frozen=True, eq=False)
class ShownUtility(Result):
    network: BayesianNetwork
    utility: Utility

    def page(self) -> Page:
        return Page([utility_grid(self.network, self.utility, _MOST_ROWS)])

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        parents = [self.network.variables[p] for p in self.utility.parents]
        index = pd.MultiIndex.from_product([p.states for p in parents], names=[p.name for p in parents])
        return pd.DataFrame(
            {"loss" if self.utility.is_loss else "utility": self.utility.values.ravel()}, index
        )


def _graph(context: Context, evidence: Evidence, option: Word | None = None) -> Result:
    contents = box_contents(option, context.network("show graph"))
    if contents != "beliefs":
        return ShownGraph(MarginalsOnGraph(context.engine, evidence, contents=contents), offer_whole=True)
    return ShownGraph(graph_under(context.engine, evidence, insist=bool(evidence)), offer_whole=True)


def _tables(context: Context, evidence: Evidence) -> Result:
    if isinstance(context.model, JointDistribution):
        return _joint(context, evidence)
    context.model.require_tables()
    return ShownTables(context.model)


def _joint(context: Context, evidence: Evidence) -> Result:
    model = context.model
    if isinstance(model, JointDistribution):
        return ShownRows(rows_under(context.engine, evidence))
    model.require_tables()
    if not model.discrete:
        raise QuestionError("no variable of this model has states, so it has no joint table")
    return probabilities(Query(context.engine, model.discrete, None, Given(evidence)))


def _data(context: Context, evidence: Evidence) -> Result:
    learned = context.model.learned
    if learned is None:
        raise QuestionError("this model was not learned from data", hint="`show tables` shows what it holds")
    return ShownData(context.model, learned)


def _arcs(context: Context, evidence: Evidence) -> Result:
    return ShownArcs(context.network("show arcs"))


def _steps(context: Context, evidence: Evidence) -> Result:
    from bayesmagic.questions.show.steps import shown_steps  # loads pyarrow

    return shown_steps(context.model)


class Subject(NamedTuple):
    show: Callable[[Context, Evidence], Result]
    takes_evidence: bool = True
    reserved: bool = False  # it comes before a variable of the same name, unless that is quoted


SUBJECTS: Mapping[str, Subject] = {
    "graph": Subject(_graph, reserved=True),
    "network": Subject(_graph),
    "tables": Subject(_tables, takes_evidence=False, reserved=True),
    "arcs": Subject(_arcs, takes_evidence=False),
    "steps": Subject(_steps, takes_evidence=False),
    "joint": Subject(_joint, reserved=True),
    "data": Subject(_data, takes_evidence=False, reserved=True),
}


def answer(statement: Show, context: Context) -> Result:
    word, evidence = statement.what, context.evidence(statement.given)
    name = subject_named(word, is_variable=context.model.spellings.get(word.text) is not None)
    subject = SUBJECTS[name] if name else None
    if statement.contents is not None:
        if subject is None or subject.show is not _graph:
            raise QuestionError("only `show graph` takes `with`", statement.contents.span)
        return _graph(context, evidence, statement.contents)
    if subject is None:
        return _one_variable(word, context, evidence)
    if evidence and not subject.takes_evidence:
        raise QuestionError(
            f"`show {name}` takes no evidence",
            hint="`show graph | …` draws the posteriors under evidence",
        )
    return subject.show(context, evidence)


def subject_named(word: Word, is_variable: bool) -> str | None:
    """The key in `SUBJECTS` that a word means, unless it means a variable."""
    name = word.text.lower()
    if name not in SUBJECTS or word.quoted:
        return None
    is_reserved = SUBJECTS[name].reserved and word.text == name
    return name if is_reserved or not is_variable else None


def _one_variable(word: Word, context: Context, evidence: Evidence) -> Result:
    engine, model, given = context.engine, context.model, Given(evidence)
    if isinstance(model, BayesianNetwork) and model.spellings.get(word.text) is None:
        for utility in model.utilities:
            if utility.name and casefold(word.text) == casefold(utility.name):
                if evidence:
                    raise QuestionError("a utility's table takes no evidence", hint="ask `E[utility | …]`")
                return ShownUtility(model, utility)
    try:
        v = context.variable(word)
    except ModelError as error:
        subjects = [name for name, subject in SUBJECTS.items() if subject.reserved]
        subjects += get_args(DerivedGraph)
        guess = did_you_mean(word.text, subjects, lambda name: f"`show {name}`", f"If not, {error.hint}")
        error.hint = guess or error.hint
        raise
    if isinstance(model, JointDistribution):
        return probabilities(Query(engine, (v,), None, given))
    if not evidence:
        return ShownVariable(model, v)
    if model.variables[v].discrete:
        return ShownVariable(model, v, probabilities(Query(engine, (v,), None, given)))
    posterior = leaf_posterior(engine, model, v, given)
    if posterior is None:
        raise QuestionError(f"{model.names[v]} has no posterior to show here", hint="leave out the evidence")
    return ShownVariable(model, v, posterior)
