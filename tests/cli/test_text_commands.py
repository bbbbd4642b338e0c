import json
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import zfree
from zfree.cli import main
from zfree.cli.train import train
from zfree.io import lines

TOPICS = ["cat dog fur paw tail vet", "sun moon star sky orbit comet"]
TEXTS = [
    " ".join(np.random.default_rng(i).choice(TOPICS[i % 2].split(), 30)).title() for i in range(40)
]
TRAIN = "train a.txt --epochs 20 --vector-size 8 --sample 0 --seed 1 --threads 1"


@pytest.fixture
def run(zfree_command):
    Path("a.txt").write_text("\n".join(TEXTS))
    assert zfree_command(f"{TRAIN} -o m.zfree").exit_code == 0
    return zfree_command


def matrix(path):
    return zfree.load(path).documents_.matrix


def test_train_gives_the_model_that_python_does(run):
    model = zfree.ParagraphVectors(epochs=20, vector_size=8, sample=0, random_state=1, n_jobs=1)
    np.testing.assert_array_equal(matrix("m.zfree"), model.fit(TEXTS).documents_.matrix)
    assert sorted(path.name for path in Path().iterdir()) == ["a.txt", "m.zfree"]


def test_the_defaults_in_the_help_are_the_estimators():
    defaults = zfree.ParagraphVectors().get_params()
    options = [p for p in train.params if isinstance(p, click.Option) and not p.is_flag]
    shown = {p.name: p.help for p in options if defaults.get(p.name) not in (None, "auto")}
    assert len(shown) > 5
    assert all(f"[default: {defaults[name]}]" in text for name, text in shown.items())


@pytest.mark.parametrize("source", ["-", "a.txt --on-disk .", "corpus.zfree"])
def test_standard_input_mapped_files_and_a_saved_corpus_give_the_same_model(run, source):
    zfree.Corpus.read("a.txt").save("corpus.zfree")
    run(f"{TRAIN.replace('a.txt', source)} -o n.zfree", input=Path("a.txt").read_bytes())
    np.testing.assert_array_equal(matrix("n.zfree"), matrix("m.zfree"))


def test_a_stopped_run_resumes_to_the_same_bits(run):
    model = zfree.ParagraphVectors(epochs=20, vector_size=8, sample=0, random_state=1, n_jobs=1)
    stop = lambda epoch: epoch.number == 7  # noqa: E731
    model.fit(zfree.Corpus.read("a.txt"), checkpoint="n.zfree.checkpoint", callback=stop)
    assert "--resume" in run(f"{TRAIN} -o n.zfree").stderr
    assert "other settings" in run(f"{TRAIN} -o n.zfree --resume --negative 9").stderr
    assert "Warning" not in run(f"{TRAIN} -o n.zfree --resume").stderr
    np.testing.assert_array_equal(matrix("n.zfree"), matrix("m.zfree"))
    assert not Path("n.zfree.checkpoint").exists()


def test_search_prints_ids_and_cosines(run):
    found = json.loads(run("search m.zfree -k 5 --json", "Moon and comet").stdout)
    assert [hit["id"] % 2 for hit in found] == [0] * 5
    printed = run("search m.zfree -k 5", "Moon and comet").stdout
    assert printed == "".join(f"{hit['id']}\t{hit['cosine']:.4f}\n" for hit in found)


def test_an_unknown_query_finds_nothing_and_warns(run):
    result = run("search m.zfree xyzzy --json")
    assert (result.stdout, result.stderr[:8], result.exit_code) == ("[]\n", "Warning:", 0)


def test_embed_streams_the_vectors_of_transform_with_one_warning(run, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 500)
    texts = [*TEXTS[:9], "", *TEXTS[9:], "xyzzy"]
    Path("b.txt").write_text("\n".join(texts))
    (warning,) = run("embed m.zfree b.txt -o v.npy").stderr.splitlines()
    assert "2 of 42 texts" in warning and "id 10" in warning
    with pytest.warns(UserWarning):
        np.testing.assert_array_equal(np.load("v.npy"), zfree.load("m.zfree").transform(texts))


def test_embed_keeps_ids_as_typed_or_numbers_rows_across_files(run):
    Path("b.csv").write_text("key,review\n007,cat\n=1,moon\n")
    run("embed m.zfree b.csv --id key -o v.jsonl")
    assert [json.loads(row)["id"] for row in Path("v.jsonl").read_text().splitlines()] == [
        "007",
        "=1",
    ]
    run("embed m.zfree b.csv b.csv --text review -o v.parquet")
    assert pd.read_parquet("v.parquet")["id"].tolist() == [1, 2, 3, 4]


def test_a_model_of_tokenized_text_takes_only_tokenized_text(run):
    run(f"{TRAIN} --tokenized -o n.zfree")
    assert "Moon" in zfree.load("n.zfree").vocabulary_
    assert "--tokenized" in run("search n.zfree Moon").stderr
    assert len(run("search n.zfree Moon --tokenized").stdout.splitlines()) == 10


def test_info_says_what_a_file_holds(run):
    facts = json.loads(run("info m.zfree --json").stdout)
    assert (facts["type"], facts["documents"], facts["words"]) == ("ParagraphVectors", 40, 12)
    assert "dbow" in run("info m.zfree").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train absent.txt -o m.zfree", "absent.txt: No such file"),
        ("train empty.txt -o m.zfree", "empty.txt has no documents"),
        ("train latin.txt -o m.zfree", "line 2"),
        ("train a.txt -o m.zfree --min-count 999", "min_count"),
        ("train a.txt -o m.zfree --vector-size 0", "--vector-size"),
        ("train a.txt -o m.zfree --method glove", "--method"),
        ("train a.txt -o n.zfree --checkpoint m.zfree --resume", "not a checkpoint"),
        ("train a.txt -o n.zfree --checkpoint n.zfree", "--checkpoint"),
        ("train a.txt -o a.txt", "also an input"),
        ("train . -o a.txt", "also an input"),
        ("train *.txt -o a.txt", "also an input"),
        ("embed m.zfree corpus.zfree -o v.npy", "saved corpus"),
        ("train a.txt -o absent/m.zfree", "does not exist"),
        ("train a.txt", "--output"),
        ("train m.zfree -o n.zfree", "not a corpus"),
        ("embed m.zfree a.txt -o v.doc", ".npy"),
        ("embed m.zfree a.txt latin.txt -o v.npy", "line 2"),
        ("embed m.zfree empty.txt -o v.npy", "no documents"),
        ("search a.txt cat", "not a zfree model"),
        ("search corpus.zfree cat", "holds a Corpus"),
        ("info .", "Is a directory"),
        ("frobnicate", "No such command"),
    ],
)
def test_bad_input_prints_one_line_and_changes_nothing(run, line, message):
    Path("empty.txt").touch()
    Path("latin.txt").write_bytes(b"cat\ncaf\xe9\n")
    Path("v.npy").write_text("old")
    zfree.Corpus(["a"]).save("corpus.zfree")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line)
    (error,) = result.stderr.splitlines()
    assert result.exit_code != 0 and error.startswith("Error: ") and message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_reference_names_every_command_and_option():
    page = (Path(__file__).parents[2] / "docs/reference/commands.md").read_text(encoding="utf-8")
    for name in main.list_commands(None):
        options = [p for p in main.get_command(None, name).params if isinstance(p, click.Option)]
        assert f"## {name}\n" in page
        assert not [flag for p in options for flag in p.opts if f"`{flag}" not in page]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from zfree.cli import main\n"
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"train", "embed", "search", "info"} <= set(printed)
    assert not {"numpy", "sklearn", "pyarrow"} & set(printed)


@pytest.mark.parametrize("line", ["search m.zfree cat", "embed m.zfree a.txt -o v.npy"])
def test_using_a_model_waits_for_no_heavy_import(run, line):
    script = (
        "import sys; from zfree.cli import main\nmain(standalone_mode=False); print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, *line.split()], text=True)
    assert "numpy" in printed.split()
    assert not {"sklearn", "scipy", "pandas", "pyarrow"} & set(printed.split())
