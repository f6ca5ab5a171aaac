"""Evidence as books give it: on a line of its own, as counts of trials, or as a run such as HHT."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

_NAME = r"[^\W\d]\w*"
_OBSERVES = (
    r"(?i)\s*(?:(?:we\s+)?observed?\b\s*:?|(?:observations?|data)\s*:|given\b:?)"
    r"\s*(?!.*[(\[])([\w~¬+].*?)\.?"
)
_ASKS = (
    r"(?P<head>.*?\b(?:[Pp]r?|E|Var|SD)[(\[][^|()\[\]]*)(?:\|(?P<given>[^()\[\]]*))?(?P<end>[)\]][\s=?.]*)"
)
_ASKS_MAP = r"(?P<head>map \w+)(?P<given>)(?P<end>)"
_OF_RATE = {
    r"posterior(?: distribution)?": "P({})",
    r"posterior mean": "E({})",
    r"posterior variance": "Var({})",
    r"(?:map(?: estimate)?|posterior mode)": "map {}",
}
_COUNTED = (
    rf"(?P<hits>[0-9]+)\s+(?!times?\b)(?P<hit>{_NAME})\s*(?:(?:in|out\s+of)\s+(?P<trials>[0-9]+)(?:\s+\w+)?"
    rf"|(?:,|and)\s*(?P<misses>[0-9]+)\s+(?P<miss>{_NAME})|in\s+a\s+row|)"
)
_RUN = r"[HT](?: ?[HT])+"
_SIDES = (("h", "head", "heads", "success", "successes"), ("t", "tail", "tails", "failure", "failures"))


def with_evidence(cell: Sequence[str]) -> list[str]:
    """What a line observes goes after the bar of each question below it, if those are all that follow."""
    found = [(at, match[1]) for at, code in enumerate(cell) if (match := re.fullmatch(_OBSERVES, code))]
    if len(found) != 1:
        return list(cell)
    ((at, seen),) = found
    word = re.findall(r"\w+", cell[at])[0]
    if word != "data" and sum(bool(re.search(rf"\b{word}\b", code)) for code in cell) > 1:
        return list(cell)  # it is a variable
    lines, text = [*cell[:at], ""], "\n".join(cell[:at])
    rates = re.findall(rf"({_NAME})\s*[~∼]\s*(?i:beta|u|uniform)\s*\(", text)
    if len(rates) == 1 and len(re.findall(rf"\b{rates[0]}\b", text)) == 1:
        lines[at] = text = f"P(Heads | {rates[0]}) = {rates[0]}"  # the trials of a rate that has none
    tosses = re.sub(r"(?<=\b[HT]),\s*(?=[HT]\b)", " ", seen)
    evidence = _trials(tosses, text) or seen
    for code in cell[at + 1 :]:
        question = code.strip()
        for wording, means in _OF_RATE.items() if len(rates) == 1 else ():
            if re.fullmatch(rf"(?i){wording}(?: (?:of |for )?{rates[0]})?\??", question):
                question = means.format(rates[0])
        question = re.sub(r"^posterior\s+(?=[Pp]\()", "", question)
        asks = re.fullmatch(_ASKS, question) or re.fullmatch(_ASKS_MAP, question)
        if question and (not asks or re.search(r"[(\[].*[(\[]", question)):
            return list(cell)
        lines.append(f"{asks['head']} | {_joined(asks['given'], evidence)}{asks['end']}" if asks else "")
    return lines if any(lines[at + 1 :]) else list(cell)


def _joined(given: str | None, evidence: str) -> str:
    return evidence if not given or given.strip().lower() in ("data", "evidence") else f"{given}, {evidence}"


def with_trials(cell: Sequence[str]) -> list[str]:
    """A count stands only after a bar, where the order of its trials does not matter. A run is one order."""
    defines = [bool(re.search(r"[)\]]\s*(?::|=\s*[^\s?])|^[^(]*[:~∼=]", code)) for code in cell]
    text = "\n".join(code for code, is_definition in zip(cell, defines, strict=True) if is_definition)

    def as_trials(part: re.Match[str]) -> str:
        return part[0] if re.search(rf"\b{re.escape(part[1])}\b", text) else _trials(part[1], text) or part[0]

    def respelled(code: str) -> str:
        code = re.sub(rf"(?<=\|)\s*({_NAME})\s+twice(?=\s*[)\]])", r" 2 times \1", code)
        code = re.sub(r"(?<=\|)\s*([^|()\[\]]*?)\s*(?=[)\]])", as_trials, code)
        return re.sub(rf"(?<=[Pp]\()({_RUN})(?=\s*[|)])", as_trials, code)

    return [code if is_kept else respelled(code) for code, is_kept in zip(cell, defines, strict=True)]


def _trials(seen: str, definitions: str) -> str:
    """`7 heads, 3 tails`, `7 heads in 10 tosses` or `HHT`, with `times`. Empty if it is none of these."""
    counted = re.fullmatch(_COUNTED, seen)
    if counted:
        hit = _event(counted["hit"], definitions)
        counts = [(int(counted["hits"]), hit)]
        if counted["trials"]:
            counts.append((int(counted["trials"]) - counts[0][0], f"not {hit}".removeprefix("not not ")))
        elif counted["miss"]:
            counts.append((int(counted["misses"]), _event(counted["miss"], definitions)))
    elif re.fullmatch(_RUN, seen) and not all(re.search(rf"\bP\({one}\)", definitions) for one in "HT"):
        counts = [(n, _event(side, definitions)) for side, n in Counter(seen.replace(" ", "")).items()]
    else:
        return ""
    return ", ".join(f"{count} times {event}" for count, event in counts if count or len(counts) == 1)


def _event(word: str, definitions: str) -> str:
    """A side of a coin, as the cell calls it or its other side; or as the one Bernoulli variable."""
    spelled = {one.lower(): one for one in re.findall(_NAME, definitions)}
    if word.lower() in spelled:
        return word
    coins = re.findall(rf"({_NAME})[^~∼\n]*[~∼]\s*(?i:bern)", definitions)
    for side, other, sign in ((*_SIDES, ""), (*_SIDES[::-1], "not ")):
        if word.lower() in side:
            named = [spelled[one] for one in side if one in spelled]
            named += [f"not {spelled[one]}" for one in other if one in spelled]
            return next(iter(named), f"{sign}{coins[0]}" if len({*coins}) == 1 else word)
    return word
