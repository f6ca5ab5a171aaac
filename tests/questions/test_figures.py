"""`show graph with …`, and figures as files."""

import sys
from xml.etree.ElementTree import fromstring

import pytest
import scenes

import bayesmagic as bm

PRIOR, POSTERIOR = "0.0376", "0.2085"  # of Positive, and of Cancer given that


@pytest.fixture(scope="module")
def model():
    return bm.bayesnet(scenes.TEST)


def labels(svg):
    return [node.text for node in fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def everything_in(answer):
    page = answer.page()
    drawn = [str(labels(block.drawing)) for block in page.blocks if hasattr(block, "drawing")]
    return [page.text(), page.latex(), *drawn]


@pytest.mark.parametrize("given", ["", "| Positive"])
def test_an_exams_figure_has_the_tables_and_no_answers(model, given):
    for contents, has_tables in (("tables", True), ("names", False)):
        answer = model.ask(f"show graph with {contents} {given}")
        for form in everything_in(answer):
            assert "Cancer" in form and ("0.992" in form) == has_tables
            assert PRIOR not in form and POSTERIOR not in form
        assert answer.to_pandas().values.tolist() == [["Cancer", "Positive"]]


def test_beliefs_are_the_default(model):
    forms = everything_in(model.ask("show graph with beliefs | Positive"))
    assert forms == everything_in(model.ask("show graph | Positive"))
    assert all(POSTERIOR in form for form in forms)


def test_every_kind_of_table_fits_a_box(tmp_path):
    path = tmp_path / "figure.svg"
    bm.naivebayes(f'data example weather_numeric\nclass play\nsave "{path.as_posix()}" with tables')
    assert {"temperature", "mean", "sunny"} <= set(labels(path.read_text("utf-8")))


@pytest.mark.parametrize("ending, start", [("pdf", b"%PDF"), ("PNG", b"\x89PNG"), ("svg", b"<svg")])
def test_a_figure_is_saved_by_its_ending(model, tmp_path, ending, start):
    path = tmp_path / f"figure.{ending}"
    model.save(path)
    with_beliefs = path.read_bytes()
    model.ask(f'save "{path.as_posix()}" with tables')
    assert with_beliefs.startswith(start) and path.read_bytes().startswith(start)
    assert path.read_bytes() != with_beliefs


def test_without_the_converter_the_old_figure_stays(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    path = tmp_path / "figure.pdf"
    path.write_text("old")
    with pytest.raises(bm.FormatError, match="pip install vl-convert-python"):
        model.save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "question, said",
    [
        ("show graph with table", "`with tables`"),
        ("show graph with colour", "`with names`, `with tables` or `with beliefs`"),
        ("show Cancer with tables", "only `show graph`"),
        ("show tables with names", "only `show graph`"),
        ('save "a.bif" with tables', ".svg, .pdf or .png"),
        ('save "a.dot" with tables', ".svg, .pdf or .png"),
    ],
)
def test_mistakes(model, question, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(bm.QuestionError) as caught:
        model.ask(question)
    assert said in str(caught.value) and not list(tmp_path.iterdir())


def test_a_bare_graph_has_only_names():
    graph = bm.bayesnet("A -> B")
    assert "A -> B" in repr(graph.ask("show graph with names"))
    with pytest.raises(bm.QuestionError, match="bare graph"):
        graph.ask("show graph with tables")


def test_an_exam_figure_of_a_decision_holds_its_utilities(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bm.bayesnet("decision Go: in, out\nU(Go):\n  in: 17\n  out: 43").ask('save "exam.svg" with tables')
    svg = (tmp_path / "exam.svg").read_text("utf-8")
    assert ">17<" in svg and ">43<" in svg
