import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import click

from zfree.cli import _options, _pictures

_CHECKPOINT_SECONDS = 60


def _setting(name: str, kind: Any, help: str) -> Any:
    """An option that keeps the estimator's own default unless it is given."""
    return click.option(name, type=kind, help=help, metavar="N" if kind is _COUNT else None)


_COUNT = click.IntRange(min=1)
_READING = ("encoding", "format", "header", "sheet")


@click.command(short_help="Train paragraph vectors on documents.")
@_options.files
@_options.output("MODEL", "The model file to write.", required=True)
@_pictures.plot("the loss curve, or a map of the documents")
@_pictures.picture("loss", "map")
@_options.text
@_options.id_column
@click.option("--tags", metavar="COLUMN", help="A table's column of tags, which get vectors too.")
@_options.reading
@_options.tokenized
@_setting("--method", click.Choice(["dbow", "dm-mean", "dm-sum", "dm-concat"]), "[default: dbow]")
@_setting("--vector-size", _COUNT, "Dimensions.  [default: 100]")
@_setting("--window", int, "Words on a side of the target.  [default: 5]")
@_setting("--epochs", _COUNT, "Passes in training.  [default: by the corpus]")
@_setting("--infer-epochs", _COUNT, "Passes for a new text.  [default: by the corpus]")
@_setting("--learning-rate", click.FloatRange(min=0, min_open=True), "[default: 0.025]")
@_setting("--min-count", _COUNT, "Ignore rarer words.  [default: 2]")
@_setting("--sample", click.FloatRange(min=0), "Thin out commoner words.  [default: 0.001]")
@_setting("--loss", click.Choice(["negative", "hierarchical", "softmax"]), "[default: negative]")
@_setting("--negative", _COUNT, "Noise words for each prediction.  [default: 5]")
@_setting("--ngrams", click.IntRange(1, 3), "Also predict runs of words.  [default: 1]")
@click.option("--train-words", is_flag=True, help="Let dbow train word vectors too.")
@click.option("--pretrained", metavar="FILE", help="Word vectors to start from (word2vec format).")
@_options.seed
@_options.threads
@_options.scheduler
@click.option(
    "--on-disk",
    type=click.Path(exists=True, file_okay=False, writable=True),
    metavar="FOLDER",
    help="Keep the tokens and the document vectors in temporary mapped files there.",
)
@click.option(
    "--checkpoint",
    metavar="FILE",
    callback=_options.writable,
    help="Write a checkpoint after each epoch.  [default: MODEL.checkpoint, once a minute]",
)
@click.option("--resume", is_flag=True, help="Go on from the checkpoint of a run that was stopped.")
def train(
    files: tuple[str, ...],
    output: str,
    plot: str | None,
    picture: str,
    text: str | None,
    id_column: str | None,
    tags: str | None,
    tokenizer: Any,
    seed: int | None,
    threads: int | None,
    client: Any,
    on_disk: str | None,
    checkpoint: str | None,
    resume: bool,
    **options: Any,
) -> None:
    """Train paragraph vectors on documents, and save the model.

    A FILE is text with a document on each line, or a table: CSV, TSV, JSON Lines, Parquet or
    Excel. It may be compressed, a folder, a URL, a saved corpus, or - for standard input.
    """
    import zfree

    start = time.perf_counter()
    _pictures.keep_apart([output, plot], files)
    if checkpoint and Path(checkpoint).resolve() == Path(output).resolve():
        raise ValueError("--checkpoint must name another file than the model.")
    every = 0 if checkpoint else _CHECKPOINT_SECONDS
    saved = _checkpoint(checkpoint or f"{output}.checkpoint", resume)
    reading = {name: options.pop(name) for name in _READING}
    shared: dict[str, Any] = {"tokenizer": tokenizer, "n_jobs": threads}
    settings = {name: value for name, value in options.items() if value is not None}

    if client is not None:  # The workers hold the corpus, and this process only maps it.
        on_disk = on_disk or tempfile.gettempdir()
    corpus = zfree.Corpus.read(
        files, text, id_column, tags=tags, on_disk=on_disk, **shared, **reading
    )
    model = zfree.ParagraphVectors(random_state=seed, **shared, **settings)
    model.fit(corpus, checkpoint=saved, checkpoint_seconds=every, on_disk=on_disk, client=client)
    model.save(output)
    saved.unlink(missing_ok=True)
    click.echo(
        f"Trained on {len(corpus):,} documents ({len(corpus.tokens):,} tokens) for "
        f"{len(model.loss_curve_)} epochs in {time.perf_counter() - start:.1f} s. Saved {output}.",
        err=True,
    )
    if plot is not None:
        _pictures.write(plot, "loss_curve" if picture == "loss" else "document_map", model)


def _checkpoint(name: str, resume: bool) -> Path:
    path = Path(name).expanduser()
    if path.exists() and not resume:
        raise ValueError(
            f"The checkpoint {name} exists. Pass --resume to go on from it, or delete it."
        )
    if resume and not path.exists():
        warnings.warn(f"There is no checkpoint {name}, so training starts afresh.", stacklevel=1)
    return path
