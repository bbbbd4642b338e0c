"""Replacing a file so that a full disk, an error or a kill leaves the old one whole."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary file beside ``path``, with its suffix, that replaces it on success."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if target.exists() and not target.is_file():
        yield target  # A pipe or a device is written to. A rename would remove it.
        return
    suffix = target.suffix[-12:]
    target = target.resolve()  # A link keeps pointing at the file.
    temporary = target.with_name(f".{target.stem[:40]}.{os.urandom(6).hex()}.partial{suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with open(temporary, "rb") as written:
            os.fsync(written.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
