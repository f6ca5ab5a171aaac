"""`P(Calls | …)`: the whole distribution of a Poisson variable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.questions.shared.moments import leaf_distribution, moments_from, parents_posterior
from bayesmagic.questions.shared.query import Given, each_case
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.distributions import cases_grid, probability_cells, probability_header
from bayesmagic.render.document import MOST_ROWS, Block, Grid, Heading, Note
from bayesmagic.render.labels import states_text
from bayesmagic.render.math import Prob
from bayesmagic.render.numeric import mass_blocks, mean_line
from bayesmagic.render.page import Page

if TYPE_CHECKING:
    import pandas as pd

_LEAST_LISTED, _LEAST_KEPT = 5e-4, 1e-16


@dataclass(frozen=True, eq=False)
class CountMixture(Result):
    """P(k | e) = Σᵤ P(u | e) Poisson(k; λᵤ), over the parents' states u. Each case holds k and P(k | e)."""

    network: BayesianNetwork
    v: int
    given: Given
    cases: dict[tuple[int, ...], tuple[Floats, Floats] | None]

    def frame(self) -> pd.DataFrame:
        """Without the counts whose probability is below 1e-16."""
        import pandas as pd

        network, each = self.network, self.given.each
        columns = {}
        for case, mass in self.cases.items():
            if mass is not None:
                counts, chances = (array[mass[1] >= _LEAST_KEPT] for array in mass)
                index = pd.Index(counts.astype(int), name=network.names[self.v])
                columns[states_text(network, each, case) or "probability"] = pd.Series(chances, index)
        return pd.DataFrame(columns).fillna(0)

    def page(self) -> Page:
        network, each, name = self.network, self.given.each, self.network.names[self.v]
        question = Prob(name_text(name), self.given.text(network))
        masses = [(states_text(network, each, case), *mass) for case, mass in self.cases.items() if mass]
        numbers = (
            [cases_grid(network, each, self.cases, ["mean", "sd"], _mean_and_sd)]
            if each
            else self._table(*masses[0][1:])
        )
        return Page([Heading(question), *numbers, *mass_blocks(masses, question.text, name)])

    def _table(self, counts: Floats, chances: Floats) -> list[Block]:
        likeliest = np.argsort(-chances, kind="stable")[:MOST_ROWS]
        listed = np.sort(likeliest[chances[likeliest] >= _LEAST_LISTED * chances.max()])
        rows = [[f"{counts[i]:.0f}", *probability_cells(chances[i], None)] for i in listed.tolist()]
        blocks: list[Block] = [Grid([self.network.names[self.v], *probability_header(False)], rows)]
        if rest := float(np.delete(chances, listed).sum()):
            blocks.append(Note(f"All other counts together: {number(rest)}."))
        return [*blocks, mean_line(*moments_from(counts, chances))]


def _mean_and_sd(mass: tuple[Floats, Floats]) -> list[str]:
    mean, variance = moments_from(*mass)
    return [number(mean), number(variance**0.5)]


def count_mixture(engine: Engine, network: BayesianNetwork, v: int, given: Given) -> CountMixture:
    assert isinstance(network.cpds[v], PoissonCPD)

    def under(evidence: Evidence) -> tuple[Floats, Floats]:
        values, weights = leaf_distribution(network, v, evidence)
        joint = parents_posterior(engine, network, v, evidence)[..., None] * weights
        counts, places = np.unique(np.broadcast_to(values, joint.shape), return_inverse=True)
        return counts, np.bincount(places.ravel(), joint.ravel()).astype(float)

    return CountMixture(network, v, given, each_case(engine, given, under))
