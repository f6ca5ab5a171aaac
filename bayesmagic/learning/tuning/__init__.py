"""`tune`: weighted lines of evidence for a classifier, from its training rows alone.

Read `lines.py` first. It is imported only when a model is tuned, since it loads scipy's optimisers.
"""

from __future__ import annotations

from bayesmagic.common.names import name_text
from bayesmagic.errors import ModelError
from bayesmagic.learning.spec import place
from bayesmagic.model.provenance import LearningSpec

_WITHOUT = "remove one of the two; to compare, use two cells"


def check_tunable(spec: LearningSpec) -> None:
    """Refuse what a tuned model's answers would pass over."""
    span = place(spec, "tune")
    if spec.shape != "classifier":
        message = f"`tune` is for a classifier, and this is a {spec.shape}"
        raise ModelError(message, span, "start the cell with %%naivebayes")
    if spec.hidden:
        raise ModelError(
            f"`tune` learns from what the rows show, and {spec.hidden[0]} is hidden", span, _WITHOUT
        )
    for name in spec.written:
        if name != spec.target:
            raise ModelError(
                f"a tuned model weighs its features by the rows alone, and {name_text(name)} is written",
                place(spec, "written", name) or place(spec, "tune"),
                "write it in a model without `tune`; the class's own table may be written",
            )
    if spec.search or any(parent != spec.target for parent, _ in spec.arcs):
        message = "`tune` chooses its own pairs of features, so it takes no arcs and no `learn`"
        raise ModelError(message, span, _WITHOUT)
