"""Excel and OpenDocument workbooks. A sheet has at most a million rows, and is read whole."""

import warnings
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import IO, Any

import python_calamine as calamine

from zfree.io.compression import require_modest_growth
from zfree.io.files import File
from zfree.io.header import holds, is_number
from zfree.io.layout import Cells, find_layout
from zfree.io.table import SAMPLE_ROWS, Block, Request, Table


def read_table(file: File, request: Request) -> Table:
    stream = file.seekable()
    pool = ThreadPoolExecutor(1)  # The parser does not hear Ctrl-C, so this thread only waits.
    try:
        _require_modest_growth(file, stream)
        book = pool.submit(calamine.CalamineWorkbook.from_filelike, stream).result()
        sheet = pool.submit(_sheet, book, request, file).result()
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{file.name} cannot be read as a workbook: {error}") from error
    finally:
        pool.shutdown(wait=False)
    rows, top = sheet.to_python(), (sheet.start or (0, 0))[0] + 1
    layout = find_layout(_head(sheet), request, file.name)

    def blocks(columns: list[int]) -> Iterator[Block]:
        kept = [
            row
            for row in range(layout.first_row, len(rows))
            if len(layout.names) == 1 or rows[row].count("") < len(rows[row])
        ]
        cells = [[rows[row][column] for row in kept] for column in columns]
        if not request.numeric:
            cells = [[_as_typed(cell) for cell in column] for column in cells]
        yield Block(cells, lambda row: f"{file.name}, row {top + kept[row]}")

    return layout.table(blocks)


def _sheet(book: Any, request: Request, file: File) -> Any:
    """The sheet that is named, or else the first visible one with data in the wanted columns."""
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if request.sheet is not None:
        if request.sheet not in book.sheet_names:
            raise ValueError(
                f"{file.name} has no sheet {request.sheet!r}. Its sheets are {book.sheet_names}."
            )
        return open_sheet(request.sheet)
    visible = calamine.SheetVisibleEnum.Visible
    sheets = [open_sheet(sheet.name) for sheet in book.sheets_metadata if sheet.visible == visible]
    sheets = [sheet for sheet in sheets if sheet.height] or [open_sheet(book.sheet_names[0])]
    fitting = [sheet for sheet in sheets if _fits(_head(sheet), request)] or sheets
    if len(fitting) > 1:
        warnings.warn(
            f"{file.name} has several sheets, and only {fitting[0].name!r} was read. "
            f"Choose among {[sheet.name for sheet in fitting]} with --sheet.",
            stacklevel=2,
        )
    return fitting[0]


def _fits(head: Cells, request: Request) -> bool:
    """A cover sheet has none of the wanted columns, and no two rows of numbers."""
    if request.numeric and sum(any(map(is_number, row)) for row in head) < 2:
        return False
    return any(holds(row, request.wanted) for row in head)


def _head(sheet: Any) -> Cells:
    return [[_as_typed(cell) for cell in row] for row in sheet.to_python(nrows=SAMPLE_ROWS)]


def _as_typed(cell: Any) -> str:
    """What a CSV file would hold. Excel stores 7 as 7.0."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _require_modest_growth(file: File, stream: IO[bytes]) -> None:
    if zipfile.is_zipfile(stream):
        parts = zipfile.ZipFile(stream).infolist()
        packed = sum(part.compress_size for part in parts)
        require_modest_growth(file.name, packed, sum(part.file_size for part in parts))
    stream.seek(0)
