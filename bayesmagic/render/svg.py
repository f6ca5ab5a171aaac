"""What every drawing shares: its colours, and text that is measured, shortened and escaped."""

from __future__ import annotations

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from itertools import takewhile

from bayesmagic.common.wording import width

INK, MUTED, BORDER, BLUE = "#1f2328", "#5f6b7a", "#c6ccd4", "#3470c4"
GREY = "#8a94a3"  # of an arc
BAR_COLOURS = {"plain": "#3572c6", "against": "#8a5fb0"}

_MOST_MEASURED = 200  # characters; a longer text fits nowhere
_MOST_KEPT = 60  # characters of a shortened text
_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # XML has no way to hold most of these

# Widths in em of Arial and fonts like it, rounded up. Measuring real text would need a font library.
_EMS = {
    character: em
    for characters, em in [
        ("ijl'|", 0.23),
        ("ftI.,:;!/\\[] ", 0.28),
        ("r()-`", 0.34),
        ("cksvxyzJ", 0.5),
        ("ABEKPSVXY&", 0.67),
        ("FTZ<>=+~", 0.61),
        ("CDHNRUw", 0.73),
        ("GOQ", 0.78),
        ("Mm%", 0.86),
        ("W@…", 1.0),
    ]
    for character in characters
}


def text_width(text: str) -> float:
    """An estimate in pixels, at a font size of 12."""
    return 12 * sum(map(_em_width, text[:_MOST_MEASURED]))


def _em_width(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    return 0.56 if character.isascii() else min(0.7 * width(character), 1.2)


def elided(text: str, room: float) -> str:
    """The text, cut to fit `room` pixels. The cut is in the middle, since related names differ at an end."""
    if text_width(text) <= room:
        return text

    def cut(keep: int) -> str:
        return text[: (keep + 1) // 2] + "…" + text[-(keep // 2) :]

    keep = min(len(text), _MOST_KEPT)
    while keep > 2 and text_width(cut(keep)) > room:
        keep -= 1
    return cut(keep)


def elided_apart(texts: Sequence[str], room: float) -> list[str]:
    """Each text cut to fit, and no two alike: those that would be lose the start and end that they share."""
    labels = [elided(text, room) for text in texts]
    for group in _alike(labels, texts):
        cores = _without_shared_ends([texts[i] for i in group])
        for i, core in zip(group, cores, strict=True):
            labels[i] = elided(core, room)
    for group in _alike(labels, texts):  # they differ in several places, or only in their spaces
        for i in group:
            number = f" ({i + 1})"
            labels[i] = elided(labels[i], room - text_width(number)) + number
    return labels


def _alike(labels: Sequence[str], texts: Sequence[str]) -> list[list[int]]:
    """The positions of each label that stands for more than one text."""
    groups = defaultdict(list)
    for i, label in enumerate(labels):
        groups[label].append(i)
    return [group for group in groups.values() if len({texts[i] for i in group}) > 1]


def _without_shared_ends(texts: Sequence[str]) -> list[str]:
    """`…mild…` and `…severe…`. Cuts fall between words where they can."""
    start = _shared_start(texts)
    end = _shared_start([text[start:][::-1] for text in texts])
    before, after = "…" if start else "", "…" if end else ""
    return [before + text[start : len(text) - end] + after for text in texts]


def _shared_start(texts: Sequence[str]) -> int:
    """How many characters they start with alike, less the last few letters of the word in which they part."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    shared = "".join(column[0] for column in columns)
    return len(re.sub(r"[^\W_]{1,6}\Z", "", shared))


def svg_start(width: float, height: float) -> list[str]:
    """The opening tag of a drawing, and its white background."""
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" fill="{INK}" font-size="12"'
        ' font-family="Arial, Helvetica, Liberation Sans, sans-serif">',
        f'<rect class="bm-w-paper" width="{width}" height="{height}" rx="6" fill="#fff"/>',
    ]


def data_uri(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def xml_text(text: str) -> str:
    return escape(_UNWRITABLE.sub(" ", text))
