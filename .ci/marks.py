"""Takes four submissions through nbgrader, as docs/teaching.md says to: python .ci/marks.py FOLDER"""

import csv
import os
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

SOLUTION = [
    "%load_ext bayesmagic",
    'student = "teacher"  # solution',
    "p = len(student) / 100",
    """%%bayesnet
P(Trick) = 1/5  # solution
P(Heads | Trick) = 0.9  # solution
P(Heads | not Trick) = 0.5
expect P(Trick) is 0.200
### BEGIN HIDDEN TESTS
expect P(Trick | Heads) is 0.310  # 2 points
### END HIDDEN TESTS""",
    """%%naivebayes pets
data "pets.csv"
### BEGIN SOLUTION
class pet
smooth laplace
### END SOLUTION
expect P(size = small | pet = cat) is 3/4  # 4 points""",
    """%%bayesnet
P(Ill) = $p
P(Positive | Ill) = 0.9
P(Positive | not Ill) = 0.1
quiz "A share $p is ill. How likely is a positive test?" P(Positive)  # 8 points""",
]
COIN = {"P(Trick) = ___": "P(Trick) = 0.2", "Trick) = ___": "Trick) = 0.9"}
PETS = {"raise NotImplementedError()": "class pet\nsmooth laplace"}
# The points are 1, 2, 4 and 8, so a total says which checks passed. P(Positive) is 0.1 + 0.8 p.
SUBMISSIONS = {
    "right": ({**COIN, **PETS, "____": '"right"', '= ""': '= "14%"'}, 15),
    # A wrong likelihood, and the answer to the numbers of the student above.
    "partly": ({**COIN, "Trick) = ___": "Trick) = 0.8", **PETS, "____": '"partly"', '= ""': '= "14%"'}, 5),
    "untouched": ({}, 0),
    # Only the prior is right. It deletes its checks, and makes the quiz's model fit its answer.
    "tampered": (
        {**COIN, "Trick) = ___": "Trick) = 0.1", "____": '"x"', '= ""': '= "0.9"', "= $p": "= 1"},
        1,
    ),
}


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def write(book, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(book, path)


def without_checks(book):
    """One check goes with its cell, and the others lose their lines."""
    book.cells = [cell for cell in book.cells if "is 3/4" not in cell.source]
    for cell in book.cells:
        if cell.metadata.nbgrader.grade:
            cell.source = "pass"


os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
write(new_notebook(cells=list(map(new_code_cell, SOLUTION)), metadata=kernel), "solutions/week1/coins.ipynb")
Path("solutions/week1/pets.csv").write_text("pet,size\ncat,small\ncat,small\ndog,big\n")
run("bayesmagic.exercises", "solutions", "source", "--nbgrader")
run("nbgrader", "generate_assignment", "week1")

released = "\n".join(cell.source for cell in nbformat.read("release/week1/coins.ipynb", 4).cells)
assert not [secret for secret in ("1/5", "0.310", "laplace", "teacher", "expect quiz") if secret in released]
assert Path("release/week1/pets.csv").exists()

for student, (edits, _) in SUBMISSIONS.items():
    book = nbformat.read("release/week1/coins.ipynb", 4)
    for old, new in edits.items():
        (cell,) = (cell for cell in book.cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    if student == "tampered":
        without_checks(book)
    write(book, f"submitted/{student}/week1/coins.ipynb")
run("nbgrader", "autograde", "week1")
run("nbgrader", "export")

with open("grades.csv", newline="") as file:
    marks = {
        row["student_id"]: (float(row["score"]), float(row["max_score"])) for row in csv.DictReader(file)
    }
assert marks == {student: (mark, 15) for student, (_, mark) in SUBMISSIONS.items()}, marks
print(marks)
