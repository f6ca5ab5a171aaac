"""`informative`: the unobserved variables, ranked by their mutual information with a target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, aligned
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number, percent
from bayesmagic.common.progress import progress
from bayesmagic.errors import QuestionError, Unidentified
from bayesmagic.inference import Engine, refuse_tuned
from bayesmagic.language.syntax import Informative
from bayesmagic.model.cpd.gaussian import normal_log_density
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, state_is
from bayesmagic.model.graph import reachable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.model.regions import EVERYWHERE
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.cpds import gaussian_view_of
from bayesmagic.render.cpds.gaussian import GaussianView
from bayesmagic.render.document import Bar, Block, Cell, Grid, Line, Note, abridged, muted, strong
from bayesmagic.render.labels import names_of
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


_MOST_CANDIDATES = 15
_NOISE = 1e-14  # bits; rounding leaves this much between independent variables
_BLOCK = 1 << 16  # numbers that stay in the processor's cache
_FEW_STATES = 16  # so few propagations share one plan, and would not repay compiling a tree
_GRID = np.arange(-512, 513)  # steps about each mean, which reach at least 8 standard deviations


@dataclass(frozen=True)
class Observable:
    """A variable that could be observed, and its mutual information with the target."""

    variable: int
    bits: float
    # The findings that would leave the focus state least and most probable: (state, probability).
    lowest: tuple[int, float] | None = None
    highest: tuple[int, float] | None = None


@dataclass(frozen=True, eq=False)
class Ranking(Result):
    model: CoreModel
    target: int
    evidence: Evidence
    posterior: Floats
    focus: int  # the target's yes state, or else its most probable
    entropy: float  # bits
    candidates: tuple[Observable, ...]
    unranked: tuple[int, ...]  # text variables
    unsettled: tuple[int, ...] = ()  # those whose joint with the target the data does not settle, under do(…)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        names = pd.Index(
            [self.model.names[candidate.variable] for candidate in self.candidates], name="variable"
        )
        bits = np.array([candidate.bits for candidate in self.candidates])
        return pd.DataFrame({"bits": bits, "share": bits / (self.entropy or 1)}, index=names)

    def page(self) -> Page:
        model, target = self.model, name_text(self.model.names[self.target])
        given = f", given {abridged(evidence_text(self.evidence, model.variables))}" if self.evidence else ""
        blocks: list[Block]
        if useful := [candidate for candidate in self.candidates if candidate.bits]:
            best = strong(name_text(model.names[useful[0].variable]))
            blocks = [Line([best, f" tells most about {target}{given}"]), *self._table(useful, target)]
        elif self.entropy:
            which = "ranked" if self.unsettled else "unobserved"
            blocks = [Line(f"No single {which} variable tells anything about {target}{given}.")]
        else:
            blocks = [Line(f"{target} is already certain{given}.")]
        if self.unranked:
            blocks.append(Note(f"Not ranked, having no states: {names_of(model, self.unranked)}."))
        if self.unsettled:
            names = names_of(model, self.unsettled)
            blocks.append(
                Note(f"Not ranked, as the data does not settle what they tell under do(…): {names}.")
            )
        return Page(blocks)

    def _table(self, useful: list[Observable], target: str) -> Iterator[Block]:
        focus = f"P({event_text(state_is(self.target, self.focus), self.model.variables)})"
        header = ["check", "bits", "share of the uncertainty", "", f"{focus} could fall to", "or rise to"]
        yield Grid(header, list(map(self._row, useful[:_MOST_CANDIDATES])), total=len(useful))
        yield Note(
            f"Now {focus} = {number(self.posterior[self.focus])}, and the uncertainty (entropy) "
            f"is {number(self.entropy)} bits. A check removes, on average, as many bits as its mutual "
            f"information with {target}."
        )
        if useless := [candidate.variable for candidate in self.candidates if not candidate.bits]:
            yield Note(f"No information: {names_of(self.model, useless)}.")

    def _row(self, candidate: Observable) -> list[Cell]:
        variable, share = self.model.variables[candidate.variable], min(candidate.bits / self.entropy, 1)
        ends: list[Cell] = [
            [number(end[1]), muted(f" if {variable.states[end[0]]}")] if end else ""
            for end in (candidate.lowest, candidate.highest)
        ]
        return [variable.name, number(candidate.bits), Bar(share), percent(share, 3), *ends]


def answer(statement: Informative, context: Context) -> Ranking:
    model = context.model
    target = context.variable(statement.name) if statement.name else model.class_variable
    if target is None:
        raise QuestionError(
            "`informative` needs the variable that you want to know about",
            hint=f"name it, as in `informative {name_text(model.names[0])}`",
        )
    return rank(context.engine, target, context.evidence(statement.given))


def rank(engine: Engine, target: int, evidence: Evidence) -> Ranking:
    model = engine.model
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
    refuse_tuned(model, range(len(model.variables)), evidence, "`informative`")
    guarded = engine.guards(evidence)
    plain = evidence if guarded else engine.without_jeffrey(evidence)
    posterior = engine.posterior([target], plain)
    focus = int(posterior.argmax()) if variable.yes is None else variable.yes
    others = [v for v in model.discrete if v != target and v not in known]
    joints = {} if guarded else _joints(engine, target, others, plain, posterior)

    candidates, unranked, unsettled = [], [], []
    for v, other in enumerate(model.variables):
        if v == target or v in known:
            continue
        try:
            own = engine.identified([target, v], evidence)
        except Unidentified:
            unsettled.append(v)
            continue
        if other.discrete:
            candidates.append(
                _candidate(v, own.posterior([target, v], plain) if guarded else joints[v], focus)
            )
        elif isinstance(model, BayesianNetwork) and (gaussian := gaussian_view_of(model, v)):
            candidates.append(
                Observable(v, _mutual_information(_joint_with_slices(own, gaussian, target, plain)))
            )
        elif isinstance(model, BayesianNetwork) and other.whole:
            candidates.append(
                Observable(v, _mutual_information(_joint_with_counts(own, model, v, target, plain)))
            )
        else:
            unranked.append(v)
    candidates.sort(
        key=lambda candidate: -float(f"{candidate.bits:.10g}")
    )  # equal candidates keep the model's order
    possible = posterior[posterior > 0]
    entropy = max(0.0, -float(possible @ np.log2(possible)))
    return Ranking(
        model,
        target,
        evidence,
        posterior,
        focus,
        entropy,
        tuple(candidates),
        tuple(unranked),
        tuple(unsettled),
    )


def _joints(
    engine: Engine, target: int, others: list[int], evidence: Evidence, posterior: Floats
) -> dict[int, Floats]:
    """The target's joint with each of the others: a pass for each state or each other, whichever is fewer."""
    model = engine.model
    check_memory(
        len(posterior) * sum(model.sizes[v] for v in others),
        "this ranking",
        "ask about a variable with fewer states",
    )
    if len(others) < len(posterior):
        return {v: engine.posterior([target, v], evidence) for v in others}
    starts = model.starts
    joints = np.zeros((len(posterior), starts[-1]))
    if isinstance(model, BayesianNetwork):
        pruned = _pruned(model, {target, *evidence.mentioned})
        if len(posterior) <= _FEW_STATES:
            engine = Engine(pruned, "elimination")
        elif pruned is not model:
            engine = Engine(pruned)
    with progress("ranking", int(np.count_nonzero(posterior))) as advance:
        for state in np.flatnonzero(posterior).tolist():
            given = evidence.also(state_is(target, state))
            joints[state] = posterior[state] * engine.marginals(given).flat
            advance(1)
    return {v: joints[:, starts[v] : starts[v + 1]] for v in others}


def _pruned(model: BayesianNetwork, about: set[int]) -> BayesianNetwork:
    """The network without the arcs into variables that can tell nothing about these.

    Only a descendant of one of their ancestors can, so those are kept, with their own ancestors. The other
    arcs can be most of a propagation's cost.
    """
    kept = reachable(model.parents, reachable(model.children, reachable(model.parents, about)))
    loose = {v: model.sizes[v] for v in model.discrete if v not in kept}
    if len(loose) < len(model.sizes) / 10:  # too few to be worth giving up the model's own plans
        return model
    return replace(
        model,
        parents=tuple(() if v in loose else parents for v, parents in enumerate(model.parents)),
        learned=None,
        cpds=tuple(TabularCPD(np.eye(1, loose[v])[0]) if v in loose else t for v, t in enumerate(model.cpds)),
    )


def _mutual_information(joint: Floats) -> float:
    """I(X; Y) = Σ P(x, y) log₂ (P(x, y) / (P(x) P(y))), in bits, for a table with an axis for each."""
    rows, columns = (np.where(totals > 0, totals, 1) for totals in (joint.sum(axis=1), joint.sum(axis=0)))
    bits, log_columns, step = 0.0, np.log2(columns), _BLOCK // len(columns) + 1
    for start in range(0, len(rows), step):
        cells = joint[start : start + step]
        given_row = cells / rows[start : start + step, None]
        bits += float(np.vdot(cells, np.log2(np.where(cells > 0, given_row, 1)) - log_columns))
    return bits if bits > _NOISE else 0.0


def _candidate(v: int, joint: Floats, focus: int) -> Observable:
    totals = joint.sum(axis=0)
    possible = np.flatnonzero(totals)
    after = joint[focus, possible] / totals[possible]
    low, high = ((int(possible[i]), float(after[i])) for i in (after.argmin(), after.argmax()))
    return Observable(v, _mutual_information(joint), low, high)


def _joint_with_slices(engine: Engine, leaf: GaussianView, target: int, evidence: Evidence) -> Floats:
    """P(target, a thin slice of the Gaussian leaf), on slices fine enough for its narrowest curve."""
    parents, cpd = leaf.parents, leaf.cpd
    scope = [target, *(p for p in parents if p != target)]
    shares = engine.posterior(scope, evidence)
    sd, what = np.sqrt(cpd.variance), f"ranking {leaf.variable.name}"
    check_memory(3 * sd.size * len(_GRID), what, "cut it with `bins`")
    # Steps are powers of 2, so that curves which overlap share their points.
    step = 2 ** np.floor(np.log2(sd / 32))[..., None]
    points = np.unique((np.round(cpd.mean[..., None] / step) + _GRID) * step)
    check_memory(3 * sd.size * len(points), what, "cut it with `bins`")
    if len(points) < 2:
        return np.asarray(shares.reshape(len(shares), -1).sum(axis=1, keepdims=True))
    densities = np.exp(normal_log_density(points, cpd.mean[..., None], cpd.variance[..., None]))
    masses = densities * np.gradient(points)
    masses /= masses.sum(axis=-1, keepdims=True)
    # Σᵤ P(target, u) P(slice | u) over the other parents u: a row times a matrix, for each target state.
    by_state = aligned(((*parents, leaf.v), masses), (*scope, leaf.v))
    rows = shares.reshape(len(shares), 1, -1)
    return np.asarray((rows @ by_state.reshape(len(by_state), -1, len(points)))[:, 0])


def _joint_with_counts(
    engine: Engine, network: BayesianNetwork, leaf: int, target: int, evidence: Evidence
) -> Floats:
    """P(target, a Poisson leaf's count), over the counts that are not vanishingly rare."""
    parents = network.parents[leaf]
    scope = [target, *(p for p in parents if p != target)]
    counts, chances = (
        aligned(((*parents, leaf), array), (*scope, leaf))
        for array in network.numeric(leaf).distribution_in(EVERYWHERE)
    )
    joint = engine.posterior(scope, evidence)[..., None] * chances
    distinct, places = np.unique(np.broadcast_to(counts, joint.shape), return_inverse=True)
    by_state = zip(places.reshape(len(joint), -1), joint.reshape(len(joint), -1), strict=True)
    return np.array([np.bincount(where, weights, len(distinct)) for where, weights in by_state])
