"""In JSON, how a model was learned: its settings, the report on its data, and the history of its fit.

The quoted keys are the format, and change only with a migration. They are spelled as a cell's statements are.
"""

from __future__ import annotations

from typing import Literal, get_args

from bayesmagic.formats.json.codec import (
    FLAG,
    FRACTION,
    NUMBER,
    RAW,
    TEXT,
    TEXTS,
    WHOLE,
    Codec,
    Json,
    Key,
    by_name,
    fields,
    list_of,
    one_of,
    pair,
    record,
    require,
)
from bayesmagic.formats.json.cpds import dump_cpd, load_cpd
from bayesmagic.formats.json.variables import VARIABLE, SavedFamily
from bayesmagic.model.dates import PART_NAMES
from bayesmagic.model.provenance import (
    ArcMove,
    ArcSupport,
    Bins,
    ColumnReport,
    DataReport,
    FitHistory,
    FitTrace,
    FixedCPD,
    LearningSpec,
    NumberStyle,
    SearchTrace,
    Shares,
    Smoothing,
    ValueType,
)
from bayesmagic.model.reasons import WORDINGS, Reason

_ARCS = list_of(pair(TEXT, TEXT))
_NUMBERED_ARCS = list_of(pair(WHOLE, WHOLE))
SHARES = list_of(pair(TEXT, FRACTION))
_KINDS = ("categorical", "gaussian", "text", "presence", "pairs")
_METHOD = one_of("em", "gradient")
_SEARCH = one_of("bic", "bdeu", "tree")
_FIXED_CPD = fields({"variable": VARIABLE, "parents": list_of(VARIABLE), "table": RAW}, {})
_BINS = record(Bins, edges=Key("at", list_of(NUMBER)), count=Key("into", WHOLE))
_SMOOTHING = record(
    Smoothing, amount=Key("amount", FRACTION), spread=Key("spread", FLAG), shares=Key("shares", SHARES)
)


def _dump_prior(prior: Shares | Literal["uniform"]) -> Json:
    return prior if prior == "uniform" else SHARES.dump(prior)


def _load_prior(value: Json, path: str) -> Shares | Literal["uniform"]:
    return "uniform" if value == "uniform" else SHARES.load(value, path)


def _dump_fixed(fixed: FixedCPD) -> Json:
    table = dump_cpd(fixed.cpd, SavedFamily(fixed.variable, fixed.parents))
    return _FIXED_CPD.dump({"variable": fixed.variable, "parents": fixed.parents, "table": table})


def _load_fixed(value: Json, path: str) -> FixedCPD:
    saved = _FIXED_CPD.load(value, path)
    family = SavedFamily(saved["variable"], saved["parents"])
    require(family.variable.domain != "text", path, "cannot be a text variable")
    return FixedCPD(family.variable, family.parents, load_cpd(saved["table"], family, f"{path}.table"))


LEARNING_SPEC = record(
    LearningSpec,
    shape=Key("model", one_of("classifier", "network", "joint"), required=True),
    columns=Key("columns", TEXTS),
    keep=Key("keep", TEXTS),
    ignore=Key("ignore", TEXTS),
    weight=Key("weight", TEXT),
    weight_optional=Key("weight_optional", FLAG),
    missing=Key("missing", TEXTS),
    missing_in=Key("missing_each", by_name(TEXTS), omit_empty=True),
    dates=Key("dates", by_name(list_of(one_of(*PART_NAMES))), omit_empty=True),
    kinds=Key("read_as", by_name(one_of(*_KINDS))),
    bins=Key("bins", by_name(_BINS)),
    states=Key("states", by_name(TEXTS)),
    variables=Key("variables", TEXTS),
    arcs=Key("arcs", _ARCS),
    undirected=Key("undirected", _ARCS, omit_empty=True),
    hidden=Key("hidden", TEXTS),
    written=Key("written", by_name(Codec(_dump_fixed, _load_fixed))),
    tune=Key("tune", FLAG, omit_empty=True),
    prior=Key("prior", Codec(_dump_prior, _load_prior)),
    smoothing=Key("smooth", _SMOOTHING),
    smoothing_of=Key("smooth_each", by_name(_SMOOTHING)),
    variance=Key("variance", one_of("sample", "population")),
    method=Key("learn_tables", _METHOD),
    start=Key("from_written", by_name(Codec(_dump_fixed, _load_fixed)), omit_empty=True),
    steps=Key("steps", WHOLE, omit_empty=True),
    search=Key("learn_structure", _SEARCH),
    resamples=Key("resamples", WHOLE, omit_empty=True),
    forbid=Key("forbid", _ARCS),
    max_parents=Key("parents", WHOLE),
    seed=Key("seed", WHOLE),
    target=Key("class", TEXT),
)

_REASON = record(
    Reason,
    code=Key("code", one_of(*WORDINGS), required=True),
    numbers=Key("numbers", list_of(NUMBER)),
    saved=Key("text", TEXT),
)
_COLUMN_ROLE = one_of(*_KINDS, "binned", "weight", "ignored")
_COLUMN_REPORT = record(
    ColumnReport,
    name=Key("name", TEXT, required=True),
    kind=Key("read_as", _COLUMN_ROLE, required=True),
    reason=Key("reason", _REASON),
    missing=Key("missing_cells", WHOLE),
    merged=Key("merged_spellings", list_of(pair(TEXT, TEXTS))),
    spellings=Key("rows_by_spelling", list_of(pair(TEXT, WHOLE))),
    gaps=Key("missing_spellings", TEXTS, omit_empty=True),
    extent=Key("extent", pair(NUMBER, NUMBER)),
    part_of=Key("part_of", TEXT),
)

DATA_REPORT = record(
    DataReport,
    sources=Key("sources", TEXTS, required=True),
    rows=Key("rows", WHOLE, required=True),
    weight=Key("weight", NUMBER, required=True),
    unlabelled=Key("rows_without_class", WHOLE, required=True),
    columns=Key("columns", list_of(_COLUMN_REPORT), required=True),
    notes=Key("reading_notes", TEXTS),
    remarks=Key("estimate_notes", TEXTS),
    value_types=Key("value_types", by_name(one_of(*get_args(ValueType))), omit_empty=True),
    thin=Key("thin_tables", TEXTS, omit_empty=True),
    weighting=Key("weights_are", one_of("counts", "relative", "shares")),
    weightless=Key("rows_without_weight", WHOLE, omit_empty=True),
    number_styles=Key("number_styles", list_of(pair(TEXT, one_of(*get_args(NumberStyle)))), omit_empty=True),
)

_FIT_TRACE = record(
    FitTrace,
    method=Key("method", _METHOD, required=True),
    log_likelihoods=Key("log_likelihoods", list_of(NUMBER), required=True),
    objectives=Key("objectives", list_of(NUMBER), required=True),
    converged=Key("converged", FLAG, required=True),
    starts=Key("starts", WHOLE),
    impossible=Key("impossible_weight", NUMBER),
)

_ARC_SUPPORT = record(
    ArcSupport,
    parent=Key("parent", WHOLE, required=True),
    child=Key("child", WHOLE, required=True),
    support=Key("support", NUMBER, required=True),
    direction=Key("direction", NUMBER, required=True),
)
_ARC_MOVE = record(
    ArcMove,
    action=Key("move", one_of("add", "remove", "reverse", "restart"), required=True),
    parent=Key("parent", WHOLE, required=True),
    child=Key("child", WHOLE, required=True),
    gain=Key("gain", NUMBER, required=True),
)
_SEARCH_TRACE = record(
    SearchTrace,
    method=Key("method", _SEARCH, required=True),
    score=Key("score", NUMBER, required=True),
    arcs=Key("arcs", _NUMBERED_ARCS, required=True),
    undirected=Key("undirected", _NUMBERED_ARCS, required=True),
    rounds=Key("rounds", WHOLE),
    unlinked=Key("unlinked", list_of(WHOLE)),
    resamples=Key("resamples", WHOLE, omit_empty=True),
    support=Key("support", list_of(_ARC_SUPPORT), omit_empty=True),
    moves=Key("moves", list_of(_ARC_MOVE), omit_empty=True),
    climbed=Key("climbed", FLAG, omit_empty=True),
)

FIT_HISTORY = record(FitHistory, tables=Key("tables", _FIT_TRACE), structure=Key("structure", _SEARCH_TRACE))
