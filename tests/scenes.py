"""Cells that the notebook and browser tests share."""

LUNG = """\
P(FamilyHistory) = 0.1
P(Smoker) = 0.3
P(LungCancer | FamilyHistory, Smoker):
    yes, yes: 0.8
    yes, no:  0.5
    no,  yes: 0.7
    no,  no:  0.1
P(Emphysema | Smoker) = 0.3
P(Emphysema | not Smoker) = 0.05
P(PositiveXRay | LungCancer) = 0.9
P(PositiveXRay | not LungCancer) = 0.2
P(Dyspnea | LungCancer, Emphysema):
    yes, yes: 0.9
    yes, no:  0.7
    no,  yes: 0.6
    no,  no:  0.1
"""

LAWN = """\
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
"""

TEST = """\
P(Cancer) = 0.008
P(Positive | Cancer) = 0.98
P(not Positive | not Cancer) = 0.97
"""

WEATHER = """\
data:
    outlook   temperature  humidity  windy  play
    sunny     85  85  false  no
    sunny     80  90  true   no
    overcast  83  86  false  yes
    rainy     70  96  false  yes
    rainy     68  80  false  yes
    rainy     65  70  true   no
    overcast  64  65  true   yes
    sunny     72  95  false  no
    sunny     69  70  false  yes
    rainy     75  80  false  yes
    sunny     75  70  true   yes
    overcast  72  90  true   yes
    overcast  81  75  false  yes
    rainy     71  91  true   no
smooth none
"""

MAIL = """\
data:
    text,                      label
    Win a free prize now,      spam
    "Free entry, win cash",    spam
    Lunch at noon?,            ham
    Are you free for lunch,    ham
    See you at the café,       ham
text text
"""

ABC = """\
P(A, B, C):
    0, 0, 0: 0.30
    0, 0, 1: 0.05
    0, 1, 0: 0.10
    0, 1, 1: 0.05
    1, 0, 0: 0.05
    1, 0, 1: 0.10
    1, 1, 0: 0.25
    1, 1, 1: 0.10
"""

ODD_NAME = "<i>&amp;</i>"
ODD_STATES = ["<b>x</b>", 'say "hi"', "a\\b", "$x$"]
ODD = r"""
"<i>&amp;</i>": "<b>x</b>", "say \"hi\"", "a\\b", "$x$"
P(Kind) = 0.4
P("<i>&amp;</i>" | Kind):
    yes: 0.1, 0.2, 0.3, 0.4
    no:  0.4, 0.3, 0.2, 0.1
"""


def strengths(causes):
    """0.1, 0.2, … 0.9, and round again."""
    return [(i % 9 + 1) / 10 for i in range(causes)]


def noisy_or(causes):
    """Causes C0, C1, … that are each present once in 100, their Effect with a leak of 0.02, and an Alarm."""
    names = [f"C{i}" for i in range(causes)]
    effects = [f"{name} {strength}" for name, strength in zip(names, strengths(causes), strict=True)]
    return (
        "".join(f"P({name}) = 0.01\n" for name in names)
        + f"P(Effect | {', '.join(names)}) = noisyor {', '.join(effects)}, leak 0.02\n"
        + "P(Alarm | Effect) = 0.9\nP(Alarm | not Effect) = 0.1\n"
    )
