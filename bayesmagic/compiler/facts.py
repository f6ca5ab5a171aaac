"""A cell of facts about one joint distribution: `P(A) = 0.5`, `P(B) = 0.4`, `P(A and B) = 0.2`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from bayesmagic.common.config import check_count
from bayesmagic.common.conflicts import needed_to_fail
from bayesmagic.common.names import name_text, truth
from bayesmagic.common.wording import listing
from bayesmagic.compiler.events import resolve_event, resolve_targets
from bayesmagic.compiler.evidence import resolve_evidence
from bayesmagic.compiler.probabilities import check_probability
from bayesmagic.compiler.states import YES_NO
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.errors import BayesError, ModelError, Span, at
from bayesmagic.inference import FactInference
from bayesmagic.language import syntax as s
from bayesmagic.model.evidence import And, Not, Or, state_is
from bayesmagic.model.facts import MAX_FACT_VARIABLES, MAX_FACTS, Fact
from bayesmagic.model.network import BayesianNetwork, JointDistribution, unlinked
from bayesmagic.model.variables import Variable

_MOST_IN_EXERCISE, _FEW_VARIABLES = 12, 5  # beyond these, a mistake would be slow to report
_AS_TABLES = "or write the model as tables, such as P(A) and P(B | A)"


def has_formula(definitions: Sequence[s.Definition]) -> bool:
    """Whether an entry gives the probability of what no table has a place for, such as an `or`."""

    def is_formula(term: s.Term) -> bool:
        return (
            is_formula(term.part)
            if isinstance(term, s.Negation)
            else isinstance(term, s.Junction | s.AtLeast)
        )

    entries = (one for one in definitions if isinstance(one, s.Entry))
    return any(is_formula(term) for entry in entries for term in s.conjuncts(entry.head.targets))


def are_all_facts(definitions: Sequence[s.Definition]) -> bool:
    """Whether the cell has nothing but single numbers, lists of states and logical variables."""
    return all(map(_can_stand_among_facts, definitions))


def _can_stand_among_facts(statement: s.Definition) -> bool:
    if isinstance(statement, s.Entry):
        return s.only_number(statement.row) is not None
    return isinstance(statement, s.Declaration | s.Logical)


def written_facts(definitions: Sequence[s.Definition]) -> JointDistribution:
    for statement in definitions:
        if not _can_stand_among_facts(statement):
            raise ModelError(
                "this cell states facts about `and` or `or`, so arcs and tables cannot stand beside them",
                statement.span,
                f"give one number on each line, as in P(A or B) = 0.8; {_AS_TABLES}",
            )
    model = _variables_of(definitions)
    stated = [one for one in definitions if isinstance(one, s.Entry | s.Logical)]
    return joint_of_facts(model.variables, [(_fact(model, one), one.span) for one in stated])


def facts_that_settle(
    definitions: Sequence[s.Definition], questions: Sequence[s.Question]
) -> JointDistribution | None:
    """Entries that make no network, such as P(A), P(B | A) and P(B), if they settle all that is asked."""
    asked = [one.question if isinstance(one, s.Explain | s.Expect) else one for one in questions]
    probabilities = [one for one in asked if isinstance(one, s.Probability)]
    if not 0 < len(probabilities) == len(asked) or len(definitions) > _MOST_IN_EXERCISE:
        return None
    stated = {one.head.span.typed for one in definitions if isinstance(one, s.Entry)}
    if all(one.span.typed in stated for one in probabilities):
        return None  # this only reads an entry back, and the network was meant
    try:
        if not are_all_facts(definitions) or len(_variables_of(definitions).variables) > _FEW_VARIABLES:
            return None
        joint = written_facts(definitions)
        inference = FactInference(joint.variables, joint.facts)
        for one in probabilities:
            event, evidence = resolve_targets(joint, one.targets), resolve_evidence(joint, one.given)
            if not inference.can_happen(evidence) or not inference.bounds(event, evidence).settled:
                return None
    except BayesError:
        return None
    return joint


def _variables_of(definitions: Sequence[s.Definition]) -> BayesianNetwork:
    symbols = SymbolTable([one for one in definitions if isinstance(one, s.Declaration | s.Logical)], {})
    states = {state for variable in symbols.declared.values() for state in variable.states}
    for entry in definitions:
        for leaf in s.leaves([*entry.head.targets, *entry.head.given] if isinstance(entry, s.Entry) else ()):
            if isinstance(leaf, s.Bare) and leaf.word.text in states:
                continue
            name = symbols.add(s.word_of(leaf))
            values = leaf.values if isinstance(leaf, s.Comparison) and name not in symbols.declared else ()
            if any(truth(word.text) is None for word in values):
                raise _not_yes_no(name, leaf.span)
    for name, variable in symbols.declared.items():
        if len(variable.states) != 2:
            raise _not_yes_no(name, symbols.declared_at[name])
    names = symbols.names()
    with at(symbols.places[names[-1]]):
        check_count(
            len(names), MAX_FACT_VARIABLES, "variables in a cell of facts", f"use fewer, {_AS_TABLES}"
        )
    return unlinked([symbols.declared.get(name) or Variable(name, YES_NO) for name in names])


def _not_yes_no(name: str, span: Span) -> ModelError:
    return ModelError(
        f"facts about `and` or `or` take yes/no variables, and {name_text(name)} is not one",
        span,
        f"give every row of the joint table and nothing else; {_AS_TABLES}",
    )


def _fact(model: BayesianNetwork, statement: s.Entry | s.Logical) -> Fact:
    """A logical variable is the fact that it and its event always agree."""
    with at(statement.span):
        if isinstance(statement, s.Logical):
            v, event = model.index(statement.name.text), resolve_event(model, statement.event)
            yes = model.variables[v].yes or 0
            agree = And((state_is(v, yes), event)), And((state_is(v, 1 - yes), Not(event)))
            return Fact(Or(agree), None, Fraction(1))
        number = s.only_number(statement.row)
        assert number is not None
        check_probability(number)
        conditions = [term for term in statement.head.given if isinstance(term, s.Condition)]
        if len(conditions) < len(statement.head.given):
            raise ModelError(
                "a fact can be given events, and nothing else", hint="ask it as a question, without ="
            )
        given = resolve_targets(model, conditions) if conditions else None
        return Fact(resolve_targets(model, statement.head.targets), given, number.value)


def joint_of_facts(variables: tuple[Variable, ...], stated: list[tuple[Fact, Span]]) -> JointDistribution:
    """It has rows only if the facts leave just one joint distribution."""
    with at(stated[-1][1]):
        check_count(len(stated), MAX_FACTS, "facts", f"state fewer, {_AS_TABLES}")

    def conflict(some: list[tuple[Fact, Span]]) -> bool:
        return FactInference(variables, [fact for fact, _ in some]).conflict()

    facts = tuple(fact for fact, _ in stated)
    inference = FactInference(variables, facts)
    if inference.conflict():
        culprits = needed_to_fail([], stated, conflict)
        named = [f"{fact.text(variables)} (line {span.line})" for fact, span in culprits]
        verdict = "cannot hold" if len(named) == 1 else "cannot all hold"
        raise ModelError(
            f"{listing(named, last=' and ')} {verdict}", culprits[-1][1], "correct a number, or remove a line"
        )
    only = inference.only_joint()
    shares = () if only is None else tuple(map(Fraction, only))
    return JointDistribution(
        variables=variables,
        codes=inference.codes[:, : len(shares)],
        weights=np.array(shares, dtype=float),
        written=shares,
        facts=facts,
    )
