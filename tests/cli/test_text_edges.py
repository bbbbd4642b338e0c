"""Odd corpora, from a file through every command, against the same work in Python."""

import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import zfree

EDGES = {
    "one document": {1: "a b c"},
    "one word": {1: "a a a", 2: "a"},
    "two words": {1: "a b a", 2: "b"},
    "ten words": {n: "a b c d e f g h i j"[n:] for n in range(3)},
    "a token of a megabyte": {1: "a " + "x" * 2**20, 2: "a b"},
    "a long document among short ones": {1: "a b", 2: "a b c d e " * 20_000, 3: "c"},
    "NUL and lone surrogates": {1: "a\0b \ud800", "\udfff": "\udfff\0"},
    "scripts": {"👍": "👍🏽 हिन्दी", "م": "مرحبا", "我": "我爱你", "ส": "สวัสดี"},
    "missing texts": {1: "a b", 2: None, 3: float("nan"), 4: ""},
    "ids of any size and type": {-1: "a", 2**64: "b", "7": "a b", 7: "b b"},
}


@pytest.mark.filterwarnings("ignore:.*no known word")
@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("name", EDGES)
def test_an_odd_corpus_gives_the_same_vectors_in_python_and_by_command(zfree_command, name, size):
    ids, texts = list(EDGES[name]), list(EDGES[name].values())
    rows = (json.dumps({"id": key, "text": text}) for key, text in EDGES[name].items())
    Path("a.jsonl").write_text("\n".join(rows))
    settings = f"--epochs 2 --infer-epochs 2 --min-count 1 --vector-size {size} --threads 5"
    assert zfree_command(f"train a.jsonl --id id -o m {settings}").exit_code == 0
    assert zfree_command("embed m a.jsonl --id id -o v.jsonl").exit_code == 0

    model = zfree.load("m")
    written = [json.loads(row) for row in Path("v.jsonl").read_text().splitlines()]
    assert [row["id"] for row in written] == model.documents_.keys == ids
    vectors = np.array([row["vector"] for row in written], np.float32)
    np.testing.assert_array_equal(vectors, model.transform(texts))
    assert np.isfinite(vectors).all() and vectors[0].any()
    found = json.loads(zfree_command("search m --json", texts[0]).stdout)
    assert [(hit["id"], hit["cosine"]) for hit in found] == model.search(texts[0])


@pytest.fixture
def trained(zfree_command):
    Path("a.txt").write_text("a b c\n" * 500)
    zfree_command("train a.txt -o m --epochs 1")


@pytest.mark.parametrize("output", ["v.npy", "v.csv", "v.parquet", "v.jsonl"])
def test_a_full_disk_is_one_line_and_leaves_the_old_output_whole(zfree_command, trained, output):
    Path(output).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        result = zfree_command(f"embed m a.txt -o {output}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.exit_code, result.stderr) == (1, f"Error: {output}: File too large.\n")
    assert {path.name for path in Path().iterdir()} == {"a.txt", "m", output}
    assert Path(output).read_text() == "old"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_while_reading_leaves_the_old_output_whole(trained, how):
    Path("v.npy").write_text("old")
    command = [sys.executable, "-m", "zfree", "embed", "m", "-", "-o", "v.npy"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"a b c\n" * 50_000)  # More than a pipe holds, so it is reading.
        process.send_signal(how)
        error = process.communicate()[1]
    assert Path("v.npy").read_text() == "old"
    if how == signal.SIGINT:
        assert (process.returncode, error) == (130, b"Interrupted.\n")
        assert {path.name for path in Path().iterdir()} == {"a.txt", "m", "v.npy"}
