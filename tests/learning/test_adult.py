"""The UCI adult data in its original split, against the figures published with it."""

import pandas as pd
import pytest

import bayesmagic as bm

NAMES = [
    *("age", "workclass", "fnlwgt", "education", "years", "marital", "occupation", "relationship"),
    *("race", "sex", "gain", "loss", "hours", "country", "income"),
]
COLUMNS = f"columns {', '.join(NAMES)}"
BY_CLASS = "bins age, fnlwgt, years, gain, loss, hours by class"


@pytest.fixture(scope="module")
def adult(corpus):
    return corpus / "data" / "uci"


@pytest.fixture(scope="module")
def complete(adult, tmp_path_factory):
    """The two files without the rows that hold `?`, and without the full stop after each test label."""
    folder = tmp_path_factory.mktemp("adult")
    for name in ("adult.data", "adult.test"):
        lines = [
            line.removesuffix(".") for line in (adult / name).read_text().splitlines() if "?" not in line
        ]
        (folder / name).write_text("\n".join(lines))
    return folder


def error(folder, definitions=""):
    model = bm.naivebayes(f'data "{(folder / "adult.data").as_posix()}"\n{COLUMNS}\n{definitions}')
    return 100 * (1 - float(model.ask(f'evaluate on "{(folder / "adult.test").as_posix()}"')))


def test_the_default_error(complete):
    assert round(error(complete, "gaussian gain, loss"), 2) == 17.59
    assert error(complete) < 16.12  # those two are mostly 0, and so are cut into bins


def test_bins_by_class_come_near_the_published_16_12(complete):
    assert 15.5 < error(complete, BY_CLASS) <= 16.3


def test_a_tree_comes_near_the_best_published_14_05(complete):
    assert 13.5 < error(complete, f"{BY_CLASS}\nlearn tree") <= 14.6


def test_the_full_stop_after_each_test_label_is_pointed_out(adult):
    with pytest.raises(bm.BayesError, match=r'"<=50K\." means "<=50K"'):
        error(adult)


def test_a_person_is_classified_from_the_raw_file(adult):
    model = bm.naivebayes(f'data "{(adult / "adult.data").as_posix()}"\n{COLUMNS}')
    doctor = "age = 50, education = Doctorate, marital = Married-civ-spouse, hours = 55"
    assert model.ask(f"classify {doctor}")["income"] == ">50K"
    assert model.ask("classify age = 19, education = 11th, hours = 20")["income"] == "<=50K"


def test_the_joint_answers_a_logical_question(adult):
    joint = bm.bayesnet(f'data "{(adult / "adult.data").as_posix()}"\n{COLUMNS}\nkeep sex, hours, income')
    rows = pd.read_csv(adult / "adult.data", names=NAMES, skipinitialspace=True)
    poor = rows[rows.income == "<=50K"]
    answer = joint.ask("P(sex = Male or not hours <= 40 | income = <=50K)")
    assert float(answer) == pytest.approx(((poor.sex == "Male") | (poor.hours > 40)).mean())
