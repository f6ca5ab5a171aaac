"""Decisions, utility tables and a classifier's costs in JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.formats.json.codec import (
    FLAG,
    NUMBER,
    NUMBERS,
    TEXT,
    TEXTS,
    Fields,
    Keys,
    fields,
    list_of,
    require,
)
from bayesmagic.formats.json.variables import SavedFamily, load_positions
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.diagram import decision_order
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.utilities import LARGEST_UTILITY, Utility

DECISION_KEYS: Keys = {
    "decisions": TEXTS,
    "utilities": list_of(fields({"parents": TEXTS, "values": NUMBERS}, {"name": TEXT, "loss": FLAG})),
    "associational": TEXTS,
    "costs": list_of(fields({"guess": TEXT, "class": TEXT, "loss": NUMBER}, {})),
}


def dump_decisions(network: BayesianNetwork) -> Fields:
    names = network.names
    saved = {
        "decisions": [names[d] for d in network.decisions],
        "utilities": [
            {
                "name": its.name,
                "loss": its.is_loss or None,
                "parents": [names[p] for p in its.parents],
                "values": its.values,
            }
            for its in network.utilities
        ],
        "associational": [names[v] for v in sorted(network.associational)],
        "costs": [
            {"guess": guess, "class": truth, "loss": loss} for (guess, truth), loss in network.costs.items()
        ],
    }
    return {key: entries for key, entries in saved.items() if entries}


def with_saved_decisions(network: BayesianNetwork, saved: Fields) -> BayesianNetwork:
    decisions = _discrete(network, saved.get("decisions", ()), "decisions")
    without_table = {v for v, cpd in enumerate(network.cpds) if isinstance(cpd, DecisionCPD)}
    require(
        network.bare or without_table == set(decisions), "decisions", 'must be the tables of kind "decision"'
    )
    if saved.keys().isdisjoint(DECISION_KEYS):
        return network
    require(decisions == decision_order(network.parents, decisions), "decisions", "must follow the arcs")
    utilities = []
    for i, table in enumerate(saved.get("utilities", ())):
        parents = _discrete(network, table["parents"], f"utilities[{i}].parents")
        require(parents, f"utilities[{i}].parents", "must name a variable")
        variables = tuple(network.variables[p] for p in parents)
        values = SavedFamily(variables[0], variables).array(table, "values", f"utilities[{i}]")
        require(abs(values).max() <= LARGEST_UTILITY, f"utilities[{i}].values", "holds too large a number")
        utilities.append(Utility(parents, values, table.get("name"), table.get("loss", False)))
    costs = {(cost["guess"], cost["class"]): cost["loss"] for cost in saved.get("costs", ())}
    require(not costs or network.target is not None, "costs", "need a class")
    is_plain = network.learned is None and network.target is None
    require(is_plain or not (decisions or utilities), "decisions", "cannot stand beside a class or training")
    associational = frozenset(_discrete(network, saved.get("associational", ()), "associational"))
    return replace(
        network, decisions=decisions, utilities=tuple(utilities), associational=associational, costs=costs
    )


def _discrete(network: BayesianNetwork, names: Sequence[str], path: str) -> tuple[int, ...]:
    positions = load_positions(names, network.spellings.exact, path)
    require(all(network.variables[v].discrete for v in positions), path, "must name variables with states")
    return positions
