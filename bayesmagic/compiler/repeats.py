"""A variable that is named twice in one list. Its writer may mean two trials, and a model holds one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from bayesmagic.common.subscripts import subscripted
from bayesmagic.common.wording import listing
from bayesmagic.errors import ImpossibleEvidence, QuestionError, Span
from bayesmagic.language.syntax import Word
from bayesmagic.model.cpd.canonical import LogicalCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.evidence import Event, Is
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.notation import event_text


def check_one_trial(
    model: CoreModel, events: Sequence[Event], spans: Sequence[Span] = (), may_conflict: bool = False
) -> None:
    """Refuses `Heads, Heads` and, unless they `may_conflict`, `Heads, not Heads`; but not `X > 2, X < 5`."""
    places: dict[int, dict[int, Is]] = defaultdict(dict)  # each variable's events, by their place in the list
    seen: set[Event] = set()
    for place, event in enumerate(events):
        if isinstance(event, Is):
            places[event.variable][place] = event
        elif event in seen:
            message = f"{event_text(event, model.variables)} is said twice"
            raise QuestionError(message, spans[place] if spans else None, "remove one of them")
        else:
            seen.add(event)
    for v, said in places.items():
        states = [event.states for event in said.values()]
        if len(set(states)) < len(states):
            error, cause = QuestionError, "and the model holds one trial of it"
        elif not may_conflict and all(states) and not frozenset.intersection(*states):
            error, cause = ImpossibleEvidence, "which is impossible in the one trial that the model holds"
        else:
            continue
        if error is ImpossibleEvidence and subscripted(model.names[v]):  # a step is not tried again
            texts = listing([event_text(event, model.variables) for event in said.values()], last=" and ")
            message = f"the evidence is impossible: {texts} cannot hold together"
            raise error(message, _span(list(said), spans), "drop one of them, or check their steps")
        message = f"{model.names[v]} is named {len(said)} times here, {cause}"
        raise error(message, _span(list(said), spans), _hint(model, v, list(said.values())))


def check_named_once(model: CoreModel, variables: Sequence[int], words: Sequence[Word]) -> None:
    """For variables with no state chosen, as in `P(Roll, Roll)`."""
    seen: set[int] = set()
    for v, word in zip(variables, words, strict=True):
        if v in seen:
            message = f"{model.names[v]} is named twice here, and the model holds one trial of it"
            raise QuestionError(message, word.span, "remove one of them, or give each trial its own variable")
        seen.add(v)


def _span(places: Sequence[int], spans: Sequence[Span]) -> Span | None:
    """All of them if they stand together, and else the last."""
    if not spans:
        return None
    first, last = spans[places[0]], spans[places[-1]]
    are_together = places[-1] - places[0] == len(places) - 1 and first.line == last.line
    return first.through(last) if are_together else last


def _hint(model: CoreModel, v: int, events: Sequence[Is]) -> str:
    counts = Counter(event_text(event, model.variables) for event in events)
    once = f"for one trial write `{next(iter(counts))}`"
    if (
        isinstance(model, BayesianNetwork)
        and not model.bare
        and isinstance(model.cpds[v], LogicalCPD | ComputedCPD)
    ):
        return f"{once}; {model.names[v]} follows from other variables, of which each trial needs its own"
    form = "{} {} {}" if model.variables[v].is_named_bare else "{} {} ({})"
    trials = [form.format(count, "time" if count == 1 else "times", text) for text, count in counts.items()]
    return f"for {len(events)} separate trials write `{', '.join(trials)}`; {once}"
