"""Opens a built JupyterLite site in Chromium: BAYESMAGIC_SITE=FOLDER pytest .ci/lite.py

A plain file server on loopback holds it under a path, as a web host would. No other address resolves.
"""

import json
import os
import re
import shutil
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import nbformat
import pytest
from lab import PATIENCE, ROOT, Book, chromium
from packaging.requirements import Requirement
from playwright.sync_api import expect, sync_playwright

SITE = Path(os.environ["BAYESMAGIC_SITE"])
README_CELL = re.search(r"```\n(%%.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
NOTEBOOK = "window.jupyterapp.shell.currentWidget.content.model"


def code_cells(book):
    return [cell for cell in book.cells if cell.cell_type == "code"]


def written_models():
    """The code of the chapters and solutions that install nothing."""
    for path in sorted([*SITE.glob("files/*.ipynb"), *SITE.glob("files/solutions/*.ipynb")]):
        cells = code_cells(nbformat.read(path, 4))
        if not any(cell.source.startswith("%pip") for cell in cells):
            yield pytest.param(cells, id=path.relative_to(SITE / "files").as_posix())


def shown(outputs):
    """What nbval would compare."""
    texts = (
        output.get("data", {}).get("text/plain") or output.get("evalue") or output.get("text")
        for output in outputs
    )
    return "\n".join("".join(text).strip() for text in texts if text)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    host = tmp_path_factory.mktemp("host")
    settings = shutil.copytree(SITE, host / "course") / "jupyter-lite.json"
    values = json.loads(settings.read_text("utf-8"))
    values["jupyter-config-data"]["exposeAppInBrowser"] = True  # `Book` drives the page through it
    settings.write_text(json.dumps(values), "utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=host)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course"
        server.shutdown()


@pytest.fixture(scope="module")
def chapter(address):
    """One kernel serves every test, since starting one takes longer than any of them."""
    flags = ["--no-proxy-server", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=flags)
        page = browser.new_page(viewport={"width": 1300, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.goto(f"{address}/lab/index.html?path=01-events.ipynb")
        book = Book(None, page, "01-events.ipynb")
        book.wait_for_kernel()
        yield book
        browser.close()


@pytest.fixture
def book(chapter):
    chapter.clear()
    chapter.run("%reset -f\n%reload_ext bayesmagic")
    return chapter


def test_a_click_on_the_readmes_graph_gives_its_answer(book):
    output = book.run(README_CELL)
    expect(output).to_contain_text("0.2085")
    graph = output.locator(".bm-live")
    expect(graph).not_to_contain_text("0.2085")
    book.state("Positive = yes").click()
    expect(graph).to_contain_text("0.2085")
    expect(book.run("import sys; sys.platform")).to_contain_text("emscripten")


@pytest.mark.parametrize("cells", list(written_models()))
def test_a_chapter_of_written_models_shows_what_was_saved(book, cells):
    for cell in cells:
        if cell.source != "%load_ext bayesmagic":
            index = book.add(cell.source)
            book.rerun(index)
            outputs = book.page.evaluate(f"{NOTEBOOK}.cells.get({index}).toJSON().outputs")
            assert shown(outputs) == shown(cell.outputs), cell.source


def test_the_sites_versions_are_those_that_the_package_admits():
    lock = json.loads((SITE / "static/pyodide/pyodide-lock.json").read_text("utf-8"))["packages"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = {line.name: line.specifier for line in map(Requirement, project["dependencies"])}
    for name in [*lock["bayesmagic"]["depends"], "pandas", "pyarrow", "scipy"]:
        assert lock[name]["version"] in required[name], name


def test_a_cell_with_data_says_what_to_install(book):
    expect(book.run("%%naivebayes\ndata example weather")).to_contain_text(
        "%pip install pandas pyarrow scipy"
    )


def test_the_site_holds_the_course_and_installs_only_for_data():
    names = {path.relative_to(ROOT / "notebooks") for path in ROOT.glob("notebooks/**/[0-9]*.ipynb")}
    assert all((SITE / "files" / name).is_file() for name in names if ".ipynb_checkpoints" not in name.parts)
    assert {"01-events.ipynb", "08-networks.ipynb"} <= {case.id for case in written_models()}
    sources = [cell.source for cell in code_cells(nbformat.read(SITE / "files/05-naive-bayes.ipynb", 4))]
    assert sources[1] == "%pip install -q pandas pyarrow scipy"
