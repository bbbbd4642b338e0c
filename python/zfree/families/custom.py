from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from zfree.domains import Domain
from zfree.families.base import Family
from zfree.score.algebra.formulas import Formulas
from zfree.score.algebra.tracing import trace
from zfree.score.table import Names

if TYPE_CHECKING:
    from zfree.score.survey import Survey


class Custom(Family):
    """Your own statistics. The derivatives are taken for you.

    Parameters
    ----------
    function : a function of one row ``x`` that returns the list F(x)
        It is run once, on symbols. It may use Python's operators, NumPy's elementary functions and
        array operations, but may not branch on the values of ``x``.
    names : a name for each statistic. By default each is named by its formula.

    Examples
    --------
    >>> family = Custom(lambda x: [x[0] ** 2, x[0] * x[1], np.log(x[1])])
    """

    def __init__(
        self, function: Callable[[np.ndarray], Any] | Formulas, names: Sequence[str] | None = None
    ) -> None:
        self.function = function
        self.names = names

    def formulas(self, columns: int) -> Formulas:
        return trace(self.function, columns, "Custom's function")

    def resolved(self, survey: "Survey", domain: Domain) -> "Custom":
        formulas = self.formulas(len(survey.columns.mean))
        if self.names is None:
            return Custom(formulas)
        if len(self.names) != len(formulas):
            raise ValueError(f"Custom has {len(formulas)} statistics but {len(self.names)} names.")
        return Custom(formulas, [str(name) for name in self.names])

    def statistic_names(self, formulas: Formulas, columns: Names) -> list[str]:
        return formulas.names(columns) if self.names is None else list(self.names)
