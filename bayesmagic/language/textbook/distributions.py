"""Named distributions as books write them: `N | Busy ~ Poi(λ = 5)` is `P(N | Busy) = poisson(5)`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from bayesmagic.language.textbook.patterns import WORD, pattern

_LAW = r"(?P<law>[^\W\d][\w ]*?)\s*[(\[{]+(?P<parameters>[^()|]*?)[)\]}]+"
_DRAWN = pattern(
    r"(?i)(?P<names>‹word›(?:‹and›‹word›)*)(?:‹bar›(?P<given>.+?))??"
    r"‹follows›(?:‹iid› )?‹law›(?:,? ‹iid›)?\.?",
    iid=r"i\.?i\.?d\.?|independent(?:ly)?",
    follows=r"(?: ‹iid›)?\s*[~∼]\s*| (?:is|are|follows)(?: an?)? | (?=‹iid›)",
    law=_LAW,
)
_ENTRY = pattern(
    r"(?i)‹P(›(?P<names>‹word›)\s*(?:\|(?P<given>[^()]*))?\)\s*(?P<sign>[=~∼])\s*‹law›", law=_LAW
)
_NOISY_OR = pattern(r"(?i)(‹word›)\s*[=~∼]\s*noisy[-_ ]?or\s*\(([^()]*[\d%])\s*\)")
_NORMAL = ("n", "𝒩", "normal", "norm", "gaussian")
_UNIFORM = ("u", "unif", "uniform")
_DISCRETE_UNIFORM = ("dunif", "duniform", "discreteuniform")
# The language's row for each family, its names in books, and the labels of each parameter.
_FAMILIES = (
    ("binomial(1, {})", "bernoulli bern ber", ("p theta θ",)),
    ("binomial({}, {})", "binomial binom bin b", ("n size trials", "p prob theta θ")),
    ("poisson({})", "poisson pois poi po", ("λ lambda lam mu μ mean rate",)),
    ("beta({}, {})", "beta", ("a alpha α", "b beta β")),
)
_CONSTANT = pattern(r"(‹word›)\s*=\s*(‹decimal›(?:\s*[*×]\s*‹decimal›)+|‹number›)")
_CONSTANTS = pattern(r"\s*(?:[Ll]et )?‹constant›(?:(?:‹and›|\s*;\s*)‹constant›)*", constant=_CONSTANT)
_PARAMETERS = r"(?:[~∼]|\)\s*=)\s*(?:\w+\s*\([^()]*\)|(?:1\s*-\s*)?\w+\s*(?=$|[,;]))"


def distribution(code: str, cell: Sequence[str]) -> list[str]:
    if gate := re.fullmatch(_NOISY_OR, code):
        causes = re.findall(rf"(?i)(?:^|,)\s*(?!leak\b)({WORD})", gate[2])
        return [f"P({gate[1]} | {', '.join(causes)}) = noisyor {gate[2]}"]
    match = re.fullmatch(_ENTRY, code) or re.fullmatch(_DRAWN, code)
    if not match:
        return []
    law, given = match["law"].lower().replace("discrete ", "discrete"), (match["given"] or "").strip()
    names = re.split(pattern("‹and›"), match["names"])
    parameters = [part.strip() for part in re.split(r"[,;]", match["parameters"])]
    if law in _NORMAL:
        if match.groupdict().get("sign") == "=":
            return []  # it is in the language, and has a mistake of its own
        row = f"{'N' if len(law) == 1 else 'normal'}({match['parameters']})"
    elif law in _UNIFORM + _DISCRETE_UNIFORM:
        # Plain `uniform(1, 6)` may be a die, or any number from 1 to 6.
        is_listed = len(parameters) > 2 or re.search(r"\{|\.\.|…", code)
        if (is_listed or law in _DISCRETE_UNIFORM) and not given:
            states = (", " if is_listed else "..").join(parameters)
            return [f"{', '.join(names)}: {states}", *(f"P({name}) = uniform" for name in names)]
        row = "beta(1, 1)" if parameters == ["0", "1"] and not is_listed and law in _UNIFORM else ""
    else:
        row = _row(law, parameters)
        named = re.findall(rf"[(,]\s*({WORD})\s*(?=[,)])", row)  # each is a parent
        given = ", ".join(
            filter(None, [given, *(one for one in named if one not in re.findall(WORD, given))])
        )
    return [f"P({name} | {given}) = {row}" if given else f"P({name}) = {row}" for name in names if row]


def _row(law: str, parameters: Sequence[str]) -> str:
    """Empty if the family or a label is not known."""
    for row, spellings, labels in _FAMILIES:
        if law in spellings.split() and len(parameters) == len(labels):
            values = {}
            for place, parameter in enumerate(parameters):
                label, _, value = (part.strip() for part in parameter.rpartition("="))
                places = [at for at, known in enumerate(labels) if label.lower() in known.split()]
                values[next(iter(places), -1) if label else place] = value
            if sorted(values) == list(range(len(labels))):
                return row.format(*(values[place] for place in sorted(values)))
    return ""


def with_constants(cell: Sequence[str]) -> list[str]:
    """A line `n = 10` is taken out, and put where n is a number: in `X ~ Bin(n, p)` or `P(A) = 1 - p`."""
    settings = {line: re.findall(_CONSTANT, line) for line in cell if re.fullmatch(_CONSTANTS, line)}
    pairs = [pair for found in settings.values() for pair in found]
    times_set, text = Counter(name for name, _ in pairs), "\n".join(cell)
    parameters = " ".join(part for line in cell for part in re.findall(_PARAMETERS, line))

    def is_constant(name: str) -> bool:
        is_variable = re.search(rf"\b{name}\s*[~∼]|\b[Pp]r?\([^()]*\b{name}\b", text)
        return times_set[name] == 1 and not is_variable and bool(re.search(rf"\b{name}\b", parameters))

    def filled(part: re.Match[str]) -> str:
        return re.sub(rf"(?<![\w$]){WORD}\b(?!\s*[(=])", lambda name: values.get(name[0], name[0]), part[0])

    taken = {line for line, found in settings.items() if all(is_constant(name) for name, _ in found)}
    values = {name: _multiplied(value) for line in taken for name, value in settings[line]}
    return ["" if line in taken else re.sub(_PARAMETERS, filled, line) for line in cell]


def _multiplied(value: str) -> str:
    """A mean such as `800 * 0.003`, worked out."""
    factors = re.split(r"[*×]", value)
    return value if len(factors) == 1 else f"{math.prod(map(Decimal, factors)):f}"


def with_masses_named(cell: Sequence[str]) -> list[str]:
    """`p(2) = 0.3` and `p(0, 1) = 0.2` are about X and Y, if the cell asks of those and defines neither."""
    text = "\n".join(cell)
    asked = set(re.findall(r"\b[A-Z]\b(?!\s*[(\[])", text.replace("XY", "X Y")))
    if not asked or not asked <= {"X", "Y"} or re.search(r"[XY][^\n]*\)\s*=\s*[^\s?]|[XY]\s*[~:]", text):
        return list(cell)

    def named(mass: re.Match[str]) -> str:
        return f"P(X = {mass[1]}, Y = {mass[2]})" if mass[2] else f"P(X = {mass[1]})"

    return [re.sub(r"\b[Ppf]\(\s*(-?\d+)\s*(?:,\s*(-?\d+)\s*)?\)", named, line) for line in cell]
