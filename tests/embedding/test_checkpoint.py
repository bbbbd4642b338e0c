import pickle
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import zfree
from zfree.embedding import checkpoint


def stop_at_three(epoch):
    if epoch.number == 3:
        raise KeyboardInterrupt


@pytest.mark.parametrize("settings", [{}, {"method": "dm-mean", "loss": "softmax"}], ids=str)
def test_a_resumed_run_has_the_same_bits_as_an_unbroken_one(small, texts, tmp_path, settings):
    path, model, seen = tmp_path / "run", small(epochs=6, **settings), []
    with pytest.raises(KeyboardInterrupt):
        model.fit(texts, checkpoint=path, callback=stop_at_three)
    model.fit(texts, checkpoint=path, callback=lambda epoch: seen.append(epoch.number))
    unbroken = small(epochs=6, **settings).fit(texts)
    assert seen == [4, 5, 6]
    assert model.loss_curve_ == unbroken.loss_curve_
    assert model.search(texts[:9]) == unbroken.search(texts[:9])
    np.testing.assert_array_equal(model.documents_.matrix, unbroken.documents_.matrix)


def test_an_unseeded_run_resumes_with_its_own_seed(small, texts, tmp_path):
    first, second = (
        small("cbow", epochs=2, random_state=None).fit(texts, checkpoint=tmp_path / "run")
        for _ in range(2)
    )
    np.testing.assert_array_equal(first.words_.matrix, second.words_.matrix)


def test_a_checkpoint_from_another_corpus_or_other_settings_is_refused(
    small, texts, model, tmp_path
):
    path = tmp_path / "run"
    small(epochs=2).fit(texts, checkpoint=path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="another corpus"):
        small(epochs=2).fit(texts[::-1], checkpoint=path)
    with pytest.raises(ValueError, match="negative was 5, and is now 6"):
        small(epochs=2, negative=6).fit(texts, checkpoint=path)
    assert path.read_bytes() == saved
    model.save(path)
    with pytest.raises(ValueError, match="not a checkpoint"):
        small().fit(texts, checkpoint=path)


def test_a_process_that_is_killed_resumes_with_the_same_bits(small, texts, model, tmp_path):
    """It is killed in the middle of writing its fourth checkpoint."""
    script = """
import os, pickle, signal, sys
model, texts, path = pickle.load(sys.stdin.buffer)
def arm(epoch):
    if epoch.number == 3:
        os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
model.fit(texts, checkpoint=path, callback=arm)
"""
    path, seen = tmp_path / "run", []
    job = pickle.dumps((small(), texts, path))
    assert subprocess.run([sys.executable, "-c", script], input=job).returncode == -signal.SIGKILL
    resumed = small().fit(texts, checkpoint=path, callback=lambda epoch: seen.append(epoch.number))
    assert seen[0] == 4
    np.testing.assert_array_equal(resumed.documents_.matrix, model.documents_.matrix)
    np.testing.assert_array_equal(resumed.transform(texts), model.transform(texts))


def test_checkpoints_keep_their_distance_in_time(small, texts, tmp_path, monkeypatch):
    clock, done = SimpleNamespace(now=0), []
    monkeypatch.setattr(checkpoint, "time", SimpleNamespace(monotonic=lambda: clock.now))
    path = tmp_path / "run"

    def tick(epoch):
        clock.now += 25
        done.append(len(zfree.load(path).losses) if path.exists() else 0)

    small(epochs=8).fit(texts, checkpoint=path, checkpoint_seconds=60, callback=tick)
    assert done == [0, 0, 0, 4, 4, 4, 7, 7]


def test_other_tags_or_pretrained_vectors_are_another_corpus(small, texts, labels, tmp_path):
    def fit(tags, value):
        model = small(epochs=1, pretrained={"c0": np.full(24, value)})
        model.fit(zfree.Corpus(texts, tags=tags), checkpoint=tmp_path / "run")

    fit(labels, 0.1)
    for other in [(labels[::-1], 0.1), (labels, 0.2)]:
        with pytest.raises(ValueError, match="another corpus, or other pretrained"):
            fit(*other)


def test_a_checkpoint_that_could_not_be_used_is_refused_before_training(small, texts, tmp_path):
    (tmp_path / "junk").write_text("not a model file")
    for options, message in [
        ({"checkpoint": tmp_path / "missing" / "run"}, "a folder that can be written"),
        ({"checkpoint": tmp_path}, "a folder that can be written"),
        ({"checkpoint": True}, "the name of a file"),
        ({"checkpoint": tmp_path / "junk"}, "not a zfree model file"),
        ({"checkpoint": tmp_path / "run", "checkpoint_seconds": -1}, "checkpoint_seconds must"),
    ]:
        with pytest.raises(ValueError, match=message):
            small().fit(texts, callback=pytest.fail, **options)
