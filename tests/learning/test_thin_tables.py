"""Where the data is too thin for a table, its prior leans on fewer parents. Elsewhere it is Laplace's."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.sklearn import NaiveBayesClassifier

CELL = "data rows\nA, B, C, D, E, T -> Y"


def trial(count=600, confounded=False, seed=0):
    """Simulated: T raises the chance of Y by 0.2."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({name: rng.random(count) for name in "ABCDE"})
    sicker = confounded * (rows.A > 0.5)
    rows["T"] = rng.random(count) < (0.2 + 0.6 * sicker if confounded else 0.5)
    rows["Y"] = rng.random(count) < 0.05 + 0.2 * rows["T"] + 0.4 * sicker
    return rows


def effect(model):
    return float(model.ask("P(Y | do(T)) - P(Y | do(not T))"))


def laplace(rows, parents, child):
    counts = rows.groupby([*parents, child], observed=False).size().unstack(fill_value=0) + 1
    return counts.div(counts.sum(axis=1), axis=0).to_numpy()


@pytest.mark.parametrize("gaps", ["", "A", "ABY"])
def test_the_frequency_and_the_effect_are_the_datas(gaps):
    rows = trial()
    for seed, name in enumerate(gaps):
        rows[name] = rows[name].astype(object).mask(np.random.default_rng(seed + 1).random(600) < 0.2)
    model, outcomes = bm.bayesnet(CELL, rows=rows), rows.Y.astype(float)
    assert model.posterior("Y")[True] == pytest.approx(outcomes.mean(), abs=0.02)
    assert effect(model) == pytest.approx(outcomes.groupby(rows["T"]).mean().diff().iloc[1], abs=0.035)


def test_a_confounder_is_still_adjusted_for():
    rows = trial(3000, confounded=True)
    assert rows.Y.groupby(rows["T"]).mean().diff().iloc[1] > 0.4
    assert effect(bm.bayesnet(CELL, rows=rows)) == pytest.approx(0.2, abs=0.04)


def test_one_parent_of_many_states_leans_on_the_overall_frequency():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"shop": [f"s{s}" for s in rng.integers(0, 90, 300)], "Y": rng.random(300) < 0.1})
    model = bm.bayesnet("data rows\nshop -> Y", rows=rows)
    assert model.posterior("Y")[True] == pytest.approx(rows.Y.mean(), abs=0.015)


def test_rows_with_data_overrule_an_additive_model_that_is_wrong():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.random(400) < 0.5 for name in "ABCDEF"})
    rows["Y"] = rows.A ^ rows.B
    chances = bm.bayesnet("data rows\nA, B, C, D, E, F -> Y", rows=rows).predict_proba(rows, "Y")
    assert np.where(rows.Y, chances["True"], chances["False"]).mean() > 0.9


@pytest.mark.parametrize(
    "count, parents, more",
    [(2000, "ABC", ""), (14, "AB", ""), (60, "ABC", "smooth laplace"), (60, "ABC", "smooth Y 1")],
    ids=["well filled", "worked by hand", "written", "written for Y"],
)
def test_laplaces_rule_stays(count, parents, more):
    rng = np.random.default_rng(2)
    rows = pd.DataFrame({name: pd.Categorical(rng.choice([*"uvw"], count)) for name in "ABCY"})
    model = bm.bayesnet(f"data rows\n{', '.join(parents)} -> Y\n{more}", rows=rows)
    np.testing.assert_allclose(model.table("Y"), laplace(rows, parents, "Y"))
    assert "too thin" not in str(model)


def test_plain_naive_bayes_never_leans_and_a_tree_does():
    rng = np.random.default_rng(3)
    rows = pd.DataFrame({name: pd.Categorical(rng.choice([*"abcdefgh"], 80)) for name in "ABY"})
    np.testing.assert_allclose(bm.naivebayes("data rows", rows=rows).table("A"), laplace(rows, "Y", "A"))
    for alpha, more in ((None, ""), (1, "smooth 1")):
        model = bm.naivebayes(f"data rows\nlearn tree\n{more}", rows=rows)
        estimator = NaiveBayesClassifier(tree=True, alpha=alpha).fit(rows[["A", "B"]], rows.Y)
        np.testing.assert_allclose(estimator.predict_proba(rows[["A", "B"]]), model.predict_proba(rows))
        assert ("lean on what fewer parents say" in str(model.ask("classify A = a, B = b"))) == (
            alpha is None
        )


def test_the_prior_is_kept_shown_and_can_be_replaced(tmp_path):
    rows = trial()
    learned = bm.bayesnet(CELL, rows=rows)
    learned.save(tmp_path / "trial.json")
    model = bm.load(tmp_path / "trial.json")
    cpd = model.core.cpds[model.core.index("Y")]
    posterior = cpd.counts + cpd.dirichlet_prior
    np.testing.assert_allclose(posterior / posterior.sum(axis=-1, keepdims=True), cpd.values)
    assert cpd.counts.sum() == 600
    assert "too thin for the table of Y" in str(model)
    assert f"adds {cpd.dirichlet_prior.sum(axis=-1).mean():.3g} imagined rows" in str(model.ask("show Y"))
    assert effect(bm.bayesnet(model.source)) == pytest.approx(effect(learned))
    plain = bm.bayesnet("use model\nsmooth laplace", model=model)
    assert plain.table("Y").equals(bm.bayesnet(f"{CELL}\nsmooth laplace", rows=rows).table("Y"))
    assert effect(plain) < 0.03
    np.testing.assert_allclose(model.fit(rows[:300]).update(rows[300:]).table("Y"), learned.table("Y"))


def test_on_a_known_network_it_is_closer_than_laplaces_rule(corpus):
    truth = bm.load(corpus / "bnlearn/insurance.bif.gz")
    rows, test = truth.sample(300, seed=1), truth.sample(5000, seed=2)
    leaning = truth.fit(rows)
    plain = bm.bayesnet("use leaning\nsmooth laplace", leaning=leaning)
    best, ours, theirs = (model.log_likelihood(test) for model in (truth, leaning, plain))
    assert best - ours < 0.7 * (best - theirs)
