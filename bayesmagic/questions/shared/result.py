"""What the answer to any question can offer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from bayesmagic.questions.shared.keys import AnswerKey, NumberKey
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

    from bayesmagic.questions.shared.steps import Walkthrough


class Result(ABC):
    """Every result has a page. A subclass overrides whatever else it offers; None is not offered."""

    has_frame: ClassVar[bool] = True

    @abstractmethod
    def page(self) -> Page: ...

    @property
    def number(self) -> float | None:
        """What `float(answer)` gives."""
        return None

    @property
    def figures(self) -> list[float]:
        """The numbers by which two answers to one question are compared."""
        return [] if self.number is None else [self.number]

    @property
    def truth(self) -> bool | None:
        """What `bool(answer)` gives."""
        return None

    @property
    def states(self) -> dict[str, str] | None:
        """What `answer[variable]` gives: the name of a state for each of some variables' names."""
        return None

    @property
    def walkthrough(self) -> Walkthrough | None:
        """What a notebook steps through, in place of the page."""
        return None

    def predictions(self) -> pd.DataFrame | None:
        """What `answer.predictions()` gives."""
        return None

    def key(self) -> AnswerKey | None:
        """What `expect` checks and `quiz` marks. By default it is the number."""
        return None if self.number is None else NumberKey(self.number)

    def frame(self) -> pd.DataFrame:
        """The whole answer, with nothing cut short. By default it is one row of what is offered above."""
        import pandas as pd

        offered = {"number": self.number, "truth": self.truth}
        row = {name: value for name, value in offered.items() if value is not None}
        return pd.DataFrame([row or self.states])


@dataclass(frozen=True, eq=False)
class Explained(Result):
    """Another result's number and frame, on a page that also has the working."""

    result: Result

    @property
    def number(self) -> float | None:
        return self.result.number

    def frame(self) -> pd.DataFrame:
        return self.result.frame()
