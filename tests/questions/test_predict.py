import csv

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.data.readers import files
from bayesmagic.learning import scored_rows


@pytest.fixture
def model(people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people.to_csv("train.csv", index=False)
    return bm.naivebayes('data "train.csv"\nclass kind\nkeep colour, size')


@pytest.fixture
def new(people):
    rows = people[["colour", "size"]].assign(id=[f"{i:04}" for i in range(len(people))])
    rows.to_csv("new.csv", index=False)
    return rows


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("source", ['"new.csv"', "new"])
def test_every_row_and_column_is_written_with_its_prediction(model, new, name, source, monkeypatch):
    monkeypatch.setattr(files, "HELD_BYTES", 0)
    monkeypatch.setattr(scored_rows, "_BLOCK_CELLS", 200)
    assert "240 rows" in repr(model.ask(f'predict {source} into "{name}"', new=new))
    out = pd.read_parquet(name) if name.endswith("parquet") else pd.read_csv(name, dtype={"id": str})
    classes = [f"P({state})" for state in model.states("kind")]
    assert list(out) == [*new, "guess", *classes]
    assert out.id.tolist() == new.id.tolist()
    assert out.guess.tolist() == model.predict(new).tolist()
    np.testing.assert_allclose(out[classes], model.predict_proba(new))


def test_without_into_the_first_rows_show_and_python_gets_them_all(model, new):
    answer = model.ask("predict new", new=new)
    assert "0009" in repr(answer)
    assert "0010" not in repr(answer)
    assert answer.to_pandas().guess.tolist() == model.predict(new).tolist()


def test_an_empty_row_keeps_its_place(model, tmp_path):
    (tmp_path / "few.csv").write_text("colour,size\nred,big\n,\nred,small\n")
    assert model.ask('predict "few.csv"').to_pandas()["size"].tolist() == ["big", "", "small"]


def test_no_cell_is_a_formula_and_signed_numbers_stay_numbers(model, new):
    notes = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=A1", "-1.5", "-", "a=b"]
    model.ask('predict rows into "out.csv"', rows=new[:8].assign(**{"=note": notes}))
    with open("out.csv", newline="") as file:
        written = [row[3] for row in csv.reader(file)]
    assert written == [*("'" + text for text in ["=note", *notes[:5]]), *notes[5:]]


@pytest.mark.parametrize("name", ["new.csv", "./new.csv", "link.csv", "train.csv"])
def test_no_input_is_overwritten(model, new, name, tmp_path):
    (tmp_path / "link.csv").symlink_to("new.csv")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(bm.BayesError, match="cannot take the predictions"):
        model.ask(f'predict "new.csv" into "{name}"')
    assert (tmp_path / name).read_bytes() == before


def test_a_failure_in_a_late_row_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scored_rows, "_BLOCK_CELLS", 20)
    (tmp_path / "out.csv").write_text("old")
    rows = pd.DataFrame({"tub": ["no"] * 50 + ["yes"], "either": "no"})
    with pytest.raises(bm.BayesError, match="at index 50"):
        bm.example("asia").ask('predict rows into "out.csv" for smoke', rows=rows)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_scoring_again_keeps_the_earlier_scores_and_a_named_index(model, new):
    first = model.ask("predict rows", rows=new.set_index("id")).to_pandas()
    assert first.id.tolist() == new.id.tolist()
    second = model.ask("predict first", first=first).to_pandas()
    assert second.kind_guess.tolist() == second.guess.tolist()


def test_a_cell_run_from_python_writes_its_file(model, new):
    bm.naivebayes('use model\npredict new into "out.csv"', model=model, new=new)
    assert len(pd.read_csv("out.csv")) == len(new)


def test_an_unknown_ending_is_refused(model, new):
    with pytest.raises(bm.BayesError, match=r"\.parquet"):
        model.ask('predict "new.csv" into "out.xlsx"')


def test_row_labels_without_a_name_stay_beside_their_predictions(model, new):
    new.set_index("id").rename_axis(None).to_csv("labelled.csv")
    scored = model.ask('predict "labelled.csv"').to_pandas()
    assert scored.unnamed.tolist() == new.id.tolist()
    assert scored.guess.tolist() == model.predict(new).tolist()


def test_a_column_has_one_type_in_all_blocks(model, new, monkeypatch):
    monkeypatch.setattr(scored_rows, "_BLOCK_CELLS", 200)
    late = {"code": [1] * 239 + ["A7"], "rate": [None] * 239 + [3.5]}
    rows = new.join(pd.DataFrame(late, dtype=object))
    model.ask('predict rows into "out.parquet"', rows=rows)
    for scored in pd.read_parquet("out.parquet"), model.ask("predict rows", rows=rows).to_pandas():
        assert (scored.code[0], scored.code[239], scored.rate[239]) == ("1", "A7", 3.5)


def test_columns_that_arrow_lacks_or_would_garble_are_written(model, new):
    odd = {"long": [2**70], "sparse": pd.arrays.SparseArray([4]), "wait": pd.to_timedelta(["1 day"])}
    model.ask('predict rows into "out.csv"', rows=new.head(1).assign(**odd))
    assert pd.read_csv("out.csv", dtype=str)[list(odd)].iloc[0].tolist() == [str(2**70), "4", "1 days"]


@pytest.mark.parametrize("name", ["few.csv", "few.xlsx"])
def test_only_rows_of_data_are_scored(model, name):
    rows = [["red", "big", 3], [None] * 3, ["colour", "size", "n"], ["red", "small", 4], ["Total", None, 7]]
    frame = pd.DataFrame(rows, columns=rows[2])
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    assert "Left out 1 row of totals" in repr(model.ask(f'predict "{name}" into "out.csv"'))
    out = pd.read_csv("out.csv")
    assert out["size"].fillna("").tolist() == ["big", "", "small"]
    assert out.iloc[1].isna().all()
    assert out.guess[[0, 2]].tolist() == model.predict(frame.iloc[[0, 3]]).tolist()
    assert "guess" in repr(model.ask(f'predict "{name}"'))
    assert len(model.predict(name)) == len(frame)


def test_a_written_file_says_which_cells_meant_nothing(model, new):
    new.loc[0, "colour"] = "mauve"
    assert "never saw: colour (1 cell)" in repr(model.ask('predict new into "out.csv"', new=new))
