"""`sample`: rows drawn from the model, exactly, under any evidence."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, Ints
from bayesmagic.errors import QuestionError
from bayesmagic.inference.query import engine_of
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel

if TYPE_CHECKING:
    import pandas as pd

    from bayesmagic.language.syntax import Sample
    from bayesmagic.questions.asking import Context


@dataclass(frozen=True, eq=False)
class Drawn:
    """Text variables have no column: a bag of words says nothing of a text's length."""

    model: CoreModel
    evidence: Evidence
    seed: int
    codes: Ints  # (variables, rows)
    numbers: dict[int, Floats]  # the Gaussian leaves

    @property
    def count(self) -> int:
        return int(self.codes.shape[1])

    @property
    def columns(self) -> list[int]:
        return [v for v, variable in enumerate(self.model.variables) if variable.domain != "text"]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        model = self.model

        def column(v: int) -> object:
            if v in self.numbers:
                return self.numbers[v].copy()
            dtype = _categories(model.variables[v].states)
            return pd.Categorical.from_codes(self.codes[v].copy(), dtype=dtype, validate=False)

        return pd.DataFrame({model.names[v]: column(v) for v in self.columns}, copy=False)


@lru_cache(maxsize=1024)
def _categories(states: tuple[str, ...]) -> pd.CategoricalDtype:
    """Making a dtype costs more than wrapping 100,000 codes in it."""
    import pandas as pd

    return pd.CategoricalDtype(list(states))


def answer(statement: Sample, context: Context) -> Drawn:
    return draw(context.model, statement.count, context.evidence(statement.given), context.seed)


def sample_frame(model: CoreModel, count: int, evidence: Evidence, seed: int) -> pd.DataFrame:
    return draw(model, count, evidence, seed).frame()


def draw(model: CoreModel, count: int, evidence: Evidence, seed: int) -> Drawn:
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
        raise QuestionError(f"cannot draw {count!r} rows", hint="give a whole number of rows, such as 100")
    return Drawn(
        model, evidence, seed, *engine_of(model).sample(count, evidence, np.random.default_rng(seed))
    )
