"""Which variables a cell's definitions name, and which states each one has."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from bayesmagic.common.config import MAX_STATES, MAX_VARIABLES, check_count, check_total_states
from bayesmagic.common.names import casefold, name_text, truth
from bayesmagic.common.subscripts import step_hint
from bayesmagic.compiler.bare_words import NamedState, states_meant
from bayesmagic.compiler.states import Mention, StateMentions, is_closed, variable_from
from bayesmagic.compiler.unknown_words import ambiguous_name
from bayesmagic.errors import ModelError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import whole_number
from bayesmagic.model.graph import cycle_message
from bayesmagic.model.quantities import numbers_of
from bayesmagic.model.variables import Variable

_MOST_ARCS = 50 * MAX_VARIABLES
_SHORT = 2  # in a word of up to this many letters, case tells things apart: A and a, AA and Aa

# The parts on one side of a head's bar. Each is a pair: the part without its `not`s, and the whole part.
_Side: TypeAlias = list[tuple[s.Leaf, s.Condition]]


class _SplitHead(NamedTuple):
    statement: s.TableStatement
    targets: _Side
    given: _Side


class TableHead(NamedTuple):
    """The `P(…)` of an entry or a block, with the variable that each of its parts is about."""

    statement: s.TableStatement
    targets: tuple[tuple[str, s.Condition], ...]
    given: tuple[tuple[str, s.Condition], ...]

    @property
    def keyed(self) -> list[str]:
        """The variables whose states stand before the colon of a block's rows."""
        return [name for name, part in self.given or self.targets if s.is_open(part)]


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
        self._mentions: dict[str, StateMentions] = defaultdict(StateMentions)
        self._binomials: dict[str, list[s.Binomial]] = defaultdict(list)
        self._counting: set[str] = set()  # the variables whose binomials are being sized
        self._state_counts: dict[str, int] = {}  # of the declared variables and the binomial ones
        self._total_states = 0
        self._entry_rows: dict[tuple[str, frozenset[str]], list[tuple[s.Word, s.Number]]] = {}
        self._names_by_spelling: dict[str, list[str]] = defaultdict(list)
        for name in self.known:
            self._names_by_spelling[casefold(name)].append(name)

        heads = [
            _SplitHead(one, list(_parts(one.head.targets)), list(_parts(one.head.given)))
            for one in definitions
            if isinstance(one, s.TableStatement)
        ]
        self._distinct = _distinct_spellings(definitions, heads)
        for one in definitions:
            for word in declares(one):
                self._declare(word, one)
        for one in definitions:
            if isinstance(one, s.Arcs):
                self._add_arcs(one)
            elif isinstance(one, s.Logical):
                self.logical.append((self.add(one.name), one))
        # Whether a bare word is a variable or a state can be told only once the unambiguous names are in.
        for head in heads:
            self._add_unambiguous(head)
        self._states_by_spelling = self._states_so_far()
        for head in heads:
            self._add_if_no_state(head.targets[0][0], len(head.given))
        self.heads = [self._resolved(head) for head in heads]

    def find(self, text: str) -> str | None:
        """The variable that a spelling means."""
        if text in self.places or text in self.known:
            return text
        alike = self._names_by_spelling.get(casefold(text), ())
        return alike[0] if len(alike) == 1 and not {text, alike[0]} <= self._distinct else None

    def spelled(self, text: str) -> str:
        """The name as the model spells it, or else as it was typed."""
        return self.find(text) or text

    def add(self, word: s.Word) -> str:
        """The variable that a word names, which is new if there is none."""
        name = self.find(word.text)
        if name is None:
            name = self._add_new(word)
        first = self.places.get(name)
        if first is None or (word.span.line, word.span.column) < (first.line, first.column):
            self.places[name] = word.span
        return name

    def names(self) -> list[str]:
        """Known variables, then new ones in the order of their first mention."""
        new = [name for name in self.places if name not in self.known]
        new.sort(key=lambda name: (self.places[name].line, self.places[name].column))
        return [*self.known, *new]

    def variable(self, name: str) -> Variable:
        known, mentions = self.known.get(name), self._mentions[name]
        if declared := self.declared.get(name):
            # A binned variable keeps its edges when the cell only lists its states again.
            is_same = known and replace(known, edges=declared.edges) == declared
            return replace(known, partial=False, maybe_exclusive=()) if known and is_same else declared
        if known:
            return known
        if mentions.rate:
            return Variable(name, domain="rate")
        if mentions.continuous:
            return Variable(name, domain="continuous", whole=mentions.whole)
        with at(self.places.get(name)):  # the cell need not name all of a bare graph that it uses
            if self._binomials.get(name):
                return Variable(name, tuple(map(str, range(self._most_trials(name) + 1))))
            return variable_from(name, mentions)

    def has_all_states(self, name: str) -> bool:
        """Whether the cell itself gives all the states of a variable, whatever data may hold."""
        mentions = self._mentions[name]
        return bool(
            name in self.declared or self._binomials.get(name) or mentions.continuous or is_closed(mentions)
        )

    def has_unordered_states(self, name: str) -> bool:
        """Whether a variable's states are only known from conditions, so that nothing gives their order."""
        mentions = self._mentions[name]
        return bool(mentions.others) and not (mentions.own or name in self.declared or self.known.get(name))

    def _add_new(self, word: s.Word) -> str:
        name, alike = word.text, self._names_by_spelling[casefold(word.text)]
        if not name.strip() or word.wildcard:
            raise ModelError(f"{name_text(name)} cannot be a variable's name", word.span, "use letters")
        if alike and name not in self._distinct:
            raise ambiguous_name(word, alike)
        if alike and len(name) > _SHORT:
            self.notes.append(f"{alike[0]} and {name} are different variables.")
        alike.append(name)
        if len(self.places) >= MAX_VARIABLES:
            with at(word.span):
                check_count(len(self.places) + 1, MAX_VARIABLES, "variables", "split the model")
        return name

    def _declare(self, word: s.Word, statement: s.Definition) -> None:
        name = self.add(word)
        with at(statement.span):
            if isinstance(statement, s.Declaration):
                self._count_states(name, len(statement.states))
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
                check_count(len(self.arcs) + len(heads) * len(parents), _MOST_ARCS, "arcs", "split the model")
            for word in heads:
                child = self.add(word)
                if child in parents:
                    hint = (
                        "each name before an arrow points to each name after it: write one chain on each line"
                    )
                    raise ModelError(cycle_message([child]), word.span, hint)
                for parent in parents:
                    self.arcs.setdefault((parent, child), statement.span)

    def _add_unambiguous(self, head: _SplitHead) -> None:
        """Record the variables and states that a table names, but for bare words, which may be either."""
        statement, targets, given = head
        # `table` groups the states that are listed together. In a joint, those share their other states.
        is_joint, child = len(targets) > 1, s.word_of(targets[0][0]).text
        for place, (leaf, part) in enumerate([*targets, *given]):
            if isinstance(leaf, s.Comparison):
                table: Hashable = child if place else None
                if is_joint:
                    table = frozenset(other.span.typed for _, other in targets if other is not part)
                self._add_comparison(leaf, table, is_negated=leaf is not part)
        if isinstance(statement, s.TableBlock):
            keyed = [self.add(s.word_of(leaf)) for leaf, part in given or targets if s.is_open(part)]
            for place, name in enumerate(keyed):
                if name not in self.declared and not self.known.get(name):
                    for line in statement.rows:
                        others = (key.text for i, key in enumerate(line.keys) if i != place)
                        self._add_key(name, line.keys[place], tuple(others) if is_joint else child)

        (leaf, target), rows = targets[0], statement.values
        # What stands before the bar of a whole row is a variable, and never a state.
        if not all(s.only_number(row) or isinstance(row, s.ParentRow) for row in rows):
            mentions = self._mentions[self.add(s.word_of(leaf))]
            mentions.own += [list(row.pairs) for row in rows if isinstance(row, s.Pairs)]
            mentions.conditions = len(given)
            mentions.continuous |= any(isinstance(row, s.Normal | s.Poisson) for row in rows)
            mentions.rate |= any(isinstance(row, s.Beta) for row in rows)
            mentions.whole |= any(isinstance(row, s.Poisson) for row in rows)
            mentions.uniform = next((row for row in rows if isinstance(row, s.Uniform)), mentions.uniform)
            self._binomials[self.add(s.word_of(leaf))] += [row for row in rows if isinstance(row, s.Binomial)]
        elif isinstance(statement, s.Entry) and len(targets) == 1:
            number = s.only_number(statement.row)
            if number and isinstance(target, s.Comparison) and target.sign == "=":
                self._add_entry(self.add(target.name), given, target.values[0], number)

    def _most_trials(self, name: str) -> int:
        """The largest n in the rows `binomial(n, p)` of a variable."""
        most = 0
        for row in self._binomials[name]:
            if isinstance(row.trials, s.Number):
                most = max(most, whole_number(row.trials, "the number of trials", 0))
            elif (parent := self.find(row.trials.text)) and parent not in self._counting:
                self._counting.add(parent)  # a cycle is reported later, with its arcs
                most = max(most, *map(int, numbers_of(self.variable(parent)) or (0,)))
                self._counting.remove(parent)
        check_count(most + 1, MAX_STATES, f"states of {name}", "use fewer trials, or normal(…)")
        self._count_states(name, most + 1)
        return most

    def _count_states(self, name: str, count: int) -> None:
        self._total_states += count - self._state_counts.get(name, 0)
        self._state_counts[name] = count
        check_total_states(self._total_states)

    def _add_comparison(self, comparison: s.Comparison, table: Hashable, is_negated: bool) -> None:
        mentions, sign = self._mentions[self.add(comparison.name)], comparison.sign
        if is_negated or sign == "!=":
            mentions.with_rest.add(table)
        prefix = "" if sign in ("=", "!=", "in") else sign  # `age <= 30` names `<=30`
        for word in comparison.values:
            if not word.wildcard:
                mentions.others[prefix + word.text].append(Mention(word, table))

    def _add_key(self, name: str, key: s.Word, table: Hashable) -> None:
        if key.wildcard:
            self._mentions[name].with_rest.add(table)
            return
        if not key.quoted and casefold(key.text).startswith(casefold(name) + "="):
            hint = f"write just {key.text.partition('=')[2]}: the head of the table names the variables"
            raise ModelError("a row names states, and no variables", key.span, hint)
        self._mentions[name].others[key.text].append(Mention(key, table))

    def _add_entry(self, name: str, given: _Side, state: s.Word, number: s.Number) -> None:
        """File `P(X = a | …) = p` with the other entries of its row."""
        key = (name, frozenset(casefold(part.span.typed) for _, part in given))
        if key not in self._entry_rows:
            self._entry_rows[key] = []
            self._mentions[name].own.append(self._entry_rows[key])
        self._mentions[name].likelihoods |= bool(given)
        if not state.wildcard:
            self._entry_rows[key].append((state, number))

    def _states_so_far(self) -> dict[str, list[NamedState]]:
        """The states that are known by now, under their spellings in lower case."""
        index: dict[str, list[NamedState]] = defaultdict(list)
        for name in dict.fromkeys([*self.known, *self.places]):
            variable = self.declared.get(name) or self.known.get(name)
            states = variable.states if variable else self._mentions[name].states
            # T may be a test, and N a node, in a model whose yes/no states are spelled so.
            if not all(truth(state) is not None for state in states):
                for state in states:
                    index[casefold(state)].append(NamedState(name, state))
        return index

    def _owners(self, text: str) -> set[str]:
        """The variables whose state a bare word may be. A short word in another case is a new variable."""
        alike = self._states_by_spelling.get(casefold(text))
        if not alike:
            return set()
        spelled_so = (one for one in alike if one.state == text or len(text) > _SHORT)
        return {one.variable for one in states_meant(text, self.find(text), spelled_so)}

    def _add_if_no_state(self, leaf: s.Leaf, conditions: int) -> None:
        """`P(A) = 0.1` defines a variable, though A is a grade, if it cannot be part of Grade's table."""
        if not isinstance(leaf, s.Bare) or self.find(leaf.word.text) is not None:
            return
        counts = [self._mentions[owner].conditions for owner in self._owners(leaf.word.text)]
        # It can be if Grade has no whole row yet, or has one for other states of as many conditions.
        could_be_entry = any(count is None or (conditions > 0 and count == conditions) for count in counts)
        if counts and not could_be_entry:
            self.add(leaf.word)

    def _resolved(self, head: _SplitHead) -> TableHead:
        """From right to left, so that a state is not given to a variable that a later part names."""
        named: dict[str, s.Condition] = {}
        # Elsewhere in a head, a word that finds a variable may stand for all its states, and stays one.
        is_entry = isinstance(head.statement, s.Entry)
        for side, states_first in ((head.given, is_entry), (head.targets, False)):
            for leaf, part in reversed(side):
                name = self._variable_in(leaf, named, states_first and isinstance(leaf, s.Bare))
                if name in named:
                    hint = "name each variable once; for some of its states write `X in (a, b)`"
                    raise ModelError(f"{name_text(name)} is named twice here", named[name].span, hint)
                named[name] = part
        parts = tuple(reversed(named.items()))
        child, leaf = parts[0][0], head.targets[0][0]
        number = s.only_number(head.statement.values[0]) if len(head.targets) == 1 else None
        if number and isinstance(leaf, s.Bare) and self.find(leaf.word.text) == child:
            self._mentions[child].alone = number.value
        return TableHead(head.statement, parts[: len(head.targets)], parts[len(head.targets) :])

    def _variable_in(self, leaf: s.Leaf, taken: Container[str], states_first: bool) -> str:
        word = s.word_of(leaf)
        variable = self.find(word.text)
        if variable is None:
            owners = {owner for owner in self._owners(word.text) if owner not in taken}
            if len(owners) == 1:
                return owners.pop()
            _check_can_be_name(word)
        elif states_first and variable != word.text and len(owners := self._owners(word.text)) == 1:
            return owners.pop()
        return self.add(word)


def declares(statement: s.Definition) -> tuple[s.Word, ...]:
    """The variables that a list of states, `bins Age at 18` or `gaussian Age` says the values of."""
    if isinstance(statement, s.Declaration):
        return statement.names
    has_edges = isinstance(statement, s.BinsSetting) and statement.bins.edges
    if isinstance(statement, s.Setting) and (has_edges or isinstance(statement, s.GaussianSetting)):
        return statement.words
    return ()


def _parts(terms: Sequence[s.Term]) -> Iterator[tuple[s.Leaf, s.Condition]]:
    for term in s.conjuncts(terms):
        leaf = term
        while isinstance(leaf, s.Negation):
            leaf = leaf.part
        if not isinstance(leaf, s.Leaf) or not isinstance(term, s.Condition):
            raise ModelError(
                "a table entry is about one state of each variable, so this cannot stand in it",
                term.span,
                step_hint(term.span.typed)
                or "give P(A) and P(B | A) entry by entry; `or`, do(…) and the like belong in questions, "
                "without =. A table's line such as `yes, *: 0.8` gives one chance to several rows",
            )
        yield leaf, term


def _check_can_be_name(word: s.Word) -> None:
    """A signed word or a mark alone was meant as a state, and makes no new variable."""
    if word.quoted:
        return
    if re.match(r"[-+−][^\W\d]", word.text):
        sign, name = word.text[0], word.text[1:]
        hint = f"write {name} for +{name} and `not {name}` for -{name}, or use signs everywhere"
        raise ModelError(f"{sign} does not mark a variable as true or false", word.span, hint)
    if not re.search(r"\w", word.text):
        hint = f"name its variable too, as in Test = {word.text}"
        raise ModelError(f"{word.text} is not a variable, nor a state of exactly one", word.span, hint)


def _distinct_spellings(definitions: Sequence[s.Definition], heads: Sequence[_SplitHead]) -> set[str]:
    """Spellings that differ only in letter case, yet cannot be one variable: `G -> g`, or P(G) and P(g)."""
    groups = [[word.text for one in definitions for word in declares(one)]]
    groups += [[word.text for word in one.words] for one in definitions if isinstance(one, s.Arcs)]
    roots = []
    for _, targets, given in heads:
        groups.append([s.word_of(leaf).text for leaf, _ in [*targets, *given]])
        if not given and isinstance(targets[0][1], s.Bare) and len(targets[0][1].word.text) <= _SHORT:
            roots.append(targets[0][1].word.text)
    distinct: set[str] = set()
    for spellings in [*groups, roots]:
        first: dict[str, str] = {}
        for text in spellings:
            if (other := first.setdefault(casefold(text), text)) != text:
                distinct |= {text, other}
    return distinct
