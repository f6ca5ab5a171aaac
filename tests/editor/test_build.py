"""What is committed of the extension's build. `.ci/run editor` checks that the source gives it."""

import json
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_lock_file_names_no_registry():
    packages = json.loads((ROOT / "editor/package-lock.json").read_bytes())["packages"]
    assert len(packages) > 1
    assert [name for name, package in packages.items() if "resolved" in package] == []


def test_the_wheel_puts_the_extension_where_jupyter_looks():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    [(source, target)] = project["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-data"].items()
    package = json.loads((ROOT / source / "package.json").read_bytes())
    assert target == f"share/jupyter/labextensions/{package['name']}"
    assert package["version"] == project["project"]["version"]
    assert (ROOT / source / package["jupyterlab"]["_build"]["load"]).is_file()
