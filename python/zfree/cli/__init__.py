"""The ``zfree`` command. Each public module here is a subcommand, with a function of its name."""

import atexit
import gc
import io
import os
import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Any

import click


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and show each warning or expected error as one line."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # The terminal may lack a character.
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly, as `zfree search ... | head` expects.
            except click.UsageError as error:
                raise _OneLineUsageError(error.format_message()) from error
            except (ValueError, OSError, ImportError, MemoryError) as error:
                raise click.ClickException(_one_line(error)) from error
            except KeyboardInterrupt:
                click.echo("Interrupted.", err=True)
                sys.exit(130)


class _OneLineUsageError(click.ClickException):
    exit_code = click.UsageError.exit_code

    def format_message(self) -> str:
        return _one_line(self.message)


def _one_line(problem: object) -> str:
    if isinstance(problem, OSError) and problem.filename and problem.errno:
        return f"{problem.filename}: {os.strerror(problem.errno)}."
    return " ".join(line.strip() for line in str(problem).splitlines()) or type(problem).__name__


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {_one_line(message)}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="zfree", prog_name="zfree")
def main() -> None:
    """Paragraph vectors and score matching: models fitted without their normalising constant."""
    atexit.register(gc.freeze)  # Collecting scikit-learn's objects at exit would take 0.2 s.
