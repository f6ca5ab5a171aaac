"""The working for a network: Bayes' rule where that is all it takes, else variable elimination."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np

from bayesmagic.common.names import name_text, state_text
from bayesmagic.common.numbers import number, ratio
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.evidence import Evidence, StateWeights, event_text, evidence_text, holds, state_is
from bayesmagic.questions.query import Query, question_text
from bayesmagic.questions.replay import Derivation, Piece, States, Step, combinations, multiplied
from bayesmagic.render.board import equation, figure, long_product, names_of, quotient, result, sum_over
from bayesmagic.render.document import (
    Bar,
    Block,
    Cell,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Over,
    Row,
    Text,
    abridged,
)

_MOST_FACTORS = 12
_MOST_STEPS = 10
_OPEN_STEPS = 6  # with more, each step's table is folded
_MOST_ROWS = 16
_MOST_TERMS = 16  # numbers written out in one sum of products
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def derivation_blocks(asked: Query, derivation: Derivation) -> list[Block]:
    writer = _Writer(asked, derivation)
    return list(writer.bayes_rule() if writer.is_bayes_rule() else writer.elimination())


class _Writer:
    def __init__(self, asked: Query, derivation: Derivation) -> None:
        self.asked, self.work, self.network = asked, derivation, derivation.network
        self.variables, self.evidence = self.network.variables, derivation.evidence
        self.products = derivation.products or {}
        self.total = sum(self.products.values(), Fraction(0))
        self.hits = [states for states in self.products if self._holds(states)]
        # Sums and products show as fractions only if the last ones all can, so that no line mixes the two.
        self.fractions = all(p.denominator <= 200 for p in (self.total, *self.products.values()))
        seen = bool(replace(asked.evidence, do={}))
        self.normalised = seen and self.total != 1

    def _holds(self, states: tuple[int, ...]) -> bool:
        event, targets = self.asked.event, self.work.targets
        if event is None or not targets:
            return event is not None
        return bool(holds(event, lambda v: np.array(states[targets.index(v)])))

    # Names and numbers.

    def figure(self, value: Fraction) -> str:
        return figure(value, self.fractions)

    def name(self, piece: Piece, states: States | None = None) -> str:
        """`P(Wet = yes | Rain)` or, with a state for every variable, `P(Wet | not Rain)`."""
        source = piece.source
        if source is None:
            scope = listing([name_text(self.network.names[v]) for v in piece.scope], 6)
            return f"f{piece.number}".translate(_SUBSCRIPTS) + (f"({scope})" if scope else "")
        if isinstance(source, StateWeights):
            if states is not None and source.variable in states:
                return f"likelihood({self._mention(source.variable, states)})"
            return f"likelihood({name_text(self.network.names[source.variable])})"
        if not isinstance(source, int):
            return f"[{abridged(event_text(source, self.variables), 100)}]"
        parents = ", ".join(self._mention(p, states) for p in self.network.parents[source])
        return question_text(self._mention(source, states), parents)

    def _mention(self, v: int, states: States | None) -> str:
        variable, known = self.variables[v], self.work.known
        if v in self.evidence.leaf_values:
            return abridged(
                evidence_text(Evidence(leaf_values={v: self.evidence.leaf_values[v]}), self.variables), 60
            )
        if states is not None:
            return event_text(state_is(v, known[v] if v in known else states[v]), self.variables)
        return name_text(variable.name) + (
            f" = {state_text(variable.states[known[v]])}" if v in known else ""
        )

    def factors(self, pieces: Sequence[Piece], states: States | None = None) -> list[str]:
        return _cut([self.name(piece, states) for piece in pieces[:_MOST_FACTORS]], len(pieces))

    def product(self, pieces: Sequence[Piece], states: States | None = None) -> str:
        return " ".join(self.factors(pieces, states))

    def numbers(self, pieces: Sequence[Piece], states: States) -> str:
        def one(piece: Piece) -> str:
            as_counted = self.work.ratio(piece, states)
            if as_counted:
                return ratio(*as_counted)
            return figure(multiplied((piece,), states), self.fractions or piece.source is not None)

        return " × ".join(map(one, pieces))

    def _states(self, states: States) -> list[str]:
        return [self.variables[v].states[state] for v, state in states.items()]

    # Bayes' rule.

    def is_bayes_rule(self) -> bool:
        """One hypothesis with a prior of its own, and evidence that hangs directly from it."""
        work = self.work
        simple = len(work.targets) == 1 and not (work.steps or work.cancelled or self.evidence.do)
        tables = all(isinstance(piece.source, int) for piece in work.left) and 2 <= len(work.left) <= 5
        return simple and tables and bool(self.products) and not self.network.parents[work.targets[0]]

    def bayes_rule(self) -> Iterator[Block]:
        (target,), (prior, *likelihoods) = self.work.targets, self.work.left
        pieces, given = (*likelihoods, prior), abridged(evidence_text(self.evidence, self.variables), 100)
        (focus,) = self.hits[0] if len(self.hits) == 1 else max(self.products, key=self.products.__getitem__)
        each = [{target: state} for state in range(self.network.sizes[target])]
        top = self.products[focus,]
        sides: list[Text] = [Over(self.product(pieces, each[focus]), f"P({given})")]
        if len(each) == 2 and len(pieces) == 2:
            sides.append(
                Over(self.product(pieces, each[focus]), " + ".join(self.product(pieces, s) for s in each))
            )
        below = self.figure(self.total)
        if len(each) * len(pieces) <= _MOST_TERMS:
            below = " + ".join(self.numbers(pieces, states) for states in each)
        sides.append(Over(self.numbers(pieces, each[focus]), below))
        sides.append(quotient(top, self.total, self.fractions, self.work.exact))
        yield Heading("Bayes' rule")
        yield from equation(question_text(self._mention(target, each[focus]), given), sides)

        def row(states: dict[int, int]) -> Row:
            joint = self.products[states[target],]
            share = joint / self.total
            cells = [self.numbers([prior], states), self.numbers(likelihoods, states), self.figure(joint)]
            bar = Bar(float(share), tick=float(multiplied((prior,), states)))
            return Row(
                [*self._states(states), *cells, number(share), bar], marked=(states[target],) in self.hits
            )

        yield Grid(
            [self.network.names[target], "prior", "likelihood", "product", "posterior", ""],
            [row(states) for states in each[:40]],
            [[f"P({given})" if len(given) < 30 else "P(evidence)", "", "", self.figure(self.total), "1"]],
            total=len(each),
        )
        if len(self.hits) > 1:
            yield from self._conclusion()
        if self.work.barren:
            yield Note(self._barren())
        yield from self._legend()

    # Variable elimination.

    def elimination(self) -> Iterator[Block]:
        work = self.work
        stages = [("Factorise", self._factorisation())]
        if work.barren or work.cancelled or self.evidence.do:
            stages.append(("Drop what cannot matter", self._dropped()))
        if work.steps:
            stages.append(
                (f"Sum out {names_of(self.network, [s.variable for s in work.steps], 4)}", self._sums())
            )
        if self.products and (self.normalised or len(work.left) > 1 or not work.steps or len(self.hits) > 1):
            title = "Multiply" if len(work.left) > 1 else "Read off the answer"
            if self.normalised:
                title = "Multiply and normalise" if len(work.left) > 1 else "Normalise"
            stages.append((title, self._last()))
        for place, (title, blocks) in enumerate(stages, 1):
            yield Heading(f"{place}. {title}")
            yield from blocks
        if not self.products:
            yield Note(
                "The rest is too long to write out. What is left is multiplied"
                f"{' and normalised' * self.normalised} to give the answer above."
            )
        yield from self._legend()

    def _factorisation(self) -> Iterator[Block]:
        network = self.network
        names = [name_text(name) for name in network.names]
        tables = [
            question_text(names[v], listing([names[p] for p in network.parents[v]], 6))
            for v in network.order[:_MOST_FACTORS]
        ]
        everything = ", ".join(names[v] for v in network.order) if len(names) <= 4 else "all variables"
        yield from long_product(f"P({everything})", "=", _cut(tables, len(names)))
        if not (self.work.barren or self.work.cancelled or self.evidence.do):
            yield from self._goal()

    def _barren(self) -> str:
        lead, tables = (
            ("lead", "their tables sum") if len(self.work.barren) > 1 else ("leads", "its table sums")
        )
        names = names_of(self.network, self.work.barren)
        return f"{names} {lead} to nothing that is asked about or given, so {tables} to 1."

    def _dropped(self) -> Iterator[Block]:
        work = self.work
        for v in islice(self.evidence.do, _MOST_FACTORS):
            forced = evidence_text(Evidence(do={v: self.evidence.do[v]}), self.variables)
            cut = f", and the arcs from {names_of(self.network, self.network.parents[v])} with it"
            yield Line(f"{forced} sets its value, so its table goes{cut * bool(self.network.parents[v])}.", 1)
        if work.barren:
            yield Line(self._barren(), 1)
        if work.cancelled:
            pieces = listing([self.name(piece) for piece in work.cancelled], 6, " and ")
            verb = "they cancel" if len(work.cancelled) > 1 else "it cancels"
            asked = names_of(self.network, work.targets)
            yield Line(f"{pieces}: the same whatever the state of {asked}, so {verb}.", 1)
        yield from self._goal()

    def _goal(self) -> Iterator[Block]:
        """What is to be computed, with the evidence filled in."""
        work = self.work
        if not (work.steps or work.known or self.normalised):
            return
        hidden = [name_text(self.network.names[step.variable]) for step in work.steps]
        sign = "∝" if self.normalised else "="
        subject = listing([name_text(self.network.names[v]) for v in work.targets], 8) or self.asked.subject
        yield from long_product(self._question(subject), sign, self.factors(work.kept), listing(hidden, 6))

    def _question(self, subject: str) -> str:
        given = self.asked.given.text(self.network)
        return question_text(subject, given if len(given) <= 80 else "evidence")

    def _sums(self) -> Iterator[Block]:
        steps = self.work.steps
        for step in steps[:_MOST_STEPS]:
            name = name_text(self.network.names[step.variable])
            formula = [f"{self.name(step.result)} = ", *sum_over(name), self.product(step.inputs)]
            if step.result.value is None:
                size = math.prod(self.network.sizes[v] for v in step.result.scope)
                table = f"a table of {counted(size, 'number')}" if size < 10**15 else "a vast table"
                yield Line([*formula, f", {table}"], 1)
            else:
                yield Details(formula, [self._step(step)], open=len(steps) <= _OPEN_STEPS)
        if len(steps) > _MOST_STEPS:
            yield Line(f"… and {counted(len(steps) - _MOST_STEPS, 'more step')} of the same kind.", 1)

    def _step(self, step: Step) -> Grid:
        scope, v = step.result.scope, step.variable
        states = self.variables[v].states
        written = len(states) * len(step.inputs) <= _MOST_TERMS
        is_answer = self.work.left == (step.result,) and not self.normalised

        def row(given: dict[int, int]) -> Row:
            terms = [self.numbers(step.inputs, {**given, v: s}) for s in range(len(states) * written)]
            total = self.figure(multiplied((step.result,), given))
            terms = [*terms[:1], *(f"+ {term}" for term in terms[1:])]
            marked = is_answer and tuple(given[u] for u in self.work.targets) in self.hits
            return Row([*self._states(given), *terms, f"= {total}" if written else total], marked=marked)

        over = [f"{self.network.names[v]} = {state}" for state in states] if written else []
        return Grid(
            [*(self.network.names[u] for u in scope), *over, f"f{step.result.number}".translate(_SUBSCRIPTS)],
            [row(given) for given in islice(combinations(self.network, scope), _MOST_ROWS)],
            total=math.prod(self.network.sizes[u] for u in scope),
        )

    def _last(self) -> Iterator[Block]:
        work, left = self.work, self.work.left
        if not work.targets:
            sides: list[Text] = [self.numbers(left, {})] if len(left) > 1 else []
            yield from equation(self.asked.text, [*sides, result(self.total, work.exact)])
            return
        written = len(left) <= 6
        shown = list(self.products)
        if len(shown) > _MOST_ROWS:
            shown = list(dict.fromkeys([*self.hits, *shown]))

        def row(key: tuple[int, ...]) -> Row:
            states, share = dict(zip(work.targets, key, strict=True)), self.products[key] / self.total
            cells: list[Cell] = [self.numbers([piece], states) for piece in left if written]
            cells[1:] = [f"× {cell}" for cell in cells[1:]]
            if len(left) > 1:
                cells.append("= " * written + self.figure(self.products[key]))
            if self.normalised:
                cells.append(number(share))
            return Row([*self._states(states), *cells, Bar(float(share))], marked=key in self.hits)

        header = [self.network.names[v] for v in work.targets] + [self.name(p) for p in left if written]
        header += ["product"] * (len(left) > 1)
        foot = [["total", *[""] * (len(header) - 2), self.figure(self.total), "1"]] if self.normalised else []
        header += [f"÷ {self.figure(self.total)}"] * self.normalised
        yield Grid([*header, ""], [row(key) for key in shown[:_MOST_ROWS]], foot, total=len(shown))
        if self.asked.event is not None and (self.normalised or len(self.hits) != 1):
            yield from self._conclusion()

    def _conclusion(self) -> Iterator[Block]:
        terms = [self.products[states] for states in self.hits]
        top = sum(terms, Fraction(0))
        added = " + ".join(map(self.figure, terms)) if 0 < len(terms) <= 8 else self.figure(top)
        sides: list[Text] = [[added, " = ", *result(top, self.work.exact)]]
        if self.normalised:
            sides = [Over(added, self.figure(self.total))] if 1 < len(terms) <= 8 else []
            sides.append(quotient(top, self.total, self.fractions, self.work.exact))
        assert self.asked.event is not None
        yield from equation(self._question(event_text(self.asked.event, self.variables)), sides)

    def _legend(self) -> Iterator[Block]:
        sources = [piece.source for piece in self.work.kept]
        notes = []
        if any(source is not None and not isinstance(source, int | StateWeights) for source in sources):
            notes.append("[event] is 1 where the event holds, and 0 elsewhere.")
        if any(isinstance(v, int) and self.variables[v].domain == "continuous" for v in sources):
            notes.append("For a Gaussian variable, P stands for the density.")
        if notes:
            yield Note(" ".join(notes))


def _cut(factors: list[str], count: int) -> list[str]:
    more = count - len(factors)
    return [*factors, f"… and {counted(more, 'more factor')}"] if more else factors
