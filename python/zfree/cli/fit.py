import json
import math
from typing import TYPE_CHECKING, Any

import click

from zfree.cli import _families, _options, _pictures, _tables

if TYPE_CHECKING:
    from zfree import ScoreMatching
    from zfree.score.summary import Estimates, Summary

MOST_SUMMARISED = 3000  # statistics; their covariance takes the cube of their number in time


@click.command(short_help="Fit a density to a table of numbers, by score matching.")
@_options.files
@_families.family
@_families.domain
@_options.output("MODEL", "Save the fit.")
@_pictures.plot("the density over the data, in one or two dimensions")
@click.option("--base", metavar="FORMULA", help="The logarithm of a base measure.")
@click.option("--fixed", metavar="NAME=VALUE", multiple=True, help="Hold a statistic's θ.")
@click.option("--ridge", metavar="NUMBER|cv", help="A ridge penalty.  [default: the family's]")
@click.option("--robust", metavar="C", default=0.0, help="Windham's robust fit; try 0.1 to 0.5.")
@click.option("--weights", metavar="COLUMN", help="The column of the rows' sampling weights.")
@_tables.convert
@_options.reading_numbers
@_options.threads
@_options.scheduler
@_options.as_json
def fit(
    files: tuple[str, ...],
    family: str,
    domain: str | None,
    output: str | None,
    plot: str | None,
    base: str | None,
    fixed: tuple[str, ...],
    ridge: str | None,
    robust: float,
    weights: str | None,
    convert: str | None,
    threads: int | None,
    client: Any,
    as_json: bool,
    **reading: Any,
) -> None:
    """Fit a density to the rows of some tables, and print the estimates with standard errors.

    Memory does not grow with the tables. Your own statistics and regions are formulas of the
    columns' names, or of x0, x1, …

    \b
        zfree fit waits.csv --family gamma
        zfree fit table.csv --family 'custom:x0^2, log(x0)' --domain positive
        zfree fit table.csv --domain 'region:1 - x0^2 - x1^2'
    """
    from zfree import ScoreMatching
    from zfree.score.algebra.parsing import parse

    _pictures.keep_apart([output, plot], files)
    _families.as_family(family), _families.as_domain(domain)  # A typing error need not wait.
    with _tables.opened(files, convert, reading, threads, client, weights) as data:
        names = data.names or []
        model = ScoreMatching(
            _families.as_family(family, names),
            _families.as_domain(domain, names),
            base=base and parse(base, names),
            fixed=dict(map(_held, fixed)) or None,
            ridge=ridge and _families.as_value(ridge),
            robust=robust,
        ).fit(data)
        if output is not None:
            model.save(output)
        summary = model.summary(data) if len(model.theta_) <= MOST_SUMMARISED else None
        click.echo(_as_json(model, summary) if as_json else _as_text(model, summary))
        if plot is not None:
            _pictures.write(plot, "density", model, data)


def _held(text: str) -> tuple[Any, Any]:
    name, _, value = text.rpartition("=")
    if not name:
        raise ValueError(f"--fixed takes a statistic's name or position, =, and a value: {text!r}.")
    return int(name) if name.isdecimal() else name, _families.as_value(value)


def _as_text(model: "ScoreMatching", summary: "Summary | None") -> str:
    if summary is not None:
        return summary.table()
    facts = model._describe()
    return (
        f"{facts['family']} on {facts['domain']}: {facts['rows']:,} rows, "
        f"J = {model.objective_:.6g}\nCan be normalised: {model.normalisable_}\n"
        f"Its {len(model.theta_):,} estimates are too many for a table. --json and -o keep them."
    )


def _as_json(model: "ScoreMatching", summary: "Summary | None") -> str:
    import numpy as np

    def rows(table: "Estimates") -> list[dict[str, Any]]:
        columns = {"name": table.names} | table.to_dict()
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def plain(value: Any) -> Any:
        """JSON has no NaN."""
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, np.ndarray | list):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    facts = model._describe() | {"theta": model.theta_, "parameters": model.parameters_}
    if summary is not None:
        facts["information_criterion"] = summary.information_criterion
        facts["summary"] = {"theta": rows(summary), "parameters": rows(summary.parameters)}
    return json.dumps(plain(facts))
