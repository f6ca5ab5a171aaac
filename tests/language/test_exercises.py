"""Textbook exercises as they might first be typed. Each works, or its message leads to a cell that does."""

import pytest

import bayesmagic as bm

ALARM = "P(B) = .001\nP(E) = .002\nP(J|A) = .9\nP(J|¬A) = .05\nP(M|A) = .7\nP(M|¬A) = .01\n"
DICE = "Die1, Die2: 1..6\nP(Die1) = uniform\n"

# name: (magic, cell, question, answer)
AS_TYPED = {
    "cancer test": (
        bm.bayesnet,
        "P(cancer) = .008\nP(~cancer) = .992\nP(T=+|cancer) = .98\nP(T=-|~cancer) = .97",
        "P(cancer|T=+) = ?",
        0.00784 / (0.00784 + 0.02976),
    ),
    "taxi cabs": (
        bm.bayesnet,
        "P(Cab = green) = 85%\nP(Cab = blue) = 15%\n"
        "P(Says = blue | Cab = blue) = 80%\nP(Says = green | Cab = green) = 80%",
        "P(Cab = blue | Says = blue)",
        12 / 29,
    ),
    "two children": (bm.bayesnet, "P(Boy1) = 1/2\nP(Boy2) = 1/2", "P(Boy1 ∩ Boy2 | Boy1 ∪ Boy2)", 1 / 3),
    "burglar alarm": (
        bm.bayesnet,
        ALARM + "P(A | B, E):\n  B, E: .95\n  B, ¬E: .94\n  ¬B, E: .29\n  ¬B, ¬E: .001",
        "P(j ∧ m ∧ a ∧ ¬b ∧ ¬e)",
        0.9 * 0.7 * 0.001 * 0.999 * 0.998,
    ),
    "toothache": (
        bm.bayesnet,
        "P(Toothache, Cavity):\n  T, T: .12\n  F, T: .08\n  T, F: .08\n  F, F: .72",
        "P(cavity ∨ toothache)",
        0.28,
    ),
    "a sum of three": (bm.bayesnet, DICE + "P(Die2) = uniform\n", "P(Die1 + Die2 = 3)", 1 / 18),
    "umbrella": (
        bm.bayesnet,
        "P(R0) = 0.5\nP(R1 | R0) = 0.7\nP(R1 | !R0) = 0.3\nP(U1 | R1) = 0.9\nP(U1 | !R1) = 0.2",
        "P(R1 | U1 = True)",
        9 / 11,
    ),
}

# name: (magic, cell, what is typed first, the fix that the message gives, what is typed then, check)
MENDED = {
    "meningitis": (
        bm.bayesnet,
        "P(m) = 1/50000\nP(s|m) = 0.7\n",
        "P(s) = 0.01",
        "`solve P(…) for P(s) = 0.01`",
        "P(s | not m) = 0.5",
        "solve P(s | not m) for P(s) = 0.01 is 0.009986",
    ),
    "heights": (
        bm.naivebayes,
        "P(Sex = male) = 0.5\nP(Height | Sex = female) = normal(5.4175, variance = 0.0972)\n",
        "P(Height | Sex = male) = N(5.855, 0.035)",
        "normal(73, variance 38.4)",
        "P(Height | Sex = male) = normal(5.855, variance 0.035)",
        "P(male | Height = 6) is 0.876",  # 1.5789 / (1.5789 + 0.2235)
    ),
}


@pytest.mark.parametrize("name", AS_TYPED)
def test_it_works_as_typed(name):
    magic, cell, question, expected = AS_TYPED[name]
    assert float(magic(cell).ask(question)) == pytest.approx(expected)


@pytest.mark.parametrize("name", MENDED)
def test_the_message_gives_the_fix(name):
    magic, cell, first, fix, then, check = MENDED[name]
    with pytest.raises(bm.BayesError) as caught:
        magic(cell + first)
    assert fix in caught.value.hint
    magic(f"{cell}{then}\nexpect {check}")
