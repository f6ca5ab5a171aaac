"""Runs each notebook in a folder of solutions, and writes the students' version of it to another folder.

The solutions are not changed. A notebook that has a failing cell is reported, and is not written.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from bayesmagic.errors import BayesError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m bayesmagic.exercises", description=__doc__)
    parser.add_argument("solutions", type=Path, help="the folder to read")
    parser.add_argument("students", type=Path, help="the folder to write")
    parser.add_argument("--nbgrader", action="store_true", help="write nbgrader's source notebooks instead")
    options = parser.parse_args(arguments)
    if not (find_spec("nbclient") and find_spec("ipykernel")):
        parser.error("this needs Jupyter to run the notebooks: pip install nbclient ipykernel")

    from bayesmagic.exercises import folders
    from bayesmagic.exercises.grading import nbgrader_source
    from bayesmagic.exercises.students import student_version

    source, target = options.solutions.resolve(), options.students.resolve()
    if source.is_relative_to(target):
        parser.error("the students' folder would hold the solutions: name another")
    paths = [p for p in folders.files_in(source) if p.suffix == ".ipynb" and not p.is_relative_to(target)]
    if not paths:
        parser.error(f"{options.solutions} is not a folder with notebooks in it")
    version = nbgrader_source if options.nbgrader else student_version
    failed = False
    for path in paths:
        written = options.students / path.relative_to(source)
        try:
            solution = folders.read_notebook(path)
            version(solution)  # a misplaced marker is clearer than the failure that it causes
            book = version(folders.execute(solution, path.parent))
            print(f"{folders.save(book, written):8} {written}", flush=True)
            for data in folders.copy_data(book, path.parent, written.parent):
                print(f"copied   {data}")
        except (BayesError, OSError) as error:
            print(f"FAILED   {options.solutions / path.relative_to(source)}\n{error}", file=sys.stderr)
            failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
