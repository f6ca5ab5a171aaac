import pytest

import bayesmagic as bm
from bayesmagic.data.readers import inline_source
from bayesmagic.errors import DataError, Span


def typed(text, **options):
    """As if the table began on line 5 of a cell."""
    return inline_source(
        [Span(i, 1, len(line), line) for i, line in enumerate(text.split("\n"), 5)], **options
    )


@pytest.mark.parametrize(
    "text",
    [
        '  age "home town" buys\n  <=30 "New York" no\n  31…40 Rye yes',
        "  age “home town” buys\n  <=30 “New York” no\n  31…40 Rye yes",
        "  age    home town  buys\n  <=30   New York   no\n  31…40  Rye        yes",
        "\tage\thome town\tbuys\n\t<=30\tNew York\tno\n\t31…40\tRye\tyes",
        "  age\t\thome town\tbuys\n  <=30\tNew York\tno\n  31…40\tRye\t\t\tyes",
        '  age, "home town", buys\n  <=30,  New York, no\n\n    31…40, Rye, yes',
        "  age;home town;buys\n  <=30;New York;no\n  31…40;Rye;yes",
        "  | age | home town | buys |\n  |-|-|-|\n  | <=30 | New York | no |\n  | 31…40 | Rye | yes |",
        "  age | home town | buys\n  --- | :-: | ---\n  <=30 | New York | no\n  31…40 | Rye | yes",
    ],
)
def test_every_way_of_typing_a_table(text, rows_of):
    source = typed(text)
    assert rows_of(source) == [
        ["age", "home town", "buys"],
        ["<=30", "New York", "no"],
        ["31…40", "Rye", "yes"],
    ]
    assert ["New York" in line.text for line in source.lines] == [True, False]


@pytest.mark.parametrize(
    "text, rows",
    [
        ("x n\na 3\nb 7\nTotal 10", 2),
        ("x n\na 5\nb 5\nTotal 10", 2),
        ("x n\na 10\nb 0\nTotal 10", 2),
        ("x n\na 3\nb 7\nAll 10", 2),
        ("x share\na 33\nb 33\nc 33\nTotal 100", 3),
        ("x y n\na u 3\nb v 7\nTotal - 10", 2),
        ("x y n\na u 3\nb v 7\nTotal Total 10", 2),
        ("x n\na 3\nb 7\ntotal 9", 3),
        ("x m n\na 3 1\nb 7 1\nall 10 1", 3),
        ("grade m n\ngood 1 1\npoor 1 0\naverage 2 1", 3),
        ("n,grade,age,pay\n1,good,30,50\n0,poor,40,20\n1,average,50,", 3),
    ],
)
def test_a_last_row_is_left_out_only_if_it_holds_totals(text, rows, rows_of):
    assert len(rows_of(typed(text))) == 1 + rows


def test_a_further_tab_is_an_empty_first_cell(rows_of):
    assert rows_of(typed("\ta\tb\n\t\tu\n\tx\tv")) == [["a", "b"], ["", "u"], ["x", "v"]]


def test_columns_name_a_table_with_no_header(rows_of):
    assert rows_of(typed("  1 a\n  2 b", columns=["n", "c"])) == [["n", "c"], ["1", "a"], ["2", "b"]]


@pytest.mark.parametrize(
    "text, line, says",
    [
        ("  a b c\n  x u yes\n  y no", 7, "2 cells, but the header has 3"),
        ("  a, b, c\n  x, u, yes\n  y v, no", 7, "2 cells, but the header has 3"),
        ("  a b\n  x y z\n  u v w", 6, "3 cells, but the header has 2"),
        ("  | a | b |\n  | x | y |\n  | u |", 7, "1 cell, but the header has 2"),
        ("  1.5 a\n  2.5 b", 5, "columns"),
    ],
)
def test_a_mistake_points_at_the_line_of_the_cell(text, line, says):
    with pytest.raises(DataError) as caught:
        typed(text)
    assert (caught.value.line, caught.value.column, caught.value.span.file) == (line, 3, None)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "  home town  heat buys\n0  New York  -1.5   no\n1       Rye  22.5  yes",
        "   home town  heat buys\n17  New York  -1.5   no\n4        Rye  22.5  yes",
        "|  | home town | heat | buys |\n|--:|:--|--:|:--|\n|0|New York|-1.5|no|\n|1|Rye|22.5|yes|",
        "**home town** | **heat** | **buys**\n---|---|---\nNew York | -1.5 | no\nRye | 22.5 | **yes**",
        "\ufeffhome town\u200b\theat\tbuys\u200b\nNew York\t-1.5\u200b\tno\n\u200b\nRye\t22.5\tyes\u200b",
        "home town\theat\tbuys\nNew York\t−1.5\tno\nRye\t22.5\tyes",
        "home town\theat\tbuys\nNew York\t–1,5\tno\nRye\t22,5\tyes",
    ],
)
def test_tables_pasted_from_frames_pages_and_slides(text, rows_of):
    assert rows_of(typed(text)) == [
        ["home town", "heat", "buys"],
        ["New York", "-1.5", "no"],
        ["Rye", "22.5", "yes"],
    ]


def test_a_header_that_lacks_a_name_is_not_shifted():
    with pytest.raises(DataError, match="3 cells, but the header has 2"):
        typed("n sky\n1 sun yes\n2 fog  no\n3 sun  no")


@pytest.mark.parametrize(
    "text",
    [
        "┌───┬───┐\n│ a │ b │\n│ x │ u │\n│ y │ v │\n└───┴───┘",
        "    a  b\n0   x  u\n.. .. ..\n99  y  v\n\n[100 rows x 2 columns]",
    ],
)
def test_a_frame_as_drawn_on_screen_is_refused(text):
    with pytest.raises(DataError, match="drawn on screen"):
        typed(text)


@pytest.mark.parametrize("between", [",", " "])
def test_a_row_may_start_with_a_hash(between, rows_of):
    table = [["tag", "kind"], ["#sale", "spam"], ["hello", "ham"], ["offer", "spam"]]
    lines = [between.join(row) for row in table]
    source = typed("\n".join(["#rows from last week", *lines, "#end"]))
    assert rows_of(source) == table
    assert "left out 2 rows of comments" in source.notes[0]


@pytest.mark.parametrize("indent", ["    ", ""])
def test_a_cell_keeps_rows_that_start_with_a_hash(indent):
    lines = ["tag,kind", "#sale,spam", "# hello,spam", "hello,ham", "#win,spam"]
    model = bm.naivebayes(
        "data:\n" + "".join(f"{indent}{line}\n" for line in lines) + "\n#now,smooth\nsmooth none"
    )
    assert model.posterior("kind")["spam"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("top, bottom", [("    colour kind\n", ""), ("", "columns colour, kind")])
def test_every_row_may_start_with_a_hash(top, bottom):
    model = bm.naivebayes(f"data:\n{top}    #F00 warm\n    #00F cold\n    #F00 warm\n{bottom}")
    assert model.states("colour") == ("#00F", "#F00")


@pytest.mark.parametrize("line", ["#sun no", "#more later"])
def test_a_line_that_may_be_a_row_or_a_comment_is_refused(line):
    with pytest.raises(DataError, match="a comment or a row") as caught:
        typed(f"sky play\nsun yes\nfog no\n{line}\nfog yes")
    assert caught.value.line == 8


def test_each_kept_row_knows_its_line():
    source = typed("n,c\n1,a\n,\nn,c\n2,b\n3,a\n4,b")
    assert [span.line for span in source.lines] == [6, 9, 10, 11]
