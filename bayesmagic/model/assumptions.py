"""What an answer takes for granted of variables that nothing links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from bayesmagic.common.names import name_text, shared_stem, state_text
from bayesmagic.common.wording import listing
from bayesmagic.errors import ModelError, Span
from bayesmagic.model import graph
from bayesmagic.model.cpd.canonical import LogicalCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel


def check_exclusivity_known(model: CoreModel, variables: Iterable[int], with_any_other: bool = False) -> None:
    """Refuses a question whose answer depends on whether Urn1 and Urn2 are two variables, or states of one.

    It does if two such events are among the `variables` and their ancestors, or one is and the question
    goes on to ask about any other variable.
    """
    if not isinstance(model, BayesianNetwork):
        return
    met = Counter(model.variables[v].maybe_exclusive for v in graph.reachable(model.parents, variables))
    for events, count in met.items():
        if events and (count > 1 or with_any_other):
            raise exclusivity_error(model, events)


def exclusivity_error(model: CoreModel, events: Sequence[str], span: Span | None = None) -> ModelError:
    name = shared_stem(events) or "Case"
    if model.spellings.get(name) is not None:
        name = "/".join(events)
    one = f"{name_text(name)}: {', '.join(map(state_text, events))}"
    separate = f"{', '.join(map(name_text, events))}: yes, no"
    return ModelError(
        f"{listing(events, last=' and ')} have probabilities that make 1, so they could be the states of "
        "one variable, or independent events",
        span,
        f"if just one can happen, add the line `{one}`; if they are independent, add the line `{separate}`",
    )


def unlinked_among(network: BayesianNetwork, variables: Iterable[int]) -> list[list[int]]:
    """The variables, in groups between which no path of arcs runs.

    A logical variable stands for its inputs and links nothing, as `E = A or B` only names an event.
    """
    is_logical = [isinstance(cpd, LogicalCPD | ComputedCPD) for cpd in network.cpds]
    inputs = [parents if is_logical[v] else () for v, parents in enumerate(network.parents)]
    left = {v for v in graph.reachable(inputs, variables) if not is_logical[v]}
    if len(left) < 2:
        return [list(left)]
    # Its inputs are linked all the same if a table is given it.
    in_tables = graph.reachable(network.parents, [v for v, logical in enumerate(is_logical) if not logical])
    links = [
        [u for u in (*network.parents[v], *network.children[v]) if u in in_tables]
        for v in range(len(is_logical))
    ]
    groups = []
    for v in sorted(left):
        if v in left:
            groups.append(sorted(graph.reachable(links, [v]) & left))
            left.difference_update(groups[-1])
    return groups
