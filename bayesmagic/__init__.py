"""Bayesian classification and Bayesian networks, as IPython cell magics and from plain Python.

>>> import bayesmagic as bm
>>> test = bm.bayesnet("P(Ill) = 0.1\\nP(Positive | Ill) = 0.9\\nP(Positive | not Ill) = 0.1")
>>> round(test.posterior("Ill", {"Positive": True})["yes"], 2)
0.5
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesmagic.common.collector import collector_paused
from bayesmagic.errors import (
    BayesError,
    DataError,
    ExpectationFailed,
    FormatError,
    ImpossibleEvidence,
    LimitError,
    ModelError,
    ParseError,
    QuestionError,
)

if TYPE_CHECKING:
    from bayesmagic.api import Model, bayesnet, example, load, naivebayes
    from bayesmagic.common.config import settings
    from bayesmagic.results import Answer, Distribution, Marginals

__all__ = [
    "Answer",
    "BayesError",
    "DataError",
    "Distribution",
    "ExpectationFailed",
    "FormatError",
    "ImpossibleEvidence",
    "LimitError",
    "Marginals",
    "Model",
    "ModelError",
    "ParseError",
    "QuestionError",
    "bayesnet",
    "example",
    "load",
    "naivebayes",
    "settings",
]

# Imported on first use, so that a worker process which needs one folder does not load them all.
_HOMES = {
    **dict.fromkeys(["Answer", "Distribution", "Marginals"], "results"),
    **dict.fromkeys(["Model", "bayesnet", "example", "load", "naivebayes"], "api"),
    "settings": "common.config",
}


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("bayesmagic.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'bayesmagic' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"bayesmagic.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext bayesmagic` calls."""
    with collector_paused():  # importing makes many objects, all of which stay
        from bayesmagic.notebook import magics

        magics.load_ipython_extension(shell)
