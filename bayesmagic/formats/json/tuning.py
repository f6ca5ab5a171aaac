"""In JSON, a tuned classifier's lines of evidence."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.formats.json.codec import (
    NUMBER,
    NUMBERS,
    TEXTS,
    WHOLE,
    Fields,
    by_name,
    fields,
    list_of,
    require,
)
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.tuning import FeatureLine, PairLine, TextLine, TunedClassifier, Tuning

_LINE = fields(
    {"features": TEXTS, "weight": NUMBER, "logs": NUMBERS},
    {"groups": list_of(list_of(WHOLE)), "words": TEXTS, "offset": NUMBERS},
)
TUNING = fields({"rows": WHOLE, "edges": by_name(NUMBERS), "lines": list_of(_LINE)}, {})
_LARGEST = 1e100  # of a weight or a log, so that no sum of them overflows


def dump_tuning(tuning: Tuning, names: Sequence[str]) -> Fields:
    lines = []
    for line in tuning.lines:
        saved: Fields = {
            "features": [names[v] for v in line.variables],
            "weight": line.weight,
            "logs": line.logs,
        }
        if isinstance(line, PairLine):
            saved["groups"] = line.groups
        elif isinstance(line, TextLine):
            saved |= {"words": line.vocabulary, "offset": line.offset}
        lines.append(saved)
    return {"rows": tuning.rows, "edges": {names[v]: its for v, its in tuning.edges.items()}, "lines": lines}


def load_tuning(saved: Fields, network: BayesianNetwork) -> TunedClassifier:
    variables, target = network.variables, network.target
    is_classifier = target is not None and not network.bare and not network.parents[target]
    require(is_classifier, "tuning", "needs a classifier with tables")
    assert target is not None
    index = {variable.name: v for v, variable in enumerate(variables) if v != target}
    steps = {v: len(variable.states) for v, variable in enumerate(variables) if variable.discrete}
    edges = {}
    for name, its in saved["edges"].items():
        is_number = name in index and variables[index[name]].domain == "continuous"
        require(
            is_number and (its[:-1] < its[1:]).all(), f"tuning.edges.{name}", "must rise, and cut a number"
        )
        edges[index[name]], steps[index[name]] = its, len(its) + 1
    lines = []
    for i, line in enumerate(saved["lines"]):
        path = f"tuning.lines[{i}]"
        scope = [index.get(name, target) for name in line["features"]]
        require(
            len(scope) in (1, 2) and target not in scope, f"{path}.features", "must name one or two features"
        )
        require(0 <= line["weight"] < _LARGEST, f"{path}.weight", "is negative or too large")
        is_text = len(scope) == 1 and variables[scope[0]].domain == "text"
        require(is_text or steps.keys() >= set(scope), f"{path}.features", "must have states or edges")
        lines.append(_load_line(line, scope, steps, steps[target], path))
    return TunedClassifier.of(network, Tuning(tuple(lines), edges, saved["rows"]))


def _load_line(
    saved: Fields, scope: Sequence[int], steps: Mapping[int, int], classes: int, path: str
) -> FeatureLine | PairLine | TextLine:
    def array(key: str, *axes: int) -> Floats:
        values: Floats = saved.get(key, np.zeros(0))
        size = classes * math.prod(axes)
        fits = len(values) == size and (np.abs(values) < _LARGEST).all()
        require(fits, f"{path}.{key}", f"needs {size:,} numbers, none too large")
        return values.reshape(classes, *axes)

    v, weight = scope[0], saved["weight"]
    if len(scope) == 2:
        groups = saved.get("groups", ())
        fits = [len(its) for its in groups] == [steps[member] for member in scope]
        require(fits and all(groups), f"{path}.groups", "needs a group for each step of each feature")
        logs = array("logs", *(max(its) + 1 for its in groups))
        return PairLine((v, scope[1]), weight, (np.array(groups[0]), np.array(groups[1])), logs)
    if v in steps:
        return FeatureLine(v, weight, array("logs", steps[v]))
    words = saved.get("words", ())
    require(len(set(words)) == len(words), f"{path}.words", "must all differ")
    return TextLine(v, weight, words, array("logs", len(words)), array("offset"))
