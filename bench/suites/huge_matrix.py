"""A document matrix of more than 2³² floats, in a mapped temporary file of 17 GB."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import zfree
from bench.harness import Row

SIZE, TEXTS = 4096, 64
BOUNDARY = 2**32 // SIZE  # the first row whose offset needs 33 bits


def run(data: Path) -> Iterator[Row]:
    """Only the rows around 2³¹ and 2³² floats have text, and each has words of its own.

    An offset that wrapped would leave such a row as it was drawn, and its text would not find it.
    """
    rows = [middle + i for middle in (BOUNDARY // 2, BOUNDARY) for i in range(-TEXTS, TEXTS)]
    documents = [""] * (BOUNDARY + TEXTS)
    for row in rows:
        documents[row] = " ".join(f"r{row}w{i % 5}" for i in range(50))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* texts are empty")
        model = zfree.ParagraphVectors(vector_size=SIZE, epochs=60, sample=0)
        matrix = model.fit(documents, on_disk=folder).documents_.matrix
        found = [best[0][0] for best in model.search([documents[row] for row in rows], k=1)]
        wrapped = np.count_nonzero(matrix[:TEXTS].any(axis=1))
    yield Row("Floats in the matrix, over 2³²", f"{matrix.size / 2**32:.5f}")
    yield Row(
        "Texts that find their own row first",
        f"{np.equal(found, rows).sum()} of {len(rows)}",
        target="all",
    )
    yield Row("Rows changed where a wrapped offset would fall", str(wrapped), target="0")
