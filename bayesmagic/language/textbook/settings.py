"""Lines that books put beside a question, and the language within it: the evidence, an elimination order."""

from __future__ import annotations

import re
from collections.abc import Sequence

_LABEL = r"(?:evidence|observ(?:ed?|ations?)(?:\s+sequence)?|obs|given|sequence|(?-i:e)(?=\s*[=:]))"
_EVIDENCE = rf"(?i)\s*{_LABEL}(?:\s*[:=]\s*|\s+)(?!pr?\s*[(\[])[{{\[(]?([^{{}}()]+?)(?:[}})]|(?<!\d)\])?"
_ITS_NAME = r"(?i)(?:\||\bgiven)\s*(?:evidence|observations?|obs|(?-i:e))\s*(?=\)|$)"
_TAKES_EVIDENCE = r"(?i)\s*(?:mpe|viterbi|filter(?:ing)?|smoothing|forward|most\s+(?:likely|probable)[\w\s]+)"
_ORDER = r"(?i)\s*(?:(?:elimination[\s_])?order(?:ing)?\s*[:=]|elimination\s+order|eliminate\b:?)\s*([^|=]+)"
_ASKS = r"(?i)\s*(?:[\w:]+\s+)*pr?\([^()]*\)(?:\s*=?\s*\?|\s+(?:by|using)\s.*elimination)?"
_HEADING = (
    r"(?i)^\s*(?:(?:transition|sensor|emission|observation|initial|cpt)s?(?:\s+(?:model|prob\w+))?\s*:\s*"
    r"(?=pr?\(.*\)\s*=|$)|(?:assume\s+)?all\s+(?:variables|nodes)\s+(?:are\s+)?(?:binary|boolean)\.?$"
    r"|(?:hmm|dbn|hidden\s+markov\s+model|markov\s+chain|bayes(?:ian)?\s+net(?:work)?):?$)"
)


def with_settings_in_questions(codes: Sequence[str]) -> list[str]:
    lines = [re.sub(_HEADING, "", code) for code in codes]
    asked = [at for at, line in enumerate(lines) if re.fullmatch(_ASKS, line)]
    orders = [(at, match[1]) for at, line in enumerate(lines) if (match := re.fullmatch(_ORDER, line))]
    if len(orders) == len(asked) == 1 and orders[0][0] != asked[0]:
        (at, order), question = orders[0], lines[asked[0]]
        lines[at], lines[asked[0]] = "", f"{question[: question.index(')') + 1]} eliminating {order}"
    found = [(at, match[1]) for at, line in enumerate(lines) if (match := re.fullmatch(_EVIDENCE, line))]
    if len(found) == 1:
        at, evidence = found[0]
        below = [_given(line, evidence) for line in lines[at + 1 :]]
        # A plain P(A) below it could be the prior or the posterior, so the cell then stops at the evidence.
        said = f"|{evidence})".replace(" ", "")
        asking = [line for line in below if re.fullmatch(_ASKS, line)]
        if all(said in line.replace(" ", "") for line in asking) and (asking or below != lines[at + 1 :]):
            lines[at:] = ["", *below]
    return lines


def _given(line: str, evidence: str) -> str:
    if query := re.fullmatch(r"(?i)\s*query(?:\s*:\s*|\s+)([\w\s,]+)", line):
        return f"P({query[1]} | {evidence})"
    if re.fullmatch(_TAKES_EVIDENCE, line) and " given " not in line:
        return f"{line} given {evidence}"
    return re.sub(_ITS_NAME, lambda _: f"| {evidence}", line)
