"""What is decided once for a whole source, and so must not depend on its order, its files or its blocks."""

import io
import random
from pathlib import Path

import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.data.readers import open_source

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arrangements(header, rows):
    """The same rows as written, backwards and shuffled, each in one file and in several."""
    pick = random.Random(0)
    for i, order in enumerate([rows, rows[::-1], pick.sample(rows, len(rows))]):
        for cuts in ([], [2, len(rows) // 2, len(rows) - 1]):
            folder = Path(f"{i}-{len(cuts)}")
            folder.mkdir()
            for start, end in zip([0, *cuts], [*cuts, None], strict=True):
                (folder / f"{start:05}.csv").write_text("\n".join([*header, *order[start:end], ""]))
            yield str(folder)


@pytest.mark.parametrize(
    "last, numbers",
    [
        ("1.200,5", {2500, 3000, 1200.5}),
        ("1.200.000", {2500, 3000, 1200000}),
        ("0,5", {2500, 3000, 0.5}),
        ("1,200.5", {2.5, 3, 1200.5}),
        ("0.5", {2.5, 3, 0.5}),
    ],
)
def test_one_cell_settles_the_style_of_its_whole_column(last, numbers, rows_of):
    for path in arrangements(["x;c"], ["2.500;a", "3.000;b"] * 300 + [f"{last};a"]):
        assert {float(x) for x, _ in rows_of(open_source(path))[1:]} == numbers


def test_a_number_in_brackets_has_the_style_of_its_column():
    rows = [f"{i}.500;a" for i in range(1, 30)] + ["1.200,5;b", "(2.000);b"]
    for path in arrangements(["x;c"], rows):
        assert bm.naivebayes(f'data "{path}"').table("x")["mean"].tolist() == pytest.approx([15500, -399.75])


@pytest.mark.parametrize(
    "small, large, new",
    [
        ("{},5", "{}.200,5", ["2,125", "3.000"]),
        ("({},5)", "{}.200,5", ["2,125", "3.000"]),
        ("{}.5", "{},200.5", ["2.125", "3,000"]),
    ],
)
def test_new_rows_with_two_readings_take_the_style_of_the_training_table(small, large, new):
    rows = [f"{small.format(i)};small\n{large.format(i)};large\n" for i in range(1, 9)]
    Path("train.csv").write_text("x;y\n" + "".join(rows))
    bm.naivebayes('data "train.csv"').save("model.json")
    model = bm.load("model.json")
    for cell, number in zip(new, [2.125, 3000], strict=True):
        Path("new.csv").write_text(f"x;y\n{cell};large\n")
        expected = model.log_likelihood({"x": [number], "y": ["large"]})
        assert model.log_likelihood("new.csv") == pytest.approx(expected)
        mean = model.update("new.csv").table("x").loc["large", "mean"]
        assert mean == pytest.approx((8 * 4700.5 + number) / 9)


def test_cells_that_disagree_on_the_style_leave_it_in_doubt():
    for path in arrangements(["x;c"], ["0.25;b", *["2.500;a", "3.000;b"] * 300, "1.200,5;a"]):
        with pytest.raises(bm.BayesError, match="could mean"):
            bm.naivebayes(f'data "{path}"')


@pytest.mark.parametrize("header", [[], ["Smoker,Cancer"]])
@pytest.mark.parametrize("others", [["never,healthy"] * 200, ["never,healthy", "never,cancer"] * 100])
def test_a_row_that_spells_the_columns_is_data(header, others):
    for path in arrangements(header, ["smoker,cancer"] * 30 + ["smoker,healthy"] * 70 + others):
        model = bm.bayesnet(f'data "{path}"\ncolumns Smoker, Cancer\nSmoker -> Cancer\nsmooth none')
        assert float(model.ask("P(Cancer = cancer | Smoker = smoker)")) == pytest.approx(0.3)


def test_replaced_headers_still_say_which_column_is_which(rows_of):
    Path("a.csv").write_text("n,c\n1,x\n2,y\n")
    Path("b.csv").write_text("c,n\nx,3\ny,4\n")
    assert rows_of(open_source("*.csv", ["size", "kind"]))[3:] == [["3", "x"], ["4", "y"]]


def test_an_unnamed_first_column_is_judged_on_all_the_files():
    for path in arrangements([",n"], [f"{'ab'[i % 2]},{i}" for i in range(9)]):
        assert open_source(path).names == ("unnamed", "n")


ROWS = "".join(f"{'ab'[i % 2]},{i % 7 + 0.5},{'yes' if i % 2 else 'no'}\n" for i in range(140))
UNTIDY = (
    f"k,x,y\n,(cm),\n,,\n{ROWS},,\n\n# a remark\nk,x,y\n{ROWS},,\n  \n{ROWS}Total,1470,\n,,\nSource: us\n"
)


def test_the_report_counts_every_row_that_is_left_out_of_a_streamed_file():
    Path("a.csv").write_text(UNTIDY)
    Path("b.csv").write_text(UNTIDY)
    report = bm.naivebayes('data "*.csv"').core.learned.report
    assert (report.rows, report.unlabelled) == (840, 0)
    assert sorted(report.notes) == [
        "left out 2 rows of comments, which start with #",
        "left out 2 rows of notes below the data, from “Source: us”",
        "left out 2 rows of totals below the data, from “Total”",
        "left out 2 rows of units, under the header",
        "left out 2 rows with the names of the columns",
        "left out 8 rows of empty cells",
    ]


@pytest.mark.parametrize("rows", range(100, 170, 7))
def test_totals_are_known_by_their_sums_wherever_the_blocks_end(rows, rows_of):
    Path("a.csv").write_text("k,n\n" + "ab,1\nba,3\n" * rows + f"Total,{4 * rows}\n")
    assert len(rows_of(open_source("a.csv"))) == 1 + 2 * rows
    Path("a.csv").write_text("k,n\n" + "ab,1\nba,3\n" * rows + "average,5\n")
    assert len(rows_of(open_source("a.csv"))) == 2 + 2 * rows


@pytest.mark.parametrize(
    "text, name",
    [
        (UNTIDY, "a.csv"),
        ("k,x\n,\nb,1\n,\n\na,2\nb,3\n,\n", "a.csv"),
        ("k,x\n,\nb,1\n,\n,\na,2\nb,3\n", "a.xlsx"),
        ("k,x\n,\n,\n", "a.csv"),
        ('k\nb\n""\n\na\nb\n', "a.csv"),
    ],
    ids=["streamed", "held", "sheet", "all empty", "one column"],
)
@pytest.mark.filterwarnings("ignore:summed out x")
def test_predictions_line_up_with_the_rows_that_pandas_reads(text, name):
    Path("train.csv").write_text("k,x,y\n" + ROWS + "a,1,no\n")
    model, frame = bm.naivebayes('data "train.csv"'), pd.read_csv(io.StringIO(text))
    if name.endswith(".csv"):
        Path(name).write_text(text)
    else:
        frame.to_excel(name, index=False)
    predicted = model.predict(name)
    assert predicted.index.equals(frame.index)
    assert ((predicted == "yes") == (frame["k"] == "b")).all()


def test_the_spam_files_layout_gives_a_text_classifier():
    """Its class comes first, its text now and then spills, and one message is a number."""
    rows = [f"ham,see you at {i},,," for i in range(30)] + [f"spam,win a prize of {i},,," for i in range(9)]
    Path("a.csv").write_text("\n".join(["v1,v2,,,", *rows, "ham,645,,,", "spam,call now, claim cash,,"]))
    model = bm.naivebayes('data "a.csv"')
    assert model.predict({"v2": ["cash prize", "see you"]}).tolist() == ["spam", "ham"]
