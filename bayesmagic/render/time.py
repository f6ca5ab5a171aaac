"""A dynamic network as a picture of neighbouring steps, and probabilities that change from step to step."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.subscripts import at_lag
from bayesmagic.common.wording import counted
from bayesmagic.model.dynamic import DynamicNetwork, Lagged
from bayesmagic.model.graph import topological_order
from bayesmagic.model.variables import Variable
from bayesmagic.render.boxes import NodeBox, box_titles
from bayesmagic.render.cpds import view_of
from bayesmagic.render.document import MOST_ROWS, Beside, Block, Line, Note, Picture, muted, strong
from bayesmagic.render.graph import MOST_WHOLE, arc_svg
from bayesmagic.render.layered import ARROW, PixelPoint
from bayesmagic.render.plots import Series, plot_svg
from bayesmagic.render.svg import MUTED, svg_start, xml_text

_MOST_TABLES = 24
_MOST_LAGS = 6
_MOST_DOTS = 40
_MARGIN, _ROW, _BETWEEN, _BOW = 14, 72, 60, 26  # pixels


def dynamic_title(network: DynamicNetwork) -> Line:
    processes, readings = len(network.processes.names), len(network.sensors)
    is_simple = (
        not network.static
        and len(network.changing) - readings == 1
        and max(map(network.max_lag, network.changing)) == 1
    )
    kind = "Dynamic Bayesian network"
    if is_simple and all(network.max_lag(process) == 0 for process in network.sensors):
        kind = "Hidden Markov model" if readings else "Markov chain"
    parts = [counted(network.learned.report.rows, "row")] if network.learned else []
    parts += [counted(processes, "variable"), "no tables" if network.bare else f"from step {network.first}"]
    return Line([strong(kind), muted("".join(f" · {part}" for part in parts))])


def template_table_blocks(
    network: DynamicNetwork, only: int | None = None, most_rows: int = MOST_ROWS
) -> list[Block]:
    """Of every process, or of just one. A step's own table comes before the shared one."""
    keys = sorted(network.tables, key=lambda key: (key[0], key[1] is None, key[1] or 0))
    nodes = [network.tables[key] for key in keys if only in (None, key[0])]
    blocks: list[Block] = [Beside([view_of(network, v).grid(most_rows) for v in nodes[:_MOST_TABLES]])]
    if len(nodes) > _MOST_TABLES:
        blocks.append(
            Note(f"… and {counted(len(nodes) - _MOST_TABLES, 'more table')}: `show NAME` shows any.")
        )
    return blocks


def template_picture_blocks(network: DynamicNetwork) -> list[Block]:
    arcs = [f"{network.names[a]} -> {network.names[b]}" for a, b in network.arcs]
    if len(network.processes.names) > MOST_WHOLE:
        return [Note(f"A step of {len(network.processes.names):,} variables is too large to draw.")]
    return [Picture(lambda: steps_svg(network), "Neighbouring steps, drawn side by side", "\n".join(arcs))]


def steps_svg(network: DynamicNetwork) -> str:
    """A column for each step that the shared tables reach, a row for each process, and static ones on top."""
    names, static = network.processes.names, network.static
    shared = [network.inputs[network.tables[p, None]] for p in range(len(names))]
    order = topological_order([[one.process for one in inputs if not one.lag] for inputs in shared])
    rows = sorted(order, key=lambda process: process not in static)
    lags = sorted({0, 1, *(one.lag for inputs in shared for one in inputs)}, reverse=True)[-_MOST_LAGS:]
    nodes = [Lagged(p, lag) for p in rows for lag in ([0] if p in static else lags)]
    variables = [Variable(names[p] if p in static else at_lag(names[p], lag)) for p, lag in nodes]
    boxes = dict(zip(nodes, map(NodeBox.name_only, variables, box_titles(variables)), strict=True))
    column = max(box.width for box in boxes.values()) + 2 * _BOW
    pitch = column + _BETWEEN  # from one step's column to the next
    width, height = 2 * _MARGIN + len(lags) * pitch - _BETWEEN, 2 * _MARGIN + len(rows) * _ROW

    def centre(node: Lagged) -> PixelPoint:
        x = width / 2 if node.process in static else _MARGIN + lags.index(node.lag) * pitch + column / 2
        return x, _MARGIN + (rows.index(node.process) + 0.4) * _ROW

    parts = svg_start(width, height)
    for i, lag in enumerate(lags):
        parts += _column_svg(lag, _MARGIN + i * pitch, column, _MARGIN + len(static) * _ROW, height - _MARGIN)
    for b, child in enumerate(nodes):
        for process, lag in shared[child.process]:
            is_static = process in static
            parent = Lagged(process, 0 if is_static else child.lag + lag)
            if parent in boxes:
                curve = _curve(centre(parent), boxes[parent], centre(child), boxes[child], pitch, is_static)
                parts.append(arc_svg(nodes.index(parent), b, curve, on_path=False, cut=False, dashed=False))
    for v, (node, box) in enumerate(boxes.items()):
        x, y = centre(node)
        parts.append(
            f'<g data-v="{v}" transform="translate({x - box.width / 2} {y - box.height / 2})">'
            f"<title>{xml_text(box.variable.name)}</title>{box.svg([], '', '', False)}</g>"
        )
    return "\n".join([*parts, "</svg>"])


def _column_svg(lag: int, left: int, width: int, top: int, bottom: int) -> list[str]:
    """The shaded band behind one step, and its label."""
    label = f"step t − {lag}" if lag else "step t"
    return [
        f'<rect x="{left}" y="{top}" width="{width}" height="{bottom - top}" rx="8" fill="#f3f5f8"/>',
        f'<text x="{left + width / 2}" y="{bottom - 8}" text-anchor="middle" fill="{MUTED}">{label}</text>',
    ]


def _curve(
    start: PixelPoint, parent: NodeBox, end: PixelPoint, child: NodeBox, pitch: float, from_above: bool
) -> list[PixelPoint]:
    """One Bézier curve. It bows where a straight arc would cross a box."""
    (x0, y0), (x1, y1) = start, end
    if x0 == x1 and y1 - y0 > 1.5 * _ROW:
        x0, x1 = x0 - parent.width / 2, x1 - child.width / 2 - ARROW
        bow = min(x0, x1) - _BOW
        return [(x0, y0), (bow, y0), (bow, y1), (x1, y1)]
    if (x0 == x1 or from_above) and y1 - y0 < 1.5 * _ROW:
        y0, y1 = y0 + parent.height / 2, y1 - child.height / 2 - ARROW
        return [(x0, y0), (x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
    if from_above:  # down the gap between two steps
        towards, y0 = np.sign(x0 - x1), y0 + parent.height / 2
        gap = x1 + towards * pitch / 2
        return [(x0, y0), (gap, y0 + _BOW), (gap, y1), (x1 + towards * (child.width / 2 + ARROW), y1)]
    rise = _BOW * 1.6 if x1 - x0 > 1.25 * pitch else 0
    x0, x1 = x0 + parent.width / 2, x1 - child.width / 2 - ARROW
    return [(x0, y0 - rise / 4), (x0 + _BETWEEN, y0 - rise), (x1 - _BETWEEN, y1 - rise), (x1, y1 - rise / 4)]


def steps_plot(heading: str, lines: Mapping[str, Floats]) -> Picture:
    """Each line holds a probability for steps 1, 2 and so on."""

    def drawing() -> str:
        series = [
            Series(label, np.arange(1.0, len(y) + 1), y, len(y) <= _MOST_DOTS) for label, y in lines.items()
        ]
        steps = max(len(one.y) for one in series)
        return plot_svg(series, heading, "step", "probability", (1, max(steps, 5)), (0, 1), (460, 160))

    return Picture(drawing, f"{heading}, plotted against the step")
