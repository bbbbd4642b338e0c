"""A fitted graph, in the user's terms."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from zfree.graph.models.base import Model
from zfree.graph.solution import Solution, symmetric
from zfree.io.model_file import Storable


@dataclass
class Fitted(Storable):
    """Everything that a fit learns. An estimator swaps it in whole, so it is never half fitted."""

    model: Model
    solution: Solution
    names: list[str] | None
    rows: int
    search: dict[str, np.ndarray] | None = None  # what ScoreGraphCV tried

    @property
    def nodes(self) -> int:
        return len(self.solution.diagonal)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.arange(self.nodes) if self.names is None else np.array(self.names, object)

    @cached_property
    def interaction(self) -> sparse.csr_array:
        first, second = self.solution.pairs.T
        return symmetric(first, second, *self.model.interactions(self.solution))

    @cached_property
    def linear(self) -> np.ndarray:
        return self.model.linear(self.solution)

    @cached_property
    def edges(self) -> np.ndarray:
        columns = self.model.edge_fields(self.solution)
        columns["interaction"] = self.model.interactions(self.solution)[0]
        return edge_table(self.labels, self.solution.pairs, columns)

    @cached_property
    def normalisable(self) -> bool | None:
        return self.model.normalisable(self.solution)

    def _state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        self = cls(**state)
        if not (isinstance(self.model, Model) and isinstance(self.solution, Solution)):
            raise ValueError("it holds no fitted graph.")
        shapes = {each.shape for each in vars(self.model).values() if isinstance(each, np.ndarray)}
        shapes |= set() if self.names is None else {(len(self.names),)}
        if shapes - {(self.nodes,)} or self.solution.linear.shape[1] != self.model.width:
            raise ValueError("the shapes of the graph's arrays disagree.")
        return self


def edge_table(labels: np.ndarray, pairs: np.ndarray, columns: dict[str, np.ndarray]) -> np.ndarray:
    """A structured array of edges, in falling order of the first column's size."""
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -abs(next(iter(columns.values())))))
    columns = {"source": labels[pairs[:, 0]], "target": labels[pairs[:, 1]], **columns}
    table = np.empty(len(pairs), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column[order]
    return table
