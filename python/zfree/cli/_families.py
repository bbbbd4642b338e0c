"""Families and domains as the commands spell them: NAME, or NAME:SETTING,SETTING,…

The names and settings are those of the classes, so a new family needs no change here.
"""

import inspect
import re
from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from zfree.domains import Domain
    from zfree.families import Family

family = click.option(
    "--family",
    metavar="NAME[:SETTINGS]",
    default="gaussian",
    show_default=True,
    help="A family of zfree.families, such as von-mises, polynomial:4 or power:a=0.5,b=0.",
)
domain = click.option(
    "--domain",
    metavar="NAME[:SETTINGS]",
    help="A domain of zfree.domains, such as positive, box:0,1 or box:[0,-1],inf.  "
    "[default: the family's own]",
)


def as_family(text: str, columns: Sequence[str] = ()) -> "Family":
    from zfree import families

    return _built(text, families, "family", columns)


def as_domain(text: str | None, columns: Sequence[str] = ()) -> "Domain | None":
    from zfree import domains

    return None if text is None else _built(text, domains, "domain", columns)


def _built(text: str, module: ModuleType, what: str, columns: Sequence[str]) -> Any:
    name, _, settings = text.partition(":")
    classes = {_plain(own): own for own in module.__all__ if own.lower() != what}
    if _plain(name) not in classes:
        known = (re.sub("(?<=[a-z])(?=[A-Z])", "-", own).lower() for own in classes.values())
        raise ValueError(f"No {what} is named {name!r}. There are: {', '.join(sorted(known))}.")
    kind = getattr(module, classes[_plain(name)])
    signature = inspect.signature(kind)
    if "function" in signature.parameters:
        from zfree.score.algebra.parsing import parse

        return kind(parse(settings, columns))
    positional, named = [], {}
    for setting in re.findall(r"(?:\[.*?\]|[^,])+", settings):
        key, _, value = setting.rpartition("=")
        if key:
            named[key.strip().replace("-", "_")] = as_value(value)
        else:
            positional.append(as_value(value))
    try:
        signature.bind(*positional, **named)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no settings"
        raise ValueError(f"--{what} {text}: {error}. {kind.__name__} takes {takes}.") from None
    return kind(*positional, **named)


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def as_value(text: str) -> Any:
    """A number, a list in brackets, true, false, none, or else the text itself."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [as_value(item) for item in text[1:-1].split(",")]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
