import pickle
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

import zfree
from zfree import Corpus
from zfree._native import text as kernels
from zfree.text.corpus import as_corpus, batches
from zfree.text.tokenizer import BUILTIN, LISTS, Tokenizer


@pytest.fixture(scope="module")
def many():
    """Token lists of some megabytes, so that they span pieces and batches."""
    random = np.random.default_rng(0)
    words = np.array([f"w{i}" + "x" * (i % 17) for i in range(30_000)], object)
    return [words[random.zipf(1.2, n) % len(words)].tolist() for n in random.poisson(60, 8000)]


def assert_same(a, b):
    assert a.words == b.words
    for name in ("counts", "tokens", "offsets"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), strict=True)


@given(st.lists(st.lists(st.text(st.characters(exclude_categories=()), max_size=14)), min_size=1))
def test_token_lists_are_taken_as_they_are(documents):
    assert list(Corpus(documents)) == documents


@pytest.mark.parametrize("n_jobs", [1, 2, 50])
@pytest.mark.parametrize("form", [list, " ".join])
def test_words_go_by_count_then_first_occurrence_on_any_number_of_threads(many, n_jobs, form):
    corpus = Corpus(map(form, many), n_jobs=n_jobs)
    expected = Counter(token for document in many for token in document).most_common()
    assert list(zip(corpus.words, corpus.counts, strict=True)) == expected
    assert list(corpus) == many


def test_spellings_of_one_word_share_its_count():
    corpus = Corpus(["b Été b", "ÉTÉ e\u0301te\u0301 K \u212a"])
    assert (corpus.words, corpus.counts.tolist()) == (["été", "b", "k"], [3, 2, 2])


def test_a_generator_that_reuses_its_list_is_read_rightly():
    def documents(shared):
        for word in "abc":
            shared[:] = [word]
            yield shared

    assert list(Corpus(documents([]))) == [["a"], ["b"], ["c"]]


def test_missing_and_empty_texts_keep_their_rows():
    assert list(Corpus(["a", None, np.nan, "", pd.NA, "b"])) == [["a"], [], [], [], [], ["b"]]


def test_every_token_of_a_very_long_document_counts():
    corpus = Corpus(["short", "a b " * 5_000_000, "end"])
    assert corpus.offsets.tolist() == [0, 1, 10_000_001, 10_000_002]


TEXTS = ["A b", None, "c é"]


@pytest.mark.parametrize(
    "column",
    [
        np.array(TEXTS, object),
        np.array(TEXTS, object)[:, None],
        np.array(["A b", "", "c é"]),
        pd.Series(TEXTS, index=[5, 3, 1]),
        pd.Series(TEXTS, dtype=object),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(TEXTS, dtype=pd.ArrowDtype(pa.string())),
        pd.DataFrame({"stars": [1, 2, 3], "review": TEXTS}),
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pl.Series([["a", "b"], None, ["c", "é"]]),
        pl.DataFrame({"stars": [1, 2, 3], "review": TEXTS}),
        pa.array(["skipped", *TEXTS])[1:],
        pa.array([["skipped"], ["a", "b"], None, ["c", "é"]])[1:],
        pa.chunked_array([TEXTS[:1], [], TEXTS[1:]], pa.large_string()),
        pa.table({"Text": TEXTS, "title": ["x", "y", "z"]}),
    ],
    ids=lambda column: type(column).__name__,
)
def test_columns_and_frames_give_the_same_corpus_as_a_list(column):
    assert_same(Corpus(column), Corpus(TEXTS))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_read_by_its_column_names(frame):
    data = frame({"key": ["x", "y"], "review": ["a", "b"], "genre": ["g", "g"]})
    corpus = Corpus.read(data, text="review", id="key", tags="genre")
    assert (list(corpus), corpus.ids, corpus.tags) == ([["a"], ["b"]], ["x", "y"], [("g",)] * 2)


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ([], {}, "no documents"),
        ("one text", {}, "got one str"),
        (Path("a.txt"), {}, "Corpus.read"),
        (7, {}, "not int"),
        ({"id": "text"}, {}, "mapping"),
        ({"a", "b"}, {}, "no order"),
        (pl.LazyFrame({"text": ["a"]}), {}, "Collect it"),
        (["a", 3], {}, "Document 1 has the type int"),
        (["a", b"b"], {}, "Document 1 has the type bytes"),
        ([{"text": "a"}], {}, "Document 0 has the type dict"),
        ([["a"], ["b", 3]], {}, "Token 1 of document 1"),
        (["a", ["b"]], {}, "Document 0 is a string, but document 1"),
        (pa.array([1, 2]), {}, "not int64"),
        (pa.array([["a", None]]), {}, "null"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {}, "columns are 'a', 'b'"),
        (["a", "b", "c"], {"ids": [7, 8, 7]}, "Duplicate id 7: documents 0 and 2"),
        (["a", "b"], {"ids": [1]}, "2 documents, but 1 ids"),
        (["a", "b"], {"ids": "xy"}, "cannot be one str"),
        (["a", "b"], {"ids": [1, np.nan]}, "id of document 1 is missing"),
        (["a"], {"ids": [object()]}, "has the type object"),
        (["a"], {"tags": [1, 2]}, "tags for 2"),
        (["a"], {"tokenizer": "spacy"}, "must be a function"),
        (["a"], {"tokenizer": str.lower}, "returned one string"),
        (["a"], {"max_words": 0}, "max_words"),
        (["a"], {"on_disk": True}, "must be a folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(documents, settings, message):
    with pytest.raises(ValueError, match=message):
        Corpus(documents, **settings)


def test_ids_of_any_size_and_type_are_keys_that_survive_saving(tmp_path):
    ids = [-1, 2**80, "007", "7", 7, np.int64(8), ("a", 1), "\0\ud800"]
    Corpus(["a"] * len(ids), iter(ids)).save(tmp_path / "c.zfree")
    assert zfree.load(tmp_path / "c.zfree").ids == ids


def test_a_string_is_one_tag():
    corpus = Corpus(["a"] * 4, tags=["drama", ["x", "y", "x"], None, np.int8(3)])
    assert corpus.tags == [("drama",), ("x", "y"), (), (3,)]


def test_a_tokenizer_of_the_user_replaces_ours_and_is_not_saved(tmp_path):
    corpus = Corpus(["A-b c", None], tokenizer=lambda text: iter(text.split()))
    assert list(corpus) == [["A-b", "c"], []]
    corpus.save(tmp_path / "c.zfree")
    assert zfree.load(tmp_path / "c.zfree").tokenizer == Tokenizer("custom", None)


def test_an_error_in_the_users_code_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Corpus(str(1 / n) for n in (1, 0))
    with pytest.raises(KeyError):
        Corpus(["a"], tokenizer={}.__getitem__)


@pytest.mark.parametrize(
    ("record", "documents", "message"),
    [
        (LISTS, ["raw"], "trained on token lists"),
        (Tokenizer("custom"), ["raw"], "was not saved"),
        (LISTS, Corpus(["raw"]), "built-in"),
        (BUILTIN, Corpus(["raw"], tokenizer=str.split), "your own tokenizer"),
    ],
)
def test_a_model_refuses_text_that_it_cannot_split_as_in_training(record, documents, message):
    with pytest.raises(ValueError, match=message):
        as_corpus(documents, record)
    assert list(as_corpus([["Taken"]], record)) == [["Taken"]]


def test_batches_hold_every_document_once(many):
    parts = list(batches(iter(many)))
    assert len(parts) > 1
    assert [document for part in parts for document in part] == many
    assert [key for part in parts for key in part.ids] == list(range(len(many)))


@pytest.mark.parametrize("max_words", [1, 2000])
def test_counting_past_max_words_drops_rare_words_and_says_so(many, max_words):
    with pytest.warns(UserWarning, match="rarest were dropped"):
        corpus, again = (Corpus(many, max_words=max_words, n_jobs=n) for n in (1, 3))
    assert_same(corpus, again)
    assert len(corpus.words) <= max_words
    np.testing.assert_array_equal(np.bincount(corpus.tokens), corpus.counts)
    assert corpus.counts[0] == Corpus(many).counts[0]
    for kept, document in zip(corpus, many, strict=True):
        remaining = iter(document)
        assert all(token in remaining for token in kept)


def test_a_corpus_built_on_disk_is_the_same_and_maps_when_saved(many, tmp_path):
    corpus = Corpus(many, on_disk=tmp_path)
    assert list(tmp_path.iterdir()) == []
    corpus.save(tmp_path / "c.zfree")
    mapped = zfree.load(tmp_path / "c.zfree", mmap=True)
    assert not mapped.tokens.flags.writeable
    for other in (mapped, Corpus(many), pickle.loads(pickle.dumps(corpus))):
        assert_same(corpus, other)
    assert list(Corpus([""], on_disk=tmp_path)) == [[]]


def test_a_corpus_saved_by_the_first_release_opens():
    corpus = zfree.load(Path(__file__).parents[1] / "fixtures" / "corpus.zfree")
    assert list(corpus) == [["a", "café", "a"], [], ["b"]]
    assert (corpus.ids, corpus.tags) == (["x", 2**70, 3], [("t",), (), ("t", 1)])


def test_scikit_learn_splits_a_corpus_into_corpora():
    corpus = Corpus(["a a", "b", "c c c", "d"], list("wxyz"), tags=range(4))
    train, test = train_test_split(corpus, test_size=2, shuffle=False)
    assert (list(train), train.ids, train.tokenizer) == ([["a", "a"], ["b"]], ["w", "x"], BUILTIN)
    assert (test.words, test.counts.tolist(), test.tags) == (["c", "d"], [3, 1], [(2,), (3,)])
    assert corpus[-1] == ["d"]


def test_python_threads_may_encode_at_once(many):
    with ThreadPoolExecutor(4) as pool:
        assert all(list(c) == many[:500] for c in pool.map(Corpus, [many[:500]] * 8))


def test_ctrl_c_stops_an_endless_iterator_that_runs_no_python():
    from itertools import repeat

    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            Corpus(repeat("the same text again"))
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_plain_text_imports_no_table_library(tmp_path):
    (tmp_path / "a.txt").write_text("a b\n")
    script = (
        "import sys, zfree; zfree.Corpus.read('a.txt'); zfree.Corpus(['a']); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not {"pyarrow", "pandas", "fsspec", "sklearn"} & set(modules.split())


@pytest.mark.parametrize(
    ("starts", "ends", "bounds"),
    [
        ([0], [9], [0, 1]),
        ([-1], [1], [0, 1]),
        ([2], [1], [0, 1]),
        ([0], [1], [0, 2]),
        ([0], [1], [1, 0]),
    ],
)
def test_the_binding_checks_every_index(starts, ends, bounds):
    with pytest.raises(ValueError, match="must"):
        kernels.Encoder(9, False).add(
            np.zeros(4, np.uint8), *map(np.array, (starts, ends, bounds)), True, 1
        )


def test_a_corpus_made_from_another_keeps_what_is_not_replaced():
    first = Corpus(["a", "b"], ids=["x", "y"])
    tagged = Corpus(first, tags=["t", "u"])
    assert (tagged.ids, tagged.tags, first.tags) == (["x", "y"], [("t",), ("u",)], None)
    with pytest.raises(ValueError, match="already split"):
        Corpus(first, tokenizer=str.split)
