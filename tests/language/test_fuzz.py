"""Any text gives answers, or a BayesError that points into it."""

import random
import re
from pathlib import Path

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.errors import ExpectationFailed
from bayesmagic.language.keywords import KEYWORDS

CELLS = [
    cell
    for path in sorted(Path(__file__).with_name("cases").glob("*.cells"))
    for cell in re.findall(r"(?ms)^%%(\w+)[^\n]*\n(.*?)(?=^%%|\Z)", path.read_text(encoding="utf-8"))
]
LINES = [line for _, body in CELLS for line in body.splitlines()]
PIECES = [
    *KEYWORDS,
    *[
        "P(",
        ")",
        "(",
        "|",
        ",",
        ":",
        "=",
        "!=",
        "<",
        ">=",
        "->",
        "*",
        "~",
        "^",
        "#",
        '"',
        "'",
        "“",
        "\\",
        "%",
        "/",
        "-",
        "+",
        "..",
        "$",
        "$p",
        "$s",
        "$none",
        "é",
        "雨",
        "\x00",
        "\t",
        "\u2028",
        "?",
        "[",
        "]",
    ],
    *[
        "and",
        "or",
        "not",
        "is",
        "in",
        "for",
        "within",
        "do(",
        "belief(",
        "likelihood(",
        *("E[", "Var(", "max(", "U(", "loss(", "beta(", "binomial(", "poisson(", "at least 2 of", "3 times"),
        *(
            "[t]",
            "[t-1]",
            "[1..3]",
            "[∞]",
            "{",
            "}",
            "eliminating",
            "using",
            "by gibbs",
            "into",
            "with",
            "to",
        ),
        "uniform",
        "normal(",
        "noisyor",
        "leak",
        "example",
        "m",
        "at",
        "by",
    ],
    *[
        "0",
        "1",
        "2",
        "0.5",
        "-1",
        "1e400",
        "1e-320",
        "1/0",
        "1..3",
        "0,5",
        "99999999999999999999",
        "yes",
        "no",
        "A",
        "B",
        '""',
        '"*"',
    ],
    "\n",
    "\n    ",
]


def mutated(rng, text):
    for _ in range(rng.choice([1, 1, 2, 3])):
        by_line = rng.random() < 0.35
        parts = text.splitlines(keepends=True) if by_line else re.findall(r"[\w.]+|\s+|.", text)
        parts = parts or [""]
        new = rng.choice(LINES) + "\n" if by_line else rng.choice(PIECES) + rng.choice(["", " "])
        place = rng.randrange(len(parts))
        parts[place : place + rng.randint(0, 1)] = [rng.choice(["", new, new, rng.choice(parts)])]
        text = "".join(parts)
    return text


def check(text, magic, names):
    try:
        answers = run_cell(text, magic, names).answers
    except (bm.BayesError, ExpectationFailed) as error:
        assert error.line, f"{text}\n{error}"
        assert error.span.file or 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1, (
            f"{text}\n{error}"
        )
    except Exception as error:
        error.add_note(text)
        raise
    else:
        assert not any(re.search(r"\bnan\b", repr(answer)) for answer in answers), text


@pytest.fixture(scope="module")
def names():
    models = {"lung": "lung", "shop": "buys_computer", "weather": "weather_numeric", "zero": "buys_computer"}
    return {"p": 0.3, "s": "yes", "none": None} | {
        name: bm.example(example) for name, example in models.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_mutated_cells(seed, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(seed)
    for _ in range(150):
        magic, body = rng.choice(CELLS)
        check(mutated(rng, body), magic if rng.random() < 0.9 else "naivebayes", names)


def test_random_words(names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(0)
    for _ in range(1500):
        words = rng.choices(PIECES, k=rng.randint(1, 6))
        check(f"P(A) = 0.5\nP(B) = 0.1\n{rng.choice([' ', '']).join(words)}", "bayesnet", names)
