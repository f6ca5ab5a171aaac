"""What must hold of every question that shows its working: escaping, refusals, and a real network."""

import re

import pytest
from worked import DICE, JOINT, TEST

import bayesmagic as bm


def test_names_stay_text_in_html():
    model = bm.bayesnet('P("<i>") = "<u>" 0.4, b 0.6\nP("<s>" | "<i>"):\n  "<u>": 0.3\n  b: 0.9')
    target = 'P("<i>" = "<u>" | "<s>")'
    for question in [
        *(f"{word} {target}" for word in ("explain", "sensitivity", "approximate", 'quiz "<i>"')),
        f'solve P("<i>" = b) for {target} = 0.5',
        'classify "<s>"',
        'informative "<i>"',
        "sample 3",
    ]:
        html = model.ask(question)._repr_html_()
        assert "&lt;i&gt;" in html
        assert not re.search("<[ius]>", html)


RARE = "P(A) = 1e-4\nP(B | A) = 1\nP(B | not A) = 0\n"


@pytest.mark.parametrize(
    "cell, question, says",
    [
        (TEST, "classify Cancer", "is the class"),
        (JOINT, "classify A", "map"),
        (JOINT, "sensitivity P(A)", "needs arcs"),
        (JOINT, "solve P(A) for P(B) = 0.2", "needs arcs"),
        (TEST, "solve P(Positive) for P(Cancer) = 0.2", "P(Positive | Cancer)"),
        (TEST, "solve P(Cancer | Positive) for P(Positive) = 0.2", "not an entry"),
        (TEST, "solve P(Cancer) for P(Positive) = 20", "20%"),
        (DICE, "sensitivity P(Die | Crit)", "Die = fair"),
        (TEST, "informative Cancer | Cancer", "is given"),
        (RARE, "approximate 1000 P(A | B, not A)", "impossible"),
        (RARE, "explain P(A | B, not A)", "impossible"),
        (RARE, "sample 5 | B, not A", "impossible"),
        (TEST, "sample 100000000000", "memory limit"),
        (TEST, 'quiz "?" show graph', "no single answer"),
        (DICE, 'quiz "?" P(Die)', "Die = fair"),
        *(
            ("A -> B", question, "table")
            for question in (
                "classify B",
                "explain P(A)",
                "sensitivity P(A)",
                "solve P(A) for P(B) = 0.5",
                "informative A",
                "approximate P(A)",
                "sample 2",
            )
        ),
    ],
)
def test_mistakes_name_their_cause(cell, question, says):
    with pytest.raises(bm.BayesError) as caught:
        bm.bayesnet(cell).ask(question)
    assert says in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.line == 1


def test_large_networks(corpus):
    model = bm.load(corpus / "bnlearn/pathfinder.bif.gz")
    row = model.sample(1).iloc[0]
    given = ", ".join(f'{name} = "{row[name]}"' for name in model.variables[5:60:9])
    question = f'P(Fault = "{row["Fault"]}" | {given})'
    exact = float(model.ask(question))
    assert len(repr(model.ask(f"explain {question}"))) < 20_000
    slopes = model.ask(f"sensitivity {question}").to_pandas()
    solved = model.ask(f"solve {slopes.index[0]} for {question} = {exact!r}")
    assert float(solved) == pytest.approx(slopes["value"].iloc[0], abs=1e-9)
    estimate = model.ask(f"approximate {question}").to_pandas().iloc[0]
    assert abs(estimate["probability"] - exact) < 4 * estimate["standard error"]
