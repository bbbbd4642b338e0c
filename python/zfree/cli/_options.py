"""Arguments and options that several commands share. Each is a decorator."""

import glob
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from zfree._optional import import_extra

files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
model = click.argument("model_path", metavar="MODEL")

text = click.option("--text", metavar="COLUMN", help="A table's column of texts.")
id_column = click.option(
    "--id", "id_column", metavar="COLUMN", help="A table's column of ids.  [default: row numbers]"
)
encoding = click.option(
    "--encoding", metavar="NAME", default="utf-8", show_default=True, help="The input's encoding."
)
_format = click.option(
    "--format",
    type=click.Choice(
        ["text", "csv", "tsv", "jsonl", "parquet", "excel", "whole"], case_sensitive=False
    ),
    metavar="NAME",
    help="text (a document a line), csv, tsv, jsonl, parquet, excel, or whole (a document a "
    "file).  [default: by the extension]",
)
_header = click.option(
    "--header/--no-header",
    default=None,
    help="Whether a table names its columns. If not, they are 1, 2, 3…",
)
_sheet = click.option(
    "--sheet", metavar="NAME", help="A workbook's sheet.  [default: the first that fits]"
)
_decimal = click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."
)
_columns = click.option(
    "--columns",
    metavar="A,B,…",
    callback=lambda _context, _option, names: names.split(",") if names else None,
    help="The columns to use.  [default: all]",
)
threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads.  [default: every core]"
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Random seed.")
tokenized = click.option(
    "--tokenized",
    "tokenizer",
    is_flag=True,
    callback=lambda _context, _option, given: str.split if given else None,
    help="The text is tokens with spaces between: keep them as they are.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _connect(context: click.Context, _option: click.Parameter, address: str | None) -> Any:
    if address is None:
        return None
    if not address.strip():
        raise click.BadParameter("the address is empty.")
    client = import_extra("distributed", "dask").Client(address, set_as_default=False)
    return context.with_resource(client)


scheduler = click.option(
    "--scheduler",
    "client",
    metavar="ADDRESS",
    callback=_connect,
    help="Work on the Dask cluster with this scheduler. The files are still read here.",
)


def reading(command: Any) -> Any:
    """The options of every reader. Take them as ``**reading``, and pass them on."""
    return encoding(_format(_header(_sheet(command))))


def reading_numbers(command: Any) -> Any:
    """The keywords of ``read_numbers``, in the same way."""
    return _columns(reading(_decimal(command)))


def output(metavar: str, help: str, required: bool = False) -> Callable[[Any], Any]:
    """``-o``. A path that cannot be written is refused before the work starts."""
    return click.option(
        "-o", "--output", metavar=metavar, required=required, help=help, callback=writable
    )


def writable(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """The callback of an option that names a file to write."""
    if path is not None:
        folder = os.path.dirname(os.path.realpath(os.path.expanduser(path)))
        if os.path.isdir(path) or not path:
            raise click.BadParameter(f"{path!r} is a folder, not a file.")
        if not os.path.isdir(folder):
            raise click.BadParameter(f"the folder {folder} does not exist.")
        if not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise click.BadParameter(f"{path} may not be written.")
    return path


def keep_inputs(output: str | None, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace one of the command's own inputs."""
    from zfree.io.files import format_of

    if output is None or not os.path.isfile(output):
        return
    target = Path(output).resolve()
    folders = target.parents if format_of(output) else ()
    for path in inputs:
        for match in [path] if os.path.exists(path) else glob.glob(path, recursive=True):
            if os.path.samefile(match, target) or Path(match).resolve() in folders:
                raise ValueError(f"{output} is also an input. Choose another output file.")
