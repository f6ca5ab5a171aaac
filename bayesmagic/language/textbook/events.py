"""What books say of events: independence, exclusion, products, complements and names of several words."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from bayesmagic.common.numbers import try_number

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
_JOINS = (
    "and|or|not|no|nor|in|is|are|of|at|do|if|given|when|but|with|without|both|either|neither|times?|twice|v|n"
)
_WORD = rf"(?!(?i:{_JOINS})\b){_NAME}"
_WORDS = rf"(?<![\w\".$-]){_WORD}(?: {_WORD})+\b(?![\"(\[])"
_TEST_RATES = {
    "prevalence|base[ _]rate": "P({ill})",
    "sensitivity": "P({test} | {ill})",
    "specificity": "P(not {test} | not {ill})",
    "false[ _-]positive[ _]rate": "P({test} | not {ill})",
    "false[ _-]negative[ _]rate": "P(not {test} | {ill})",
}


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


def with_long_names(cell: Sequence[str]) -> list[str]:
    """`P(test positive | ill)`, if the words stand together twice and are not names with a sign left out."""
    heads = " ; ".join(re.findall(_INSIDE, "\n".join(cell)))
    alone = {*re.findall(_NAME, re.sub(_WORDS, "", heads))}
    counts = Counter(re.findall(_WORDS, heads))
    starts = Counter(name.rpartition(" ")[0] for name in counts.elements())

    def quoted(words: re.Match[str]) -> str:
        first, *rest = words[0].split()
        is_name = starts[words[0].rpartition(" ")[0]] > 1 and first not in alone and "U" not in rest
        return f'"{words[0]}"' if is_name and len(first) > 1 else words[0]

    def within(head: re.Match[str]) -> str:
        return head[0] if '"' in head[0] else re.sub(_WORDS, quoted, head[0])

    return [re.sub(_INSIDE, within, line) for line in cell]


def with_numbered_cases(cell: Sequence[str]) -> list[str]:
    """`Urn 1` and `Urn 2`, or `Box A` and `Box B`, are states of one variable."""
    numbered = rf"(?<![\w\"])({_WORD}(?<=\w\w)) ((?:[0-9]+|[A-Z]|[IVX]+))(?=\s*(?:$|[|,;)\]]|and\b|or\b))"
    cases = {*re.findall(numbered, " ; ".join(re.findall(_INSIDE, "\n".join(cell))))}
    labels = Counter(name for name, _ in cases)

    def equated(case: re.Match[str]) -> str:
        return f"{case[1]} = {case[2]}" if labels[case[1]] > 1 else case[0]

    return [re.sub(_INSIDE, lambda head: re.sub(numbered, equated, head[0]), line) for line in cell]


def with_test_rates(cell: Sequence[str]) -> list[str]:
    """`sensitivity = 0.9` is about the two events of the cell's question, such as P(Ill | Positive)."""
    asked = re.search(
        rf"(?i)\bpr?\((?:not? |~)?({_NAME})\s*\|\s*(\+|pos\w*|t|test)\s*\)(?!\s*=\s*[0-9.])", "\n".join(cell)
    )
    if not asked or asked[1].lower() in ("healthy", "well"):
        return list(cell)
    lines = list(cell)
    for wording, head in _TEST_RATES.items():
        entry = head.format(ill=asked[1], test=asked[2])
        lines = [
            re.sub(rf"(?i)(?:^|(?<=[,;]))\s*(?:{wording})\s*[:=]?\s*(?=[0-9.])", f" {entry} = ", line)
            for line in lines
        ]
    return lines


def with_complements(cell: Sequence[str], known: Sequence[str]) -> list[str]:
    """A bar over a letter; and `A^C`, where nothing is called C."""
    has_c = "C" in known or any(re.search(r"(?<!\^)\bC\b", line) for line in cell)

    def primed(letter: re.Match[str]) -> str:
        plain, *marks = list(unicodedata.normalize("NFD", letter[0]))
        return f"{plain}'" if marks in (["\u0304"], ["\u0305"]) and letter[0] not in known else letter[0]

    lines = [re.sub(r"(?<!\w)\w[\u0304\u0305]?(?!\w)", primed, line) for line in cell]
    return [re.sub(r"\^\{c\}" if has_c else r"\^(?:C\b|\{[cC]\})", "^c", line) for line in lines]


def with_two_cases(cell: Sequence[str]) -> list[str]:
    """Any two names are cases if their priors make 1, one event is given each, and Bayes' rule is asked."""
    text, name = "\n".join(cell), rf'(?:{_NAME}|"[^"]+")'
    priors = re.findall(rf"\b[Pp]r?\(({name})\)\s*=\s*([0-9./%]*[0-9%])", text)
    numbers = [try_number(number) for _, number in priors]
    if len(priors) != 2 or sum(one.value for one in numbers if one) != 1 or ":" in text:
        return list(cell)
    (a, _), (b, _) = priors
    defined = r"(?m)(?:\(|^)([^|()\n]+?)\s*\|\s*{}\s*(?:\)\s*=\s*[\w.]|\)?\s*[~∼])"
    given = [{*re.findall(defined.format(re.escape(case)), text)} for case in (a, b)]
    asks = rf"(?m)\(\s*(?:{re.escape(a)}|{re.escape(b)})\s*\||^\s*(?i:classify|predict)\b"
    if not given[0] or given[0] != given[1] or not re.search(asks, text):
        return list(cell)
    first = next(at for at, line in enumerate(cell) if line.strip())
    return [f"Case: {a}, {b}; {line}" if at == first else line for at, line in enumerate(cell)]
