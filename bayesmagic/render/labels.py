"""Variables and states, as pages and frames label them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import listing
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel
from bayesmagic.model.notation import assignment_text, evidence_text
from bayesmagic.model.variables import Variable
from bayesmagic.render.document import Text, muted

if TYPE_CHECKING:
    import pandas as pd


def names_of(model: CoreModel, variables: Sequence[int], most: int = 8) -> str:
    """`A, B and C`, for a sentence."""
    return listing([name_text(model.names[v]) for v in variables], most, " and ")


def state_names(model: CoreModel, variables: Iterable[int], states: Iterable[int]) -> list[str]:
    """The cells that name one combination of states."""
    return [model.variables[v].states[s] for v, s in zip(variables, states, strict=True)]


def states_text(model: CoreModel, variables: Sequence[int], states: Sequence[int]) -> str:
    """`Sky = sunny, Wind = weak`, with nothing quoted."""
    pairs = zip(variables, state_names(model, variables, states), strict=True)
    return ", ".join(assignment_text(model.names[v], state) for v, state in pairs)


def condition_text(model: CoreModel, variables: Sequence[int], states: Sequence[int]) -> str:
    """`Sky = sunny, not Windy`, as it is typed after a bar."""
    return evidence_text(Evidence(dict(zip(variables, states, strict=True))), model.variables)


def pair_text(variable: Variable, state: int) -> str:
    """`Sky = sunny`, as it is typed in a cell, even for a yes/no variable."""
    return assignment_text(name_text(variable.name), state_text(variable.states[state]))


def state_headers(names: Sequence[str], labels: Sequence[str]) -> list[Text]:
    """Column headings that say whose states they are: `Play = yes`, `no`."""
    sign = "" if labels[0].startswith(("<", ">")) else "= "
    return [[muted(f"{listing(names, 3)} {sign}"), labels[0]], *labels[1:]]


def combination_index(model: CoreModel, variables: Sequence[int]) -> pd.Index[str] | pd.Index[int]:
    """A label for each combination of states, the last variable changing fastest."""
    import pandas as pd

    if not variables:
        return pd.RangeIndex(1)
    states = [list(model.variables[v].states) for v in variables]
    names = [model.names[v] for v in variables]
    if len(variables) == 1:
        return pd.Index(states[0], name=names[0])
    return pd.MultiIndex.from_product(states, names=names)


def possible_index(
    model: CoreModel, variables: Sequence[int], cases: Mapping[tuple[int, ...], object]
) -> pd.Index[str] | pd.Index[int]:
    """As `combination_index`, without the combinations whose answer in `cases` is None."""
    return combination_index(model, variables)[np.array([answer is not None for answer in cases.values()])]
