"""The committed notebooks, read without a kernel. `pytest --nbval notebooks` runs them."""

import re
from decimal import Decimal
from pathlib import Path

import nbformat
import pytest

import bayesmagic as bm
from bayesmagic.exercises.markers import MAGIC, with_blanks

COURSE = Path(__file__).parents[2] / "notebooks"
CHAPTERS = sorted(COURSE.glob("*.ipynb"))
SOLUTIONS = sorted(COURSE.glob("solutions/*.ipynb"))
EXERCISES = sorted(COURSE.glob("exercises/*.ipynb"))
FIGURE = re.compile(r"(?<![\w.])(\d+/\d+|\d+(?:\.\d+)?%|\d+\.\d+)")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.relative_to(COURSE).as_posix())


def code_cells(book):
    return [cell for cell in book.cells if cell.cell_type == "code"]


def text_of(cell):
    return "\n".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)


def test_each_chapter_has_exercises_and_solutions():
    """A lecturer may add exercises that go with no chapter."""
    solved = [path.name for path in SOLUTIONS]
    assert solved == [path.name for path in EXERCISES], "run: python tools/course.py"
    assert {path.name for path in CHAPTERS[1:]} <= set(solved)


@each(SOLUTIONS)
def test_the_students_version_has_not_drifted(tool, path):
    saved = nbformat.read(COURSE / "exercises" / path.name, 4)
    assert saved == tool.student_version(nbformat.read(path, 4)), "run: python tools/course.py"


@each(EXERCISES)
def test_the_students_version_asks_and_does_not_tell(path):
    book = nbformat.read(path, 4)
    assert not [cell.source for cell in book.cells if re.search(r"\*\*Solution|BEGIN SOLUTION", cell.source)]
    for cell in code_cells(book):
        assert with_blanks(cell.source) == cell.source
        if "___" in cell.source:
            assert "task" in cell.metadata.tags and not cell.outputs


@each(EXERCISES)
def test_an_unsolved_task_points_at_its_first_blank(path):
    for cell in code_cells(nbformat.read(path, 4)):
        # A Python name is read before the blank is reached, and here there is no kernel to hold it.
        if "___" in cell.source and MAGIC.match(cell.source) and "$" not in cell.source:
            lines = cell.source.split("\n")[1:]
            with pytest.raises(bm.BayesError, match="this blank is still to be filled in") as caught:
                bm.bayesnet("\n".join(lines))
            line, column = next((i, text.find("___") + 1) for i, text in enumerate(lines, 1) if "___" in text)
            assert (caught.value.line, caught.value.column) == (line, column)
            assert "replace ___ with your answer" in caught.value.hint


@each(CHAPTERS + SOLUTIONS)
def test_every_cell_is_saved_as_run_and_none_escapes_nbval(tool, path):
    book = nbformat.read(path, 4)
    assert book == tool.tidy(nbformat.read(path, 4)), "run: python tools/course.py"
    assert path.stat().st_size < 600_000  # a figure is saved four times, for the screen and for print
    for count, cell in enumerate(code_cells(book), 1):
        assert cell.execution_count == count
        assert not [tag for tag in cell.metadata.get("tags", ()) if re.match("nbval|raises|skip", tag)]
        assert "NBVAL" not in cell.source
        for output in cell.outputs:
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
            assert "text/html" not in output.get("data", {}) or output.data["text/plain"].strip()
        assert not re.search(r"0x[0-9a-f]{6}|/tmp/|site-packages|\d\d:\d\d:\d\d", text_of(cell))


def unsupported(prose, shown):
    """The decimals, percentages and fractions of the prose that round from no number shown."""
    figures = FIGURE.findall(shown)
    values = [Decimal(f.rstrip("%")) / (100 if "%" in f else 1) for f in figures if "/" not in f]

    def supported(figure):
        if "/" in figure:
            return figure in figures
        value = Decimal(figure.rstrip("%")).scaleb(-2 if "%" in figure else 0)
        half_unit = Decimal(5).scaleb(value.as_tuple().exponent - 1)
        return any(abs(value - other) <= half_unit for other in values)

    # Between dollar signs is arithmetic done by hand, and between backticks is syntax.
    words = re.sub(r"\$\$?[^$]+\$\$?|`[^`]+`|\]\([^)]*\)", " ", prose)
    return [figure for figure in FIGURE.findall(words) if not supported(figure)]


def test_a_stale_figure_is_noticed():
    assert unsupported("21%, 0.21, 49/235, $0.9$, 22%, 0.209, 1/5", "0.2084 = 49/235") == [
        "22%",
        "0.209",
        "1/5",
    ]


@each(CHAPTERS + [path for path in SOLUTIONS if (COURSE / path.name).exists()])
def test_the_prose_quotes_only_figures_that_a_nearby_cell_shows(path):
    cells = nbformat.read(path, 4).cells
    stale = {}
    for i, cell in enumerate(cells):
        if cell.cell_type == "markdown":
            near = [other for other in cells[max(0, i - 4) : i + 3] if other.cell_type == "code"]
            if figures := unsupported(cell.source, "\n".join(f"{c.source}\n{text_of(c)}" for c in near)):
                stale[cell.source[:50]] = figures
    assert stale == {}


def test_the_counts_that_chapter_6_quotes_are_those_of_its_confusion_matrices():
    book = nbformat.read(COURSE / "06-real-data.ipynb", 4)
    prose = "\n".join(cell.source for cell in book.cells if cell.cell_type == "markdown")
    rows = re.findall(r"\nyes +(\d+) +(\d+) .*\nno +(\d+) +\d+ ", "\n".join(map(text_of, code_cells(book))))
    (found, missed, alarms), _, tuned, costed = ([*map(int, row)] for row in rows)
    assert f"that it finds: {found} of {found + missed}" in prose
    assert f"that are true: {found} of {found + alarms}" in prose
    assert f"misses {tuned[1]} cancers, against {tuned[2]} false alarms" in prose
    assert f"from {tuned[1]} to {costed[1]}, and false alarms rise from {tuned[2]} to {costed[2]}" in prose


@each(CHAPTERS + EXERCISES)
def test_links_lead_somewhere(path):
    prose = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^)]+)\)", prose)
    assert [link for link in links if not (path.parent / link).is_file()] == []
