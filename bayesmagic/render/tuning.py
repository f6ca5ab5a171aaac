"""What `tune` chose: the lines of evidence, and their weights."""

from __future__ import annotations

from bayesmagic.common.numbers import short
from bayesmagic.common.wording import counted
from bayesmagic.model.tuning import FeatureLine, PairLine, TextLine, TunedClassifier, Tuning
from bayesmagic.render.document import Block, Grid, Note, strong
from bayesmagic.render.labels import names_of

_MOST_LINES = 40


def tuning_blocks(network: TunedClassifier) -> list[Block]:
    tuning = network.tuning
    if not tuning.lines:
        return [Note("Tuning found no feature that helps on left-out rows, so every answer is the prior.")]
    rows = [
        [
            " with ".join(network.names[v] for v in line.variables),
            _read_as(line, tuning),
            short(line.weight, 2),
        ]
        for line in tuning.lines[:_MOST_LINES]
    ]
    header, title = ["line", "read as", "weight"], strong("Lines of evidence")
    blocks: list[Block] = [Grid(header, rows, title=title, total=len(tuning.lines), most=_MOST_LINES)]
    if idle := sorted(set(range(len(network.variables))) - tuning.variables - {network.target}):
        blocks.append(Note(f"Of no use on left-out rows: {names_of(network, idle)}."))
    if network.learned and tuning.rows < network.learned.report.rows - network.learned.report.weightless:
        blocks.append(Note(f"The lines come from a sample of {counted(tuning.rows, 'row')}."))
    return blocks


def _read_as(line: FeatureLine | PairLine | TextLine, tuning: Tuning) -> str:
    if isinstance(line, TextLine):
        return counted(len(line.vocabulary), "word")
    if isinstance(line, PairLine):
        return f"{line.logs.shape[1]} × {line.logs.shape[2]} groups"
    return counted(line.logs.shape[1], "step" if line.variable in tuning.edges else "state")
