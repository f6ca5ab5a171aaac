"""`predict "new.csv" into "scored.csv"`: each row of a table, with its guess and each class's probability."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesmagic.common.config import check_memory
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted, listing
from bayesmagic.compiler.sources import open_data
from bayesmagic.data.source import Source
from bayesmagic.data.writers import check_table_ending, write_table
from bayesmagic.errors import DataError, at
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import Predict
from bayesmagic.learning.scored_rows import scored_blocks
from bayesmagic.learning.snapshot import snapshot
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import (
    MOST_COLUMNS,
    Block,
    Cell,
    Grid,
    Line,
    Note,
    abridged,
    code,
    muted,
    strong,
)
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_ROWS_SHOWN = 10
_MOST_CLASSES = 6  # whose probabilities are shown
_WIDEST_CELL = 40


@dataclass(frozen=True, eq=False)
class FirstPredictions(Result):
    engine: Engine
    source: Source
    target: int
    first: pa.Table  # one more row than is shown, if there is one

    def frame(self) -> pd.DataFrame:
        import pyarrow as pa

        blocks, cells = [], 0
        for block in scored_blocks(self.engine, self.source, self.target):
            blocks.append(block)
            cells += len(block) * block.num_columns
            check_memory(cells, "the table of predictions", 'write it to a file with `into "scored.csv"`')
        frame: pd.DataFrame = pa.concat_tables(blocks, promote_options="permissive").to_pandas()
        return frame

    def page(self) -> Page:
        variable, names = self.engine.model.variables[self.target], self.first.column_names
        guess = len(names) - len(variable.states) - 1
        added = range(guess, min(len(names), guess + 1 + _MOST_CLASSES))
        shown = [*range(min(guess, MOST_COLUMNS - len(added))), *added]

        def cell(column: int, value: object) -> Cell:
            if column > guess and value is not None:
                assert isinstance(value, float)
                return number(value)
            text = "" if value is None else abridged(str(value), _WIDEST_CELL)
            return strong(text) if column == guess else text

        columns = [[cell(c, value) for value in self.first[c][:_ROWS_SHOWN].to_pylist()] for c in shown]
        title = [strong(f"Predictions of {variable.name}"), muted(f" for {self.source.description}")]
        blocks: list[Block] = [Grid([names[c] for c in shown], list(zip(*columns, strict=True)), title=title)]
        if left_out := [name for c, name in enumerate(names) if c not in shown]:
            blocks.append(Note(f"Not shown: {listing(left_out)}."))
        if len(self.first) > _ROWS_SHOWN:
            more = f'These are the first {_ROWS_SHOWN} rows. Add `into "scored.csv"` to write them all.'
            blocks.append(Note(more))
        return Page(blocks)


@dataclass(frozen=True)
class WrittenPredictions(Result):
    path: str
    rows: int
    variable: str
    notes: tuple[str, ...]  # on how the table was read

    has_frame = False

    def page(self) -> Page:
        wrote = f"Wrote {counted(self.rows, 'row')} with predictions of {self.variable} to "
        notes = [Note(f"{note[0].upper()}{note[1:]}.") for note in self.notes]
        return Page([Line([wrote, code(self.path)]), *notes], framed=False)


def answer(statement: Predict, context: Context) -> Result:
    model, engine, into = context.model, context.engine, statement.into
    target = context.predicted(statement.target, "predict")
    if into is not None:
        with at(into.span):
            check_table_ending(into.text)
    expected = model.learned.report if model.learned else model.names
    source = open_data(
        statement.source, context.names, expected=expected, target=model.names[target], empty_rows=True
    )
    if into is None:
        (first,) = scored_blocks(engine, source, target, most=_ROWS_SHOWN + 1)
        return FirstPredictions(engine, snapshot(source), target, first)
    with at(into.span):
        _check_is_not(into.text, source, "is being read")
        if model.learned and model.learned.source:
            _check_is_not(into.text, model.learned.source, "holds the training rows")
    unseen: Counter[str] = Counter()
    rows = write_table(into.text, scored_blocks(engine, source, target, tally=unseen))
    notes = [*source.notes]
    if cells := [f"{name} ({counted(count, 'cell')})" for name, count in unseen.items()]:
        notes.append(f"summed out values that training never saw: {listing(cells)}")
    return WrittenPredictions(into.text, rows, model.names[target], tuple(notes))


def _check_is_not(path: str, source: Source, why: str) -> None:
    output = os.path.expanduser(path)
    if os.path.exists(output) and any(
        os.path.exists(p) and os.path.samefile(output, p) for p in source.paths
    ):
        raise DataError(f"{path} {why}, so it cannot take the predictions", hint="give another file's name")
