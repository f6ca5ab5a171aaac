"""Hidden variables whose tables the data cannot settle, even with no intervention."""

from __future__ import annotations

import math
from collections.abc import Iterable

from bayesmagic.common.names import name_text
from bayesmagic.errors import Unidentified
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel


def has_too_few_effects(network: BayesianNetwork, v: int) -> bool:
    """Whether a hidden variable is not identifiable, by counting parameters.

    That is so if its table and its children's have more free parameters than the children's joint has.
    """
    children, sizes = network.children[v], network.sizes
    # Over time, the readings of the neighbouring steps tell of a hidden variable too.
    if isinstance(network, DynamicNetwork) or not all(network.variables[u].discrete for u in (v, *children)):
        return False
    others = {parent for u in (v, *children) for parent in network.parents[u]} - {v, *children}
    tables = (network.table(u) for u in (v, *children) if network.cpds[u].origin != "written")
    free = sum(table.entries - table.entries // table.shape[-1] for table in tables)
    return free > (math.prod(sizes[child] for child in children) - 1) * math.prod(sizes[u] for u in others)


def check_identifiable(model: CoreModel, variables: Iterable[int]) -> None:
    """Refuses a question that names a hidden variable, if its answer is that of EM's random start.

    A start that was written, or a number of steps, shows that the question is about EM itself.
    """
    learned = model.learned
    if not (isinstance(model, BayesianNetwork) and learned and model.hidden):
        return
    if learned.spec.start or learned.spec.steps or not (named := set(variables)) & model.hidden:
        return
    fitted = {v for v in reachable(model.parents, named) if model.cpds[v].origin == "fitted"}
    for v in sorted(named & model.hidden):
        if fitted.intersection([v, *model.children[v]]) and has_too_few_effects(model, v):
            name = name_text(model.names[v])
            raise Unidentified(
                f"the data does not settle this: too few columns depend on {name}, which it never shows, "
                "so other tables fit just as well and give other answers",
                hint=f"give {name} more children or fewer states, or write some of the tables around it; "
                "`show tables` has the one fit that was found",
            )
