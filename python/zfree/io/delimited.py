"""CSV and its relatives. We find the delimiter and cut blocks of whole rows; Arrow parses them."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from zfree._native import text as kernels
from zfree.io.files import File
from zfree.io.header import holds, looks_like_name
from zfree.io.layout import Cells, find_layout, top_row
from zfree.io.lines import Lines, decoded_blocks, require_short, whole_lines
from zfree.io.table import SAMPLE_ROWS, Block, Request, Table, least_block_bytes

MAX_COLUMNS = 200_000

_DELIMITERS = "\t;,|"  # The earlier wins a tie.
_ONE_COLUMN = "\x1f"
_BLANK = f'{_DELIMITERS}" \r\n'.encode()


def read_table(file: File, request: Request) -> Table:
    blocks = decoded_blocks(file, request.encoding)
    head = _head(file, blocks)
    blocks = chain([head], blocks)
    delimiter = _delimiter(head.data, request)
    if delimiter == _ONE_COLUMN and request.numeric and _is_spaced(head.data):
        blocks, delimiter = map(_with_tabs, whole_lines(file, blocks)), "\t"
        head = _with_tabs(head)
    rows, lines = _first_rows(head.data, delimiter)
    layout = find_layout(rows, request, file.name)
    if not layout.names and any(block.data.strip(_BLANK) for block in blocks):
        raise ValueError(f"{file.name} has no header: its first {SAMPLE_ROWS} rows are empty.")
    parser = _Parser(file, delimiter, len(layout.names))
    table = layout.table(partial(parser.blocks, blocks, lines[layout.first_row]))
    return table._replace(has_semicolons=delimiter == ";")


def _head(file: File, blocks: Iterator[Lines]) -> Lines:
    """The first block, or as many as hold a whole line."""
    data = bytearray()
    for block in blocks:
        data += block.data
        if b"\n" in block.data:
            break
        require_short(f"{file.name}, line 1", len(data))
    if max(data.count(mark, 0, data.find(b"\n")) for mark in _DELIMITERS.encode()) >= MAX_COLUMNS:
        raise ValueError(f"{file.name} has more than the limit of {MAX_COLUMNS:,} columns.")
    return Lines(bytes(data), 1)


def _first_rows(data: bytes, delimiter: str) -> tuple[Cells, list[int]]:
    """The first rows, and the number of lines before each and after the last."""
    literal = delimiter == "\t" and _is_literal(kernels.QuoteScan(data, delimiter))
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", "ignore", newline="\n")
    reader = csv.reader(
        (line.replace("\r", "") for line in text),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
    )
    rows, lines = [], [0]
    usual_limit = csv.field_size_limit(2**31 - 1)
    try:
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            lines.append(reader.line_num)
    finally:
        csv.field_size_limit(usual_limit)
    return rows, lines


def _delimiter(data: bytes, request: Request) -> str:
    """The delimiter under which the rows are as wide as their header."""
    best, best_rank = _ONE_COLUMN, None
    for delimiter in "\t" if request.format == "tsv" else _DELIMITERS:
        rows, _ = _first_rows(data, delimiter) if delimiter.encode() in data else ([], [])
        top = top_row(rows, request)
        if not rows or len(rows[top]) < 2:
            continue
        header, below = rows[top], [row for row in rows[top + 1 :] if row]
        fits = sum(len(row) == len(header) for row in below) / max(1, len(below))
        nearly = sum(abs(len(row) - len(header)) <= 1 < len(row) for row in below)
        named = bool(request.wanted) and holds(header, request.wanted)
        titled = any(any(row) for row in rows[:top])
        headed = any(holds(row, request.wanted or ["text"]) for row in rows[:top])
        if titled and not named and (headed or not any(map(looks_like_name, filter(None, header)))):
            continue  # The "title" is the header of one column, whose cells hold the delimiter.
        rank = (named, 2 * fits > 1, 2 * nearly > len(below), -top, fits)
        if (named or not titled or fits > 0.7) and (best_rank is None or rank > best_rank):
            best, best_rank = delimiter, rank
    return best


def _is_literal(scan: Any) -> bool:
    """Whether a tab-separated file's quotes are just text, as they are in many."""
    return scan.broken >= 0 or (scan.has_bare_quote and not scan.needs_quotes)


def _is_spaced(data: bytes) -> bool:
    """Whether numbers are set apart by spaces, as NumPy and R write them."""
    lines = data.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    return len(lines[0].split()) > 1 and any(
        re.search(rb"\d +[-+.\d]", line) for line in lines[-2:]
    )


def _with_tabs(lines: Lines) -> Lines:
    rows = (b"\t".join(line.removeprefix(b"#").split()) for line in lines.data.split(b"\n"))
    return Lines(b"\n".join(rows), lines.first)


class _Parser:
    def __init__(self, file: File, delimiter: str, width: int) -> None:
        self.file, self.delimiter = file, delimiter
        self.names = [str(column) for column in range(width)]
        self.quoted = True
        self.surely_quoted = delimiter != "\t"

    def blocks(self, source: Iterator[Lines], skip: int, columns: list[int]) -> Iterator[Block]:
        least = least_block_bytes(len(self.names))
        for lines in whole_lines(self.file, _after(source, skip), self._last_row_end, least):
            if lines.data.strip(b"\r\n"):
                yield self._parse(lines, columns)

    def _last_row_end(self, lines: Lines) -> int:
        end = int(ends[-1]) if len(ends := self._row_ends(lines, whole=False)) else 0
        # Blank lines are held back, so that those at the end of the file come in no block of rows.
        filled = len(lines.data[:end].rstrip(b"\r\n"))
        return lines.data.find(b"\n", filled) + 1 if filled else 0

    def _row_ends(self, lines: Lines, whole: bool) -> np.ndarray:
        if self.quoted:
            scan = kernels.QuoteScan(lines.data, self.delimiter)
            fault = max(scan.broken, scan.unclosed if whole else -1)
            if not self.surely_quoted and (fault >= 0 or _is_literal(scan)):
                self.quoted = False
            elif fault >= 0:
                raise ValueError(
                    f"{self._place(lines, fault)}: a cell starts with a quote that does not close "
                    'at its end. Inside a quoted cell, write a quote as "".'
                )
            else:
                self.surely_quoted = self.surely_quoted or scan.needs_quotes
                return scan.row_ends
        return kernels.find_all(np.frombuffer(lines.data, np.uint8), ord("\n")) + 1

    def _parse(self, lines: Lines, columns: list[int]) -> Block:
        starts = np.concatenate([[0], self._row_ends(lines, whole=True)])
        ragged: list[Any] = []

        def on_ragged(row: Any) -> str:
            ragged.append(row)
            return "error" if row.text.strip(self.delimiter + " \t") else "skip"

        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(lines.data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(lines.data) + 1, column_names=self.names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char='"' if self.quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(self.names, pa.string())
                ),
            )
        except pa.ArrowInvalid as error:
            if not ragged:
                raise ValueError(f"{self.file.name} cannot be parsed: {error}") from error
            row = ragged[-1]
            raise ValueError(
                f"{self._place(lines, starts[min(row.number, len(starts)) - 1])}: the row has "
                f"{row.actual_columns} cell{'s' * (row.actual_columns > 1)}, but the table has "
                f"{row.expected_columns} columns. "
                "A cell that holds the delimiter or a line break must be in quotes."
            ) from None
        starts = np.delete(starts, [row.number - 1 for row in ragged if row.number <= len(starts)])
        cells = [table.column(column).chunk(0) for column in columns] if len(table) else []
        kept = _rows_with_content(table, columns[0])
        if kept is not None:
            indices = pa.Array.from_buffers(pa.int64(), len(kept), [None, pa.py_buffer(kept)])
            cells = [table.column(column).take(indices).combine_chunks() for column in columns]

        def place(row: int) -> str:
            row = row if kept is None else kept[row]
            return self._place(lines, starts[min(row, len(starts) - 1)])

        return Block(cells, place)

    def _place(self, lines: Lines, byte: int) -> str:
        line = lines.first + lines.data.count(b"\n", 0, byte)
        return f"{self.file.name}, line {line}"


def _after(source: Iterator[Lines], skip: int) -> Iterator[Lines]:
    """The blocks without their first ``skip`` lines."""
    for lines in source:
        if lines.first > skip:
            yield lines
        elif len(parts := lines.data.split(b"\n", left := skip + 1 - lines.first)) > left:
            yield Lines(parts[-1], skip + 1)


def _rows_with_content(table: pa.Table, likely_filled: int) -> np.ndarray | None:
    """None if all have some. In a table of one column, an empty row is an empty cell, and stays."""
    if len(table) == 0:
        return np.empty(0, np.int64)
    if table.num_columns == 1:
        return None
    filled = np.zeros(len(table), bool)
    for column in chain([likely_filled], range(table.num_columns)):
        offsets = np.frombuffer(
            table.column(column).chunk(0).buffers()[1], np.int32, len(table) + 1
        )
        filled |= offsets[1:] > offsets[:-1]
        if filled.all():
            return None
    return np.flatnonzero(filled)
