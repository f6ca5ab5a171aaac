"""Every hint that offers text to type is followed, and the cell then runs.

A case is a cell with ‹ › around what its reader replaces, and the offer. The reader puts a number for `…`.
"""

import ast
import math
import re
from pathlib import Path

import pytest

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.language.keywords import KEYWORDS
from bayesmagic.language.parser import parse_cell

A = "P(A) = 0.2\n"
AB = "P(A) = 0.2\nP(B) = 0.3\n"
LINKS = A + "P(C | A = *) = 0.4\nP(D | C = *) = 0.5\nP(B | D = *) = 0.6\n"
SKY = "P(Sky) = sunny 0.7, cloudy 0.3\n"
ALARM = "P(T) = 0.1\nP(Alarm | T) = 0.8\nP(Alarm | not T) = 0.3\n"
PLAY = "P(Play) = 0.6\nP(Temp | Play = *) = normal(73, 6)\n"
ROWS = "data:\n  a b\n  x yes\n  y no\n"
NUMBERS = "data:\n  n c\n  1.5 yes\n  2.5 yes\n  3.5 no\n  5.5 no\n"
URNS = "P(Urn1) = 0.3\nP(Urn2) = 0.7\nP(Urn2 | Urn1)"
DICE = "X, Y: 1..3\nP(X) = uniform\nP(Y) = uniform\n"
GRAYS = A + "P(C = gray | A) = 0.2\nP(C = ‹grey› | not A) = 0.3"
CHOICE = A + "decision D: x, y\nU(D) = x 1, y 2\n"
CHAIN = "P(X[1]) = 0.5\nP(X[t] | X[t-1] = *) = 0.7\n"
GUARD = "P(Rain[t]) = 0.5\nP(Umbrella[t] | Rain[t] = *) = 0.7\n"
RATE = "theta ~ beta(1, 1)\nP(Heads | theta) = theta\n"
TALLY = "data:\n  Coin n\n  H 7\n  T 3\nweight n"
HMM = """states: a, b
observations: x, y
start: 0.5, 0.5
transition: [[0.9, 0.1], [0.3, 0.7]]
emission: [[0.8, 0.2], [0.1, 0.9]]
"""
NAMES = {"lung": bm.example("lung"), "rows": {"a": ["x", "y"]}, "p": 0.3}
NAMES["fee"] = bm.bayesnet("decision D\nutility Fee(D) = yes -1, no 0")

OFFERS = [
    ("P(A[t]) = 0.2\nP(‹A›)", "A[1]"),
    # Decisions, time and learning
    (CHOICE + "‹best thing to do›", "decide"),
    (CHAIN + "‹long run share of X›", "P(X[inf])"),
    ("P(X[0] = a) = 1\na -> c: 1, c -> c: 1\n‹P(eventually X = c)›", "P(X[inf] = c)"),
    ("‹heads = 7\ntails = 3›\nP(heads)", "counts: heads 7, tails 3"),
    ("‹A tack is thrown 10 times: 7 heads, 3 tails›\nP(heads)", "counts: heads 7, tails 3"),
    ("‹counts: 7 heads, 3 tails›\nP(heads)", "counts: heads 7, tails 3"),
    ("counts: a 7, b 3\n‹Dirichlet(2, 2, 2)›\nP(a)", "smooth 2"),
    (
        "P(A) = 0.5\nP(B) = 0.5\n‹P(C | A, B) = 0.9\nP(C | otherwise) = 0›",
        "*, *:",
        "P(C | A, B):\n  yes, yes: 0.9\n  *, *: 0",
    ),
    (
        "P(A) = 0.5\nP(B) = 0.5\nP(C | A, B) = 0.9\nP(C | A, not B) = 0.1\n‹P(C | not A) = 0›",
        "B = *",
        "P(C | not A, B = *) = 0",
    ),
    (A + "decision D: go, stay\n‹L›(D = *, A = *) = 5", "loss"),
    ("P(X) = 1: 0.5, 2: 0.5\n‹D(X)›", "SD(X)"),
    ("‹@relation days›", 'data "rows.arff"', "data example weather"),
    ("‹E(X) = 20›\nE(X)", "X ~ normal(20, variance 9)"),
    (AB + "‹forbid do(A = yes)›", "forbid do(A, B)"),
    ("‹Roll two fair dice today.›", "X: 1..6; P(X) = uniform"),
    ("X ~ poisson(2)\nY ~ poisson(3)\n‹P(X + Y = 4)›", "S ~ poisson(5)"),
    (CHAIN + "P(X[4] | ‹not X[1..3]›)", "X[1..3] in (no)"),
    (GUARD + "‹viterbi Umbrella = yes, yes, no›", "map Rain[1..3] | Umbrella[1..3] = (yes, yes, no)"),
    ("P(‹X_0) = 0.5\nP(X_t | X_{t-1}›) = 0.7", "X[t-1]", "X[0]) = 0.5\nP(X[t] | X[t-1] = *"),
    ("P(‹X_0) = 0.5\nP(X_t+1 = yes | X_t = no›) = 0.7", "X[t]", "X[0]) = 0.5\nP(X[t] | X[t-1] = *"),
    (ROWS + "P(b) = 0.5\n‹EM for a while›", "learn tables by em from written"),
    ("‹| a | b |\n|---|---|\n| x | y |›", "data:", "data:\n  | a | b |\n  |---|---|\n  | x | y |"),
    ("‹text, label\nfun, good›", "data:", "data:\n  text, label\n  fun, good\n  dull, bad"),
    (
        "‹P(sun tomorrow | rain today) = 0.3›\nP(X[t] = sun | X[t-1] = sun) = 0.9\nP(X[inf])",
        "P(X[t] = sun | X[t-1] = rain) = 0.3",
    ),
    (
        "A: x, y\nP(A) = uniform\nB: u, v\n‹P(B | A) = [[0.8, 0.2], [1, 0]]›\nP(B | y) = 1, 0",
        "P(B | A = x) = 0.8, 0.2",
    ),
    ("‹K is binomial with n = 10 and p = 0.5›", "K ~ binomial(10, 0.5)"),
    ("‹X = {0: 0.2, 1: 0.8}›", "P(X) = 0: 0.2, 1: 0.8"),
    # Events and trials
    ("‹The two are independent›\n" + AB, "independent A, B"),
    ("‹The two are mutually exclusive›\n" + AB, "P(A and B) = 0"),
    ("‹X ~ uniform(1, 6)›\nE[X]", "X: 1..6", "X: 1..6\nP(X) = uniform"),
    ("P(Hit) = 0.2\n‹X ~ Geometric(0.2)›", "P(2 times not Hit, 1 time Hit)"),
    ("P(Hit) = 0.2\n‹X ~ Geom(0.2)›", "1 / P(Hit)"),
    ("P(Heads) = 0.5\nP(‹3 Heads in 5 tosses›)", "3 times Heads, 2 times not Heads"),
    ("‹T ~ Exp(0.5)›\nP(N = 0)", "N ~ poisson(1)"),
    ("‹X ~ NegBin(3, 0.2)›\nP(K = 2) * 0.2", "K ~ binomial(9, 0.2)"),
    ("‹X ~ beta(1 + 3, 1 + 22)›", "beta(4, 23)", "X ~ beta(4, 23)"),
    ("‹P(X = k) = c*k for k = 1, 2, 3›", "P(X) = 1: 1/6, 2: 2/6, 3: 3/6"),
    (A + "‹c = ?›", "solve P(A) for P(B) = 0.3", "P(B | A) = 1; P(B | ~A) = 0; solve P(A) for P(B) = 0.3"),
    ("X: 1..6\nP(X) = uniform\nP(‹X is even›)", "X in (2, 4, 6)"),
    ("P(Boy1) = 0.5\nP(Boy2) = 0.5\n‹P(both children are boys)›", "P(Boy1 and Boy2)"),
    ("‹P(at least one Hit)›", "K ~ binomial(6, 0.2)"),
    (RATE + "‹data: 7 heads, 3 tails›", "map theta | 7 times Heads, 3 times not Heads"),
    ("‹counts of a coin were H 7, T 3›", "weight n", TALLY),
    ("‹Coin: H H T H›", "weight n", TALLY),
    ("‹p ~ Dirichlet(2, 2)›", "smooth 2", TALLY + "\nsmooth 2"),
    (TALLY + "\nP(H)‹ with Laplace smoothing›", "smooth laplace", "\nsmooth laplace"),
    (NUMBERS + "c -> n\n‹n is gaussian›", "gaussian n"),
    (NUMBERS + "‹n is discrete›", "categorical n"),
    (A + "decision D\nU(D) = yes 0, no 1\nU(A = *) = ‹sqrt(900)›", "30"),
    ("‹states a, b›\nP(a) = 0.5", "states: a, b"),
    ("states: a, b\n‹M =› [[0.9, 0.1], [0.3, 0.7]]\nP(X[inf])", "transition:"),
    (HMM.replace("observations: x, y", "observations: x, y\n‹seen: x, y, y›"), "forward x, y, y"),
    ("‹X ~ Zipf(2)›", "P(X) = 1: 0.2, 2: 0.8"),
    ("P(spam) = 0.5\nP(free | not spam) = 0.1\n‹w spam ham\nfree 30 5\nwin 9 4›", "P(free | spam) = 30/50"),
    # A line in plain words, by its topic
    (
        "states: a, b\nobservations: H, T\nstart: 1, 0\nA = [[1, 0], [0, 1]]\nB = [[0.5, 0.5], [0.9, 0.1]]\n"
        "‹observe H, H, T\nviterbi›",
        "viterbi H, H, T",
    ),
    (HMM + "‹run the HMM›", "filter x, y"),
    (CHAIN + "‹Where does it eventually end?›", "P(X[inf])"),
    ("states: a, b\n‹X ~ Markov chain›\nP(X[inf])", "transition: [[0.9, 0.1], [0.3, 0.7]]"),
    (RATE + "‹MLE theta›", "map theta | 7 times Heads, 3 times not Heads"),
    (ROWS + "‹add some pseudocounts›", "smooth 0.5"),
    (RATE + "‹a confidence interval›", "interval 90% theta | 7 times Heads, 3 times not Heads"),
    (RATE + "‹posterior predictive›", "P(Heads | 7 times Heads)"),
    ("‹Draw two cards at random›", "P(R1) = 3/5; P(R2 | R1) = 2/4; P(R2 | not R1) = 3/4"),
    ("‹roll a fair die›", "X: 1..6; P(X) = uniform"),
    ("‹6 independent trials›", "K ~ binomial(6, 0.2)"),
    (LINKS + "‹entropy of A›", "informative A"),
    (LINKS + "‹Bayes factor›", "P(B | A) / P(B | not A)"),
    (CHOICE + "‹What should I do?›", "decide"),
    ("X -> Y\n‹any confounders?›", "adjust X -> Y"),
    (LINKS + "‹Does B stay dependent on A?›", "independent A, B | C"),
    (LINKS + "‹do some sampling›", "approximate 1000 P(A | B)"),
    (ROWS + "b -> a\nclass b\n‹confusion matrix›", "evaluate"),
    (ROWS + "b -> a\nclass b\n‹Which class is it?›", "classify", "classify x"),
    (LINKS + "‹Which cause is most likely?›", "map A | B"),
    (DICE + "‹median of X›", "P(X <= 2)"),
    (DICE + "‹expected winnings›", "E[X]"),
    ("‹Smoking causes cancer›", "A -> B"),
    (LINKS + "‹What is the chance that it rains?›", "P(A | B)"),
    # Words and numbers
    ("P(A) = ‹1/1,000›", "1/1000"),
    ("P(A) = ‹0,1›", "0, 1"),
    ("P(A) = ‹1/2.500›", "1/2500"),
    ("P(A) = ‹1/2.500›", "1/2.5"),
    ("P(A) = ‹20›", "20%"),
    ("P(A) = ‹0.7 0.3›", "0.7, 0.3"),
    ("P(A) = ‹0.7 0.7›", "0.7"),
    ("X: 0.7, 2\nP(X) = ‹0.7 0.3›", "0.7: 0.3"),
    ("P(A) = $‹pp›", "p"),
    ("‹q = 0.3›", "P(q) = 0.3"),
    (A + "sample ‹2.5›", "0"),
    ("P(‹Wet grass›) = 0.5", '"Wet grass"'),
    # Statements
    (A + "P(B | A = *) = 0.1\n‹P(B | A)›\n  *: 0.1", "P(B | A):"),
    (ROWS + "‹clas b›\nb -> a", "class Play", "class b"),
    (ROWS + "b -> a\nP(b) = 0.5\n‹class: b›", "class Play", "class b"),
    ("‹class›: only\nP(A) = 0.2\nP(only) = 1", '"class"'),
    (ROWS + "a -> b\n‹class a, b›", "class a"),
    (ROWS + "‹learn structur›", "learn structure"),
    (ROWS + "‹learn nothing›", "learn tree"),
    (ROWS + "‹smooth›", "smooth laplace"),
    (ROWS + "‹smooth a b 2›", "smooth none"),
    (ROWS + "  ‹smooth none›", '"smooth" none'),
    ("‹data: rows›", "data rows"),
    ("‹use rows›", "data rows"),
    ("‹data lung›", "use lung"),
    ("‹›\nP(Smoker)", "use lung"),
    ("‹use asia›", "use example asia"),
    ("‹data example asia›", "use example asia"),
    ("use example ‹asai›", "asia"),
    (A + "P(B | A):‹›", "    yes: 0.9", "\n    yes: 0.9\n    no: 0.1"),
    # Models
    (AB + "P(C | A):\n  yes: 0.1\n  ‹not B›: 0.2", "*"),
    ("‹Sky = sunny, cloudy›", "Sky: sunny, cloudy"),
    ("‹›\nP(B | A = *) = 0.5", "P(A) = …"),
    (A + "A -> B\n‹›", "P(B | A):", "P(B | A):\n  *: 0.5"),
    ("P(Smoker) = 0.3\nP(C | ‹Smokr› = *) = 0.2", "Smoker"),
    ("P(Smoker) = 0.3\nP(C | Smoker) = 0.2\nP(C | not ‹Smokr›) = 0.1", "Smoker"),
    (A + "P(B | A) = 0.9\n‹›", "P(B | not A) = …"),
    (A + "P(B | A):\n  yes: 0.9\n  ‹›", "no: …"),
    (A + "P(B | A):\n  yes: 0.9\n  ‹›", "*: …"),
    (AB + "P(C | A = *, B):\n  yes, yes: 0.9\n  ‹›", "*, *: …"),
    (AB + "P(C | A, B = yes):\n  yes: 0.9\n  ‹›\nP(C | A = *, not B) = 0.1", "no: …"),
    (AB + "P(C | A, B):\n  yes, *: 0.9\n  no, no: 0.1\n  ‹›", "no, yes: …"),
    (AB + "P(C | A, B = yes):\n  *: 0.9\n‹›\nP(C | not A, not B) = 0.1", "P(C | A, not B) = …"),
    (A + "P(B | A):\n  ‹A=yes›: 0.1\n  no: 0.2", "yes"),
    (AB + "P(C | A) = 0.9\nP(C | ‹B›) = 0.2", "not A"),
    ("‹›\nP(Flu) = 0.3\nP(Cold) = 0.7\nP(F | Flu) = 0.9\nP(F | Cold) = 0.2", "Kind: Flu, Cold"),
    (AB + "A -> C\n‹›\nP(C | A, B) = noisyor A 0.5, B 0.5", "B -> C"),
    (AB + "A, B -> C\n‹P(C | A)› = uniform", "P(C | A, B)", "P(C | A = *, B = *)"),
    (
        A + "P(B | A) = 0.9\n‹P(B) = 0.6›",
        "solve P(…) for P(B) = 0.6",
        "P(B | not A) = 0\nsolve P(B | not A) for P(B) = 0.6",
    ),
    (A + "‹P(F | not A)› = noisyor A 0.4", "P(F | A)"),
    (AB + "‹P(F | A):\n  yes: noisyor A 0.4›", "P(F | A, B) = noisyor A 0.4, B 0.8"),
    (AB + "‹P(F | A)› = noisyor A 0.4, B 0.2", "P(F | …, B)", "P(F | A, B)"),
    ("P(‹Sky = a›) = a 0.5, b 0.5", "Sky"),
    ("Sky: a, b\nP(‹Sky›) = 0.2", "Sky = a"),
    ("Sky: a, b\nP(Sky) = ‹0.2›", "a 0.5, …", "a 0.5, b 0.5"),
    ("‹›\nP(Sky) = 0.2, 0.3, 0.5", "Sky: low, medium, high"),
    ("X: 1..2\nP(X) = uniform\nP(B | ‹X > 5›) = 0.1\nP(B | X = 2) = 0.2", "X = …", "X = 1"),
    ("X: a, b, c\nP(‹X != a›, Y) = 1", "X = …", "X = b"),
    (A + "P(‹-a›) = 0.8", "not a"),
    ("use lung\nP(Smoker) = 0.1\nP(‹+› | Smoker = *) = 0.5", "Test = +"),
    ("use lung\n‹›\nP(Old) = 0.1", "Old: yes, no"),
    ("use lung\nP(‹Smokr›) = 0.1", "Smoker"),
    (GRAYS, "gray"),
    ("‹›\nA: 0, 1\nP(A) = 0.5\nP(B | A = *) = 0.2, 0.8", "B: no, yes"),
    ("‹›\n" + re.sub("[‹›]", "", GRAYS), "C: gray, grey"),
    ("‹›\nP(Die) = uniform\nP(W | Die = 1) = 1\nP(W | Die != 1) = 0", "Die: 1..6"),
    ("‹›\nP(Die = 1) = 1/6\nP(Die > 1)", "Die: 0, 1"),
    ("‹›\n" + URNS, "Urn: Urn1, Urn2"),
    ("‹›\n" + URNS, "Urn1, Urn2: yes, no"),
    ("P(‹Cancr›) = 0.1\nP(T | Cancer = *) = 0.9\nP(Cancer)", "Cancer"),
    (A + "P(B | A):\n  ‹oui›: 0.9\n  *: 0.1", "yes"),
    ("P(A) = ‹0.2›\nP(B | A):\n  oui: 0.9\n  *: 0.1", "oui …, other …"),
    ("‹›\nP(Die = 6) = 1/6", "Die: 1..6", "Die: 1..6\nP(Die) = uniform"),
    ("X: 1, 2, ‹2.0›", '"2.0"'),
    # Events and questions
    (ALARM + "P(‹Alarm = T›)", "Alarm = yes"),
    (ALARM + "P(‹Alarm = T›)", 'T = "Alarm"'),
    (AB + "P(‹A in (B)›)", "A = B"),
    (ALARM + "P(T | ‹Alarm, Alarm›)", "Alarm"),
    (SKY + "P(not ‹Sky›)", "Sky = sunny"),
    (SKY + "P(‹suny›)", "Sky = sunny"),
    (SKY + "P(Sky = ‹suny›)", "sunny"),
    (SKY + "map ‹cloudy›", "Sky"),
    (SKY + "P(Day) = sunny 0.5, dull 0.5\nP(‹sunny›)", "Day = sunny"),
    (SKY + "expect P(‹Sky›) is 0.7", "Sky = sunny"),
    (SKY + A + "expect P(A | ‹Sky›) is 0.2", "Sky = sunny"),
    ("P(a) = 0.2\nP(b) = 0.3\nP(‹ab›)", "a and b"),
    (AB + "P(‹+a›)", "A"),
    (AB + "P(‹-a›)", "not A"),
    (AB + "P(A | ‹do(B), do(B = *)›)", "do(B = *)"),
    (A + "P(\"A'\") = 0.3\nP(‹A'›)", '"A\'"'),
    (PLAY + "P(Play | ‹Temp = hot›)", "Temp = 66.5"),
    (NUMBERS + "c -> n\n‹gaussian n›\nmap n", "bins n into 4"),
    (A + "‹informative›\nP(B) = 0.1", "informative A"),
    (A + "‹show grap›", "show graph"),
    (A + "solve P(A) for P(A) = ‹30›", "30%"),
    # Numbers
    (A + "‹5/6^4›", "(5/6)^4"),
    (DICE + "E[1/‹2X›]", "(2X)"),
    (DICE + "E[‹max(X)›]", "max(A, B)", "max(X, Y)"),
    ("x, y: 0, 1\nP(x) = P(y) = 0.5\nE[‹xy›]", "x * y"),
    (DICE + "P(‹X + Y›)", "X + Y >= 2"),
    (DICE + "X-Y: 0..2\nP(X-Y) = uniform\nE[‹X-Y›]", '"X-Y"'),
    (DICE + "‹Z = 1 + 2›", "Z = A + B", "Z = X + Y"),
    (A + "B = ‹-A›", "not A"),
    (SKY + "P(C | Sky) = noisyor ‹Sky 0.4›", "Sky = cloudy 0.4"),
    ("‹K: 0..2›\nK ~ binomial(3, 0.5)", "K: 0..3"),
    # Data
    ("data:\n  d c\n  2024-03-01 yes\n  2024-04-02 no\ndate d as month\nP(c | ‹d = soon›)", "d = 2024-03-05"),
    (ROWS + "‹›\nTheme -> a, b", "hidden Theme"),
    (ROWS + "‹bb› -> a", "b"),
    (
        "data:\n  n c\n" + "".join(f"  {i}.5 yes\n" for i in range(30)) + "  none no\n‹›\nc -> n",
        'missing "none"',
    ),
    # Graphs and algorithms, in the books' words
    (LINKS + "‹dsep(A, C, B)›", "independent A, B | C"),
    (LINKS + "‹Are A and B d-connected?›", "independent A, B | C"),
    ("Z -> X, Y\nX -> Y\n‹Does Z satisfy the back-door criterion?›", "adjust X -> Y"),
    (LINKS + "‹parents of C›", "blanket C"),
    ("states: a, b\nP = [[0.9, 0.1], [0.3, 0.7]]\n‹initial:› 1, 0\nP(X_2)", "P(X[0]) ="),
    ("‹›P = [[0.9, 0.1], [0.3, 0.7]]\nP(X_2 = a | X_0 = b)", "states: a, b", "states: a, b\n"),
    (LINKS + "‹how does it factorize?›", "parameters"),
    ("A -> B -> C\n‹Is it Markov equivalent with its reverse?›", "equivalent A <- B <- C"),
    (CHOICE + "‹EVwPI›", "explain value A"),
    (LINKS + "‹junction tree, rooted at A›", "show junction tree"),
    (CHOICE + "‹highest expected utility›", "E[utility]"),
    (LINKS + "‹treewidth›", "show junction tree"),
    (LINKS + "‹eliminate C, D›", "explain P(A | B) eliminating C, D"),
    (AB + "‹P(A | B) using rejection sampling until it settles›", "approximate 1000 P(A | B) by rejection"),
    (AB + "‹gibbs P(A | B) with burn-in 100›", "by gibbs", "approximate 2000 P(A | B) by gibbs"),
    # Decisions
    ("use fee\n‹U(D)› = yes 3, no 0", "utility Fee(…)", "utility Fee(D)"),
    (A + "decision D\n‹P(D) = 0.5›", "A -> D"),
    (ALARM + "‹loss(guess = no)› = 5", "loss(guess = yes, T = no)"),
    (
        A + "decision D\nU(D) = 1\n‹›\nloss(guess = no, A) = 5",
        "decision guess",
        "U(not D) = 0\ndecision guess\nloss(guess, A) = 0\nloss(guess = *, not A) = 0",
    ),
    # Trials and intervals
    ("‹A -> B\nP(A, B) = 0.1›", "P(B | A)", A + "P(B | A = *) = 0.5"),
    (ALARM + "P(T | ‹Alarm, Alarm, Alarm›)", "3 times Alarm"),
    (ALARM + "‹P(2 times (T or Alarm))›", "P(T or Alarm)^2"),
    (ROWS + "a -> b\ninterval ‹0.9› P(b)", "90%"),
]


def hint_of(marked):
    with pytest.raises(bm.BayesError) as caught:
        run_cell(re.sub("[‹›]", "", marked), "bayesnet", NAMES)
    return caught.value.hint


@pytest.mark.parametrize("case", OFFERS, ids=lambda case: str(case[1]))
def test_a_cell_runs_once_its_hint_is_followed(case):
    marked, offer, *typed = case
    assert offer in hint_of(marked)
    text = typed[0] if typed else offer.replace("…", "0.5")
    run_cell(re.sub(r"(?s)‹.*›", lambda _: text, marked), "bayesnet", NAMES)


def test_pasted_arff_runs_once_it_is_saved_as_the_hint_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "@relation days\n@attribute sky {sun, rain}\n@data\nsun\nsun\nrain\n"
    (line,) = re.findall("`(.*?)`", hint_of(text.replace("@relation days", "‹@relation days›")))
    (tmp_path / "rows.arff").write_text(text)
    assert float(run_cell(f"{line}\nP(sun)", "bayesnet", {}).answers[0]) == pytest.approx(2 / 3)


def test_the_way_round_a_missing_distribution_or_question_gives_its_number():
    model, question = re.findall("`(.*?)`", hint_of("X ~ HGeom(5, 7, 4)"))
    drawn = run_cell(f"{model}\n{question}", "bayesnet", {}).answers[0]
    assert float(drawn) == pytest.approx(math.comb(5, 2) * math.comb(7, 2) / math.comb(12, 4))
    question = re.findall("`(.*?)`", hint_of("expected time to reach c from a"))[0]
    chain = "states: a, b, c\ntransition: [[1/2, 1/2, 0], [0, 3/4, 1/4], [1, 0, 0]]\n"
    assert float(run_cell(chain + question, "bayesnet", {}).answers[0]) == pytest.approx(2 + 4)


@pytest.mark.parametrize(
    ("line", "is_typo"),
    [("clasify a", True), ("indepedant A, B", True), ("stages 3", False), ("expected 3", False)],
)
def test_a_keyword_is_offered_only_for_a_typo(line, is_typo):
    assert ("did you mean" in hint_of(line)) == is_typo


def offers_in_the_source():
    """A pattern for each f-string of the language and the compiler that puts the user's words in an offer."""
    for folder in ("language", "compiler"):
        for path in Path(bm.__file__).with_name(folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.JoinedStr):
                    parts = [one.value if isinstance(one, ast.Constant) else "\0" for one in node.values]
                    is_note = parts[-1].endswith(".")
                    if not is_note and re.search(
                        r"\b(write|add the|add P|mean|as in|declare \w+)\b[^;]*\0", "".join(parts)
                    ):
                        yield path.name, re.escape("".join(parts).strip()).replace("\0", ".*")


def test_every_offer_in_the_source_has_a_case():
    hints = [hint_of(case[0]) for case in OFFERS]
    patterns = list(offers_in_the_source())
    assert len(patterns) > 40
    assert [one for one in patterns if not any(re.search(f"(?s){one[1]}", hint) for hint in hints)] == []


def test_each_usage_is_in_the_language():
    examples = [text for keyword in KEYWORDS.values() for text in re.findall("`(.*?)`", keyword.usage)]
    assert len(examples) > len(KEYWORDS)
    for text in examples:
        parse_cell(text + "\n  a\n  x" if text.endswith(":") else text)
