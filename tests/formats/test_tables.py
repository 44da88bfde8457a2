import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise import TractwiseError
from tractwise.formats.output import write_table
from tractwise.formats.tables import read_table

CLEAN = "speaker,vowel,f1,f2\nJosé,æ,512.3,2280\n007,i,300,980\n"
ROWS = [["José", "æ", 512.3, 2280], ["007", "i", 300, 980]]
SAME = {
    "clean": CLEAN,
    "german excel": "\ufeffspeaker;vowel;f1;f2\r\nJosé;æ;512,3;2280\r\n007;i;300;980\r\n;;;\r\n",
    "thousands points": "speaker;vowel;f1;f2\nJosé;æ;512,3;2.280\n007;i;300;980",
    "thousands spaces": "speaker;vowel;f1;f2\nJosé;æ;512,3;2\u00a0280\n007;i;300;980",
    "thousands commas": CLEAN.replace("2280", '"2,280"'),
    "quoted decimal commas": CLEAN.replace("512.3", '"512,3"'),
    "windows-1252": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "full-width digits": CLEAN.replace("512.3", "５１２．３").replace("980", "９８０"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Vowels, second visit\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "headings": CLEAN.replace("speaker,vowel,f1,f2", "Speaker,VOWEL,F1 (Hz),F2_Hz"),
    "units": CLEAN.replace("f2\n", "f2\n,,Hz,Hz\n"),
    "totals": CLEAN + "Total,,812.3,3260\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("007", "speaker,vowel,f1,f2\n007"),
    "write.csv": '"","speaker","vowel","f1","f2"\n"1","José","æ",512.3,2280\n"2","007","i",300,980\n',
    "write.table": '"speaker" "vowel" "f1" "f2"\n"1" "José" "æ" 512.3 2280\n"2" "007" "i" 300 980\n',
}


def read(make, content):
    return read_table(make({"t.csv": content}) / "t.csv", required=["speaker", "vowel"], numeric=["f1", "f2"])


@pytest.mark.parametrize("name", SAME)
def test_a_table_as_people_save_it(make, name):
    assert read(make, SAME[name]).to_numpy().tolist() == ROWS


@pytest.mark.parametrize("missing", ["--undefined--", "", "NA", "NaN", "#DIV/0!", "?", "inf"])
def test_missing_measurements(make, missing):
    np.testing.assert_array_equal(read(make, CLEAN.replace("2280", missing)).f2, [np.nan, 980])


def test_ids_and_labels_stay_text(make):
    ids = ["NA", "null", "nan", "007", "7", "7.0", "1e3", "Total"]
    table = read(make, "speaker,vowel,f1,site\n" + "".join(f"{id},{id},1,01\n" for id in ids))
    assert list(table.speaker) == list(table.vowel) == ids and set(table.site) == {"01"}


def test_a_heading_in_words_answers_to_its_name(make):
    assert read_table(make({"t.csv": "Speaker,Oral cm\na,8.5"}) / "t.csv", required=["oral_cm"]).oral_cm[0] == 8.5


def test_sampa_stress_marks_do_not_swallow_rows(make):
    assert list(read(make, 'speaker\tvowel\tf1\na\t"i:\t300\na\t"a\t700\na\t@\t500\n').vowel) == ['"i:', '"a', "@"]


def test_three_decimals_are_decimals(make):
    assert list(read(make, "speaker,vowel,f1\na,i,3.125\na,a,7.250\n").f1) == [3.125, 7.25]
    assert list(read(make, "speaker;vowel;f1;s\na;i;3,125;0,1\na;a;7,250;0,2\n").f1) == [3.125, 7.25]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("512.3", "512,3"), "line 2: 5 cells under 4 headings"),
        (CLEAN.replace("300", "about 300"), "line 3: f1 is 'about 300', which is not a number"),
        ("speaker;vowel;f2\na;u;980\na;i;2.280", "line 3: f2 is '2.280', whose mark"),
        ("speaker;vowel;f2\na;i;2,280", "decimals or for thousands"),
        (CLEAN.replace("vowel", "sound"), "no column vowel. Its columns are speaker, sound, f1, f2"),
        (CLEAN.replace("f2", "f1"), "more than one column named f1"),
        (CLEAN.replace("José", '"José'), "quotation marks"),
        ("speaker,vowel\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04\x14\0", "not plain text"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(make, content, message):
    with pytest.raises(TractwiseError, match=f"t.csv.*{message}"):
        read(make, content)


def test_a_dataframe_is_checked_and_left_as_it_was():
    given = pd.DataFrame({"Speaker": [7, 8], "F1": ["512,3", "--undefined--"]}, index=[5, 3])
    table = read_table(given, numeric=["f1"])
    assert list(table.speaker) == ["7", "8"] and table.f1[5] == 512.3 and np.isnan(table.f1[3])
    assert list(given.F1) == ["512,3", "--undefined--"]


@pytest.mark.parametrize("layout", ["tab", "comma", "semicolon"])
def test_we_read_praats_tables(layout, tmp_path):
    praat = pytest.importorskip("parselmouth").praat.call
    table = praat("Create Table with column names", "t", 2, "speaker vowel f1 f2")
    for row, cells in enumerate(ROWS, 1):
        for column, cell in zip(["speaker", "vowel", "f1", "f2"], cells, strict=True):
            praat(table, "Set string value", row, column, str(cell))
    praat(table, f"Save as {layout}-separated file", str(tmp_path / "t.txt"))
    assert read_table(tmp_path / "t.txt").to_numpy().tolist() == ROWS


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    words = ["=1+1", "-ing", "+A1", "@SUM(A1)", "@", "@U", "-5"]
    lines = write_table([{"word": word} for word in words], tmp_path / "t.csv").read_text().split()
    assert lines[1:] == ["'=1+1", "'-ing", "'+A1", "'@SUM(A1)", "@", "@U", "-5"]


@given(st.lists(st.tuples(st.text("a7,;\"'=-@\n é", min_size=1).map(str.strip), st.floats(-9e3, 9e3)), min_size=1))
def test_what_we_write_reads_back(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["speaker", "f1"]).round(4)
    found = read_table(write_table(table, tmp_path_factory.getbasetemp() / "t.csv"))
    assert found.to_numpy().tolist() == table.to_numpy().tolist()


def test_cells_as_typed_are_written_out_as_they_came(make):
    text = ",speaker,f1,code,id_no,note,sd\nr1,a,270,1E2,12345678901234567891,NA,1.10\nr2,a,730,2E3,,?,1.20\n"
    folder = make({"t.csv": text})
    table = read_table(folder / "t.csv", numeric=["f1"], as_typed=True)
    assert list(table.f1) == [270, 730]
    assert write_table(table, folder / "out.csv").read_text() == text


def test_cells_as_typed_get_decimal_points(make):
    path = make({"t.csv": "speaker;sd;hz;note\na;1,10;2.280;1,5 or 2\nb;NA;980;\n"}) / "t.csv"
    assert read_table(path, as_typed=True).to_numpy().tolist() == [
        ["a", "1.10", "2280", "1,5 or 2"],
        ["b", "NA", "980", ""],
    ]


def test_numbered_speakers_are_not_row_names_when_rows_end_in_a_delimiter(make):
    assert read(make, "speaker,vowel,f1\n1,i,300,\n2,a,700,\n").to_numpy().tolist() == [
        ["1", "i", 300],
        ["2", "a", 700],
    ]


def test_carriage_returns_and_escape_codes_stay_inside_their_cells(tmp_path):
    rows = [{"speaker": "a\rb", "word": "\x1b[2Jx"}, {"speaker": "c\r\n", "word": "\r=1+1"}]
    with write_table(rows, tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.DictReader(file)) == [rows[0], {"speaker": "c\r\n", "word": "'\r=1+1"}]
