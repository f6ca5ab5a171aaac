"""Where a learned model came from: what was asked for, how the data was read, and how the fit went."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from bayesmagic.common.arrays import Floats
from bayesmagic.common.frozen import PicklesFields
from bayesmagic.errors import Span
from bayesmagic.model.cpd.base import CPD, LeafColumnKind
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics
from bayesmagic.model.dates import PartName
from bayesmagic.model.reasons import Reason
from bayesmagic.model.variables import Variable

# 1.234,5; 1,234.5; 1 234.5; both 0,5 and 0.5; and 1.234,5 in a column that is read as amounts.
NumberStyle: TypeAlias = Literal["continental", "english", "spaced", "mixed", "comma_amounts"]
ColumnKind: TypeAlias = Literal["categorical", LeafColumnKind]
Shares: TypeAlias = tuple[tuple[str, Fraction], ...]  # (state as typed, its share)
ObservedCounts: TypeAlias = Mapping[tuple[int, ...], Floats]  # some variables, and an axis for each

MOST_OBSERVED_CELLS = 1 << 16  # of one such table; a larger one would be little less than the rows themselves


@dataclass(frozen=True)
class Smoothing:
    """Add `amount` to every count or, if `spread`, share `amount` among the states: the m-estimate."""

    amount: Fraction = Fraction(1)
    spread: bool = False
    shares: Shares = ()  # how a spread amount is shared; evenly if empty


NO_SMOOTHING = Smoothing(Fraction(0))


@dataclass(frozen=True)
class Bins:
    """At these edges, into this many quantile bins or, with neither, by class."""

    edges: tuple[float, ...] = ()
    count: int | None = None
    percentages: bool = field(default=False, compare=False)  # the edges were typed as `50%`, for 0.5


@dataclass(frozen=True)
class FixedCPD:
    """A CPD of any kind that stays as written. Its axes follow `parents` and then `variable`."""

    variable: Variable
    parents: tuple[Variable, ...]
    cpd: CPD


@dataclass(frozen=True)
class LearningSpec:
    """Names are as typed: learning matches them to columns, and points at `places` when it cannot."""

    shape: Literal["classifier", "network", "joint"]

    # How the table is read.
    columns: tuple[str, ...] = ()  # for a table without a header
    keep: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    weight: str | None = None
    weight_optional: bool = False  # it comes from an earlier model, and new data need not have the column
    missing: tuple[str, ...] = ()
    missing_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # more, for one column each
    dates: Mapping[str, tuple[PartName, ...]] = field(default_factory=dict)
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    bins: Mapping[str, Bins] = field(default_factory=dict)
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # declared, in order
    # From `gaussian *` and the like. It is not saved: a finished model's variables say how each is read.
    every_column: ColumnKind | Bins | None = field(default=None, compare=False)

    # What is given of the model.
    target: str | None = None
    variables: tuple[str, ...] = ()  # those that a network's arcs, tables and declarations name
    arcs: tuple[tuple[str, str], ...] = ()
    undirected: tuple[tuple[str, str], ...] = ()  # those of `arcs` that an earlier search could not direct
    hidden: tuple[str, ...] = ()
    written: Mapping[str, FixedCPD] = field(default_factory=dict)

    tune: bool = False

    # How statistics become CPDs. These can change without the data.
    prior: Shares | Literal["uniform"] | None = None
    smoothing: Smoothing | None = None  # None is the shape's default
    smoothing_of: Mapping[str, Smoothing] = field(default_factory=dict)
    variance: Literal["sample", "population"] = "sample"

    # How to iterate, where counting is not enough.
    method: Literal["em", "gradient"] = "em"
    start: Mapping[str, FixedCPD] = field(default_factory=dict)  # where EM begins; these are learned
    from_written: bool = field(default=False, compare=False)  # until learning moves `written` to `start`
    steps: int | None = None  # this many of plain EM, or at most this many greedy moves of a search
    search: Literal["bic", "bdeu", "tree"] | None = None
    resamples: int = 0  # on each of which the search runs again
    forbid: tuple[tuple[str, str], ...] = ()
    max_parents: int | None = None
    seed: int = 0

    # Keyed by (field, name), such as ("bins", "Age"); the name is "" for the statement as a whole.
    places: Mapping[tuple[str, str], Span] = field(default_factory=dict, compare=False)

    @property
    def general_smoothing(self) -> Smoothing:
        """Where no variable is named. The default is Laplace's, or none for a joint distribution."""
        return self.smoothing or (NO_SMOOTHING if self.shape == "joint" else Smoothing())


class EMStep(NamedTuple):
    """Each is by learned variable."""

    before: Mapping[int, CPD]
    counts: Mapping[int, Floats]  # expected under those, for the variables with states
    after: Mapping[int, CPD]


@dataclass(frozen=True)
class FitTrace:
    """One fitting of tables to incomplete data: the best of `starts` runs."""

    method: Literal["em", "gradient"]
    log_likelihoods: tuple[float, ...]  # of the data, at the start and after each step
    objectives: tuple[float, ...]  # the same plus the log prior, which EM never lowers
    converged: bool
    starts: int = 1
    impossible: float = 0.0  # the weight of rows that the written tables rule out
    steps: tuple[EMStep, ...] = field(default=(), compare=False)  # the first few, if counted; never saved


@dataclass(frozen=True)
class ArcSupport:
    parent: int
    child: int
    support: float  # the share of resamples whose graph joins the two, either way
    direction: float  # the share of those that point this way


class ArcMove(NamedTuple):
    """A restart reverses the arc, and removes the other learned arcs into its two ends."""

    action: Literal["add", "remove", "reverse", "restart"]
    parent: int
    child: int
    gain: float


@dataclass(frozen=True)
class SearchTrace:
    """One search for arcs."""

    method: Literal["bic", "bdeu", "tree"]
    score: float  # BIC or BDeu; for a tree, the log-likelihood
    arcs: tuple[tuple[int, int], ...]  # (parent, child), for those that were learned and not written
    undirected: tuple[tuple[int, int], ...]  # the learned arcs whose direction the data cannot tell
    rounds: int = 0  # of structural EM; 0 where the data needed none
    unlinked: tuple[int, ...] = ()  # Gaussian and text features, which gain no arcs
    resamples: int = 0
    support: tuple[ArcSupport, ...] = ()
    moves: tuple[ArcMove, ...] = ()  # from the written arcs to the result; none under structural EM
    climbed: bool = False  # if not, the search was exact, and `moves` only adds up its result


@dataclass(frozen=True)
class FitHistory:
    tables: FitTrace | None = None
    structure: SearchTrace | None = None


ValueType: TypeAlias = Literal[
    "text",
    "spaced_text",  # with a space in front, as `pd.read_csv` leaves the cells of `39, Private, yes`
    "boolean",
    "integer",
    "float",
    "float32",
    "decimal",
    "date",
    "datetime",
    "duration",
    "interval",
]
ColumnRole: TypeAlias = Literal[ColumnKind, "binned", "weight", "ignored"]


@dataclass(frozen=True)
class ColumnReport:
    """How one column of the table was read."""

    name: str
    kind: ColumnRole
    reason: Reason | None = None
    missing: int = 0  # cells, among the rows used
    # Each state that the table spelled in another way, with all its spellings, commonest first.
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # The rows that hold each spelling, so that `update` can go on choosing the commonest. Not for display.
    spellings: tuple[tuple[str, int], ...] = ()
    gaps: tuple[str, ...] = ()  # the spellings that were taken for a missing cell
    extent: tuple[float, float] | None = None  # the least and greatest of a Gaussian column's numbers
    part_of: str | None = None  # the column of dates that it is a part of, if it is no column itself

    @property
    def is_variable(self) -> bool:
        return self.kind not in ("ignored", "weight")


@dataclass(frozen=True)
class DataReport:
    """How the data was read, as plain data."""

    sources: tuple[str, ...]  # a description of the table, then of each update
    rows: int  # used
    weight: float  # of those rows: the same, without a weight column
    unlabelled: int  # more rows, left out because they have no class
    columns: tuple[ColumnReport, ...]  # every column of the table, in its order
    notes: tuple[str, ...] = ()  # sentences on how the file and its cells were read
    remarks: tuple[str, ...] = ()  # sentences on the estimates, such as rows that no data reaches
    value_types: Mapping[str, ValueType] = field(default_factory=dict)  # of each column of states
    thin: tuple[str, ...] = ()  # the variables whose tables back off to an additive model
    # Whole weights are "counts" of rows. Others are "relative", or the "shares" of a whole distribution.
    weighting: Literal["counts", "relative", "shares"] = "counts"
    weightless: int = 0  # of `rows`, those whose relative weight is 0
    # The columns whose numbers were not plain. New data is read in the same style where its own is unclear.
    number_styles: tuple[tuple[str, NumberStyle], ...] = ()

    @property
    def sample_size(self) -> float:
        """How many observations the rows stand for. Relative weights do not change it."""
        return self.weight if self.weighting == "counts" else self.rows - self.weightless

    def effective_spec(self, spec: LearningSpec) -> LearningSpec:
        """The spec with no default smoothing, if the weights are shares of a distribution and no sample."""
        if self.weighting == "shares" and spec.smoothing is None:
            return replace(spec, smoothing=NO_SMOOTHING)
        return spec

    def unit(self, spec: LearningSpec) -> float:
        """The weight that counts as one row, against smoothing and in a graph's score.

        Shares that nothing is added to stay shares of 1.
        """
        if self.weighting == "counts":
            return 1.0
        smoothings = (self.effective_spec(spec).general_smoothing, *spec.smoothing_of.values())
        if self.weighting == "shares" and not any(smoothing.amount for smoothing in smoothings):
            return self.weight
        return self.weight / self.sample_size

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def header(self) -> tuple[str, ...]:
        """The table's own columns."""
        return tuple(column.name for column in self.columns if column.part_of is None)


@dataclass(frozen=True, eq=False, repr=False)
class Provenance(PicklesFields):
    spec: LearningSpec  # with every name spelled as the model spells it, and no places
    # For each variable (None where its CPD is written), or the rows of a joint.
    statistics: tuple[SufficientStatistics | None, ...] | RowCounts
    report: DataReport
    source: Any = None  # the `Source`, while the model rests on exactly one; it is never saved
    history: FitHistory | None = None
    observed: ObservedCounts = field(default_factory=dict)  # for the effects that hidden variables confound
    rewritten: frozenset[int] = frozenset()  # the variables whose tables were written after the fit

    @cached_property
    def hidden(self) -> frozenset[str]:
        """The variables that no row shows."""
        report, spec = self.report, self.spec
        empty = [column.name for column in report.columns if column.missing >= report.rows]
        return frozenset({*spec.hidden, *empty, *(spec.written.keys() - report.names)})

    def __getstate__(self) -> dict[str, object]:
        """The training rows are the user's, and may live on a cluster: a pickle leaves them behind."""
        return {**super().__getstate__(), "source": None}
