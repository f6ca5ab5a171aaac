"""What books say of events: independence, exclusion, products, complements and names of several words."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations

from bayesmagic.common.numbers import try_number
from bayesmagic.language.textbook.patterns import DEFINED, WORD, pattern

_DECLARED = pattern(
    r"(?i)(?:(?:the )?events )?(?P<names>‹word›(?:‹and›‹word›)+) (?:are )?"
    r"(?:mutually |conditionally (?=.*‹bar›))?"
    r"(?P<how>independent|exclusive|disjoint|‹partition›)(?: events)?(?:‹bar›(?P<given>‹word›))?\.?",
    partition=r"exclusive and exhaustive|forms? a partition(?: of the sample space)?",
)
_HEAD = pattern(r"‹P(›(‹inside›)[)\]]")
_MEAN = r"\bE\s*[(\[][^|)\]]*"
_PRIOR = pattern(r"‹P(›\s*(‹word›)\s*\)\s*=\s*(‹number›)")
_LETTER = r"[A-Z](?:\^c|['’′ᶜ])?"
_PRODUCT = rf"(?<![\w\"=~¬!/])(?<!= )(?<!not )(?:{_LETTER}){{2,4}}(?![\w\"^]|\s*[=<>])"
_SET = r"\s*(\w+)\s*=\s*\{([\w\s,]+)\}\s*"
_VALUE = r"([a-z])\^?(\d)"
_JOINS = "and|or|not|no|nor|in|is|are|of|at|do|if|given|when|but|with|both|either|neither|times?|v|n"
_OWN_WORD = rf"(?!(?i:{_JOINS})\b){WORD}"
_LONG_NAME = rf"(?<![\w\".$-]){_OWN_WORD}(?: {_OWN_WORD})+\b(?![\"(\[])"
_NUMBERED = rf"(?<![\w\"])({_OWN_WORD}(?<=\w\w)) (\d+|[A-Z]|[IVX]+)(?=\s*(?:$|[|,;)\]]|and\b|or\b))"
# The rates of a test are those of the illness, so the question must name that, and not its absence.
_DIAGNOSIS = pattern(
    r"(?i)‹P(›(?:not? |~)?(‹ill›)\s*\|\s*(\+|pos\w*|t|test)\s*\)(?!\s*=\s*[\d.])",
    ill="d|diseased?|ill|sick|infected|cancer|covid|flu|virus|condition",
)
_TEST_RATES = {
    "prevalence|base[ _]rate": "P({ill})",
    "sensitivity": "P({test} | {ill})",
    "specificity": "P(not {test} | not {ill})",
    "false[ _-]positive[ _]rate": "P({test} | not {ill})",
    "false[ _-]negative[ _]rate": "P(not {test} | {ill})",
}


def declared(code: str, cell: Sequence[str]) -> list[str]:
    """`A and B are independent` is checked, unless it is one more fact about a joint distribution."""
    match = re.fullmatch(_DECLARED, code)
    if not match:
        return []
    names, how = re.split(pattern("‹and›"), match["names"]), match["how"].lower()
    listed, text = ", ".join(names), "\n".join(cell)
    if how != "independent":
        if match["given"]:
            return []
        if how in ("exclusive", "disjoint"):
            return [f"P({a} and {b}) = 0" for a, b in combinations(names, 2)]
        return [f"Case: {listed}"]
    if " are " not in code and re.search(r"->|→|\|.*\)\s*(?::|=\s*[0-9.])", text):
        return [f"independent {listed} | {match['given']}" if match["given"] else f"independent {listed}"]
    if match["given"]:
        return [f"expect independent {listed} | {match['given']} is yes"]
    priors = dict(re.findall(_PRIOR, text))
    heads = [head for head in re.findall(rf"{_HEAD}\s*=\s*[0-9.]", text) if "|" not in head]
    if len(names) == 2 and any(re.search(r"\s(?:and|or|U|n)\s|[∩∪∧∨&]", head) for head in heads):
        for name, other in (names, names[::-1]):
            if name in priors:
                return [f"P({name} | {other}) = {priors[name]}"]
    # Priors that happen to make 1 would otherwise pass for the states of one variable.
    are_events = priors.keys() >= {*names} and not re.search(r":|∈|\sin\s", text)
    return [*([f"{listed}: yes, no"] if are_events else []), f"expect independent {listed} is yes"]


def _heads(cell: Sequence[str]) -> str:
    """What stands inside each P(…)."""
    return " ; ".join(re.findall(_HEAD, "\n".join(cell)))


def _within(cell: Sequence[str], outer: str, inner: str, new: Callable[[re.Match[str]], str]) -> list[str]:
    return [re.sub(outer, lambda part: re.sub(inner, new, part[0]), line) for line in cell]


def with_products(cell: Sequence[str]) -> list[str]:
    """`P(EF^c)` and `E[XY]`, if each letter is named alone and nothing makes the word a name or state."""
    text, heads = "\n".join(cell), _heads(cell)
    are_blood_groups = {"A", "B", "AB", "O"} <= {*re.findall(WORD, heads)}
    if are_blood_groups or re.search(r"(?im)^\s*(?:use|data)\b", text):
        return list(cell)
    letters = set(re.findall(r"(?<![\w=])(?<!= )[A-Z](?!\w|\s*[(\[])", text))
    tables = [head for head in re.findall(rf"{_HEAD}\s*(?::|=\s*[^\s?])", text) if "|" in head]
    named = " ".join([re.sub(f"{_HEAD}|{_MEAN}", "", text), *tables, *re.findall(r"=\s*(\w+)", heads)])

    def joined(product: re.Match[str], sign: str) -> str:
        parts = re.findall(_LETTER, product[0])
        names = "".join(part[0] for part in parts)
        is_product = len({*names}) == len(names) and letters.issuperset(names)
        return sign.join(parts) if is_product and not re.search(rf"\b{names}\b", named) else product[0]

    lines = _within(cell, _HEAD, _PRODUCT, lambda product: joined(product, " and "))
    return _within(lines, _MEAN, _PRODUCT, lambda product: joined(product, " * "))


def with_numbered_products(cell: Sequence[str]) -> list[str]:
    """`P(R1 R2)`, if each of the two is asked about or defined alone."""
    alone = {*re.findall(r"(?:^|[;|,])\s*([A-Z]\d)\s*(?=$|[;|,])", _heads(cell))}

    def joined(product: re.Match[str]) -> str:
        return " and ".join(product[0].split()) if alone >= {*product[0].split()} else product[0]

    return _within(cell, _HEAD, r"\b[A-Z]\d(?: +[A-Z]\d\b)+", joined)


def with_long_names(cell: Sequence[str]) -> list[str]:
    """`P(test positive | ill)`, if the words stand together twice and are not names with a sign left out."""
    heads = _heads(cell)
    alone = {*re.findall(WORD, re.sub(_LONG_NAME, "", heads))}
    starts = Counter(name.rpartition(" ")[0] for name in re.findall(_LONG_NAME, heads))

    def quoted(words: re.Match[str]) -> str:
        first, *rest = words[0].split()
        is_name = starts[words[0].rpartition(" ")[0]] > 1 and first not in alone and "U" not in rest
        return f'"{words[0]}"' if is_name and len(first) > 1 and '"' not in words.string else words[0]

    return _within(cell, _HEAD, _LONG_NAME, quoted)


def with_numbered_cases(cell: Sequence[str]) -> list[str]:
    """`Urn 1` and `Urn 2`, or `Box A` and `Box B`, are states of one variable."""
    labels = Counter(name for name, _ in {*re.findall(_NUMBERED, _heads(cell))})
    return _within(cell, _HEAD, _NUMBERED, lambda m: f"{m[1]} = {m[2]}" if labels[m[1]] > 1 else m[0])


def with_test_rates(cell: Sequence[str]) -> list[str]:
    """`sensitivity = 0.9` is about the two events of the cell's question, such as P(Ill | Positive)."""
    lines = list(cell)
    if asked := re.search(_DIAGNOSIS, "\n".join(cell)):
        for wording, head in _TEST_RATES.items():
            rate = rf"(?i)(?:^|(?<=[,;]))\s*(?:{wording})\s*[:=]?\s*(?=[0-9.])"
            lines = [re.sub(rate, f" {head.format(ill=asked[1], test=asked[2])} = ", line) for line in lines]
    return lines


def with_complements(cell: Sequence[str], known: Sequence[str]) -> list[str]:
    """A bar over a letter; `A^C`, where nothing is called C; and `-A`, where A has a table as an event."""
    text = "\n".join(cell)
    has_c = "C" in known or re.search(r"(?<!\^)\bC\b", text)
    events = {*known, *re.findall(r"\bP\(\s*(\w+)\s*(?:\|[^()]*)?\)\s*=\s*[\d.]", text)}

    def primed(letter: re.Match[str]) -> str:
        plain, *marks = list(unicodedata.normalize("NFD", letter[0]))
        return f"{plain}'" if marks in (["\u0304"], ["\u0305"]) and letter[0] not in known else letter[0]

    def unsigned(signed: re.Match[str]) -> str:
        before, sign, name = signed.groups()
        plain = name if sign == "+" else f"not {name}"
        return before + plain if name in events else signed[0]

    lines = [re.sub(r"(?<!\w)\w[\u0304\u0305]?(?!\w)", primed, line) for line in cell]
    lines = [re.sub(r"\^\{c\}" if has_c else r"\^(?:C\b|\{[cC]\})", "^c", line) for line in lines]
    return _within(lines, _HEAD, rf"([(|,]\s*)([-+−])({WORD})(?=\s*[,|)])", unsigned)


def with_numbered_values(cell: Sequence[str]) -> list[str]:
    """`P(g1 | i0, d1)` is P(G = 1 | I = 0, D = 1), if every head is of that kind and has no letter twice."""
    heads = [re.split(r"\s*[|,]\s*", head.strip()) for head in re.findall(_HEAD, "\n".join(cell))]
    words = {word for head in heads for word in head}
    if not all(re.fullmatch(_VALUE, word) for word in words):
        return list(cell)
    drawn = " ".join(line for line in cell if re.search(r"->|→|<-|←", line))
    # Otherwise a1 and b2 may be events.
    are_values = any(word.endswith("0") or re.search(rf"\b{word[0].upper()}\b", drawn) for word in words)
    if not are_values or any(len({word[0] for word in head}) < len(head) for head in heads):
        return list(cell)
    return _within(cell, _HEAD, rf"\b{_VALUE}", lambda value: f"{value[1].upper()} = {value[2]}")


def with_subsets(cell: Sequence[str]) -> list[str]:
    """`E = {2, 4, 6}` is an event, if E has no table and just one variable has those states and more."""
    sets = {at: found.groups() for at, line in enumerate(cell) if (found := re.fullmatch(_SET, line))}
    states = {name: {*re.findall(r"\w+", listed)} for name, listed in sets.values()}
    lines, text = list(cell), "\n".join(cell)
    has_table = {*re.findall(rf"\bP\(\s*(\w+)[^()]*{DEFINED}", text)}
    for at, (name, listed) in sets.items():
        spaces = [other for other in has_table & {*states} if states[name] < states[other]]
        if len(spaces) == 1 and name not in has_table and not re.search(rf"[(|,]\s*{name}\s*=|->|→", text):
            lines[at] = f"{name} = {spaces[0]} in ({listed})"
    return lines


def with_two_classes(cell: Sequence[str]) -> list[str]:
    """Above `classify`, two names are the classes if their priors make 1, and each has the same features."""
    text = "\n".join(cell)
    priors = priors_that_make_one(text)
    if len(priors) != 2 or ":" in text:
        return list(cell)
    defined = r"(?m)(?:\(|^)([^|()\n]+?)\s*\|\s*{}\s*(?:\)\s*=\s*[\w.]|\)?\s*[~∼])"
    features, others = ({*re.findall(defined.format(name), text)} for name in priors)
    if not features or features != others or not re.search(r"(?im)^\s*(?:classify|predict)\b", text):
        return list(cell)
    return declaring(f"Case: {', '.join(priors)}", cell)


def priors_that_make_one(text: str) -> list[str]:
    """The names that have a prior, if those sum to 1."""
    priors = {name: try_number(number) for name, number in re.findall(_PRIOR, text)}
    return list(priors) if sum(one.value for one in priors.values() if one) == 1 else []


def declaring(declaration: str, cell: Sequence[str]) -> list[str]:
    """It joins the first line, so that every line keeps its number."""
    first = next(at for at, line in enumerate(cell) if line.strip())
    return [f"{declaration}; {line}" if at == first else line for at, line in enumerate(cell)]
