import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfree import Vectors


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("rows", "size", "queries", "k"),
    [(1, 1, 1, 5), (300, 17, 1, 300), (30_000, 50, 1, 7), (3000, 33, 140, 3)],
)
def test_search_agrees_with_plain_cosines(rows, size, queries, k):
    random = np.random.default_rng(0)
    matrix, wanted = random.normal(size=(rows, size)), random.normal(size=(queries, size))
    cosines = (
        wanted @ matrix.T / np.linalg.norm(matrix, axis=1) / np.linalg.norm(wanted, axis=1)[:, None]
    )
    for found, expected in zip(
        Vectors(range(rows), matrix).most_similar(wanted, k), cosines, strict=True
    ):
        keys, values = zip(*found, strict=True)
        np.testing.assert_allclose(values, np.sort(expected)[::-1][:k], atol=1e-5)
        np.testing.assert_allclose(values, expected[list(keys)], atol=1e-5)


def test_a_key_is_not_its_own_neighbour_and_zeros_are_no_ones():
    vectors = Vectors(["a", "b", "none", 5], [[1, 0], [1, 1], [0, 0], [-1, 0]])
    assert vectors.most_similar("a") == [("b", pytest.approx(0.5**0.5)), (5, pytest.approx(-1))]
    assert vectors.most_similar("none") == vectors.most_similar([0, 0]) == []
    assert vectors.similarity("a", 5) == -1


def test_analogy_leaves_out_its_own_words():
    vectors = Vectors(
        ["man", "king", "woman", "queen", "cat"],
        [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, -1]],
    )
    assert [word for word, _ in vectors.analogy("man", "king", "woman")] == ["queen", "cat"]


def test_ids_are_keys_and_never_positions():
    vectors = Vectors(range(1, 3), [[1], [2]])
    assert vectors[1] == [1]
    for key in (0, -1, "1"):
        with pytest.raises(KeyError, match="no vector for"):
            vectors[key]


def test_a_matrix_or_query_of_the_wrong_shape_is_refused(model):
    with pytest.raises(ValueError, match=r"shape \(200, 24\), not \(2, 2\)"):
        model.documents_.matrix = np.zeros((2, 2))
    with pytest.raises(ValueError, match="3 dimensions, not 24"):
        model.documents_.most_similar([1, 2, 3])
    with pytest.raises(ValueError, match="NaN"):
        model.documents_.most_similar([np.nan] * 24)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.BIN.gz", "v.vec.xz"])
def test_word2vec_files_keep_every_bit(tmp_path, name):
    vectors = Vectors(["é", "日本", "1"], np.random.default_rng(0).normal(size=(3, 40)))
    vectors.write_word2vec(tmp_path / name)
    read = Vectors.read_word2vec(tmp_path / name)
    assert read.keys == vectors.keys
    np.testing.assert_array_equal(read.matrix, vectors.matrix)


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_and_we_read_each_others_files(tmp_path, binary):
    from gensim.models import KeyedVectors

    Vectors(["a", "b"], [[1, 2], [3, 4.5]]).write_word2vec(tmp_path / "ours", binary)
    KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=binary).save_word2vec_format(
        tmp_path / "theirs", binary=binary
    )
    assert Vectors.read_word2vec(tmp_path / "theirs", binary)[["a", "b"]].tolist() == [
        [1, 2],
        [3, 4.5],
    ]


@pytest.mark.parametrize(
    "content", [b"a 1 2\nb 3 4", b"\xef\xbb\xbf2 2\r\na\t1\t2 \r\n\r\nb 3 4\r\n\r\n"]
)
def test_text_files_as_people_save_them(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content)
    assert Vectors.read_word2vec(tmp_path / "v.txt")[["a", "b"]].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"2 2\na 1 2\nb 3\n", "line 3 has 1 numbers, not 2"),
        ("v.txt", b"1 2\na 1 x\n", "line 2 has a value that is no number"),
        ("v.txt", b"999999999999 2\na 1 2\n", "should hold 999999999999 vectors, but has 1"),
        ("v.txt", b"a 1 2\n\xff 1 2\n", "word 2 is not utf-8"),
        ("v.txt", b"a 1 nan\n", "NaN or infinity in row 0"),
        ("v.txt", b"", "should hold some vectors"),
        ("v.bin", b"1 2\na 1234", "middle of a vector"),
        ("v.bin", b"1 99999999999\n", "vector size"),
    ],
)
def test_a_damaged_file_is_refused_with_the_place(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        Vectors.read_word2vec(tmp_path / name)


@given(
    st.lists(
        st.sampled_from([b"1", b"2", b" ", b"\n", b"a", b"\0\0\x80?", b"\xff", b"-e.", b"1 1\n"])
    ),
    st.booleans(),
)
def test_any_bytes_are_read_whole_or_refused(tmp_path_factory, pieces, binary):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(b"".join(pieces))
    try:
        vectors = Vectors.read_word2vec(path, binary)
    except ValueError:
        return
    assert all(key.encode() in path.read_bytes() for key in vectors)
    assert len(vectors.matrix) == len(vectors.keys)


def test_a_key_with_a_space_is_not_written(tmp_path):
    with pytest.raises(ValueError, match="'new york'"):
        Vectors(["new york"], [[1]]).write_word2vec(tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())
