"""Each dialect of each format, on small samples whose tables are known."""

import gzip
import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest

from bayesmagic.formats import read_model

SAMPLES = Path(__file__).parent / "samples"
NAMED = ["rows.bif", "tables.bif", "v02.xml", "v03.xml", "garden.net", "garden.xdsl", "garden.dne"]
GARDEN = [
    [0.5, 0.3, 0.2],
    [[0.4, 0.6], [0.1, 0.9], [0.7, 0.3]],
    [[[0.9, 0.1], [0.25, 0.75]], [[0.8, 0.2], [0.05, 0.95]], [[1, 0], [0.25, 0.75]]],
]


def assert_garden(model):
    assert model.parents == ((), (0,), (0, 1))
    for table, expected in zip(model.cpds, GARDEN, strict=True):
        np.testing.assert_allclose(table.values, expected, atol=1e-15)


@pytest.fixture
def edited(tmp_path):
    def load(name, *changes):
        text = (SAMPLES / name).read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_model(tmp_path / name)

    return load


@pytest.mark.parametrize("name", [*NAMED, "bayes.uai", "markov.uai"])
def test_every_dialect_gives_the_same_network(name):
    model = read_model(SAMPLES / name)
    assert_garden(model)
    assert model.notes == ()
    if name in NAMED:
        assert model.names == ("Season", "Rain", "Wet")
        assert model.variables[0].states == ("spring", "summer", "autumn")


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_encodings_line_ends_gzip_and_capitals(tmp_path, name, encoding, newline):
    text = (SAMPLES / name).read_text().replace("summer", "été").replace("spring", "añoèß")
    path = tmp_path / f"{name}.gz".upper()
    path.write_bytes(gzip.compress(text.replace("\n", newline).encode(encoding)))
    model = read_model(path)
    assert_garden(model)
    assert model.variables[0].states == ("añoèß", "été", "autumn")
    assert bool(model.notes) == (encoding == "cp1252")


def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path):
    text = (SAMPLES / "v03.xml").read_text().replace("US-ASCII", "windows-1250").replace("autumn", "jesień")
    (tmp_path / "a.xml").write_bytes(text.encode("cp1250"))
    assert read_model(tmp_path / "a.xml").variables[0].states[2] == "jesień"


@pytest.mark.parametrize("name, saved_as", [("v03.xml", "weka.bif"), ("garden.xdsl", "genie.xml")])
def test_xml_under_another_ending(tmp_path, name, saved_as):
    (tmp_path / saved_as).write_bytes((SAMPLES / name).read_bytes())
    assert_garden(read_model(tmp_path / saved_as))


@pytest.mark.parametrize("state", ["<5", ">=7.5", "12+", "Asy/Patch", "0", "(0.5_1]", "very wet", "table"])
def test_unquoted_bif_states(edited, state):
    model = edited("rows.bif", ("summer", state))
    assert_garden(model)
    assert model.variables[0].states[1] == state


def test_bif_without_commas_or_in_capitals(edited):
    assert_garden(edited("rows.bif", (",", " "), ("|", ""), ("variable", "VARIABLE"), ("table", "Table")))


def test_bif_names_with_spaces(edited):
    assert edited("rows.bif", ("Season", "Time of year")).names[0] == "Time of year"
    model = edited("tables.bif", ("summer", "hot, (dry); {long}"))
    assert_garden(model)
    assert model.variables[0].states[1] == "hot, (dry); {long}"


def test_text_between_bif_blocks_is_reported(edited):
    model = edited("rows.bif", ("network garden", "My garden (2nd try)\n\nnetwork garden"))
    assert_garden(model)
    assert model.notes == ("Ignored 1 line of text outside the blocks, from line 1.",)


@pytest.mark.parametrize(
    "row, expected, cause",
    [
        ("0.33, 0.33, 0.33", [1 / 3] * 3, "rounded"),
        ("5, 3, 2", GARDEN[0], "counts"),
        ("50.5, 29.5, 20", [0.505, 0.295, 0.2], "counts"),
    ],
)
def test_rescaled_rows_are_reported(edited, row, expected, cause):
    model = edited("rows.bif", ("0.5, 0.3, 0.2", row))
    np.testing.assert_allclose(model.cpds[0].values, expected)
    assert len(model.notes) == 1
    assert all(word in model.notes[0] for word in ("1 row", cause, "Season"))


def test_hugin_normalises_any_row_and_reads_a_class(edited):
    model = edited(
        "garden.net",
        ("0.5 0.3 0.2", "0.25 0.15 0.1"),
        ("net\n{", "class garden\n{"),
        ('\\";\n}', '\\";\n'),
        (")));\n}", ")));\n}}"),
    )
    assert_garden(model)
    assert "Season" in model.notes[0]


@pytest.mark.parametrize(
    "fields, states",
    [
        (
            '("" "" ""); subtype = interval; state_values = (-infinity 0 2.5 infinity)',
            ("<0", "0..2.5", ">=2.5"),
        ),
        ('("" "" ""); subtype = number; state_values = (1 2 6.5)', ("1", "2", "6.5")),
        ('("" "" "")', ("0", "1", "2")),
        ("([0;1.5[ [1.5;3[ [3;4])", ("[0;1.5[", "[1.5;3[", "[3;4]")),
    ],
)
def test_hugin_states_without_labels(edited, fields, states):
    assert edited("garden.net", ('("spring" "summer" "autumn")', fields)).variables[0].states == states


def test_noisy_max_is_the_worst_of_independent_draws():
    model = read_model(SAMPLES / "gates.xdsl")
    pests = {"slugs": [0.5, 0.3, 0.2], "aphids": [0.1, 0.5, 0.4], "none": [0, 0, 1]}
    frosts, leak = [[0.6, 0.1, 0.3], [0, 0, 1]], [0.02, 0.08, 0.9]
    expected = np.zeros((3, 2, 3))
    for (p, pest), (f, frost) in itertools.product(enumerate(model.variables[0].states), enumerate(frosts)):
        for draws in itertools.product(range(3), repeat=3):
            chances = (row[draw] for row, draw in zip((pests[pest], frost, leak), draws, strict=True))
            expected[p, f, min(draws)] += math.prod(chances)
    np.testing.assert_allclose(model.cpds[2].values, expected, atol=1e-15)


def test_deterministic_node():
    spray = read_model(SAMPLES / "gates.xdsl").cpds[3].values
    assert spray[..., 0].tolist() == [[0, 0], [0, 1], [1, 1]]


def test_netica_levels_function_tables_and_constants():
    model = read_model(SAMPLES / "levels.dne")
    assert {variable.name: variable.states for variable in model.variables} == {
        "Dice": ("1", "2", "6"),
        "Depth": ("<0", "0..2.5", ">=2.5"),
        "Side": ("left", "right"),
        "Prize": ("10", "0"),
        "Coin": ("state0", "state1"),
    }
    assert [table.values.argmax(axis=1).tolist() for table in model.cpds[1:4]] == [
        [2, 0, 1],
        [1, 0, 1],
        [1, 0],
    ]
    assert all(name in note for name, note in zip(("Title", "Dice", "Depth"), model.notes, strict=True))


def test_tables_with_the_same_text(tmp_path):
    lines = [
        f"variable {name} {{ type discrete [2] {{ {states} }}; }}"
        for name, states in zip("ABCDE", ["a b", "b a", *["x y"] * 3], strict=True)
    ]
    lines += [f"probability ({name}) {{ table 0.5 0.5; }}" for name in "AB"]
    lines += [f"probability ({head}) {{ (a) 1 3; (b) 1 0; }}" for head in ("C | A", "D | B", "E | A")]
    (tmp_path / "a.bif").write_text("\n".join(lines))
    model = read_model(tmp_path / "a.bif")
    assert [table.values[:, 0].tolist() for table in model.cpds[2:]] == [[0.25, 1], [1, 0.25], [0.25, 1]]
    assert model.notes == ("Rescaled 3 rows to sum to 1 (counts or weights), in C, D and E.",)


def test_a_long_chain(tmp_path):
    count = 10_000
    lines = [f"variable v{i} {{ type discrete [2] {{ a, b }}; }}" for i in range(count)]
    lines += [f"probability (v{i + 1} | v{i}) {{ (a) 1, 0; (b) 0.5, 0.5; }}" for i in range(count - 1)]
    (tmp_path / "chain.bif").write_text("\n".join([*lines, "probability (v0) { table 0.5 0.5; }"]))
    assert read_model(tmp_path / "chain.bif").parents[1:] == tuple((i,) for i in range(count - 1))


@pytest.mark.parametrize("state", ["(0.0, 2.5]", "[-inf, 1e+06)", "1,000 or more"])
def test_bif_states_with_commas(edited, state):
    model = edited("rows.bif", ("summer", state))
    assert_garden(model)
    assert model.variables[0].states[1] == state


@pytest.mark.parametrize("name", ["garden.net", "garden.xdsl"])
def test_unquoted_names_with_spaces(edited, name):
    model = edited(name, ("Season", "Rain last year"))
    assert_garden(model)
    assert model.names == ("Rain last year", "Rain", "Wet")


def test_uai_comments(edited):
    assert_garden(edited("bayes.uai", ("BAYES", "c\nc 3 variables\nBAYES"), ("3 0 1 2", "3 0 1 2   # Wet")))


def test_netica_rows_by_index_and_gaps_among_titles(edited):
    model = edited(
        "levels.dne",
        ("functable = (right, #0, right)", "probs = ((#1), (0.25, 0.75), (#0))"),
        ("numstates = 2", 'statetitles = (, "tails, (, up")'),
    )
    assert model.cpds[2].values.tolist() == [[0, 1], [0.25, 0.75], [1, 0]]
    assert model.variables[4].states == ("state0", "tails, (, up")


@pytest.mark.parametrize("ending", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_what_pyagrum_writes(tmp_path, ending):
    gum = pytest.importorskip("pyagrum")
    path = tmp_path / f"a.{ending}"
    gum.saveBN(gum.loadBN(str(SAMPLES / "rows.bif")), str(path))
    model = read_model(path)
    wet = model.cpds[2].values.transpose(*np.argsort(model.parents[2]), 2)
    np.testing.assert_allclose(wet, GARDEN[2], atol=1e-6)


def test_the_malformed_comment_of_pyagrum_2(edited):
    assert_garden(edited("v03.xml", ("</NETWORK>", "<!- kept for compatibility->\n</NETWORK>")))


def test_uai_with_the_first_variable_fastest(edited):
    model = edited(
        "bayes.uai",
        ("0.9 0.1 0.25 0.75 0.8 0.2 0.05 0.95 1 0 0.25", "0.9 0.8 1 0.25 0.05 0.25 0.1 0.2 0 0.75 0.95"),
        ("0.4 0.6 0.1 0.9 0.7", "0.4 0.1 0.7 0.6 0.9"),
    )
    assert_garden(model)
    assert "pgmpy" in model.notes[0]


@pytest.mark.parametrize(
    "name, tables",
    [
        ("rows.bif", r"(?m)^  (table|\().*"),
        ("v03.xml", r"(?s)<TABLE>.*?</TABLE>"),
        ("garden.net", r"(?s)\bdata\s*=.*?\)\s*;"),
        ("garden.dne", r"(?s)probs\s*=.*?\);"),
    ],
)
def test_arcs_without_probabilities_are_a_bare_graph(tmp_path, name, tables):
    (tmp_path / name).write_text(re.sub(tables, "", (SAMPLES / name).read_text()))
    model = read_model(tmp_path / name)
    assert model.bare
    assert model.parents == ((), (0,), (0, 1))
    assert "bare graph" in model.notes[0]
