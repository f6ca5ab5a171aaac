import re
import subprocess
import sys

import ipywidgets
import nbformat
import pytest
import scenes
from traitlets import TraitError

from bayesmagic import BayesError, LimitError
from bayesmagic.common.config import settings

VIEW = "application/vnd.jupyter.widget-view+json"
ASKED = scenes.TEST + "P(Cancer | Positive)"


def kind_of(output):
    if VIEW in output:
        return "view"
    return "static" if "bm-static" in output["text/html"] else "page"


def test_a_cell_shows_its_model_then_its_answers_and_binds_its_name(shell):
    shell.run_cell_magic("bayesnet", "test  # the screening test", ASKED)
    model, answer = shell.shown
    assert "Cancer -> Positive" in model["text/plain"]
    assert "0.2085" in answer["text/plain"]
    assert shell.user_ns["test"].variables == ("Cancer", "Positive")


@pytest.mark.parametrize(
    "line, kinds",
    [("", "static view page"), ("--static", "page page"), ("--quiet", "page"), ("--quiet a", "page")],
)
def test_options(kernel, line, kinds):
    kernel.run_cell_magic("bayesnet", line, ASKED)
    assert [kind_of(output) for output in kernel.shown] == kinds.split()


def test_the_static_setting_holds_for_cells_and_for_views_made_in_python(kernel):
    kernel.run_line_magic("config", "BayesMagics.static = True")
    kernel.run_cell_magic("bayesnet", "test", ASKED + "\nwhatif Positive")
    kernel.run_cell("test.whatif()")
    assert [kind_of(output) for output in kernel.shown] == ["page"] * 4


def test_the_text_is_the_same_with_and_without_widgets(kernel):
    texts = []
    for line in ("", "--static"):
        kernel.shown.clear()
        kernel.run_cell_magic("bayesnet", line, ASKED + '\nwhatif Positive\nquiz "Ill?" P(Cancer)')
        texts.append([data["text/plain"] for data in kernel.shown if data["text/plain"]])
    assert texts[0] == texts[1]
    assert len(texts[0]) == 3


@pytest.mark.parametrize(
    "line, words",
    [
        ("--quite", "did you mean --quiet?"),
        ("a b", "b is a second"),
        ("my-net", "cannot be the name"),
        ("class", "cannot be the name"),
        ("P(A) = 0.5", "the model starts on the next"),
    ],
)
def test_a_mistake_on_the_first_line(shell, line, words):
    with pytest.raises(BayesError, match=re.escape(words)):
        shell.run_cell_magic("bayesnet", line, ASKED)


def test_a_failed_cell_binds_nothing(shell):
    with pytest.raises(BayesError):
        shell.run_cell_magic("bayesnet", "test", ASKED + "\nP(Cancr)")
    assert "test" not in shell.user_ns


def test_settings(shell):
    shell.run_line_magic("config", "BayesMagics.digits = 6")
    shell.run_cell_magic("bayesnet", "--quiet", ASKED)
    assert "0.208511" in shell.shown[0]["text/plain"]
    magics = shell.magics_manager.registry["BayesMagics"]
    for typed, size in [("8 GiB", 8 << 30), ("500MB", 5 * 10**8), (4e9, 4 * 10**9), (64, 64)]:
        shell.run_line_magic("config", f"BayesMagics.memory_limit = {typed!r}")
        assert settings.memory_limit == size
    with pytest.raises(LimitError):
        shell.run_cell_magic("bayesnet", "--quiet", scenes.LUNG + "show joint")
    for name, value in [("memory_limit", "plenty"), ("memory_limit", 0), ("digits", 0)]:
        with pytest.raises(TraitError):
            setattr(magics, name, value)


@pytest.mark.parametrize("magic", ["bayesnet", "naivebayes"])
def test_the_card_shows_and_the_help_runs(shell, magic):
    shell.run_line_magic(magic, "")
    assert f"%%{magic} NAME" in shell.shown[0]["text/plain"]
    assert 'save "' in shell.shown[0]["text/plain"]

    example = shell.find_cell_magic(magic).__doc__.split("::")[1].split("\n\n")[1:3]
    shell.run_cell_magic(magic, "--quiet", "\n".join(map(str.strip, "\n".join(example).splitlines()[1:])))
    assert len(shell.shown) > 1


def test_running_a_magic_again_closes_its_widgets(kernel):
    counts = []
    for _ in range(3):
        kernel.run_cell_magic("bayesnet", "", scenes.TEST + "whatif")
        counts.append(len(ipywidgets.Widget.get_manager_state()["state"]))
    assert counts[0] == counts[2] > 0


def test_a_terminal_gets_text_and_imports_nothing_heavy(tmp_path):
    script = f"""
get_ipython().run_line_magic("load_ext", "bayesmagic")
get_ipython().run_cell_magic("bayesnet", "test", {scenes.TEST + "whatif Positive"!r})
import sys
print("heavy:", sorted({{"pandas", "ipywidgets", "pygraphviz", "scipy", "pyarrow"}} & set(sys.modules)))
display(test.whatif("not Positive"))
"""
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    for words in ("Cancer -> Positive", "0.2085", "heavy: []", "Given not Positive", "0.0001663"):
        assert words in done.stdout


def test_strict_nbval_passes_widgets_and_cannot_see_the_progress_bar(tmp_path, monkeypatch, pytestconfig):
    """The bar shows when the notebook is checked, and did not when it was saved."""
    nbclient = pytest.importorskip("nbclient")
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    hurry = (
        "import os, bayesmagic.notebook.progress_bar as bar\n"
        "bar.PATIENCE = float(os.environ.get('PATIENCE', 99))"
    )
    cell = f'%%bayesnet test\n{scenes.TEST}approximate P(Cancer | Positive)\nquiz "Ill?" P(Cancer | Positive)'
    cells = ["%load_ext bayesmagic", hurry, cell, "test.whatif('Positive')"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, kernel_name="python3", store_widget_state=False)
    nbformat.write(notebook, tmp_path / "saved.ipynb")
    monkeypatch.setenv("PATIENCE", "0")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-s", "saved.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "4 passed" in done.stdout
    assert "update_display_data" in done.stdout  # nbval names the messages that it ignores


@pytest.mark.parametrize(("above", "shown"), [("", 3), ("\n\n", 5)])
def test_messages_count_lines_as_the_editor_does(shell, above, shown):
    error = shell.run_cell(f"{above}%%bayesnet\nP(A) = 0.5\nP(A) = 0.6").error_in_exec
    assert str(error).startswith(
        f"line {shown}: this gives 0.6 for an entry of A that is 0.5 on line {shown - 1}"
    )
    assert error.line == 2


def test_a_cell_that_needs_an_absent_library_says_what_to_install():
    code = """
import sys
from IPython import InteractiveShell
sys.modules.update(pandas=None, pyarrow=None, scipy=None)
shell = InteractiveShell.instance()
shell.run_cell("%load_ext bayesmagic")
shell.run_cell("%%naivebayes\\ndata example weather")
"""
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "which is not installed" in shown and "%pip install pandas pyarrow scipy" in shown
    assert "Traceback" not in shown
