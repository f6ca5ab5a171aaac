import datetime
import gzip
import io
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bayesmagic.data.readers import files, open_source
from bayesmagic.errors import DataError

CELLS = [
    ["sky", "heat", "play"],
    ["sunny", 29.5, "no"],
    ["rainy", 18, "yes"],
    ["sunny", 21, "yes"],
    ["rainy", 9, "no"],
]
TABLE = [[str(cell) for cell in row] for row in CELLS]
FRAME = pd.DataFrame(TABLE[1:], columns=TABLE[0])


def workbook(merge=None, **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "sheets",
    [
        {"Days": CELLS},
        {"Days": [[], [None, None, "Tennis"], [], *([None, *row] for row in CELLS)]},
        {"Notes": [["Collected in May"], ["by the club"]], "Days": CELLS, "Empty": []},
        {"Days": [*CELLS[:2], [], *CELLS[2:], ["Total", 77.5]], "Key": [["no", "stayed in"]]},
        {"Days": [CELLS[0], [" sunny ", "29,5", "no"], *CELLS[2:]]},
    ],
)
def test_excel(sheets, saved, rows_of):
    assert rows_of(saved(workbook(**sheets), "days.XLSX")) == TABLE


def test_excel_values_read_as_they_show(saved, rows_of):
    rows = [["when", "ok", "x"], [datetime.datetime(2024, 5, 1), True, 0.1 + 0.2], [None, False, 2.0]]
    assert rows_of(saved(workbook(S=rows), "a.xlsx"))[1:] == [
        ["2024-05-01", "True", "0.3"],
        ["", "False", "2"],
    ]


def test_a_merged_cell_belongs_to_all_its_rows(saved, rows_of):
    assert [row[2] for row in rows_of(saved(workbook(merge="C3:C4", S=CELLS), "a.xlsx"))] == [
        r[2] for r in TABLE
    ]


def test_merged_cells_are_filled_in_a_large_workbook(saved, rows_of):
    stream = io.BytesIO(workbook(merge="C3:C4", S=CELLS))
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("xl/media/picture.bin", bytes(5 << 20))
    assert rows_of(saved(stream.getvalue(), "a.xlsx")) == TABLE


@pytest.mark.parametrize("indent", [0, 1, 2])
@pytest.mark.parametrize("above", [1, 3, 40])
@pytest.mark.parametrize(
    "below",
    [
        [["Heat is in degrees"]],
        [[], ["Notes"], ["Heat is in degrees"], [], ["Ask the club"]],
        [[], *([f"{i}. A note"] for i in range(12))],
        [[], ["Source:", "the club"]],
    ],
)
def test_notes_above_and_below_a_sheets_table(above, below, indent, saved, rows_of):
    rows = [*([f"Remark {i}"] for i in range(above)), *([None] * indent + row for row in CELLS), *below]
    source = saved(workbook(S=rows), "a.xlsx")
    assert rows_of(source) == TABLE
    assert f"left out {sum(map(bool, below))} row" in " ".join(source.notes)


def test_a_stored_number_is_not_read_in_the_style_of_text_beside_it(saved, rows_of):
    rows = [["x", "c"], [2.125, "a"], ["1,5", "b"], [3.375, "a"]]
    assert [row[0] for row in rows_of(saved(workbook(S=rows), "a.xlsx"))] == ["x", "2.125", "1.5", "3.375"]


def test_working_beside_the_data_is_refused_with_a_range_that_works(saved, rows_of):
    rows = [
        ["Homework"],
        *CELLS[:2],
        [*CELLS[2], None, "P(yes)", 0.5],
        [*CELLS[3], None, "P(no)", 0.5],
        CELLS[4],
    ]
    with pytest.raises(DataError, match=r'(?s)cell E4.*"a.xlsx#Days!A2:C6"'):
        saved(workbook(Days=rows), "a.xlsx")
    assert rows_of(open_source("a.xlsx#Days!A2:C6")) == rows_of(open_source("a.xlsx#A:C")) == TABLE


def test_working_below_the_data_is_refused_with_a_range_that_works(saved, rows_of):
    with pytest.raises(DataError, match=r'(?s)line 7.*"a.xlsx#Days!A1:C5"'):
        saved(workbook(Days=[*CELLS, [], ["sky", "yes", "no"], ["sunny", 1, 1]]), "a.xlsx")
    assert rows_of(open_source("a.xlsx#Days!A1:C5")) == TABLE


def test_the_old_excel_format(rows_of):
    """The sample has a title, a column of booleans and a merged cell."""
    windy = ["windy", "True", "False", "True", "False"]
    source = open_source(Path(__file__).with_name("days.xls"))
    assert rows_of(source) == [[*row, cell] for row, cell in zip(TABLE, windy, strict=True)]


def test_two_tables_need_a_sheet_named(saved, rows_of):
    with pytest.raises(DataError, match=r"a\.xlsx#Train"):
        saved(workbook(Test=CELLS[:3], Train=CELLS), "a.xlsx")
    assert rows_of(open_source("a.xlsx#train")) == TABLE
    with pytest.raises(DataError, match="it has Test, Train"):
        open_source("a.xlsx#Other")


def test_formulas_that_were_never_worked_out(saved):
    with pytest.raises(DataError, match="column B holds formulas"):
        saved(workbook(S=[["a", "b", "c"], [1, "=A2*2", "x"], [2, 4, "y"]]), "a.xlsx")


ARFF = """% A comment
@RELATION days
@attribute 'the sky' { sunny, 'light rain', snow }  % snow never comes
@attribute heat REAL
@attribute note string
@attribute play {1,0}
@data
sunny, 29.5, 'it\\'s 100%,\\nhot', 0
% another
'light rain',?,"wet",1
{1 4, 2 'x, y'}
"""


@pytest.mark.parametrize("name", ["days.arff", "days.txt"])
def test_arff(name, saved, rows_of):
    source = saved(ARFF, name)
    assert rows_of(source) == [
        ["the sky", "heat", "note", "play"],
        ["sunny", "29.5", "it's 100%,\nhot", "0"],
        ["light rain", "?", "wet", "1"],
        ["sunny", "4", "x, y", "1"],
    ]
    assert source.states == {"the sky": ("sunny", "light rain", "snow"), "play": ("1", "0")}
    assert source.kinds == {"the sky": "categorical", "play": "categorical"}


@pytest.mark.parametrize(
    "text, line, says",
    [
        (ARFF + "hail, 3, x, 1", 12, "hail is not among"),
        (ARFF + "snow, 3, 1", 12, "3 cells"),
        (ARFF + "{9 1}", 12, "from 0 to 3"),
        (ARFF + "snow, 3, x, 1, {5}", 12, "weight"),
        (ARFF.replace("REAL", "relational"), 4, "relational"),
    ],
)
def test_arff_mistakes(text, line, says, saved):
    with pytest.raises(DataError, match=says) as caught:
        saved(text, "days.arff")
    assert caught.value.line == line


def test_parquet_whole_gzipped_and_in_chunks(saved, rows_of, monkeypatch):
    data = FRAME.set_axis([7, 3, 9, 1]).to_parquet()
    assert rows_of(saved(data, "a.parquet")) == rows_of(saved(gzip.compress(data), "a.parquet.gz")) == TABLE
    monkeypatch.setattr(files, "HELD_BYTES", 10)
    source = saved(data, "a.parquet")
    assert source.frame is None
    assert rows_of(source) == TABLE


def test_a_folder_of_parts_keeps_its_partition_column(tmp_path, rows_of):
    FRAME.to_parquet(tmp_path / "days", partition_cols=["sky"])
    (tmp_path / "days" / "_SUCCESS").touch()
    assert sorted(rows_of(open_source(tmp_path / "days"))) == sorted(TABLE)


@pytest.mark.parametrize("pattern", ["days", "days/**/*.csv"])
def test_a_folder_is_read_without_its_working_files(pattern, tmp_path, saved, rows_of):
    (tmp_path / "days/_temporary/0").mkdir(parents=True)
    saved(FRAME.to_csv(index=False), "days/_temporary/0/part.csv")
    saved(FRAME[:2].to_csv(index=False), "days/_2024.csv")
    saved(FRAME[2:].to_csv(index=False), "days/part.csv")
    (tmp_path / "days/_committed_17").write_text('{"added": []}')
    source = open_source(pattern)
    assert rows_of(source) == rows_of(open_source("days/_temporary")) == TABLE
    assert "_temporary" in " ".join(source.notes)


@pytest.mark.parametrize(
    "first, second, joined",
    [
        ([True, False], [2, 3, 4], [1, 0, 2, 3, 4]),
        ([1, 2], [2.5], [1, 2, 2.5]),
        (pa.array([1], pa.int8()), [300], [1, 300]),
        ([None], ["a"], [None, "a"]),
        ([1, 2], ["3+"], ["1", "2", "3+"]),
        (pa.array(["a"]).dictionary_encode(), ["b"], ["a", "b"]),
        (pa.array([], pa.string()), [1], [1]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_parts_take_a_type_that_holds_them_all(first, second, joined, order, tmp_path, rows_of):
    for name, cells in zip("ab"[::order], (first, second), strict=True):
        pq.write_table(pa.table({"x": cells}), tmp_path / f"{name}.parquet")
    assert Counter(cell for (cell,) in rows_of(open_source(tmp_path))[1:]) == Counter(joined)


def test_a_glob_matches_columns_by_name(saved, rows_of):
    saved(FRAME[:2].to_csv(index=False), "part1.csv")
    saved(FRAME.iloc[2:, ::-1].rename(columns=str.upper).to_csv(index=False, sep=";"), "part2.csv")
    assert rows_of(open_source("part*.csv")) == TABLE
    saved("sky,wind\nsunny,3\n", "part3.csv")
    with pytest.raises(DataError, match=r"part3\.csv has 2 columns"):
        open_source("part*.csv")


def test_brackets_in_a_name_are_not_a_glob(saved, rows_of):
    assert rows_of(saved(FRAME.to_csv(index=False), "days [1].csv")) == TABLE


@pytest.mark.parametrize(
    "name, says",
    [
        ("dayz.csv", 'did you mean "days.csv"'),
        ("*.tsv", "no file matches"),
        ("hdfs://cluster/days", "give the frame"),
    ],
)
def test_a_path_that_is_no_file(name, says, saved):
    saved("a,b\nx,y\n", "days.csv")
    with pytest.raises(DataError, match=says):
        open_source(name)


@pytest.mark.parametrize(
    "content, name, says",
    [
        ("network x {}", "x.bif", "`use`"),
        ('[{"a": 1}]', "x.json", "give the frame"),
        (b"PK\3\4 and no more", "x.xlsx", "cannot be read as an Excel workbook"),
        (b"PAR1\0 and no more", "x.parquet", "cannot be read"),
    ],
)
def test_a_file_that_is_no_table(content, name, says, saved):
    with pytest.raises(DataError, match=says):
        saved(content, name)


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        pl.from_pandas(FRAME),
        pa.Table.from_pandas(FRAME),
        pa.RecordBatch.from_pandas(FRAME),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
    ],
    ids=lambda data: type(data).__name__,
)
def test_python_tables(data, rows_of):
    assert rows_of(open_source(data)) == TABLE


def test_an_array_is_named_by_columns_or_by_the_model(rows_of):
    array = np.array(TABLE[1:])
    assert rows_of(open_source(array, TABLE[0])) == rows_of(open_source(array, expected=TABLE[0])) == TABLE
    assert open_source(array).names == ("0", "1", "2")


def test_naming_a_frame_leaves_the_users_frame_alone():
    frame = pd.DataFrame({0: [1], " b ": [2]})
    assert open_source(frame).names == ("0", "b")
    assert list(frame.columns) == [0, " b "]


@pytest.mark.parametrize(
    "data, says",
    [(3, "Python int"), ([[1, 2], [3]], "row 2 has 1 cell"), (FRAME[["sky", "sky"]], "more than one column")],
)
def test_python_values_that_are_no_table(data, says):
    with pytest.raises(DataError, match=says):
        open_source(data)
