"""The figures, the confusion matrix and the plots of `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from bayesmagic.common.numbers import number, percent, short
from bayesmagic.common.wording import counted, listing
from bayesmagic.render import plots
from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Beside,
    Block,
    Cell,
    Grid,
    Line,
    Note,
    Page,
    Picture,
    Piece,
    Text,
    message,
    muted,
    strong,
    typed,
)

if TYPE_CHECKING:
    from bayesmagic.questions.evaluate import Evaluation

_MOST_CLASSES = 10  # columns of the confusion matrix; past it, each class shows its commonest mistake
_MOST_CURVES = 8
_UNIT = (0.0, 1.0)
_SQUARE = (260, 210)


def page(answer: Evaluation) -> Page:
    own = answer.scores[0]
    rows, folds = own.support.sum(), len(answer.fold_accuracies)
    how = f"in {folds:,} stratified folds" if folds else f"of {answer.tested_on}"
    headline: list[Piece] = [
        f"{answer.target.name}: accuracy ",
        strong(percent(own.accuracy)),
        f", error {percent((rows - own.right) / rows)}",
        muted(f" ({short(own.right)} right of {counted(rows, 'row')} {how})"),
    ]
    blocks: list[Block] = [Line(headline), _comparison(answer), _confusion(answer)]
    blocks.append(Beside([*([_roc(answer)] if own.roc else []), _calibration(answer)]))
    return Page([*blocks, *map(Note, _notes(answer))])


def _figure(value: float | None) -> Cell:
    return muted("–") if value is None else number(value)


def _comparison(answer: Evaluation) -> Grid:
    commonest, share = answer.majority
    rows: list[list[Cell]] = [
        [s.name, percent(s.accuracy), Bar(s.accuracy, tick=share), number(s.log_loss), _figure(s.auc)]
        for s in answer.scores
    ]
    rows.append(
        [muted(f"majority baseline: always {commonest}"), percent(share), Bar(share, tick=share), "", ""]
    )
    return Grid(["", "accuracy", "", "log loss", "AUC" if answer.positive is not None else "mean AUC"], rows)


def _confusion(answer: Evaluation) -> Grid:
    own, states = answer.scores[0], answer.target.states
    outcomes = [*states, "no class"]
    columns = range(len(states) + bool(own.confusion[:, -1].any()))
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


def _picture(lines: list[plots.Series], title: str, axes: tuple[str, str], text: str) -> Picture:
    lines = [*lines, plots.Series("", _UNIT, _UNIT, guide=True)]
    return Picture(
        partial(plots.plot_svg, lines, title, *axes, _UNIT, _UNIT, _SQUARE), title, f"{title}: {text}"
    )


def _sought(answer: Evaluation) -> str:
    if answer.positive is None:
        return "the best class"
    return f"{answer.target.name} = {answer.target.states[answer.positive]}"


def _roc(answer: Evaluation) -> Picture:
    states, own = answer.target.states, answer.scores[0]
    if answer.positive is None:
        largest = sorted(sorted(own.roc, key=lambda s: -own.support[s])[:_MOST_CURVES])
        title = "ROC of each class" if len(largest) == len(own.roc) else "ROC of the largest classes"
        curves = [(states[s], own.roc[s]) for s in largest]
    else:
        title = f"ROC for {_sought(answer)}"
        curves = [(scores.name, scores.roc[answer.positive]) for scores in answer.scores]
    lines = [
        plots.Series(f"area {number(curve.area, 3)}: {name}", curve.x, curve.y) for name, curve in curves
    ]
    text = "area " + ", ".join(f"{number(curve.area)} for {name}" for name, curve in curves)
    return _picture(lines, title, ("false positive rate", "true positive rate"), text)


def _calibration(answer: Evaluation) -> Picture:
    lines = [plots.Series(s.name, s.calibration.x, s.calibration.y, dots=True) for s in answer.scores]
    own = answer.scores[0].calibration
    pairs = ", ".join(f"{number(x, 2)} → {number(y, 2)}" for x, y in zip(own.x, own.y, strict=True))
    axes = ("predicted probability", "how often it was so")
    return _picture(lines, f"Calibration for {_sought(answer)}", axes, f"predicted → observed, {pairs}")


def _notes(answer: Evaluation) -> Iterator[Text]:
    if answer.fold_accuracies:
        low, high = percent(min(answer.fold_accuracies)), percent(max(answer.fold_accuracies))
        yield f"Each fold is judged by a model trained on the others: {low} to {high} right."
    yield from map(message, answer.notes)
    if unseen := [f"{name} ({counted(cells, 'cell')})" for name, cells in answer.unseen.items() if cells]:
        yield f"Summed out values that training never saw: {listing(unseen)}."
    if impossible := answer.scores[0].confusion[:, -1].sum():
        lost = f"Every class has probability 0 for {counted(impossible, 'row')}, counted as wrong: "
        yield [lost, typed("smooth laplace"), " avoids zeros."]
    if floored := [f"{counted(s.floored, 'row')} for {s.name}" for s in answer.scores if s.floored]:
        yield f"Log loss takes a true class's probability to be at least 2.2e-16: {listing(floored)}."
