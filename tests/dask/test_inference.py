import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask import delayed

import zfree

pytestmark = pytest.mark.usefixtures("client")

COLLECTIONS = {
    "bag": lambda texts: db.from_sequence(texts, npartitions=5),
    "series": lambda texts: dd.from_pandas(pd.Series(texts), npartitions=3),
    "frame": lambda texts: dd.from_pandas(pd.DataFrame({"text": texts}), npartitions=3),
    "array": lambda texts: da.from_array(np.array(texts, object), chunks=70),
    "lazy bag": lambda texts: db.from_sequence(texts, npartitions=2).map_partitions(iter),
    "empty parts": lambda texts: db.from_delayed(list(map(delayed, [[], texts, []]))),
}


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_vectors_have_the_same_bits_as_on_one_machine(model, texts, kind):
    vectors = model.transform(COLLECTIONS[kind](texts))
    assert isinstance(vectors, da.Array)
    assert (vectors.shape, vectors.dtype) == ((200, 24), np.float32)
    np.testing.assert_array_equal(vectors.compute(), model.transform(texts))


def test_search_takes_a_collection(model, texts):
    assert model.search(db.from_sequence(texts[:5])) == model.search(texts[:5])


def test_unknown_texts_give_one_warning_with_their_count_and_place(model, texts):
    bag = db.from_sequence([*texts[:150], None, *texts[150:], "zzz"], npartitions=4)
    with pytest.warns(UserWarning, match=r"2 of 202 texts .* at position 150") as caught:
        vectors = model.transform(bag).compute()
    assert len(caught) == 1
    assert not vectors[[150, 201]].any()


def test_the_first_bad_document_is_named_by_its_row_in_the_whole_collection(model, small, texts):
    bag = db.from_sequence([*texts[:120], 7, *texts[120:], b"x"], npartitions=4)
    for call in (model.transform, small().fit):
        with pytest.raises(ValueError, match="Document 120 has the type int"):
            call(bag)


def test_a_tokenizer_runs_on_the_workers_and_its_faults_name_the_row(small, texts):
    model = small(epochs=2, tokenizer=lambda text: text.split() if text != "bad" else None)
    vectors = model.fit(texts).transform(db.from_sequence(texts, npartitions=3))
    np.testing.assert_array_equal(vectors, model.transform(texts))
    for call in (model.transform, model.fit):
        with pytest.raises(ValueError, match="for document 200 it returned None"):
            call(db.from_sequence([*texts, "bad"], npartitions=3))


def test_what_is_not_a_column_of_texts_is_refused(model, texts):
    with pytest.raises(ValueError, match="Its columns are: id, text"):
        model.transform(dd.from_pandas(pd.DataFrame({"id": 0, "text": texts}), npartitions=2))
    with pytest.raises(ValueError, match="Expected a Dask array, bag, series or frame"):
        model.transform(delayed(texts))
    with pytest.raises(ValueError, match="Document 0 has the type"):
        model.transform(da.ones((4, 1), chunks=2))


def test_token_lists_that_dask_has_turned_into_strings_are_refused(model, texts):
    lists = pd.Series([[], *(text.split() for text in texts)])
    with pytest.raises(ValueError, match="convert-string"):
        model.transform(dd.from_pandas(lists[:99], npartitions=2))
    with dask.config.set({"dataframe.convert-string": False}):
        vectors = model.transform(dd.from_pandas(lists[1:], npartitions=2))
    np.testing.assert_array_equal(vectors, model.transform(texts))


def test_a_corpus_fetches_a_collection(texts):
    assert list(zfree.Corpus(COLLECTIONS["series"](texts))) == list(zfree.Corpus(texts))


def test_the_model_is_unpacked_once_on_each_worker(small, texts, tmp_path):
    class Split:
        def __call__(self, text):
            return text.split()

        def __getstate__(self):
            return {"log": tmp_path / "log"}

        def __setstate__(self, state):
            with open(state["log"], "a") as log:
                log.write("x")

    model = small(epochs=1, tokenizer=Split()).fit(texts)
    model.transform(db.from_sequence(texts, npartitions=20))
    assert (tmp_path / "log").read_text() in ("x", "xx")
