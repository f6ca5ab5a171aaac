"""Why a line is not in the language, and what its writer most likely meant."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bayesmagic.common.names import RESERVED, as_number
from bayesmagic.common.wording import nearest
from bayesmagic.errors import ParseError
from bayesmagic.language.definitions import Arcs, Block, Declaration, Definition, Entry, Logical
from bayesmagic.language.literals import QUOTATION, QUOTES, Line
from bayesmagic.language.syntax import Bare, Word

USAGE = {
    "use": '`use lung`, `use "alarm.bif"` or `use example asia`',
    "data": '`data "adult.csv"`, `data df`, `data example weather`, or `data:` above indented rows',
    "update": '`update new_df`, `update "more.csv"`, or `update:` above indented rows',
    "columns": "`columns label, message`",
    "keep": "`keep Age, Fare`",
    "ignore": "`ignore Id, Name`",
    "weight": "`weight n`",
    "missing": '`missing "-"`',
    "class": "`class Play`",
    "categorical": "`categorical Zip`",
    "gaussian": "`gaussian Age, Fare`",
    "text": "`text Body` or `text Body as presence`",
    "bins": "`bins Age at 18, 65`, `bins Fare into 4` or `bins Age by class`",
    "prior": "`prior uniform` or `prior yes 0.1, no 0.9`",
    "smooth": "`smooth none`, `smooth laplace`, `smooth 0.5` or `smooth m = 4`",
    "variance": "`variance sample` or `variance population`",
    "hidden": "`hidden Type`",
    "learn": "`learn structure`, `learn tree` or `learn tables by em`",
    "forbid": "`forbid A -> B`",
    "parents": "`parents 3`",
    "seed": "`seed 7`",
    "classify": '`classify outlook = sunny, Body = "win a prize"`',
    "explain": "`explain P(Cancer | Positive)`",
    "map": "`map Cancer | Positive` or `map | Positive`",
    "independent": "`independent A, B` or `independent A, B | C`",
    "informative": "`informative Cancer | Smoker`",
    "sensitivity": "`sensitivity P(Cancer | Positive)`",
    "solve": "`solve P(Fair) for P(Crit) = 0.137`",
    "approximate": "`approximate P(A | B)` or `approximate 50000 P(A | B)`",
    "evaluate": "`evaluate`, `evaluate 5 folds` or `evaluate on test_df against logistic, tree`",
    "show": "`show graph`, `show tables`, `show joint`, `show data` or `show Grade`",
    "whatif": "`whatif` or `whatif Smoker, not XRay`",
    "sample": "`sample 10` or `sample 10 | Smoker`",
    "save": '`save "lung.bif"`',
    "expect": "`expect P(A | B) is 0.21` or `expect P(A) is 0.78 within 0.005`",
    "quiz": '`quiz "Is she ill?" P(Cancer | Positive)`',
}

# What other tools and textbooks call our statements.
_ELSEWHERE = {
    "predict": "classify", "target": "class", "label": "class", "load": "use", "import": "use",
    "read": "data", "train": "data", "fit": "data", "laplace": "smooth", "alpha": "smooth",
    "drop": "ignore", "features": "keep",
    "plot": "show", "draw": "show", "print": "show", "display": "show", "mpe": "map", "argmax": "map",
    "dsep": "independent", "assert": "expect", "check": "expect", "test": "evaluate", "accuracy": "evaluate",
    "discretize": "bins", "discretise": "bins", "latent": "hidden", "simulate": "sample", "export": "save",
}  # fmt: skip

_ROW = "a row is `0.2`, `sunny 0.7, cloudy 0.3`, `0.7, 0.3`, `uniform` or `normal(73, 6.2)`"
_KEYS = "a row gives one state for each condition, a colon and its numbers: `yes, no: 0.8`"
_EVENT = "an event reads like `Smoker`, `not Smoker`, `Sky = sunny`, `Sky in (sunny, cloudy)` or `A or B`"


@cache
def _slips() -> list[dict[str, str]]:
    import tomllib

    return list(tomllib.loads(Path(__file__).with_name("hints.toml").read_text(encoding="utf-8"))["slip"])


def syntax_error(line: Line, code: str, place: int, start: str) -> ParseError:
    """The mistake for a line that the grammar could not read past `place`."""
    found = re.match(r"[\w.]+|\S", code[place : place + 60])
    span = line.span(place, place + len(found[0] if found else " "))
    quotations = list(re.finditer(QUOTATION, code))
    for one in quotations:
        if len(one[0]) < 2 or one[0][-1] not in QUOTES:
            return ParseError(
                "this quotation is never closed", line.span(*one.span()), "add the closing quote"
            )
    bare = re.sub(QUOTATION, lambda one: '"' * len(one[0]), code)
    for slip in _slips():
        if fits := re.search(slip["looks"], bare[:500]):
            marked = line.span(*fits.span("at")) if "at" in fits.groupdict() else span
            return ParseError(slip["cause"], marked, slip["fix"])
    if bare.count("(") > bare.count(")"):
        return ParseError("a bracket is never closed", span, "add the missing )")
    if bare.count("(") < bare.count(")"):
        return ParseError(
            "a bracket is closed that was never opened", span, "remove the extra ) or add its ("
        )
    cause = f"{found[0]} was not expected here" if found else "the line ends too soon"
    if start == "table_row":
        return ParseError(cause, span, _row_hint(bare, code[:place]))
    if re.match(r"\s+\S", line.text) and re.fullmatch(r"[\w\s,.%/]+(:[\d\s,.%/]+)?", bare):
        hint = "if it is a row, end the line above with a colon: `P(G | I, D):`, then `i0, d0: 0.3, 0.4, 0.3`"
        if start == "statement" and bare.split()[0].lower() not in USAGE:
            return ParseError("this indented line is in no table", span, hint)
    if start == "evidence":
        return ParseError(cause, span, _EVENT)
    if re.fullmatch(r"[\w\s,;|.-]+", bare) and _is_header(bare):
        hint = "if it heads a table of rows, write `data:` above it, and indent the whole table"
        return ParseError("this line is only a list of names", line.span(0, len(code)), hint)
    first = re.match(r"\s*([^\W\d]\w*)(?![^\s(])(?!\s*([,:=→]|->))", code)
    if first and first[1].lower() not in USAGE and first[1].lower() not in ("p", "pr"):
        return ParseError(
            f"{first[1]} does not start a statement", line.span(*first.span(1)), _start_hint(first[1], bare)
        )
    keyword = re.match(r"\s*(\w+)(?!\w|\s*(,|->|→))", code)
    usage = USAGE.get(keyword[1].lower()) if keyword else None
    return ParseError(cause, span, _hint(code[:place], code[place:], usage))


def _is_header(bare: str) -> bool:
    """Names with commas, tabs or bars between them, or several that are no sentence."""
    words = re.findall(r"[\w.-]+", bare[:500])
    if len(words) < 3 or words[0].lower() in (*USAGE, *_ELSEWHERE):
        return False
    return len(re.findall(r"[,;|\t]|  +", bare[:500])) >= len(words) - 1 or all(w[0].isupper() for w in words)


def _row_hint(bare: str, before: str) -> str:
    if re.match(r"(?i)\s*pr?\(", bare) or bare.split()[0] in USAGE:
        return "this line is indented, so it is read as a row of the table above: remove the indent"
    return _ROW if ":" in before else _KEYS


def _start_hint(word: str, bare: str) -> str:
    close = _ELSEWHERE.get(word.lower()) or nearest(word, (key for key in USAGE if key[0] == word[0].lower()))
    if re.match(r"[\w\s]+(->|→|:)", bare[:200]) and not (close and word.islower()):
        return 'put a name with spaces in quotes, "Wet grass", and commas between names'
    if close:
        return f"did you mean {USAGE[close]}?"
    return (
        "indent it if it is a row of a table, or put # before it if it is a note; "
        "%bayesnet shows every statement"
    )


def _hint(before: str, after: str, usage: str | None) -> str:
    inside = before.count("(") > before.count(")")
    spaced = re.search(r"([^\s,:|()=<>]+)\s+$", before[-200:])
    following = re.match(r"\w+", after)
    if (
        spaced
        and following
        and not re.search(r"\)\s*=", before)
        and spaced[1].lower() not in USAGE
        and following[0] not in RESERVED
    ):
        joined = (
            f'put a comma between two items, or quotes around one with spaces: "{spaced[1]} {following[0]}"'
        )
        return joined if inside or not usage else f"write {usage}\n{joined}"
    if usage and not inside:
        return f"write {usage}"
    if inside and not re.search(r"\)\s*=", before):
        return _EVENT
    if re.search(r"\)\s*=", before):
        return _ROW
    return (
        "a line declares states (`Sky: sunny, cloudy`), "
        "arcs (`A -> B`) or an entry (`P(A) = 0.2`), or asks P(A | B)"
    )


def check_disguised(definitions: Sequence[Definition]) -> None:
    """`class: Play`, `seed = 7` and `p = 0.3` are in the language, but cannot be what was meant."""
    for one in definitions:
        if isinstance(one, Declaration) and len(one.names) == len(one.states) == 1:
            _check_not_keyword(one.names[0], definitions)
        elif isinstance(one, Logical) and isinstance(one.event, Bare):
            name, value = one.name.text, one.event.word.text
            _check_not_keyword(one.name, definitions)
            if as_number(value) is not None and not one.event.word.quoted:
                raise ParseError(
                    f"{name} is set to a number, and only an event can stand there",
                    one.span,
                    f"for a probability write P({name}) = {value}; a Python variable is set in another "
                    f"cell, and used here as ${name}; evidence goes after a bar: P(A | {name} = {value})",
                )


def _check_not_keyword(name: Word, definitions: Sequence[Definition]) -> None:
    keyword = name.text.lower()
    if keyword in USAGE and not name.quoted:
        graph = (one.span.text for one in definitions if isinstance(one, Arcs | Entry | Block))
        if not any(name.text in text for text in graph):
            raise ParseError(
                f"`{keyword}` takes no colon or equals sign",
                name.span,
                f'write {USAGE[keyword]}; or "{name.text}" in quotes, if it is a variable',
            )
