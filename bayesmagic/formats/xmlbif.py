"""XMLBIF 0.2 and 0.3, as JavaBayes, Weka, AIspace, aGrUM and pgmpy write them."""

from __future__ import annotations

import re
from html import escape

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.formats import xml
from bayesmagic.formats.builder import DeclaredFamily, NetworkBuilder
from bayesmagic.formats.diagrams import DiagramBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import Export, FileText, RowLayout, discrete_network, row_texts
from bayesmagic.formats.xml import Element
from bayesmagic.model.network import BayesianNetwork, CoreModel

# Readers trim and fold white space, and XML has no way to write a control character.
_TEXT = re.compile(r"(?!.*[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff])\S+(?: \S+)*")
_CHANCE = ("nature", "chance", "discrete")
# Weka validates a file against its DTD, and complains of every element where there is none. pyAgrum's parser
# stops at a DTD's closing bracket, so the last three lines make that the inside of a comment, to it alone.
_DOCTYPE = """<!DOCTYPE BIF [
  <!ELEMENT BIF (NETWORK)*>
  <!ATTLIST BIF VERSION CDATA #REQUIRED>
  <!ELEMENT NETWORK (NAME, (PROPERTY | VARIABLE | DEFINITION)*)>
  <!ELEMENT VARIABLE (NAME, (OUTCOME | PROPERTY)*)>
  <!ATTLIST VARIABLE TYPE (nature | decision | utility) "nature">
  <!ELEMENT DEFINITION (FOR | GIVEN | TABLE | PROPERTY)*>
  <!ELEMENT NAME (#PCDATA)>
  <!ELEMENT OUTCOME (#PCDATA)>
  <!ELEMENT PROPERTY (#PCDATA)>
  <!ELEMENT FOR (#PCDATA)>
  <!ELEMENT GIVEN (#PCDATA)>
  <!ELEMENT TABLE (#PCDATA)>
  <?tinyxml > <!-- ?>
]>
<!-- end of the DTD -->"""


def read(document: Document) -> BayesianNetwork:
    root = xml.parse(document, "bif")
    network = root.one(document, "network")
    network.allow(document, "name", "property", "variable", "definition", "probability")
    builder = DiagramBuilder(document)
    for variable in network.all("variable"):
        _variable(builder, variable)
    modern = root.attributes.get("version", "").strip() == "0.3"
    for table in network.all("definition", "probability"):
        _table(builder, table, child_slowest=table.tag == "probability" and not modern)
    return builder.network()


def _variable(builder: DiagramBuilder, element: Element) -> None:
    document = builder.document
    name = element.one(document, "name").content(document)
    written = (element.attributes.get("type", "nature"), *(kind.text for kind in element.all("type")))
    kinds = {kind.lower() for kind in written}.difference(_CHANCE)
    if kinds not in (set(), {"decision"}, {"utility"}):
        raise builder.refuse(name, f"a {' '.join(sorted(kinds))} node", element.place)
    element.allow(document, "name", "type", "outcome", "value", "property", "observed")
    if element.all("observed"):
        builder.notes.append(
            f"The observation of {name} saved in the file is not applied: give it as evidence."
        )
    states = [state.content(document) for state in element.all("outcome", "value")]
    if "utility" in kinds:
        builder.declare_utility(name, element.place)
    elif "decision" in kinds:
        builder.declare_decision(name, states, element.place)
    else:
        builder.declare(name, states, element.place)


def _table(builder: DiagramBuilder, element: Element, child_slowest: bool) -> None:
    document = builder.document
    element.allow(document, "for", "given", "table", "entry", "default", "property")
    parents = [given.content(document) for given in element.all("given")]
    name = element.one(document, "for").content(document)
    if name in builder.decisions:
        return builder.put_decision(name, parents, element.place, bool(element.all("table")))
    if name in builder.utilities:
        gains = element.one(document, "table")
        return builder.put_utility(name, parents, _numbers(document, gains), gains.place)
    family = builder.family(name, parents, element.place)
    entries, default = element.all("entry"), element.optional(document, "default")
    if not entries and not default:
        table = element.optional(document, "table")
        if table and table.content(document):
            builder.put_flat(family, _numbers(document, table), table.place, child_slowest)
        return
    if element.all("table"):
        raise builder.error(f"{family.variable.name} has both a whole table and single rows", element.place)
    places = [entry.place for entry in entries]
    labels = [[value.text for value in entry.all("value", "outcome")] for entry in entries]
    where = family.row_numbers(
        [builder.row_label(family, *pair) for pair in zip(labels, places, strict=True)]
    )
    rows = np.reshape([_row(builder, family, entry) for entry in entries], (-1, family.shape[-1]))
    rest = _row(builder, family, default) if default else None
    builder.put_labelled(family, where, rows, rest, places.__getitem__)


def _numbers(document: Document, table: Element) -> Floats:
    """Here commas may stand between them."""
    return document.numbers(table.content(document).replace(",", " "), table.place)


def _row(builder: NetworkBuilder, family: DeclaredFamily, element: Element) -> Floats:
    table = element.one(builder.document, "table")
    return builder.row(family, table.content(builder.document).replace(",", " "), table.place)


def write(model: CoreModel, title: str) -> FileText:
    export = Export(discrete_network(model, title), title, _TEXT, _TEXT, RowLayout(4))
    names = [escape(name, quote=False) for name in export.names]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        _DOCTYPE,
        '<BIF VERSION="0.3">',
        "<NETWORK>",
        "<NAME>model</NAME>",
    ]
    roles = [variable.role for variable in export.graph.variables]
    for name, role, own, (x, y) in zip(names, roles, export.states, export.positions(), strict=True):
        states = own or ["0"]  # pyAgrum gives a utility one outcome
        lines += [f'<VARIABLE TYPE="{"nature" if role == "chance" else role}">', f"  <NAME>{name}</NAME>"]
        lines += [f"  <OUTCOME>{escape(state, quote=False)}</OUTCOME>" for state in states]
        lines += [f"  <PROPERTY>position = ({x}, {y})</PROPERTY>", "</VARIABLE>"]
    for v, parents in enumerate(export.graph.parents):
        lines += ["<DEFINITION>", f"  <FOR>{names[v]}</FOR>"]
        lines += [f"  <GIVEN>{names[parent]}</GIVEN>" for parent in parents]
        if roles[v] != "decision":
            lines += ["  <TABLE>", *(f"    {row}" for row in row_texts(export.table(v), " ")), "  </TABLE>"]
        lines.append("</DEFINITION>")
    return export.finish([*lines, "</NETWORK>", "</BIF>"], "<!-- {} -->")
