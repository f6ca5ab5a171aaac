"""The live view's two lines, against the umbrella world's figures in Russell and Norvig."""

import pytest

import bayesmagic as bm

GUARD = """P(Rain[0]) = 0.5
P(Rain[t] | Rain[t-1]) = 0.7
P(Rain[t] | not rain[t - 1]) = 0.3
P(Umbrella[t] | Rain[t]) = 0.9
P(Umbrella[t] | not Rain[t]) = 0.2"""
TWO_DAYS = "Umbrella[1..2] = (yes, yes)"


def test_filtering_beside_smoothing():
    lines = bm.bayesnet(GUARD).ask(f"whatif {TWO_DAYS}").to_pandas()
    assert list(lines.loc[1]) == pytest.approx([0.818, 0.883], abs=5e-4)


def test_the_evidence_can_be_read_and_set():
    widget = bm.bayesnet(GUARD).whatif({"Umbrella[1..3]": [True, None, "no"]})
    assert widget.evidence == {"Umbrella[1]": "yes", "Umbrella[3]": "no"}
    widget.evidence = {"Rain[2]": False}
    assert widget.frame["rows"][0]["cells"][:3] == ["", "no", ""]
    widget.close()


def test_the_working_has_the_books_messages():
    model = bm.bayesnet(GUARD)
    smoothing = repr(model.ask(f"explain P(Rain[1] | {TWO_DAYS})"))
    assert all(figure in smoothing for figure in ("0.8182", "0.6900", "0.4100", "0.8834"))
    trellis = repr(model.ask(f"explain map Rain[1..2] | {TWO_DAYS}"))
    assert "● 0.2835 ← yes" in trellis  # 0.5 × 0.9 × 0.7 × 0.9


def test_a_blanket_reaches_into_the_next_step():
    assert "Rain[3]" in repr(bm.bayesnet(GUARD).ask("show Rain[2]"))


def test_a_model_learned_around_a_hidden_variable_shows_how_em_went():
    rows = bm.bayesnet(GUARD).sample(60)[["Umbrella"]]
    cell = "data rows\nsequence\nhidden Rain\nRain[t-1] -> Rain[t] -> Umbrella[t]"
    assert "The data never shows Rain" in bm.bayesnet(cell, rows=rows)._repr_html_()


def test_capitals_do_not_change_what_is_shown_or_saved(tmp_path):
    model = bm.bayesnet(GUARD)
    assert repr(model.ask("show Tables")) == repr(model.ask("show tables"))
    model.ask(f'save "{(tmp_path / "steps.svg").as_posix()}" with Names')
    assert "step t − 1" in (tmp_path / "steps.svg").read_text("utf-8")
