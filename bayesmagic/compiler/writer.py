"""A model as the cell text that rebuilds its probabilities, and saving in any format."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from bayesmagic.common.files import PathLike, ending, write_text
from bayesmagic.common.names import name_text, quoted, spell, state_text, without_zero_decimals
from bayesmagic.common.numbers import exact
from bayesmagic.common.subscripts import subscripted
from bayesmagic.common.wording import listing, width
from bayesmagic.errors import FormatError, Unidentified
from bayesmagic.formats import write_model
from bayesmagic.formats.export import RowLayout, check_full_tables, check_numbers
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.cpd.rates import BetaCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.model.utilities import GUESS, Utility
from bayesmagic.model.variables import Variable

_NAMED_ROW = 4  # with more states than this, a row is easier to read as numbers alone
_WIDEST_LABEL = 60
_LARGEST_DENOMINATOR = 10**12
_RANGE = re.compile(r"[+-]?\d+\.\.\.?(?:[+-]?\d+|\$\w+)")
_MISREAD = re.compile(r"(?:noisy[-_]?or|[.…]+)\Z|>>>", re.I)  # as a keyword, a gap or IPython's prompt
_OPENERS = frozenset({"data", "update"})  # these open a table, even before a list of states
_EFFECTS_UNCHECKED = (
    "This file gives every arc and table as written, so it will answer a do(…) that the data does not "
    "settle: .json and .bayes keep that guard."
)


def save_model(model: CoreModel, path: PathLike) -> tuple[str, ...]:
    """Write the model in the format that the ending picks. Returns what the user should be told."""
    if ending(path) != ".json":
        _refuse_tuned(model, "this kind of file")
    notes = _write_cell(model, path) if ending(path) == ".bayes" else write_model(model, path)
    if ending(path) not in (".json", ".bayes") and effects_need_identification(model):
        notes += (_EFFECTS_UNCHECKED,)
    return notes


def _refuse_tuned(model: CoreModel, form: str) -> None:
    if isinstance(model, TunedClassifier):
        raise FormatError(
            f"{form} holds only tables, and a tuned model's answers come from its weights",
            hint="save it as .json; or, for the tables alone, learn it without `tune`",
        )


def effects_need_identification(model: CoreModel) -> bool:
    """Whether the model was learned so that its tables alone may give a wrong answer to some do(…)."""
    if isinstance(model, DynamicNetwork):
        return model.hidden_process is not None
    if isinstance(model, BayesianNetwork) and model.associational:
        return True
    if not isinstance(model, BayesianNetwork) or model.bare or not (model.learned or model.undirected):
        return False
    return Engine(model).guards(Evidence(do=dict.fromkeys(model.discrete, 0)))


def _guard_lines(model: BayesianNetwork) -> list[str]:
    """The `forbid do(…)` that keeps a learned model's text from answering what the model would not."""
    if not effects_need_identification(model):
        return []
    if isinstance(model, DynamicNetwork):
        names = sorted(model.processes.names, key=lambda name: name != model.hidden_process)
    else:
        engine = Engine(model)
        unsettled = (v for v in model.discrete if v in model.associational or not _tables_settle(engine, v))
        names = [model.names[v] for v in unsettled]
    why = "# The data does not settle these effects by the tables alone. To trust the tables, remove this:"
    return [why, f"forbid do({', '.join(map(_name, names))})"] if names else []


def _tables_settle(engine: Engine, v: int) -> bool:
    """Whether the tables give the effect of setting v on all that the data shows."""
    model = engine.model
    assert isinstance(model, BayesianNetwork)
    shown = set(range(len(model.variables))) - model.hidden - {v}
    has_unreached = any(isinstance(cpd, TabularCPD) and cpd.unreached.any() for cpd in model.cpds)
    states = range(model.sizes[v] if has_unreached else 1)  # only then does the state matter
    try:
        return all(engine.identified(shown, Evidence(do={v: state})).model is model for state in states)
    except Unidentified:
        return False


def _write_cell(model: CoreModel, path: PathLike) -> tuple[str, ...]:
    write_text(path, source_of(model), reloadable=True)
    notes = ["A .bayes file does not keep the counts: .json keeps everything."] if model.learned else []
    if uncut := [variable.name for variable in model.variables if variable.edges == ()]:
        notes.append(f"A number with one bin is written as the plain state `any`: {listing(uncut)}.")
    return tuple(notes)


def source_of(model: CoreModel) -> str:
    _refuse_tuned(model, "cell text")
    declarations = [
        _declaration(variable)
        for variable in (model.processes if isinstance(model, DynamicNetwork) else model).variables
        if not variable.whole and variable.domain != "rate"
    ]
    if isinstance(model, JointDistribution):
        parts = [declarations, [fact.text(model.variables) for fact in model.facts] or _joint(model)]
    elif model.bare:
        arcs = zip(model.names, model.parents, strict=True)
        parts = [declarations, [f"{_names(model, tails)} -> {_name(head)}" for head, tails in arcs if tails]]
    else:
        if model.target is not None:
            declarations.append(f"class {_name(model.names[model.target])}")
        tabulated = [v for v in model.discrete if v not in model.decisions and model.definition(v) is None]
        check_full_tables(model, tabulated, "cell text", RowLayout(12, labelled=True))
        nodes = model.tables.values() if isinstance(model, DynamicNetwork) else range(len(model.variables))
        parts = [declarations, *(cpd_lines(model, v) for v in nodes), _guard_lines(model)]
    if isinstance(model, DynamicNetwork) and model.sequence:
        parts.append([f"sequence {_name(model.sequence)}"])
    if isinstance(model, BayesianNetwork):
        parts.append([f"hidden {_name(model.names[v])}" for v in sorted(model.unmeasured)])
        parts.append([f"decision {_name(model.names[d])}" for d in model.decisions])
        parts += [_utility_lines(model, utility) for utility in model.utilities]
        parts.append(_cost_lines(model))
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _name(name: str) -> str:
    return quoted(name) if name.lower() in _OPENERS else name_text(name)


def _names(model: CoreModel, variables: Iterable[int]) -> str:
    return ", ".join(_name(model.names[v]) for v in variables)


def _states(variable: Variable) -> list[str]:
    def needs_quotes(state: str) -> bool:
        whole = without_zero_decimals(state)
        return bool(_MISREAD.match(state)) or (whole != state and whole in variable.spellings.exact)

    return [quoted(state) if needs_quotes(state) else state_text(state) for state in variable.states]


def _declaration(variable: Variable) -> str:
    # In quotes, a name that ends in [t] makes no model over time.
    name = quoted(variable.name) if subscripted(variable.name) else _name(variable.name)
    if variable.domain == "text":
        raise FormatError(
            f"{name} is a text variable, whose words cannot be written as tables", hint="save it as .json"
        )
    if variable.domain == "continuous":
        return f"gaussian {name}"
    if variable.edges and variable == Variable.binned(variable.name, variable.edges):
        return f"bins {name} at {', '.join(map(spell, variable.edges))}"
    states = ", ".join(_states(variable))
    return f"{name}: {quoted(states) if _RANGE.fullmatch(states) else states}"


def cpd_lines(network: BayesianNetwork, v: int) -> list[str]:
    """The lines of a cell that give one variable's whole CPD."""
    if v in network.decisions:
        known = _names(network, network.parents[v])
        return [f"{known} -> {_name(network.names[v])}"] if known else []
    if definition := network.definition(v):
        return [definition]
    cpd, variable, parents = network.cpds[v], network.variables[v], network.parents[v]
    states, header = _states(variable), []
    head = (
        f"P({_name(variable.name)} | {_names(network, parents)})" if parents else f"P({_name(variable.name)})"
    )
    if not variable.discrete:
        rows = _LEAF_ROWS[type(cpd)](cpd)
    elif len(states) <= _NAMED_ROW or not parents:
        entries = _entries(TabularCPD.of(network.table(v)))
        rows = [", ".join(map(" ".join, zip(states, row, strict=True))) for row in entries]
    else:
        rows = [", ".join(row) for row in _entries(TabularCPD.of(network.table(v)))]
        header = [f"    # {', '.join(states)}"]
    if not parents:
        return [f"{head} = {rows[0]}"]
    labels = itertools.product(*(_states(network.variables[parent]) for parent in parents))
    return [f"{head}:", *header, *_block(labels, rows)]


def _utility_lines(network: BayesianNetwork, utility: Utility) -> list[str]:
    labels = itertools.product(*(_states(network.variables[parent]) for parent in utility.parents))
    rows = map(spell, utility.values.ravel().tolist())
    return [f"{utility.head(_names(network, utility.parents))}:", *_block(labels, rows)]


def _cost_lines(network: BayesianNetwork) -> list[str]:
    if not network.costs or network.target is None:
        return []
    variable = network.variables[network.target]
    typed = dict(zip(variable.states, _states(variable), strict=True))
    costs = {pair: cost for pair, cost in network.costs.items() if typed.keys() >= set(pair)}
    return [
        f"loss({GUESS} = {typed[guess]}, {_name(variable.name)} = {typed[truth]}) = {spell(cost)}"
        for (guess, truth), cost in costs.items()
    ]


def _block(labels: Iterable[Sequence[str]], rows: Iterable[str]) -> list[str]:
    texts = [", ".join(label) + ":" for label in labels]
    widest = min(max(map(width, texts)), _WIDEST_LABEL)
    return [f"    {text}{' ' * (widest - width(text))} {row}" for text, row in zip(texts, rows, strict=True)]


def _normal_rows(cpd: GaussianCPD) -> list[str]:
    """By standard deviation where six digits give it exactly, and else by variance."""
    rows = []
    for mean, variance in zip(cpd.mean.ravel().tolist(), cpd.variance.ravel().tolist(), strict=True):
        deviation = float(f"{math.sqrt(variance):.6g}")
        is_exact = math.isclose(deviation * deviation, variance, rel_tol=1e-15)
        spread = spell(deviation) if is_exact else f"variance {spell(variance)}"
        rows.append(f"normal({spell(mean)}, {spread})")
    return rows


def _poisson_rows(cpd: PoissonCPD) -> list[str]:
    return [f"poisson({spell(mean)})" for mean in cpd.mean.ravel().tolist()]


# For each kind of CPD whose variable has no states, the text of its rows.
_LEAF_ROWS: dict[type[CPD], Callable[[Any], list[str]]] = {
    BetaCPD: lambda cpd: [cpd.row_text(row) for row in np.ndindex(cpd.a.shape)],
    PoissonCPD: _poisson_rows,
    GaussianCPD: _normal_rows,
}


def _entries(table: TabularCPD) -> Iterator[list[str]]:
    """Each row's numbers: as they were written or counted where that is short, and else to 15 digits."""
    size = table.values.shape[-1]
    if table.written is not None:
        yield from ([_fraction(entry) for entry in row] for row in table.written.reshape(-1, size))
        return
    counts = None
    if table.origin == "counted" and table.counts is not None:
        counts = (table.counts + table.dirichlet_prior).reshape(-1, size)
    for i, row in enumerate(table.values.reshape(-1, size).tolist()):
        as_counted = None if counts is None else _as_counted(counts[i].tolist())
        yield as_counted or [f"{entry:.15g}" for entry in row]


def _as_counted(counts: list[float]) -> list[str] | None:
    """6/9, not 2/3."""
    total = sum(counts)
    if 0 < total < _LARGEST_DENOMINATOR and all(count.is_integer() for count in counts):
        return [f"{count:.0f}/{total:.0f}" for count in counts]
    return None


def _fraction(number: Fraction) -> str:
    decimal = f"{float(number):.15g}"
    return (
        decimal
        if number.denominator > _LARGEST_DENOMINATOR or exact(float(decimal)) == number
        else str(number)
    )


def _joint(joint: JointDistribution) -> list[str]:
    states = [_states(variable) for variable in joint.variables]
    codes, weights = joint.codes, joint.weights
    # Smoothing gives every combination a weight, and the one row of a single variable must be whole.
    if joint.pseudocounts or len(states) == 1:
        check_numbers(math.prod(joint.sizes) * (len(states) + 2) * 2)
        full = np.full(joint.sizes, float(joint.pseudocounts))
        np.add.at(full, tuple(codes), weights)
        codes, weights = np.indices(joint.sizes).reshape(len(states), -1), full.ravel()
    if joint.written is not None and weights is joint.weights:
        total = sum(joint.written)
        entries = [_fraction(weight / total) for weight in joint.written]
    else:
        entries = _as_counted(weights.tolist()) or [f"{p:.15g}" for p in (weights / weights.sum()).tolist()]
    labels = ([own[code] for own, code in zip(states, row, strict=True)] for row in codes.T.tolist())
    return [f"P({_names(joint, range(len(states)))}):", *_block(labels, entries)]
