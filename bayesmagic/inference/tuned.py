"""Questions about a tuned classifier's class. Its lines give P(class | values of features), and no more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from bayesmagic.common.arrays import MISSING, Floats, Ints, bin_codes
from bayesmagic.common.names import name_text
from bayesmagic.errors import QuestionError
from bayesmagic.inference.answers import Posteriors
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.cpd.text.documents import Documents, tokens
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import CoreModel
from bayesmagic.model.notation import evidence_text
from bayesmagic.model.regions import Reading, Region
from bayesmagic.model.tuning import FeatureLine, PairLine, TextLine, TunedClassifier

Finding = tuple[FeatureLine | PairLine | TextLine, str | None, Floats]  # a line, a text's word, and the logs


def is_tuned_class(model: CoreModel, variable: int) -> bool:
    return isinstance(model, TunedClassifier) and variable == model.target


def is_tuned(model: CoreModel, targets: Iterable[int], evidence: Evidence) -> bool:
    """Whether a question joins a tuned class to any feature. The tables would then answer it differently."""
    if not isinstance(model, TunedClassifier):
        return False
    asked = set(targets)
    if model.target not in asked or model.target in evidence.observed or model.target in evidence.do:
        return False
    return bool(evidence.trials) or len(asked.union(evidence.variables)) > 1


def refuse_tuned(model: CoreModel, targets: Iterable[int], evidence: Evidence, question: str) -> None:
    """For a question that works on the tables."""
    if is_tuned(model, targets, evidence):
        raise QuestionError(
            f"{question} works on the tables, and a tuned model does not get its class from them",
            hint="`classify` shows a tuned model's working; or ask this of the model without `tune`",
        )


def tuned_findings(network: TunedClassifier, evidence: Evidence) -> list[Finding]:
    """What each line adds to each class, for the lines whose features are all given."""
    for term in evidence.terms():
        if term.ranges or not (term.observed or term.leaf_values or term.do):
            raise QuestionError(
                "a tuned model weighs one value of each feature, "
                f"and `{evidence_text(term, network.variables)}` does not give one",
                hint="give a value, leave the feature out, or ask this of the model without `tune`",
            )
    known: Mapping[int, Reading] = {**evidence.observed, **evidence.leaf_values}
    values = {v: one for v, one in known.items() if v not in evidence.do and not isinstance(one, Region)}
    edges = network.tuning.edges
    steps = {v: np.array([evidence.observed.get(v, MISSING)]) for v in values}
    steps |= {v: bin_codes(np.array([float(values[v])]), edges[v]) for v in values.keys() & edges.keys()}
    found: list[Finding] = []
    for line in network.tuning.lines:
        if not values.keys() >= set(line.variables):
            continue
        if isinstance(line, TextLine):
            cpd = network.cpds[line.variable]
            words = tokens(str(values[line.variable]), isinstance(cpd, BagOfWordsCPD) and cpd.pairs)
            found += [(line, word, logs) for word, logs in line.word_scores(words).items()]
        else:
            found.append((line, None, line.scores(steps)[:, 0]))
    return found


def tuned_posterior(model: CoreModel, targets: Collection[int], evidence: Evidence) -> Floats:
    """(classes,), for a question that `is_tuned`."""
    assert isinstance(model, TunedClassifier)
    if len(targets) > 1:
        name = name_text(model.names[model.target])
        raise QuestionError(
            f"a tuned model gives the probability of {name} given features, and not together with them",
            hint=f"ask about {name} alone, or ask this of the model without `tune`",
        )
    scores = sum(
        (logs for _, _, logs in tuned_findings(model, evidence)), np.zeros(model.sizes[model.target])
    )
    return _posteriors(model, scores[:, None])[:, 0]


def tuned_marginals(model: CoreModel, plain: Posteriors, evidence: Evidence) -> Posteriors:
    """The tables' posteriors, but for a tuned class."""
    if not isinstance(model, TunedClassifier) or not is_tuned(model, [model.target], evidence):
        return plain
    posteriors = Posteriors(plain.flat.copy(), model.starts, plain.log_evidence)
    posteriors[model.target][:] = tuned_posterior(model, [model.target], evidence)
    return posteriors


def tuned_posteriors(
    model: CoreModel, codes: Ints, numbers: Mapping[int, Floats], texts: Mapping[int, Documents]
) -> Floats:
    """(classes, rows), from (variables, rows) states and the columns of the other features."""
    assert isinstance(model, TunedClassifier)
    return _posteriors(model, model.tuning.scores(model.sizes[model.target], codes, numbers, texts))


def _posteriors(network: TunedClassifier, scores: Floats) -> Floats:
    logs = scores + network.log_prior[:, None]
    chances = np.exp(logs - logs.max(axis=0))
    return np.asarray(chances / chances.sum(axis=0))
