"""Exports a notebook with every kind of output, and looks for each output in each result.

    python .ci/exports.py FOLDER

It needs XeLaTeX, Quarto, rsvg-convert, poppler, Chromium and npm. The results stay in FOLDER, to be read.
"""

import base64
import os
import re
import shutil
import subprocess
import sys
import tarfile
import unicodedata
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import nbformat
from playwright.sync_api import sync_playwright

CELLS = Path(__file__).with_suffix(".cells")
ODD_NAMES = ("a_b%c$d", r"x\y&z", "u|v#{w}")
SIGNS = "∝∑"
# An exported page fetches these to draw widgets. Without them, a dead widget would pass unseen.
SCRIPTS = {
    "embed-amd.js": ("@jupyter-widgets/html-manager@1", "dist/embed-amd.js"),
    "require.min.js": ("requirejs@2", "require.js"),
    "anywidget": ("anywidget@0", "dist/index.js"),
}
# And these, each a folder of modules, to draw a sanitised export's graphs.
MODULES = {"mermaid": "mermaid", "mermaid-layout-elk": "@mermaid-js/layout-elk"}


class Output(NamedTuple):
    numbers: Counter  # outside its pictures
    labels: list  # the words and numbers in its pictures
    pictures: int
    graphs: int  # those of its pictures that have boxes and edges


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout + done.stderr


def numbers_in(text):
    return Counter(re.findall(r"\d+\.\d+", text))


def executed():
    """Each output, as its HTML shows it."""
    cells = ["%load_ext bayesmagic", *re.split(r"\n\n(?=%%)", CELLS.read_text("utf-8").strip())]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(book, "book.ipynb")
    run("jupyter", "nbconvert", "--execute", "--inplace", "book.ipynb")
    book = nbformat.read("book.ipynb", 4)
    assert book.metadata.widgets, "no widget state was saved, so no dead widget could show"
    shown = (output.get("data", {}) for cell in book.cells for output in cell.outputs)
    return [read(data) for data in shown if "text/html" in data]


def read(data):
    html = re.sub(r"(?s)<style>.*?</style>|<div hidden>.*?</div>", "", data["text/html"])
    drawings = [base64.b64decode(code).decode() for code in re.findall(r'base64,([^"]*)', html)]
    labels = [unescape(label) for svg in drawings for label in re.findall(r">([^<]+)</text>", svg)]
    numbers = numbers_in(re.sub("<[^>]*>", " ", html))
    return Output(numbers, labels, len(drawings), sum("<title>" in svg for svg in drawings))


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text)).replace("−", "-")


def check(name, text, outputs, labels=True, signs=""):
    """No cell's source is exported, so whatever is found comes from an output."""
    whole = squeezed(text)
    wanted = sum((output.numbers for output in outputs), Counter())
    lost = [number for number, count in wanted.items() if whole.count(number) < count]
    lost += [word for word in (*ODD_NAMES, *signs) if word not in whole.replace("∣", "|").replace("∖", "\\")]
    if labels:
        lost += [label for output in outputs for label in output.labels if squeezed(label) not in whole]
    assert wanted and not lost, f"{name} lacks {lost}"
    leaked = re.findall(r"base64|<[a-z]{3,}|font-size|\\[a-z]{3,}|\*\*|\ufffd|\uffff", text)
    assert not leaked, f"{name} shows {set(leaked)}"
    print(f"{name}: {len(outputs)} outputs and {wanted.total()} numbers found")


def check_pdf(name, outputs):
    check(name, run("pdftotext", "-raw", name, "-"), outputs, signs=SIGNS)


def check_tex_log(name):
    log = Path(name).read_text(errors="replace")
    faults = re.findall(r"Missing character.*|Overfull \\hbox \(\d{2,}.*", log)
    assert not faults, f"{name}: {faults}"


def by_nbconvert(outputs):
    run("jupyter", "nbconvert", "--no-input", "--to", "latex", "--output", "nbconvert", "book.ipynb")
    run("xelatex", "-interaction=nonstopmode", "nbconvert.tex")
    check_tex_log("nbconvert.log")
    check_pdf("nbconvert.pdf", outputs)


def as_handout(outputs):
    """`to_latex()` in a bare document, with only the packages that it names, and by pdfLaTeX."""
    cells = nbformat.read("book.ipynb", 4).cells
    parts = [output.get("data", {}).get("text/latex", "") for cell in cells for output in cell.outputs]
    body = "".join(parts)
    packages = re.match("% Needs (.*)", body)[1]
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern}\usepackage{fullpage}"
    Path("handout.tex").write_text(f"{start}{packages}\\begin{{document}}\n{body}\\end{{document}}", "utf-8")
    run("pdflatex", "-interaction=nonstopmode", "handout.tex")
    check_tex_log("handout.log")
    check("handout.pdf", run("pdftotext", "-raw", "handout.pdf", "-"), outputs)


def quarto(form, name, *options):
    """From a copy of the notebook with no sources, in a folder of its own."""
    book = nbformat.read("book.ipynb", 4)
    for cell in book.cells:
        cell.source = "#| echo: false\npass"
    Path(form).mkdir()
    nbformat.write(book, f"{form}/book.ipynb")
    run("quarto", "render", f"{form}/book.ipynb", "--to", form, *options)
    return f"{form}/{name}"


def by_quarto(outputs):
    check_pdf(quarto("typst", "book.pdf"), outputs)
    with zipfile.ZipFile(quarto("docx", "book.docx")) as word:
        xml = word.read("word/document.xml").decode()
    check("docx/book.docx", unescape(re.sub("<[^>]*>", "", xml)), outputs, labels=False)
    assert xml.count("<pic:pic") == sum(output.pictures for output in outputs)
    assert "<m:f>" in xml and "<w:tbl>" in xml, "Word has no fraction, or no table"
    latex = ("--pdf-engine", "xelatex", "-M", "latex-clean:false", "-M", "latex-auto-install:false")
    check_pdf(quarto("pdf", "book.pdf", *latex), outputs)
    check_tex_log("pdf/book.log")


def npm_files(package):
    with tarfile.open(run("npm", "pack", "--silent", package).split()[-1]) as archive:
        scripts = (member for member in archive if member.name.endswith("js"))
        return {member.name.partition("/")[2]: archive.extractfile(member).read() for member in scripts}


def check_graphs(page, outputs):
    """Those that a sanitised export draws itself."""
    drawn = []
    for image in page.locator(".jp-Mermaid img").all():
        image.wait_for(state="visible")
        drawn.append(unquote(image.get_attribute("src")))
    failed = page.locator(".jp-Mermaid.jp-mod-warning").all_text_contents()
    assert len(drawn) == sum(output.graphs for output in outputs), f"{len(drawn)} graphs are drawn: {failed}"
    labels = unescape(re.sub("<[^>]*>", " ", "".join(drawn)))
    assert all(name in labels for name in ("PositiveXRay", ODD_NAMES[0], "^e~<f>"))


def in_a_browser(outputs):
    to_html = ("jupyter", "nbconvert", "--no-input", "--to", "html", "book.ipynb", "--output")
    run(*to_html, "executed")
    run(*to_html, "sanitised", "--sanitize-html")  # as JupyterLab's menu does by default
    pages = ["executed.html", quarto("html", "book.html"), "sanitised.html"]
    scripts = {name: npm_files(package)[path] for name, (package, path) in SCRIPTS.items()}
    versions = dict(re.findall(r"/(mermaid[a-z-]*)/([0-9.]+)/", Path(pages[0]).read_text("utf-8")))
    modules = {name: npm_files(f"{package}@{versions[name]}") for name, package in MODULES.items()}
    quartos = Path(pages[1])  # npm's require.js is not the minified file whose hash this page gives
    quartos.write_text(re.sub(r' integrity="[^"]*"', "", quartos.read_text("utf-8")), "utf-8")

    def serve(route):
        found = [script for name, script in scripts.items() if name in route.request.url]
        if module := re.search(r"/(mermaid[a-z-]*)/[0-9.]+/(.*)", route.request.url):
            found = [modules[module[1]][f"dist/{module[2]}"]]
        if found:
            headers = {"Access-Control-Allow-Origin": "*"}
            route.fulfill(body=found[0], content_type="text/javascript; charset=utf-8", headers=headers)
        else:
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in pages:
            page = browser.new_page()
            page.route(re.compile("^http"), serve)
            page.goto(Path(name).resolve().as_uri())
            is_sanitised = name == "sanitised.html"
            if is_sanitised:
                page.wait_for_function("!document.querySelector('.jp-Mermaid:not(.jp-RenderedMermaid)')")
                check_graphs(page, outputs)
            else:
                assert page.locator(".jp-Mermaid:visible").count() == 0, f"{name} shows a graph twice"
                page.locator(".widget-subarea > *").first.wait_for(state="attached")
                page.wait_for_timeout(2000)  # for a view that would draw itself
                page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
                pictures = page.locator(".bm-picture img:visible").count()
                assert pictures == sum(output.pictures for output in outputs), (
                    f"{name} has {pictures} pictures"
                )
            assert page.locator(".bm-live").count() == 0, f"{name} shows a dead widget"
            text = page.locator("body").inner_text()
            check(name, text, outputs, labels=False)
            if is_sanitised:
                assert "0.00784 / 0.0376" in text and "LungCancer -> PositiveXRay" in text
            page.screenshot(path=name.replace(".html", ".png"), full_page=True)
        browser.close()


def main():
    outputs = executed()
    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(job, outputs) for job in (by_quarto, in_a_browser, by_nbconvert, as_handout)]
    failures = [job.exception() for job in jobs if job.exception()]
    if failures:
        raise ExceptionGroup("some exports are wrong", failures)


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    main()
