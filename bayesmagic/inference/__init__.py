"""Inference, on integers and arrays. The rest of the package imports only from here."""

from bayesmagic.inference.answers import Draws, Gradients, Posteriors
from bayesmagic.inference.batch.expectation import Expectation, ExpectationStep
from bayesmagic.inference.causal.formula import Conditional, Formula, Normalised, Summed
from bayesmagic.inference.causal.identification import formula_from_arcs
from bayesmagic.inference.chain.findings import Column, Findings, Run, SoftFinding, StepTable, gap_of
from bayesmagic.inference.chain.queries import MarkovChain
from bayesmagic.inference.chain.states import StateSpace, state_count
from bayesmagic.inference.chain.trellis import Layout, Trellis
from bayesmagic.inference.decisions.induction import Strategy
from bayesmagic.inference.decisions.problem import DecisionProblem
from bayesmagic.inference.dirichlet import SMOOTH_HINT, Conditioned, dirichlet_draws
from bayesmagic.inference.engine import Engine
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.facts import Bounds, FactInference, no_one_joint
from bayesmagic.inference.gibbs import Gibbs, GibbsBlock
from bayesmagic.inference.importance import Proposal
from bayesmagic.inference.junction_tree.cliques import clique_tree, top_down
from bayesmagic.inference.methods import Method
from bayesmagic.inference.ordering import elimination_order, least_fill
from bayesmagic.inference.residues import PRIME
from bayesmagic.inference.tuned import (
    is_tuned,
    is_tuned_class,
    refuse_tuned,
    tuned_findings,
    tuned_posteriors,
)
from bayesmagic.inference.whole_cases import WholeCases

__all__ = [
    "PRIME",
    "SMOOTH_HINT",
    "Bounds",
    "Column",
    "Conditional",
    "Conditioned",
    "DecisionProblem",
    "Draws",
    "Engine",
    "Expectation",
    "ExpectationStep",
    "FactInference",
    "Findings",
    "Formula",
    "Gibbs",
    "GibbsBlock",
    "Gradients",
    "Layout",
    "LogFactor",
    "MarkovChain",
    "Method",
    "Normalised",
    "Posteriors",
    "Proposal",
    "Run",
    "SoftFinding",
    "StateSpace",
    "StepTable",
    "Strategy",
    "Summed",
    "Trellis",
    "WholeCases",
    "clique_tree",
    "dirichlet_draws",
    "elimination_order",
    "formula_from_arcs",
    "gap_of",
    "is_tuned",
    "is_tuned_class",
    "least_fill",
    "no_one_joint",
    "refuse_tuned",
    "state_count",
    "top_down",
    "tuned_findings",
    "tuned_posteriors",
]
