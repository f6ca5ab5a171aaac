"""How `pytest --nbval notebooks` checks the course. Students can ignore this file."""

import pytest


def pytest_collectstart(collector):
    # Each output's text form is compared in full, and holds its numbers. The other forms repeat them among
    # coordinates, which differ from one Graphviz to the next.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "text/latex", "text/markdown")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """An unsolved task must fail at its blank. A `raises-exception` tag would let autograders pass it."""
    tags = item.cell.metadata.get("tags", ()) if hasattr(item, "cell") else ()
    if "task" not in tags and "after-task" not in tags:
        return (yield)
    item.options.update(check=False, check_exception=True)
    yield
    if "after-task" in tags or "____" in item.cell.source:  # in Python, a blank fails only once it is reached
        return
    errors = [output.evalue for output in item.test_outputs if output.output_type == "error"]
    assert any("blank is still to be filled in" in error for error in errors), f"not left blank: {errors}"
