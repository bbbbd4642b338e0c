from typing import TYPE_CHECKING, Any

import click

from zfree.cli import _families, _options, _pictures, _tables

if TYPE_CHECKING:
    from zfree import ScoreGraph, ScoreGraphCV
    from zfree.score.data import Data


@click.command(short_help="Learn which columns of a table interact.")
@_options.files
@_families.family
@_families.domain
@_options.output("EDGES", "Write the edges: .csv, .tsv, .parquet, .jsonl or .graphml.")
@click.option("--model", metavar="FILE", callback=_options.writable, help="Save the fit.")
@_pictures.plot("the graph, or the path of its edges as alpha falls")
@_pictures.picture("graph", "path")
@click.option("--alpha", type=float, help="The penalty.  [default: by cross-validation]")
@click.option(
    "--ebic", is_flag=True, help="Choose it by the extended BIC, which keeps fewer edges."
)
@_tables.convert
@_options.reading_numbers
@_options.threads
@_options.scheduler
def graph(
    files: tuple[str, ...],
    family: str,
    domain: str | None,
    output: str | None,
    model: str | None,
    plot: str | None,
    picture: str,
    alpha: float | None,
    ebic: bool,
    convert: str | None,
    threads: int | None,
    client: Any,
    **reading: Any,
) -> None:
    """Learn a sparse graph of the columns that interact. Without -o, print its edges.

    The families are gaussian, truncated-gaussian, power:A,B, torus-graph and aitchison.

    \b
        zfree graph returns.csv -o edges.graphml --plot graph.png
        zfree graph counts.csv --family power:0.5,0.5
    """
    from zfree import ScoreGraph, ScoreGraphCV
    from zfree.graph.export import FORMATS
    from zfree.io.writers import output_format

    if ebic and alpha is not None:
        raise click.UsageError("--ebic chooses alpha, so it cannot go with --alpha.")
    if output is not None:
        output_format(output, FORMATS)
    _pictures.keep_apart([output, model, plot], files)
    settings = _families.as_family(family), _families.as_domain(domain)
    fit = (
        ScoreGraphCV(*settings, criterion="ebic" if ebic else "cv", n_jobs=threads)
        if alpha is None
        else ScoreGraph(*settings, alpha, n_jobs=threads)
    )
    with _tables.opened(files, convert, reading, threads, client) as data:
        fit.fit(data)
        if model is not None:
            fit.save(model)
        if output is not None:
            fit.write_edges(output)
        else:
            click.echo(_as_text(fit), nl=False)
        if plot is not None:
            _pictures.write(plot, picture, fit if picture == "graph" else _path(fit, data))
    click.echo(
        f"{len(fit.edges_):,} edges among {data.columns:,} columns, from {data.rows:,} rows, "
        f"at alpha={fit.alpha_:.3g}.",
        err=True,
    )


def _path(fit: "ScoreGraph | ScoreGraphCV", data: "Data") -> list["ScoreGraph"]:
    """From no edges down to the fit's alpha, and at least to half of the first."""
    import numpy as np

    from zfree import ScoreGraph

    graph = ScoreGraph(fit.family, fit.domain, ridge=fit.ridge_ or "auto", n_jobs=fit.n_jobs)
    first = graph.path(data, 1)[0].alpha
    return graph.path(
        data, first * np.geomspace(1, np.clip(fit.alpha_ / (first or 1), 0.01, 0.5), 30)
    )


def _as_text(fit: "ScoreGraph | ScoreGraphCV") -> str:
    """A line for each edge. A name that would disturb the terminal is spelt with escapes."""
    names = {name: name if name.isprintable() else repr(name) for name in fit.feature_names_in_}
    width = min(max(map(len, names.values())), 40)
    return "".join(
        f"{strength:8.4f}  {names[source]:{width}}  {names[target]}\n"
        for source, target, strength in fit.edges_[["source", "target", "strength"]].tolist()
    )
