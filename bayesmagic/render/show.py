"""The static views that `show` asks for."""

from __future__ import annotations

from bayesmagic.common.wording import listing
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.questions.beliefs import Graph
from bayesmagic.questions.rows import JointRows
from bayesmagic.questions.show import One, Reading, Shown, Tables
from bayesmagic.render import probability
from bayesmagic.render.beliefs import graph_blocks
from bayesmagic.render.document import Block, Heading, Line, Note, Page, Picture, muted
from bayesmagic.render.graph import MOST_WHOLE, graph_svg
from bayesmagic.render.leaves import density_blocks, words_blocks
from bayesmagic.render.model import learning_blocks
from bayesmagic.render.report import reading_blocks
from bayesmagic.render.rows import rows_blocks
from bayesmagic.render.tables import table_grid, tables_blocks

_MOST_TABLES = 60
_MOST_ROWS = 200  # of a table that was asked for by name


def page(answer: Shown) -> Page:
    match answer:
        case Graph():
            return Page(graph_blocks(answer, offer_whole=True))
        case Tables(network):
            return Page(tables_blocks(network, _MOST_TABLES))
        case JointRows():
            return Page(rows_blocks(answer))
        case Reading(model, report):
            return Page([*reading_blocks(report), *learning_blocks(model)])
        case One():
            return Page(_one(answer))
    return probability.page(answer)


def _one(answer: One) -> list[Block]:
    network, v = answer.network, answer.variable
    blocks = list(probability.page(answer.posterior).blocks) if answer.posterior else []
    table = None if network.bare else network.cpds[v]
    if isinstance(table, BagOfWordsCPD):
        return words_blocks(network, v, table)
    if table is not None:
        blocks.append(table_grid(network, v, _MOST_ROWS))
    if isinstance(table, GaussianCPD):
        return blocks if answer.posterior else blocks + density_blocks(network, v, table)
    return blocks + _blanket(answer)


def _blanket(answer: One) -> list[Block]:
    network, v = answer.network, answer.variable
    name = network.names[v]
    kin = {
        "parents": network.parents[v],
        "children": network.children[v],
        "its children's other parents": answer.spouses,
    }
    members = [v, *(other for group in kin.values() for other in group)]
    if len(members) == 1:
        return [Note(f"{name} has no arcs, so it is independent of everything else.")]
    if len(members) == 2:  # as for a classifier's feature; there is nothing to draw
        other = network.names[members[1]]
        return [Note(f"The Markov blanket of {name} is {other}: given that, nothing else bears on {name}.")]
    only = sorted(members[:MOST_WHOLE])
    return [
        Heading(f"The Markov blanket of {name}"),
        *(
            Line([muted(f"{label}: "), listing([network.names[other] for other in group], 30)])
            for label, group in kin.items()
            if group
        ),
        Picture(lambda: graph_svg(network, path=[v], only=only), f"{name} and its Markov blanket, drawn"),
        *[Note(f"Only {len(only)} of these {len(members):,} variables are drawn.")]
        * (len(only) < len(members)),
        Note(f"Given these, {name} is independent of every other variable."),
    ]
