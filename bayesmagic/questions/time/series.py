"""`P(Rain[t] | …)`: a row for each step. A run to t filters, and a run to a number smooths."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.config import check_count, check_memory
from bayesmagic.common.numbers import number
from bayesmagic.common.subscripts import subscripted
from bayesmagic.compiler.events import resolve_event, variable_of
from bayesmagic.compiler.time.findings import findings_of, without_subscripts
from bayesmagic.compiler.time.words import is_run, subscripts_of
from bayesmagic.errors import QuestionError
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Is
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.unrolling import chain_for, last_step, unrolled_evidence
from bayesmagic.render.document import MOST_COLUMNS, MOST_ROWS, Bar, Cell, Grid, Line, abridged, muted, strong
from bayesmagic.render.page import Page
from bayesmagic.render.time import steps_plot

if TYPE_CHECKING:
    import pandas as pd

USUAL_STEPS = 10  # where nothing says how many
_MOST_FILTERED = 500  # steps, where each is a question of its own
_MOST_LINES = 8


@dataclass(frozen=True)
class StepSubject:
    """What stands before the bar, if that is about one step of one process."""

    process: int
    step: int
    states: frozenset[int] | None  # None for the whole variable

    def entry(self, network: DynamicNetwork, values: Floats) -> Floats | None:
        """Of (states, …), what stands for the answer, if one number does."""
        yes = network.processes.variables[self.process].yes
        if self.states is None:
            return None if yes is None else np.asarray(values[yes])
        return np.asarray(values[sorted(self.states)].sum(axis=0).clip(max=1))


def subject_of(network: DynamicNetwork, targets: Sequence[s.Condition]) -> StepSubject | None:
    """None unless it is one variable with states, or an event on one."""
    inner = targets[0].part if isinstance(targets[0], s.Negation) else targets[0]
    if len(targets) > 1 or not isinstance(inner, s.Leaf):
        return None
    place = subscripted(s.word_of(inner).text)
    name = place.name if place else s.word_of(inner).text
    process = network.processes.spellings.get(name)
    if process not in network.processes.discrete or len(list(subscripts_of(inner))) != bool(place):
        return None
    if place and place.kind in ("range", "so_far"):
        return None
    process, step = (
        variable_of(network.processes, s.Word(name, inner.span)),
        place.step if place else network.first,
    )
    if isinstance(targets[0], s.Bare) or (isinstance(targets[0], s.Comparison) and s.is_open(targets[0])):
        return StepSubject(process, step, None)
    plain = without_subscripts(targets[0])
    event = resolve_event(network.processes, plain) if isinstance(plain, s.Condition) else None
    return StepSubject(process, step, event.states) if isinstance(event, Is) else None


@dataclass(frozen=True, eq=False)
class StepSeries(Result):
    question: str
    how: str
    subject: str
    labels: tuple[str, ...]
    values: Floats  # (labels, steps)
    main: int | None  # the label that is drawn alone, if one says it all

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(
            self.values.T, pd.RangeIndex(1, self.values.shape[1] + 1, name="step"), self.labels
        )

    def page(self) -> Page:
        shown = range(min(len(self.labels), MOST_COLUMNS))
        rows: list[list[Cell]] = []
        for step, values in enumerate(self.values.T[:MOST_ROWS], 1):
            bar = [] if self.main is None else [Bar(float(values[self.main]))]
            rows.append([str(step), *(number(values[k]) for k in shown), *bar])
        header = ["step", *(self.labels[k] for k in shown), *([] if self.main is None else [""])]
        likeliest = sorted(np.argsort(-self.values.mean(axis=1), kind="stable")[:_MOST_LINES].tolist())
        lines = {self.labels[k]: self.values[k] for k in (likeliest if self.main is None else [self.main])}
        headline = Line([strong(abridged(self.question)), muted(f" · {self.how}")])
        return Page(
            [headline, Grid(header, rows, total=self.values.shape[1]), steps_plot(self.subject, lines)]
        )


def step_series(network: DynamicNetwork, question: s.Probability) -> StepSeries:
    subject = subject_of(network, question.targets)
    relative = [word for place, word in subscripts_of(question.given) if place.kind == "relative"]
    if subject is None or subject.step or relative or subject.process in network.static:
        name = network.processes.names[network.changing[0]]
        raise QuestionError(
            "a row for each step is of one variable with states, at [t], given numbered steps or runs",
            relative[0].span if relative else None,
            f"write P({name}[t] | …), or number every step; `show tables` shows the shared tables",
        )
    has_steps = any(subscripts_of(question.given))
    last = max(last_step(network, question.given), 1) if has_steps else USUAL_STEPS
    values = marginals_by_step(network, subject.process, question.given, last)
    how = "smoothing: each step, given all the findings" if has_steps else f"the first {last} steps"
    if any(map(_is_run_to_t, _plain_terms(question.given))):
        how = "filtering: each step, given the findings so far"
    variable, typed = network.processes.variables[subject.process], question.targets[0].span.typed
    if subject.states is None:
        return StepSeries(question.span.typed, how, typed, variable.states, values, variable.yes)
    entry = subject.entry(network, values)
    assert entry is not None
    return StepSeries(question.span.typed, how, typed, ("probability",), entry[None], 0)


def marginals_by_step(network: DynamicNetwork, process: int, given: Sequence[s.Term], last: int) -> Floats:
    """(states, steps 1 to `last`). At each, the runs to t have come only so far."""
    check_memory(
        2 * last * network.processes.sizes[process], f"a row for each of {last:,} steps", "ask for fewer"
    )
    terms = _plain_terms(given)
    fixed = [term for term in terms if not _is_run_to_t(term)]
    for term in fixed:
        for place, word in subscripts_of(term):
            if place.kind == "so_far":
                hint = f"give it values, on its own between commas: {word.text} = (…)"
                raise QuestionError(f"{word.text} cannot stand here", word.span, hint)
    if not (found := chain_for(network, terms, last)):
        return _by_unrolling(network, process, terms, last)
    chain, findings = found
    check_memory(6 * last * chain.space.size, f"a row for each of {last:,} steps", "ask for fewer")
    trellis = future = chain.trellis(findings.table(network.first, last))
    if len(fixed) < len(terms) and (known := findings_of(network, fixed)):
        future = chain.trellis(known.table(network.first, last))
    return trellis.marginals(process, trellis.beliefs(future if fixed else None))[:, 1 - network.first :]


def _plain_terms(given: Sequence[s.Term]) -> list[s.Term]:
    """With a do(…) of its own for each intervention."""
    return [
        term._replace(parts=(part,)) if isinstance(term, s.Do) and isinstance(part, s.Condition) else part
        for term in s.conjuncts(given)
        for part in (s.conjuncts(term.parts) if isinstance(term, s.Do) else [term])
    ]


def _is_run_to_t(term: s.Term) -> bool:
    run = term.parts[0] if isinstance(term, s.Do) else term
    return isinstance(run, s.Comparison) and is_run(run) and run.name.text.endswith("..t]")


def _up_to(term: s.Term, step: int) -> s.Term:
    """A run to t, as far as this step."""
    if isinstance(term, s.Do) and isinstance(part := _up_to(term.parts[0], step), s.Condition):
        return term._replace(parts=(part,))
    if isinstance(term, s.Comparison) and _is_run_to_t(term) and (place := subscripted(term.name.text)):
        name = replace(term.name, text=f"{place.name}[{place.step}..{max(step, place.step)}]")
        return term._replace(name=name, values=term.values[: max(step + 1 - place.step, 0)])
    return term


def _by_unrolling(network: DynamicNetwork, process: int, terms: Sequence[s.Term], last: int) -> Floats:
    filters = any(map(_is_run_to_t, terms))
    if filters:
        check_count(
            last, _MOST_FILTERED, "steps to filter on the unrolled network", "give plain findings, or fewer"
        )
    columns = []
    for step in range(1, last + 1) if filters else [last]:
        context, evidence = unrolled_evidence(network, [_up_to(term, step) for term in terms], last)
        model = context.model
        if filters:
            columns.append(context.engine.posterior([model.index(network.name_at(process, step))], evidence))
        else:
            every = context.engine.marginals(evidence)
            columns = [every[model.index(network.name_at(process, t))] for t in range(1, last + 1)]
    return np.column_stack(columns)
