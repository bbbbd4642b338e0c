"""``--plot``: a command's picture."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import click

from zfree._optional import import_extra
from zfree.cli import _options

_FORMATS = (".png", ".svg", ".pdf")


def plot(what: str) -> Callable[[Any], Any]:
    """The option. A wrong extension or a missing extra is refused before the work starts."""
    return click.option(
        "--plot", metavar="PICTURE", callback=_drawable, help=f"Draw {what}: .png, .svg or .pdf."
    )


def picture(*names: str) -> Callable[[Any], Any]:
    """Which picture ``--plot`` draws, where a command has several."""
    return click.option(
        "--picture",
        type=click.Choice(names),
        default=names[0],
        show_default=True,
        help="What --plot draws.",
    )


def _drawable(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        from zfree.io.writers import output_format

        output_format(path, _FORMATS)
        import_extra("matplotlib", "plot")
    return _options.writable(context, option, path)


def keep_apart(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Refuse outputs that would replace an input, or each other."""
    seen = set()
    for output in filter(None, outputs):
        _options.keep_inputs(output, inputs)
        if (path := os.path.realpath(output)) in seen:
            raise ValueError(f"{output} is named for two outputs. Choose another file for one.")
        seen.add(path)


def write(path: str, function: str, *arguments: Any) -> None:
    """Save what that function of ``zfree.plot`` draws."""
    from zfree import plot
    from zfree.plot.canvas import saving

    with saving(path) as ax:
        getattr(plot, function)(*arguments, ax=ax)
