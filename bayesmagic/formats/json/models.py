"""A whole model, to and from the JSON values of the current version."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import MISSING
from bayesmagic.common.config import MAX_AXES
from bayesmagic.formats.json.codec import (
    FRACTION,
    FRACTIONS,
    NON_NEGATIVE,
    NUMBERS,
    RAW,
    TEXT,
    TEXTS,
    Fields,
    Json,
    Keys,
    by_name,
    fields,
    list_of,
    one_of,
    require,
)
from bayesmagic.formats.json.cpds import dump_cpd, load_cpd
from bayesmagic.formats.json.decisions import DECISION_KEYS, dump_decisions, with_saved_decisions
from bayesmagic.formats.json.events import dump_event, load_event
from bayesmagic.formats.json.provenance import DATA_REPORT, FIT_HISTORY, LEARNING_SPEC
from bayesmagic.formats.json.statistics import dump_statistics, load_codes, load_statistics
from bayesmagic.formats.json.tuning import TUNING, dump_tuning, load_tuning
from bayesmagic.formats.json.variables import VARIABLE, SavedFamily, load_positions
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.statistics import RowCounts, SufficientStatistics
from bayesmagic.model.dynamic import DynamicNetwork, check_first_tables, check_template
from bayesmagic.model.facts import MAX_FACT_VARIABLES, MAX_FACTS, Fact
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.provenance import Provenance
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.variables import Variable

_ROWS: Keys = {"states": list_of(NUMBERS), "weights": NON_NEGATIVE}
_TRAINING = fields(
    {"recipe": LEARNING_SPEC, "report": DATA_REPORT},
    {
        "history": FIT_HISTORY,
        "tallies": by_name(RAW),
        "rows": fields(_ROWS, {}),
        "observed": list_of(fields({"variables": TEXTS, "counts": NON_NEGATIVE}, {})),
        "rewritten": TEXTS,
    },
)
_HEADER: Keys = {"model": one_of("network", "joint"), "variables": list_of(VARIABLE)}
_COMMON: Keys = {"notes": TEXTS, "training": _TRAINING}
_TIME = fields({}, {"stand_ins": TEXTS, "sequence": TEXT, "unsettled_by": TEXT})
_NETWORK = fields(
    {**_HEADER, "parents": by_name(TEXTS)},
    {
        "class": TEXT,
        "hidden": TEXTS,
        "tables": by_name(RAW),
        **DECISION_KEYS,
        "tuning": TUNING,
        "time": _TIME,
        **_COMMON,
    },
)
_FACT = fields({"event": RAW, "probability": FRACTION}, {"given": RAW})
_JOINT = fields(
    {**_HEADER, "rows": fields(_ROWS, {"fractions": FRACTIONS, "smoothing": FRACTION})},
    {"facts": list_of(_FACT), **_COMMON},
)


def model_to_json(model: CoreModel) -> dict[str, Json]:
    saved: Fields = {"variables": model.variables, "notes": model.notes or None}
    if model.learned is not None:
        saved["training"] = _dump_training(model, model.learned)
    if isinstance(model, JointDistribution):
        saved["model"] = "joint"
        saved["rows"] = {
            "states": model.codes,
            "weights": model.weights,
            "fractions": model.written,
            "smoothing": model.pseudocounts,
        }
        saved["facts"] = [_dump_fact(fact, model.variables) for fact in model.facts] or None
        return dict(_JOINT.dump(saved))
    families = dict(zip(model.names, _families(model.variables, model.parents), strict=True))
    saved["model"] = "network"
    saved["parents"] = {name: [parent.name for parent in family.parents] for name, family in families.items()}
    if model.target is not None:
        saved["class"] = model.names[model.target]
    saved["hidden"] = [model.names[v] for v in sorted(model.unmeasured)] or None
    if not model.bare:
        cpds = zip(model.names, model.cpds, strict=True)
        saved["tables"] = {name: dump_cpd(cpd, families[name]) for name, cpd in cpds}
    if isinstance(model, TunedClassifier):
        saved["tuning"] = dump_tuning(model.tuning, model.names)
    if isinstance(model, DynamicNetwork):
        stand_ins = [model.names[v] for v in sorted(model.stand_ins)]
        saved["time"] = {
            "stand_ins": stand_ins,
            "sequence": model.sequence,
            "unsettled_by": model.hidden_process,
        }
    return dict(_NETWORK.dump(saved | dump_decisions(model)))


def _dump_training(model: CoreModel, learned: Provenance) -> Fields:
    saved: Fields = {"recipe": learned.spec, "report": learned.report, "history": learned.history}
    if isinstance(learned.statistics, RowCounts):
        saved["rows"] = {"states": learned.statistics.codes, "weights": learned.statistics.weights}
    elif isinstance(model, BayesianNetwork):
        saved["tallies"] = {
            name: dump_statistics(statistics, cpd)
            for name, statistics, cpd in zip(model.names, learned.statistics, model.cpds, strict=True)
            if statistics is not None
        }
        saved["observed"] = [
            {"variables": [model.names[v] for v in scope], "counts": counts}
            for scope, counts in learned.observed.items()
        ] or None
        saved["rewritten"] = [model.names[v] for v in sorted(learned.rewritten)] or None
    return saved


def model_from_json(data: dict[str, Json]) -> CoreModel:
    joint = data.get("model") == "joint"
    saved = (_JOINT if joint else _NETWORK).load(data, "")
    names = {variable.name for variable in saved["variables"]}
    require(0 < len(names) == len(saved["variables"]), "variables", "must have different names")
    if joint:
        return _load_joint(saved)
    if "time" in saved:
        return _over_time(_load_network(saved), saved["time"])
    network = with_saved_decisions(_load_network(saved), saved)
    return load_tuning(saved["tuning"], network) if "tuning" in saved else network


def _over_time(template: BayesianNetwork, saved: Fields) -> DynamicNetwork:
    network = DynamicNetwork(
        variables=template.variables,
        parents=template.parents,
        cpds=template.cpds,
        notes=template.notes,
        learned=template.learned,
        stand_ins=frozenset(
            load_positions(saved.get("stand_ins", ()), template.spellings.exact, "time.stand_ins")
        ),
        sequence=saved.get("sequence"),
        hidden_process=saved.get("unsettled_by"),
    )
    require(network.changing, "time", "needs a variable with a subscript")
    check_template(network, {})
    check_first_tables(network, {})
    return network


def _families(variables: Sequence[Variable], parents: Sequence[Sequence[int]]) -> list[SavedFamily]:
    pairs = zip(variables, parents, strict=True)
    return [SavedFamily(variable, tuple(variables[p] for p in given)) for variable, given in pairs]


def _load_network(saved: Fields) -> BayesianNetwork:
    variables: tuple[Variable, ...] = saved["variables"]
    index = {variable.name: v for v, variable in enumerate(variables)}
    for key in ("parents", "tables"):
        complete = key not in saved or saved[key].keys() == index.keys()
        require(complete, key, "needs an entry for each variable, and no other")
    parents = tuple(load_positions(saved["parents"][name], index, f"parents.{name}") for name in index)
    families = _families(variables, parents)

    cpds: tuple[CPD, ...] = ()
    if "tables" in saved:
        cpds = tuple(
            load_cpd(saved["tables"][name], families[v], f"tables.{name}") for name, v in index.items()
        )
    target = None
    if "class" in saved:
        target = index.get(saved["class"])
        require(target is not None and variables[target].discrete, "class", "must name a discrete variable")
    learned = None
    if training := saved.get("training"):
        statistics = _load_all_statistics(training.get("tallies", {}), families, cpds)
        learned = _load_training(training, variables, statistics)
    return BayesianNetwork(
        variables=variables,
        parents=parents,
        cpds=cpds,
        target=target,
        unmeasured=frozenset(load_positions(saved.get("hidden", ()), index, "hidden")),
        notes=saved.get("notes", ()),
        learned=learned,
    )


def _load_all_statistics(
    saved: dict[str, Json], families: Sequence[SavedFamily], cpds: Sequence[CPD]
) -> tuple[SufficientStatistics | None, ...]:
    names = [family.variable.name for family in families]
    require(cpds and saved.keys() <= set(names), "training.tallies", "must be of variables with tables")
    return tuple(
        load_statistics(saved[name], family, cpd, f"training.tallies.{name}") if name in saved else None
        for name, family, cpd in zip(names, families, cpds, strict=True)
    )


def _dump_fact(fact: Fact, variables: tuple[Variable, ...]) -> Fields:
    given = dump_event(fact.given, variables) if fact.given else None
    return {"event": dump_event(fact.event, variables), "given": given, "probability": fact.value}


def _load_fact(saved: Fields, variables: tuple[Variable, ...], path: str) -> Fact:
    require(0 <= saved["probability"] <= 1, f"{path}.probability", "must be from 0 to 1")
    given = load_event(saved["given"], variables, f"{path}.given") if "given" in saved else None
    return Fact(load_event(saved["event"], variables, f"{path}.event"), given, saved["probability"])


def _load_joint(saved: Fields) -> JointDistribution:
    variables, rows, training = saved["variables"], saved["rows"], saved.get("training")
    weights, written = rows["weights"], rows.get("fractions")
    pseudocounts = rows.get("smoothing", Fraction(0))
    require(all(variable.discrete for variable in variables), "variables", "of a joint must be discrete")
    facts = tuple(_load_fact(fact, variables, f"facts[{i}]") for i, fact in enumerate(saved.get("facts", ())))
    is_small = (
        len(facts) <= MAX_FACTS and math.prod(len(one.states) for one in variables) <= 2**MAX_FACT_VARIABLES
    )
    require(not facts or is_small, "facts", "are too many, or about too many variables")
    require(weights.any() or pseudocounts or (facts and not len(weights)), "rows.weights", "are all 0")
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
        facts=facts,
        notes=saved.get("notes", ()),
        learned=_load_training(training, variables, ()) if training else None,
    )


def _load_training(
    training: Fields, variables: Sequence[Variable], statistics: tuple[SufficientStatistics | None, ...]
) -> Provenance:
    history, index = training.get("history"), {variable.name: v for v, variable in enumerate(variables)}
    if search := history and history.structure:
        named = [*search.unlinked, *(v for arc in (*search.arcs, *search.undirected) for v in arc)]
        named += [v for arc in (*search.support, *search.moves) for v in (arc.parent, arc.child)]
        require(max(named, default=0) < len(variables), "training.history.structure", "names no variable")
    counts: tuple[SufficientStatistics | None, ...] | RowCounts = statistics
    if rows := training.get("rows"):
        counts = RowCounts(load_codes(rows, variables, MISSING, "training.rows"), rows["weights"])
    observed = {}
    for i, table in enumerate(training.get("observed", ())):
        scope = load_positions(table["variables"], index, f"training.observed[{i}].variables")
        shape = [len(variables[v].states) for v in scope]
        fits = 0 < len(shape) <= MAX_AXES and 0 < math.prod(shape) == len(table["counts"])
        require(fits, f"training.observed[{i}].counts", "needs a number for each combination of states")
        observed[scope] = table["counts"].reshape(shape)
    rewritten = frozenset(load_positions(training.get("rewritten", ()), index, "training.rewritten"))
    return Provenance(training["recipe"], counts, training["report"], None, history, observed, rewritten)
