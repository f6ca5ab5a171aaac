"""GeNIe's temporal plate, as the nodes of a dynamic network's template. Its slices are steps 0, 1, 2, ….

A plate node's own table is for slice 0. `<dynamic>` has one more for each order k of its temporal arcs, which
holds from slice k on. That table's parents are the ordinary ones, and then the temporal ones by rising order.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.common.subscripts import at_lag, at_step, subscripted
from bayesmagic.errors import FormatError, ModelError
from bayesmagic.formats.builder import NetworkBuilder
from bayesmagic.formats.xml import Element
from bayesmagic.model.dynamic import DynamicNetwork, check_template
from bayesmagic.model.network import BayesianNetwork

_STATES = ("state", "intervals", "pointvalues")
_MOST_ORDER = 100


class Plate:
    """`nodes` is what the file would hold, had it a node for each table of the template."""

    def __init__(
        self, builder: NetworkBuilder, nodes: Sequence[Element], temporal: Sequence[Element]
    ) -> None:
        self._builder = builder
        self._named = {node.id: node for node in nodes}
        self._later: dict[str, dict[int, Element]] = {name: {} for name in self._named}
        for table in temporal:
            self._add_temporal(table)
        self.nodes: list[Element] = []
        self._parents: dict[str, Element] = {}  # each subscripted parent, and the node that it is a step of
        for node in nodes:
            self._add_tables(node)
        with_tables = {node.id for node in self.nodes}
        self.stand_ins = {name: node for name, node in self._parents.items() if name not in with_tables}
        self.nodes += [_renamed(node, name, node.all(*_STATES)) for name, node in self.stand_ins.items()]

    def _kind(self, name: str) -> str:
        return self._named[name].attributes.get("dynamic", "normal") if name in self._named else "normal"

    def _parents_in(self, table: Element) -> list[str]:
        parents = table.optional(self._builder.document, "parents")
        return parents.content(self._builder.document).split() if parents else []

    def _add_temporal(self, table: Element) -> None:
        name, order = table.id, table.attributes.get("order", "")
        for member in (name, *self._parents_in(table)):
            if self._kind(member) != "plate":
                raise self._builder.error(
                    f"{member} has a temporal arc, and is not on the plate", table.place
                )
        if order not in map(str, range(1, _MOST_ORDER + 1)) or int(order) in self._later[name]:
            message = f"each temporal table of {name} needs an order of its own, from 1 to {_MOST_ORDER}"
            raise self._builder.error(message, table.place)
        self._later[name][int(order)] = table

    def _add_tables(self, node: Element) -> None:
        name = node.id
        kind, own, later = self._kind(name), self._parents_in(node), self._later[name]
        if node.tag in ("decision", "utility", "mau"):
            message = f"{name} is a {node.tag} node, and a model over time has no decisions or utilities"
            raise self._builder.error(message, node.place)
        if kind not in ("normal", "anchor", "plate"):
            hint = "a model over time has no last step: in GeNIe, move it onto the plate"
            raise self._builder.error(f"{name} is a {kind} node, which cannot be read", node.place, hint)
        if kind != "plate":
            self.nodes.append(node)
            return
        if subscripted(at_step(name, 0)) is None:
            raise self._builder.error(f"{name} cannot be the name of a temporal node", node.place)
        lasting = [parent for parent in own if self._kind(parent) != "anchor"]
        if lasting != own and 1 not in later:
            raise self._builder.error(
                f"{name} has an initial condition, and no table for later slices", node.place
            )
        last = max(later, default=0)
        for step in range(last + 1):
            orders = sorted(order for order in later if order <= step)
            table = later[orders[-1]] if orders else node
            lagged = [(parent, 0) for parent in (lasting if step else own)]
            lagged += [(parent, order) for order in orders for parent in self._parents_in(later[order])]
            at = None if step == last else step
            parents = Element(
                "parents", {}, table.place, pieces=[" ".join(self._name(*one, at) for one in lagged)]
            )
            rest = [child for child in table.children if child.tag not in (*_STATES, "parents")]
            self.nodes.append(_renamed(table, self._name(name, 0, at), [*node.all(*_STATES), parents, *rest]))

    def _name(self, name: str, lag: int, step: int | None) -> str:
        if self._kind(name) != "plate":
            return name
        spelled = at_lag(name, lag) if step is None else at_step(name, step - lag)
        self._parents[spelled] = self._named[name]
        return spelled

    def network(self, template: BayesianNetwork) -> DynamicNetwork:
        network = DynamicNetwork(
            variables=template.variables,
            parents=template.parents,
            cpds=template.cpds,
            notes=template.notes,
            stand_ins=frozenset(map(template.index, self.stand_ins)),
        )
        places = {node.id: self._builder.document.span(node.place) for node in self.nodes}
        try:
            check_template(network, places)
        except ModelError as error:
            raise FormatError(error.message, error.span) from None
        return network


def _renamed(node: Element, name: str, children: list[Element]) -> Element:
    return replace(node, attributes={"id": name}, children=children)
