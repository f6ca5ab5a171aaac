"""Evidence on numbered steps, resolved against a dynamic network's processes with no step unrolled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.arrays import MISSING, log
from bayesmagic.common.config import check_memory
from bayesmagic.common.names import name_text, spell
from bayesmagic.common.subscripts import Subscripted, at_step, subscripted
from bayesmagic.compiler.events import variable_of
from bayesmagic.compiler.evidence import resolve_evidence
from bayesmagic.compiler.time.words import is_run, nodes_within, subscripts_of, words_of
from bayesmagic.errors import ImpossibleEvidence, ModelError, QuestionError, Span
from bayesmagic.inference import Findings, Run, SoftFinding
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import described
from bayesmagic.language.parser import parse_evidence
from bayesmagic.language.subscripts import PythonRun, is_gap, run_of
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence, Is

_PLAIN = 1e100  # a number below this is a valid reading with no further check
_PER_FINDING = 24  # floats of memory that a finding at one step may take
_PER_SOFT_FINDING = 64


def steps_in(network: DynamicNetwork, node: object) -> list[tuple[int, Subscripted]]:
    """The process and the subscript of each name that has one. Mistakes in them are raised here."""
    for part in nodes_within(node):
        if isinstance(part, s.Negation) and isinstance(part.part, s.Leaf):
            _check_negated(part.part, part.span)
    for leaf in s.leaves(_terms_in(node)):
        word = s.word_of(leaf)
        if network.processes.spellings.exact.get(word.text) in network.changing:
            hint = f"give it a step, as in {at_step(word.text, 1)}"
            raise ModelError(f"{word.text} changes from step to step", word.span, hint)
    found = []
    for place, word in subscripts_of(node):
        if word.quoted and place.name not in network.processes.spellings:
            continue
        process = variable_of(network.processes, s.Word(place.name, word.span))
        if process in network.static:
            raise ModelError(f"{place.name} is the same at all times", word.span, "leave out its subscript")
        if place.kind not in ("relative", "limit") and place.step < network.first:
            message = f"step {place.step} is before the first step, which is {network.first}"
            raise ModelError(message, word.span, f"start from {at_step(place.name, network.first)}")
        if place.last < place.step and place.kind == "range":
            raise ModelError(f"{word.text} is not a range of steps", word.span, "put the earlier step first")
        found.append((process, place))
    return found


def _check_negated(leaf: s.Leaf, span: Span) -> None:
    """`not Rain[1..3]` may mean at no step, or not at every one."""
    word = s.word_of(leaf)
    place = subscripted(word.text)
    if place is None or place.kind != "range" or place.last <= place.step or is_run(leaf):
        return
    never = f"{word.text} in (no)" if isinstance(leaf, s.Bare) else f"{word.text} in (the other states)"
    ends = (
        leaf.span.typed.replace(word.span.typed, at_step(place.name, t)) for t in (place.step, place.last)
    )
    raise QuestionError(
        f"`not` before {word.text} may mean at none of these steps, or not at all of them",
        span,
        f"write `{never}` for none, or `not ({' and … and '.join(ends)})`",
    )


def _terms_in(node: object) -> Iterator[s.Term]:
    if isinstance(node, s.Do):
        yield from node.parts
    elif isinstance(node, s.Condition):
        yield node
    elif isinstance(node, tuple | list) and not isinstance(node, Span | s.Expect):
        for part in node:
            yield from _terms_in(part)


def without_subscripts(node: s.Term) -> s.Term:
    """A finding on one variable, as one on its process."""

    def plain(word: s.Word) -> s.Word:
        place = subscripted(word.text)
        return replace(word, text=place.name, quoted=True) if place else word

    if isinstance(node, s.Bare):
        return node._replace(word=plain(node.word))
    if isinstance(node, s.Comparison | s.Soft):
        return node._replace(name=plain(node.name))
    if isinstance(node, s.Negation) and isinstance(part := without_subscripts(node.part), s.Condition):
        return node._replace(part=part)
    return node


def findings_of(network: DynamicNetwork, terms: Sequence[s.Term]) -> Findings | None:
    """None if some term ties several variables together, or is not a plain finding."""
    runs: dict[int, list[Run]] = defaultdict(list)
    soft: list[SoftFinding] = []
    for term in s.conjuncts(terms):
        for part in s.conjuncts(term.parts) if isinstance(term, s.Do) else [term]:
            found = _finding(network, part, forced=isinstance(term, s.Do))
            if found is None:
                return None
            if isinstance(found, list):
                soft += found
            else:
                runs[found[0]].append(found[1])
    return Findings({process: _merged(network, process, its) for process, its in runs.items()}, tuple(soft))


def _finding(
    network: DynamicNetwork, term: s.Term, forced: bool
) -> tuple[int, Run] | list[SoftFinding] | None:
    inner = term.part if isinstance(term, s.Negation) else term
    places = [place for place, _ in subscripts_of(term)]
    if not isinstance(inner, s.Leaf | s.Soft) or len(places) > 1:
        return None
    word = next(words_of(inner))
    if (places and not subscripted(word.text)) or (is_run(inner) and inner is not term):
        return None
    first, last = (places[0].step, places[0].last) if places else (network.first, network.first)
    if isinstance(term, s.Comparison) and is_run(term):
        return _run(network, term, first, forced)
    if isinstance(inner, s.Comparison) and inner.values[0].wildcard:
        return None
    named = network.processes.spellings.get(places[0].name if places else word.text)
    if isinstance(inner, s.Bare) and named is not None and network.processes.variables[named].yes is None:
        return None
    evidence = resolve_evidence(network.processes, [without_subscripts(term)])
    if not places and not network.static.issuperset(evidence.mentioned):
        return None  # a bare state, which says no step
    each = _PER_FINDING if evidence.observed or evidence.leaf_values else _PER_SOFT_FINDING
    check_memory(each * (last - first), f"a finding at each of {last + 1 - first:,} steps", "give fewer")
    steps = np.arange(first, last + 1)
    for process, value in (*evidence.observed.items(), *evidence.leaf_values.items()):
        if not isinstance(value, int | float) or (forced and process in evidence.leaf_values):
            return None
        values = np.full(len(steps), value, float if process in evidence.leaf_values else np.int32)
        return process, Run(steps, values, np.full(len(steps), forced))
    return None if forced else _soft_findings(network, evidence, range(first, last + 1))


def _soft_findings(network: DynamicNetwork, evidence: Evidence, steps: range) -> list[SoftFinding] | None:
    """For one term that is a likelihood, or a set of states."""
    if evidence.likelihoods:
        process, logs = evidence.likelihoods[0].variable, evidence.likelihoods[0].logs
    elif event := next((event for event in evidence.events if isinstance(event, Is)), None):
        holds = np.isin(np.arange(network.processes.sizes[event.variable]), list(event.states))
        process, logs = event.variable, log(holds.astype(float))
    else:
        return None
    return [SoftFinding(process, step, logs) for step in steps]


def _run(network: DynamicNetwork, run: s.Comparison, first: int, forced: bool) -> tuple[int, Run] | None:
    name = next(words_of(without_subscripts(run._replace(values=()))))
    process = variable_of(network.processes, name)
    discrete = network.processes.variables[process].discrete
    if forced and not discrete:
        return None
    gap = MISSING if discrete else np.nan
    meanings: dict[tuple[str, bool], float] = {}

    def meaning(word: s.Word) -> float:
        key = word.text, word.quoted
        if key not in meanings:
            meanings[key] = gap if is_gap(word) else _value(network, process, name, word)
        return meanings[key]

    words = run.values
    kind = np.min_scalar_type(-network.processes.sizes[process]) if discrete else np.dtype(float)
    if not isinstance(words, PythonRun):
        values = np.array(list(map(meaning, words)), kind)
    elif discrete or (numbers := words.numbers()) is None:
        distinct, codes = words.distinct()
        values = np.array(list(map(meaning, distinct)), kind).take(codes)
    else:
        values, doubtful = numbers, np.abs(numbers) > _PLAIN
        if network.processes.variables[process].whole:
            doubtful |= (numbers < 0) | (numbers % 1 > 0)
        for row in np.flatnonzero(doubtful).tolist():
            values[row] = meaning(words[row])  # which raises the mistake, if it is one
    steps, known = np.arange(first, first + len(values)), values != MISSING if discrete else ~np.isnan(values)
    if not known.all():
        steps, values = steps[known], values[known]
    return process, Run(steps, values, np.full(len(steps), forced))


def _value(network: DynamicNetwork, process: int, name: s.Word, word: s.Word) -> float:
    word = replace(word, quoted=not word.wildcard)
    evidence = resolve_evidence(network.processes, [s.Comparison(name, "=", (word,), word.span)])
    value = {**evidence.observed, **evidence.leaf_values}.get(process)
    if not isinstance(value, int | float):
        raise ModelError(f"{word.text} is not one value of {name_text(name.text)}", word.span)
    return float(value)


def _merged(network: DynamicNetwork, process: int, runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    steps, values, forced = (np.concatenate(parts) for parts in zip(*runs, strict=True))
    order = np.lexsort([~forced, steps])
    steps, values, forced = steps[order], values[order], forced[order]
    repeated = np.append(False, steps[1:] == steps[:-1])[: len(steps)]
    if clashes := steps[repeated & (values != np.roll(values, 1))].tolist():
        raise ImpossibleEvidence(f"{network.name_at(process, clashes[0])} is given two different values")
    return Run(steps[~repeated], values[~repeated], forced[~repeated])


def terms_from(given: object) -> tuple[s.Term, ...]:
    """From Python: nothing, text as in a question, or a mapping, in which a range takes a list."""
    if given is None or isinstance(given, str):
        return parse_evidence(given or "")
    if not hasattr(given, "items"):
        hint = 'pass a dict such as {"Umbrella[1..2]": ["yes", "no"]}, or text as in a question'
        raise QuestionError(f"evidence cannot be {described(given)}", hint=hint)
    terms: list[s.Term] = []
    for key, value in given.items():
        text = spell(key).replace(":", "..") if spell(key).endswith("]") else spell(key)
        span = Span(1, 1, len(text), text)
        name, place = s.Word(text, span), subscripted(text)
        if place and place.kind == "range":
            terms.append(run_of(name, PythonRun(value, span), span))
        elif isinstance(value, list | tuple | set | frozenset):
            terms.append(s.Comparison(name, "in", tuple(PythonRun(list(value), span)), span))
        elif not is_gap(word := PythonRun([value], span)[0]):
            terms.append(s.Comparison(name, "=", (word,), span))
    return tuple(terms)
