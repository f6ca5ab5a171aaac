"""What books say of events: that they are independent or exclusive, their products, and counts of trials."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

_NAME = r"[^\W\d]\w*"
_NAMES = rf"(?:(?:the\s+)?events\s+)?(?P<names>{_NAME}(?:(?:\s*,\s*|,?\s+and\s+){_NAME})+)"
_DECLARED = (
    rf"{_NAMES}\s+(?:are\s+)?(?:(?:mutually|conditionally|pairwise)\s+)?"
    r"(?P<how>independent|exclusive\s+and\s+exhaustive|exclusive|disjoint|(?:forms?\s+)?(?:a\s+)?partition)"
    rf"(?:\s+events|(?:\s+of)?(?:\s+the)?\s+(?:sample\s+space|S|Ω))?(?:\s*(?:\||\sgiven\s)\s*(?P<given>{_NAME}))?\.?"
)
_INSIDE = r"\b[Pp]r?\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]"
_LETTER = r"[A-Z](?:\^c|['’′ᶜ])?"
_PRODUCT = rf"(?<![\w\"=~¬!])(?<!= )(?<!not )(?:{_LETTER}){{2,4}}(?![\w\"^]|\s*[=<>])"


def declared(code: str, cell: Sequence[str]) -> list[str]:
    """`A and B are independent` is checked, unless it is one more fact about a joint distribution."""
    match = re.fullmatch(_DECLARED, code, re.IGNORECASE)
    if not match or re.match(r"(?i)(?:is|are)\s", code):
        return []
    names, how = re.split(r",?\s+and\s+|\s*,\s*", match["names"]), match["how"].lower()
    if how != "independent":
        if match["given"]:
            return []
        if how in ("exclusive", "disjoint"):
            return [f"P({a} and {b}) = 0" for a, b in combinations(names, 2)]
        return [f"Case: {', '.join(names)}"]
    listed, text = ", ".join(names), "\n".join(cell)
    if " are " not in code and re.search(r"->|→|\|.*\)\s*(?::|=\s*[0-9.])", text):
        return []  # among arcs or tables, `A, B independent` is a question
    if match["given"]:
        return [f"expect independent {listed} | {match['given']} is yes"]
    priors = {name: re.search(rf"\b[Pp]r?\(\s*{name}\s*\)\s*=\s*([0-9./%]*[0-9%])", text) for name in names}
    heads = [head for head in re.findall(rf"{_INSIDE}\s*=\s*[0-9.]", text) if "|" not in head]
    if any(re.search(r"\s(?:and|or|U|n)\s|[∩∪∧∨&]", head) for head in heads):
        for name, other in (names, names[::-1]) if len(names) == 2 else ():
            if prior := priors[name]:
                return [f"P({name} | {other}) = {prior[1]}"]
    # Priors that happen to make 1 would otherwise pass for the states of one variable.
    are_events = all(priors.values()) and not re.search(r":|∈|\sin\s", text)
    return [*([f"{listed}: yes, no"] if are_events else []), f"expect independent {listed} is yes"]


def counted_trials(code: str, cell: Sequence[str]) -> list[str]:
    """`7 heads, 3 tails` or `7 heads in 10 tosses`, only after a bar: there their order does not matter."""
    match = re.fullmatch(
        rf"(?P<before>[^|]*\|)\s*(?P<hits>[0-9]+)\s+(?P<hit>{_NAME})\s*"
        rf"(?:(?:in|out\s+of)\s+(?P<trials>[0-9]+)(?:\s+\w+)?|(?:,|and)\s*(?P<misses>[0-9]+)\s+(?P<miss>{_NAME})"
        r"|in\s+a\s+row|)\s*(?P<after>[)\]])",
        code,
    )
    if not match or re.search(r"(?i)\btimes?\b", code):
        return []
    terms = [f"{match['hits']} times {match['hit']}"]
    if match["trials"]:
        terms.append(f"{int(match['trials']) - int(match['hits'])} times not {match['hit']}")
    elif miss := match["miss"]:
        is_named = any(re.search(rf"(?i)(?<![0-9] )\b{miss}\b", line) for line in cell)
        is_other_side = {match["hit"].lower().removesuffix("s"), miss.lower().removesuffix("s")} in (
            {"head", "tail"},
            {"h", "t"},
        )
        miss = f"not {match['hit']}" if is_other_side and not is_named else miss
        terms.append(f"{match['misses']} times {miss}")
    return [f"{match['before']} {', '.join(terms)}{match['after']}"]


def with_products(cell: Sequence[str]) -> list[str]:
    """`P(EF^c)` and `E[XY]`, if each letter is named alone and nothing makes the word a name or state."""
    text = "\n".join(cell)
    heads = " ".join(re.findall(_INSIDE, text))
    if re.search(r"(?im)^\s*(?:use|data)\b", text) or {"A", "B", "AB", "O"} <= {*re.findall(_NAME, heads)}:
        return list(cell)
    letters = set(re.findall(r"(?<![\w=])(?<!= )[A-Z](?!\w|\s*[(\[])", text))
    outside = re.sub(rf"{_INSIDE}|\bE\s*[(\[][^)\]]*", "", text)
    tables = " ".join(head for head in re.findall(rf"{_INSIDE}\s*(?::|=\s*[^\s?])", text) if "|" in head)

    def joined(product: re.Match[str], sign: str) -> str:
        parts = re.findall(_LETTER, product[0])
        names = [part[0] for part in parts]
        is_word = re.search(rf"\b{''.join(names)}\b", f"{outside} {tables}") or re.search(
            rf"=\s*{''.join(names)}\b", heads
        )
        is_product = not is_word and len({*names}) == len(names) and letters.issuperset(names)
        return sign.join(parts) if is_product else product[0]

    def within(pattern: str, sign: str, line: str) -> str:
        return re.sub(pattern, lambda part: re.sub(_PRODUCT, lambda one: joined(one, sign), part[0]), line)

    return [within(r"\bE\s*[(\[][^|)\]]*", " * ", within(_INSIDE, " and ", line)) for line in cell]
