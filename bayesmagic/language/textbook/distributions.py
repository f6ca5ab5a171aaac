"""Named distributions as books write them: `N | Busy ~ Poi(λ = 5)` is `P(N | Busy) = poisson(5)`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

_NAME = r"[^\W\d]\w*"
_NUMBER = r"-?[0-9.]*[0-9](?:/[0-9]+|%)?"
_IID = r"(?:i\.?i\.?d\.?|independent(?:ly)?)"
_LAW = r"(?P<law>[^\W\d][\w ]*?|)\s*(?:\b(?:on|over)\s*)?[(\[{]+(?P<parameters>[^()|]*?)[)\]}]+"
_DRAWN = (
    rf"\(?(?P<names>{_NAME}(?:\s*(?:,|\sand\s)\s*{_NAME})*)\s*(?:(?:\||\sgiven\s)(?P<given>[^~∼]*?[^\s,]\s*~?.*?))??\)?"
    rf"\s*(?:(?:\s(?:are\s+)?{_IID}\s*)?[~∼]|\s(?:is|are|follows|has|(?={_IID}))(?:\s+an?)?\s*)"
    rf"\s*(?:{_IID}\s+)?{_LAW}(?:\s+distribution)?(?:\s*,?\s*{_IID})?(?:,?\s+(?:if|given|when)\s+(?P<condition>.+))?\.?"
)
_ENTRY = rf"pr?\((?P<names>{_NAME})\s*(?:\|(?P<given>[^()]*))?\)\s*[=~∼]\s*{_LAW}(?P<condition>)"
_NOISY_OR = rf"(?i)({_NAME})\s*[=~∼]\s*noisy[-_ ]?or\s*\(([^()]*[0-9%])\s*\)"
# The language's row for each family, its names in books, and the labels of each parameter.
_FAMILIES = (
    ("binomial(1, {})", "bernoulli bern ber", ("p theta θ",)),
    ("binomial({}, {})", "binomial binom bin bi b", ("n size trials", "p prob theta θ")),
    ("poisson({})", "poisson pois poi po", ("λ lambda lam mu μ mean rate",)),
    ("beta({}, {})", "beta", ("a alpha α", "b beta β")),
)
_SETS_CONSTANT = (
    rf"(?:^|[,;]|\b(?:where|with|and|[Ll]et)\s)\s*({_NAME})\s*=\s*({_NUMBER})(?=\s*(?:$|[,;]|and\s))"
)
_BEFORE_NUMBERS = r"(?:[~∼]|\)\s*=)\s*(?:\w+\s*\([^()]*\)|(?:1\s*-\s*)?\w+\s*(?=$|[,;]))"


def distribution(code: str, cell: Sequence[str]) -> list[str]:
    if gate := re.fullmatch(_NOISY_OR, code):
        causes = re.findall(rf"(?i)(?:^|,)\s*(?!leak\b)({_NAME})", gate[2])
        return [f"P({gate[1]} | {', '.join(causes)}) = noisyor {gate[2]}"]
    match = re.fullmatch(_ENTRY, code, re.IGNORECASE) or re.fullmatch(_DRAWN, code, re.IGNORECASE)
    if not match or (match["given"] and match["condition"]):
        return []
    law, given = (
        re.sub(r"[\s_]", "", match["law"].lower()),
        (match["given"] or match["condition"] or "").strip(),
    )
    names = re.split(r"\s*,\s*|\s+and\s+", match["names"])
    parameters = [part.strip() for part in re.split(r"[,;]", match["parameters"])]
    statements = []
    if law in ("u", "unif", "uniform", "discreteuniform", "duniform", "dunif", "du", "uniformint"):
        is_set = "{" in code
        states = _whole_numbers(parameters, is_set or law[0] == "d" or "int" in law, is_set, names, cell)
        if states and not given:
            statements, row = [f"{', '.join(names)}: {states}"], "uniform"
        elif parameters == ["0", "1"] and not states:
            row = "beta(1, 1)"
        else:
            return []
    elif not (row := _row(law, match["parameters"], parameters)):
        return []
    if match.re.pattern == _ENTRY and re.search(r"(?i)=\s*(?:n|normal|gaussian|)\s*[(\[{]", code):
        return []  # it is in the language, and has a mistake of its own
    has_parameters = re.fullmatch(r"\w+\((?:[^=]*)\)", row)
    parents = [one for one in re.findall(rf"[(,]\s*({_NAME})\s*(?=[,)])", row) if has_parameters]
    for parent in parents:  # `X | N = n ~ binomial(n, 0.5)`
        if bound := re.search(rf"({_NAME})\s*=\s*{parent}\b", given):
            given, row = given.replace(bound[0], bound[1]), re.sub(rf"\b{parent}\b", bound[1], row)
        elif not re.search(rf"\b{parent}\b", given):
            given = f"{given}, {parent}" if given else parent
    return statements + [f"P({name} | {given}) = {row}" if given else f"P({name}) = {row}" for name in names]


def _row(law: str, typed: str, parameters: Sequence[str]) -> str:
    """Empty if the family or a label is not known."""
    if law in ("n", "𝒩", "normal", "norm", "gaussian", "gauss"):
        return f"{'N' if len(law) == 1 else 'normal'}({typed})"
    if law in ("", "categorical", "cat") and len(parameters) > 1:
        return typed
    for row, spellings, labels in _FAMILIES:
        if law in spellings.split() and len(parameters) == len(labels):
            values = {}
            for place, parameter in enumerate(parameters):
                label, _, value = (
                    " ".join(parameter.replace("=", " ").split()).replace(" / ", "/").rpartition(" ")
                )
                places = [at for at, known in enumerate(labels) if label.lower() in known.split()]
                values[next(iter(places), -1) if label else place] = value
            if sorted(values) == list(range(len(labels))):
                return row.format(*(values[place] for place in sorted(values)))
    return ""


def _whole_numbers(
    parameters: Sequence[str], is_discrete: bool, is_set: bool, names: Sequence[str], cell: Sequence[str]
) -> str:
    """The states of a uniform variable. `uniform(1, 6)` has them only if the cell asks for an exact value."""
    listed = ", ".join(parameters)
    if is_set or len(parameters) > 2 or ".." in listed or "…" in listed:
        return listed
    if len(parameters) != 2 or not all(re.fullmatch(r"-?[0-9]+", end) for end in parameters):
        return ""
    alike = {*names}
    for line in cell:
        if (computed := re.match(rf"\s*({_NAME})\s*=(.*)", line)) and alike & {
            *re.findall(_NAME, computed[2])
        }:
            is_number = not re.search("[<>=≤≥]", computed[2])
            alike |= {computed[1]} if is_number else set()
    exactly = rf"\b[Pp]r?[(\[][^|]*\b(?:{'|'.join(alike)})\)?\s*==?\s*-?[0-9]+(?![0-9.])"
    return "..".join(parameters) if is_discrete or any(re.search(exactly, line) for line in cell) else ""


def with_constants(cell: Sequence[str]) -> list[str]:
    """`n = 10` is taken out, and put where n stands for a number: in `X ~ Bin(n, p)` or `P(A) = 1 - p`."""

    def set_in(line: str) -> list[re.Match[str]]:
        found = re.finditer(_SETS_CONSTANT, line)
        return [
            one for one in found if not re.search(r"\([^()]*$|\||\b(?:if|given|when)\b", line[: one.start(1)])
        ]

    settings = [match for line in cell for match in set_in(line)]
    times_set, text = Counter(match[1] for match in settings), "\n".join(cell)
    numbers = " ".join(part for line in cell for part in re.findall(_BEFORE_NUMBERS, line))
    values = {
        name: value
        for name, value in (match.groups() for match in settings)
        if times_set[name] == 1
        and re.search(rf"\b{name}\b(?!\s*[(=])", numbers)
        and not re.search(rf"\b{name}\s*[~∼]|\b[Pp]r?\([^()]*\b{name}\b", text)
    }

    def filled(part: re.Match[str]) -> str:
        return re.sub(rf"(?<![\w$]){_NAME}\b(?!\s*[(=])", lambda name: values.get(name[0], name[0]), part[0])

    lines = []
    for line in cell:
        kept = line
        for match in reversed([one for one in set_in(line) if one[1] in values]):
            kept = (kept[: match.start()] + kept[match.end() :]).strip(" ,;")
        lines.append(re.sub(_BEFORE_NUMBERS, filled, kept))
    return lines


def with_masses_named(cell: Sequence[str]) -> list[str]:
    """`p(2) = 0.3` and `p(0, 1) = 0.2` are about X and Y, if the cell asks of those and defines neither."""
    text = "\n".join(cell)
    asked = set(re.findall(r"\b[A-Z]\b(?!\s*[(\[])", text.replace("XY", "X Y")))
    if not asked or not asked <= {"X", "Y"} or re.search(r"[XY][^\n]*\)\s*=\s*[^\s?]|[XY]\s*[~:]", text):
        return list(cell)

    def named(mass: re.Match[str]) -> str:
        return f"P(X = {mass[1]}, Y = {mass[2]})" if mass[2] else f"P(X = {mass[1]})"

    return [re.sub(r"\b[Ppf]\(\s*(-?[0-9]+)\s*(?:,\s*(-?[0-9]+)\s*)?\)", named, line) for line in cell]
