"""Imports between the package's folders run one way, and heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import bayesmagic

PACKAGE = Path(bayesmagic.__file__).parent
# A folder may import from those after it. "" stands for the top-level modules.
LAYERS = [
    {"notebook", "exercises"},
    {""},
    {"questions"},
    {"render"},
    {"compiler"},
    {"learning"},
    {"formats", "data"},
    {"inference"},
    {"language"},
    {"model"},
    {"errors", "common"},
]
RANK = {room: rank for rank, rooms in enumerate(LAYERS) for room in rooms}
# The two doors into the notebook: loading the extension, and `model.whatif()`.
DOORS = {("__init__.py", "notebook"), ("api.py", "notebook")}


def room_of(module):
    first = module.removeprefix("bayesmagic").removeprefix(".").split(".")[0]
    return first if first in RANK else ""


@cache
def trees():
    files = PACKAGE.rglob("*.py")
    return {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in files}


@cache
def imports():
    found = []
    for name, tree in trees().items():
        room = room_of(name.replace("/", "."))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                found += [(name, room, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                found += [(name, room, f"{node.module}.{alias.name}") for alias in node.names]
    return found


def test_every_folder_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= set(RANK)


def test_imports_run_one_way():
    wrong = [
        f"{name} imports {module}"
        for name, room, module in imports()
        if module.startswith("bayesmagic.")
        and room_of(module) != room
        and {room, room_of(module)} != {"errors", "common"}
        and RANK[room_of(module)] <= RANK[room]
        and (name, room_of(module)) not in DOORS
    ]
    assert not wrong


def test_no_files_import_each_other_in_a_circle():
    def module_of(path):
        return f"bayesmagic/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    modules = {module_of(path.relative_to(PACKAGE).as_posix()) for path in PACKAGE.rglob("*.py")}
    needs = {}
    for name, _, imported in imports():
        module = imported if imported in modules else imported.rpartition(".")[0]
        if module in modules and (name, room_of(module)) not in DOORS:
            needs.setdefault(module_of(name), set()).add(module)
    assert len(list(TopologicalSorter(needs).static_order())) > 100


def test_inference_has_one_door():
    inner = {path.stem for path in (PACKAGE / "inference").iterdir()}
    outside = [(name, module.split(".")) for name, room, module in imports() if room != "inference"]
    assert not [name for name, parts in outside if parts[1:2] == ["inference"] and parts[2] in inner]


def test_no_two_public_types_share_a_name():
    nodes = (node for tree in trees().values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1 and not name.startswith("_")]


def test_only_the_notebook_folder_imports_jupyter():
    jupyter = {"IPython", "ipywidgets", "anywidget", "traitlets"}
    assert {room for _, room, module in imports() if module.split(".")[0] in jupyter} == {"notebook"}


def test_a_written_cell_loads_no_heavy_library():
    program = """
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.run_line_magic("load_ext", "bayesmagic")
shell.run_cell_magic("bayesnet", "", "P(A) = 0.2\\nP(B | A) = 0.9\\nP(B | not A) = 0.1\\nexplain P(A | B)")
print(sorted({"pandas", "pyarrow", "scipy", "narwhals", "sklearn", "bayesmagic.formats"} & set(sys.modules)))
"""
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "0.6923" in output
    assert output.splitlines()[-1] == "[]"
