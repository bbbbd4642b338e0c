"""From a user's table to a model that is ready to be summed over its rows."""

from functools import partial
from typing import Any

from sklearn.base import clone

from zfree import domains, families
from zfree._runtime import require_memory
from zfree.graph.columns import Columns
from zfree.graph.models.aitchison import AitchisonModel
from zfree.graph.models.base import Model
from zfree.graph.models.power import PowerModel
from zfree.graph.models.torus import TorusModel
from zfree.graph.passes import Rows, add_up
from zfree.graph.sums import Sums
from zfree.score.data import Data, as_data
from zfree.score.diagnostics import warn_about_data

FEWEST_ROWS = 3
_CHEAP_GRAMS = 2**22  # Up to this many numbers, forming every Γ_j beats building columns later.

_DOMAINS: dict[type, tuple[type, ...]] = {
    families.Gaussian: (domains.Real, domains.Positive, domains.Box),
    families.Power: (domains.Real, domains.Positive, domains.Box),
    families.TorusGraph: (domains.Torus,),
    families.Aitchison: (domains.Simplex,),
}


class Problem:
    """A model, and the rows to sum it over."""

    def __init__(self, model: Model, data: Data, threads: int) -> None:
        self.model, self.data, self.threads = model, data, threads
        rows, nodes = data.rows, data.columns
        size, weights = nodes * model.width, nodes * (2 * model.width - 1)
        whole, kept = weights * size**2, rows * (weights + size)
        self.whole = model.shares_gram or forms_whole_grams(whole, kept)
        numbers = 0 if model.shares_gram else 4 * size**2 + 2 * (whole if self.whole else kept)
        self.bytes = 8 * (numbers + 3.5 * size**2)
        self.require_memory(1)

    def require_memory(self, copies: int) -> None:
        job = f"A graph of {self.data.columns:,} columns"
        require_memory(copies * self.bytes, job, "Choose fewer columns.")

    def sums(self, rows: Rows | None = None) -> Sums:
        try:
            return add_up(self.data, partial(self.model.sums, whole=self.whole), rows)
        except ValueError:
            if rows is not None:
                self.sums()  # Only a pass over all rows gives the faulty one its right number.
            raise


def named_data(X: Any, n_jobs: int | None) -> Data:
    """Labels that are not text, such as genes' numbers, become names too.

    Edges between positions would be taken for edges between those labels.
    """
    data = as_data(X, n_jobs=n_jobs)
    if data.names is None and not isinstance(X, Data) and hasattr(X, "columns"):
        labels = [str(label) for label in X.columns]
        if len(set(labels)) == data.columns and labels != list(map(str, range(data.columns))):
            data.names = labels
    return data


def forms_whole_grams(whole: int, kept: int) -> bool:
    """Whether to form every Γ_j, of ``whole`` numbers in all, or keep rows of ``kept`` numbers."""
    return whole <= max(_CHEAP_GRAMS, kept)


def checked_columns(data: Data, domain: domains.Domain) -> Columns:
    """Refuse missing values and points outside the domain."""
    return add_up(data, partial(Columns.of, domain=domain, rows=data.rows))


def settle_model(
    data: Data, family: Any, domain: Any, standardize: bool, linear_penalty: float
) -> Model:
    """Check the table, and agree on its centres, scales and caps."""
    family, domain = _chosen(family, domain)
    columns = checked_columns(data, domain)
    rows, nodes = data.rows, data.columns
    if rows < FEWEST_ROWS:
        raise ValueError(f"X has {rows} sample(s), but a graph needs at least {FEWEST_ROWS} rows.")
    if nodes < 2:
        raise ValueError("X has 1 feature(s), but a graph needs at least 2 columns.")
    columns.require_variation(data.names)
    if nodes > 2 or not isinstance(domain, domains.Simplex):
        columns.require_distinct(data.names)
    warn_about_data(columns.sample, domain, data.names)
    if isinstance(family, families.Gaussian | families.Power):
        return PowerModel.settle(family, domain, columns, standardize, linear_penalty, data.names)
    if linear_penalty:
        raise ValueError(f"linear_penalty is for Gaussian and Power, not for {family!r}.")
    return (TorusModel if isinstance(family, families.TorusGraph) else AitchisonModel)(
        family, domain
    )


def _chosen(family: Any, domain: Any) -> tuple[families.Family, domains.Domain]:
    """Copies of the family and the domain. Either may be left to follow from the other."""
    if family is None:
        kinds = (kind for kind, allowed in _DOMAINS.items() if isinstance(domain, allowed))
        family = next(kinds, families.Gaussian)()
    allowed = next((own for kind, own in _DOMAINS.items() if isinstance(family, kind)), None)
    if allowed is None:
        raise ValueError(
            "A graph needs a pairwise family: families.Gaussian(), Power(a, b), TorusGraph() or "
            f"Aitchison(), not {family!r}."
        )
    domain = family.domain() if domain is None else domain
    if not isinstance(domain, allowed):
        choices = " or ".join(f"domains.{kind.__name__}" for kind in allowed)
        raise ValueError(f"A graph of {family!r} needs {choices}, not {domain!r}.")
    if isinstance(domain, domains.Simplex) and domain != domains.Simplex():
        raise ValueError(f"A graph on the simplex needs the default weight, not {domain!r}.")
    return clone(family), clone(domain)
