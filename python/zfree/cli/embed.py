from typing import Any

import click

from zfree.cli import _options


@click.command(short_help="Infer a vector for each document of some files.")
@_options.model
@_options.files
@_options.output("OUT", "A .npy, .csv, .tsv, .parquet or .jsonl file.", required=True)
@_options.text
@_options.id_column
@_options.reading
@_options.tokenized
@_options.threads
@_options.scheduler
def embed(
    model_path: str,
    files: tuple[str, ...],
    output: str,
    text: str | None,
    id_column: str | None,
    tokenizer: Any,
    threads: int | None,
    client: Any,
    **reading: Any,
) -> None:
    """Infer a vector for each document, and write them in the same order.

    A FILE is text or a table, as for `zfree train`. Memory does not grow with it. A .npy file
    holds no ids.
    """
    from zfree.embedding.inference import Inference
    from zfree.embedding.streaming import embedded
    from zfree.io.writers import output_format, write_blocks
    from zfree.text.reading import read_documents

    output_format(output)
    _options.keep_inputs(output, [model_path, *files])
    model = Inference.load(model_path, tokenizer, threads)
    documents = read_documents(files, text, id_column, **reading)
    write_blocks(output, embedded(model, documents, client))
