"""The answer to `independent`: an open path with the reason for each step, or the numbers compared."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import counted, listing
from bayesmagic.questions.independent import Factorisation, Separation
from bayesmagic.questions.query import question_text
from bayesmagic.render.beliefs import likeliest
from bayesmagic.render.document import (
    MOST_ROWS,
    Block,
    Grid,
    Line,
    Note,
    Page,
    Picture,
    Row,
    abridged,
    muted,
    strong,
)
from bayesmagic.render.graph import MOST_WHOLE, graph_svg, opening

_MOST_STEPS = 12


def page(answer: Separation | Factorisation) -> Page:
    return _separation(answer) if isinstance(answer, Separation) else _factorisation(answer)


def _verdict(truth: bool, names: Sequence[str], given: str) -> Line:
    claim = f"{listing(names, last=' and ')} are {'' if truth else 'not '}independent"
    return Line([strong("Yes" if truth else "No"), f": {claim}{' given ' * bool(given)}{abridged(given)}."])


def _separation(answer: Separation) -> Page:
    network, path = answer.network, answer.path
    verdict = _verdict(answer.truth, [answer.labels[v] for v in answer.asked], answer.given)
    if answer.truth:
        return Page([verdict, Note("No path between them is open: they are d-separated.")], framed=False)
    steps = [f" {'→' if a in answer.parents[b] else '←'} {answer.labels[b]}" for a, b in pairwise(path)]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS - 1 : -1] = [f" … {len(steps) - _MOST_STEPS:,} more …"]
    blocks: list[Block] = [
        verdict,
        Line(["This path is open: ", strong(answer.labels[path[0]] + "".join(steps))]),
    ]
    middles = range(1, min(len(path) - 1, _MOST_STEPS))
    blocks += [Line(muted(_reason(answer, *path[i - 1 : i + 2])), indent=1) for i in middles]
    real = [v for v in path if v < len(network.variables)]
    only = opening(network, real)
    evidence = replace(answer.evidence, events=(), likelihoods=())
    alt = "the graph, with the open path drawn"
    blocks.append(Picture(lambda: graph_svg(network, evidence=evidence, path=path, only=only), alt))
    if only:
        part = "the start of the path" if len(real) > MOST_WHOLE else "the path and its surroundings"
        blocks.append(Note(f"Only {part}, of {len(network.variables):,} variables."))
    blocks.append(Note("This goes by the arcs alone: special numbers in the tables could still cancel out."))
    return Page(blocks)


def _reason(answer: Separation, before: int, v: int, after: int) -> str:
    name = answer.labels[v]
    arriving = sum(other in answer.parents[v] for other in (before, after))
    if arriving < 2:
        return f"{name} is {('a common cause', 'a link in a chain')[arriving]}, and is not given"
    opener = answer.opener(v)
    how = "is given" if opener == v else f"its descendant {answer.labels[opener]} is given"
    return f"{name} is a common effect, and {how}"


def _factorisation(answer: Factorisation) -> Page:
    joint, given = answer.joint, answer.given.text(answer.joint).replace(" = *", "")
    names = [name_text(joint.names[v]) for v in answer.asked]
    scope = [joint.variables[v] for v in (*answer.given.each, *answer.asked)]
    gaps = np.abs(answer.together - answer.product)
    widest = None if answer.truth else int(np.argmax(gaps >= gaps.max() * (1 - 1e-9)))
    rows = []
    for i in likeliest(answer.together if answer.truth else gaps, MOST_ROWS):
        states = [variable.states[s] for variable, s in zip(scope, answer.codes[:, i], strict=True)]
        numbers = [number(answer.together[i]), number(answer.product[i])]
        rows.append(Row([*states, *numbers], marked=i == widest))
    together = question_text(", ".join(names), given)
    product = " ".join(question_text(name, given) for name in names)
    blocks: list[Block] = [
        _verdict(answer.truth, names, given),
        Grid([*(variable.name for variable in scope), together, product], rows, total=gaps.size),
        Note(
            "The two columns agree in every row."
            if answer.truth
            else f"The two columns differ by up to {number(gaps.max())}, in the marked row."
        ),
    ]
    if gaps.size < math.prod(len(variable.states) for variable in scope):
        blocks.append(Note("Combinations that never occur are left out."))
    if joint.written is None and not answer.truth:
        counts = counted(joint.weights.sum(), "counted row")
        blocks.append(Note(f"This compares {counts} exactly; in a sample, a small gap may be chance."))
    return Page(blocks)
