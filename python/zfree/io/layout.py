"""Where the header and the data of a sheet or a CSV file start."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from zfree.io.header import holds, is_number
from zfree.io.table import Block, Request, Table

Cells = Sequence[Sequence[str]]


class Layout(NamedTuple):
    names: list[str]
    first_row: int  # of the data
    sample: Cells
    header_is_guessed: bool

    def table(self, blocks: Callable[[list[int]], Iterator[Block]]) -> Table:
        def sample(column: int) -> list[str]:
            return [row[column] for row in self.sample if column < len(row)]

        labels = [0] if self.names[:1] in ([""], ["Unnamed: 0"]) and len(self.names) > 1 else []
        return Table(self.names, sample, blocks, self.header_is_guessed, labels)


def find_layout(rows: Cells, request: Request, table: str) -> Layout:
    """The layout, from the first rows. Without a header, columns are named "1", "2" and so on."""
    if not any(map(_filled, rows)):
        return Layout([], len(rows), [], False)
    top = top_row(rows, request)
    header = request.header
    if header is None:
        header = not request.numeric or _names_numbers(rows[top:], request, table)
    if not header:
        return Layout([str(i + 1) for i in range(len(rows[top]))], top, rows[top:], False)
    names = [cell.strip() for cell in rows[top]]
    data = [row for row in rows[top + 1 :] if _filled(row)]
    if len({len(row) for row in data}) == 1:
        extra = len(data[0]) - len(names)
        if extra < 0 and not any(names[extra:]):
            del names[extra:]
        elif extra > 0 and not any(_filled(row[-extra:]) for row in data):
            names += [""] * extra
        elif extra == 1 and request.numeric and _are_labels([row[0] for row in data]):
            names.insert(0, "")  # R gives the column of row names no header.
    return Layout(names, top + 1, data, request.header is None)


def top_row(rows: Cells, request: Request) -> int:
    """The position of the first row that is neither blank nor part of a title."""
    if request.header is False and not request.numeric:
        return next((i for i, row in enumerate(rows) if row), 0)
    for position, row in enumerate(rows):
        if request.wanted and request.header is not False and holds(row, request.wanted):
            return position
    filled = [_filled(row) for row in rows]
    extents = [columns[-1] + 1 for columns in filled if columns]
    width = max(sorted(set(extents), reverse=True), key=extents.count, default=0)
    for position, columns in enumerate(filled):
        if not columns or rows[position][0].startswith("# "):
            continue
        starts_with_number = is_number(rows[position][columns[0]])
        if columns[-1] + 1 >= width or len(columns) > max(1, width // 2) or starts_with_number:
            return position
    return next((position for position, columns in enumerate(filled) if columns), 0)


def _filled(row: Sequence[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell.strip()]


def _are_labels(cells: list[str]) -> bool:
    return not any(map(is_number, cells)) or cells == [str(i + 1) for i in range(len(cells))]


def _names_numbers(rows: Cells, request: Request, table: str) -> bool:
    """Whether the first row of a table of numbers is its header."""
    first = [cell.strip() for cell in rows[0] if cell.strip()]
    if not all(is_number(cell) or cell.lower() in ("nan", "na", "inf", "-inf") for cell in first):
        return True
    if not all(cell.isdecimal() and len(cell) < 20 for cell in first):
        return False
    # Whole numbers may be names: 0, 1, 2 from pandas, years, wavelengths.
    values = [int(cell) for cell in first]
    below = [cell.strip() for row in rows[1:] for cell in row if cell.strip()]
    all_whole = all(cell.lstrip("-").isdecimal() for cell in below)
    counts_up = values == list(range(values[0], values[0] + len(values)))
    if counts_up and values[0] == 0 and (not all_whole or not rows[0][0].strip()):
        return True
    rises = len(values) > 1 and values == sorted(set(values))
    if (rises and not all_whole) or (counts_up and len(values) > 3):
        raise ValueError(
            f"{table}: the first row ({', '.join(first[:4])}…) may be names or data. "
            "Say which, with --header or --no-header."
        )
    return False
