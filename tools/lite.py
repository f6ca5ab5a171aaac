"""Builds the course as a JupyterLite site: static files, whose Python runs in the reader's browser.

    pip install ".[lite]" && python tools/lite.py site

The site holds Pyodide, this checkout and all that a written model needs. Pyodide's other packages, such as
pandas, stay at its public address, and a browser fetches them when a cell installs them.
"""

# mypy: disable-error-code=no-untyped-call
from __future__ import annotations

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from importlib.metadata import PathDistribution, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent

_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
_NUMPY = "2.6.0"  # pip can fetch no earlier one that is built for the browser
_KERNEL_NEEDS = ("micropip", "ipython", "jedi", "comm")
# ipywidgets asks for these, but they hold only scripts for the page, which JupyterLite gathers itself.
_SCRIPTS_ONLY = {"jupyterlab-widgets", "widgetsnbextension"}
_KERNELSPEC = {"display_name": "Python (Pyodide)", "language": "python", "name": "python"}
# What a cell may say, and what must then be installed before it.
_INSTALLS = {
    r"^\s*(%%naivebayes|data\b|update\b|sample\b|(import|from) pandas\b)|\.(sample|table)\(": (
        "pandas pyarrow scipy"
    ),
    r"^\s*(import|from) (bayesmagic\.)?sklearn\b": "pandas pyarrow scipy scikit-learn",
    r"^\s*(import|from) dask\b": "pandas pyarrow scipy dask[dataframe]",
}


class Distribution:
    """A copy of Pyodide in a folder. Its lock file says where each package is, and what it depends on."""

    def __init__(self, folder: Path, pyodide_version: str, public_address: str) -> None:
        self.folder = folder
        folder.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as scratch:
            npm = shutil.which("npm") or "npm"  # on Windows, only the full name starts it
            _call(npm, "pack", "--loglevel=error", f"pyodide@{pyodide_version}", cwd=scratch)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                for name in _RUNTIME:
                    member = archive.extractfile(f"package/{name}")
                    assert member is not None
                    (folder / name).write_bytes(member.read())
        self.lock: dict[str, Any] = json.loads((folder / "pyodide-lock.json").read_text("utf-8"))
        self.packages: dict[str, dict[str, Any]] = self.lock["packages"]
        for package in self.packages.values():
            package["file_name"] = f"{public_address}/{package['file_name']}"
        self.packages["numpy"]["version"] = _NUMPY

    def add_checkout(self, root: Path) -> None:
        """Bring in the package, the kernel's needs, and all that these depend on."""
        _pip("wheel", "--wheel-dir", self.folder, root)
        held = self._list_wheels()
        while wanted := {*_KERNEL_NEEDS, *self._dependencies(held)} - held:
            self._download(wanted)
            held = self._list_wheels()
        (self.folder / "pyodide-lock.json").write_text(json.dumps(self.lock), "utf-8")

    def _dependencies(self, names: Iterable[str]) -> set[str]:
        return {canonicalize_name(other) for name in names for other in self.packages[name]["depends"]}

    def _download(self, names: Iterable[str]) -> None:
        """In Pyodide's version if it has one, or else in this machine's, whose scripts the page gets."""
        pins = (
            f"{name}=={self.packages[name]['version'] if name in self.packages else version(name)}"
            for name in names
        )
        info = self.lock["info"]
        platform = f"pyemscripten_{info['abi_version']}_{info['arch']}"
        target = ("--only-binary=:all:", "--python-version", info["python"], "--platform", platform)
        _pip("download", *target, "--dest", self.folder, *pins)

    def _list_wheels(self) -> set[str]:
        """Point the lock at each wheel in the folder, and return their packages' names."""
        names = set()
        for wheel in self.folder.glob("*.whl"):
            name = str(canonicalize_name(wheel.name.partition("-")[0]))
            if name not in self.packages:
                self.packages[name] = self._entry(name, wheel)
            digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
            self.packages[name].update(file_name=wheel.name, sha256=digest)
            names.add(name)
        return names

    def _entry(self, name: str, wheel: Path) -> dict[str, Any]:
        with zipfile.ZipFile(wheel) as archive:
            about = next(path for path in zipfile.Path(archive).iterdir() if path.name.endswith(".dist-info"))
            metadata = PathDistribution(about).metadata
        python = self.lock["info"]["python"]
        browser = {
            "sys_platform": "emscripten",
            "platform_system": "Emscripten",
            "platform_machine": "wasm32",
            "python_full_version": python,
            "python_version": python.rpartition(".")[0],
            "extra": "",
        }
        requirements = map(Requirement, metadata.get_all("Requires-Dist") or ())
        needs = {
            canonicalize_name(r.name) for r in requirements if not r.marker or r.marker.evaluate(browser)
        }
        return {
            "name": name,
            "version": metadata["Version"],
            "depends": sorted(needs - _SCRIPTS_ONLY),
            "imports": [name.replace("-", "_")],
            "install_dir": "site",
            "package_type": "package",
        }


def _call(*command: str | Path, cwd: str | Path | None = None) -> None:
    """Silent unless it fails."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nThis failed: {' '.join(map(str, command))}")


def _pip(action: str, *arguments: str | Path) -> None:
    _call(sys.executable, "-m", "pip", action, "--no-deps", *arguments)


def for_the_browser(book: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """With a `%pip install` cell just above the first cell that needs a library which the site lacks."""
    installed: set[str] = set()
    cells = []
    for cell in book.cells:
        if cell.cell_type == "code":
            found = (names for text, names in _INSTALLS.items() if re.search(text, cell.source, re.MULTILINE))
            if missing := sorted({name for names in found for name in names.split()} - installed):
                cells.append(nbformat.v4.new_code_cell(f"%pip install -q {' '.join(missing)}"))
                installed.update(missing)
        cells.append(cell)
    return nbformat.v4.new_notebook(cells=cells, metadata={**book.metadata, "kernelspec": _KERNELSPEC})


def copy_course(course: Path, folder: Path) -> None:
    shutil.copytree(course, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "conftest.py"))
    for path in folder.rglob("*.ipynb"):
        nbformat.write(for_the_browser(nbformat.read(path, 4)), path)


def build(course: Path, site: Path) -> None:
    """The site appears only once it is whole."""
    from jupyterlite_pyodide_kernel import constants

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        copy_course(course, work / "files")
        pyodide = Distribution(work / "static/pyodide", constants.PYODIDE_VERSION, constants.PYODIDE_CDN_URL)
        pyodide.add_checkout(ROOT)
        # Loaded as each kernel starts, so that `%load_ext bayesmagic` works in any notebook.
        kernel = {constants.PYODIDE_KERNEL_PLUGIN_ID: {"loadPyodideOptions": {"packages": ["bayesmagic"]}}}
        settings = {"jupyter-lite-schema-version": 0, "jupyter-config-data": {"litePluginSettings": kernel}}
        (work / "jupyter-lite.json").write_text(json.dumps(settings), "utf-8")
        _call(sys.executable, "-m", "jupyterlite_core", "build", "--no-sourcemaps", cwd=work)
        shutil.copytree(work / "_output", site, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("site", type=Path, help="the folder to make")
    parser.add_argument("--course", type=Path, default=ROOT / "notebooks", help="the folder of notebooks")
    options = parser.parse_args()
    site, course = options.site, options.course
    if site.exists() and (not site.is_dir() or any(site.iterdir())):
        parser.error(f"{site} exists and is not an empty folder: remove it, or name another")
    if not any(course.rglob("*.ipynb")):
        parser.error(f"there is no notebook in {course}")
    if not shutil.which("npm"):
        parser.error("Pyodide is fetched with npm, which comes with Node.js and is not on the path")
    if not find_spec("jupyterlite_pyodide_kernel"):
        parser.error('JupyterLite is not installed: run pip install ".[lite]"')
    build(course, site)
    print(f"Built {site}. To try it: python -m http.server --bind 127.0.0.1 --directory {site}")


if __name__ == "__main__":
    main()
