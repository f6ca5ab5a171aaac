"""Does what a student does in Colab, run with an environment that has Colab's pins: colab.py CHECKOUT

With no restart of the kernel, the README's line installs the package, its cell runs and a click works.
"""

import re
import sys
import tempfile
from importlib import invalidate_caches
from importlib.metadata import distributions, version
from pathlib import Path

from jupyter_client.manager import run_kernel

PATIENCE = 300  # seconds
WIDGET = "application/vnd.jupyter.widget-view+json"

root = Path(sys.argv[1]).resolve()
readme = (root / "README.md").read_text("utf-8")
install = re.search(r"^(%pip install .*)git\+https://\S+$", readme, re.MULTILINE)[1] + f'"{root}"'
cell = re.search(r"```\n(%%.*?)```", readme, re.DOTALL)[1]


def installed():
    invalidate_caches()
    return {found.name: found.version for found in distributions()}


def replies(client, request):
    """The contents of all that the kernel publishes in answer to a request."""
    contents = []
    while not contents or contents[-1].get("execution_state") != "idle":
        message = client.get_iopub_msg(timeout=PATIENCE)
        if message["parent_header"].get("msg_id") == request:
            assert message["msg_type"] != "error", "\n".join(message["content"]["traceback"])
            contents.append(message["content"])
    return contents


def run(client, code):
    return replies(client, client.execute(code))


def send(client, widget, content):
    """As a widget's script does."""
    data = {"method": "custom", "content": content}
    message = client.session.msg("comm_msg", {"comm_id": widget, "data": data})
    client.shell_channel.send(message)
    return replies(client, message["header"]["msg_id"])


def install_and_click(client):
    before = installed()
    assert "bayesmagic" not in before, "the package is installed already"
    log = "".join(content.get("text", "") for content in run(client, install))
    after = installed()
    assert "bayesmagic" in after, log
    moved = {name: (old, after.get(name)) for name, old in before.items() if after.get(name) != old}
    assert not moved, f"installing moved {moved}"

    run(client, "%load_ext bayesmagic\n%reload_ext bayesmagic\n%config BayesMagics.memory_limit = 4e9")
    outputs = [content.get("data", {}) for content in run(client, cell)]
    assert any("49/235" in data.get("text/plain", "") for data in outputs), "the README's answer is not shown"
    (graph,) = (data[WIDGET]["model_id"] for data in outputs if WIDGET in data)
    answer = send(client, graph, {"request": 1, "action": "click", "v": 1, "state": 0, "do": False})
    assert "0.2085" in str(answer), f"a click on Positive gave {answer}"
    print(f"Installing added {', '.join(sorted(after.keys() - before.keys()))} and moved nothing")


def main():
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (root / ".ci/colab.txt").read_text("utf-8"), re.MULTILINE))
    assert {name: version(name) for name in pins} == pins, "this environment does not have Colab's pins"
    with tempfile.TemporaryDirectory() as folder, run_kernel(cwd=folder) as client:
        install_and_click(client)


main()
