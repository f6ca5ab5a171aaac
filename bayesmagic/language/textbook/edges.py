"""A graph as a list of its edges: `A -> B, A -> C`, `edges: (A, B), (A, C)`, beside `nodes: A, B, C`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.language.textbook.matrices import cells_of

_NAME = r"[\w\[\]]+(?:[-+]\d\])?"
_CHAIN = rf"{_NAME}(?:\s*(?:--?>|<--?|[→←])\s*{_NAME})+"
_LABEL = r"(?i:(?:edges|arcs|graph|dag|structure|network|bn|model|[eg])\s*[:=]\s*)"
_LIST = rf"\s*({_LABEL})?(?:\{{\s*)?({_CHAIN}(?:\s*(?:[,;]|,?\sand\s)\s*{_CHAIN})*)\s*\}}?\.?"
_PAIR = r"""\(\s*["']?(\w+)["']?\s*,\s*["']?(\w+)["']?\s*\)"""
_NODES = r"(?i)\s*(?:nodes|variables|vertices|vars)\s*[:=]([\w\s,{}\[\]\"']+)"


def with_edges(codes: Sequence[str]) -> list[str]:
    """`A -> B, C -> D` is four arcs in the language, so a list needs a label or a name that comes twice."""
    codes = _with_rival(codes)
    lists = [re.fullmatch(_LIST, code) for code in codes]
    named = (re.findall(_NAME, one[2]) for one in lists if one)
    repeats = any(len(set(names)) < len(names) for names in named)
    lines = list(codes)
    for at, (code, listed) in enumerate(zip(codes, lists, strict=True)):
        if listed and (listed[1] or (repeats and re.search(r"[,;]|\sand\s", code))):
            lines[at] = "; ".join(re.findall(_CHAIN, listed[2]))
        elif re.fullmatch(rf"\s*{_LABEL}[\[{{]?(?:\s*{_PAIR}\s*,?)+[\]}}]?", code):
            lines[at] = "; ".join(f"{parent} -> {child}" for parent, child in re.findall(_PAIR, code))
        elif re.fullmatch(_LABEL, code) and any(lists[at + 1 : at + 2]):
            lines[at] = ""
        elif nodes := re.fullmatch(_NODES, code):
            elsewhere = set(
                re.findall(r"\w+", " ".join(one for one in codes if one != code and _defines(one)))
            )
            names = cells_of(nodes[1])
            if not elsewhere.isdisjoint(names):
                lines[at] = "; ".join(f"{name}: yes, no" for name in names if name not in elsewhere)
    return lines


def _with_rival(codes: Sequence[str]) -> list[str]:
    """Of two named graphs that a question compares, the first is the model."""
    lines = list(codes)
    graphs = {
        at: one for at, code in enumerate(codes) if (one := re.fullmatch(rf"\s*(\w+)\s*[:=]({_LIST})", code))
    }
    asking = [at for at, code in enumerate(codes) if re.search(r"(?i)equivalen", code)]
    if len(graphs) == 2 and len(asking) == 1:
        (first, model), (second, rival) = graphs.items()
        if {model[1], rival[1]} <= set(re.findall(r"\w+", codes[asking[0]])):
            lines[first], lines[second] = f"edges: {model[2]}", ""
            lines[asking[0]] = f"equivalent {'; '.join(re.findall(_CHAIN, rival[2]))}"
    return lines


def _defines(code: str) -> bool:
    return bool(re.search(r"->|<-|[→←:∈]|\)\s*=|=\s*[\[{]", code))
