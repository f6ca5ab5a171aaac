"""JSON and cell text, for every kind of model."""

import dataclasses
import functools
import inspect
import json
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.compiler.writer import save_model
from bayesmagic.errors import FormatError
from bayesmagic.formats.json.cpds import KINDS as CODECS
from bayesmagic.model.cpd.base import CPD
from bayesmagic.model.cpd.gaussian import GaussianCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.render.report import smoothing_text

SAMPLES = Path(__file__).parent / "samples"
MAIL = pd.DataFrame(
    {
        "Sender": ["friend", "shop", "shop", "friend", "Shop", None, "friend", "bank"],
        "Size": [1.5, 20.0, 31.0, 2.5, 18.5, 4.0, 3.5, 9.0],
        "Hour": [9, 3, 23, 14, 2, 11, 19, 10],
        "Body": [
            "see you",
            "win now",
            "win win big",
            "see this",
            "big sale",
            "now you",
            "café now",
            "you pay",
        ],
        "Spam": ["no", "yes", "yes", "no", "yes", "no", "no", "yes"],
    }
)
KINDS = "class Spam\ngaussian Size\nbins Hour at 8, 18\n"
LEARNED = {
    "classifier": (bm.naivebayes, f"{KINDS}text Body\nsmooth Sender m = 3"),
    "presence": (bm.naivebayes, f"{KINDS}text Body as presence\nprior yes 0.1, no 0.9"),
    "wordless": (bm.naivebayes, f"{KINDS}ignore Body\nsmooth 0.5\nvariance population"),
    "tree": (bm.naivebayes, f"{KINDS}ignore Body\nlearn tree"),
    "counted": (bm.bayesnet, "bins Hour at 8, 18\nSpam -> Hour\nP(Spam) = 1/3\nsmooth none"),
    "bins_by_class": (
        bm.naivebayes,
        "class Spam\nkeep Spam, Size, Hour\nbins Size by class\nbins Hour into 2",
    ),
    "gradient": (bm.bayesnet, "Spam -> Sender\nSender -> Body\nlearn tables by gradient"),
    "searched": (bm.bayesnet, "keep Sender, Spam\nlearn structure"),
    "beside_a_gate": (bm.bayesnet, "bins Hour at 8\nSpam -> Hour\nJunk = Spam and Hour < 8"),
    "counted_joint": (bm.bayesnet, "keep Hour, Spam"),
    "smoothed_joint": (bm.bayesnet, "keep Hour, Spam\nsmooth 0.5"),
}
WRITTEN = {
    "written": "P(A) = 1/3\nP(B) = 0.25\nP(C | A, B) = noisyor A 0.4, B 0.8, leak 0.01\nD = A or not C",
    "gaussian": "P(A) = 0.5\nP(T | A):\n  yes: normal(-1, 6.2)\n  no: normal(1e9, variance 2975)",
    "joint": "P(A, B):\n  a, 0: 1/3\n  a, 1: 0.5\n  b, 1: 1/6",
    "graph": "A -> B -> C\nD: low, high",
    "odd": 'A: only\nB: "1..3"\nP(A) = only 1\nP(B | A):\n  only: "1..3" 1\nP(C) = a 1e-300, b 1',
}


def build(kind, data=MAIL):
    if kind == "hidden":
        return bm.bayesnet("data df\nhidden H\nH -> Spam, Sender", df=data)
    if kind in WRITTEN:
        return bm.bayesnet(WRITTEN[kind])
    magic, text = LEARNED[kind]
    return magic(f"data df\n{text}", df=data)


def assert_same(ours, theirs, path="model"):
    """Every field, however deep, so that one which the format forgets is noticed."""
    if dataclasses.is_dataclass(ours):
        assert type(ours) is type(theirs), path
        for name in {field.name for field in dataclasses.fields(ours)} - {"source", "places"}:
            assert_same(getattr(ours, name), getattr(theirs, name), f"{path}.{name}")
    elif isinstance(ours, dict):
        assert_same(tuple(ours.items()), tuple(theirs.items()), path)
    elif isinstance(ours, tuple):
        for i, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{path}[{i}]")
    else:
        assert np.array_equal(ours, theirs), path


def assert_same_probabilities(ours, theirs):
    assert ours.variables == theirs.variables
    if not isinstance(ours, BayesianNetwork):
        np.testing.assert_allclose(oracle.weights(theirs), oracle.weights(ours), rtol=1e-12)
        return
    assert (ours.parents, ours.target) == (theirs.parents, theirs.target)
    for first, second in zip(ours.cpds, theirs.cpds, strict=True):
        for name in ("mean", "variance") if isinstance(first, GaussianCPD) else ("values",):
            np.testing.assert_allclose(getattr(second, name), getattr(first, name), rtol=1e-12)


def reloaded(model, path):
    save_model(model.core, path)
    return bm.load(path)


@pytest.mark.parametrize("kind", [*LEARNED, *WRITTEN, "hidden"])
def test_json_keeps_everything(tmp_path, kind):
    model = build(kind)
    assert_same(model.core, reloaded(model, tmp_path / "a.json").core)


@pytest.mark.parametrize(
    "kind", [kind for kind in LEARNED if kind not in ("tree", "bins_by_class", "gradient", "searched")]
)
def test_update_goes_on_from_json(tmp_path, kind):
    updated = reloaded(build(kind, MAIL[:5]), tmp_path / "a.json").update(MAIL[5:])
    assert_same_probabilities(build(kind).core, updated.core)


@pytest.mark.parametrize("kind", sorted({*LEARNED, *WRITTEN, "hidden"} - {"classifier", "presence"}))
def test_cell_text_rebuilds_the_probabilities(tmp_path, kind):
    model = build(kind)
    assert_same_probabilities(model.core, reloaded(model, tmp_path / "a.bayes").core)
    assert_same_probabilities(model.core, bm.bayesnet(model.source).core)
    if kind in ("wordless", "tree"):
        assert_same_probabilities(model.core, bm.naivebayes(model.source).core)


def test_cell_text_shows_fractions_as_counted():
    assert "yes: <8 2/4, 8..18 1/4, >=18 1/4" in build("counted").source


def test_cell_text_reports_a_number_with_one_bin(tmp_path):
    model = bm.naivebayes("data df\nclass Spam\nbins Size by class", df=MAIL[["Spam"]].assign(Size=1.5))
    assert save_model(model.core, tmp_path / "a.bayes")[-1].endswith("`any`: Size.")


def test_words_have_no_cell_text(tmp_path):
    with pytest.raises(FormatError, match="Body is a text variable"):
        build("classifier").save(tmp_path / "a.bayes")


# These files were saved by the first release. They must keep opening: never save them again.
VERSION_1 = {
    "written": ("P(D)", 1 - 2 / 3 * (1 - 0.99 * 0.8)),
    "gaussian": ("P(A | T = 0)", 1),
    "joint": ("P(A = a | B = 1)", 0.75),
    "counted": ("P(Spam | Hour >= 18)", 1 / 3),
    "smoothed_joint": ("P(Spam | Hour = 3)", 0.75),
    # "win" is 3 of the 9 words of spam and none of the 8 others, in a vocabulary of 9.
    "classifier": ('P(Spam | Body = "win")', (4 / 18) / (4 / 18 + 1 / 17)),
}


@pytest.mark.parametrize("kind", VERSION_1)
def test_version_1_still_answers(kind):
    question, expected = VERSION_1[kind]
    assert float(bm.load(SAMPLES / f"v1_{kind}.json").ask(question)) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["classifier", "presence", "counted", "smoothed_joint"])
def test_version_1_still_updates(kind):
    updated = bm.load(SAMPLES / f"v1_{kind}.json").update(MAIL[:3])
    assert_same_probabilities(build(kind, pd.concat([MAIL, MAIL[:3]])).core, updated.core)


@pytest.mark.parametrize("setting", ["prior", "shares"])
def test_version_1_shares_that_miss_1_are_rescaled(tmp_path, setting):
    saved = json.loads((SAMPLES / "v1_classifier.json").read_text())
    (first, second), recipe = (
        bm.load(SAMPLES / "v1_classifier.json").states("Spam"),
        saved["training"]["recipe"],
    )
    shares = [[first, "1/2"], [second, "49/100"]]
    if setting == "prior":
        recipe["prior"] = shares
    else:  # so many imagined rows that the real ones do not show
        recipe.pop("prior", None)
        recipe["smooth_each"]["Spam"] = {"amount": str(10**12), "spread": True, "shares": shares}
    (tmp_path / "old.json").write_text(json.dumps(saved))
    model = bm.load(tmp_path / "old.json")
    for changed in (model.update(MAIL[:3]), bm.naivebayes("use m\nsmooth 2", m=model)):
        assert changed.posterior("Spam")[first] == pytest.approx(50 / 99)


def test_version_1_graphs_and_histories():
    assert bm.load(SAMPLES / "v1_graph.json").edges == (("A", "B"), ("B", "C"))
    assert bm.load(SAMPLES / "v1_hidden.json").core.learned.history.tables.method == "em"
    assert bm.load(SAMPLES / "v1_tree.json").core.learned.history.structure.method == "tree"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("v1_*.json")), ids=lambda path: path.stem)
def test_version_1_loses_nothing_on_its_way_to_the_current_version(tmp_path, path):
    def without_kinds(value):
        if not isinstance(value, dict):
            return value
        return {key: without_kinds(item) for key, item in value.items() if key != "kind"}

    model = bm.load(path)
    assert_same(model.core, reloaded(model, tmp_path / "a.json").core)
    saved = json.loads((tmp_path / "a.json").read_text())
    assert saved["version"] == 2
    original = json.loads(path.read_text())
    if model.core.learned:  # version 1 held the wording that is now made from codes
        report, learned = saved["training"]["report"], model.core.learned
        report["smoothing"] = smoothing_text(learned)
        assert report.pop("weights_are") == "counts"
        for column, read in zip(report["columns"], learned.report.columns, strict=True):
            column["reason"] = str(read.reason or "")
        if learned.spec.shape != "joint":  # its default was Laplace's rule in every table, however thin
            original["training"]["recipe"].setdefault(
                "smooth", {"amount": "1", "spread": False, "shares": []}
            )
    assert without_kinds(saved) | {"version": 1} == original


def test_version_1_keeps_the_line_that_defined_a_table():
    source = bm.load(SAMPLES / "v1_written.json").source
    assert "P(C | A, B) = noisyor A 0.4, B 0.8, leak 0.01\n" in source
    assert "D = A or not C\n" in source


VERSION_2 = {
    "noisy_max": ("P(Fever)", 1 - 0.99 * (1 - 0.1 * 0.4) * (1 - 0.8 / 30)),
    "logical": ("P(Win)", 1 - 0.9 * (1 - 0.5 * 0.3)),
    "computed": ("E[Sum] + P(Top)", 0.71 + 0.44),
    "poisson": ("P(A | N = 0)", 0.3 / (0.3 + 0.7 * np.e**2)),
    "rate": ("P(A | K = 4)", 7 / 14),
    "facts": ("P(A | B)", 27 / 41),
    "decision": ("E[utility]", 0.27 * 5 - 0.14 * 3),
    "costs": ("E[loss]", 9 / 14),
    "time": ("P(A[2])", 0.3 * 0.7 + 0.7 * 0.1),
    "sequences": ("P(A[2] | A[1])", 3 / 5),
    "resampled": ("P(B | A)", 15 / 19),
    "tuned": (
        'P(y | a = p, b = v, x = 1, t = "win")',
        0.8799634252256883,
    ),  # as it answered when it was saved
}


@pytest.mark.parametrize("kind", VERSION_2)
def test_version_2_still_answers(kind):
    question, expected = VERSION_2[kind]
    assert float(bm.load(SAMPLES / f"v2_{kind}.json").ask(question)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "question, cause", [("P(Die > 3)", "name them all"), ("P(Urn1, Urn2)", "states of one")]
)
def test_what_a_cell_left_unclear_is_still_refused_after_saving(question, cause, tmp_path):
    bm.bayesnet("P(Die = 1) = 1/6\nP(Urn1) = 0.3\nP(Urn2) = 0.7").save(tmp_path / "model.json")
    for path in (tmp_path / "model.json", SAMPLES / "v2_unclear.json"):
        with pytest.raises(bm.ModelError, match=cause):
            bm.load(path).ask(question)


def test_every_kind_of_cpd_has_a_codec():
    def kinds(base):
        for kind in base.__subclasses__():
            yield from kinds(kind) if inspect.isabstract(kind) else [kind]

    assert set(kinds(CPD)) == {codec.cpd_type for codec in CODECS.values()}


def test_the_deepest_event_of_the_language_is_read_back(tmp_path):
    model = bm.bayesnet("P(A) = 0.2\nP(B) = 0.3\nD = " + "(A or B and " * 100 + "B" + ")" * 100)
    assert reloaded(model, tmp_path / "a.json").source == model.source


def nested(depth):
    return functools.reduce(lambda event, _: {"not": event}, range(depth), HEADS)


HEADS = {"variable": "Heads", "states": ["yes"]}
EDITS = {
    "v1_classifier": [
        ("version", 3, "upgrade bayesmagic"),
        ("version", [1], "upgrade bayesmagic"),
        ("version", 2, "smoothing is not part of this format"),
        ("colour", "red", "colour is not part of this format"),
        ("class", "Size", "class must name a discrete variable"),
        ("parents.Spam", ["Nobody"], "must name different variables"),
        ("parents.Hour", ["Size"], "only discrete parents"),
        ("tables.Spam.kind", "table", "tables.Spam.kind is not part of version 1"),
        ("tables.Spam.probabilities", [1], "tables.Spam.probabilities has 1 entries, and needs 2"),
        ("tables.Spam.probabilities", [0.5, 0.6], "does not sum to 1"),
        ("tables.Spam.probabilities", [0.4, 0.6], "do not give the probabilities"),
        ("tables.Size.means", [float("nan"), 1], "finite numbers"),
        ("tables.Size.variances", [0, 1], "more than 0"),
        ("training.recipe.variance", "big", 'must be "sample" or "population"'),
    ],
    "v2_noisy_max": [
        ("tables.Fever.kind", "gaussian", 'must be "table", "noisy_max"'),
        ("tables.Fever.order", ["no"], "needs every state of Fever"),
        ("tables.Fever.order", ["no", "no"], "must name different states of Fever"),
        ("tables.Fever.order", ["yes", "no"], "leaves out a state that has an effect"),
        ("parents.Fever", ["Cold"], "needs an entry for each parent, and no other"),
        ("tables.Fever.causes.Flu.present", ["maybe"], "must name different states of Flu"),
        ("tables.Fever.causes.Flu.effect.probabilities", [0.2, 0.8], "has 2 entries, and needs 4"),
        ("tables.Fever.causes.Flu.effect.probabilities", [0.3, 0.7, 1, 0], "are not the probabilities"),
        ("tables.Fever.leak.probabilities", [0.9, 0.01], "leak.probabilities has a row that does not sum"),
    ],
    "v2_logical": [
        ("tables.Roll", {"kind": "logical", "origin": "written", "event": HEADS}, "a yes/no variable"),
        ("tables.Win.event", HEADS, "must name every parent"),
        ("tables.Win.event", {"or": []}, "must be a list of events"),
        ("tables.Win.event", {"xor": [HEADS]}, "xor is not part of this format"),
        ("tables.Win.event", {"variable": "Win", "states": ["yes"]}, "must name a parent"),
        ("tables.Win.event", {"variable": "Roll", "states": ["4"]}, "must name different states of Roll"),
        ("tables.Win.event", nested(300), "nested too deep"),
    ],
}


@pytest.mark.parametrize(
    "sample, path, value, cause", [(sample, *edit) for sample, edits in EDITS.items() for edit in edits]
)
def test_edited_json_is_checked(tmp_path, sample, path, value, cause):
    data = json.loads((SAMPLES / f"{sample}.json").read_text())
    *outer, key = path.split(".")
    functools.reduce(dict.get, outer, data)[key] = value
    (tmp_path / "a.json").write_text(json.dumps(data, indent=1))
    with pytest.raises(FormatError) as caught:
        bm.load(tmp_path / "a.json")
    assert cause in str(caught.value)
    assert caught.value.line > 1


def test_version_1_with_weights_that_sum_to_one_keeps_its_spreads(tmp_path):
    saved = json.loads((SAMPLES / "v1_classifier.json").read_text())
    training = saved["training"]
    rows, training["report"]["weight"] = training["report"]["rows"], 1
    for key in ("readings", "squared_distances"):
        training["tallies"]["Size"][key] = [total / rows for total in training["tallies"]["Size"][key]]
    (tmp_path / "shares.json").write_text(json.dumps(saved))
    model = bm.naivebayes("use old\nprior uniform", old=bm.load(tmp_path / "shares.json"))
    np.testing.assert_allclose(model.table("Size"), bm.load(SAMPLES / "v1_classifier.json").table("Size"))
