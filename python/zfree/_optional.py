"""The edges to packages that zfree does not require."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an extra brings, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}. In zfree's source folder, run: pip install '.[{extra}]'",
            name=module,
        ) from error


def is_dask(data: object) -> bool:
    """Whether ``data`` is a Dask collection. It does not import Dask."""
    return hasattr(type(data), "__dask_graph__")
