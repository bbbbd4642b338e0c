"""Documents from files, a block at a time."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from zfree.io.files import File, open_files
from zfree.io.header import find_column, is_sentence, text_column
from zfree.io.lines import decoded_blocks, require_short, whole_lines
from zfree.io.table import Block, Request, read_table
from zfree.text.batch import Batch, is_frame
from zfree.text.keys import as_list


class Rows(NamedTuple):
    texts: Any  # anything that Corpus takes
    ids: list[Any] | None = None
    tags: list[Any] | None = None


def read_documents(
    source: Any, text: Any = None, id: Any = None, tags: Any = None, **options: Any
) -> Iterator[Rows]:
    """``text``, ``id`` and ``tags`` name columns. ``options`` are those of a Request."""
    empty = True
    for rows in _rows(source, text, id, tags, options):
        if rows.texts.size if isinstance(rows.texts, Batch) else len(rows.texts):
            empty = False
            yield rows
    if empty:
        raise ValueError(f"The corpus is empty: {describe_source(source)} has no documents.")


def _rows(source: Any, text: Any, id: Any, tags: Any, options: dict[str, Any]) -> Iterator[Rows]:
    request = Request([str(name) for name in (text, id, tags) if name is not None], **options)
    if is_frame(source):
        from zfree.text.columns import frame_columns

        texts, *keys = frame_columns(source, text, id, tags)
        yield Rows(texts, *(None if column is None else as_list(column) for column in keys))
        return
    for file in open_files(source, any_extension=request.format is not None):
        format = request.format or file.format or "text"
        if format not in ("text", "whole") or (request.wanted and request.format is None):
            yield from _table_rows(file, request, text, id, tags)
        elif request.wanted:
            raise ValueError(
                f"The format {format!r} has no columns, such as {request.wanted[0]!r}."
            )
        elif format == "whole":
            yield _whole_file(file, request.encoding)
        else:
            yield from _lines(file, request.encoding)


def describe_source(source: Any) -> str:
    if isinstance(source, list | tuple) and len(source) == 1:
        (source,) = source
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the input"


def _lines(file: File, encoding: str) -> Iterator[Rows]:
    for lines in whole_lines(file, decoded_blocks(file, encoding)):
        starts, ends = lines.spans()
        data = np.frombuffer(lines.data, np.uint8)
        yield Rows(Batch(data, starts, ends, np.arange(len(starts) + 1), split=True))


def _whole_file(file: File, encoding: str) -> Rows:
    data = bytearray()
    for block in decoded_blocks(file, encoding):
        data += block.data
        require_short(file.name, len(data))
    return Rows([data.decode("utf-8", "surrogatepass")], [file.key])


def _table_rows(file: File, request: Request, text: Any, id: Any, tags: Any) -> Iterator[Rows]:
    table = read_table(file, request)
    if not table.names:
        return
    keys = [find_column(table.names, name, file.name) for name in (id, tags) if name is not None]
    column = text_column(table.names, table.sample, text, [*keys, *table.row_labels], file.name)
    if text is None and table.header_is_guessed and is_sentence(table.names[column]):
        raise ValueError(
            f"{file.name}: the first row ({table.names[column][:40]!r}) may be a header or a "
            "document. Say which, with --header or --no-header."
        )
    for block in table.blocks([column, *keys]):
        yield Rows(
            _texts(block),
            None if id is None else _ids(block),
            None
            if tags is None
            else [tag if tag != "" else None for tag in _keys(block.columns[-1])],
        )


def _texts(block: Block) -> Any:
    cells = block.columns[0]
    if not isinstance(cells, list) or set(map(type, cells)) <= {str, type(None)}:
        return cells
    for row, cell in enumerate(cells):
        if isinstance(cell, dict) or (isinstance(cell, list) and set(map(type, cell)) - {str}):
            raise ValueError(f"{block.place(row)}: a text must be a string or a list of strings.")
    return [str(cell) if isinstance(cell, int | float) and cell == cell else cell for cell in cells]


def _ids(block: Block) -> list[Any]:
    ids = _keys(block.columns[1])
    if None in ids or "" in ids:
        row = next(row for row, key in enumerate(ids) if key in (None, ""))
        raise ValueError(f"{block.place(row)}: the id is missing.")
    if nested := {list, dict} & set(map(type, ids)):
        row = next(row for row, key in enumerate(ids) if type(key) in nested)
        raise ValueError(f"{block.place(row)}: an id must be a string or a number.")
    return ids


def _keys(column: Any) -> list[Any]:
    """Dates, decimals and UUIDs become the text that a CSV file would hold."""
    keys, plain = as_list(column), {str, int, float, list, dict, type(None)}
    if set(map(type, keys)) <= plain:
        return keys
    return [key if type(key) in plain else str(key) for key in keys]
