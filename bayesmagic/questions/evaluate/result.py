"""What `evaluate` found, and its page."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from bayesmagic.common.arrays import Floats
from bayesmagic.common.numbers import number, percent, short
from bayesmagic.common.wording import counted, listing
from bayesmagic.learning.evaluation.metrics import Metrics, Polyline, standard_error
from bayesmagic.model.variables import Variable
from bayesmagic.questions.shared.result import Result
from bayesmagic.render import plots
from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Beside,
    Block,
    Cell,
    Grid,
    Inline,
    Line,
    Note,
    Picture,
    Text,
    muted,
    strong,
    typed,
)
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


_MOST_CLASSES = 10  # columns of the confusion matrix; past it, each class shows its commonest mistake
_MOST_CURVES = 8
_FEWEST_TO_JUDGE = 100  # rows
_NOTICEABLE = 0.02  # of log loss
_TOO_SURE = 1.25
_UNIT = (0.0, 1.0)
_SQUARE = (260, 210)


class FoldScores(NamedTuple):
    """Each is (classifiers, folds)."""

    accuracy: Floats
    log_loss: Floats


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    target: Variable
    positive: int | None  # of two classes, the one that the plots are about
    scores: tuple[Metrics, ...]  # the model's, then each baseline's
    tested_on: str  # a description of the table
    by_fold: FoldScores | None  # None for a test table
    unseen: Mapping[str, int]  # by feature: the cells whose value training never saw
    notes: tuple[str, ...]
    needs_smoothing: bool  # whether that would give every class some probability
    make_predictions: Callable[[], pd.DataFrame]
    can_tune: bool

    @property
    def number(self) -> float:
        return self.scores[0].accuracy

    @property
    def majority(self) -> tuple[str, float]:
        """The commonest class among the rows tested, and its share of them."""
        support = self.scores[0].support
        return self.target.states[int(support.argmax())], float(support.max() / support.sum())

    def frame(self) -> pd.DataFrame:
        """A row for each classifier. A figure that is undefined, such as 0/0, is `pd.NA`."""
        import pandas as pd

        def figures(i: int, scores: Metrics) -> dict[str, float | None]:
            row = {"accuracy": scores.accuracy, "log loss": scores.log_loss, "AUC": scores.auc}
            for s, state in enumerate(self.target.states):
                row |= {f"precision {state}": scores.precision(s), f"recall {state}": scores.recall(s)}
            row["AP"] = scores.average_precision
            if scores.mean_loss is not None:
                row["mean loss"] = scores.mean_loss
            if self.by_fold:
                row["accuracy SE"] = standard_error(self.by_fold.accuracy[i])
                row["log loss SE"] = standard_error(self.by_fold.log_loss[i])
            return row

        names = pd.Index([scores.name for scores in self.scores], name="classifier")
        return pd.DataFrame([figures(*pair) for pair in enumerate(self.scores)], names, dtype="Float64")

    def predictions(self) -> pd.DataFrame:
        return self.make_predictions()

    def page(self) -> Page:
        own = self.scores[0]
        rows, folds = own.support.sum(), self.by_fold.accuracy.shape[1] if self.by_fold else 0
        how = f"in {folds:,} stratified folds" if folds else f"of {self.tested_on}"
        headline: list[Inline] = [
            f"{self.target.name}: accuracy ",
            strong(percent(own.accuracy)),
            f", error {percent((rows - own.right) / rows)}",
            muted(f" ({short(own.right)} right of {counted(rows, 'row')} {how})"),
        ]
        pictures = [_roc(self), _precision_recall(self)] if own.roc else []
        pictures.append(_calibration(self))
        blocks: list[Block] = [
            Line(headline),
            *_loss_lines(own),
            _comparison(self),
            _confusion(self),
            Beside(pictures),
        ]
        return Page([*blocks, *map(Note, _notes(self))])


def _loss_lines(own: Metrics) -> Iterator[Line]:
    if own.mean_loss is not None and own.likeliest_loss is not None:
        otherwise = muted(f" (guessing the likeliest class would cost {short(own.likeliest_loss)})")
        yield Line(["mean loss ", strong(short(own.mean_loss)), " a row", otherwise])


def _figure(value: float | None) -> Cell:
    return muted("–") if value is None else number(value)


def _comparison(answer: Evaluation) -> Grid:
    commonest, share = answer.majority
    rows: list[list[Cell]] = []
    for i, s in enumerate(answer.scores):
        accuracy: list[Inline] = [percent(s.accuracy)]
        log_loss: list[Inline] = [number(s.log_loss)]
        if answer.by_fold:
            accuracy.append(muted(f" ± {100 * standard_error(answer.by_fold.accuracy[i]):.2f}"))
            log_loss.append(muted(f" ± {number(standard_error(answer.by_fold.log_loss[i]), 2)}"))
        rows.append([s.name, accuracy, Bar(s.accuracy, tick=share), log_loss, _figure(s.auc)])
        if s.mean_loss is not None:
            rows[-1].append(number(s.mean_loss))
    rows.append(
        [muted(f"majority baseline: always {commonest}"), percent(share), Bar(share, tick=share), "", ""]
    )
    header = ["", "accuracy", "", "log loss", "AUC" if answer.positive is not None else "mean AUC"]
    if answer.scores[0].mean_loss is not None:
        header.append("mean loss")
        rows[-1].append("")
    return Grid(header, rows)


def _confusion(answer: Evaluation) -> Grid:
    own, states = answer.scores[0], answer.target.states
    outcomes = [*states, "no class"]
    columns = range(len(outcomes) if own.confusion[:, -1].any() else len(states))
    wide = len(states) > _MOST_CLASSES
    rows = []
    for s, state in enumerate(states[:MOST_ROWS]):
        counts = own.confusion[s]
        cells: list[Cell]
        if wide:
            worst = max((c for c in columns if c != s), key=counts.__getitem__)
            mistake = f"{outcomes[worst]} ({short(counts[worst])})" if counts[worst] else ""
            cells = [short(counts.sum()), strong(short(counts[s])), mistake]
        else:
            cells = [strong(short(counts[c])) if c == s else short(counts[c]) for c in columns]
        rows.append([state, *cells, _figure(own.precision(s)), _figure(own.recall(s))])
    middle = ["rows", "right", "most often taken for"] if wide else [outcomes[c] for c in columns]
    corner = "true class" if wide else "true ↓  predicted →"
    title = strong("Each class, and its commonest mistake" if wide else "Confusion matrix")
    return Grid([corner, *middle, "precision", "recall"], rows, title=title, total=len(states))


def _picture(
    lines: list[plots.Series],
    title: str,
    axes: tuple[str, str],
    text: str,
    guide: tuple[float, float] | None = _UNIT,
) -> Picture:
    """The `guide` is a straight line to compare with, given by its height at each end."""
    if guide:
        lines = [*lines, plots.Series("", _UNIT, guide, guide=True)]
    return Picture(
        partial(plots.plot_svg, lines, title, *axes, _UNIT, _UNIT, _SQUARE), title, f"{title}: {text}"
    )


def _positive_label(answer: Evaluation) -> str:
    if answer.positive is None:
        return "the best class"
    return f"{answer.target.name} = {answer.target.states[answer.positive]}"


def _curves(
    answer: Evaluation, kind: str, of: Callable[[Metrics], Mapping[int, Polyline]]
) -> tuple[str, list[tuple[str, Polyline]]]:
    """A title, and a named curve for each classifier or, with many classes, for each class."""
    own = answer.scores[0]
    if answer.positive is not None:
        return f"{kind} for {_positive_label(answer)}", [
            (s.name, of(s)[answer.positive]) for s in answer.scores
        ]
    largest = sorted(sorted(own.roc, key=lambda s: -own.support[s])[:_MOST_CURVES])
    title = f"{kind} of each class" if len(largest) == len(own.roc) else f"{kind} of the largest classes"
    return title, [(answer.target.states[s], of(own)[s]) for s in largest]


def _roc(answer: Evaluation) -> Picture:
    title, curves = _curves(answer, "ROC", lambda scores: scores.roc)
    lines = [plots.Series(f"area {number(its.area, 3)}: {name}", its.x, its.y) for name, its in curves]
    text = "area " + ", ".join(f"{number(its.area)} for {name}" for name, its in curves)
    return _picture(lines, title, ("false positive rate", "true positive rate"), text)


def _precision_recall(answer: Evaluation) -> Picture:
    title, curves = _curves(answer, "Precision", lambda scores: scores.precision_recall)
    lines = [
        plots.Series(f"average {number(its.step_area, 3)}: {name}", its.x, its.y) for name, its in curves
    ]
    text = "average " + ", ".join(f"{number(its.step_area)} for {name}" for name, its in curves)
    chance = float(curves[0][1].y[-1])  # calling every row positive
    guide = None if answer.positive is None else (chance, chance)
    return _picture(lines, title, ("recall", "precision"), text, guide)


def _calibration(answer: Evaluation) -> Picture:
    lines = [plots.Series(s.name, s.calibration.x, s.calibration.y, dots=True) for s in answer.scores]
    own = answer.scores[0].calibration
    pairs = ", ".join(f"{number(x, 2)} → {number(y, 2)}" for x, y in zip(own.x, own.y, strict=True))
    axes = ("predicted probability", "how often it was so")
    return _picture(
        lines, f"Calibration for {_positive_label(answer)}", axes, f"predicted → observed, {pairs}"
    )


def _fault_of_probabilities(own: Metrics) -> str | None:
    if own.support.sum() < _FEWEST_TO_JUDGE:
        return None
    if own.log_loss > own.base_log_loss + _NOTICEABLE:
        return f"the classes' frequencies alone have a log loss of only {number(own.base_log_loss, 2)}"
    if own.log_loss > _TOO_SURE * own.claimed_log_loss + _NOTICEABLE:
        return f"they are too sure, and promise a log loss of {number(own.claimed_log_loss, 2)}"
    return None


def _notes(answer: Evaluation) -> Iterator[Text]:
    if answer.by_fold:
        low, high = percent(answer.by_fold.accuracy[0].min()), percent(answer.by_fold.accuracy[0].max())
        yield (
            f"Each fold is judged by a model trained on the others: {low} to {high} right. "
            "± is one standard error over the folds."
        )
    if answer.can_tune and (fault := _fault_of_probabilities(answer.scores[0])):
        yield [
            f"These probabilities are poor: {fault}. Add ",
            typed("tune"),
            " to the cell that has the data.",
        ]
    yield from answer.notes
    if unseen := [f"{name} ({counted(cells, 'cell')})" for name, cells in answer.unseen.items() if cells]:
        yield f"Summed out values that training never saw: {listing(unseen)}."
    if impossible := answer.scores[0].confusion[:, -1].sum():
        lost = f"Every class has probability 0 for {counted(impossible, 'row')}, counted as wrong"
        yield (
            [lost, ": ", typed("smooth laplace"), " avoids zeros."] if answer.needs_smoothing else f"{lost}."
        )
    if floored := [f"{counted(s.floored, 'row')} for {s.name}" for s in answer.scores if s.floored]:
        yield f"Log loss takes a true class's probability to be at least 2.2e-16: {listing(floored)}."
