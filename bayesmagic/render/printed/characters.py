"""Text as TeX. A text font lacks most signs, so those are set as mathematics, in LaTeX and in Markdown."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby


def _commands(table: str) -> dict[str, str]:
    return {entry[0]: entry[1:] + " " for entry in table.split()}


_SIGNS = _commands(r"""
    ∝\propto ⊥\perp ⫫\perp ≤\le ≥\ge ≠\ne ≈\approx ∼\sim ≡\equiv ∈\in ∉\notin ⊆\subseteq ∣\mid −- ∞\infty
    ∧\wedge ∨\vee ∩\cap ∪\cup ∅\emptyset ∑\sum ∏\prod √\surd ∂\partial ∇\nabla ⊗\otimes ‖\Vert ℓ\ell ′{}'
    →\to ⟶\to ←\gets ↔\leftrightarrow ⇒\Rightarrow ↑\uparrow ↓\downarrow ⟨\langle ⟩\rangle ⌈\lceil ⌉\rceil
    ✓\checkmark ✗\times ◂\blacktriangleleft ◀\blacktriangleleft ▸\blacktriangleright ▶\blacktriangleright
    █\blacksquare ░\square ●\bullet ★\star ─- µ\mu
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda μ\mu ν\nu ξ\xi οo
    π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi χ\chi ψ\psi ω\omega
    Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Φ\Phi Ψ\Psi Ω\Omega
""")
# Readers of TeX disagree on escapes inside \text, and agree on these outside it. None holds a bar or
# a backtick, which Markdown would read first.
_IN_FORMULAS = _commands(r"""
    _\_ %\% $\$ &\& #\# {\{ }\} \\backslash |\vert ~{\sim} ^\hat{} <{<} >{>} `{}' "\texttt{"}
    ×\times ·\cdot …\ldots ¬\neg
""")
_ALL_SIGNS = _SIGNS | _IN_FORMULAS
_SCRIPTS = {"<sub>": "_", "<super>": "^"}
_OPERATOR = re.compile(r"( (?:[=<>≤≥≠|]|!=|<=|>=) |, )")
_OPERATORS = {",": ", ", "|": r"\mid ", "!=": r"\ne ", "<=": r"\le ", ">=": r"\ge ", "<": "< ", ">": "> "}
_LIGATURE = re.compile("(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")


def runs(text: str, signs: Mapping[str, str] = _SIGNS) -> Iterator[tuple[bool, str]]:
    """The text in parts: (False, characters that a text font has), and (True, TeX for those between)."""
    if text.isascii() and signs.keys().isdisjoint(text):
        yield from [(False, text)] if text else []
        return

    def kind(character: str) -> str:
        return "sign" if character in signs else _script(character)

    for found, group in groupby(text, kind):
        run = "".join(group)
        if not found:
            yield False, run
        elif found == "sign":
            yield True, "".join(signs[character] for character in run)
        else:
            yield True, f"{{}}{found}{{{words(unicodedata.normalize('NFKC', run))}}}"


@cache
def _script(character: str) -> str:
    """`_` for a subscript such as ₂, and `^` for a superscript."""
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def words(text: str) -> str:
    """Any text, upright and as it is, for inside a formula."""
    parts: list[str] = []
    for is_sign, run in runs(text, _ALL_SIGNS):
        parts += [run] if is_sign else [rf"\text{{{part}}}" for part in _LIGATURE.split(run)]
    return "".join(parts)


def event(text: str) -> str:
    """`A = a, B`, with its signs spaced as mathematics. A line can break after a comparison."""
    parts = _OPERATOR.split(text)
    return "".join(operator(part.strip()) if i % 2 else words(part) for i, part in enumerate(parts))


def operator(sign: str) -> str:
    """A sign between two parts of a formula."""
    return _OPERATORS.get(sign) or _ALL_SIGNS.get(sign, f"{sign} ")
