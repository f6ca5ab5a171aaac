"""`decide`: the option with the best expected utility, or the best policy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import short
from bayesmagic.common.wording import counted, listing
from bayesmagic.errors import QuestionError
from bayesmagic.inference import DecisionProblem
from bayesmagic.language import syntax as s
from bayesmagic.model.evidence import state_is
from bayesmagic.model.notation import event_text
from bayesmagic.questions.decide.working import expectation, tree_blocks
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.decisions import Measure, diagram_context, open_decision, problem_under
from bayesmagic.questions.shared.keys import StatesKey
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import given_line
from bayesmagic.render.document import (
    MOST_COLUMNS,
    MOST_ROWS,
    Block,
    Cell,
    Grid,
    Heading,
    Line,
    Note,
    Row,
    muted,
    strong,
)
from bayesmagic.render.labels import combination_index, names_of, state_names, states_text
from bayesmagic.render.math import Equals, FinalFigure, Numeral
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_MOST_POLICIES = 20
_MOST_WORKED = 8  # options


@dataclass(frozen=True, eq=False)
class Choice(Result):
    problem: DecisionProblem
    decisions: tuple[int, ...]  # those asked about
    explained: bool = False

    @cached_property
    def measure(self) -> Measure:
        return Measure.of(self.problem.diagram)

    @cached_property
    def best(self) -> dict[int, list[int]]:
        """Each decision's best options. It has none if the choice depends on what will be known."""
        return {d: self.problem.best_options(d) for d in self.decisions}

    @property
    def number(self) -> float:
        return self.measure.mean(self.problem)

    @property
    def states(self) -> dict[str, str]:
        variables = self.problem.diagram.variables
        return {variables[d].name: variables[d].states[best[0]] for d, best in self.best.items() if best}

    def key(self) -> StatesKey:
        diagram = self.problem.diagram
        for d in self.decisions:
            if not self.best[d]:
                given = self.problem.strategy.policies[d].given
                row = np.argwhere(self.problem.possible_rows(d))[0].tolist()
                case = ", ".join(
                    event_text(state_is(*pair), diagram.variables) for pair in zip(given, row, strict=True)
                )
                name = name_text(diagram.names[d])
                raise QuestionError(
                    f"the best {name} depends on {names_of(diagram, given)}, so it is not one option",
                    hint=f"give what is known, as in `decide {name} | {case}`",
                )
        first = {d: best[0] for d, best in self.best.items()}
        return StatesKey(diagram, first, lambda states: all(states[d] in self.best[d] for d in states))

    def frame(self) -> pd.DataFrame:
        """One decision: a row for each case, a column for each option. Several: a row for each of those."""
        import pandas as pd

        diagram = self.problem.diagram
        if len(self.decisions) == 1:
            (d,) = self.decisions
            options = pd.Index(diagram.variables[d].states, name=diagram.names[d])
            if self.best[d]:
                return pd.DataFrame([self._option_values(d)], columns=options)
            policy, possible = self.problem.strategy.policies[d], self.problem.possible_rows(d)
            index = combination_index(diagram, policy.given)[possible.ravel()]
            return pd.DataFrame(self.measure.reported(policy.values[possible]), index, options)
        rows = []
        for d in self.decisions:
            policy = self.problem.strategy.policies[d]
            for row in map(tuple, np.argwhere(self.problem.possible_rows(d)).tolist()):
                given, values = (
                    states_text(diagram, policy.given, row),
                    self.measure.reported(policy.values[row]),
                )
                for option, state in enumerate(diagram.variables[d].states):
                    rows.append((diagram.names[d], given, state, values[option], policy.best[row][option]))
        return pd.DataFrame(rows, columns=["decision", "given", "option", self.measure.name, "best"])

    def page(self) -> Page:
        problem, blocks = self.problem, list[Block]()
        if len(self.decisions) == 1 and self.best[self.decisions[0]]:
            blocks += [given_line(problem.diagram, problem.given, None)] if problem.given else []
            blocks += self._option_blocks(self.decisions[0])
        else:
            blocks += self.policy_blocks()
        return Page([*blocks, *self._working()] if self.explained else blocks)

    def policy_blocks(self) -> Iterator[Block]:
        problem = self.problem
        question = self.measure.phrase(problem.diagram, problem.given)
        how = muted(" under the best policy" if problem.open else "")
        yield Line([Equals([question, FinalFigure(Numeral(short(self.number)))]), how])
        for d in self.decisions[:_MOST_POLICIES]:
            is_plain = d == problem.open[0] and not problem.strategy.policies[d].given
            yield from self._option_blocks(d) if is_plain else self._policy_table(d)
        if rest := self.decisions[_MOST_POLICIES:]:
            yield Note(f"… and {counted(len(rest), 'more decision')}: `decide NAME` shows any one.")

    def _option_values(self, d: int) -> Floats:
        return self.measure.reported(self.problem.option_utilities(d))

    def _option_blocks(self, d: int) -> Iterator[Block]:
        variable, best, values = self.problem.diagram.variables[d], self.best[d], self._option_values(d)
        tied = listing([variable.states[option] for option in best[1:]], 5, " and ")
        remark = f" with expected {self.measure.name} {short(values[best[0]])}"
        if tied:
            remark += f", tied with {tied}"
        yield Line([f"{name_text(variable.name)} = ", strong(variable.states[best[0]]), muted(remark)])
        # Of very many options, the best are the ones to see.
        shown = sorted(np.argsort(-self.measure.reported(values), kind="stable")[:MOST_ROWS].tolist())
        rows = [
            Row([variable.states[o], short(values[o])], strong=o in best, marked=o in best) for o in shown
        ]
        yield Grid([variable.name, f"expected {self.measure.name}"], rows, total=len(values))

    def _policy_table(self, d: int) -> Iterator[Block]:
        diagram, policy = self.problem.diagram, self.problem.strategy.policies[d]
        options, possible = diagram.variables[d].states, self.problem.possible_rows(d)
        columns = range(len(options) if len(options) <= MOST_COLUMNS else 0)
        rows: list[list[Cell]] = []
        for flat in np.flatnonzero(possible)[:MOST_ROWS]:
            row = tuple(map(int, np.unravel_index(flat, possible.shape)))
            best, values = policy.best[row], self.measure.reported(policy.values[row])
            chosen = listing([options[option] for option in np.flatnonzero(best)], 4, " or ")
            figures = [strong(short(values[o])) if best[o] else muted(short(values[o])) for o in columns]
            rows.append([*state_names(diagram, policy.given, row), strong(chosen), *figures])
        name = name_text(diagram.names[d])
        header = [
            *(diagram.names[v] for v in policy.given),
            f"best {name}",
            *(f"if {options[o]}" for o in columns),
        ]
        title = [strong(name), muted(f"  with each option's expected {self.measure.name}")]
        yield Grid(header, rows, title=title, total=int(possible.sum()))
        others = [
            its.title(diagram.variables) for i, its in enumerate(diagram.utilities) if i not in policy.sources
        ]
        if others and columns:
            yield Note(f"These figures leave out {listing(others, 5, ' and ')}, which {name} cannot change.")

    def _working(self) -> Iterator[Block]:
        problem, d = self.problem, self.decisions[0]
        if self.best[d]:
            options = range(min(problem.diagram.sizes[d], _MOST_WORKED))
            yield Heading("Each option's sum")
            yield from (expectation(problem.choosing(d, option), self.measure) for option in options)
            if len(problem.open) > 1:
                yield Note("In each sum, the other decisions follow their best policies.")
        yield from tree_blocks(problem, problem.strategy, "The decision tree, rolled back")


@dataclass(frozen=True, eq=False)
class WorkedUtility(Result):
    """`explain E[utility]`."""

    problem: DecisionProblem
    measure: Measure

    @property
    def number(self) -> float:
        return self.measure.mean(self.problem)

    def page(self) -> Page:
        problem = self.problem
        blocks: list[Block] = [expectation(problem, self.measure)]
        if problem.open:
            blocks.append(
                Note(f"This follows the best policy for {names_of(problem.diagram, problem.open)}.")
            )
        if problem.open and self.measure.table is None:
            blocks += tree_blocks(problem, problem.strategy, "The decision tree, rolled back")
        return Page(blocks)


def answer(statement: s.Decide, context: Context) -> Choice:
    context = diagram_context(context, "decide")
    problem = problem_under(statement.given, context)
    decisions = [open_decision(statement.name, problem, context)] if statement.name else problem.open
    if not decisions:
        cause = (
            "the evidence has made every decision"
            if problem.diagram.decisions
            else "this model has no decision"
        )
        raise QuestionError(
            cause, hint=f"ask E[{Measure.of(problem.diagram).name} | …], or add `decision NAME`"
        )
    problem.strategy  # noqa: B018 (solved here, so that a refusal points at this line)
    return Choice(problem, tuple(decisions), statement.explained)


def explain_utility(statement: s.Moment, measure: Measure, context: Context) -> WorkedUtility:
    problem = problem_under(statement.given, diagram_context(context, statement.span.typed))
    problem.strategy  # noqa: B018 (as above)
    return WorkedUtility(problem, measure)
