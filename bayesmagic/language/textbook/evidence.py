"""Evidence as books give it: on a line of its own, as counts of trials, or as a run such as HHT."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from bayesmagic.language.textbook.patterns import DEFINED, WORD, pattern
from bayesmagic.language.textbook.tallies import tally_at

_OBSERVES = pattern(
    r"(?i)\s*(?:(?:we )?observed?\b\s*:?|(?:observations?|data|tosses|flips)\s*:|given\b:?"
    r"|(?=\d+ (?:heads|successes)\b))"
    r"\s*(?!.*[(\[])([\w~¬+].*?)\.?"
)
_ASKS = pattern(
    r"(?P<head>.*?\b(?:[Pp]r?|E|Var|SD)[(\[]‹plain›|map \w+$)"
    r"(?:\|(?P<given>‹plain›))?(?P<end>[)\]][\s=?.]*|)",
    plain=r"[^|()\[\]]*",
)
_OF_RATE = {
    r"posterior(?: distribution)?": "P({})",
    r"posterior mean": "E({})",
    r"posterior variance": "Var({})",
    r"(?:map(?: estimate)?|posterior mode)": "map {}",
}
_COUNTED = pattern(
    r"(?P<hits>\d+) (?!times?\b)(?P<hit>‹word›)(?:‹trials›|‹misses›| in a row)?",
    trials=r" (?:in|out of) (?P<trials>\d+)(?: \w+)?",
    misses=r"‹and›(?P<misses>\d+) (?P<miss>\w+)",
)
_NEXT = pattern(r"(?i)(?<=\()next(?: (?:toss|flip|trial|one))?(?:\s*=\s*| is (?:an? )?| )(\w+)(?=\s*[|)])")
_RUN = r"[HT](?: ?[HT])+"
_SIDES = (("h", "head", "heads", "success", "successes"), ("t", "tail", "tails", "failure", "failures"))
_NAMED = r"(?i)\s*(?:evidence|observations|sequence|(?-i:e))\s*[:=]\s*[{\[(]?([^{}()]+?)(?:[})]|(?<!\d)\])?"
_ITS_NAME = r"(?i)(?:\||\bgiven)\s*(?:evidence|observations|(?-i:e))\s*(?=\)|$)"
_ITS_STEPS = r"\|\s*\w+_\{?1:\d+\}?(?=\s*\))"  # as in P(X_3 | O_1:3)
_TAKES_EVIDENCE = pattern(
    r"(?i)\s*(?:mpe|viterbi|filtering|smoothing|forward|most (?:likely|probable)[\w\s]+)"
)


def with_observed(cell: Sequence[str]) -> list[str]:
    """What a line observes goes after the bar of each question below it, if those are all that follow."""
    found = [(at, match[1]) for at, code in enumerate(cell) if (match := re.fullmatch(_OBSERVES, code))]
    if len(found) != 1:
        return list(cell)
    ((at, seen),) = found
    if tally_at(cell, at) or (_is_declaration(cell[at]) and _as_run(seen) == seen):
        return list(cell)
    word = re.findall(r"\w+", cell[at])[0]
    if (
        word.isalpha()
        and word != "data"
        and sum(bool(re.search(rf"(?<!\| )\b{word}\b", code)) for code in cell) > 1
    ):
        return list(cell)  # it is a variable
    lines, text = [*cell[:at], ""], "\n".join(cell[:at])
    rates = re.findall(rf"({WORD})\s*[~∼]\s*(?i:beta|u|uniform)\s*\(", text)
    if len(rates) == 1 and len(re.findall(rf"\b{rates[0]}\b", text)) == 1:
        lines[at] = text = f"P(Heads | {rates[0]}) = {rates[0]}"  # the trials of a rate that has none
    trials = _trials(_as_run(seen), text)

    def with_evidence(question: str) -> str:
        """Empty if it is no single question."""
        evidence, following = trials or seen, re.search(_NEXT, question)
        if following and not trials:
            evidence = _as_earlier(seen, _event(following[1], text), text)
        question = re.sub(_NEXT, lambda trial: _event(trial[1], text), question.strip())
        for wording, means in _OF_RATE.items() if len(rates) == 1 else ():
            if re.fullmatch(rf"(?i){wording}(?: (?:of |for )?{rates[0]})?[\s=?]*", question):
                question = means.format(rates[0])
        asks = re.fullmatch(_ASKS, question)
        if not asks or re.search(r"[(\[].*[(\[]|\bmap \w+\s*,", question):
            return ""
        given = (asks["given"] or "").strip()
        is_named = given.lower() in ("", "data", "evidence", word.lower(), seen.lower(), evidence.lower())
        return f"{asks['head']} | {evidence if is_named else f'{given}, {evidence}'}{asks['end']}"

    for code in cell[at + 1 :]:
        questions = [with_evidence(part) for part in code.split(";") if part.strip()]
        if not all(questions):
            return list(cell)
        lines.append("; ".join(questions))
    return lines if any(lines[at + 1 :]) else list(cell)


def _as_earlier(seen: str, following: str, definitions: str) -> str:
    """What was seen of the same variable as the `following` trial is a trial of its own."""
    name = following.removeprefix("not ").lower()
    terms = [_event(term, definitions) for term in re.split(pattern("‹and›"), seen)]
    return ", ".join(f"1 times {one}" if name in re.findall(WORD, one.lower()) else one for one in terms)


def _is_declaration(code: str) -> bool:
    """Whether the line lists different states of a variable, as `tosses: HH, other` does."""
    listed = re.fullmatch(r"\s*(?:tosses|flips)\s*:\s*(\w+(?:\s*,\s*\w+)+)\s*", code)
    return listed is not None and max(Counter(re.findall(r"\w+", listed[1])).values()) == 1


def _as_run(seen: str) -> str:
    """`H, T` and `heads, tails` are `H T`."""
    sides = re.split(r"\s*,\s*", seen)
    are_sides = len(sides) > 1 and all(re.fullmatch(r"[HT]|(?i:heads?|tails?)", side) for side in sides)
    return " ".join(side[0].upper() for side in sides) if are_sides else seen


def with_named_evidence(cell: Sequence[str]) -> list[str]:
    """`evidence: C = yes` above `P(A | e)` or `MPE`. A plain P(A) could be the prior or the posterior."""
    found = [(at, match[1]) for at, line in enumerate(cell) if (match := re.fullmatch(_NAMED, line))]
    if len(found) != 1:
        return list(cell)
    ((at, evidence),) = found

    def given(line: str) -> str:
        if re.fullmatch(_TAKES_EVIDENCE, line.rstrip("?")) and " given " not in line:
            return f"{line.rstrip('?')} given {evidence}"
        if re.fullmatch(r"(?i)\s*p\((?:observations|sequence)\)[\s=?]*", line):
            return f"forward given {evidence}"
        line = re.sub(_ITS_STEPS, lambda steps: f"{steps[0]} = {evidence}", line)
        return re.sub(_ITS_NAME, lambda _: f"| {evidence}", line)

    below = cell[at + 1 :]
    lines = [[part for part in re.split(r";|(?<=\))\s*,", line) if part.strip()] for line in below]
    if not any(lines) or any(given(question) == question for line in lines for question in line):
        return list(cell)
    return [*cell[:at], "", *(";".join(map(given, line)) for line in lines)]


def with_trials(cell: Sequence[str]) -> list[str]:
    """A count stands only after a bar, where the order of its trials does not matter. A run is one order."""
    defines = [bool(re.search(rf"{DEFINED}|^[^(]*[:~∼=]", code)) for code in cell]
    text = "\n".join(code for code, is_definition in zip(cell, defines, strict=True) if is_definition)
    has_source = any(re.match(r"(?i)\s*(?:use|data)\b", code) for code in cell)

    def as_trials(part: re.Match[str]) -> str:
        may_be_name = re.search(rf"\b{re.escape(part[1])}\b", text) or (has_source and part[1].isalpha())
        return part[0] if may_be_name else _trials(part[1], text) or part[0]

    def respelled(code: str) -> str:
        code = re.sub(r"(?<=\|)\s*([^|()\[\]]*?)\s*(?=[)\]])", as_trials, code)
        return re.sub(rf"(?<=[Pp]\()({_RUN})(?=\s*[|)])", as_trials, code)

    return [code if is_kept else respelled(code) for code, is_kept in zip(cell, defines, strict=True)]


def _trials(seen: str, definitions: str) -> str:
    """`7 heads, 3 tails`, `7 heads in 10 tosses` or `HHT`, with `times`. Empty if it is none of these."""
    are_two_events = all(re.search(rf"\bP\({side}\s*[|)]", definitions) for side in "HT")
    if counted := re.fullmatch(_COUNTED, seen):
        hit = _event(counted["hit"], definitions)
        counts = [(int(counted["hits"]), hit)]
        if counted["trials"]:
            counts.append((int(counted["trials"]) - counts[0][0], f"not {hit}".removeprefix("not not ")))
        elif counted["miss"]:
            counts.append((int(counted["misses"]), _event(counted["miss"], definitions)))
    elif re.fullmatch(_RUN, seen) and not are_two_events:
        counts = [(n, _event(side, definitions)) for side, n in Counter(seen.replace(" ", "")).items()]
    else:
        return ""
    return ", ".join(f"{count} times {event}" for count, event in counts if count or len(counts) == 1)


def _event(word: str, definitions: str) -> str:
    """A side of a coin, as the cell calls it or its other side; or as the one Bernoulli variable."""
    spelled = {one.lower(): one for one in re.findall(WORD, definitions)}
    if word.lower() in spelled:
        return word
    coins = re.findall(rf"({WORD})[^~∼\n]*[~∼]\s*(?i:bern)", definitions)
    for side, other, sign in ((*_SIDES, ""), (*_SIDES[::-1], "not ")):
        if word.lower() in side:
            named = [spelled[one] for one in side if one in spelled]
            named += [f"not {spelled[one]}" for one in other if one in spelled]
            return next(iter(named), f"{sign}{coins[0]}" if len({*coins}) == 1 else word)
    return word
