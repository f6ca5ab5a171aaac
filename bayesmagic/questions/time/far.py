"""One number or one distribution, at a far step, after a long run, or in the long run."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats, checked_exp
from bayesmagic.common.numbers import from_log, number
from bayesmagic.common.subscripts import subscripted
from bayesmagic.compiler.time.findings import findings_of, steps_in
from bayesmagic.compiler.time.words import subscripts_of
from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference import Findings, MarkovChain
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.quantities import numbers_of
from bayesmagic.model.variables import Variable
from bayesmagic.questions.moment import figure_of
from bayesmagic.questions.probability.discrete import DENSITY_NOTE
from bayesmagic.questions.shared.moments import MeanVariance, leaf_distribution, moments_from
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.series import StepSubject, subject_of
from bayesmagic.questions.time.unrolling import chain_for, last_step
from bayesmagic.render.distributions import entries_grid
from bayesmagic.render.document import Block, Heading, Line, Note, abridged
from bayesmagic.render.math import Equals, FinalFigure, Numeral, Phrase
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ChainAnswer(Result):
    question: str
    value: float | None = None
    log: float | None = None  # in place of the value, which may be past a float's range
    variable: Variable | None = None
    distribution: Floats | None = None
    notes: tuple[str, ...] = ()
    settles: bool = True  # not if this is only the average of a cycle

    @property
    def number(self) -> float | None:
        return self.value if self.log is None else checked_exp(self.log)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if self.variable is None:
            return super().frame() if self.log is None else pd.DataFrame([{"log": self.log}])
        return pd.DataFrame(
            {"probability": self.distribution}, pd.Index(self.variable.states, name=self.variable.name)
        )

    def page(self) -> Page:
        question, figure = abridged(self.question), None
        if self.log is not None:
            figure = from_log(self.log)
        elif self.value is not None:
            figure = number(self.value)
        blocks: list[Block] = [
            Line(Equals([Phrase(question), FinalFigure(Numeral(figure))])) if figure else Heading(question)
        ]
        if self.variable and self.distribution is not None:
            blocks.append(entries_grid([self.variable], self.distribution, None))
        return Page([*blocks, *map(Note, self.notes)], framed=self.variable is not None)


def _subject(network: DynamicNetwork, question: s.Probability | s.Moment) -> StepSubject | None:
    if isinstance(question, s.Probability):
        return subject_of(network, question.targets)
    word = question.of.sides[0]
    if not isinstance(word, s.Word):
        return None
    place = subscripted(word.text)
    if place and place.kind in ("step", "limit"):
        process = network.processes.spellings.get(place.name)
        if process is not None and process not in network.processes.discrete:
            return StepSubject(process, place.step, None)
    subject = subject_of(network, [s.Bare(word, word.span)])
    return subject if subject and numbers_of(network.processes.variables[subject.process]) else None


def _moments(
    network: DynamicNetwork, subject: StepSubject, findings: Findings, chances: Floats
) -> MeanVariance:
    """`chances` are of its states or, for a reading that is a number, of the rows of its table."""
    variable, run = network.processes.variables[subject.process], findings.runs.get(subject.process)
    if variable.discrete:
        return moments_from(np.array(numbers_of(variable), dtype=float), chances)
    if run is not None and subject.step in run.steps:
        return MeanVariance(float(run.values[run.steps == subject.step][0]), 0.0)
    node = network.table_at(subject.process, subject.step)
    values, weights = np.broadcast_arrays(*leaf_distribution(network, node, Evidence()))
    return moments_from(values.ravel(), (weights.reshape(len(chances), -1) * chances[:, None]).ravel())


def _answer(
    network: DynamicNetwork,
    question: s.Probability | s.Moment,
    subject: StepSubject,
    findings: Findings,
    values: Floats,
    *notes: str,
) -> ChainAnswer:
    variable, text = network.processes.variables[subject.process], question.span.typed
    if isinstance(question, s.Moment):
        moments = _moments(network, subject, findings, values)
        return ChainAnswer(text, figure_of(question.kind, moments), notes=notes)
    entry = subject.entry(network, values)
    value = None if entry is None else float(entry)
    named = replace(variable, name=question.targets[0].span.typed) if subject.states is None else None
    return ChainAnswer(text, value, None, named, values, notes)


def far_answer(network: DynamicNetwork, question: s.Probability | s.Moment) -> ChainAnswer | None:
    """None if it is about neither one variable nor some findings, or its evidence is more than findings."""
    last = last_step(network, question)
    if subject := _subject(network, question):
        if not (found := chain_for(network, question.given, last)):
            return None
        chain, findings = found
        chances = chain.posterior(subject.process, subject.step, findings)
        return _answer(network, question, subject, findings, chances)
    if isinstance(question, s.Moment) or (given := findings_of(network, question.given)) is None:
        return None
    try:
        found = chain_for(network, (*question.targets, *question.given), last)
    except ImpossibleEvidence:  # the question contradicts itself, or its evidence
        found, log_both = (MarkovChain(network, given.touched), given), -math.inf
    else:
        log_both = found[0].log_probability(found[1]) if found else math.nan
    if found is None:
        return None
    log_given = found[0].log_probability(given)
    if log_given == -math.inf:
        raise ImpossibleEvidence("these findings are impossible together")
    asked = (network.processes.variables[process] for process, _ in steps_in(network, question.targets))
    is_density = any(not (variable.discrete or variable.whole) for variable in asked)
    notes = (DENSITY_NOTE,) if is_density else ()
    return ChainAnswer(question.span.typed, log=log_both - log_given, notes=notes)


def long_run(network: DynamicNetwork, question: s.Probability | s.Moment) -> ChainAnswer:
    subject, findings = _subject(network, question), findings_of(network, question.given)
    in_evidence = any(
        place.kind in ("limit", "relative", "so_far") for place, _ in subscripts_of(question.given)
    )
    if subject is None or findings is None or in_evidence:
        hint = (
            f"write P({network.processes.names[network.changing[0]]}[∞]), with any findings at numbered steps"
        )
        raise QuestionError("the long run is asked of one variable with states", hint=hint)
    average, settles, depends_on_start = MarkovChain(network, findings.touched).long_run(
        subject.process, findings
    )
    notes = (
        ["This depends on the start: from another first state, the long run differs."]
        if depends_on_start
        else []
    )
    if settles:
        later = replace(subject, step=max(findings.last, *network.own_steps) + 1)
        return _answer(network, question, later, findings, average, *notes)
    cycles = "There is no long run: the chain goes round in a cycle. These are the shares of all steps."
    variable = network.processes.variables[subject.process]
    if not variable.discrete:
        raise QuestionError(f"there is no long run for {variable.name}: the chain goes round in a cycle")
    return ChainAnswer(
        question.span.typed, variable=variable, distribution=average, notes=(cycles, *notes), settles=False
    )
