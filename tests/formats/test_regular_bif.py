"""The bulk reader of BIF against the full grammar, which is its definition."""

import itertools
import random
import re

import numpy as np
import pytest

from bayesmagic.formats.bif import dialects, regular
from bayesmagic.formats.document import Document
from bayesmagic.formats.scanner import Scanner

ROWS = {
    1: ["1"],
    2: ["0.25, 0.75", "1, 0", "0.3333333, 0.6666666", "2, 6"],
    3: ["0.33, 0.33, 0.33", "0, 0.5, 0.5"],
}


def regular_text(rng):
    states = [rng.sample(["a", "b", "<5", "0"], rng.randint(1, 3)) for _ in range(5)]
    pad, comma = rng.choice([("", ","), (" ", ","), ("", "")])
    lines = ['network "n" {\n  property by "x; y";\n}']
    for v, own in enumerate(states):
        lines.append(f"variable v{v} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};\n}}")
    for v in rng.sample(range(5), 5):
        parents, step = rng.sample(range(v), min(v, rng.randint(0, 3))), rng.choice([1, -1])
        given = " | " + ", ".join(f"v{parent}" for parent in parents) if parents else ""
        lines.append(f"probability ( v{v}{given} ) {{")
        for label in itertools.product(*(states[parent] for parent in parents[::step])):
            start = f"({pad}{', '.join(label[::step])}{pad})" if parents else "table"
            lines.append(f"  {start} {rng.choice(ROWS[len(states[v])]).replace(',', comma)};")
        lines.append("}")
    return "\n".join(lines)


def read_in_bulk(text):
    """Whether it was. If so, the full grammar must give just the same."""
    document = Document("a.bif", text)
    quick = regular.read_regular(document, text)
    if quick:
        full = dialects.read_any_dialect(Scanner(document, None))
        assert (quick.variables, quick.parents, quick.notes) == (full.variables, full.parents, full.notes)
        for first, second in zip(quick.cpds, full.cpds, strict=True):
            np.testing.assert_array_equal(first.values, second.values)
    return bool(quick)


def test_regular_files_are_read_in_bulk():
    assert all(read_in_bulk(regular_text(random.Random(seed))) for seed in range(100))


@pytest.mark.filterwarnings("error")
def test_the_bulk_reader_accepts_nothing_else():
    rng, accepted = random.Random(0), 0
    for _ in range(2000):
        pieces = re.findall(r"[\w.]+|\s+|.", regular_text(rng))
        odd = rng.choice([[*'(){};,|"#_\n', "", "nan", "1e999", "-1", "1_0"], pieces])
        pieces[rng.randrange(len(pieces))] = rng.choice(odd)
        accepted += read_in_bulk("".join(pieces))
    assert 0 < accepted < 1000
