"""`approximate`: each estimate beside its standard error."""

from __future__ import annotations

from itertools import islice

from bayesmagic.common.numbers import number, short
from bayesmagic.common.wording import listing
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.approximate import Approximation
from bayesmagic.render.document import (
    MOST_ROWS,
    Bar,
    Block,
    Grid,
    Line,
    Note,
    Page,
    Row,
    abridged,
    muted,
    strong,
)
from bayesmagic.render.tables import states_text


def page(answer: Approximation) -> Page:
    asked, model = answer.query, answer.query.model
    axes, entries = (*asked.given.each, *asked.targets), answer.entries()
    keys = list(islice(((case, entry) for case in answer.rows for entry in entries), MOST_ROWS))

    def row(case: tuple[int, ...], entry: tuple[int, ...]) -> Row:
        value, error = float(answer.rows[case].values[entry]), answer.rows[case].errors[entry]
        states = [model.variables[v].states[s] for v, s in zip(axes, (*case, *entry), strict=False)]
        marked = len(asked.targets) > 1 and entry == answer.marked
        return Row([*states, number(value), muted(f"± {number(error, 2)}"), Bar(value)], marked=marked)

    blocks: list[Block]
    if axes:
        header = [*(model.names[v] for v in axes), "estimate", "standard error", ""]
        total = len(answer.rows) * len(entries)
        blocks = [
            Grid(
                header,
                [row(*key) for key in keys],
                title=[strong(abridged(asked.text)), ", estimated"],
                total=total,
            )
        ]
    else:
        value, error = answer.rows[()].values[1], answer.rows[()].errors[1]
        spread = muted(f" ± {number(error, 2)} (standard error)")
        blocks = [Line([f"{abridged(asked.text)} ≈ ", strong(number(value)), spread])]

    effective = min(estimate.effective for estimate in answer.rows.values())
    several = len(answer.rows) > 1
    method = (
        "by likelihood weighting" if isinstance(model, BayesianNetwork) else "from the joint distribution"
    )
    blocks.append(
        Note(
            f"{answer.samples:,} samples{' a row' * several} {method} · "
            f"effective sample size {'at least ' * several}{round(effective):,} · seed {answer.seed}"
        )
    )
    if answer.unsampled:
        left = listing([f"({states_text(model, asked.given.each, case)})" for case in answer.unsampled], 6)
        blocks.append(Note(f"Left out, as impossible or too rare to sample: {left}."))
    if any(answer.rows[case].values[entry] in (0, 1) for case, entry in keys):
        # The rule of three: what is never seen in n trials has a chance below 3/n, at 95% confidence.
        blocks.append(
            Note(f"A 0 or a 1 means that all samples agreed: it may be off by {short(3 / effective, 1)}.")
        )
    return Page(blocks)
