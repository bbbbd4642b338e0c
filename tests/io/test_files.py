import bz2
import gzip
import io
import lzma
import zipfile

import fsspec
import pyarrow as pa
import pytest

from zfree import Corpus, Vectors
from zfree.io import compression, lines

TEXT = "One line\n\nthe café\n"
EXPECTED = [["one", "line"], [], ["the", "café"]]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "XZ": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
    "zip": lambda data: zipped({"a.txt": data, "__MACOSX/._a.txt": b"\xff"}),
}


@pytest.mark.parametrize(
    "content",
    [TEXT, TEXT[:-1], "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r")],
)
@pytest.mark.parametrize("tokenizer", [None, lambda text: text.lower().split(" ")])
def test_blank_line_does_not_shift_ids(write, content, tokenizer):
    corpus = Corpus.read(write("a.txt", content), tokenizer=tokenizer)
    assert (list(corpus), list(corpus.ids)) == (EXPECTED, [1, 2, 3])


def test_only_a_line_feed_ends_a_document(write):
    assert len(Corpus.read(write("a.txt", "a\rb\x0bc\x0cd\x85e\u2028f\0g\nh\n"))) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252", "utf-8-sig"])
def test_lines_and_characters_may_straddle_blocks(write, small_blocks, encoding):
    texts = ["é" * length + " x" for length in range(0, 400, 7)]
    path = write("a.txt", "\r\n".join(texts).encode(encoding))
    assert list(Corpus.read(path, encoding=encoding)) == [text.split() for text in texts]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"fine\n" * 99 + "café\n".encode("cp1252"), 100),
        (b"fine\n" + "é".encode()[:1], 2),
        ("plain words\nmore\n".encode("utf-16"), 1),
        ("plain words\nmore\n".encode("utf-16-le"), 1),
    ],
)
@pytest.mark.parametrize("size", ["BLOCK_BYTES", "_DECODED_BYTES"])
def test_a_decoding_error_names_the_line_and_the_option(write, monkeypatch, size, content, line):
    monkeypatch.setattr(lines, size, 61)
    with pytest.raises(ValueError, match=rf"a\.txt, line {line}: .*--encoding"):
        Corpus.read(write("a.txt", content))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_is_read_and_a_damaged_one_refused(write, suffix):
    packed = COMPRESSORS[suffix](TEXT.encode())
    assert list(Corpus.read(write(f"a.txt.{suffix}", packed))) == EXPECTED
    for damaged in (packed[:-9], b"not compressed at all"):
        with pytest.raises(ValueError, match="cannot be decompressed"):
            Corpus.read(write(f"b.txt.{suffix}", damaged))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zst", "zip"])
def test_a_file_that_grows_past_the_limit_is_refused(write, monkeypatch, suffix):
    monkeypatch.setattr(compression, "FREE_GROWTH_BYTES", 1000)
    with pytest.raises(ValueError, match="500 times its size"):
        Corpus.read(write(f"a.txt.{suffix}", COMPRESSORS[suffix](b"\n" * 1_000_000)))


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_line_past_the_limit_is_refused(write, small_blocks, monkeypatch, name):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1000)
    with pytest.raises(ValueError, match=r"line 3: .* longer than the limit"):
        Corpus.read(write(name, "text\nshort\n" + "x" * 2000 + "\n"))


def test_a_folder_is_read_in_order_and_ids_run_on(write, tmp_path):
    for name, content in {"b/c.csv": "text\nthree", "a.txt": "one\ntwo", ".hidden": "no"}.items():
        write(name, content)
    for source in (tmp_path, [tmp_path / "a.txt", tmp_path / "b"], tmp_path / "**" / "*.*"):
        corpus = Corpus.read(source)
        assert (list(corpus), list(corpus.ids)) == ([["one"], ["two"], ["three"]], [1, 2, 3])


def test_a_folder_says_which_files_it_skipped(write, tmp_path):
    write("a.txt", "one"), write("b.png", b"\x89")
    with pytest.warns(UserWarning, match=r"b\.png"):
        assert len(Corpus.read(tmp_path)) == 1


def test_whole_files_are_documents_named_by_their_paths(write, tmp_path):
    write("a.md", "one\ntwo"), write("sub/b.md", "")
    corpus = Corpus.read(tmp_path, format="whole")
    assert (list(corpus), corpus.ids) == ([["one", "two"], []], ["a.md", "sub/b.md"])


def test_urls_are_read_through_fsspec():
    memory = fsspec.filesystem("memory")
    memory.pipe("/zfree-test/a.txt.gz", gzip.compress(TEXT.encode()))
    try:
        for url in ("/a.txt.gz", "", "/*.gz"):
            assert list(Corpus.read("memory://zfree-test" + url)) == EXPECTED
    finally:
        memory.rm("/zfree-test", recursive=True)


def test_a_missing_file_is_found_out_before_any_is_read(write):
    with pytest.raises(FileNotFoundError, match="absent"):
        Corpus.read([write("a.txt", b"\xff"), "absent.txt"])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "", {}, r"a\.txt has no documents"),
        ("a.tar.gz", "", {}, "Unpack it"),
        ("a.txt", "x", {"encoding": "klingon"}, "not the name of an encoding"),
        ("a.txt", "x", {"format": "xml"}, "format must be one of"),
        ("a.txt", "x", {"format": "text", "text": "review"}, "has no columns"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(write, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        Corpus.read(write(name, content), **options)


def test_a_link_back_into_a_folder_repeats_no_file(write, tmp_path):
    write("in/sub/a.txt", "a\n")
    (tmp_path / "in/sub/up").symlink_to(tmp_path / "in")
    (tmp_path / "in/z").symlink_to(write("out/b.txt", "b\n").parent)
    assert list(Corpus.read(tmp_path / "in")) == [["a"], ["b"]]


def test_a_file_past_the_growth_limit_is_refused_before_it_is_worked_on(write, monkeypatch):
    monkeypatch.setattr(compression, "FREE_GROWTH_BYTES", 1_000_000)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 100_000)
    seen = []
    with pytest.raises(ValueError, match="500 times"):
        path = write("a.txt.bz2", COMPRESSORS["bz2"](b"a\n" * 1_000_000))
        Corpus.read(path, tokenizer=lambda text: seen.append(text) or [text])
    assert not seen
    assert len(Corpus.read(write("b.txt.bz2", COMPRESSORS["bz2"](b"a\n" * 400_000)))) == 400_000


def test_a_zip_may_hold_compressed_files_or_be_part_of_a_url(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "text\na\n")
        archive.writestr("b.txt.gz", COMPRESSORS["gz"](b"b\n"))
    assert list(Corpus.read(tmp_path / "a.zip")) == [["a"], ["b"]]
    assert list(Corpus.read(f"zip://a.csv::file://{tmp_path}/a.zip")) == [["a"]]


@pytest.mark.parametrize("suffix", compression.CODECS)
def test_word_vectors_are_written_in_each_compression_that_is_read(tmp_path, suffix):
    Vectors(["a"], [[1, 2]]).write_word2vec(tmp_path / f"v.bin{suffix}")
    assert Vectors.read_word2vec(tmp_path / f"v.bin{suffix}")["a"].tolist() == [1, 2]
