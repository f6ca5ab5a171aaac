"""CPDs in JSON. A new kind needs its keys, a function each way, and a row in `KINDS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.formats.json.codec import (
    FRACTION,
    FRACTIONS,
    NON_NEGATIVE,
    NUMBERS,
    RAW,
    TEXT,
    TEXTS,
    Codec,
    Fields,
    InvalidJson,
    Json,
    Keys,
    by_name,
    fields,
    one_of,
    require,
)
from bayesmagic.formats.json.events import dump_event, load_event
from bayesmagic.formats.json.quantities import dump_quantity, load_quantity
from bayesmagic.formats.json.variables import SavedFamily, dump_states, load_states
from bayesmagic.model.beta import MAX_BETA
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.canonical import LogicalCPD, NoisyMaxCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.poisson import MOST_MEAN, PoissonCPD
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.evidence import variables_in
from bayesmagic.model.quantities import Compound, ValueOf, numbers_of, variables_of
from bayesmagic.model.tabulation import dry_run_chain
from bayesmagic.model.variables import Domain, Variable

_Kind = TypeVar("_Kind", bound=CPD)

_TOLERANCE = 1e-6


@dataclass(frozen=True)
class CPDCodec(Generic[_Kind]):
    cpd_type: type[_Kind]
    domain: Domain  # of the variables that can have it
    keys: Codec[Fields]
    dump: Callable[[_Kind, SavedFamily], Fields]  # all but the origin
    load: Callable[[Fields, SavedFamily, str], _Kind]


def _keys(required: Keys, optional: Keys) -> Codec[Fields]:
    return fields({"origin": one_of("written", "counted", "fitted", "file"), **required}, optional)


def _close(a: Floats, b: Floats | float) -> bool:
    return np.allclose(a, b, rtol=0, atol=_TOLERANCE)


# Full tables

_TABLE_KEYS = _keys(
    {"probabilities": NON_NEGATIVE},
    {
        "fractions": FRACTIONS,
        "counts": NON_NEGATIVE,
        "smoothing": FRACTIONS,
        "leaning": NON_NEGATIVE,
        "formula": TEXT,
    },
)


def _dump_table(cpd: TabularCPD, family: SavedFamily) -> Fields:
    return {
        "probabilities": cpd.values,
        "fractions": None if cpd.written is None else cpd.written.ravel(),
        "counts": cpd.counts,
        "smoothing": cpd.pseudocounts or None,
        "leaning": cpd.row_pseudocounts,
        "formula": cpd.formula,
    }


def _load_table(saved: Fields, family: SavedFamily, path: str) -> TabularCPD:
    size = len(family.variable.states)
    values = family.array(saved, "probabilities", path, size)
    written = family.optional_array(saved, "fractions", path, size)
    counts = family.optional_array(saved, "counts", path, size)
    pseudocounts, leaning = saved.get("smoothing", ()), family.optional_array(saved, "leaning", path, size)
    require(_close(values.sum(axis=-1), 1), f"{path}.probabilities", "has a row that does not sum to 1")
    if leaning is not None:
        require(
            counts is not None and not pseudocounts, f"{path}.leaning", "goes with counts and no smoothing"
        )
    elif counts is not None:
        require(len(pseudocounts) == size, f"{path}.smoothing", "needs a fraction for each state")
    require("\n" not in saved.get("formula", ""), f"{path}.formula", "must be one line")
    # The working shows the fractions and the counts, so an edit must not leave them behind.
    if written is not None:
        require(_close(written.astype(float), values), f"{path}.fractions", "are not the probabilities")
    if counts is not None and saved["origin"] == "counted":
        counted = TabularCPD.from_counts(counts, pseudocounts if leaning is None else leaning).values
        require(_close(counted, values), f"{path}.counts", "do not give the probabilities")
    return TabularCPD(values, saved["origin"], written, counts, pseudocounts, saved.get("formula"), leaning)


# Noisy-MAX and noisy-OR

_CAUSE_KEYS = fields({"present": TEXTS, "effect": _TABLE_KEYS}, {})
_NOISY_MAX_KEYS = _keys({"order": TEXTS, "causes": by_name(_CAUSE_KEYS), "leak": _TABLE_KEYS}, {})


def _dump_noisy_max(cpd: NoisyMaxCPD, family: SavedFamily) -> Fields:
    def table(part: TabularCPD, *given: Variable) -> Fields:
        return {"origin": part.origin, **_dump_table(part, SavedFamily(family.variable, given))}

    causes = {
        parent.name: {"present": dump_states(parent, sorted(present)), "effect": table(link, parent)}
        for parent, link, present in zip(family.parents, cpd.links, cpd.present, strict=True)
    }
    return {"order": dump_states(family.variable, cpd.order), "causes": causes, "leak": table(cpd.leak)}


def _load_noisy_max(saved: Fields, family: SavedFamily, path: str) -> NoisyMaxCPD:
    variable, causes = family.variable, saved["causes"]
    order = load_states(saved["order"], variable, f"{path}.order")
    require(len(order) == len(variable.states), f"{path}.order", f"needs every state of {variable.name}")
    require(family.parents, path, "needs a parent")
    named = causes.keys() == {parent.name for parent in family.parents}
    require(named, f"{path}.causes", "needs an entry for each parent, and no other")
    links, present = [], []
    for parent in family.parents:
        cause, place = causes[parent.name], f"{path}.causes.{parent.name}"
        link = _load_table(cause["effect"], SavedFamily(variable, (parent,)), f"{place}.effect")
        acting = load_states(cause["present"], parent, f"{place}.present")
        idle_rows = np.delete(link.values, acting, axis=0)
        require(
            not idle_rows[:, order[1:]].any(), f"{place}.present", "leaves out a state that has an effect"
        )
        links.append(link)
        present.append(frozenset(acting))
    leak = _load_table(saved["leak"], SavedFamily(variable, ()), f"{path}.leak")
    return NoisyMaxCPD(tuple(links), leak, order, tuple(present), saved["origin"])


# Logical gates

_LOGICAL_KEYS = _keys({"event": RAW}, {})


def _dump_logical(cpd: LogicalCPD, family: SavedFamily) -> Fields:
    return {"event": dump_event(cpd.event, family.parents)}


def _load_logical(saved: Fields, family: SavedFamily, path: str) -> LogicalCPD:
    yes = family.variable.yes
    if yes is None:
        raise InvalidJson(path, "must be of a yes/no variable")
    event = load_event(saved["event"], family.parents, f"{path}.event")
    require(len(set(variables_in(event))) == len(family.parents), f"{path}.event", "must name every parent")
    return LogicalCPD(event, family.parent_sizes, yes, saved["origin"])


# Computed variables

_COMPUTED_KEYS = _keys({"formula": RAW}, {})


def _dump_computed(cpd: ComputedCPD, family: SavedFamily) -> Fields:
    return {"formula": dump_quantity(cpd.quantity, family.parents)}


def _load_computed(saved: Fields, family: SavedFamily, path: str) -> ComputedCPD:
    place, numbers = f"{path}.formula", numbers_of(family.variable) or ()
    quantity = load_quantity(saved["formula"], family.parents, place)
    require(isinstance(quantity, Compound | ValueOf), place, "must be arithmetic on the parents")
    require(len(variables_of(quantity)) == len(family.parents), place, "must name every parent")
    values = dry_run_chain(quantity).tabulate(quantity).values
    require(set(values) <= set(numbers), place, f"has a value that is no state of {family.variable.name}")
    return ComputedCPD(quantity, family.parent_sizes, numbers, saved["origin"])


# Normal densities

_GAUSSIAN_KEYS = _keys({"means": NUMBERS, "variances": NON_NEGATIVE}, {"borrowed": NON_NEGATIVE})


def _dump_gaussian(cpd: GaussianCPD, family: SavedFamily) -> Fields:
    borrowed = None if cpd.borrowed is None else cpd.borrowed.astype(float)
    return {"means": cpd.mean, "variances": cpd.variance, "borrowed": borrowed}


def _load_gaussian(saved: Fields, family: SavedFamily, path: str) -> GaussianCPD:
    require(not family.variable.whole, path, "cannot be of a variable that is whole")
    require(saved["variances"].all(), f"{path}.variances", "must all be more than 0")
    means, variances = family.array(saved, "means", path), family.array(saved, "variances", path)
    borrowed = family.optional_array(saved, "borrowed", path)
    return GaussianCPD(
        means, variances, saved["origin"], None if borrowed is None else np.asarray(borrowed > 0)
    )


# Poisson distributions

_POISSON_KEYS = _keys({"means": NON_NEGATIVE}, {})


def _dump_poisson(cpd: PoissonCPD, family: SavedFamily) -> Fields:
    return {"means": cpd.mean}


def _load_poisson(saved: Fields, family: SavedFamily, path: str) -> PoissonCPD:
    require(family.variable.whole, path, "must be of a variable that is whole")
    require((saved["means"] <= MOST_MEAN).all(), f"{path}.means", f"must be at most {MOST_MEAN:,}")
    return PoissonCPD(family.array(saved, "means", path), saved["origin"])


# Unknown rates

_BETA_KEYS = _keys({"a": NON_NEGATIVE, "b": NON_NEGATIVE}, {})
_AT_RATE_KEYS = _keys({"successes": NON_NEGATIVE}, {})


def _dump_beta(cpd: BetaCPD, family: SavedFamily) -> Fields:
    return {"a": cpd.a, "b": cpd.b}


def _load_beta(saved: Fields, family: SavedFamily, path: str) -> BetaCPD:
    for key in ("a", "b"):
        fits = ((saved[key] > 0) & (saved[key] <= MAX_BETA)).all()
        require(fits, f"{path}.{key}", f"must be above 0, and at most {MAX_BETA:,}")
    return BetaCPD(family.array(saved, "a", path), family.array(saved, "b", path), saved["origin"])


def _dump_at_rate(cpd: AtRateCPD, family: SavedFamily) -> Fields:
    return {"successes": np.array(cpd.successes)}


def _load_at_rate(saved: Fields, family: SavedFamily, path: str) -> AtRateCPD:
    require([parent.domain for parent in family.parents] == ["rate"], path, "must have one parent, a rate")
    each_once = sorted(saved["successes"]) == list(range(max(len(family.variable.states), 2)))
    require(
        each_once and family.variable.states[1:], f"{path}.successes", "needs each of 0, 1, … for one state"
    )
    return AtRateCPD(tuple(map(int, saved["successes"])), saved["origin"])


# Bags of words

_WORDS_KEYS = _keys({"words": TEXTS, "counts": NON_NEGATIVE, "smoothing": FRACTION}, {"texts": NON_NEGATIVE})


def _dump_words(cpd: BagOfWordsCPD, family: SavedFamily) -> Fields:
    return {
        "words": cpd.vocabulary,
        "counts": cpd.counts,
        "smoothing": cpd.pseudocounts,
        "texts": cpd.documents,
    }


def _load_words(saved: Fields, family: SavedFamily, path: str) -> BagOfWordsCPD:
    words = saved["words"]
    require(len(set(words)) == len(words), f"{path}.words", "repeats a word")
    counts = family.array(saved, "counts", path, len(words))
    documents = family.optional_array(saved, "texts", path)
    if documents is not None:
        possible = (counts <= documents[..., None] * (1 + 1e-9)).all()
        require(possible, f"{path}.counts", "has a word in more texts than there are")
    return BagOfWordsCPD(words, counts, documents, saved["smoothing"], saved["origin"])


# Decisions


def _load_decision(saved: Fields, family: SavedFamily, path: str) -> DecisionCPD:
    return DecisionCPD((*family.parent_sizes, len(family.variable.states)))


# By the word that the file has under "kind".
KINDS: dict[str, CPDCodec[Any]] = {
    "table": CPDCodec(TabularCPD, "discrete", _TABLE_KEYS, _dump_table, _load_table),
    "noisy_max": CPDCodec(NoisyMaxCPD, "discrete", _NOISY_MAX_KEYS, _dump_noisy_max, _load_noisy_max),
    "logical": CPDCodec(LogicalCPD, "discrete", _LOGICAL_KEYS, _dump_logical, _load_logical),
    "computed": CPDCodec(ComputedCPD, "discrete", _COMPUTED_KEYS, _dump_computed, _load_computed),
    "decision": CPDCodec(DecisionCPD, "discrete", _keys({}, {}), lambda cpd, family: {}, _load_decision),
    "gaussian": CPDCodec(GaussianCPD, "continuous", _GAUSSIAN_KEYS, _dump_gaussian, _load_gaussian),
    "poisson": CPDCodec(PoissonCPD, "continuous", _POISSON_KEYS, _dump_poisson, _load_poisson),
    "beta": CPDCodec(BetaCPD, "rate", _BETA_KEYS, _dump_beta, _load_beta),
    "at_rate": CPDCodec(AtRateCPD, "discrete", _AT_RATE_KEYS, _dump_at_rate, _load_at_rate),
    "words": CPDCodec(BagOfWordsCPD, "text", _WORDS_KEYS, _dump_words, _load_words),
}
_KIND_OF_TYPE = {codec.cpd_type: kind for kind, codec in KINDS.items()}


def dump_cpd(cpd: CPD, family: SavedFamily) -> Json:
    kind = _KIND_OF_TYPE[type(cpd)]
    codec = KINDS[kind]
    return {"kind": kind, **codec.keys.dump({"origin": cpd.origin, **codec.dump(cpd, family)})}


def load_cpd(value: Json, family: SavedFamily, path: str) -> CPD:
    require(isinstance(value, dict), path, "must be an object")
    require("kind" in value, f"{path}.kind", "is missing")
    has_states_above = all(parent.discrete for parent in family.parents)
    require(has_states_above or value["kind"] == "at_rate", path, "must have only discrete parents")
    fitting = [kind for kind, codec in KINDS.items() if codec.domain == family.variable.domain]
    codec: CPDCodec[CPD] = KINDS[one_of(*fitting).load(value["kind"], f"{path}.kind")]
    rest = {key: item for key, item in value.items() if key != "kind"}
    return codec.load(codec.keys.load(rest, path), family, path)
