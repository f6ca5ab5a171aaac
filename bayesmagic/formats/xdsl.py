"""GeNIe and SMILE's XDSL, with its full, deterministic and noisy-MAX tables."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Ints
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import FormatError
from bayesmagic.formats import xml
from bayesmagic.formats.builder import AGRUM_ORDER, DeclaredFamily, NetworkBuilder
from bayesmagic.formats.diagrams import DiagramBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import Export, FileText, RowLayout, discrete_network, row_texts
from bayesmagic.formats.names import identifiers
from bayesmagic.formats.xdsl_time import Plate
from bayesmagic.formats.xml import Element
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.canonical import NoisyMaxCPD, as_gate, as_noisy_max
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.dynamic import stand_in_table
from bayesmagic.model.network import BayesianNetwork, CoreModel

# For each kind of node, the elements that define it.
_DEFINITIONS = {
    "cpt": ("probabilities",),
    "deterministic": ("resultingstates",),
    "noisymax": ("strengths", "parameters"),
    "decision": (),
    "utility": ("utilities",),
    "mau": ("weights", "expression"),
}
_NO_EFFECT = ("extensions", "properties", "property", "cases", "obscosts", "observationcost", "costs")
_NAME = identifiers("")
_APP = "bayesmagic"
_LARGEST_GATE_TABLE = 1 << 12  # up to here, a gate is written as a table, which every program reads
_MOVED = "bayesmagic moved the states of {} from the order {}"
_MOVED_PATTERN = re.compile(_MOVED.format(r"(\w+)", r"([\w ]+)"))
_AGRUM = re.compile(r"aGrUM (\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_LAST_REVERSED = (3, 3, 1)  # the newest aGrUM that is known to reverse the parents


def read(document: Document) -> BayesianNetwork:
    root = xml.parse(document, "smile")
    builder = DiagramBuilder(document)
    nodes = root.one(document, "nodes").children
    temporal = [table for dynamic in root.all("dynamic") for table in dynamic.children]
    for node in (*temporal, *nodes):
        _check_readable(builder, node)
    root.allow(document, "nodes", "dynamic", *_NO_EFFECT)
    if ordered := next((node for node in nodes if "order" in node.attributes), None):
        raise builder.error("a temporal table belongs inside <dynamic>", ordered.place)
    plate = None
    if temporal or any(
        node.attributes.get("dynamic", "normal") not in ("normal", "anchor") for node in nodes
    ):
        plate = Plate(builder, nodes, temporal)
        nodes = plate.nodes
    layout = next((genie for part in root.all("extensions") for genie in part.all("genie")), root)
    app = layout.attributes.get("app", "")
    if app == _APP:  # the nodes must be written parents first, so the layout keeps the model's own order
        ranks = {node.id: rank for rank, node in enumerate(layout.children)}
        nodes = sorted(nodes, key=lambda node: ranks.get(node.id, len(ranks)))
    weights = _utility_weights(builder, nodes)
    nodes = [node for node in nodes if node.tag != "mau"]
    for node in nodes:
        _declare(builder, node)
    agrum = _AGRUM.match(app)
    reverse = bool(agrum and tuple(map(int, agrum.groups())) <= _LAST_REVERSED)
    for node in nodes:
        if plate and node.id in plate.stand_ins:
            family = builder.family(node.id, [], node.place)
            builder.put_cpd(family, stand_in_table(family.variable))
        else:
            _table(builder, node, reverse, weights)
    if agrum:
        doubt = "This file is from pyAgrum, whose older versions reverse the parents: .bif is safer."
        builder.note_on_parents(AGRUM_ORDER if reverse else doubt)
    network = _with_state_orders(builder.network(), _original_state_orders(builder))
    network = _with_gates(network)
    return plate.network(network) if plate else network


def _check_readable(builder: NetworkBuilder, node: Element) -> None:
    if node.tag == "equation":
        raise builder.refuse(node.id, "a continuous equation node", node.place)
    if node.tag not in _DEFINITIONS:
        hint = "in GeNIe, change its type to Chance - General, and save it again"
        raise builder.error(f"{node.id} is a {node.tag} node, which cannot be read", node.place, hint)
    parts = ("state", "parents", "property", "intervals", "pointvalues", *_DEFINITIONS[node.tag])
    node.allow(builder.document, *parts)


def _declare(builder: DiagramBuilder, node: Element) -> None:
    if node.tag == "utility":
        builder.declare_utility(node.id, node.place)
    elif node.tag == "decision":
        builder.declare_decision(node.id, _states(builder, node), node.place)
    else:
        builder.declare(node.id, _states(builder, node), node.place)


def _utility_weights(builder: NetworkBuilder, nodes: Sequence[Element]) -> dict[str, float]:
    """How much each utility counts, where multi-attribute nodes add them up with weights."""
    document, weights = builder.document, dict[str, float]()
    pending = {node.id for node in nodes if node.tag in ("utility", "mau")}
    for node in reversed([node for node in nodes if node.tag == "mau"]):  # each follows its parents
        name = node.id
        pending.discard(name)
        if node.all("expression"):
            raise builder.refuse(name, "a multi-attribute utility node with an expression", node.place)
        parents, own = node.one(document, "parents").content(document).split(), node.one(document, "weights")
        numbers = own.numbers(document)
        if len(numbers) != len(parents) or not pending.issuperset(parents):
            raise builder.refuse(name, "a multi-attribute utility node that is no weighted sum", node.place)
        for parent, weight in zip(parents, numbers.tolist(), strict=True):
            weights[parent] = weights.get(parent, 0) + weight * weights.get(name, 1)
    if weighted := [name for name, weight in weights.items() if weight != 1 and name in pending]:
        builder.notes.append(f"These tables are multiplied by their weights: {listing(weighted)}.")
    return weights


def _states(builder: NetworkBuilder, node: Element) -> list[str]:
    states = [state.id for state in node.all("state")]
    if not any(states) and (levels := node.all("intervals", "pointvalues")):
        name, intervals = node.id, levels[0].tag == "intervals"
        return builder.level_states(name, levels[0].text.split(), intervals, levels[0].place)
    return states


def _table(builder: DiagramBuilder, node: Element, reverse: bool, weights: Mapping[str, float]) -> None:
    document = builder.document
    parents = node.optional(document, "parents")
    names = builder.names_in(parents.content(document)) if parents else []
    name, names = node.id, names[::-1] if reverse else names
    if node.tag == "decision":
        return builder.put_decision(name, names, node.place)
    if node.tag == "utility":
        gains = node.one(document, "utilities")
        numbers = weights.get(name, 1) * gains.numbers(document)
        return builder.put_utility(name, names, numbers, gains.place)
    family = builder.family(name, names, node.place, full_table=node.tag != "noisymax")
    table = node.one(document, _DEFINITIONS[node.tag][-1])
    if node.tag == "deterministic":
        builder.put_deterministic(family, table.content(document).split(), table.place)
    elif node.tag == "cpt":
        builder.put_flat(family, table.numbers(document), table.place)
    else:
        builder.put_cpd(family, _noisy_max(builder, family, table, node.optional(document, "strengths")))


def _noisy_max(
    builder: NetworkBuilder, family: DeclaredFamily, parameters: Element, strengths: Element | None
) -> DiscreteCPD:
    """The variable's states run from greatest to least, so its last is "off".

    The parameters have a row for each state of each parent, in the order of the strengths, and then the
    leak. The rows are Díez's "net" ones, which leave the leak out.
    """
    document, name, (*sizes, size) = builder.document, family.variable.name, family.shape
    numbers = parameters.numbers(document)
    needed = (sum(sizes) + 1) * size
    if len(numbers) != needed:
        raise builder.error(
            f"the table of {name} has {counted(len(numbers), 'noisy-MAX parameter')}, and needs {needed:,}",
            parameters.place,
            f"it has a row of {size:,} for each state of each parent, and one for the leak",
        )
    rows = builder.rescaler.normalised(
        name,
        numbers.reshape(-1, size),
        lambda row: f"row {row + 1} of the noisy-MAX parameters of {name}",
        lambda _: parameters.place,
    )
    links, present, start = [], [], 0
    for states in _strength_orders(builder, family, strengths):
        effects = rows[start : start + len(states)]
        links.append(TabularCPD(effects[np.argsort(states)]))
        # A parent's weakest state does nothing, unless the file was edited.
        acting = states if effects[-1, :-1].any() else states[:-1]
        present.append(frozenset(acting.tolist()))
        start += len(states)
    leak = TabularCPD(rows[-1])
    if not links:
        return leak
    return NoisyMaxCPD(tuple(links), leak, tuple(reversed(range(size))), tuple(present), "file")


def _strength_orders(
    builder: NetworkBuilder, family: DeclaredFamily, strengths: Element | None
) -> list[Ints]:
    """Each parent's states, from strongest to weakest."""
    sizes = family.shape[:-1]
    if strengths is None:
        return [np.arange(size) for size in sizes]
    numbers = strengths.numbers(builder.document)
    *orders, surplus = np.split(numbers, np.cumsum(sizes, dtype=int))
    complete = all(sorted(order) == list(range(size)) for order, size in zip(orders, sizes, strict=True))
    if len(surplus) or not complete:
        name = family.variable.name
        raise builder.error(
            f"the strengths of {name} must list each state of each parent once", strengths.place
        )
    return [order.astype(np.intp) for order in orders]


def _original_state_orders(builder: NetworkBuilder) -> dict[int, list[int]]:
    """The orders that undo what `write` moved, unless the states have been edited since."""
    recorded = {name: states.split() for name, states in _MOVED_PATTERN.findall(builder.document.text)}
    return {
        v: [variable.spellings.exact[state] for state in recorded[variable.name]]
        for v, variable in enumerate(builder.variables)
        if variable.name in recorded and sorted(recorded[variable.name]) == sorted(variable.states)
    }


def _with_state_orders(network: BayesianNetwork, orders: Mapping[int, Sequence[int]]) -> BayesianNetwork:
    """The same distribution, where state i of variable v is what state `orders[v][i]` was."""
    if not orders:
        return network
    variables, cpds = list(network.variables), list(network.cpds)
    for v, order in orders.items():
        variables[v] = replace(variables[v], states=tuple(variables[v].states[state] for state in order))
    for v, cpd in enumerate(cpds):
        family = network.family(v)
        if any(member in orders for member in family):
            cpds[v] = cpd.reordered([np.array(orders.get(u, range(network.sizes[u]))) for u in family])
    utilities = (
        replace(
            its, values=its.values[np.ix_(*(orders.get(p, range(network.sizes[p])) for p in its.parents))]
        )
        for its in network.utilities
    )
    return replace(network, variables=tuple(variables), cpds=tuple(cpds), utilities=tuple(utilities))


def _with_gates(network: BayesianNetwork) -> BayesianNetwork:
    """A large noisy-MAX that is really an `or` or an `and` becomes one, which a cell can spell."""
    gates = {}
    for v, cpd in enumerate(network.cpds):
        if isinstance(cpd, NoisyMaxCPD) and cpd.entries > _LARGEST_GATE_TABLE:
            yes = network.variables[v].yes
            if yes is not None and (gate := as_gate(cpd, yes)):
                gates[v] = gate
    return network.with_cpds(gates) if gates else network


def write(model: CoreModel, title: str) -> FileText:
    network = discrete_network(model, title)
    if 1 in network.sizes:
        raise FormatError(
            f"{network.names[network.sizes.index(1)]} has one state, and {title} needs at least two",
            hint="save it as .bif, .xml, .net, .bayes or .json",
        )
    greatest_first = {v: list(reversed(cpd.order)) for v, cpd in _noisy_nodes(network).items()}
    moved = {v: order for v, order in greatest_first.items() if order != sorted(order)}
    network = _with_state_orders(network, moved)
    noisy = _noisy_nodes(network)
    export = Export(network, title, _NAME, _NAME, RowLayout(), without_table=noisy)

    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<smile version="1.0" id="model">', "  <nodes>"]
    for v in export.graph.order:
        lines += _node_lines(export, v, noisy.get(v))
    lines += ["  </nodes>", *_layout_lines(export), "</smile>"]
    for v, order in moved.items():
        states = " ".join(export.states[v][position] for position in np.argsort(order))
        lines.append(f"<!-- {_MOVED.format(export.names[v], states)} -->")
    text, notes = export.finish(lines, "<!-- {} -->")
    if moved:
        names = listing([network.names[v] for v in moved], last=" and ")
        notes += (
            f"In {title} a noisy-MAX ends with the state that no cause gives, so other programs will see the "
            f"states of {names} in another order. Loading it here restores them.",
        )
    return FileText(text, notes)


def _noisy_nodes(network: BayesianNetwork) -> dict[int, NoisyMaxCPD]:
    """The variables that are written as a noisy-MAX: those that are one, and gates too large for a table."""
    nodes = {}
    for v in network.discrete:
        cpd = network.table(v)
        noisy = as_noisy_max(cpd)
        if noisy and (noisy is cpd or cpd.entries > _LARGEST_GATE_TABLE):
            nodes[v] = noisy
    return nodes


def _node_lines(export: Export, v: int, noisy: NoisyMaxCPD | None) -> list[str]:
    tag: str = export.graph.variables[v].role
    parts = {}
    if export.graph.parents[v]:
        parts["parents"] = [export.names[parent] for parent in export.graph.parents[v]]
    if tag == "utility":
        parts["utilities"] = row_texts(export.table(v), " ")
    elif tag == "chance" and noisy is None:
        tag = "cpt"
        parts["probabilities"] = row_texts(export.table(v), " ")
    elif noisy:
        tag = "noisymax"
        parts["strengths"], parts["parameters"] = [], []
        for link, present in zip(noisy.links, noisy.present, strict=True):
            states = sorted(range(link.shape[0]), key=lambda state: state not in present)
            parts["strengths"] += map(str, states)
            parts["parameters"] += row_texts(link.values[states], " ")
        parts["parameters"] += row_texts(noisy.leak.values, " ")
    return [
        f'    <{tag} id="{export.names[v]}">',
        *(f'      <state id="{state}" />' for state in export.states[v]),
        *(f"      <{part}>{' '.join(words)}</{part}>" for part, words in parts.items()),
        f"    </{tag}>",
    ]


def _layout_lines(export: Export) -> list[str]:
    lines = ["  <extensions>", f'    <genie version="1.0" app="{_APP}" name="model">']
    for name, (x, y) in zip(export.names, export.positions(), strict=True):
        lines += [
            f'      <node id="{name}">',
            f"        <name>{name}</name>",
            '        <interior color="e5f6f7" />',
            '        <outline color="000080" />',
            '        <font color="000000" name="Arial" size="8" />',
            f"        <position>{x} {y} {x + 100} {y + 40}</position>",
            "      </node>",
        ]
    return [*lines, "    </genie>", "  </extensions>"]
