"""A solution's notebook as a student gets it."""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager

from nbformat import NotebookNode

from bayesmagic.errors import BayesError
from bayesmagic.exercises import markers
from bayesmagic.exercises.markers import HIDDEN_TESTS, MAGIC, SOLUTION


def student_version(solution: NotebookNode) -> NotebookNode:
    """Without the cells tagged `solution`, the marked answers, or any output that comes from them."""
    book = copy.deepcopy(solution)
    book.metadata.pop("widgets", None)
    kept = []
    unknown: set[str] = set()  # the names that a student has yet to define
    for number, cell in enumerate(book.cells, 1):
        bound = names_bound(cell)
        if is_solution(cell):
            unknown |= bound
            continue
        kept.append(cell)
        with in_cell(number):
            shown = markers.without_regions(cell.source, HIDDEN_TESTS)
            asked = _without_answers(cell, shown)
        is_changed = asked != cell.source
        cell.source = asked
        if cell.cell_type != "code":
            continue
        if asked != shown or not unknown.isdisjoint(names_used(asked)):
            unknown |= bound
            cell.metadata.tags = [*cell.metadata.get("tags", ()), "task" if asked != shown else "after-task"]
            is_changed = True
        else:
            unknown -= bound
        if is_changed:
            cell.update(outputs=[], execution_count=None)
    book.cells = kept
    return book


def is_solution(cell: NotebookNode) -> bool:
    return any(tag.lower() == "solution" for tag in cell.metadata.get("tags", ()))


def names_bound(cell: NotebookNode) -> set[str]:
    """A magic's NAME, or what Python code assigns and defines."""
    if cell.cell_type != "code":
        return set()
    if magic := MAGIC.match(cell.source):
        return {word for word in magic["options"].partition("#")[0].split() if word.isidentifier()}
    tree = markers.python_tree(re.sub(r"(?m)^[%!].*", "", cell.source))
    names = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


@contextmanager
def in_cell(number: int) -> Iterator[None]:
    try:
        yield
    except BayesError as error:
        raise BayesError(f"cell {number}, {error}") from None


def names_used(source: str) -> list[str]:
    """Those that may be Python names. In a magic, a name follows `$` or a keyword that takes a source."""
    if MAGIC.match(source):
        return re.findall(r"(?i)(?:\$|\b(?:use|data|update|predict|on)\s+)(\w+)", source)
    return re.findall(r"\w+", source)


def _without_answers(cell: NotebookNode, source: str) -> str:
    magic = MAGIC.match(source)
    if cell.cell_type != "code":
        stub = markers.TEXT_BLANK
    else:
        stub = markers.BLANK if magic else markers.PYTHON_BLANK
    asked = markers.without_regions(source, SOLUTION, stub)
    if cell.cell_type == "code":
        asked = markers.with_blanks(asked)
    if asked == source and cell.metadata.get("nbgrader", {}).get("solution"):
        # To nbgrader, such a cell is all answer.
        return f"{magic[0]}\n{stub}" if magic else stub
    return asked
