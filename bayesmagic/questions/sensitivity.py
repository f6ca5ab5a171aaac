"""`sensitivity`: how fast an answer moves with each entry of each table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.progress import progress
from bayesmagic.inference import query
from bayesmagic.language.syntax import Sensitivity
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.asking import Context
from bayesmagic.questions.curve import Entry, curve
from bayesmagic.questions.query import resolve

if TYPE_CHECKING:
    import pandas as pd

STEP = 0.01  # how far the tornado moves an entry each way
_BARS = 10
_NOISE = 1e-12  # relative to the answer: what rounding leaves of a slope that is 0


@dataclass(frozen=True)
class Swing:
    """One bar of the tornado. Its answers are exact, not read off the slope."""

    entry: Entry
    slope: float
    values: tuple[float, float]  # the entry, lowered and raised
    answers: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Slopes:
    network: BayesianNetwork
    question: str
    probability: float
    slopes: dict[int, Floats]  # shaped as each table; the rest of a row keeps its proportions
    swings: tuple[Swing, ...]  # the steepest
    moving: int  # how many entries have a slope, where a row of two counts once

    def frame(self) -> pd.DataFrame:
        """Every entry, steepest first."""
        import pandas as pd

        rows = [
            (entry.text, self.network.names[v], entry.value, float(slopes[index]))
            for v, slopes in self.slopes.items()
            for index in np.ndindex(slopes.shape)
            for entry in [Entry(self.network, v, index)]
        ]
        rows.sort(key=lambda row: -_settled(row[3]))
        return pd.DataFrame(rows, columns=["entry", "variable", "value", "slope"]).set_index("entry")


def answer(statement: Sensitivity, context: Context) -> Slopes:
    network = context.network("sensitivity")
    asked = resolve(statement.question, context)
    return sensitivity(network, asked.one_event(), asked.evidence, asked.text)


def sensitivity(network: BayesianNetwork, event: Event, evidence: Evidence, question: str = "") -> Slopes:
    probability, gradients = query.engine_of(network).gradients(event, evidence)
    free = {v: tables[0] for v, tables in gradients.items() if isinstance(network.cpds[v], TabularCPD)}
    slopes = {}
    candidates: list[tuple[float, Entry]] = []
    moving = 0
    for v, variable in enumerate(network.variables):
        if len(variable.states) < 2:
            continue
        values = network.table(v).values
        slope = slopes[v] = _in_proportion(values, free[v]) if v in free else np.zeros(values.shape)
        slope[np.abs(slope) <= _NOISE * probability] = 0
        steepness = np.abs(slope)
        if len(variable.states) == 2:  # the two entries of a row are one choice
            steepness[..., 1 - (variable.yes or 0)] = 0
        places = np.flatnonzero(steepness)
        moving += len(places)
        # Single precision ties the slopes that differ only by rounding.
        for place in places[np.argsort(-steepness.flat[places].astype(np.float32), kind="stable")[:_BARS]]:
            index = tuple(map(int, np.unravel_index(place, values.shape)))
            candidates.append((float(slope[index]), Entry(network, v, index)))
    candidates.sort(key=lambda candidate: -_settled(candidate[0]))

    swings = []
    with progress("moving entries", len(candidates[:_BARS])) as advance:
        for steepest, entry in candidates[:_BARS]:
            moved = max(entry.value - STEP, 0), min(entry.value + STEP, 1)
            down, up = curve(entry, event, evidence).at(list(moved)).tolist()
            swings.append(Swing(entry, steepest, moved, (down, up)))
            advance(1)
    return Slopes(network, question, probability, slopes, tuple(swings), moving)


def _settled(slope: float) -> float:
    """A slope's size without its last bits, so that equal slopes keep the model's order on any machine."""
    return float(f"{abs(slope):.9g}")


def _others(values: Floats) -> Floats:
    """For each entry, the sum of the rest of its row. Subtracting from the total would lose small ones."""
    rest = np.zeros(values.shape)
    rest[..., 1:] += np.cumsum(values[..., :-1], axis=-1)
    rest[..., :-1] += np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return rest


def _in_proportion(values: Floats, free: Floats) -> Floats:
    """What an entry gains, less what the rest of its row gives up."""
    rest = _others(values)
    evenly = _others(free) / (values.shape[-1] - 1)
    return np.asarray(free - np.divide(_others(values * free), rest, out=evenly, where=rest > 0))
