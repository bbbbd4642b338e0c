"""JSON Lines, or one JSON array of objects.

Python's parser reads them, because Arrow's would turn an id such as "2024-01-01" into a date and
a long one into a float.
"""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from zfree.io.files import File
from zfree.io.lines import Lines, decoded_blocks, whole_lines
from zfree.io.table import SAMPLE_ROWS, Block, Request, Table

_Records = tuple[list[dict[str, Any]], list[int], str]  # with their numbers, and what those count


def read_table(file: File, request: Request) -> Table:
    parsed = (block for block in _records(file, request.encoding) if block[0])
    head = next(parsed, ([], [], ""))
    names = list(dict.fromkeys(chain.from_iterable(head[0])))
    if head[0] and not names:
        raise ValueError(f"{file.name} has no columns: its first objects are all empty.")

    def sample(column: int) -> list[Any]:
        return [record.get(names[column]) for record in head[0][:SAMPLE_ROWS]]

    def block(rows: _Records, columns: list[int]) -> Block:
        records, numbers, unit = rows
        cells = [[record.get(names[column]) for record in records] for column in columns]
        return Block(cells, lambda row: f"{file.name}, {unit} {numbers[row]}")

    return Table(names, sample, lambda columns: (block(b, columns) for b in chain([head], parsed)))


def _records(file: File, encoding: str) -> Iterator[_Records]:
    blocks = whole_lines(file, decoded_blocks(file, encoding))
    for lines in blocks:
        if lines.first == 1 and lines.data[:1000].lstrip().startswith(b"["):
            whole = b"".join(block.data for block in chain([lines], blocks))
            records = _parse(whole.decode("utf-8", "surrogatepass"), file, 1)
            yield _checked(records, list(range(1, len(records) + 1)), "item", file)
        else:
            yield _line_records(lines, file)


def _line_records(lines: Lines, file: File) -> _Records:
    records, numbers = [], []
    for number, line in enumerate(lines.data.split(b"\n"), lines.first):
        if line and not line.isspace():
            records.append(_parse(line.decode("utf-8", "surrogatepass"), file, number))
            numbers.append(number)
    return _checked(records, numbers, "line", file)


_decode = json.JSONDecoder(strict=False).decode


def _parse(text: str, file: File, line: int) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{file.name}, line {line + getattr(error, 'lineno', 1) - 1}: this is not JSON "
            f"({getattr(error, 'msg', error)}). Give one object a line, or one array of objects."
        ) from None


def _checked(records: list[Any], numbers: list[int], unit: str, file: File) -> _Records:
    for record, number in zip(records, numbers, strict=True):
        if type(record) is not dict:
            raise ValueError(
                f'{file.name}, {unit} {number}: expected an object such as {{"text": "…"}}, '
                f"but found a value of the type {type(record).__name__}."
            )
    return records, numbers, unit
