"""Bad files: each gets its file, line and cause, and no damage gives any other kind of exception."""

import gzip
import random
import re
from pathlib import Path

import numpy as np
import pytest

from bayesmagic.common.config import MAX_TEXT_BYTES
from bayesmagic.errors import BayesError, FormatError, LimitError
from bayesmagic.formats import read_model
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork

SAMPLES = Path(__file__).parent / "samples"
ALL = sorted(path.name for path in SAMPLES.iterdir())

MISTAKES = [
    ("rows.bif", "  (summer, no) 0.05, 0.95;\n", "", 21, "P(Wet | Season = summer, Rain = no)"),
    ("rows.bif", "(summer, no)", "(spring, no)", 26, "given twice"),
    ("rows.bif", "(summer, no)", "(sumer, no)", 26, "sumer is not a state of Season"),
    ("rows.bif", "(summer, no)", "(summer)", 26, "names 1 state"),
    ("rows.bif", "0.05, 0.95;", "0.05, 0.95", 26, "no closing ;"),
    ("rows.bif", "0.05, 0.95", "0.5, 0.95", 26, "sums to 1.45"),
    ("rows.bif", "0.05, 0.95", "0.05, 95", 26, "sums to 95.05"),
    ("rows.bif", "0.05, 0.95", "-0.05, 1.05", 26, "negative"),
    ("rows.bif", "0.05, 0.95", "0, 0", 26, "all zeros"),
    ("rows.bif", "0.05, 0.95", "nan, 1", 26, "nan is not a number"),
    ("rows.bif", "0.05, 0.95", "NaN, NaN", 26, "with smoothing"),
    ("rows.bif", "0.05, 0.95", "0,05, 0,95", 26, "with a point"),
    ("rows.bif", "0.1;\n  (summer, yes) 0.8,", "0.1, 0.8;\n  (summer, yes)", 22, "has 3 numbers"),
    ("rows.bif", "[ 3 ]", "[ 4 ]", 5, "lists 3"),
    ("rows.bif", "summer, autumn", "summer, summer", 4, "summer twice"),
    ("rows.bif", "discrete [ 3 ]", "continuous", 5, "Season is a continuous variable"),
    ("rows.bif", "variable Wet", "variable Rain", 10, "declared twice"),
    ("rows.bif", "Rain | Season", "Rain | Seasn", 16, "did you mean Season?"),
    ("rows.bif", "( Season ) {\n  table", "( Season | Wet ) {\n  default", 13, "Season -> Wet -> Season"),
    ("rows.bif", "probability ( Season ) {\n  table 0.5, 0.3, 0.2;\n}\n", "", 4, "no table for Season"),
    ("rows.bif", "  (autumn)", "  property function max;\n  (autumn)", 17, "noisy-MAX"),
    ("tables.bif", '"spring is the default";', "oops", 18, "no closing ;"),
    (
        "tables.bif",
        "0.25 0.8 0.05 1 0.25 0.1 0.75 0.2 0.95 0",
        "0.1 0.25 0.75 0.8 0.2 0.05 0.95 1 0 0.25",
        6,
        "other order",
    ),
    ("tables.bif", "3 tables */", "", 2, "never closed"),
    ("v03.xml", '"nature"><NAME>Rain', '"gaussian"><NAME>Rain', 13, "Rain is a gaussian node"),
    ("v03.xml", "0.7 0.3<", "0.7<", 16, "has 5 numbers, and needs 6"),
    ("v03.xml", "0.05 0.95", "0.05 O.95", 21, "O.95 is not a number"),
    ("v03.xml", "<FOR>Season</FOR>", "<FOR>Season</FOR><NOISY/>", 15, "<noisy> is not understood"),
    ("v03.xml", "summer<", "<5<", 10, "&lt;"),
    ("v03.xml", "summer<", "&summer;<", 10, "undefined entity"),
    ("v03.xml", "]>", '<!ENTITY a "b">\n]>', 4, "never expanded"),
    ("v03.xml", "]>", '<!ENTITY a SYSTEM "garden.net">\n]>', 4, "never expanded"),
    ("v03.xml", "]>", '<!-- ] --><!ENTITY a "b">\n]>', 2, "never expanded"),
    ("garden.net", "node Rain", "continuous node Rain", 12, "Rain is a continuous node"),
    ("garden.net", "node Rain", "function Rain", 12, "Rain is a function node"),
    ("garden.net", "node Rain", "instance Rain : Sky (a = b; c = d)", 12, "instance of another network"),
    ("garden.net", "data = ( 0.5 0.3 0.2 );", "", 7, "no table for Season"),
    ("garden.net", "data = ( 0.5 0.3 0.2 )", "model_data = (Binomial (2, 0.5))", 14, "expressions"),
    ("garden.net", "( 0.5 0.3 0.2 )", "(1 1 1); model_data = (Binomial (2, 0.5))", 14, "expressions"),
    ("garden.net", "experience", "data", 18, "given twice"),
    ("garden.xdsl", 'cpt id="Rain"', 'cpt id="Rain" dynamic="terminal"', 9, "Rain is a terminal node"),
    (
        "garden.xdsl",
        "</nodes>",
        '<mau id="U"><expression/></mau></nodes>',
        19,
        "U is a multi-attribute utility node",
    ),
    ("garden.xdsl", "</nodes>", '<demorgan id="U"/></nodes>', 19, "U is a demorgan node"),
    ("garden.xdsl", "</nodes>", "</nodes><novelty/>", 19, "<novelty> is not understood"),
    ("gates.xdsl", "1 2 0 0 1", "1 1 0 0 1", 15, "each state of each parent once"),
    ("gates.xdsl", " 0.02 0.08 0.9", "", 16, "needs 18"),
    ("gates.xdsl", "no no no", "no no maybe", 21, "maybe is not a state of Spray"),
    (
        "garden.dne",
        "NATURE;\n\tdiscrete = TRUE;\n\tstates = (sp",
        "DISCONNECTED;\nstates = (sp",
        14,
        "disconnected node",
    ),
    ("garden.dne", "TRUE;\n\tstates = (sp", "FALSE;\nstates = (sp", 14, "continuous node"),
    ("garden.dne", "(Season);", "(Season); delays = ((1));", 22, "temporal node"),
    ("garden.dne", "(0.1),", "(@undef),", 27, "missing entries"),
    ("garden.dne", ", 0.05, 0.95, 1, 0, 0.25, 0.75", "", 32, "has 6 numbers, and needs 12"),
    ("garden.dne", "probs = (0.5, 0.3, 0.2)", 'equation = "P (Season) = 1"', 19, "equation and no table"),
    ("garden.dne", "(0.1),", "(@imposs),", 27, "marked impossible"),
    ("levels.dne", "parents = (Side)", "parents = (Title)", 12, "Title is a constant, and a parent of Prize"),
    ("levels.dne", "functable = (0, 10)", "probs = (#0, #2)", 12, "#2 is not a number"),
    ("bayes.uai", "BAYES", "SPARSEBAYES", 1, "found SPARSEBAYES"),
    ("bayes.uai", "2 0 1\n", "2 0 7\n", 7, "7 cannot be the index of a variable"),
    ("bayes.uai", "\n6\n", "\n5\n", 13, "it needs 6"),
    ("bayes.uai", "0.7 0.3\n", "0.7 0.3\n1\n", 15, "after the last table"),
    ("markov.uai", "0.5 0.3 0.2", "5 3 2", 1, "Markov network"),
]


@pytest.mark.parametrize("name, old, new, line, cause", MISTAKES)
def test_mistake_names_its_file_line_and_cause(tmp_path, name, old, new, line, cause):
    text = (SAMPLES / name).read_text()
    assert text.count(old) == 1
    (tmp_path / name).write_text(text.replace(old, new))
    with pytest.raises(FormatError) as caught:
        read_model(tmp_path / name)
    assert cause in str(caught.value)
    assert str(caught.value).startswith(f"{tmp_path / name}, line {line}: ")


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a.bif", b" \n", "empty"),
        ("a.bif", b"\x81\xfe\x90", "not text"),
        ("a.bif.gz", gzip.compress(b"network a {}" * 9, mtime=0)[:-12], "truncated or damaged"),
        ("a.neta", b"", "save it as .dne"),
        ("a.csv", b"", "cannot tell the format"),
        ("a.json", b"[1, 2]", "not a model saved by bayesmagic"),
        ("a.xml", b"<html></html>", "found <html>"),
    ],
)
def test_a_file_that_is_no_network(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(FormatError, match=cause):
        read_model(tmp_path / name)


def test_a_missing_file_suggests_its_neighbour():
    with pytest.raises(FormatError, match=r"did you mean .*rows\.bif"):
        read_model(SAMPLES / "row.bif")


def wide(parents):
    names = [f"v{i}" for i in range(parents + 1)]
    declared = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}\n" for name in names)
    return f"{declared}probability ({' '.join(names)}) {{ default 0.5 0.5; }}"


LIMITS = {
    "memory.bif": (wide(40), "memory limit is 2 GiB"),
    "parents.bif": (wide(70), "70 parents of v0"),
    "states.uai": ("BAYES 1 999999999", "999,999,999 states"),
    "variables.uai": ("BAYES 999999999 2", "999,999,999 variables"),
    "states.dne": ("bnet a { node A { numstates = 1e12; }; };", "states of A"),
    "nested.xml": ("<BIF>" + "<a>" * 100_000, "limit of 100"),
    "nested.dne": ("bnet a {" * 100_000, "limit of 100"),
    "nested.net": ("potential (A) { data = " + "(" * 500 + ")" * 500 + "; }", "limit of 100"),
    "nested.json": ("[" * 1_000_000, "limit of 100"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(tmp_path, name):
    text, cause = LIMITS[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(LimitError, match=cause) as caught:
        read_model(tmp_path / name)
    assert caught.value.line


def test_gzip_is_unpacked_no_further_than_the_limit(tmp_path):
    # A reader that went on to the end would report the damage there instead.
    (tmp_path / "a.bif.gz").write_bytes(gzip.compress(b" " * (MAX_TEXT_BYTES // 64)) * 4096 + b"damage")
    with pytest.raises(LimitError, match="64 MiB"):
        read_model(tmp_path / "a.bif.gz")


def sound_or_refused(path, text):
    path.write_text(text, encoding="utf-8")
    try:
        model = read_model(path)
    except BayesError as error:
        assert path.name in str(error)
        return None
    for v, table in enumerate(model.cpds if isinstance(model, BayesianNetwork) else ()):
        if isinstance(table, TabularCPD):
            assert table.values.shape == tuple(model.sizes[u] for u in (*model.parents[v], v))
            assert table.values.min() >= 0
            np.testing.assert_allclose(table.values.sum(axis=-1), 1, atol=1e-6)
    return model


@pytest.mark.parametrize("name", ALL)
def test_a_truncated_file_is_refused(tmp_path, name):
    text = (SAMPLES / name).read_text().rstrip().removesuffix(";")
    for end in range(0, len(text), max(len(text) // 200, 1)):
        assert sound_or_refused(tmp_path / name, text[:end]) is None, text[:end]


ODD = [
    *"(){}[]<>;,|\"'=&#%*\\\n\0é",
    "",
    "-1",
    "0",
    "7",
    "1e308",
    "1e999",
    "nan",
    "9" * 30,
    "null",
    "[]",
    "{}",
    "/*",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ALL)
def test_mutations_give_a_model_or_a_bayes_error(tmp_path, name):
    rng = random.Random(name)
    original = re.findall(r'"[^"\n]*"|[\w.]+|\s+|.', (SAMPLES / name).read_text())
    for _ in range(250):
        pieces = original.copy()
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(pieces))
            pieces[at : at + rng.choice([0, 1, 1, 1, 3])] = [rng.choice(rng.choice([ODD, original]))]
        sound_or_refused(tmp_path / name, "".join(pieces))
