"""A cell, or a question, that fails as it stands and may be in the notation of a book."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.subscripts import at_step
from bayesmagic.compiler.cell import CompiledCell, compile_cell
from bayesmagic.compiler.sources import model_behind
from bayesmagic.compiler.time.words import nodes_within, subscripts_of
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.language.parser import lines_of, parse_lines
from bayesmagic.language.textbook.cells import after_failing
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.network import BayesianNetwork, CoreModel


def reread_cell(
    text: str, magic: str, names: Mapping[str, object], is_kept: bool
) -> tuple[s.ParsedCell, CompiledCell] | None:
    """None if there is no other reading. A model that `is_kept` may later be asked anything."""
    typed = lines_of(text, None)
    use = re.search(r"(?m)^\s*use\s+(\w+)", text)
    used = model_behind(names.get(use[1])) if use else None
    lines = after_failing(typed, used.names if used else ())
    may_lack_start = not (is_kept or use) and any("[t-1]" in line for line in lines)
    if lines == typed and not may_lack_start:
        return None
    cell = parse_lines(lines, names)
    built = _from_any_start(cell, magic, names) if may_lack_start else None
    return cell, built or compile_cell(cell, magic, names)


def reread_question(question: s.Question, model: CoreModel, names: Mapping[str, object]) -> s.Question | None:
    """None if there is no other reading."""
    is_bare = isinstance(model, BayesianNetwork) and model.bare
    if (
        is_bare
        and isinstance(question, s.Probability)
        and any(isinstance(one, s.Do) for one in question.given)
    ):
        return s.Explain(question, question.span)  # arcs alone give the formula
    typed = question.span.text  # with what other lines have added to it, such as their evidence
    (line,) = after_failing([typed], model.names)
    questions = (
        () if line == typed else parse_lines([*[""] * (question.span.line - 1), line], names).questions
    )
    return questions[0] if len(questions) == 1 else None


def _from_any_start(cell: s.ParsedCell, magic: str, names: Mapping[str, object]) -> CompiledCell | None:
    """A chain with no first table, if no answer depends on one."""
    places = list(subscripts_of(cell.definitions))
    lagged = {place.name: word for place, word in places if place.kind == "relative" and place.step < 0}
    if len(lagged) != 1 or any(place.kind == "step" for place, _ in places):
        return None
    ((name, word),) = lagged.items()
    if not cell.questions or not all(_forgets_start(question, name) for question in cell.questions):
        return None
    asked = [place for place, _ in subscripts_of(cell.questions)]
    first = at_step(name, 0 if any(place.kind == "step" and place.step == 0 for place in asked) else 1)
    head = s.Probability((s.Bare(s.Word(first, word.span), word.span),), (), word.span)
    start = s.Entry(head, s.Uniform(word.span), word.span)
    try:
        built = compile_cell(cell._replace(definitions=(*cell.definitions, start)), magic, names)
    except ModelError as error:
        if error.span == word.span.as_typed():
            return None
        raise
    model = built.model
    if not isinstance(model, DynamicNetwork) or model.static or model.bare:
        return None
    node = model.tables[model.processes.index(name), None]
    table = model.cpds[node]
    if len(model.parents[node]) != 1 or not isinstance(table, DiscreteCPD):
        return None
    # The stationary distribution is unique where P - I lacks just one rank.
    count = len(table.values)
    is_unique = np.linalg.matrix_rank(table.values - np.eye(count), tol=1e-12) == count - 1
    if not is_unique and any(place.kind == "limit" for place in asked):
        return None
    note = f"{first} has no table, so it is shown as uniform. No answer here depends on that."
    return built._replace(model=replace(model, notes=(*model.notes, note), has_priors=False))


def _forgets_start(question: s.Question, name: str) -> bool:
    """Whether each P(…) in it is about the long run, or is given the state at its earliest step."""
    if not isinstance(question, s.Probability | s.Moment | s.Arithmetic | s.Expect | s.Quiz):
        return False
    parts = [part for part in nodes_within(question) if isinstance(part, s.Probability | s.Moment)]
    return bool(parts) and all(_is_from_a_state(part, part.given, name) for part in parts)


def _is_from_a_state(question: s.Question, given: Sequence[s.Term], name: str) -> bool:
    places = [place for place, _ in subscripts_of(question)]
    if {place.kind for place in places} == {"limit"}:
        return not given
    if not places or any(place.kind not in ("step", "range") for place in places):
        return False
    earliest = at_step(name, min(place.step for place in places))
    terms = (term for term in s.conjuncts(given) if isinstance(term, s.Leaf))
    return any(s.word_of(term).text == earliest and getattr(term, "sign", "=") == "=" for term in terms)
