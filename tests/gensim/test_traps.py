"""What goes wrong in gensim, silently or by a crash, and must not here."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gensim
import numpy as np
import pytest
from numpy.testing import assert_equal

from zfree.gensim import Doc2Vec, TaggedDocument


def nearest(model, words):
    return model.dv.most_similar([model.infer_vector(words)], topn=1)[0][0]


def test_a_text_gets_the_same_bits_from_any_thread(documents, texts, mode):
    model = Doc2Vec(documents, **mode | {"epochs": 2})
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(model.infer_vector, texts))
    assert_equal(together, [model.infer_vector(iter(text)) for text in texts])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_blank_line_does_not_shift_tags(texts, small, tmp_path, ending):
    lines = ["", *map("\t ".join, texts[:60]), "  ", *map("\u00a0".join, texts[60:])]
    (path := tmp_path / "blank.txt").write_bytes(ending.join(lines).encode("utf-8-sig"))
    model = Doc2Vec(corpus_file=path, dm=0, **small)
    assert (len(model.dv), len(model.wv)) == (122, 160)
    assert (nearest(model, texts[0]), nearest(model, texts[119])) == (1, 121)


def test_the_end_of_a_long_document_counts(documents, texts, small):
    long = ["filler"] * 10_000 + texts[1] * 200
    model = Doc2Vec([*documents, TaggedDocument(long, ["long"])], dm=0, **small)
    assert model.dv.most_similar("long", topn=1)[0][0] % 4 == 1
    assert nearest(model, ["filler"] * 10_000 + texts[2] * 500) % 4 == 2


def test_strings_are_split_into_words_not_letters(documents, small, arrays, caplog):
    strings = [TaggedDocument(" ".join(words), tags) for words, tags in documents]
    assert_equal(arrays(Doc2Vec(strings, **small)), arrays(Doc2Vec(documents, **small)))
    assert caplog.text.count("split at white space") == 1


def test_used_up_iterator_is_an_error(documents, small):
    model, once = Doc2Vec(**small), iter(documents)
    model.build_vocab(once)
    with pytest.raises(ValueError, match="used up"):
        model.train(once, total_examples=120, epochs=1)


@pytest.mark.parametrize("tag", ["doc17", -5, 2.5, ("a", 1), np.str_("x")])
def test_any_other_tag_is_one_name(documents, texts, small, tag):
    documents[-1] = TaggedDocument(texts[-1], tag if isinstance(tag, str) else [tag])
    model = Doc2Vec(documents, dm=0, **small)
    assert model.dv.index_to_key[119:] == [tag] and nearest(model, texts[-1]) == tag


@pytest.mark.parametrize("key", [10**13, 2**64 + 1])
def test_database_key_that_cannot_be_a_row_is_refused(texts, key):
    with pytest.raises(ValueError, match="Pass database keys as strings"):
        Doc2Vec([TaggedDocument(texts[0], [key])], min_count=1)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (["a", "b"], "Document 120 is a list"),
        (None, "Document 120 is a NoneType"),
        (TaggedDocument(["a", 1], [0]), "Token 1 of document 120"),
        (TaggedDocument(["a"], [[0]]), r"Document 120 has the tag \[0\]"),
        (TaggedDocument(["a"], [np.nan]), "Document 120 has the tag nan"),
    ],
)
def test_bad_document_is_named(documents, document, message):
    with pytest.raises(ValueError, match=message):
        Doc2Vec([*documents, document])


def test_update_adds_rows_and_keeps_what_was_learned(texts, mode):
    old = [TaggedDocument(words, [i, f"topic{i % 4}"]) for i, words in enumerate(texts[:100])]
    new = [TaggedDocument([*words, "novel"], [i]) for i, words in enumerate(texts[100:], 100)]
    model = Doc2Vec(old, **mode)
    before, inferred = model.dv[[*range(100), "topic3"]], model.infer_vector(texts[0])
    model.build_vocab(new, update=True)
    again = model.infer_vector(texts[0])
    assert again @ inferred > 0.9 * np.linalg.norm(again) * np.linalg.norm(inferred)
    model.train(new, total_examples=20, epochs=20)
    assert_equal(model.dv[[*range(100), "topic3"]], before)
    assert len(model.dv) == 124 and "novel" in model.wv
    assert len(model.wv) == len(model.wv.key_to_index)
    assert model.dv.get_vecattr("topic3", "doc_count") == 25


def test_training_on_new_tags_gives_them_rows(documents, texts, small):
    model = Doc2Vec(documents[:-1], dm=0, **small)
    model.train([TaggedDocument(texts[-1], ["last"])], total_examples=1, epochs=20)
    assert nearest(model, texts[-1]) == "last"


def test_lines_of_a_file_count_through_named_tags(texts, corpus_file, small):
    model = Doc2Vec(dm=0, **small)
    model.build_vocab([TaggedDocument(words, [f"d{i}"]) for i, words in enumerate(texts)])
    model.train(corpus_file=corpus_file, total_words=7200, epochs=20)
    assert len(model.dv) == 120 and nearest(model, texts[7]) == "d7"


def test_locked_word_vectors_stay(documents, small):
    model = Doc2Vec(**small)
    model.build_vocab(documents)
    model.wv.vectors[:5] = 0.1
    model.wv.vectors_lockf = np.float32(np.arange(len(model.wv)) >= 5)
    before = model.wv.vectors.copy()
    model.train(documents, total_examples=120, epochs=2)
    assert_equal((model.wv.vectors == before).all(axis=1), model.wv.vectors_lockf == 0)
    model.dv.vectors_lockf = np.zeros(1)
    with pytest.raises(ValueError, match="vectors_lockf"):
        model.train(documents, total_examples=120, epochs=2)


@pytest.mark.parametrize("words", [[], ["unheard", "of"]])
def test_unknown_text_is_zeros_with_a_warning(documents, small, words):
    with pytest.warns(UserWarning, match="no known word"):
        assert_equal(Doc2Vec(documents, **small).infer_vector(words), np.zeros(20))


@pytest.mark.parametrize("method", ["most_similar", "similar_by_word", "doesnt_match"])
def test_untrained_words_are_not_compared(documents, small, method):
    with pytest.raises(ValueError, match="dbow_words"):
        getattr(Doc2Vec(documents, dm=0, **small).wv, method)(["t0w0", "t0w1"])


def test_order_of_the_documents_does_not_leak(texts, small):
    same = [TaggedDocument(texts[i % 4], [i]) for i in range(2000)]
    lengths = np.linalg.norm(Doc2Vec(same, dm=0, **small | {"epochs": 1}).dv.vectors, axis=1)
    assert abs(np.corrcoef(lengths, np.arange(2000))[0, 1]) < 0.1


def failing(documents):
    yield from documents
    raise OSError("the user's own")


def bad_rule(word, count, min_count):
    if word == "second":
        raise OSError("the user's own")


def interrupted(model, documents):
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    model.train(documents, epochs=10**6)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m, d: m.train(d, epochs=5, start_alpha=50), ValueError, "lower alpha=50"),
        (lambda m, d: m.train(d), ValueError, "epochs"),
        (lambda m, d: m.train(failing(d), epochs=5), OSError, "own"),
        (lambda m, d: m.build_vocab(failing(d), update=True), OSError, "own"),
        (lambda m, d: m.build_vocab(d, update=True, trim_rule=bad_rule), OSError, "own"),
        (lambda m, d: m.build_vocab(d, trim_rule=bad_rule), OSError, "own"),
        (interrupted, KeyboardInterrupt, None),
    ],
)
def test_failed_call_leaves_the_model_as_it_was(documents, small, call, error, message):
    model = Doc2Vec(documents, hs=1, **small | {"workers": 2})
    model.lifecycle_events = None
    before = pickle.loads(pickle.dumps(model))
    with pytest.raises(error, match=message):
        call(model, [*documents, TaggedDocument(["first", "t0w0", "second"], ["new", 130])])
    for each in (model, before):
        each.random = each.random.bytes(8)
        each.wv, each.dv = vars(each.wv), vars(each.dv)
        for name in ("code", "point"):
            each.wv["expandos"][name] = np.concatenate(each.wv["expandos"][name])
    assert_equal(model.__getstate__(), vars(before))


def test_failed_save_leaves_the_old_files(documents, small, tmp_path):
    model = Doc2Vec(documents, **small)
    model.save(tmp_path / "model", sep_limit=0)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    model.train(documents, epochs=1)
    model.unpicklable = threading.Lock()
    with pytest.raises(TypeError, match="pickle"):
        model.save(tmp_path / "model", sep_limit=0)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_mapped_model_trains_on_a_copy(documents, mode, tmp_path, arrays):
    (model := Doc2Vec(documents, **mode | {"epochs": 2})).save(tmp_path / "model", sep_limit=0)
    before, mapped = arrays(model), Doc2Vec.load(tmp_path / "model", mmap="r")
    assert isinstance(mapped.dv.vectors, np.memmap)
    for each in (model, mapped):
        each.train(documents, epochs=1)
    assert_equal(arrays(mapped), arrays(model))
    assert_equal(arrays(gensim.models.Doc2Vec.load(str(tmp_path / "model"))), before)


@pytest.mark.parametrize("name", ["wv.vectors", "dv.vectors", "syn1neg"])
def test_array_of_the_wrong_shape_is_named(documents, small, name):
    model = Doc2Vec(documents, **small)
    owner, _, attribute = name.rpartition(".")
    setattr(getattr(model, owner, model), attribute, np.zeros((3, 20), np.float32))
    with pytest.raises(ValueError, match=f"{name} must be an array of shape"):
        model.train(documents, epochs=1)


@pytest.mark.parametrize(
    "texts",
    [
        [["a"]],
        [["a", "b"] * 20],
        [["a"] * 50, [], None, np.nan, ["a"]],
        [["\0", "\ud800", "😀", "हिन्दी", "عربي", "中文", "ไทย", "a b", "", "x" * 10**6]] * 2,
    ],
    ids=["one token", "two words", "missing texts", "odd tokens"],
)
@pytest.mark.parametrize("size", [1, 16])
def test_tiny_and_odd_corpora_train(texts, mode, size):
    documents = [TaggedDocument(words, [i]) for i, words in enumerate(texts)]
    model = Doc2Vec(documents, **mode | {"vector_size": size, "workers": 64, "epochs": 2})
    assert set(texts[0]) <= set(model.wv.key_to_index) and len(model.dv) == len(texts)
    assert np.isfinite(model.dv.vectors).all() and model.infer_vector(texts[0]).any()


def test_documents_without_tags_still_train_the_words(texts, small):
    model = Doc2Vec([TaggedDocument(words, []) for words in texts], **small)
    assert model.wv.most_similar("t1w0")[0][0].startswith("t1")


def test_no_word_left_names_min_count(documents, mode):
    with pytest.raises(ValueError, match="min_count=9999"):
        Doc2Vec(documents, **mode | {"min_count": 9999})


def test_model_too_large_for_memory_is_refused(documents):
    with pytest.raises(ValueError, match="GB of memory"):
        Doc2Vec(documents, dm_concat=1, window=10_000, vector_size=60_000)
