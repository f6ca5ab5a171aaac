"""One of our SVG drawings as a `pgfpicture`, so that LaTeX needs no file beside it and no converter.

It reads rect, circle, ellipse, line, polyline, polygon, text, and paths of M, L, H, V, C and Z, within groups
that translate or rotate. Colours are `#rgb` or `#rrggbb` attributes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias
from xml.etree.ElementTree import Element, fromstring

from bayesmagic.render.document import Text, strong

Attributes: TypeAlias = Mapping[str, str]

_POINTS = 0.65  # to a pixel: labels are small print, and two plots fit across a page
_LARGEST = 4000  # points; TeX cannot hold a length of much over 16,000
_INHERITED = ("fill", "stroke", "stroke-width", "stroke-dasharray", "font-size", "font-weight", "text-anchor")
_ANCHORS = {"start": "left,base", "middle": "base", "end": "right,base"}
_NUMBER = re.compile(r"-?[0-9.]+(?:e[-+]?[0-9]+)?")


def svg_as_pgf(svg: str, write: Callable[[Text], str]) -> str:
    """`write` turns a label into LaTeX."""
    root = fromstring(svg)
    width, height = float(root.attrib["width"]), float(root.attrib["height"])
    pen = _Pen(min(_POINTS, _LARGEST / max(width, height)), write)
    frame = rf"\pgfpathrectangle{{\pgfpointorigin}}{pen.point(width, height)}"
    frame += r"\pgfusepath{use as bounding box}"
    return "\n".join([r"\begin{pgfpicture}\sffamily", frame, *pen.draw(root, {}), r"\end{pgfpicture}"])


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def _colour(paint: str) -> str | None:
    if not paint.startswith("#"):
        return None
    digits = paint[1:] if len(paint) == 7 else re.sub(".", r"\g<0>\g<0>", paint[1:])
    return rf"\color[HTML]{{{digits.upper()}}}"


class _Pen:
    def __init__(self, scale: float, write: Callable[[Text], str]) -> None:
        self.scale, self.write = scale, write

    def length(self, pixels: float) -> str:
        return f"{{{round(pixels * self.scale, 2):g}pt}}"

    def point(self, x: float, y: float) -> str:
        """In SVG, y goes down."""
        return rf"{{\pgfqpoint{self.length(x)}{self.length(-y)}}}"

    def draw(self, element: Element, outer: Attributes) -> Iterator[str]:
        tag, look = element.tag.rpartition("}")[2], {**outer, **element.attrib}
        if look.get("visibility") == "hidden" or look.get("width") == "100%":  # the latter is the paper
            return
        if tag in ("svg", "g"):
            inherited = {name: look[name] for name in _INHERITED if name in look}
            parts = [part for child in element for part in self.draw(child, inherited)]
        elif tag == "text":
            parts = self._text("".join(element.itertext()), look)
        else:
            parts = self._painted(self._outline(tag, look), look)
        if parts and "transform" in look:
            parts = [r"\begin{pgfscope}" + self._transform(look["transform"]), *parts, r"\end{pgfscope}"]
        yield from parts

    def _transform(self, transform: str) -> str:
        steps = []
        for name, arguments in re.findall(r"(translate|rotate)\(([^)]*)\)", transform):
            first, second, *_ = *_numbers(arguments), 0
            turn, shift = (
                rf"\pgftransformrotate{{{-first:g}}}",
                rf"\pgftransformshift{self.point(first, second)}",
            )
            steps.append(turn if name == "rotate" else shift)
        return "".join(steps)

    def _text(self, text: str, look: Attributes) -> list[str]:
        if not text.strip():
            return []
        at = self.point(float(look.get("x", 0)), float(look.get("y", 0)))
        label = self.write(strong(text) if look.get("font-weight") == "bold" else text)
        # Scaled, since LaTeX's own fonts come in a few sizes only.
        size = float(look.get("font-size", 12)) * self.scale / 10
        font = rf"\fontsize{{10}}{{10}}\selectfont{_colour(look.get('fill', '#000')) or ''}"
        anchor = _ANCHORS[look.get("text-anchor", "start")]
        return [rf"\pgftext[{anchor},at={at}]{{\scalebox{{{size:.3f}}}{{{font}{label}}}}}"]

    def _painted(self, outline: str, look: Attributes) -> list[str]:
        parts = []
        if outline and (fill := _colour(look.get("fill", "#000"))):
            parts.append(rf"{{{fill}{outline}\pgfusepath{{fill}}}}")
        if outline and (stroke := _colour(look.get("stroke", "none"))):
            dashes = "".join(map(self.length, _numbers(look.get("stroke-dasharray", ""))))
            thickness = self.length(float(look.get("stroke-width", 1)))
            pen = rf"\pgfsetlinewidth{thickness}\pgfsetdash{{{dashes}}}{{0pt}}"
            parts.append(rf"{{{stroke}{pen}{outline}\pgfusepath{{stroke}}}}")
        return parts

    def _outline(self, tag: str, look: Attributes) -> str:
        def get(*names: str) -> list[float]:
            return [float(look.get(name, 0)) for name in names]

        match tag:
            case "rect" if min(get("width", "height")) > 0:
                radius = min(*get("rx"), min(get("width", "height")) / 2)
                corners = rf"\pgfsetcornersarced{self.point(radius, -radius)}" if radius > 2 else ""
                size = self.point(*get("width", "height"))
                return rf"{corners}\pgfpathrectangle{self.point(*get('x', 'y'))}{size}"
            case "circle" | "ellipse":
                across, down = get("r", "r") if tag == "circle" else get("rx", "ry")
                axes = self.point(across, 0) + self.point(0, down)
                return rf"\pgfpathellipse{self.point(*get('cx', 'cy'))}{axes}"
            case "line":
                return self._path("M{} {} {} {}".format(*get("x1", "y1", "x2", "y2")))
            case "polyline":
                return self._path(f"M{look['points']}")
            case "polygon":
                return self._path(f"M{look['points']}Z")
            case "path":
                return self._path(look["d"])
        return ""

    def _path(self, path: str) -> str:
        steps, x, y = [], 0.0, 0.0
        for letter, arguments in re.findall("([MLHVCZ])([^MLHVCZ]*)", path, re.IGNORECASE):
            command, numbers = letter.upper(), _numbers(arguments)
            if command == "Z":
                steps.append(r"\pgfpathclose")
            size = {"H": 1, "V": 1, "C": 6}.get(command, 2)
            for start in range(0, len(numbers), size):
                taken = numbers[start : start + size]
                x0, y0 = (x, y) if letter.islower() else (0.0, 0.0)
                if size == 1:
                    points = [(x0 + taken[0], y) if command == "H" else (x, y0 + taken[0])]
                else:
                    points = [(x0 + a, y0 + b) for a, b in zip(taken[::2], taken[1::2], strict=True)]
                x, y = points[-1]
                verb = "move" if command == "M" and start == 0 else {"C": "curve"}.get(command, "line")
                steps.append(rf"\pgfpath{verb}to" + "".join(self.point(*point) for point in points) + "%\n")
        return "".join(steps)
