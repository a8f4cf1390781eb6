import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.cell_range import CellRange

from speechbrain_nocasa import InputError
from speechbrain_nocasa.corpus.tables import read_table, write_table
from speechbrain_nocasa.scale import as_number


def read(folder, content):
    path = folder / "t.csv"
    path.write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return read_table(path, ["audio", "text"], ["id"])


@pytest.mark.parametrize(
    "content",
    [
        'audio,text\n007,"NA, $5 {x}"\nb,blå\n',
        "\ufeffClass 3B, week 2;\r\n;\r\n"
        "AUDIO;Text \r\n007;NA, $5 {x}\r\n;\r\nb;blå",
        "text\tnotes\taudio\t\nNA, $5 {x}\t\t007\t\n\nblå\tok\tb\n",
        'sep=,\raudio, text\r007, "NA, $5 {x}"\rb, blå,,\r',
        "File name|Prompt\n007|NA, $5 {x}\n\ufeffFile name|Prompt\nb|blå\n",
    ],
)
def test_saved_forms_give_the_clean_table(tmp_path, content):
    assert [row.cells for row in read(tmp_path, content)] == [
        {"audio": "007", "text": "NA, $5 {x}", "id": ""},
        {"audio": "b", "text": "blå", "id": ""},
    ]


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "no column 'audio', 'text'"),
        ("audio;words\na;b", "no column 'text'"),
        ("audio,text\n", "no rows"),
        ("audio,text,Text\na,b,c", "two columns named 'text'"),
        ("file,recording,text\na,b,c", "two columns named 'audio'"),
        ("audio,text\n\na,yes, please", "row 3: more cells"),
        ('audio,text\na,b\nc,"d\ne,f\n', "row 3: a quote"),
        ("audio,text\na,blå".encode("cp1252"), "save it as 'CSV UTF-8'"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_workbook_reads_as_its_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("3B")
    for row in (
        ["Class 3B"],
        [],
        [None, "Pupil", "AUDIO", "Prompt", "Rating"],
        [None, "Åse", 7, " பால் ", 4.0],
        [None, None, "007", "b", 0.1 + 0.2],
    ):
        sheet.append(row)
    sheet.merge_cells("A1:E1")
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "Class.XLSX")
    rows = read_table(path, ["audio", "text"], ["speaker", "score"])
    assert [(row.place[-5:], *row.cells.values()) for row in rows] == [
        ("row 4", "7", "பால்", "Åse", "4"),
        ("row 5", "007", "b", "Åse", "0.3"),
    ]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="each of the sheets 3B, 3B Copy"):
        read_table(path, ["audio", "text"])
    path.write_text("audio,text")
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_table(path, ["audio", "text"])


def test_a_workbooks_empty_expanses_cost_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in ("audio", "text"), ("a", "b", "a note"):
        book.active.append(row)
    book.active["XFD200000"].number_format = "0.0"
    book.active.merged_cells.ranges.add(CellRange("D3:XFD1048576"))
    book.save(path := tmp_path / "t.xlsx")
    [row] = read_table(path, ["audio", "text"])
    assert row.cells == {"audio": "a", "text": "b"}


cells = st.text('ab,;|\t"\n å$', min_size=1).filter(lambda c: c == c.strip())


@given(st.lists(st.tuples(cells, cells), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("audio", "text"), *rows]
        )
    found = read_table(path, ["audio", "text"])
    assert [tuple(row.cells.values()) for row in found] == rows


@pytest.mark.parametrize("cell", ["7.5", "7,5", " 7,50", "７．５"])
def test_a_number_as_people_type_it(cell):
    assert as_number(cell) == 7.5


def test_written_text_is_never_a_formula(tmp_path):
    write_table(
        tmp_path / "out.csv", [{"id": "=1+1", "text": "blå", "score": -1}]
    )
    expected = "\ufeffid,text,score\r\n'=1+1,blå,-1\r\n"
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()
