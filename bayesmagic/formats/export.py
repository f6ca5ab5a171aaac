"""What the writers of other programs' formats share: which models fit, names, numbers and a layout."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_TEXT_BYTES, settings, size_text
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import FormatError, LimitError
from bayesmagic.formats import names
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.cpd.canonical import as_noisy_max
from bayesmagic.model.diagram import remembered, with_utility_nodes
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution

_SAMPLED_ROWS = 64


class FileText(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()  # what the user should be told


class RowLayout(NamedTuple):
    """What a format writes for each row of a table, besides its numbers."""

    margin: int = 0  # characters of indentation and punctuation
    labelled: bool = False  # it names the parents' states


class Export:
    """A network of discrete variables, with `names` and `states` as the format can hold them.

    Its utilities follow the variables, in those and in `graph`. There a decision has an arc from all that it
    remembers, since not every program assumes that.
    """

    def __init__(
        self,
        network: BayesianNetwork,
        title: str,
        name: re.Pattern[str],
        state: re.Pattern[str],
        rows: RowLayout,
        without_table: Container[int] = (),
    ) -> None:
        """`name` and `state` match what the format allows."""
        tabled = [v for v in network.discrete if v not in without_table and v not in network.decisions]
        check_full_tables(network, tabled, title, rows)
        self.title = title
        self.network = network
        known = remembered(network)
        parents = tuple(known.get(v, own) for v, own in enumerate(network.parents))
        self.graph = with_utility_nodes(replace(network, parents=parents)) if network.is_diagram else network
        self.names = names.fitted(self.graph.names, name, "v")
        self.states = [names.fitted(variable.states, state, "s") for variable in self.graph.variables]

    def table(self, v: int) -> Floats:
        """The probabilities of a chance variable, or the gains of a utility."""
        count = len(self.network.names)
        return self.network.table(v).values if v < count else self.network.utilities[v - count].gains

    def positions(self) -> list[tuple[int, int]]:
        """Each variable in the row below its parents, so that an editor does not pile them up."""
        depths = [0] * len(self.names)
        for v in self.graph.order:
            depths[v] = max((depths[parent] + 1 for parent in self.graph.parents[v]), default=0)
        filled: Counter[int] = Counter()
        spots = []
        for depth in depths:
            spots.append((20 + 140 * filled[depth], 20 + 100 * depth))
            filled[depth] += 1
        return spots

    def finish(self, lines: list[str], comment: str) -> FileText:
        """The file's text and the notes for the user. `comment` wraps one line as a comment."""
        changes = []
        for variable, name, states in zip(self.graph.variables, self.names, self.states, strict=True):
            lines += map(comment.format, names.comments(variable, name, states))
            if name != variable.name:
                changes.append(f"{name_text(variable.name)} as {name}")
            changes += [
                f"{name_text(variable.name)} = {state_text(original)} as {state}"
                for original, state in zip(variable.states, states, strict=True)
                if original != state
            ]
        notes = []
        if changes:
            notes.append(
                f"{self.title} cannot hold {counted(len(changes), 'name')}, so other programs will see "
                f"{listing(changes, 30, ' and ')}. Comments at the end of the file list them all, and "
                "loading it here restores them."
            )
        if any(utility.is_loss for utility in self.network.utilities):
            notes.append(f"{self.title} has no losses, so each is written as a negative utility.")
        extras = {
            "costs": bool(self.network.costs),
            "counts": self.network.learned is not None,
            "class": self.network.target is not None,
            "bin edges": any(variable.edges is not None for variable in self.network.variables),
        }
        if lost := [what for what, held in extras.items() if held]:
            notes.append(
                f"{self.title} does not keep the {listing(lost, last=' or ')}: .json keeps everything."
            )
        return FileText("\n".join(lines) + "\n", tuple(notes))


def discrete_network(model: CoreModel, title: str, diagrams: bool = True) -> BayesianNetwork:
    """The model, if it is what other programs' formats hold."""
    if isinstance(model, JointDistribution):
        cause = "a joint distribution, which has no arcs"
    elif isinstance(model, DynamicNetwork):
        cause = "a model over time, whose steps share their tables"
    elif model.bare:
        cause = "a bare graph, which has no tables"
    elif model.is_diagram and not diagrams:
        cause = "decisions or utilities"
    elif leaf := next((variable for variable in model.variables if not variable.discrete), None):
        cause = f"the {leaf.adjective.replace('gaussian', 'Gaussian')} variable {leaf.name}"
    else:
        return model
    has_text = any(variable.domain == "text" for variable in model.variables)
    endings = ".json" if has_text else ".json or .bayes"
    raise FormatError(f"{title} cannot hold {cause}", hint=f"save it as {endings}")


def stored_numbers(cpd: DiscreteCPD) -> int:
    """How many probabilities it holds, which for a noisy-MAX or a gate is far fewer than its table's."""
    return sum(table.values.size for table in cpd.parameters)


def check_numbers(count: int) -> None:
    """Refuse, before any text is made, what could never be loaded again: a number takes two bytes."""
    if 2 * count > MAX_TEXT_BYTES:
        raise LimitError(
            f"this model has {count:,} numbers, and its text would pass {size_text(MAX_TEXT_BYTES)}",
            hint="give its variables fewer parents or states",
        )


def check_full_tables(
    network: BayesianNetwork, variables: Sequence[int], title: str, rows: RowLayout
) -> None:
    """Refuse at once if the full tables of these variables would not fit in a file, or in memory."""
    stored = {v: stored_numbers(network.table(v)) for v in variables}
    check_numbers(sum(stored.values()))
    expanded = [v for v in variables if stored[v] < network.table(v).entries]
    lengths = {v: _text_length(network, v, rows) for v in expanded}

    def refusal(v: int, cause: str) -> LimitError:
        name, parents = name_text(network.names[v]), counted(len(network.parents[v]), "parent")
        endings = listing(_endings_without_table(network, v), last=" or ")
        return LimitError(
            f"{title} needs a full table for {name}, which has {parents}, and {cause}",
            hint=f"save it as {endings}, where {name} needs no table",
        )

    if sum(lengths.values()) > MAX_TEXT_BYTES:
        longest = max(lengths, key=lengths.__getitem__)
        raise refusal(longest, f"the text would pass {size_text(MAX_TEXT_BYTES)}")
    for v in expanded:
        try:
            network.table(v).values  # noqa: B018 (built here, where a refusal can say what else to do)
        except LimitError:
            raise refusal(v, f"that is past the memory limit of {size_text(settings.memory_limit)}") from None


def _text_length(network: BayesianNetwork, v: int, rows: RowLayout) -> int:
    """Roughly how many characters the variable's full table takes, to judge by a few rows."""
    cpd, rng = network.table(v), np.random.default_rng(0)
    states = [rng.integers(size, size=_SAMPLED_ROWS) for size in cpd.shape[:-1]]
    length = sum(len(row) + 1 + rows.margin for row in row_texts(cpd.probabilities(states), " "))
    if rows.labelled:
        for parent, codes in zip(network.parents[v], states, strict=True):
            length += sum(len(network.variables[parent].states[code]) + 2 for code in codes)
    return length * math.prod(cpd.shape[:-1]) // _SAMPLED_ROWS


def _endings_without_table(network: BayesianNetwork, v: int) -> list[str]:
    holds = {
        ".json": True,
        ".bayes": network.definition(v) is not None,
        ".xdsl": as_noisy_max(network.table(v)) is not None,
    }
    return [suffix for suffix, held in holds.items() if held]


def row_texts(values: Floats, separator: str) -> list[str]:
    """Each row of a table, with the digits that read back as the same floats."""
    return [separator.join(map(repr, row)) for row in values.reshape(-1, values.shape[-1]).tolist()]
