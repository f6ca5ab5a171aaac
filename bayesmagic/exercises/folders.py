"""Running a notebook where it lies, and writing notebooks and their data to another folder."""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import copy
import os
import re
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from bayesmagic.common.files import read_text, write_text
from bayesmagic.errors import BayesError

_WIDGET = "application/vnd.jupyter.widget-view+json"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def files_in(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones such as Jupyter's checkpoints."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts)]


def read_notebook(path: Path) -> NotebookNode:
    text = read_text(path).text
    try:
        book: NotebookNode = nbformat.reads(text, 4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise BayesError("this is not a notebook that Jupyter can open") from None
    return book


def execute(book: NotebookNode, folder: Path) -> NotebookNode:
    """The notebook run afresh in that folder, with nobody's IPython settings, and without widgets."""
    book = copy.deepcopy(book)
    client = NotebookClient(
        book, kernel_name="python3", coalesce_streams=True, store_widget_state=False, record_timing=False
    )
    with tempfile.TemporaryDirectory() as settings:
        try:
            client.execute(cwd=str(folder), env={**os.environ, "IPYTHONDIR": settings})
        except CellExecutionError as error:
            raise BayesError(_COLOUR.sub("", str(error)).strip()) from None
    for cell in book.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
            for output in cell.outputs:
                # nbval pairs outputs by their place, so the widget's empty text stays.
                output.get("data", {}).pop(_WIDGET, None)
    return book


def save(book: NotebookNode, path: Path) -> str:
    """Says "written", or "same" if the file already held this."""
    text = nbformat.writes(book) + "\n"
    if path.exists() and path.read_bytes() == text.encode():
        return "same"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, text)
    return "written"


def copy_data(book: NotebookNode, source: Path, target: Path) -> list[Path]:
    """Copies the files that the notebook names. Any other may hold answers, and a notebook surely does."""
    text = "\n".join(cell.source for cell in book.cells)
    copies = []
    for path in files_in(source):
        name = path.relative_to(source).as_posix()
        if path.suffix != ".ipynb" and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            copies.append(Path(shutil.copyfile(path, target / name)))
    return copies
