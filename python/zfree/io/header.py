"""Finding columns by their names."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from unicodedata import normalize

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_LISTED_COLUMNS = 20


def is_number(cell: Any) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip())) if isinstance(cell, str) else False


def looks_like_name(cell: str) -> bool:
    return not is_number(cell) and not is_sentence(cell)


def is_sentence(cell: str) -> bool:
    return len(cell) > 60 or len(cell.split()) > 3 or cell.rstrip().endswith((".", "!", "。"))


def holds(row: Sequence[str], wanted: Sequence[str]) -> bool:
    return {_loose(name) for name in wanted} <= {_loose(cell) for cell in row if len(cell) < 1000}


def find_column(names: Sequence[str], wanted: Any, table: str) -> int:
    """The column of this name or, failing that, the one that differs only in case and spaces."""
    wanted = str(wanted)
    matches = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if _loose(name) == _loose(wanted)
    ]
    if len(matches) == 1:
        return matches[0]
    fault = f"{len(matches)} columns named" if matches else "no column"
    raise ValueError(f"{table} has {fault} {wanted!r}. {list_columns(names)}")


def text_column(
    names: Sequence[str],
    sample: Callable[[int], Sequence[Any]],
    wanted: Any,
    taken: Sequence[int],
    table: str,
) -> int:
    """The column that is asked for, or named "text", or the only one that is not numbers."""
    if wanted is not None:
        return find_column(names, wanted, table)
    others = [i for i in range(len(names)) if i not in taken]
    candidates = [i for i in others if _loose(names[i]) == "text"] or others
    if len(candidates) > 1:
        candidates = [i for i in candidates if any(map(_is_text, sample(i)))]
    if len(candidates) != 1:
        raise ValueError(
            f"{table} has no obvious text column. Name it with --text (text= in Corpus.read). "
            + list_columns(names)
        )
    return candidates[0]


def list_columns(names: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 40 else name[:40] + "…") for name in names[:_LISTED_COLUMNS]]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    listing = f"Its columns are {', '.join(shown)}{more}."
    if any(map(is_sentence, names)):
        listing += (
            " If that row is data, pass --no-header (header=False): columns are then 1, 2, 3…"
        )
    return listing


def _is_text(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(cell.strip()) and not is_number(cell)
    return isinstance(cell, list) and any(isinstance(token, str) for token in cell)


def _loose(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", normalize("NFKC", name).casefold())
