"""The tick for an `expect` that holds."""

from __future__ import annotations

from bayesmagic.common.numbers import short
from bayesmagic.questions.expect import Held
from bayesmagic.render.document import Line, Page, Styled, Text, muted, strong


def page(answer: Held) -> Page:
    found = "" if answer.number is None else short(answer.number, 6)
    unpadded = answer.expected.rstrip("0").rstrip(".") if "." in answer.expected else answer.expected
    aside = muted(f"  ({found})" if found not in ("", answer.expected, unpadded) else "")
    line: Text = [Styled("✓", "good"), f" {answer.question} is ", strong(answer.expected), aside]
    return Page([Line(line)], framed=False)
