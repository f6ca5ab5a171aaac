"""The working by variable elimination, written out stage by stage."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import assignment_text, evidence_text
from bayesmagic.questions.explain.elimination import EliminationStep, assignments
from bayesmagic.questions.explain.factor_math import MOST_FACTORS, cut_short
from bayesmagic.questions.explain.network import MOST_NUMBERS, NetworkWorking
from bayesmagic.questions.shared.steps import Step
from bayesmagic.render.cpds import discrete_view_of
from bayesmagic.render.document import (
    Bar,
    Block,
    Cell,
    Details,
    Equation,
    Grid,
    Heading,
    Inline,
    Line,
    Note,
    Row,
    Text,
    inline_listing,
    message,
)
from bayesmagic.render.figures import final_figure
from bayesmagic.render.labels import names_of, state_names
from bayesmagic.render.math import Equals, Math, Prob, SumOver

_MOST_STEPS = 10
_MOST_OPEN_STEPS = 6  # with more, each step's table is folded
_MOST_ROWS = 16
_MOST_COLUMNS = 6  # of factors, in the last product


class EliminationSteps(NetworkWorking):
    """Factorise; drop what cannot matter; sum out each hidden variable; multiply and normalise."""

    def blocks(self) -> Iterator[Block]:
        derivation, stages = self.derivation, self.opening_stages()
        if derivation.steps:
            hidden = names_of(derivation.network, [step.variable for step in derivation.steps], 4)
            stages.append(Step(f"Sum out {hidden}", list(self._sums())))
        for place, stage in enumerate([*stages, *self.closing_stages()], 1):
            yield Heading(f"{place}. {stage.title}")
            yield from stage.blocks
        yield from self.notes()

    def opening_stages(self) -> list[Step]:
        derivation, stages = self.derivation, [Step("Factorise", [self._factorisation()])]
        if derivation.barren or derivation.cancelled or derivation.evidence.do:
            stages.append(Step("Drop what cannot matter", list(self._dropped()), derivation.barren))
        if derivation.decomposed:
            stages.append(
                Step("Break up the large tables", list(self._decomposition()), derivation.decomposed)
            )
        stages[-1] = replace(stages[-1], blocks=[*stages[-1].blocks, *self._goal()])
        return stages

    def closing_stages(self) -> list[Step]:
        derivation = self.derivation
        last_step_answers = derivation.steps and len(derivation.left) <= 1 and len(self.in_event) <= 1
        if derivation.products and (self.normalised or not last_step_answers):
            return [Step(self._last_title(), list(self._last_product()), derivation.targets)]
        return []

    def notes(self) -> Iterator[Block]:
        if not self.derivation.products:
            done = "multiplied and normalised" if self.normalised else "multiplied"
            yield Note(f"The rest is too long to write out. What is left is {done} to give the answer above.")
        yield from self._legend()

    def _factorisation(self) -> Equation:
        model = self.model
        names = [name_text(name) for name in model.names]
        tables = [
            Prob(names[v], listing([names[p] for p in model.parents[v]], 6))
            for v in model.order[:MOST_FACTORS]
        ]
        everything = ", ".join(names[v] for v in model.order) if len(names) <= 4 else "all variables"
        return Equation(Prob(everything), [cut_short(tables, len(names))])

    def _dropped(self) -> Iterator[Block]:
        model, derivation = self.model, self.derivation
        for v, state in islice(derivation.evidence.do.items(), MOST_FACTORS):
            forced = evidence_text(Evidence(do={v: state}), model.variables)
            arcs = (
                f", and the arcs from {names_of(model, model.parents[v])} with it" if model.parents[v] else ""
            )
            yield Line(f"{forced} sets its value, so its table goes{arcs}.", 1)
        if derivation.barren:
            yield Line(self._barren_sentence(), 1)
        if derivation.cancelled:
            factors = inline_listing([self.write.name(factor) for factor in derivation.cancelled], 6)
            verb = "they cancel" if len(derivation.cancelled) > 1 else "it cancels"
            asked = names_of(model, derivation.targets)
            yield Line([*factors, f": the same whatever the state of {asked}, so {verb}."], 1)

    def _decomposition(self) -> Iterator[Block]:
        first, *others = self.derivation.decomposed
        view = discrete_view_of(self.model, first)
        opening = f" has {len(view.parents):,} parents, so it is worked in small steps. "
        yield Line([name_text(view.variable.name), opening, *message(view.auxiliary_note())], 1)
        if others:
            yield Line(f"Likewise {names_of(self.model, others)}.", 1)

    def _goal(self) -> Iterator[Block]:
        """What is to be computed, with the evidence filled in."""
        derivation, names = self.derivation, self.derivation.network.names
        if not (derivation.steps or derivation.known or self.normalised):
            return
        subject = listing([name_text(names[v]) for v in derivation.targets], 8) or self.query.subject
        side = self.write.product(derivation.kept)
        if derivation.steps:
            side = SumOver(listing([name_text(names[step.variable]) for step in derivation.steps], 6), side)
        yield Equation(self._question(subject), [side], "∝" if self.normalised else "=")

    def summed_out(self, step: EliminationStep, is_open: bool) -> Block:
        write, network = self.write, self.derivation.network
        summed = SumOver(name_text(network.names[step.variable]), write.product(step.inputs))
        formula = Equals([write.name(step.result), summed])
        if step.result in self.derivation.worked:
            return Details(formula, [self._step_grid(step)], open=is_open)
        size = math.prod(network.sizes[v] for v in step.result.scope)
        table = f"a table of {counted(size, 'number')}" if size < 10**15 else "a vast table"
        return Line([formula, f", {table}"], 1)

    def _sums(self) -> Iterator[Block]:
        steps = self.derivation.steps
        for step in steps[:_MOST_STEPS]:
            yield self.summed_out(step, is_open=len(steps) <= _MOST_OPEN_STEPS)
        if len(steps) > _MOST_STEPS:
            yield Line(f"… and {counted(len(steps) - _MOST_STEPS, 'more step')} of the same kind.", 1)

    def _step_grid(self, step: EliminationStep) -> Grid:
        """A row for each entry of the result, with its terms if they are few."""
        write, derivation, network = self.write, self.derivation, self.derivation.network
        scope, variable = step.result.scope, network.variables[step.variable]
        written_out = variable.states if len(variable.states) * len(step.inputs) <= MOST_NUMBERS else ()
        is_answer = derivation.left == (step.result,) and not self.normalised
        rows = []
        for states in islice(assignments(scope, network.sizes), _MOST_ROWS):
            terms = [
                write.numbers(step.inputs, {**states, step.variable: s}) for s in range(len(written_out))
            ]
            cells = _across(terms, "+", write.figure(step.result.value(states)))
            marked = is_answer and tuple(states[v] for v in derivation.targets) in self.in_event
            rows.append(Row([*state_names(network, scope, states.values()), *cells], marked=marked))
        header: list[Text] = [network.names[v] for v in scope]
        header += [
            *(assignment_text(variable.name, state) for state in written_out),
            write.symbol(step.result),
        ]
        return Grid(header, rows, total=math.prod(network.sizes[v] for v in scope))

    def _last_title(self) -> str:
        if len(self.derivation.left) > 1:
            return "Multiply and normalise" if self.normalised else "Multiply"
        return "Normalise" if self.normalised else "Read off the answer"

    def _last_product(self) -> Iterator[Block]:
        derivation = self.derivation
        if not derivation.targets:
            sides = [self.write.numbers(derivation.left, {})] if len(derivation.left) > 1 else []
            yield Equation(self.query.question, [*sides, final_figure(self.total, derivation.exact)])
            return
        yield self._products_grid()
        if self.query.event is not None and (self.normalised or len(self.in_event) != 1):
            yield self._conclusion()

    def _products_grid(self) -> Grid:
        write, derivation = self.write, self.derivation
        targets, left, products = derivation.targets, derivation.left, derivation.products
        written_out = left if len(left) <= _MOST_COLUMNS else ()
        shown = (
            list(products)
            if len(products) <= _MOST_ROWS
            else list(dict.fromkeys([*self.in_event, *products]))
        )
        rows = []
        for key in shown[:_MOST_ROWS]:
            states, share = dict(zip(targets, key, strict=True)), products[key] / self.total
            factors = [write.numbers([factor], states) for factor in written_out]
            cells: list[Cell] = [*state_names(self.model, targets, key)]
            cells += _across(factors, "×", write.figure(products[key])) if len(left) > 1 else factors
            if self.normalised:
                cells.append(number(share))
            rows.append(Row([*cells, Bar(float(share))], marked=key in self.in_event))

        header: list[Text] = [*(self.model.names[v] for v in targets), *map(write.name, written_out)]
        if len(left) > 1:
            header.append("product")
        foot: list[list[Cell]] = []
        if self.normalised:
            foot.append(["total", *("" for _ in header[2:]), write.figure(self.total), "1"])
            header.append(["÷ ", write.figure(self.total)])
        return Grid([*header, ""], rows, foot, total=len(shown))


def _across(operands: list[Math], sign: str, result: Math) -> list[list[Inline]]:
    """`a`, `+ b`, `= c`, with a cell each. With no operands, just the result."""
    if not operands:
        return [[result]]
    signed: list[list[Inline]] = [[f"{sign} ", operand] for operand in operands[1:]]
    return [[operands[0]], *signed, ["= ", result]]
