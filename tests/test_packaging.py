"""What installing the package asks for."""

import ast
import importlib.metadata
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REQUIRED = {requirement.name: requirement for requirement in map(Requirement, PROJECT["dependencies"])}


@pytest.mark.parametrize(
    "platform, machine, required",
    [
        ("linux", "x86_64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("win32", "ARM64", False),
        ("emscripten", "wasm32", False),
    ],
)
def test_pygraphviz_is_required_only_where_it_has_a_wheel(platform, machine, required):
    environment = {"sys_platform": platform, "platform_machine": machine}
    assert REQUIRED["pygraphviz"].marker.evaluate(environment) == required


def test_every_imported_library_is_declared():
    extras = (line for lines in PROJECT["optional-dependencies"].values() for line in lines)
    declared = {*REQUIRED, *(Requirement(line).name for line in extras)}
    imported = set()
    for path in (ROOT / "bayesmagic").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = importlib.metadata.packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"bayesmagic"}
    assert {name for name in libraries if declared.isdisjoint(providers.get(name, [name]))} == set()


def test_each_version_that_colab_has_is_admitted():
    lines = (ROOT / ".ci/colab.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    admitted = {name for name in pins.keys() & REQUIRED if pins[name] in REQUIRED[name].specifier}
    assert admitted == pins.keys() - {"ipykernel", "jupyter_client"}
