import bz2
import csv
import gzip
import io
import lzma
import random

import pytest

from bayesmagic.data.readers import open_source
from bayesmagic.errors import DataError, LimitError

TABLE = [
    ["sky", "heat", "wind", "play"],
    ["sunny", "29.5", "3", "no"],
    ["rainy", "18.25", "12", "yes"],
    ["sunny", "21", "7", "yes"],
    ["cloudy", "", "30", "yes"],
    ["rainy", "15.5", "41", "no"],
    ["cloudy", "20.5", "2", "no"],
]


def text_of(rows=TABLE, between=",", end="\n", cell="{}"):
    return "".join(between.join(map(cell.format, row)) + end for row in rows)


CLEAN = text_of()
HEADER, BODY = text_of(TABLE[:1]), text_of(TABLE[1:])

SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": text_of(between=";"),
    "tabs": text_of(between="\t"),
    "pipes": text_of(between="|"),
    "CRLF": text_of(end="\r\n"),
    "CR": text_of(end="\r"),
    "CR CR LF": text_of(end="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "quotes": text_of(cell='"{}"'),
    "single quotes": text_of(cell="'{}'"),
    "spaces": text_of(cell=" {}\u00a0"),
    "spaces around quotes": text_of(cell=' "{}" '),
    "decimal commas": text_of(between=";").replace(".", ","),
    "decimal commas and tabs": text_of(between="\t").replace(".", ","),
    "decimal commas in quotes": text_of(cell='"{}"').replace(".", ","),
    "empty rows": "\n" + text_of(end="\n\n  \n,,,\n"),
    "separator after each row": text_of(end=",\n"),
    "separator after data rows": HEADER + text_of(TABLE[1:], end=",\n"),
    "separator after the header": text_of(TABLE[:1], end=",\n") + BODY,
    "title": "Tennis days\n" + CLEAN,
    "title as wide as the tabs": "Days of our tennis\n" + text_of(TABLE, "\t"),
    "title with commas": "Days, by sky, heat, wind and play, 2024\n\n" + CLEAN,
    "padded title": "Tennis days,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-05,\nBy,Club,Court 2\n\n" + CLEAN,
    "groups above the header": "Weather,,,Outcome\n" + CLEAN,
    "comments": "# made by hand, in May, at noon, or so, I think\n" + CLEAN + "# the end\n",
    "a comment as wide as the table": "# made by hand, in May, at noon, or so\n" + CLEAN,
    "a survey's labels": HEADER + ",Response,Open-Ended Response,Response\n" + BODY,
    "Qualtrics' labels": HEADER
    + "How was the sky?,Heat,Wind,Did you play?\n"
    + '"{""ImportId"":""Q""}",' * 4
    + "\n"
    + BODY,
    "notes above and below": "Days,,,\nIn May,,,\n"
    + CLEAN
    + ",,,\nNotes,,,\n"
    + "Heat is in degrees,,,\n" * 12,
    "a note with commas": CLEAN + "Source: the club, May\n",
    "short totals": CLEAN + "Total,104.75\n",
    "totals of money": CLEAN + "Total,$104.75,95,\n",
    "dashes for units": HEADER + ",-,-,\n" + BODY,
    "an underlined header": text_of([TABLE[0], ["==="] * 4, *TABLE[1:]], "\t"),
    "bracketed units": HEADER + ",(°C),[km/h],\n" + BODY,
    "Excel's separator line": "sep=;\n" + text_of(between=";"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "header again": HEADER + text_of(TABLE[1:3]) + HEADER + text_of(TABLE[3:]),
    "totals": CLEAN + "Total,104.75,95,\n",
    "unlabelled totals": CLEAN + ",104.75,95,\n",
    "footnote": CLEAN + "Source: the club,,,\n",
    "pandas index": text_of([[i - 1 if i else "", *row] for i, row in enumerate(TABLE)]),
    "R row names": text_of([TABLE[0], *([i, *row] for i, row in enumerate(TABLE[1:]))], " ", cell='"{}"'),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "full-width digits": CLEAN.replace("29.5", "２９．５"),
    "Markdown": "| sky | heat | wind | play |\n|:--|--:|---|---|\n"
    + "".join(f"| {' | '.join(row)} |\n" for row in TABLE[1:]),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": text_of(between="\t", end="\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2 -1": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_ordinary_form_gives_the_same_table(form, saved, rows_of):
    assert rows_of(saved(SAME_TABLE[form])) == TABLE


@pytest.mark.parametrize("form", ["padded title", "totals", "decimal commas", "pandas index", "header again"])
def test_what_is_left_out_or_rewritten_is_reported(form, saved):
    assert set(saved(SAME_TABLE[form]).notes) - set(saved(SAME_TABLE["semicolons"]).notes)


@pytest.mark.parametrize(
    "encoding, words",
    [
        ("utf-8", ["Reë Sâbü-Façfôlî", "31…40"]),
        ("utf-8", ["\x1b[31mé", "+AB-"]),
        ("cp1252", ["très élevé", "niño"]),
        ("cp1252", ["31…40", "£5"]),
    ],
)
def test_encodings(encoding, words, saved, rows_of):
    table = [["sky", "play"], *([word, play] for word in words for play in ("yes", "no"))]
    assert rows_of(saved(text_of(table).encode(encoding))) == table


@pytest.mark.parametrize(
    "encoding, word", [("cp1251", "дождь"), ("gbk", "青绿"), ("cp932", "くもり"), ("utf-16-le", "rain")]
)
def test_another_encoding_is_never_misread_in_silence_and_can_be_named(encoding, word, saved, rows_of):
    table = [["sky", "play"], [word, "yes"], [word, "no"]]
    try:
        told = " ".join(saved(text_of(table).encode(encoding)).notes)
    except DataError as error:
        told = str(error)
    assert "UTF-8" in told
    assert rows_of(open_source(f"table.csv#{encoding}")) == table
    with pytest.raises(DataError, match="called klingon"):
        open_source("table.csv#klingon")


@pytest.mark.parametrize(
    "text, table",
    [
        ("name\nAnn Lee\nBo\nCy\nDee\n", [["name"], ["Ann Lee"], ["Bo"], ["Cy"], ["Dee"]]),
        ("name\nAnn Lee\nBo Li\nCy Wu\n", [["name"], ["Ann Lee"], ["Bo Li"], ["Cy Wu"]]),
        ("height\n1,5\n1,75\n1,8\n", [["height"], ["1.5"], ["1.75"], ["1.8"]]),
        ("x y\n1,5 2\n3,5 4,25\n", [["x", "y"], ["1.5", "2"], ["3.5", "4.25"]]),
        (
            "city  size\nNew York  big\nRye  small\n",
            [["city", "size"], ["New York", "big"], ["Rye", "small"]],
        ),
        ("tags,n\na;b,1\nc;d,2\n", [["tags", "n"], ["a;b", "1"], ["c;d", "2"]]),
        ('nail,n\n5" long,1\n6" long,2\n', [["nail", "n"], ['5" long', "1"], ['6" long', "2"]]),
        ("t,c\n'tis so,a\nthe boys',b\n", [["t", "c"], ["'tis so", "a"], ["the boys'", "b"]]),
        ('t,c\n"say \\"hi\\" now",a\nx,b\n', [["t", "c"], ['say "hi" now', "a"], ["x", "b"]]),
        (
            "land,2019,2020\nPeru,5,7\nChad,8,1\n",
            [["land", "2019", "2020"], ["Peru", "5", "7"], ["Chad", "8", "1"]],
        ),
        ("0,1,2\n5,7,9\n8,1,3\n", [["0", "1", "2"], ["5", "7", "9"], ["8", "1", "3"]]),
        ("a,b\nNA,007\nNone,1\n", [["a", "b"], ["NA", "007"], ["None", "1"]]),
        (
            "grade,n\ngood,4\npoor,3\nfair,1\naverage,2\n",
            [["grade", "n"], ["good", "4"], ["poor", "3"], ["fair", "1"], ["average", "2"]],
        ),
        ('pay,c\n"1,234.5",a\n"12,000",b\n', [["pay", "c"], ["1234.5", "a"], ["12000", "b"]]),
        ("pay;c\n1.234,5;a\n12 000,25;b\n", [["pay", "c"], ["1234.5", "a"], ["12000.25", "b"]]),
        ("pay,c\n3 903,a\n1'200.5,b\n75,a\n", [["pay", "c"], ["3903", "a"], ["1200.5", "b"], ["75", "a"]]),
        ("pay,c\n$,\n3,a\n4,b\n", [["pay", "c"], ["3", "a"], ["4", "b"]]),
        ("pay;c\n1,234;a\n-;b\n", [["pay", "c"], ["1.234", "a"], ["-", "b"]]),
        ('picks,c\n"1,2",a\n"1,2,3",b\n', [["picks", "c"], ["1,2", "a"], ["1,2,3", "b"]]),
    ],
)
def test_lookalikes_are_read_as_meant(text, table, saved, rows_of):
    assert rows_of(saved(text)) == table


def test_a_quote_in_tab_separated_text_swallows_no_rows(saved, rows_of):
    table = [["ham", '"Keep it up'], ["spam", "Win now"], ["ham", 'He said so"'], ["ham", '"Hi" she said']]
    source = saved(text_of(table, "\t"), columns=["label", "message"])
    assert rows_of(source)[1:] == table


@pytest.mark.parametrize("text", ['pay,c\n"1,234",a\n"5,678",b\n', "pay;x\n1.234;0,5\n5.678;1,25\n"])
def test_a_number_with_two_readings_is_refused(text, saved):
    with pytest.raises(DataError, match=r"column pay could mean 1234 or 1\.234") as caught:
        saved(text).check_numbers(["pay"])
    assert caught.value.line == 2


@pytest.mark.parametrize(
    "text, line, says",
    [
        (CLEAN + "sunny,20,no\n" + BODY, 8, "3 cells, but the header has 4"),
        (CLEAN.replace("18.25", "18,25"), 3, "5 cells, but the header has 4"),
        ('a,b\n"two\nlines",x\ny\nz,w\n', 4, "1 cell, but"),
        ("a,b,c\nx,u\ny,v\nz,w\n", 2, "2 cells, but the header has 3"),
        ("a,b\nx,u,p\ny,v,q\nz,w,r\n", 2, "3 cells, but the header has 2"),
        (CLEAN.replace("rainy,18", '"rainy,18'), 3, "quote"),
        ('a,b,c\n"x,u,p\ny,v,q\nz",w,r\n', 2, "quote"),
        (BODY, 1, "columns x1, x2, x3, label"),
        ("sunny,hot,no\nrainy,cool,yes\nfoggy,mild,yes\n", 1, "columns"),
        ("yes,a\nno,b\nyes,b\nno,a\n", 1, "columns"),
        (HEADER + "kind,deg,kmh,class\n" + BODY, 2, "second header"),
        (CLEAN + ",,,\nCounts of sky,,,\nsunny,1,1,\n", 9, "working below the table"),
        (CLEAN + "#foggy,20,no\n" + BODY, 8, "3 cells, but the header has 4"),
        (CLEAN + BODY * 100 + ",,,\nCounts of sky,,,\nsunny,1,1,\n", 609, "working below the table"),
        ("id,q,r\n,Antwort,Antwort\n" + "1,ja,nein\n2,nein,ja\n" * 6, 2, "second header"),
        ("text,label,,\nsee you,ham,,\nwin,win big,spam,\nat noon,ham,,\ngo on,ham,,\n", 3, "has no name"),
        ("a,b,a\nx,y,z\n", 1, "more than one column is called a"),
        (text_of(end=",,\n").replace("12,yes,,", "12,yes,,P = 2/3"), 3, "column 6"),
    ],
)
def test_an_ambiguous_file_is_refused_at_its_line(text, line, says, saved):
    with pytest.raises(DataError) as caught:
        saved(text)
    assert (caught.value.span.file, caught.value.line) == ("table.csv", line)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    "content, says",
    [
        ("", "empty"),
        ("\n \n", "empty"),
        (HEADER, "no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be read"),
    ],
)
def test_a_file_with_no_table(content, says, saved):
    with pytest.raises(DataError, match=says):
        saved(content)


@pytest.mark.parametrize(
    "text", [BODY, "Tennis days,,,\n" + BODY, "|1x3 Cross validator\n" + BODY, CLEAN, "A,B,C,D\n" + BODY]
)
def test_columns_name_a_table_and_never_make_its_header_a_row(text, saved, rows_of):
    assert rows_of(saved(text, columns=TABLE[0])) == TABLE


@pytest.mark.parametrize("first", [["foggy", "", "", ""], ["", "40.5", "", ""], ["", "", "", "maybe"]])
def test_a_first_row_full_of_gaps_is_not_taken_for_a_title(first, saved, rows_of):
    assert rows_of(saved(text_of([first]) + BODY, columns=TABLE[0]))[1:] == [first, *TABLE[1:]]


def test_columns_may_spell_a_short_tables_header_in_another_case(saved, rows_of):
    assert rows_of(saved("a,b\nx,u\ny,v\n", columns=["A", "B"])) == [["A", "B"], ["x", "u"], ["y", "v"]]


def test_columns_must_fit(saved):
    with pytest.raises(DataError, match="2 names, but the table has 4 columns"):
        saved(BODY, columns=["a", "b"])


def test_a_test_table_without_a_header_takes_the_training_names(saved, rows_of):
    assert rows_of(saved(BODY, expected=TABLE[0])) == TABLE
    backwards = [row[::-1] for row in TABLE]
    assert rows_of(saved(text_of(backwards), expected=TABLE[0])) == backwards


@pytest.mark.parametrize("between", [",", ";", "\t"])
@pytest.mark.parametrize("seed", range(6))
def test_chunks_hold_what_the_csv_module_wrote(seed, between, saved, rows_of, small_blocks):
    pick = random.Random(seed)
    pieces = ["word", "é", " ", ",", ";", '"', "'", "\n", "\\"]
    table = [["n", "first", "second", "label"]]
    for i in range(400):
        texts = ["x" + "".join(pick.choices(pieces, k=pick.randrange(5))) + "y" for _ in range(2)]
        table.append([str(i), *texts, pick.choice(["yes", "no"])])
    stream = io.StringIO()
    for row in table:
        csv.writer(
            stream, delimiter=between, quoting=pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        ).writerow(row)
        stream.write("  \n" * (pick.random() < 0.02))  # which Arrow refuses, so both parsers get their turn
    source = saved(stream.getvalue())
    assert source.frame is None
    assert max(map(len, source.chunks())) < 100
    assert rows_of(source) == rows_of(source) == table


def test_a_mistake_far_down_a_streamed_file_has_its_line(saved, rows_of, small_blocks):
    source = saved(HEADER + BODY * 100 + "sunny,20\n" + BODY)
    with pytest.raises(DataError) as caught:
        rows_of(source)
    assert caught.value.line == 602


def test_a_streamed_file_must_not_change(saved, rows_of, small_blocks):
    source = saved(HEADER + BODY * 100)
    saved(HEADER + BODY * 101)
    with pytest.raises(DataError, match="has changed"):
        rows_of(source)


def test_an_endless_row_is_refused(saved, rows_of, small_blocks):
    with pytest.raises(LimitError, match="longer than"):
        rows_of(saved(HEADER + BODY * 60 + "x" * 5000))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffn,c\n1250000,a\n61500,b\n300,a\n\ufeffn,c\n7,b\n80,a\n9,b\n",
        "n,c\n1250000,a\n61500,b\n300,a\n7,b\n80,a\n9,b\n\x1a",
        "n,c\n1250000,a\n61500,b\n300,a\n7,b\n80,a\n9,b\n\nSource: a survey\n* provisional\n",
        ",n,c\n0,1250000,a\n1,61500,b\n2,300,a\n0,7,b\n1,80,a\n2,9,b\n",
        "n;c\n1.250.000;a\n61.500;b\n300;a\n7;b\n80;a\n9;b\n",
    ],
)
def test_joined_annotated_and_grouped_files(text, saved, rows_of):
    assert rows_of(saved(text)) == [
        ["n", "c"],
        *map(list, zip(["1250000", "61500", "300", "7", "80", "9"], "ababab", strict=True)),
    ]


def test_a_note_among_the_rows_is_still_refused(saved):
    with pytest.raises(DataError, match="1 cell, but the header has 2"):
        saved("n,c\n1,a\n2,b\n3,a\n4,b\nSource: a survey\n5,a\n6,b\n")


def test_zero_width_spaces_still_part_thai_words(saved, rows_of):
    assert rows_of(saved("text,c\nกิน\u200bข้าว,a\n"))[1][0] == "กิน\u200bข้าว"


def test_a_header_repeated_in_another_letter_case(saved, rows_of):
    rows = "sun,low,yes\nfog,high,no\n" * 6
    assert len(rows_of(saved(f"sky,wind,play\n{rows}Sky,Wind,PLAY\n{rows}"))) == 25
    rows = "b,c,a\nc,a,b\n" * 6
    assert ["a", "b", "c"] in rows_of(saved(f"A,B,C\n{rows}a,b,c\na,a,a\n"))


def test_a_space_in_a_name_does_not_make_up_for_a_missing_one(tmp_path):
    """R leaves the column of row names out of the header."""
    path = tmp_path / "rows.tsv"
    path.write_text("sky\tair temp\tplay\n1\tsunny\thot\tno\n2\train\tcool\tyes\n3\tsunny\tcool\tyes\n")
    with pytest.raises(DataError, match="4 cells, but the header has 3"):
        open_source(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_byte_order_mark(encoding, saved, rows_of):
    source = saved("\ufeffcittà,n\nSão Tomé,1\n東京,2\n".encode(encoding))
    assert rows_of(source) == [["città", "n"], ["São Tomé", "1"], ["東京", "2"]]
    assert not any("read as" in note for note in source.notes)


def test_a_real_file_in_gbk_is_not_taken_for_windows_1252(corpus):
    """Every byte of it is a character there too, so decoding alone does not tell."""
    path = corpus / "data" / "homework" / "西瓜数据集3.0.csv"
    with pytest.raises(DataError, match="#gbk"):
        open_source(path)
    assert open_source(f"{path}#gbk").names[1] == "色泽"


MESSAGES = [["ham", "see you at noon"], ["spam", "win, win, win a prize"], ["ham", "on my way"]]
MESSAGES += [["ham", "call me later"], ["spam", "free tickets for you"], ["ham", "yes, that is fine"]]


@pytest.mark.parametrize("columns", [(), ("v1", "v2")])
@pytest.mark.parametrize("turn", range(6))
def test_text_that_spills_into_unnamed_columns_is_whole_again(turn, columns, saved, rows_of):
    rows = MESSAGES[turn:] + MESSAGES[:turn]
    text = "".join(f"{label},{text}{',' * (3 - text.count(','))}\n" for label, text in rows)
    source = saved("v1,v2,,,\n" + text, columns=columns)
    assert rows_of(source) == [["v1", "v2"], *rows]
    assert "joined the text of 2 rows to v2" in " ".join(source.notes)


def test_a_survey_question_with_a_column_for_each_option(saved, rows_of):
    text = "id,Pets?,,,,Happy?\n,cat,dog,fish,bird,Response\n"
    text += "7,cat,,,,yes\n9,,dog,fish,,no\n4,cat,dog,,bird,yes\n"
    names, first, *_ = rows_of(saved(text))
    assert names == ["id", "Pets? cat", "Pets? dog", "Pets? fish", "Pets? bird", "Happy?"]
    assert first == ["7", "cat", "", "", "", "yes"]


def test_response_may_be_an_answer(saved, rows_of):
    assert len(rows_of(saved("a,b\nResponse,Response\nNone,Response\nResponse,None\n"))) == 4


def test_a_last_text_with_no_class_is_no_note(saved, rows_of):
    texts = ["see you at noon", "on my way home", "Note: call me", "win a big prize", "*hugs* for you"]
    assert rows_of(saved("text,label\n" + ",\n".join(texts) + ",\n"))[1:] == [[text, ""] for text in texts]
