"""Checks an installed copy, run with its own Python: installed.py README.md < the files that it must hold."""

import re
import shutil
import sys
from pathlib import Path

from IPython import InteractiveShell
from IPython.utils.capture import capture_output

import bayesmagic

site = Path(bayesmagic.__file__).parents[1]
assert site.is_relative_to(sys.prefix), f"bayesmagic came from {site}"
assert not shutil.which("dot"), "dot is on the path"

files = sys.stdin.read().splitlines()
assert "bayesmagic/py.typed" in files, "the list of files did not arrive"
assert "editor/labextensions/bayesmagic/words.json" in files, "the extension's files are not listed"
places = {"bayesmagic": site / "bayesmagic", "editor": Path(sys.prefix, "share/jupyter")}
missing = [path for path in map(Path, files) if not places[path.parts[0]].joinpath(*path.parts[1:]).is_file()]
assert not missing, f"not installed: {missing}"

shell = InteractiveShell.instance()
shell.kernel = object()  # passes for a notebook's, so that cells make their HTML and widgets
shell.display_formatter.active_types = shell.display_formatter.format_types
shell.run_line_magic("load_ext", "bayesmagic")
with capture_output() as shown:
    for cell in re.findall(r"```\n(%%.*?)```", Path(sys.argv[1]).read_text("utf-8"), re.DOTALL):
        shell.run_cell(cell).raise_error()

outputs = [output.data for output in shown.outputs]
assert any("49/235" in data["text/plain"] for data in outputs), "the README's answer was not shown"
assert any("application/vnd.jupyter.widget-view+json" in data for data in outputs), "no widget was shown"
# Without Graphviz the graph would still be drawn, by our own layout.
assert "pygraphviz" in sys.modules, "Graphviz did not lay the graph out"
print(f"{len(files)} files and the README's cells are in order in {sys.prefix}")
