"""Inference, on integers and arrays. The rest of the package imports only from here."""

from bayesmagic.inference.batch.expectation import Expectation, ExpectationStep
from bayesmagic.inference.engine import Draws, Engine, Gradients, Posteriors
from bayesmagic.inference.evidence import LogFactor
from bayesmagic.inference.methods import Method
from bayesmagic.inference.ordering import elimination_order

__all__ = [
    "Draws",
    "Engine",
    "Expectation",
    "ExpectationStep",
    "Gradients",
    "LogFactor",
    "Method",
    "Posteriors",
    "elimination_order",
]
