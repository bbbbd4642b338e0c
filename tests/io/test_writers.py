import csv
import json

import numpy as np
import pyarrow.parquet
import pytest

from zfree.io.writers import write_blocks, write_table

VECTORS = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
IDS = ["007", 'a,"b"\n', "é", "-5", "%s"]


def read_back(path):
    if path.suffix == ".csv":
        with open(path, newline="", encoding="utf-8") as file:
            _, *rows = csv.reader(file)
        return [row[0] for row in rows], [row[1:] for row in rows]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pydict().values()
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [row["id"] for row in rows], [row["vector"] for row in rows]


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".parquet", ".jsonl"])
def test_blocks_come_back_with_the_same_bits(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_blocks(path, ({"id": IDS[i : i + 2], "vector": VECTORS[i : i + 2]} for i in (0, 2, 4)))
    ids, vectors = (IDS, np.load(path)) if suffix == ".npy" else read_back(path)
    assert ids == IDS
    np.testing.assert_array_equal(np.array(vectors, np.float32), VECTORS)


@pytest.mark.parametrize("text", ["=1+1", "+x", "-2+3", "@a", "\t=1", " =1"])
def test_a_formula_stays_text_in_a_spreadsheet(tmp_path, text):
    write_table(tmp_path / "a.csv", {text: np.array([text, 3], object), "x": np.array([-1.5, 2])})
    with open(tmp_path / "a.csv", newline="") as file:
        assert list(csv.reader(file)) == [["'" + text, "x"], ["'" + text, "-1.5"], ["3", "2"]]


def test_ids_that_fit_no_one_type_are_written_as_text(tmp_path):
    write_table(tmp_path / "a.parquet", {"id": [2**70, 1], "mixed": [1, "a"]})
    assert list(read_back(tmp_path / "a.parquet")) == [[str(2**70), "1"], ["1", "a"]]


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".parquet", ".jsonl"])
def test_an_error_midway_leaves_the_old_file_whole(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_blocks(path, ({"x": np.array([1 / n])} for n in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"must end in one of .*\.csv"):
        write_table(tmp_path / "a.doc", {"x": [1]})
