"""A solution as nbgrader's source notebook: answers in cells that a student edits, checks in locked ones.

nbgrader restores a locked cell before it marks, and gives a cell all of its points or none. So each check
moves to a cell of its own. It also empties a "solution" cell that has no region, so a cell whose blanks are
made here is not called one.
"""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell

from bayesmagic.errors import BayesError
from bayesmagic.exercises import markers
from bayesmagic.exercises.markers import HIDDEN_TESTS, MAGIC, SOLUTION, has_region
from bayesmagic.exercises.students import in_cell, is_solution, names_bound, student_version
from bayesmagic.language.literals import masked, without_comment

_POINTS = re.compile(r"(?i)#.*?(?<![\w.])(\d+(?:\.\d+)?) (?:point|mark)s?\b")
_CHECK = re.compile(r"(?i)\s*(?P<keyword>expect|quiz)\s+(?![,:=]|-+>|<-|[→←])")
_AFTER_IS = re.compile(r"(?i)\sis\s")
_AFTER_EQUALS = re.compile(r"\s*==?[^=]*$")  # `expect` may be written with = for `is`


class _Check(NamedTuple):
    code: str  # an `expect` line, or a `quiz` line without an answer
    points: float
    is_hidden: bool
    is_quiz: bool


def nbgrader_source(solution: NotebookNode) -> NotebookNode:
    """It still holds the hidden tests and the solution regions, which nbgrader removes."""
    book = copy.deepcopy(solution)
    book.metadata.pop("widgets", None)
    kept = [(number, cell) for number, cell in enumerate(book.cells, 1) if not is_solution(cell)]
    book.cells = []
    for (number, cell), asked in zip(kept, student_version(solution).cells, strict=True):
        follows_task = "after-task" in asked.metadata.get("tags", ())
        with in_cell(number):
            book.cells += _cells_for(cell, f"task_{number}", follows_task)
    book.nbformat_minor = max(book.nbformat_minor, 5)
    for number, cell in enumerate(book.cells, 1):
        cell.id = f"cell-{number}"
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return book


def _cells_for(cell: NotebookNode, name: str, follows_task: bool) -> list[NotebookNode]:
    source = cell.source
    has_blanks = cell.cell_type == "code" and markers.with_blanks(source) != source
    if "nbgrader" in cell.metadata and not has_blanks:
        return [cell]
    if cell.cell_type != "code":
        if has_region(source, SOLUTION):
            return [_with_metadata(cell, name, solution=True, points=_points(source) or 1)]
        return [cell]
    added: list[NotebookNode] = []
    if magic := MAGIC.match(source):
        rest, checks = _without_checks(source, follows_task)
        if checks:
            model = min(names_bound(cell), default=name)
            options = "" if names_bound(cell) else f" {model}"
            if any(check.is_quiz for check in checks) and "--quiet" not in magic["options"]:
                options += " --quiet"
            source = rest[: magic.end("magic")] + options + rest[magic.end("magic") :]
            added = list(_check_cells(checks, f"%%{magic['magic']}\nuse {model}", name))
    cell.source = markers.with_blanks(source)
    is_answer = cell.source != source or has_region(source, SOLUTION)
    if is_answer and has_region(source, HIDDEN_TESTS):
        raise BayesError("a student could edit these hidden tests", hint="move them to a cell of their own")
    if is_answer:
        return [_with_metadata(cell, name, solution=has_region(source, SOLUTION), locked=False), *added]
    points = _points(source) or (1 if has_region(source, HIDDEN_TESTS) else None)
    return [_with_metadata(cell, name, points=points), *added]


def _without_checks(source: str, follows_task: bool) -> tuple[str, list[_Check]]:
    """A magic's cell less the lines that count for marks, and those lines."""
    lines = source.split("\n")
    hidden, solved = (markers.lines_in(source, region) for region in (HIDDEN_TESTS, SOLUTION))
    found = {i: match for i, line in enumerate(lines) if i not in solved and (match := _CHECK.match(line))}
    if any(without_comment(lines[i]) for i in hidden - found.keys()):
        return source, []  # tests that define something stay together
    others = "\n".join(line for i, line in enumerate(lines) if i not in found)
    is_task = follows_task or bool(solved) or markers.with_blanks(others) != others
    checks = {}
    for i, match in found.items():
        code, points = without_comment(lines[i]).strip(), _points(lines[i])
        is_expect = match["keyword"].lower() == "expect"
        is_answered = markers.has_marker(lines[i])
        if is_answered or (points and not is_expect):
            question = re.sub(r"(?i)^(?:expect\s+)?(?:quiz\s+)?", "", code)
            answer = _AFTER_IS.search(masked(question))
            if is_expect and not answer:
                answer = _AFTER_EQUALS.search(masked(question))
            asked = question[: answer.start()] if answer else question
            checks[i] = _Check(f"quiz {asked}", points or 1, is_hidden=True, is_quiz=True)
        elif is_expect and (is_task or points or i in hidden):
            checks[i] = _Check(code, points or 1, is_hidden=i in hidden, is_quiz=False)
    rest = "\n".join(line for i, line in enumerate(lines) if i not in checks and i not in hidden)
    return rest.rstrip(), list(checks.values())


def _check_cells(checks: list[_Check], head: str, task: str) -> Iterator[NotebookNode]:
    for number, check in enumerate(checks, 1):
        name, code = f"{task}_{number}", check.code
        shown = f"# {check.points:g} {'point' if check.points == 1 else 'points'}"
        if check.is_quiz:
            answer = name.replace("task", "answer")
            box = f'{answer} = ""  # Answer the quiz below between the quotes, and run both cells.'
            yield _with_metadata(new_code_cell(box), answer, locked=False)
            shown += f"\n{code} is ${answer}"
            code = f"expect {code} is ${answer}"
        elif check.is_hidden:
            shown += ", for a check that is added when this is marked"
        if check.is_hidden:
            code = f"### BEGIN {HIDDEN_TESTS}\n{code}\n### END {HIDDEN_TESTS}"
        yield _with_metadata(new_code_cell(f"{head}\n{shown}\n{code}"), name, points=check.points)


def _points(source: str) -> float:
    """The sum of what comments such as `# 2 points` give."""
    comments = (line[len(without_comment(line)) :] for line in source.split("\n"))
    return sum(float(match[1]) for comment in comments if (match := _POINTS.search(comment)))


def _with_metadata(
    cell: NotebookNode, name: str, solution: bool = False, locked: bool = True, points: float | None = None
) -> NotebookNode:
    """With nbgrader's metadata, in its third version."""
    metadata: dict[str, object] = {
        "schema_version": 3,
        "grade_id": name,
        "grade": points is not None,
        "solution": solution,
        "locked": locked and not solution,
        "task": False,
    }
    if points is not None:
        metadata["points"] = points
    cell.metadata.update(nbgrader=from_dict(metadata), deletable=False)
    return cell
