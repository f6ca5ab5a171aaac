"""What a student's version keeps of a solution, and the command that writes it."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import bayesmagic as bm
from bayesmagic.errors import ExpectationFailed
from bayesmagic.exercises.__main__ import main
from bayesmagic.exercises.students import student_version


def asked(source):
    return student_version(new_notebook(cells=[new_code_cell(source)])).cells[0].source


@pytest.mark.parametrize(
    "line, blanked",
    [
        ("P(A | B = b) = x 0.2, y 0.8  # solution", "P(A | B = b) = ___"),
        ("P(A) = 0.2 #solution", "P(A) = ___"),
        ("P(A) = 0.2  # Solution", "P(A) = ___"),
        ("P(A) = 0.2  # solution: it's 1 in 5", "P(A) = ___"),
        ("P(A) = 0.2  # 1 in 5  ## SOLUTION", "P(A) = ___"),
        ("P(A) = 0.2  # the 'odd # solution'", "P(A) = ___"),
        ("prior yes: 0.3, no: 0.7  # solution", "prior ___"),
        ("P(A|B=b)=0.2 # solution", "P(A|B=b)=___"),
        ("P(A)      =   0.2 # solution", "P(A)      =   ___"),
        ("P(A, B) = P(A) P(B | A) # solution", "P(A, B) = ___"),
        ("P(R[t] | R[t-1]) = a: 0.2, b: 0.8 # solution", "P(R[t] | R[t-1]) = ___"),
        ("utility Gain(Act = go) = 5 # solution", "utility Gain(Act = go) = ___"),
        ("X ~ normal(mean = 1, 2) # solution", "X ~ ___"),
        ("expect P(A) is 0.3 # solution", "expect P(A) is ___"),
        ('expect map A is "a within b" # solution', "expect map A is ___"),
        ("P(A | B, C):\n    *,   *:   0 # solution", "P(A | B, C):\n    *,   *:   ___"),
        ("P(A | B):\n  B=b:0.1 # solution", "P(A | B):\n  B=b:___"),
        ('P(A | B):\n  "1:2": normal(150, 10)  # solution', 'P(A | B):\n  "1:2": ___'),
        (
            "P(A | B):  # solution\n  yes: 0.1 # 1/10\n  no: 0.2\nP(A)",
            "P(A | B):\n  yes: ___\n  no: ___\nP(A)",
        ),
        ("smooth m=30  # solution", "smooth m=___"),
        ("smooth x m = 4: a 0.5, b 0.5  # solution", "smooth x m = ___"),
        ("A, B -> C  # solution", "___"),
        ("Ill = Cold or Flu  # solution", "___"),
        ("### BEGIN SOLUTION\nA -> B\nB -> C\n### END SOLUTION\nP(A)", "___\nP(A)"),
        (
            "data:\n  a b\n  x y\n  ### BEGIN SOLUTION\n  y y\n  ### END SOLUTION",
            "data:\n  a b\n  x y\n  ___",
        ),
    ],
)
def test_what_a_marked_line_keeps_and_that_its_blank_fails(line, blanked):
    assert asked(f"%%bayesnet\n{line}") == f"%%bayesnet\n{blanked}"
    with pytest.raises(bm.BayesError, match="this blank is still to be filled in"):
        bm.bayesnet(blanked)


def test_a_check_keeps_its_tolerance_so_that_a_rough_answer_fails():
    task = asked("%%bayesnet\nP(A) = 0.913\nexpect P(A) is 0.913 within 0.001  # solution")
    body = task.removeprefix("%%bayesnet\n")
    bm.bayesnet(body.replace("___", "0.9125"))
    with pytest.raises(ExpectationFailed):
        bm.bayesnet(body.replace("___", "0.9"))
    with pytest.raises(bm.BayesError, match="this blank is still to be filled in"):
        bm.bayesnet(body)


@pytest.mark.parametrize("line", ["P(A) = 0.5  # solutions vary", 'quiz "The # solution?" P(A)'])
def test_other_words_mark_nothing(line):
    assert asked(f"%%bayesnet\n{line}") == f"%%bayesnet\n{line}"


@pytest.mark.parametrize(
    "line, blanked",
    [
        ("p = f(a=1)  # solution", "p = ____"),
        ("p['a']+=2 #solution", "p['a']+=____"),
        ("print(1, end='')  # solution", "____"),
        ("if 1 >= 0:  # solution\n    pass", "if ____:\n    pass"),
        ("def f():\n    return 1 == 1  # solution\nf()", "def f():\n    return ____\nf()"),
    ],
)
def test_a_python_blank_does_not_run(line, blanked):
    assert asked(line) == blanked
    with pytest.raises(NameError, match="'____'"):
        exec(blanked, {"___": "", "p": {"a": 1}})


@pytest.mark.parametrize(
    "source, message",
    [
        ("# Solution\np = 0.2", "line 1: this marks nothing"),
        ("### BEGIN SOLUTION\np = 0.2", "no `### END SOLUTION`"),
        ("p = 0.2\n### END SOLUTION", "no `### BEGIN SOLUTION`"),
        ("# begin solution\np = 0.2\n# end solution", "would not see"),
        ("%%naivebayes\ndata:\n  a,b\n  x,y  # solution", "line 4: typed data cannot be marked"),
        ("p = max(  # solution\n    1, 2)", "only part of a Python statement"),
    ],
)
def test_a_marker_that_would_leave_the_answer_is_refused(source, message):
    with pytest.raises(bm.BayesError, match=message):
        asked(source)


@pytest.mark.parametrize("build", [bm.bayesnet, bm.naivebayes])
@pytest.mark.parametrize("above, margin", [("", ""), ("P(A | B):\n", "  "), ("data:\n  a\n  x\n", "  ")])
def test_nbgraders_stub_is_a_blank(build, above, margin):
    with pytest.raises(bm.BayesError, match="blank is still to be filled in") as caught:
        build(f"{above}{margin}# YOUR CODE HERE\n{margin}raise NotImplementedError()")
    assert caught.value.line == above.count("\n") + 2


def test_no_output_or_prose_gives_an_answer_away():
    sources = ["%%bayesnet m\nP(A) = 0.27 # solution", "%%bayesnet n\nuse m", "n", "print(1)"]
    cells = [new_code_cell(source, outputs=[new_output("stream", text="shown")]) for source in sources]
    cells.append(new_markdown_cell("Why?\n### BEGIN SOLUTION\n0.27\n### END SOLUTION"))
    cells.append(new_markdown_cell("0.27", metadata={"tags": ["Solution"]}))
    cells.append(new_code_cell("p = 0.27", metadata={"nbgrader": {"solution": True}}))
    cells.append(new_code_cell("### BEGIN HIDDEN TESTS\nassert p == 0.27\n### END HIDDEN TESTS"))
    book = student_version(new_notebook(cells=cells))
    assert [bool(cell.outputs) for cell in book.cells[:4]] == [False, False, False, True]
    assert "0.27" not in nbformat.writes(book)


def test_the_command_finds_data_beside_a_notebook_and_copies_only_that(tmp_path, capsys):
    source, target = tmp_path / "mine", tmp_path / "theirs"
    (source / "week 1").mkdir(parents=True)
    (source / "week 1/pets.csv").write_text("size,pet\nsmall,cat\nsmall,cat\nbig,dog\n")
    (source / "week 1/marks.csv").write_text("private")
    (source / "broken.ipynb").write_text("{")
    task = '%%naivebayes\ndata "pets.csv"\nclass pet  # solution\nexpect classify size = small is cat'
    book = new_notebook(cells=[new_code_cell("%load_ext bayesmagic"), new_code_cell(task)])
    nbformat.write(book, source / "week 1/pets.ipynb")
    assert main([str(source), str(target)]) == 1
    assert "broken.ipynb\nthis is not a notebook" in capsys.readouterr().err
    assert sorted(path.name for path in target.rglob("*.*")) == ["pets.csv", "pets.ipynb"]
    assert "\n___\n" in nbformat.read(target / "week 1/pets.ipynb", 4).cells[1].source
    with pytest.raises(SystemExit):
        main([str(source), str(source)])
