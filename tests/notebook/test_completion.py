import pandas as pd
import pytest
import scenes
from IPython.core.completer import provisionalcompleter

SKY = 'Sky: sunny, "part cloud"\nSky -> "Ice cream"\nP(Mood) = glad 0.5, glum 0.5\nRoll: 1..12\n'
MOOD = 'Sky: sunny, "part cloud"\nAge: >30, <=30\nP(Mood | Sky, Age):\n  sunny, *: glad 0.9, glum 0.1\n'


def completed(shell, cell):
    """The last line as each offer would leave it."""
    with provisionalcompleter():
        offers = list(shell.Completer.completions(cell, len(cell)))
    return sorted((cell[: offer.start] + offer.text).split("\n")[-1] for offer in offers)


@pytest.mark.parametrize(
    "above, typed, offers",
    [
        ("", "exp", ["expect", "explain"]),
        ("", "learn structure by b", ["learn structure by bdeu", "learn structure by bic"]),
        ("", "smooth l", ["smooth laplace"]),
        ("", "pri(", []),
        ("", "P(prin", []),
        ('data "unread.csv"\nclass Survived  # Surely\n', "P(Sur", ["P(Survived"]),
        (SKY, "P(Sky) = su", ["P(Sky) = sunny"]),
        (SKY, "P(Sky | Mood = glad) = sunny 0.2, p", ['P(Sky | Mood = glad) = sunny 0.2, "part cloud"']),
        (SKY, "P(Sky) = un", ["P(Sky) = uniform"]),
        (SKY, "P(Wet | Mood, Sky) = noisyor Sky 0.2, M", ["P(Wet | Mood, Sky) = noisyor Sky 0.2, Mood"]),
        (MOOD, "  ", ['  "part cloud"', "  sunny"]),
        (MOOD + "# more\n", "  s", ["  sunny"]),
        (MOOD, '  "part cloud", <', ['  "part cloud", <=30']),
        (MOOD, "  Age = >", ["  Age = >30"]),
        (MOOD, "  *, *: g", ["  *, *: glad", "  *, *: glum"]),
        (MOOD, "  *, *: glad 0.5, ", ["  *, *: glad 0.5, glad", "  *, *: glad 0.5, glum"]),
        (MOOD, "P(Mood = glu", ["P(Mood = glum"]),
        ("Rain -> A\nA: near, far\nP(A | Sky):\n", "  rain: ne", ["  rain: near"]),
        ("P(A, B):\n  low, yes: 0.2\n", "  low, ", ["  low, no", "  low, yes"]),
        ("Risk: low, high\n", "prior ", ["prior high", "prior low", "prior uniform"]),
        (scenes.LUNG, "P(Dyspnea | not smo", ["P(Dyspnea | not Smoker"]),
        (scenes.LUNG, "P(Dyspnea | do(Lu", ["P(Dyspnea | do(LungCancer"]),
        (scenes.LUNG, "Smoker->Em", ["Smoker->Emphysema"]),
        (scenes.LUNG, "P(Smoker = ", ["P(Smoker = no", "P(Smoker = yes"]),
        (SKY, "P(Sky = p", ['P(Sky = "part cloud"']),
        (SKY, "P(sky in (sunny, p", ['P(sky in (sunny, "part cloud"']),
        (SKY, 'P("Ic', ['P("Ice cream"']),
        (SKY, "P(Mood != glu", ["P(Mood != glum"]),
        (SKY, "P(Roll = 1", ["P(Roll = 1", "P(Roll = 10", "P(Roll = 11", "P(Roll = 12"]),
        (scenes.WEATHER, "classify outlook = o", ["classify outlook = overcast"]),
        (scenes.WEATHER, "classify sunny, hum", ["classify sunny, humidity"]),
        (
            "data:\n  | age | buys |\n  |---|---|\n  | <=30 | no |\n",
            "classify age = <",
            ["classify age = <=30"],
        ),
        ("use example asia\n", "P(bro", ["P(bronc"]),
        ("", "use example as", ["use example asia"]),
    ],
)
def test_offers(shell, above, typed, offers):
    assert completed(shell, f"%%bayesnet\n{above}{typed}") == offers


def test_python_names_and_what_they_hold(shell, tmp_path, monkeypatch):
    shell.run_cell_magic("bayesnet", "screening --quiet", scenes.TEST)
    shell.user_ns.update(sales=pd.DataFrame({"region": ["north"], "sold": ["yes"]}), base_rate=0.1)
    assert completed(shell, "%%bayesnet\nuse scr") == ["use screening"]
    assert completed(shell, "%%bayesnet\nuse screening\nP(Pos") == ["P(Positive"]
    assert completed(shell, "%%naivebayes\ndata sal") == ["data sales"]
    assert completed(shell, "%%naivebayes\ndata sales\nclass reg") == ["class region"]
    assert completed(shell, "%%bayesnet\nP(A) = $base_") == ["P(A) = $base_rate"]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text("region,sold\nnorth,yes\nsouth,no\n")
    assert completed(shell, '%%naivebayes\ndata "sal')[0].startswith('data "sales.csv')
    shell.run_cell_magic("naivebayes", "--quiet", 'data "sales.csv"')
    assert completed(shell, '%%naivebayes\ndata "sales.csv"\nclassify region = s') == [
        "classify region = south"
    ]


def test_states_are_offered_in_their_own_order(shell):
    cell = "%%bayesnet\nSize: small, medium, large\nP(Fits | Size):\n    "
    with provisionalcompleter():
        offers = [offer.text for offer in shell.Completer.completions(cell, len(cell))]
    assert offers == ["small", "medium", "large"]


def test_options_and_other_cells(shell):
    assert completed(shell, "%%bayesnet lung --q") == ["%%bayesnet lung --quiet"]
    shell.user_ns["explanation"] = 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shell.Completer, "use_jedi", False)
        assert completed(shell, "expla") == ["explanation"]
