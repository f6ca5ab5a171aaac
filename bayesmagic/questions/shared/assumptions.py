"""Checks and notes for any question: on variables that no arc links, hidden ones, and repeated trials."""

from __future__ import annotations

from collections.abc import Iterator

from bayesmagic.common.names import casefold, name_text
from bayesmagic.common.wording import listing
from bayesmagic.compiler.bare_words import states_meant_in
from bayesmagic.compiler.comparisons import relation_in
from bayesmagic.compiler.evidence import resolve_evidence
from bayesmagic.compiler.formulas import formula_in
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import at
from bayesmagic.language import syntax as s
from bayesmagic.model.assumptions import check_exclusivity_known, unlinked_among
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.identifiability import check_identifiable
from bayesmagic.model.network import BayesianNetwork, CoreModel

_MOST_NAMED = 6


def check_exclusivity(statement: s.Question, model: CoreModel) -> None:
    """Stops where the answer depends on whether some variables are really the states of one."""
    if model.has_maybe_exclusive:
        for part in _parts(statement):
            with at(part.span):
                variables = range(len(model.names)) if _joins_all(part, model) else _variables(part, model)
                check_exclusivity_known(model, variables, with_any_other=_is_about_each(part, model))


def check_repeats(statement: s.Question, model: CoreModel) -> None:
    """Stops where a question repeats a variable, and is also about something that depends on it."""
    for part in _parts(statement):
        terms = s.conjuncts([*getattr(part, "targets", ()), *getattr(part, "given", ())])
        if repeats := [term for term in terms if isinstance(term, s.Times)]:
            with at(part.span):
                asked = range(len(model.names)) if _joins_all(part, model) else _variables(part, model)
                check_trials(model, resolve_evidence(model, repeats), asked)


def check_hidden(statement: s.Question, model: CoreModel) -> None:
    """Stops where a probability names a hidden variable whose tables the data does not settle."""
    for part in _parts(statement) if model.learned and model.learned.hidden else ():
        if isinstance(part, s.Probability | s.Map):
            with at(part.span):
                check_identifiable(model, _variables(part, model))


def _joins_all(question: s.Question, model: CoreModel) -> bool:
    """Whether the answer gives a state to every variable at once."""
    if isinstance(question, s.Map):
        return not question.names
    if isinstance(question, s.Show):
        return casefold(question.what.text) == "joint" and _is_about_each(question, model)
    return isinstance(question, s.Sample)


def _is_about_each(question: s.Question, model: CoreModel) -> bool:
    if isinstance(question, s.Show):
        return model.spellings.get(question.what.text) is None
    return isinstance(question, s.WhatIf | s.Informative)


def independence_note(statement: s.Question, model: CoreModel) -> str | None:
    """For an answer that joins variables between which no path of arcs runs."""
    if isinstance(model, DynamicNetwork):
        return None
    # A check is no answer, and a quiz must not give its working away.
    if isinstance(statement, s.Expect | s.Quiz) or not isinstance(model, BayesianNetwork) or model.bare:
        return None
    for part in _parts(statement):
        if not isinstance(part, s.Probability | s.Map | s.Classify):
            continue
        named = list(_variables(part, model))
        groups = unlinked_among(model, named)
        if len(groups) > 1:
            # Each group goes by its first mention, so that `P(A > B | …)` speaks of A and B.
            firsts = [next((v for v in named if v in group), group[0]) for group in groups]
            names = listing([name_text(model.names[v]) for v in firsts], _MOST_NAMED, " and ")
            return f"This takes {names} to be independent, since no arc or table links them."
    return None


def _parts(statement: s.Question) -> Iterator[s.Question]:
    """The questions within a statement that are each answered on their own."""
    if isinstance(statement, s.Arithmetic):
        for operand in statement.operands:
            if not isinstance(operand, s.Number):
                yield from _parts(operand)
    elif (inner := getattr(statement, "question", None)) and not isinstance(inner, s.Word):
        yield from _parts(inner)
    else:
        yield statement


def _variables(node: object, model: CoreModel) -> Iterator[int]:
    """Those that a part of a question names. A word that names none is for the question to refuse."""
    if isinstance(node, s.Word):
        if (v := model.spellings.get(node.text)) is not None:
            yield v
    elif isinstance(node, s.Leaf | s.Formula) and (formula := formula_in(model, node)):
        for name in s.names_in(formula.sides):
            yield from _variables(name, model)
    elif isinstance(node, s.Bare):
        owners = [model.index(one.variable) for one in states_meant_in(model, node.word.text)]
        yield from owners[:1] or _variables(node.word, model)
    elif isinstance(node, s.Comparison):
        for v in _variables(node.name, model):
            if not model.variables[v].discrete:  # it has no states, so a name beside it is a variable
                yield v
                yield from _variables(tuple(node.values), model)
            else:
                relation = relation_in(model, v, node)
                yield from relation.variables if relation else [v]
    elif isinstance(node, s.Soft):
        yield from _variables(node.name, model)
    elif isinstance(node, tuple) and not isinstance(node, s.Evaluate | s.Predict | s.Save):
        for part in node:
            yield from _variables(part, model)
