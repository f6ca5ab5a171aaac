"""A text leaf, by the words that speak most for each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, log
from bayesmagic.common.names import name_text, quoted
from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import counted
from bayesmagic.model.cpd.base import Value
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.cpd.text.documents import tokens
from bayesmagic.render.cpds.base import ClassRows, CountedLine, CPDView, LikelihoodLine
from bayesmagic.render.document import MOST_COLUMNS, Beside, Block, Cell, Grid, Heading, Note, muted, strong
from bayesmagic.render.labels import state_names, states_text

if TYPE_CHECKING:
    import pandas as pd

_WORDS_AMONG_TABLES = 5  # for each class
_WORDS_ALONE = 15


def _probabilities(cpd: BagOfWordsCPD, row: tuple[int, ...]) -> Floats:
    """(words,): one row of the table."""
    group = int(np.ravel_multi_index(row, cpd.totals.shape))
    return cpd.probabilities(slice(group, group + 1)).ravel()


def most_informative_words(cpd: BagOfWordsCPD, row: tuple[int, ...], most: int) -> list[tuple[int, float]]:
    """(word, how many times likelier it is in this row than in the others on average), best first.

    With one row there is nothing to compare, so these are its commonest words, each at 1.
    """
    own, rows = _probabilities(cpd, row), cpd.totals.size
    lifts = np.ones(len(own))
    if rows > 1:
        others = np.full(cpd.totals.shape, 1 / (rows - 1))
        others[row] = 0
        elsewhere = cpd.mixture(others.ravel())
        lifts = np.divide(own, elsewhere, out=np.where(own > 0, np.inf, 0.0), where=elsewhere > 0)
    words = np.flatnonzero((cpd.counts[row] > 0) & ((lifts > 1) | (rows == 1)))
    order = np.lexsort((-own[words], -np.round(np.log(lifts[words]), 9)))
    return [(int(word), float(lifts[word])) for word in words[order[:most]]]


class BagOfWordsView(CPDView):
    cpd: BagOfWordsCPD

    def grid(self, most_rows: int) -> Grid:
        cpd, rows = self.cpd, []
        for row in self._rows_shown():
            words = (cpd.vocabulary[i] for i, _ in most_informative_words(cpd, row, _WORDS_AMONG_TABLES))
            rows.append([*state_names(self.network, self.parents, row), ", ".join(words)])
        kind = "present or not" if cpd.presence else "counted"
        title = [strong(self.title), muted(f"  {counted(len(cpd.vocabulary), 'word')}, {kind}")]
        header = [*(self.network.names[p] for p in self.parents), "most telling words"]
        return Grid(header, rows, title=title, total=cpd.totals.size)

    def full_frame(self) -> pd.DataFrame:
        return self._frame_of(self.cpd.values, self.cpd.vocabulary)

    def details(self, most_rows: int) -> list[Block]:
        """For each class, the words that are likeliest there compared with elsewhere."""
        cpd, grids = self.cpd, [self._words_grid(row) for row in self._rows_shown()]
        words = counted(len(cpd.vocabulary), "word")
        blocks: list[Block] = [
            Heading(f"The most telling of the {words} in {self.variable.name}"),
            Beside(grids),
        ]
        if left_out := cpd.totals.size - len(grids):
            blocks.append(Note(f"… and {counted(left_out, 'more class', 'more classes')}"))
        what = "texts that hold the word" if cpd.presence else "occurrences"
        return [*blocks, Note(f"Counts are of {what}. “Likelier” is against the mean of the other classes.")]

    def likelihood_lines(self, value: Value, rows: ClassRows) -> Iterator[LikelihoodLine]:
        """A line for each word. The presence model has one more, for all the words that the text lacks."""
        cpd, name = self.cpd, name_text(self.variable.name)
        words = Counter(cpd.position[word] for word in tokens(str(value), cpd.pairs) if word in cpd.position)
        totals = rows.per_class(cpd.totals[rows.parents])
        for word, occurrences in words.items():
            times = 1 if cpd.presence else occurrences
            chances = cpd.probabilities(words=slice(word, word + 1)).reshape(cpd.totals.shape)
            logs = rows.per_class(times * log(chances[rows.parents]))
            counts = rows.per_class(cpd.counts[..., word][rows.parents] + float(cpd.pseudocounts))
            label = f"{name}: {quoted(cpd.vocabulary[word])}"
            yield CountedLine(self.v, label, logs, counts, totals, times=times)
        if cpd.presence and (absent := len(cpd.vocabulary) - len(words)):
            logs = rows.per_class(cpd.log_absent(np.fromiter(words, np.intp))[rows.parents])
            yield LikelihoodLine(self.v, f"{name}: {counted(absent, 'word')} absent", logs, pooled=True)

    def skipped(self, value: Value) -> list[str]:
        return [word for word in tokens(str(value)) if word not in self.cpd.position]

    def _rows_shown(self) -> Iterator[tuple[int, ...]]:
        return islice(np.ndindex(self.parent_shape), MOST_COLUMNS)

    def _words_grid(self, row: tuple[int, ...]) -> Grid:
        cpd = self.cpd
        chances = _probabilities(cpd, row)
        rows: list[list[Cell]] = [
            [
                strong(cpd.vocabulary[word]),
                short(cpd.counts[row][word]),
                number(chances[word]),
                "only here" if lift == np.inf else f"{short(lift, 3)}×",
            ]
            for word, lift in most_informative_words(cpd, row, _WORDS_ALONE)
        ]
        title = strong(states_text(self.network, self.parents, row))
        return Grid(["word", "count", "probability", "likelier"], rows, title=title)
