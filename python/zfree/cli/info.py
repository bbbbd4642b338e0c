import json

import click

from zfree.cli import _options


@click.command(short_help="Check a model file, and say what it holds.")
@_options.model
@_options.as_json
def info(model_path: str, as_json: bool) -> None:
    """Check a file that zfree saved, and print what it holds."""
    import zfree

    model = zfree.load(model_path, mmap=True)
    facts = {"type": type(model).__name__, **getattr(model, "_describe", dict)()}
    if as_json:
        click.echo(json.dumps(facts, default=str))
        return
    width = max(map(len, facts))
    for name, value in facts.items():
        click.echo(f"{name:{width}}  {f'{value:.6g}' if isinstance(value, float) else value}")
