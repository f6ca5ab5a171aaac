"""The working for a joint distribution: P(A | e) = Σ rows where A and e hold / Σ rows where e holds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bayesmagic.common.arrays import Floats, Ints, Mask, weighted_count
from bayesmagic.common.indexing import unique_rows
from bayesmagic.common.numbers import exact
from bayesmagic.model.cpd.base import Fractions
from bayesmagic.model.evidence import holds, state_is
from bayesmagic.model.network import JointDistribution
from bayesmagic.model.notation import event_text
from bayesmagic.questions.explain.working import Working
from bayesmagic.questions.shared.query import Query
from bayesmagic.render.document import Bar, Block, Cell, Equation, Grid, Heading, Line, Note, Row
from bayesmagic.render.figures import division, figure, final_figure
from bayesmagic.render.joint import matching_rows
from bayesmagic.render.labels import names_of, state_names
from bayesmagic.render.math import Equals, Math, Prob, Quotient, added

_MOST_ROWS = 32  # a joint this small is shown whole
_MOST_TERMS = 8
_MOST_COMBINATIONS = 4096  # of a smoothed joint, in which every combination has a weight


class TooManyRows(Working):
    def blocks(self) -> Iterator[Block]:
        yield Note(
            "Add up the rows that fit both the question and the evidence, and divide by those that fit the "
            "evidence. Smoothing gives every combination a weight, and there are too many to list."
        )


@dataclass(frozen=True, eq=False)
class RowSum(Working):
    """The rows of a joint, with the variables outside `columns` summed out."""

    joint: JointDistribution
    columns: tuple[int, ...]
    codes: Ints  # (variables, rows): only the states of `columns` have a meaning
    weights: Floats | Fractions  # with any smoothing
    matches: Mask  # the rows that agree with the evidence
    weighted: Floats | Fractions  # the weights times any likelihoods; 0 where a row does not fit
    in_event: Mask | None  # the rows that fit and in which the event holds, if one is asked about

    @property
    def smoothed(self) -> bool:
        return bool(self.joint.pseudocounts)

    def total(self, where: Mask) -> Fraction:
        total = self.weighted[where].sum()
        return total if isinstance(total, Fraction) else exact(round(float(total), 12) or float(total))

    def blocks(self) -> Iterator[Block]:
        yield Heading("Add up rows of the joint distribution")
        if others := sorted(set(range(len(self.joint.variables))) - set(self.columns)):
            yield Line(
                f"Rows that differ only in {names_of(self.joint, others)} are added together first.", 1
            )
        yield self._rows_grid()
        yield self._shares_grid() if self.in_event is None else self._conclusion(self.in_event)

    @property
    def _question(self) -> Prob:
        query = self.query
        subject = event_text(query.event, self.joint.variables) if query.event else query.subject
        return Prob(subject, query.given.text(self.joint))

    def _rows_grid(self) -> Grid:
        """The weights, and again in a column for each set of rows that is added up."""
        joint, evidence, question = self.joint, self.query.evidence, self._question
        sums: list[tuple[str, Mask]] = []
        if evidence.likelihoods:
            sums.append(("× likelihood", self.matches))
        elif evidence:
            label = f"where {question.given}" if len(question.given) <= 30 else "fits the evidence"
            sums.append((label, self.matches))
        if self.in_event is not None:
            sums.append((f"{'where also' if evidence else 'where'} {question.subject}", self.in_event))

        in_event = np.zeros(len(self.matches), dtype=bool) if self.in_event is None else self.in_event
        order = np.arange(len(in_event))
        if len(order) > _MOST_ROWS:  # the rows that count come first
            order = np.argsort(-(in_event.astype(int) + self.matches), kind="stable")
        rows = []
        for r in order[:_MOST_ROWS]:
            states = state_names(joint, self.columns, self.codes[list(self.columns), r])
            terms: list[Cell] = [_weight(self.weighted[r]) if where[r] else "" for _, where in sums]
            rows.append(Row([*states, _weight(self.weights[r]), *terms], marked=bool(in_event[r])))

        unit = "count" if joint.written is None else "probability"
        if joint.pseudocounts:
            unit += " + imagined"
        header = [*(joint.names[v] for v in self.columns), unit, *(label for label, _ in sums)]
        foot: list[Cell] = ["total", *("" for _ in self.columns[1:]), _weight(self.weights.sum())]
        foot += [figure(self.total(where)) for _, where in sums]
        return Grid(header, rows, [foot], total=len(order))

    def _added(self, where: Mask) -> Math:
        """Term by term, if there are few."""
        terms = self.weighted[where]
        return added(map(_weight, terms)) if 0 < len(terms) <= _MOST_TERMS else figure(self.total(where))

    def _conclusion(self, in_event: Mask) -> Equation:
        top, bottom, evidence = self.total(in_event), self.total(self.matches), self.query.evidence
        if not evidence and bottom == 1:
            return Equation(self._question, [Equals([self._added(in_event), final_figure(top)])])
        in_terms = Quotient(self._added(in_event), self._added(self.matches) if evidence else figure(bottom))
        last = division(top, bottom)
        return Equation(self._question, [last] if in_terms == last.sides[0] else [in_terms, last])

    def _shares_grid(self) -> Grid:
        """A division for each combination of the targets' states that occurs."""
        targets, bottom = self.query.targets, self.total(self.matches)
        codes = self.codes[list(targets)]
        occurring = np.unique(codes[:, self.matches], axis=1).T
        rows: list[list[Cell]] = []
        for states in occurring[:_MOST_ROWS]:
            where = self.matches & (codes == states[:, None]).all(axis=0)
            events = map(state_is, targets, states.tolist())
            label = ", ".join(event_text(event, self.joint.variables) for event in events)
            share = self.total(where) / bottom
            rows.append(
                [
                    label,
                    Quotient(self._added(where), figure(bottom)),
                    ["= ", final_figure(share)],
                    Bar(float(share)),
                ]
            )
        return Grid([], rows, total=len(occurring))


def _weight(weight: Fraction | float) -> Math:
    return figure(weight if isinstance(weight, Fraction) else exact(float(f"{weight:.12g}")))


def sum_of_rows(joint: JointDistribution, query: Query) -> RowSum | TooManyRows:
    evidence, event = query.evidence, query.event
    listed = math.prod(joint.sizes) if joint.pseudocounts else len(joint.weights)
    columns = sorted({*query.variables, *evidence.mentioned} if listed > _MOST_ROWS else joint.discrete)
    sizes = [joint.sizes[v] for v in columns]
    if not joint.pseudocounts:
        examples, places = unique_rows(joint.codes[columns])
        codes = joint.codes[:, examples]
    elif math.prod(sizes) <= _MOST_COMBINATIONS:
        places = np.ravel_multi_index(tuple(joint.codes[columns]), sizes)
        codes = np.zeros((len(joint.variables), math.prod(sizes)), dtype=np.int16)
        codes[columns] = np.indices(sizes).reshape(len(columns), -1)
    else:
        return TooManyRows(query)

    weights = _merged_weights(joint, places, codes.shape[1])
    matches = matching_rows(query.engine, codes, evidence)
    weighted = weights * matches
    for soft in evidence.likelihoods:
        weighted = weighted * np.array(soft.values, dtype=weighted.dtype)[codes[soft.variable]]
    in_event = matches & holds(event, codes.__getitem__) if event else None
    return RowSum(query, joint, tuple(columns), codes, weights, matches, weighted, in_event)


def _merged_weights(joint: JointDistribution, places: Ints, count: int) -> Floats | Fractions:
    """Of `count` merged rows, where `places` says which of them each of the joint's rows goes into."""
    if joint.written is not None:
        written = np.full(count, Fraction(0), dtype=object)
        np.add.at(written, places, np.array(joint.written))
        return written
    counts = weighted_count(places, joint.weights, count)
    if not joint.pseudocounts:
        return counts
    each = joint.pseudocounts * (math.prod(joint.sizes) // count)
    return np.array([exact(weight) + each for weight in counts], dtype=object)
