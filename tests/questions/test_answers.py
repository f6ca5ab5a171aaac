"""What each question says, and how it fails."""

from statistics import NormalDist

import pytest

import bayesmagic as bm

LAWN = """
P(Cloudy) = 0.5
P(Sprinkler | Cloudy):
    yes: 0.1
    no:  0.5
P(Rain | Cloudy):
    yes: 0.8
    no:  0.2
P(Wet | Sprinkler, Rain):
    yes, yes: 0.99
    no,  no:  0
    *,   *:   0.9
P(Shoes | Wet):
    yes: muddy 5/8, clean 3/8
    no:  muddy 0, clean 1
"""
PLAY = "P(Play) = 0.6\nP(Temp | Play):\n  yes: normal(73, 6.2)\n  no: normal(74.6, 7.9)"
SHOP = "data:\n  tea organic\n  yes yes\n  yes yes\n  yes no\n  no no\n  no no"
MAIL = """data:
    text, label
    Win a free prize now, spam
    Free entry win cash, spam
    Lunch at noon, ham
    Are you free for lunch, ham
text text"""


@pytest.fixture(scope="module")
def lawn():
    return bm.bayesnet(LAWN)


def words(shown):
    return " ".join(repr(shown).replace("█", "").replace("─", "").split())


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("P(rain | wet)", "P(Rain | Wet) = 0.7079 Rain probability prior yes 0.7079 0.5000 no 0.2921 0.5000"),
        (
            "P(Rain, Cloudy)",
            "P(Rain, Cloudy) = 0.4000 Rain Cloudy probability yes yes 0.4000 ◂ yes no 0.1000",
        ),
        ("P(muddy | Wet)", "P(Shoes = muddy | Wet) = 0.6250 (prior 0.4044)"),
        ("P(Wet | Sprinkler = *, not Rain, muddy)", "yes 1 0 no impossible"),
        ("P(Wet | do(Sprinkler = *))", "do(Sprinkler) Wet = yes no yes 0.9450 0.05500 no 0.4500 0.5500"),
        ("P(Wet|do(Sprinkler)) - P(Wet|do(not Sprinkler))", "= 0.9450 − 0.4500 = 0.4950"),
        ("(1 - P(Rain)) / (P(Rain) * 4)", "= (1 − 0.5000) / (0.5000 × 4) = 0.2500"),
        ("map Rain | Wet", "Rain = yes with probability 0.7079, given Wet"),
        ("map Cloudy", "A tie: yes and no"),
        ("independent Sprinkler, Rain", "Sprinkler ← Cloudy → Rain Cloudy is a common cause"),
        ("independent Sprinkler, Rain | Cloudy", "Yes: Sprinkler and Rain are independent given Cloudy"),
        ("independent Sprinkler, Rain | Cloudy, Shoes", "common effect, and its descendant Shoes is given"),
        ("independent Sprinkler, Rain | Cloudy, likelihood(Wet: yes 2, no 1)", "Sprinkler → Wet ← Rain"),
        ("independent Sprinkler, Rain | Cloudy, Sprinkler or Rain", "Sprinkler → (Sprinkler or Rain) ← Rain"),
        ("independent Cloudy, Shoes | do(Wet = *)", "Yes"),
        ("independent Cloudy, Shoes, Rain | Wet", "Cloudy → Rain"),
        ("show Rain", "P(Rain | Cloudy) Cloudy Rain = yes no yes 0.8 0.2 no 0.2 0.8"),
        ("show Rain", "parents: Cloudy children: Wet its children's other parents: Sprinkler"),
        ("show graph | Wet", "Given Wet · P(evidence) = 0.6471"),
        ("show graph", "Sprinkler, Rain -> Wet"),
        ("show tables", "P(Shoes | Wet) Wet Shoes = muddy clean yes 0.625 0.375 no 0 1"),
        ("whatif Wet", "Rain yes 0.7079 0.5000"),
        ("expect P(Rain | Wet) is 0.71", "✓ P(Rain | Wet) is 0.71 (0.707928)"),
        ("solve P(Cloudy) for P(Rain) = 0.6", "P(Rain) can go from 0.2000 (at x = 0) to 0.8000"),
    ],
)
def test_what_an_answer_says(lawn, question, says):
    assert says in words(lawn.ask(question))


@pytest.mark.parametrize("check", ["P(Rain) is 0.500", "P(Wet | not Rain, not Sprinkler) is 0.000"])
def test_a_tick_does_not_repeat_an_exact_number(lawn, check):
    assert words(lawn.ask(f"expect {check}")) == f"✓ {check}"


def test_a_difference_of_equal_probabilities_is_zero(lawn):
    assert float(lawn.ask("P(Rain | Wet) * P(Wet) - P(Wet | Rain) * P(Rain)")) == 0


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        ("P(muddy | Wet) is 0.63", True),
        ("P(muddy | Wet) is 0.62", True),
        ("P(muddy | Wet) is 0.630", False),
        ("P(muddy | Wet) = 63%", True),
        ("P(muddy | Wet) is 5/8", True),
        ("P(muddy | Wet) is 6250001/10000000", False),
        ("P(muddy | Wet) is 1", False),
        ("P(muddy | Wet) is 0.7 within 0.075", True),
        ("P(muddy | Wet) is 0.7 within 0.074", False),
        ("P(muddy | not Wet) is 0", True),
        ("P(Rain) - 1 is -1/2", True),
        ("map Rain | Wet is yes", True),
        ("map Rain | Wet is false", False),
        ("map Rain | Wet is Rain", True),
        ("map Rain | Wet is not Rain", False),
        ("map Cloudy is no", True),
        ("map Cloudy is yes", True),
        ("map Rain, Shoes | Wet is Rain = yes, Shoes = muddy", True),
        ("map Rain, Shoes | Wet is Rain = yes, Shoes = clean", False),
        ("independent Rain, Sprinkler is no", True),
        ("independent Rain, Sprinkler is yes", False),
    ],
)
def test_expect(lawn, check, holds):
    if holds:
        assert repr(lawn.ask(f"expect {check}")).startswith("✓")
    else:
        with pytest.raises(AssertionError, match=r"line 1: expected .*, but .* is \S"):
            lawn.ask(f"expect {check}")


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("P(Rain) / P(muddy | not Wet)", "cannot divide by P(muddy | not Wet), which is 0"),
        ("1 - P(Shoes)", "Shoes = muddy"),
        ("expect P(Wet | Rain = *) is 0.5", "a row for each state of Rain"),
        ("expect P(Wet) is yes", "expect map"),
        ("expect independent Rain, Wet is 0.5", "is yes"),
        ("expect show graph is 1", "no single value"),
        ("expect map Rain is Wet = yes", "one state for each of Rain"),
        ("expect map Shoes is mudy", "did you mean muddy"),
        ("independent Rain, rain", "twice"),
        ("independent Rain, Wet | Rain", "both asked about and given"),
        ("independent Rain, Wet | belief(Cloudy: yes 0.2)", "belief"),
        ("map | Cloudy, Sprinkler, Rain, Wet, muddy", "nothing left"),
        ("show grph", "show graph"),
        ("show data", "not learned from data"),
        ("show tables | Wet", "takes no evidence"),
        ("whatif muddy, not Wet", "impossible"),
        ("P(Rain | Cloudy = *, muddy, not Wet)", "Shoes = muddy and not Wet"),
    ],
)
def test_mistakes(lawn, question, says):
    with pytest.raises(bm.BayesError) as caught:
        lawn.ask(question)
    assert says in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.line == 1


def test_a_gaussian_leaf():
    model = bm.bayesnet(PLAY)
    yes, no = NormalDist(73, 6.2), NormalDist(74.6, 7.9)
    for question, expected in {
        "P(Temp = 66 | Play)": yes.pdf(66),
        "P(Temp = 66, not Play)": 0.4 * no.pdf(66),
        "P(Temp < 70)": 0.6 * yes.cdf(70) + 0.4 * no.cdf(70),
        "P(Temp > 70 and Temp <= 80 | not Play)": no.cdf(80) - no.cdf(70),
        "P(Temp > 135 | Play)": 7.6198530241605e-24,  # ten standard deviations
        "2 * P(Temp = 66 | belief(Play: yes 0.5))": yes.pdf(66) + no.pdf(66),
    }.items():
        assert float(model.ask(question)) == pytest.approx(expected, rel=1e-9, abs=0)
    variance = 0.6 * 6.2**2 + 0.4 * 7.9**2 + 0.6 * 0.4 * 1.6**2
    assert model.ask("P(Temp)").to_pandas().iloc[0].tolist() == pytest.approx([73.64, variance**0.5])
    assert model.ask("P(Temp | Play = *)").to_pandas().to_numpy() == pytest.approx(
        model.table("Temp").to_numpy()
    )
    assert "density" in words(model.ask("P(Temp = 66 | Play)"))
    assert "its density is" in words(model.ask("show graph | Temp = 66"))
    assert "<img" in model.ask("show Temp")._repr_html_()


def test_a_counted_joint_shows_its_counts():
    shop = bm.bayesnet(SHOP)
    assert "P(organic | tea) = 2/3 = 0.6667" in words(shop.ask("P(organic | tea)"))
    assert "yes yes 2 0.6667 0.4000 ◂" in words(shop.ask("show joint | tea"))
    assert "yes yes 0.4000 0.2400 ◂" in words(shop.ask("independent tea, organic"))
    assert "The one other combination has probability 0." in words(shop)


def test_a_classifier_shows_fractions_as_counted_and_how_it_read_the_data():
    shown = words(bm.naivebayes(SHOP + "\n  YES ?\n  ? no\nsmooth none"))
    assert "P(tea | organic) tea organic = yes no yes 2/2 = 1 1/3 0.3333" in shown
    assert "Read 6 rows" in shown and "Left out 1 row with no class" in shown and "1 in tea" in shown


def test_the_most_telling_words():
    # With 13 words and 9 and 8 occurrences, "win" has 3/22 in spam against 1/21 in ham.
    assert "spam word count probability likelier win 2 0.1364 2.86×" in words(
        bm.naivebayes(MAIL).ask("show text")
    )


def test_big_answers_are_cut_short_on_screen_alone():
    model = bm.bayesnet("Roll: 1..5000\nP(Roll) = uniform\nHigh = Roll > 4998")
    answer = model.ask("P(Roll | High)")
    assert "4999 0.5000" in words(answer) and "4,960 more rows" in words(answer)
    assert len(answer.to_pandas()) == 5000
    assert words(model.ask("P(Roll > 1000)")) == "P(Roll >= 1001) = 0.8000"
    for shown in (answer, model, model.marginals(), *map(model.ask, ["show tables", "P(High | Roll)"])):
        assert len(repr(shown).splitlines()) < 120 and len(shown._repr_html_()) < 60_000


def test_a_long_chain():
    rows = (f"P(X{i + 1} | X{i}):\n  yes: 0.9\n  no: 0.2" for i in range(1500))
    model = bm.bayesnet("\n".join(["P(X0) = 0.5", *rows]))
    assert "of 1,501 variables" in repr(model)
    assert "1,488 more … → X1500" in repr(model.ask("independent X0, X1500"))


def test_odd_names_stay_text():
    model = bm.bayesnet('"<i>A</i>": "<u>x</u>", y\nP("<i>A</i>") = 0.3, 0.7\nB = "<i>A</i>" = y')
    questions = [
        'P("<i>A</i>" | B)',
        "map",
        'independent "<i>A</i>", B',
        "show tables",
        "show B",
        "show joint",
    ]
    for shown in (model, model.marginals(), *map(model.ask, questions)):
        html = shown._repr_html_()
        assert "&lt;i&gt;A" in html and "<i>" not in html and "<u>" not in html


def test_a_classifier_of_gaussians_claims_no_smoothing():
    rows = {"x": [0.1, 0.5, 1.2, 1.9], "kind": list("aabb")}
    assert "Laplace" not in words(bm.naivebayes("data rows", rows=rows).ask("classify x = 1"))
    assert "Laplace" in words(bm.naivebayes(SHOP).ask("classify tea"))


def test_what_to_type_is_code_in_html_and_in_backticks_in_text():
    answer = bm.naivebayes(SHOP + "\nsmooth none").ask("classify not tea")
    assert "`smooth laplace`" in repr(answer)
    assert "<code>smooth laplace</code>" in answer._repr_html_()


def test_the_states_0_and_1_are_shown_as_numbers():
    model = bm.bayesnet("X, Y: 0, 1\nP(Y) = 0.5, 0.5\nP(X | Y):\n  0: 0.2, 0.8\n  1: 0.6, 0.4")
    assert repr(model.ask("P(X = 1 | Y = 0)")).startswith("P(X = 1 | Y = 0) = 0.8")


@pytest.mark.parametrize(
    ("table", "says"),
    [("P(N[t]) = poisson(3)", "no value of N"), ("N[t]: 1..5\nP(N[t]) = uniform", "cannot hold together")],
)
def test_findings_on_one_step_that_conflict(table, says):
    with pytest.raises(bm.BayesError, match=says):
        bm.bayesnet(f"{table}\nP(A[t]) = 0.5").ask("P(A[3] | N[2] = 2, N[2] > 3)")
