"""`sample`: rows drawn from the model, exactly, under any evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Sample
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import MOST_COLUMNS, MOST_ROWS, Block, Grid, Note, abridged, muted, strong
from bayesmagic.render.labels import names_of
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class DrawnRows(Result):
    """Text variables have no column: a bag of words says nothing of a text's length."""

    model: CoreModel
    evidence: Evidence
    seed: int
    codes: Ints  # (variables, rows)
    numbers: dict[int, Floats]  # the Gaussian and Poisson leaves
    drawn: Sequence[int]  # all the variables, but for any hidden ones that a causal formula replaces

    @property
    def count(self) -> int:
        return int(self.codes.shape[1])

    @property
    def columns(self) -> list[int]:
        return [v for v in self.drawn if self.model.variables[v].domain != "text"]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        model = self.model

        def column(v: int) -> object:
            if v in self.numbers:
                return self.numbers[v].astype(int if model.variables[v].whole else float)
            dtype = _categories(model.variables[v].states)
            return pd.Categorical.from_codes(self.codes[v].copy(), dtype=dtype, validate=False)

        return pd.DataFrame({model.names[v]: column(v) for v in self.columns}, copy=False)

    def page(self) -> Page:
        """The first rows."""
        model, columns = self.model, self.columns[:MOST_COLUMNS]
        given = f" given {abridged(evidence_text(self.evidence, model.variables))}" if self.evidence else ""
        grid = Grid(
            [model.names[v] for v in columns],
            [[self._cell(v, row) for v in columns] for row in range(min(self.count, MOST_ROWS))],
            title=[strong(counted(self.count, "sample")), given, muted(f" (seed {self.seed})")],
            total=self.count,
        )
        blocks: list[Block] = [grid]
        if hidden := self.columns[MOST_COLUMNS:]:
            blocks.append(Note(f"Not shown: {names_of(model, hidden)}. model.sample(n) gives every column."))
        if texts := [v for v, variable in enumerate(model.variables) if variable.domain == "text"]:
            blocks.append(
                Note(f"Not drawn, as a bag of words cannot write a text: {names_of(model, texts)}.")
            )
        if unsettled := sorted(set(range(len(model.variables))).difference(self.drawn)):
            blocks.append(Note(f"Not drawn, as the data never shows them: {names_of(model, unsettled)}."))
        return Page(blocks)

    def _cell(self, v: int, row: int) -> str:
        if v in self.numbers:
            value = self.numbers[v][row]
            return f"{value:.0f}" if self.model.variables[v].whole else number(value)
        return self.model.variables[v].states[int(self.codes[v, row])]


@lru_cache(maxsize=1024)
def _categories(states: tuple[str, ...]) -> pd.CategoricalDtype:
    """Making a dtype costs more than wrapping 100,000 codes in it."""
    import pandas as pd

    return pd.CategoricalDtype(list(states))


def answer(statement: Sample, context: Context) -> DrawnRows:
    return draw(context.engine, statement.rows, context.evidence(statement.given), context.seed)


def check_rows(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 0:
        raise QuestionError(f"cannot draw {count!r} rows", hint="give a whole number of rows, such as 100")


def draw(engine: Engine, count: int, evidence: Evidence, seed: int) -> DrawnRows:
    check_rows(count)
    codes, numbers = engine.sample(count, evidence, np.random.default_rng(seed))
    return DrawnRows(engine.model, evidence, seed, codes, numbers, engine.drawable(evidence))
