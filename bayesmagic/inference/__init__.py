"""Inference, on integers and arrays. The rest of the package imports only from here."""

from bayesmagic.inference.answers import Draws, Gradients, Posteriors
from bayesmagic.inference.batch.expectation import Expectation, ExpectationStep
from bayesmagic.inference.causal.formula import Conditional, Formula, Normalised, Summed
from bayesmagic.inference.engine import Engine
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.importance import Proposal
from bayesmagic.inference.methods import Method
from bayesmagic.inference.ordering import elimination_order
from bayesmagic.inference.residues import PRIME

__all__ = [
    "PRIME",
    "Conditional",
    "Draws",
    "Engine",
    "Expectation",
    "ExpectationStep",
    "Formula",
    "Gradients",
    "LogFactor",
    "Method",
    "Normalised",
    "Posteriors",
    "Proposal",
    "Summed",
    "elimination_order",
]
