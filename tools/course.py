"""Runs the course's notebooks, saves their outputs and writes the students' exercises from the solutions.

    python tools/course.py            all of them
    python tools/course.py 03 tour    those whose file name holds one of these words

A file is written only if it changes, and a notebook with a failing cell is left as it was.
"""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import argparse
import copy
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

COURSE = Path(__file__).resolve().parent.parent / "notebooks"
BLANK = "___"

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
_WIDGET = "application/vnd.jupyter.widget-view+json"
_MARKED = re.compile(r"^(?P<indent>[ \t]*)(?P<code>\S.*?)[ \t]+# solution[ \t]*$", re.MULTILINE)
# What stays of a marked line: `P(A | B = b) = `, `smooth m = `, or a row's `yes, no: `.
_LEFT_SIDE = re.compile(r"P\(.*\) = |smooth .*?= |[^:()]+: +")


def sources(course: Path) -> list[Path]:
    """The notebooks that people edit."""
    return sorted(course.glob("*.ipynb")) + sorted(course.glob("solutions/*.ipynb"))


def execute(book: NotebookNode) -> NotebookNode:
    """The notebook run afresh, in an empty folder and with nobody's IPython settings."""
    book = copy.deepcopy(book)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(book, kernel_name="python3", coalesce_streams=True, store_widget_state=False)
        client.execute(cwd=folder, env={**os.environ, "IPYTHONDIR": folder})
    return tidy(book)


def tidy(book: NotebookNode) -> NotebookNode:
    """Drop what differs from run to run: times, versions, progress bars and widgets (static forms stay)."""
    book.metadata = nbformat.from_dict(_METADATA)
    for cell in book.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
            for output in cell.outputs:
                # nbval pairs outputs by their place, so the widget's empty text stays.
                output.get("data", {}).pop(_WIDGET, None)
    return book


def _blanked(line: re.Match[str]) -> str:
    kept = _LEFT_SIDE.match(line["code"])
    return line["indent"] + (kept[0] if kept else "") + BLANK


def student_version(solution: NotebookNode) -> NotebookNode:
    """Without the cells tagged `solution`, and with a blank on each line that ends in `# solution`."""
    book = copy.deepcopy(solution)
    book.cells = [cell for cell in book.cells if "solution" not in cell.metadata.get("tags", ())]
    for cell in book.cells:
        if cell.cell_type == "code" and _MARKED.search(cell.source):
            cell.update(source=_MARKED.sub(_blanked, cell.source), outputs=[], execution_count=None)
            cell.metadata.tags = [*cell.metadata.get("tags", ()), "task"]
    return book


def save(book: NotebookNode, path: Path) -> str:
    text = (nbformat.writes(book) + "\n").encode()
    if path.exists() and path.read_bytes() == text:
        return "same"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text)
    return "written"


def refresh(path: Path) -> tuple[bool, str]:
    """Whether the notebook ran, and what to say about it."""
    name = path.relative_to(path.parents[path.parent.name == "solutions"])
    try:
        book = execute(nbformat.read(path, 4))
    except CellExecutionError as error:
        return False, f"FAILED   {name}\n{error}"
    report = f"{save(book, path):8} {name}"
    if path.parent.name == "solutions":
        exercise = Path("exercises", path.name)
        report += f"\n{save(student_version(book), path.parents[1] / exercise):8} {exercise}"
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
