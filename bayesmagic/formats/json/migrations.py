"""Files of an older version are rewritten as the next, until the current codecs can check and load them.

A migration sees JSON that nothing has checked. It changes in place what has the expected shape, and leaves
the rest for the codecs to refuse.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from bayesmagic.formats.json.codec import NON_NEGATIVE, NUMBER, TEXTS, WHOLE, InvalidJson, Json, require
from bayesmagic.formats.json.provenance import SHARES
from bayesmagic.model.reasons import WORDINGS

_KIND_IN_VERSION_1 = {"discrete": "table", "gaussian": "gaussian", "text": "words"}


def _from_version_1(data: dict[str, Json]) -> None:
    """A CPD names its kind, which its variable's type used to decide. A report holds codes, not wording."""
    variables = {str(variable.get("name")): variable for variable in _objects_in(data.get("variables"))}
    for name, variable in variables.items():
        _name_kind(_object_at(data, "tables", name), variable, f"tables.{name}")
    for name, fixed in _object_at(data, "training", "recipe", "written").items():
        path = f"training.recipe.written.{name}.table"
        _name_kind(_object_at(fixed, "table"), _object_at(fixed, "variable"), path)
    recipe = _object_at(data, "training", "recipe")
    if recipe.get("model") in ("classifier", "network"):
        # Laplace's smoothing is written out, since in version 1 no thin table backed off.
        recipe.setdefault("smooth", {})
    _rescale_shares(recipe, "prior", variables.get(str(recipe.get("class"))))
    for name in _object_at(recipe, "smooth_each"):
        _rescale_shares(_object_at(recipe, "smooth_each", name), "shares", variables.get(name))
    report = _object_at(data, "training", "report")
    _mark_relative_weights(report, _object_at(data, "training", "tallies"))
    report.pop("smoothing", None)  # a sentence on what the recipe also holds
    for column in _objects_in(report.get("columns")):
        if wording := column.pop("reason", None):
            column["reason"] = _coded_reason(wording)


def _rescale_shares(setting: dict[str, Json], key: str, variable: dict[str, Json] | None) -> None:
    """Version 1 kept shares such as 0.50 and 0.49 as typed, and rescaled them at each use."""
    try:
        shares = SHARES.load(setting.get(key), key)
        states = TEXTS.load(_object_at(variable).get("states"), key)
    except InvalidJson:
        return
    total = sum(share for _, share in shares)
    if len(shares) == len(states) and total:  # a state that is left out takes the remainder instead
        setting[key] = SHARES.dump(tuple((state, share / total) for state, share in shares))


def _mark_relative_weights(report: dict[str, Json], tallies: dict[str, Json]) -> None:
    """Version 1 took all weights for counts. Fractional weights with a mean under 1 are relative ones."""
    with suppress(InvalidJson, ZeroDivisionError):
        mean = NUMBER.load(report.get("weight"), "") / WHOLE.load(report.get("rows"), "")
        gaussians = [its for its in _objects_in(list(tallies.values())) if "readings" in its]
        readings = [NON_NEGATIVE.load(its["readings"], "") for its in gaussians]
        if mean < 1 and any((weights % 1).any() for weights in readings):
            report["weights_are"] = "relative"
            for its, weights in zip(gaussians, readings, strict=True):
                its["squared_weights"] = NON_NEGATIVE.dump(weights * mean)


def _coded_reason(wording: Json) -> dict[str, Json]:
    """A wording that holds numbers is kept as it was saved."""
    for code, known in WORDINGS.items():
        if wording == known and "{" not in known:
            return {"code": code}
    return {"code": "as_saved", "text": wording}


def _name_kind(table: dict[str, Json], variable: dict[str, Json], path: str) -> None:
    require("kind" not in table, f"{path}.kind", "is not part of version 1 of this format")
    table["kind"] = _KIND_IN_VERSION_1.get(str(variable.get("type", "discrete")))


def _object_at(value: Json, *keys: str) -> dict[str, Json]:
    """The object that these keys lead to, or an empty one that is no part of the file."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _objects_in(items: Json) -> list[dict[str, Json]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


# The first turns version 1 into version 2, and so on.
_MIGRATIONS: tuple[Callable[[dict[str, Json]], None], ...] = (_from_version_1,)
VERSION = len(_MIGRATIONS) + 1


def migrate(data: dict[str, Json], version: int) -> None:
    """Rewrite the JSON of this version as that of the current one."""
    for migration in _MIGRATIONS[version - 1 :]:
        migration(data)
