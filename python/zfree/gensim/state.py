"""Copies of a model's state: to undo a failed call, and to save it as gensim does."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from zfree.io.atomic import PathLike, replacing


@contextmanager
def undone_on_error(model: Any) -> Iterator[None]:
    """Put back the attributes that were replaced."""
    saved = [(part, dict(vars(part))) for part in (model, model.wv, model.dv)]
    saved[0][1]["random"] = deepcopy(model.random)
    try:
        yield
    except BaseException:
        for part, attributes in saved:
            part.__dict__ = attributes
        raise


@contextmanager
def staged(path: PathLike) -> Iterator[str]:
    """Yield a name to save under. Its files replace those of ``path`` once all are written.

    gensim puts each large array in a file of its own, whose name begins with the model's.
    """
    target = Path(path).expanduser()
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent, prefix="."))
        )
        yield os.fspath(folder / target.name)
        for file in sorted(folder.iterdir()):
            temporary = stack.enter_context(replacing(target.with_name(file.name)))
            shutil.copymode(temporary, file)
            shutil.move(file, temporary)
