"""What every drawing shares: its colours, and text that is measured, shortened and escaped."""

from __future__ import annotations

import re
from html import escape

from bayesmagic.common.wording import width

INK, MUTED, BORDER, BLUE = "#1f2328", "#5f6b7a", "#c6ccd4", "#3470c4"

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


def xml_text(text: str) -> str:
    return escape(_UNWRITABLE.sub(" ", text))
