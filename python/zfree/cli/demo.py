import time

import click

_QUERIES = (
    "shortest path in a graph",
    "find a root of a function",
    "compute the standard deviation",
    "eigenvalues of a symmetric matrix",
    "test whether two samples have the same distribution",
)
_COLUMNS = ("mean radius", "mean texture", "mean smoothness", "mean symmetry")


@click.command(short_help="See both kinds of model at work. Nothing is downloaded.")
def demo() -> None:
    """Search the docstrings of installed packages, and fit a table that scikit-learn ships."""
    _search_docstrings()
    click.echo()
    _fit_gammas()


def _search_docstrings() -> None:
    import zfree
    from zfree.cli._docstrings import docstrings

    click.secho("Paragraph vectors: search Python's, NumPy's and SciPy's docstrings", bold=True)
    texts, model = docstrings(), zfree.ParagraphVectors(random_state=0)
    start = time.perf_counter()
    model.fit(zfree.Corpus(texts.values(), ids=texts.keys()))
    click.echo(
        f"Trained on {len(texts):,} docstrings for {len(model.loss_curve_)} epochs "
        f"in {time.perf_counter() - start:.1f} s."
    )
    for query in _QUERIES:
        click.echo(f'\n  "{query}"')
        for name, cosine in model.search(query, k=3):
            click.echo(f"    {cosine:.2f}  {name}")


def _fit_gammas() -> None:
    from scipy import stats
    from sklearn.datasets import load_breast_cancer

    import zfree

    table = load_breast_cancer()
    click.secho("Score matching: gamma densities, without their normalising constant", bold=True)
    click.echo(f"Fitted to the {len(table.data)} rows of the Wisconsin breast cancer table.\n")
    click.echo(f"{'':20}{'score matching':>20}{'maximum likelihood':>24}")
    click.echo(f"{'':20}{'shape':>10}{'rate':>10}{'shape':>14}{'rate':>10}")
    for name in _COLUMNS:
        X = table.data[:, table.feature_names == name]
        fit = zfree.ScoreMatching(zfree.families.Gamma()).fit(X)
        shape, _, scale = stats.gamma.fit(X, floc=0)
        ours = f"{fit.shape_.item():10.1f}{fit.rate_.item():10.2f}"
        click.echo(f"  {name:18}{ours}{shape:14.1f}{1 / scale:10.2f}")
