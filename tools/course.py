"""Runs the course's notebooks, saves their outputs and writes the students' exercises from the solutions.

    python tools/course.py            all of them
    python tools/course.py 03 tour    those whose file name holds one of these words

A file is written only if it changes, and a notebook with a failing cell is left as it was.
"""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bayesmagic.errors import BayesError
from bayesmagic.exercises.folders import copy_data, execute, read_notebook, save
from bayesmagic.exercises.students import student_version

COURSE = Path(__file__).resolve().parent.parent / "notebooks"

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def sources(course: Path) -> list[Path]:
    """The notebooks that people edit."""
    return sorted(course.glob("*.ipynb")) + sorted(course.glob("solutions/*.ipynb"))


def tidy(book: NotebookNode) -> NotebookNode:
    """Drop the metadata that differs from one editor to the next."""
    book.metadata = nbformat.from_dict(_METADATA)
    for cell in book.cells:
        kept = {key: value for key in ("tags", "nbgrader") if (value := cell.metadata.get(key))}
        cell.metadata = nbformat.from_dict(kept)
    return book


def refresh(path: Path) -> tuple[bool, str]:
    """Whether the notebook ran, and what to say about it."""
    name = path.relative_to(path.parents[path.parent.name == "solutions"])
    try:
        book = tidy(execute(read_notebook(path), path.parent))
        asked = student_version(book) if path.parent.name == "solutions" else None
    except BayesError as error:
        return False, f"FAILED   {name}\n{error}"
    report = f"{save(book, path):8} {name}"
    if asked:
        exercises = path.parents[1] / "exercises"
        report += f"\n{save(asked, exercises / path.name):8} {Path('exercises', path.name)}"
        copy_data(asked, path.parent, exercises)
    return True, report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="parts of file names")
    parser.add_argument("--course", type=Path, default=COURSE, help="the folder of notebooks")
    options = parser.parse_args()
    words = options.words or [""]
    paths = [path for path in sources(options.course.resolve()) if any(word in path.name for word in words)]
    if not paths:
        parser.error(f"no such notebook in {options.course}")
    failures = 0
    with ProcessPoolExecutor(2) as pool:
        for ran, report in pool.map(refresh, paths):
            print(report, flush=True)
            failures += not ran
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
