"""Each real table gives the model that pandas' reading of it gives, when pandas is told all its quirks."""

import pandas as pd
import pytest
from scipy.io import arff

import bayesmagic as bm


def named(count):
    return [f"c{i}" for i in range(count)]


TABLES = [
    ("bn/alarm.csv", "", {}),
    ("bn/asia.csv", "", {}),
    ("bn/learning.test.csv", "", {}),
    ("bn/sachs.2005.discrete.txt", "", {"sep": "\t"}),
    ("homework/buys_computer_cr_semicolon.csv", "", {"sep": ";"}),
    ("homework/iris_decimal_comma.csv", "", {"names": named(6), "decimal": ","}),
    ("homework/iris_noheader.xlsx", "", {"names": named(5), "header": None}),
    ("homework/naive_bayes_title_rows_id.xlsx#B5:D19", "", {"skiprows": 4, "usecols": "B:D"}),
    ("homework/play_tennis_bom.csv", "", {"encoding": "utf-8-sig"}),
    ("homework/tennis_truefalse.csv", "", {}),
    ("homework/西瓜数据集3.0.csv#gbk", "", {"encoding": "gbk"}),
    ("text/ag_news_test.csv", "class c0", {"names": named(3)}),
    ("titanic/train.csv", "class Survived", {}),
    ("uci/adult.data", "", {"names": named(15), "skipinitialspace": True, "na_values": "?"}),
    ("uci/adult.test", "", {"names": named(15), "skipinitialspace": True, "na_values": "?"}),
    ("uci/breast-cancer-wisconsin.data", "", {"names": named(11), "na_values": "?"}),
    ("uci/breast-cancer.csv", "", {"names": named(10), "quotechar": "'"}),
    ("uci/iris.csv", "", {"names": named(5)}),
]


def assert_same_posteriors(ours, theirs, rows):
    assert set(ours.variables) == set(theirs.variables)
    got, expected = (model.predict_proba(rows[:300]).rename(columns=str.lower) for model in (ours, theirs))
    assert got[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("name, definitions, options", TABLES, ids=[name for name, *_ in TABLES])
def test_delimited_and_excel(corpus, name, definitions, options):
    path = (corpus / "data" / name).as_posix()
    rows = (pd.read_excel if ".xlsx" in name else pd.read_csv)(path.partition("#")[0], **options)
    cell = f'data "{path}"\n{definitions}'
    if "names" in options:
        with pytest.raises(bm.BayesError, match=f"name the {len(rows.columns)} columns"):
            bm.naivebayes(cell)
        cell += f"\ncolumns {', '.join(rows.columns)}"
    assert_same_posteriors(bm.naivebayes(cell), bm.naivebayes(f"data rows\n{definitions}", rows=rows), rows)


@pytest.mark.parametrize("name", ["breast-cancer", "iris", "vote", "weather.nominal", "weather.numeric"])
def test_arff_against_scipy(corpus, name):
    path = corpus / "data" / "weka" / f"{name}.arff"
    records, header = arff.loadarff(path)
    rows = pd.DataFrame(records).map(
        lambda cell: cell.decode().strip("'") if isinstance(cell, bytes) else cell
    )
    declared = [
        f'"{column}": ' + ", ".join(f'"{state.strip(chr(39))}"' for state in header[column][1])
        for column in header
        if header[column][0] == "nominal"
    ]
    theirs = bm.naivebayes("\n".join(["data rows", *declared]), rows=rows)
    assert_same_posteriors(bm.naivebayes(f'data "{path.as_posix()}"'), theirs, rows)


def test_soybean_with_its_gaps_and_19_classes(corpus):
    model = bm.naivebayes(f'data "{(corpus / "data/weka/soybean.arff").as_posix()}"')
    assert (len(model.variables), len(model.states("class"))) == (36, 19)
    assert float(model.ask("evaluate 10 folds")) > 0.9


def test_reuters_text_is_tested_on_its_own_split(corpus):
    train, test = ((corpus / f"data/weka/ReutersGrain-{part}.arff").as_posix() for part in ("train", "test"))
    figures = bm.naivebayes(f'data "{train}"').ask(f'evaluate on "{test}"').to_pandas()
    assert figures["AUC"].item() > 0.9


def test_the_sheet_with_working_beside_its_data_is_refused(corpus):
    with pytest.raises(bm.BayesError, match="B5:D19"):
        bm.naivebayes(f'data "{(corpus / "data/homework/naive_bayes_title_rows_id.xlsx").as_posix()}"')
