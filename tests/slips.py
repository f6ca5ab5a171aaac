"""One small slip in a right cell. `python tests/slips.py` reports where the errors point."""

import random
import re
import string
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.errors import ExpectationFailed

ROOT = Path(__file__).parents[1]
MAGIC = r"(?ms)^%%(bayesnet|naivebayes) ?(\w*)[^\n]*\n(.*?)(?=^%%|^```|\Z)"


class Slip(NamedTuple):
    kind: str
    magic: str
    text: str
    line: int
    names: dict


@cache
def right_cells():
    """Those of cases/, the language's page and the examples, each with the models that it may `use`."""
    paths = [*sorted((ROOT / "tests" / "language" / "cases").glob("*.cells")), ROOT / "docs" / "language.md"]
    cells = []
    for path in paths:
        names = {"risk": 0.5}
        for magic, name, body in re.findall(MAGIC, path.read_text(encoding="utf-8")):
            cells.append((magic, body, dict(names)))
            names[name] = run_cell(body, magic, names).model
    for name in ("asia", "burglary", "sprinkler", "student"):
        text = (ROOT / "bayesmagic" / "examples" / f"{name}.bayes").read_text(encoding="utf-8")
        cells.append(("bayesnet", re.sub(r"%%.*\n", "", text), {}))
    return cells


def _at_one(rng, pattern, code, change):
    matches = list(re.finditer(pattern, code))
    if not matches:
        return code
    match = rng.choice(matches)
    return code[: match.start()] + change(match[0]) + code[match.end() :]


def letter(rng, code):
    """Dropped, doubled, changed, or swapped with the next."""
    if rng.random() < 0.25:
        return _at_one(rng, "[A-Za-z]{2}", code, lambda two: two[::-1])
    return _at_one(
        rng, "[A-Za-z]", code, lambda one: rng.choice(["", one * 2, rng.choice(string.ascii_lowercase)])
    )


def comma(rng, code):
    if rng.random() < 0.25:
        return _at_one(rng, r"(?<=\w) |(?<=\d)\.", code, lambda mark: ", " if mark == " " else ",")
    return _at_one(rng, ",", code, lambda _: rng.choice(["", ".", ",,"]))


def colon(rng, code):
    return _at_one(rng, ":", code, lambda _: rng.choice(["", "", ";", "::"]))


def indent(rng, code):
    return code.lstrip() if code[0] == " " else "    " + code


def repeated_word(rng, code):
    return _at_one(rng, r"[\w.]+", code, lambda word: f"{word} {word}")


def dropped_word(rng, code):
    return _at_one(rng, r"[\w.]+", code, lambda _: "")


KINDS = [letter, letter, letter, comma, colon, indent, repeated_word, dropped_word]


def slips(seed, count):
    """A cell with data is drawn less often, as it takes longer to run."""
    rng, cells = random.Random(seed), right_cells()
    weights = [1 if "data:" in body else 4 for _, body, _ in cells]
    while count:
        magic, body, names = rng.choices(cells, weights)[0]
        lines = body.split("\n")
        index, kind = rng.randrange(len(lines)), rng.choice(KINDS)
        code = lines[index].partition("#")[0].rstrip()
        if code.strip() and (changed := kind(rng, code)) != code:
            count -= 1
            lines[index] = changed
            yield Slip(kind.__name__, magic, "\n".join(lines), index + 1, names)


def error_of(magic, text, names):
    """None for a valid model, though it be a different one whose `expect` fails."""
    try:
        run_cell(text, magic, names)
    except ExpectationFailed:
        return None
    except bm.BayesError as error:
        return error
    return None


if __name__ == "__main__":
    errors, right = Counter(), Counter()
    for slip in slips(int(sys.argv[1]) if sys.argv[1:] else 0, 10_000):
        if error := error_of(slip.magic, slip.text, slip.names):
            errors.update([slip.kind, "all"])
            right.update([slip.kind, "all"] if error.line == slip.line else [])
    for kind, count in errors.most_common():
        print(
            f"{kind}: {right[kind]:,} of {count:,} errors are on the slipped line ({right[kind] / count:.1%})"
        )
