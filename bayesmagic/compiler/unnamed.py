"""Variables that a cell speaks of only by their states: `+` and `-`, `+r` and `-r`, or Urn1 and Urn2."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bayesmagic.common.names import casefold
from bayesmagic.common.wording import listing
from bayesmagic.compiler.probabilities import makes_one, total
from bayesmagic.compiler.symbols import declares
from bayesmagic.language import syntax as s
from bayesmagic.language.syntax import leaves, word_of

_SIGNED = re.compile(r"([-+−])([^\W\d]\w*|)")


def with_names(definitions: Sequence[s.Definition]) -> tuple[Sequence[s.Definition], list[str]]:
    """The definitions with such variables named and declared, and a note on each."""
    tables = [one for one in definitions if isinstance(one, s.TableStatement)]
    groups = [*_signed(tables), *_partitions(tables)]
    if not groups:
        return definitions, []
    parts = list(leaves(part for one in tables for part in (*one.head.targets, *one.head.given)))
    # Words that something else already makes a variable or a state.
    spoken = {word.text for one in definitions for word in declares(one)}
    spoken.update(text for one in definitions for text in _named_by(one))
    spoken.update(
        w.text for part in parts if isinstance(part, s.Comparison) for w in (part.name, *part.values)
    )
    taken = {casefold(text) for text in (*spoken, *(word_of(part).text for part in parts))}
    owners: dict[str, str] = {}
    declarations, notes = [], []
    for name, states, word in groups:
        if any(state in spoken or state in owners for state in states):
            continue
        if casefold(name) in taken:
            if _SIGNED.fullmatch(word.text):
                continue
            name = "/".join(states)
        taken.add(casefold(name))
        owners.update(dict.fromkeys(states, name))
        declarations.append(s.Declaration((s.Word(name, word.span),), states, word.span))
        if name.lower() != states[0][1:].lower():
            notes.append(f"{listing(states, last=' and ')} are read as the states of one variable, {name}.")
    return [*declarations, *with_owners(definitions, owners)], notes


def with_owners(definitions: Sequence[s.Definition], owners: Mapping[str, str]) -> list[s.Definition]:
    """The definitions with each of these bare states spelled out as `Owner = state`."""

    def spelled(part: Any) -> Any:
        if isinstance(part, s.Bare) and part.word.text in owners:
            return s.Comparison(s.Word(owners[part.word.text], part.span), "=", (part.word,), part.span)
        if isinstance(part, s.Negation):
            return replace(part, part=spelled(part.part))
        if isinstance(part, s.Junction):
            return replace(part, parts=tuple(map(spelled, part.parts)))
        if isinstance(part, s.Probability):
            return replace(
                part, targets=tuple(map(spelled, part.targets)), given=tuple(map(spelled, part.given))
            )
        if isinstance(part, s.TableStatement):
            return replace(part, head=spelled(part.head))
        return replace(part, event=spelled(part.event)) if isinstance(part, s.Logical) else part

    return [spelled(one) for one in definitions]


def _named_by(statement: s.Definition) -> Sequence[str]:
    if isinstance(statement, s.Arcs):
        return [word.text for tails, heads in statement.links for word in (*tails, *heads)]
    if isinstance(statement, s.TableStatement):
        rows = [statement.row] if isinstance(statement, s.Entry) else [line.row for line in statement.rows]
        return [word.text for row in rows if isinstance(row, s.Pairs) for word, _ in row.pairs]
    return statement.states if isinstance(statement, s.Declaration) else ()


def _signed(tables: Sequence[s.TableStatement]) -> Iterator[tuple[str, tuple[str, ...], s.Word]]:
    stems: dict[str, list[s.Word]] = defaultdict(list)
    for one in tables:
        for part in leaves((*one.head.targets, *one.head.given)):
            if (
                isinstance(part, s.Bare)
                and not part.word.quoted
                and (found := _SIGNED.fullmatch(part.word.text))
            ):
                stems[found[2]].append(part.word)
    for stem, words in stems.items():
        minus = next((word.text for word in words if word.text[0] != "+"), f"-{stem}")
        yield stem[:1].upper() + stem[1:] or "Test", (f"+{stem}", minus), words[0]


def _partitions(tables: Sequence[s.TableStatement]) -> Iterator[tuple[str, tuple[str, ...], s.Word]]:
    """Cases whose priors make 1, where something is given each one on its own."""
    priors: dict[str, tuple[s.Word, s.Number]] = {}
    cases: dict[str, dict[str | None, None]] = defaultdict(dict)  # None is any other kind of condition
    for one in tables:
        target, given = one.head.targets[0], one.head.given
        if not isinstance(one, s.Entry) or len(one.head.targets) > 1:
            continue
        if given:
            case = given[0].word.text if len(given) == 1 and isinstance(given[0], s.Bare) else None
            cases[word_of(next(leaves([target]))).text][case] = None
        elif isinstance(target, s.Bare) and isinstance(one.row, s.Numbers) and len(one.row.numbers) == 1:
            priors[target.word.text] = target.word, one.row.numbers[0]
    for named in cases.values():
        found = [priors[case] for case in named if case in priors]
        numbers = [number for _, number in found]
        if len(found) == len(named) > 1 and makes_one(numbers, total(numbers)):
            states = tuple(word.text for word, _ in found)
            stems = {re.sub(r"_?(?:[0-9]+|(?<=[a-z_])[A-Z])$", "", state) for state in states}
            stem = min(stems) if len(stems) == 1 else ""
            # Two independent causes may make 1 by chance, so two cases need names that pair them.
            if stem or len(states) > 2:
                yield stem or "Case", states, found[0][0]
