from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from zfree.io.numbers import read_numbers

VALUES = [[1.5, -2000.25], [0.125, 3], [7, 1.234]]
FRAME = pd.DataFrame(VALUES, columns=["a", "b"])


def read(path, **options):
    blocks = list(read_numbers(path, **options))
    return blocks[0][0], np.vstack([block for _, block in blocks]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n1.5,-2000.25\n.125,3\n7,1.234",
        "a;b\r\n1,5;-2000,25\r\n0,125;3\r\n7;1,234\r\n;\r\n",
        "a\tb\n1,5\t−2.000,25\n0,125\t+3\n7\t1,234\n",
        'a,b\n"1,5","-2 000,25"\n"0,125",3\n7,"1,234"\n',
        'a, b\n 1.5 ,"-2,000.25"\n1.25E-1,3.\n7,1.234\n',
        "Survey, 2024\n\na;b\n1,5;-2000,25\n0,125;3\n7;1,234\n",
        "# a b\n1.5   -2000.25\n  0.125 3\n7 1.234\n",
        '"a","b"\n"1",1.5,-2000.25\n"2",0.125,3\n"3",7,1.234\n',
        FRAME.to_csv(),
    ],
)
def test_numbers_as_people_write_them_are_the_same(write, content):
    assert read(write("a.csv", content)) == (["a", "b"], VALUES)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "jsonl"])
def test_every_format_gives_the_same_numbers(tmp_path, suffix):
    path, frame = tmp_path / f"a.{suffix}", FRAME.set_axis([4, 9, 5])
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path)
    assert read(path) == (["a", "b"], VALUES)


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_a_first_row_of_numbers_is_data_and_every_bit_is_kept(tmp_path, small_blocks, delimiter):
    X = np.random.default_rng(0).normal(size=(30, 2)) * [1e90, 1e-90]
    np.savetxt(tmp_path / "a.txt", X, delimiter=delimiter)
    assert read(tmp_path / "a.txt") == (["1", "2"], X.tolist())


def test_parquet_numbers_may_have_any_numeric_type(tmp_path):
    kinds = ["bool", "int8", "uint64", "float16", "float32"]
    pd.DataFrame({kind: np.array([0, 1], kind) for kind in kinds}).to_parquet(tmp_path / "a.pq")
    assert read(tmp_path / "a.pq") == (kinds, [[0] * 5, [1] * 5])


def test_a_parquet_decimal_is_not_read_by_the_mark_of_a_text_column(tmp_path):
    pd.DataFrame({"a": [Decimal("1.500")], "b": ["2,5"]}).to_parquet(tmp_path / "a.pq")
    assert read(tmp_path / "a.pq")[1] == [[1.5, 2.5]]


def test_a_wide_table_comes_in_blocks_of_many_rows(tmp_path, small_blocks):
    X = np.random.default_rng(0).normal(size=(5, 600))
    np.savetxt(tmp_path / "a.csv", X, delimiter=",")
    ((_, block),) = read_numbers(tmp_path / "a.csv")
    np.testing.assert_array_equal(block, X)


def test_a_cover_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Report": ["Exported in", 2024]}).to_excel(book, sheet_name="c", index=False)
        FRAME.to_excel(book, sheet_name="data")
    assert read(tmp_path / "a.xlsx") == (["a", "b"], VALUES)


def test_a_row_of_totals_does_not_pass_for_data_in_silence(write, small_blocks):
    rows = "name,a,b\n" + "x,1.5,-2\n" * 20
    with pytest.warns(UserWarning, match="line 22: this last row is the sum"):
        read(write("a.csv", rows + "Total,30,-40\n"), columns=["a", "b"])
    assert read(write("a.csv", rows + "y,30,7\n"), columns=["a", "b"])[1][-1] == [30, 7]


def test_pandas_numbered_columns_are_a_header(write):
    assert read(write("a.csv", "0,1\n1.5,2\n")) == (["0", "1"], [[1.5, 2]])


def test_one_column_with_decimal_commas_is_not_two(write):
    assert read(write("a.csv", "x\n1,5\n2,25\n")) == (["x"], [[1.5], [2.25]])


def test_files_are_matched_by_column_name(write):
    paths = [write("1.csv", "a,b\n1,2\n"), write("2.csv", "B;A\n4;3\n")]
    assert read(paths) == (["a", "b"], [[1, 2], [3, 4]])
    assert read(paths, columns=["b"]) == (["b"], [[2], [4]])
    with pytest.raises(ValueError, match="3 columns, but the file before it has 2"):
        read([*paths, write("3.csv", "a,b,c\n1,2,3\n")])


def test_an_ambiguous_comma_is_not_guessed(write):
    path = write("a.csv", "a;b\n1,234;5\n")
    with pytest.raises(ValueError, match=r"line 2, column 'a'.*--decimal"):
        read(path)
    assert (read(path, decimal=",")[1], read(path, decimal=".")[1]) == ([[1.234, 5]], [[1234, 5]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n\n3,\n", "line 4, column 'b': the value is missing"),
        ("a,b\n1,2\n3,NA\n", "line 3, column 'b': 'NA' is not a number"),
        ("a,b\n1,2\nnan,1\n", "line 3, column 'a': nan is not a finite"),
        ("day,b\n2024-01-02,2\n", "column 'day'.*--columns"),
        ("a;b\n1.200;3\n2.500;4\n", "line 2, column 'a'.*--decimal"),
        ("a;b\n" + "0.234;2\n" * 30 + "1,5;2\n", "line 32, column 'a'.*decimal mark"),
        ("2019,2020\n1.5,2.5\n", "--header or --no-header"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("\n# only a comment", "no rows"),
    ],
)
def test_what_is_no_number_is_refused_with_its_place(write, small_blocks, content, message):
    with pytest.raises(ValueError, match=message):
        read(write("a.csv", content))
