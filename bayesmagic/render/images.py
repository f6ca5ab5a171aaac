"""A drawing as the bytes of a figure's file."""

from __future__ import annotations

from xml.etree.ElementTree import fromstring

from bayesmagic.errors import FormatError, LimitError

FIGURE_ENDINGS = (".svg", ".pdf", ".png")

_SCALE = 3  # a PNG's pixels to one of the drawing's, which is sharp in print
_MOST_PIXELS = 50_000_000


def figure_bytes(svg: str, ending: str) -> bytes:
    if ending == ".svg":
        return svg.encode()
    try:
        import vl_convert
    except ImportError:
        raise FormatError(
            f"a {ending} figure needs the package vl-convert-python",
            hint="run `%pip install vl-convert-python`, or save it as .svg",
        ) from None
    if ending == ".pdf":
        return bytes(vl_convert.svg_to_pdf(svg))
    size = fromstring(svg).attrib
    scale = min(_SCALE, (_MOST_PIXELS / (float(size["width"]) * float(size["height"]))) ** 0.5)
    if scale < 1:
        raise LimitError(
            f"this graph is past the limit of {_MOST_PIXELS:,} pixels", hint="save it as .pdf or .svg"
        )
    return bytes(vl_convert.svg_to_png(svg, scale=scale))
