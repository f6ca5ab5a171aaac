"""Version 1 of the JSON format: how a model was learned, which `update` goes on from.

The keys on the left are the format, and never change. They are spelled as a cell's statements are.
"""

from __future__ import annotations

from typing import Any

from bayesmagic.formats.saved_tables import TEXTS, VARIABLE, dump_table, load_table
from bayesmagic.formats.schema import (
    FLAG,
    FRACTION,
    NUMBER,
    RAW,
    TEXT,
    WHOLE,
    Codec,
    Invalid,
    by_name,
    fields,
    list_of,
    one_of,
    pair,
    record,
)
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.provenance import (
    Bins,
    ColumnReport,
    DataReport,
    FitHistory,
    FitTrace,
    FixedCPD,
    LearningSpec,
    SearchTrace,
    Smoothing,
)

_ARCS = list_of(pair(TEXT, TEXT))
_NUMBERED_ARCS = list_of(pair(WHOLE, WHOLE))
_SHARES = list_of(pair(TEXT, FRACTION))
_SMOOTHING = record(Smoothing, amount=FRACTION, spread=FLAG, shares=_SHARES)
_METHOD = one_of("em", "gradient")
_SEARCH = one_of("bic", "bdeu", "tree")
_WRITTEN = fields({"variable": VARIABLE, "parents": list_of(VARIABLE), "table": RAW}, {})
_PRIOR = Codec(
    lambda prior: prior if prior == "uniform" else _SHARES.dump(prior),
    lambda value, path: value if value == "uniform" else _SHARES.load(value, path),
)


def _dump_written(written: FixedCPD) -> Any:
    return _WRITTEN.dump(
        {
            "variable": written.variable,
            "parents": written.parents,
            "table": dump_table(written.table, written.table.definition(written.variable, written.parents)),
        }
    )


def _load_written(value: Any, path: str) -> FixedCPD:
    found = _WRITTEN.load(value, path)
    table = load_table(found["table"], found["variable"], found["parents"], f"{path}.table")
    if isinstance(table, BagOfWordsCPD):
        raise Invalid(path, "cannot be a text variable")
    return FixedCPD(found["variable"], found["parents"], table)


RECIPE = record(
    LearningSpec,
    model=("shape", one_of("classifier", "network", "joint")),
    columns=TEXTS,
    keep=TEXTS,
    ignore=TEXTS,
    weight=TEXT,
    weight_optional=FLAG,
    missing=TEXTS,
    read_as=("kinds", by_name(one_of("categorical", "gaussian", "text", "presence"))),
    bins=by_name(record(Bins, at=("edges", list_of(NUMBER)), into=("count", WHOLE))),
    states=by_name(TEXTS),
    variables=TEXTS,
    arcs=_ARCS,
    hidden=TEXTS,
    written=by_name(Codec(_dump_written, _load_written)),
    prior=_PRIOR,
    smooth=("smoothing", _SMOOTHING),
    smooth_each=("smoothing_of", by_name(_SMOOTHING)),
    variance=one_of("sample", "population"),
    learn_tables=("method", _METHOD),
    learn_structure=("search", _SEARCH),
    forbid=_ARCS,
    parents=("max_parents", WHOLE),
    seed=WHOLE,
    **{"class": ("target", TEXT)},
)

_COLUMN = record(
    ColumnReport,
    name=TEXT,
    read_as=("kind", one_of("categorical", "binned", "gaussian", "text", "presence", "weight", "ignored")),
    reason=TEXT,
    missing_cells=("missing", WHOLE),
    merged_spellings=("merged", list_of(pair(TEXT, TEXTS))),
    rows_by_spelling=("spellings", list_of(pair(TEXT, WHOLE))),
)

REPORT = record(
    DataReport,
    sources=TEXTS,
    rows=WHOLE,
    weight=NUMBER,
    rows_without_class=("unlabelled", WHOLE),
    columns=list_of(_COLUMN),
    reading_notes=("notes", TEXTS),
    smoothing=TEXT,
    estimate_notes=("remarks", TEXTS),
)

_CLIMB = record(
    FitTrace,
    method=_METHOD,
    log_likelihoods=list_of(NUMBER),
    objectives=list_of(NUMBER),
    converged=FLAG,
    starts=WHOLE,
    impossible_weight=("impossible", NUMBER),
)

_ARC_SEARCH = record(
    SearchTrace,
    method=_SEARCH,
    score=NUMBER,
    arcs=_NUMBERED_ARCS,
    undirected=_NUMBERED_ARCS,
    rounds=WHOLE,
    unlinked=list_of(WHOLE),
)

HISTORY = record(FitHistory, tables=("climb", _CLIMB), structure=("search", _ARC_SEARCH))
