"""A model as the cell text that rebuilds its probabilities, and saving in any format."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from bayesmagic.common.files import PathLike, ending, write_text
from bayesmagic.common.names import name_text, quoted, spell, state_text
from bayesmagic.common.numbers import exact
from bayesmagic.common.wording import listing, width
from bayesmagic.errors import FormatError
from bayesmagic.formats import write_model
from bayesmagic.formats.export import RowLayout, check_full_tables, check_numbers
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.variables import Variable

_NAMED_ROW = 4  # with more states than this, a row is easier to read as numbers alone
_WIDEST_LABEL = 60
_LARGEST_DENOMINATOR = 10**12
_RANGE = re.compile(r"[+-]?\d+\.\.\.?(?:[+-]?\d+|\$\w+)")
_MISREAD = re.compile(r"(?:noisy[-_]?or|[.…]+)\Z|>>>", re.I)  # as a keyword, a gap or IPython's prompt
_OPENERS = frozenset({"data", "update"})  # these open a table, even before a list of states


def save_model(model: CoreModel, path: PathLike) -> tuple[str, ...]:
    """Write the model in the format that the ending picks. Returns what the user should be told."""
    if ending(path) != ".bayes":
        return write_model(model, path)
    write_text(path, source_of(model), reloadable=True)
    notes = ["A .bayes file does not keep the counts: .json keeps everything."] if model.learned else []
    if uncut := [variable.name for variable in model.variables if variable.edges == ()]:
        notes.append(f"A number with one bin is written as the plain state `any`: {listing(uncut)}.")
    return tuple(notes)


def source_of(model: CoreModel) -> str:
    declarations = [_declaration(variable) for variable in model.variables]
    if isinstance(model, JointDistribution):
        parts = [declarations, _joint(model)]
    elif model.bare:
        arcs = zip(model.names, model.parents, strict=True)
        parts = [declarations, [f"{_names(model, tails)} -> {_name(head)}" for head, tails in arcs if tails]]
    else:
        if model.target is not None:
            declarations.append(f"class {_name(model.names[model.target])}")
        tabulated = [v for v in model.discrete if model.definition(v) is None]
        check_full_tables(model, tabulated, "cell text", RowLayout(12, labelled=True))
        parts = [declarations, *(cpd_lines(model, v) for v in range(len(model.variables)))]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _name(name: str) -> str:
    return quoted(name) if name.lower() in _OPENERS else name_text(name)


def _names(model: CoreModel, variables: Iterable[int]) -> str:
    return ", ".join(_name(model.names[v]) for v in variables)


def _states(variable: Variable) -> list[str]:
    return [quoted(state) if _MISREAD.match(state) else state_text(state) for state in variable.states]


def _declaration(variable: Variable) -> str:
    name = _name(variable.name)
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
    table, parents = network.cpds[v], network.parents[v]
    states = _states(network.variables[v])
    head = f"P({_names(network, [v])}{' | ' if parents else ''}{_names(network, parents)})"
    header = []
    if isinstance(table, GaussianCPD):
        pairs = zip(table.mean.ravel().tolist(), table.variance.ravel().tolist(), strict=True)
        rows = [_normal(mean, variance) for mean, variance in pairs]
    elif formula := network.definition(v):
        return [formula]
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


def _block(labels: Iterable[Sequence[str]], rows: Iterable[str]) -> list[str]:
    texts = [", ".join(label) + ":" for label in labels]
    widest = min(max(map(width, texts)), _WIDEST_LABEL)
    return [f"    {text}{' ' * (widest - width(text))} {row}" for text, row in zip(texts, rows, strict=True)]


def _normal(mean: float, variance: float) -> str:
    deviation = float(f"{math.sqrt(variance):.6g}")
    short = math.isclose(deviation * deviation, variance, rel_tol=1e-15)
    return f"normal({spell(mean)}, {spell(deviation) if short else f'variance {spell(variance)}'})"


def _entries(table: TabularCPD) -> Iterator[list[str]]:
    """Each row's numbers: as they were written or counted where that is short, and else to 15 digits."""
    size = table.values.shape[-1]
    if table.written is not None:
        yield from ([_fraction(entry) for entry in row] for row in table.written.reshape(-1, size))
        return
    counts = None
    if table.origin == "counted" and table.counts is not None:
        counts = table.counts.reshape(-1, size) + np.array(table.pseudocounts, dtype=float)
    for i, row in enumerate(table.values.reshape(-1, size).tolist()):
        yield (counts is not None and _as_counted(counts[i].tolist())) or [f"{entry:.15g}" for entry in row]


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
    if (
        joint.pseudocounts or len(states) == 1
    ):  # smoothing gives every combination a weight, so all are listed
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
