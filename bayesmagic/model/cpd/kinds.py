"""How a leaf of each domain is learned. Counting and EM know the kinds from this table alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bayesmagic.common.arrays import Floats
from bayesmagic.model.cpd.gaussian.parameters import gaussian_parameters
from bayesmagic.model.cpd.gaussian.statistics import count_moments
from bayesmagic.model.cpd.parameters import LeafData, LeafParameters
from bayesmagic.model.cpd.statistics import RowGroups, SufficientStatistics
from bayesmagic.model.cpd.text.parameters import word_parameters
from bayesmagic.model.cpd.text.statistics import count_words
from bayesmagic.model.variables import Domain


@dataclass(frozen=True)
class LeafKind:
    """Both functions take all the leaves that share some parents. Each kind has its own type of column."""

    # (columns, the rows grouped by the parents' states) -> each column's statistics
    count: Callable[[Sequence[Any], RowGroups], Sequence[SufficientStatistics]]
    # (data by variable, the parents' numbers of states, the rows' weights) -> blocks for EM
    parameters: Callable[[Mapping[int, LeafData[Any, Any]], tuple[int, ...], Floats], list[LeafParameters]]


LEAF_KINDS: Mapping[Domain, LeafKind] = {
    "text": LeafKind(count_words, word_parameters),
    "continuous": LeafKind(count_moments, gaussian_parameters),
}
