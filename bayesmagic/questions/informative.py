"""`informative`: the unobserved variables, ranked by their mutual information with a target."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.progress import progress
from bayesmagic.errors import QuestionError
from bayesmagic.inference import Engine, query
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, state_is
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel

if TYPE_CHECKING:
    import pandas as pd

    from bayesmagic.language.syntax import Informative
    from bayesmagic.questions.asking import Context

_NOISE = 1e-14  # bits; rounding leaves this much between independent variables
_FEW_STATES = 16  # so few propagations share one plan, and would not repay compiling a tree
_GRID = np.arange(-512, 513)  # steps about each mean, which reach at least 8 standard deviations


@dataclass(frozen=True)
class Clue:
    variable: int
    bits: float
    # The findings that would leave the focus state least and most probable: (state, probability).
    lowest: tuple[int, float] | None = None
    highest: tuple[int, float] | None = None


@dataclass(frozen=True, eq=False)
class Ranking:
    model: CoreModel
    target: int
    evidence: Evidence
    posterior: Floats
    focus: int  # the target's yes state, or else its most probable
    entropy: float  # bits
    clues: tuple[Clue, ...]
    unranked: tuple[int, ...]  # text variables

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        names = pd.Index([self.model.names[clue.variable] for clue in self.clues], name="variable")
        bits = np.array([clue.bits for clue in self.clues])
        return pd.DataFrame({"bits": bits, "share": bits / (self.entropy or 1)}, index=names)


def answer(statement: Informative, context: Context) -> Ranking:
    model = context.model
    target = context.variable(statement.name) if statement.name else getattr(model, "target", None)
    if target is None:
        raise QuestionError(
            "`informative` needs the variable that you want to know about",
            hint=f"name it, as in `informative {name_text(model.names[0])}`",
        )
    return rank(model, target, context.evidence(statement.given))


def rank(model: CoreModel, target: int, evidence: Evidence) -> Ranking:
    variable, known = model.variables[target], {*evidence.observed, *evidence.do, *evidence.leaf_values}
    if not variable.discrete:
        raise QuestionError(
            f"{name_text(variable.name)} is a {variable.adjective} variable, and `informative` needs states",
            hint="ask about a variable with states, or cut this one with `bins`",
        )
    if target in known:
        raise QuestionError(
            f"{name_text(variable.name)} is given, so nothing more can be learned about it",
            hint="take it out of the evidence",
        )
    plain = query.without_belief(model, evidence)
    posterior = query.joint(model, [target], plain)
    focus = int(posterior.argmax()) if variable.yes is None else variable.yes
    others = [v for v, size in enumerate(model.sizes) if size and v != target and v not in known]
    joints = _joints(model, target, others, plain, posterior)

    clues, unranked = [], []
    for v, other in enumerate(model.variables):
        if v == target or v in known:
            continue
        if other.discrete:
            clues.append(_clue(v, joints[v], focus))
        elif isinstance(model, BayesianNetwork) and isinstance(table := model.cpds[v], GaussianCPD):
            clues.append(Clue(v, _bits(_sliced(model, v, table, target, plain))))
        else:
            unranked.append(v)
    clues.sort(key=lambda clue: -float(f"{clue.bits:.10g}"))  # equal clues keep the model's order
    possible = posterior[posterior > 0]
    entropy = max(0.0, -float(possible @ np.log2(possible)))
    return Ranking(model, target, evidence, posterior, focus, entropy, tuple(clues), tuple(unranked))


def _joints(
    model: CoreModel, target: int, others: list[int], evidence: Evidence, posterior: Floats
) -> dict[int, Floats]:
    """The target's joint with each of the others: a pass for each state or each other, whichever is fewer."""
    check_memory(
        len(posterior) * sum(model.sizes[v] for v in others),
        "this ranking",
        "ask about a variable with fewer states",
    )
    if len(others) < len(posterior):
        return {v: query.joint(model, [target, v], evidence) for v in others}
    starts = model.starts
    joints = np.zeros((len(posterior), starts[-1]))
    pruned = _pruned(model, {target, *evidence.mentioned})
    with progress("ranking", int(np.count_nonzero(posterior))) as advance:
        for state in np.flatnonzero(posterior).tolist():
            given = evidence.also(state_is(target, state))
            if isinstance(pruned, BayesianNetwork) and len(posterior) <= _FEW_STATES:
                joints[state] = posterior[state] * Engine(pruned, "elimination").marginals(given).flat
            else:
                joints[state] = posterior[state] * query.marginals(pruned, given).flat
            advance(1)
    return {v: joints[:, starts[v] : starts[v + 1]] for v in others}


def _pruned(model: CoreModel, about: set[int]) -> CoreModel:
    """Cuts loose the variables that share no ancestor with these, and that none which does depends on.

    Each tells nothing whatever its table, and their arcs can be most of a propagation's cost.
    """
    if not isinstance(model, BayesianNetwork):
        return model
    kept = reachable(model.parents, reachable(model.children, reachable(model.parents, about)))
    loose = {v: size for v, size in enumerate(model.sizes) if size and v not in kept}
    if 10 * len(loose) < len(model.sizes):  # not worth giving up the model's own plans
        return model
    return replace(
        model,
        parents=tuple(() if v in loose else parents for v, parents in enumerate(model.parents)),
        cpds=tuple(TabularCPD(np.eye(1, loose[v])[0]) if v in loose else t for v, t in enumerate(model.cpds)),
    )


def _bits(joint: Floats) -> float:
    """The mutual information between the two axes."""
    rows, columns = np.nonzero(joint)
    cells = joint[rows, columns]
    lifts = np.log2(cells / joint.sum(axis=1)[rows]) - np.log2(joint.sum(axis=0)[columns])
    bits = float(cells @ lifts)
    return bits if bits > _NOISE else 0.0


def _clue(v: int, joint: Floats, focus: int) -> Clue:
    totals = joint.sum(axis=0)
    possible = np.flatnonzero(totals)
    after = joint[focus, possible] / totals[possible]
    low, high = ((int(possible[i]), float(after[i])) for i in (after.argmin(), after.argmax()))
    return Clue(v, _bits(joint), low, high)


def _sliced(network: BayesianNetwork, v: int, table: GaussianCPD, target: int, evidence: Evidence) -> Floats:
    """P(target, a thin slice of the Gaussian leaf), on slices fine enough for its narrowest curve."""
    parents = network.parents[v]
    scope = [target, *(p for p in parents if p != target)]
    shares = query.joint(network, scope, evidence)
    sd, what = np.sqrt(table.variance), f"ranking {network.names[v]}"
    check_memory(3 * sd.size * len(_GRID), what, "cut it with `bins`")
    # Steps are powers of 2, so that curves which overlap share their points.
    step = 2 ** np.floor(np.log2(sd / 32))[..., None]
    points = np.unique((np.round(table.mean[..., None] / step) + _GRID) * step)
    check_memory(3 * sd.size * len(points), what, "cut it with `bins`")
    if len(points) < 2:
        return np.asarray(shares.reshape(len(shares), -1).sum(axis=1, keepdims=True))
    z = (points - table.mean[..., None]) / sd[..., None]
    masses = np.exp(-0.5 * z**2) * np.gradient(points)
    masses /= masses.sum(axis=-1, keepdims=True)
    last = len(scope)
    axes = [*map(scope.index, parents), last]
    operands: list[Any] = [shares, list(range(last)), masses, axes, [0, last]]
    return np.asarray(np.einsum(*operands))
