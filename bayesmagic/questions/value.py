"""`value`: the gain in expected utility from learning something before a decision."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import short
from bayesmagic.common.wording import listing
from bayesmagic.compiler.repeats import check_named_once
from bayesmagic.errors import QuestionError
from bayesmagic.inference import DecisionProblem, Strategy
from bayesmagic.language import syntax as s
from bayesmagic.model.evidence import Evidence
from bayesmagic.questions.decide.working import tree_blocks, utility_term
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import Measure, diagram_context, open_decision, problem_under
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.document import Bar, Block, Cell, Equation, Grid, Heading, Line, Note, muted
from bayesmagic.render.labels import names_of, state_names
from bayesmagic.render.math import Equals, FinalFigure, Numeral, Phrase, Sum, added, times
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_CASES = 12
_MOST_RANKED = 15


@dataclass(frozen=True, eq=False)
class InformationValue(Result):
    problem: DecisionProblem
    variables: tuple[int, ...]
    before: int
    informed: Strategy
    explained: bool

    @property
    def number(self) -> float:
        return self.problem.gain(self.informed.utility)

    def page(self) -> Page:
        problem, measure = self.problem, Measure.of(self.problem.diagram)
        names, decision = names_of(problem.diagram, self.variables), problem.diagram.names[self.before]
        with_it, without = (measure.reported(its.utility) for its in (self.informed, problem.strategy))
        subject, gain = Phrase(f"value of {names}"), FinalFigure(Numeral(short(self.number)))
        blocks: list[Block] = [
            Line([Equals([subject, gain]), muted(f" before deciding {name_text(decision)}")])
        ]
        if not self.explained:
            figures = f"{short(with_it)} with it, and {short(without)} without"
            return Page([*blocks, Note(f"The expected {measure.name} is {figures}.")], framed=False)
        sides = [(Phrase("with"), utility_term(with_it)), (Phrase("without"), utility_term(without))]
        words, figures_in_order = zip(*(sides[::-1] if measure.name == "loss" else sides), strict=True)
        blocks += [
            *self._cases(measure),
            *tree_blocks(problem, self.informed, f"With {names}"),
            *tree_blocks(problem, problem.strategy, f"Without {names}"),
            Equation(subject, [Sum(words, ["−"]), Sum(figures_in_order, ["−"]), gain]),
        ]
        if not self.number:
            blocks.append(Note("Whatever is learned, no better choice follows, so it is worth nothing."))
        return Page(blocks)

    def _cases(self, measure: Measure) -> Iterator[Block]:
        """with = Σₓ P(x) E[U | x], which holds if X is learned before every decision."""
        problem, diagram = self.problem, self.problem.diagram
        if (
            self.before != problem.open[0]
            or math.prod(diagram.sizes[v] for v in self.variables) > _MOST_CASES
        ):
            return
        chances = problem.engine.at_random.posterior(self.variables, problem.evidence)
        rows, terms = [], []
        for states in np.argwhere(chances).tolist():
            found = Evidence(dict(zip(self.variables, states, strict=True)))
            case = DecisionProblem(problem.engine, problem.evidence.joined(found))
            best = [
                diagram.variables[self.before].states[option] for option in case.best_options(self.before)
            ]
            chance, mean = short(chances[tuple(states)]), measure.mean(case)
            chosen = listing(best, 4, " or ") or "it depends"
            rows.append([*state_names(diagram, self.variables, states), chance, chosen, short(mean)])
            terms.append(times([Numeral(chance), utility_term(mean)]))
        header = [
            *(diagram.names[v] for v in self.variables),
            "probability",
            f"best {diagram.names[self.before]}",
        ]
        yield Grid([*header, f"expected {measure.name}"], rows)
        total = FinalFigure(Numeral(short(measure.reported(self.informed.utility))))
        yield Equation(Phrase("with"), [added(terms), total])


@dataclass(frozen=True, eq=False)
class RankedInformation(Result):
    problem: DecisionProblem
    before: Mapping[int, int]
    values: Mapping[int, float]

    @property
    def ranking(self) -> list[int]:
        """Rounded, so that equal values keep the model's order."""
        return sorted(self.values, key=lambda v: -float(f"{self.values[v]:.9g}"))

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        names = self.problem.diagram.names
        rows = [(names[v], names[self.before[v]], self.values[v]) for v in self.ranking]
        return pd.DataFrame(rows, columns=["variable", "before", "value"]).set_index("variable")

    def page(self) -> Page:
        diagram, measure, top = (
            self.problem.diagram,
            Measure.of(self.problem.diagram),
            max(self.values.values()),
        )
        useful = [v for v in self.ranking if self.values[v]]
        rows: list[list[Cell]] = [
            [
                diagram.names[v],
                diagram.names[self.before[v]],
                short(self.values[v]),
                Bar(self.values[v] / top),
            ]
            for v in useful[:_MOST_RANKED]
        ]
        blocks: list[Block] = [Heading("What each variable is worth knowing, on its own")]
        if useful:
            blocks.append(Grid(["learn", "before", "value", ""], rows, total=len(useful)))
        if useless := [v for v in self.values if not self.values[v]]:
            blocks.append(Note(f"Worth nothing more: {names_of(diagram, useless)}."))
        now = f"{measure.phrase(diagram, self.problem.given).text} = {short(measure.mean(self.problem))}"
        return Page([*blocks, Note(f"Without any of them, {now}.")])


def answer(statement: s.Value, context: Context) -> Result:
    context = diagram_context(context, "value")
    problem = problem_under(statement.given, context)
    if not problem.open:
        hint = "add `decision NAME`, or leave one out of the evidence; `informative` ranks by uncertainty"
        raise QuestionError("information has a value only before a decision, and none is open", hint=hint)
    named = open_decision(statement.decision, problem, context) if statement.decision else None
    if not statement.names:
        before = learnable(problem, named)
        if not before:
            raise QuestionError("no variable is left that could be learned before deciding")
        return RankedInformation(problem, before, problem.information_values(before))
    variables = tuple(context.discrete(word) for word in statement.names)
    check_named_once(problem.diagram, variables, statement.names)
    decision = _decision_after(problem, variables, statement.names, named)
    informed = problem.informed(variables, decision)
    problem.strategy  # noqa: B018 (solved here, so that a refusal points at this line)
    return InformationValue(problem, variables, decision, informed, statement.explained)


def learnable(problem: DecisionProblem, decision: int | None = None) -> dict[int, int]:
    """Each unknown variable that can precede this decision or, by default, the first that it can."""
    before = {}
    for v in problem.diagram.discrete:
        if v not in problem.diagram.decisions and v not in problem.induction.fixed:
            decisions = [d for d in problem.can_precede([v]) if decision in (None, d)]
            if decisions:
                before[v] = decisions[0]
    return before


def _decision_after(
    problem: DecisionProblem, variables: Sequence[int], words: Sequence[s.Word], named: int | None
) -> int:
    names = problem.diagram.names
    for v, word in zip(variables, words, strict=True):
        name, possible = name_text(names[v]), problem.can_precede([v])
        if v in problem.diagram.decisions:
            raise QuestionError(
                f"{name} is a decision, and not a thing to learn", word.span, f"ask `decide {name}`"
            )
        if not possible or (named is not None and named not in possible):
            cause = name_text(names[problem.latest_cause[v]])
            hint = (
                f"it can precede {names_of(problem.diagram, possible)}"
                if possible
                else "value one of its causes"
            )
            raise QuestionError(f"{name} follows from {cause}, so it cannot be known before", word.span, hint)
    return problem.can_precede(variables)[0] if named is None else named
