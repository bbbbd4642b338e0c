"""Runs one of the targets under Atheris. See ./run."""

import gc
import sys
import tempfile
import warnings
from pathlib import Path
from types import FunctionType

import atheris

from tools.fuzz.targets import TARGETS

name, inputs = sys.argv[1:3]
warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as folder:
    target = TARGETS[name]()
    for number, seed in enumerate(target.seeds):
        Path(inputs, f"seed-{number}").write_bytes(seed)
        target.check(seed, Path(folder))  # This imports the modules that it uses.

    # Atheris's import hook sees nothing of an editable install.
    for each in gc.get_objects():
        if type(each) is FunctionType and str(each.__module__).startswith("zfree"):
            atheris.instrument_func(each)
    atheris.Setup([sys.argv[0], *sys.argv[2:]], lambda data: target.check(data, Path(folder)))
    atheris.Fuzz()
