"""The facade, its distributions and its answers."""

import copy
import pickle
import subprocess
import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

TEST = """
    P(Cancer) = 0.008
    P(Positive | Cancer) = 0.98
    P(Positive | not Cancer) = 0.03
    P(Stage | Cancer, Positive):
        yes, *: none 0, early 0.75, late 0.25
        no,  *: none 1
"""


@pytest.fixture(scope="module")
def net():
    return bm.bayesnet(TEST)


def test_structure(net):
    assert net.variables == ("Cancer", "Positive", "Stage")
    assert set(net.edges) == {("Cancer", "Positive"), ("Cancer", "Stage"), ("Positive", "Stage")}
    assert net.states("stage") == ("none", "early", "late")
    assert net.parents("Stage") == ("Cancer", "Positive")
    with pytest.raises(bm.ModelError, match="did you mean Stage"):
        net.parents("Stag")


def test_a_table_is_a_copy(net):
    table = net.table("Stage")
    assert table.loc[("yes", "no")].to_dict() == {"none": 0, "early": 0.75, "late": 0.25}
    table.iloc[0, 0] = 9
    assert net.table("Stage").iloc[0, 0] == 0
    assert net.table("Cancer").to_numpy().tolist() == [[0.008, 0.992]]


@pytest.mark.parametrize("evidence", [{"Positive": "yes"}, {"positive": True}, {"Positive": 1}, "Positive"])
def test_a_distribution_is_a_mapping_and_an_array(net, evidence):
    for found in (net.posterior("Cancer", evidence), net.marginals(evidence)["cancer"]):
        assert isinstance(found, Mapping) and isinstance(found, bm.Distribution)
        assert dict(found) == pytest.approx({"yes": 49 / 235, "no": 186 / 235})
        assert found[True] == found["YES"] == found.get("yes") == np.asarray(found)[0]
        assert type(found["yes"]) is float
        assert found.to_pandas().to_dict() == dict(found.items()) == found
        assert "maybe" not in found and found.get("maybe") is None
        assert "0.2085" in repr(found) and "0.2085" in found._repr_html_()


def test_a_distribution_is_read_only(net):
    for found in (net.posterior("Cancer"), net.marginals()["Cancer"]):
        with pytest.raises(TypeError):
            found["yes"] = 1
        with pytest.raises(ValueError, match="read-only"):
            np.asarray(found)[0] = 1
        np.array(found)[0] = 1
        assert found["yes"] == pytest.approx(0.008)


def test_marginals_keep_their_values_after_later_calls(net):
    first = net.marginals({"Positive": "yes"})
    for _ in range(50):
        net.marginals({"Positive": "no"})
    assert list(first) == list(net.variables)
    assert first.to_pandas()["Stage", "late"] == pytest.approx(49 / 235 / 4)
    assert [d["yes"] for d in list(first.values())[:2]] == pytest.approx([49 / 235, 1])


def test_a_missing_key_names_the_nearest(net):
    with pytest.raises(KeyError, match="did you mean early") as caught:
        net.posterior("Stage")["erly"]
    assert isinstance(caught.value, bm.BayesError)
    with pytest.raises(KeyError, match="did you mean Cancer"):
        net.marginals()["Cancr"]


def test_answers_convert_only_where_that_has_a_meaning(net):
    assert float(net.ask("P(Stage = $s | Cancer)", s="late")) == pytest.approx(0.25)
    assert f"{net.ask('P(Cancer | Positive)'):.1%}" == "20.9%"
    assert net.ask("map | Positive")["stage"] == "none"
    for convert, question in [(float, "P(Stage)"), (bool, "P(Cancer)"), (lambda a: a["Cancer"], "P(Cancer)")]:
        with pytest.raises(bm.QuestionError):
            convert(net.ask(question))
    with pytest.raises(bm.ModelError, match="Positive"):
        net.ask("map Cancer | Positive")["Positive"]


def test_python_runs_only_expect_and_save(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = bm.bayesnet('P(A) = $source\nP(A | A, not A)\nsave "a.bif"\nexpect P(A) is 0.25', source=0.25)
    assert bm.load(tmp_path / "a.bif").posterior("A") == model.posterior("A")
    assert capsys.readouterr() == ("", "")
    with pytest.raises(AssertionError, match=r"0\.3.*0\.25"):
        bm.bayesnet("P(A) = 0.25\nexpect P(A) is 0.300")


def test_source_rebuilds_the_model(net):
    assert bm.bayesnet(net.source).table("Stage").equals(net.table("Stage"))


@pytest.mark.parametrize(("ending", "start"), [("svg", "<svg"), ("dot", "digraph"), ("bayes", "")])
def test_save(net, tmp_path, ending, start):
    net.save(tmp_path / f"a.{ending}")
    text = (tmp_path / f"a.{ending}").read_text("utf-8")
    assert text.startswith(start) and "Positive" in text


def test_save_warns_of_what_the_format_changes(tmp_path):
    with pytest.warns(UserWarning, match="Green tea"):
        bm.bayesnet('P("Green tea") = 0.5').save(tmp_path / "a.net")


def test_learning_and_predicting():
    rows = pd.DataFrame({"sky": list("aabb"), "play": ["yes", "yes", "yes", "no"]}, index=[5, 6, 7, 8])
    model = bm.naivebayes("data rows\nsmooth none", rows=rows)
    assert model.predict_proba(rows)["yes"].to_dict() == pytest.approx({5: 1, 6: 1, 7: 0.5, 8: 0.5})
    assert model.predict(rows[:2]).tolist() == ["yes", "yes"]
    assert model.log_likelihood(rows) == pytest.approx(np.log([0.5, 0.5, 0.25, 0.25]).sum())
    assert model.update(rows[3:]).probability({"play": "no"}) == pytest.approx(2 / 5)
    assert model.fit(rows[2:]).probability({"play": "no"}) == pytest.approx(1 / 2)
    assert model.probability({"play": "no"}) == pytest.approx(1 / 4)


def test_a_sample_follows_its_seed(net):
    assert net.sample(50, "Positive", seed=3).equals(net.sample(50, {"Positive": True}, seed=3))
    with pytest.raises(bm.QuestionError, match="seed"):
        net.sample(5, seed=-1)


def test_an_example_ships():
    assert float(bm.example("asia").marginals().to_pandas().sum()) == pytest.approx(8)


def test_a_frame_in_place_of_cell_text_gets_the_fix():
    with pytest.raises(bm.BayesError, match="df=frame"):
        bm.naivebayes(pd.DataFrame({"a": [1]}))


def test_a_written_model_loads_no_heavy_library():
    script = f"""
import sys, bayesmagic as bm
net = bm.bayesnet({TEST!r})
net._repr_html_(), net.marginals("Positive")
for question in ("P(Cancer | Positive)", "map", "independent Cancer, Stage", "show Stage", "whatif"):
    net.ask(question)._repr_html_()
print(*sorted({{"pandas", "pyarrow", "scipy", "narwhals", "sklearn", "IPython"}} & set(sys.modules)))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


def test_a_cell_that_changes_nothing_goes_on_with_the_models_engine():
    asia = bm.example("asia")
    asia.marginals()
    again = bm.bayesnet("use asia\nexpect P(tub) is 0.0104", asia=asia)
    assert again.engine is asia.engine
    again.marginals()
    assert asia.engine.last_method in ("junction_tree", "compiled_plan")


def test_a_changed_table_leaves_the_used_models_numbers_alone():
    asia = bm.example("asia")
    asia.marginals()
    changed = bm.bayesnet("use asia\nP(asia) = 1", asia=asia)
    assert changed.marginals()["tub"]["yes"] == pytest.approx(0.05)
    assert asia.marginals()["tub"]["yes"] == pytest.approx(0.0104)


@pytest.mark.parametrize(
    "cell, question",
    [
        ("use example asia", "P(lung | xray)"),
        ("data example weather", "P(play = yes | windy)"),
        ("P(A) = 0.2\nP(B) = 0.3\nP(Y | A, B) = noisyor A 0.5, B 0.7", "P(A | Y)"),
    ],
)
def test_a_copy_or_a_pickle_leaves_the_plans_behind(cell, question):
    model = bm.bayesnet(cell)
    size = len(pickle.dumps(model))
    wanted = float(model.ask(question))
    for used in (model, model.marginals(), model.ask(f"explain {question}"), model.ask("map")):
        assert used._repr_html_()
    assert len(pickle.dumps(model)) == size
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert other.engine is not model.engine
        assert float(other.ask(question)) == pytest.approx(wanted)
