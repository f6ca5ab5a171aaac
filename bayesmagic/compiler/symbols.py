"""Which variables a cell's definitions name, and which states each one has."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from bayesmagic.common.config import MAX_VARIABLES, check_count
from bayesmagic.common.names import casefold, name_text, truth
from bayesmagic.common.wording import listing
from bayesmagic.compiler.mentions import Mentions, is_closed, states_from
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import typed
from bayesmagic.language.syntax import conjuncts, is_open, word_of
from bayesmagic.model.variables import Variable

# The parts on one side of a head's bar, each with the word or comparison at its core.
Side: TypeAlias = list[tuple[s.Bare | s.Comparison, s.Condition]]


@dataclass(frozen=True)
class Head:
    """The `P(…)` of an entry or a block, with the variable that each of its parts is about."""

    statement: s.TableStatement
    targets: tuple[tuple[str, s.Condition], ...]
    given: tuple[tuple[str, s.Condition], ...]

    @property
    def keyed(self) -> list[str]:
        """The variables whose states stand before the colon of a block's rows."""
        return [name for name, part in self.given or self.targets if is_open(part)]


def _parts(terms: Sequence[s.Term]) -> Iterator[tuple[s.Bare | s.Comparison, s.Condition]]:
    for term in conjuncts(terms):
        core = term
        while isinstance(core, s.Negation):
            core = core.part
        if not isinstance(core, s.Bare | s.Comparison) or isinstance(term, s.Do | s.Soft):
            raise ModelError(
                "a table entry is about one state of each variable, so this cannot stand in it",
                term.span,
                "give P(A) and P(B | A) entry by entry; `or`, do(…) and the like belong in questions, "
                "without =",
            )
        yield core, term


class SymbolTable:
    """The variables of the definitions, on top of those that are `known` from a model or from data."""

    def __init__(self, definitions: Sequence[s.Definition], known: Mapping[str, Variable | None]) -> None:
        self.known = known  # None where only the name is
        self.places: dict[str, Span] = {}  # where each variable is first named
        self.declared: dict[str, Variable] = {}
        self.declared_at: dict[str, Span] = {}
        self.arcs: dict[tuple[str, str], Span] = {}
        self.logical: list[tuple[str, s.Logical]] = []
        self.notes: list[str] = []
        self._mentions: dict[str, Mentions] = defaultdict(Mentions)
        self._entry_rows: dict[tuple[str, frozenset[str]], list[tuple[s.Word, s.Number]]] = {}
        self._by_fold: dict[str, list[str]] = defaultdict(list)
        for name in self.known:
            self._by_fold[casefold(name)].append(name)

        tables = [one for one in definitions if isinstance(one, s.TableStatement)]
        sides = [(one, list(_parts(one.head.targets)), list(_parts(one.head.given))) for one in tables]
        self._distinct = _distinct_spellings(definitions, sides)
        for one in definitions:
            for word in declares(one):
                self._declare(word, one)
        for one in definitions:
            if isinstance(one, s.Arcs):
                self._add_arcs(one)
            elif isinstance(one, s.Logical):
                self.logical.append((self.add(one.name), one))
        # Whether a bare word is a variable or a state can be told only when the sure cases are in.
        for statement, targets, given in sides:
            self._add_sure(statement, targets, given)
        self._owners = self._states_so_far()
        for _, targets, given in sides:
            self._add_if_no_state(targets[0][0], len(given))
        self.heads = [self._head(*side) for side in sides]

    def find(self, text: str) -> str | None:
        """The variable that a spelling means."""
        if text in self.places or text in self.known:
            return text
        alike = self._by_fold.get(casefold(text), ())
        return alike[0] if len(alike) == 1 and not {text, alike[0]} <= self._distinct else None

    def add(self, word: s.Word) -> str:
        name = self.find(word.text)
        if name is None:
            name, alike = word.text, self._by_fold[casefold(word.text)]
            if not name.strip() or word.wildcard:
                raise ModelError(f"{name_text(name)} cannot be a variable's name", word.span, "use letters")
            if alike and name not in self._distinct:
                hint = "these differ only in letter case: spell one exactly"
                raise ModelError(f"{name} could be {listing(alike, last=' or ')}", word.span, hint)
            if alike and len(name) > 2:
                self.notes.append(f"{alike[0]} and {name} are different variables.")
            alike.append(name)
            if len(self.places) >= MAX_VARIABLES:
                with at(word.span):
                    check_count(len(self.places) + 1, MAX_VARIABLES, "variables", "split the model")
        first = self.places.get(name)
        if first is None or (word.span.line, word.span.column) < (first.line, first.column):
            self.places[name] = word.span
        return name

    def names(self) -> list[str]:
        """Known variables, then new ones in the order of their first mention."""
        new = (name for name in self.places if name not in self.known)
        return [
            *self.known,
            *sorted(new, key=lambda name: (self.places[name].line, self.places[name].column)),
        ]

    def variable(self, name: str) -> Variable:
        known, mentions = self.known.get(name), self._mentions[name]
        if declared := self.declared.get(name):
            return known if known and replace(known, edges=declared.edges) == declared else declared
        if known:
            return known
        if mentions.gaussian:
            return Variable(name, domain="continuous")
        with at(self.places[name]):
            return Variable(name, states_from(name, mentions))

    def is_settled(self, name: str) -> bool:
        """Whether the cell itself gives all the states of a variable, whatever data may hold."""
        return name in self.declared or self._mentions[name].gaussian or is_closed(self._mentions[name])

    def is_unnamed(self, name: str) -> bool:
        """Whether a variable's states are only known from conditions, so that nothing gives their order."""
        mentions = self._mentions[name]
        return bool(mentions.others) and not (mentions.own or name in self.declared or self.known.get(name))

    def _declare(self, word: s.Word, statement: s.Definition) -> None:
        name = self.add(word)
        with at(statement.span):
            if isinstance(statement, s.Declaration):
                variable = Variable(name, statement.states)
            elif isinstance(statement, s.BinsSetting):
                variable = Variable.binned(name, statement.bins.edges)
            else:
                variable = Variable(name, domain="continuous")
        earlier = self.declared.setdefault(name, variable)
        line = self.declared_at.setdefault(name, statement.span).line
        if earlier.states != variable.states:
            message = f"{name_text(name)} was declared in another way on line {line}"
            raise ModelError(message, word.span, "keep one of them; all the states go on one line")
        if variable.edges:
            self.declared[name] = variable

    def _add_arcs(self, statement: s.Arcs) -> None:
        for tails, heads in statement.links:
            parents = [self.add(word) for word in tails]
            with at(statement.span):
                count = len(self.arcs) + len(heads) * len(parents)
                check_count(count, 50 * MAX_VARIABLES, "arcs", "split the model")
            for word in heads:
                child = self.add(word)
                if child in parents:
                    hint = (
                        "each name before an arrow points to each name after it: write one chain on each line"
                    )
                    raise ModelError(f"the arcs form a cycle: {child} -> {child}", word.span, hint)
                for parent in parents:
                    self.arcs.setdefault((parent, child), statement.span)

    def _add_sure(self, statement: s.TableStatement, targets: Side, given: Side) -> None:
        rows = statement.values
        single = all(isinstance(row, s.Numbers) and len(row.numbers) == 1 for row in rows)
        block = isinstance(statement, s.TableBlock)
        for core, _ in [*targets, *given]:
            if isinstance(core, s.Comparison):
                others = self._mentions[self.add(core.name)].others
                prefix = "" if core.sign in ("=", "!=", "in") else core.sign
                others.update((prefix + word.text, None) for word in core.values if not word.wildcard)
        if isinstance(statement, s.TableBlock):
            keyed = [self.add(word_of(core)) for core, part in given or targets if is_open(part)]
            for line in statement.rows:
                for name, key in zip(keyed, line.keys, strict=True):
                    self._add_key(name, key)
        core, part = targets[0]
        if not single:
            mentions = self._mentions[self.add(word_of(core))]
            mentions.own += [list(row.pairs) for row in rows if isinstance(row, s.Pairs)]
            mentions.conditions = len(given)
            mentions.gaussian |= any(isinstance(row, s.Normal) for row in rows)
        elif isinstance(part, s.Comparison) and part.sign == "=" and len(targets) == 1 and not block:
            assert isinstance(rows[0], s.Numbers)
            self._add_entry(self.add(part.name), given, part.values[0], rows[0].numbers[0])

    def _add_key(self, name: str, key: s.Word) -> None:
        if key.wildcard or name in self.declared or self.known.get(name):
            return
        if not key.quoted and casefold(key.text).startswith(casefold(name) + "="):
            hint = f"write just {key.text.partition('=')[2]}: the head of the table names the variables"
            raise ModelError("a row names states, and no variables", key.span, hint)
        self._mentions[name].others[key.text] = None

    def _add_entry(self, name: str, given: Side, state: s.Word, number: s.Number) -> None:
        """File `P(X = a | …) = p` with the other entries of its row."""
        key = (name, frozenset(casefold(typed(part.span)) for _, part in given))
        rows = self._entry_rows
        if key not in rows:
            rows[key] = []
            self._mentions[name].own.append(rows[key])
        self._mentions[name].likelihoods |= bool(given)
        if not state.wildcard:
            rows[key].append((state, number))

    def _states_so_far(self) -> dict[str, dict[str, set[str]]]:
        """For each folded spelling of a state, the variables that have it under each exact spelling."""
        owners: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for name in [*self.known, *self.places]:
            settled = self.declared.get(name) or self.known.get(name)
            mentions = self._mentions[name]
            states = (
                settled.states
                if settled
                else [*(w.text for row in mentions.own for w, _ in row), *mentions.others]
            )
            # T may be a test, and N a node, in a model whose yes/no states are spelled so.
            if not all(truth(state) is not None for state in states):
                for state in states:
                    owners[casefold(state)][state].add(name)
        return owners

    def _owners_of(self, text: str) -> set[str]:
        spellings = self._owners.get(casefold(text), {})
        return spellings.get(text) or (set().union(*spellings.values()) if len(text) > 2 else set())

    def _add_if_no_state(self, core: s.Bare | s.Comparison, conditions: int) -> None:
        """`P(A) = 0.1` defines a variable, though A is a grade, if it cannot be part of Grade's table."""
        if isinstance(core, s.Bare) and self.find(core.word.text) is None:
            whole = [self._mentions[owner].conditions for owner in self._owners_of(core.word.text)]
            if whole and all(count is not None and (count != conditions or not count) for count in whole):
                self.add(core.word)

    def _head(self, statement: s.TableStatement, targets: Side, given: Side) -> Head:
        named: dict[str, s.Condition] = {}
        for core, part in [*reversed(given), *reversed(targets)]:
            loose = isinstance(statement, s.Entry) and any(part is one for _, one in given)
            name = (loose and self._exact_owner(core)) or self._variable_in(core, named)
            if name in named:
                hint = "name each variable once; for some of its states write `X in (a, b)`"
                raise ModelError(f"{name_text(name)} is named twice here", named[name].span, hint)
            named[name] = part
        ordered = tuple(reversed(named.items()))
        return Head(statement, ordered[: len(targets)], ordered[len(targets) :])

    def _exact_owner(self, core: s.Bare | s.Comparison) -> str | None:
        """As a condition, the state `a` fits better than the variable `A`."""
        text = word_of(core).text
        if not isinstance(core, s.Bare) or self.find(text) in (None, text) or truth(text) is not None:
            return None
        owners = self._owners.get(casefold(text), {}).get(text, ())
        return min(owners) if len(owners) == 1 else None

    def _variable_in(self, core: s.Bare | s.Comparison, taken: Iterable[str]) -> str:
        word = word_of(core)
        if self.find(word.text) is None:
            owners = self._owners_of(word.text).difference(taken)
            if len(owners) == 1:
                return min(owners)
            if not word.quoted and re.match(r"[-+−][^\W\d]", word.text):
                sign, name = word.text[0], word.text[1:]
                hint = f"write {name} for +{name} and `not {name}` for -{name}, or use signs everywhere"
                raise ModelError(f"{sign} does not mark a variable as true or false", word.span, hint)
            if not word.quoted and not re.search(r"\w", word.text):
                hint = f"name its variable too, as in Test = {word.text}"
                raise ModelError(
                    f"{word.text} is not a variable, nor a state of exactly one", word.span, hint
                )
        return self.add(word)


def declares(statement: s.Definition) -> tuple[s.Word, ...]:
    """`bins Age at 18` and `gaussian Age` say what a variable is, as a list of states does."""
    if isinstance(statement, s.GaussianSetting) or (
        isinstance(statement, s.BinsSetting) and statement.bins.edges
    ):
        return statement.words
    return statement.names if isinstance(statement, s.Declaration) else ()


def _distinct_spellings(
    definitions: Sequence[s.Definition], sides: Sequence[tuple[s.TableStatement, Side, Side]]
) -> set[str]:
    """Spellings that differ only in letter case, yet cannot be one variable: `G -> g`, or P(G) and P(g)."""
    together = [[word.text for one in definitions for word in declares(one)]]
    together += [
        [w.text for a, b in one.links for w in (*a, *b)] for one in definitions if isinstance(one, s.Arcs)
    ]
    roots = []
    for _, targets, given in sides:
        together.append([word_of(core).text for core, _ in [*targets, *given]])
        if not given and isinstance(targets[0][1], s.Bare):
            roots.append(targets[0][1].word.text)
    distinct: set[str] = set()
    for spellings in [*together, roots]:
        first: dict[str, str] = {}
        for text in spellings:
            if (other := first.setdefault(casefold(text), text)) != text:
                distinct |= {text, other}
    return distinct
