"""A graph as a list of its edges: `A -> B, A -> C`, `edges: (A, B), (A, C)`, beside `nodes: A, B, C`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.language.textbook.matrices import cells_of
from bayesmagic.language.textbook.patterns import pattern

_NODE = r"[\w\[\]]+(?:[-+]\d\])?"
_CHAIN = rf"{_NODE}(?:\s*(?:--?>|<--?|[→←])\s*{_NODE})+"
_LABEL = r"(?i:edges|arcs|graph|dag|structure|network)\s*[:=]\s*"
_LIST = pattern(
    r"\s*(‹label›)?(?:\{\s*)?(‹chain›(?:(?:‹and›|\s*;\s*)‹chain›)*)\s*\}?\.?", label=_LABEL, chain=_CHAIN
)
_PAIR = r"""\(\s*["']?(\w+)["']?\s*,\s*["']?(\w+)["']?\s*\)"""
_NODES = r"(?i)\s*(?:nodes|variables|vertices)\s*[:=]([\w\s,{}\[\]\"']+)"
_INDEPENDENT = r"(?i)[⊥⫫]|_\|\|?_|\bindependent\s"
_DEFINES = r"->|<-|[→←:∈]|\)\s*=|=\s*[\[{]"


def with_edges(cell: Sequence[str]) -> list[str]:
    """`A -> B, C -> D` is four arcs in the language, so a list needs a label or a name that comes twice."""
    lists = [re.fullmatch(_LIST, code) for code in cell]
    named = (re.findall(_NODE, one[2]) for one in lists if one and re.search(r",|\sand\s", one[2]))
    repeats = any(len(set(names)) < len(names) for names in named)
    lines = list(cell)
    for at, (code, listed) in enumerate(zip(cell, lists, strict=True)):
        if listed and (listed[1] or repeats):
            lines[at] = "; ".join(re.findall(_CHAIN, listed[2]))
        elif re.fullmatch(rf"\s*{_LABEL}[\[{{]?(?:\s*{_PAIR}\s*,?)+[\]}}]?", code):
            lines[at] = "; ".join(f"{parent} -> {child}" for parent, child in re.findall(_PAIR, code))
        elif nodes := re.fullmatch(_NODES, code):
            defining = " ".join(one for one in cell if one != code and re.search(_DEFINES, one))
            elsewhere, names = set(re.findall(r"\w+", defining)), cells_of(nodes[1])
            if not elsewhere.isdisjoint(names):
                lines[at] = "; ".join(f"{name}: yes, no" for name in names if name not in elsewhere)
    return lines


def with_plain_conditions(cell: Sequence[str]) -> list[str]:
    """The grammar takes the marks in `A ⊥ B | {C}?` for parts of a name."""
    unwrapped = (re.sub(r"\s*\|\s*(?:∅|\{\s*\})|(\|\s*)\{([^{}]*)\}", r"\1\2", code) for code in cell)
    pairs = zip(cell, unwrapped, strict=True)
    return [new.rstrip("? ") if re.search(_INDEPENDENT, code) else code for code, new in pairs]
