import json
from typing import Any

import click

from zfree.cli import _options


@click.command(short_help="Find the training documents nearest to a text.")
@_options.model
@click.argument("text")
@click.option(
    "-k", type=click.IntRange(min=1), default=10, metavar="N", help="Results.  [default: 10]"
)
@_options.as_json
@_options.tokenized
@_options.threads
def search(
    model_path: str, text: str, k: int, as_json: bool, tokenizer: Any, threads: int | None
) -> None:
    """Print the id and the cosine of the training documents nearest to TEXT, best first."""
    from zfree.embedding.inference import Inference

    found = Inference.load(model_path, tokenizer, threads).search(text, k)
    if as_json:
        click.echo(json.dumps([{"id": key, "cosine": cosine} for key, cosine in found]))
        return
    for key, cosine in found:
        # An id with a line break or an escape code must not reach the terminal as it is.
        click.echo(f"{key if str(key).isprintable() else repr(key)}\t{cosine:.4f}")
