"""Our own JSON, which keeps all of a model. Every later release must open every version written."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.config import MAX_NESTING
from bayesmagic.errors import BayesError, FormatError, LimitError, ModelError
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import check_numbers
from bayesmagic.formats.saved_tables import (
    FRACTIONS,
    TEXTS,
    VARIABLE,
    dump_table,
    dump_tally,
    load_codes,
    load_table,
    load_tally,
)
from bayesmagic.formats.saved_training import HISTORY, RECIPE, REPORT
from bayesmagic.formats.schema import (
    AMOUNTS,
    FRACTION,
    NUMBERS,
    RAW,
    TEXT,
    Invalid,
    by_name,
    fields,
    list_of,
    one_of,
    require,
)
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.variables import Variable

FORMAT = "bayesmagic"
VERSION = 1

_ROWS = {"states": list_of(NUMBERS), "weights": AMOUNTS}
_TRAINING = fields(
    {"recipe": RECIPE, "report": REPORT},
    {"history": HISTORY, "tallies": by_name(RAW), "rows": fields(_ROWS, {})},
)
_HEADER = {"format": RAW, "version": RAW, "model": one_of("network", "joint"), "variables": list_of(VARIABLE)}
_COMMON = {"notes": TEXTS, "training": _TRAINING}
_NETWORK = fields({**_HEADER, "parents": by_name(TEXTS)}, {"class": TEXT, "tables": by_name(RAW), **_COMMON})
_JOINT = fields({**_HEADER, "rows": fields(_ROWS, {"fractions": FRACTIONS, "smoothing": FRACTION})}, _COMMON)


def write(model: CoreModel) -> tuple[str, list[str]]:
    found: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "variables": model.variables,
        "notes": model.notes or None,
        "training": model.learned and _dump_training(model, model.learned),
    }
    if isinstance(model, JointDistribution):
        rows = {"states": model.codes, "weights": model.weights}
        rows_and_more = rows | {"fractions": model.written, "smoothing": model.pseudocounts}
        data = _JOINT.dump(found | {"model": "joint", "rows": rows_and_more})
    else:
        check_numbers(sum(table.values.size for table in model.cpds if isinstance(table, TabularCPD)))
        names = model.names
        found |= {
            "model": "network",
            "class": None if model.target is None else names[model.target],
            "parents": {names[v]: [names[p] for p in parents] for v, parents in enumerate(model.parents)},
            "tables": {names[v]: dump_table(table, model.definition(v)) for v, table in enumerate(model.cpds)}
            or None,
        }
        data = _NETWORK.dump(found)
    try:
        return _layout(data, 0) + "\n", []
    except ValueError:
        raise FormatError("this model holds a number that is too large to save") from None


def _dump_training(model: CoreModel, learned: Provenance) -> dict[str, Any]:
    found: dict[str, Any] = {"recipe": learned.spec, "report": learned.report, "history": learned.history}
    if isinstance(learned.counts, RowCounts):
        found["rows"] = {"states": learned.counts.codes, "weights": learned.counts.weights}
    elif isinstance(model, BayesianNetwork):
        tallies = zip(model.names, learned.counts, model.cpds, strict=True)
        found["tallies"] = {
            name: dump_tally(tally, table) for name, tally, table in tallies if tally is not None
        }
    return found


def _layout(value: Any, depth: int) -> str:
    """A line for each variable, table and setting, where `indent=` would give one for each number."""
    nested = isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict))
    flat = json.dumps(value, allow_nan=False) if depth >= 2 or not nested or not value else None
    if flat is not None and not (depth == 2 and isinstance(value, dict) and len(flat) > 200):
        return flat
    keys = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    items = value.values() if isinstance(value, dict) else value
    lines = [
        f"{'  ' * (depth + 1)}{key}{_layout(item, depth + 1)}" for key, item in zip(keys, items, strict=True)
    ]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n" + ",\n".join(lines) + f"\n{'  ' * depth}{closing}"


def read(document: Document) -> CoreModel:
    data = _parse(document)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise document.error(
            "this JSON is not a model saved by bayesmagic", 0, "for a table of data, use `data`"
        )
    if data.get("version") != VERSION:
        raise document.error(
            f"this model is in version {str(data.get('version'))[:20]} of the format, "
            f"and this release reads version {VERSION}",
            document.text.find('"version"'),
            "upgrade bayesmagic",
        )
    try:
        found = (_JOINT if data.get("model") == "joint" else _NETWORK).load(data, "")
        names = {variable.name for variable in found["variables"]}
        require(0 < len(names) == len(found["variables"]), "variables", "must have different names")
        return _joint(found) if found["model"] == "joint" else _network(found)
    except (Invalid, ModelError) as error:
        place = _place(document.text, error.path) if isinstance(error, Invalid) else 0
        raise document.error(
            str(error), place, "the file was edited or damaged: save the model again"
        ) from None
    except BayesError as error:
        error.span = document.span(0)
        raise


def _parse(document: Document) -> Any:
    try:
        return json.loads(document.text)
    except json.JSONDecodeError as error:
        if error.pos >= len(document.text.rstrip()):
            raise document.cut_short("the rest of the model") from None
        raise document.error(f"this is not valid JSON: {error.msg.lower()}", error.pos) from None
    except ValueError:
        raise document.error("this JSON holds a number that is too long", 0) from None
    except RecursionError:
        raise LimitError(f"this JSON is nested past the limit of {MAX_NESTING}", document.span(0)) from None


def _place(text: str, path: str) -> int:
    """Roughly where a path leads: JSON's parser keeps no positions, so follow its keys through the text."""
    place = 0
    for key in path.split("."):
        place = max(text.find(json.dumps(key.partition("[")[0]) + ":", place), place)
    return place


def _network(found: dict[str, Any]) -> BayesianNetwork:
    variables: tuple[Variable, ...] = found["variables"]
    index = {variable.name: v for v, variable in enumerate(variables)}
    for key in ("parents", "tables"):
        require(
            found.get(key, index).keys() == index.keys(),
            key,
            "needs an entry for each variable, and no other",
        )
    for name, given in found["parents"].items():
        known = all(parent in index for parent in given) and len(set(given)) == len(given)
        require(known, f"parents.{name}", "must name different variables")
    parents = tuple(tuple(index[parent] for parent in found["parents"][name]) for name in index)
    families = [(variable, [variables[p] for p in parents[v]]) for v, variable in enumerate(variables)]
    tables = tuple(
        load_table(found["tables"][variable.name], variable, given, f"tables.{variable.name}")
        for variable, given in (families if "tables" in found else ())
    )
    target = index.get(found["class"]) if "class" in found else None
    if "class" in found:
        require(target is not None and variables[target].discrete, "class", "must name a discrete variable")
    tallies: list[SufficientStatistics | None] = []
    if training := found.get("training"):
        saved = training.get("tallies", {})
        require(
            tables and saved.keys() <= index.keys(), "training.tallies", "must be of variables with tables"
        )
        for (variable, given), table in zip(families, tables, strict=True):
            tally, path = saved.get(variable.name), f"training.tallies.{variable.name}"
            tallies.append(None if tally is None else load_tally(tally, variable, given, table, path))
    return BayesianNetwork(
        variables=variables,
        parents=parents,
        cpds=tables,
        target=target,
        notes=found.get("notes", ()),
        learned=_learned(training, variables, tallies) if training else None,
    )


def _joint(found: dict[str, Any]) -> JointDistribution:
    variables, rows, training = found["variables"], found["rows"], found.get("training")
    weights, written, pseudocounts = (
        rows["weights"],
        rows.get("fractions"),
        rows.get("smoothing", Fraction(0)),
    )
    require(all(variable.discrete for variable in variables), "variables", "of a joint must be discrete")
    require(weights.any() or pseudocounts, "rows.weights", "are all 0")
    if written is not None:
        same = len(written) == len(weights) and all(map(math.isclose, written, weights))
        require(same, "rows.fractions", "are not the weights")
    require(not training or "rows" in training, "training.rows", "is missing")
    return JointDistribution(
        variables=variables,
        codes=load_codes(rows, variables, 0, "rows"),
        weights=np.asarray(weights),
        written=written,
        pseudocounts=pseudocounts,
        notes=found.get("notes", ()),
        learned=_learned(training, variables, ()) if training else None,
    )


def _learned(
    training: dict[str, Any], variables: Sequence[Variable], tallies: Sequence[SufficientStatistics | None]
) -> Provenance:
    history = training.get("history")
    if search := history and history.search:
        named = [*search.unlinked, *(v for arc in (*search.arcs, *search.undirected) for v in arc)]
        require(max(named, default=0) < len(variables), "training.history.structure", "names no variable")
    counts: tuple[SufficientStatistics | None, ...] | RowCounts = tuple(tallies)
    if rows := training.get("rows"):
        counts = RowCounts(load_codes(rows, variables, MISSING, "training.rows"), rows["weights"])
    return Provenance(training["recipe"], counts, training["report"], history=history)
