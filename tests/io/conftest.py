import pytest

from zfree.io import lines


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """A small file then has rows, quotes and characters that straddle blocks."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 61)
