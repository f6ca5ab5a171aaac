"""Drives a widget as a browser does, by the messages of its comm."""

import html
import itertools
import json
import re
from unittest.mock import Mock, patch

from ipykernel.kernelbase import Kernel

_requests = itertools.count()


def exchange(widget, action, **details):
    """Every message that the widget sends in return."""
    request = {"method": "custom", "content": {"request": next(_requests), "action": action, **details}}
    widget.comm.kernel = Mock(Kernel, shell=None)  # before ipykernel 6.18, no message passes without one
    with patch.object(widget.comm, "send") as send:
        widget.comm.handle_msg({"content": {"data": request}, "buffers": []})
    json.dumps(widget.get_state(), allow_nan=False)
    return [call.kwargs["data"] for call in send.call_args_list]


def act(widget, action, **details):
    """What the widget says went wrong, if anything."""
    [update] = exchange(widget, action, **details)
    return html.unescape(re.sub("</?code>", "`", update["state"]["reply"]["problem"]))


def numbers(widget, v):
    """The posterior of one variable, as its box prints it."""
    return [row[3] for row in widget.frame["nodes"][str(v)][3]]
