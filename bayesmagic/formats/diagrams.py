"""The decision and utility nodes of a file, on top of its chance variables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.wording import counted, listing
from bayesmagic.formats.builder import NetworkBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.names import restored
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.diagram import decision_order, remembered
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.utilities import LARGEST_UTILITY, Utility
from bayesmagic.model.variables import Variable


class DiagramBuilder(NetworkBuilder):
    """Declare the decisions and utilities too. Then give each its parents, and each utility its table."""

    def __init__(self, document: Document, any_weights: bool = False) -> None:
        super().__init__(document, any_weights)
        self.decisions: dict[str, int] = {}  # where each is declared
        self.utilities: dict[str, int] = {}
        self._tables: dict[str, Utility] = {}

    def declare_decision(self, name: str, states: Sequence[str], place: int) -> None:
        self.declare(name, states, place)
        self.decisions[name] = place

    def declare_utility(self, name: str, place: int) -> None:
        if not name.strip() or name in self.utilities:
            raise self.error(
                f"{name} is declared twice" if name.strip() else "this utility has no name", place
            )
        self.utilities[name] = place

    def _index(self, name: str, place: int) -> int:
        if name in self.utilities:
            raise self.error(f"{name} is a utility, so it cannot also be a variable or a parent", place)
        return super()._index(name, place)

    def put_decision(self, name: str, known: Sequence[str], place: int, has_table: bool = False) -> None:
        self.family(name, known, place, full_table=False)
        if has_table:
            self.notes.append(
                f"{name} is a decision, so its saved table is not used: `decide` finds its policy."
            )

    def put_utility(self, name: str, parent_names: Sequence[str], numbers: Floats, place: int) -> None:
        """The first parent changes slowest."""
        if name in self._tables:
            raise self.error(f"{name} has two tables", place)
        parents = tuple(self._index(parent, place) for parent in parent_names)
        if len(set(parents)) < len(parents):
            raise self.error(f"{name} has a parent twice", place)
        shape = [len(self.variables[p].states) for p in parents]
        if len(numbers) != math.prod(shape):
            found = counted(len(numbers), "number")
            raise self.error(f"the table of {name} has {found}, and needs {math.prod(shape):,}", place)
        if not (np.abs(numbers) <= LARGEST_UTILITY).all():
            raise self.error(f"the table of {name} holds something that is not a finite number", place)
        values = numbers.reshape(shape)
        if not parents and self.variables:  # a constant, which a cell can write only as a table
            parents, values = (0,), np.full(len(self.variables[0].states), values)
        self._tables[name] = Utility(parents, values, name)

    def network(self) -> BayesianNetwork:
        declared = [self._index(name, place) for name, place in self.decisions.items()]
        has_tables = self._cpds or len(declared) == len(self.variables)
        for d, (name, place) in zip(declared, self.decisions.items(), strict=True):
            if d not in self._families:
                self.put_decision(name, (), place)
            if has_tables:
                self.put_cpd(self._families[d], DecisionCPD(self._families[d].shape))
        network = super().network()
        if not (declared or self.utilities):
            return network
        for name, place in self.utilities.items():
            if name not in self._tables or self.declares(name):
                cause = "is declared twice" if self.declares(name) else "is a utility with no table"
                raise self.error(f"{name} {cause}", place)
        names = restored([Variable(name) for name in self.utilities], self.document.text)
        utilities = (
            replace(self._tables[old], name=new.name) for old, new in zip(self.utilities, names, strict=True)
        )
        diagram = replace(
            network, decisions=decision_order(network.parents, declared), utilities=tuple(utilities)
        )
        if all(set(known) == set(diagram.parents[d]) for d, known in remembered(diagram).items()):
            return diagram
        order = listing([diagram.names[d] for d in diagram.decisions], last=" and then ")
        note = f"The decisions are {order}. Each remembers all that the earlier ones knew and chose."
        return replace(diagram, notes=(*diagram.notes, note))
