import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

CELL = "data rows\nlearn structure with {} resamples\n"


def arcs(rows, resamples=30, more=""):
    model = bm.bayesnet(CELL.format(resamples) + more, rows=rows)
    return model.ask("show arcs").to_pandas().set_index(["parent", "child"])


@pytest.fixture(scope="module")
def collider():
    cell = "P(A) = 0.5\nP(B) = 0.5\nP(D) = 0.5\nP(C | A, B) = noisyor A 0.8, B 0.8, leak 0.05\n"
    return bm.bayesnet(cell + "P(E | D) = 0.9\nP(E | not D) = 0.2").sample(1500)


def test_a_v_structure_has_a_direction_and_a_lone_arc_has_none(collider):
    found = arcs(collider)
    assert found.loc[[("A", "C"), ("B", "C")], ["support", "direction"]].min().min() > 0.9
    (lone,) = [row for pair, row in found.iterrows() if set(pair) == {"D", "E"}]
    assert (lone.support, lone.direction) == (1, pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize("as_counts", [False, True])
def test_support_is_the_chance_that_a_resample_passes_the_bic_penalty(as_counts):
    counts = np.array([32, 20, 20, 28])
    rows = pd.DataFrame({"A": list("xxyy"), "B": list("uvuv"), "n": counts})
    tables = np.random.default_rng(5).multinomial(100, counts / 100, 20_000).reshape(-1, 2, 2)
    independent = tables.sum(1, keepdims=True) * tables.sum(2, keepdims=True) / 100
    gains = (tables * np.log(tables / independent)).sum(axis=(1, 2))
    if not as_counts:
        rows = rows.loc[rows.index.repeat(counts), ["A", "B"]]
    found = arcs(rows, 400, "weight n" if as_counts else "")
    assert found.support.item() == pytest.approx((gains > np.log(100) / 2).mean(), abs=0.07)


def test_it_follows_the_seed_and_not_the_order_of_rows_or_columns(collider):
    rows = collider[:40].assign(w=np.resize([0.5, 1.25, 2.5], 40))
    first = arcs(rows, more="weight w").sort_index()
    pd.testing.assert_frame_equal(first, arcs(rows.iloc[::-1, ::-1], more="weight w").sort_index())
    assert not first.equals(arcs(rows, more="weight w\nseed 1").sort_index())


def test_a_row_of_no_weight_is_never_drawn(collider):
    rows = collider[:40].assign(w=np.resize([0.5, 1.25, 0], 40))
    pd.testing.assert_frame_equal(arcs(rows, 10, "weight w"), arcs(rows[rows.w > 0], 10, "weight w"))


def test_support_is_drawn_and_saved_and_leaves_the_graph_alone(collider, tmp_path):
    rows = collider[:300].mask(np.eye(300, 5, dtype=bool))
    model = bm.bayesnet(CELL.format(3), rows=rows)
    assert model.edges == bm.bayesnet("data rows\nlearn structure", rows=rows).edges
    model.save(tmp_path / "m.json")
    loaded = bm.load(tmp_path / "m.json")
    assert repr(loaded.ask("show arcs")) == repr(model.ask("show arcs"))
    loaded.save(tmp_path / "m.svg")
    assert (tmp_path / "m.svg").read_text().count('paint-order="stroke">100%') == 3


def test_a_written_network_lists_its_arcs():
    found = bm.example("asia").ask("show arcs").to_pandas()
    assert sorted(zip(found.parent, found.child, strict=True)) == sorted(bm.example("asia").edges)


@pytest.mark.parametrize(
    "line, says",
    [
        ("learn tables with 9 resamples", "for `learn structure`"),
        ("learn structure with 1 resample", "cannot be 1"),
        ("learn structure with 1000000 resamples", "a few hundred"),
    ],
)
def test_mistakes(collider, line, says):
    with pytest.raises(bm.BayesError, match=says):
        bm.bayesnet(f"data rows\n{line}", rows=collider)
