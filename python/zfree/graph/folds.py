"""The sums that each fold of a cross-validation fits and tests."""

import operator
from functools import reduce
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, check_cv

from zfree._checks import whole_number
from zfree.graph.problem import FEWEST_ROWS, Problem
from zfree.graph.sums import Sums


class Fold(NamedTuple):
    train: Sums
    test: Sums | None  # None asks for the extended BIC


def make_folds(problem: Problem, cv: Any, groups: Any) -> tuple[list[Fold], Sums]:
    """The folds, and the sums over all rows."""
    if isinstance(cv, Integral):
        count = whole_number(cv, "cv", 2)
        if groups is None:
            return _interleaved(problem, count)
        cv = GroupKFold(count)
    rows, folds = problem.data.rows, list[Fold]()
    for split in check_cv(cv).split(np.empty((rows, 0)), groups=groups):
        try:
            train, test = (np.sort(np.arange(rows)[part]) for part in split)
        except IndexError as error:
            raise ValueError(f"A split of cv does not index the rows of X: {error}") from None
        _require_rows(rows, len(train), len(test))
        problem.require_memory(len(folds) + 2)
        folds.append(Fold(problem.sums(train), problem.sums(test)))
    if not folds:
        raise ValueError("cv gave no split. A generator of splits can be used only once.")
    return folds, problem.sums()


def _interleaved(problem: Problem, count: int) -> tuple[list[Fold], Sums]:
    """Row i is tested by fold i % count. Each row is summed once, for all folds."""
    rows = problem.data.rows
    if rows < count:
        raise ValueError(f"X has {rows} rows, too few for {count} folds. Lower cv.")
    most = len(range(0, rows, count))
    _require_rows(rows, rows - most, most)
    problem.require_memory(count + 1)
    tests = [problem.sums(range(fold, rows, count)) for fold in range(count)]
    # Subtracting from the total would hide a column that is constant in a fold's training rows.
    folds = [
        Fold(reduce(operator.add, tests[:fold] + tests[fold + 1 :]), test)
        for fold, test in enumerate(tests)
    ]
    return folds, folds[0].train + tests[0]


def _require_rows(rows: int, train: int, test: int) -> None:
    if train < FEWEST_ROWS or test == 0:
        raise ValueError(
            f"X has {rows} rows, too few for its folds: one has {train} to fit and {test} to "
            f"test, but needs {FEWEST_ROWS} and 1."
        )
