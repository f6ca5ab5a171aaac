"""For callers that hold a model and no engine yet."""

from __future__ import annotations

from collections.abc import Sequence

from bayesmagic.common.arrays import Floats
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.inference.engine import Engine, Posteriors
from bayesmagic.model.evidence import Event, Evidence
from bayesmagic.model.network import CoreModel

_NONE = Evidence()


def engine_of(model: CoreModel) -> Engine:
    if "engine" not in vars(model):
        vars(model)["engine"] = Engine(model)
    engine: Engine = vars(model)["engine"]
    return engine


def marginals(model: CoreModel, evidence: Evidence = _NONE) -> Posteriors:
    return engine_of(model).marginals(evidence)


def joint(model: CoreModel, targets: Sequence[int], evidence: Evidence = _NONE) -> Floats:
    return engine_of(model).posterior(targets, evidence)


def probability(model: CoreModel, event: Event, evidence: Evidence = _NONE) -> float:
    return engine_of(model).probability(event, evidence)


def log_probability(model: CoreModel, evidence: Evidence) -> float:
    return engine_of(model).log_probability(evidence)


def cost(model: CoreModel, evidence: Evidence = _NONE) -> float:
    return engine_of(model).cost(evidence)


def without_belief(model: CoreModel, evidence: Evidence) -> Evidence:
    return engine_of(model).without_jeffrey(evidence)


def impossible(model: CoreModel, evidence: Evidence) -> ImpossibleEvidence:
    return engine_of(model).impossible(evidence)
