"""The class does what gensim's users expect, and every argument is heard."""

import inspect
import mmap
import pickle
import subprocess
import sys
import zlib

import gensim
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from numpy.testing import assert_allclose, assert_equal

from zfree.gensim import Doc2Vec, TaggedDocument, TaggedLineDocument
from zfree.gensim import documents as reading


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def same_topic(dv):
    return np.mean([dv.most_similar(i, topn=1)[0][0] % 4 == i % 4 for i in range(120)])


@pytest.mark.parametrize("trainer", [Doc2Vec, gensim.models.Doc2Vec])
def test_each_side_infers_from_the_others_weights(trainer, documents, texts, mode, tmp_path):
    """So the layout of the weights, the tree and the null word mean the same to both."""
    trainer(documents, **mode).save(path := str(tmp_path / "model"))
    ours, theirs = Doc2Vec.load(path), gensim.models.Doc2Vec.load(path)
    assert (type(ours), type(theirs)) == (Doc2Vec, gensim.models.Doc2Vec)
    a, b = (np.array([model.infer_vector(text) for text in texts]) for model in (ours, theirs))
    assert cosines(a, b).mean() > 0.95
    assert np.linalg.norm(a) == pytest.approx(np.linalg.norm(b), rel=0.1)


def test_training_learns_as_much_as_gensims(documents, mode):
    ours, theirs = Doc2Vec(documents, **mode), gensim.models.Doc2Vec(documents, **mode)
    assert same_topic(ours.dv) >= same_topic(theirs.dv) - 0.1
    assert ours.wv.vectors.flags.c_contiguous and ours.dv.vectors.flags.c_contiguous


@pytest.mark.parametrize(
    "settings", [{}, {"sorted_vocab": 0}, {"min_count": 30}, {"max_final_vocab": 50}, {"sample": 5}]
)
def test_vocabulary_and_tags_are_gensims(texts, settings):
    documents = [TaggedDocument(words, [2 * i, f"topic{i % 4}"]) for i, words in enumerate(texts)]
    ours, theirs = Doc2Vec(**settings), gensim.models.Doc2Vec(**settings)
    for model in (ours, theirs):
        model.build_vocab(documents)
    for a, b in ((ours.wv, theirs.wv), (ours.dv, theirs.dv)):
        assert (a.index_to_key, a.key_to_index) == (b.index_to_key, b.key_to_index)
        assert a.expandos.keys() == b.expandos.keys()
        for name, values in a.expandos.items():
            assert_allclose(values, b.expandos[name], rtol=0.01)
    assert_allclose(ours.cum_table, theirs.cum_table, atol=1)
    assert (ours.corpus_count, ours.corpus_total_words) == (120, 7200)


def test_every_form_of_input_gives_the_same_model(documents, corpus_file, small, arrays):
    expected = arrays(Doc2Vec(documents, **small))
    assert_equal(arrays(Doc2Vec(corpus_file=corpus_file, **small)), expected)
    assert_equal(arrays(Doc2Vec(TaggedLineDocument(corpus_file), **small)), expected)
    assert_equal(arrays(Doc2Vec((document for document in documents), **small)), expected)
    in_steps = Doc2Vec(**small)
    in_steps.build_vocab(documents)
    in_steps.train(corpus_file=corpus_file, total_words=7200, epochs=20)
    assert_equal(arrays(in_steps), expected)


def test_file_too_large_for_memory_is_encoded_on_disk(corpus_file, small, arrays, monkeypatch):
    expected = arrays(Doc2Vec(corpus_file=corpus_file, **small))
    monkeypatch.setattr(reading, "memory_limit", lambda: 1000)
    assert isinstance(reading.read(None, corpus_file, 1).corpus.tokens.base.obj, mmap.mmap)
    assert_equal(arrays(Doc2Vec(corpus_file=corpus_file, **small)), expected)


def without_first_word(word, count, min_count):
    return RULE_DISCARD if word == "t0w0" else RULE_DEFAULT


CHANGES_THE_VECTORS = {
    "vector_size": 21,
    "dm": 0,
    "dm_mean": 0,
    "cbow_mean": 0,
    "dm_concat": 1,
    "window": 3,
    "shrink_windows": False,
    "epochs": 3,
    "alpha": 0.03,
    "min_alpha": 0.01,
    "min_count": 30,
    "max_vocab_size": 5e1,
    "max_final_vocab": 50,
    "sample": 0.001,
    "seed": 2,
    "hs": 1,
    "negative": 4,
    "ns_exponent": 0,
    "sorted_vocab": 0,
    "trim_rule": without_first_word,
    "hashfxn": lambda text: zlib.crc32(text.encode()),
}
REFUSED = {"batch_words": 500, "dv_mapfile": "x", "dm_tag_count": 2}
NOT_FOR_DOC2VEC = {"sentences", "sg", "null_word"}
TESTED_ELSEWHERE = {"documents", "corpus_file", "dv", "comment", "callbacks", "compute_loss"}


def test_every_argument_of_gensims_is_accounted_for():
    classes = gensim.models.Doc2Vec, gensim.models.Word2Vec
    names = {name for each in classes for name in inspect.signature(each).parameters}
    known = {*CHANGES_THE_VECTORS, *REFUSED, *NOT_FOR_DOC2VEC, *TESTED_ELSEWHERE}
    assert names - known == {"kwargs", "workers", "dbow_words"}
    assert list(inspect.signature(Doc2Vec).parameters) == list(
        inspect.signature(gensim.models.Doc2Vec).parameters
    )


@pytest.mark.parametrize("name", CHANGES_THE_VECTORS)
def test_argument_changes_the_vectors(name, documents, texts, small):
    small["epochs"] = 2
    before, after = (
        Doc2Vec(documents, **small | change).infer_vector(texts[0])
        for change in ({}, {name: CHANGES_THE_VECTORS[name]})
    )
    assert not np.array_equal(before, after)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *REFUSED.items(),
        *((name, 1) for name in [*NOT_FOR_DOC2VEC, "size", "iter"]),
        *{"dm": 2, "vector_size": 0, "window": -1, "epochs": 0, "negative": 0}.items(),
        *{"workers": 0, "alpha": -1, "sample": -1, "ns_exponent": np.nan}.items(),
    ],
)
def test_argument_is_refused_by_name(name, value, documents):
    with pytest.raises((ValueError, TypeError), match=name):
        Doc2Vec(documents, **{name: value})


def test_comment_and_dv_are_kept(documents, small):
    dv = gensim.models.KeyedVectors(20)
    model = Doc2Vec(documents, comment="mine", dv=dv, **small)
    assert model.dv is dv and len(dv) == 120 and "mine" in str(model)


def test_trim_rule_keeps_a_word_past_max_vocab_size(documents):
    documents[0].words.append("rare")
    model = Doc2Vec(max_vocab_size=10, trim_rule=lambda word, *_: RULE_KEEP * (word == "rare"))
    model.build_vocab(documents)
    assert len(model.wv) == 11 and "rare" in model.wv


def test_callbacks_see_and_steer_each_epoch(documents, small, tmp_path):
    events, losses = [], []

    class Watch(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_end(self, model):
            events.append(model.dv.vectors.copy())
            losses.append(model.get_latest_training_loss())
            model.save(tmp_path / "checkpoint")
            if len(losses) == 3:
                model.alpha = model.min_alpha = 1e-30

        def on_train_end(self, model):
            events.append("end")

    Doc2Vec(documents, callbacks=[Watch()], compute_loss=True, **small | {"epochs": 4, "dm": 0})
    begin, first, second, third, fourth, end = events
    assert (begin, end) == ("begin", "end")
    assert not np.array_equal(first, second) and np.array_equal(third, fourth)
    assert losses[0] > losses[2] - losses[1] > 0
    assert_equal(Doc2Vec.load(tmp_path / "checkpoint").dv.vectors, fourth)


def test_callbacks_that_only_watch_change_nothing(documents, mode, arrays):
    watched = Doc2Vec(documents, callbacks=[CallbackAny2Vec()], **mode | {"epochs": 3})
    assert_equal(arrays(watched), arrays(Doc2Vec(documents, **mode | {"epochs": 3})))


def test_pickle_keeps_the_class_and_its_answers(documents, texts, mode):
    model = Doc2Vec(documents, trim_rule=lambda *_: RULE_DEFAULT, **mode | {"epochs": 2})
    vector = model.infer_vector(texts[0])
    twin = pickle.loads(pickle.dumps(model))
    assert type(twin) is Doc2Vec
    assert_equal(twin.infer_vector(texts[0]), vector)


@pytest.mark.parametrize("name", ["model", "model.gz"])
def test_saved_file_opens_without_zfree(documents, small, tmp_path, name):
    Doc2Vec(documents, dm=0, **small).save(tmp_path / name, sep_limit=0)
    with gensim.utils.open(tmp_path / name, "rb") as file:
        assert b"zfree." not in file.read().replace(bytes(tmp_path), b"")
    assert all(path.name.startswith(name) for path in tmp_path.iterdir())
    assert len(gensim.models.Doc2Vec.load(str(tmp_path / name)).dv.vectors) == 120


def test_inference_follows_edits_to_the_weights(documents, texts, small):
    model = Doc2Vec(documents, **small)
    seen = [model.infer_vector(texts[0])]
    for edit in (
        lambda: model.wv.vectors[model.wv.get_index(texts[0][0])].fill(1),
        lambda: np.negative(model.syn1neg, out=model.syn1neg),
        lambda: setattr(model, "window", 1),
        lambda: model.train(documents, epochs=20),
    ):
        edit()
        seen.append(model.infer_vector(texts[0]))
        assert not np.array_equal(seen[-1], seen[-2])
        assert_equal(seen[-1], pickle.loads(pickle.dumps(model)).infer_vector(texts[0]))


def test_models_that_share_a_vocabulary_train_apart(documents, small):
    first, second = Doc2Vec(dm=0, **small), Doc2Vec(**small)
    first.build_vocab(documents)
    second.reset_from(first)
    second.train([*documents, TaggedDocument(documents[0].words, [120])], epochs=20)
    assert (len(first.dv), len(second.dv)) == (120, 121)
    assert same_topic(second.dv) > 0.9


def test_the_calls_of_top2vec_work(corpus_file, texts):
    settings = {"vector_size": 300, "min_count": 5, "window": 15, "sample": 1e-5, "negative": 0}
    model = Doc2Vec(corpus_file=corpus_file, hs=1, epochs=200, dm=0, dbow_words=1, **settings)
    model = pickle.loads(pickle.dumps(model))
    with pytest.warns(DeprecationWarning):
        assert model.docvecs is model.dv
    nearest = (model.dv.get_normed_vectors() @ model.wv.get_normed_vectors().T).argmax(axis=1)
    words = list(model.wv.key_to_index)
    assert np.mean([words[w].startswith(f"t{i % 4}") for i, w in enumerate(nearest)]) > 0.9
    vector = model.infer_vector(doc_words=texts[1], alpha=0.025, min_alpha=0.01, epochs=100)
    assert model.dv.most_similar([vector])[0][0] % 4 == 1


def test_the_calls_of_graph2vec_work(texts):
    documents = [TaggedDocument(words=words, tags=[str(i)]) for i, words in enumerate(texts)]
    settings = {"vector_size": 128, "window": 0, "min_count": 5, "dm": 0, "sample": 0.01}
    model = Doc2Vec(documents, workers=4, epochs=10, alpha=0.025, seed=42, **settings)
    assert int(model.dv.most_similar("6")[0][0]) % 4 == 2
    vector = model.infer_vector(texts[3], alpha=0.025, min_alpha=0.00001, epochs=10)
    assert int(model.dv.most_similar([vector])[0][0]) % 4 == 3


def test_missing_gensim_gives_the_command_that_installs_it():
    program = "import sys; sys.modules['gensim'] = None; import zfree.gensim"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install '.[gensim]'" in result.stderr
