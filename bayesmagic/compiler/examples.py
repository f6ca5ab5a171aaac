"""The examples that ship. Each is a cell; one that is learned from a table also offers that table."""

from __future__ import annotations

from pathlib import Path

from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import DataError, ModelError, Span
from bayesmagic.language.parser import parse_cell
from bayesmagic.language.syntax import Sourced

_FOLDER = Path(__file__).parent.parent / "examples"


def example_names(models: bool = True) -> list[str]:
    """Those that `use example` takes or, without `models`, those that `data example` takes."""
    names = sorted(path.stem for path in _FOLDER.glob("*.bayes"))
    return [name for name in names if models or "\ndata:" in example_text(name)]


def example_name(typed: object) -> str:
    names = example_names()
    if (name := str(typed).lower()) in names:
        return name
    every = f"the examples are {listing(names)}"
    hint = did_you_mean(name, names, then=f"({every})") or every
    raise ModelError(f"there is no example named {typed}", hint=hint)


def example_text(name: str) -> str:
    return (_FOLDER / f"{name}.bayes").read_text(encoding="utf-8")


def table_lines(typed: str) -> tuple[Span, ...]:
    name = example_name(typed)
    body = "\n" + example_text(name).partition("\n")[2]
    for statement in parse_cell(body, {}, f"example {name}").definitions:
        if isinstance(statement, Sourced):
            return statement.source.lines
    tables = listing(example_names(models=False))
    raise DataError(
        f"the example {name} is a network, not a table",
        hint=f"write `use example {name}`; the tables are {tables}",
    )
