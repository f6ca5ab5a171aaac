"""The statements that say how to read data and learn from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

from bayesmagic.errors import Span
from bayesmagic.language.syntax.definitions import Arcs, Pairs, Uniform
from bayesmagic.language.syntax.terms import Number, Word
from bayesmagic.model.dates import PartName
from bayesmagic.model.provenance import Bins, ColumnKind


@dataclass(frozen=True)
class Setting:
    """A keyword and the words that it lists. A subclass adds whatever else its statement says."""

    keyword: ClassVar[str]  # as messages name the statement
    span: Span
    words: tuple[Word, ...]


class ColumnsSetting(Setting):
    """With no words, it is `columns *`."""

    keyword = "columns"


class KeepSetting(Setting):
    keyword = "keep"


class IgnoreSetting(Setting):
    keyword = "ignore"


class MissingSetting(Setting):
    keyword = "missing"


@dataclass(frozen=True)
class MissingInSetting(MissingSetting):
    """`missing chol: 0`. Its words are the columns."""

    spellings: tuple[str, ...]


@dataclass(frozen=True)
class DateSetting(Setting):
    """`date Signup as month, weekday`."""

    keyword = "date"
    parts: tuple[PartName, ...]


class HiddenSetting(Setting):
    keyword = "hidden"


class SequenceSetting(Setting):
    """The rows are steps. Its word, if it has one, is the column that tells the sequences apart."""

    keyword = "sequence"


class WeightSetting(Setting):
    keyword = "weight"


class ClassSetting(Setting):
    keyword = "class"


class KindSetting(Setting):
    """How to read the columns that it lists."""

    kind: ClassVar[ColumnKind]


class CategoricalSetting(KindSetting):
    keyword = kind = "categorical"


class GaussianSetting(KindSetting):
    keyword = kind = "gaussian"


class TextSetting(KindSetting):
    keyword = kind = "text"


class PresenceSetting(KindSetting):
    keyword = "text"
    kind = "presence"


class PairsSetting(KindSetting):
    keyword = "text"
    kind = "pairs"


@dataclass(frozen=True)
class EveryColumnSetting(Setting):
    """`gaussian *`, `categorical *` or `bins * …`."""

    keyword = "*"
    how: ColumnKind | Bins


@dataclass(frozen=True)
class BinsSetting(Setting):
    """`bins Age at 18, 65`, `into 4` or `by class`."""

    keyword = "bins"
    bins: Bins


@dataclass(frozen=True)
class PriorSetting(Setting):
    """`prior uniform` or `prior yes 0.1, no 0.9`."""

    keyword = "prior"
    row: Pairs | Uniform


@dataclass(frozen=True)
class SmoothSetting(Setting):
    """With no words, it is for every variable."""

    keyword = "smooth"
    amount: Number
    spread: bool  # `m = 4`: the amount is shared among the states, and not added to each
    shares: Pairs | None


@dataclass(frozen=True)
class VarianceSetting(Setting):
    """Whether a variance divides by n − 1 or by n."""

    keyword = "variance"
    variance: Literal["sample", "population"]


@dataclass(frozen=True)
class MethodSetting(Setting):
    """How to fit tables to incomplete data."""

    keyword = "learn tables"
    method: Literal["em", "gradient"]
    from_written: bool = False


@dataclass(frozen=True)
class StepsSetting(Setting):
    """How many steps of plain EM to take, or the most greedy moves of a search."""

    keyword = "steps"
    count: int


@dataclass(frozen=True)
class SearchSetting(Setting):
    """How to search for arcs. `learn tree` is one way."""

    keyword = "learn structure"
    search: Literal["bic", "bdeu", "tree"]
    resamples: int = 0


@dataclass(frozen=True)
class TuneSetting(Setting):
    """Weighted lines of evidence, in place of a classifier's likelihoods."""

    keyword = "tune"


@dataclass(frozen=True)
class ForbidSetting(Setting):
    """Arcs that a search may not add."""

    keyword = "forbid"
    arcs: Arcs


class ForbidDoSetting(Setting):
    """`forbid do(A, B)`: the variables whose effects the written tables are not to be trusted for."""

    keyword = "forbid do"


@dataclass(frozen=True)
class ParentsSetting(Setting):
    """The most parents that a search may give a variable."""

    keyword = "parents"
    most: int


@dataclass(frozen=True)
class SeedSetting(Setting):
    """Seeds whatever is random."""

    keyword = "seed"
    seed: int
