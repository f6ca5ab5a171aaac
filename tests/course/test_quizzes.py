"""No quiz of the course marks one of its own slips as correct."""

import math
from pathlib import Path

import nbformat
import pytest

from bayesmagic.api import run_cell
from bayesmagic.exercises.markers import MAGIC
from bayesmagic.exercises.students import names_bound, names_used
from bayesmagic.language.syntax import Quiz
from bayesmagic.questions.shared.keys import NumberKey

COURSE = Path(__file__).parents[2] / "notebooks"
BOOKS = sorted([*COURSE.glob("*.ipynb"), *COURSE.glob("solutions/*.ipynb")])


def quizzes(path):
    """Runs only the cells that a quiz needs."""
    cells, wanted = [], set()
    for cell in reversed(nbformat.read(path, 4).cells):
        imports = cell.source.startswith(("import ", "from ")) or "\nimport " in cell.source
        is_needed = "\nquiz " in cell.source or wanted & names_bound(cell) or (wanted and imports)
        if cell.cell_type == "code" and is_needed:
            cells.insert(0, cell)
            wanted = (wanted - names_bound(cell)) | set(names_used(cell.source))
    names = {}
    for cell in cells:
        if magic := MAGIC.match(cell.source):
            run = run_cell(cell.source[magic.end() :], magic["magic"], names, only=(Quiz,))
            names.update(dict.fromkeys(names_bound(cell), run.model))
            yield from (answer.result for answer in run.answers)
        else:
            exec("\n".join(line for line in cell.source.split("\n") if not line.startswith("%")), names)


def accepted_slips(item):
    """At two digits and in full. A method that gives just the right answer here is no slip."""
    if not isinstance(item.right, NumberKey):
        return []
    return [
        (item.prompt, slip.name, typed)
        for slip in item.misconceptions
        if isinstance(slip.key, NumberKey)
        and not math.isclose(slip.key.value, item.right.value, abs_tol=1e-12)
        for typed in (f"{slip.key.value:.1e}", f"{slip.key.value:.9e}")
        if item.check(typed).correct and not item.right.is_exactly(typed)
    ]


def test_a_slip_too_near_the_answer_is_noticed():
    cell = "P(A) = 0.9999\nP(B | A) = 0.6\nP(B | not A) = 0.1\nquiz P(B)"
    (answer,) = run_cell(cell, "bayesnet", {}).answers
    assert "branch forgotten" in [name for _, name, _ in accepted_slips(answer.result)]


@pytest.mark.parametrize("path", BOOKS, ids=lambda path: path.relative_to(COURSE).as_posix())
def test_no_quiz_accepts_one_of_its_slips(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    items = list(quizzes(path))
    assert len(items) == sum(cell.source.count("\nquiz ") for cell in code_cells(path))
    assert [slip for item in items for slip in accepted_slips(item)] == []


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
