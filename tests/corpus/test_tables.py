import csv
import datetime
import zipfile

import odfdo
import openpyxl
import pytest
from hypothesis import assume, given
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
        (b"PK\3\4\0\0\0\x14\0\xff" * 9, "is not text"),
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
    with pytest.raises(InputError, match="not a workbook"):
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
    # With both, a TSV's cell cannot be told from a quotation over two rows.
    is_unclear = any({*"\t\n"} <= {*"".join(row)} for row in rows)
    assume(separator != "\t" or not is_unclear)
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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize("text", ["blå", "don’t", "“€5” – £4", "José", "Zoë"])
def test_excels_own_encodings_read_like_the_clean_file(
    tmp_path, encoding, text
):
    [row] = read(tmp_path, f"audio\ttext\r\na\t{text}\r\n".encode(encoding))
    assert row.cells["text"] == text


def test_an_accent_far_down_a_table_still_counts(tmp_path):
    content = "audio,text\n" + f"a,{'we ' * 500}\n" * 200 + "b,blå\n"
    rows = read(tmp_path, content.encode("cp1252"))
    assert rows[-1].cells["text"] == "blå"


@pytest.mark.parametrize(
    "separator, texts",
    [
        ("\t", ['"Stop, thief!" he said', '"Never closed', "we"]),
        ("\t", ['"Come here,', "he said,", 'and sit down."']),
        (",", ['"Stop!" he said', 'He said "go"']),
    ],
)
def test_typed_quotation_marks_stay_in_the_prompt(tmp_path, separator, texts):
    lines = [f"audio{separator}text", *(f"a{separator}{t}" for t in texts)]
    assert [r.cells["text"] for r in read(tmp_path, "\n".join(lines))] == texts


@pytest.mark.parametrize(
    "header, speaker",
    [("Name,Class", "1"), ("Class,Pupil name", "2"), ("Name,Student", "2")],
)
def test_a_name_is_the_speaker_unless_a_surer_column_is(
    tmp_path, header, speaker
):
    (tmp_path / "t.csv").write_text(f"{header},audio\n1,2,a")
    [row] = read_table(tmp_path / "t.csv", ["audio"], ["speaker"])
    assert row.cells["speaker"] == speaker


def test_a_workbooks_cells_read_as_excel_shows_them(tmp_path):
    cases = [
        (0.5, "0%", "50%"),
        (0.125, "0.00%", "12.50%"),
        (5.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$5.50"),
        (1234.5, '_("$"* #,##0.00_);_("$"* "-"??_)', "$1,234.50"),
        (5.5, "#,##0.00\\ [$€-407]", "5.50 €"),
        (-3, '0"°C"', "-3°C"),
        (2.5, "0", "3"),
        (7, "000", "007"),
        (100, "General", "100"),
        (1.5, "# ?/?", "1 1/2"),
        (datetime.time(15, 5), "h:mm AM/PM", "3:05 PM"),
        (datetime.date(2026, 10, 7), "d-mmm", "7-Oct"),
        (datetime.date(2026, 10, 7), "mm-dd-yy", "2026-10-07"),
    ]
    book = openpyxl.Workbook()
    book.active.append(["text"])
    for row, (value, code, _) in enumerate(cases, 2):
        book.active.cell(row, 1, value).number_format = code
    book.save(path := tmp_path / "t.xlsx")
    texts = [row.cells["text"] for row in read_table(path, ["text"])]
    assert texts == [shown for *_, shown in cases]


def test_an_ods_reads_as_it_is_shown(tmp_path):
    def cell(text, extra=""):
        tag = "table:table-cell"
        return f"<{tag} {extra}><text:p>{text}</text:p></{tag}>"

    rows = [
        cell("Name") + cell("Audio") + cell("Text"),
        cell("Åse", 'table:number-rows-spanned="2"')
        + cell("007")
        + cell("50%", 'office:value-type="percentage" office:value="0.5"'),
        "<table:covered-table-cell/>"
        + cell("a<text:s/>b", 'table:number-columns-repeated="16383"'),
    ]
    sheet = "".join(f"<table:table-row>{r}</table:table-row>" for r in rows)
    sheet += '<table:table-row table:number-rows-repeated="1048573"/>'
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(
        odfdo.Element.from_tag(
            f'<table:table table:name="3B">{sheet}</table:table>'
        )
    )
    document.save(path := tmp_path / "t.ods")
    found = read_table(path, ["audio", "text"], ["speaker"])
    assert [[*row.cells.values()] for row in found] == [
        ["007", "50%", "Åse"],
        ["a b", "a b", "Åse"],
    ]
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(InputError, match="not a workbook"):
        read_table(path, ["audio", "text"])
