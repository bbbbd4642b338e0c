"""Checks of settings. Each returns the value in its plain type, or raises ValueError."""

from collections.abc import Collection
from math import inf, isfinite
from numbers import Integral, Real


def number(value: object, name: str, least: float = -inf, most: float = inf) -> float:
    if isinstance(value, Real) and isfinite(value) and least <= float(value) <= most:
        return float(value)
    raise ValueError(f"{name} must be a finite number{_range(least, most)}, not {value!r}.")


def positive_number(value: object, name: str) -> float:
    if isinstance(value, Real) and 0 < float(value) < inf:
        return float(value)
    raise ValueError(f"{name} must be a finite number above 0, not {value!r}.")


def whole_number(value: object, name: str, least: int, most: float = inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise ValueError(f"{name} must be a whole number{_range(least, most)}, not {value!r}.")


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def flag(value: object, name: str) -> bool:
    if value in (True, False):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}.")


def _range(least: float, most: float) -> str:
    if most < inf:
        return f" from {least:,} to {most:,}"
    return f" of at least {least:g}" if least > -inf else ""
