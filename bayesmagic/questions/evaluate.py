"""`evaluate`: how well a classifier does on rows that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text, quoted
from bayesmagic.common.numbers import number, percent, short
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import counted, did_you_mean, listing, nearest
from bayesmagic.compiler.sources import open_data
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, QuestionError, at
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import DataSource, Evaluate, Word
from bayesmagic.learning.columns.matching import match_variables
from bayesmagic.learning.evaluation.baselines import TITLES, baseline_posteriors
from bayesmagic.learning.evaluation.cross_validation import fit_folds
from bayesmagic.learning.evaluation.folds import are_counts, canonical_order, in_rows, stratified_folds
from bayesmagic.learning.evaluation.metrics import Metrics, predicted_classes, score
from bayesmagic.learning.fit import training_rows
from bayesmagic.learning.predict import encode
from bayesmagic.learning.scorer import posteriors_of, unseen_in
from bayesmagic.learning.snapshot import was_learned_from
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.variables import Variable
from bayesmagic.questions.shared.context import Context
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
    message,
    muted,
    strong,
    typed,
)
from bayesmagic.render.model import classifier_name
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


_USUAL_FOLDS = 10
_MOST_CLASSES = 10  # columns of the confusion matrix; past it, each class shows its commonest mistake
_MOST_CURVES = 8
_UNIT = (0.0, 1.0)
_SQUARE = (260, 210)


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    target: Variable
    positive: int | None  # of two classes, the one that the plots are about
    scores: tuple[Metrics, ...]  # the model's, then each baseline's
    tested_on: str  # a description of the table
    fold_accuracies: tuple[float, ...]  # none for a test table
    unseen: Mapping[str, int]  # by feature: the cells whose value training never saw
    notes: tuple[str, ...]
    needs_smoothing: bool  # whether that would give every class some probability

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

        def figures(scores: Metrics) -> dict[str, float | None]:
            row = {"accuracy": scores.accuracy, "log loss": scores.log_loss, "AUC": scores.auc}
            for s, state in enumerate(self.target.states):
                row |= {f"precision {state}": scores.precision(s), f"recall {state}": scores.recall(s)}
            return row

        names = pd.Index([scores.name for scores in self.scores], name="classifier")
        return pd.DataFrame([figures(scores) for scores in self.scores], names, dtype="Float64")

    def page(self) -> Page:
        return _page(self)


def answer(statement: Evaluate, context: Context) -> Evaluation:
    model = context.model
    target, way_out = model.class_variable, "use %%naivebayes, and name the class with `class`"
    if not isinstance(model, BayesianNetwork) or target is None:
        raise QuestionError("`evaluate` needs a classifier, and this model has no class", hint=way_out)
    baselines = _chosen_baselines(statement.against)
    if model.target is None and (statement.on is None or baselines):
        cause = "folds and `against` learn classifiers afresh, and this model was defined as a network"
        raise QuestionError(cause, hint=f"{way_out}; or write `evaluate on TABLE`")
    if statement.on is None:
        return _across_folds(model, target, statement.folds, baselines, context.seed)
    return _on_table(model, target, statement.on, baselines, context)


def _training(model: BayesianNetwork, purpose: str, way_out: str) -> tuple[Provenance, EncodedData]:
    learned = model.learned
    if learned is None or learned.source is None:
        why = "keeps only its counts after `update` or `save`" if learned else "was written, not learned"
        raise QuestionError(f"{purpose} the training rows, and this model {why}", hint=way_out)
    table = training_rows(learned.spec, learned.source)
    if not was_learned_from(model, table):
        changed = f"{learned.source.description} has changed since the model was learned"
        raise DataError(f"{purpose} the training rows, and {changed}", hint=way_out)
    return learned, in_rows(table)


def _across_folds(
    model: BayesianNetwork, target: int, asked: int | None, baselines: Sequence[str], seed: int
) -> Evaluation:
    learned, table = _training(model, "folds need", "give the cell its `data`, or write `evaluate on TABLE`")
    variable, column = model.variables[target], table.target
    assert column is not None
    if table.codes[column].max() == MISSING:
        raise QuestionError(f"the class {variable.name} is hidden, so no answer can be called right or wrong")
    count, notes = _fold_count(table, column, asked)
    table, folds = stratified_folds(table, column, count, seed)
    shape = (1 + len(baselines), len(variable.states), table.rows)
    check_memory(float(np.prod(shape)), "`evaluate`", "evaluate on a sample of the rows")
    posteriors, labels, weights = np.zeros(shape), table.codes[column], table.row_weights
    unseen: Counter[str] = Counter()
    needs_smoothing = False
    with progress("evaluating", count) as advance:
        for held_out, fitted in fit_folds(learned.spec, table, folds):
            test = table.take(held_out)
            posteriors[0][:, held_out] = posteriors_of(Engine(fitted), test, fitted.index(variable.name))
            unseen.update(unseen_in(fitted, test))
            needs_smoothing |= fitted.has_zero_counts()
            if baselines:
                train = table.take(np.flatnonzero(folds != folds[held_out[0]]))
                posteriors[1:, :, held_out] = list(baseline_posteriors(baselines, train, test, seed))
            advance(1)
    right = predicted_classes(posteriors[0]) == labels
    accuracies = np.bincount(folds, weights * right) / np.bincount(folds, weights)
    positive, scores = _scored(model, variable, baselines, posteriors, table)
    return Evaluation(
        variable,
        positive,
        scores,
        learned.source.description,
        tuple(accuracies),
        unseen,
        notes,
        needs_smoothing,
    )


def _fold_count(table: EncodedData, target: int, asked: int | None) -> tuple[int, tuple[str, ...]]:
    sizes = np.bincount(table.codes[target], table.weights if are_counts(table) else None)
    rows, smallest = int(sizes.sum()), int(sizes[sizes > 0].min())
    rarest = table.variables[target].states[int(np.flatnonzero(sizes == smallest)[0])]
    count = max(min(_USUAL_FOLDS, smallest), 2) if asked is None else asked
    if count > rows:
        raise QuestionError(
            f"{count:,} folds need at least {count:,} rows, and the data has {rows:,}",
            hint=f"`evaluate {rows} folds` leaves out one row at a time" if rows > 1 else None,
        )
    notes = []
    if are_counts(table):
        notes.append("A row of weight n counts as n rows, which may fall in different folds.")
    if smallest < max(count, _USUAL_FOLDS if asked is None else 0) and count < rows:
        outcome = "some folds lack it" if smallest < count else f"there are {count} folds"
        notes.append(f"The class {rarest} has only {counted(smallest, 'row')}, so {outcome}.")
    return count, tuple(notes)


def _on_table(
    model: BayesianNetwork, target: int, on: DataSource, baselines: Sequence[str], context: Context
) -> Evaluation:
    variable = model.variables[target]
    with at(on.span):
        source = open_data(on, context.names, expected=model.learned.report if model.learned else model.names)
        whole = encode(model, source)
        _check_labels(whole, source, model, variable)
    test = in_rows(whole.take(np.flatnonzero(whole.codes[target] != MISSING)))
    posteriors = [posteriors_of(context.engine, test, target)]
    if baselines:
        _, train = _training(model, "`against` needs", "give the cell its `data`")
        posteriors += baseline_posteriors(
            baselines, canonical_order(train).under(model.variables), test, context.seed
        )
    notes = list(source.notes)
    if unlabelled := int((whole.codes[target] == MISSING).sum()):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no class.")
    columns, _ = match_variables(model.variables, (), source)
    if absent := [name for name in model.names if name not in columns]:
        notes.append(f"Summed out {listing(absent, last=' and ')}, for which the table has no column.")
    positive, scores = _scored(model, variable, baselines, posteriors, test)
    return Evaluation(
        variable,
        positive,
        scores,
        source.description,
        (),
        unseen_in(model, test),
        tuple(notes),
        model.has_zero_counts(),
    )


def _check_labels(table: EncodedData, source: Source, model: BayesianNetwork, variable: Variable) -> None:
    name = name_text(variable.name)
    unseen = sorted(table.unseen.get(variable.name, {}).items(), key=lambda pair: (-pair[1], pair[0]))
    if unseen:
        commonest, fix = unseen[0][0], "spell them alike in both tables, or leave those rows out"
        if close := nearest(commonest, variable.states):
            fix = f"if {quoted(commonest)} means {quoted(close)}, spell them alike in both tables"
        labels = listing([f"{quoted(label)} ({counted(rows, 'row')})" for label, rows in unseen])
        raise DataError(
            f"{source.description} has labels of {name} that training never saw: {labels}",
            hint=f"the model's are {listing([quoted(state) for state in variable.states])}; {fix}",
        )
    if not table.row_weights[table.codes[model.index(variable.name)] != MISSING].any():
        raise DataError(
            f"{source.description} has no column {name} with labels to check the answers against",
            hint=f"its columns are {listing(source.names)}; the model's `predict` labels new rows",
        )


def _scored(
    model: BayesianNetwork,
    variable: Variable,
    baselines: Sequence[str],
    posteriors: Sequence[Floats] | Floats,
    table: EncodedData,
) -> tuple[int | None, tuple[Metrics, ...]]:
    labels = table.codes[[other.name for other in table.variables].index(variable.name)]
    positive = variable.yes
    if positive is None and len(variable.states) == 2:
        positive = int(np.bincount(labels, table.weights, 2).argmin())  # the rarer class is the one sought
    names = [classifier_name(model, model.index(variable.name)), *(TITLES[name] for name in baselines)]
    pairs = zip(names, posteriors, strict=True)
    return positive, tuple(score(name, its, labels, table.row_weights, positive) for name, its in pairs)


def _chosen_baselines(words: Sequence[Word]) -> list[str]:
    for word in words:
        if word.text.lower() not in TITLES:
            every = f"the baselines are {listing(list(TITLES), last=' and ')}"
            hint = did_you_mean(word.text, TITLES) or every
            raise QuestionError(f"{word.text} is not a baseline", word.span, hint)
    if words and find_spec("sklearn") is None:
        raise QuestionError("`against` needs scikit-learn", words[0].span, "run %pip install scikit-learn")
    return list(dict.fromkeys(word.text.lower() for word in words))


def _page(answer: Evaluation) -> Page:
    own = answer.scores[0]
    rows, folds = own.support.sum(), len(answer.fold_accuracies)
    how = f"in {folds:,} stratified folds" if folds else f"of {answer.tested_on}"
    headline: list[Inline] = [
        f"{answer.target.name}: accuracy ",
        strong(percent(own.accuracy)),
        f", error {percent((rows - own.right) / rows)}",
        muted(f" ({short(own.right)} right of {counted(rows, 'row')} {how})"),
    ]
    pictures = [_roc(answer), _calibration(answer)] if own.roc else [_calibration(answer)]
    blocks: list[Block] = [Line(headline), _comparison(answer), _confusion(answer), Beside(pictures)]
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
        lost = f"Every class has probability 0 for {counted(impossible, 'row')}, counted as wrong"
        yield (
            [lost, ": ", typed("smooth laplace"), " avoids zeros."] if answer.needs_smoothing else f"{lost}."
        )
    if floored := [f"{counted(s.floored, 'row')} for {s.name}" for s in answer.scores if s.floored]:
        yield f"Log loss takes a true class's probability to be at least 2.2e-16: {listing(floored)}."
