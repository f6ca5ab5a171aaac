"""The cells and points that nbgrader is given. `.ci/run marks` takes submissions through nbgrader itself."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import bayesmagic as bm
from bayesmagic.exercises.grading import nbgrader_source

HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"


def cells_for(*cells):
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    book = nbgrader_source(new_notebook(cells=made))
    nbformat.validate(book)
    return [(c.source, c.metadata.nbgrader.locked, c.metadata.nbgrader.get("points")) for c in book.cells]


def test_each_check_of_a_task_gets_a_locked_cell():
    task = "%%bayesnet\nP(A) = 0.2  # solution\nexpect P(A) is 0.2\nexpect P(not A) is 0.8  # 2.5 points"
    assert cells_for(task) == [
        ("%%bayesnet task_1\nP(A) = ___", False, None),
        ("%%bayesnet\nuse task_1\n# 1 point\nexpect P(A) is 0.2", True, 1),
        ("%%bayesnet\nuse task_1\n# 2.5 points\nexpect P(not A) is 0.8", True, 2.5),
    ]


def test_a_check_that_needs_no_work_and_a_practice_quiz_earn_nothing():
    given = '%%bayesnet\nP(A) = 0.2\nexpect P(A) is 0.2\nquiz "For # 3 points?" P(A)'
    assert cells_for(given) == [(given, True, None)]


@pytest.mark.parametrize(
    "line, asked",
    [
        ('quiz "What is it?" P(A)  # 1 mark', 'quiz "What is it?" P(A)'),
        ('quiz "What is it?" P(A) is 0.27  # solution', 'quiz "What is it?" P(A)'),
        ("expect P(A) is 0.27  # solution", "quiz P(A)"),
        ("expect P(A) = 0.27  # solution", "quiz P(A)"),
        ("quiz solve P(A) for P(not A) = 0.5  # 1 point", "quiz solve P(A) for P(not A) = 0.5"),
    ],
)
def test_a_quiz_that_counts_keeps_its_answer_in_a_cell_of_its_own(line, asked):
    model, answer, check = cells_for(f"%%bayesnet m\nP(A) = 27/100\n{line}")
    assert model == ("%%bayesnet --quiet m\nP(A) = 27/100", True, None)
    assert answer[0].startswith('answer_1_1 = ""') and not answer[1]
    kept = f"{asked} is $answer_1_1"
    assert check == (f"%%bayesnet\nuse m\n# 1 point\n{kept}\n" + HIDDEN.format(f"expect {kept}"), True, 1)


def test_python_prose_and_later_cells_earn_points_too():
    prose = new_markdown_cell("Why?\n### BEGIN SOLUTION (3 points)\nBecause.\n### END SOLUTION")
    later = "%%bayesnet m\nP(A) = $p\nexpect P(A) is 0.2"
    cells = cells_for("p = 0.2  # solution", HIDDEN.format("assert p == 0.2"), prose, later)
    assert [points for _, _, points in cells] == [None, 1, 3, None, 1]


def test_hidden_tests_cannot_stay_where_a_student_types():
    with pytest.raises(bm.BayesError, match="cell 1, a student could edit"):
        cells_for("p = 0.2  # solution\n" + HIDDEN.format("assert p == 0.2"))
