"""A pass over the rows, wherever they are: each partition adds up its blocks; the sums merge."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from zfree.score.data import Block, Data

T = TypeVar("T")

BLOCK_ROWS = 4096  # enough to outweigh the m × m results that each block gives

Rows = range | np.ndarray  # the numbers of some rows, in ascending order


def add_up(data: Data, function: Callable[[Block], T], rows: Rows | None = None) -> T:
    """The sum of ``function`` over blocks of contiguous float64 rows. The default is all rows."""
    rows = range(data.rows) if rows is None else rows
    return data.reduce(partial(_add_up_partition, function=function, rows=rows), _plus)


def _add_up_partition(blocks: Iterator[Block], function: Callable[[Block], Any], rows: Rows) -> Any:
    total = None
    for block in blocks:
        first = block.first_row
        own = rows[bisect_left(rows, first) : bisect_left(rows, first + len(block.values))]
        for start in range(0, len(own), BLOCK_ROWS):
            part = own[start : start + BLOCK_ROWS]
            if isinstance(part, range):
                values = block.values[part.start - first : part.stop - first : part.step]
            else:
                values = block.values[part - first]
            values = np.require(values, float, ["C", "A"])
            total = _plus(total, function(block._replace(values=values, first_row=int(part[0]))))
    return total


def _plus(left: Any, right: Any) -> Any:
    """None is the sum of a partition that has none of the rows."""
    return right if left is None else left if right is None else left + right
