"""The tables that list the questions and the views of CPDs are complete."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

from bayesmagic import questions
from bayesmagic.language import syntax
from bayesmagic.model.cpd.base import CPD
from bayesmagic.questions import OVER_TIME, QUESTIONS
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.cpds import VIEWS

MODULES = [*((kind.module, statement) for statement, kind in QUESTIONS.items()), (OVER_TIME, syntax.Question)]


def test_every_statement_has_a_module_and_every_module_a_statement():
    assert set(QUESTIONS) == set(get_args(syntax.Question))
    present = {path.stem for path in Path(questions.__file__).parent.iterdir() if path.name[0].isalpha()}
    assert present - {"shared"} == {module for module, _ in MODULES}


@pytest.mark.parametrize("module, statement", MODULES, ids=[module for module, _ in MODULES])
def test_each_module_takes_its_statement_and_gives_a_result(module, statement):
    """The import is by name, so mypy cannot check this."""
    answer = import_module(f"bayesmagic.questions.{module}").answer
    types = inspect.get_annotations(answer, eval_str=True)
    assert types["statement"] == statement
    assert all(issubclass(kind, Result) for kind in get_args(types["return"]) or [types["return"]])


def test_every_kind_of_cpd_has_a_view():
    def kinds(base):
        for kind in base.__subclasses__():
            is_public = kind.__module__.startswith("bayesmagic.") and not kind.__name__.startswith("_")
            if is_public and not inspect.isabstract(kind):
                yield kind
            yield from kinds(kind)

    assert set(VIEWS) == set(kinds(CPD))
