"""A tuned classifier's working: P(c | x) ∝ P(c) × a factor for each feature, pair or word."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from bayesmagic.common.arrays import log_sum
from bayesmagic.common.names import name_text, quoted
from bayesmagic.inference import tuned_findings
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import reading_text
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.render.cpds.base import LikelihoodLine
from bayesmagic.render.labels import names_of, pair_text


@dataclass(frozen=True, eq=False)
class WeightedLine(LikelihoodLine):
    weight: float

    note = (
        "A line's figure is how many times it multiplies that class's probability, with its weight applied. "
        "A pair adds what its two features do not say apart."
    )


def weighted_lines(network: TunedClassifier, evidence: Evidence) -> Iterator[WeightedLine]:
    """Each is scaled to average 1 under the prior, which changes no posterior."""
    log_prior = network.log_prior

    def given(v: int) -> str:
        if v in evidence.observed:
            return pair_text(network.variables[v], evidence.observed[v])
        return reading_text(network.variables[v], evidence.leaf_values[v])

    for line, word, logs in tuned_findings(network, evidence):
        v = line.variables[0]
        if word is None:
            label = " with ".join(map(given, line.variables))
        else:
            label = f"{name_text(network.names[v])}: {quoted(word)}"
        yield WeightedLine(v, label, logs - log_sum(logs + log_prior), line.weight)


def unused_notes(network: TunedClassifier, evidence: Evidence) -> Iterator[str]:
    """On the features that have no line in this answer."""
    read = network.tuning.variables
    if idle := sorted(set(evidence.variables) - read):
        yield f"Given, but tuning found no use for: {names_of(network, idle)}."
    if evidence and (absent := sorted(read - evidence.mentioned)):
        yield (
            f"Not given, so they add nothing: {names_of(network, absent)}. "
            "The weights suit rows as full as the training rows, so this answer is rougher."
        )
