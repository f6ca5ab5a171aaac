"""The shortcut for plain rows gives just what the grammar gives, places included."""

import random

from bayesmagic.errors import BayesError
from bayesmagic.language.lines import read_row
from bayesmagic.language.literals import SourceLine
from bayesmagic.language.table_rows import plain_row

ODD = "A b_1 no P in v do N not Not is or uniform noisyor 0 1 é * $p ~A <=3 a= 1/2= 1-"
WORDS = [*ODD.split(), *"ABC" * 9]
NUMBERS = ["0.5", ".25", "1.", "0", "1", "1/3", "1/0", "25%", "2e-5", "1e999", "-1", "$p"]


def line_of(rng):
    def listed(item):
        return rng.choice([",", ", ", ", ", " , "]).join(item() for _ in range(rng.randint(1, 2)))

    def word():
        return rng.choice(WORDS)

    row = rng.choice([listed(lambda: rng.choice(NUMBERS)), listed(lambda: f"{word()} {rng.choice(NUMBERS)}")])
    return f"  {listed(word)}{rng.choice([':', ': ', ' : '])}{row}"


def outcome(reader, *arguments):
    try:
        return reader(*arguments)
    except BayesError as error:
        return str(error)


def test_it_agrees_with_the_grammar():
    rng, compared = random.Random(0), 0
    for _ in range(3000):
        code = line_of(rng)
        line = SourceLine(1, code, {"p": 0.5})
        if (quick := outcome(plain_row, line, code)) is not None:
            assert quick == outcome(read_row, line, code), code
            compared += 1
    assert compared > 500
