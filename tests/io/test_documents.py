import csv
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from zfree import Corpus
from zfree.text.reading import read_documents

ROWS = [
    ["key", "review", "stars"],
    ["007", 'A "fine",\nfine; film', 5],
    ["7", "NA", 3],
    ["x", "", 1],
]
EXPECTED = list(Corpus([row[1] for row in ROWS[1:]]))


def as_csv(rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


def as_workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def as_parquet(columns, names, **options):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns, names), buffer, compression="none", **options)
    return buffer.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
SAVED = {
    "clean.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "tabs.txt": as_csv(delimiter="\t"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "WINDOWS.CSV": "\ufeff" + as_csv(lineterminator="\r\n"),
    "hint.csv": "sep=;\n" + as_csv(delimiter=";"),
    "header.csv": as_csv([[" Key ", "REVIEW ", "Stars"], *ROWS[1:]]),
    "title.csv": as_csv([["Reviews, 2024"], [], ["By us", "", ""], *ROWS]),
    "empty rows.csv": as_csv([*ROWS[:2], [], *ROWS[2:], ["", "", ""], [" "], []]),
    "trailing commas.csv": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)) + "\n\n",
    "array.json": json.dumps(RECORDS, indent=1),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "book.xlsx": as_workbook(data=[["Title"], [], *ROWS[:2], [7, "NA", 3], [], ROWS[3]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_gives_the_same_corpus(write, name):
    corpus = Corpus.read(write(name, SAVED[name]), text="review", id="key")
    assert (list(corpus), corpus.ids) == (EXPECTED, ["007", "7", "x"])


@pytest.mark.parametrize("name", sorted(set(SAVED) - {"tabs.txt"}))
def test_the_only_column_of_words_is_the_text(write, name):
    assert list(Corpus.read(write(name, SAVED[name]), id="key")) == EXPECTED


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(
    st.lists(st.text('ab"\n\r,;\té ', max_size=90), min_size=1, max_size=12),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_any_cells_that_python_writes_are_read_back(write, small_blocks, texts, delimiter, alone):
    rows = [[text] if alone else [i, text] for i, text in enumerate(["text", *texts])]
    path = write("a.csv", as_csv(rows, delimiter=delimiter, lineterminator="\r\n"))
    corpus = Corpus.read(path, text="text", tokenizer=lambda text: [text])
    assert ["".join(tokens) for tokens in corpus] == texts


def test_a_cell_of_several_megabytes_is_read_whole(write):
    text = 'word "quoted"\n' * 400_000
    for name, content in [
        ("a.csv", as_csv([["id", "text"], [1, text], [2, "end"]])),
        ("a.jsonl", json.dumps({"text": text}) + '\n{"text": "end"}'),
    ]:
        assert Corpus.read(write(name, content)).offsets.tolist() == [0, 1_600_000, 1_600_001]


def test_an_empty_text_keeps_its_row_in_a_table_of_one_column(write):
    corpus = Corpus.read(write("a.csv", 'review\na, b\n\nc, d\n""\n\n\n'))
    assert list(corpus) == [["a", ",", "b"], [], ["c", ",", "d"], []]


def test_quotes_in_an_unquoted_tsv_file_do_not_merge_rows(write):
    path = write("a.tsv", 'pos\t"Jaws is good\nneg\tplain\npos\t"Up" is too\n')
    corpus = Corpus.read(path, text="2", tags="1", header=False)
    assert list(corpus) == [['"', "jaws", "is", "good"], ["plain"], ['"', "up", '"', "is", "too"]]
    assert corpus.tags == [("pos",), ("neg",), ("pos",)]


def test_json_keeps_ids_and_token_lists_as_they_are(write):
    records = [{"id": 2**70, "text": ["A", "b"]}, {"id": "2024-01-01"}]
    corpus = Corpus.read(write("a.jsonl", "\n".join(map(json.dumps, records))), id="id")
    assert (list(corpus), corpus.ids) == ([["A", "b"], []], [2**70, "2024-01-01"])


def test_a_second_sheet_is_not_dropped_in_silence(write):
    path = write("a.xlsx", as_workbook(one=[["text"], ["a"]], two=[["text"], [1984]]))
    with pytest.warns(UserWarning, match="only 'one' was read"):
        assert list(Corpus.read(path)) == [["a"]]
    assert list(Corpus.read(path, sheet="two")) == [["1984"]]


FLIPPED = as_parquet([["cat"]], ["text"], write_page_checksum=True).replace(b"cat", b"bat")
FINE = "id,text\n" + "".join(f'{i},"two\nlines"\n' for i in range(20))


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "title,body\na,b\n", {}, "--text.*columns are 'title', 'body'"),
        ("a.csv", "title,body\na,b\n", {"text": "x"}, "no column 'x'.*'title', 'body'"),
        ("a.csv", "body,body\na,b\n", {"text": "body"}, "2 columns named"),
        ("a.csv", "1,This has no header at all\n2,No\n", {}, "--no-header"),
        ("a.csv", "id,text\n", {}, "no documents"),
        ("a.csv", FINE + "x,a,b\n", {}, "line 42: the row has 3 cells"),
        ("a.csv", FINE + "x\n", {}, "line 42: the row has 1 cell"),
        ("a.csv", FINE + 'x,"open\ny,next\n', {}, "line 42: .* quote"),
        ("a.csv", FINE + 'x,"open\ny,"next"\n', {}, "line 42: .* quote"),
        ("a.csv", FINE + "\n,b\n", {"id": "id"}, "line 43: the id is missing"),
        ("a.csv", FINE + "3,b\n", {"id": "id"}, "Duplicate id '3': documents 4 and 21"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": }\n', {}, "line 3: this is not JSON"),
        ("a.jsonl", '{"text": "a"}\n3\n', {}, "line 2: expected an object"),
        ("a.jsonl", '{"text": {"a": 1}}', {}, "line 1: a text must be"),
        ("a.jsonl", '{"text": "a", "id": [1]}', {"id": "id"}, "line 1: an id must be"),
        ("a.json", "[" * 100_000, {}, "not JSON"),
        ("a.parquet", "text", {}, "cannot be read as Parquet"),
        ("a.parquet", FLIPPED, {}, "checksum"),
        ("a.parquet", as_parquet([["x"], ["y"]], ["a", "a"]), {}, "several columns named 'a'"),
        ("a.xlsx", "text", {}, "cannot be read as a workbook"),
        ("a.xlsx", SAVED["book.xlsx"], {"sheet": "x"}, "no sheet 'x'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_faulty_table_is_refused_with_its_place(
    write, small_blocks, name, content, options, message
):
    with pytest.raises(ValueError, match=message):
        Corpus.read(write(name, content), **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "\n" * 99 + "text\na\n"), ("a.jsonl", "{}\n" * 99 + '{"text": "a"}')],
)
def test_a_file_that_only_starts_empty_is_not_skipped(write, small_blocks, name, content):
    with pytest.raises(ValueError, match="empty"):
        Corpus.read([write("b.txt", "b"), write(name, content)])


def test_a_header_may_be_longer_than_a_block_but_not_past_the_limit(write, small_blocks):
    assert list(Corpus.read(write("a.csv", "n," * 99 + "text\n" + "1," * 99 + "a"))) == [["a"]]
    with pytest.raises(ValueError, match="limit of 200,000 columns"):
        Corpus.read(write("a.csv", "," * 200_000 + "text\n"))


def test_parquet_with_long_texts_after_short_ones_comes_in_small_blocks(write):
    texts = ["a"] * 50 + [f"{i} " + "word " * 20_000 for i in range(100)]
    path = write("a.parquet", pd.DataFrame({"text": texts}).to_parquet())
    sizes = [rows.texts.nbytes for rows in read_documents(path)]
    assert max(sizes) < 4e6 < sum(sizes)
