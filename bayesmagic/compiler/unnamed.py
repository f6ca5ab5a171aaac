"""Variables that a cell speaks of only by their states: `+` and `-`, `+r` and `-r`, or Urn1 and Urn2."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from bayesmagic.common.names import are_opposites, casefold, shared_stem
from bayesmagic.common.wording import listing
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.compiler.symbols import declares
from bayesmagic.language import syntax as s

_MOST_WORDS = 30  # in a cell that was typed by hand
_SIGNED = re.compile(r"([-+−])([^\W\d]\w*|)")


class _Unnamed(NamedTuple):
    name: str  # the one that it should get
    states: tuple[str, ...]
    first: s.Word  # the first mention of one of them


def with_names(definitions: Sequence[s.Definition]) -> tuple[Sequence[s.Definition], list[str]]:
    """The definitions with such variables named and declared, and a note on each."""
    tables = [one for one in definitions if isinstance(one, s.TableStatement)]
    leaves = list(s.leaves(part for one in tables for part in (*one.head.targets, *one.head.given)))
    outcomes = list(_outcomes(tables))
    candidates = [*_signed(leaves), *_sides(tables), *_partitions(tables, outcomes), *outcomes]
    if not candidates:
        return definitions, []
    # Words that something else already makes a variable or a state.
    spoken = {text for one in definitions for text in _named_by(one)}
    for leaf in leaves:
        if isinstance(leaf, s.Comparison):
            spoken.update(word.text for word in (leaf.name, *leaf.values))
    taken = {casefold(text) for text in (*spoken, *(s.word_of(leaf).text for leaf in leaves))}
    drawn = {word.text for one in definitions if isinstance(one, s.Arcs) for word in one.words}
    in_arcs = {casefold(text): text for text in drawn}
    owners: dict[str, str] = {}
    declarations, notes = [], []
    for name, states, first in candidates:
        if any(state in spoken or state in drawn or state in owners for state in states):
            continue
        if _SIGNED.fullmatch(first.text):
            if casefold(name) in taken:
                continue
            name = in_arcs.get(casefold(name), name)
        elif casefold(name) in taken or casefold(name) in in_arcs:
            name = "/".join(states)
        taken.add(casefold(name))
        owners.update(dict.fromkeys(states, name))
        declarations.append(s.Declaration((s.Word(name, first.span),), states, first.span))
        if name.lower() != states[0][1:].lower():  # R for +r and -r needs no note
            notes.append(f"{listing(states, last=' and ')} are read as the states of one variable, {name}.")
    return [*declarations, *with_owners(definitions, owners)], notes


def with_owners(definitions: Sequence[s.Definition], owners: Mapping[str, str]) -> list[s.Definition]:
    """The definitions with each of these bare states spelled out as `Owner = state`."""

    def in_event(part: s.Condition) -> s.Condition:
        if isinstance(part, s.Bare) and part.word.text in owners:
            return s.Comparison(s.Word(owners[part.word.text], part.span), "=", (part.word,), part.span)
        if isinstance(part, s.Negation):
            return part._replace(part=in_event(part.part))
        if isinstance(part, s.Junction):
            return part._replace(parts=tuple(map(in_event, part.parts)))
        return part

    def in_definition(one: s.Definition) -> s.Definition:
        if isinstance(one, s.Logical):
            return one._replace(event=in_event(one.event))
        if isinstance(one, s.TableStatement):
            targets = tuple(map(in_event, one.head.targets))
            given = tuple(
                in_event(term) if isinstance(term, s.Condition) else term for term in one.head.given
            )
            return one._replace(head=one.head._replace(targets=targets, given=given))
        return one

    return [in_definition(one) for one in definitions]


def _named_by(statement: s.Definition) -> list[str]:
    """The variables and states that a statement names, outside its head and its arcs."""
    if isinstance(statement, s.TableStatement):
        return [word.text for row in statement.values if isinstance(row, s.Pairs) for word, _ in row.pairs]
    states = statement.states if isinstance(statement, s.Declaration) else ()
    return [*(word.text for word in declares(statement)), *states]


def _signed(leaves: Sequence[s.Leaf]) -> Iterator[_Unnamed]:
    """`+r` and `-r` are the states of R, and `+` and `-` those of Test."""
    stems: dict[str, list[s.Word]] = defaultdict(list)
    for leaf in leaves:
        if isinstance(leaf, s.Bare) and not leaf.word.quoted and (match := _SIGNED.fullmatch(leaf.word.text)):
            stems[match[2]].append(leaf.word)
    for stem, words in stems.items():
        minus = next((word.text for word in words if word.text[0] != "+"), f"-{stem}")
        name = stem[0].upper() + stem[1:] if stem else "Test"
        yield _Unnamed(name, (f"+{stem}", minus), words[0])


def _sides(tables: Sequence[s.TableStatement]) -> Iterator[_Unnamed]:
    """The sides of a whole joint table, such as P(sun, hot), P(sun, cold), P(rain, hot) and P(rain, cold)."""
    cases, numbers = [], []
    for one in tables:
        words = [part.word for part in one.head.targets if isinstance(part, s.Bare)]
        number = s.only_number(one.row) if isinstance(one, s.Entry) and not one.head.given else None
        if not number or len(words) < 2 or len(words) < len([*s.leaves(one.head.targets)]):
            return
        cases.append(words)
        numbers.append(number)
    if len({*map(len, cases)}) != 1 or not makes_one(numbers, total(numbers)):
        return
    sides = [tuple(dict.fromkeys(word.text for word in side)) for side in zip(*cases, strict=True)]
    are_apart = len(set().union(*sides)) == sum(map(len, sides)) and min(map(len, sides)) > 1
    if are_apart and len(cases) == math.prod(map(len, sides)):
        for states, first in zip(sides, cases[0], strict=True):
            yield _Unnamed(shared_stem(states) or "/".join(states), states, first)


def _partitions(tables: Sequence[s.TableStatement], outcomes: Sequence[_Unnamed]) -> Iterator[_Unnamed]:
    """Cases whose priors make 1, where something is given each one on its own."""
    priors: dict[str, tuple[s.Word, s.Number]] = {}
    # For each target, the words that it is given, in order. None is any other kind of condition.
    conditions: dict[str, dict[str | None, None]] = defaultdict(dict)
    for one in tables:
        target, given = one.head.targets[0], one.head.given
        if not isinstance(one, s.Entry) or len(one.head.targets) > 1:
            continue
        if given:
            case = given[0].word.text if len(given) == 1 and isinstance(given[0], s.Bare) else None
            name = s.word_of(next(s.leaves([target]))).text
            conditions[next((one.states[0] for one in outcomes if name in one.states), name)][case] = None
        elif isinstance(target, s.Bare) and (number := s.only_number(one.row)):
            priors[target.word.text] = target.word, number
    for cases in conditions.values():
        with_prior = [priors[case] for case in cases if case in priors]
        numbers = [number for _, number in with_prior]
        pair = tuple(case for case in cases if case)
        if len(with_prior) == 1 and len(pair) == len(cases) == 2 and are_opposites(*pair):
            yield _Unnamed("Case", pair, with_prior[0][0])
        elif len(with_prior) == len(cases) > 1 and makes_one(numbers, total(numbers)):
            states = tuple(word.text for word, _ in with_prior)
            stem = shared_stem(states)
            # Two independent causes may make 1 by chance, so two cases need names that pair them.
            are_shared = sum(others.keys() == cases.keys() for others in conditions.values()) > 1
            are_letters = all(len(state) == 1 for state in states)
            if stem or len(states) > 2 or are_opposites(*states) or are_letters or are_shared:
                yield _Unnamed(stem or "Case", states, with_prior[0][0])


def _outcomes(tables: Sequence[s.TableStatement]) -> Iterator[_Unnamed]:
    """P(Positive | Ill) and P(Negative | not Ill): opposites with one row each, and not the same one."""
    heads: dict[str, list[tuple[s.Word, s.Probability]]] = defaultdict(list)
    for one in tables:
        is_entry = isinstance(one, s.Entry) and s.only_number(one.row)
        if is_entry and isinstance(target := one.head.targets[0], s.Bare):
            heads[target.word.text].append((target.word, one.head))
    halves = {
        name: rows[0]
        for name, rows in heads.items()
        if len(rows) == 1 and len(rows[0][1].given) == 1 and len(heads) <= _MOST_WORDS
    }
    for (a, (word, first)), (b, (_, second)) in combinations(halves.items(), 2):
        conditions = {first.given[0].span.typed, second.given[0].span.typed}
        if are_opposites(a, b) and len(conditions) == 2 and "*" not in "".join(conditions):
            yield _Unnamed("Outcome", (a, b), word)
