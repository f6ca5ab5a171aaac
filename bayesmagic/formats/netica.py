"""Netica's DNET-1 format (.dne)."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayesmagic.common.names import as_number
from bayesmagic.common.wording import listing
from bayesmagic.formats.builder import DeclaredFamily, NetworkBuilder
from bayesmagic.formats.diagrams import DiagramBuilder
from bayesmagic.formats.document import Document
from bayesmagic.formats.scanner import STRING, BraceBlock, FieldValue, parse_blocks
from bayesmagic.model.network import BayesianNetwork

_COMMENTS = re.compile(rf"{STRING}?|//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_ONCE = frozenset({"kind", "states", "parents", "probs", "functable", "levels"})
_FINDINGS = frozenset({"evidence", "likelihood", "value"})
_MEANINGFUL = _ONCE | {"discrete", "statetitles", "numstates", "equation", "delays"} | _FINDINGS
_UNDEFINED = re.compile(r"@\w+|\*")
_CERTAIN = re.compile(r"#([0-9]{1,9})\b")
_INNERMOST = re.compile(r"\([^()]*+\)")


def read(document: Document) -> BayesianNetwork:
    builder = DiagramBuilder(document)
    outermost = parse_blocks(document, _COMMENTS, "a Netica bnet block", _ONCE)
    nets = [block for block in outermost if block.words[0].lower() == "bnet"]
    if len(nets) != 1:
        raise builder.error(
            f"expected one Netica bnet block, but found {len(nets)}", nets[1].place if nets else 0
        )
    nodes, constants = {}, []
    for node in _nodes(builder, [*outermost, *nets[0].blocks]):
        name, kind = node.words[1], node.word("kind") or "nature"
        if kind in ("constant", "assume"):
            constants.append(name)
            continue
        if kind not in ("nature", "decision", "utility"):
            raise builder.refuse(name, f"a {kind} node", node.place)
        if any(as_number(delay) != 0 for delay in node.items("delays")):
            raise builder.refuse(name, "a temporal node, with a time delay on a link", node.place)
        if kind == "utility":
            builder.declare_utility(name, node.place)
        elif kind == "decision":
            builder.declare_decision(name, _states(builder, name, node), node.place)
        else:
            builder.declare(name, _states(builder, name, node), node.place)
        nodes[name] = node
    for name, node in nodes.items():
        parents = node.items("parents")
        if constant := next(
            (parent for parent in parents if parent not in nodes and parent in constants), None
        ):
            raise builder.refuse(constant, f"a constant, and a parent of {name}", node.place)
        if name in builder.decisions:
            builder.put_decision(name, parents, node.place, "functable" in node.fields)
        elif name not in builder.utilities:
            _table(builder, builder.family(name, parents, node.place), node)
        elif table := _whole_table(builder, name, node):
            builder.put_utility(name, parents, table.numbers(document), table.place)
    _add_notes(builder, nodes, constants)
    return builder.network()


def _add_notes(builder: DiagramBuilder, nodes: Mapping[str, BraceBlock], constants: Sequence[str]) -> None:
    findings = [name for name, node in nodes.items() if _FINDINGS & node.fields.keys()]
    ranges = [name for name, node in nodes.items() if _continuous(node) and name not in builder.utilities]
    for names, note in (
        (constants, "Left out the constants and captions, which are not variables: {}."),
        (findings, "The findings saved in the file, on {}, are not applied: give them as evidence."),
        (ranges, "Read as discrete, with a state for each interval: {}."),
    ):
        if names:
            builder.notes.append(note.format(listing(names, last=" and ")))


def _nodes(builder: NetworkBuilder, found: list[BraceBlock]) -> list[BraceBlock]:
    """Each `node A (Kind) {…}`, with the fields that it inherits from `define node Kind {…}`."""
    defined: dict[str, dict[str, FieldValue]] = {}
    nodes = []
    for block in found:
        keyword = " ".join(block.words[:-1]).lower()
        if keyword not in ("node", "param", "define node"):
            continue  # layout, node sets and user fields
        if inner := next((inner for inner in block.blocks if inner.words[0].lower() == "node"), None):
            raise builder.error(f"the block of {block.words[-1]} is not closed before this one", inner.place)
        fields: dict[str, FieldValue] = {}
        for base in block.brackets.replace(",", " ").split():
            if base not in defined:
                raise builder.error(
                    f"{block.words[-1]} inherits from {base}, which is not defined", block.place
                )
            fields |= defined[base]
        fields |= {key: value for key, value in block.fields.items() if key in _MEANINGFUL}
        defined[block.words[-1]] = fields
        if keyword != "define node":
            nodes.append(replace(block, fields=fields))
    return nodes


def _continuous(node: BraceBlock) -> bool:
    return node.word("discrete") == "false"


def _states(builder: NetworkBuilder, name: str, node: BraceBlock) -> list[str]:
    levels, titles = node.items("levels"), node.fields.get("statetitles", FieldValue("", 0)).slots
    if _continuous(node) and not levels:
        raise builder.refuse(name, "a continuous node", node.place)
    if states := node.items("states"):
        return states
    if titles and all(titles) and len(set(titles)) == len(titles):
        return titles
    if levels:
        return builder.level_states(name, levels, _continuous(node), node.fields["levels"].place)
    count = int(as_number(node.word("numstates")) or len(titles))
    numbered = builder.numbered_states(name, count, node.place, "state")
    named = [title or state for title, state in zip(titles, numbered, strict=False)]
    return named if len(set(named)) == count else numbered


def _whole_table(builder: NetworkBuilder, name: str, node: BraceBlock) -> FieldValue | None:
    """None if the node has no table, and no equation for one."""
    table = node.fields.get("probs") or node.fields.get("functable")
    if table is None:
        if "equation" in node.fields:
            raise builder.error(
                f"{name} has an equation and no table",
                node.fields["equation"].place,
                "in Netica, choose Table > Equation to Table, and save it again",
            )
        return None
    if gap := _UNDEFINED.search(table.text):
        hint = "fill in every row in Netica, and save it again"
        what = "entries marked impossible" if gap[0] == "@imposs" else "missing entries"
        raise builder.error(f"the table of {name} has {what}", table.place + gap.start(), hint)
    return table


def _table(builder: NetworkBuilder, family: DeclaredFamily, node: BraceBlock) -> None:
    name, size = family.variable.name, family.shape[-1]
    table = _whole_table(builder, name, node)
    if table is None:
        return
    if "probs" not in node.fields:
        words = table.items
        levels = builder.levels(name, node.items("levels"), node.place)
        states = {word: _result(family, node, levels, word) for word in set(words)}
        builder.put_deterministic(family, [states[word] for word in words], table.place)
        return
    if "#" in table.text:
        table = _spelled_out(builder, family, table)
    numbers = table.numbers(builder.document)
    # Old files leave out each row's last entry. They bracket every row, which a cut table does not.
    if len(numbers) == family.rows * (size - 1) and len(_INNERMOST.findall(table.text)) == family.rows:
        rows = numbers.reshape(family.rows, size - 1)
        if (rows <= 1).all():
            numbers = np.column_stack([rows, np.maximum(1 - rows.sum(axis=1), 0).round(15)]).ravel()
    builder.put_flat(family, numbers, table.place)


def _spelled_out(builder: NetworkBuilder, family: DeclaredFamily, table: FieldValue) -> FieldValue:
    """A row that is certain of one state may be written as its index, `#1`."""
    size = family.shape[-1]
    if table.text.count("#") > family.rows:
        builder.check_size(family, table.text.count("#"), family.rows, table.place, "row")

    def row(found: re.Match[str]) -> str:
        state = int(found[1])
        if state >= size:
            return found[0]
        return "0 " * state + "1" + " 0" * (size - state - 1)

    return FieldValue(_CERTAIN.sub(row, table.text), table.place)


def _result(family: DeclaredFamily, node: BraceBlock, levels: list[float], word: str) -> str:
    """The state that an entry of a function table means: by name, by #index, or by value."""
    states, number = family.variable.states, as_number(word.removeprefix("#"))
    if number is None:
        return word
    index = number
    if levels and word[0] != "#":
        if not _continuous(node):
            index = levels.index(number) if number in levels else -1
        elif number == levels[-1]:
            index = len(levels) - 2
        else:
            sign = 1 if levels[0] <= levels[-1] else -1
            index = bisect_right(levels, sign * number, key=lambda level: sign * level) - 1
    return states[int(index)] if 0 <= index < len(states) and index == int(index) else word
