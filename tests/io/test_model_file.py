import os
import resource
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import zfree
from zfree.io import atomic
from zfree.io.model_file import Saveable


class Box(Saveable):
    __module__ = atomic.__name__

    def __init__(self, content):
        self.content = content

    def _state(self):
        return {"content": self.content}

    @classmethod
    def _from_state(cls, state):
        return cls(state["content"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(atomic, "Box", Box, raising=False)
        yield tmp_path_factory.mktemp("models") / "m.zfree"


def saved_corpus(path):
    zfree.Corpus(["a b a", "c"], ["x", 7], tags=["t", "u"]).save(path)
    return path.read_bytes()


def write_with_checksum(path, data):
    path.write_bytes(data[:-8] + xxhash.xxh3_64(data[:-8]).digest())


strings = st.text(st.characters(exclude_categories=()))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | strings,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(strings, inner),
    max_leaves=12,
)


@given(values)
def test_plain_values_come_back_as_they_were(path, value):
    Box(value).save(path)
    assert repr(zfree.load(path).content) == repr(value)


@pytest.mark.parametrize("mmap", [False, True])
def test_arrays_come_back_aligned_whatever_their_layout(path, mmap):
    arrays = [
        np.arange(3, dtype=np.uint8),
        np.arange(600_000.0).reshape(3, -1).T[::2],
        np.arange(4, dtype=">i4"),
        np.zeros((0, 5), np.float32),
        np.array(True),
    ]
    Box(arrays).save(path)
    for loaded, array in zip(zfree.load(path, mmap).content, arrays, strict=True):
        np.testing.assert_array_equal(loaded, array.astype(array.dtype.name), strict=True)
        assert loaded.size == 0 or loaded.ctypes.data % 64 == 0
        assert loaded.flags.writeable != mmap


def test_names_records_scalars_and_ranges_come_back(path):
    content = [
        np.array(["a", "b"], object),
        np.array([["x"]]),
        np.array([(1, "a")], [("i", "i4"), ("name", "O")]),
        np.float32(0.1),
        range(1, 9),
    ]
    Box(content).save(path)
    assert repr(zfree.load(path).content) == repr(content)


def test_the_safetensors_package_reads_the_file(path):
    saved_corpus(path)
    assert safetensors.numpy.load_file(path)["tokens"].tolist() == [0, 1, 0, 2]


def test_a_mapped_model_outlives_the_replacing_of_its_file(path):
    Box(np.arange(100_000)).save(path)
    mapped = zfree.load(path, mmap=True)
    mapped.save(path)
    Box(None).save(path)
    assert mapped.content[-1] == 99_999


@pytest.mark.parametrize("mmap", [False, True])
def test_a_flipped_bit_anywhere_is_refused(path, mmap):
    data = saved_corpus(path)
    for position in range(len(data)):
        flipped = bytearray(data)
        flipped[position] ^= 1 << position % 8
        with open(path, "r+b") as file:
            file.write(flipped)
        with pytest.raises(ValueError, match=r"damaged|cut short|newer format"):
            zfree.load(path, mmap)


@pytest.mark.parametrize("size", [0, 5, 100, -200, -1])
def test_a_file_that_is_cut_short_says_so(path, size):
    path.write_bytes(saved_corpus(path)[:size])
    with pytest.raises(ValueError, match="cut short"):
        zfree.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":"1"', b'"version":"2"', "newer format"),
        (b'"format":"zfree"', b'"format":"other"', "not a zfree model"),
        (b'"shape":[4]', b'"shape":[5]', "shapes"),
        (b'["x",7]', b'["xyz"]', "shapes"),
        (b'"zfree.text.corpus"', b'"antigravity.aaaaa"', "does not know"),
        (b'"Corpus"', b'"encode"', "does not know"),
    ],
)
def test_a_wrong_file_with_a_right_checksum_says_what_is_wrong(path, old, new, message):
    write_with_checksum(path, saved_corpus(path).replace(old, new))
    with pytest.raises(ValueError, match=message):
        zfree.load(path)


def test_a_header_past_the_limit_is_not_read(path):
    path.write_bytes((2**40).to_bytes(8, "little") + b"{}")
    with pytest.raises(ValueError, match="not a zfree model"):
        zfree.load(path)


def test_code_is_refused_at_saving(path):
    class Mine(Box):
        pass

    with pytest.raises(ValueError, match="content cannot be saved"):
        Box(len).save(path)
    with pytest.raises(ValueError, match="only zfree's own"):
        Mine(1).save(path)


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    old = saved_corpus(tmp_path / "m.zfree")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, limits[1]))
    try:
        with pytest.raises(OSError, match=r"m\.zfree'"):
            Box(np.zeros(1 << 16)).save(tmp_path / "m.zfree")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old]


def test_a_kill_while_writing_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "out").write_text("old")
    script = (
        "import os; from zfree.io.atomic import replacing\n"
        "with replacing('out') as new: new.write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert (tmp_path / "out").read_text() == "old"


def test_a_new_file_has_normal_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (tmp_path / "plain").touch()
    saved_corpus(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "m").chmod(0o600)
    (tmp_path / "link").symlink_to("m")
    saved_corpus(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert stat.S_IMODE((tmp_path / "m").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with atomic.replacing(tmp_path / "pipe") as target:
        assert target.is_fifo()
    assert (tmp_path / "pipe").is_fifo()
