"""Numbers as people write them: with decimal commas, grouped digits or a typographic minus."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_GAP = r"[ '’\x{a0}\x{202f}\x{2009}]"


def _pattern(decimal: str) -> str:
    group = "," if decimal == "." else r"\."
    whole = rf"(\d*|[1-9]\d{{0,2}}(({group}\d{{3}})+|({_GAP}\d{{3}})+))"
    return (
        rf"^[-+]?({whole}[{decimal}]\d+|{whole.replace('*', '+', 1)}[{decimal}]?)([eE][-+]?\d+)?$"
    )


class NumberSpelling:
    """Reads one file's cells. The first cell that shows its decimal mark fixes it for the rest."""

    def __init__(self, decimal: str | None, point_may_group: bool) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
        self.decimal, self.point_may_group = decimal, point_may_group

    def parse(self, columns: Iterable[pa.Array], place: Callable[[int], str]) -> np.ndarray:
        """The numbers of one column after another."""
        cells = pa.concat_arrays(columns)  # Its buffers are new, and hold these cells alone.
        if (values := self._parse_plain(cells)) is not None:
            return values
        cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "−", "-")
        decimal = self.decimal or self._infer(cells, place)
        if len(bad := np.flatnonzero(~_spelled_with(cells, decimal))):
            raise ValueError(self._not_a_number(cells[bad[0]].as_py(), place(bad[0])))
        cells = pc.replace_substring_regex(cells, f"{_GAP}|[{'.' if decimal == ',' else ','}]", "")
        return as_numpy(pc.cast(pc.replace_substring(cells, ",", "."), pa.float64()))

    def _parse_plain(self, cells: pa.Array) -> np.ndarray | None:
        """The numbers, if none has grouped digits or any other frill. It is ten times quicker."""
        validity, offsets, data = cells.buffers()
        text = data.to_pybytes()
        if b"." in text and (self.decimal == "," or (self.point_may_group and not self.decimal)):
            return None
        if self.decimal == ",":
            data = pa.py_buffer(text.replace(b",", b"."))
            cells = pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, data])
        try:
            values = pc.cast(pc.ascii_trim(cells, " ") if b" " in text else cells, pa.float64())
        except pa.ArrowInvalid:
            return None
        if self.decimal is None and b"." in text:
            self.decimal = "."
        return as_numpy(values)

    def _infer(self, cells: pa.Array, place: Callable[[int], str]) -> str:
        point, comma = _spelled_with(cells, "."), _spelled_with(cells, ",")
        only_point, only_comma = np.sum(point & ~comma), np.sum(comma & ~point)
        doubted = "[.,]" if self.point_may_group else ","
        if only_point or only_comma:
            self.decimal = "." if only_point >= only_comma else ","
        elif len(either := np.flatnonzero(point & _mask(pc.match_substring_regex(cells, doubted)))):
            raise ValueError(
                f"{place(either[0])}: the mark in {cells[either[0]].as_py()!r} may be for decimals "
                "or thousands. Name the decimal mark, with --decimal , or --decimal ."
            )
        elif pc.any(pc.match_substring(cells, ".")).as_py():
            self.decimal = "."
        return self.decimal or "."

    def _not_a_number(self, cell: str, place: str) -> str:
        if not cell:
            return f"{place}: the value is missing."
        if cell.lstrip("+-").strip(".,0123456789") or not cell.strip("+-"):
            return f"{place}: {cell[:40]!r} is not a number. Choose the columns with --columns."
        mark = f" with the decimal mark {self.decimal!r}" if self.decimal else ""
        return f"{place}: {cell[:40]!r} is not a number{mark}."


def as_numpy(values: pa.Array) -> np.ndarray:
    """Arrow's own ``to_numpy`` would import pandas."""
    return np.from_dlpack(values)


def _spelled_with(cells: pa.Array, decimal: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(cells, _pattern(decimal)))


def _mask(truths: pa.Array) -> np.ndarray:
    return as_numpy(truths.cast(pa.uint8())).view(bool)
