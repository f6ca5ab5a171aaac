"""The answer to a question, as Python sees it."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import Lookup
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError, QuestionError, at
from bayesmagic.language.syntax import Question
from bayesmagic.model.network import CoreModel
from bayesmagic.model.variables import Variable
from bayesmagic.questions.shared.assumptions import independence_note
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import entries_grid, marginals_grid
from bayesmagic.render.document import Note
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


class Displayed:
    """Shows as its page: text in a terminal, HTML in a notebook, and LaTeX or Markdown in print."""

    __slots__ = ()

    def page(self) -> Page:
        raise NotImplementedError

    def to_latex(self) -> str:
        """All that is shown, figures included, for a LaTeX document's body. Line 1 names its packages."""
        return self.page().latex()

    def to_markdown(self) -> str:
        """All that is shown, as Markdown with pipe tables, `$` mathematics and embedded figures."""
        return self.page().markdown()

    def __repr__(self) -> str:
        return self.page().console_text()

    def _repr_html_(self) -> str:
        return self.page().html()

    def _repr_latex_(self) -> str:
        return self.to_latex()

    def _repr_markdown_(self) -> str:
        return self.page().markdown(for_quarto=True)


class Answer(Displayed):
    """The answer to one question."""

    def __init__(
        self, statement: Question, result: Result, model: CoreModel, note: str | None = None
    ) -> None:
        self.statement = statement
        self.result = result
        self._model = model
        self._note = note

    def page(self) -> Page:
        with at(self.statement.span):
            page, notes = self.result.page(), (independence_note(self.statement, self._model), self._note)
        return replace(page, blocks=[*page.blocks, *(Note(note) for note in notes if note)])

    def to_pandas(self) -> pd.DataFrame:
        """The whole answer, with nothing cut short or rounded."""
        if not self.result.has_frame:
            raise self._lacks("has no table")
        return self.result.frame()

    def predictions(self) -> pd.DataFrame:
        """Of `evaluate`: each tested row's class, its guess, and each class's probability."""
        predictions = self.result.predictions()
        if predictions is None:
            raise self._lacks("tested no rows")
        return predictions

    def __float__(self) -> float:
        number = self.result.number
        if number is None:
            raise self._lacks("is not one number")
        return float(number)

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

    def __bool__(self) -> bool:
        truth = self.result.truth
        if truth is None:
            raise self._lacks("is not a yes or a no")
        return truth

    def __getitem__(self, variable: str) -> str:
        states = self.result.states
        if states is None:
            raise self._lacks("names no states")
        position = Lookup(states).get(str(variable))
        if position is None:
            raise ModelError(f"{variable} is not in this answer", hint=f"it holds {listing(list(states))}")
        return list(states.values())[position]

    __iter__ = None  # or Python would iterate by trying answer[0]

    def _lacks(self, what: str) -> QuestionError:
        hint = "`.to_pandas()` gives all of it" if self.result.has_frame else None
        return QuestionError(f"this answer {what}", self.statement.span, hint)


Places: TypeAlias = dict[str, tuple[Variable, slice]]  # where each variable's states lie in a flat array


class NoSuchKey(ModelError, KeyError):
    """A mistake that a mapping's `get` and `in` also understand."""


class Distribution(Displayed, Mapping[str, float]):
    """State -> probability, for one variable. `np.asarray()` gives it in state order."""

    __slots__ = ("_values", "_variable")

    def __init__(self, variable: Variable, values: Floats) -> None:
        self._variable = variable
        self._values = values  # not writeable

    def __getitem__(self, state: object) -> float:
        variable = self._variable
        try:
            return self._values.item(variable.spellings.exact[state])  # type: ignore[index]
        except (KeyError, TypeError):
            pass
        try:
            return self._values.item(variable.find(state))
        except ModelError as error:
            raise NoSuchKey(error.message, hint=error.hint) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._variable.states)

    def __len__(self) -> int:
        return len(self._values)

    def values(self) -> ValuesView[float]:
        return self._as_dict().values()

    def items(self) -> ItemsView[str, float]:
        return self._as_dict().items()

    def _as_dict(self) -> dict[str, float]:
        return dict(zip(self._variable.states, self._values.tolist()))  # noqa: B905

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        if dtype is None and not copy:
            return self._values
        return np.array(self._values, dtype=dtype, copy=copy)

    def to_pandas(self) -> pd.Series[float]:
        import pandas as pd

        index = pd.Index(self._variable.states, name=self._variable.name)
        return pd.Series(self._values, index=index, name="probability", copy=True)

    def page(self) -> Page:
        return Page([entries_grid([self._variable], self._values, None)])


class Marginals(Displayed, Mapping[str, Distribution]):
    """Variable -> Distribution, for every discrete variable of a model."""

    __slots__ = ("_flat", "_model", "_places")

    def __init__(self, model: CoreModel, places: Places, flat: Floats) -> None:
        self._model = model
        self._places = places
        self._flat = flat  # not writeable

    def __getitem__(self, name: str) -> Distribution:
        variable, place = self._places.get(str(name)) or self._find(name)
        return Distribution(variable, self._flat[place])

    def _find(self, name: object) -> tuple[Variable, slice]:
        try:
            variable = self._model.variables[self._model.index(str(name))]
        except ModelError as error:
            raise NoSuchKey(error.message, hint=error.hint) from None
        if not variable.discrete:
            raise NoSuchKey(f"{variable.name} is a {variable.adjective} variable, and has no states")
        return self._places[variable.name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def values(self) -> ValuesView[Distribution]:
        return self._as_dict().values()

    def items(self) -> ItemsView[str, Distribution]:
        return self._as_dict().items()

    def _as_dict(self) -> dict[str, Distribution]:
        flat = self._flat
        return {name: Distribution(v, flat[place]) for name, (v, place) in self._places.items()}

    def to_pandas(self) -> pd.Series[float]:
        """One probability for each (variable, state)."""
        import pandas as pd

        pairs = [(name, state) for name, (variable, _) in self._places.items() for state in variable.states]
        index = pd.MultiIndex.from_tuples(pairs, names=["variable", "state"])
        return pd.Series(self._flat, index=index, name="probability", copy=True)

    def page(self) -> Page:
        return Page([marginals_grid([(v, self._flat[place], None) for v, place in self._places.values()])])


def places_of(model: CoreModel) -> Places:
    starts = model.starts
    return {model.names[v]: (model.variables[v], slice(starts[v], starts[v + 1])) for v in model.discrete}
