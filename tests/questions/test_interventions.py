"""Wherever do(…) can enter, a learned model gives the data's effect, or refuses and says why."""

import pickle

import numpy as np
import pandas as pd
import pytest
from messages import act, numbers
from worked import shown

import bayesmagic as bm

# The textbook's front door. No yes/no Gene fits these rows.
ROWS = pd.DataFrame(
    [(s, t, c) for s in ("yes", "no") for t in ("yes", "no") for c in ("yes", "no")],
    columns=["Smoke", "Tar", "Cancer"],
).assign(n=[57, 323, 2, 18, 19, 1, 342, 38])
HIDDEN = "data rows\nweight n\nsmooth none\nhidden Gene\nGene -> Smoke, Cancer\n"
DOOR = HIDDEN + "Smoke -> Tar -> Cancer\n"
BOW = HIDDEN + "Smoke -> Tar, Cancer\n"
CANCER = "P(Cancer | Smoke, Gene):\n  yes, yes: 0.3\n  yes, no: 0.1\n  no, yes: 0.9\n  no, no: 0.8\n"

WET = pd.DataFrame({"Rain": ["yes", "yes", "no", "no"], "Wet": ["yes", "no"] * 2, "n": [270, 30, 70, 630]})
SEARCH = "data rows\nweight n\nsmooth none\nlearn structure\n"


def learned(cell, rows=ROWS):
    return bm.bayesnet(cell, rows=rows)


def chance(model, question):
    return float(model.ask(question))


def copies(model, folder, rows):
    """The model, and each way of getting another that has learned the same."""
    model.save(folder / "model.json")
    yield model
    yield bm.load(folder / "model.json")
    yield pickle.loads(pickle.dumps(model))
    yield model.update(rows)
    yield model.fit(rows)
    for rest in ("", "smooth none", "data rows", "update rows"):
        yield bm.bayesnet(f"use model\n{rest}", model=model, rows=rows)


@pytest.mark.parametrize("seed", range(3))
def test_the_front_door_is_the_datas_whatever_the_seed(seed):
    model = learned(f"{DOOR}seed {seed}", ROWS[list(np.roll(ROWS.columns, seed))])
    assert chance(model, "P(Cancer | do(Smoke))") == pytest.approx(0.5475)
    assert chance(model, "P(Cancer | do(not Smoke))") == pytest.approx(0.5025)
    assert chance(model, "P(Cancer | do(Smoke), not Tar)") == pytest.approx(0.5)


def test_every_question_gives_the_same_effect():
    door = learned(DOOR)
    model = bm.bayesnet("use door\nIll = Cancer and Tar", door=door)
    assert chance(model, "P(Ill | do(Smoke))") == pytest.approx(0.95 * 0.55)
    assert chance(model, "P(Cancer | do(Smoke)) - P(Cancer | do(not Smoke))") == pytest.approx(0.045)
    assert model.ask("P(Cancer | do(Smoke = *))").to_pandas()["yes"].tolist() == pytest.approx(
        [0.5475, 0.5025]
    )
    assert model.posterior("Cancer", "do(Smoke)")["yes"] == pytest.approx(0.5475)
    assert model.marginals({"do(Smoke)": "yes"})["Cancer"]["yes"] == pytest.approx(0.5475)
    assert model.probability("do(Smoke), Cancer") == pytest.approx(0.5475)
    assert chance(model, "P(Cancer | do(Smoke), belief(Tar: yes 0.5, no 0.5))") == pytest.approx(0.525)
    assert chance(model, "approximate P(Cancer | do(Smoke))") == pytest.approx(0.5475, abs=0.005)
    assert "0.5475" in shown(model.ask("map Cancer | do(Smoke)"))
    assert "0.5475" in shown(model.ask("show graph | do(Smoke)"))
    assert "Now P(Cancer) = 0.5475" in shown(model.ask("informative Cancer | do(Smoke)"))
    quiz = model.ask('quiz "?" P(Cancer | do(Smoke))').result
    assert quiz.check("0.5475").correct
    assert quiz.check("0.1475").misconception == "seeing for doing"
    rows = model.sample(100_000, "do(Smoke)")
    assert set(rows.columns) == {"Smoke", "Tar", "Cancer", "Ill"}
    assert (rows["Cancer"] == "yes").mean() == pytest.approx(0.5475, abs=0.005)
    for question in (
        "sensitivity P(Cancer | do(Smoke))",
        "solve P(Tar | Smoke) for P(Cancer | do(Smoke)) = 0.52",
    ):
        with pytest.raises(bm.QuestionError, match="by a formula"):
            model.ask(question)


def test_explain_shows_the_formula():
    working = shown(learned(DOOR).ask("explain P(Cancer | do(Smoke))"))
    assert "0.5475" in working
    assert "P(Tar | Smoke = yes)" in working
    assert "P(Smoke′) P(Cancer | Smoke′, Tar)" in working
    assert "Gene" not in working


@pytest.mark.parametrize(
    ("model", "cause", "effect", "reason"),
    [
        (learned(BOW), "Smoke", "Cancer", "Smoke ← Gene → Cancer"),
        (learned(SEARCH, WET), "Wet", "Rain", "`Rain -> Wet`"),
    ],
    ids=["hidden", "learned arcs"],
)
def test_every_question_refuses_an_effect_that_is_not_settled(model, cause, effect, reason):
    do, entry = f"do({cause})", next(f"P({v})" for v in model.variables if not model.parents(v))
    asked = f"P({effect} | {do})"
    questions = [
        *(f"{word} {asked}" for word in ("", "explain", "approximate", "sensitivity", 'quiz "?"', "1 -")),
        *(f"{word} {effect} | {do}" for word in ("map", "informative", "show")),
        f"P({effect} | do({cause} = *))",
        f"P({effect} or not {cause} | {do})",
        f"expect {asked} is 0.5",
        f"solve {entry} for {asked} = 0.5",
        f"sample 5 | {do}",
    ]
    calls = [
        *(lambda question=question: model.ask(question) for question in questions),
        lambda: model.posterior(effect, do),
        lambda: model.marginals(do),
        lambda: model.probability(f"{do}, {effect}"),
        lambda: model.sample(5, {do: "yes"}),
    ]
    for call in calls:
        with pytest.raises(bm.QuestionError) as caught:
            call()
        assert reason in str(caught.value)
    for question in ("whatif", "show graph |"):
        view = model.ask(f"{question} {do}")
        assert f"No figure for {effect}" in shown(view)
        assert view.to_pandas().loc[effect, "probability"].isna().all()
        assert "nan" not in view._repr_html_().lower().split()


def test_what_the_confounding_leaves_alone_is_answered():
    model = learned(BOW)
    assert chance(model, "P(Tar | do(Smoke))") == pytest.approx(0.95)
    assert chance(model, "P(Cancer | do(Tar))") == pytest.approx(chance(model, "P(Cancer)"))
    assert "Not ranked" in shown(model.ask("informative Tar | do(Smoke)"))
    for question in ("P(Cancer | do(Gene))", "P(Cancer | do(Smoke), Gene)", "P(Gene | do(Smoke), Cancer)"):
        with pytest.raises(bm.QuestionError, match=r"(concerns|depend on) Gene"):
            model.ask(question)


def test_copies_keep_the_effect_and_the_guard(tmp_path):
    for model in copies(learned(DOOR), tmp_path, ROWS):
        assert chance(model, "P(Cancer | do(Smoke))") == pytest.approx(0.5475)
    for cell, rows, question in ((BOW, ROWS, "P(Cancer | do(Smoke))"), (SEARCH, WET, "P(Rain | do(Wet))")):
        for model in copies(learned(cell, rows), tmp_path, rows):
            with pytest.raises(bm.QuestionError, match="does not settle"):
                model.ask(question)
        assert "does not settle" in shown(model.ask(f'save "{tmp_path}/model.bif"'))


def test_update_adds_to_the_counts_of_the_formula():
    more = ROWS.assign(n=[5, 1, 7, 2, 30, 9, 4, 60])
    whole, parts = learned(DOOR, pd.concat([ROWS, more])), learned(DOOR).update(more)
    assert chance(parts, "P(Cancer | do(Smoke))") == pytest.approx(chance(whole, "P(Cancer | do(Smoke))"))


def test_gaps_are_filled_from_the_rows_and_not_from_the_hidden_variable():
    rows = pd.concat([ROWS, ROWS.assign(Tar=None), ROWS.assign(Cancer=None)])
    assert chance(learned(DOOR, rows), "P(Cancer | do(Smoke))") == pytest.approx(0.5475)


def test_a_formula_that_needs_rows_that_are_not_there_is_refused():
    model = learned(DOOR, ROWS[(ROWS["Smoke"] == "yes") | (ROWS["Tar"] == "no")])
    with pytest.raises(bm.QuestionError, match="no row shows"):
        model.ask("P(Cancer | do(Smoke))")
    assert chance(model, "P(Cancer | do(not Smoke))") == pytest.approx((400 * 0.1 + 380 * 0.9) / 780)


def test_an_adjustment_that_needs_rows_that_are_not_there_is_refused():
    rows = ROWS[(ROWS["Smoke"] == "yes") | (ROWS["Tar"] == "no")]
    cell = "data rows\nweight n\nSmoke -> Tar, Cancer\nTar -> Cancer\n"
    model = learned(cell + "smooth none", rows)
    with pytest.raises(bm.QuestionError, match="Cancer given not Smoke, Tar, which no row shows"):
        model.ask("P(Cancer | do(Tar))")
    assert chance(model, "P(Cancer | do(Tar), Smoke)") == pytest.approx(0.15)
    assert chance(model, "P(Cancer | do(not Tar))") == pytest.approx((400 * 0.1 + 380 * 0.9) / 780)
    assert 0.15 < chance(learned(cell + "smooth laplace", rows), "P(Cancer | do(Tar))") < 0.5


def test_the_live_view_shows_what_is_settled_and_says_why_the_rest_is_not():
    def forced(model, name):
        view = model.whatif()
        assert not act(
            view, "click", v=model.variables.index(name), state=model.states(name).index("yes"), do=True
        )
        yes = {name: model.states(name).index("yes") for name in model.variables}
        return view, lambda name: numbers(view, model.variables.index(name))[yes[name]]

    view, figure = forced(learned(DOOR), "Smoke")
    assert figure("Cancer") == "0.5475" and not view.frame["paused"]
    assert not act(view, "slide", v=learned(DOOR).variables.index("Gene"), row=[], state=0, value="0.9")
    assert not figure("Cancer") and "has changed" in view.frame["paused"]["text"]

    view, figure = forced(learned(BOW), "Smoke")
    assert (figure("Tar"), figure("Cancer")) == ("0.9500", "")
    assert "Smoke ← Gene → Cancer" in view.frame["paused"]["text"]
    view.evidence = "do(Smoke), Cancer"
    assert not act(view, "open", v=0) and not view.frame["summary"]

    view, figure = forced(learned(SEARCH, WET), "Wet")
    assert not figure("Rain") and "Rain -&gt; Wet" in view.frame["paused"]["text"]


def test_written_tables_settle_what_they_settle():
    question = "P(Cancer | do(Smoke))"
    assert chance(learned(f"{BOW}P(Gene) = 0.25\n{CANCER}"), question) == pytest.approx(0.15)
    # Half of the rows smoke, so P(Gene) must be 0.25.
    smoking = "P(Smoke | Gene) = 0.8\nP(Smoke | not Gene) = 0.4\n"
    rows = pd.DataFrame(
        {"Smoke": ["yes", "yes", "no", "no"], "Cancer": ["yes", "no"] * 2, "n": [90, 410, 405, 95]}
    )
    assert chance(learned(HIDDEN + "Smoke -> Cancer\n" + smoking + CANCER, rows), question) == pytest.approx(
        0.15, abs=1e-4
    )
    for part in ("P(Gene) = 0.25", smoking):
        with pytest.raises(bm.QuestionError, match="confounds it"):
            learned(BOW + part).ask(question)


def test_a_written_table_that_measures_the_hidden_variable_settles_it():
    marker = "P(Marker | Gene) = 0.9\nP(Marker | not Gene) = 0.2\n"
    true = bm.bayesnet(f"P(Gene) = 0.25\nP(Smoke | Gene) = 0.8\nP(Smoke | not Gene) = 0.4\n{CANCER}{marker}")
    rows = (true.ask("P(Smoke, Cancer, Marker)").to_pandas()["probability"] * 1e4).rename("n").reset_index()
    cell = HIDDEN + "Smoke -> Cancer\n"
    assert chance(learned(cell + marker, rows), "P(Cancer | do(Smoke))") == pytest.approx(0.15, abs=1e-3)
    too_late = bm.bayesnet(f"use model\n{marker}", model=learned(cell + "Gene -> Marker", rows))
    with pytest.raises(bm.QuestionError, match="confounds it"):
        too_late.ask("P(Cancer | do(Smoke))")


def test_a_table_changed_after_the_fit_is_used_or_refused():
    def changed(table):
        return chance(bm.bayesnet(f"use door\n{table}", door=learned(DOOR)), "P(Cancer | do(Smoke))")

    assert changed("P(Tar | Smoke) = 0.5") == pytest.approx(0.525)
    for table in ("P(Gene) = 0.9", "P(Cancer | Tar, Gene) = 0.9"):
        with pytest.raises(bm.QuestionError, match="has changed"):
            changed(table)


def test_a_hidden_cause_with_enough_effects_can_be_set():
    rng = np.random.default_rng(0)
    flu = rng.random(2000) < 0.3
    rows = pd.DataFrame({name: flu ^ (rng.random(2000) < 0.1) for name in ("Fever", "Cough", "Ache")})
    model = learned("data rows\nhidden Flu\nFlu -> Fever, Cough, Ache", rows)
    assert chance(model, "P(Fever | do(Flu))") == pytest.approx(0.9, abs=0.03)
    assert chance(model, "P(Fever | do(Cough), Ache)") == pytest.approx(chance(model, "P(Fever | Ache)"))
    assert not model.core.learned.observed


def test_a_confounded_number_is_refused():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"Drug": rng.random(200) < 0.5, "Pulse": rng.normal(70, 5, 200)})
    model = learned("data rows\ngaussian Pulse\nhidden Fit\nFit -> Drug, Pulse\nDrug -> Pulse", rows)
    for question in ("P(Pulse | do(Drug))", "P(Pulse > 70 | do(Drug))", "P(Pulse = 70 | do(Drug))"):
        with pytest.raises(bm.QuestionError, match="Drug ← Fit → Pulse"):
            model.ask(question)


@pytest.mark.parametrize("name", ["Wet", "Damp"])
def test_the_arc_that_a_refusal_names_settles_the_effect(name):
    rows, question = WET.rename(columns={"Wet": name}), f"P(Rain | do({name}))"
    for search in ("learn structure", "learn tree"):
        cell = SEARCH.replace("learn structure", search)
        with pytest.raises(bm.QuestionError, match=f"`Rain -> {name}` or `{name} -> Rain`"):
            learned(cell, rows).ask(question)
        assert chance(learned(f"{cell}Rain -> {name}", rows), question) == pytest.approx(0.3)
        assert chance(learned(f"{cell}forbid Rain -> {name}", rows), question) == pytest.approx(270 / 340)
    found = learned(SEARCH, rows)
    ((cause, effect),) = found.edges
    for rest in ("", "data rows", "data rows\nlearn structure"):
        model = bm.bayesnet(f"use found\n{rest}\n{cause} -> {effect}", found=found, rows=rows)
        assert chance(model, f"P({cause} | do({effect}))") == pytest.approx(chance(found, f"P({cause})"))
    with pytest.raises(bm.QuestionError, match="does not settle"):
        bm.bayesnet("use found\ndata rows\nlearn structure", found=found, rows=rows).ask(question)


def test_a_learned_collider_settles_its_arcs():
    true = bm.bayesnet("P(A) = 0.3\nP(B) = 0.6\nP(C | A, B) = noisyor A 0.8, B 0.6, leak 0.1")
    model = learned("data rows\nlearn structure", true.sample(5000))
    assert chance(model, "P(C | do(A))") == pytest.approx(chance(true, "P(C | A)"), abs=0.02)
    assert chance(model, "P(A | do(C))") == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("cell", "rows", "refused", "answered"),
    [
        (BOW, ROWS, ["Smoke", "Gene"], "Tar"),
        (DOOR, ROWS, ["Smoke"], "Cancer"),
        (SEARCH, WET, ["Rain", "Wet"], None),
        (SEARCH + "Rain -> Wet", WET, [], "Wet"),
    ],
)
def test_the_text_of_a_model_keeps_its_guard(cell, rows, refused, answered, tmp_path):
    model = learned(cell, rows)
    model.ask(f'save "{tmp_path}/m.bayes"')
    text = bm.bayesnet(model.source)
    text.save(tmp_path / "m.json")
    grown = bm.bayesnet("use text\nCoin: yes, no\nP(Coin) = 0.5", text=text)
    for copy in (
        text,
        bm.load(tmp_path / "m.bayes"),
        bm.load(tmp_path / "m.json"),
        grown,
        bm.bayesnet(text.source),
    ):
        for name in [*refused, *filter(None, [answered])]:
            question = f"P({next(other for other in rows.columns[-2::-1] if other != name)} | do({name}))"
            if name == answered:
                assert chance(copy, question) == pytest.approx(chance(model, question))
            else:
                with pytest.raises(bm.QuestionError, match="may not settle"):
                    copy.ask(question)


def test_new_data_does_not_lift_the_guard_of_a_text(tmp_path):
    text, rows = bm.bayesnet(learned(SEARCH, WET).source), WET.loc[WET.index.repeat(WET.n), ["Wet", "Rain"]]
    for copy in (
        bm.bayesnet("use text\ndata rows", text=text, rows=rows),
        *copies(text.fit(rows), tmp_path, rows),
    ):
        assert chance(copy, "P(Rain | Wet)") == pytest.approx(270 / 340, abs=0.01)
        with pytest.raises(bm.QuestionError, match="may not settle"):
            copy.ask("P(Rain | do(Wet))")
    door = bm.bayesnet(learned(DOOR).source)
    again = bm.bayesnet("use door\ndata rows\nweight n\nsmooth none\nhidden Gene", door=door, rows=ROWS)
    assert chance(again, "P(Cancer | do(Smoke))") == pytest.approx(0.5475)


def test_the_text_of_a_hidden_markov_model_keeps_its_guard():
    cell = "data rows\nsequence\nhidden H\nH[t-1] -> H[t] -> X[t]"
    copy = bm.bayesnet(learned(cell, pd.DataFrame({"X": list("aabbbaabbb")})).source)
    with pytest.raises(bm.QuestionError, match="H is hidden"):
        copy.ask("P(X[2] | do(H[1]))")


def test_a_learned_model_guards_itself():
    with pytest.raises(bm.ModelError, match="written tables"):
        learned(SEARCH + "forbid do(Wet)", WET)
