"""`explain`: the answer, then its working."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Mask
from bayesmagic.common.numbers import exact, number
from bayesmagic.model.evidence import event_text, state_is
from bayesmagic.model.network import JointDistribution
from bayesmagic.questions.explain import MOST_CASES, Explanation, Mixture, RowSum, Working
from bayesmagic.questions.query import Query, question_text
from bayesmagic.questions.replay import Derivation
from bayesmagic.render import probability
from bayesmagic.render.board import equation, figure, names_of, quotient, result
from bayesmagic.render.derivation import derivation_blocks
from bayesmagic.render.document import (
    Bar,
    Block,
    Details,
    Grid,
    Heading,
    Line,
    Note,
    Over,
    Page,
    Row,
    Text,
    abridged,
    strong,
)

_MOST_ROWS = 32
_MOST_TERMS = 8


def page(answer: Explanation) -> Page:
    blocks: list[Block]
    if answer.number is not None and len(answer.query.targets) <= 1 and not answer.leaves:
        blocks = [Line([f"{abridged(answer.query.text)} = ", strong(number(answer.number))])]
    else:
        blocks = list(probability.page(answer.result).blocks)
    if answer.leaves:
        model = answer.query.model
        leaves, parents = names_of(model, answer.leaves), names_of(model, answer.query.targets)
        if not answer.workings:
            return Page(
                [*blocks, Line(f"{leaves} has no parents, so this is read off its own distribution.")]
            )
        blocks.append(
            Line(
                f"{leaves} has a distribution for each state of {parents}. The answer is their mean, "
                f"weighted by {answer.query.text}:"
            )
        )
    if not answer.query.given.each:
        return Page([*blocks, *_working(answer.workings[0])])
    blocks += _each(answer.workings)
    if len(answer.workings) == MOST_CASES:
        blocks.append(Note(f"At most {MOST_CASES} rows are worked out: name a state to see another."))
    return Page(blocks)


def _each(workings: tuple[Working, ...]) -> list[Block]:
    return [
        Details(strong(abridged(w.query.text)), _working(w), open=not place)
        for place, w in enumerate(workings)
    ]


def _working(working: Working) -> list[Block]:
    match working.method:
        case Derivation():
            return derivation_blocks(working.query, working.method)
        case RowSum():
            return list(_rows(working.query, working.method))
        case Mixture():
            return list(_mixture(working.query, working.method))
    return [
        Note(
            "Add up the rows that fit both the question and the evidence, and divide by those that fit the "
            "evidence. Smoothing gives every combination a weight, and there are too many to list."
        )
    ]


def _mixture(asked: Query, mixture: Mixture) -> Iterator[Block]:
    belief = asked.evidence.jeffrey
    assert belief is not None
    name = asked.model.names[belief.variable]
    yield Heading("Jeffrey's rule")
    yield Line(f"Answer the question for each state of {name}, and weigh the answers by the belief.", 1)
    parts = list(zip(mixture.weights, mixture.parts, strict=False))
    more = " + …" * (len(parts) < len(mixture.weights))
    sides: list[Text] = [" + ".join(f"{figure(w)} × {part.query.text}" for w, part in parts) + more]
    if mixture.answers is not None:
        terms = list(zip(mixture.weights, mixture.answers, strict=True))
        sides.append(" + ".join(f"{figure(w)} × {number(p)}" for w, p in terms[:MOST_CASES]) + more)
        sides.append(strong(number(sum(float(w) * p for w, p in terms))))
    yield from equation(asked.text, sides)
    yield from _each(mixture.parts)


def _rows(asked: Query, rows: RowSum) -> Iterator[Block]:
    joint, soft = asked.model, bool(asked.evidence.likelihoods)
    assert isinstance(joint, JointDistribution)
    unit = "count" if joint.written is None else "probability"
    conditional = bool(asked.evidence)
    yield Heading("Add up rows of the joint distribution")
    if others := sorted(set(range(len(joint.variables))) - set(rows.columns)):
        yield Line(f"Rows that differ only in {names_of(joint, others)} are added together first.", 1)

    hits = np.zeros(len(rows.fits), dtype=bool) if rows.hits is None else rows.hits
    order = np.arange(len(hits))
    if len(order) > _MOST_ROWS:  # the rows that count come first
        order = np.argsort(-(hits.astype(int) + rows.fits), kind="stable")

    def shown(weight: Fraction | float) -> str:
        return figure(weight if isinstance(weight, Fraction) else exact(float(f"{weight:.12g}")))

    def row(r: int) -> Row:
        states = [joint.variables[v].states[s] for v, s in zip(rows.columns, rows.codes[:, r], strict=True)]
        cells = [*states, shown(rows.weights[r])]
        cells += [shown(rows.counted[r]) if rows.fits[r] else ""] * conditional
        cells += [shown(rows.counted[r]) if hits[r] else ""] * (rows.hits is not None)
        return Row(cells, marked=bool(hits[r]))

    given, below = asked.given.text(joint), rows.total(rows.fits)
    subject = event_text(asked.event, joint.variables) if asked.event else asked.subject
    header = [*(joint.names[v] for v in rows.columns), unit + " + imagined" * bool(joint.pseudocounts)]
    foot = ["total", *[""] * (len(rows.columns) - 1), shown(rows.weights.sum())]
    if conditional:
        header.append(
            "× likelihood" if soft else f"where {given}" if len(given) <= 30 else "fits the evidence"
        )
        foot.append(figure(below))
    if rows.hits is not None:
        header.append(f"where {'also ' * conditional}{subject}")
        foot.append(figure(rows.total(hits)))
    yield Grid(header, [row(r) for r in order[:_MOST_ROWS]], [foot], total=len(order))

    def added(where: Mask) -> str:
        terms = rows.counted[where]
        return " + ".join(map(shown, terms)) if 0 < len(terms) <= _MOST_TERMS else figure(rows.total(where))

    if rows.hits is not None:
        top = rows.total(hits)
        divided = conditional or below != 1
        sum_of = (
            Over(added(hits), added(rows.fits) if conditional else figure(below)) if divided else added(hits)
        )
        totals = Over(figure(top), figure(below))
        sides: list[Text] = [sum_of] if divided and sum_of != totals else []
        sides.append(quotient(top, below) if divided else [sum_of, " = ", *result(top)])
        yield from equation(question_text(subject, given), sides)
        return
    codes = rows.codes[[rows.columns.index(v) for v in asked.targets]]
    seen = np.unique(codes[:, rows.fits], axis=1).T

    def share(states: np.ndarray) -> list[Text | Bar]:
        where = rows.fits & (codes == states[:, None]).all(axis=0)
        label = ", ".join(
            event_text(state_is(v, s), joint.variables)
            for v, s in zip(asked.targets, states.tolist(), strict=True)
        )
        part = rows.total(where) / below
        return [label, Over(added(where), figure(below)), ["= ", *result(part)], Bar(float(part))]

    yield Grid([], [share(states) for states in seen[:_MOST_ROWS]], total=len(seen))
