"""Tables as people save them give the clean table, or a message that names the cause."""

import csv
import gzip
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specc.data.fields import Needs, Selection
from specc.data.sources.paths import find_files
from specc.data.sources.tables import read_table
from specc.data.sources.typed_tables import connect
from specc.spec import Kind

CLEAN = "size,weight,kind\n1,2.5,cat\n2,,big dog\n30,1250.75,\n"
EXPECTED = {"size": [1, 2, 30], "weight": [2.5, np.nan, 1250.75], "kind": ["cat", "big dog", ""]}
RECORDS = [(1, 2.5, "cat"), (2, None, "big dog"), (30, 1250.75, None)]


def columns_of(path, wants=None, **options):
    needs = Needs(wants or dict.fromkeys(EXPECTED, "auto"))
    source = read_table(find_files(path, None), Kind("table", options), needs)
    rows = Selection(source).take(np.arange(source.rows))
    return {name: rows[name].tolist() for name in source.columns}


@pytest.fixture
def table(tmp_path):
    def table(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return columns_of(tmp_path / name, **options)

    return table


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.replace(",", ";"), id="semicolons"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", "|"), id="bars"),
        pytest.param(CLEAN.replace(",", ", "), id="spaces after commas"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal commas"),
        pytest.param(CLEAN.replace("1250.75", '"1,250.75"'), id="thousands"),
        pytest.param(CLEAN.replace(",,", ",NA,").replace(",\n", ",?\n"), id="NA and ?"),
        pytest.param("\ufeff" + CLEAN, id="byte-order mark"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN.rstrip(), id="no last newline"),
        pytest.param(CLEAN.replace("\n", "\n\n,,\n"), id="empty rows"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="trailing delimiter"),
        pytest.param("Pets, weighed\nin spring\n\n" + CLEAN, id="title"),
        pytest.param(CLEAN.replace("size,weight", '"Size", WEIGHT '), id="spelling of the header"),
        pytest.param(
            'size  weight kind\n 1   2.5 cat\n 2    NA "big dog"\n30 1250.75 ?\n', id="runs of spaces"
        ),
    ],
)
def test_saved_form_reads_as_the_clean_file(table, text):
    np.testing.assert_equal(table(text), EXPECTED)


def test_gzip_and_an_upper_case_extension(table):
    np.testing.assert_equal(table(gzip.compress(CLEAN.encode()), "T.CSV.GZ"), EXPECTED)


def test_json_lines_and_a_json_list(table):
    records = [dict(zip(EXPECTED, record, strict=True)) for record in RECORDS]
    np.testing.assert_equal(table("\n".join(map(json.dumps, records)), "t.jsonl"), EXPECTED)
    np.testing.assert_equal(table(json.dumps(records, indent=1), "t.json"), EXPECTED)


def test_parquet(tmp_path):
    database = connect()
    database.execute("create table t (size int, weight double, kind varchar)")
    database.executemany("insert into t values (?, ?, ?)", RECORDS)
    database.table("t").write_parquet(str(tmp_path / "t [1].parquet"))
    np.testing.assert_equal(columns_of(tmp_path / "t [1].parquet"), EXPECTED)


def test_duckdb_fetches_no_extension():
    settings = "current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')"
    assert connect().execute(f"select {settings}").fetchone() == (False, False)


def test_workbook_with_a_title_and_two_sheets(tmp_path, refusal):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["notes"])
    sheet = book.create_sheet("pets")
    for row in [["Pets"], [], list(EXPECTED), *RECORDS]:
        sheet.append(row)
    book.save(path)
    assert refusal(columns_of, path).code == "which-sheet"
    np.testing.assert_equal(columns_of(path, sheet="pets"), EXPECTED)


def test_a_pattern_joins_files_in_natural_order(tmp_path):
    (tmp_path / "part10.csv").write_text("kind;size;weight\n;30;1250,75\n")
    (tmp_path / "part2.CSV").write_text("size,weight,kind\n1,2.5,cat\n2,,big dog\n")
    np.testing.assert_equal(columns_of(tmp_path / "part*.csv"), EXPECTED)


def test_headerless_text_keeps_its_first_row_and_stray_quotes(table):
    texts = ["Hi, there", '"unclosed, quote', "plain", 'ends" here', '"Yes" he said']
    content = "".join(f"ham\t{text}\n" for text in texts)
    found = table(content, "t.tsv", wants={"label": "category", "text": "text"}, names=["label", "text"])
    assert found == {"label": ["ham"] * 5, "text": texts}


def test_no_column_is_retyped(table):
    found = table("n,flag\n" + "1,yes\n" * 5000 + "1.6,no\n", wants={"n": "auto", "flag": "auto"})
    assert (found["n"][-1], found["flag"][-1]) == (1.6, "no")


def test_own_gap_markers_free_the_usual_ones(table):
    found = table("n,land\n-999,NA\n2,FR\n", wants={"n": "auto", "land": "auto"}, missing=["-999"])
    np.testing.assert_equal(found, {"n": [np.nan, 2], "land": ["NA", "FR"]})


def test_another_encoding_is_named_not_guessed(table, refusal):
    content = CLEAN.replace("cat", "café").encode("cp1252")
    assert "`encoding`" in refusal(table, content).help
    assert table(content, encoding="cp1252")["kind"][0] == "café"


def test_an_ambiguous_comma_asks_for_the_decimal_mark(table, refusal):
    content = "size;weight;kind\n1;1,250;a\n2;2,500;b\n"
    assert refusal(table, content).code == "ambiguous-number"
    assert table(content, decimal=",")["weight"] == [1.25, 2.5]
    assert table(content, decimal=".")["weight"] == [1250, 2500]


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        (CLEAN + "4,5\n", "ragged-row", 5, "2 cells"),
        (CLEAN + "4,5,a,b\n", "ragged-row", 5, "4 cells"),
        (CLEAN + "4,heavy,a\n", "not-a-number", 5, "row 4 of 'weight' is 'heavy'"),
        ("size,weight,kind,size\n1,2,a,3\n", "duplicate-column", 1, "'size'"),
        ("", "empty-data", 0, "empty"),
    ],
)
def test_a_fault_names_its_place(table, refusal, text, code, line, words):
    found = refusal(table, text)
    assert (found.code, found.position.line) == (code, line)
    assert found.position.file.endswith("table.csv") and words in found.message


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.jsonl"])
def test_a_damaged_file_is_refused(table, refusal, name):
    assert refusal(table, b"nothing of the kind", name).code in ("unreadable-file", "bad-json")


@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9), st.text('ab ,;"\né', min_size=1)), min_size=1, max_size=8),
    st.sampled_from(",;|"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, records, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("n", "text"), *records])
    found = columns_of(path, {"n": "number", "text": "text"})
    assert found == {"n": [n for n, _ in records], "text": [text.strip() for _, text in records]}
