"""Definitions beside `data`, `update` and a counted model. Expected values are counted by hand."""

import pytest

import bayesmagic as bm
from bayesmagic.data.backends.memory import MemoryBackend

ROWS = """
data:
    Sky     Age  Wet
    sunny   10   no
    sunny   20   no
    # a comment, and an empty line

    sunny   30   yes
    cloudy  40   no
    rainy   70   yes
"""
MORE = "update:\n    Sky Age Wet\n    foggy 50 yes\n"


@pytest.mark.parametrize(
    ("definitions", "check"),
    [
        ("", "P(Age > 25 | sunny) is 1/3"),
        ("sky -> wet", "P(Wet | sunny) is 2/5"),
        ("Sky -> Wet\nsmooth none\nsmooth Wet 1/2", "P(sunny and Wet) is 9/40"),
        ("Sky -> Wet\nSky: sunny, cloudy, rainy, foggy", "P(foggy) is 1/9"),
        ("P(Wet | Sky):\n    rainy: 1\n    *: 0.5\nsmooth none", "P(Wet) is 3/5"),
        ("P(Wet | Sky = rainy) = 1\nP(Wet | Sky != rainy) = 0\nsmooth none", "P(Wet) is 1/5"),
        ("Sky -> Wet\nP(Sky) = uniform\nsmooth none", "P(Wet) is 4/9"),
        ("Sky -> Wet\nP(Sky) = sunny 0.5, cloudy 0.25, rainy 0.25\nsmooth none", "P(Wet) is 5/12"),
        ("Sky -> Wet\nBad = Wet or Sky = cloudy\nsmooth none", "P(Bad) is 3/5"),
        ("bins Age at 25\nP(Wet | Age < 25) = 0\nP(Wet | Age >= 25) = 1\nsmooth none", "P(Wet) is 3/5"),
        ("Bad = Wet or Sky = cloudy\nsmooth none", "P(Bad | not Wet) is 1/3"),
    ],
)
def test_a_network_or_joint(definitions, check):
    assert bm.bayesnet(f"{definitions}{ROWS}expect {check}").variables


@pytest.mark.parametrize(
    ("definitions", "check"),
    [
        ("", "P(Wet) is 2/5"),
        ("class sky", "P(sunny) is 3/5"),
        ("prior yes 0.1, no 0.9", "P(Wet) is 1/10"),
        ("prior no 0.9", "P(Wet) is 1/10"),
        ("P(Wet) = 0.1", "P(Wet) is 1/10"),
        ("P(Wet | Sky):\n    *: 0.1", "P(sunny) is 3/5"),
        ("categorical Age\nsmooth none", "P(Age = 30 | Wet) is 1/2"),
        ("bins Age at 35, 15\nsmooth none", "P(Age = 20 | not Wet) is 1/3"),
        ("P(Age | Wet):\n    *: normal(0, 1)", "P(Wet | Age = 70) is 2/5"),
        ("smooth Sky m = 3: sunny 0.33, cloudy 0.33, rainy 0.33", "P(sunny | Wet) is 2/5"),
        ("weight Age", "P(Wet) is 10/17"),
        ('missing "sunny"\nsmooth none', "P(rainy | Wet) is 1"),
    ],
)
def test_a_classifier(definitions, check):
    assert bm.naivebayes(f"{definitions}{ROWS}expect {check}").variables


@pytest.mark.parametrize(
    ("definitions", "check"),
    [
        ("smooth none", "P(sunny | Wet) is 1/2"),
        ("P(Sky | Wet) = sunny 1", "P(sunny | not Wet) is 1/2"),
        ("P(Wet) = 0.5\nsmooth none", "P(sunny) is 7/12"),
        ("Dull = not sunny\nsmooth none", "P(Dull) is 2/5"),
        (ROWS + "ignore age", "P(Wet | sunny) is 8/23"),
        (ROWS + "keep Sky", "P(Wet | sunny) is 8/23"),
        (ROWS + "class Sky\nsmooth none", "P(Wet | sunny) is 1/3"),
        (ROWS + "bins Age at 25\nsmooth none", "P(Age < 25 | not Wet) is 2/3"),
        (MORE + "smooth none", "P(foggy) is 1/6"),
        (MORE + "P(Wet) = 0.1", "P(Wet) is 1/10"),
        ("data:\n    Wet Sky Age\n    yes sunny 1\n    no sunny 3\nsmooth none", "P(rainy) is 0"),
    ],
)
def test_changing_a_counted_model(definitions, check):
    assert bm.naivebayes(f"use first\n{definitions}\nexpect {check}", first=bm.naivebayes(ROWS)).variables


def test_a_table_written_on_a_counted_model_outlasts_new_smoothing():
    written = bm.naivebayes("use first\nP(Wet) = 0.5", first=bm.naivebayes(ROWS))
    model = bm.naivebayes("use written\nsmooth none", written=written)
    assert model.posterior("Sky")["sunny"] == pytest.approx(7 / 12)


def test_data_after_use_can_bring_a_new_variable():
    first = bm.bayesnet(f"Sky -> Wet{ROWS}")
    model = bm.bayesnet(f"use first\nAge -> Wet\nbins Age at 25{ROWS}smooth none", first=first)
    assert model.posterior("Wet", "sunny, Age = 30")["yes"] == 1


def test_a_quotation_on_its_own_is_the_text():
    # Example 13.1 of Manning, Raghavan and Schütze, Introduction to Information Retrieval.
    rows = [
        "Chinese Beijing Chinese,c",
        "Chinese Chinese Shanghai,c",
        "Chinese Macao,c",
        "Tokyo Japan Chinese,j",
    ]
    model = bm.naivebayes("\n    ".join(["data:", "text,class", *rows]) + "\ntext text")
    china, japan = 3 / 4 * (3 / 7) ** 3 / 14**2, 1 / 4 * (2 / 9) ** 5
    answer = model.posterior("class", '"Chinese Chinese Chinese Tokyo Japan"')
    assert answer["c"] == pytest.approx(china / (china + japan))


def test_a_bare_graph_takes_its_states_from_data():
    model = bm.bayesnet(f"use graph{ROWS}smooth none", graph=bm.bayesnet("Sky -> Wet"))
    assert model.edges == (("Sky", "Wet"),)
    assert model.posterior("Wet", "sunny")["yes"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("line", ['data "{path}"', "data {path}", "data path", "data $path"])
def test_every_way_to_name_a_file(line, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,b\nx,yes\ny,no\nx,no\n")
    assert bm.naivebayes(line.format(path=path), path=path).posterior("b")["yes"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("added", "check"),
    [
        ("P(Slip | Wet) = 0.5\nP(Slip | not Wet) = 0", "P(Slip) is 1/4"),
        ("Slip = Wet and sunny", "P(Slip) is 1/3"),
        (
            "Dry -> Wet\nP(Dry) = 0.5\nP(Wet | Sky, Dry):\n    *, yes: 0\n    *, no: 1",
            "P(sunny and Wet) is 1/3",
        ),
    ],
)
def test_counts_outlast_new_variables_and_arcs(added, check):
    grown = bm.bayesnet(f"use first\n{added}", first=bm.bayesnet(f"Sky -> Wet{ROWS}"))
    more = MORE.replace("foggy", "sunny")
    assert bm.bayesnet(f"use grown\n{more}smooth none\nexpect {check}", grown=grown).variables


def test_counts_are_not_dropped_for_other_states():
    with pytest.raises(bm.BayesError, match="counted with other states of Wet"):
        bm.bayesnet("use first\nWet: a, b\nP(Wet | Sky) = uniform", first=bm.bayesnet(f"Sky -> Wet{ROWS}"))


def test_a_joint_with_a_logical_variable_keeps_its_report_and_refuses_new_rows(tmp_path):
    bm.bayesnet(f"Bad = Wet or cloudy{ROWS}").save(tmp_path / "joint.json")
    joint = bm.load(tmp_path / "joint.json")
    assert "5 rows" in repr(joint.ask("show data"))
    with pytest.raises(bm.BayesError, match="Bad is a logical variable"):
        bm.bayesnet(f"use joint\n{MORE}", joint=joint)


@pytest.mark.parametrize(
    ("definitions", "check"),
    [
        ("P(Wet | rainy) = 1\nP(Wet | not rainy) = 0", "P(Wet) is 1/5"),
        ("Sky -> Wet\nP(sunny) = 0.5\nP(Cloudy) = 0.25", "P(Wet) is 5/12"),
        ("Sky -> Wet\nBad = Wet or cloudy", "P(Bad) is 3/5"),
    ],
)
def test_a_bare_state_is_found_in_the_data(definitions, check):
    assert bm.bayesnet(f"{definitions}{ROWS}smooth none\nexpect {check}").variables


@pytest.mark.parametrize("written", ["P(Wet | Sky):\n    rainy: 1\n    *: 0.5", "Sky -> Wet\nDry = not Wet"])
def test_a_written_table_costs_no_second_survey(written, monkeypatch):
    surveys, survey = [], MemoryBackend.survey
    monkeypatch.setattr(MemoryBackend, "survey", lambda *arguments: surveys.append(1) or survey(*arguments))
    bm.bayesnet(f"Sky -> Wet{ROWS}")
    alone = len(surveys)
    bm.bayesnet(written + ROWS)
    assert len(surveys) == 2 * alone > 0


def test_a_text_variable_takes_no_normal_rows():
    base = bm.naivebayes("data:\n    body,spam\n    win now,yes\n    hello you,no\ntext body")
    with pytest.raises(bm.ModelError, match="body is a text variable"):
        bm.naivebayes("use base\nP(body | spam = *) = normal(0, 1)", base=base)


@pytest.mark.parametrize("line", ["Both = s and h", "Calm = not s", "Sum = s + h", "Hit = h and play = a"])
def test_a_logical_line_does_not_choose_the_class(line):
    rows = "data:\n s h play\n yes yes a\n yes no b\n no yes a\n no no b\n no yes b\n"
    model = bm.naivebayes(f"{rows}{line}\nsmooth none")
    assert model.ask("classify not s, h")["play"] == "a"
    assert float(model.ask("P(play = a | not s, h)")) == pytest.approx(0.2 / (0.2 + 0.6 * 2 / 9))
