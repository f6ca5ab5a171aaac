"""`with names`, `with tables` and `with beliefs`, which follow `show graph` and `save`."""

from __future__ import annotations

from typing import get_args

from bayesmagic.common.wording import did_you_mean
from bayesmagic.errors import QuestionError
from bayesmagic.language.syntax import Word
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.marginals import BoxContents

_CHOICES: tuple[BoxContents, ...] = get_args(BoxContents)


def box_contents(word: Word | None, network: BayesianNetwork) -> BoxContents:
    if word is None:
        return "beliefs"
    chosen = next((choice for choice in _CHOICES if choice == word.text.lower()), None)
    if chosen is None:
        guess = did_you_mean(word.text, _CHOICES, lambda choice: f"`with {choice}`")
        hint = guess or "write `with names`, `with tables` or `with beliefs`"
        raise QuestionError(f"a graph cannot be drawn with {word.text}", word.span, hint)
    if chosen != "names":
        network.require_tables()
    return chosen
