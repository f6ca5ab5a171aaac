import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skipping((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skipping((yield))


def _without_skipping(report):
    """.ci/run installs everything, so there a skip of any kind is a failure."""
    if report.skipped and os.environ.get("BAYESMAGIC_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def need():
    """`need(found, "Chromium")` skips the test when something is absent, which fails it in CI."""

    def check(found, what):
        return found or pytest.skip(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def corpus(need):
    folder = os.environ.get("BAYESMAGIC_CORPUS")
    need(folder and Path(folder).is_dir(), "the corpus of real files, named by BAYESMAGIC_CORPUS")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def people():
    """Simulated: two columns of states, two of numbers and one of text, all of which tell of the class."""
    rng = np.random.default_rng(5)
    kind = rng.choice(3, 240, p=[0.5, 0.3, 0.2])
    words = np.array([f"w{i}" for i in range(60)])
    return pd.DataFrame(
        {
            "colour": np.array(["red", "green", "blue"])[(kind + rng.choice(3, 240, p=[0.6, 0.2, 0.2])) % 3],
            "size": np.where(rng.random(240) < 0.3 + 0.2 * kind, "big", "small"),
            "height": rng.normal(170 + 5 * kind, 6),
            "income": rng.lognormal(3 + 0.3 * kind, 0.5),
            "note": [" ".join(words[rng.integers(8 * k, 40 + 10 * k, 4)]) for k in kind],
            "kind": np.array(["a", "b", "c"])[kind],
        }
    )
