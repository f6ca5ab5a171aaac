"""One view for each kind of CPD. No page or question asks a CPD what kind it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from bayesmagic.common.wording import listing
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.canonical import LogicalCPD, NoisyMaxCPD
from bayesmagic.model.cpd.computed import ComputedCPD
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.poisson import PoissonCPD
from bayesmagic.model.cpd.rates import AtRateCPD, BetaCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.cpd.text import BagOfWordsCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.cpds.base import CPDView
from bayesmagic.render.cpds.canonical import LogicalView, NoisyMaxView
from bayesmagic.render.cpds.computed import ComputedView
from bayesmagic.render.cpds.decision import DecisionView
from bayesmagic.render.cpds.discrete import DiscreteView
from bayesmagic.render.cpds.gaussian import GaussianView
from bayesmagic.render.cpds.poisson import PoissonView
from bayesmagic.render.cpds.rates import AtRateView, BetaView
from bayesmagic.render.cpds.tabular import TabularView
from bayesmagic.render.cpds.text import BagOfWordsView
from bayesmagic.render.document import MOST_ROWS, Beside, Block, Note, typed
from bayesmagic.render.utilities import utility_grids

VIEWS: Mapping[type[CPD], Callable[[BayesianNetwork, int], CPDView]] = {
    TabularCPD: TabularView,
    NoisyMaxCPD: NoisyMaxView,
    LogicalCPD: LogicalView,
    ComputedCPD: ComputedView,
    PoissonCPD: PoissonView,
    DecisionCPD: DecisionView,
    BetaCPD: BetaView,
    AtRateCPD: AtRateView,
    GaussianCPD: GaussianView,
    BagOfWordsCPD: BagOfWordsView,
}


def view_of(network: BayesianNetwork, variable: int) -> CPDView:
    network.require_tables()
    return VIEWS[type(network.cpds[variable])](network, variable)


def tables_blocks(network: BayesianNetwork, most_tables: int, most_rows: int = MOST_ROWS) -> list[Block]:
    """The first few tables side by side, the class first."""
    order = sorted(range(len(network.variables)), key=lambda v: v != network.target)
    grids = [view_of(network, v).grid(most_rows) for v in order[:most_tables]]
    blocks: list[Block] = [Beside([*grids, *utility_grids(network, most_rows)[:most_tables]])]
    if rest := [network.names[v] for v in order[most_tables:]]:
        blocks.append(
            Note([f"… and the tables of {listing(rest, 6)}: ", typed("show NAME"), " shows any one."])
        )
    return blocks


def discrete_view_of(network: BayesianNetwork, variable: int) -> DiscreteView:
    """For a variable with states."""
    network.table(variable)  # for its mistake, if the variable is drawn at a rate
    view = view_of(network, variable)
    assert isinstance(view, DiscreteView)
    return view


def gaussian_view_of(network: BayesianNetwork, variable: int) -> GaussianView | None:
    """For the questions that only a normal distribution can answer, such as its mean and its tails."""
    view = view_of(network, variable)
    return view if isinstance(view, GaussianView) else None
