"""Drives real JupyterLab, on loopback, in headless Chromium.

    with Lab() as lab:
        book = lab.open("%%bayesnet\\nuse example asia", theme="dark")  # each argument is a cell
        book.state("smoke = yes").click()
        book.screenshot("asia.png")

To look at a file of cells, or at a notebook: python tests/lab.py CELLS_OR_IPYNB PICTURE_PREFIX [light] [dark]
"""

import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parent.parent
PATIENCE = 90  # seconds, for a busy machine

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}
_PANEL = "window.jupyterapp.shell.currentWidget"


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


class Lab:
    """A server and a browser. `app` is "lab", or "notebook" for Notebook 7."""

    def __init__(self, app="lab", browser=None):
        self.app, self.browser = app, browser
        self._numbers = itertools.count()

    def __enter__(self):
        from playwright.sync_api import expect, sync_playwright

        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self.folder = home / "work"
            self.folder.mkdir()
            server = self._serve(home)
            stack.callback(self._stop, server)
            if self.browser is None:
                self.browser = stack.enter_context(sync_playwright()).chromium.launch(
                    executable_path=chromium(), args=["--no-proxy-server", "--disable-gpu"]
                )
                stack.callback(self.browser.close)
            expect.set_options(timeout=PATIENCE * 1000 / 3)
            self.url = self._address(home, server)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def _configure(self, plugin, values):
        path = self.folder.parent / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))

    def _serve(self, home):
        for plugin, values in _SETTINGS.items():
            self._configure(plugin, values)
        self.token = secrets.token_hex(16)
        places = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")}
        options = {
            "ServerApp.ip": "127.0.0.1",
            "ServerApp.port": 0,
            "ServerApp.allow_root": True,
            "ServerApp.root_dir": self.folder,
            "LabApp.expose_app_in_browser": True,
            "LabApp.extension_manager": "readonly",
            "JupyterNotebookApp.expose_app_in_browser": True,
        }
        module = {"lab": "jupyterlab", "notebook": "notebook"}[self.app]
        with (home / "server.log").open("w") as log:
            return subprocess.Popen(
                [sys.executable, "-m", module, "--no-browser", *(f"--{k}={v}" for k, v in options.items())],
                env={
                    **os.environ,
                    **places,
                    "IPYTHONDIR": str(home / "ipython"),
                    "JUPYTER_PATH": str(ROOT / "editor"),  # this checkout's extension
                    "JUPYTER_TOKEN": self.token,
                    "PYTHONPATH": str(ROOT),
                },
                stdout=log,
                stderr=log,
            )

    @staticmethod
    def _address(home, server):
        deadline = time.monotonic() + PATIENCE
        while server.poll() is None and time.monotonic() < deadline:
            log = (home / "server.log").read_text()
            if found := re.search(r"http://127\.0\.0\.1:[1-9]\d*", log):
                return found[0]
            time.sleep(0.1)
        raise RuntimeError(f"Jupyter did not start:\n{(home / 'server.log').read_text()}")

    @staticmethod
    def _stop(server):
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()

    def open(self, *cells, theme="light", width=1150, height=1000, scale=1):
        """A new notebook that loads the extension and runs these cells."""
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("%load_ext bayesmagic")])
        book = self.open_file(self.write(notebook), theme, width, height, scale)
        book.run_all()
        for cell in cells:
            book.run(cell)
        return book

    def write(self, notebook):
        """Put a notebook in the server's folder, and return its name."""
        name = f"book{next(self._numbers)}.ipynb"
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        return name

    def open_file(self, name, theme="light", width=1150, height=1000, scale=1):
        """A notebook of the server's folder, as saved. Nothing is run."""
        page = self.browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page.set_default_timeout(PATIENCE * 1000)
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self._configure("@jupyterlab/apputils-extension/themes", {"theme": f"JupyterLab {theme.title()}"})
        book = Book(self, page, name)
        route = "notebooks" if self.app == "notebook" else f"doc/workspaces/w{next(self._numbers)}/tree"
        page.goto(f"{self.url}/{route}/{name}?token={self.token}")
        book.wait_for_kernel()
        if self.app == "lab":
            page.evaluate("window.jupyterapp.shell.collapseLeft()")
        return book


class Book:
    """An open notebook. `page` is Playwright's, and `output` is the output area of the cell last run."""

    def __init__(self, lab, page, name, panel="body"):
        self.lab, self.page, self.name = lab, page, name
        self.area = page.locator(f"{panel} .jp-Notebook")
        self.cells = self.area.locator(".jp-Cell")
        self.output = self.cells.last.locator(".jp-OutputArea").first
        self.script_errors = []
        page.on("pageerror", lambda error: self.script_errors.append(error.stack or error.message))

    @contextmanager
    def beside(self, *cells, name=None):
        """Another notebook with its own kernel, in this page: a new page takes seconds to load.

        It is the file `name`, or a new one with these cells. Nothing is run.
        """
        if name is None:
            name = self.lab.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(f"name => {_PANEL}?.context.path === name", arg=name)
        other = Book(self.lab, self.page, name, panel="#" + self.page.evaluate(f"{_PANEL}.id"))
        try:
            other.wait_for_kernel()
            yield other
        finally:
            other.session("shutdown()")
            self.page.evaluate(f"{_PANEL}.dispose()")
            self.command("docmanager:open", path=self.name)
            self.page.wait_for_function(f"name => {_PANEL}?.context.path === name", arg=self.name)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([n, a]) => { await window.jupyterapp.commands.execute(n, a) }", [name, arguments]
        )

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate("async () => { await window.jupyterapp.restored }")
        self.page.evaluate(f"void {kernel}.requestKernelInfo()")  # in case its first status was missed
        self.page.wait_for_function(f"{kernel}.status === 'idle'")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def theme(self, theme):
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
            self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
            self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def add(self, source):
        """Append a cell without running it, and return its index."""
        return self.page.evaluate(
            f"""source => {{
                const notebook = {_PANEL}.content;
                const cell = {{cell_type: "code", source, metadata: {{trusted: true}}}};
                notebook.model.sharedModel.addCell(cell);
                return notebook.activeCellIndex = notebook.widgets.length - 1;
            }}""",
            source,
        )

    def run(self, source):
        """Append a cell and run it; return its output area once any widget in it has been drawn."""
        return self.rerun(self.add(source))

    def start(self, source):
        """As `run`, but return at once."""
        index = self.add(source)
        self.page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-cell') }")
        return self.cells.nth(index).locator(".jp-OutputArea").first

    def rerun(self, index):
        self.page.evaluate(f"index => {{ {_PANEL}.content.activeCellIndex = index }}", index)
        self.command("notebook:run-cell")
        self.output = self.cells.nth(index).locator(".jp-OutputArea").first
        self._wait_for_widgets(self.output)
        return self.output

    def run_all(self):
        self.command("notebook:run-all-cells")
        self._wait_for_widgets(self.area)

    def _wait_for_widgets(self, area):
        self.page.wait_for_function(
            "a => a.querySelectorAll('.bm-live').length >= a.querySelectorAll('.bm-static').length",
            arg=area.element_handle(),
        )

    def button(self, name):
        """By its accessible name, in the output last run. A state is `Smoker = yes`."""
        return self.output.get_by_role("button", name=name, exact=True)

    state = button

    def settle(self):
        """Wait until the kernel has answered everything that the widgets asked."""
        self.page.wait_for_function("!document.querySelector('.bm-live[aria-busy=true]')")
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def screenshot(self, path, part=None):
        """Of the output last run, or of any locator, however tall."""
        part, size = part or self.output, self.page.viewport_size
        self.settle()
        tall = int(part.bounding_box()["height"]) + 300
        self.page.set_viewport_size({**size, "height": max(size["height"], tall)})
        self.page.mouse.move(0, 0)
        self.settle()
        part.screenshot(path=path, animations="disabled")
        self.page.set_viewport_size(size)

    def copy(self):
        """What the copy button of the output last run puts on the clipboard."""
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.output.get_by_role("button", name=re.compile("^Copy")).last.click()
        for _ in range(PATIENCE * 50):
            if text := self.page.evaluate("navigator.clipboard.readText()"):
                return text
            self.page.wait_for_timeout(20)
        raise TimeoutError("nothing was copied")

    def session(self, call):
        """Call a method of the notebook's session, such as `restartKernel()`."""
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.{call} }}")

    def clear(self):
        """Delete every cell but the first: a long notebook slows each step."""
        self.page.evaluate(f"(m => m.deleteCellRange(1, m.cells.length))({_PANEL}.content.model.sharedModel)")

    def save(self):
        self.page.evaluate(f"{_PANEL}.context.save()")
        return self.lab.folder / self.name

    def close(self):
        self.session("shutdown()")
        self.page.context.close()


def photograph(source, prefix, themes):
    with Lab() as lab:
        if source.suffix == ".ipynb":
            book = lab.open_file(lab.write(nbformat.read(source, 4)))
            book.run_all()
        else:
            book = lab.open(*filter(str.strip, re.split(r"^(?=%%)", source.read_text(), flags=re.MULTILINE)))
        for theme in themes:
            book.theme(theme)
            for i in range(source.suffix != ".ipynb", book.cells.count()):
                book.screenshot(f"{prefix}-{i}-{theme}.png", book.cells.nth(i))
                print(f"{prefix}-{i}-{theme}.png")


if __name__ == "__main__":
    photograph(Path(sys.argv[1]), sys.argv[2], sys.argv[3:] or ["light"])
