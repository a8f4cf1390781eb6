import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechbrain_nocasa import InputError
from speechbrain_nocasa.tables import read_table, write_table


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
        ("audio;prompt\na;b", "no column 'text'"),
        ("audio,text\n", "no rows"),
        ("audio,text,Text\na,b,c", "two columns named 'text'"),
        ("audio,text\n\na,yes, please", "row 3: more cells"),
        ('audio,text\na,b\nc,"d\ne,f\n', "row 3: a quote"),
        ("audio,text\na,blå".encode("cp1252"), "save it as 'CSV UTF-8'"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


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


def test_written_text_is_never_a_formula(tmp_path):
    write_table(
        tmp_path / "out.csv", [{"id": "=1+1", "text": "blå", "score": -1}]
    )
    expected = "\ufeffid,text,score\r\n'=1+1,blå,-1\r\n"
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()
