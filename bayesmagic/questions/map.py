"""`map`: the most probable states of some variables, taken together."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from bayesmagic.common.arrays import Floats
from bayesmagic.errors import QuestionError
from bayesmagic.inference import query
from bayesmagic.language.syntax import Map
from bayesmagic.model.evidence import And, Evidence, state_is
from bayesmagic.model.network import CoreModel
from bayesmagic.questions.asking import Context


@dataclass(frozen=True, eq=False)
class MostProbable:
    model: CoreModel
    evidence: Evidence
    best: Mapping[int, int]
    probability: float
    posterior: Floats | None  # of the variable, if there is just one

    @property
    def states(self) -> dict[str, str]:
        return {self.model.names[v]: self.model.variables[v].states[s] for v, s in self.best.items()}

    def ties_with(self, changes: Mapping[int, int]) -> bool:
        """Whether these states, in place of the best ones, are just as probable."""
        event = And(tuple(state_is(v, s) for v, s in {**self.best, **changes}.items()))
        rival = query.probability(self.model, event, self.evidence)
        return rival > 0 and math.isclose(rival, self.probability, rel_tol=1e-9)


def answer(statement: Map, context: Context) -> MostProbable:
    model, evidence = context.model, context.evidence(statement.given)
    targets = list(dict.fromkeys(context.discrete(word) for word in statement.names))
    found, probability = query.engine_of(model).most_probable(targets or None, evidence)
    known = {*evidence.observed, *evidence.do}
    best = {v: int(found[v]) for v in targets or sorted(found.keys() - known)}
    if not best:
        raise QuestionError("every variable is given, so there is nothing left for `map` to find")
    posterior = query.joint(model, list(best), evidence) if len(best) == 1 else None
    return MostProbable(model, evidence, best, probability, posterior)
