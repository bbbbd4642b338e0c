import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import zfree
from zfree._runtime import thread_count


def test_many_python_threads_transform_at_once(small, texts):
    model = small(epochs=2, n_jobs=2).fit(texts)
    with ThreadPoolExecutor(8) as pool:
        rows = list(pool.map(lambda text: model.transform([text])[0], texts))
    np.testing.assert_array_equal(rows, model.transform(texts))


def test_a_reader_sees_the_old_fit_or_the_new_and_never_a_mixture(small, make_texts):
    corpora, query = [make_texts(n, seed=n)[0] for n in (60, 90)], ["c1 c2 t0w1"]
    answers = [small(epochs=3).fit(corpus).search(query) for corpus in corpora]
    model = small(epochs=3).fit(corpora[0])
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(lambda: [model.fit(corpus) for corpus in corpora * 10])
        while not fitting.done():
            assert model.search(query) in answers
        fitting.result()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_a_fit_can_fit_and_transform(small, make_texts):
    texts = make_texts(600)[0]
    model = small(epochs=2, n_jobs=2).fit(texts)
    expected = model.transform(texts)

    def work():
        np.testing.assert_array_equal(model.transform(texts), expected)
        assert len(model.partial_fit(texts).documents_) == 1200

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == 0


def test_more_threads_than_cores_train_as_well(small, make_texts):
    texts = make_texts(4000)[0]
    one, many = (small(epochs=5, n_jobs=n).fit(texts).loss_curve_[-1] for n in (1, 64))
    assert many == pytest.approx(one, rel=0.1)


def test_the_default_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it beside a container's quota.
    zfree._runtime._usable_cores.cache_clear()
    try:
        assert thread_count(None) == 1
    finally:
        zfree._runtime._usable_cores.cache_clear()


@pytest.mark.parametrize("call", ["fit", "transform"])
@pytest.mark.parametrize("settings", [{}, {"method": "dm-mean", "loss": "softmax"}], ids=str)
def test_ctrl_c_stops_work_that_would_take_hours(small, texts, call, settings):
    model = small(epochs=1, n_jobs=2, **settings).fit(texts)
    before = model.documents_.matrix.copy()
    model.set_params(epochs=10**6, infer_epochs=10**6)
    corpus = zfree.Corpus(texts * 50)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        getattr(model, call)(corpus)
    np.testing.assert_array_equal(model.documents_.matrix, before)
