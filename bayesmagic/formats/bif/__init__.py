"""The Bayesian Interchange Format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

from __future__ import annotations

import itertools

from bayesmagic.formats.bif.dialects import COMMENTS, read_any_dialect
from bayesmagic.formats.bif.regular import read_regular
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import Export, FileText, RowLayout, discrete_network, row_texts
from bayesmagic.formats.names import identifiers
from bayesmagic.formats.scanner import Scanner
from bayesmagic.model.network import BayesianNetwork, CoreModel

_KEYWORDS = "network variable probability property type discrete default table"
_WRITTEN_NAME = identifiers(_KEYWORDS)
_WRITTEN_STATE = identifiers(_KEYWORDS, or_else="0|[1-9][0-9]{0,8}")


def read(document: Document) -> BayesianNetwork:
    scanner = Scanner(document, COMMENTS if "/" in document.text else None)
    return read_regular(document, scanner.text) or read_any_dialect(scanner)


def write(model: CoreModel, title: str) -> FileText:
    export = Export(
        discrete_network(model, title, diagrams=False),
        title,
        _WRITTEN_NAME,
        _WRITTEN_STATE,
        RowLayout(6, labelled=True),
    )
    names, states = export.names, export.states
    lines = ["network model {", "}"]
    for name, its_states in zip(names, states, strict=True):
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(its_states)} ] {{ {', '.join(its_states)} }};",
            "}",
        ]
    for v, parents in enumerate(export.network.parents):
        rows = row_texts(export.network.table(v).values, ", ")
        if parents:
            lines.append(f"probability ( {names[v]} | {', '.join(names[parent] for parent in parents)} ) {{")
            labels = itertools.product(*(states[parent] for parent in parents))
            lines += [f"  ({', '.join(label)}) {row};" for label, row in zip(labels, rows, strict=True)]
        else:
            lines += [f"probability ( {names[v]} ) {{", f"  table {rows[0]};"]
        lines.append("}")
    return export.finish(lines, "// {}")
