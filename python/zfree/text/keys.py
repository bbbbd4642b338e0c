"""Checking the ids and tags of documents."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from zfree.text.batch import is_missing


def as_list(column: Any) -> list[Any]:
    """A column of NumPy, pandas, Polars or Arrow, or any iterable, as plain Python values."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def checked_ids(ids: Iterable[Any], count: int, first: int = 0) -> Sequence[Any]:
    """One distinct key for each document. Errors count documents from ``first``."""
    keys = ids if isinstance(ids, range) else _one_each(ids, "ids")
    if len(keys) != count:
        raise ValueError(f"There are {count:,} documents, but {len(keys):,} ids.")
    if isinstance(keys, range):
        return keys
    if not set(map(type, keys)) <= {str, int}:
        keys = [_key(key, "id", position) for position, key in enumerate(keys, first)]
    if len(set(keys)) < count:
        seen: dict[Any, int] = {}
        for position, key in enumerate(keys, first):
            if seen.setdefault(key, position) != position:
                raise ValueError(
                    f"Duplicate id {key!r}: documents {seen[key]} and {position} both have it. "
                    "Ids must be unique."
                )
    return keys


def checked_tags(tags: Iterable[Any], count: int) -> list[tuple[Any, ...]]:
    """A tuple of distinct tags for each document. A bare string or number is one tag."""
    entries = _one_each(tags, "tags")
    if len(entries) != count:
        raise ValueError(f"There are {count:,} documents, but tags for {len(entries):,}.")
    return [_tags_of(entry, position) for position, entry in enumerate(entries)]


def _one_each(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise ValueError(
            f"{name} must hold an entry for each document, in order, "
            f"and cannot be one {type(values).__name__}."
        )
    return as_list(values)


def _tags_of(entry: Any, position: int) -> tuple[Any, ...]:
    if type(entry) in (str, int):
        return (entry,)
    if is_missing(entry):
        return ()
    if isinstance(entry, set | frozenset):
        entry = sorted(entry, key=repr)  # A set's order changes from one process to the next.
    elif isinstance(entry, str | bytes) or not isinstance(entry, Iterable):
        entry = [entry]
    return tuple(dict.fromkeys(_key(tag, "tag", position) for tag in entry))


def _key(key: Any, name: str, position: int) -> Any:
    """The key as a value that a model file can hold, so that saving cannot fail after training."""
    if is_missing(key):
        raise ValueError(f"The {name} of document {position} is missing.")
    if isinstance(key, np.number | np.str_ | np.bool_):
        key = key.item()
    if isinstance(key, tuple):
        return tuple(_key(part, name, position) for part in key)
    if not isinstance(key, str | int | float):
        raise ValueError(
            f"The {name} of document {position} has the type {type(key).__name__}, but must be "
            "a string, a number or a tuple of them. Convert it with str()."
        )
    return key
