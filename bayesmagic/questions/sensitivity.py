"""`sensitivity`: how fast an answer moves with each parameter of each CPD, as a tornado chart."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Mask
from bayesmagic.common.config import settings
from bayesmagic.common.numbers import number, short, signed
from bayesmagic.common.progress import progress
from bayesmagic.common.wording import counted
from bayesmagic.language.syntax import Sensitivity
from bayesmagic.model.cpd.base import ParameterTable
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import check_no_policy_involved
from bayesmagic.questions.shared.query import Query, resolve
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.shared.sensitivity_function import Parameter, parameter_text, sensitivity_function
from bayesmagic.render.document import Bar, Block, Cell, Grid, Line, Note, muted
from bayesmagic.render.figures import final_figure
from bayesmagic.render.math import Equals, Math
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_STEP = 0.01  # that the tornado moves a parameter each way
_BARS = 10
_NOISE = 1e-12  # relative to the answer: what rounding leaves of a slope that is 0


@dataclass(frozen=True)
class Swing:
    """One bar of the tornado. Its answers are exact, not read off the slope."""

    parameter: Parameter
    slope: float
    values: tuple[float, float]  # the parameter, lowered and raised
    answers: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Tornado(Result):
    network: BayesianNetwork
    question: Math
    value: float
    slopes: Mapping[int, Sequence[Floats]]  # for each variable, shaped as its CPD's `parameters`
    swings: tuple[Swing, ...]  # the widest
    moving: int  # how many parameters move the answer, where a row of two counts once
    certain: bool  # whether an entry of 0 or 1, which is not moved, has a slope

    def frame(self) -> pd.DataFrame:
        """Every parameter, steepest first."""
        import pandas as pd

        rows = sorted(self._rows(), key=lambda row: -_rounded_size(row[-1]))
        return pd.DataFrame(rows, columns=["entry", "variable", "value", "slope"]).set_index("entry")

    def _rows(self) -> Iterator[tuple[str, str, float, float]]:
        for v, its_slopes in self.slopes.items():
            for table, slopes in zip(self.network.table(v).parameters, its_slopes, strict=True):
                for index in np.ndindex(slopes.shape):
                    if table.free is None or table.free[index[:-1]]:
                        text = parameter_text(self.network, v, table, index)
                        yield text, self.network.names[v], float(table.values[index]), float(slopes[index])

    def page(self) -> Page:
        now = self.value
        headline = Line(Equals([self.question, final_figure(now)]))
        unmoved = [Note("An entry of 0 or 1 is not moved; .to_pandas() on the answer has its slope.")]
        if not self.swings and self.certain:
            return Page([headline, Line("Only entries of 0 or 1 bear on this answer."), *unmoved])
        if not self.swings:
            return Page([headline, Line("No small change to any one table entry moves this answer.")])
        reach = max(abs(end - now) for swing in self.swings for end in swing.answers) or 1

        def row(swing: Swing) -> list[Cell]:
            low, high = (0.5 + (end - now) / reach / 2 for end in sorted(swing.answers))
            return [
                swing.parameter.text,
                " to ".join(short(value, _digits(value)) for value in swing.values),
                " to ".join(map(number, swing.answers)),
                Bar(high, tick=0.5, start=low, tone="plain" if swing.slope > 0 else "against"),
                muted(signed(swing.slope, 3)),
            ]

        header = ["if this entry", "goes from", "the answer goes", "", "slope"]
        blocks: list[Block] = [
            headline,
            Grid(header, [row(swing) for swing in self.swings]),
            Note(
                f"Each entry moves {_LONGEST_STEP} down and up, or a tenth of its distance from 0 or 1 if "
                "that is less, and the rest of its row keeps its proportions. "
                "The answer rises with a blue entry (slope +) and falls with a purple one (slope −)."
            ),
        ]
        if rest := self.moving - len(self.swings):
            more = counted(rest, "more entry moves", "more entries move")
            blocks.append(Note(f"{more} it less; .to_pandas() on the answer has every slope."))
        elif self.certain:
            blocks += unmoved
        return Page(blocks)


def answer(statement: Sensitivity, context: Context) -> Tornado:
    network = context.network("sensitivity")
    query = resolve(statement.question, context)
    if network.decisions:
        named = [*query.variables, *query.evidence.variables]
        check_no_policy_involved(network, named, query.evidence, "sensitivity E[utility]")
        query = replace(query, engine=context.engine.at_random)
    return sensitivity(network, query)


def sensitivity(network: BayesianNetwork, query: Query) -> Tornado:
    event, evidence = query.one_event(), query.evidence
    engine = query.engine.from_tables(query.variables, evidence, "sensitivity")
    probability, gradients = engine.gradients(event, evidence)

    def answers(parameter: Parameter, values: list[float]) -> list[float]:
        return list(sensitivity_function(engine, parameter, event, evidence).at(values).tolist())

    return tornado(network, query.question, probability, gradients, answers, probability)


def tornado(
    network: BayesianNetwork,
    question: Math,
    value: float,
    gradients: Mapping[int, Sequence[Floats]],
    answers: Callable[[Parameter, list[float]], list[float]],
    size: float,
) -> Tornado:
    """`answers` gives the answer at some values of one parameter. Rounding is judged against `size`."""
    slopes: dict[int, list[Floats]] = {v: [] for v in network.discrete if network.sizes[v] > 1}
    candidates: list[tuple[float, Parameter]] = []
    moving, certain = 0, False
    for v in slopes:
        for position, table in enumerate(network.table(v).parameters):
            slope = _proportional_slopes(table, gradients[v][position])
            slope[np.abs(slope) <= _NOISE * size] = 0
            slopes[v].append(slope)
            steps = _steps(table.values)
            widths = np.abs(slope) * steps * _stands_for_its_row(table.values, network.variables[v])
            candidates += [
                (float(widths[index]), Parameter(network, v, position, index)) for index in _widest(widths)
            ]
            moving += int(np.count_nonzero(widths))
            certain |= bool(slope[table.values == 0].any())
    candidates.sort(key=lambda candidate: -_rounded_size(candidate[0]))

    swings = []
    with progress("moving entries", len(candidates[:_BARS])) as advance:
        for _, parameter in candidates[:_BARS]:
            its_slope = float(slopes[parameter.variable][parameter.position][parameter.index])
            step = float(_steps(np.array(parameter.value)))
            values = parameter.value - step, parameter.value + step
            down, up = answers(parameter, list(values))
            swings.append(Swing(parameter, its_slope, values, (down, up)))
            advance(1)
    return Tornado(network, question, value, slopes, tuple(swings), moving, certain)


def _proportional_slopes(table: ParameterTable, gradient: Floats) -> Floats:
    """What a parameter θᵢ gains, less what the rest of its row gives up: gᵢ − Σⱼ θⱼ gⱼ / Σⱼ θⱼ, over j ≠ i.

    Here g is the gradient with every entry free. Where the rest of the row is 0, it gives way evenly.
    """
    values = table.values
    rest = _sum_of_others(values)
    evenly = _sum_of_others(gradient) / (values.shape[-1] - 1)
    slopes = gradient - np.divide(_sum_of_others(values * gradient), rest, out=evenly, where=rest > 0)
    if table.free is not None:
        slopes[~table.free] = 0
    return np.asarray(slopes)


def _sum_of_others(values: Floats) -> Floats:
    """For each entry, the sum of the rest of its row. Subtracting from the total would lose small ones."""
    rest = np.zeros(values.shape)
    rest[..., 1:] += np.cumsum(values[..., :-1], axis=-1)
    rest[..., :-1] += np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return rest


def _steps(values: Floats) -> Floats:
    """How far each parameter moves. A rare rate is uncertain in proportion to itself, and a 0 not at all."""
    return np.asarray(np.minimum(_LONGEST_STEP, np.minimum(values, 1 - values) / 10))


def _stands_for_its_row(values: Floats, variable: Variable) -> Mask:
    """The two entries of a row are one choice. Yes stands for it, unless it is too near 1 to read."""
    if len(variable.states) != 2:
        return np.ones(values.shape, dtype=bool)
    yes = variable.yes or 0
    return np.asarray((np.arange(2) == yes) == (values[..., yes, None] < 0.9999))


def _widest(widths: Floats) -> list[tuple[int, ...]]:
    """Where the few largest of these are, if they are not 0."""
    places = np.flatnonzero(widths)
    # Rounded, so that the last bits of equal widths do not decide their order.
    order = np.argsort(-np.log(widths.flat[places]).round(7), kind="stable")[:_BARS]
    return [tuple(map(int, np.unravel_index(place, widths.shape))) for place in places[order]]


def _digits(value: float) -> int:
    """Enough to show a step of an entry near 1."""
    return min(max(settings.digits, 2 - math.floor(math.log10(max(1 - value, 1e-15)))), 15)


def _rounded_size(slope: float) -> float:
    """A slope's size without its last bits, so that equal slopes keep the model's order on any machine."""
    return float(f"{abs(slope):.9g}")
