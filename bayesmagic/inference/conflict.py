"""Which terms of impossible evidence are to blame."""

from __future__ import annotations

from collections.abc import Callable

from bayesmagic.common.conflicts import needed_to_fail
from bayesmagic.common.wording import listing
from bayesmagic.errors import ImpossibleEvidence
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.regions import NOWHERE


def conflict_error(
    model: CoreModel, evidence: Evidence, is_impossible: Callable[[Evidence], bool]
) -> ImpossibleEvidence:
    """The error for evidence of probability 0, naming terms that conflict and none that is not needed."""

    def narrowed(kept: list[Evidence], suspects: list[Evidence]) -> list[Evidence]:
        return needed_to_fail(kept, suspects, lambda terms: is_impossible(Evidence.of(terms)))

    for v, reading in evidence.leaf_values.items():
        if reading == NOWHERE:
            message = f"the evidence is impossible: no value of {model.names[v]} fits all that is said of it"
            return ImpossibleEvidence(message, hint="drop or change that evidence")

    # Interventions change the model, so they stay in force while the other terms are tried.
    terms = evidence.terms()
    interventions, findings = terms[: len(evidence.do)], terms[len(evidence.do) :]
    findings = narrowed(interventions, findings)
    conflict = narrowed(findings, interventions) + findings

    texts = [evidence_text(term, model.variables) for term in conflict]
    cause = "has probability 0" if len(texts) == 1 else "cannot hold together"
    if isinstance(model, BayesianNetwork):
        lacks_rows = model.has_zero_counts(model.ancestral_set(Evidence.of(conflict)))
    else:
        lacks_rows = model.has_zero_counts()
    if lacks_rows:
        hint = "no row of the data shows this; `smooth laplace` gives unseen cases a small probability"
    else:
        hint = "drop or change that evidence, or check the zeros in the tables"
    return ImpossibleEvidence(
        f"the evidence is impossible: {listing(texts, last=' and ')} {cause}", hint=hint
    )
