"""From starting IPython to the first answer, and then a textbook-sized cell."""

import compileall
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_client.manager import start_new_kernel

import bayesmagic
from benchmarks.race import Race, duration, timed

TARGET = 0.05  # seconds, for a textbook-sized cell
ANSWER = 0.2842  # P(Burglary | JohnCalls, MaryCalls), as in Russell and Norvig

BURGLARY = """%%bayesnet
P(Burglary) = 0.001
P(Earthquake) = 0.002
P(Alarm | Burglary, Earthquake):
    yes, yes: 0.95
    yes, no:  0.94
    no,  yes: 0.29
    no,  no:  0.001
P(JohnCalls | Alarm) = 0.9
P(JohnCalls | not Alarm) = 0.05
P(MaryCalls | Alarm) = 0.7
P(MaryCalls | not Alarm) = 0.01

P(Burglary | JohnCalls, MaryCalls)
"""
# Our cell also draws the live graph. pyAgrum is asked only for its cheapest display, a table.
PYAGRUM = """
import pyagrum as gum
import pyagrum.lib.notebook as gnb

net = gum.fastBN("Burglary->Alarm<-Earthquake;JohnCalls<-Alarm->MaryCalls")
net.cpt("Burglary").fillWith([0.999, 0.001])
net.cpt("Earthquake").fillWith([0.998, 0.002])
for burglary, earthquake, p in (1, 1, 0.95), (1, 0, 0.94), (0, 1, 0.29), (0, 0, 0.001):
    net.cpt("Alarm")[{"Burglary": burglary, "Earthquake": earthquake}] = [1 - p, p]
net.cpt("JohnCalls").fillWith([0.95, 0.05, 0.1, 0.9])
net.cpt("MaryCalls").fillWith([0.99, 0.01, 0.3, 0.7])
display(gum.getPosterior(net, target="Burglary", evs={"JohnCalls": 1, "MaryCalls": 1}))
"""
SIDES = {"ours": ["%load_ext bayesmagic", BURGLARY], "pyAgrum": [PYAGRUM]}
TEXTBOOK = {
    "burglary network, with its live graph": BURGLARY,
    "explain, on asia": "%%bayesnet\nuse example asia\nexplain P(lung | dysp, xray)",
    "naive Bayes on 14 rows, with its form": (
        "%%naivebayes\ndata example buys_computer\nclassify age <= 30, income = medium, student"
    ),
}


@contextmanager
def _kernel(env: dict[str, str]) -> Iterator:
    manager, client = start_new_kernel(env=env, stderr=subprocess.DEVNULL)
    try:
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def _execute(client, cell: str) -> str:
    """The text of the cell's outputs, once they have all arrived."""
    messages = []
    reply = client.execute_interactive(cell, output_hook=messages.append)["content"]
    if reply["status"] != "ok":
        raise SystemExit(f"{cell}\nfailed: {reply['evalue']}")
    return "\n".join(m["content"]["data"]["text/plain"] for m in messages if m["msg_type"] == "display_data")


def _in_kernel(cells: list[str], env: dict[str, str]) -> tuple[float, str]:
    start = time.perf_counter()
    with _kernel(env) as client:
        shown = "\n".join(_execute(client, cell) for cell in cells)
        return time.perf_counter() - start, shown


def _in_terminal(cells: list[str], env: dict[str, str]) -> tuple[float, str]:
    # The shell says when the answer was out, so that neither side is charged for shutting down.
    program = f"for cell in {cells!r}: get_ipython().run_cell(cell).raise_error()\n"
    program += "import time; print(time.time())"
    command, start = [sys.executable, "-m", "IPython", "-c", program], time.time()
    output = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=True).stdout
    shown, end = output.rstrip().rsplit("\n", 1)
    return float(end) - start, shown


def _first_answer(race: Race, label: str, start, env: dict[str, str]) -> None:
    seconds = {side: [] for side in SIDES}
    for _ in range(1 if race.quick else 7):
        for side, cells in SIDES.items():
            taken, shown = start(cells, env)
            gaps = (abs(float(number) - ANSWER) for number in re.findall(r"0\.\d+", shown))
            race.agree(f"{label}, {side}", min(gaps, default=1), 5e-5)
            seconds[side].append(taken)
    race.ratio(label, statistics.median(seconds["ours"]), {"pyAgrum": statistics.median(seconds["pyAgrum"])})


def run(race: Race) -> None:
    # pip compiles the peer's bytecode, but not a clone's.
    compileall.compile_dir(Path(bayesmagic.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "IPYTHONDIR": folder, "PYTHONUTF8": "1"}
        race.heading("From a new process to the first answer")
        _first_answer(race, "IPython in a terminal", _in_terminal, env)
        _first_answer(race, "a Jupyter kernel, widgets included", _in_kernel, env)

        race.heading("A textbook-sized cell, from the request to its last output")
        with _kernel(env) as client:
            _execute(client, "%load_ext bayesmagic")
            for label, cell in TEXTBOOK.items():
                runs = range(3 if race.quick else 21)
                first, *later = (timed(lambda cell=cell: _execute(client, cell))[0] for _ in runs)
                median = statistics.median(later)
                verdict = f"{'within' if median < TARGET else 'OVER'} {duration(TARGET)}"
                race.note(label, f"median {duration(median):>9}  {verdict}  first run {duration(first):>9}")
