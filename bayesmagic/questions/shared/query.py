"""What a `P(…)` asks, once its names are looked up. Shared by every question that holds one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import MAX_STATES, check_count
from bayesmagic.common.names import name_text
from bayesmagic.common.progress import progress
from bayesmagic.compiler.bare_words import is_anothers_state
from bayesmagic.compiler.events import resolve_targets
from bayesmagic.compiler.repeats import check_named_once, check_one_trial
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine, refuse_tuned
from bayesmagic.language.syntax import Bare, Comparison, Do, Probability, Term, Times, Word, conjuncts
from bayesmagic.model.cpd.rates import needs_tables
from bayesmagic.model.evidence import And, Event, Evidence, state_is, variables_in
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import event_text, evidence_text
from bayesmagic.questions.shared.context import Context, as_network
from bayesmagic.render.labels import pair_text
from bayesmagic.render.math import Prob

_Answer = TypeVar("_Answer")
Cases: TypeAlias = dict[tuple[int, ...], Floats | None]  # by the states of `each`; None where impossible


@dataclass(frozen=True)
class Given:
    """What follows the bar: evidence, and the variables that ask for a row for each of their states."""

    evidence: Evidence
    each: tuple[int, ...] = ()
    forced: frozenset[int] = frozenset()  # those of `each` that stand inside do(…)

    def combinations(self, model: CoreModel) -> Iterator[tuple[int, ...]]:
        """Of the states of `each`. There may be as many as one variable may have states."""
        sizes = [model.sizes[v] for v in self.each]
        check_count(math.prod(sizes), MAX_STATES, "rows in one answer", "fix some variables, as in `X = a`")
        return itertools.product(*map(range, sizes))

    def case(self, states: Sequence[int]) -> Evidence:
        evidence = self.evidence
        for v, state in zip(self.each, states, strict=True):
            if v in self.forced:
                evidence = replace(evidence, do={**evidence.do, v: state})
            else:
                evidence = evidence.also(state_is(v, state))
        return evidence

    def cases(self, model: CoreModel) -> Iterator[tuple[tuple[int, ...], Evidence]]:
        return ((states, self.case(states)) for states in self.combinations(model))

    def needs_one_case(self, model: CoreModel, question: str) -> QuestionError:
        """The error for a question that has `each`, where a single answer is wanted."""
        v = self.each[0]
        return QuestionError(
            f"{question} has a row for each state of {name_text(model.names[v])}, and one is needed here",
            hint=f"name a state, as in `{pair_text(model.variables[v], 0)}`",
        )

    def text(self, model: CoreModel, starred: bool = True) -> str:
        """A yes/no variable is `starred` wherever its bare name would mean yes."""
        parts = []
        for v in self.each:
            each = name_text(model.names[v])
            if starred and model.variables[v].yes is not None:
                each += " = *"
            parts.append(f"do({each})" if v in self.forced else each)
        return ", ".join(filter(None, [*parts, evidence_text(self.evidence, model.variables)]))


@dataclass(frozen=True)
class Query:
    """A table over `targets` or, if there are none, the probability of `event`.

    With yes/no targets alone, `event` is that all are yes, and gives the table its number.
    """

    engine: Engine
    targets: tuple[int, ...]
    event: Event | None
    given: Given

    @property
    def model(self) -> CoreModel:
        return self.engine.model

    @property
    def variables(self) -> tuple[int, ...]:
        """Those that stand before the bar."""
        return self.targets or tuple(dict.fromkeys(variables_in(self.event) if self.event else ()))

    @property
    def evidence(self) -> Evidence:
        return self.given.evidence

    @property
    def subject(self) -> str:
        """What stands before the bar."""
        if self.targets or self.event is None:
            return ", ".join(name_text(self.model.names[v]) for v in self.targets)
        return event_text(self.event, self.model.variables)

    @property
    def question(self) -> Prob:
        """In the model's own spellings."""
        return Prob(self.subject, self.given.text(self.model))

    @property
    def text(self) -> str:
        return self.question.text

    def _require_one_case(self) -> None:
        if self.given.each:
            raise self.given.needs_one_case(self.model, self.text)

    def network_by_hand(self, what: str) -> BayesianNetwork:
        """The model, for an algorithm that is followed through its tables under one set of evidence."""
        self._require_one_case()
        model, evidence = as_network(self.model, what), self.evidence
        model.require_tables()
        if model.rates:
            raise needs_tables()
        if evidence.jeffrey:
            hint = "give each state as evidence in turn, and weigh the answers by the belief"
            raise QuestionError(
                f"{what} follows one run, and `belief(…)` takes one for each state", hint=hint
            )
        refuse_tuned(model, self.variables, evidence, what)
        if self.engine.identified(self.variables, evidence).model is not model:
            raise QuestionError(
                f"{what} works on the tables, and this effect comes from the data by a formula",
                hint="`explain P(…)` alone shows the formula",
            )
        return model

    def one_event(self) -> Event:
        """The event, for a question that needs a single number."""
        self._require_one_case()
        if self.event is None:
            v = next(v for v in self.targets if self.model.variables[v].yes is None)
            example = event_text(state_is(v, 0), self.model.variables)
            raise QuestionError(
                f"{self.text} is a table of probabilities, and one number is needed here",
                hint=f"name a state, as in `{example}`",
            )
        return self.event


def all_yes(model: CoreModel, targets: Sequence[int]) -> tuple[int, ...] | None:
    """The entry that stands for a whole table, which only a table of yes/no variables has."""
    entry = tuple(yes for v in targets if (yes := model.variables[v].yes) is not None)
    return entry if len(entry) == len(targets) else None


def each_case(
    engine: Engine,
    given: Given,
    under: Callable[[Evidence], _Answer],
    known: dict[tuple[int, ...], _Answer | None] | None = None,
) -> dict[tuple[int, ...], _Answer | None]:
    """`under(evidence)` for each case that is not already `known`. At least one must be possible."""
    if not given.each:
        return {(): under(given.evidence)}
    model, known = engine.model, known or {}
    cases = {states: known.get(states) for states in given.combinations(model)}
    with progress("answering", len(cases) - len(known)) as advance:
        for states in cases:
            if states not in known:
                evidence = given.case(states)
                # Checked first, since the error would search for a minimal conflict.
                if engine.is_possible(evidence):
                    cases[states] = under(evidence)
                advance(1)
    if all(values is None for values in cases.values()):
        engine.require_possible(given.evidence)  # most often the fault is here
        raise ImpossibleEvidence(f"{given.text(model)} is impossible in every case")
    return cases


def resolve(statement: Probability, context: Context) -> Query:
    model = context.model
    words = [word for part in statement.targets if (word := whole_variable(part, model))]
    event: Event | None = None
    targets: tuple[int, ...] = ()
    if len(words) == len(statement.targets):
        targets = tuple(context.discrete(word) for word in words)
        yes = all_yes(model, targets)
        if yes is None:
            check_named_once(model, targets, words)
        else:
            parts = tuple(map(state_is, targets, yes))
            check_one_trial(model, parts, [part.span for part in statement.targets])
            event = parts[0] if len(parts) == 1 else And(parts)
    else:
        event = resolve_targets(model, statement.targets)
    return Query(context.engine, targets, event, resolve_given(statement.given, context))


def resolve_given(terms: Sequence[Term], context: Context, yes_no_too: bool = False) -> Given:
    """Takes `X = *` and bare names out of the evidence; a bare yes/no name means yes, unless `yes_no_too`."""
    model = context.model
    each: dict[int, bool] = {}

    def take(term: Term, forced: bool) -> bool:
        """Notes the term in `each`, if it asks for a row for each state."""
        word = whole_variable(term, model)
        if word is None:
            return False
        v = context.discrete(word)
        if isinstance(term, Bare) and model.variables[v].yes is not None and (forced or not yes_no_too):
            return False
        each[v] = forced or each.get(v, False)
        return True

    rest: list[Term] = []
    for term in terms:
        if isinstance(term, Do):
            if parts := tuple(part for part in term.parts if not take(part, forced=True)):
                rest.append(term._replace(parts=parts))
        elif not take(term, forced=False):
            rest.append(term)
    evidence = context.evidence(rest)
    for v in each:
        if v in evidence.do:
            name = name_text(model.names[v])
            raise QuestionError(
                f"do(…) sets {name} to one state, so it cannot also have a row for each",
                hint=f"keep one of them: `do({name} = *)` sets each state in turn",
            )
    given = Given(evidence, tuple(each), frozenset(v for v in each if each[v]))
    if each:
        check_trials(model, given.case([0] * len(each)))
    return given


def asks_for_trials(statement: Probability) -> bool:
    return any(isinstance(part, Times) for part in conjuncts(statement.targets))


def whole_variable(term: Term, model: CoreModel, states_first: bool = True) -> Word | None:
    """The name, if the term is a variable with no state chosen: `X` or `X = *`."""
    if isinstance(term, Bare) and model.spellings.get(term.word.text) is not None:
        return None if states_first and is_anothers_state(model, term.word.text) else term.word
    if isinstance(term, Comparison) and term.sign == "=" and term.values[0].wildcard:
        return term.name
    return None
