"""Each question, on each further kind of model, gives the figure worked by hand or says why it cannot."""

import numpy as np
import pytest

import bayesmagic as bm

PAIR = "P({A}) = 0.3\nP({B} | {A}) = 0.9\nP({B} | not {A}) = 0.2\n"
PLAIN = {"A": "A", "B": "B"}
# In each, P(A) = 0.3, P(B | A) = 0.9 and P(B | not A) = 0.2.
KINDS = {
    "computed": PAIR + "Sum = A + B",
    "binomial": PAIR + "P(K | B) = binomial(3, 0.5)\nP(K | not B) = binomial(3, 0.1)",
    "poisson": PAIR + "P(N | A) = poisson(3)\nP(N | not A) = poisson(1)",
    "rate": "R ~ beta(3, 7)\nP(A | R) = R\nP(B | A) = 0.9\nP(B | not A) = 0.2",
    "facts": "P(A) = 0.3\nP(B) = 0.41\nP(A and B) = 0.27",
    "decision": PAIR + "decision D\nB -> D\nU(D, A):\n  yes, yes: 5\n  yes, no: -3\n  no, *: 0",
    "time": "P(A[1]) = 0.3\nP(A[t] | A[t-1]) = 0.7\nP(A[t] | not A[t-1]) = 0.1\n"
    "P(B[t] | A[t]) = 0.9\nP(B[t] | not A[t]) = 0.2",
    "tuned": "data:\n  A, B, n\n  yes, yes, 270\n  yes, no, 30\n  no, yes, 140\n  no, no, 560\n"
    "weight n\nclass A\nsmooth none\ntune",
}
POSTERIOR = 0.27 / 0.41
FIGURES = {
    "P({A} | {B})": POSTERIOR,
    "P({A} or {B})": 0.44,
    "P({B} | do({A}))": 0.9,
    "P({A} | do({B}))": 0.3,
    "P({A} | likelihood({B}: yes 1, no 0.5))": 0.285 / 0.705,
    "P({A} | belief({B}: yes 0.5, no 0.5))": (POSTERIOR + 0.03 / 0.59) / 2,
    "P({A} | 2 times {B})": 0.243 / 0.271,
    "1 - P({B})^2": 1 - 0.41**2,
    "E[{A} + {B}]": 0.71,
    "Var({A} | {B})": POSTERIOR * (1 - POSTERIOR),
    "explain P({A} | {B})": POSTERIOR,
    "explain E[{A} | {B}]": POSTERIOR,
    "explain P({B}) eliminating {A}": 0.41,
    "solve P({A}) for P({B}) = 0.55": 0.5,
}
OTHERS = [
    *(
        f"approximate 4000 P({{A}} | {{B}}){how}"
        for how in ("", " by rejection", " by weighting", " by gibbs")
    ),
    *(f"show {what}" for what in ("graph", "tables", "joint", "data", "arcs", "steps", "{A}")),
    *(f"show {what}" for what in ("moral graph", "junction tree", "equivalence class", "graph with tables")),
    *("explain approximate 3 P({A} | {B})", "sensitivity P({A} | {B})", "interval P({A} | {B})"),
    *("map {A} | {B}", "map | {B}", "classify {B}", "informative {A}", "sample 3 | {B}", "whatif {B}"),
    *("independent {A}, {B}", "blanket {A}", "parameters", "equivalent {A} <- {B}", "adjust {A} -> {B}"),
    *("score", "evaluate for {A}", "decide", "value {A}", "E[utility]", 'quiz "?" P({A} | {B})'),
]


def tuned_figures(classifier):
    """The tables no longer give A from B: P(a | B) ∝ P(a) exp(weight × line(a, B)), over both classes."""
    (line,) = classifier.tuning.lines
    products = np.array([0.3, 0.7]) * np.exp(line.weight * line.logs[:, 0])
    posterior = products[0] / products.sum()
    assert posterior != pytest.approx(POSTERIOR, rel=1e-4)  # or an answer from the tables would pass
    from_lines = {question: posterior for question, figure in FIGURES.items() if figure == POSTERIOR}
    return {**FIGURES, **from_lines, "Var({A} | {B})": posterior * (1 - posterior)}


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind):
    return (bm.naivebayes if kind == "tuned" else bm.bayesnet)(KINDS[kind].format(**PLAIN))


@pytest.fixture(scope="module")
def ask(kind, model):
    names = {"A": "A[1]", "B": "B[1]"} if kind == "time" else PLAIN

    def ask(question):
        """The answer, made in every form; or None for a refusal, which must have its place."""
        try:
            answer = model.ask(question.format(**names))
        except bm.BayesError as refusal:
            assert refusal.line == 1, question
            assert kind != "tuned" or question == "show steps" or "tune" in refusal.message, question
            return None
        assert all(answer.page().bundle().values()), question
        return answer

    return ask


def test_figures(kind, model, ask):
    figures = tuned_figures(model.core) if kind == "tuned" else FIGURES
    answers = {question: ask(question) for question in FIGURES}
    found = {question: float(answer) for question, answer in answers.items() if answer is not None}
    assert len(found) >= len(FIGURES) / 2
    assert found == pytest.approx({question: figures[question] for question in found})


def test_other_questions(ask):
    for question in OTHERS:
        answer = ask(question)
        if answer is not None and question.startswith("approximate"):
            assert float(answer) == pytest.approx(POSTERIOR, abs=0.05)
