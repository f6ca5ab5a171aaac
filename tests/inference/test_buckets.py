"""Buckets past the limits of one `einsum`."""

import numpy as np
import pytest

import bayesmagic as bm
from bayesmagic.inference import Engine


def test_a_chain_longer_than_einsums_alphabet():
    steps = "".join(f"P(X{i} | X{i - 1}) = 0.9\nP(X{i} | not X{i - 1}) = 0.2\n" for i in range(1, 200))
    model = bm.bayesnet(f"P(X0) = 0.5\n{steps}")
    expected = np.linalg.matrix_power([[0.9, 0.1], [0.2, 0.8]], 3)[0]
    assert np.asarray(model.marginals({"X150": "yes"})["X153"]) == pytest.approx(expected)
    assert model.ask("map | X0")["X199"] == "yes"


def test_a_bucket_with_more_factors_than_einsum_takes():
    children = "".join(f"P(F{i} | C) = 0.9\nP(F{i} | not C) = 0.2\n" for i in range(100))
    marginals = Engine(bm.bayesnet(f"P(C) = 0.5\n{children}").core).marginals()
    assert marginals[100] == pytest.approx([0.55, 0.45])
