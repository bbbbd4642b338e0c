"""What the reader of every table format gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

from zfree.io.files import FORMATS, File

SAMPLE_ROWS = 50

# The module that reads each format, with `read_table(file, request) -> Table`.
_READERS = {
    "text": "delimited",
    "csv": "delimited",
    "tsv": "delimited",
    "jsonl": "json_lines",
    "parquet": "parquet",
    "excel": "excel",
}


@dataclass(frozen=True)
class Request:
    """What the user has said of the files."""

    wanted: Sequence[str] = ()  # the names of columns
    numeric: bool = False
    encoding: str = "utf-8"
    format: str | None = None
    header: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")


class Block(NamedTuple):
    columns: list[Any]  # Arrow arrays, or lists
    place: Callable[[int], str]  # where a row is, such as "reviews.csv, line 7"


class Table(NamedTuple):
    names: list[str]
    sample: Callable[[int], Sequence[Any]]  # the first cells of a column
    blocks: Callable[[list[int]], Iterator[Block]]  # of these columns; call it once
    header_is_guessed: bool = False
    row_labels: Sequence[int] = ()  # the columns that pandas or R wrote as an index
    has_semicolons: bool = False  # as where the comma is the decimal mark


def least_block_bytes(columns: int) -> int:
    """Each column of a block has a fixed cost, which would dominate a wide table's small blocks."""
    return min(4000 * columns, 32 << 20) if columns > 500 else 0


def read_table(file: File, request: Request) -> Table:
    """A table with no rows may have no names either."""
    format = request.format or file.format or "csv"
    if format not in _READERS:
        raise ValueError(f"The format {format!r} has no columns.")
    return import_module(f"zfree.io.{_READERS[format]}").read_table(file, request)
