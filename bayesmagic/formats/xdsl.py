"""GeNIe and SMILE's XDSL, with its full, deterministic and noisy-MAX tables."""

from __future__ import annotations

import re

import numpy as np

from bayesmagic.errors import FormatError
from bayesmagic.formats import markup
from bayesmagic.formats.document import Document
from bayesmagic.formats.draft import AGRUM_ORDER, Draft, Family
from bayesmagic.formats.export import Export, FileText, discrete_network, row_texts
from bayesmagic.formats.markup import Element
from bayesmagic.formats.names import identifiers
from bayesmagic.model.network import BayesianNetwork, CoreModel

_DEFINITIONS = {
    "cpt": ("probabilities",),
    "deterministic": ("resultingstates",),
    "noisymax": ("strengths", "parameters"),
}
_KINDS = {
    "decision": "a decision node",
    "utility": "a utility node",
    "mau": "a multi-attribute utility node",
    "equation": "a continuous equation node",
}
_NO_EFFECT = ("extensions", "properties", "property", "cases", "obscosts", "observationcost", "costs")
_NAME = identifiers("")
_APP = "bayesmagic"
_AGRUM = re.compile(r"aGrUM (\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_LAST_REVERSED = (3, 3, 1)  # the newest aGrUM that is known to reverse the parents


def read(document: Document) -> BayesianNetwork:
    root = markup.parse(document, "smile")
    draft = Draft(document)
    nodes = root.one(document, "nodes").children
    for node in (*(arc for dynamic in root.all("dynamic") for arc in dynamic.children), *nodes):
        name = node.attributes.get("id", "")
        if "order" in node.attributes or node.attributes.get("dynamic", "normal") != "normal":
            raise draft.refuse(name, "a temporal node of a dynamic network", node.place)
        if node.tag in _KINDS:
            raise draft.refuse(name, _KINDS[node.tag], node.place)
        if node.tag not in _DEFINITIONS:
            hint = "in GeNIe, change its type to Chance - General, and save it again"
            raise draft.error(f"{name} is a {node.tag} node, which cannot be read", node.place, hint)
        node.allow(
            document, "state", "parents", "property", "intervals", "pointvalues", *_DEFINITIONS[node.tag]
        )
    root.allow(document, "nodes", "dynamic", *_NO_EFFECT)
    for dynamic in root.all("dynamic"):
        dynamic.allow(document)
    layout = next((genie for part in root.all("extensions") for genie in part.all("genie")), root)
    app = layout.attributes.get("app", "")
    if app == _APP:  # the nodes must be written parents first, so the layout keeps the model's own order
        ranks = {node.attributes.get("id"): rank for rank, node in enumerate(layout.children)}
        nodes = sorted(nodes, key=lambda node: ranks.get(node.attributes.get("id"), len(ranks)))
    for node in nodes:
        draft.declare(node.attributes.get("id", ""), _states(draft, node), node.place)
    agrum = _AGRUM.match(app)
    reverse = bool(agrum and tuple(map(int, agrum.groups())) <= _LAST_REVERSED)
    for node in nodes:
        _table(draft, node, reverse)
    if agrum:
        doubt = "This file is from pyAgrum, whose older versions reverse the parents: .bif is safer."
        draft.note_on_parents(AGRUM_ORDER if reverse else doubt)
    return draft.network()


def _states(draft: Draft, node: Element) -> list[str]:
    states = [state.attributes.get("id", "") for state in node.all("state")]
    if not any(states) and (levels := node.all("intervals", "pointvalues")):
        name, intervals = node.attributes.get("id", ""), levels[0].tag == "intervals"
        return draft.level_states(name, levels[0].text.split(), intervals, levels[0].place)
    return states


def _table(draft: Draft, node: Element, reverse: bool) -> None:
    document = draft.document
    parents = node.optional(document, "parents")
    names = draft.names_in(parents.content(document)) if parents else []
    family = draft.family(node.attributes["id"], names[::-1] if reverse else names, node.place)
    table = node.one(document, _DEFINITIONS[node.tag][-1])
    if node.tag == "deterministic":
        draft.results(family, table.content(document).split(), table.place)
    elif node.tag == "cpt":
        draft.flat(family, document.numbers(table.content(document), table.place), table.place)
    else:
        _noisy_max(draft, family, table, node.optional(document, "strengths"))


def _noisy_max(draft: Draft, family: Family, parameters: Element, strengths: Element | None) -> None:
    """Each parent and the leak draw a state, and the earliest drawn wins: the last state is "off".

    There is a row for each state of each parent, strongest first, and then the leak. The rows are
    Díez's "net" ones, which leave the leak out.
    """
    document, name, (*sizes, size) = draft.document, family.variable.name, family.shape
    numbers = document.numbers(parameters.content(document), parameters.place)
    draft.check_size(family, len(numbers), (sum(sizes) + 1) * size, parameters.place, "noisy-MAX parameter")
    rows = draft.rescaler.normalised(
        name,
        numbers.reshape(-1, size),
        lambda row: f"row {row + 1} of the noisy-MAX parameters of {name}",
        lambda _: parameters.place,
    )
    order = np.array([state for count in sizes for state in range(count)], dtype=float)
    if strengths:
        order = document.numbers(strengths.content(document), strengths.place)
    tails = np.cumsum(rows[:, ::-1], axis=1)[:, ::-1]
    product, start = tails[-1], 0
    for count in sizes:
        states = order[start : start + count]
        if len(order) != sum(sizes) or sorted(states) != list(range(count)):
            place = (strengths or parameters).place
            raise draft.error(f"the strengths of {name} must list each state of each parent once", place)
        product = product[..., None, :] * tails[start + np.argsort(states)]
        start += count
    table = np.array(product).reshape(-1, size)
    table[:, :-1] -= product.reshape(-1, size)[:, 1:]
    draft.put(family, table, lambda _: parameters.place)


def write(model: CoreModel, title: str) -> FileText:
    export = Export(discrete_network(model, title), title, _NAME, _NAME)
    network, names = export.network, export.names
    if 1 in network.sizes:
        raise FormatError(
            f"{network.names[network.sizes.index(1)]} has one state, and GeNIe's .xdsl needs at least two",
            hint="save it as .bif, .xml, .net, .bayes or .json",
        )
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<smile version="1.0" id="model">', "  <nodes>"]
    for v in network.order:
        lines += [
            f'    <cpt id="{names[v]}">',
            *(f'      <state id="{state}" />' for state in export.states[v]),
        ]
        if network.parents[v]:
            lines.append(
                f"      <parents>{' '.join(names[parent] for parent in network.parents[v])}</parents>"
            )
        numbers = " ".join(row_texts(network.table(v).values, " "))
        lines += [f"      <probabilities>{numbers}</probabilities>", "    </cpt>"]
    lines += ["  </nodes>", "  <extensions>", f'    <genie version="1.0" app="{_APP}" name="model">']
    for name, (x, y) in zip(names, export.positions(), strict=True):
        lines += [
            f'      <node id="{name}">',
            f"        <name>{name}</name>",
            '        <interior color="e5f6f7" />',
            '        <outline color="000080" />',
            '        <font color="000000" name="Arial" size="8" />',
            f"        <position>{x} {y} {x + 100} {y + 40}</position>",
            "      </node>",
        ]
    return export.finish([*lines, "    </genie>", "  </extensions>", "</smile>"], "<!-- {} -->")
