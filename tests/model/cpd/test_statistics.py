"""Each kind's statistics, likelihoods and parameters, against the rows that they stand for."""

from dataclasses import fields

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import norm

from bayesmagic.data.documents import tokenize
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.cpd.kinds import LEAF_KINDS
from bayesmagic.model.cpd.parameters import LeafData
from bayesmagic.model.cpd.statistics import EstimationSettings, RowGroups
from bayesmagic.model.cpd.tabular.statistics import count_states
from bayesmagic.model.cpd.text.documents import Documents

ROWS, SHAPE = 120, (3, 2)
RNG = np.random.default_rng(0)
PARENTS = np.array([RNG.integers(-1, size, ROWS) for size in SHAPE])
WEIGHTS = RNG.integers(1, 4, ROWS).astype(float)
NUMBERS = np.where(RNG.random(ROWS) < 0.1, np.nan, 1e6 + RNG.normal(5 * PARENTS[0]))
TEXTS = [" ".join(["always", *(f"w{w}" for w in RNG.geometric(0.3, 4))]) for _ in range(ROWS - 1)] + [None]
WORDS = tokenize(pa.array(TEXTS))
COLUMNS = {
    "discrete": RNG.integers(-1, 4, ROWS),
    "continuous": NUMBERS,
    "text": WORDS,
    "presence": Documents(WORDS.vocabulary, WORDS.matrix, WORDS.present, presence=True),
}
LEAVES = ["continuous", "text", "presence"]
EVERY_ROW = np.arange(ROWS)


def kind_of(name):
    return LEAF_KINDS["text" if name == "presence" else name]


def counted(name, rows=EVERY_ROW, parents=PARENTS, shape=SHAPE):
    groups = RowGroups.of(list(parents[:, rows]), shape, len(rows), WEIGHTS[rows])
    columns = [COLUMNS[name].take(rows)]
    return (
        count_states(columns, [4], groups) if name == "discrete" else kind_of(name).count(columns, groups)
    )[0]


def assert_same(one, other):
    for field in fields(one):
        ours, theirs = getattr(one, field.name), getattr(other, field.name)
        assert ours == (pytest.approx(theirs, rel=1e-8) if isinstance(ours, np.ndarray) else theirs)


@pytest.mark.parametrize("name", COLUMNS)
def test_the_statistics_of_two_parts_add_up_to_those_of_the_whole(name):
    assert_same(counted(name, EVERY_ROW[:7]) + counted(name, EVERY_ROW[7:]), counted(name))


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("moves", [[2, 0, 1], [3, 0, 2], [1, 0, 1], [0, -1, 1]])
def test_restating_an_axis_is_counting_the_recoded_rows(name, moves):
    recoded = np.array([np.array([*moves, -1])[PARENTS[0]], PARENTS[1]])
    restated = counted(name).restated(0, np.array(moves), 4)
    if name in ("text", "presence"):
        restated = restated.without_unseen()
    assert_same(restated, counted(name, parents=recoded, shape=(4, 2)))


@pytest.mark.parametrize("name", LEAVES)
@pytest.mark.parametrize("smoothing", [0, 1])
def test_many_rows_have_the_likelihoods_of_each_alone(name, smoothing):
    cpd = counted(name, EVERY_ROW[:30]).estimate(EstimationSettings(smoothing))
    values = NUMBERS.tolist() if name == "continuous" else [*TEXTS[:-2], "w1 unknown", None]
    column = NUMBERS if name == "continuous" else tokenize(pa.array(values))
    together = cpd.row_log_likelihoods([cpd, cpd], [column, column])
    for logs, value in zip(together.T, values, strict=True):
        missing = value is None or value != value
        assert logs == pytest.approx(0 if missing else 2 * cpd.log_likelihood(value).ravel(), abs=1e-6)


@pytest.mark.parametrize("distance", [1, 1e9])
def test_the_normal_density_is_scipys(distance):
    mean, deviation, x = np.array([0, distance]), np.array([0.5, 3.0]), np.array([-1, 0.3, distance + 2])
    cpd = GaussianCPD(mean, deviation**2)
    assert cpd.row_log_likelihoods([cpd], [x]) == pytest.approx(norm.logpdf(x[:, None], mean, deviation).T)


@pytest.mark.parametrize("name", LEAVES)
def test_a_leafs_parameters_agree_with_its_cpd_and_its_gradient(name):
    rng, leaf = np.random.default_rng(1), LeafData(COLUMNS[name], None, None, EstimationSettings(1))
    (block,) = kind_of(name).parameters({0: leaf}, SHAPE, WEIGHTS)
    responsibilities = rng.dirichlet(np.ones(6), ROWS).T * WEIGHTS
    x = block.normalized(block.randomized(block.start(responsibilities), [0], rng, 0.5))
    cpd = block.cpds(x)[0]
    assert block.log_likelihoods(x) == pytest.approx(
        cpd.row_log_likelihoods([cpd], [COLUMNS[name]]), abs=1e-6
    )

    def value(x):
        x = block.normalized(x)
        return (responsibilities * block.log_likelihoods(x)).sum() + block.log_prior(x)

    expected, step = block.expected(responsibilities), 1e-6 * rng.normal(size=block.size)
    assert block.gradient(x, expected) @ step == pytest.approx((value(x + step) - value(x - step)) / 2, 1e-4)
    assert block.gradient(block.m_step(expected), expected) == pytest.approx(0, abs=1e-8)
