"""`evaluate`: how well a classifier does on rows that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from bayesmagic.common.arrays import MISSING, Floats, Ints
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text, quoted
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import counted, did_you_mean, listing, nearest
from bayesmagic.compiler.sources import open_data
from bayesmagic.data.encoded import EncodedData
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError, ModelError, QuestionError, at
from bayesmagic.inference import Engine
from bayesmagic.language.syntax import DataSource, Evaluate, Word
from bayesmagic.learning.columns.matching import match_variables
from bayesmagic.learning.evaluation.baselines import TITLES, baseline_posteriors
from bayesmagic.learning.evaluation.cross_validation import fit_folds
from bayesmagic.learning.evaluation.folds import (
    canonical_order,
    copies_in,
    folds_of_copies,
    has_whole_weights,
    in_rows,
    stratified_folds,
)
from bayesmagic.learning.evaluation.metrics import Metrics, log_losses, predicted_classes, score
from bayesmagic.learning.labels import labels_of
from bayesmagic.learning.predict import encode
from bayesmagic.learning.scored_rows import guesses
from bayesmagic.learning.scorer import posteriors_of, unseen_in
from bayesmagic.learning.snapshot import snapshot
from bayesmagic.learning.tuning import check_tunable
from bayesmagic.model.diagram import costs_for
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.variables import Variable
from bayesmagic.questions.evaluate.result import Evaluation, FoldScores
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.training import training_table
from bayesmagic.render.model import classifier_name

_USUAL_FOLDS = 10


def answer(statement: Evaluate, context: Context) -> Evaluation:
    model = context.network("evaluate")
    target = context.predicted(statement.target, "evaluate")
    baselines = _chosen_baselines(statement.against, model)
    if statement.on is None:
        return _across_folds(model, target, statement.folds, baselines, context.seed)
    return _on_table(model, target, statement.on, baselines, context)


def _across_folds(
    model: BayesianNetwork, target: int, asked: int | None, baselines: Sequence[str], seed: int
) -> Evaluation:
    learned, table = training_table(
        model, "folds need", "give the cell its `data`, or write `evaluate on TABLE`"
    )
    variable = model.variables[target]
    column = _column_of(variable, table)
    table, folds, notes = _assign_folds(table, column, asked, seed)
    shape = (1 + len(baselines), len(variable.states), table.rows)
    check_memory(float(np.prod(shape)), "`evaluate`", "evaluate on a sample of the rows")
    posteriors, known = np.zeros(shape), table.codes[column] != MISSING
    unseen: Counter[str] = Counter()
    needs_smoothing = False
    with progress("evaluating", int(folds.max()) + 1) as advance:
        for held_out, fitted in fit_folds(learned.spec, table, folds, column):
            tested = held_out[known[held_out]]
            test = table.take(tested)
            posteriors[0][:, tested] = posteriors_of(Engine(fitted), test, fitted.index(variable.name))
            unseen.update(unseen_in(fitted, test))
            needs_smoothing |= fitted.has_zero_counts()
            if baselines:
                train = _labelled(table.take(np.flatnonzero(folds != folds[held_out[0]])), column)
                posteriors[1:, :, tested] = list(baseline_posteriors(baselines, train, test, seed))
            advance(1)
    if not known.all():
        notes += (f"Learned from {counted(int((~known).sum()), 'row')} with no {variable.name}, untested.",)
        table, folds, posteriors = _labelled(table, column), folds[known], posteriors[..., known]
    positive, scores = _scored(model, variable, baselines, posteriors, table)
    return Evaluation(
        variable,
        positive,
        scores,
        learned.source.description,
        _by_fold(posteriors, table.codes[column], table.row_weights, folds, costs_for(model, target)),
        unseen,
        notes,
        needs_smoothing,
        partial(_predictions, model, target, learned.source, table, posteriors[0]),
        _can_tune(model, target),
    )


def _can_tune(model: BayesianNetwork, target: int) -> bool:
    """Whether `tune` could be added as the cell stands."""
    if model.learned is None or isinstance(model, TunedClassifier) or target != model.target:
        return False
    try:
        check_tunable(model.learned.spec)
    except ModelError:
        return False
    return True


def _column_of(variable: Variable, table: EncodedData) -> int:
    """Its place among the table's variables."""
    names = [other.name for other in table.variables]
    if variable.name not in names or table.codes[names.index(variable.name)].max(initial=MISSING) == MISSING:
        raise QuestionError(f"{variable.name} is hidden, so no answer can be called right or wrong")
    return names.index(variable.name)


def _labelled(table: EncodedData, column: int) -> EncodedData:
    """The rows that show this variable, with it as their class."""
    known = table.codes[column] != MISSING
    return replace(table if known.all() else table.take(np.flatnonzero(known)), target=column)


def _by_fold(
    posteriors: Floats, labels: Ints, weights: Floats, folds: Ints, costs: Floats | None
) -> FoldScores:
    """`posteriors` is (classifiers, classes, rows)."""

    def means(by_row: Floats) -> Floats:
        return np.bincount(folds, weights * by_row) / np.bincount(folds, weights)

    return FoldScores(
        np.array([means(1.0 * (predicted_classes(its, costs) == labels)) for its in posteriors]),
        np.array([means(log_losses(its, labels)) for its in posteriors]),
    )


def _predictions(
    model: BayesianNetwork, target: int, source: Source, tested: EncodedData, posteriors: Floats
) -> pd.DataFrame:
    """The rows tested, in their table's order. A weighted row that is in several folds gets their mean."""
    assert tested.positions is not None
    rows, first, same = np.unique(tested.positions, return_index=True, return_inverse=True)
    weights, name = tested.row_weights, model.names[target]
    means = np.array([np.bincount(same, weights * its) for its in posteriors]) / np.bincount(same, weights)
    frame = guesses(model, target, means, [name])
    truth = tested.codes[_column_of(model.variables[target], tested), first]
    frame.insert(0, name, labels_of(model, target).array.take(truth))
    native = None if source.frame is None else source.frame.to_native()
    return frame.set_axis(native.index[rows] if isinstance(native, pd.DataFrame) else rows)


def _assign_folds(
    table: EncodedData, target: int, asked: int | None, seed: int
) -> tuple[EncodedData, Ints, tuple[str, ...]]:
    """The rows, the fold of each, and what needs saying about those."""
    table = canonical_order(table)
    copies = copies_in(table, target)
    if copies is None:
        count, notes = _fold_count(_labelled(table, target), target, asked)
        return *stratified_folds(table, target, count, seed), notes
    distinct = replace(table.take(copies.first), weights=None)
    count, notes = _fold_count(_labelled(distinct, target), target, asked)
    together = f"These are copies of {distinct.rows:,} different rows, and a row's copies share its fold."
    return table, folds_of_copies(table, copies, target, count, seed), (together, *notes)


def _fold_count(table: EncodedData, target: int, asked: int | None) -> tuple[int, tuple[str, ...]]:
    sizes = np.bincount(table.codes[target], table.weights if has_whole_weights(table) else None)
    rows, smallest = int(sizes.sum()), int(sizes[sizes > 0].min())
    rarest = table.variables[target].states[int(np.flatnonzero(sizes == smallest)[0])]
    count = max(min(_USUAL_FOLDS, smallest), 2) if asked is None else asked
    if count > rows:
        raise QuestionError(
            f"{counted(count, 'fold')} need at least {counted(count, 'row')}, and the data has {rows:,}",
            hint=f"`evaluate {rows} folds` leaves out one row at a time" if rows > 1 else None,
        )
    notes = []
    if has_whole_weights(table):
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
        _, train = training_table(model, "`against` needs", "give the cell its `data`")
        train = canonical_order(_labelled(train, _column_of(variable, train))).under(model.variables)
        posteriors += baseline_posteriors(baselines, train, test, context.seed)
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
        None,
        unseen_in(model, test),
        tuple(notes),
        model.has_zero_counts(),
        partial(_predictions, model, target, snapshot(source), test, posteriors[0]),
        _can_tune(model, target),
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
    labels = table.codes[_column_of(variable, table)]
    positive = variable.yes
    if positive is None and len(variable.states) == 2:
        positive = int(np.bincount(labels, table.weights, 2).argmin())  # the rarer class
    names = [classifier_name(model, model.index(variable.name)), *(TITLES[name] for name in baselines)]
    pairs = zip(names, posteriors, strict=True)
    costs = costs_for(model, model.index(variable.name))
    return positive, tuple(
        score(name, its, labels, table.row_weights, positive, costs) for name, its in pairs
    )


def _chosen_baselines(words: Sequence[Word], model: BayesianNetwork) -> list[str]:
    for word in words:
        if word.text.lower() not in TITLES:
            every = f"the baselines are {listing(list(TITLES), last=' and ')}"
            hint = did_you_mean(word.text, TITLES) or every
            raise QuestionError(f"{word.text} is not a baseline", word.span, hint)
        if word.text.lower() == "boosting" and any(one.domain == "text" for one in model.variables):
            raise QuestionError("boosting takes no text", word.span, "write `against logistic`")
    if words and find_spec("sklearn") is None:
        raise QuestionError("`against` needs scikit-learn", words[0].span, "run %pip install scikit-learn")
    return list(dict.fromkeys(word.text.lower() for word in words))
