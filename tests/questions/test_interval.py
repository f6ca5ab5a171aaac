"""`interval` in learned models, against scipy's Beta, a plain loop over redrawn tables, and its coverage."""

import numpy as np
import pytest
from scipy import stats

from bayesmagic import bayesnet, naivebayes
from bayesmagic.errors import BayesError, ExpectationFailed

COUNTS = np.array([[[9, 2], [4, 7]], [[3, 5], [1, 12]]])  # A, B, C; yes comes first
DATA = "data:\n    A B C n\n" + "".join(
    f"    {' '.join(('yes', 'no')[s] for s in states)} {n}\n" for states, n in np.ndenumerate(COUNTS)
)
JOINT = DATA + "weight n\nsmooth 1\n"
NETWORK = JOINT + "A -> B\nA, B -> C\n"


def ends(model, question):
    return model.ask(f"interval {question}").to_pandas().iloc[0][["low", "high"]].tolist()


@pytest.mark.parametrize(
    ("cell", "question", "a", "b"),
    [
        (NETWORK, "P(C | A, not B)", 5, 8),
        (NETWORK, "P(not B | do(A))", 12, 12),
        (NETWORK, "P(A)", 23, 22),
        (JOINT, "P(C | A)", 15, 11),
        (JOINT, "P(A or B)", 36, 15),
    ],
)
def test_one_entry_is_exact(cell, question, a, b):
    assert ends(bayesnet(cell), f"80% {question}") == pytest.approx(stats.beta(a, b).interval(0.8), rel=1e-10)


def test_other_answers_agree_with_redrawing_every_table():
    rng, model = np.random.default_rng(1), bayesnet(NETWORK)
    a, b, c = (
        rng.dirichlet(row + 1, 100_000) for row in (COUNTS.sum((1, 2)), COUNTS[0].sum(1), COUNTS[0, 0])
    )
    b = np.stack([b, rng.dirichlet(COUNTS[1].sum(1) + 1, len(a))], axis=1)
    c = np.stack([rng.dirichlet(row + 1, len(a)) for row in COUNTS.reshape(4, 2)], axis=1).reshape(
        -1, 2, 2, 2
    )
    joint = a[:, :, None, None] * b[..., None] * c
    a_and_c, effect = joint.sum(axis=2), (a[..., None] * c[..., 0]).sum(axis=1)
    a_given_c = a_and_c[:, 0] / a_and_c.sum(axis=1)
    weighted = a_and_c @ [0.9, 0.3]
    for question, draws in {
        "P(A | C)": a_given_c[:, 0],
        "P(C | do(B)) - P(C | do(not B))": effect[:, 0] - effect[:, 1],
        "P(A or C)^2 / P(A)": (1 - a_and_c[:, 1, 1]) ** 2 / a[:, 0],
        "P(A | likelihood(C: yes 0.9, no 0.3))": weighted[:, 0] / weighted.sum(axis=1),
        "P(A | belief(C: yes 0.9))": a_given_c @ [0.9, 0.1],
        "E[C | B]": joint[:, :, 0, 0].sum(axis=1) / joint[:, :, 0].sum(axis=(1, 2)),
    }.items():
        assert ends(model, question) == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=draws.std() / 8)


def test_arithmetic_in_a_joint_agrees_with_drawing_every_row():
    joint = np.random.default_rng(1).dirichlet(COUNTS.ravel() + 1, 100_000).reshape(-1, 2, 2, 2).sum(axis=2)
    draws = joint[:, 0, 0] / joint[:, 0].sum(axis=1) - joint[:, :, 0].sum(axis=1)
    right = np.quantile(draws, [0.025, 0.975])
    assert ends(bayesnet(JOINT), "P(C | A) - P(C)") == pytest.approx(right, abs=0.008)


def test_it_follows_the_seed_and_holds_written_tables():
    first, again, other = (ends(bayesnet(f"{NETWORK}seed {seed}"), "P(A | C)") for seed in (1, 1, 2))
    assert first == again != other
    assert ends(bayesnet(NETWORK + "P(A) = 0.3"), "P(A)") == pytest.approx([0.3, 0.3])


def test_evidence_that_underflows_still_has_an_interval():
    columns = {f"x{i}": ["yes", "yes", "no", "no"] for i in range(25)}
    table = {**columns, "c": ["yes", "no"] * 2, "n": [400, 400, 1e11, 1e11]}
    model = naivebayes("data d\nclass c\nweight n\nsmooth 1", d=table)
    log_odds = stats.norm(0, np.sqrt(50 / 401))  # a sum of 50 logs of Gamma(401)
    right = 1 / (1 + np.exp(-np.array(log_odds.interval(0.95))))
    assert ends(model, f"P(c | {', '.join(columns)})") == pytest.approx(right, abs=0.01)


def coverage(trials, rows=200):
    """Of 90% intervals, on data simulated from networks with random tables."""
    rng, hits = np.random.default_rng(0), []
    for _ in range(trials):
        a, b, c = rng.random(), rng.random(2), rng.random((2, 2))
        joint = np.einsum("a,ab,abc->abc", [a, 1 - a], np.stack([b, 1 - b], -1), np.stack([c, 1 - c], -1))
        counts = rng.multinomial(rows, joint.ravel()).reshape(2, 2, 2)
        table = dict(zip("ABC", np.array(["yes", "no"])[np.indices((2, 2, 2)).reshape(3, -1)], strict=True))
        model = bayesnet(
            "data d\nweight n\nA, B, C: yes, no\nA -> B\nA, B -> C", d={**table, "n": counts.ravel()}
        )
        truths = {
            "P(A | C)": joint[0, :, 0].sum() / joint[:, :, 0].sum(),
            "P(C | do(B)) - P(C | do(not B))": (c[:, 0] - c[:, 1]) @ [a, 1 - a],
        }
        for question, truth in truths.items():
            low, high = ends(model, f"90% {question}")
            hits.append(low <= truth <= high)
    return np.mean(hits)


def test_90_percent_intervals_hold_the_truth_about_that_often():
    assert 0.8 < coverage(40) < 0.98


def test_expect_checks_both_ends():
    model = bayesnet(NETWORK + "expect interval 80% P(C | A, not B) is 0.22 to 0.56")
    for wrong in ("0.25 to 0.56", "0.22 to 0.59"):
        with pytest.raises(ExpectationFailed):
            model.ask(f"expect interval 80% P(C | A, not B) is {wrong}")


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("P(A) = 0.5\ninterval P(A)", "not learned"),
        (NETWORK + "interval 120% P(A)", "cannot hold 120%"),
        (NETWORK + "interval 0.9 P(A)", "`90%`"),
        (NETWORK + "interval P(A | 2 times C)", "to a power"),
        (NETWORK + "interval (P(A) - 0.5)^0.5", "no value"),
        (NETWORK + "expect interval P(A) is 0.5", "both ends"),
        (NETWORK + "expect P(A) is 0.4 to 0.6", "is a number"),
        (NETWORK.replace("smooth 1", "smooth none").replace(" 1\n", " 0\n") + "interval P(C)", "count of 0"),
        (
            JOINT.replace("smooth 1", "").replace(" 1\n", " 0\n") + "interval P(C | not A, not B)",
            "count of 0",
        ),
        (NETWORK + "hidden H\nH -> C\ninterval P(C)", "expected counts"),
        (
            "data example weather_numeric\ngaussian *\nplay -> humidity\ninterval P(play | humidity = 70)",
            "bins",
        ),
    ],
)
def test_nonsense_is_refused_at_its_line(cell, says):
    from bayesmagic.api import run_cell

    with pytest.raises(BayesError) as caught:
        run_cell(cell, "bayesnet", {})
    assert says in str(caught.value)
    assert caught.value.line == cell.count("\n") + 1
