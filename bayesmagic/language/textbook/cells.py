"""The notations that show only in a whole cell. They are tried where it makes no model as it stands."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayesmagic.errors import Respelled
from bayesmagic.language.hints import LOOKED_AT
from bayesmagic.language.literals import without_comment
from bayesmagic.language.textbook.chains import with_chain
from bayesmagic.language.textbook.cpts import with_colons
from bayesmagic.language.textbook.edges import with_edges
from bayesmagic.language.textbook.events import with_complements, with_two_cases
from bayesmagic.language.textbook.learning import with_words_apart
from bayesmagic.language.textbook.payoffs import with_choices
from bayesmagic.language.textbook.questions import Processes, in_the_language
from bayesmagic.language.textbook.settings import with_settings_in_questions
from bayesmagic.language.textbook.steps import processes_in, with_brackets

_MOST_LINES = 300  # a longer cell was written by a program


def respelled_cell(lines: Sequence[str], known: Sequence[str] = ()) -> list[str]:
    """Line for line. `known` are the variables of the model that the cell starts from."""
    typed = [without_comment(line) for line in lines]
    has_rows = any(re.match(r"(?i)\s*(?:data|update)\s*:", code) for code in typed)
    if has_rows or len(typed) > _MOST_LINES or max(map(len, typed)) > LOOKED_AT:
        return list(lines)
    names = "\n".join(name for name in known if "[" in name)
    codes = typed
    for rule in (with_edges, with_chain, with_settings_in_questions, with_colons, with_choices):
        codes = rule(codes)
    codes = with_brackets(_without_signs(codes, known), names)
    codes = with_two_cases(with_complements(with_words_apart(codes, known), known))
    processes = processes_in("\n".join([names, *codes]))
    codes = [_question(_with_names(code, known), processes) for code in codes]
    return [
        line if new == old else _for(line, new) for line, old, new in zip(lines, typed, codes, strict=True)
    ]


def _without_signs(codes: Sequence[str], known: Sequence[str]) -> list[str]:
    """`-C` is `not C`, and `+C` is C, where C is a variable with a table under its bare name."""
    bare = {*known, *re.findall(r"\bP\(\s*(\w+)\s*(?:\|[^()]*)?\)\s*=\s*[\d.]", "\n".join(codes))}

    def unsigned(match: re.Match[str]) -> str:
        if match[3] not in bare:
            return match[0]
        return match[1] + ("" if match[2] == "+" else "not ") + match[3]

    signed = r"([(|,]\s*)([-+−])([^\W\d]\w*)(?=\s*[,|)])"
    return [re.sub(signed, unsigned, code) if re.match(r"\s*P\(", code) else code for code in codes]


def _with_names(code: str, known: Sequence[str]) -> str:
    """In a question to a known model, `E[U]` is the expected utility unless U is a variable."""
    if not known or "u" in map(str.lower, known):
        return code
    return re.sub(r"\b(E\s*[(\[]\s*)U\b(?![(\[])", r"\1utility", code)


def _question(code: str, processes: Processes) -> str:
    """One that needs the model's names, or that the grammar misreads, as it does `A ⊥ B | {C}`."""
    if re.search(r"(?i)[⊥⫫]|_\|_|_\|\|_|\bindependent\s", code):
        return re.sub(r"\s*\|\s*(?:∅|\{\s*\})|(\|\s*)\{([^{}]*)\}", r"\1\2", code).rstrip("? ")
    if not processes.states or not code or re.match(r"\s", code):
        return code
    if len(processes.states) == 1:
        code = re.sub(rf"(?i)^(map)(?=\s+{processes.states[0]}\s*\|)", "viterbi", code)
    meant = in_the_language(code, processes)
    return meant[0] if meant and meant != in_the_language(code) else code


def _for(line: str, code: str) -> Respelled:
    text = Respelled(code)
    text.typed = line
    return text
