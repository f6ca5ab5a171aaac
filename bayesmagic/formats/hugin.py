"""Hugin's NET language, as Hugin, SamIam, UnBBayes, GeNIe, aGrUM and bnlearn write it."""

from __future__ import annotations

import re

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.formats.builder import NetworkBuilder
from bayesmagic.formats.diagrams import DiagramBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import Export, FileText, RowLayout, discrete_network, row_texts
from bayesmagic.formats.names import identifiers
from bayesmagic.formats.scanner import STRING, BraceBlock, parse_blocks
from bayesmagic.model.network import BayesianNetwork, CoreModel

_COMMENTS = re.compile(rf"{STRING}?|%[^\n]*")
_UNREADABLE = {
    "continuous node": "a continuous node",
    "function": "a function node",
    "discrete function": "a function node",
}
_NAME = identifiers(
    "net node potential class instance discrete continuous decision utility function temporal "
    "data states label position"
)
# ASCII alone, because the format does not say its encoding and its readers disagree.
_STATE = re.compile(r'(?:(?!["\\])[ -~])+')


def read(document: Document) -> BayesianNetwork:
    instance = re.search(r"^[ \t]*+instance\s+(\w+)\s*+:", document.text, re.M)
    builder = DiagramBuilder(document, any_weights=True)  # Hugin normalises whatever a row holds
    if instance:
        raise builder.refuse(instance[1], "an instance of another network", instance.start(1))
    wanted = "a block of Hugin's NET language (net, node or potential)"
    found = parse_blocks(document, _COMMENTS, wanted, frozenset({"states", "data"}))
    if len(found) == 1 and found[0].words[0].lower() == "class":
        found = found[0].blocks
    potentials = []
    for block in found:
        # The name is one word, but for the spaces that pgmpy leaves in it.
        cut = block.words.index("node") + 1 if "node" in block.words[:-1] else -1
        kind, name = " ".join(block.words[:cut]).lower(), " ".join(block.words[cut:])
        if block.blocks:
            raise builder.error(f"the block of {name} is not closed before this one", block.blocks[0].place)
        if kind in ("node", "discrete node"):
            if any(key.startswith("temporal") for key in block.fields):
                raise builder.refuse(name, "a temporal node", block.place)
            builder.declare(name, _states(builder, name, block), block.place)
        elif kind in ("decision", "discrete decision"):
            builder.declare_decision(name, _states(builder, name, block), block.place)
        elif kind == "utility":
            builder.declare_utility(name, block.place)
        elif kind in _UNREADABLE or "temporal" in kind:
            raise builder.refuse(name, _UNREADABLE.get(kind, "a temporal node"), block.place)
        elif not kind and name.lower() == "potential":
            potentials.append(block)
        elif kind or name.lower() != "net":
            raise builder.error(f"expected {wanted}, but found {' '.join(block.words)[:80]}", block.place)
    for block in potentials:
        _potential(builder, block)
    return builder.network()


def _states(builder: NetworkBuilder, name: str, block: BraceBlock) -> list[str]:
    """Labels may be empty, and then the node's subtype says what the states are."""
    labels, values = block.items("states"), block.fields.get("state_values")
    if labels and all(labels):
        return labels
    subtype = block.word("subtype")
    if subtype == "boolean":
        return ["false", "true"]
    if values and subtype in ("number", "interval"):
        return builder.level_states(name, values.items, subtype == "interval", values.place)
    return [label or str(i) for i, label in enumerate(labels)]


def _potential(builder: DiagramBuilder, block: BraceBlock) -> None:
    head, _, given = block.brackets.replace(",", " ").partition("|")
    if len(children := builder.names_in(head)) != 1:
        raise builder.error("a potential must have exactly one variable before its |", block.place)
    name, parents, data = children[0], builder.names_in(given), block.fields.get("data")
    if name in builder.decisions:
        return builder.put_decision(name, parents, block.place, data is not None)
    family = None if name in builder.utilities else builder.family(name, parents, block.place)
    numbers = data.numbers(builder.document) if data else np.ones(0)
    if block.items("model_data"):
        # Until Hugin has worked the expressions out, `data` is absent or holds what it started with.
        if (numbers == (1 if family else 0)).all():
            raise builder.error(
                f"the table of {name} is given only as expressions",
                block.fields["model_data"].place,
                "in Hugin, switch the table from expressions to manual, and save it again",
            )
        builder.notes.append(f"Read the numbers saved for {name}, and not its expressions.")
    if data and family:
        builder.put_flat(family, numbers, data.place)
    elif data:
        builder.put_utility(name, parents, numbers, data.place)


def write(model: CoreModel, title: str) -> FileText:
    export = Export(discrete_network(model, title), title, _NAME, _STATE, RowLayout(12))
    graph, names = export.graph, export.names
    lines = ["net", "{", "    node_size = (100 40);", "}"]
    spots = export.positions()
    top = max(y for _, y in spots)  # Hugin's y runs upwards
    kinds = ["node" if variable.role == "chance" else variable.role for variable in graph.variables]
    for name, kind, states, (x, y) in zip(names, kinds, export.states, spots, strict=True):
        listed = " ".join(f'"{state}"' for state in states)
        lines += ["", f"{kind} {name}", "{", f'    label = "{name}";', f"    position = ({x} {top - y});"]
        lines += [f"    states = ({listed});", "}"] if states else ["}"]
    for v, parents in enumerate(graph.parents):
        given = f" | {' '.join(names[parent] for parent in parents)}" if parents else ""
        data = [] if kinds[v] == "decision" else [f"    data = {_nested(export.table(v))};"]
        lines += ["", f"potential ({names[v]}{given})", "{", *data, "}"]
    return export.finish(lines, "% {}")


def _nested(values: Floats) -> str:
    """With a pair of brackets for each axis."""
    rows = [f"({row})" for row in row_texts(values, " ")]
    for size in reversed(values.shape[:-1]):
        rows = ["(" + "\n        ".join(rows[i : i + size]) + ")" for i in range(0, len(rows), size)]
    return rows[0]
