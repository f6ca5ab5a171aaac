"""One of our SVG drawings as a LaTeX `picture`, which needs no file beside it and no converter.

Its shapes are PDF's own drawing operators, since Quarto's template loads no drawing package, and LaTeX sets
its labels. It reads rect, circle, line, polyline, polygon, text, and paths of M, L, H, V, C and Z, within
groups that translate or rotate. Colours are `#rgb` or `#rrggbb` attributes. A point is a complex number.
"""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, fromstring

from bayesmagic.render.document import Text, strong

Attributes: TypeAlias = Mapping[str, str]
Step: TypeAlias = tuple[str, list[complex]]  # a PDF operator, m, l, c or h, and its points

_POINTS = 0.65  # to a pixel: labels are small print, and two plots fit across a page
_LARGEST = 4000  # points; TeX cannot hold a length of much over 16,000
_INHERITED = ("fill", "stroke", "stroke-width", "stroke-dasharray", "font-size", "font-weight", "text-anchor")
_ANCHORS = {"start": "l", "middle": "c", "end": "r"}
_NUMBER = re.compile(r"-?[0-9.]+(?:e[-+]?[0-9]+)?")
_QUARTER_CIRCLE = 0.5523  # how far towards the corner a Bézier curve's handles reach
# LuaTeX, pdfTeX and XeTeX each have a command of their own.
_DRAW = (
    r"\def\draw#1{\ifdefined\pdfextension\pdfextension literal{#1}\else"
    r"\ifdefined\pdfliteral\pdfliteral{#1}\else\special{pdf:content #1}\fi\fi}"
)


class _Frame(NamedTuple):
    """A point z of an element lies at `origin + turn * z` in the drawing."""

    origin: complex = 0
    turn: complex = 1

    def place(self, point: complex) -> complex:
        return self.origin + self.turn * point

    def within(self, transform: str) -> _Frame:
        frame = self
        for name, arguments in re.findall(r"(translate|rotate)\(([^)]*)\)", transform):
            numbers = _numbers(arguments)
            if name == "rotate":
                frame = frame._replace(turn=frame.turn * cmath.rect(1, math.radians(numbers[0])))
            else:
                frame = frame._replace(origin=frame.place(complex(*numbers)))
        return frame


@lru_cache(maxsize=4)  # an output has it in its LaTeX, and again in its Markdown
def latex_picture(svg: str, write: Callable[[Text], str]) -> str:
    """`write` turns a label into LaTeX. Labels lie above all shapes."""
    root = fromstring(svg)
    width, height = float(root.attrib["width"]), float(root.attrib["height"])
    scale = min(_POINTS, _LARGEST / max(width, height))
    shapes: list[str] = []
    labels: list[str] = []
    for tag, text, look, frame in _elements(root, {}, _Frame()):
        if tag != "text":
            shapes += _painted(_outline(tag, look), look, frame)
        elif text.strip():
            label = write(strong(text) if look.get("font-weight") == "bold" else text)
            labels.append(_label(label, look, frame, scale))
    return "\n".join(
        [
            rf"{{\setlength{{\unitlength}}{{{scale:.4f}bp}}\sffamily\fontsize{{10}}{{10}}\selectfont%",
            rf"{_DRAW}\begin{{picture}}({width:g},{height:g})(0,-{height:g})",
            rf"\put(0,0){{\draw{{q {scale:.4f} 0 0 -{scale:.4f} 0 0 cm",  # in SVG, y goes down
            *shapes,
            "Q}}",
            *labels,
            r"\end{picture}}",
        ]
    )


def _elements(
    parent: Element, outer: Attributes, frame: _Frame
) -> Iterator[tuple[str, str, Attributes, _Frame]]:
    """Each shape or label that shows: its tag, its text, its own and inherited attributes, and its frame."""
    inherited = {name: value for name, value in {**outer, **parent.attrib}.items() if name in _INHERITED}
    for element in parent:
        tag, look = element.tag.rpartition("}")[2], {**inherited, **element.attrib}
        if look.get("visibility") == "hidden" or look.get("width") == "100%":  # the latter is the paper
            continue
        own = frame.within(look["transform"]) if "transform" in look else frame
        if tag == "g":
            yield from _elements(element, inherited, own)
        else:
            yield tag, "".join(element.itertext()), look, own


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def _point(look: Attributes, x: str, y: str) -> complex:
    return complex(float(look.get(x, 0)), float(look.get(y, 0)))


def _rgb(paint: str) -> list[str]:
    """Three shares; or none, if nothing is painted."""
    if not paint.startswith("#"):
        return []
    digits = paint[1:] if len(paint) == 7 else re.sub(".", r"\g<0>\g<0>", paint[1:])
    return [f"{level / 255:.2g}" for level in bytes.fromhex(digits)]


def _label(label: str, look: Attributes, frame: _Frame, scale: float) -> str:
    """It is scaled, since LaTeX's own fonts come in a few sizes only."""
    size = float(look.get("font-size", 12)) * scale / 10
    colour = ",".join(_rgb(look.get("fill", "#000")) or "000")
    anchor = _ANCHORS[look.get("text-anchor", "start")]
    box = rf"\makebox[0pt][{anchor}]{{\scalebox{{{size:.2f}}}{{\color[rgb]{{{colour}}}{label}}}}}"
    if angle := round(math.degrees(cmath.phase(frame.turn))):
        box = rf"\rotatebox{{{-angle}}}{{\smash{{{box}}}}}"
    at = frame.place(_point(look, "x", "y"))
    return rf"\put({at.real:.1f},{-at.imag:.1f}){{{box}}}"


def _painted(steps: list[Step], look: Attributes, frame: _Frame) -> list[str]:
    fill, stroke = _rgb(look.get("fill", "#000")), _rgb(look.get("stroke", "none"))
    if not steps or not (fill or stroke):
        return []
    words = [*fill, "rg"] if fill else []
    if stroke:
        dashes = " ".join(_NUMBER.findall(look.get("stroke-dasharray", "")))
        cap = "1 J" if look.get("stroke-linecap") == "round" else "0 J"
        words += [*stroke, "RG", look.get("stroke-width", "1"), "w", f"[{dashes}] 0 d", cap]
    for operator, points in steps:
        words += [f"{at.real:.1f} {at.imag:.1f}".replace(".0", "") for at in map(frame.place, points)]
        words.append(operator)
    paint = "B" if fill else "S"
    return [" ".join([*words, paint if stroke else "f"])]


def _outline(tag: str, look: Attributes) -> list[Step]:
    match tag:
        case "rect":
            return _rectangle(
                _point(look, "x", "y"), _point(look, "width", "height"), float(look.get("rx", 0))
            )
        case "circle":
            corner = _point(look, "r", "r")
            return _rectangle(_point(look, "cx", "cy") - corner, 2 * corner, corner.real)
        case "line":
            return [("m", [_point(look, "x1", "y1")]), ("l", [_point(look, "x2", "y2")])]
        case "polyline":
            return _path(f"M{look['points']}")
        case "polygon":
            return _path(f"M{look['points']}Z")
        case "path":
            return _path(look["d"])
    return []


def _rectangle(start: complex, size: complex, radius: float) -> list[Step]:
    """Clockwise from the top left. Corners that are too small to see are left square."""
    radius = min(radius, size.real / 2, size.imag / 2)
    if min(size.real, size.imag) <= 0:
        return []
    corners = [start, start + size.real, start + size, start + 1j * size.imag]
    steps: list[Step] = []
    for corner, heading in zip(corners, (-1j, 1, 1j, -1), strict=True):
        operator = "l" if steps else "m"
        if radius <= 2:
            steps.append((operator, [corner]))
            continue
        before, after = corner - radius * heading, corner + radius * heading * 1j
        handles = [end + _QUARTER_CIRCLE * (corner - end) for end in (before, after)]
        steps += [(operator, [before]), ("c", [*handles, after])]
    return [*steps, ("h", [])]


def _path(path: str) -> list[Step]:
    steps: list[Step] = []
    at = 0j
    for letter, arguments in re.findall("([MLHVCZ])([^MLHVCZ]*)", path, re.IGNORECASE):
        command, numbers = letter.upper(), _numbers(arguments)
        if command == "Z":
            steps.append(("h", []))
        size = {"H": 1, "V": 1, "C": 6}.get(command, 2)
        for first in range(0, len(numbers), size):
            taken, origin = numbers[first : first + size], at if letter.islower() else 0j
            if command == "H":
                points = [complex(origin.real + taken[0], at.imag)]
            elif command == "V":
                points = [complex(at.real, origin.imag + taken[0])]
            else:
                points = [origin + complex(x, y) for x, y in zip(taken[::2], taken[1::2], strict=True)]
            operator = "c" if command == "C" else "l"
            steps.append(("m" if command == "M" and first == 0 else operator, points))
            at = points[-1]
    return steps
