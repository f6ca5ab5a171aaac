"""Each wrong answer here is worked out by hand, the way a student who made that slip would."""

from fractions import Fraction

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell

TEST = "P(Cancer) = 0.008\nP(Positive | Cancer) = 0.98\nP(Positive | not Cancer) = 0.03"
ILL = (TEST, "P(Cancer | Positive)")
SMOOTHED = ("age -> buys_computer\ndata example buys_computer", "P(buys_computer | age <= 30)")
LUNG, LAWN = "use example lung", "use example sprinkler"
CLINIC = (TEST.replace("0.008", "0.1"), "P(Cancer | Positive)")
CALL = ("use example burglary", "P(JohnCalls | Burglary, not Earthquake)")
SUN = "P(Sun) = 0.5\nP(Ice | Sun) = 0.8\nP(Ice | not Sun) = 0.2\nP(Burn | Sun) = 0.4\nP(Burn | not Sun) = 0.1"


def quiz(cell, question):
    return bm.bayesnet(cell).ask(f'quiz "What is it?" {question}')


@pytest.mark.parametrize(
    "asked, typed",
    [
        *((ILL, typed) for typed in ("0.2085", ".21", "0,209", "49/235", "784 / 3760", "21%", " 20.85 % ")),
        *((ILL, typed) for typed in ("784/3,760", "7,840/37,600", "0,784/3,76")),
        *((ILL, typed) for typed in ("0.00784/0.0376", "2.1e-1", "0.2086", "= 0.21")),
        (SMOOTHED, "3/7"),
        ((TEST, "P(Cancer)"), "0.008"),
        ((TEST, "P(Cancer and not Cancer)"), "0"),
        ((TEST, "P(Positive | not Cancer) - P(Positive | Cancer)"), "−0.95"),
        ((TEST, "solve P(Cancer) for P(Cancer | Positive) = 0.5"), "3/101"),
        ((TEST, "map Cancer | Positive"), "No"),
        ((TEST, "classify Positive"), "not Cancer"),
        (("P(Coin) = heads 0.5, tails 0.5", "map Coin"), "tails"),
        ((LAWN, "map Sprinkler, Rain | WetGrass"), "no, yes"),
        ((LAWN, "map Sprinkler, Rain | WetGrass"), "Rain = yes, Sprinkler = no"),
        ((LUNG, "independent Smoker, FamilyHistory"), "yes"),
        (("P(C) = 1\nP(T | C):\n  *: normal(5, 1)", "P(T < 5)"), "1/2"),
    ],
)
def test_right_answers(asked, typed):
    assert quiz(*asked).result.check(typed).correct


@pytest.mark.parametrize(
    "asked, typed, name",
    [
        (ILL, "98%", "conditional reversed"),
        (ILL, "0.98/1.01", "prior ignored"),
        (ILL, "0.0078", "not normalised"),
        (ILL, "0.79", "complement"),
        (ILL, "0.008", "evidence ignored"),
        (CLINIC, "10%", "evidence ignored"),
        (CLINIC, "0.10", "evidence ignored"),
        (CLINIC, "0.098", "not normalised"),
        ((SUN, "P(Sun | Burn)"), "0.2", "not normalised or complement"),
        (CALL, "0.846", "branch forgotten"),
        ((SUN, "P(Burn | do(Ice)) - P(Burn | do(not Ice))"), "0.18", "seeing for doing"),
        ((SUN, "2 * max(0, P(Burn | do(Ice, Sun)) - P(Burn | do(Ice)))"), "0.12", "seeing for doing"),
        (SMOOTHED, "2/5", "smoothing left out"),
        ((TEST, "map Cancer | Positive"), "yes", "prior ignored"),
        ((LAWN, "P(WetGrass | do(Sprinkler))"), "0.927", "seeing for doing"),
        ((LUNG, "P(Smoker or FamilyHistory)"), "0.4", "overlap counted twice"),
        ((LUNG, "P(Smoker and LungCancer)"), "0.0933", "independence assumed"),
    ],
)
def test_misconceptions_are_named(asked, typed, name):
    verdict = quiz(*asked).result.check(typed)
    assert (verdict.correct, verdict.misconception) == (False, name)


@pytest.mark.parametrize(
    "typed, says",
    [
        ("0.2", "two significant digits"),
        ("0.206", "Close"),
        ("21", "% sign"),
        *((typed, "Not right") for typed in ("0.5", "0", "1", "1/3", "1e-999")),
        *((typed, "Type a decimal") for typed in ("", "maybe", "1/0", "1e999", "nan", "9" * 5000)),
    ],
)
def test_other_wrong_answers(typed, says):
    verdict = quiz(*ILL).result.check(typed)
    assert not verdict.correct and verdict.misconception is None
    assert says in verdict.message
    assert "0.2" not in verdict.message


def test_smoothing_the_prior_too_is_named():
    model = bm.naivebayes("data example weather\nsmooth laplace")
    item = model.ask("quiz P(play | outlook = overcast)").result
    assert item.check("50/59").misconception == "prior smoothed too"  # 10/16 × 5/12 against 6/16 × 1/8


@pytest.mark.parametrize(
    "answer, right, too_rough",
    [
        ("0.952", ["0.95", "95%"], ["1.0", "1"]),
        ("0.0952", ["0.095"], ["0.10", "10%"]),
        ("0.0998", ["0.10"], ["0.1"]),
        ("0.996", ["0.996"], ["1.0", "1.00", "100%"]),
        ("0.99999", ["1.0000"], ["1.0"]),
    ],
)
def test_rounding_up_adds_no_digit(answer, right, too_rough):
    item = quiz(f"P(A) = {answer}", "P(A)").result
    assert all(item.check(typed).correct for typed in right)
    assert not any(item.check(typed).correct for typed in too_rough)


def test_a_figure_that_a_slip_also_rounds_to_needs_more_digits():
    item = quiz(*CALL).result  # 0.849, and 0.846 without the silent alarm
    assert "more digits" in item.check("0.85").message and item.check("0.849").correct


def test_a_near_miss_is_not_blamed_on_rounding():
    assert (
        quiz(*ILL).result.check("0.206").message == "Close, but not right. Try again, or look at the working."
    )


def test_only_the_working_shows_the_answer():
    answer = quiz(*ILL)
    saved = repr(answer) + answer._repr_html_() + repr(answer.result)
    assert "What is it?" in saved
    assert "2085" not in saved and "49/235" not in saved
    with pytest.raises(bm.BayesError):
        float(answer)
    assert "0.00784 / 0.0376 = 0.2085" in answer.result.working_page().text()


def test_the_working_of_arithmetic_explains_each_part():
    answer = quiz(LAWN, "P(WetGrass | do(Sprinkler)) - P(WetGrass | do(not Sprinkler))")
    text = answer.result.working_page().text()
    assert text.count("Factorise") == 2
    assert "0.4950" in text


def test_advice_on_a_joint_table_speaks_of_no_paths():
    model = bm.bayesnet("P(A, B):\n  yes, yes: 0.5\n  no, no: 0.5")
    assert "products" in model.ask("quiz independent A, B").result.check("yes").message


@pytest.mark.parametrize("magic, cell", [("bayesnet", TEST), ("naivebayes", "data example weather")])
def test_a_cell_that_sets_a_quiz_does_not_show_its_model(magic, cell):
    question = "P(Positive)" if magic == "bayesnet" else "P(play)"
    assert run_cell(f"{cell}\n{question}", magic, {}).shows_model
    assert not run_cell(f"{cell}\nquiz {question}", magic, {}).shows_model


@pytest.mark.parametrize(
    "prompt, shown",
    [
        ("A share $p, or $third/$n of $who.", "A share 0.3, or 1/3/12 of Ann's."),
        (r"Is $P(A)$ worth $5, US$p or \$p?", "Is $P(A)$ worth $5, US$p or $p?"),
    ],
)
def test_a_prompt_shows_python_values(prompt, shown):
    names = {"p": 0.1 + 0.2, "third": Fraction(1, 3), "n": 12, "who": "Ann's"}
    (answer,) = run_cell(f'P(A) = $p\nquiz "{prompt}" P(A)', "bayesnet", names).answers
    assert answer.result.prompt == shown


def test_a_prompt_points_at_an_unknown_name():
    with pytest.raises(bm.BayesError, match="no Python variable named q") as caught:
        bm.bayesnet('P(A) = 0.5\nquiz "Is it $q?" P(A)')
    assert caught.value.span.typed == "$q"


def test_a_kept_answer_is_shown_without_a_verdict():
    right, wrong, unread = (repr(quiz(TEST, f"P(Cancer | Positive) is {a}")) for a in ("21%", "98%", "low"))
    assert "Your answer: 21%" in right and right.replace("21%", "98%") == wrong
    assert "cannot be read" in unread and "cannot be read" not in right


@pytest.mark.parametrize(
    "cell, question, right, wrong",
    [
        (*ILL, "0,21", "0.2"),
        (*ILL, 49 / 235, ""),
        (LAWN, "map Sprinkler, Rain | WetGrass", "no, yes", "yes, no"),
        (LUNG, "independent Smoker, FamilyHistory", "yes", "no"),
        (TEST, "solve P(Cancer) for P(Cancer | Positive) = 0.5", "3/101", "0.5"),
        ("P(R[0]) = 1\nP(R[t] | R[t-1]) = 0.7\nP(R[t] | not R[t-1]) = 0.3", "P(R[2])", "0.58", "0.7"),
    ],
)
def test_expect_marks_a_kept_answer_as_the_box_would(cell, question, right, wrong):
    text = f'{cell}\nexpect quiz "What is it?" {question} is $typed'
    bm.bayesnet(text, typed=right)
    with pytest.raises(AssertionError, match=r"not accepted|no answer yet"):
        bm.bayesnet(text, typed=wrong)
