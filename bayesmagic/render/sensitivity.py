"""`sensitivity`: a tornado chart."""

from __future__ import annotations

from bayesmagic.common.numbers import number, short, signed
from bayesmagic.common.wording import counted
from bayesmagic.questions.sensitivity import STEP, Slopes, Swing
from bayesmagic.render.document import Bar, Block, Cell, Grid, Line, Note, Page, abridged, muted, strong


def page(answer: Slopes) -> Page:
    now = answer.probability
    headline = Line([f"{abridged(answer.question)} = ", strong(number(now))])
    if not answer.swings:
        return Page([headline, Line("No small change to any one table entry moves this answer.")])
    reach = max(abs(end - now) for swing in answer.swings for end in swing.answers) or 1

    def row(swing: Swing) -> list[Cell]:
        low, high = (0.5 + (end - now) / reach / 2 for end in sorted(swing.answers))
        return [
            swing.entry.text,
            " to ".join(map(short, swing.values)),
            " to ".join(map(number, swing.answers)),
            Bar(high, tick=0.5, start=low, tone="plain" if swing.slope > 0 else "against"),
            muted(signed(swing.slope, 3)),
        ]

    header = ["if this entry", "goes from", "the answer goes", "", "slope"]
    blocks: list[Block] = [
        headline,
        Grid(header, [row(swing) for swing in answer.swings]),
        Note(
            f"Each entry moves {STEP} down and up, and the rest of its row keeps its proportions. "
            "The answer rises with a blue entry (slope +) and falls with a purple one (slope −)."
        ),
    ]
    if rest := answer.moving - len(answer.swings):
        more = counted(rest, "more entry moves", "more entries move")
        blocks.append(Note(f"{more} it less; .to_pandas() on the answer has every slope."))
    return Page(blocks)
