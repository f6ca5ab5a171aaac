"""The classifier of `%%naivebayes` as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeAlias, get_args

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_scalar,
    column_or_1d,
    validate_data,
)

from bayesmagic.api import Model
from bayesmagic.common.arrays import Floats
from bayesmagic.common.caller import warn_caller
from bayesmagic.common.names import casefold, spell
from bayesmagic.common.numbers import exact
from bayesmagic.common.wording import counted, listing
from bayesmagic.data.readers import open_source
from bayesmagic.data.readers.frames import column_names
from bayesmagic.data.source import ReadOptions
from bayesmagic.errors import BayesError
from bayesmagic.learning.fit import fit
from bayesmagic.learning.predict import predict
from bayesmagic.learning.refit import provenance_of
from bayesmagic.learning.update import update
from bayesmagic.model.dates import PART_NAMES, PartName
from bayesmagic.model.network import CoreModel
from bayesmagic.model.provenance import Bins, ColumnKind, LearningSpec, Shares, Smoothing

SETTLING_ROWS = 1000

Column: TypeAlias = str | int  # a name, or a position
Columns: TypeAlias = Column | Sequence[Column] | None
BinRule: TypeAlias = Literal["class"] | int | Sequence[float]
Spellings: TypeAlias = str | float | Sequence[str | float]


class InputError(BayesError, ValueError):
    """A mistake in the data, as the ValueError that scikit-learn's users expect."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except BayesError as error:
        raise InputError(error.message, hint=error.hint) from None


@dataclass(frozen=True, eq=False)
class _EarlyRows:
    """The batches so far, while they are too few to settle what kind each column is."""

    rows: pd.DataFrame | None  # None after pickling, which keeps no training rows

    def __reduce__(self) -> tuple[type[Self], tuple[None]]:
        return type(self), (None,)

    def __deepcopy__(self, memo: object) -> Self:
        """The rows never change, so a copy can share them."""
        return self


def _learns_in_parts(estimator: NaiveBayesClassifier) -> bool:
    if estimator.tune:
        raise AttributeError("partial_fit needs tune=False: tuning takes all the rows at once")
    return True


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes on a table as it comes: states, numbers and texts together, with gaps and unseen values.

    Parameters
    ----------
    alpha : float, default=None
        What is added to every count of a state or a word. 0 gives plain counts. None adds 1, but under `tree`
        lets a table with thin data lean on what fewer parents say.
    prior : "uniform", dict or sequence, default=None
        The class prior, by label or in the order of `classes_`. None takes the class frequencies.
    variance : {"sample", "population"}, default="sample"
        Divide by n - 1, or by n as `GaussianNB` does.
    categorical, gaussian, text, presence, pairs : column, list of columns or "all", default=None
        How to read these columns, given by name or position. The others are judged from their values.
        `text` is the multinomial model of words, and `presence` the Bernoulli one. `pairs` is `text` with
        each two neighbouring words as one more.
    bins : "class", int, list or dict, default=None
        A list of edges, a number of quantile bins, or "class" for the entropy rule: for every numeric column
        that is not listed under a kind or, in a dict, by column.
    dates : dict, default=None
        For a column of dates, the parts to use: "year", "month", "day", "weekday" or "hour".
    tree : bool, default=False
        Tree-augmented naive Bayes.
    tune : bool, default=False
        Weigh the evidence of each feature, and of some pairs, by how well it predicts left-out rows. The
        probabilities are then far better. There is no `partial_fit`, and `alpha` and `variance` have no say.
    missing : list or dict, default=None
        More spellings of a missing cell: for every column or, in a dict, by column.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    model_ : bayesmagic.Model
        Shows its tables and how the data was read, and answers questions. A cell can `use` it.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set when the columns of `X` have names that are all strings.
    """

    def __init__(
        self,
        *,
        alpha: float | None = None,
        prior: Literal["uniform"] | Mapping[Any, float] | Sequence[float] | None = None,
        variance: Literal["sample", "population"] = "sample",
        categorical: Columns = None,
        gaussian: Columns = None,
        text: Columns = None,
        presence: Columns = None,
        pairs: Columns = None,
        bins: BinRule | Mapping[Column, BinRule] | None = None,
        dates: Mapping[Column, PartName | Sequence[PartName]] | None = None,
        tree: bool = False,
        tune: bool = False,
        missing: Spellings | Mapping[Column, Spellings] | None = None,
    ) -> None:
        self.alpha = alpha
        self.prior = prior
        self.variance = variance
        self.categorical = categorical
        self.gaussian = gaussian
        self.text = text
        self.presence = presence
        self.pairs = pairs
        self.bins = bins
        self.dates = dates
        self.tree = tree
        self.tune = tune
        self.missing = missing

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn afresh. A row of weight n counts as n rows."""
        self.__dict__.pop("model_", None)
        return self._learn(X, y, None, sample_weight, in_parts=False)

    @available_if(_learns_in_parts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the counts. The first call lists all `classes`.

        Kinds, bins and arcs are settled once 1,000 rows have come, and stay from then on. Until then the
        rows are kept, unless the parameters leave nothing to settle. A pickle leaves them behind.
        """
        if classes is None and not hasattr(self, "model_"):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return self._learn(X, y, classes, sample_weight, in_parts=True)

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes). Missing cells and values that training never saw are summed out."""
        self._check_fitted()
        with _as_value_errors():
            posteriors = self.model_.predict_proba(self._table(X, reset=False))
        place = {state: i for i, state in enumerate(posteriors.columns.tolist())}
        order = [place[state] for state in self._states]
        return posteriors.to_numpy(float)[:, order]

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def predict(self, X: Any) -> Any:
        self._check_fitted()
        with _as_value_errors():
            best = predict(self.model_.engine, self._table(X, reset=False), as_codes=True)
        return self.classes_[best.to_numpy()]

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # spares building the tags
            check_is_fitted(self)

    @_as_value_errors()
    def _learn(self, X: Any, y: Any, classes: Any, sample_weight: Any, in_parts: bool) -> Self:
        first = not hasattr(self, "model_")
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        table = self._table(X, reset=first)
        codes, labels = _labels(y)
        check_consistent_length(table, codes)
        if first:
            self.classes_ = labels if classes is None else np.unique(classes)
            self._states = _states_for(self.classes_)
            self._target = _unused(getattr(y, "name", None), "class", self._names)
            self._weight = _unused(None, "weight", [*self._names, self._target])
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"`classes={classes!r}` is not the same as on the first call: {self.classes_!r}")
        places = pd.Index(self.classes_).get_indexer(pd.Index(labels))
        if (places < 0).any():
            raise ValueError(f"y holds labels that are not in `classes`: {labels[places < 0].tolist()}")

        # Integers and booleans stay as they are, so that `model_` predicts them too.
        categories = pd.Index(self.classes_ if self.classes_.dtype.kind in "biu" else self._states)
        added: dict[str, Any] = {self._target: pd.Categorical.from_codes(places[codes], categories)}
        weights = _weights(sample_weight, len(table))
        if weights is not None:
            added[self._weight] = weights
        rows = pd.concat([table, pd.DataFrame(added, table.index)], axis=1)
        if weights is not None and not weights.all():
            rows = rows[weights > 0]
        if first:
            self._learn_afresh(rows, in_parts)
        else:
            self._add_rows(rows)
        return self

    def _learn_afresh(self, rows: pd.DataFrame, more_to_come: bool) -> None:
        """A few rows cannot show what kind a column is, so early batches are kept, to be learned again."""
        spec = self._spec(self._weight_in(rows))
        core = fit(spec, open_source(rows))
        stated = {*spec.kinds, *(name for name, bins in spec.bins.items() if bins.edges)}
        # Even a column of a stated kind can be left out, for being empty or constant so far.
        unsettled = self.tree or not stated.intersection(core.names).issuperset(self._names)
        self._early: _EarlyRows | None = None
        if more_to_come and unsettled and len(rows) < SETTLING_ROWS:
            self._early = _EarlyRows(rows.copy())
        else:
            _warn_of_left_out(core)
        self._keep(core)

    def _add_rows(self, rows: pd.DataFrame) -> None:
        if self._early and self._early.rows is not None:
            rows = pd.concat([self._early.rows, rows], ignore_index=True)
            self._learn_afresh(rows.fillna({self._weight: 1.0}).infer_objects(), more_to_come=True)
            return
        learned = provenance_of(self.model_.core)
        if self._early:
            warn_caller(
                f"this estimator was pickled after only {counted(learned.report.rows, 'row')}, "
                f"which now settle each column's kind: pickle it after {SETTLING_ROWS:,} rows, "
                "or list the columns under their kinds"
            )
        spec = replace(learned.spec, weight=self._weight_in(rows))
        self._keep(update(self.model_.core, open_source(rows), spec))
        self._early = None

    def _weight_in(self, rows: pd.DataFrame) -> str | None:
        return self._weight if self._weight in rows else None

    def _keep(self, core: CoreModel) -> None:
        """The model, without its hold on the training rows."""
        self.model_: Model = Model(replace(core, learned=replace(provenance_of(core), source=None)))

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """`X` as pandas, under the names that the model knows."""
        if not reset and isinstance(X, pd.DataFrame) and len(X) and self._has_same_header(X):
            return X.reset_index(drop=True)
        frame = X if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, pd.DataFrame | nw.DataFrame) and 0 not in frame.shape:
            validate_data(self, X, reset=reset, skip_check_array=True)
            table = frame.copy(deep=False) if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        else:
            if isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple):
                X = pd.DataFrame(X).to_numpy()  # numpy would turn the numbers of a mixed list into text
            cells = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            table = pd.DataFrame(cells, copy=False).infer_objects()
        if reset:
            named = hasattr(self, "feature_names_in_")
            self._names = (
                column_names(table.columns.tolist(), ReadOptions())
                if named
                else [f"x{i}" for i in range(table.shape[1])]
            )
        table.columns = pd.Index(self._names)
        table.index = pd.RangeIndex(len(table))
        return table

    def _has_same_header(self, X: pd.DataFrame) -> bool:
        """Then there is nothing to check or to rename."""
        names = getattr(self, "feature_names_in_", None)
        return names is not None and X.columns.tolist() == names.tolist() == self._names

    def _spec(self, weight: str | None) -> LearningSpec:
        if self.alpha is not None:
            check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=np.inf, include_boundaries="left")
        check_scalar(self.tree, "tree", (bool, np.bool_))
        check_scalar(self.tune, "tune", (bool, np.bool_))
        if self.tune and self.tree:
            raise ValueError("tune=True chooses its own pairs of features, so it takes no tree=True")
        if self.variance not in ("sample", "population"):
            raise ValueError(f'variance must be "sample" or "population", not {self.variance!r}')
        bins = {name: _bins(how) for name, how in self._by_column(self.bins).items()}
        if not isinstance(self.dates, Mapping | None):
            raise ValueError(f'dates must be a dict such as {{"Signup": ["month"]}}, not {self.dates!r}')
        kinds: dict[str, ColumnKind] = {}
        for kind in get_args(ColumnKind):
            for name in self._columns(getattr(self, kind)):
                if kinds.setdefault(name, kind) != kind or name in bins:
                    raise ValueError(
                        f"{name} is listed as {kind} and as {'bins' if name in bins else kinds[name]}"
                    )
        return LearningSpec(
            "classifier",
            target=self._target,
            states={self._target: tuple(self._states)},
            weight=weight,
            missing=() if isinstance(self.missing, Mapping | None) else _words(self.missing),
            missing_in={name: _words(words) for name, words in self._by_column(self.missing).items()},
            dates={name: _date_parts(parts) for name, parts in self._by_column(self.dates).items()},
            every_column=None if isinstance(self.bins, Mapping | None) else _bins(self.bins),
            kinds=kinds,
            bins=bins,
            prior=self._prior(),
            smoothing=None if self.alpha is None else Smoothing(exact(self.alpha)),
            variance=self.variance,
            search="tree" if self.tree else None,
            tune=bool(self.tune),
        )

    def _by_column(self, parameter: object) -> dict[str, object]:
        """Nothing, unless the parameter is a dict."""
        items = parameter.items() if isinstance(parameter, Mapping) else ()
        return {self._column(column): value for column, value in items}

    def _columns(self, columns: Columns) -> list[str]:
        if isinstance(columns, str | int | np.integer):
            return self._names if columns == "all" and "all" not in self._names else [self._column(columns)]
        return [] if columns is None else [self._column(column) for column in columns]

    def _column(self, column: Any) -> str:
        if isinstance(column, str) and column.strip() in self._names:
            return column.strip()
        is_position = isinstance(column, Integral) and not isinstance(column, bool)
        if is_position and -len(self._names) <= int(column) < len(self._names):
            return self._names[int(column)]
        raise ValueError(f"{column!r} is not the name or the position of a column of X")

    def _prior(self) -> Shares | Literal["uniform"] | None:
        prior = self.prior
        if prior is None or (isinstance(prior, str) and prior == "uniform"):
            return prior
        shares = (
            [prior.get(label, np.nan) for label in self.classes_] if isinstance(prior, Mapping) else prior
        )
        values = np.array([np.nan] if isinstance(shares, str) else shares, dtype=float)
        if values.shape != self.classes_.shape or not (values >= 0).all() or not np.isclose(values.sum(), 1):
            raise ValueError(
                f'prior must be "uniform", or probabilities of {self.classes_.tolist()} that sum to 1'
            )
        fractions = [exact(value) for value in values]
        return tuple(
            (state, share / sum(fractions)) for state, share in zip(self._states, fractions, strict=True)
        )


def _warn_of_left_out(core: CoreModel) -> None:
    """A cell shows its report, but an estimator has no other way to say that it left a column out."""
    columns = provenance_of(core).report.columns
    if named := [f"{c.name} ({c.reason})" for c in columns if c.reason and c.reason.is_identifier]:
        warn_caller(f"left out {listing(named)}: list a column under its kind to use it")
    if dates := [c.name for c in columns if c.reason and c.reason.code == "date"]:
        warn_caller(
            f"left out {listing(dates)} (a date): use its parts with dates={{{dates[0]!r}: ['month']}}"
        )


def _labels(y: Any) -> tuple[Any, Any]:
    """Each row's code, and the sorted labels that the codes stand for."""
    if not isinstance(y, pd.Series) or isinstance(y.dtype, np.dtype):
        y = column_or_1d(y, warn=True)
    codes, distinct = pd.factorize(y, sort=True)
    if (codes < 0).any():
        raise ValueError("Input y contains NaN: leave out the rows that have no label")
    labels = check_array(np.asarray(distinct), ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(np.repeat(labels, 3))  # repeated, or it warns that every label is unique
    return codes, labels


def _states_for(classes: Any) -> list[str]:
    """The labels as states, numbered where the language would take two of them for one."""
    states = [spell(label).strip() for label in classes]
    distinct = len({casefold(state) for state in states} - {""}) == len(states)
    return states if distinct else [f"{state} ({i})".strip() for i, state in enumerate(states)]


def _unused(wanted: object, otherwise: str, taken: Sequence[str]) -> str:
    name = wanted.strip() if isinstance(wanted, str) and wanted.strip() else otherwise
    while casefold(name) in map(casefold, taken):
        name += "_"
    return name


def _weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(rows,)}")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one non-zero weight")
    return weights


def _words(given: object) -> tuple[str, ...]:
    """One value, or a list of them."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(spell, given))
    return (spell(given),)


def _date_parts(given: object) -> tuple[PartName, ...]:
    words = _words(given)
    if not words or not set(words).issubset(PART_NAMES):
        raise ValueError(f"the parts of a date are {listing(PART_NAMES, last=' and ')}, not {given!r}")
    return tuple(part for part in PART_NAMES if part in words)


def _bins(how: Any) -> Bins:
    if isinstance(how, str):
        if how == "class":
            return Bins()
    elif isinstance(how, Integral):
        if int(how) >= 2:
            return Bins(count=int(how))
    elif np.ndim(how) == 1 and len(how) and np.isfinite(how).all() and (np.diff(how) > 0).all():
        return Bins(tuple(map(float, how)))
    raise ValueError(f'bins must be "class", a number from 2 or a list of rising edges, not {how!r}')
