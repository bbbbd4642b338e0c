"""Parquet files, a few megabytes of rows at a time."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from zfree.io.compression import require_modest_growth
from zfree.io.files import File
from zfree.io.lines import BLOCK_BYTES
from zfree.io.table import Block, Request, Table, least_block_bytes

_FIRST_ROWS = 16  # Few, as each may be a book.
_FREE_BYTES = 1 << 30  # More than for other files, because a repeated text is stored once.


def read_table(file: File, request: Request) -> Table:
    with _naming(file):
        stream = file.seekable()
        size = stream.seek(0, io.SEEK_END)
        parquet = pyarrow.parquet.ParquetFile(
            stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        )
        names = parquet.schema_arrow.names
        index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", ())
    twice = {name for name, count in Counter(names).items() if count > 1}

    def batches(columns: list[int], rows: int) -> Iterator[pa.RecordBatch]:
        wanted = list(dict.fromkeys(names[column] for column in columns))
        if repeated := twice.intersection(wanted):
            raise ValueError(f"{file.name} has several columns named {min(repeated)!r}.")
        with _naming(file):
            yield from parquet.iter_batches(rows, columns=wanted, use_threads=False)

    def sample(column: int) -> list[Any]:
        head = next(batches([column], _FIRST_ROWS), None)
        return [] if head is None else head.column(0).to_pylist()

    def blocks(columns: list[int]) -> Iterator[Block]:
        head = next(batches(columns, _FIRST_ROWS), None)
        if head is None:
            return
        # Neither is a guide alone: the first rows may be short, and a repeat is stored once.
        row_bytes = max(head.nbytes / len(head), _stored_row_bytes(parquet.metadata, head))
        block_bytes = max(BLOCK_BYTES, least_block_bytes(len(columns)))
        first, unpacked = 1, 0
        for batch in batches(columns, 1 + int(block_bytes / (row_bytes + 16))):
            if not request.numeric:  # Counts that are nearly all zeros do pack that well.
                require_modest_growth(
                    file.name, size, unpacked := unpacked + batch.nbytes, _FREE_BYTES
                )
            yield Block([batch.column(names[c]) for c in columns], partial(_place, file, first))
            first += len(batch)

    return Table(names, sample, blocks, row_labels=[i for i, n in enumerate(names) if n in index])


def _stored_row_bytes(metadata: Any, head: pa.RecordBatch) -> float:
    """What a row of ``head``'s columns takes in the first group of rows, before compression."""
    group, names = metadata.row_group(0), set(head.schema.names)
    chunks = map(group.column, range(group.num_columns))
    wanted = (c for c in chunks if {c.path_in_schema, c.path_in_schema.partition(".")[0]} & names)
    return sum(chunk.total_uncompressed_size for chunk in wanted) / max(1, group.num_rows)


def _place(file: File, first: int, row: int) -> str:
    return f"{file.name}, row {first + row}"


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{file.name} cannot be read as Parquet: {error}") from error
