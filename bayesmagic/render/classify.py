"""`classify`: the board, with a column for each class and each line's push for or against."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text, quoted
from bayesmagic.common.numbers import from_log, normal, number, ratio
from bayesmagic.common.wording import counted, listing
from bayesmagic.questions.classify import Classification, Factor
from bayesmagic.render.board import figure, names_of
from bayesmagic.render.document import (
    Block,
    Cell,
    Grid,
    Line,
    Note,
    Page,
    Push,
    Row,
    Text,
    abridged,
    muted,
    pieces,
    strong,
    typed,
)
from bayesmagic.render.model import summary

_MOST_CLASSES = 6
_MOST_LINES = 24
_FULL_PUSH = math.log(5)  # the shortest scale: weak pushes should not fill the width
_NEARLY_SURE = math.log(1e-7)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def page(answer: Classification) -> Page:
    best, rival, classes = answer.best, answer.rival, answer.classes
    shown = sorted(answer.ranking[:_MOST_CLASSES])
    lines, rest = _strongest(answer)
    rest_logs = sum((factor.logs for factor in rest), np.zeros(len(classes)))
    rest_line = [Factor("summed", answer.target, f"{len(rest):,} weaker lines", rest_logs)] if rest else []
    lines = [answer.prior, *lines, *rest_line]

    # With two classes, yes is always to the right, so that the picture holds still as evidence changes.
    yes = answer.network.variables[answer.target].yes or 0
    right, left = (yes, 1 - yes) if len(classes) == 2 else (best, rival)
    pushes = [factor.push(right, left) for factor in lines]
    scale = max([_FULL_PUSH, *(abs(push) for push in pushes if math.isfinite(push))])
    scale *= 1.25 if any(map(math.isinf, pushes)) else 1

    room = 2 if len(shown) <= 4 else 1  # many columns leave none for the grey part of an entry

    def row(factor: Factor, push: float) -> list[Cell]:
        label = abridged(factor.label, 80) + (f" ×{factor.times}" if factor.times > 1 else "")
        return [
            label,
            *(pieces(_entry(factor, c))[:room] for c in shown),
            Push(max(-1, min(push / scale, 1))),
        ]

    def totals(label: str, logs: Floats) -> list[Cell]:
        return [label, *(from_log(logs[c]) for c in shown)]

    posterior = [strong(_posterior(answer, c)) for c in shown]
    foot: list[Row | list[Cell]] = [
        totals("P(X | class)", answer.log_likelihoods),
        totals("P(X | class) P(class)", answer.log_products),
        Row(
            [strong("P(class | X)"), *posterior, muted(f"÷ P(X) = {from_log(answer.log_evidence)}")],
            rule=True,
        ),
    ]
    arrows = f"← {classes[left]} ".rjust(10) + f"| {classes[right]} →"
    header = ["", *(classes[c] for c in shown), arrows * (left != right)]
    grid = Grid(header, [row(*line) for line in zip(lines, pushes, strict=True)], foot)
    return Page([_headline(answer), grid, *_notes(answer, shown, bool(rest))])


def _posterior(answer: Classification, c: int) -> str:
    """Naive Bayes is often surer than a float can say, and that is still not certainty."""
    rest = float(np.logaddexp.reduce(np.delete(answer.log_posterior, c), initial=-math.inf))
    if -math.inf < rest < _NEARLY_SURE:
        return f"1 − {from_log(rest)}"
    return from_log(answer.log_posterior[c])


def _headline(answer: Classification) -> Line:
    name, best = name_text(answer.network.names[answer.target]), answer.best
    others = [answer.classes[c] for c in answer.tied[1:]]
    tie = f", tied with {listing(others, 5, ' and ')}" if others else ""
    chance = f" with probability {_posterior(answer, best)}{tie}"
    return Line([f"{name} = ", strong(answer.classes[best]), muted(chance)])


def _strongest(answer: Classification) -> tuple[list[Factor], list[Factor]]:
    """The lines to show, in the model's order, and the rest, which show as one product."""
    factors = answer.factors
    if len(factors) <= _MOST_LINES:
        return list(factors), []
    best, rival = answer.best, answer.rival
    ranked = sorted(factors, key=lambda factor: -round(abs(factor.push(best, rival)), 9))
    chosen = set(ranked[: _MOST_LINES - 4])
    return [f for f in factors if f in chosen], ranked[len(chosen) :]


def _entry(factor: Factor, c: int) -> Text:
    decimal = from_log(factor.logs[c])
    if factor.written is not None:
        written = figure(factor.written[c])
        return [strong(written), muted(f" {decimal}")] if "/" in written else strong(written)
    if factor.normals is not None:
        mean, deviation = (values[c] for values in factor.normals)
        return [strong(decimal), muted(f" {normal(mean, deviation)}")]
    as_counted = factor.ratio(c)
    if as_counted is None:
        return strong(decimal)
    fraction = ratio(*as_counted)
    if factor.times > 1:
        fraction = f"({fraction}){str(factor.times).translate(_SUPERSCRIPTS)}"
    return [strong(fraction), muted(f" = {decimal}" if decimal in ("0", "1") else f" {decimal}")]


def _notes(answer: Classification, shown: list[int], cut: bool) -> Iterator[Block]:
    network, classes = answer.network, answer.classes
    if len(shown) < len(classes):
        share = number(np.delete(answer.posterior, shown).sum())
        others = counted(len(classes) - len(shown), "less probable class", "less probable classes")
        yield Note(f"Not shown: {others}, with probability {share} in all.")
    if cut:
        yield Note("The lines that push hardest are shown; .to_pandas() on the answer has them all.")
    zeros = [(f, c) for f in answer.factors if f.counts is not None for c in shown if f.logs[c] == -math.inf]
    if zeros:
        factor, c = zeros[0]
        ruled_out = f"{name_text(network.names[answer.target])} = {classes[c]}"
        yield Note(
            [
                f"One count of 0 ({factor.label}) rules out {ruled_out}; ",
                typed("smooth laplace"),
                " would prevent that.",
            ]
        )
    if any(factor.normals is not None for factor in answer.factors):
        yield Note("A number's likelihood is its density under the class's normal(mean, standard deviation).")
    if answer.unknown:
        yield Note(
            f"Skipped, as training never saw them: {listing([quoted(w) for w in answer.unknown], 20)}."
        )
    if any(factor.summed for factor in answer.factors):
        yield Note("Features that depend on one that is not given share a line, summed over its states.")
    if answer.left_out:
        yield Note(f"Not given, so summed out: {names_of(network, answer.left_out)}.")
    if answer.evidence.do:
        yield Note(
            f"Set by do(…), so no evidence about the class: {names_of(network, list(answer.evidence.do))}."
        )
    if network.learned is not None:
        yield Note(summary(network))
