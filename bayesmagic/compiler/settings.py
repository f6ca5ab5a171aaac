"""The statements that say how to learn from data, as a recipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from bayesmagic.common.names import state_text
from bayesmagic.compiler.shares import check_probability, is_whole, named_row, shown, total
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import definitions as d
from bayesmagic.model.provenance import LearningSpec, Shares, Smoothing

ESTIMATES = ("smooth", "prior", "variance")  # these can change on kept counts

_LISTS = ("columns", "keep", "ignore", "missing", "hidden")
_KINDS = ("categorical", "gaussian", "text", "bins")
_FIELDS = {
    "class": "target",
    "weight": "weight",
    "variance": "variance",
    "seed": "seed",
    "parents": "max_parents",
    "learn tables": "method",
    "learn structure": "search",
}


def check_said_once(settings: Sequence[d.Setting]) -> None:
    """Definitions have no order, so a second answer to one matter could not replace the first."""
    said: dict[tuple[str, str], tuple[object, Span]] = {}
    for setting in settings:
        keyword, names = setting.keyword, [word.text for word in setting.words]
        if keyword in _KINDS:
            matters = [("how to read", name) for name in names]
        elif keyword == "smooth":
            matters = [("how to smooth", name) for name in names or [""]]
        else:
            matters = [] if keyword in (*_LISTS[1:], "forbid") else [(f"its `{keyword}`", "")]
        answer = (keyword, _value(setting), names if keyword in ("class", "weight", "columns") else None)
        for matter in matters:
            earlier, span = said.setdefault(matter, (answer, setting.span))
            if earlier != answer:
                message = f"the model was told {' '.join(matter).strip()} on line {span.line} already"
                raise ModelError(
                    message, setting.span, "keep one of the two lines; to compare, use two cells"
                )


def with_settings(
    spec: LearningSpec, settings: Sequence[d.Setting], spelled: Callable[[str], str]
) -> LearningSpec:
    """The recipe with just what the settings name replaced. `spelled` gives a name as the recipe has it."""
    changes: dict[str, Any] = {
        field: dict(getattr(spec, field)) for field in ("kinds", "bins", "states", "smoothing_of", "places")
    }
    for setting in settings:
        field, value = setting.keyword, _value(setting)
        names = [
            word.text if field in ("columns", "missing") else spelled(word.text) for word in setting.words
        ]
        if field == "columns":
            changes[field] = tuple(names)
        elif field in _LISTS:
            changes[field] = (*changes.get(field, getattr(spec, field)), *names)
        elif field in _KINDS:
            for name, kept in product(names, ("kinds", "bins", "states")):
                if kept != "states" or field != "categorical":
                    changes[kept].pop(name, None)
            kind, field = value or field, "bins" if field == "bins" else "kinds"
            changes[field].update(dict.fromkeys(names, kind))
        elif field == "smooth" and names:
            field = "smoothing_of"
            changes[field].update(dict.fromkeys(names, value))
        elif field == "forbid":
            changes[field] = (
                *changes.get(field, spec.forbid),
                *((spelled(a), spelled(b)) for a, b in value),
            )
        else:
            field = "smoothing" if field == "smooth" else _FIELDS.get(field, field)
            changes[field] = names[0] if names else value
        changes["places"][field, ""] = setting.span
        changes["places"].update(
            {(field, name): word.span for name, word in zip(names, setting.words, strict=True)}
        )
    if "weight" in changes:
        changes["weight_optional"] = False
    return replace(spec, **changes)


def _value(setting: d.Setting) -> Any:
    value = setting.value
    if isinstance(value, d.Smooth):
        if value.amount.value < 0 or value.amount.value > 10**100:
            hint = "write a number from 0 to 1e100, or `smooth none`"
            raise ModelError(f"smoothing cannot add {value.amount.text} rows", value.amount.span, hint)
        if value.shares and not setting.words:
            hint = "name the variable whose states these are: `smooth income m = 4: low 0.5, high 0.5`"
            raise ModelError("shares of the imagined rows are for one variable", value.shares.span, hint)
        return Smoothing(value.amount.value, value.spread, _shares(value.shares) if value.shares else ())
    if isinstance(value, d.Arcs):
        return [(a.text, b.text) for tails, heads in value.links for a, b in product(tails, heads)]
    if isinstance(value, d.Pairs):
        return _shares(value)
    return "uniform" if isinstance(value, d.Uniform) else value


def _shares(row: d.Pairs) -> Shares:
    """Rescaled if they are rounded. Only the data can tell whether a state is left to take a remainder."""
    position = {word.text: i for i, (word, _) in enumerate(row.pairs)}
    numbers = named_row((position[word.text], word, number) for word, number in row.pairs).values()
    for number in numbers:
        check_probability(number)
    amount = total(numbers)
    if not is_whole(numbers, amount):
        if amount > 1:
            states = ", ".join(state_text(word.text) for word, _ in row.pairs)
            raise ModelError(
                f"the shares of {states} sum to {shown(amount)}, not 1", row.span, "correct a number"
            )
        return tuple((word.text, number.value) for word, number in row.pairs)
    return tuple((word.text, number.value / amount) for word, number in row.pairs)
