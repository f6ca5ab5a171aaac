"""What the writers of other programs' formats share: which models fit, names, numbers and a layout."""

from __future__ import annotations

import re
from collections import Counter

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_TEXT_BYTES, size_text
from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import FormatError, LimitError
from bayesmagic.formats import names
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution


class Export:
    """A network of discrete tables, with `names` and `states` as the format can hold them."""

    def __init__(self, model: CoreModel, title: str, name: re.Pattern[str], state: re.Pattern[str]) -> None:
        self.title = title
        self.network = _discrete(model, title)
        check_numbers(sum(self.network.table(v).values.size for v in range(len(model.variables))))
        self.names = names.fitted(model.names, name, "v")
        self.states = [names.fitted(variable.states, state, "s") for variable in model.variables]

    def positions(self) -> list[tuple[int, int]]:
        """Each variable in the row below its parents, so that an editor does not pile them up."""
        depths = [0] * len(self.names)
        for v in self.network.order:
            depths[v] = max((depths[parent] + 1 for parent in self.network.parents[v]), default=0)
        filled: Counter[int] = Counter()
        spots = []
        for depth in depths:
            spots.append((20 + 140 * filled[depth], 20 + 100 * depth))
            filled[depth] += 1
        return spots

    def finish(self, lines: list[str], comment: str) -> tuple[str, list[str]]:
        """The file's text and the notes for the user. `comment` wraps one line as a comment."""
        changes = []
        for variable, name, states in zip(self.network.variables, self.names, self.states, strict=True):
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
        extras = {
            "counts": self.network.learned is not None,
            "class": self.network.target is not None,
            "bin edges": any(variable.edges is not None for variable in self.network.variables),
        }
        if lost := [what for what, held in extras.items() if held]:
            notes.append(
                f"{self.title} does not keep the {listing(lost, last=' or ')}: .json keeps everything."
            )
        return "\n".join(lines) + "\n", notes


def _discrete(model: CoreModel, title: str) -> BayesianNetwork:
    if isinstance(model, JointDistribution):
        cause = "a joint distribution, which has no arcs"
    elif model.bare:
        cause = "a bare graph, which has no tables"
    elif leaf := next((variable for variable in model.variables if not variable.discrete), None):
        cause = f"the {leaf.adjective.replace('gaussian', 'Gaussian')} variable {leaf.name}"
    else:
        return model
    wordy = any(variable.domain == "text" for variable in model.variables)
    raise FormatError(f"{title} cannot hold {cause}", hint=f"save it as .json{'' if wordy else ' or .bayes'}")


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


def row_texts(values: Floats, separator: str) -> list[str]:
    """Each row of a table, with the digits that read back as the same floats."""
    return [separator.join(map(repr, row)) for row in values.reshape(-1, values.shape[-1]).tolist()]
